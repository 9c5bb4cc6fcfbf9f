import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import {
  adviserList,
  analyze,
  applyStudy,
  compareCutoffs,
  constructVariables,
  evaluateStudy,
  fitRegression,
  poolEffects,
  renderReport,
  simulateCourse,
  summary,
  toRows,
} from "../../src/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { claimsOf, covers, effectOf, noteOf, up } from "./support.ts";

const DAY = 86_400_000;
const TERMS = [
  { term: "spring", opens: Date.UTC(2024, 0, 8), days: 56, marking: 12, rate: 0.9 },
  { term: "summer", opens: Date.UTC(2024, 4, 6), days: 35, marking: 0, rate: 0.5 },
  { term: "autumn", opens: Date.UTC(2024, 8, 2), days: 84, marking: -12, rate: 0.3 },
];

/** Terms of different dates, lengths and marking, in which the same ids recur. Some students leave. */
function drawTerms(seed, effectIn = () => 0, size = 150, terms = TERMS) {
  const { normal, uniform } = createRandom(seed);
  const [students, events] = [[], []];
  for (const { term, opens, days, marking, rate } of terms) {
    for (let i = 0; i < size; i++) {
      const [student, leaves, own] = [`s${i}`, i % 6 === 0, rate * (0.7 + 0.3 * uniform())];
      const lastDay = leaves ? Math.floor(0.4 * days * uniform()) : days;
      const active = Array.from({ length: lastDay }, (_, day) => day).filter(() => uniform() < own);
      for (const day of active) events.push({ term, student, time: new Date(opens + (day + 0.5) * DAY) });
      const exam = 60 + marking + effectIn(term) * (active.length - rate * days) + 4 * normal();
      const [first, last] = [new Date(opens), new Date(opens + days * DAY)];
      students.push({ term, student, first, last, exam: leaves ? 0 : exam });
    }
  }
  return { students, events };
}

const variables = { activeDays: "distinct(date())", early: "share(day() < 14)", idle: "min(daysLeft())" };
const study = ({ students, events }, options) =>
  analyze(students, {
    events,
    variables,
    outcome: "exam",
    student: ["term", "student"],
    replicates: 20,
    ...options,
  });
const estimatesOf = ({ effects }) => effects.map(({ estimate }) => estimate);

