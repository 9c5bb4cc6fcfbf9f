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

/** The product of a square matrix and a vector. */
export function applyMatrix(matrix: Float64Array, vector: ArrayLike<number>): Float64Array {
  const size = vector.length;
  const product = new Float64Array(size);
  for (let i = 0; i < size; i++) {
    let total = 0;
    for (let j = 0; j < size; j++) total += matrix[i * size + j] * vector[j];
    product[i] = total;
  }
  return product;
}

/** 1 at `index`, and 0 elsewhere. */
export function unitVector(size: number, index: number): Float64Array {
  const vector = new Float64Array(size);
  vector[index] = 1;
  return vector;
}

export function toArrays(values: ArrayLike<number>, count: number, size: number): number[][] {
  const rows: number[][] = [];
  for (let i = 0; i < count; i++) {
    const row: number[] = new Array(size);
    for (let j = 0; j < size; j++) row[j] = values[i * size + j];
    rows.push(row);
  }
  return rows;
}

/** Rows as one row-major matrix. A short row ends in zeros. */
export function stackRows(rows: readonly Float64Array[], width: number): Float64Array {
  const matrix = new Float64Array(rows.length * width);
  for (const [at, row] of rows.entries()) matrix.set(row, at * width);
  return matrix;
}
