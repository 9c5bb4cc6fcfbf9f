// A student's most probable factor values: normal conditioning on the continuous variables, then Newton's method
// on the probit likelihood of the ordered ones.

import { CausalError } from "../core/error.ts";
import { normalInterval } from "../numeric/bivariate-normal.ts";
import { cholesky, choleskyInverse, choleskySolve, submatrix } from "../numeric/cholesky.ts";
import { addScaled, applyMatrix } from "../numeric/matrix.ts";
import { dot } from "../numeric/summary.ts";
import { normalDensity } from "../numeric/tails.ts";

/** The regression of some variables on others. */
interface Conditional {
  readonly slopes: readonly Float64Array[];
  readonly covariance: Float64Array;
}

/** An ordered answer, whose standardized response less `slopes` times the factors lies between the bounds. */
export interface Answer {
  readonly slopes: Float64Array;
  readonly lower: number;
  readonly upper: number;
}

export function refuseImproper(): never {
  const message =
    "The fit implies a variance that is not positive, so it gives no factor scores. Mend the model first.";
  throw new CausalError("invalid-model", message);
}

export function condition(
  covariance: Float64Array,
  targets: readonly number[],
  given: readonly number[],
): Conditional {
  const total = Math.sqrt(covariance.length);
  const factor = cholesky(submatrix(covariance, total, given), given.length) ?? refuseImproper();
  const shared = targets.map((target) => Float64Array.from(given, (j) => covariance[target * total + j]));
  const slopes = shared.map((values) => choleskySolve(factor, given.length, values.slice()));
  const count = targets.length;
  const rest = submatrix(covariance, total, targets).map(
    (value, at) => value - dot(slopes[Math.floor(at / count)], shared[at % count]),
  );
  return { slopes, covariance: rest };
}

export function precisionOf({ covariance, slopes }: Conditional): Float64Array {
  return choleskyInverse(cholesky(covariance, slopes.length) ?? refuseImproper(), slopes.length);
}

/** The log posterior is concave, with curvature between the prior's and a normal likelihood's. */
export function posteriorMode(
  prior: Float64Array,
  precision: Float64Array,
  answers: readonly Answer[],
): Float64Array {
  const count = prior.length;
  const mode = prior.slice();
  const moment = (bound: number) => (Number.isFinite(bound) ? bound * normalDensity(bound) : 0);
  for (let iteration = 0; iteration < 100; iteration++) {
    const offset = addScaled(prior.slice(), mode, -1);
    const gradient = applyMatrix(precision, offset);
    const curvature = precision.slice();
    for (const answer of answers) {
      const mean = dot(answer.slopes, mode);
      const [lower, upper] = [answer.lower - mean, answer.upper - mean];
      const chance = normalInterval(lower, upper);
      // So far out that the chance underflows, the truncated normal sits on its nearer bound.
      const pull =
        chance > 1e-290 ? (normalDensity(lower) - normalDensity(upper)) / chance : lower > 0 ? lower : upper;
      const weight = chance > 1e-290 ? pull * pull + (moment(upper) - moment(lower)) / chance : 1;
      addScaled(gradient, answer.slopes, pull);
      for (let i = 0; i < count; i++)
        addScaled(curvature.subarray(i * count, (i + 1) * count), answer.slopes, weight * answer.slopes[i]);
    }
    const step = choleskySolve(cholesky(curvature, count, 0) ?? refuseImproper(), count, gradient.slice());
    addScaled(mode, step, iteration < 20 ? 1 : 0.5);
    if (dot(step, gradient) < 1e-14) return mode;
  }
  throw new CausalError("not-converged", "A row's factor scores did not converge.");
}
