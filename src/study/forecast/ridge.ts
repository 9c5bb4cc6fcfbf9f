// Predicting an outcome from what is known of a student: a ridge regression, with intervals from leave-one-out errors.

import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { leveragesOf } from "../../model/covariance.ts";
import { FAMILIES, fitGlm, type GlmFit, type GlmOptions } from "../../model/glm.ts";
import { scatterOf } from "../../numeric/covariance.ts";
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
/** In log-likelihood: the gain of a logistic fit's last step, and the loss past which a yet larger ridge is not tried. */
const SETTLED_GAIN = 1e-4;
const HOPELESS_LOSS = 5;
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
function fitRidge(columns: Columns, outcome: Float64Array, passFail: boolean, options: GlmOptions) {
  const rows = outcome.length;
  const fit = fitGlm(columns, outcome, { family: passFail ? "binomial" : "gaussian", ...options });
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
  return { fit, leftOut, loss };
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
  progress: ProgressOptions = {},
): { equation: StudyEquation; leftOut: Float64Array } {
  // Each logistic fit starts from the one before, which differs by a ridge or a few columns.
  let last: { readonly used: readonly number[]; readonly fit: GlmFit } | undefined;
  let done = 0;
  const variances = columns.map((values) => scatterOf([values]).scatter[0] / outcome.length);
  const fitOn = (used: readonly number[], ridge: number) => {
    reportProgress(progress, "forecast", done++, 2 * RIDGES.length + optional.length);
    const carried = (values: Float64Array) =>
      Float64Array.from(used, (j) => values[last?.used.indexOf(j) ?? -1] ?? 0);
    const start = last && {
      slopes: carried(last.fit.slopes),
      means: carried(last.fit.means),
      level: last.fit.level,
    };
    const penalties = Float64Array.from(used, (j) => ridge * variances[j]);
    const chosen = used.map((j) => columns[j]);
    const fitted = {
      used,
      ridge,
      ...fitRidge(chosen, outcome, passFail, { penalties, start, tolerance: SETTLED_GAIN }),
    };
    last = fitted;
    return fitted;
  };
  const tune = (used: readonly number[]) => {
    const fitAt = (ridge: number) => fitOn(used, passFail ? ridge / 4 : ridge);
    let chosen = fitAt(RIDGES[0]);
    for (const ridge of RIDGES.slice(1)) {
      const next = fitAt(ridge);
      if (next.loss > chosen.loss + HOPELESS_LOSS) break;
      if (next.loss < chosen.loss) chosen = next;
    }
    return chosen;
  };
  const isAffordable = optional.length * outcome.length * columns.length ** 2 <= MOST_SELECTION_WORK;
  const tried = isAffordable ? optional : [];
  const leftAside = (isAffordable ? optional : optional.filter((set) => set.length === 1)).flat();
  let best = tune([...columns.keys()].filter((j) => !leftAside.includes(j)));
  for (const set of tried) {
    const wider = fitOn([...best.used, ...set], best.ridge);
    if (wider.loss < best.loss - (set.length === 1 ? LEAST_HINGE_GAIN : 0)) best = wider;
  }
  const { used, fit, leftOut } = tried.length > 0 ? tune(best.used) : best;
  return {
    equation: { level: fit.intercept, slopes: columns.map((_, j) => fit.slopes[used.indexOf(j)] ?? 0) },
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
