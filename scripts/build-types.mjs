// Writes dist/**/*.d.ts and *.d.cts, for the public entries and the files that their declarations import.
// It skips type checking, which `npm run typecheck` does, so that installing from git is quick.
import { mkdirSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import ts from "typescript";

const RELATIVE_SPECIFIER = /"(\.\.?\/[^"]+)\.ts"/g;

const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
const program = ts.createProgram(fileNames, {
  ...options,
  noEmit: false,
  noCheck: true,
  declaration: true,
  emitDeclarationOnly: true,
});

function declare(source) {
  let declaration;
  const { diagnostics } = program.emit(program.getSourceFile(source), (_, text) => {
    declaration = text;
  });
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
  return declaration;
}

const sources = new Set(["src/index.ts"]);
for (const source of sources) {
  const declaration = declare(source);
  for (const [, path] of declaration.matchAll(RELATIVE_SPECIFIER))
    sources.add(posix.join(posix.dirname(source), `${path}.ts`));
  const target = source.replace(/^src(.*)\.ts$/, "dist$1");
  mkdirSync(posix.dirname(target), { recursive: true });
  writeFileSync(`${target}.d.ts`, declaration.replace(RELATIVE_SPECIFIER, '"$1.js"'));
  writeFileSync(`${target}.d.cts`, declaration.replace(RELATIVE_SPECIFIER, '"$1.cjs"'));
}
