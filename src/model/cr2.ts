// The bias-reduced clustered covariance of Bell and McCaffrey (2002), with the degrees of freedom of Pustejovsky and
// Tipton (2018). Weights are taken as inverse variances.
//
// With the columns whitened to Z, a cluster's adjustment (I - ZZ')^(-1/2) only scales the eigenvectors of its Z'Z.
// So no matrix is larger than the smaller of its rows and the coefficients.

import { invertScatter } from "../numeric/covariance.ts";
import { gather, groupRows } from "../numeric/grouping.ts";
import { predictInto } from "../numeric/least-squares.ts";
import { symmetricEigen } from "../numeric/linalg/eigen.ts";
import { addScaled } from "../numeric/linalg/matrix.ts";
import { crossProducts, multiply, multiplyTransposed, transpose } from "../numeric/linalg/product.ts";
import { dot, sum } from "../numeric/summary.ts";
import { type Contrast, type ErrorEstimator, refuseOneCluster } from "./covariance.ts";
import type { FittedModel } from "./fitted.ts";
import type { Units } from "./units.ts";

/** An eigenvector of one cluster's Z'Z. */
interface Direction {
  readonly vector: Float64Array;
  /** The eigenvalue: the cluster's share of the information in this direction. */
  readonly leverage: number;
  readonly score: number;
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

/** Vectors whose outer products sum to a semidefinite matrix. It is scaled first, as columns have any units. */
function squareRoot(matrix: Float64Array, size: number): Float64Array[] {
  const scales = Float64Array.from({ length: size }, (_, i) => Math.sqrt(matrix[i * size + i]));
  const scaled = matrix.map((entry, at) => entry / (scales[at % size] * scales[Math.floor(at / size)]) || 0);
  const { values, vectors } = symmetricEigen(scaled, size);
  const rank = scales.filter((scale) => scale > 0).length;
  return rowsOf(vectors, size)
    .slice(0, rank)
    .map((vector, k) => vector.map((entry, i) => entry * scales[i] * Math.sqrt(Math.max(0, values[k]))));
}

function directionsOf(
  whitened: readonly Float64Array[],
  residuals: Float64Array,
  rounding: number,
): Direction[] {
  const [size, rows] = [whitened.length, residuals.length];
  const scores = whitened.map((column) => dot(column, residuals));
  const byRow = () =>
    Float64Array.from({ length: rows * size }, (_, at) => whitened[at % size][Math.floor(at / size)]);
  const matrix = rows < size ? byRow() : undefined;
  const { values, vectors } = matrix
    ? symmetricEigen(multiplyTransposed(matrix, matrix, rows, rows, size), rows)
    : symmetricEigen(crossProducts(whitened), size);
  return rowsOf(matrix ? multiply(vectors, matrix, rows, size, rows) : vectors, values.length).flatMap(
    (along, k) => {
      // A direction that only this cluster informs has no residual to adjust.
      if (values[k] < LEAST_LEVERAGE || values[k] > 1 - rounding) return [];
      const vector = matrix ? along.map((entry) => entry / Math.sqrt(values[k])) : along;
      return [{ vector, leverage: values[k], score: dot(vector, scores) }];
    },
  );
}

function adjust(directions: readonly Direction[], contrast: Float64Array): Adjusted {
  const absorbed = new Float64Array(contrast.length);
  let influence = 0;
  const loadings = Float64Array.from(directions, ({ vector, leverage, score }) => {
    const along = dot(vector, contrast) / Math.sqrt(1 - leverage);
    addScaled(absorbed, vector, leverage * along);
    influence += along * score;
    return Math.sqrt(leverage) * along;
  });
  return { loadings, absorbed, influence };
}

/** The mean and variance of the estimated covariance of two contrasts, under independent errors of variance 1. */
function momentsOf(
  first: readonly Adjusted[],
  second: readonly Adjusted[],
): { mean: number; variance: number } {
  const size = first[0].absorbed.length;
  const outer = new Float64Array(size * size);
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
    for (let i = 0; i < size; i++)
      for (let j = 0; j < size; j++) outer[i * size + j] += a.absorbed[i] * b.absorbed[j];
  }
  return { mean, variance: variance + dot(outer, outer) + dot(outer, transpose(outer, size, size)) };
}

export interface Cr2 {
  readonly errorOf: ErrorEstimator;
  /** The degrees of freedom of the Wishart distribution that the contrasts' estimated covariance is nearest to. */
  hotellingDf(contrasts: readonly Contrast[]): number;
}

/** Any factor that the fit absorbed must be nested in the clusters. */
export function createCr2(
  { columns, fit, rows, residuals, workingWeights }: FittedModel,
  clusters: Units,
): Cr2 {
  const roots = columns.length > 0 ? squareRoot(fit.inverse, columns.length) : [];
  const level = 1 / Math.sqrt(fit.totalWeight);
  const rootWeights = workingWeights?.map(Math.sqrt);
  const whitened = [
    ...roots.map((slopes) =>
      predictInto({ slopes, means: fit.means, level: 0 }, columns, new Float64Array(rows)),
    ),
    new Float64Array(rows).fill(level),
  ].map((column) => (rootWeights ? column.map((value, row) => value * rootWeights[row]) : column));
  const standardized = rootWeights
    ? residuals.map((residual, row) => residual / rootWeights[row] || 0)
    : residuals;
  const grouped = groupRows(clusters.unitOfRow, clusters.count);
  const directions = Array.from({ length: clusters.count }, (_, g) => {
    const own = grouped.rows.subarray(grouped.starts[g], grouped.starts[g + 1]);
    return directionsOf(
      whitened.map((column) => gather(column, own)),
      gather(standardized, own),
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
          new Float64Array(whitened.length),
        ),
      );
      return (count * (count + 1)) / sum(pairs(combined.map(adjustAll)).map(({ variance }) => variance));
    },
  };
}
