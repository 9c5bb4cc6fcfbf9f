// The bias-reduced clustered covariance of Bell and McCaffrey (2002), with the degrees of freedom of Pustejovsky and
// Tipton (2018). Weights are taken as inverse variances.
//
// With the columns whitened to Z, a cluster's adjustment (I - ZZ')^(-1/2) only scales the eigenvectors of its Z'Z.
// So no matrix is larger than the smaller of its rows and the coefficients.

import { reportProgress } from "../core/progress.ts";
import { invertScatter } from "../numeric/covariance.ts";
import { gather, groupRows, rowsWhere } from "../numeric/grouping.ts";
import { semidefiniteCholesky, submatrix } from "../numeric/linalg/cholesky.ts";
import { symmetricEigen } from "../numeric/linalg/eigen.ts";
import { factorPositiveDefinite } from "../numeric/linalg/inverse.ts";
import { addScaled, stackRows } from "../numeric/linalg/matrix.ts";
import { multiply, multiplyTransposed, transpose } from "../numeric/linalg/product.ts";
import { dot, sum } from "../numeric/summary.ts";
import { type Contrast, centerRows, type ErrorEstimator, refuseOneCluster } from "./covariance.ts";
import type { FittedModel } from "./fitted.ts";
import type { Units } from "./units.ts";

/** The eigenvectors of one cluster's Z'Z, row by row. */
interface Directions {
  readonly vectors: Float64Array;
  /** The eigenvalues: the cluster's share of the information in each direction. */
  readonly leverages: Float64Array;
  readonly scores: Float64Array;
}

/** A contrast's adjusted loadings in one cluster, along its directions, and the part of them that the fit absorbs. */
interface Adjusted {
  readonly loadings: Float64Array;
  readonly absorbed: Float64Array;
  readonly influence: number;
}

const LEAST_LEVERAGE = 1e-15;
/** How near to 1 a leverage counts as 1. The information of an iterated fit is that of its last step but one. */
const LINEAR_ROUNDING = 1e-10;
const ITERATED_ROUNDING = 1e-4;
/** The adjustment restores all of a variance but the part that rests on one cluster alone. */
const LEAST_RESTORED_SHARE = 0.9;

const rowsOf = (matrix: Float64Array, rows: number) =>
  Array.from({ length: rows }, (_, row) =>
    matrix.subarray((row * matrix.length) / rows, ((row + 1) * matrix.length) / rows),
  );

/** Vectors whose outer products sum to an inverse from `invertScatter`: the columns of its factor. */
function squareRoot(matrix: Float64Array, size: number): Float64Array[] {
  const kept = rowsWhere(size, (i) => matrix[i * (size + 1)] > 0);
  const block = submatrix(matrix, size, kept);
  const factor =
    factorPositiveDefinite(block, kept.length, 0) ?? semidefiniteCholesky(block, kept.length) ?? block;
  return Array.from(kept, (_, k) => {
    const vector = new Float64Array(size);
    for (let i = k; i < kept.length; i++) vector[kept[i]] = factor[i * kept.length + k];
    return vector;
  });
}

/** @param whitened - A row of `size` cells for each residual. */
function directionsOf(
  whitened: Float64Array,
  residuals: Float64Array,
  size: number,
  rounding: number,
): Directions {
  const rows = residuals.length;
  const byColumn = transpose(whitened, rows, size);
  const { values, vectors } =
    rows < size
      ? symmetricEigen(multiplyTransposed(whitened, whitened, rows, rows, size), rows)
      : symmetricEigen(multiplyTransposed(byColumn, byColumn, size, size, rows), size);
  const all = rowsOf(
    rows < size ? multiplyTransposed(vectors, byColumn, rows, size, rows) : vectors,
    values.length,
  );
  // A direction that only this cluster informs has no residual to adjust.
  const kept = [...values.keys()].filter((k) => values[k] >= LEAST_LEVERAGE && values[k] <= 1 - rounding);
  const units = kept.map((k) =>
    rows < size ? addScaled(new Float64Array(size), all[k], 1 / Math.sqrt(values[k])) : all[k],
  );
  const totals = rowsOf(byColumn, size).map((column) => dot(column, residuals));
  return {
    vectors: stackRows(units, size),
    leverages: gather(values, kept),
    scores: Float64Array.from(units, (vector) => dot(vector, totals)),
  };
}

function adjust({ vectors, leverages, scores }: Directions, contrast: Float64Array): Adjusted {
  const size = contrast.length;
  const [absorbed, loadings] = [new Float64Array(size), new Float64Array(leverages.length)];
  let influence = 0;
  for (let k = 0, first = 0; k < leverages.length; k++, first += size) {
    let along = 0;
    for (let j = 0; j < size; j++) along += vectors[first + j] * contrast[j];
    along /= Math.sqrt(1 - leverages[k]);
    const lost = leverages[k] * along;
    for (let j = 0; j < size; j++) absorbed[j] += lost * vectors[first + j];
    influence += along * scores[k];
    loadings[k] = Math.sqrt(leverages[k]) * along;
  }
  return { loadings, absorbed, influence };
}

