// Factors and inverses of matrices of any size: small ones entry by entry, and large ones in tiles.

import { cholesky, choleskyInverse, RANK_TOLERANCE } from "./cholesky.ts";
import { tiledCholesky, tiledInverse } from "./tiled.ts";

const SMALLEST_TILED = 96;
/** Tiles round a little worse, so a pivot below this share of its diagonal is judged without them. */
const CLEAR_PIVOT = 1e-6;

function packLower(a: Float64Array, n: number): Float64Array {
  const packed = new Float64Array((n * (n + 1)) / 2);
  for (let j = 0, at = 0; j < n; j++) for (let i = j; i < n; i++) packed[at++] = a[i * n + j];
  return packed;
}

function unpackSymmetric(packed: Float64Array, n: number): Float64Array {
  const a = new Float64Array(n * n);
  for (let j = 0, at = 0; j < n; j++) {
    for (let i = j; i < n; i++, at++) {
      a[i * n + j] = packed[at];
      a[j * n + i] = packed[at];
    }
  }
  return a;
}

/** As `cholesky`. */
export function factorPositiveDefinite(
  a: Float64Array,
  n: number,
  tolerance = RANK_TOLERANCE,
): Float64Array | null {
  if (n < SMALLEST_TILED) return cholesky(a, n, tolerance);
  const packed = packLower(a, n);
  const factor = tiledCholesky(packed, n) ? unpackSymmetric(packed, n) : null;
  const least = Math.max(tolerance, CLEAR_PIVOT);
  for (let at = 0; at < n * n; at += n + 1)
    if (!(factor && factor[at] ** 2 > least * a[at])) return cholesky(a, n, tolerance);
  return factor;
}

/** The whole of A⁻¹, given A's factor. */
export function invertFactor(factor: Float64Array, n: number): Float64Array {
  if (n < SMALLEST_TILED) return choleskyInverse(factor, n);
  const packed = packLower(factor, n);
  tiledInverse(packed, n, packed);
  return unpackSymmetric(packed, n);
}

/** The whole of A⁻¹ from A's lower triangle. Null unless A is positive definite. */
export function invertPositiveDefinite(
  a: Float64Array,
  n: number,
  tolerance = RANK_TOLERANCE,
): Float64Array | null {
  const factor = factorPositiveDefinite(a, n, tolerance);
  return factor && invertFactor(factor, n);
}
