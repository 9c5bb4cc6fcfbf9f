import { CausalError } from "../core/error.ts";
import { choleskyInPlace, choleskySolve } from "./cholesky.ts";
import type { SparseLikelihood } from "./sparse-newton.ts";

/** For each group, the columns that its rows touch, in rising order. */
export interface Links {
  readonly starts: Int32Array;
  readonly columns: Int32Array;
}

/**
 * An information matrix in the shape of an arrow. Each row belongs to one group (a student, say), so the
 * groups' block is diagonal, and eliminating it leaves a small dense system over the columns.
 */
export interface Arrow {
  readonly columns: number;
  readonly groups: number;
  /** Columns by columns; only the lower triangle is used. */
  readonly block: Float64Array;
  readonly groupDiagonal: Float64Array;
  readonly links: Links;
  readonly linkValues: Float64Array;
}

export interface ArrowLikelihood extends SparseLikelihood {
  readonly arrow: Arrow;
}

/** Keeps the steps defined where columns are collinear. It changes the path, never the optimum. */
const DAMPING = 1e-10;
const LEAST_CURVATURE = 1e-14;

export function createArrow(columns: number, links: Links): Arrow {
  const groups = links.starts.length - 1;
  return {
    columns,
    groups,
    block: new Float64Array(columns * columns),
    groupDiagonal: new Float64Array(groups),
    links,
    linkValues: new Float64Array(links.columns.length),
  };
}

/** The system over the columns alone. */
export interface Reduced {
  /** The Schur complement, as a lower triangle. */
  readonly matrix: Float64Array;
  /** One over each group's curvature; zero for a held group. */
  readonly groupInverse: Float64Array;
}

export function createReduced({ columns, groups }: Arrow): Reduced {
  return { matrix: new Float64Array(columns * columns), groupInverse: new Float64Array(groups) };
}

/** Subtracts scale x v vᵀ for one group's links v. Two rows at a time halves the loads. */
function subtractOuterProduct(arrow: Arrow, from: number, to: number, scale: number, matrix: Float64Array) {
  const { columns: width, linkValues: values } = arrow;
  const { columns } = arrow.links;
  let i = from;
  if ((to - from) % 2 === 1) {
    matrix[columns[i] * (width + 1)] -= scale * values[i] * values[i];
    i++;
  }
  for (; i < to; i += 2) {
    const upper = columns[i] * width;
    const lower = columns[i + 1] * width;
    const upperFactor = scale * values[i];
    const lowerFactor = scale * values[i + 1];
    for (let j = from; j <= i; j++) {
      const column = columns[j];
      const value = values[j];
      matrix[upper + column] -= upperFactor * value;
      matrix[lower + column] -= lowerFactor * value;
    }
    matrix[lower + columns[i + 1]] -= lowerFactor * values[i + 1];
  }
}

export function eliminateGroups(arrow: Arrow, ridge: Float64Array, held: Uint8Array, into: Reduced): void {
  const { columns, groups, groupDiagonal, links } = arrow;
  const { matrix, groupInverse } = into;
  matrix.set(arrow.block);
  for (let j = 0; j < columns; j++) matrix[j * (columns + 1)] += ridge[j];
  for (let g = 0; g < groups; g++) {
    groupInverse[g] = held[columns + g] ? 0 : 1 / (groupDiagonal[g] + ridge[columns + g] + LEAST_CURVATURE);
    subtractOuterProduct(arrow, links.starts[g], links.starts[g + 1], groupInverse[g], matrix);
  }
}

/** Lists the columns that are not held in `free`, and returns their number. */
export function listFree(held: Uint8Array, free: Int32Array): number {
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
  let isReduced = false;
  return {
    arrow,
    gradient,
    evaluate(coefficients) {
      isReduced = false;
      gradient.fill(0);
      arrow.block.fill(0);
      arrow.groupDiagonal.fill(0);
      arrow.linkValues.fill(0);
      return accumulate(coefficients, gradient);
    },
    solve(ridge, held, ascent, step) {
      // Solves at one point differ only in the columns that they hold.
      if (!isReduced) eliminateGroups(arrow, ridge, held, reduced);
      isReduced = true;
      const count = listFree(held, free);
      factorFree(arrow, reduced, free, count, factor);
      reduceAscent(arrow, reduced.groupInverse, ascent, step);
      for (let i = 0; i < count; i++) freeStep[i] = step[free[i]];
      choleskySolve(factor, count, freeStep);
      step.fill(0);
      for (let i = 0; i < count; i++) step[free[i]] = freeStep[i];
      stepGroups(arrow, reduced.groupInverse, ascent, step);
    },
  };
}
