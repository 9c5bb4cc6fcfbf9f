// The point of least norm that meets a set of linear inequalities. Sized for dozens of unknowns, not thousands.

import { addToBasis, orthogonalize } from "../linalg/gram-schmidt.ts";
import { addScaled } from "../linalg/matrix.ts";
import { dot } from "../summary.ts";

/** normal · x >= least, where `normal` has unit length. */
export interface HalfSpace {
  readonly normal: Float64Array;
  readonly least: number;
}

/** The least and greatest value of each unknown; either may be infinite. */
export interface Box {
  readonly min: readonly number[];
  readonly max: readonly number[];
}

/** How far a solution may lie outside a half-space. Callers scale their unknowns to be near 1. */
export const FEASIBILITY_TOLERANCE = 1e-10;
const ZERO = 1e-11;

/** Scales coefficients · x >= least to unit length, in place. All-zero coefficients stay as they are. */
export function halfSpace(coefficients: Float64Array, least: number): HalfSpace {
  const length = Math.sqrt(dot(coefficients, coefficients)) || 1;
  for (let j = 0; j < coefficients.length; j++) coefficients[j] /= length;
  return { normal: coefficients, least: least / length };
}

function sideOf({ min, max }: Box, j: number, sign: number): HalfSpace {
  const normal = new Float64Array(min.length);
  normal[j] = sign;
  return { normal, least: sign > 0 ? min[j] : -max[j] };
}

function mostViolated(constraints: readonly HalfSpace[], x: Float64Array, box?: Box): HalfSpace | undefined {
  let worst: HalfSpace | undefined;
  let largest = FEASIBILITY_TOLERANCE * Math.max(1, Math.sqrt(dot(x, x)));
  for (const constraint of constraints) {
    const violation = constraint.least - dot(constraint.normal, x);
    if (violation <= largest) continue;
    worst = constraint;
    largest = violation;
  }
  if (!box) return worst;
  let outside = -1;
  for (let j = 0; j < x.length; j++) {
    const violation = Math.max(box.min[j] - x[j], x[j] - box.max[j]);
    if (violation <= largest) continue;
    outside = j;
    largest = violation;
  }
  return outside < 0 ? worst : sideOf(box, outside, x[outside] < box.min[outside] ? 1 : -1);
}

/** Splits `vector` into Σ weights x normals, and a rest orthogonal to them. `basis` is their Gram-Schmidt basis. */
function project(
  vector: Float64Array,
  normals: readonly Float64Array[],
  basis: readonly Float64Array[],
): { weights: number[]; rest: Float64Array } {
  const rest = vector.slice();
  const weights = orthogonalize(rest, basis);
  // Back substitution, from coordinates in the basis to weights on the normals.
  for (let i = weights.length - 1; i >= 0; i--) {
    weights[i] /= dot(basis[i], normals[i]);
    for (let k = 0; k < i; k++) weights[k] -= dot(basis[k], normals[i]) * weights[i];
  }
  return { weights, rest };
}

/**
 * Minimizes Σx², or returns null if no point meets the constraints.
 * @see Goldfarb and Idnani (1983), "A numerically stable dual method for solving strictly convex quadratic programs".
 */
export function leastL2(constraints: readonly HalfSpace[], size: number, box?: Box): Float64Array | null {
  const x = new Float64Array(size);
  const normals: Float64Array[] = [];
  const basis: Float64Array[] = [];
  const multipliers: number[] = [];
  let entering = mostViolated(constraints, x, box);
  let multiplier = 0;
  for (let pivots = 0; entering && pivots < 50 * (3 * size + constraints.length); pivots++) {
    const { weights, rest } = project(entering.normal, normals, basis);
    const squaredRest = dot(rest, rest);
    let step =
      squaredRest > ZERO * ZERO ? (entering.least - dot(entering.normal, x)) / squaredRest : Infinity;
    let leaving = -1;
    for (let i = 0; i < weights.length; i++) {
      if (weights[i] > ZERO && multipliers[i] / weights[i] < step)
        [step, leaving] = [multipliers[i] / weights[i], i];
    }
    if (step === Infinity) return null;
    addScaled(x, rest, step);
    for (let i = 0; i < weights.length; i++) multipliers[i] -= step * weights[i];
    multiplier += step;
    if (leaving >= 0) {
      normals.splice(leaving, 1);
      multipliers.splice(leaving, 1);
      basis.length = leaving;
      for (const normal of normals.slice(leaving)) addToBasis(basis, normal.slice(), 0);
      continue;
    }
    normals.push(entering.normal);
    addToBasis(basis, rest, 0);
    multipliers.push(multiplier);
    [entering, multiplier] = [mostViolated(constraints, x, box), 0];
  }
  return entering ? null : x;
}

/** Exchanges a row's basic variable with a column's. Each row reads: basic = last entry + Σ entry x nonbasic. */
function pivot(tableau: readonly Float64Array[], row: Float64Array, column: number): void {
  const entry = row[column];
  for (let j = 0; j < row.length; j++) row[j] /= -entry;
  row[column] = 1 / entry;
  for (const other of tableau) {
    const factor = other[column];
    if (other === row || factor === 0) continue;
    other[column] = 0;
    addScaled(other, row, factor);
  }
}

/**
 * Minimizes Σ price x |x|, or returns null if no point meets the constraints. It splits x into positive and
 * negative parts; their prices are positive, so the dual simplex method can start from x = 0.
 */
export function leastL1(
  given: readonly HalfSpace[],
  prices: ArrayLike<number>,
  box?: Box,
): Float64Array | null {
  const size = prices.length;
  const constraints = [...given];
  for (let j = 0; box && j < size; j++) {
    if (box.min[j] > -Infinity) constraints.push(sideOf(box, j, 1));
    if (box.max[j] < Infinity) constraints.push(sideOf(box, j, -1));
  }
  const width = 2 * size;
  const rowOf = (values: ArrayLike<number>, sign: number, constant: number) => {
    const row = new Float64Array(width + 1);
    for (let j = 0; j < size; j++) [row[j], row[size + j]] = [values[j], sign * values[j]];
    row[width] = constant;
    return row;
  };
  const rows = constraints.map(({ normal, least }) => rowOf(normal, -1, -least));
  const costs = rowOf(prices, 1, 0);
  const tableau = [...rows, costs];
  const basic = rows.map((_, i) => width + i);
  const nonbasic = Array.from({ length: width }, (_, j) => j);
  for (let pivots = 0; pivots < 50 * (width + rows.length); pivots++) {
    let leaving = -1;
    let lowest = -FEASIBILITY_TOLERANCE;
    for (let i = 0; i < rows.length; i++)
      if (rows[i][width] < lowest) [leaving, lowest] = [i, rows[i][width]];
    if (leaving < 0) {
      const x = new Float64Array(size);
      for (const [i, variable] of basic.entries()) {
        if (variable < width) x[variable % size] += variable < size ? rows[i][width] : -rows[i][width];
      }
      return x;
    }
    const row = rows[leaving];
    let entering = -1;
    for (let j = 0; j < width; j++) {
      if (row[j] > ZERO && (entering < 0 || costs[j] / row[j] < costs[entering] / row[entering]))
        entering = j;
    }
    if (entering < 0) return null;
    pivot(tableau, row, entering);
    [basic[leaving], nonbasic[entering]] = [nonbasic[entering], basic[leaving]];
  }
  return null;
}
