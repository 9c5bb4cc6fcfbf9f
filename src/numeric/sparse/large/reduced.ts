// The Schur complement of a large arrow, which is never formed: its products, and its 2 × 2 diagonal blocks.

import { type Arrow, LEAST_CURVATURE, type Links } from "../arrow.ts";
import type { LinearMap } from "../conjugate-gradients.ts";

/** An arrow with a sparse block, whose columns go in pairs: an intercept and its slope. */
export type LargeArrow = Arrow & { readonly cells: Links };

export interface ReducedSystem {
  readonly arrow: LargeArrow;
  /** One over each group's curvature; zero for a held group. */
  readonly groupInverse: Float64Array;
  /** What the ridge and the damping add to the block's diagonal. */
  readonly lift: Float64Array;
}

export const curvatureOf = ({ block, cells }: LargeArrow, column: number) =>
  block[cells.starts[column + 1] - 1];

export function liftDiagonal(arrow: LargeArrow, ridge: Float64Array, damping: number): Float64Array {
  const lift = new Float64Array(arrow.columns);
  for (let j = 0; j < lift.length; j++)
    lift[j] = ridge[j] + damping * curvatureOf(arrow, j) + LEAST_CURVATURE;
  return lift;
}

export function multiplyReduced(
  { arrow, groupInverse, lift }: ReducedSystem,
  vector: Float64Array,
  out: Float64Array,
) {
  const { block, cells, linkValues, columns, groups } = arrow;
  const others = cells.columns;
  for (let row = 0; row < columns; row++) {
    const last = cells.starts[row + 1] - 1;
    const own = vector[row];
    let total = (block[last] + lift[row]) * own;
    for (let cell = cells.starts[row]; cell < last; cell++) {
      const column = others[cell];
      const value = block[cell];
      total += value * vector[column];
      out[column] += value * own;
    }
    out[row] = total;
  }
  const { starts, columns: linked } = arrow.links;
  for (let g = 0; g < groups; g++) {
    const from = starts[g];
    const to = starts[g + 1];
    let along = 0;
    for (let i = from; i < to; i++) along += linkValues[i] * vector[linked[i]];
    along *= groupInverse[g];
    for (let i = from; i < to; i++) out[linked[i]] -= along * linkValues[i];
  }
}

/** Per column: its diagonal entry, then for the second of a pair its entry with the first. */
export function sumPairs({ arrow, groupInverse, lift }: ReducedSystem): Float64Array {
  const { block, cells, linkValues, columns, groups } = arrow;
  const pairs = new Float64Array(2 * columns);
  for (let j = 0; j < columns; j++) {
    const last = cells.starts[j + 1] - 1;
    pairs[2 * j] = block[last] + lift[j];
    if (j & 1 && cells.columns[last - 1] === j - 1 && last > cells.starts[j])
      pairs[2 * j + 1] = block[last - 1];
  }
  const { starts, columns: linked } = arrow.links;
  for (let g = 0; g < groups; g++) {
    for (let i = starts[g], before = -1, end = starts[g + 1]; i < end; before = linked[i++]) {
      const j = linked[i];
      const share = groupInverse[g] * linkValues[i];
      pairs[2 * j] -= share * linkValues[i];
      if (j & 1 && before === j - 1) pairs[2 * j + 1] -= share * linkValues[i - 1];
    }
  }
  return pairs;
}

/** The diagonal blocks as L D Lᵀ. */
export interface PairFactors {
  /** One over D; zero for a held column. */
  readonly scales: Float64Array;
  /** L's entry left of the diagonal; zero for the first of a pair. */
  readonly multipliers: Float64Array;
}

export function factorPairs(pairs: Float64Array, held: Uint8Array): PairFactors {
  const columns = pairs.length / 2;
  const [scales, multipliers] = [new Float64Array(columns), new Float64Array(columns)];
  for (let j = 0; j < columns; j++) {
    if (held[j]) continue;
    if (j & 1) multipliers[j] = pairs[2 * j + 1] * scales[j - 1];
    scales[j] = 1 / Math.max(pairs[2 * j] - multipliers[j] * pairs[2 * j + 1], LEAST_CURVATURE);
  }
  return { scales, multipliers };
}

export function solvePairs({ scales, multipliers }: PairFactors): LinearMap {
  return (vector, out) => {
    for (let j = 0; j < scales.length; j += 2) out[j] = scales[j] * vector[j];
    for (let j = 1; j < scales.length; j += 2) {
      out[j] = scales[j] * (vector[j] - multipliers[j] * vector[j - 1]);
      out[j - 1] -= multipliers[j] * out[j];
    }
  };
}
