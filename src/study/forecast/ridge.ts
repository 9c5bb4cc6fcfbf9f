// Predicting an outcome from what is known of a student: a ridge regression, with intervals from leave-one-out errors.

import { leveragesOf } from "../../model/covariance.ts";
import { FAMILIES, fitGlm } from "../../model/glm.ts";
import { softplus } from "../../numeric/distributions/logit.ts";
import { normalCdf, normalQuantile } from "../../numeric/distributions/tails.ts";
import { type Columns, predictInto } from "../../numeric/least-squares.ts";
import { clamp, countBelow, jarqueBera, mean, quantileOfSorted, sum } from "../../numeric/summary.ts";
import { LEAST_HINGE_GAIN, NOT_GAUSSIAN, RIDGES } from "../policy.ts";

/** level + the sum of slope x column, over columns that are centered. For a pass/fail outcome it gives log-odds. */
export interface StudyEquation {
  readonly level: number;
  readonly slopes: readonly number[];
}

/** Prediction errors. They are Gaussian unless `quantiles` gives their shape, in units of `sd`, at the `LEVELS`. */
export interface ForecastErrors {
  readonly sd: number;
  readonly quantiles: readonly number[] | null;
}

/** In multiplications; past it, a forecast has every category and no hinge. */
const MOST_SELECTION_WORK = 1e9;
export const LEVELS = [0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99];

export function evaluateEquation(
  { level, slopes }: StudyEquation,
  columns: Columns,
  rows: number,
): Float64Array {
  return predictInto(
    { level, slopes: Float64Array.from(slopes), means: new Float64Array(slopes.length) },
    columns,
    new Float64Array(rows),
  );
}

/** One fit, with what it would predict for each row had that row been left out (Rad and Maleki 2020, for log-odds). */
function fitRidge(columns: Columns, outcome: Float64Array, passFail: boolean, ridge: number) {
  const rows = outcome.length;
  const fit = fitGlm(columns, outcome, { family: passFail ? "binomial" : "gaussian", ridge });
  const family = FAMILIES[fit.family];
  const predicted = predictInto(fit, columns, new Float64Array(rows));
  const reach = leveragesOf({ columns, fit, rows });
  const leftOut = predicted.map((value, row) => {
    const expected = family.mean(value);
    const leverage = reach[row] * family.variance(expected);
    return value - (reach[row] * (outcome[row] - expected)) / Math.max(1e-6, 1 - leverage);
  });
  const losses = leftOut.map((value, row) =>
    passFail ? softplus(outcome[row] ? -value : value) : (outcome[row] - value) ** 2,
  );
  const loss = passFail ? sum(losses) : (rows / 2) * Math.log(sum(losses));
  return { equation: { level: fit.intercept, slopes: [...fit.slopes] }, leftOut, loss };
}

/**
 * The fit that predicts left-out rows best. It chooses the ridge, then tries each set of `optional` columns in turn;
 * one that does not help gets slopes of zero.
 */
export function fitForecast(
  columns: Columns,
  outcome: Float64Array,
  passFail: boolean,
  optional: readonly (readonly number[])[] = [],
): { equation: StudyEquation; leftOut: Float64Array } {
  const fitOn = (used: readonly number[], ridge: number) => ({
    used,
    ridge,
    ...fitRidge(
      used.map((j) => columns[j]),
      outcome,
      passFail,
      ridge,
    ),
  });
  const tune = (used: readonly number[]) =>
    RIDGES.map((ridge) => fitOn(used, passFail ? ridge / 4 : ridge)).reduce((a, b) =>
      b.loss < a.loss ? b : a,
    );
  const isAffordable = optional.length * outcome.length * columns.length ** 2 <= MOST_SELECTION_WORK;
  const tried = isAffordable ? optional : [];
  const leftAside = (isAffordable ? optional : optional.filter((set) => set.length === 1)).flat();
  let best = tune([...columns.keys()].filter((j) => !leftAside.includes(j)));
  for (const set of tried) {
    const wider = fitOn([...best.used, ...set], best.ridge);
    if (wider.loss < best.loss - (set.length === 1 ? LEAST_HINGE_GAIN : 0)) best = wider;
  }
  const { used, equation, leftOut } = tried.length > 0 ? tune(best.used) : best;
  return {
    equation: { level: equation.level, slopes: columns.map((_, j) => equation.slopes[used.indexOf(j)] ?? 0) },
    leftOut,
  };
}

export function describeErrors(errors: Float64Array): ForecastErrors {
  const sd = Math.sqrt(mean(errors.map((error) => error * error)));
  const standard = errors.map((error) => error / (sd || 1)).sort();
  const isGaussian = jarqueBera(standard) < NOT_GAUSSIAN;
  return { sd, quantiles: isGaussian ? null : LEVELS.map((level) => quantileOfSorted(standard, level)) };
}

/** Straight lines through the points; beyond them, a slope of 1. */
function interpolate(from: readonly number[], to: readonly number[], x: number): number {
  const inside = clamp(x, from[0], from[from.length - 1]);
  const right = Math.max(1, countBelow(from, inside));
  const share = (inside - from[right - 1]) / (from[right] - from[right - 1]) || 0;
  return to[right - 1] + share * (to[right] - to[right - 1]) + (x - inside);
}

/** The distribution of an error, times `sign`, in units of its standard deviation. */
export function errorDistribution(
  errors: ForecastErrors,
  sign = 1,
): {
  quantile(p: number): number;
  cdf(x: number): number;
} {
  const quantiles = sign > 0 ? errors.quantiles : errors.quantiles?.map((error) => -error).reverse();
  if (!quantiles) return { quantile: normalQuantile, cdf: normalCdf };
  const scores = LEVELS.map(normalQuantile);
  return {
    quantile: (p) => interpolate(scores, quantiles, normalQuantile(p)),
    cdf: (x) => normalCdf(interpolate(quantiles, scores, x)),
  };
}
