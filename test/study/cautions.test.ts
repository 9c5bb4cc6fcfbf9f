import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { toRows } from "../../src/data/index.ts";
import { simulateCourse } from "../../src/io/simulate/index.ts";
import { renderReport, summary } from "../../src/report/index.ts";
import { expectedAuc, noteDirection } from "../../src/study/forecast/cautions.ts";
import { adviserList, analyze, applyStudy, compareCutoffs, evaluateStudy } from "../../src/study/index.ts";
import { expectClose, expectPlainData } from "../support/assertions.ts";
import { drawRoster, noteOf, ROSTER_OPTIONS, up } from "./support.ts";

const read = (result) => summary(result).replace(/\s+/g, " ");
const listOf = (forecast) => toRows(adviserList(forecast));

/** Work is due on set days, and the diligent hand it in and pass. Some leave on day 30; few of those say so. */
function drawTerm(seed, due = [20, 45, 65, 90]) {
  const { normal, uniform, below } = createRandom(seed);
  const [students, events] = [[], []];
  for (let index = 0; index < 400; index++) {
    const [student, age, diligence] = [`s${index}`, normal(), normal()];
    const isGone = diligence < -1 && uniform() < 0.8;
    for (const day of due.filter((day) => !isGone || day < 30))
      events.push({ student, time: day - below(3), mark: Math.round(65 + 10 * diligence + 5 * normal()) });
    if (index < 3) events.push({ student, time: 1, mark: null });
    const passed = Number(!isGone && diligence + 0.2 * age + 0.5 * normal() > -0.3);
    students.push({ student, age, passed, isGone, left: isGone && index % 2 ? 80 : null });
  }
  return { students, events };
}

describe("a list from a log of set work", () => {
  const [past, next] = [drawTerm(1), drawTerm(2)];
  const options = {
    ...{ events: past.events, timeUnit: "days", cutoff: 100, outcome: "passed", background: ["age"] },
    ...{ variables: { submitted: "count()", meanMark: "mean(mark)" }, marks: ["meanMark"], replicates: 20 },
  };
  const [early, later] = [14, 50].map(
    (decisionDay) => analyze(past.students, { ...options, decisionDay }).model,
  );
  const apply = (model, cutoff, { students, events } = next) =>
    applyStudy(model, students, { events, cutoff });

  it("says in every form that it knows only background before the first deadline", () => {
    const forecast = apply(early, 14);
    expectPlainData(forecast);
    expect(read(forecast)).toMatch(/! These risks hardly tell.*! The order rests.*There is a forecast/);
    expect(read(forecast).match(/hardly tell/g)).toHaveLength(1);
    const page = renderReport(forecast, { individuals: true });
    expect(page.split("<table")[0]).toContain("hardly tell students apart");
    for (const { caution, status, riskPercent } of listOf(forecast)) {
      expect(caution).toMatch(/hardly tell students apart; ranked by background/);
      if (riskPercent > 20 && riskPercent < 50) expect(status).toBe("unclear");
    }
    expect(read(evaluateStudy(early, next.students, { events: next.events }))).toContain("hardly told");
  });

  it("has no caution once marks are in, and ranks as well as it expects", () => {
    const forecast = apply(later, 50);
    expect(listOf(forecast).filter(({ caution, status }) => caution || status === "unclear")).toEqual([]);
    const { auc } = evaluateStudy(later, next.students, { events: next.events }).overall;
    expectClose(expectedAuc(Float64Array.from(forecast.students, ({ risk }) => risk)), auc.estimate, 0.04);
  });

  it("says how old its risks are when it is made late", () => {
    // Nothing was handed in by day 14, so this model has no formula left to read.
    const events = past.events.filter(({ time }) => time > 14);
    const { model } = analyze(past.students, { ...options, events, decisionDay: 14 });
    expect(noteOf(apply(model, 50), "stale-risks")).toContain("36 days old");
    const forecast = apply(later, 71);
    expect(read(forecast)).toMatch(/! These risks are 21 days old.*up to day 50.*decisionDay: 71/);
    expect(listOf(forecast)[0].caution).toBe("the risks ignore the log after day 50");
    expect(noteOf(apply(later, 50.5), "stale-risks")).toBe("");
  });

  it("calls silent only those who missed work, when a deadline has moved, and ranks them with the rest", () => {
    const roster = past.students.map((row) => ({ ...row, left: row.isGone ? 80 : null }));
    const { model } = analyze(roster, { ...options, left: "left", decisionDay: 70 });
    const moved = drawTerm(2, [20, 40, 55, 90]);
    const forecast = apply(model, 70, moved);
    const gone = moved.students.filter(({ isGone }) => isGone).map(({ student }) => student);
    expect(forecast.students.filter(({ hasLeft }) => hasLeft).map(({ student }) => student)).toEqual(gone);
    const rows = listOf(forecast);
    const risks = rows.map(({ riskPercent }) => riskPercent);
    expect([rows[0].status, risks]).toEqual(["silent", risks.toSorted((a, b) => b - a)]);
  });

  it("is compared over days in plain words, with what the roster cannot date", () => {
    const text = read(compareCutoffs(past.students, { ...options, days: [14, 50], contact: 30 }));
    expect(text).toMatch(/! On day 14 the risks hardly.*Found by top 30.*contacting the 30 at the highest/);
    expect(text).not.toContain("does not say when");
    const withQuiz = past.students.map((row, index) => ({ ...row, quiz: row.passed + (index % 3) }));
    const leaky = compareCutoffs(withQuiz, { ...options, marks: ["meanMark", "quiz"], days: [14] });
    expect(read(leaky)).toContain('! The roster does not say when "quiz" became known');
  });
});

