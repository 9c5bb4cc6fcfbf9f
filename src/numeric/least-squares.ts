import { invertScatter } from "./covariance.ts";
import { rowNumbers } from "./grouping.ts";
import { type Dependency, submatrix } from "./linalg/cholesky.ts";
import { applyMatrix } from "./linalg/matrix.ts";
import { dot } from "./summary.ts";

export type Columns = readonly Float64Array[];

/** level + Σ slope x (column - mean). Centering keeps a column near 1e9 from swallowing the digits. */
export interface LinearPredictor {
  readonly slopes: Float64Array;
  readonly means: Float64Array;
  /** The prediction at `means`. */
  readonly level: number;
}

/** What fits of every family share. */
export interface CenteredFit extends LinearPredictor {
  /** The prediction where every column is 0. */
  readonly intercept: number;
  /** Columns that are constant, or follow from earlier ones. Their slopes are 0: the caller refuses or accepts. */
  readonly dependencies: readonly Dependency[];
  /**
   * The inverse information of the slopes (k x k), 0 for dependent columns: their covariance in a logistic fit,
   * and in a linear one after multiplying by the residual variance. `level` is uncorrelated with them.
   */
  readonly inverse: Float64Array;
  /** The information of `level`: in a linear fit, the sum of the weights. */
  readonly totalWeight: number;
}

export interface LeastSquaresFit extends CenteredFit {
  /** Weighted sums of squares of the residuals, and of the outcome about its mean. */
  readonly residualSquares: number;
  readonly totalSquares: number;
}

/** Adds the terms of four columns in one pass over `out`. Past the last column, the terms are zero. */
function addFourTerms(
  { slopes, means }: LinearPredictor,
  columns: Columns,
  first: number,
  out: Float64Array,
): void {
  const a = columns[first];
  const b = columns[first + 1] ?? a;
  const c = columns[first + 2] ?? a;
  const d = columns[first + 3] ?? a;
  const terms = new Float64Array(8);
  terms.set(slopes.subarray(first, first + 4));
  terms.set(means.subarray(first, first + 4), 4);
  const slopeA = terms[0];
  const slopeB = terms[1];
  const slopeC = terms[2];
  const slopeD = terms[3];
  const meanA = terms[4];
  const meanB = terms[5];
  const meanC = terms[6];
  const meanD = terms[7];
  for (let i = 0; i < out.length; i++) {
    out[i] +=
      slopeA * (a[i] - meanA) + slopeB * (b[i] - meanB) + (slopeC * (c[i] - meanC) + slopeD * (d[i] - meanD));
  }
}

/** Writes each row's prediction into `out`, whose length is the number of rows. */
export function predictInto(fit: LinearPredictor, columns: Columns, out: Float64Array): Float64Array {
  out.fill(fit.level);
  for (let first = 0; first < columns.length; first += 4) addFourTerms(fit, columns, first, out);
  return out;
}

export function residualsOf(fit: LinearPredictor, columns: Columns, outcome: Float64Array): Float64Array {
  const residuals = predictInto(fit, columns, new Float64Array(outcome.length));
  for (let i = 0; i < residuals.length; i++) residuals[i] = outcome[i] - residuals[i];
  return residuals;
}

/**
 * Least squares from centered sums of products, in which the outcome comes last.
 * @param scatter - (k + 1) x (k + 1).
 * @param penalties - Each slope's square is added to the residuals' this many times.
 */
export function solveLeastSquares(
  scatter: Float64Array,
  means: Float64Array,
  totalWeight: number,
  penalties?: ArrayLike<number>,
): LeastSquaresFit {
  const size = means.length - 1;
  const block = submatrix(scatter, size + 1, rowNumbers(size));
  const penalized = block.slice();
  if (penalties) for (let j = 0; j < size; j++) penalized[j * size + j] += penalties[j];
  const { inverse, dependencies } = invertScatter(penalized, size);
  const cross = scatter.subarray(size * (size + 1), size * (size + 2));
  const slopes = applyMatrix(inverse, cross);
  const totalSquares = scatter[size * (size + 2)];
  const explained = 2 * dot(slopes, cross) - dot(slopes, applyMatrix(block, slopes));
  return {
    slopes,
    means: means.slice(0, size),
    level: means[size],
    intercept: means[size] - dot(slopes, means),
    dependencies,
    inverse,
    totalWeight,
    residualSquares: Math.max(0, totalSquares - explained),
    totalSquares,
  };
}

/** The slopes of one column on others, from the covariance matrix of them all. */
export function slopesFrom(
  covariance: Float64Array,
  predictors: readonly number[],
  target: number,
): Float64Array {
  const indices = [...predictors, target];
  const scatter = submatrix(covariance, Math.round(Math.sqrt(covariance.length)), indices);
  return solveLeastSquares(scatter, new Float64Array(indices.length), 1).slopes;
}
