// The power method. Apart from eigen.ts, since a bundler cannot drop any part of ml-matrix.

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
