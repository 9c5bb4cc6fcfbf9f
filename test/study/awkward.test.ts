import { describe, expect, it } from "vitest";
import { analyze, applyStudy, evaluateStudy, simulateCourse, toRows } from "../../src/index.ts";
import { countAbsorbed } from "../../src/study/measure/groups.ts";
import { expectPlainData, expectRefusal } from "../support/assertions.ts";
import { claimsOf, drawRoster, noteOf, ROSTER_OPTIONS } from "./support.ts";

const DAY = 86_400_000;

function draw(scenario, settings) {
  const course = simulateCourse({ scenario, seed: 3, students: 200, ...settings });
  const [roster, events, assessments] = [course.students, course.events, course.assessments].map((table) =>
    toRows(table),
  );
  const options = { ...course.options, events, assessments: undefined, replicates: 20 };
  return { roster, events, assessments, options, truth: course.truth };
}
function studyOf({ roster, options }, changes, students = roster) {
  const study = analyze(students, { ...options, ...changes });
  expectPlainData(study);
  return study;
}
const estimatesOf = ({ effects }) => effects.map(({ estimate }) => expect.closeTo(estimate, 8));
const expectSameEffects = (found, expected) =>
  expect(found.effects.map(({ estimate }) => estimate)).toEqual(estimatesOf(expected));

describe("a key of several columns", () => {
  it("does what one id does with the term as background, in a study, its forecasts and their evaluation", () => {
    const course = draw("feedback");
    const ids = course.roster.map(({ student }) => student).sort();
    const split = (rows) =>
      rows.map((row) => {
        const at = ids.indexOf(row.student);
        return { ...row, term: at < 100 ? "fall" : "spring", student: `u${100 + (at % 100)}` };
      });
    const [roster, events, assessments] = [course.roster, course.events, course.assessments].map(split);
    const background = ["gpa", "term"];
    const withTerms = course.roster.map((row, at) => ({ ...row, term: roster[at].term }));
    const single = studyOf(
      course,
      { assessments: course.assessments, decisionDay: 28, background },
      withTerms,
    );
    const keyed = studyOf(
      course,
      { student: ["term", "student"], events, assessments, decisionDay: 28, background },
      roster,
    );
    expectSameEffects(keyed, single);
    expect(keyed.effects.some(({ evidence }) => evidence === "withinStudent")).toBe(true);

    const model = JSON.parse(JSON.stringify(keyed.model));
    const { start } = course.options;
    const { students } = applyStudy(model, roster, { events, start });
    expect(students.map(({ student }) => student)).toEqual(
      roster.map(({ term, student }) => `${term}|${student}`),
    );
    expect(evaluateStudy(model, roster, { events, start })).toEqual(
      evaluateStudy(single.model, withTerms, { events: course.events, start }),
    );
  });
});

describe("awkward marks", () => {
  const course = draw("feedback");

  it("that never vary are said to be unused", () => {
    const assessments = course.assessments.map((row) => ({ ...row, mark: 10 }));
    expect(noteOf(studyOf(course, { assessments }), "assessments-unused")).toContain("could not be used");
  });

  it("may be missing, a stranger's or in any order, beside gaps and groups", () => {
    const unmarked = course.roster.slice(0, 20).map(({ student }) => student);
    const assessments = [...course.assessments, { ...course.assessments[0], student: "visitor" }]
      .filter(({ student }) => !unmarked.includes(student))
      .map((row, i) => ({ ...row, mark: i % 17 === 0 ? null : row.mark }));
    const roster = course.roster.map((row, i) => ({
      ...row,
      room: `r${i % 40}`,
      floor: (i % 40) >> 3,
      age: i % 9 === 0 ? null : 18 + ((i * 7) % 11),
    }));
    const changes = { background: [...course.options.background, "room", "floor", "age"] };
    const found = studyOf(course, { ...changes, assessments }, roster);
    expect(found.effects.some(({ evidence }) => evidence === "withinStudent")).toBe(true);
    expectSameEffects(
      studyOf(course, { ...changes, assessments: assessments.toReversed() }, roster.toReversed()),
      found,
    );
  });
});

