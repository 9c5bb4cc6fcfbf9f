// The inverse of a large positive definite matrix, by halves, so that the product kernel does nearly all the work.

import { cholesky, choleskyInverse, mirrorLower } from "./cholesky.ts";
import { addScaled } from "./matrix.ts";
import { multiplyTransposed, transpose } from "./product.ts";

const SMALLEST_SPLIT = 48;

function cutBlock(a: Float64Array, n: number, top: number, left: number, rows: number, columns: number) {
  const block = new Float64Array(rows * columns);
  for (let i = 0, from = top * n + left; i < rows; i++, from += n)
    block.set(a.subarray(from, from + columns), i * columns);
  return block;
}

/** The whole of A⁻¹ from A's lower triangle, through Schur complements. Null unless A is positive definite. */
export function invertPositiveDefinite(a: Float64Array, n: number): Float64Array | null {
  if (n < SMALLEST_SPLIT) {
    const factor = cholesky(a, n);
    return factor && choleskyInverse(factor, n);
  }
  const [p, q] = [n >> 1, n - (n >> 1)];
  const first = invertPositiveDefinite(cutBlock(a, n, 0, 0, p, p), p);
  if (!first) return null;
  const links = cutBlock(a, n, p, 0, q, p);
  const slopes = multiplyTransposed(links, first, q, p, p);
  const complement = addScaled(cutBlock(a, n, p, p, q, q), multiplyTransposed(slopes, links, q, q, p), -1);
  const second = invertPositiveDefinite(complement, q);
  if (!second) return null;
  const turned = transpose(slopes, q, p);
  const corner = multiplyTransposed(turned, second, p, q, q);
  addScaled(first, multiplyTransposed(corner, turned, p, p, q), 1);
  const inverse = new Float64Array(n * n);
  for (let i = 0; i < p; i++) inverse.set(first.subarray(i * p, (i + 1) * p), i * n);
  for (let i = 0; i < q; i++) {
    for (let j = 0; j < p; j++) inverse[(p + i) * n + j] = -corner[j * q + i];
    inverse.set(second.subarray(i * q, (i + 1) * q), (p + i) * n + p);
  }
  return mirrorLower(inverse, n);
}
