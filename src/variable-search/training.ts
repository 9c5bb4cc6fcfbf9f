import { RANK_TOLERANCE } from "../numeric/cholesky.ts";
import { addScaled } from "../numeric/matrix.ts";
import { dot } from "../numeric/summary.ts";

/**
 * The students that one run of the selection may learn from. Vectors keep an entry for every student, with 0 for
 * those held out, so that all folds work on one matrix of candidates.
 */
export interface Training {
  readonly rows: Int32Array;
  /** Orthonormal: the intercept and the background. */
  readonly basis: readonly Float64Array[];
  /** The outcome, less what the basis explains. */
  readonly outcome: Float64Array;
  /** The sum of squares below which what is left of the outcome is rounding error. */
  readonly negligible: number;
  /** Each student's cluster, where any has several students. */
  readonly clusters: Int32Array | undefined;
}

/** `values` on the training rows, less their projection on an orthonormal basis. */
export function residualize(
  values: Float64Array,
  rows: Int32Array,
  basis: readonly Float64Array[],
): Float64Array {
  const residual = new Float64Array(values.length);
  for (let i = 0; i < rows.length; i++) residual[rows[i]] = values[rows[i]];
  for (const direction of basis) addScaled(residual, direction, -dot(direction, residual));
  return residual;
}

/** The basis with the new directions of `columns` added (Gram-Schmidt). */
export function extendBasis(
  basis: readonly Float64Array[],
  columns: readonly Float64Array[],
  rows: Int32Array,
): Float64Array[] {
  const extended = [...basis];
  for (const column of columns) {
    const centered = residualize(column, rows, extended.slice(0, 1));
    const residual = residualize(centered, rows, extended);
    const squares = dot(residual, residual);
    if (squares > RANK_TOLERANCE * dot(centered, centered))
      extended.push(residual.map((value) => value / Math.sqrt(squares)));
  }
  return extended;
}

export function createTraining(
  rows: Int32Array,
  background: readonly Float64Array[],
  outcome: Float64Array,
  clusters: Int32Array | undefined,
): Training {
  const basis = extendBasis([], [new Float64Array(outcome.length).fill(1), ...background], rows);
  const centered = residualize(outcome, rows, basis.slice(0, 1));
  return {
    rows,
    basis,
    outcome: residualize(centered, rows, basis),
    negligible: RANK_TOLERANCE * dot(centered, centered),
    clusters,
  };
}

/**
 * The mean product of two values from one cluster, summed over a student's cluster mates and scaled by the
 * variance: (m - 1)ρ for clusters of size m. The values have mean `center`.
 */
export function clusterExcess(
  values: Float64Array,
  center: number,
  rows: Int32Array,
  clusters: Int32Array,
  sums: Float64Array,
): number {
  sums.fill(0);
  let squares = 0;
  for (let i = 0; i < rows.length; i++) {
    const value = values[rows[i]] - center;
    sums[clusters[rows[i]]] += value;
    squares += value * value;
  }
  return Math.max(0, dot(sums, sums) / squares - 1) || 0;
}
