import { describe, expect, it } from "vitest";
import { toRows } from "../../src/data/index.ts";
import { simulateCourse } from "../../src/io/simulate/index.ts";
import { analyze } from "../../src/study/index.ts";
import { expectPlainData, expectRefusal } from "../support/assertions.ts";
import { claimsOf, drawRoster, noteOf, ROSTER_OPTIONS, up } from "./support.ts";

const roster = drawRoster(1, 300);
const study = (options, rows = roster) => analyze(rows, { ...ROSTER_OPTIONS, ...options });
const course = simulateCourse({ seed: 1, students: 200 });

describe("analyze on bad input", () => {
  it("suggests the nearest name for a misspelled one", () => {
    expectRefusal(() => study({ behavior: ["huors"] }), "unknown-column", '"hours"');
    expectRefusal(() => study({ outcome: "exma" }), "unknown-column", '"exam"');
    expectRefusal(() => study({ knowledge: { tiers: [["prio"], ["hours"]] } }), "unknown-column", '"prior"');
    expectRefusal(() => study({ goal: 50, actions: { quizes: up } }), "unknown-column", '"quizzes"');
    expectRefusal(() => study({ behaviour: [] }), "unknown-option", '"behavior"');
    const withFormula = (posts) => () =>
      analyze(course.students, { ...course.options, variables: { posts }, actions: {} });
    expectRefusal(withFormula('count(tpye == "post")'), "unknown-column", '"type"', '"posts"');
    expectRefusal(withFormula("count("), "syntax", '"posts"');
  });

  it("refuses contradictory knowledge, too few students and options at odds", () => {
    expectRefusal(
      () => study({ knowledge: { required: [["exam", "hours"]] } }),
      "contradictory-knowledge",
      '"exam"',
    );
    expectRefusal(() => study({}, roster.slice(0, 12)), "too-few-rows", "12");
    expectRefusal(() => study({ actions: { hours: up } }), "invalid-option", "goal");
    expectRefusal(() => study({ goal: 50, actions: { hours: {} } }), "invalid-option", "direction");
    expectRefusal(() => study({ outcome: "track", background: [] }), "wrong-type", "oneOf");
    expectRefusal(() => study({}, [...roster, roster[0]]), "duplicate-name", '"s0"');
    expectRefusal(
      () => study({}, roster.with(4, { ...roster[4], hours: "twelve" })),
      "invalid-value",
      "twelve",
    );
    expectRefusal(() => study({ signal: AbortSignal.abort() }), "aborted");
  });

  it("Constant columns: sets aside what is constant, copied or exactly dependent, and says so", () => {
    const rows = roster.map((row, i) => ({
      ...row,
      enrolled: 0.1,
      minutes: 60 * row.hours,
      total: i % 9 ? row.hours + row.quizzes : null,
      stream: `x${row.track}`,
    }));
    const found = study(
      {
        background: ["prior", "track", "enrolled", "stream"],
        behavior: ["hours", "quizzes", "clicks", "minutes", "total"],
      },
      rows,
    );
    for (const name of ["enrolled", "minutes", "total", "stream"])
      expect(noteOf(found, "variable-set-aside")).toMatch(`"${name}" is set aside`);
    expect(found.effects).toEqual(study({}).effects);
  });

  it("never uses a column that is listed nowhere", () => {
    expect(
      study(
        {},
        roster.map((row) => ({ ...row, leak: row.exam, junk: Number.POSITIVE_INFINITY })),
      ),
    ).toEqual(study({}));
  });

  it("Names are opaque", () => {
    const rows = roster.map(({ prior, quizzes, exam }) =>
      Object.fromEntries([
        ["6/4.5", prior],
        ["__proto__", quizzes],
        ["final mark", exam],
      ]),
    );
    const found = analyze(rows, {
      outcome: "final mark",
      background: ["6/4.5"],
      behavior: ["__proto__"],
      goal: 50,
      actions: Object.fromEntries([["__proto__", up]]),
    });
    expectPlainData(found);
    expect(Object.keys(found.advice[0].changes)).toEqual(["__proto__"]);
  });

  it("Survivors: needs a rule where many lack the outcome, and keeps those who had left out of the effects", () => {
    const left = new Set(
      toRows(course.students)
        .slice(0, 40)
        .map(({ student }) => student),
    );
    const students = toRows(course.students).map((row) => ({
      ...row,
      left: left.has(row.student),
      exam: left.has(row.student) ? null : row.exam,
    }));
    const events = toRows(course.events).filter(
      ({ student, time }) => !left.has(student) || time < "2024-01-20",
    );
    const run = (options) => analyze(students, { ...course.options, events, ...options });
    expectRefusal(() => run({}), "missing-value", "40 of 200", "missingOutcome");
    const filled = run({ missingOutcome: 0 });
    expect([filled.rows, filled.model.rows, noteOf(filled, "possible-leavers")]).toEqual([
      160,
      200,
      expect.stringMatching("without a result went silent"),
    ]);
    const enrolled = run({ eligible: "not left" });
    expect([enrolled.rows, noteOf(enrolled, "possible-leavers"), noteOf(enrolled, "not-eligible")]).toEqual([
      160,
      "",
      expect.stringMatching("40 of 200"),
    ]);
    expect(noteOf(study({}, roster.with(0, { ...roster[0], exam: null })), "outcomes-dropped")).toMatch(
      "1 of 300",
    );
  });

  it("Outcomes in disguise: are set aside or refused, and marks are never advised", () => {
    const rows = roster.map((row) => ({ ...row, overall: row.exam / 2 + row.quizzes }));
    const found = study({ behavior: ["quizzes", "overall"] }, rows);
    expect([claimsOf(found), noteOf(found, "variable-set-aside")]).toEqual([
      ["quizzes"],
      expect.stringMatching("outcome in disguise"),
    ]);
    expectRefusal(() => study({ outcome: "exam + quizzes" }), "invalid-option", '"quizzes"');
    expectRefusal(
      () => study({ behavior: ["hours"], marks: ["quizzes"], goal: 50, actions: { quizzes: up } }),
      "invalid-option",
      "score higher",
    );
  });

  it("points out a sign that goes against the allowed direction, and the block of zeros behind it", () => {
    const rows = drawRoster(2, 400, (row, { uniform, below }) =>
      uniform() < 0.1 ? { ...row, absences: 0, exam: 0 } : { ...row, absences: below(12) },
    );
    const found = study(
      { behavior: ["absences"], goal: 50, actions: { absences: { direction: "down" } } },
      rows,
    );
    expect([noteOf(found, "sign-against-direction"), noteOf(found, "block-of-rows")]).toEqual([
      expect.stringMatching("positive"),
      expect.stringMatching('"absences" = 0'),
    ]);
    expect(found.advice.filter(({ changes }) => Object.keys(changes).length > 0)).toEqual([]);
  });

  it("studies unrelated variables without finding anything", () => {
    const rows = drawRoster(3, 200, (_, { normal }) => ({ a: normal(), b: normal(), exam: normal() }));
    const found = analyze(rows, { outcome: "exam", behavior: ["a", "b"] });
    expectPlainData(found);
    expect([found.graph.edges, claimsOf(found), found.effects.length]).toEqual([[], [], 2]);
  });
});
