import { crossProducts } from "./product.ts";
import { mean, sum } from "./summary.ts";

export interface ColumnMoments {
  /** The number of rows, or the sum of their weights. */
  readonly rows: number;
  readonly means: Float64Array;
  /** Row-major, with divisor `rows - 1`. A constant column has a variance of exactly zero. */
  readonly covariance: Float64Array;
}

/** Means and covariances of complete columns. A weight is how often its row counts, as in a resample. */
export function covarianceOf(columns: readonly Float64Array[], weights?: ArrayLike<number>): ColumnMoments {
  const rows = weights ? sum(weights) : (columns[0]?.length ?? 0);
  const means = Float64Array.from(columns, (values) => mean(values, weights));
  const covariance = crossProducts(columns, means, weights);
  for (let i = 0; i < covariance.length; i++) covariance[i] /= rows - 1;
  return { rows, means, covariance };
}

/** The square roots of a covariance matrix's diagonal. */
export function standardDeviations(covariance: Float64Array, size: number): Float64Array {
  return Float64Array.from({ length: size }, (_, i) => Math.sqrt(covariance[i * size + i]));
}

/** The correlations of a covariance matrix with no constant column. */
export function correlationOf(covariance: Float64Array, size: number): Float64Array {
  const scales = standardDeviations(covariance, size).map((deviation) => 1 / deviation);
  const correlation = new Float64Array(size * size);
  for (let i = 0; i < size; i++) {
    for (let j = 0; j < size; j++)
      correlation[i * size + j] = covariance[i * size + j] * (scales[i] * scales[j]);
    correlation[i * size + i] = 1;
  }
  return correlation;
}
