import { describe, expect, it } from "vitest";
import { column, toRows } from "../../src/data/index.ts";
import { simulateAfm } from "../../src/io/simulate/afm.ts";
import {
  compareSkillModels,
  crossValidateAfm,
  fitAfm,
  fitLogisticTracing,
  fitRasch,
  lfa,
  predictAfm,
  studentAbilities,
} from "../../src/methods/afm/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { FACTORS, naivePredictions, noteOf, SPLIT, shuffled, simulateRows, skillOf } from "./logs.ts";

const rows = deepFreeze(simulateRows({ factors: FACTORS, splits: [SPLIT] }));
const search = (log, options = {}) => lfa(log, { factors: ["direction"], maxModels: 20, ...options });
const compare = (log) => compareSkillModels(log, { models: { a: "skill", b: "direction" } });
const FITTERS = [fitAfm, fitRasch, fitLogisticTracing, crossValidateAfm, search, compare];

describe("AFM and LFA", () => {
  it("Opportunities: a two-skill step advances both skills, and a retry neither", () => {
    const model = fitAfm(rows);
    const steps = [
      ["area", "q1", 1],
      ["area", "q1", 2],
      [["area", "radius"], "q2", 1],
      ["area", "q3", 1],
      ["radius", "q4", 1],
    ];
    const log = steps.map(([skill, item, attempt]) => ({ student: "new", skill, item, attempt, correct: 0 }));
    const [area, radius] = ["area", "radius"].map(
      (name) => (n) => skillOf(model, name).intercept + n * skillOf(model, name).slope,
    );
    const logits = column(predictAfm(model, log), "pCorrect").map((p) => p && Math.log(p / (1 - p)));
    expectClose(logits, [area(0), null, area(1) + radius(0), area(2), radius(1)]);
  });

  it("Separation: a student who is always right gets a modest ability, or is named without the penalty", () => {
    const log = rows.map((row) => (row.student === "s1" ? { ...row, correct: 1 } : row));
    expect(fitAfm(log).students[0].ability).toBeLessThan(4);
    const plain = fitAfm(log, { penalty: "none" });
    const studentsIn = (wanted) => plain.notes.find(({ code }) => code === wanted).students;
    expect(studentsIn("students-separated")).toEqual(["s1"]);
    expect(studentsIn("reference-student")).toEqual(["s10"]);
    expect(toRows(studentAbilities(plain)).slice(0, 2)).toEqual([
      { student: "s1", ability: null },
      { student: "s10", ability: 0 },
    ]);
  });

  it("Separation: a skill that is always right is named, and has no standard error", () => {
    const model = fitAfm(rows.map((row) => (row.skill === "area" ? { ...row, correct: 1 } : row)));
    expect(noteOf(model, "skills-separated")).toMatch('on "area" are');
    expect(skillOf(model, "area")).toMatchObject({ interceptSe: null, verdict: "overPracticed" });
  });

  it.each(["datashop", "none"])(
    "Identification: twins are named, and a skill seen once has no slope (%s)",
    (penalty) => {
      const log = rows.map((row) => ({
        ...row,
        skill: row.item === "q1" ? "once" : row.skill.replace("radius", "radius~~twin"),
      }));
      const model = fitAfm(log, { penalty });
      expect(noteOf(model, "skills-always-together")).toMatch('"radius" and "twin"');
      for (const name of ["radius", "twin"])
        expect(skillOf(model, name)).toMatchObject({
          interceptSe: null,
          slopeSe: null,
          verdict: "tooLittleData",
        });
      expect(skillOf(model, "once")).toMatchObject({ slope: null, interceptSe: expect.any(Number) });
      expect(noteOf(model, "no-slope")).toMatch('"once"');
      expect(noteOf(model, "skills-separated")).toBeUndefined();
      expect(model.parameters).toBe(penalty === "none" ? 29 + 9 : 30 + 12);
    },
  );

  it("Identification: without the penalty, classes that share no skill are not put on one scale", () => {
    const other = rows.map((row) => ({ ...row, student: `t${row.student}`, skill: `other ${row.skill}` }));
    const model = fitAfm([...rows, ...other], { penalty: "none" });
    expect(noteOf(model, "skills-not-identified")).toMatch('"other area"');
    expect(model.parameters).toBe(2 * (29 + 8));
    expect(model.students.filter(({ se }) => se === null).length).toBe(30);
  });

  it("Negative slopes: held at zero by default, and reported as negative without the penalty", () => {
    const { log } = simulateAfm({ skills: { tiring: { intercept: 1, slope: -0.2 } } });
    const [bounded, plain] = [fitAfm(log), fitAfm(log, { penalty: "none" })];
    expect(bounded.skills[0]).toMatchObject({ slope: 0, verdict: "noLearning" });
    expectClose(plain.skills[0].slope, -0.2, 0.06);
    expect(noteOf(bounded, "slopes-at-zero")).toMatch('"tiring"');
    expect(noteOf(plain, "negative-slopes")).toMatch('"tiring"');
  });

  it("Comparison: models are compared on identical rows, by the penalized likelihood", () => {
    const log = rows.map((row) => ({ ...row, partial: row.item === "q1" ? null : row.direction }));
    const result = compareSkillModels(log, { models: { full: "skill", partial: "partial" } });
    expect(result.models.map(({ model }) => model.rows)).toEqual([rows.length - 30, rows.length - 30]);
    expect(noteOf(result, "rows-not-shared")).toMatch("30 rows");
    const { bic, logLikelihood, students, parameters } = fitAfm(rows);
    const penalty = students.reduce((sum, { ability }) => sum + ability ** 2 / 2, 0);
    expectClose(bic, parameters * Math.log(rows.length) - 2 * (logLikelihood - penalty));
  });

  it("Comparison: each partition is scored once, with its opportunities recounted", () => {
    const log = rows.map((row) => ({ ...row, copy: `not ${row.direction}`, constant: "x" }));
    const splits = lfa(log, {
      factors: ["direction", "copy", "constant"],
      operators: ["split"],
      patience: 99,
    });
    expect([splits.modelsScored, splits.stoppedBy]).toEqual([2 ** 4, "exhausted"]);
    const relabeled = rows.map((row) => ({ ...row, skill: row.skill + row.direction }));
    expectClose(splits.tree.find(({ skills }) => skills === 8).bic, fitAfm(relabeled).bic, 1e-7);
    const merges = lfa(log, { factors: [], operators: ["merge"], patience: 99 });
    const bellNumberOfFour = 15;
    expect(merges.modelsScored).toBe(bellNumberOfFour);
    expectClose(
      merges.tree.find(({ skills }) => skills === 1).bic,
      fitAfm(log, { skill: "constant" }).bic,
      1e-7,
    );
  });

  it("Alignment: each prediction stays with its row, and three students cannot fill five folds", () => {
    const model = fitAfm(rows);
    const numbered = naivePredictions(model, rows).map((expected, row) => ({ ...rows[row], expected }));
    const predicted = predictAfm(model, shuffled([...numbered, { ...rows[0], skill: null, expected: null }]));
    expectClose(column(predicted, "pCorrect"), column(predicted, "expected"));
    const few = simulateRows({ students: 3, factors: FACTORS });
    expectRefusal(
      () => crossValidateAfm(few, { folds: 5 }),
      "too-few-rows",
      "3 students cannot fill 5 folds",
    );
    expectRefusal(() => search(few, { folds: 5, crossValidate: ["student"] }), "too-few-rows", "3 students");
    expect(noteOf(search(few, { folds: 5 }), "not-validated")).toMatch("3 students");
  });
});

