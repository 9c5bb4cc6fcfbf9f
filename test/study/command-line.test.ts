import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, it, vi } from "vitest";
import { nameFlags, readFlags } from "../../examples/support/flags.ts";
import { readModel } from "../../examples/support/saved-model.ts";
import { parseCsv, toCsv, toRows } from "../../src/data/index.ts";
import { analyze, applyStudy } from "../../src/study/index.ts";
import { drawRoster, ROSTER_OPTIONS, up } from "./support.ts";

vi.mock("@ilp/causal", () => import("../../src/index.ts"));

const folder = mkdtempSync(join(tmpdir(), "causal-"));
afterAll(() => rmSync(folder, { recursive: true }));

it("writes a saved model's list as CSV, in which an id stays text, and as a page", async () => {
  const { model } = analyze(drawRoster(1, 200), { ...ROSTER_OPTIONS, goal: 55, actions: { quizzes: up } });
  const rows = drawRoster(2, 30, ({ exam: _exam, ...row }) => ({ ...row, student: `=1+${row.student}` }));
  writeFileSync(join(folder, "model.json"), JSON.stringify(model));
  writeFileSync(join(folder, "now.csv"), toCsv(rows));
  await promisify(execFile)(
    process.execPath,
    ["--import", "tsx", "examples/analyze-course.ts", "--apply", "model.json", "--students", "now.csv"],
    { env: { ...process.env, INIT_CWD: folder } },
  );
  const text = readFileSync(join(folder, "output/list.csv"), "utf8");
  const [worst] = applyStudy(model, rows).students.toSorted((a, b) => b.risk - a.risk);
  expect(text).not.toMatch(/^"?=/m);
  expect(toRows(parseCsv(text))[0]).toMatchObject({
    student: worst.student,
    riskPercent: Math.min(99, Math.round(100 * worst.risk)),
  });
  expect(readFileSync(join(folder, "output/list.html"), "utf8")).toContain(worst.student);
}, 120_000);

it("reads the options of a study as flags", () => {
  const flags = [
    "--better=lower",
    '--label=result == "W"=dropping out',
    "--by=sex",
    "--ordered=band=low,high",
  ];
  expect(readFlags([...flags, "--mark-columns="]).options).toEqual({
    better: "lower",
    labels: { 'result == "W"': "dropping out" },
    by: ["sex"],
    ordered: { band: ["low", "high"] },
    markColumns: [],
  });
});

it("refuses flags that would go unused, and a file that is no model", () => {
  expect(() => readFlags(["--apply=m", "--students=r", "--goal=5"])).toThrow(
    /--goal does not go with --apply/,
  );
  expect(() => readFlags(["--evaluate=m"])).toThrow(/--evaluate needs --students/);
  expect(() => readFlags(["--groups=sex"])).toThrow(/--groups needs --evaluate/);
  for (const text of ["student,exam", "null", '{"kind":"studyModel"}'])
    expect(() => readModel("m.json", new TextEncoder().encode(text))).toThrow(/m.json is not a/);
});

it.each([
  [
    'Column "timeUnit" holds numbers. Set timeUnit to "days".',
    'Column "timeUnit" holds numbers. Set --time-unit to "days".',
  ],
  ['Keep one row, or pass cluster: "student".', "Keep one row, or pass --cluster student."],
  ['as in ordered: { band: ["low", "high"] }.', "as in --ordered band=low,high."],
  ['as in actions: { posts: { direction: "up" } }.', "as in --action posts:up."],
  ["List it under marks or laterMarks.", "List it under --marks or --later-marks."],
  ["goal and actions go together.", "--goal and --action go together."],
  [
    "Pass this term's whole log as events, and check start and cutoff.",
    "Pass this term's whole log as --events, and check --start and --cutoff.",
  ],
  [
    "The log ends before the start, and its events are those of a student.",
    "The log ends before the start, and its events are those of a student.",
  ],
])("names flags in: %s", (message, expected) => expect(nameFlags(message)).toBe(expected));
