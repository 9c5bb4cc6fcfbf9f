import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { column } from "../../src/data/index.ts";
import {
  fitAfm,
  fitLogisticTracing,
  predictAfm,
  predictLogisticTracing,
} from "../../src/methods/afm/index.ts";
import { areaUnderCurve } from "../../src/model/metrics.ts";
import { FACTORS, logLikelihoodOf, messyRows, noteOf, SPLIT, simulateRows, skillOf } from "../afm/logs.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

const predict = (model, rows) => column(predictLogisticTracing(model, rows), "pCorrect");

describe("logistic tracing", () => {
  const rows = simulateRows({ twoSkillShare: 0.3 });
  const model = fitLogisticTracing(rows);

  it("follows the formula of performance factors analysis", () => {
    const pfa = fitLogisticTracing(rows, { preset: "pfa" });
    const expected = rows.map(({ student, skill }, row) => {
      let logit = 0;
      for (const name of skill.split("~~")) {
        const { intercept, success, failure } = skillOf(pfa, name);
        const earlier = rows
          .slice(0, row)
          .filter((other) => other.student === student && other.skill.includes(name));
        logit += earlier.reduce((sum, { correct }) => sum + (correct ? success : failure), intercept);
      }
      return 1 / (1 + Math.exp(-logit));
    });
    expectClose(predict(pfa, rows), expected);
  });

  it("predicts a row from the same student's earlier rows only", () => {
    const flipped = rows.map((row) =>
      row.student !== "s2" || row.order >= 20 ? { ...row, correct: 1 - row.correct } : row,
    );
    const ofStudent = (log) => predict(model, log).filter((_, row) => rows[row].student === "s2");
    expect(ofStudent(flipped).slice(0, 20)).toEqual(ofStudent(rows).slice(0, 20));
    expect(ofStudent(flipped)[20]).not.toBe(ofStudent(rows)[20]);
    expectClose(
      predict(
        model,
        rows.filter(({ student }) => student === "s2"),
      ),
      ofStudent(rows),
    );
  });

  it("beats performance factors and additive factors on new students", () => {
    const [train, test] = [1, 2].map((seed) =>
      simulateRows({ seed, students: 150, factors: FACTORS, splits: [SPLIT] }),
    );
    const score = (chances) => areaUnderCurve(column(test, "correct"), chances);
    const best = score(predict(fitLogisticTracing(train), test));
    expect(best).toBeGreaterThan(score(predict(fitLogisticTracing(train, { preset: "pfa" }), test)) + 0.03);
    expect(best).toBeGreaterThan(score(column(predictAfm(fitAfm(train), test), "pCorrect")) + 0.03);
  });

  it.each(["pfa", "best"])("saves a %s model that reproduces its likelihood on messy logs", (preset) => {
    const property = fc.property(fc.nat(), (seed) => {
      const messy = messyRows(seed);
      const fitted = fitLogisticTracing(messy, { preset });
      expectPlainData(fitted);
      expectClose(
        logLikelihoodOf(messy, predict(JSON.parse(JSON.stringify(fitted)), messy)),
        fitted.logLikelihood,
        1e-6,
      );
    });
    fc.assert(property, { seed: 8, numRuns: 60 });
  });

  it("can be aborted", () => {
    expectRefusal(() => fitLogisticTracing(rows, { signal: { aborted: true } }), "aborted");
  });

  it("fits hundreds of skills", () => {
    const skills = Object.fromEntries(
      Array.from({ length: 520 }, (_, k) => [`k${k}`, { intercept: (k % 5) - 2, slope: 0.2 }]),
    );
    const wide = simulateRows({ skills, students: 6, itemsPerSkill: 2 });
    const fitted = fitLogisticTracing(wide);
    expectClose(logLikelihoodOf(wide, predict(fitted, wide)), fitted.logLikelihood, 1e-8);
    expect(areaUnderCurve(column(wide, "correct"), predict(fitted, wide))).toBeGreaterThan(0.85);
  });

  it("works with new items or none, but not with a damaged model", () => {
    expectClose(predict(model, [{ ...rows[0], item: "x" }]), predict(model, [{ ...rows[0], item: "y" }]));
    expect(noteOf(fitLogisticTracing(rows.map(({ item: _, ...row }) => row)), "no-items")).toBeDefined();
    expectRefusal(
      () => predict({ ...model, terms: model.terms.toReversed() }, rows),
      "invalid-model",
      "terms",
    );
    expectRefusal(() => predict(fitAfm(rows), rows), "invalid-model", "fitLogisticTracing");
  });
});

it("refuses a log that repeats a step once per skill, except for PFA, which keeps skills apart", () => {
  const repeated = simulateRows({ twoSkillShare: 0.3 }).flatMap((row) =>
    row.skill.split("~~").map((skill) => ({ ...row, skill })),
  );
  expectRefusal(() => fitLogisticTracing(repeated), "ambiguous-data", "repeat", "a~~b");
  expect(fitLogisticTracing(repeated, { preset: "pfa" }).rows).toBe(repeated.length);
});