describe("leavers in another term", () => {
  const course = draw("dropout");
  const { events, options, truth } = course;
  const dayOf = ({ student }) => truth.leftOn[student] ?? Infinity;
  const roster = course.roster.map((row) => ({
    ...row,
    left: dayOf(row) === Infinity ? null : new Date(Date.parse(options.start) + dayOf(row) * DAY),
  }));
  const { model } = studyOf(course, { left: "left", decisionDay: 42 }, roster);
  const term = { events, start: options.start };

  it("are scored if they were enrolled on the decision day", () => {
    expect(evaluateStudy(model, roster, term).overall.rows).toBe(
      roster.filter((row) => dayOf(row) >= 42).length,
    );
  });

  it("are found by their silence if the roster lacks the column", () => {
    const { students } = applyStudy(model, course.roster, term);
    const early = students.filter((row) => dayOf(row) < 42);
    expect(early.length).toBeGreaterThan(5);
    expect(early.filter(({ hasLeft }) => !hasLeft)).toEqual([]);
  });
});

describe("a roster without a log", () => {
  const options = { ...ROSTER_OPTIONS, replicates: 20 };

  it("may have a column left that is empty, but not one with a label for everyone", () => {
    const withLeft = (cellOf) => drawRoster(1, 100).map((row, i) => ({ ...row, left: cellOf(i) }));
    const run = (cellOf) => analyze(withLeft(cellOf), { ...options, left: "left" });
    expect(run(() => null).rows).toBe(100);
    expect(run((i) => (i < 10 ? "withdrew" : null)).rows).toBe(90);
    expectRefusal(() => run((i) => (i < 10 ? "withdrew" : "stayed")), "wrong-type", "does not say who left");
  });

  it("keeps a confounder of many levels in a tiny class", () => {
    const roster = drawRoster(1, 30).map((row, i) => ({ ...row, tutor: `t${i % 12}` }));
    expect(analyze(roster, { ...options, background: ["prior", "tutor"] }).groups).toEqual(["tutor"]);
  });
});

describe("groups", () => {
  it("cost no degrees of freedom where finer ones lie within them", () => {
    const groupOf = (...codes) => ({ count: Math.max(...codes) + 1, unitOfRow: Int32Array.from(codes) });
    const sections = groupOf(0, 0, 1, 1, 2, 2);
    expect(countAbsorbed([groupOf(0, 0, 0, 0, 1, 1), sections, sections])).toBe(2);
    expect(countAbsorbed([groupOf(0, 1, 0, 1, 0, 1), sections])).toBe(3);
  });

  it("of one student each do not hide a trait", () => {
    const found = studyOf(draw("trait", { causes: 0 }), { cluster: "student" });
    expect([found.traits.length, claimsOf(found)]).toEqual([1, []]);
  });
});

it("takes the kinds of event from the column that most formulas name, wherever it stands", () => {
  const course = draw("trait", { causes: 0 });
  const variables = { ...course.options.variables, onPhone: 'count(device == "phone")' };
  const deviceOf = (i) => ["phone", "tablet", "laptop"][i % 3];
  const [first, last] = [
    course.events.map((event, i) => ({ device: deviceOf(i), ...event })),
    course.events.map((event, i) => ({ ...event, device: deviceOf(i) })),
  ].map((events) => studyOf(course, { events, variables }));
  expect(first.traits).toEqual(last.traits);
  expect(first.traits.flat()).not.toContain("phone events");
});

describe("a course with no cause gets no claim, and a result without gaps", () => {
  const course = draw("everything", { causes: 0 });
  const { assessments, options } = course;
  const roster = course.roster.map((row, i) => ({
    ...row,
    room: `r${i % 40}`,
    mode: ["desk", "phone", "both"][i % 3],
    hours: i % 7 === 0 ? null : (i * 13) % 17,
    began: new Date(Date.parse(options.start) - (i % 5) * DAY),
    ended: new Date(Date.parse(options.cutoff) - (i % 3) * DAY),
  }));
  const search = { maxLength: 30, maxVariables: 2 };

  it.each([
    ["pass/fail", { outcome: `exam >= ${options.goal}`, goal: undefined }],
    ["own dates", { start: { column: "began" }, cutoff: { column: "ended" }, decisionDay: 21 }],
    ["roster behaviors", { behavior: ["mode", "hours"] }],
    ["knowledge of a group", { background: ["room"], knowledge: { required: [["room", "exam"]] } }],
    ["a search", { variables: "search", search, actions: {} }],
  ])("%s", (_, changes) => {
    expect(claimsOf(studyOf(course, { assessments, ...changes }, roster))).toEqual([]);
  });

  it("a tiny class", () => {
    expect(claimsOf(studyOf(course, { assessments }, roster.slice(0, 36)))).toEqual([]);
  });
});
