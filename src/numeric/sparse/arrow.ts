// Newton steps and standard errors where each row has an intercept from one of many groups.

import { CausalError } from "../../core/error.ts";
import { rowNumbers } from "../grouping.ts";
import {
  choleskyInPlace,
  choleskyInverse,
  choleskySolve,
  type Dependency,
  findDependencies,
  RANK_TOLERANCE,
} from "../linalg/cholesky.ts";
import { productWorkspace } from "../linalg/product.ts";
import type { Constraints, Likelihood } from "../optimize/maximize.ts";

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
  /** Columns by columns, of which only the lower triangle is used; or a value for each of `cells`. */
  readonly block: Float64Array;
  /** For a sparse block, the columns of each row up to the diagonal. See ./large. */
  readonly cells?: Links;
  readonly groupDiagonal: Float64Array;
  readonly links: Links;
  readonly linkValues: Float64Array;
}

/** Keeps a coefficient that no row touches from dividing by zero. */
export const LEAST_CURVATURE = 1e-14;
/** From this share of the columns on, a group costs less in the dense kernel than in a sparse loop. */
const DENSE_SHARE = 0.2;
const PANEL = 120;

export function createArrow(columns: number, links: Links, cells?: Links): Arrow {
  const groups = links.starts.length - 1;
  return {
    columns,
    groups,
    block: new Float64Array(cells ? cells.columns.length : columns * columns),
    cells,
    groupDiagonal: new Float64Array(groups),
    links,
    linkValues: new Float64Array(links.columns.length),
  };
}

export function clearArrow({ block, groupDiagonal, linkValues }: Arrow): void {
  block.fill(0);
  groupDiagonal.fill(0);
  linkValues.fill(0);
}

