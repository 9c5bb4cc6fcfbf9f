// Modified Gram-Schmidt. A basis is a list of orthonormal vectors, and every function overwrites its `vector`.
import { dot } from "../summary.ts";
import { addScaled } from "./matrix.ts";

type InnerProduct = (vector: Float64Array, direction: Float64Array) => number;

/** Subtracts the projection on `basis`, and returns that projection's coordinates. */
export function orthogonalize(
  vector: Float64Array,
  basis: readonly Float64Array[],
  inner: InnerProduct = dot,
): number[] {
  return basis.map((direction) => {
    const coordinate = inner(vector, direction);
    addScaled(vector, direction, -coordinate);
    return coordinate;
  });
}

/**
 * Appends the part of `vector` that `basis` does not span, scaled to unit length, unless its squared length is
 * at most `floor`. Returns whether it did.
 */
export function addToBasis(
  basis: Float64Array[],
  vector: Float64Array,
  floor: number,
  inner: InnerProduct = dot,
): boolean {
  orthogonalize(vector, basis, inner);
  const squares = inner(vector, vector);
  if (!(squares > floor)) return false;
  const length = Math.sqrt(squares);
  for (let i = 0; i < vector.length; i++) vector[i] /= length;
  basis.push(vector);
  return true;
}
