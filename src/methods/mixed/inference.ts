// Intervals and tests for the coefficients and the shares of variance.

import { CausalError } from "../../core/error.ts";
import { counted } from "../../core/wording.ts";
import { estimateOf, type JointTest, waldTest } from "../../model/inference.ts";
import { chiSquareCritical, chiSquareTail } from "../../numeric/distributions/tails.ts";
import { mirrorLower } from "../../numeric/linalg/cholesky.ts";
import { symmetricEigen } from "../../numeric/linalg/eigen.ts";
import { applyMatrix, stackRows, toArrays } from "../../numeric/linalg/matrix.ts";
import { multiplyTransposed } from "../../numeric/linalg/product.ts";
import type { Place } from "../../numeric/sparse/random-effects.ts";
import { dot, mean, sum } from "../../numeric/summary.ts";
import { chooseJoint } from "../regression/fit.ts";
import { coefficientName, formulaTermOf } from "../regression/frame.ts";
import { combine, type Rows } from "./basis.ts";
import type { Solution } from "./estimate.ts";
import type { Grouping, MixedProblem } from "./problem.ts";
import type { LikelihoodRatioTest } from "./types.ts";

const quadratic = (matrix: Float64Array, vector: Float64Array) => dot(vector, applyMatrix(matrix, vector));

/** Tᵀw, whose square is the variance of that combination of the components, over σ². */
export function relativeRoot(
  places: readonly Place[],
  theta: Float64Array,
  weights: Float64Array,
): Float64Array {
  const root = new Float64Array(weights.length);
  for (const [i, { row, column }] of places.entries()) root[column] += weights[row] * theta[i];
  return root;
}

/** A symmetric matrix times each of some contrasts, as the rows of one matrix, and the contrasts likewise. */
function applyToAll(matrix: Float64Array, contrasts: Rows) {
  const size = contrasts[0]?.length ?? 0;
  const stacked = stackRows(contrasts, size);
  return { size, stacked, images: multiplyTransposed(stacked, matrix, contrasts.length, size, size) };
}

function quadratics(matrix: Float64Array, contrasts: Rows): number[] {
  const { size, images } = applyToAll(matrix, contrasts);
  return contrasts.map((contrast, k) => dot(contrast, images.subarray(k * size, (k + 1) * size)));
}

/** The covariances of some contrasts. */
export function covariancesOf(contrasts: Rows, covariance: Float64Array): number[][] {
  const { size, stacked, images } = applyToAll(covariance, contrasts);
  const count = contrasts.length;
  return toArrays(mirrorLower(multiplyTransposed(images, stacked, count, count, size), count), count, count);
}

/**
 * Satterthwaite's degrees of freedom, as in lmerTest (Kuznetsova, Brockhoff and Christensen 2017). With σ profiled out,
 * its own part of the variance of a variance is the first term.
 */
function satterthwaite(
  solution: Solution,
  residualDf: number,
  contrasts: Rows,
  variances?: number[],
): number[] {
  if (residualDf === Infinity) return contrasts.map(() => Infinity);
  const changes = solution.derivatives.map((change) => quadratics(change, contrasts));
  return (variances ?? quadratics(solution.covariance, contrasts)).map((variance, k) => {
    const gradient = Float64Array.from(changes, (change) => change[k] / variance);
    return 1 / (1 / residualDf + quadratic(solution.thetaCovariance, gradient) / 2);
  });
}

/** The degrees of freedom are those of Fai and Cornelius (1996). */
function testJointly(solution: Solution, residualDf: number, contrasts: Rows): JointTest {
  const size = contrasts.length;
  const covariance = Float64Array.from(covariancesOf(contrasts, solution.covariance).flat());
  const { vectors } = symmetricEigen(covariance, size);
  const axes = contrasts.map((_, k) => combine(contrasts, vectors.subarray(k * size, (k + 1) * size)));
  const dfs = satterthwaite(solution, residualDf, axes);
  const least = Math.min(...dfs);
  const df = least <= 2 ? least : 2 + 1 / mean(dfs.map((own) => 1 / (own - 2)));
  const estimates = Float64Array.from(contrasts, (contrast) => dot(contrast, solution.coefficients));
  const test = waldTest(estimates, covariance, df);
  if (test) return test;
  throw new CausalError(
    "dependent-columns",
    `The ${counted(size, "coefficient")} under joint are too alike to test together. Center their variables, or list fewer.`,
  );
}