/** Where the block keeps an entry of its lower triangle. */
export function cellOf({ columns, cells }: Arrow, row: number, column: number): number {
  if (!cells) return row * columns + column;
  let low = cells.starts[row];
  for (let high = cells.starts[row + 1] - 1; low < high; ) {
    const middle = (low + high) >> 1;
    if (cells.columns[middle] < column) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One over each group's curvature; zero for a held group. */
export function invertGroups(
  { columns, groups, groupDiagonal }: Arrow,
  ridge: Float64Array,
  held: Uint8Array,
  into: Float64Array = new Float64Array(groups),
): Float64Array {
  for (let g = 0; g < groups; g++)
    into[g] = held[columns + g] ? 0 : 1 / (groupDiagonal[g] + ridge[columns + g] + LEAST_CURVATURE);
  return into;
}

/** The system over the columns alone. */
interface Reduced {
  /** The Schur complement, as a lower triangle. */
  readonly matrix: Float64Array;
  /** One over each group's curvature; zero for a held group. */
  readonly groupInverse: Float64Array;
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

/** Subtracts the outer products of these groups through the dense kernel, a panel of groups at a time. */
function subtractDense(arrow: Arrow, dense: readonly number[], { matrix, groupInverse }: Reduced): void {
  const { columns, linkValues } = arrow;
  const { starts, columns: linked } = arrow.links;
  const padded = 4 * Math.ceil(columns / 4);
  const panel = padded * padded;
  const { functions, buffer } = productWorkspace(8 * (panel + padded * PANEL));
  const heap = new Float64Array(buffer).fill(0, 0, panel);
  for (let first = 0; first < dense.length; first += PANEL) {
    const count = Math.min(PANEL, dense.length - first);
    const depth = count + (count % 2);
    heap.fill(0, panel, panel + padded * depth);
    for (let term = 0; term < count; term++) {
      const group = dense[first + term];
      const scale = Math.sqrt(groupInverse[group]);
      for (let i = starts[group], end = starts[group + 1]; i < end; i++) {
        heap[panel + linked[i] * depth + term] = scale * linkValues[i];
      }
    }
    functions.addProduct(panel, panel, 0, padded, padded, depth, true);
  }
  for (let i = 0; i < columns; i++)
    for (let j = 0; j <= i; j++) matrix[i * columns + j] -= heap[i * padded + j];
}

function eliminateGroups(arrow: Arrow, ridge: Float64Array, held: Uint8Array, into: Reduced): void {
  const { columns, groups } = arrow;
  const { starts } = arrow.links;
  const { matrix, groupInverse } = into;
  invertGroups(arrow, ridge, held, groupInverse);
  matrix.set(arrow.block);
  for (let j = 0; j < columns; j++) matrix[j * (columns + 1)] += ridge[j];
  const dense: number[] = [];
  for (let g = 0; g < groups; g++) {
    if (starts[g + 1] - starts[g] >= DENSE_SHARE * columns) dense.push(g);
    else subtractOuterProduct(arrow, starts[g], starts[g + 1], groupInverse[g], matrix);
  }
  if (dense.length > 0) subtractDense(arrow, dense, into);
}

export interface StandardErrors {
  /** NaN marks a pinned group, and a coefficient that is collinear with others or has no finite optimum. */
  readonly errors: Float64Array;
  /** Zero if they are exact. Otherwise the largest standard deviation of any, as a share of itself. */
  readonly uncertainty: number;
}

/** Adds the gradient and the arrow, both zeroed, and returns the log-likelihood. */
export type Accumulate = (coefficients: Float64Array, gradient: Float64Array) => number;

/** Coefficients are laid out as the ordinary columns, then one intercept per group. */
export interface ArrowLikelihood extends Likelihood {
  readonly arrow: Arrow;
  /**
   * The columns that the groups and the earlier columns determine. It evaluates the likelihood at zero,
   * where all rows weigh the same, so that the answer is a fact about the design and not about the outcomes.
   */
  findAliased(constraints: Constraints): Dependency[];
  /**
   * From the penalized information last evaluated, ignoring bounds and pinned columns:
   * pinning one of a collinear set would pass the others off as identified.
   */
  standardErrors(constraints: Constraints): StandardErrors;
}

/** Keeps the steps defined where columns are collinear. It changes the path, never the optimum. */
export const DAMPING = 1e-10;

/** Lists the columns that are not held in `free`, and returns their number. */
function listFree(held: Uint8Array, free: Int32Array): number {
  let count = 0;
  for (let j = 0; j < free.length; j++) if (!held[j]) free[count++] = j;
  return count;
}

/** Writes the Cholesky factor of the damped reduced system over the first `count` of `free`. */
function factorFree(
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
  if (!choleskyInPlace(factor, count)) losePrecision();
}

export function losePrecision(): never {
  throw new CausalError("not-converged", "The logistic fit lost its precision. Use the default penalty.");
}

/** Writes into the columns' part of `step` the right-hand side of the reduced system. */
export function reduceAscent(
  arrow: Arrow,
  groupInverse: Float64Array,
  ascent: Float64Array,
  step: Float64Array,
) {
  const { columns, groups, linkValues } = arrow;
  const { starts, columns: linked } = arrow.links;
  step.set(ascent);
  for (let g = 0; g < groups; g++) {
    const share = ascent[columns + g] * groupInverse[g];
    for (let i = starts[g], end = starts[g + 1]; i < end; i++) step[linked[i]] -= share * linkValues[i];
  }
}

/** Completes `step` with the groups' part, given the columns' part. */
export function stepGroups(
  arrow: Arrow,
  groupInverse: Float64Array,
  ascent: Float64Array,
  step: Float64Array,
) {
  const { columns, groups, linkValues } = arrow;
  const { starts, columns: linked } = arrow.links;
  for (let g = 0; g < groups; g++) {
    let left = ascent[columns + g];
    for (let i = starts[g], end = starts[g + 1]; i < end; i++) left -= linkValues[i] * step[linked[i]];
    step[columns + g] = left * groupInverse[g];
  }
}

/** A likelihood whose Newton steps go through the Schur complement of its groups, for a dense block. */
export function arrowLikelihood(arrow: Arrow, accumulate: Accumulate): ArrowLikelihood {
  const { columns, groups } = arrow;
  const gradient = new Float64Array(columns + groups);
  const reduced = { matrix: new Float64Array(columns * columns), groupInverse: new Float64Array(groups) };
  const factor = new Float64Array(columns * columns);
  const free = new Int32Array(columns);
  const freeStep = new Float64Array(columns);
  const factoredWith = new Uint8Array(columns);
  let count = 0;
  let isReduced = false;
  // Made once per evaluation, so the ridge and the held groups must not change in between.
  const reduce = (ridge: Float64Array, held: Uint8Array) => {
    if (!isReduced) eliminateGroups(arrow, ridge, held, reduced);
    isReduced = true;
    return reduced;
  };
  const evaluate = (coefficients: Float64Array) => {
    isReduced = false;
    clearArrow(arrow);
    return accumulate(coefficients, gradient.fill(0));
  };
  return {
    arrow,
    gradient,
    evaluate,
    findAliased({ ridge, pinned }) {
      evaluate(new Float64Array(ridge.length));
      return findAliased(arrow, reduce(ridge, pinned));
    },
    standardErrors: ({ ridge, pinned }) => ({
      errors: findErrors(arrow, reduce(ridge, pinned), pinned),
      uncertainty: 0,
    }),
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

/** A standard error above this, in logits, belongs to a coefficient that is running off to infinity. */
const LARGEST_ERROR = 100;
/** A variance this many times what the column would have alone marks an exact collinearity. */
const LARGEST_INFLATION = 1e7;

function findAliased(arrow: Arrow, reduced: Reduced): Dependency[] {
  const matrix = reduced.matrix.slice();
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

function findErrors(arrow: Arrow, reduced: Reduced, pinned: Uint8Array): Float64Array {
  const { columns, groups, block } = arrow;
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
