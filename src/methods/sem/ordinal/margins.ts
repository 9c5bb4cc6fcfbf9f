// Stage one of Muthén (1984): each dependent variable alone, regressed on the predictors. An ordered variable is
// a probit regression, whose normal response falls between two thresholds; any other is a linear regression.
import { CausalError } from "../../../core/error.ts";
import { quote } from "../../../core/wording.ts";
import { countLevels } from "../../../data/table/labels.ts";
import { fitGlm } from "../../../model/glm.ts";
import { normalInterval } from "../../../numeric/distributions/bivariate-normal.ts";
import { normalDensity, normalQuantile } from "../../../numeric/distributions/tails.ts";
import { residualsOf } from "../../../numeric/least-squares.ts";
import { cholesky, choleskySolve } from "../../../numeric/linalg/cholesky.ts";
import { crossProducts } from "../../../numeric/linalg/product.ts";
import { denseLikelihood, maximize } from "../../../numeric/optimize/maximize.ts";
import { dot, sum } from "../../../numeric/summary.ts";
import { inGroup } from "../sample.ts";

export interface Margin {
  readonly name: string;
  readonly predictors: readonly Float64Array[];
  /** Each row's category from 0; null for a continuous variable. */
  readonly codes: Int32Array | null;
  /** The thresholds or the intercept, then the slopes, then a continuous variable's residual variance. */
  readonly estimates: Float64Array;
  /** The position of the first slope. */
  readonly firstSlope: number;
  /** The bounds on each row's standardized residual; the same array twice for a continuous variable. */
  readonly lower: Float64Array;
  readonly upper: Float64Array;
}

export const varianceOfMargin = ({ codes, estimates }: Margin): number =>
  codes ? 1 : estimates[estimates.length - 1];

/**
 * The chain rule: adds to `out` one row's derivatives by the estimates, given those by its bounds.
 * For a continuous variable, `byLower` is instead the weight of the density's 1 / σ.
 */
export function addChained(
  margin: Margin,
  row: number,
  byUpper: number,
  byLower: number,
  out: Float64Array,
): void {
  const { codes, predictors, firstSlope, upper } = margin;
  let byMean = -(byUpper + byLower);
  if (codes) {
    if (codes[row] < firstSlope) out[codes[row]] += byUpper;
    if (codes[row] > 0) out[codes[row] - 1] += byLower;
  } else {
    const variance = varianceOfMargin(margin);
    byMean = -byUpper / Math.sqrt(variance);
    out[0] += byMean;
    out[out.length - 1] -= (byUpper * upper[row] + byLower) / (2 * variance);
  }
  for (let k = 0; k < predictors.length; k++) out[firstSlope + k] += byMean * predictors[k][row];
}

/** A column of row scores for each estimate. */
function scoresOf(margin: Margin): Float64Array[] {
  const { codes, estimates, lower, upper } = margin;
  const scores = Array.from(estimates, () => new Float64Array(upper.length));
  const score = new Float64Array(estimates.length);
  for (let row = 0; row < upper.length; row++) {
    const probability = codes ? normalInterval(lower[row], upper[row]) : 1;
    const byUpper = codes ? normalDensity(upper[row]) / probability : -upper[row];
    addChained(margin, row, byUpper, codes ? -normalDensity(lower[row]) / probability : 1, score.fill(0));
    for (let k = 0; k < score.length; k++) scores[k][row] = score[k];
  }
  return scores;
}

function refuseMargin(name: string): never {
  const problem = `The thresholds and slopes of ${quote(name)} have no estimate`;
  const remedy =
    "Merge rare categories, drop a predictor that separates them, or list a two-valued variable in ordered.";
  throw new CausalError("not-converged", `${problem}. ${remedy}`);
}

/** Each row's share of each estimate's error, with the information taken from the scores as lavaan and Mplus do. */
export function marginInfluence(margin: Margin): Float64Array[] {
  const scores = scoresOf(margin);
  const factor = cholesky(crossProducts(scores), scores.length, 1e-13) ?? refuseMargin(margin.name);
  const score = new Float64Array(scores.length);
  for (let row = 0; row < margin.upper.length; row++) {
    for (let k = 0; k < score.length; k++) score[k] = scores[k][row];
    choleskySolve(factor, score.length, score);
    for (let k = 0; k < score.length; k++) scores[k][row] = score[k];
  }
  return scores;
}

