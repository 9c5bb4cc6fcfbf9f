// Maximizing the partial likelihood, and the errors of its coefficients.

import { CausalError } from "../../core/error.ts";
import { reportProgress } from "../../core/progress.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { clusteredError, rowLoadings, sandwichBias } from "../../model/covariance.ts";
import { checkIndependent } from "../../model/fitted.ts";
import { infer, type StandardError } from "../../model/inference.ts";
import type { Units } from "../../model/units.ts";
import { findDependencies } from "../../numeric/linalg/cholesky.ts";
import { invertPositiveDefinite } from "../../numeric/linalg/inverse.ts";
import { applyMatrix, unitVector } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { denseLikelihood, type MaximizeOptions, maximize } from "../../numeric/optimize/maximize.ts";
import { extent, sum } from "../../numeric/summary.ts";
import type { PartialLikelihood, PartialState } from "./partial-likelihood.ts";
import { sumOverSpells } from "./risk-sets.ts";
import type { CoxCoefficient } from "./types.ts";

/** The likelihood and its derivatives at one point. */
export interface Evaluation {
  readonly state: PartialState;
  readonly scores: Float64Array;
  readonly information: Float64Array;
}

export interface CoxFit extends Evaluation {
  readonly likelihood: PartialLikelihood;
  readonly slopes: Float64Array;
  readonly covariance: Float64Array;
}

const MOST_ITERATIONS = 60;
/** Per event. The last step is then under 1e-7 of a column's spread, so the evaluation before it stands for the maximum. */
const TOLERANCE = 5e-15;
/** Where the likelihood rises forever, a variance ends at many times that with no coefficients. */
const RUNAWAY_INFLATION = 1e5;
/** Over a column's range, in logs: no finite estimate makes one student 20,000 times as likely to leave as another. */
const RUNAWAY_REACH = 10;
/** On the same scale. One extreme value inflates a variance too, but only a runaway's steps never get short. */
const RUNAWAY_STEP = 0.05;

export function evaluateAt(likelihood: PartialLikelihood, slopes: Float64Array): Evaluation {
  const state = likelihood.evaluate(slopes);
  return { state, scores: likelihood.scores(state), information: likelihood.information(state) };
}

/** @param first - The evaluation at `start`. */
export function climb(
  likelihood: PartialLikelihood,
  start: Float64Array,
  first: Evaluation,
  options: MaximizeOptions,
) {
  let last: Evaluation | undefined;
  const objective = denseLikelihood(start.length, (slopes, gradient, information) => {
    last = last ? evaluateAt(likelihood, slopes) : first;
    gradient.set(last.scores);
    information.set(last.information);
    return last.state.logLikelihood;
  });
  const tolerance = TOLERANCE * sum(likelihood.counts.leaving);
  const { coefficients, status } = maximize(objective, start, {
    tolerance,
    maxIterations: MOST_ITERATIONS,
    ...options,
  });
  const covariance = status === "converged" ? objective.covariance(options) : null;
  return { ...(last ?? first), likelihood, slopes: coefficients, covariance };
}

function checkIdentified(information: Float64Array, names: readonly string[]): void {
  const dependencies = findDependencies(information, names.length);
  if (dependencies[0]?.on.length === 0) {
    throw new CausalError(
      "constant-column",
      `${quote(names[dependencies[0].column])} never differs between students who are at risk together, at one time and in one stratum. Leave it out.`,
    );
  }
  checkIndependent(dependencies, names);
}

