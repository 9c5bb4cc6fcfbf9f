import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { analyze, applyStudy, simulateCourse, simulatePlan, summary, toRows } from "../../src/index.ts";
import { mean } from "../../src/numeric/summary.ts";
import { expectPlainData, expectRefusal } from "../support/assertions.ts";
import { claimsOf, effectOf, noteOf } from "./support.ts";

const DAY = 86_400_000;
const draw = (scenario, settings) => simulateCourse({ scenario, seed: 3, students: 600, ...settings });
const study = (course, options, students = course.students) =>
  analyze(students, { ...course.options, assessments: undefined, replicates: 20, ...options });
const textOf = (result) => summary(result).replace(/\s+/g, " ");
const sorted = (names) => names.toSorted();

describe.each([
  ["plain", "adjusted", false],
  ["trait", "beyondEngagement", false],
  ["dropout", "adjusted", false],
  ["sections", "adjusted", false],
  ["feedback", "withinStudent", true],
  ["everything", "withinStudent", true],
])("in the %s course", (scenario, evidence, hasMarks) => {
  const run = (course) => study(course, hasMarks && { assessments: course.assessments });

  it(`just the causes are claimed, on ${evidence} evidence, and plans mostly work`, () => {
    const course = draw(scenario);
    const found = run(course);
    expectPlainData(found);
    expect(sorted(claimsOf(found))).toEqual(sorted(course.truth.causes));
    for (const cause of course.truth.causes) expect(effectOf(found, cause).evidence).toBe(evidence);
    const plans = found.advice.filter(({ feasible }) => feasible);
    // One course's plans share its errors, so only `npm run trust` can check their probability.
    const ratios = plans.map(
      ({ student, changes, before, after }) =>
        (simulatePlan(course, student, changes) - before.exam) / (after.exam - before.exam),
    );
    expect(Math.abs(mean(ratios) - 1)).toBeLessThan(0.25);
  });

  it("nothing is claimed where there is no cause", () => {
    expect(claimsOf(run(draw(scenario, { causes: 0 })))).toEqual([]);
  });
});

describe("general engagement", () => {
  const course = draw("trait");
  const inert = Object.keys(course.options.variables).find((kind) => !course.truth.causes.includes(kind));
  const alone = (name) =>
    study(course, { variables: { [name]: course.options.variables[name] }, actions: {} });

  it("is checked on the rest of the log when one formula is given", () => {
    expect(alone(inert).effects[0]).toMatchObject({
      supported: false,
      evidence: "association",
      doubt: "engagement",
    });
    expect(alone(course.truth.causes[0]).effects[0]).toMatchObject({
      supported: true,
      evidence: "beyondEngagement",
    });
    expect(textOf(alone(inert))).toContain("general engagement explains it as well");
  });

  it("explains the standard variables of a course with no cause, which are said to go with the outcome", () => {
    const found = study(draw("trait", { causes: 0 }), { variables: undefined, actions: {} });
    expect([claimsOf(found), found.traits.length, found.together.length]).toEqual([[], 1, 1]);
  });

  it("is not seen in two correlated behaviors", () => {
    const { normal } = createRandom(1);
    const rows = Array.from({ length: 500 }, normal).map((shared) => {
      const [a, b] = [shared + normal(), shared + normal()];
      return { a, b, y: a + b + 2 * normal() };
    });
    const found = analyze(rows, { outcome: "y", behavior: ["a", "b"], replicates: 20 });
    expect([claimsOf(found), found.traits]).toEqual([["a", "b"], []]);
  });

  it.each([1, 2, 3])("leaves the simulated forum its two causes: seed %i", (seed) => {
    const { students, options } = simulateCourse({ seed });
    expect(claimsOf(analyze(students, { ...options, replicates: 20 }))).toEqual([
      "activeDays",
      "wordsPerPost",
    ]);
  });
});

