import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { mean } from "../../src/numeric/summary.ts";
import { analyze, applyStudy, evaluateStudy } from "../../src/study/index.ts";
import { expectRefusal } from "../support/assertions.ts";
import { claimsOf, drawRoster, effectOf, noteOf, ROSTER_OPTIONS, up } from "./support.ts";

const OPTIONS = { ...ROSTER_OPTIONS, replicates: 20, goal: 55, actions: { hours: up, quizzes: up } };
const study = (options, change, count = 300) =>
  analyze(drawRoster(1, count, change), { ...OPTIONS, ...options });

describe("an outcome's scale", () => {
  it("in whole steps gives calibrated risks", () => {
    const graded = (row) => ({ ...row, exam: Math.round(row.exam / 10) });
    const next = drawRoster(2, 1000, graded);
    const { students } = applyStudy(study({ goal: 6, actions: {} }, graded, 600).model, next);
    const missed = mean(next.map(({ exam }) => Number(exam < 6)));
    expect(Math.abs(mean(students.map(({ risk }) => risk)) - missed)).toBeLessThan(0.04);
  });

  it("with a ceiling holds every forecast under it", () => {
    const capped = (row) => ({ ...row, exam: Math.min(100, row.exam + 38) });
    const { students } = applyStudy(study({ goal: 90, actions: {} }, capped).model, drawRoster(2, 300));
    expect(Math.max(...students.flatMap(({ predicted, interval }) => [predicted, ...interval]))).toBe(100);
  });
});

describe("Outcomes in disguise", () => {
  const withOverall = (row) => ({ ...row, overall: Math.round(0.7 * row.exam + row.quizzes) });

  it.each([
    { behavior: ["overall", "hours", "quizzes"] },
    { behavior: ["hours", "quizzes"], marks: ["overall"] },
  ])("are set aside when rounded, wherever they are listed: %j", (roles) => {
    const found = study(roles, withOverall);
    expect(claimsOf(found)).toEqual(["hours", "quizzes"]);
    expect(noteOf(found, "variable-set-aside")).toMatch(/"overall".*disguise/);
  });

  it("are set aside when exact, whatever their name and place", () => {
    const found = study({ behavior: ["x", "hours", "quizzes"] }, (row) => ({
      ...row,
      x: row.exam + row.quizzes,
    }));
    expect(claimsOf(found)).toEqual(["hours", "quizzes"]);
  });

  it("do not flatter cross-validation", () => {
    const score = (behavior) =>
      evaluateStudy(drawRoster(1, 200, withOverall), { outcome: "exam", behavior }).overall.r2.estimate;
    expect(score(["hours", "quizzes", "overall"])).toBe(score(["hours", "quizzes"]));
  });

  it("are not mistaken for a very strong cause", () => {
    const found = study({}, (row, { normal }) => ({ ...row, exam: 20 + 3 * row.hours + normal() }));
    expect(claimsOf(found)).toEqual(["hours"]);
    expect(noteOf(found, "near-outcome")).toContain('"hours"');
  });
});

describe("knowledge", () => {
  it("that leaves a behavior no path to the outcome rules out a claim", () => {
    expect(claimsOf(study({ knowledge: { forbidden: [["quizzes", "exam"]] } }))).not.toContain("quizzes");
  });

  it("whose tiers leave out the background still adjusts for it", () => {
    const found = study({ knowledge: { tiers: [["hours", "clicks"], ["quizzes"]] } });
    expect(found.tiers[0]).toEqual(["prior", "track"]);
    expect(effectOf(found, "clicks").adjustedFor).toContain("prior");
  });
});

it.each(["A", "z"])("studies a behavior with a level that one student has: %s", (level) => {
  const roles = { background: ["prior"], behavior: ["track", "hours", "quizzes"] };
  const found = study(roles, (row) => (row.student === "s3" ? { ...row, track: level } : row));
  expect(found.effects.slice(0, 2).map(({ baseline, level }) => baseline + level)).toEqual(["ab", "ac"]);
  expect(noteOf(found, "levels-merged")).toContain(`"${level}"`);
});

it("points out labels that differ only in spelling", () => {
  const found = study({}, (row) => (row.student === "s3" ? { ...row, track: "B." } : row));
  expect(noteOf(found, "similar-levels")).toMatch(/"B\.".*"b"|"b".*"B\."/);
});

it("names a bound that a student already breaks", () => {
  const outside = study({ bounds: { hours: [0, 8] } }).advice.find(({ before }) => before.hours > 8);
  expect([outside.feasible, outside.reason]).toEqual([
    false,
    expect.stringContaining('"hours" starts outside'),
  ]);
});

it("still shows what would help a student who breaks a bound", () => {
  const student = { prior: -3, track: "a", hours: 15, quizzes: 3, clicks: 90 };
  const [{ plans, closest }] = applyStudy(study({ bounds: { hours: [0, 14] } }).model, [student]).students;
  expect([plans, Object.keys(closest.changes)]).toEqual([[], ["quizzes"]]);
});

it("says when a student's missing values are why there is no plan", () => {
  const { advice } = study({}, (row) =>
    row.student === "s6" ? { ...row, hours: null, quizzes: null } : row,
  );
  expect(advice.find(({ student }) => student === "s6").reason).toContain('"hours" has no value');
});

it("holds a later mark to a bound that the user set", () => {
  const roles = { behavior: ["hours"], laterMarks: ["quizzes"], actions: { hours: up } };
  const plans = study({ ...roles, bounds: { quizzes: [0, 6] } }).advice.filter(({ feasible }) => feasible);
  expect(plans.length).toBeGreaterThan(0);
  for (const { before, changes } of plans)
    expect(before.quizzes + 0.5 * changes.hours).toBeLessThanOrEqual(6);
});

it("plans with ten actions in whole steps", () => {
  const { below, normal } = createRandom(1);
  const behavior = [..."abcdefghij"];
  const rows = Array.from({ length: 300 }, () => {
    const values = behavior.map(() => below(30));
    const exam = values.reduce((total, value, j) => total + value * (0.3 + 0.03 * j), 2 * normal());
    return { ...Object.fromEntries(behavior.map((name, j) => [name, values[j]])), exam };
  });
  const actions = Object.fromEntries(behavior.map((name) => [name, up]));
  const { advice } = analyze(rows, { outcome: "exam", behavior, actions, goal: 48, replicates: 20 });
  expect(advice.length).toBeGreaterThan(10);
  expect(advice.some(({ limitReached }) => limitReached)).toBe(false);
  const capped = analyze(rows, {
    outcome: "exam",
    behavior,
    actions,
    goal: 48,
    maxActions: 5,
    replicates: 20,
  });
  expect(capped.advice.some(({ limitReached }) => limitReached)).toBe(true);
  const withOne = analyze(rows, { outcome: "exam", behavior, actions: { j: up }, goal: 48, replicates: 20 });
  expect(withOne.advice.some(({ limitReached }) => limitReached)).toBe(false);
  for (const { feasible, after, changes, probability } of advice) {
    expect([feasible, after.exam >= 48, probability >= 0.8]).toEqual([true, true, true]);
    expect(Object.values(changes).every(Number.isInteger)).toBe(true);
  }
});

it("refuses null where it could mean anything, and a model without its goal", () => {
  expectRefusal(() => study({ bounds: null }), "invalid-option", "bounds");
  const { goal: _goal, ...damaged } = study({}).model;
  expect(() => applyStudy(damaged, drawRoster(2, 5))).toThrow(/goal/);
});
