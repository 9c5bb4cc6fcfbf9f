// The power method. Apart from eigen.ts, since a bundler cannot drop any part of ml-matrix.

import { dot } from "../summary.ts";
import { addToBasis } from "./gram-schmidt.ts";
import { multiplyTransposed } from "./product.ts";

/** The power 2⁶⁰ parts any two eigenvalues that a double can tell apart. */
const SQUARINGS = 60;

/** The unit eigenvector of the largest eigenvalue, of either sign, for a nonzero positive semidefinite matrix. */
export function leadingEigenvector(a: Float64Array, n: number): Float64Array {
  let power = a;
  let largest = 0;
  for (let step = 0; step < SQUARINGS; step++) {
    const square = multiplyTransposed(power, power, n, n, n);
    for (let i = 0; i < n; i++) if (square[i * (n + 1)] > square[largest * (n + 1)]) largest = i;
    const scale = square[largest * (n + 1)];
    power = square.map((value) => value / scale);
  }
  // Every row is by now a multiple of the eigenvector, and this one is the longest.
  const row = power.subarray(largest * n, (largest + 1) * n);
  const length = Math.hypot(...row);
  return row.map((value) => value / length);
}

/** A row that keeps less than this share of its squared length beside the earlier ones is rounding error. */
const NEGLIGIBLE = 1e-24;

/**
 * Orthonormal rows that nearly span the leading eigenvectors of a symmetric matrix, by subspace iteration from the rows
 * of `start`. Beyond the matrix's rank, they are zero.
 */
export function leadingSubspace(
  a: Float64Array,
  n: number,
  start: Float64Array,
  steps: number,
): Float64Array {
  let block = start;
  for (let step = 0; step < steps; step++) {
    block = multiplyTransposed(block, a, start.length / n, n, n);
    const basis: Float64Array[] = [];
    for (let first = 0; first < block.length; first += n) {
      const row = block.subarray(first, first + n);
      if (!addToBasis(basis, row, NEGLIGIBLE * dot(row, row))) row.fill(0);
    }
  }
  return block;
}
