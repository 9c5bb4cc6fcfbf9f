import { describe, expect, it } from "vitest";
import { column, toRows } from "../../src/data/index.ts";
import { simulateCourse } from "../../src/io/simulate/index.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";
import { mean } from "../../src/numeric/summary.ts";
import { analyze, applyStudy, compareCutoffs, evaluateStudy } from "../../src/study/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { covers, drawRoster, noteOf, ROSTER_OPTIONS } from "./support.ts";

const saved = ({ model }) => deepFreeze(JSON.parse(JSON.stringify(model)));
const past = simulateCourse({ seed: 1, students: 2000 });
const next = simulateCourse({ seed: 2, students: 3000, start: "2025-03-17" });
const model = saved(analyze(past.students, { ...past.options, decisionDay: 28 }));
const term = { events: next.events, start: "2025-03-17", cutoff: "2025-04-14" };
const exams = column(next.students, "exam");
const roster = toRows(next.students).map(({ exam: _exam, ...known }) => known);
const forecast = applyStudy(model, roster, term);

describe("applyStudy", () => {
  it("covers 87 to 93% of next term's outcomes, with risks calibrated within 0.05", () => {
    expectPlainData(forecast);
    expect(forecast.students.map(({ student }) => student)).toEqual(column(next.students, "student"));
    expectClose(
      mean(forecast.students.map((student, row) => Number(covers(student, exams[row])))),
      0.9,
      0.03,
    );
    for (const [from, to] of [
      [0, 0.1],
      [0.1, 0.3],
      [0.3, 0.6],
      [0.6, 1],
    ]) {
      const misses = forecast.students.flatMap(({ risk }, row) =>
        from <= risk && risk < to ? [Number(exams[row] < 55) - risk] : [],
      );
      expectClose(mean(misses), 0, 0.05, `risks from ${from}`);
    }
    expect(forecast.shifts).toEqual([]);
  });

  it("reads nothing after the decision day", () => {
    const later = applyStudy(model, roster, { ...term, cutoff: "2025-05-01" });
    expect(later.students.map(({ predicted }) => predicted)).toEqual(
      forecast.students.map(({ predicted }) => predicted),
    );
    const mostDays = Math.max(
      ...later.students.flatMap(({ plans, closest }) =>
        [...plans, closest ?? []].flat().map(({ changes }) => changes.activeDays ?? 0),
      ),
    );
    expect([mostDays > 0, mostDays <= 11]).toEqual([true, true]);
  });

  it("offers those at risk plans that are possible, and that work as often as they say", () => {
    const offered = forecast.students.flatMap(({ plans }, row) =>
      plans.slice(0, 1).map((plan) => ({ ...plan, row })),
    );
    expect(forecast.students.filter(({ risk, plans }) => risk < 0.2 && plans.length > 0)).toEqual([]);
    for (const { changes, after } of offered)
      expect([Number.isInteger(changes.activeDays ?? 0), after.activeDays <= 28]).toEqual([true, true]);
    // The second half's posts are about half of all posts.
    const gainOf = ({ activeDays = 0, wordsPerPost = 0 }) =>
      activeDays * next.truth.effects.activeDays + (wordsPerPost * next.truth.effects.wordsPerPost) / 2;
    expect(offered.length).toBeGreaterThan(500);
    expectClose(
      mean(
        offered.map(
          ({ changes, row, probability }) => Number(exams[row] + gainOf(changes) >= 55) - probability,
        ),
      ),
      0,
      0.05,
    );
  });

  it("never advises behavior whose days are over", () => {
    const whole = applyStudy(saved(analyze(past.students, past.options)), roster, {
      ...term,
      cutoff: undefined,
    });
    expect(whole.students.flatMap(({ plans }) => plans)).toEqual([]);
    expect(noteOf(whole, "behavior-past")).toMatch("decisionDay");
  });

  it("reports shifts and unseen levels, and still forecasts everyone", () => {
    const changed = [
      ...roster.map((row, i) => ({ ...row, gpa: row.gpa - 0.3, program: i < 5 ? "online" : row.program })),
      { ...roster[0], student: "new", gpa: null },
    ];
    const { students, shifts, unseenLevels } = applyStudy(model, changed, term);
    expect([shifts.map(({ variable }) => variable), unseenLevels]).toEqual([
      ["gpa"],
      [{ variable: "program", levels: ["online"] }],
    ]);
    const widthOf = ({ interval }) => interval[1] - interval[0];
    expect(widthOf(students.at(-1))).toBeGreaterThan(1.05 * widthOf(students[9]));
  });

  it("holds no student's data, and no date", () => {
    expect(JSON.stringify(model)).not.toMatch(/s\d{4}|2024-/);
    expect(JSON.stringify(model).length).toBeLessThan(6000);
  });

  it("names what is wrong", () => {
    expectRefusal(
      () =>
        applyStudy(
          model,
          roster.map(({ gpa: _gpa, ...row }) => row),
          term,
        ),
      "unknown-column",
      '"gpa"',
    );
    expectRefusal(
      () => applyStudy(model, roster, { ...term, cutoff: "2025-04-01" }),
      "invalid-option",
      "cutoff",
      "decision day",
    );
    expectRefusal(() => applyStudy(model, roster, { events: next.events }), "invalid-option", "start");
    expectRefusal(() => applyStudy(model, roster), "invalid-option", "events");
    expectRefusal(() => applyStudy(forecast, roster, term), "invalid-model", "studyForecast");
    expectRefusal(
      () => applyStudy({ ...model, features: model.features.slice(1) }, roster, term),
      "invalid-model",
      "slopes",
    );
    expectRefusal(() => applyStudy({ ...model, version: 3 }, roster, term), "invalid-model", "version 3");
    const dated = { ...model, log: { ...model.log, variables: { early: 'count(time < "2024-01-20")' } } };
    expectRefusal(() => applyStudy(dated, roster, term), "unsupported", "2024-01-20");
  });

  it("gives skewed outcomes skewed intervals", () => {
    const skewed = (seed) =>
      drawRoster(seed, 3000, (row, { uniform }) => ({
        ...row,
        exam: 80 + 2 * row.quizzes + 10 * Math.log(uniform()),
      }));
    const rows = skewed(2);
    const { students } = applyStudy(saved(analyze(skewed(1), ROSTER_OPTIONS)), rows);
    expectClose(
      [0, 1].map((end) => mean(students.map(({ interval }, row) => Number(rows[row].exam < interval[end])))),
      [0.05, 0.95],
      0.02,
    );
  });
});

