// One-off algebra on row-major arrays. The only file that imports ml-matrix.
import { EigenvalueDecomposition, Matrix } from "ml-matrix";

export interface SymmetricEigen {
  /** Largest first. */
  readonly values: Float64Array;
  /** Row k is the unit eigenvector of `values[k]`. */
  readonly vectors: Float64Array;
}

export function symmetricEigen(a: Float64Array, n: number): SymmetricEigen {
  const { realEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(Matrix.from1DArray(n, n, a), {
    assumeSymmetric: true,
  });
  const vectors = new Float64Array(n * n);
  for (let k = 0; k < n; k++) vectors.set(eigenvectorMatrix.getColumn(n - 1 - k), k * n);
  return { values: Float64Array.from(realEigenvalues).reverse(), vectors };
}
