import { describe, expect, it } from "vitest";
import { column } from "../../src/data/index.ts";
import {
  crossValidateAfm,
  fitAfm,
  fitLogisticTracing,
  fitRasch,
  predictAfm,
  predictLogisticTracing,
} from "../../src/methods/afm/index.ts";
import { binaryScores } from "../../src/model/metrics.ts";
import { describeShared, readSharedJson } from "../support/shared.ts";
import { expectCriteria, expectWithin, readCaseLog, readCsvLog } from "./afm-logs.ts";

const scoresOf = (table) => binaryScores(column(table, "correct").map(Number), column(table, "pCorrect"));

function foldsByAppearance(keys) {
  const numbers = new Map([...new Set(keys)].map((key, number) => [key, number]));
  return keys.map((key) => numbers.get(key) % 3);
}

/** Beyond ±15, the reference value stands for a coefficient with no finite estimate. */
function expectCoefficients(entries, key, names, fields, expected) {
  for (const [index, name] of names.entries()) {
    const entry = entries.find((candidate) => candidate[key] === name);
    for (const [field, referenceField] of Object.entries(fields)) {
      const value = expected[referenceField][index];
      if (Math.abs(value) > 15) expect(entry.se).toBeNull();
      else expectWithin(entry[field], value, 1e-3, `${name} ${field}`);
    }
  }
}

describeShared("afm.json", 31, () => {
  const { cases, rasch, holdout } = readSharedJson("reference/tutoring/afm.json");

  describe.each(cases)("$name", (reference) => {
    const log = readCaseLog(reference);
    const isCollinear = reference.name.startsWith("language");
    const expectSkills = (model, expected, ...fields) =>
      expectCoefficients(
        model.skills,
        "skill",
        reference.skills,
        Object.fromEntries(fields.map((f) => [f, f])),
        expected,
      );
    const expectStudents = (model, expected) =>
      expectCoefficients(model.students, "student", reference.students, { ability: "student" }, expected);

    it("gives DataShop's numbers by default", () => {
      const model = fitAfm(log);
      expect(model.rows).toBe(reference.rows);
      expectCriteria(model, reference.datashop);
      expectStudents(model, reference.datashop);
      if (!isCollinear) expectSkills(model, reference.datashop, "intercept", "slope");
    });

    it("gives glm's numbers without the penalty", () => {
      const model = fitAfm(log, { penalty: "none" });
      expectCriteria(model, reference.unpenalised);
      if (isCollinear) return;
      expectStudents(model, reference.unpenalised);
      expectSkills(model, reference.unpenalised, "intercept", "slope", "interceptSe", "slopeSe");
    });

    it("fits performance factors analysis", () => {
      const model = fitLogisticTracing(log, { preset: "pfa", shrinkage: 0 });
      expectWithin(model.logLikelihood, reference.pfa.logLikelihood, 1e-4);
      if (!isCollinear) expectSkills(model, reference.pfa, "intercept", "success", "failure");
    });

    it.each(isCollinear ? [] : ["student", "item", "row"])("cross-validates by %s", (by) => {
      const keys = by === "row" ? [...column(log, "student").keys()] : column(log, by);
      const { rmse, auc } = crossValidateAfm(log, { folds: foldsByAppearance(keys) });
      expectWithin(rmse, reference.crossValidation[by].rmse, 1e-5);
      expectWithin(auc, reference.crossValidation[by].auc, 1e-5);
    });
  });

  it("fits the Rasch model", () => {
    expectCriteria(fitRasch(readCaseLog(rasch), { penalty: "none" }), rasch);
  });

  describe.each(holdout)("$name, held out", (reference) => {
    const train = readCsvLog(reference.train);
    const test = readCsvLog(reference.test);
    const expectScores = (table, expected) => {
      const { auc, rmse } = scoresOf(table);
      expectWithin(auc, expected.auc, 1e-5);
      expectWithin(rmse, expected.rmse, 1e-5);
    };

    it("fits and predicts the additive factors model", () => {
      const model = fitAfm(train);
      expectWithin(model.logLikelihood, reference.datashop.logLikelihood, 1e-2);
      expectWithin(model.objective, reference.datashop.objective, 1e-2);
      expectScores(predictAfm(model, test), reference.datashop.test);
    });

    it("matches scikit-learn on performance factors with a unit ridge", () => {
      const model = fitLogisticTracing(train, { preset: "pfa", shrinkage: 100 });
      expectWithin(model.logLikelihood, reference.pfaRidge.logLikelihood, 1e-2);
      expectScores(predictLogisticTracing(model, test), reference.pfaRidge.test);
    });

    it("reaches a test AUC of 0.78 with logistic tracing", () => {
      expect(scoresOf(predictLogisticTracing(fitLogisticTracing(train), test)).auc).toBeGreaterThanOrEqual(
        0.78,
      );
    }, 60_000);
  });
});
