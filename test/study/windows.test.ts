import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { analyze, applyStudy, evaluateStudy } from "../../src/study/index.ts";
import { expectRefusal } from "../support/assertions.ts";
import { covers, effectOf, noteOf, up } from "./support.ts";

/** 28 days, in which each active day adds 1 to the exam before day 14, and 2 from it on. */
function drawTerm(seed) {
  const { normal, uniform } = createRandom(seed);
  const events = [];
  const students = Array.from({ length: 300 }, (_, student) => {
    const [ability, habit] = [normal(), 0.1 + 0.6 * uniform()];
    const days = [...Array(28).keys()].filter(() => uniform() < habit);
    for (const day of days)
      events.push({ student, time: day + 0.5, score: 60 + 10 * ability + 5 * normal() });
    return {
      student,
      exam: 35 + 4 * ability + days.length + days.filter((day) => day >= 14).length + 3 * normal(),
    };
  });
  return { students, events };
}

const [past, next] = [drawTerm(1), drawTerm(2)];
const byHand = { early: "distinct(date(), day() < 14)", late: "distinct(date(), day() >= 14)" };
const study = (options) =>
  analyze(past.students, {
    ...{ outcome: "exam", events: past.events, timeUnit: "days", cutoff: 28, replicates: 20 },
    ...{ goal: 50, actions: { late: up }, variables: byHand, ...options },
  });
const applyOn = ({ model }, cutoff) =>
  applyStudy(JSON.parse(JSON.stringify(model)), next.students, { events: next.events, cutoff });
const plansOf = ({ students }) => students.flatMap(({ plans }) => plans);

describe("windows written by hand", () => {
  const found = study({});

  it("order the behaviors in time", () => {
    expect(effectOf(found, "late").adjustedFor).toEqual(["early"]);
    expect(covers(effectOf(found, "late"), 2)).toBe(true);
    expect(found.graph.edges).toContainEqual({ from: "early", to: "late", type: "-->" });
  });

  it("imply a decision day, from which the days that remain are advised", () => {
    const plans = plansOf(applyOn(found, 14));
    expect(plans.length).toBeGreaterThan(50);
    expect(Math.max(...plans.map(({ after }) => after.late))).toBeLessThanOrEqual(14);
    expect(plans[0].steps[0]).toMatch(/^be active on .* between day 14 and day 28$/);
    expect(plansOf(applyOn(found, 28))).toEqual([]);
    expectRefusal(() => applyOn(found, 7), "invalid-option", "decision day, 14");
  });

  it("are not advised once they have closed", () => {
    const short = study({ variables: { late: "distinct(date(), 14 <= day() < 21)" }, decisionDay: 14 });
    expect(plansOf(applyOn(short, 14)).length).toBeGreaterThan(0);
    expect(plansOf(applyOn(short, 22))).toEqual([]);
    expectRefusal(() => applyOn(short, 7), "invalid-option", "decision day");
  });
});

it("Outcomes in disguise: a mean of marks given as a variable is never advised", () => {
  const options = { variables: { ...byHand, level: "mean(score)" }, actions: { late: up, level: up } };
  const advised = ({ model }) => model.rules.levers.map(({ variable }) => variable).sort();
  expectRefusal(() => study(options), "ambiguous-data", '"level"', "under marks");
  const found = study({ ...options, markColumns: ["score"] });
  expect(advised(found)).toEqual(["late"]);
  expect(noteOf(found, "measures-marks")).toContain('"level"');
  expect(advised(study({ ...options, behavior: ["level"] }))).toEqual(["late", "level"]);
});

it("scores a constructed outcome only from the study's own cutoff", () => {
  const options = { cutoff: 21, decisionDay: 14, outcome: "last", outcomes: { last: "count()" }, goal: 3 };
  const { model } = study(options);
  const score = (cutoff) => evaluateStudy(model, next.students, { events: next.events, cutoff });
  expect(score(21).overall.rows).toBe(300);
  expectRefusal(() => score(14), "invalid-option", "day 21");
});