describe("terms that a key pools", () => {
  const course = drawTerms(1, () => 0.8);
  const found = study(course);

  it("get no claim from how the terms differ", () => {
    const plain = study(drawTerms(2));
    expect([claimsOf(plain), plain.together, plain.groups]).toEqual([[], [], ["term"]]);
  });

  it("keep a true effect, and find each term's leavers", () => {
    expect([claimsOf(found), covers(effectOf(found, "activeDays"), 0.8)]).toEqual([["activeDays"], true]);
    expect(found.left).toEqual({ students: 75, source: "silence" });
    expect(noteOf(found, "course-end")).toContain("3 courses ran at different times");
  });

  it("each get their own effect, and a range for a new term that is wide where they differ", () => {
    const truths = { autumn: 0.4, spring: 0.8, summer: 1.6 };
    const [same] = found.acrossCourses;
    const [varied] = study(drawTerms(4, (term) => truths[term], 300)).acrossCourses;
    expect([same.by, same.pValue > 0.05, varied.pValue < 1e-6]).toEqual(["term", true, true]);
    for (const { group, estimate, se } of varied.groups)
      expect(Math.abs(estimate - truths[group])).toBeLessThan(3 * se);
    const rows = varied.groups.map(({ estimate, se }) => ({ estimate, variance: se ** 2 }));
    expect(poolEffects(rows, { effect: "estimate", variance: "variance" })).toMatchObject(varied.pooled);
    expect([same.pooled.prediction[0] > 0, varied.pooled.prediction[0] < 0.4]).toEqual([true, true]);
  });

  it("are reported one by one, and pictured without the differences between them", () => {
    expect(summary(found).replace(/\s+/g, " ")).toContain("In the 3 courses taken one by one");
    expect(summary(found)).toMatch(/Course by course\n-+\n\n.*\n(.*95% interval.*\n){3}\n/);
    expect(renderReport(found)).toContain("In a new course");
    const [{ bands }] = found.overview.profiles;
    for (const { outcome, expected } of bands) expect(Math.abs(outcome - expected)).toBeLessThan(4);
  });

  it("give a list whose ids join the roster, and whose signs have a direction", () => {
    const rename = (rows) => rows.map((row) => ({ ...row, student: `${row.student}|a\\` }));
    const [students, events] = [course.students, course.events].map(rename);
    const { model } = study({ students, events }, { goal: 50, decisionDay: 21 });
    const list = toRows(adviserList(applyStudy(model, students, { events })));
    const keys = (rows) => rows.map(({ term, student }) => `${term} ${student}`).sort();
    expect(keys(list)).toEqual(keys(students));
    expect(list.filter(({ riskPercent }) => riskPercent > 99 || riskPercent < 1)).toEqual([]);
    expect(list.map(({ signs }) => signs).join()).toContain("active days so far (low: ");
  });

  it("count only the eligible as inactive, and spell out no id of the rule", () => {
    const idle = course.students.slice(0, 3).map((row, i) => ({ ...row, student: `idle${i}` }));
    const eligible = 'student != "idle0"';
    const { notes } = study({ ...course, students: [...course.students, ...idle] }, { eligible });
    const inactive = course.students.filter(
      (row) => !course.events.some(({ term, student }) => term === row.term && student === row.student),
    );
    expect(noteOf({ notes }, "students-without-events")).toContain(`${inactive.length + 2} of 452`);
    expect(JSON.stringify(notes)).not.toContain("idle0");
  });

  it("each change their chance of passing by no more than it can change", () => {
    const passing = study(
      drawTerms(1, () => 0.8, 400),
      { outcome: "exam >= 50" },
    );
    const [{ groups }] = passing.acrossCourses;
    const text = summary(passing).split("Course by course")[1];
    expect(groups.length).toBeGreaterThan(1);
    for (const { group, mean, rows } of groups) {
      const changes = RegExp(`${group} +(\\S+) percentage points \\(95% interval (\\S+) to (\\S+)\\)`)
        .exec(text)
        .slice(1);
      // The report rounds to two digits. The course's own rate is an estimate, so the interval allows for a lower one.
      const doubt = [0, 1, 1].map((share) => share * 3 * Math.sqrt((mean * (1 - mean)) / rows));
      for (const [at, change] of changes.entries())
        expect(Math.abs(mean + change / 100 - 0.5)).toBeLessThanOrEqual(0.505 + doubt[at]);
    }
  });

  it("are each measured over their own dates", () => {
    const told = study(course, { start: { column: "first" }, cutoff: { column: "last" } });
    expectClose(estimatesOf(found), estimatesOf(told), 1e-9);
  });

  it("give the same answer whatever the order of the key, and as clusters", () => {
    expectClose(estimatesOf(study(course, { student: ["student", "term"] })), estimatesOf(found), 1e-9);
    const joined = (rows) => rows.map((row) => ({ ...row, student: `${row.term} ${row.student}` }));
    const single = { students: joined(course.students), events: joined(course.events) };
    const clustered = study(single, { student: "student", cluster: "term" });
    expectClose(estimatesOf(clustered), estimatesOf(found), 1e-9);
  });

  it("are in the formula that gives the estimate", () => {
    const table = constructVariables(course.events, {
      roster: course.students.filter(({ exam }) => exam !== 0),
      student: ["term", "student"],
      variables,
      start: { column: "first" },
      cutoff: { column: "last" },
    });
    const { formula, estimate } = effectOf(found, "activeDays");
    expectClose(estimate, fitRegression(table, formula).coefficients[1].estimate, 1e-8);
  });

  it("leave one term, picked by eligible, as it is alone", () => {
    const only = (rows) => rows.filter(({ term }) => term === "summer");
    const alone = study({ students: only(course.students), events: only(course.events) });
    expectClose(estimatesOf(study(course, { eligible: 'term == "summer"' })), estimatesOf(alone), 1e-9);
  });
});

