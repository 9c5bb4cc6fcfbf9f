import { createReadStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { column, constructVariables, parseCsv, searchVariables, toRows } from "@ilp/causal";
import { timePeerScript } from "../support/peers.mjs";
import { generatedWorkloads, readShared } from "../support/shared.mjs";
import { TWENTY_VARIABLES } from "../support/twenty-variables.mjs";

const pathOf = (file) => join(generatedWorkloads("variables", "variables/make-workloads.mjs"), file);
const readTable = (file) => parseCsv(readFileSync(pathOf(file), "utf8"));

/** Reads line by line, so that the peak memory is that of the table and the call, not of the file's text. */
async function streamTable(file, rows) {
  const names = ["student", "time", "type", "resource", "value"];
  const isNumeric = (name) => name === "time" || name === "value";
  const cells = names.map((name) => (isNumeric(name) ? new Float64Array(rows) : new Int32Array(rows)));
  const dictionaries = names.map(() => new Map());
  let row = -1;
  for await (const line of createInterface({ input: createReadStream(pathOf(file)) })) {
    for (const [index, text] of row < 0 ? [] : line.split(",").entries()) {
      const dictionary = dictionaries[index];
      if (isNumeric(names[index])) cells[index][row] = Number.parseFloat(text);
      else
        cells[index][row] =
          dictionary.get(text) ?? dictionary.set(structuredClone(text), dictionary.size).size - 1;
    }
    row++;
  }
  const columns = names.map((name, index) =>
    isNumeric(name)
      ? { type: "number", values: cells[index] }
      : { type: "category", codes: cells[index], levels: [...dictionaries[index].keys()] },
  );
  return { kind: "table", names, rows, columns };
}

function checkSums(table, size) {
  const records = readShared("reference/variables/timings.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { sums } = records.find(
    ({ peer, workload }) => peer === "polars" && workload === `variables-${size}`,
  );
  const equal = Object.keys(TWENTY_VARIABLES.variables).filter(
    (name) => Math.abs(column(table, name).reduce((a, b) => a + b, 0) / sums[name] - 1) < 1e-8,
  );
  const gigabytes = process.resourceUsage().maxRSS / 1e6;
  return {
    ok: equal.length === 20 && gigabytes <= 2,
    text: `${equal.length} of 20 sums equal the peer's; peak ${gigabytes.toFixed(2)} GB`,
  };
}

function construction(size, readEvents, recordedSeconds) {
  return {
    name: `20 variables, ${size.toUpperCase()} events`,
    prepare: async () => ({
      events: await readEvents(`events-${size}.csv`),
      roster: readTable(`students-${size}.csv`),
    }),
    run: ({ events, roster }) => constructVariables(events, { ...TWENTY_VARIABLES, roster }),
    check: (table) => checkSums(table, size),
    goal: 3,
    peer: {
      name: "Polars",
      recordedSeconds,
      time: () =>
        timePeerScript("variables-polars.py", pathOf(`events-${size}.csv`), pathOf(`students-${size}.csv`)),
    },
  };
}

function search(name, recordedSeconds, leastR2) {
  return {
    name: `searchVariables, ${name}`,
    prepare() {
      const { events, students, outcome, background, params } = JSON.parse(
        readShared("reference/variables/spec.json"),
      ).cases.find((entry) => entry.name === name);
      const foldOf = new Map(
        toRows(parseCsv(readShared(`reference/variables/folds-${name}.csv`))).map(({ student, repeat0 }) => [
          student,
          repeat0,
        ]),
      );
      const roster = toRows(parseCsv(readShared(students))).filter(({ student }) => foldOf.has(student));
      const { start, cutoff } = params;
      const timeUnit = typeof start === "number" ? "days" : undefined;
      return {
        events: parseCsv(readShared(events)),
        options: {
          roster,
          outcome,
          background,
          start,
          cutoff,
          timeUnit,
          folds: roster.map(({ student }) => foldOf.get(student)),
        },
      };
    },
    run: ({ events, options }) => searchVariables(events, options),
    check: ({ r2 }) => ({ ok: r2 >= leastR2, text: `R² ${r2.toFixed(3)} on the first repeat of the folds` }),
    goal: 2,
    peer: { name: "featuretools", recordedSeconds },
  };
}

export const workloads = [
  construction("1m", readTable, 0.206),
  construction("10m", (file) => streamTable(file, 1e7), 2.9),
  search("forum-week8", 3.11, 0.525),
  search("oulad-day126", 2.27, 0.38),
];
