import { expect, it } from "vitest";
import { filterRows, fitMixed, groupEffects, parseCsv, predictMixed, toRows } from "../../src/index.ts";
import { poseLaplace, poseLinear } from "../../src/methods/mixed/estimate.ts";
import { poseMixed } from "../../src/methods/mixed/problem.ts";
import { parseModelFormula } from "../../src/methods/regression/formula.ts";
import { cholesky } from "../../src/numeric/linalg/cholesky.ts";
import { dot } from "../../src/numeric/summary.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

const expectWithin = (actual, expected, tolerance, label) =>
  expect(Math.abs(actual - expected), `${label}: ${actual} for ${expected}`).toBeLessThanOrEqual(tolerance);

/** -2 log-likelihood where each random term has the identity for its relative covariance, and the coefficients are 0. */
function objectiveAtStart(data, { formula, family, method }) {
  const posed = poseMixed(data, parseModelFormula(formula), { family });
  const { surface, start, constant } =
    family === "gaussian" ? poseLinear(posed, method === "REML") : poseLaplace(posed, family);
  // A given column is its mean plus its loadings on the orthonormal ones.
  const theta = [...new Set(posed.effects.map(({ bracket }) => bracket))].flatMap(({ basis, terms }) => {
    const size = terms.length;
    const given = basis.loadings.map((row, j) =>
      terms[0] === null && j > 0 ? row.with(0, basis.centers[j - 1]) : row,
    );
    const columns = given.map((_, j) => given.map((row) => row[j]));
    const factor = cholesky(Float64Array.from(columns.flatMap((a) => columns.map((b) => dot(a, b)))), size);
    return terms.flatMap((_, i) => [...factor.subarray(i * size, i * size + i + 1)]);
  });
  const point = start.map((_, i) => theta[i] ?? 0);
  return -2 * (surface.evaluate(point, start) + constant);
}

function expectFixed(fit, { fixed, family, singular, jointTest }) {
  expect(fit.coefficients.map(({ term }) => term)).toEqual(fixed.map(({ term }) => term));
  const dfShare = singular ? 0.05 : 0.01;
  for (const [j, { term, estimate, se, df }] of fixed.entries()) {
    const found = fit.coefficients[j];
    expectWithin(found.estimate, estimate, 1e-3 * se, term);
    expectWithin(found.se, se, (family === "gaussian" ? 1e-3 : 5e-3) * se, `se of ${term}`);
    if (df === undefined) expect(found.df).toBeNull();
    else expectWithin(found.df, df, dfShare * df, `df of ${term}`);
  }
  if (!jointTest) return;
  expect(fit.jointTest.df1).toBe(jointTest.df1);
  expectWithin(fit.jointTest.statistic, jointTest.F, 2e-3 * jointTest.F, "F");
  expectWithin(fit.jointTest.df2, jointTest.df2, dfShare * jointTest.df2, "df2");
}

function expectRandom(fit, { random, modes, groups }) {
  expect(Object.fromEntries(fit.groups.map(({ group, levels }) => [group, levels.length]))).toEqual(groups);
  expect(fit.random).toHaveLength(random.length);
  for (const { group, terms, covariance } of random) {
    const found = fit.random.find((own) => own.group === group && String(own.terms) === String(terms));
    for (const [i, row] of covariance.entries()) {
      for (const [j, value] of row.entries()) {
        const tolerance = 2e-3 * Math.sqrt(covariance[i][i] * covariance[j][j]) + 1e-6;
        expectWithin(found.covariance[i][j], value, tolerance, `covariance in ${group}`);
      }
    }
  }
  for (const { group, level, term, value, sd } of modes) {
    const found = toRows(groupEffects(fit, { group, term })).find((row) => row.level === level);
    expectWithin(found.estimate, value, 2e-3 * sd + 1e-4, `${term} of ${level}`);
    expectWithin(found.conditionalSd, sd, 2e-3 * sd + 1e-4, `sd of ${term} of ${level}`);
  }
}

describeShared("fitMixed against lme4 and lmerTest", 18, () => {
  it.each(readSharedJson("reference/multilevel/mixed.json").cases)("$id", (reference) => {
    const { formula, family, method, joint, subset } = reference;
    const whole = parseCsv(readShared(reference.data));
    const data = subset ? filterRows(whole, subset) : whole;
    const fit = fitMixed(data, formula, { family, joint, method: method === "ML" ? "ml" : undefined });
    expect([fit.rows, fit.parameters, fit.singular]).toEqual([
      reference.n,
      reference.npar,
      reference.singular,
    ]);
    expectWithin(fit.logLikelihood, reference.logLik, 1e-4, "log-likelihood");
    for (const name of ["aic", "bic"]) expectWithin(fit[name], reference[name], 2e-4, name);
    expectWithin(fit.residualVariance, reference.residualVariance, 2e-3 * reference.residualVariance, "σ²");
    expectFixed(fit, reference);
    expectRandom(fit, reference);
    const predictions = toRows(predictMixed(fit, data));
    for (const [row, fitted] of reference.fitted.entries())
      expectWithin(predictions[row].predicted, fitted, 1e-4 * (1 + Math.abs(fitted)), `row ${row}`);
    const expected = reference.objectiveAtStart;
    expectWithin(objectiveAtStart(data, reference), expected, 1e-8 * expected, "objective at the start");
  });

  it("finds that 18% of the variance in High School and Beyond lies between schools", () => {
    const fit = fitMixed(
      parseCsv(readShared("data/sem/high-school-and-beyond.csv")),
      "math ~ 1 + (1 | school)",
    );
    // Raudenbush and Bryk (2002), table 4.2.
    expect(
      [fit.icc, fit.random[0].covariance[0][0], fit.residualVariance].map((value) => value.toFixed(2)),
    ).toEqual(["0.18", "8.61", "39.15"]);
  });
});