describe("a model of terms that were dated from their log", () => {
  const past = drawTerms(1, () => 0.8);
  const options = { variables: { activeDays: variables.activeDays }, goal: 58, actions: { activeDays: up } };
  const save = (found) => JSON.parse(JSON.stringify(found.model));
  const model = save(study(past, { ...options, decisionDay: 21 }));
  const [spring, summer] = TERMS;
  const again = (term, opens) => ({ ...term, opens: Date.parse(opens) });
  const drawNext = (...terms) => drawTerms(5, () => 0.8, 150, terms);
  const stepsOf = (students) =>
    students.flatMap(({ plans, closest }) => [...plans, closest ?? []].flat()).flatMap(({ steps }) => steps);
  const endsOf = (students) => [...new Set(stepsOf(students).map((step) => step.replace(/.* between /, "")))];

  it("asks for no start, and finds that of each new course", () => {
    const { students, events } = drawNext(again(spring, "2025-01-06"), again(summer, "2025-01-20"));
    const term = { events, cutoff: "2025-02-10" };
    const found = applyStudy(model, students, term);
    expect(found).toEqual(applyStudy(model, students, { ...term, start: { column: "first" } }));
    const endsIn = (name) => endsOf(found.students.filter(({ student }) => student.startsWith(name)));
    expect([endsIn("spring"), endsIn("summer")]).toEqual([["day 35 and day 56"], ["day 21 and day 35"]]);
  });

  it("asks for no more active days than a short course has left", () => {
    const { students, events } = drawNext(again(summer, "2025-05-05"));
    const found = applyStudy(model, students, { events, cutoff: "2025-05-26" });
    const totals = found.students.flatMap(
      ({ plans, closest }) => (plans[0] ?? closest)?.after.activeDays ?? [],
    );
    expect([totals.length > 20, Math.max(...totals) <= 14, found.period.lastDay]).toEqual([true, true, 35]);
  });

  it("ends the plans of an unknown term with the shortest, and says so", () => {
    const { students, events } = drawNext({ ...again(spring, "2025-01-06"), term: "winter" });
    const found = applyStudy(model, students, { events, cutoff: "2025-01-27" });
    expect(endsOf(found.students)).toEqual(["day 21 and day 35"]);
    expect(noteOf(found, "course-end")).toContain("35 and 84 days");
  });

  it("gives no forecast in a course that has not reached the decision day", () => {
    const { students, events } = drawNext(again(spring, "2025-01-06"), again(summer, "2025-01-20"));
    const term = { events, cutoff: "2025-01-27", start: { column: "first" } };
    const { unlisted } = applyStudy(model, students, term);
    expect(unlisted.map(({ student, reason }) => `${student.split("|")[0]} ${reason}`)).toEqual(
      Array(150).fill("summer tooEarly"),
    );
    expect(evaluateStudy(model, students, term).overall.rows).toBe(150);
  });

  it("scores a short term at its end, where there is no decision day", () => {
    const { students, events } = drawNext(again(summer, "2025-05-05"));
    const { overall } = evaluateStudy(save(study(past, options)), students, { events });
    expect(overall.r2.estimate).toBeGreaterThan(0.6);
  });

  it("is compared on days that count from each term's start", () => {
    const compare = (days) =>
      compareCutoffs(past.students, {
        ...options,
        events: past.events,
        outcome: "exam",
        student: ["term", "student"],
        days,
      });
    const [early, last] = compare([7, 84]).cutoffs.map(({ evaluation }) => evaluation.overall.r2.estimate);
    expect(last).toBeGreaterThan(early);
    expectRefusal(() => compare([85]), "invalid-option", "days");
  });
});

describe("the calendar", () => {
  const { students, events } = drawTerms(1, () => 0.8, 60, TERMS.slice(0, 1));
  const single = { student: "student", variables: { activeDays: variables.activeDays } };

  it("takes no small cluster for a term of its own", () => {
    const [early, late] = [0, 40].map((day) => ({
      student: `once ${day}`,
      time: new Date(TERMS[0].opens + day * DAY),
    }));
    const roster = [...students, ...[early, late].map(({ student }) => ({ student, exam: 0 }))].map(
      ({ student, exam }, row) => ({ student, exam, team: row < 60 ? `t${Math.floor(row / 6)}` : student }),
    );
    const log = [...events.map(({ student, time }) => ({ student, time })), early, late];
    const found = study({ students: roster, events: log }, { ...single, cluster: "team" });
    expect([found.overview.period.varies, noteOf(found, "course-end")]).toEqual([false, ""]);
  });

  it("ends a course at a local midnight, across a change of clocks", () => {
    // Auckland is 13 hours ahead until 7 April 2024, and the course runs from 4 March to 28 April.
    const local = events.map((event) => ({
      ...event,
      time: new Date(+event.time + 56 * DAY).toISOString().slice(0, 16),
    }));
    const resit = { ...local[0], time: "2024-06-20T12:00" };
    const found = study({ students, events: [...local, resit] }, { ...single, zone: "Pacific/Auckland" });
    expect([found.overview.period.cutoff, found.model.log.lastDay]).toEqual(["2024-04-29", 56]);
    expect(noteOf(found, "course-end")).toContain("ends by 2024-04-29");
  });
});

