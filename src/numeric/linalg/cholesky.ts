// Cholesky factors of row-major n × n matrices. Only lower triangles are read.

/** A column counts as dependent when the ones before it explain all but this share of its variance. */
export const RANK_TOLERANCE = 1e-10;

/**
 * Overwrites the lower triangle of `a` with L, where A = LLᵀ. Allocates nothing.
 * Returns false if A is not positive definite: if a pivot is at most `tolerance` times its diagonal entry.
 */
export function choleskyInPlace(a: Float64Array, n: number, tolerance = 0): boolean {
  for (let i = 0; i < n; i++) {
    const pivot = eliminateRow(a, n, i);
    if (!(pivot > tolerance * a[i * n + i] && pivot > 0)) return false; // NaN lands here too.
    a[i * n + i] = Math.sqrt(pivot);
  }
  return true;
}

/** Fills row `i` of the factor left of its diagonal, and returns the squared pivot. */
function eliminateRow(a: Float64Array, n: number, i: number): number {
  const rowI = i * n;
  let pivot = a[rowI + i];
  for (let j = 0; j < i; j++) {
    const rowJ = j * n;
    let even = a[rowI + j];
    let odd = 0;
    let k = 0;
    // Two sums, so that each addition need not wait for the one before.
    for (; k + 1 < j; k += 2) {
      even -= a[rowI + k] * a[rowJ + k];
      odd -= a[rowI + k + 1] * a[rowJ + k + 1];
    }
    if (k < j) even -= a[rowI + k] * a[rowJ + k];
    const entry = (even + odd) / a[rowJ + j];
    a[rowI + j] = entry;
    pivot -= entry * entry;
  }
  return pivot;
}

/** The factor of `a` in a new array, or null if `a` is not positive definite within `tolerance`. */
export function cholesky(a: Float64Array, n: number, tolerance = RANK_TOLERANCE): Float64Array | null {
  const factor = a.slice(0, n * n);
  return choleskyInPlace(factor, n, tolerance) ? factor : null;
}

/** The factor of a matrix that may be singular, from a slightly lifted diagonal, or null if `a` is indefinite. */
export function semidefiniteCholesky(a: Float64Array, n: number): Float64Array | null {
  const factor = a.map((value, at) => (at % (n + 1) === 0 ? value * (1 + 1e-9) || 1e-300 : value));
  return choleskyInPlace(factor, n) ? factor : null;
}

/** Overwrites `b` with the solution of Lx = b. */
export function solveLower(factor: Float64Array, n: number, b: Float64Array): Float64Array {
  for (let i = 0; i < n; i++) {
    const row = i * n;
    let rest = b[i];
    for (let k = 0; k < i; k++) rest -= factor[row + k] * b[k];
    b[i] = rest / factor[row + i];
  }
  return b;
}

/** Overwrites `b` with the solution of Lᵀx = b. */
export function solveUpper(factor: Float64Array, n: number, b: Float64Array): Float64Array {
  for (let i = n - 1; i >= 0; i--) {
    const row = i * n;
    const x = b[i] / factor[row + i];
    b[i] = x;
    for (let k = 0; k < i; k++) b[k] -= factor[row + k] * x;
  }
  return b;
}

/** Overwrites `b` with the solution of Ax = b, given A's factor. */
export function choleskySolve(factor: Float64Array, n: number, b: Float64Array): Float64Array {
  return solveUpper(factor, n, solveLower(factor, n, b));
}

/** Writes the whole of A⁻¹ to `out`, given A's factor. `out` must not be the factor. */
export function choleskyInverse(
  factor: Float64Array,
  n: number,
  out: Float64Array = new Float64Array(n * n),
): Float64Array {
  // Row j of the upper triangle becomes column j of L⁻¹.
  for (let j = 0; j < n; j++) {
    const rowJ = j * n;
    for (let i = j; i < n; i++) {
      const rowI = i * n;
      let rest = i === j ? 1 : 0;
      for (let k = j; k < i; k++) rest -= factor[rowI + k] * out[rowJ + k];
      out[rowJ + i] = rest / factor[rowI + i];
    }
  }
  // A⁻¹ = L⁻ᵀL⁻¹. In this order, no entry is overwritten before its last use.
  for (let i = 0; i < n; i++) {
    for (let j = 0; j <= i; j++) {
      let sum = 0;
      for (let k = i; k < n; k++) sum += out[i * n + k] * out[j * n + k];
      out[i * n + j] = sum;
    }
  }
  return mirrorLower(out, n);
}

/** ln |A|, given A's factor. */
export function choleskyLogDeterminant(factor: Float64Array, n: number): number {
  let sum = 0;
  for (let i = 0; i < n; i++) sum += Math.log(factor[i * n + i]);
  return 2 * sum;
}

/** Copies the lower triangle over the upper one. */
export function mirrorLower(a: Float64Array, n: number): Float64Array {
  for (let i = 0; i < n; i++) for (let j = 0; j < i; j++) a[j * n + i] = a[i * n + j];
  return a;
}

/** The rows and columns `indices` of the n × n matrix `a`, packed into `out`. */
export function submatrix(
  a: Float64Array,
  n: number,
  indices: ArrayLike<number>,
  out: Float64Array = new Float64Array(indices.length ** 2),
): Float64Array {
  const size = indices.length;
  for (let i = 0; i < size; i++) {
    const row = indices[i] * n;
    for (let j = 0; j < size; j++) out[i * size + j] = a[row + indices[j]];
  }
  return out;
}

export interface Dependency {
  readonly column: number;
  /** The earlier, independent columns that determine it. Empty if it is constant. */
  readonly on: number[];
}

/** Every column of a covariance matrix that is a linear function of the independent columns before it. */
export function findDependencies(
  covariance: Float64Array,
  n: number,
  tolerance = RANK_TOLERANCE,
): Dependency[] {
  const factor = covariance.slice(0, n * n);
  const dependencies: Dependency[] = [];
  for (let column = 0; column < n; column++) {
    const row = column * n;
    const variance = covariance[row + column];
    const pivot = eliminateRow(factor, n, column);
    if (pivot > tolerance * variance) {
      factor[row + column] = Math.sqrt(pivot);
      continue;
    }
    const slopes = factor.slice(row, row + column);
    const on: number[] = [];
    for (let i = column - 1; i >= 0; i--) {
      const slope = slopes[i] / factor[i * n + i];
      for (let k = 0; k < i; k++) slopes[k] -= factor[i * n + k] * slope;
      if (slope * slope * covariance[i * n + i] > 100 * tolerance * variance) on.unshift(i);
    }
    dependencies.push({ column, on });
    // An infinite pivot gives this column no weight in any later row.
    factor[row + column] = Infinity;
  }
  return dependencies;
}
