import { expect, it } from "vitest";
import { parseCsv, toCsv } from "../../src/data/index.ts";
import {
  combineLogs,
  deriveColumns,
  filterRows,
  standardVariables,
} from "../../src/methods/variables/index.ts";
import { expectRefusal } from "../support/assertions.ts";

const lines = Array.from({ length: 60_000 }, (_, row) => `s${row % 50},${row % 90},note number ${row}\n`);
const text = `student,time,note\n${lines.join("")}`;

function* cut() {
  for (let at = 0; at < text.length; at += 9999) yield text.slice(at, at + 9999);
}

it.each([
  ["whole", () => text],
  ["in pieces", cut],
  ["in pieces that are read again", () => cut],
])("parseCsv reports as it goes through a text %s, and stops there", (_, open) => {
  const reports = [];
  expect(toCsv(parseCsv(open(), { onProgress: (report) => reports.push(report) }))).toBe(text);
  expect(reports.every(({ done, total }) => done >= 0 && done <= total)).toBe(true);
  const passes = reports.filter(({ stage, done }) => stage.startsWith("pass") && done > 0);
  expect(passes.filter(({ stage }) => stage === "pass 1").length).toBeGreaterThan(1);
  expect(passes.at(-1).total).toBe(text.length);
  expect(reports.at(-1)).toEqual({ stage: "columns", done: 3, total: 3 });
  for (const stop of [0, 2, passes.length, reports.length - 1]) {
    const signal = { aborted: false };
    let heard = 0;
    const onProgress = () => Object.assign(signal, { aborted: heard++ >= stop });
    expectRefusal(() => parseCsv(open(), { onProgress, signal }), "aborted");
    expect(heard).toBe(stop + 1);
  }
});

const log = { student: ["a", "b", "b"], time: [1, 2, 3] };

it.each([
  ["toCsv", (options) => toCsv(log, options)],
  ["filterRows", (options) => filterRows(log, "time > 1", options)],
  ["deriveColumns", (options) => deriveColumns(log, { late: "time > 1" }, options)],
  ["combineLogs", (options) => combineLogs({ first: log, second: log }, options)],
  ["standardVariables", (options) => standardVariables(log, { timeUnit: "days", ...options })],
])("%s reports, and stops when aborted", (_, call) => {
  let heard = 0;
  expect(call({ onProgress: () => heard++ })).toEqual(call({}));
  expect(heard).toBeGreaterThan(0);
  expectRefusal(() => call({ signal: { aborted: true } }), "aborted");
});