describe("measures of the same events", () => {
  /** Four assignments, which the able hand in earlier. */
  function drawDeadlines(seed) {
    const { normal, uniform } = createRandom(seed);
    const students = Array.from({ length: 500 }, (_, i) => ({ student: `s${i}`, ability: normal() }));
    const events = students.flatMap(({ student, ability }) =>
      [10, 20, 30, 40].map((due) => ({ student, time: due - 4 - ability + uniform() })),
    );
    return {
      students: students.map((row) => ({ ...row, exam: 60 + 6 * row.ability + 5 * normal() })),
      events,
    };
  }

  it("never say that a longer silence helps", () => {
    const { students, events } = drawDeadlines(1);
    const options = { events, outcome: "exam", timeUnit: "days", cutoff: 42, replicates: 20 };
    const [effect] = analyze(students, { ...options, variables: { idle: "min(daysLeft())" } }).effects;
    expect([effect.estimate > 0, effect.supported, effect.doubt]).toEqual([true, false, "silence"]);
  });

  it("make no claim of a sign that only holding their total fixed gives", () => {
    const { normal, uniform } = createRandom(2);
    const counts = Array.from({ length: 600 }, () => [0, 1].map(() => 1 + Math.floor(12 * uniform())));
    const students = counts.map(([views, posts], i) => ({
      student: `s${i}`,
      exam: views + 3 * posts + 4 * normal(),
    }));
    const events = counts.flatMap((own, i) =>
      ["view", "post"].flatMap((type, k) =>
        Array.from({ length: own[k] }, () => ({ student: `s${i}`, type })),
      ),
    );
    const variables = { events: "count()", views: 'count(type == "view")' };
    const knowledge = { tiers: [["events"], ["views"], ["exam"]] };
    const views = effectOf(
      analyze(students, { events, variables, knowledge, outcome: "exam", replicates: 20 }),
      "views",
    );
    expect([views.estimate < 0, views.supported, views.doubt]).toEqual([true, false, "overlap"]);
  });
});

describe("copies of one record", () => {
  const course = simulateCourse({ scenario: "plain", seed: 2, students: 120 });
  const copy = (table) =>
    toRows(table).flatMap((row) => [0, 1, 2, 3].map((k) => ({ ...row, student: `${row.student}-${k}` })));
  const options = { ...course.options, replicates: 20 };

  it("add no evidence", () => {
    const once = analyze(course.students, options);
    const fourfold = analyze(
      copy(course.students).map((row, i) => ({ ...row, exam: row.exam + (i % 4) / 2 })),
      { ...options, events: copy(options.events) },
    );
    expect(noteOf(fourfold, "copied-students")).toContain("evidence of 120");
    for (const { variable, se } of once.effects)
      expect(effectOf(fourfold, variable).se / se).toBeGreaterThan(0.8);
  });
});

describe("assessments", () => {
  const course = simulateCourse({ scenario: "trait", seed: 3, students: 300 });
  const marks = toRows(course.assessments);
  const run = (assessments, options, students = course.students) =>
    analyze(students, {
      ...course.options,
      goal: undefined,
      actions: undefined,
      assessments,
      replicates: 20,
      ...options,
    });
  const found = run(marks);

  it("lose the outcome itself, on any scale", () => {
    const time = new Date(Date.parse(course.options.cutoff) - 1000);
    const exams = toRows(course.students).map(({ student, exam }) => ({
      student,
      assessment: "final",
      time,
      mark: exam / 5,
    }));
    expectClose(estimatesOf(run([...marks, ...exams])), estimatesOf(found), 1e-9);
  });

  it("say how many marks are of nobody on the roster", () => {
    const strangers = marks.slice(0, 3).map((row) => ({ ...row, student: "visitor" }));
    expect(noteOf(run([...marks, ...strangers]), "unmatched-ids")).toContain(
      "assessments has 1 id not on the roster, with 3 marks",
    );
  });

  it("carry over to an outcome of which less is better", () => {
    const students = toRows(course.students).map((row) => ({ ...row, exam: 100 - row.exam }));
    const lower = run(marks, { better: "lower" }, students);
    expect(lower.effects.map(({ evidence }) => evidence)).toEqual(
      found.effects.map(({ evidence }) => evidence),
    );
    expectClose(
      estimatesOf(lower),
      estimatesOf(found).map((estimate) => -estimate),
      1e-6,
    );
  });
});

