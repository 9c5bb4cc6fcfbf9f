import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import {
  analyze,
  column,
  constructVariables,
  createTable,
  parseCsv,
  standardVariables,
  toRows,
} from "../../src/index.ts";
import { mean, standardDeviation } from "../../src/numeric/summary.ts";
import { claimsOf, effectOf, noteOf, up } from "../study/support.ts";
import { describeShared, readShared } from "../support/shared.ts";

const read = (name) => parseCsv(readShared(`data/lms/${name}.csv`));
const PASSED = 'oneOf(result, "Pass", "Distinction")';
const BACKGROUND = ["gender", "education", "deprivation", "age", "previousAttempts", "credits", "disability"];

describeShared("findings on real courses", 16, () => {
  const students = toRows(read("oulad-ddd-students"));
  const oulad = { events: read("oulad-ddd-events"), timeUnit: "days", outcome: PASSED, replicates: 20 };
  const moodle = { roster: read("moodle-programming-students"), events: read("moodle-programming-events") };

  it("come from within each of the courses that oulad-terms pools", () => {
    const study = analyze(read("oulad-terms-students"), {
      ...oulad,
      events: read("oulad-terms-events"),
      student: ["module", "term", "student"],
    });
    expect([study.groups, study.together]).toEqual([["module", "term"], []]);
    expect(study.effects.filter(({ supported, estimate }) => supported && estimate < 0)).toEqual([]);
    expect(claimsOf(study)).not.toContain("daysSinceLast");
  });

  it("do not rest on the copied students of moodle-analytics", () => {
    const events = read("moodle-analytics-events");
    const study = analyze(read("moodle-analytics-students"), {
      events,
      outcome: "finalGrade",
      replicates: 20,
    });
    expect(claimsOf(study)).toEqual([]);
    expect(noteOf(study, "copied-students")).toContain("evidence of 45");
  });

  it("make no effect of leaving in oulad-ddd with no cutoff", () => {
    const study = analyze(students, { ...oulad, eventActions: { "*": up, onTime: up } });
    expect(claimsOf(study).filter((name) => name !== "onTimeEvents")).toEqual([]);
    const active = new Set(
      toRows(oulad.events)
        .filter(({ time }) => time > 150)
        .map(({ student }) => student),
    );
    expect(study.advice.filter(({ student }) => !active.has(student))).toEqual([]);
  });

  it.each([{}, { eligible: "credits > 0" }, { left: "unregistered" }])(
    "make none of clicks that are noise until a student leaves: %j",
    (options) => {
      const random = createRandom(1);
      const clicks = students.flatMap(({ student, unregistered }) =>
        Array.from({ length: 20 + random.below(60) }, () => ({
          student,
          time: 240 * random.uniform(),
        })).filter(({ time }) => time < (unregistered ?? 240)),
      );
      const study = analyze(students, {
        ...oulad,
        ...options,
        events: createTable(clicks),
        variables: { clicks: "count()" },
      });
      expect(claimsOf(study)).toEqual([]);
      expect(study.left.students).toBeGreaterThan(600);
    },
  );

  it.each([
    { cutoff: 56, eligible: "isMissing(unregistered) or unregistered >= 56" },
    { cutoff: 126, eligible: "isMissing(unregistered) or unregistered >= 126" },
    { left: "unregistered" },
    {},
  ])("claim nothing of early events that are marks carried over: %j", (options) => {
    expect(claimsOf(analyze(students, { ...oulad, ...options, background: BACKGROUND }))).not.toContain(
      "earlyShare",
    );
  });

  it("link ordered bands of deprivation to passing", () => {
    const study = analyze(students, {
      ...oulad,
      cutoff: 56,
      background: BACKGROUND,
      ordered: ["deprivation"],
    });
    expect(study.edges).toContainEqual(expect.objectContaining({ from: "deprivation", to: PASSED }));
  });

  it("study those enrolled at the cutoff where leaving is the outcome", () => {
    const study = analyze(students, {
      ...oulad,
      outcome: "not isMissing(unregistered)",
      cutoff: 126,
      left: "unregistered",
    });
    expect([study.rows, study.model.rows]).toEqual([1431, 1431]);
  });

  it("end moodle-programming in May, with one answer for every seed", () => {
    const studies = [0, 1, 2, 3, 4].map((seed) =>
      analyze(moodle.roster, { events: moodle.events, outcome: "exam", seed, replicates: 40 }),
    );
    expect(noteOf(studies[0], "course-end")).toContain("2018-05");
    expect(claimsOf(studies[0])).not.toContain("quizEvents");
    const answerOf = ({ effects, together }) => [
      together,
      effects.map(({ estimate, evidence, supported }) => [estimate, evidence, supported]),
    ];
    for (const study of studies) expect(answerOf(study)).toEqual(answerOf(studies[0]));
  });

  it("see activity go with an outcome that active days raise, among nine measures", () => {
    const variables = standardVariables(moodle.events, { roster: moodle.roster });
    const days = column(
      constructVariables(moodle.events, { roster: moodle.roster, variables }),
      "activeDays",
    );
    const isSeen = (seed) => {
      const { normal } = createRandom(seed);
      const roster = toRows(moodle.roster).map(({ student }, row) => ({
        student,
        y: (0.5 * days[row]) / standardDeviation(days) + Math.sqrt(0.75) * normal(),
      }));
      const study = analyze(roster, { events: moodle.events, outcome: "y", replicates: 20 });
      return Number(
        claimsOf(study).includes("activeDays") ||
          study.together.some((pattern) => pattern.variables.includes("activeDays")),
      );
    };
    expect(mean(Array.from({ length: 20 }, (_, seed) => isSeen(seed)))).toBeGreaterThanOrEqual(0.95);
  });

  const terms = () => {
    const keyed = (name) =>
      toRows(read(name)).map((row) => ({
        ...row,
        course: `${row.module} ${row.term}`,
        student: `${row.module} ${row.term} ${row.student}`,
      }));
    return { roster: keyed("oulad-terms-students"), events: createTable(keyed("oulad-terms-events")) };
  };

  it("compare pooled courses within each, whether or not the cluster is also background", () => {
    const { roster, events } = terms();
    const run = (background) =>
      analyze(roster, {
        ...oulad,
        events,
        cutoff: 100,
        left: "unregistered",
        variables: { onTime: 'count(type == "onTime")' },
        cluster: "course",
        background,
      });
    const [plain, declared] = [run([]), run(["course"])];
    expect(plain.groups).toEqual(["course"]);
    expect(effectOf(plain, "onTime")).toMatchObject({
      supported: true,
      estimate: effectOf(declared, "onTime").estimate,
    });
  });

  it("take credits as they are", () => {
    const study = analyze(students, { ...oulad, cutoff: 56, background: ["credits", "previousAttempts"] });
    expect(study.effects[0].adjustedFor).toContain("credits");
  });
});