describe("Tables and input", () => {
  it("Missing cells: refused by column and row, or dropped on request", () => {
    const log = rows.with(4, { ...rows[4], correct: null });
    for (const fitter of FITTERS) expectRefusal(() => fitter(log), "missing-value", '"correct"', "row 5");
    expect(fitAfm(log, { missing: "drop" }).rows).toBe(rows.length - 1);
  });

  it("Malformed input: no rows, or an answer that is neither right nor wrong", () => {
    for (const fitter of FITTERS) {
      for (const log of [[], null, "text"])
        expect(() => fitter(log)).toThrow(expect.objectContaining({ name: "CausalError" }));
      expectRefusal(() => fitter(rows.with(0, { ...rows[0], correct: 2 })), "invalid-value", "row 1");
    }
  });

  it("Names are opaque: __proto__ is a skill, a student and a factor, and values may hold the separator", () => {
    const log = rows.map(({ direction, ...row }) => ({
      ...row,
      skill: row.skill.replace("area", "__proto__"),
      student: row.student === "s1" ? "constructor" : row.student,
      item: "one item",
      ["__proto__"]: `${direction}~~~`,
    }));
    const { best } = search(log, { factors: ["__proto__"] });
    expectClose(best.model.bic, search(rows).best.model.bic);
    expectClose(fitAfm(log, { skillModel: JSON.parse(JSON.stringify(best.skillModel)) }).bic, best.model.bic);
  });

  it("Size: half a million rows, and a run of 20,000 answers", () => {
    const many = fitAfm(simulateAfm({ students: 10_500 }).log);
    expectClose(skillOf(many, "radius").slope, 0.2, 0.01);
    const long = simulateAfm({
      students: 3,
      itemsPerSkill: 20_000,
      skills: { a: { intercept: -1, slope: 0.01 } },
    });
    expectClose(fitAfm(long.log).skills[0].slope, 0.01, 0.002);
  });

  it("Purity: frozen input works, results are plain data, and row order does not matter", () => {
    for (const fitter of FITTERS) {
      const result = fitter(rows);
      expectPlainData(result);
      expect(fitter(shuffled(rows))).toEqual(result);
    }
  });

  it("Seeds: the same seed deals the same folds, and another seed others", () => {
    const scores = ["1", "1", "11"].map((seed) => crossValidateAfm(rows, { seed }).rmse);
    expect(scores[1]).toBe(scores[0]);
    expect(scores[2]).not.toBe(scores[0]);
  });
});