/** Σ (aᵢ·aⱼ)(bᵢ·bⱼ) + (aᵢ·bⱼ)(aⱼ·bᵢ) over all pairs of rows, through whichever products are the smaller. */
function sumOverPairs(a: Float64Array, b: Float64Array, rows: number, size: number): number {
  if (rows < size) {
    const [aa, bb, ab] = [
      [a, a],
      [b, b],
      [a, b],
    ].map(([x, y]) => multiplyTransposed(x, y, rows, rows, size));
    return dot(aa, bb) + dot(ab, transpose(ab, rows, rows));
  }
  const outer = multiply(transpose(a, rows, size), b, size, size, rows);
  return dot(outer, outer) + dot(outer, transpose(outer, size, size));
}

/** The mean and variance of the estimated covariance of two contrasts, under independent errors of variance 1. */
function momentsOf(
  first: readonly Adjusted[],
  second: readonly Adjusted[],
): { mean: number; variance: number } {
  const size = first[0].absorbed.length;
  let [mean, variance] = [0, 0];
  for (const [g, a] of first.entries()) {
    const b = second[g];
    const [aa, ab, bb] = [
      dot(a.loadings, a.loadings),
      dot(a.loadings, b.loadings),
      dot(b.loadings, b.loadings),
    ];
    const lost = dot(a.absorbed, b.absorbed);
    mean += ab - lost;
    variance +=
      ab * (ab - 2 * lost) + aa * bb - aa * dot(b.absorbed, b.absorbed) - bb * dot(a.absorbed, a.absorbed);
  }
  const [a, b] = [first, second].map((adjusted) =>
    stackRows(
      adjusted.map(({ absorbed }) => absorbed),
      size,
    ),
  );
  return { mean, variance: variance + sumOverPairs(a, b, first.length, size) };
}

export interface Cr2 {
  readonly errorOf: ErrorEstimator;
  /** The degrees of freedom of the Wishart distribution that the contrasts' estimated covariance is nearest to. */
  hotellingDf(contrasts: readonly Contrast[]): number;
}

/** Any factor that the fit absorbed must be nested in the clusters. */
export function createCr2(model: FittedModel, clusters: Units): Cr2 {
  const { columns, fit, residuals, workingWeights, progress = {} } = model;
  const roots = columns.length > 0 ? squareRoot(fit.inverse, columns.length) : [];
  const level = 1 / Math.sqrt(fit.totalWeight);
  const size = roots.length + 1;
  // The last cell of a whitened row is left for the level.
  const whitening = stackRows([...roots, new Float64Array(columns.length)], columns.length);
  const grouped = groupRows(clusters.unitOfRow, clusters.count);
  const directions = Array.from({ length: clusters.count }, (_, g) => {
    reportProgress(progress, "clusters", g, clusters.count);
    const own = grouped.rows.subarray(grouped.starts[g], grouped.starts[g + 1]);
    const whitened = multiplyTransposed(centerRows(model, own), whitening, own.length, size, columns.length);
    const standardized = gather(residuals, own);
    for (let at = 0; at < own.length; at++) {
      whitened[at * size + size - 1] = level;
      if (!workingWeights) continue;
      const root = Math.sqrt(workingWeights[own[at]]);
      for (let cell = at * size; cell < (at + 1) * size; cell++) whitened[cell] *= root;
      standardized[at] = standardized[at] / root || 0;
    }
    return directionsOf(
      whitened,
      standardized,
      size,
      fit.family === "gaussian" ? LINEAR_ROUNDING : ITERATED_ROUNDING,
    );
  });
  const whiten = ({ bySlopes, byLevel = 0 }: Contrast) =>
    Float64Array.of(...roots.map((root) => dot(root, bySlopes)), byLevel * level);
  const adjustAll = (contrast: Float64Array) => directions.map((own) => adjust(own, contrast));

  return {
    errorOf(given, subject) {
      const contrast = whiten(given);
      const adjusted = adjustAll(contrast);
      const { mean, variance } = momentsOf(adjusted, adjusted);
      if (!(mean >= LEAST_RESTORED_SHARE * dot(contrast, contrast))) refuseOneCluster(clusters, subject);
      const influences = Float64Array.from(adjusted, ({ influence }) => influence);
      const se = Math.sqrt(dot(influences, influences));
      return { se, intervalSe: se, df: (2 * mean ** 2) / variance, influences };
    },
    hotellingDf(given) {
      const count = given.length;
      const contrasts = given.map(whiten);
      const pairs = (adjusted: readonly Adjusted[][]) =>
        adjusted.flatMap((a) => adjusted.map((b) => momentsOf(a, b)));
      const expected = Float64Array.from(pairs(contrasts.map(adjustAll)), ({ mean }) => mean);
      // Combinations of the contrasts whose estimated covariance is the identity on average.
      const combined = squareRoot(invertScatter(expected, count).inverse, count).map((weights) =>
        weights.reduce<Float64Array>(
          (total, weight, s) => addScaled(total, contrasts[s], weight),
          new Float64Array(size),
        ),
      );
      return (count * (count + 1)) / sum(pairs(combined.map(adjustAll)).map(({ variance }) => variance));
    },
  };
}
