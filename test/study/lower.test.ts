import { describe, expect, it } from "vitest";
import { analyze, applyStudy, evaluateStudy } from "../../src/study/index.ts";
import { expectClose, expectPlainData } from "../support/assertions.ts";
import { drawRoster, noteOf, ROSTER_OPTIONS, up } from "./support.ts";

// Turning an outcome round, and saying so, must change no risk and no plan.
const draw = (seed) =>
  drawRoster(seed, 500, (row, { uniform }) => {
    const exam = Math.round(row.exam + 6 * Math.log(uniform()));
    return { ...row, exam, lost: 100 - exam, passed: Number(exam >= 48), dropped: Number(exam < 48) };
  });
const [past, next] = [draw(1), draw(2)];
const common = { ...ROSTER_OPTIONS, replicates: 20, actions: { quizzes: up, hours: up } };

describe.each([
  [{ outcome: "exam", goal: 48 }, { outcome: "lost", goal: 52 }, 100],
  [{ outcome: "passed" }, { outcome: "dropped" }, 1],
])("%j beside its mirror", (higher, lower, total) => {
  const options = [
    { ...common, ...higher },
    { ...common, ...lower, better: "lower" },
  ];
  const studies = options.map((given) => analyze(past, given));
  const expectAlike = ([a, b], read) => expectClose(read(b), read(a), 1e-4);

  it("gives the same advice", () => {
    expect(studies[1].advice.filter(({ feasible }) => feasible).length).toBeGreaterThan(50);
    expectAlike(studies, ({ advice }) =>
      advice.flatMap(({ changes, probability }) => [changes.quizzes ?? 0, changes.hours ?? 0, probability]),
    );
  });

  it("gives the same risks, drivers and plans", () => {
    const forecasts = studies.map(({ model }) => applyStudy(JSON.parse(JSON.stringify(model)), next));
    expectPlainData(forecasts[1]);
    expectAlike(forecasts, ({ students, better }) =>
      students.flatMap(({ predicted, risk, drivers, plans }) => [
        better === "lower" ? total - predicted : predicted,
        risk,
        Math.abs(drivers[0]?.amount ?? 0),
        plans[0]?.changes.quizzes ?? 0,
        plans[0]?.probability ?? 0,
      ]),
    );
  });

  it("gives the same scores", () => {
    const read = ({ overall }) => [overall.auc.estimate, overall.missed.estimate, overall.recall.estimate];
    expectAlike(
      studies.map(({ model }) => evaluateStudy(model, next)),
      read,
    );
    expectAlike(
      options.map((given) => evaluateStudy(past, given)),
      read,
    );
  });
});

it("forecasts risks from a goal alone", () => {
  const { model, advice } = analyze(past, {
    outcome: "exam",
    background: ["prior"],
    goal: 48,
    replicates: 20,
  });
  const { students } = applyStudy(model, next);
  expect([advice, students.every(({ risk, plans }) => risk > 0 && plans.length === 0)]).toEqual([[], true]);
});

it("warns of a block at the worst end, which is the highest", () => {
  const rows = past.map((row, index) => (index < 40 ? { ...row, hours: 0, lost: 100 } : row));
  const found = analyze(rows, { ...ROSTER_OPTIONS, replicates: 20, outcome: "lost", better: "lower" });
  expect(noteOf(found, "block-of-rows")).toContain('"lost" = 100');
});
