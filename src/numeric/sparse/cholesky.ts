// A sparse Cholesky factor, its solves, and the entries of the inverse where the factor has them.
// Vectors keep the matrix's own numbering throughout.

import { tiledCholesky, tiledInverse } from "../linalg/tiled.ts";
import type { Pattern } from "./pattern.ts";

const STEPS_PER_REPORT = 64;

/** Adds to `sums`, by row, what the earlier head columns take from the column of one step. */
function sumUpdates(
  { rows, updates }: Pattern,
  values: Float64Array,
  step: number,
  sums: Float64Array,
): void {
  const { starts, entries, ends } = updates;
  for (let u = starts[step], last = starts[step + 1]; u < last; u++) {
    const multiple = values[entries[u]];
    for (let at = entries[u], end = ends[u]; at < end; at++) sums[rows[at]] += multiple * values[at];
  }
}

/** Overwrites the matrix in `values` with its factor, and returns ln |A|: NaN if A is not positive definite. */
export function factorSparse(pattern: Pattern, values: Float64Array, onStep?: () => void): number {
  const { size, head, starts, rows, updates } = pattern;
  const sums = new Float64Array(size);
  for (let step = 0; step < size; step++) {
    if (step % STEPS_PER_REPORT === 0) onStep?.();
    const first = starts[step];
    const end = starts[step + 1];
    if (updates.starts[step] < updates.starts[step + 1]) {
      sumUpdates(pattern, values, step, sums);
      for (let at = first; at < end; at++) {
        values[at] -= sums[rows[at]];
        sums[rows[at]] = 0;
      }
    }
    if (step >= head) continue;
    const pivot = Math.sqrt(values[first]);
    values[first] = pivot;
    for (let at = first + 1; at < end; at++) values[at] /= pivot;
  }
  if (!tiledCholesky(values.subarray(starts[head]), size - head, onStep)) return Number.NaN;
  // Many pivots share one logarithm.
  let [total, product] = [0, 1];
  for (let step = 0; step < size; step++) {
    product *= values[starts[step]];
    if (product < 1e100 && product > 1e-100) continue;
    total += Math.log(product);
    product = 1;
  }
  return 2 * (total + Math.log(product));
}

/** Overwrites `b` with the solution of Lx = b. */
export function solveSparseLower({ size, starts, rows }: Pattern, factor: Float64Array, b: Float64Array) {
  for (let step = 0; step < size; step++) {
    const first = starts[step];
    const x = b[rows[first]] / factor[first];
    b[rows[first]] = x;
    for (let at = first + 1, end = starts[step + 1]; at < end; at++) b[rows[at]] -= factor[at] * x;
  }
  return b;
}

/** Overwrites `b` with the solution of Lᵀx = b. */
export function solveSparseUpper({ size, starts, rows }: Pattern, factor: Float64Array, b: Float64Array) {
  for (let step = size - 1; step >= 0; step--) {
    const first = starts[step];
    let rest = b[rows[first]];
    for (let at = first + 1, end = starts[step + 1]; at < end; at++) rest -= factor[at] * b[rows[at]];
    b[rows[first]] = rest / factor[first];
  }
  return b;
}

/** Hands one finished column of the inverse, spread out by row, to the head columns that have an entry in its row. */
function passBack(
  { rows, updates }: Pattern,
  factor: Float64Array,
  step: number,
  column: Float64Array,
  inverse: Float64Array,
): void {
  const { starts, entries, ends } = updates;
  for (let u = starts[step], last = starts[step + 1]; u < last; u++) {
    const entry = entries[u];
    const multiple = factor[entry];
    let total = column[rows[entry]] * multiple;
    for (let at = entry + 1, end = ends[u]; at < end; at++) {
      const value = column[rows[at]];
      total += value * factor[at];
      inverse[at] += value * multiple;
    }
    inverse[entry] += total;
  }
}

/**
 * Writes the entries of A⁻¹ that lie in the pattern, at twice the cost of the factor.
 * @see Takahashi, Fagan and Chin (1973), "Formation of a sparse bus impedance matrix".
 */
export function invertSparse(
  pattern: Pattern,
  factor: Float64Array,
  inverse: Float64Array,
  onStep?: () => void,
): void {
  const { size, head, starts, rows, updates } = pattern;
  inverse.fill(0, 0, starts[head]);
  tiledInverse(factor.subarray(starts[head]), size - head, inverse.subarray(starts[head]), onStep);
  const column = new Float64Array(size);
  for (let step = size - 1; step >= 0; step--) {
    if (step % STEPS_PER_REPORT === 0) onStep?.();
    const first = starts[step];
    const end = starts[step + 1];
    if (step < head) {
      const reciprocal = 1 / factor[first];
      let rest = reciprocal;
      for (let at = first + 1; at < end; at++) {
        inverse[at] *= -reciprocal;
        rest -= factor[at] * inverse[at];
      }
      inverse[first] = rest * reciprocal;
    }
    if (updates.starts[step] === updates.starts[step + 1]) continue;
    for (let at = first; at < end; at++) column[rows[at]] = inverse[at];
    passBack(pattern, factor, step, column, inverse);
  }
}
