// Small steps on vectors and row-major matrices. Products are in product.ts, and factors in cholesky.ts.

/** Adds `weight` times `source` to `target`, in place. */
export function addScaled(target: Float64Array, source: Float64Array, weight: number): Float64Array {
  for (let i = 0; i < target.length; i++) target[i] += weight * source[i];
  return target;
}

export function identityMatrix(size: number): Float64Array {
  const identity = new Float64Array(size * size);
  for (let i = 0; i < size; i++) identity[i * size + i] = 1;
  return identity;
}