export function inferCoefficients(
  { family, fixed, terms, problem }: MixedProblem,
  solution: Solution,
  isRestricted: boolean,
  joint: readonly string[],
) {
  const residualDf =
    family === "gaussian" ? problem.outcome.length - (isRestricted ? fixed.columns.length : 0) : Infinity;
  const quantities = [
    ...(problem.intercept ? [{ term: "(Intercept)", of: "(Intercept)" }] : []),
    ...fixed.kept.map((j) => ({ term: coefficientName(terms[j]), of: formulaTermOf(terms[j]) })),
  ].map((names, j) => ({ ...names, contrast: fixed.original[j] }));
  const tested = chooseJoint(joint, quantities).map(({ contrast }) => contrast);
  const contrasts = quantities.map(({ contrast }) => contrast);
  const variances = quadratics(solution.covariance, contrasts);
  const dfs = satterthwaite(solution, residualDf, contrasts, variances);
  return {
    coefficients: quantities.map(({ term, contrast }, j) => ({
      term,
      ...estimateOf(dot(contrast, solution.coefficients), Math.sqrt(variances[j]), dfs[j]),
    })),
    jointTest: tested.length > 0 ? testJointly(solution, residualDf, tested) : null,
  };
}

/**
 * A variance cannot fall below zero, so where the larger model adds one the statistic is an even mixture of two
 * chi-squares (Stram and Lee 1994). Where it adds several, that mixture errs toward too large a p-value.
 */
export function testLikelihoodRatio(gain: number, df: number, addsVariance: boolean): LikelihoodRatioTest {
  const statistic = gain > 1e-7 ? 2 * gain : 0;
  const tail = (degrees: number) => (degrees > 0 ? chiSquareTail(statistic, degrees) : 0);
  const pValue = statistic === 0 ? 1 : addsVariance ? (tail(df) + tail(df - 1)) / 2 : tail(df);
  return { statistic, df, pValue };
}

/** Whether an effect's standard deviation is clearly above zero: three of its errors, since Wald's test is liberal here. */
export function varies(
  { design: { places }, effects }: MixedProblem,
  solution: Solution,
  a: number,
): boolean {
  const { weights } = effects[a];
  const root = relativeRoot(places, solution.theta, weights);
  const gradient = Float64Array.from(places, ({ row, column }) => root[column] * weights[row]);
  return dot(root, root) > 3 * Math.sqrt(quadratic(solution.thetaCovariance, gradient));
}

/** A row's own variance on the scale of the link, over σ² (Nakagawa, Johnson and Schielzeth 2017). */
function rowVariance({ family, problem }: MixedProblem, { overdispersion }: Solution): number {
  if (family === "gaussian") return 1;
  return family === "binomial" ? Math.PI ** 2 / 3 : Math.log1p(overdispersion / mean(problem.outcome));
}

/**
 * The odds of a share, plus a constant, are taken for a chi-square on the groups' degrees of freedom. That is how the
 * exact interval of a balanced design reads, and unlike Wald's it is skewed as the estimate is, and may reach zero.
 */
function shareInterval(odds: number, se: number, groups: number): [number, number] {
  const df = groups - 1;
  const center = se * Math.sqrt(df / 2);
  const [low, high] = [0.025, 0.975].map((tail) =>
    Math.max(0, odds + center * (df / chiSquareCritical(tail, df) - 1)),
  );
  return [low / (1 + low), high / (1 + high)];
}

/** Shares of the variance, which with random slopes is averaged over the rows (Johnson 2014). */
export function divideVariance(posed: MixedProblem, solution: Solution) {
  const { design, effects, groupings, fixed, problem } = posed;
  const { theta, thetaCovariance, coefficients, dispersion } = solution;
  const total = dot(theta, theta) + rowVariance(posed, solution);
  const shareOf = (grouping: Grouping) => {
    const own = theta.map((value, i) =>
      effects[design.places[i].row].bracket.grouping === grouping ? value : 0,
    );
    const part = dot(own, own);
    const odds = part / (total - part);
    const gradient = theta.map((value, i) => (2 * (own[i] - odds * (value - own[i]))) / (total - part));
    const se = Math.sqrt(quadratic(thetaCovariance, gradient));
    return { icc: part / total, iccInterval: se > 0 ? shareInterval(odds, se, grouping.count) : null };
  };
  const shares = groupings.map(shareOf);
  const level = problem.intercept ? coefficients[0] : mean(combine(fixed.columns, coefficients));
  const slopes = coefficients.subarray(Number(problem.intercept));
  const explained = Math.max(0, dot(slopes, slopes) - (problem.intercept ? 0 : level ** 2));
  const between = shares.filter((_, g) => groupings[g].count < problem.outcome.length);
  return {
    shares,
    icc: sum(between.map(({ icc }) => icc)),
    r2: explained / (explained + total * dispersion),
  };
}
