import type { ProgressOptions } from "../core/progress.ts";
import { reportProgress } from "../core/progress.ts";
import { groupRows, rowsWhere } from "./grouping.ts";
import {
  cholesky,
  choleskyInPlace,
  choleskyInverse,
  solveLower,
  solveUpper,
  submatrix,
} from "./linalg/cholesky.ts";
import { identityMatrix } from "./linalg/matrix.ts";
import { crossProducts } from "./linalg/product.ts";
import { mean, standardDeviation } from "./summary.ts";

/** The rows that lack the same columns. */
export interface MissingPattern {
  readonly observed: Int32Array;
  readonly missing: Int32Array;
  readonly rows: Int32Array;
}

/** Groups rows by which columns are NaN, in an order that does not depend on the order of the rows. */
export function missingPatterns(columns: readonly Float64Array[]): MissingPattern[] {
  const codes = new Int32Array(columns[0].length);
  let patterns = 1;
  for (const values of columns) {
    // Each column splits every pattern in two; the halves that occur are then renumbered in order.
    const renumbered = new Int32Array(2 * patterns);
    for (let row = 0; row < codes.length; row++) {
      codes[row] = 2 * codes[row] + (Number.isNaN(values[row]) ? 1 : 0);
      renumbered[codes[row]] = 1;
    }
    patterns = 0;
    for (let code = 0; code < renumbered.length; code++) if (renumbered[code]) renumbered[code] = patterns++;
    for (let row = 0; row < codes.length; row++) codes[row] = renumbered[codes[row]];
  }
  const { starts, rows } = groupRows(codes, patterns);
  return Array.from({ length: patterns }, (_, pattern) => {
    const observed: number[] = [];
    const missing: number[] = [];
    for (const [j, values] of columns.entries()) {
      (Number.isNaN(values[rows[starts[pattern]]]) ? missing : observed).push(j);
    }
    return {
      observed: Int32Array.from(observed),
      missing: Int32Array.from(missing),
      rows: rows.subarray(starts[pattern], starts[pattern + 1]),
    };
  });
}

/** For each pair of columns, the number of rows that have both. */
export function observedPairCounts(columns: readonly Float64Array[]): Float64Array {
  return crossProducts(columns.map((values) => values.map((value) => (Number.isNaN(value) ? 0 : 1))));
}

export const hasMissing = (values: Float64Array): boolean => values.includes(Number.NaN);

/** The values that are not NaN. */
export function observedValues(values: Float64Array): Float64Array {
  const observed = new Float64Array(values.length);
  let count = 0;
  for (let i = 0; i < values.length; i++) if (!Number.isNaN(values[i])) observed[count++] = values[i];
  return observed.subarray(0, count);
}

/** A copy with the mean of the other values in place of each NaN. */
export function fillWithMean(values: Float64Array): Float64Array {
  const filler = mean(observedValues(values));
  return values.map((value) => (Number.isNaN(value) ? filler : value));
}

// Maximum-likelihood means and covariances of Gaussian columns with cells missing at random, by EM
// (Little and Rubin 2002, section 11.2).

/** The largest change, in standard deviations, at which to stop. */
const TOLERANCE = 1e-9;
const MAX_ITERATIONS = 5000;

interface EmMoments {
  /** Rows with at least one cell. */
  readonly rows: number;
  readonly means: Float64Array;
  /** With divisor `rows`. */
  readonly covariance: Float64Array;
  /** `"singular"`: the likelihood has no maximum, because some columns determine another in the rows that have them. */
  readonly status: "converged" | "out-of-iterations" | "singular";
}

interface ImputeOptions {
  /** With these standard normal draws, each cell is drawn from its conditional distribution instead. */
  readonly normal?: () => number;
  /** Is shown the Cholesky factor of the precision among each pattern's missing columns. */
  readonly onFactor?: (factor: Float64Array, pattern: MissingPattern) => void;
}