describe("leavers", () => {
  const course = draw("dropout");
  const start = Date.parse(course.options.start);
  const dayOf = ({ truth }, student) => truth.leftOn[student] ?? null;
  const rosterOf = (some) =>
    toRows(some.students).map((row) => ({
      ...row,
      left: dayOf(some, row.student) === null ? null : new Date(start + dayOf(some, row.student) * DAY),
    }));
  const roster = rosterOf(course);
  const leavers = roster.filter(({ left }) => left !== null).map(({ student }) => student);

  it.each([{}, { left: "left" }])("get no advice, and give no effect: %j", (options) => {
    const found = study(course, options, roster);
    expect([found.left.students, found.rows]).toEqual([leavers.length, 600 - leavers.length]);
    expect(found.advice.filter(({ student }) => leavers.includes(student))).toEqual([]);
    expect(textOf(found)).toContain("about those who stayed");
  });

  it("teach the forecasts if they were enrolled on the decision day, and get no plan next term", () => {
    const { model } = study(course, { left: "left", decisionDay: 28 }, roster);
    expect(model.rows).toBe(roster.filter(({ left }) => left === null || left >= start + 28 * DAY).length);
    const next = draw("dropout", { seed: 4 });
    const cutoff = new Date(start + 28 * DAY);
    const nextRoster = rosterOf(next);
    const { students } = applyStudy(JSON.parse(JSON.stringify(model)), nextRoster, {
      events: next.events,
      start: course.options.start,
      cutoff,
    });
    expect(students.map(({ student }) => student)).toEqual(
      nextRoster.filter(({ left }) => left === null || left >= cutoff).map(({ student }) => student),
    );
    expect(
      students.filter(({ hasLeft, plans, closest }) => hasLeft && (plans.length > 0 || closest)),
    ).toEqual([]);
  });
});

describe("marks", () => {
  const course = draw("feedback");

  it("in the log serve as assessments do", () => {
    const marks = toRows(course.assessments).map(({ student, time, mark }) => ({
      student,
      time: new Date(Date.parse(time) - 1),
      type: "quiz",
      points: mark,
    }));
    const events = [
      ...toRows(course.events).map((event) => ({ ...event, time: new Date(event.time), points: null })),
      ...marks,
    ];
    const found = study(course, { events, markColumns: ["points"] });
    expect(sorted(claimsOf(found))).toEqual(sorted(course.truth.causes));
    expect(effectOf(found, course.truth.causes[0]).evidence).toBe("withinStudent");
  });

  it("that a behavior raises give no claim on an exam that it does not", () => {
    const [helped, unhelped] = [2, 0].map((causes) => draw("plain", { causes }));
    const ability = new Map(toRows(unhelped.students).map(({ student, exam }) => [student, exam]));
    const found = study(
      helped,
      { assessments: helped.assessments },
      toRows(helped.students).map((row) => ({ ...row, exam: ability.get(row.student) })),
    );
    expect(claimsOf(found)).toEqual([]);
  });

  it("that are too few are said to be unused", () => {
    const assessments = toRows(course.assessments).filter(({ assessment }) => assessment.endsWith("1"));
    expect(noteOf(study(course, { assessments }), "assessments-unused")).toContain("could not be used");
  });
});

describe("events after the outcome", () => {
  const course = draw("plain", { causes: 0, students: 300 });
  const end = Date.parse(course.options.cutoff);
  /** The weakest students go on for five weeks after the exam, as for a resit. */
  function withResits(share, gapDays = 0) {
    const { uniform } = createRandom(1);
    const weakest = toRows(course.students)
      .toSorted((a, b) => a.exam - b.exam)
      .slice(0, 300 * share);
    const later = weakest.flatMap(({ student }) =>
      Array.from({ length: 40 }, () => ({
        student,
        time: new Date(end + (gapDays + 35 * uniform()) * DAY),
        type: "view",
      })),
    );
    return {
      cutoff: undefined,
      events: [...toRows(course.events).map((event) => ({ ...event, time: new Date(event.time) })), ...later],
    };
  }

  it("are left out where few students make them", () => {
    const found = study(course, withResits(0.1));
    expect(found.effects.map(({ estimate }) => estimate)).toEqual(
      study(course).effects.map(({ estimate }) => estimate),
    );
    expect(noteOf(found, "course-end")).toContain("1,200 later events");
  });

  it.each([
    [0.4, 0],
    [0.9, 35],
  ])("need a cutoff where a share of %f go on, after %i days", (share, gapDays) => {
    expectRefusal(() => study(course, withResits(share, gapDays)), "ambiguous-data", "cutoff");
  });
});
