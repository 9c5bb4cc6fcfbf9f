// Type-checks and runs every example, and the ```ts blocks of each page as one module, against the built package.
// Usage: npm run check:examples [-- part of a path]
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { attempt, run } from "./support.mjs";

const SNIPPETS = "output/snippets";
const CONFIG = "tsconfig.examples.json";

const list = (folder, extension) =>
  readdirSync(folder)
    .filter((file) => file.endsWith(extension))
    .map((file) => `${folder}/${file}`);

/** Blanks all but the code, so that an error's line number is that of the page. */
function extractCode(page) {
  let isCode = false;
  const lines = page.split("\n").map((line) => {
    if (!line.trimStart().startsWith("```")) return isCode ? line : "";
    isCode = line.trim() === "```ts";
    return "";
  });
  return lines.join("\n");
}

function writeSnippets() {
  rmSync(SNIPPETS, { recursive: true, force: true });
  mkdirSync(SNIPPETS, { recursive: true });
  for (const page of ["README.md", ...list("docs", ".md")]) {
    const code = extractCode(readFileSync(page, "utf8"));
    if (code.trim()) writeFileSync(`${SNIPPETS}/${page.replace("/", "-")}.ts`, code);
  }
  return list(SNIPPETS, ".ts");
}

const filter = process.argv[2] ?? "";
const programs = [...list("examples", ".ts"), ...writeSnippets()].filter((path) => path.includes(filter));
if (programs.length === 0) throw new Error(`No example or page has "${filter}" in its path.`);

attempt("types of the examples and pages", () => run("node_modules/.bin/tsc", ["--project", CONFIG]));
for (const program of programs)
  attempt(program, () => run("node_modules/.bin/tsx", ["--tsconfig", CONFIG, program]));