/**
 * The E step: overwrites each missing cell with its expected value given the row's other cells.
 * Works from the precision matrix, so a pattern costs a factor of its missing columns only.
 * @returns The conditional covariances of the missing cells, summed over rows; null if `covariance` is singular.
 */
export function imputeInPlace(
  columns: readonly Float64Array[],
  patterns: readonly MissingPattern[],
  means: Float64Array,
  covariance: Float64Array,
  { normal, onFactor }: ImputeOptions = {},
): Float64Array | null {
  const size = columns.length;
  const factor = cholesky(covariance, size);
  if (!factor) return null;
  const precision = choleskyInverse(factor, size);
  const residualScatter = new Float64Array(size * size);
  const block = new Float64Array(size * size);
  const conditional = new Float64Array(size * size);
  const shift = new Float64Array(size);
  const deviations = new Float64Array(size);
  for (const pattern of patterns) {
    const { observed, missing, rows } = pattern;
    const count = missing.length;
    if (!choleskyInPlace(submatrix(precision, size, missing, block), count)) return null;
    onFactor?.(block, pattern);
    if (count === 0) continue;
    choleskyInverse(block, count, conditional);
    for (let a = 0; a < count; a++) {
      for (let b = 0; b < count; b++)
        residualScatter[missing[a] * size + missing[b]] += rows.length * conditional[a * count + b];
    }
    for (let r = 0; r < rows.length; r++) {
      const row = rows[r];
      for (let o = 0; o < observed.length; o++)
        deviations[o] = columns[observed[o]][row] - means[observed[o]];
      for (let a = 0; a < count; a++) {
        const first = missing[a] * size;
        let total = 0;
        for (let o = 0; o < observed.length; o++) total += precision[first + observed[o]] * deviations[o];
        shift[a] = total;
      }
      solveLower(block, count, shift);
      if (normal) for (let a = 0; a < count; a++) shift[a] += normal();
      solveUpper(block, count, shift);
      for (let a = 0; a < count; a++) columns[missing[a]][row] = means[missing[a]] - shift[a];
    }
  }
  return residualScatter;
}

const largestChange = (before: Float64Array, after: Float64Array): number =>
  before.reduce((largest, value, i) => Math.max(largest, Math.abs(after[i] - value)), 0);

/** @param columns - NaN where missing. Each must have two different values. */
export function emMoments(columns: readonly Float64Array[], progress: ProgressOptions = {}): EmMoments {
  const size = columns.length;
  const kept = rowsWhere(columns[0].length, (row) => columns.some((values) => !Number.isNaN(values[row])));
  const seen = columns.map(observedValues);
  const origins = seen.map((values) => mean(values));
  const scales = seen.map(standardDeviation);
  const standard = columns.map((values, j) =>
    Float64Array.from(kept, (row) => (values[row] - origins[j]) / scales[j]),
  );
  const patterns = missingPatterns(standard);

  let means: Float64Array = new Float64Array(size);
  let covariance = identityMatrix(size);
  let status: EmMoments["status"] = "out-of-iterations";
  for (let iteration = 0; iteration < MAX_ITERATIONS && status === "out-of-iterations"; iteration++) {
    reportProgress(progress, "missing cells", iteration, MAX_ITERATIONS);
    const residualScatter = imputeInPlace(standard, patterns, means, covariance);
    if (!residualScatter) {
      status = "singular";
      break;
    }
    const nextMeans = Float64Array.from(standard, (values) => mean(values));
    const next = crossProducts(standard, nextMeans);
    for (let i = 0; i < next.length; i++) next[i] = (next[i] + residualScatter[i]) / kept.length;
    if (Math.max(largestChange(means, nextMeans), largestChange(covariance, next)) < TOLERANCE)
      status = "converged";
    [means, covariance] = [nextMeans, next];
  }
  return {
    rows: kept.length,
    means: means.map((value, j) => origins[j] + scales[j] * value),
    covariance: covariance.map((value, i) => value * (scales[Math.floor(i / size)] * scales[i % size])),
    status,
  };
}
