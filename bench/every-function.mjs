// The sweep: times every public function at a base size, with each dimension of its input ten times as large in turn,
// and on real files where ../shared is there. Tells of each gap as it is found, and at the end prints them all, worst first.
// Usage: npm run build && node bench/every-function.mjs [pattern] [--all] [--limit=SECONDS] [--smoke]
//   pattern  matches "function input dimension", as in "fitMixed", " graph " or "levels$"
//   --all    also prints every time
//   --limit  stops a call after so many seconds; 2 by default
//   --smoke  makes each call once per form of data at the base size, and times nothing
import { parseArgs } from "node:util";
import * as causal from "@ilp/causal";
import { CALLS, CONSTANT_TIME } from "./support/every-call.mjs";
import { failureOf, listGaps, printFindings } from "./support/every-finding.mjs";
import { buildInput, casesOf, formsOf, inForm } from "./support/every-input.mjs";
import { startThread } from "./support/every-thread.mjs";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { all: { type: "boolean" }, smoke: { type: "boolean" }, limit: { type: "string", default: "2" } },
});
const pattern = RegExp(positionals[0] ?? "");
const limit = Number(flags.limit);
/** An input may hold several fitted models. */
const BUILD_LIMIT = 5 * limit;
/** A slower call spends its time on the work, whatever the form of its data. */
const MOST_SECONDS_FOR_FORMS = 0.1;

function checkCoverage() {
  const listed = [...CALLS.map(({ name }) => name), ...CONSTANT_TIME];
  const uncovered = Object.keys(causal).filter((name) => !listed.includes(name));
  if (uncovered.length > 0) throw new Error(`Add to a file of bench/calls: ${uncovered.join(", ")}.`);
  const gone = listed.filter((name) => !(name in causal));
  if (gone.length > 0) throw new Error(`No longer public: ${gone.join(", ")}.`);
}

/** The base case and the cases that match the pattern, or none. */
function chosenCases({ label, input }) {
  const [base, ...others] = casesOf(input);
  const chosen = others.filter(({ dimension }) => pattern.test(`${label} ${input} ${dimension}`));
  return chosen.length > 0 ? [base, ...chosen] : [];
}

/** Has a thread of its own, so that nothing is warm before its first call. */
async function sweepCall(entry, inputOf) {
  const thread = startThread();
  const call = CALLS.indexOf(entry);
  const measured = [];
  let progress;
  for (const [place, own] of chosenCases(entry).entries()) {
    const { bytes, ...unbuilt } = await inputOf(own);
    const row = { ...entry, ...own, base: measured[0] };
    measured.push(row);
    if (!bytes) {
      row.unbuilt = unbuilt;
      if (place === 0) break;
      continue;
    }
    row.time = await thread.ask("time", { call, bytes, progress, isFirst: place === 0 }, limit);
    if (place === 0 && row.time.best === undefined) break;
    if (place === 0) ({ progress } = await thread.ask("probe", { call }, BUILD_LIMIT));
    row.progress = progress;
    if (place === 0 || row.time.best === undefined) continue;
    row.report = await thread.ask("report", {}, limit);
    if (row.time.best < MOST_SECONDS_FOR_FORMS && (place === 1 || own.dimension === "columns"))
      ({ forms: row.forms } = await thread.ask("forms", { call, bytes }, limit));
  }
  await thread.end();
  return measured;
}

async function sweep(calls) {
  const builder = startThread();
  const measured = [];
  for (const input of new Set(calls.map((entry) => entry.input))) {
    const built = new Map();
    const inputOf = ({ dimension, size }) => {
      if (!built.has(dimension)) built.set(dimension, builder.ask("build", { input, size }, BUILD_LIMIT));
      return built.get(dimension);
    };
    for (const entry of calls.filter((own) => own.input === input)) {
      const rows = await sweepCall(entry, inputOf);
      for (const cells of listGaps(rows, limit)) console.error(cells.join(" | "));
      measured.push(...rows);
    }
  }
  await builder.end();
  printFindings(measured, { limit, all: flags.all });
  return measured.filter(failureOf).length;
}

function smoke(calls) {
  let failed = 0;
  for (const { label, run, input, call } of calls) {
    try {
      const built = buildInput(input, casesOf(input)[0].size);
      for (const form of formsOf(built)) call(run, inForm(built, form));
    } catch (error) {
      console.error(`${label} failed on ${input}: ${error.message}`);
      failed++;
    }
  }
  return failed;
}

checkCoverage();
const calls = CALLS.filter((entry) => chosenCases(entry).length > 0);
if (calls.length === 0) throw new Error(`No call matches ${pattern}.`);
const failed = flags.smoke ? smoke(calls) : await sweep(calls);
console.log(`\n${calls.length} calls, ${failed} failed`);
if (failed > 0) process.exitCode = 1;
