import { posix } from "node:path";
import ts from "typescript";

const RELATIVE_SPECIFIER = /"(\.\.?\/[^"]+)\.ts"/g;

/**
 * Yields the path under src, less its extension, and the declarations of each file that the public types reach.
 * It skips type checking, which `npm run typecheck` does, so that installing from git is quick.
 */
export function* listDeclarations() {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
  const settings = { ...options, noEmit: false, noCheck: true, declaration: true, emitDeclarationOnly: true };
  const program = ts.createProgram(fileNames, settings);

  const paths = new Set(["index"]);
  for (const path of paths) {
    let text;
    const { diagnostics } = program.emit(program.getSourceFile(`src/${path}.ts`), (_, emitted) => {
      text = emitted;
    });
    if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
    for (const [, imported] of text.matchAll(RELATIVE_SPECIFIER)) paths.add(posix.join(path, "..", imported));
    const [esm, cjs] = ['"$1.js"', '"$1.cjs"'].map((specifier) =>
      text.replace(RELATIVE_SPECIFIER, specifier),
    );
    yield { path, esm, cjs };
  }
}
