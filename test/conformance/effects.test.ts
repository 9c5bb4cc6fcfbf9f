import { expect, it } from "vitest";
import { parseCsv } from "../../src/data/csv/csv.ts";
import { effectSensitivity, estimateEffect } from "../../src/methods/effects/index.ts";
import { fitRegression } from "../../src/methods/regression/index.ts";
import { expectPlainData, expectRefusal } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

/** The reference's tolerance is relative, also for small values. */
function expectSame(actual, expected) {
  for (const [key, value] of Object.entries(expected)) {
    if (value === null || value === 0) expect(actual[key], key).toBe(value);
    else expect(Math.abs(actual[key] / value - 1), `${key}: ${actual[key]} for ${value}`).toBeLessThan(1e-6);
  }
}

const pick = ({ estimate, se }) => ({ estimate, se });

const CHECKS = {
  ols({ run, study }, { estimate, se, df, seHC1, seHC3, seCluster, clusters }) {
    expectSame(run({ se: "classical" }), { estimate, se, df, rows: study.n });
    expectSame(run({ se: "hc1" }), { se: seHC1 });
    expectSame(run({}), { se: seHC3 });
    if (study.cluster) expectSame(run({ cluster: study.cluster }), { se: seCluster, clusters });
  },
  gcomputation({ run, data, study }, expected) {
    const effect = run({ method: "standardization" });
    expectSame(effect, pick(expected));
    expectSame(effect.means, { from: expected.risk0, to: expected.risk1 });
    const predictors = [study.treatment, ...study.covariates];
    const formula = `${study.outcome} ~ ${predictors.join(" + ")}`;
    const options = { family: "binomial", se: "classical", missing: "drop" };
    expectSame(fitRegression(data, formula, options).coefficients[1], {
      estimate: expected.logOdds,
      se: expected.logOddsSe,
    });
  },
  ipw({ run, lenient }, expected) {
    const effect = run({ method: "weighting", ...lenient });
    expectSame(effect, expected.ate);
    expectSame(effect.overlap.to, { effectiveRows: expected.effectiveTreated });
    expectSame(effect.overlap.from, { effectiveRows: expected.effectiveControl });
    // R keeps probabilities away from 0 by one epsilon, so the ends are compared absolutely.
    for (const end of [0, 1])
      expect(effect.overlap.propensityRange[end]).toBeCloseTo(expected.propensityRange[end], 8);
    expectSame(run({ method: "weighting", target: "treated" }), expected.att);
  },
  aipw({ run, study, lenient }, expected) {
    expectSame(run({ method: "doublyRobust", folds: 1, ...lenient }), pick(expected));
    const folds = Array.from({ length: study.n }, (_, row) => row % 5);
    expectSame(run({ method: "doublyRobust", folds, ...lenient }), expected.crossFitted);
  },
  matching({ run }, expected) {
    expectSame(run({ method: "matching" }), pick(expected));
  },
  iv({ run, study }, { estimate, se, seHC1, firstStageF, wuHausman, sargan }) {
    const options = { method: "instrument", instruments: study.instruments };
    const { instrument, notes, ...effect } = run({ ...options, se: "classical" });
    expectSame(effect, { estimate, se });
    expectSame(run({ ...options, se: "hc1" }), { se: seHC1 });
    expectSame(
      {
        ...instrument,
        wuHausman: instrument.wuHausman.statistic,
        sargan: instrument.sargan?.statistic ?? null,
      },
      { firstStageF, wuHausman, sargan },
    );
    expect(notes.some(({ code }) => code === "weak-instrument")).toBe(firstStageF < 10);
  },
  sensitivity({ data, question, study }, { bound, ...expected }) {
    const result = effectSensitivity(data, { ...question, benchmark: study.benchmark });
    expectSame(result, expected);
    expectSame(result.bounds[0], bound);
  },
};

describeShared("effects.json", 34, () => {
  for (const study of readSharedJson("reference/sem/effects.json").cases) {
    const { treatment, outcome, covariates: adjustFor } = study;
    const question = { treatment, outcome, adjustFor, missing: "drop" };
    const lenient = study.id === "nsw-psid" ? { overlap: "allow" } : {};
    for (const [method, expected] of Object.entries(study.results)) {
      it(`${study.id}: ${method}`, () => {
        const data = parseCsv(readShared(study.data));
        const run = (options) => {
          const effect = estimateEffect(data, { ...question, ...options });
          expectPlainData(effect);
          return effect;
        };
        CHECKS[method]({ run, data, question, study, lenient }, expected);
      });
    }
    if (study.id !== "nsw-psid") continue;
    it("nsw-psid: refuses the effect on everyone, and points to the treated", () => {
      const data = parseCsv(readShared(study.data));
      expectRefusal(
        () => estimateEffect(data, { ...question, method: "weighting" }),
        "poor-overlap",
        "1.7",
        '"treated"',
      );
      expectRefusal(
        () => estimateEffect(data, { ...question, method: "doublyRobust" }),
        "poor-overlap",
        "trim",
      );
    });
  }
});