/** The maximum, and the evaluation with no coefficients. Refuses terms that have no finite estimate. */
export function fitPartial(
  likelihood: PartialLikelihood,
  names: readonly string[],
): CoxFit & { readonly atZero: Evaluation } {
  const size = names.length;
  const atZero = evaluateAt(likelihood, new Float64Array(size));
  checkIdentified(atZero.information, names);
  const fit = climb(likelihood, new Float64Array(size), atZero, {
    onIteration: (done) => reportProgress(likelihood.progress ?? {}, "Cox regression", done, MOST_ITERATIONS),
  });
  const { covariance, slopes } = fit;
  const before = invertPositiveDefinite(atZero.information, size);
  const lastStep = covariance && applyMatrix(covariance, fit.scores);
  const runaway = names.filter((_, j) => {
    const diagonal = j * (size + 1);
    if (covariance && before && covariance[diagonal] < RUNAWAY_INFLATION * before[diagonal]) return false;
    const [least, most] = extent(likelihood.columns[j]);
    const [reach, step] = [slopes[j], lastStep?.[j] ?? Infinity].map(
      (value) => Math.abs(value) * (most - least),
    );
    return reach > RUNAWAY_REACH && step > RUNAWAY_STEP;
  });
  if (covariance && runaway.length === 0) return { ...fit, covariance, atZero };
  throw new CausalError(
    "not-converged",
    runaway.length > 0
      ? `There is no finite estimate for ${quoteAll(runaway)}: it separates those who leave from those who stay perfectly, as when nobody in a level leaves. Merge rare levels, correct any extreme value, or leave it out.`
      : `The Cox model did not converge. Look for extreme values in ${quoteAll(names)}.`,
  );
}

/**
 * Each row's score residuals (Lin and Wei 1989), its expected events, and its distance from the means of the risk
 * sets in which it stood.
 */
function findResiduals({ likelihood: { columns, centers, sets, counts }, state }: CoxFit) {
  const { risks, hazard, spared, squares } = state;
  const expected = sumOverSpells(sets, risks, hazard, spared);
  const deviations: Float64Array[] = [];
  const residuals = state.sums.map(({ atRisk, leaving }, j) => {
    const combine = (a: Float64Array, b: Float64Array) =>
      atRisk.map((total, slot) => a[slot] * total - b[slot] * leaving[slot]);
    const means = combine(hazard, spared).map((total, slot) => total / counts.leaving[slot]);
    const met = sumOverSpells(sets, risks, combine(squares[0], squares[1]), combine(squares[1], squares[2]));
    const residual = new Float64Array(met.length);
    for (let row = 0; row < met.length; row++) {
      const value = columns[j][row] - centers[j];
      residual[row] =
        (sets.ending[row] & 1 ? value - means[sets.exit[row]] : 0) - expected[row] * value + met[row];
      met[row] = expected[row] > 0 ? value - met[row] / expected[row] : 0;
    }
    deviations.push(met);
    return residual;
  });
  return { residuals, deviations, expected };
}

/**
 * `se` is the plain sandwich, as R reports it. The interval allows for few clusters, by the correction that a Poisson
 * regression of the same rows would get.
 */
function createClusteredErrors(fit: CoxFit, clusters: Units): (j: number, name: string) => StandardError {
  const { residuals, deviations, expected } = findResiduals(fit);
  const size = residuals.length;
  const rows = expected.length;
  const withInverse = (inverse: Float64Array) => ({
    means: new Float64Array(size),
    inverse,
    totalWeight: Infinity,
  });
  const inverse =
    invertPositiveDefinite(crossProducts(deviations, undefined, expected), size) ?? fit.covariance;
  const design = { columns: deviations, fit: withInverse(inverse), rows, workingWeights: expected };
  return (j, name) => {
    reportProgress(fit.likelihood.progress ?? {}, "errors", j, size);
    const contrast = { bySlopes: unitVector(size, j) };
    const influences = rowLoadings({ columns: residuals, fit: withInverse(fit.covariance), rows }, contrast);
    const bias = sandwichBias(design, rowLoadings(design, contrast), clusters);
    const error = clusteredError(influences, clusters, bias, quote(name));
    return { ...error, se: error.se * Math.sqrt(1 - 1 / clusters.count) };
  };
}

/** Gives the coefficient of the term at a position. */
export function createCoefficients(
  fit: CoxFit,
  clusters?: Units,
): (term: string, j: number) => CoxCoefficient {
  const clustered = clusters && createClusteredErrors(fit, clusters);
  return (term, j) => {
    const se = Math.sqrt(fit.covariance[j * (fit.slopes.length + 1)]);
    const inference = infer(fit.slopes[j], clustered?.(j, term) ?? { se, intervalSe: se, df: Infinity });
    return { term, ...inference, df: clustered ? inference.df : null };
  };
}