describe("evaluateStudy", () => {
  it("scores a saved model as a direct count does", () => {
    const { overall, groups } = evaluateStudy(model, next.students, {
      ...term,
      groups: ["program"],
      contact: 100,
    });
    const top = [...exams.keys()]
      .sort((a, b) => forecast.students[b].risk - forecast.students[a].risk)
      .slice(0, 100);
    const found = top.filter((row) => exams[row] < 55).length;
    const squares = (center) => mean(exams.map((exam, row) => (exam - center(row)) ** 2));
    const average = mean(exams);
    expectClose(
      [overall.precision.estimate, overall.recall.estimate, overall.r2.estimate],
      [
        found / 100,
        found / exams.filter((exam) => exam < 55).length,
        1 - squares((row) => forecast.students[row].predicted) / squares(() => average),
      ],
    );
    expect([groups[0].rows + groups[1].rows, groups[0].contacted + groups[1].contacted]).toEqual([3000, 100]);
  });

  it("shows the group that a pass/fail model fails, by cross-validation", () => {
    const rows = drawRoster(3, 3000, (row, { uniform }) => ({
      ...row,
      passed: uniform() < sigmoid(row.track === "c" ? -1 : 1 + 2 * row.prior),
    }));
    const evaluation = evaluateStudy(rows, { outcome: "passed", background: ["prior"], groups: ["track"] });
    expectPlainData(evaluation);
    const failed = evaluation.groups.find(({ level }) => level === "c");
    expect(covers(failed.auc, 0.5)).toBe(true);
    expect(failed.concerns).toEqual(
      expect.arrayContaining(["risk is understated", "students are ranked less well"]),
    );
  });

  it("finds no skill in noise, even with many variables", () => {
    const names = Array.from({ length: 40 }, (_, i) => `x${i}`);
    const rows = drawRoster(4, 120, (_, { normal }) =>
      Object.fromEntries([...names, "exam"].map((name) => [name, normal()])),
    );
    expect(evaluateStudy(rows, { outcome: "exam", background: names }).overall.r2.estimate).toBeLessThan(
      0.05,
    );
  });

  it("shows forecasts improving with later cutoffs", () => {
    const { cutoffs } = compareCutoffs(past.students, { ...past.options, days: [56, 3, 14] });
    const scores = cutoffs.map(({ evaluation }) => evaluation.overall.r2.estimate);
    expect([
      cutoffs.map(({ day }) => day),
      scores[0] < scores[1] - 0.02,
      scores[1] < scores[2] - 0.02,
    ]).toEqual([[3, 14, 56], true, true]);
  });
});
