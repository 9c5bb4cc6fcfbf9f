import { CausalError } from "../core/error.ts";
import { choleskyInPlace, choleskySolve } from "./cholesky.ts";
import {
  type Arrow,
  createReduced,
  eliminateGroups,
  LEAST_CURVATURE,
  type Reduced,
} from "./sparse-elimination.ts";
import type { SparseLikelihood } from "./sparse-newton.ts";

export interface ArrowLikelihood extends SparseLikelihood {
  readonly arrow: Arrow;
  /** The reduced system at the last evaluation. It is made once, so the ridge and the held groups must not change. */
  reduce(ridge: Float64Array, held: Uint8Array): Reduced;
}

/** Keeps the steps defined where columns are collinear. It changes the path, never the optimum. */
const DAMPING = 1e-10;

/** Lists the columns that are not held in `free`, and returns their number. */
function listFree(held: Uint8Array, free: Int32Array): number {
  let count = 0;
  for (let j = 0; j < free.length; j++) if (!held[j]) free[count++] = j;
  return count;
}

/** Writes the Cholesky factor of the damped reduced system over the first `count` of `free`. */
export function factorFree(
  { columns, block }: Arrow,
  { matrix }: Reduced,
  free: Int32Array,
  count: number,
  factor: Float64Array,
): void {
  for (let i = 0; i < count; i++) {
    const row = free[i] * columns;
    for (let j = 0; j <= i; j++) factor[i * count + j] = matrix[row + free[j]];
    factor[i * count + i] += DAMPING * block[row + free[i]] + LEAST_CURVATURE;
  }
  if (!choleskyInPlace(factor, count)) {
    throw new CausalError("not-converged", "The logistic fit lost its precision. Use the default penalty.");
  }
}

/** Writes into the columns' part of `step` the right-hand side of the reduced system. */
function reduceAscent(arrow: Arrow, groupInverse: Float64Array, ascent: Float64Array, step: Float64Array) {
  const { columns, groups, links, linkValues } = arrow;
  step.set(ascent);
  for (let g = 0; g < groups; g++) {
    const share = ascent[columns + g] * groupInverse[g];
    for (let i = links.starts[g]; i < links.starts[g + 1]; i++)
      step[links.columns[i]] -= share * linkValues[i];
  }
}

/** Completes `step` with the groups' part, given the columns' part. */
function stepGroups(arrow: Arrow, groupInverse: Float64Array, ascent: Float64Array, step: Float64Array) {
  const { columns, groups, links, linkValues } = arrow;
  for (let g = 0; g < groups; g++) {
    let left = ascent[columns + g];
    for (let i = links.starts[g]; i < links.starts[g + 1]; i++)
      left -= linkValues[i] * step[links.columns[i]];
    step[columns + g] = left * groupInverse[g];
  }
}

/**
 * A likelihood whose Newton steps go through the Schur complement of its groups.
 * @param accumulate - Adds the gradient and the arrow, both zeroed, and returns the log-likelihood.
 */
export function arrowLikelihood(
  arrow: Arrow,
  accumulate: (coefficients: Float64Array, gradient: Float64Array) => number,
): ArrowLikelihood {
  const { columns, groups } = arrow;
  const gradient = new Float64Array(columns + groups);
  const reduced = createReduced(arrow);
  const factor = new Float64Array(columns * columns);
  const free = new Int32Array(columns);
  const freeStep = new Float64Array(columns);
  const factoredWith = new Uint8Array(columns);
  let count = 0;
  let isReduced = false;
  const reduce = (ridge: Float64Array, held: Uint8Array) => {
    if (!isReduced) eliminateGroups(arrow, ridge, held, reduced);
    isReduced = true;
    return reduced;
  };
  return {
    arrow,
    reduce,
    gradient,
    evaluate(coefficients) {
      isReduced = false;
      gradient.fill(0);
      arrow.block.fill(0);
      arrow.groupDiagonal.fill(0);
      arrow.linkValues.fill(0);
      return accumulate(coefficients, gradient);
    },
    solve(ridge, held, ascent, step, isNear = false) {
      if (!isNear || factoredWith.some((wasHeld, j) => wasHeld !== held[j])) {
        count = listFree(held, free);
        factorFree(arrow, reduce(ridge, held), free, count, factor);
        factoredWith.set(held.subarray(0, columns));
      }
      reduceAscent(arrow, reduced.groupInverse, ascent, step);
      for (let i = 0; i < count; i++) freeStep[i] = step[free[i]];
      choleskySolve(factor, count, freeStep);
      step.fill(0);
      for (let i = 0; i < count; i++) step[free[i]] = freeStep[i];
      stepGroups(arrow, reduced.groupInverse, ascent, step);
    },
  };
}