export function continuousMargin(
  name: string,
  values: Float64Array,
  predictors: readonly Float64Array[],
): Margin {
  const fit = fitGlm(predictors, values);
  if (fit.dependencies.length > 0) refuseMargin(name);
  const residuals = residualsOf(fit, predictors, values);
  const variance = dot(residuals, residuals) / values.length;
  const upper = residuals.map((residual) => residual / Math.sqrt(variance));
  const estimates = Float64Array.of(fit.intercept, ...fit.slopes, variance);
  return { name, predictors, codes: null, estimates, firstSlope: 1, lower: upper, upper };
}

/** Sets the bounds from the estimates, and returns the log-likelihood. */
function placeBounds({ predictors, estimates, firstSlope, lower, upper }: Margin, codes: Int32Array): number {
  let logLikelihood = 0;
  for (let row = 0; row < codes.length; row++) {
    let mean = 0;
    for (let k = 0; k < predictors.length; k++) mean += estimates[firstSlope + k] * predictors[k][row];
    lower[row] = codes[row] > 0 ? estimates[codes[row] - 1] - mean : -Infinity;
    upper[row] = codes[row] < firstSlope ? estimates[codes[row]] - mean : Infinity;
    if (predictors.length > 0) logLikelihood += Math.log(normalInterval(lower[row], upper[row]));
  }
  return logLikelihood;
}

/** Minus the Hessian: the scores' products, plus a term for the slope of the density at each bound. */
function probitInformation(margin: Margin, scores: readonly Float64Array[]): Float64Array {
  const information = crossProducts(scores);
  const size = scores.length;
  const direction = new Float64Array(size);
  for (let row = 0; row < margin.upper.length; row++) {
    const probability = normalInterval(margin.lower[row], margin.upper[row]);
    for (let side = 0; side < 2; side++) {
      const bound = side ? margin.upper[row] : margin.lower[row];
      if (!Number.isFinite(bound)) continue;
      addChained(margin, row, side, 1 - side, direction.fill(0));
      const weight = ((2 * side - 1) * bound * normalDensity(bound)) / probability;
      for (let i = 0; i < size; i++)
        for (let j = 0; j <= i; j++) information[i * size + j] += weight * direction[i] * direction[j];
    }
  }
  return information;
}

/** The likelihood is concave. Under separation the fit would creep on, and so runs out of iterations. */
function fitProbit(margin: Margin, codes: Int32Array): void {
  const likelihood = denseLikelihood(margin.estimates.length, (estimates, gradient, information) => {
    margin.estimates.set(estimates);
    const logLikelihood = placeBounds(margin, codes);
    const scores = scoresOf(margin);
    gradient.set(scores.map((column) => sum(column)));
    information.set(probitInformation(margin, scores));
    return logLikelihood;
  });
  const { coefficients, status } = maximize(likelihood, margin.estimates, {
    tolerance: 1e-14,
    maxIterations: 20,
  });
  if (status !== "converged") refuseMargin(margin.name);
  margin.estimates.set(coefficients);
}

export function orderedMargin(
  name: string,
  values: Float64Array,
  predictors: readonly Float64Array[],
  categories: readonly number[],
  label: string | null,
): Margin {
  const rows = values.length;
  const codes = Int32Array.from(values, (value) => categories.indexOf(value));
  const counts = countLevels(codes, categories.length);
  if (counts.includes(0)) {
    const problem = `No row has ${quote(name)} = ${categories[counts.indexOf(0)]}${inGroup(label)}`;
    throw new CausalError("too-few-rows", `${problem}. Merge that category with a neighbor.`);
  }
  const firstSlope = categories.length - 1;
  const estimates = new Float64Array(firstSlope + predictors.length);
  for (let k = 0; k < firstSlope; k++) estimates[k] = normalQuantile(sum(counts.subarray(0, k + 1)) / rows);
  const [lower, upper] = [new Float64Array(rows), new Float64Array(rows)];
  const margin = { name, predictors, codes, estimates, firstSlope, lower, upper };
  if (predictors.length > 0) fitProbit(margin, codes);
  placeBounds(margin, codes);
  return margin;
}
