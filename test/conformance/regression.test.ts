import { expect, it } from "vitest";
import { fitRegression, parseCsv } from "../../src/index.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

const ERRORS = { se: "classical", seHC1: "hc1", seHC2: "hc2", seHC3: "hc3", seCR1: "cr1", seCR2: "cr2" };
const STATISTICS = { logLik: "logLikelihood", n: "rows" };
const SAME_NAME = ["dfResidual", "aic", "sigma", "r2", "r2Within", "deviance", "nullDeviance"];

const expectRelative = (actual, expected, label) =>
  expect(Math.abs(actual / expected - 1), `${label}: ${actual} for ${expected}`).toBeLessThan(1e-6);

describeShared("fitRegression against R, sandwich, fixest and clubSandwich", 9, () => {
  it.each(readSharedJson("reference/multilevel/regression.json").cases)("$id", (reference) => {
    const { formula, family, absorb, cluster, joint, coefficients, jointTest } = reference;
    const data = parseCsv(readShared(reference.data));
    for (const [field, se] of Object.entries(ERRORS).filter(([name]) => name in coefficients[0])) {
      const fit = fitRegression(data, formula, {
        family,
        absorb,
        se,
        joint,
        missing: "drop",
        cluster: se.startsWith("cr") ? cluster : undefined,
      });
      expect(fit.coefficients.map(({ term }) => term)).toEqual(coefficients.map(({ term }) => term));
      expect(fit.aliased).toEqual(reference.aliased ?? []);
      for (const [j, expected] of coefficients.entries()) {
        const found = fit.coefficients[j];
        expectRelative(found.estimate, expected.estimate, expected.term);
        expectRelative(found.se, expected[field], `${se} of ${expected.term}`);
        if (se !== "cr2") continue;
        expectRelative(found.df, expected.dfCR2, `df of ${expected.term}`);
        expectRelative(found.pValue, expected.pCR2, `p of ${expected.term}`);
      }
      for (const name of [...Object.keys(STATISTICS), ...SAME_NAME].filter((key) => key in reference))
        expectRelative(fit[STATISTICS[name] ?? name], reference[name], name);
      if (se !== "cr2" || !jointTest) continue;
      for (const [ours, theirs] of Object.entries({ statistic: "F", df1: "df1", df2: "df2", pValue: "p" }))
        expectRelative(fit.jointTest[ours], jointTest[theirs], ours);
    }
  });
});
