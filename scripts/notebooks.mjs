// Runs a notebook's cells in Deno as one module, against the built package, and compares or rewrites its outputs.
// Jupyter cannot supply them: on a busy machine, nbconvert now and then gets no output from a cell in Deno's kernel.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import ts from "typescript";
import { run } from "./support.mjs";

const FOLDER = "examples/notebooks";
const PROGRAMS = "output/notebooks";
const SEPARATOR = "\u001e";

export const DENO = resolve("node_modules/.bin/deno");

export const listNotebooks = () =>
  readdirSync(FOLDER)
    .filter((file) => file.endsWith(".ipynb"))
    .map((file) => `${FOLDER}/${file}`);

/** Prints a cell's last value as the kernel would send it. */
function endCell(separator, value) {
  const data =
    value === undefined
      ? null
      : (value?.[Symbol.for("Jupyter.display")]?.() ?? { "text/plain": Deno.inspect(value) });
  console.log(separator + JSON.stringify(data) + separator);
}

function toStatements(cell) {
  const code = cell.source.join("");
  const last = ts.createSourceFile("cell.ts", code, ts.ScriptTarget.Latest).statements.at(-1);
  const value =
    last && ts.isExpressionStatement(last) ? last.expression : { pos: code.length, end: code.length };
  return `${code.slice(0, value.pos)}\n;endCell("${SEPARATOR}", ${code.slice(value.pos, value.end)});`;
}

/** What each cell prints, and its last value by media type. */
function runCells(path, cells) {
  const program = `${PROGRAMS}/${basename(path)}.ts`;
  mkdirSync(PROGRAMS, { recursive: true });
  writeFileSync(program, [endCell, ...cells.map(toStatements)].join("\n"));
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" };
  const options = ["--no-lock", "--allow-read", "--allow-write"];
  const pieces = run(DENO, ["run", ...options, resolve(program)], { cwd: FOLDER, env }).split(
    `${SEPARATOR}\n`,
  );
  return pieces.slice(0, -1).map((piece) => {
    const [printed, data] = piece.split(SEPARATOR);
    return { printed, data: JSON.parse(data) };
  });
}

const toLines = (text) => text.split(/(?<=\n)/);

function toOutputs({ printed, data }, execution_count) {
  const bundle = Object.fromEntries(Object.entries(data ?? {}).map(([type, text]) => [type, toLines(text)]));
  return [
    printed && { name: "stdout", output_type: "stream", text: toLines(printed) },
    data && { data: bundle, execution_count, metadata: {}, output_type: "execute_result" },
  ].filter(Boolean);
}

const isCode = ({ cell_type }) => cell_type === "code";

/** The text of a notebook with the results of its code cells, and none of the times or ids that Jupyter saves. */
export function withOutputs(notebook, results) {
  let count = 0;
  const cells = notebook.cells.map((cell, at) => ({
    ...cell,
    id: `cell-${at + 1}`,
    metadata: {},
    ...(isCode(cell) && { execution_count: ++count, outputs: toOutputs(results[count - 1], count) }),
  }));
  const metadata = {
    kernelspec: { display_name: "Deno", language: "typescript", name: "deno" },
    language_info: { name: "typescript" },
  };
  return `${JSON.stringify({ ...notebook, cells, metadata }, null, 1)}\n`;
}

export function checkOutputsOfNotebook(path, { write = false } = {}) {
  const saved = readFileSync(path, "utf8");
  const notebook = JSON.parse(saved);
  const fresh = withOutputs(notebook, runCells(path, notebook.cells.filter(isCode)));
  if (write) writeFileSync(path, fresh);
  else if (fresh !== saved)
    throw new Error(`Its outputs are out of date. Run \`npm run docs:write -- ${path}\`, and read them.`);
}
