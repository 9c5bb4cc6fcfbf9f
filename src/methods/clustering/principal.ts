// Principal components, from whichever of the two product matrices is smaller.
import { createRandom } from "../../core/random.ts";
import { once } from "../../core/schema.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { submatrix } from "../../numeric/linalg/cholesky.ts";
import { type SymmetricEigen, symmetricEigen } from "../../numeric/linalg/eigen.ts";
import { leadingSubspace } from "../../numeric/linalg/power.ts";
import { crossProducts, multiply, multiplyTransposed, transpose } from "../../numeric/linalg/product.ts";
import { type Cloud, rowsOf } from "./points.ts";

/** Directions with less than this share of the leading variance are rounding error. */
const NEGLIGIBLE = 1e-12;
const SPARE_VECTORS = 10;
const POWER_STEPS = 20;

export function centerPoints({ values, count, size }: Cloud): { centered: Cloud; center: Float64Array } {
  // Offsets from the first row, so that a constant column comes out as exactly zero.
  const center = new Float64Array(size);
  for (let i = 0; i < count; i++)
    for (let j = 0; j < size; j++) center[j] += values[i * size + j] - values[j];
  for (let j = 0; j < size; j++) center[j] = values[j] + center[j] / count;
  const centered = new Float64Array(count * size);
  for (let i = 0; i < count; i++)
    for (let j = 0; j < size; j++) centered[i * size + j] = values[i * size + j] - center[j];
  return { centered: { values: centered, count, size }, center };
}

/** At least the `wanted` leading eigenvectors of a product matrix; by subspace iteration if they are few. */
function leadingEigen(products: Float64Array, size: number, wanted: number): SymmetricEigen {
  const count = wanted + SPARE_VECTORS;
  if (size < 5 * count) return symmetricEigen(products, size);
  const random = createRandom(0, "subspace");
  const start = Float64Array.from({ length: count * size }, () => random.uniform() - 0.5);
  const basis = leadingSubspace(products, size, start, POWER_STEPS);
  const image = multiplyTransposed(basis, products, count, size, size);
  const { values, vectors } = symmetricEigen(multiplyTransposed(image, basis, count, count, size), count);
  return { values, vectors: multiply(vectors, basis, count, size, count) };
}

const rankOf = (values: Float64Array) => values.filter((value) => value > NEGLIGIBLE * values[0]).length;

/** Scores from rows that are principal directions over the points, each times its length. */
function toScores(
  vectors: Float64Array,
  count: number,
  size: number,
  lengthOf: (k: number) => number,
): Cloud {
  const scores = new Float64Array(count * size);
  for (let k = 0; k < size; k++) {
    const vector = vectors.subarray(k * count, (k + 1) * count);
    // An eigenvector's sign is arbitrary: point it toward its skew.
    const length = lengthOf(k) * (vector.reduce((total, value) => total + value ** 3, 0) < 0 ? -1 : 1);
    for (let i = 0; i < count; i++) scores[i * size + k] = vector[i] * length;
  }
  return { values: scores, count, size };
}

/** At most `wanted` principal scores per point, from the points' centered inner products. */
function scoresOfProducts(products: Float64Array, count: number, wanted: number): Cloud {
  const { values, vectors } = leadingEigen(products, count, wanted);
  return toScores(vectors, count, Math.min(wanted, rankOf(values)), (k) => Math.sqrt(values[k]));
}

const columnProducts = ({ values, count, size }: Cloud) =>
  crossProducts(rowsOf({ values: transpose(values, count, size), count: size, size: count }));

/** At most `wanted` principal scores per point, where each coordinate counts as often as `weights` says. */
export type Scorer = (wanted: number, weights?: Float64Array) => Cloud;

/** Scores the same centered points many times. With fewer coordinates than points, one product matrix serves all. */
export function createScorer(centered: Cloud): Scorer {
  const { values: points, count, size } = centered;
  if (count <= size) {
    const whole = once(() => crossProducts(rowsOf(centered)));
    return (wanted, weights) =>
      scoresOfProducts(
        weights ? crossProducts(rowsOf(centered), undefined, weights) : whole(),
        count,
        wanted,
      );
  }
  const products = columnProducts(centered);
  return (wanted, weights = new Float64Array(size).fill(1)) => {
    const used = rowsWhere(size, (j) => weights[j] > 0);
    const roots = gather(weights, used).map(Math.sqrt);
    const weighted = submatrix(products, size, used);
    for (let i = 0, at = 0; i < used.length; i++)
      for (let j = 0; j < used.length; j++) weighted[at++] *= roots[i] * roots[j];
    const { values, vectors } = leadingEigen(weighted, used.length, wanted);
    const rank = Math.min(wanted, rankOf(values));
    const axes = new Float64Array(rank * size);
    for (let k = 0; k < rank; k++)
      for (let j = 0; j < used.length; j++)
        axes[k * size + used[j]] = roots[j] * vectors[k * used.length + j];
    return toScores(multiplyTransposed(axes, points, rank, count, size), count, rank, () => 1);
  };
}

/** Centered points on their principal axes. With every axis, all distances are kept. */
export function principalScores(centered: Cloud, wanted = Infinity): Cloud {
  const { values, count, size } = centered;
  if (count <= size) return scoresOfProducts(crossProducts(rowsOf(centered)), count, wanted);
  const eigen = symmetricEigen(columnProducts(centered), size);
  const rank = Math.min(wanted, rankOf(eigen.values));
  return { values: multiplyTransposed(values, eigen.vectors, count, rank, size), count, size: rank };
}

/** Each column's sum of squares. */
export function columnSquares({ values, size }: Cloud): Float64Array {
  const squares = new Float64Array(size);
  for (let at = 0; at < values.length; at++) squares[at % size] += values[at] * values[at];
  return squares;
}
