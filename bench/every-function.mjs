// Times every public function on simulated input: at a base size, and at ten times that size in each form of data.
// Usage: npm run build && node bench/every-function.mjs [pattern] [--smoke]
// --smoke makes each call once per form at the base size, and times nothing.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { deserialize, serialize } from "node:v8";
import * as causal from "@ilp/causal";
import { timeCalls } from "./support/clock.mjs";
import { CALLS, CONSTANT_TIME } from "./support/every-call.mjs";
import { buildInput } from "./support/every-input.mjs";

const PUBLIC = { ...causal };
const LARGE = 10;
const MOST_GROWTH = 15;
const MOST_TIMES_TABLE = 3;
/** A form that costs less than this over the table is not worth a flag. */
const LEAST_GAP_SECONDS = 0.005;
const BUDGET_SECONDS = 0.08;

const FORMS = {
  table: (table) => table,
  columns: (table) => Object.fromEntries(table.names.map((name) => [name, causal.column(table, name)])),
  rows: (table) => causal.toRows(table),
};

const isTable = (value) => value?.kind === "table";
const formsOf = (input) => (Object.values(input).some(isTable) ? Object.keys(FORMS) : ["table"]);
const inForm = (input, form) =>
  Object.fromEntries(
    Object.entries(input).map(([key, value]) => [key, isTable(value) ? FORMS[form](value) : value]),
  );

function checkCoverage() {
  const listed = [...Object.keys(CALLS), ...CONSTANT_TIME];
  const uncovered = Object.keys(PUBLIC).filter((name) => !listed.includes(name));
  if (uncovered.length > 0) throw new Error(`Add to a file of bench/calls: ${uncovered.join(", ")}.`);
  const gone = listed.filter((name) => !(name in PUBLIC));
  if (gone.length > 0) throw new Error(`No longer public: ${gone.join(", ")}.`);
}

function flagsOf(growth, large) {
  const isSlow = (form) =>
    large[form] > MOST_TIMES_TABLE * large.table && large[form] - large.table > LEAST_GAP_SECONDS;
  const slow = Object.keys(large).filter(isSlow);
  return [
    ...(growth > MOST_GROWTH ? ["GROWTH"] : []),
    ...slow.map((form) => `${form} ${Math.round(large[form] / large.table)}x`),
  ];
}

async function measure(name, [baseInput, largeInput]) {
  const time = (input) => timeCalls(() => CALLS[name].call(PUBLIC[name], input), BUDGET_SECONDS);
  const { first, best } = await time(baseInput);
  const large = {};
  for (const form of formsOf(largeInput)) large[form] = (await time(inForm(largeInput, form))).best;
  const growth = large.table / best;
  const times = [first, best, large.table, large.columns, large.rows].map((seconds) =>
    seconds === undefined ? "" : Number((1000 * seconds).toPrecision(2)),
  );
  const cells = [name, baseInput.size, ...times, `${growth.toFixed(1)}x`, flagsOf(growth, large).join(", ")];
  console.log(`| ${cells.join(" | ")} |`);
}

/** The inputs are built here and sent over, so that nothing in the child is warm before its first call. */
function measureInFreshProcess(name) {
  const input = serialize([1, LARGE].map((scale) => buildInput(CALLS[name].input, scale)));
  const args = [...process.execArgv, fileURLToPath(import.meta.url), "--one", name];
  const { status } = spawnSync(process.execPath, args, { input, stdio: ["pipe", "inherit", "inherit"] });
  if (status !== 0) throw new Error(`its process ended with status ${status}`);
}

function smoke(name) {
  const input = deserialize(serialize(buildInput(CALLS[name].input, 1)));
  for (const form of formsOf(input)) CALLS[name].call(PUBLIC[name], inForm(input, form));
}

function runAll(pattern, run) {
  const names = Object.keys(CALLS).filter((name) => pattern.test(name));
  if (names.length === 0) throw new Error(`No public function matches ${pattern}.`);
  let failed = 0;
  for (const name of names) {
    try {
      run(name);
    } catch (error) {
      console.error(`${name} failed: ${error.message}`);
      failed++;
    }
  }
  console.log(`\n${names.length - failed} ran, ${failed} failed`);
  if (failed > 0) process.exitCode = 1;
}

const words = process.argv.slice(2);
if (words[0] === "--one") {
  await measure(words[1], deserialize(readFileSync(0)));
} else {
  checkCoverage();
  const isSmoke = words.includes("--smoke");
  if (!isSmoke) {
    console.log(
      "Milliseconds. First and Best are at the base size, on tables where a function takes data.\n",
    );
    console.log("| Function | Base size | First | Best | 10x | 10x, columns | 10x, rows | Growth | Flags |");
    console.log(`${"|---".repeat(9)}|`);
  }
  runAll(RegExp(words.find((word) => word !== "--smoke") ?? ""), isSmoke ? smoke : measureInFreshProcess);
}
