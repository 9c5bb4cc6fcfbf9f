import { choleskyInverse, type Dependency, findDependencies, RANK_TOLERANCE } from "./cholesky.ts";
import {
  type Arrow,
  type ArrowLikelihood,
  createReduced,
  eliminateGroups,
  factorFree,
  listFree,
} from "./sparse-arrow.ts";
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
  const reduced = createReduced(arrow);
  eliminateGroups(arrow, ridge, pinned, reduced);
  for (let j = 0; j < arrow.columns; j++) {
    const diagonal = j * (arrow.columns + 1);
    // What the groups leave of such a column is rounding error.
    if (reduced.matrix[diagonal] <= RANK_TOLERANCE * arrow.block[diagonal]) reduced.matrix[diagonal] = 0;
  }
  return findDependencies(reduced.matrix, arrow.columns);
}

/** vᵀ C v for one group's links v, where `position` gives each column's place in C, or -1. */
function linkVariance(
  arrow: Arrow,
  group: number,
  covariance: Float64Array,
  size: number,
  position: Int32Array,
) {
  const { links, linkValues } = arrow;
  const from = links.starts[group];
  let total = 0;
  for (let i = from; i < links.starts[group + 1]; i++) {
    const row = position[links.columns[i]];
    if (row < 0) continue;
    let across = 0;
    for (let j = from; j < i; j++) {
      const column = position[links.columns[j]];
      if (column >= 0) across += covariance[row * size + column] * linkValues[j];
    }
    total += linkValues[i] * (2 * across + covariance[row * size + row] * linkValues[i]);
  }
  return total;
}

/** The standard error, or NaN if it shows that the data do not determine the coefficient. */
export function errorFrom(variance: number, ownCurvature: number): number {
  const isDetermined = variance < LARGEST_ERROR ** 2 && variance * ownCurvature < LARGEST_INFLATION;
  return isDetermined ? Math.sqrt(variance) : Number.NaN;
}

/**
 * Standard errors from the penalized information last evaluated, ignoring bounds.
 * NaN marks a coefficient that is pinned, collinear with others or without a finite optimum.
 */
export function standardErrors(arrow: Arrow, { ridge, pinned }: Restraints): Float64Array {
  const { columns, groups, block } = arrow;
  const reduced = createReduced(arrow);
  eliminateGroups(arrow, ridge, pinned, reduced);
  const free = new Int32Array(columns);
  const size = listFree(pinned, free);
  const factor = new Float64Array(size * size);
  factorFree(arrow, reduced, free, size, factor);
  const covariance = choleskyInverse(factor, size);
  const errors = new Float64Array(columns + groups).fill(Number.NaN);
  const position = new Int32Array(columns).fill(-1);
  for (let i = 0; i < size; i++) {
    position[free[i]] = i;
    errors[free[i]] = errorFrom(covariance[i * (size + 1)], block[free[i] * (columns + 1)]);
  }
  for (let g = 0; g < groups; g++) {
    if (pinned[columns + g]) continue;
    const inverse = reduced.groupInverse[g];
    const variance = inverse + inverse * inverse * linkVariance(arrow, g, covariance, size, position);
    errors[columns + g] = errorFrom(variance, arrow.groupDiagonal[g]);
  }
  return errors;
}
