import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { analyze, applyStudy, fitRegression, summary } from "../../src/index.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import { claimsOf, covers, effectOf } from "./support.ts";

/** Better schools have students who work more hours. */
function drawSchools(
  seed,
  students,
  schools,
  { effect = 0, nameOf = (school) => `school ${school}`, missing = 0 } = {},
) {
  const { normal, uniform } = createRandom(seed);
  const quality = Array.from({ length: schools }, normal);
  return Array.from({ length: students }, (_, i) => {
    const hours = 10 + 2 * quality[i % schools] + normal();
    const exam = 60 + 8 * quality[i % schools] + effect * hours + 5 * normal();
    return {
      student: `s${i}`,
      school: nameOf(i % schools),
      hours: uniform() < missing ? null : hours,
      exam,
      passed: Number(exam > 60 + 10 * effect),
    };
  });
}

const study = (rows, options) =>
  analyze(rows, { outcome: "exam", behavior: ["hours"], background: ["school"], replicates: 20, ...options });

describe.each([
  ["500 schools", 3000, 500, {}],
  ["30 schools coded as numbers", 1500, 30, { nameOf: (school) => 1000 + school }],
  ["300 schools coded as numbers", 1500, 300, { nameOf: (school) => 1000 + school }],
  ["100 schools, with missing hours", 1000, 100, { missing: 0.2 }],
])("students in %s", (_, students, schools, settings) => {
  it.each(["exam", "passed"])("get no claim on %s from their school's quality", (outcome) => {
    const found = study(drawSchools(1, students, schools, settings), { outcome });
    expect([claimsOf(found), found.effects[0].adjustedFor]).toEqual([[], ["school"]]);
    expect(found.variables.map(({ name }) => name)).toContain("school");
  });

  it("keep a true effect", () => {
    const effect = effectOf(study(drawSchools(2, students, schools, { ...settings, effect: 2 })), "hours");
    expect([effect.supported, covers(effect, 2)]).toEqual([true, true]);
  });
});

describe("groups", () => {
  const rows = drawSchools(3, 800, 40, { effect: 1.5 });

  it.each([{}, { background: [], cluster: "school" }, { cluster: "school" }])(
    "are in the formula that gives the estimate: %j",
    (options) => {
      const found = study(rows, options);
      const [{ formula, estimate }] = found.effects;
      expectClose(estimate, fitRegression(rows, formula).coefficients[1].estimate, 1e-8);
      expect(summary(found)).toContain("same school");
      expect(applyStudy(found.model, rows).students).toHaveLength(800);
    },
  );

  it("need not be four to be compared within", () => {
    expect(claimsOf(study(drawSchools(4, 600, 3), { background: [], cluster: "school" }))).toEqual([]);
  });

  it("that share a behavior whole are compared with each other", () => {
    const shared = rows.map((row, i) => ({ ...row, tutoring: i % 2, exam: row.exam + 20 * (i % 2) }));
    const found = study(shared, { background: [], behavior: ["hours", "tutoring"], cluster: "school" });
    expect(effectOf(found, "hours").adjustedFor).toContain("school");
    expect(effectOf(found, "tutoring").adjustedFor).not.toContain("school");
    expect([claimsOf(found), covers(effectOf(found, "tutoring"), 20)]).toEqual([["hours", "tutoring"], true]);
  });
});

describe("ordered labels", () => {
  const levels = ["low", "middle", "high"];
  const rows = drawSchools(5, 300, 3, { effect: 2, nameOf: (school) => levels[school] });

  it("count by their rank", () => {
    const [{ formula, estimate }] = study(rows, { ordered: { school: levels } }).effects;
    const ranked = rows.map((row) => ({ ...row, rank: levels.indexOf(row.school) }));
    for (const text of [formula, "exam ~ hours + rank"])
      expectClose(estimate, fitRegression(ranked, text).coefficients[1].estimate, 1e-8);
  });

  it("need their order, unless numbers give it", () => {
    expectRefusal(() => study(rows, { ordered: ["school"] }), "ambiguous-data", '"school"');
    expectRefusal(() => study(rows, { ordered: { school: ["low", "high"] } }), "unknown-level", '"middle"');
  });
});

it("a claim that rests on four students is not made", () => {
  const { normal } = createRandom(6);
  const rows = Array.from({ length: 120 }, (_, i) => ({
    retakes: i < 4 ? 15 + normal() : Math.abs(normal()),
    exam: (i < 4 ? 25 : 60) + 8 * normal(),
  }));
  const found = analyze(rows, { outcome: "exam", behavior: ["retakes"], replicates: 20 });
  expect(found.effects[0]).toMatchObject({ supported: false, doubt: "fewStudents" });
  expect(summary(found).replace(/\s+/g, " ")).toContain("handful of students");
});