it("expects the AUC that every pair of students gives", () => {
  const { below } = createRandom(1);
  const risks = Array.from({ length: 40 }, () => below(11) / 10);
  let [ordered, pairs] = [0, 0];
  for (const [i, miss] of risks.entries())
    for (const success of risks.toSpliced(i, 1)) {
      pairs += miss * (1 - success);
      ordered += (miss * (1 - success) * (1 + Math.sign(miss - success))) / 2;
    }
  expectClose(expectedAuc(Float64Array.from(risks)), ordered / pairs, 1e-12);
  expect(expectedAuc(new Float64Array(5))).toBeNull();
});

describe("a list from a roster", () => {
  it("never gives a value near the average, or on its good side, as a sign", () => {
    // A curve and a telling gap each move the average forecast away from that of the average value.
    const bend = (row, { uniform }) =>
      uniform() < 0.1
        ? { ...row, hours: null, exam: row.exam + 25 }
        : { ...row, exam: row.exam + 6 * Math.max(0, row.hours - 10) };
    const options = { outcome: "exam", marks: ["hours"], behavior: ["clicks"], goal: 70, replicates: 20 };
    const { model } = analyze(drawRoster(1, 600, bend), options);
    const next = drawRoster(2, 300, bend);
    const forecast = applyStudy(model, next);
    for (const [row, { drivers }] of forecast.students.entries()) {
      const sign = drivers.find(({ variable }) => variable === "hours");
      const { mean, sd } = model.features.find(({ coding }) => coding.name === "hours").columns[0];
      const isLow = next[row].hours !== null && next[row].hours < mean - sd / 4;
      expect(sign).toEqual(
        isLow ? expect.objectContaining({ side: "low", value: next[row].hours, average: mean }) : undefined,
      );
    }
    const [first] = listOf(forecast);
    expect(first.signs).toMatch(/^hours \(low: [\d.]+ against [\d.]+\)/);
    expect([first.forecast, first.low, first.high].every(Number.isInteger)).toBe(true);
  });

  it("offers no plan that hardly helps", () => {
    const options = { ...ROSTER_OPTIONS, replicates: 20, goal: 68, actions: { quizzes: up } };
    const { model } = analyze(drawRoster(1), { ...options, bounds: { quizzes: [0, 9] } });
    const { students } = applyStudy(model, drawRoster(2));
    const gains = students.flatMap(({ risk, closest }) => (closest ? closest.probability - (1 - risk) : []));
    expect(gains.length).toBeGreaterThan(20);
    expect(Math.min(...gains)).toBeGreaterThan(0.05);
  });

  it("warns of risks that may be upside down, and of students who are only numbered", () => {
    const roster = drawRoster(1).map(({ prior, hours, exam }) => ({
      prior,
      hours,
      withdrew: Number(exam < 50),
    }));
    const options = { outcome: "withdrew", background: ["prior"], behavior: ["hours"], replicates: 20 };
    const forecast = applyStudy(analyze(roster, options).model, roster);
    expect(read(forecast)).toMatch(
      /! A higher "withdrew" is taken.*not meeting the condition that withdrew is 1/,
    );
    expect(noteOf(forecast, "students-numbered")).toContain("from 1");
    const warns = (outcome, better = "higher") => noteDirection({ outcome, better }).length > 0;
    const bad = ["hasFailed", "dropped_out", "absences", 'oneOf(result, "Fail", "Withdrawn")'];
    const good = ["exam", 'result != "Withdrawn"', "withdrew == 0", "not failed", "passFail", "1 - dropout"];
    expect([...bad, ...good].filter((outcome) => warns(outcome))).toEqual(bad);
    expect(warns("withdrew", "lower")).toBe(false);
  });
});

it("has no caution for a busy course on its decision day, though the clocks changed", () => {
  const past = simulateCourse({ seed: 1, students: 300, start: "2024-01-08" });
  const { model } = analyze(past.students, {
    ...past.options,
    zone: "Europe/Dublin",
    decisionDay: 21,
    replicates: 20,
  });
  const { students, events } = simulateCourse({ seed: 2, students: 300, start: "2025-10-13" });
  const cautionOn = (cutoff) =>
    listOf(applyStudy(model, students, { events, start: "2025-10-13", cutoff }))[0].caution;
  expect([cautionOn("2025-11-03"), cautionOn("2025-11-04")]).toEqual([
    null,
    "the risks ignore the log after day 21",
  ]);
});
