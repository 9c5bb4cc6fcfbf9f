import { choleskyInverse, type Dependency, findDependencies, RANK_TOLERANCE } from "./cholesky.ts";
import { rowNumbers } from "./grouping.ts";
import { type ArrowLikelihood, factorFree } from "./sparse-arrow.ts";
import type { Arrow } from "./sparse-elimination.ts";
import type { Restraints } from "./sparse-newton.ts";

/** A standard error above this, in logits, belongs to a coefficient that is running off to infinity. */
const LARGEST_ERROR = 100;
/** A variance this many times what the column would have alone marks an exact collinearity. */
const LARGEST_INFLATION = 1e7;

/**
 * The columns that the groups and the earlier columns determine. It evaluates the likelihood at zero,
 * where all rows weigh the same, so that the answer is a fact about the design and not about the outcomes.
 */
export function findAliased(likelihood: ArrowLikelihood, { ridge, pinned }: Restraints): Dependency[] {
  const { arrow } = likelihood;
  likelihood.evaluate(new Float64Array(ridge.length));
  const matrix = likelihood.reduce(ridge, pinned).matrix.slice();
  for (let j = 0; j < arrow.columns; j++) {
    const diagonal = j * (arrow.columns + 1);
    // What the groups leave of such a column is rounding error.
    if (matrix[diagonal] <= RANK_TOLERANCE * arrow.block[diagonal])
      matrix.fill(0, diagonal - j, diagonal + 1);
  }
  return findDependencies(matrix, arrow.columns);
}

/** vᵀCv for one group's links v. */
function linkVariance(
  { columns: width, links, linkValues }: Arrow,
  group: number,
  covariance: Float64Array,
): number {
  const { starts, columns } = links;
  const from = starts[group];
  let total = 0;
  for (let i = from; i < starts[group + 1]; i++) {
    const row = columns[i] * width;
    let across = 0;
    for (let j = from; j < i; j++) across += covariance[row + columns[j]] * linkValues[j];
    total += linkValues[i] * (2 * across + covariance[row + columns[i]] * linkValues[i]);
  }
  return total;
}

/** The standard error, or NaN if it shows that the data do not determine the coefficient. */
export function errorFrom(variance: number, ownCurvature: number): number {
  const isDetermined = variance < LARGEST_ERROR ** 2 && variance * ownCurvature < LARGEST_INFLATION;
  return isDetermined ? Math.sqrt(variance) : Number.NaN;
}

/**
 * Standard errors from the penalized information last evaluated, ignoring bounds and pinned columns:
 * pinning one of a collinear set would pass the others off as identified.
 * NaN marks a pinned group, and a coefficient that is collinear with others or has no finite optimum.
 */
export function standardErrors(likelihood: ArrowLikelihood, { ridge, pinned }: Restraints): Float64Array {
  const { arrow } = likelihood;
  const { columns, groups, block } = arrow;
  const reduced = likelihood.reduce(ridge, pinned);
  const factor = new Float64Array(columns * columns);
  factorFree(arrow, reduced, rowNumbers(columns), columns, factor);
  const covariance = choleskyInverse(factor, columns);
  const errors = new Float64Array(columns + groups).fill(Number.NaN);
  for (let j = 0; j < columns; j++) {
    errors[j] = errorFrom(covariance[j * (columns + 1)], block[j * (columns + 1)]);
  }
  for (let g = 0; g < groups; g++) {
    if (pinned[columns + g]) continue;
    const inverse = reduced.groupInverse[g];
    const variance = inverse + inverse * inverse * linkVariance(arrow, g, covariance);
    errors[columns + g] = errorFrom(variance, arrow.groupDiagonal[g]);
  }
  return errors;
}
