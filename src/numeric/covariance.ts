import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import { rowsWhere } from "./grouping.ts";
import { type Dependency, findDependencies, submatrix } from "./linalg/cholesky.ts";
import { designProducts } from "./linalg/design-products.ts";
import { invertPositiveDefinite } from "./linalg/inverse.ts";
import { crossProducts } from "./linalg/product.ts";
import { mean, sum } from "./summary.ts";

export interface ColumnMoments {
  /** The number of rows, or the sum of their weights. */
  readonly rows: number;
  readonly means: Float64Array;
  /** Row-major, with divisor `rows - 1`. A constant column has a variance of exactly zero. */
  readonly covariance: Float64Array;
}

/** Means and covariances of complete columns. A weight is how often its row counts, as in a resample. */
export function covarianceOf(
  columns: readonly Float64Array[],
  weights?: ArrayLike<number>,
  progress: ProgressOptions = {},
): ColumnMoments {
  const rows = weights ? sum(weights) : (columns[0]?.length ?? 0);
  const means = Float64Array.from(columns, (values) => mean(values, weights));
  const covariance = crossProducts(columns, means, weights, (done) =>
    reportProgress(progress, "covariances", done, columns[0].length),
  );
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

interface Scatter {
  /** Weighted sums of products about the means. */
  readonly scatter: Float64Array;
  readonly means: Float64Array;
  readonly totalWeight: number;
}

/** Unlike a covariance, this suits weights that are not counts and may sum to 1 or less. */
export function scatterOf(
  columns: readonly Float64Array[],
  weights?: Float64Array,
  onRows?: (done: number) => void,
): Scatter {
  const means = Float64Array.from(columns, (values) => mean(values, weights));
  const totalWeight = weights ? sum(weights) : columns[0].length;
  return { scatter: designProducts(columns, means, weights, onRows), means, totalWeight };
}

/** The inverse among the independent columns. Dependent ones are listed, and their rows and columns are 0. */
export function invertScatter(
  scatter: Float64Array,
  size: number,
): { inverse: Float64Array; dependencies: Dependency[] } {
  const whole = invertPositiveDefinite(scatter, size);
  if (whole) return { inverse: whole, dependencies: [] };
  const dependencies = findDependencies(scatter, size);
  const dependent = new Set(dependencies.map(({ column }) => column));
  const kept = rowsWhere(size, (j) => !dependent.has(j));
  const block = invertPositiveDefinite(submatrix(scatter, size, kept), kept.length, 0);
  const inverse = new Float64Array(size * size);
  if (!block) return { inverse, dependencies };
  for (let i = 0; i < kept.length; i++) {
    for (let j = 0; j < kept.length; j++) inverse[kept[i] * size + kept[j]] = block[i * kept.length + j];
  }
  return { inverse, dependencies };
}
