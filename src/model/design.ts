// What a model matrix alone says about an estimate: which rows carry it, and how many degrees of freedom it has.

import { type CenteredFit, type Columns, predictInto } from "../numeric/least-squares.ts";
import { applyMatrix } from "../numeric/linalg/matrix.ts";
import { crossProducts, multiply, transpose } from "../numeric/linalg/product.ts";
import { dot } from "../numeric/summary.ts";

export interface Design {
  readonly columns: Columns;
  readonly fit: Pick<CenteredFit, "means" | "inverse" | "totalWeight">;
  readonly rows: number;
  /** Each row's weight in the information: p(1 - p) in a logistic fit. Ones by default. */
  readonly curvatures?: Float64Array;
}

export interface Clusters {
  readonly count: number;
  readonly unitOfRow: Int32Array;
}

/**
 * How much each row's outcome moves a quantity, given that quantity's derivatives by the slopes and the level.
 * In least squares, the estimate is the sum of these times the outcomes.
 */
export function rowLoadings(
  { columns, fit, rows }: Design,
  bySlopes: ArrayLike<number>,
  byLevel = 0,
): Float64Array {
  const slopes = applyMatrix(fit.inverse, bySlopes);
  const predictor = { slopes, means: fit.means, level: byLevel / fit.totalWeight };
  return predictInto(predictor, columns, new Float64Array(rows));
}

/** The diagonal of the hat matrix. */
export function leveragesOf({ columns, fit, rows, curvatures }: Design): Float64Array {
  const { means, inverse } = fit;
  const size = columns.length;
  const leverages = new Float64Array(rows);
  const centered = new Float64Array(size);
  for (let row = 0; row < rows; row++) {
    let leverage = 1 / fit.totalWeight;
    for (let i = 0; i < size; i++) {
      centered[i] = columns[i][row] - means[i];
      let before = 0;
      for (let j = 0; j < i; j++) before += inverse[i * size + j] * centered[j];
      leverage += centered[i] * (2 * before + inverse[i * size + i] * centered[i]);
    }
    leverages[row] = curvatures ? leverage * curvatures[row] : leverage;
  }
  return leverages;
}

/** Σ a x (b - center) within each cluster; without `b`, Σ a. */
export function clusterSums(
  { count, unitOfRow }: Clusters,
  a: Float64Array,
  b?: Float64Array,
  center = 0,
): Float64Array {
  const sums = new Float64Array(count);
  if (b) for (let row = 0; row < a.length; row++) sums[unitOfRow[row]] += a[row] * (b[row] - center);
  else for (let row = 0; row < a.length; row++) sums[unitOfRow[row]] += a[row];
  return sums;
}

interface SandwichBehavior {
  /** The share of the true variance that the uncorrected sandwich shows on average. */
  readonly share: number;
  /** Its effective degrees of freedom: at most the clusters less one, and far fewer if few carry the estimate. */
  readonly df: number;
}

/**
 * The bias and degrees of freedom of a clustered sandwich variance, exact under equal, independent errors.
 * @see Young (2016), "Improved, nearly exact, statistical inference with robust and clustered covariance
 * matrices using effective degrees of freedom corrections".
 */
export function sandwichBehavior(
  design: Design,
  loadings: Float64Array,
  clusters: Clusters,
): SandwichBehavior {
  const { columns, fit, curvatures } = design;
  const size = columns.length + 1;
  const weighted = curvatures ? loadings.map((loading, row) => loading * curvatures[row]) : loadings;
  const variances = clusterSums(clusters, weighted, loadings);
  // Per cluster, the part of its loadings that the fit absorbs; the intercept comes last.
  const absorbed = columns.map((column, j) => clusterSums(clusters, weighted, column, fit.means[j]));
  const levels = clusterSums(clusters, weighted);
  const centered = { ...fit, means: new Float64Array(size - 1), totalWeight: Infinity };
  const losses = leveragesOf({ columns: absorbed, fit: centered, rows: clusters.count });
  let [total, shown, squares] = [0, 0, 0];
  for (let g = 0; g < clusters.count; g++) {
    const loss = losses[g] + levels[g] ** 2 / fit.totalWeight;
    total += variances[g];
    shown += variances[g] - loss;
    squares += variances[g] * (variances[g] - 2 * loss);
  }
  const inverse = new Float64Array(size * size).fill(1 / fit.totalWeight, size * size - 1);
  for (let i = 0; i < size - 1; i++)
    inverse.set(fit.inverse.subarray(i * (size - 1), (i + 1) * (size - 1)), i * size);
  const product = multiply(inverse, crossProducts([...absorbed, levels]), size, size, size);
  squares += dot(product, transpose(product, size, size));
  return { share: shown / total, df: Math.max(1, Math.min(clusters.count - 1, shown ** 2 / squares)) };
}
