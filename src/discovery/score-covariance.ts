import { CausalError } from "../core/error.ts";
import { findDependencies, submatrix } from "../numeric/cholesky.ts";
import { GaussianScore } from "./score-gaussian.ts";
import type { IndexedScore } from "./score-indexed.ts";

/** Keeps every residual variance positive where exact dependence is not refused. */
const RIDGE = 1e-5;

export interface CovarianceInput {
  /** Of the coded columns, row-major, with divisor `rows - 1`. */
  readonly covariance: Float64Array;
  readonly rows: number;
  /** Each variable's columns: one for a number, the indicators less one for a category. */
  readonly blocks: readonly (readonly number[])[];
}

export interface Penalties {
  /** Each slope costs `penalty * ln(rows) / 2`. */
  readonly penalty: number;
  /** Each edge costs this much more, however many slopes it has. */
  readonly edgePenalty: number;
}

/**
 * What a search charges when it is given data: the plain BIC, and a prior against edges that grows with the
 * number of pairs that could be joined by chance. This is the extended BIC of Chen and Chen (2008), less a constant.
 */
export function defaultPenalties(variables: number): Penalties {
  return { penalty: 1, edgePenalty: Math.max(0, 2 * Math.log(variables / 10)) };
}

/** A block without the columns that are constant or that its others determine, as when a resample lacks a level. */
function usableColumns(covariance: Float64Array, width: number, block: readonly number[]): readonly number[] {
  if (block.length === 1) return covariance[block[0] * (width + 1)] > 0 ? block : [];
  const dependencies = findDependencies(submatrix(covariance, width, block), block.length);
  return block.filter((_, position) => !dependencies.some(({ column }) => column === position));
}

/**
 * The Gaussian or mixed BIC from a ready covariance matrix. A constant variable gets no edge.
 *
 * @param refuseDependent - Throws for variables of which one is an exact function of the rest. Without it a small
 * ridge keeps their score finite, so that no resample fails.
 */
export function scoreOfCovariance(
  { covariance, rows, blocks }: CovarianceInput,
  { penalty, edgePenalty }: Penalties = defaultPenalties(blocks.length),
  refuseDependent?: (variables: readonly number[]) => never,
): IndexedScore {
  const fullWidth = Math.round(Math.sqrt(covariance.length));
  const columns: number[] = [];
  const starts = new Int32Array(blocks.length + 1);
  const logVariances = new Float64Array(blocks.length);
  for (const [variable, block] of blocks.entries()) {
    for (const column of usableColumns(covariance, fullWidth, block)) {
      columns.push(column);
      logVariances[variable] += Math.log((covariance[column * (fullWidth + 1)] * (rows - 1)) / rows);
    }
    starts[variable + 1] = columns.length;
  }
  const correlation = correlationAmong(covariance, fullWidth, columns, refuseDependent ? 0 : RIDGE);
  return new GaussianScore({
    correlation,
    starts,
    logVariances,
    rows,
    penalty,
    edgePenalty,
    refuseDependent: refuseDependent ?? refuseIndefinite,
  });
}

function refuseIndefinite(): never {
  throw new CausalError(
    "invalid-value",
    "The covariance matrix is not positive semidefinite. Compute it from one set of rows.",
  );
}

/** Picks, reorders and scales in one pass, since the matrix may have millions of entries. */
function correlationAmong(
  covariance: Float64Array,
  width: number,
  columns: number[],
  ridge: number,
): Float64Array {
  const count = columns.length;
  const scales = new Float64Array(count);
  for (let i = 0; i < count; i++)
    scales[i] = 1 / Math.sqrt(covariance[columns[i] * (width + 1)] * (1 + ridge));
  const correlation = new Float64Array(count * count);
  for (let i = 0; i < count; i++) {
    const row = columns[i] * width;
    for (let j = 0; j < count; j++)
      correlation[i * count + j] = covariance[row + columns[j]] * (scales[i] * scales[j]);
    correlation[i * count + i] = 1;
  }
  return correlation;
}
