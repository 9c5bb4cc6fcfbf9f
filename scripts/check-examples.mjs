// Type-checks and runs every example, and the ```ts blocks of each page as one module, against the built package.
// Also type-checks the examples in the TSDoc of src.
// A page must show what its blocks print, and its figures must be the ones that they draw.
// Usage: npm run check:examples [-- [--write] part of a path]. With --write, outputs and figures are brought up to date,
// those of the notebooks too.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { FIGURES, findExamples, findExcerpt, findFigures, listPages, refreshOutput } from "./manual.mjs";
import { checkOutputsOfNotebook, listNotebooks } from "./notebooks.mjs";
import { attempt, inTemporaryFolder, run } from "./support.mjs";
import { checkTsdocExamples } from "./tsdoc-examples.mjs";

const SNIPPETS = "output/snippets";
const CONFIG = resolve("tsconfig.examples.json");
const BLOCK_END = "\u001e";
const REMEDY = "Run `npm run docs:write`, and read the page again.";

const { values: flags, positionals } = parseArgs({
  options: { write: { type: "boolean" } },
  allowPositionals: true,
});
const isChosen = (path) => path.includes(positionals[0] ?? "");

const runProgram = (path, cwd) =>
  run(resolve("node_modules/.bin/tsx"), ["--tsconfig", CONFIG, resolve(path)], {
    cwd,
    env: { ...process.env, NO_COLOR: "1" },
  });

/** The code keeps its lines, so that an error's line number is that of the page. */
function writeProgram(page) {
  const text = readFileSync(page, "utf8");
  const lines = text.split("\n");
  const [examples, figures] = [findExamples(lines), findFigures(page, text)];
  const source = lines.map(() => "");
  for (const { code } of examples) {
    for (let at = code.open + 1; at < code.close; at++) source[at] = lines[at];
    source[code.close] = `console.log(${JSON.stringify(BLOCK_END)});`;
  }
  const drawn = figures.map(({ variable, format }) => (format === "svg" ? `${variable}.svg` : variable));
  const program = `${SNIPPETS}/${page.replaceAll("/", "-")}.ts`;
  writeFileSync(program, [...source, `console.log(JSON.stringify([${drawn}]));`, "export {};"].join("\n"));
  return { page, lines, examples, figures, program };
}

const toLines = (text) =>
  text
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n")
    .replace(/^\n+|\n+$/g, "")
    .split("\n");

function checkOutputs({ page, lines, examples }, texts) {
  const fresh = [...lines];
  for (const [at, { code, output }] of [...examples.entries()].reverse()) {
    const printed = texts[at].trim() ? toLines(texts[at]) : [];
    const shown = output ? lines.slice(output.open + 1, output.close) : [];
    if (findExcerpt(shown, printed)) continue;
    if (!flags.write)
      throw new Error(`The block at line ${code.open + 1} prints:\n${printed.join("\n")}\n${REMEDY}`);
    const block = printed.length > 0 ? ["", "```text", ...refreshOutput(shown, printed), "```"] : [];
    fresh.splice(code.close + 1, output ? output.close - code.close : 0, ...block);
  }
  if (flags.write) writeFileSync(page, fresh.join("\n"));
}

/** The README's picture shares a screen with its example, so it is low, with the first figure beside the opening. */
const BANNER = {
  size: "1400,378",
  style: `<style>article.ilp-report{width:46rem;margin:0;padding:0 1.5rem}
article.ilp-report h2{margin:.7em 0 .4em}article.ilp-report p{margin:.3em 0}
article.ilp-report figure:first-of-type{position:fixed;top:50%;left:49rem;right:1rem;margin:0;translate:0 -50%}</style>`,
};

function photograph(html, path) {
  const { size, style } = path.startsWith(`${FIGURES}/readme-`) ? BANNER : { size: "1000,760", style: "" };
  inTemporaryFolder((folder) => {
    writeFileSync(`${folder}/page.html`, html + style);
    const options = ["--headless", "--no-sandbox", "--hide-scrollbars", `--window-size=${size}`];
    const places = [`--user-data-dir=${folder}/profile`, `--screenshot=${resolve(path)}`];
    run("chromium", [...options, ...places, `${folder}/page.html`], { stdio: "ignore" });
  });
}

/** Browsers differ in their pixels, so a picture is checked by the hash of the page that it shows. */
function checkFigure({ path, format }, drawn) {
  const record = format === "svg" ? path : `${path}.sha256`;
  const content = `${format === "svg" ? drawn : createHash("sha256").update(drawn).digest("hex")}\n`;
  if (existsSync(path) && existsSync(record) && readFileSync(record, "utf8") === content) return;
  if (!flags.write) throw new Error(`${path} is out of date. ${REMEDY}`);
  mkdirSync(FIGURES, { recursive: true });
  if (format === "png") photograph(drawn, path);
  writeFileSync(record, content);
}

function checkPage(page) {
  const texts = inTemporaryFolder((folder) => runProgram(page.program, folder)).split(`${BLOCK_END}\n`);
  const drawn = JSON.parse(texts.pop());
  checkOutputs(page, texts);
  for (const [at, figure] of page.figures.entries()) checkFigure(figure, drawn[at]);
}

rmSync(SNIPPETS, { recursive: true, force: true });
mkdirSync(SNIPPETS, { recursive: true });
const pages = listPages()
  .filter(isChosen)
  .map(writeProgram)
  .filter(({ examples }) => examples.length > 0);
const programs = readdirSync("examples")
  .map((file) => `examples/${file}`)
  .filter((path) => path.endsWith(".ts") && isChosen(path) && !flags.write);
const notebooks = flags.write ? listNotebooks().filter(isChosen) : [];
const checksTsdoc = isChosen("src") && !flags.write;
if (pages.length + programs.length + notebooks.length === 0 && !checksTsdoc)
  throw new Error(`No example or page has "${positionals[0]}" in its path.`);

if (checksTsdoc) attempt("types of the examples in TSDoc", checkTsdocExamples);
if (!flags.write && pages.length + programs.length > 0)
  attempt("types of the examples and pages", () => run("node_modules/.bin/tsc", ["--project", CONFIG]));
for (const program of programs) attempt(program, () => runProgram(program));
for (const page of pages) attempt(page.page, () => checkPage(page));
for (const notebook of notebooks) attempt(notebook, () => checkOutputsOfNotebook(notebook, flags));
