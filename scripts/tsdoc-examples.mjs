// Type-checks the @example of each public function against the built package, where users' editors find it.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import ts from "typescript";

const ROOT = "dist/index.d.ts";
const FOLDER = "output/tsdoc";

/** An example may use data that it does not define. These names have a type, and any other is `any`. */
const FREE_VARIABLES = {
  "library.Table": ["data", "students", "roster", "events", "log", "assessments"],
  "library.Graph": ["graph", "dag"],
  "library.Study": ["study"],
  "library.Scm": ["scm"],
  "Record<string, library.Cell>[]": ["rows"],
  string: ["text"],
};

/** TypeScript's codes for a name that it cannot find. */
const NOT_FOUND = [2304, 2552, 18004];

/** What is called, or has a capital, is no data: it is a misspelled function or type. */
const isFreeVariable = ({ code, file, start }) =>
  NOT_FOUND.includes(code) && /^[a-z]\w*\b(?!\()/.test(file.text.slice(start));

const OPTIONS = {
  strict: true,
  skipLibCheck: true,
  noEmit: true,
  target: ts.ScriptTarget.ES2022,
  lib: ["lib.es2023.d.ts"],
  types: ["node"],
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
};

/** Every export, with the code of its examples. */
function listExports() {
  const program = ts.createProgram([ROOT], { ...OPTIONS, lib: undefined, noLib: true });
  const checker = program.getTypeChecker();
  return checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(ROOT))).map((alias) => {
    const { flags, declarations } =
      alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
    const examples = declarations
      .flatMap((declaration) => ts.getJSDocTags(declaration))
      .filter(({ tagName }) => tagName.text === "example")
      .map(({ comment }) => ts.getTextOfJSDocComment(comment))
      .map((text) => text.match(/```ts\n(.*)```/s)?.[1] ?? text);
    return { name: alias.name, flags, examples };
  });
}

/** As globals, which an example may shadow. */
function declareNames(exported) {
  const having = (flag) => exported.filter(({ flags }) => flags & flag).map(({ name }) => name);
  return [
    'import type * as library from "@ilp/causal";',
    "declare global {",
    ...["readFileSync", "writeFileSync"].map((name) => `const ${name}: typeof import("node:fs").${name};`),
    ...having(ts.SymbolFlags.Value).map((name) => `const ${name}: typeof library.${name};`),
    ...having(ts.SymbolFlags.Type).map((name) => `type ${name} = library.${name};`),
    ...Object.entries(FREE_VARIABLES).flatMap(([type, names]) =>
      names.map((name) => `const ${name}: ${type};`),
    ),
    "}",
  ].join("\n");
}

export function checkTsdocExamples() {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  const write = (name, code) => {
    writeFileSync(`${FOLDER}/${name}`, code);
    return `${FOLDER}/${name}`;
  };
  const exported = listExports();
  const files = exported.flatMap(({ name, examples }) =>
    examples.map((code, at) => write(`${name}.${at + 1}.ts`, `${code}\nexport {};`)),
  );
  const program = ts.createProgram([write("globals.d.ts", declareNames(exported)), ...files], OPTIONS);
  const errors = ts.getPreEmitDiagnostics(program).filter((error) => !isFreeVariable(error));
  const faults = [
    ...errors.map(({ file, messageText }) => {
      const message = ts.flattenDiagnosticMessageText(messageText, "\n");
      return `${basename(file?.fileName ?? "").split(".")[0]}: ${message}`;
    }),
    ...exported
      .filter(({ name, examples }) => examples.some((code) => !RegExp(`\\b${name}\\b`).test(code)))
      .map(({ name }) => `${name}: Its example does not use it.`),
  ];
  if (faults.length > 0) throw new Error(faults.join("\n"));
}