describe("an outcome of which less is better", () => {
  it("may be leaving itself, though the roster lacks a few dates", () => {
    const { uniform } = createRandom(1);
    const students = Array.from({ length: 400 }, (_, i) => {
      const hours = 10 * uniform();
      const dropped = Number(uniform() < 0.6 - 0.05 * hours);
      return { hours, dropped, left: dropped === 1 && i > 5 };
    });
    const found = analyze(students, {
      outcome: "dropped",
      behavior: ["hours"],
      left: "left",
      better: "lower",
      replicates: 20,
    });
    expect(students.some(({ dropped, left }) => dropped && !left)).toBe(true);
    expect([found.rows, claimsOf(found)]).toEqual([400, ["hours"]]);
  });

  it.each([100, 0])("shows leavers who got %d", (given) => {
    const { students, events } = drawTerms(3);
    const errors = students.map((row) => ({ ...row, exam: row.exam === 0 ? given : 100 - row.exam }));
    const found = study({ students: errors, events }, { better: "lower" });
    expect([found.left.students, claimsOf(found)]).toEqual([75, []]);
  });
});

describe("by", () => {
  const draw = (seed, effects) => {
    const { normal } = createRandom(seed);
    return Array.from({ length: 600 }, (_, i) => {
      const [gpa, entry] = [normal(), i === 0 ? "rare" : i % 2 ? "school" : "work"];
      const hours = 10 + gpa + 2 * normal();
      const exam = 3 * gpa + (effects[entry] ?? 0) * hours + 4 * normal();
      return { gpa, entry, hours, exam, section: `c${Math.floor(i / 30)}` };
    });
  };
  const run = (rows, options) =>
    analyze(rows, {
      outcome: "exam",
      background: ["gpa"],
      behavior: ["hours"],
      by: ["entry"],
      replicates: 20,
      ...options,
    });

  it("gives each group the regression of its own students", () => {
    const rows = draw(1, { school: 1, work: 2 });
    const found = run(rows, { background: ["gpa", "entry"] });
    expectPlainData(found);
    const [{ groups, pValue }] = found.subgroups;
    expect([groups.map(({ group }) => group), pValue < 0.001]).toEqual([["school", "work"], true]);
    for (const { group, estimate, se } of groups) {
      const own = rows.filter(({ entry }) => entry === group);
      const [, slope] = fitRegression(own, "exam ~ hours + gpa", { se: "hc3" }).coefficients;
      expectClose([estimate, se], [slope.estimate, slope.se], 1e-8);
    }
  });

  it.each([{}, { cluster: "section" }])("seldom finds a difference that is not there: %j", (options) => {
    const pValues = Array.from(
      { length: 30 },
      (_, seed) => run(draw(seed, { school: 1, work: 1, rare: 1 }), options).subgroups[0].pValue,
    );
    expect(pValues.filter((p) => p < 0.05).length).toBeLessThanOrEqual(4);
    expect(pValues.filter((p) => p < 0.5).length).toBeGreaterThanOrEqual(8);
  });

  it("compares students with themselves where the effect does", () => {
    const course = simulateCourse({ scenario: "trait", seed: 3, students: 400 });
    const students = toRows(course.students).map((row, i) => ({ ...row, half: i % 2 ? "a" : "b" }));
    const found = analyze(students, {
      ...course.options,
      assessments: course.assessments,
      by: ["half"],
      replicates: 20,
    });
    expect(found.subgroups.map(({ variable }) => variable)).toEqual(claimsOf(found));
    for (const { variable, groups } of found.subgroups)
      expect((groups[0].estimate + groups[1].estimate) / 2 / effectOf(found, variable).estimate).toBeCloseTo(
        1,
        1,
      );
  });

  it("refuses what behavior may change, and a column of too many values", () => {
    const rows = draw(1, {});
    expectRefusal(() => run(rows, { by: ["hours"] }), "invalid-option", "behavior may change");
    expectRefusal(() => run(rows, { by: ["gpa"] }), "limit-exceeded", "at most 50");
  });
});
