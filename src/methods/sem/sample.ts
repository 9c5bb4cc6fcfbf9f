// Each group's rows, and their moments.

import { CausalError } from "../../core/error.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { counted, quote } from "../../core/wording.ts";
import { checkIndependent } from "../../model/fitted.ts";
import { refuseConstant } from "../../model/frame.ts";
import { type ColumnMoments, covarianceOf } from "../../numeric/covariance.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { findDependencies, submatrix } from "../../numeric/linalg/cholesky.ts";
import { emMoments, hasMissing, observedPairCounts, observedValues } from "../../numeric/missing.ts";
import { extent } from "../../numeric/summary.ts";

/** One group's rows, in the order of the model's observed variables. */
export interface GroupRows {
  readonly label: string | null;
  /** NaN where missing. Empty if only moments were given. */
  readonly columns: readonly Float64Array[];
  /** Each row's cluster, numbered across all groups. */
  readonly clusters: Int32Array | null;
}

/** Maximum-likelihood moments: the covariance divides by `rows`. */

export interface GroupSample extends GroupRows, ColumnMoments {
  readonly hasGaps: boolean;
}

export const inGroup = (label: string | null): string => (label === null ? "" : ` in group ${quote(label)}`);

export function pickRows({ label, columns, clusters }: GroupRows, rows: Int32Array): GroupRows {
  const picked = columns.map((values) => gather(values, rows));
  return { label, columns: picked, clusters: clusters && rows.map((row) => clusters[row]) };
}

export function toLikelihoodMoments({ rows, means, covariance }: ColumnMoments): ColumnMoments {
  const scaled = new Float64Array(covariance.length);
  for (let i = 0; i < scaled.length; i++) scaled[i] = covariance[i] * ((rows - 1) / rows);
  return { rows, means, covariance: scaled };
}

function checkEnoughRows(rows: number, names: readonly string[], label: string | null): void {
  if (rows > names.length) return;
  const needs = `A model of ${counted(names.length, "observed variable")} needs at least ${names.length + 1} rows`;
  const message = `${needs}${inGroup(label)}, got ${rows}. Add rows, or use fewer variables.`;
  throw new CausalError("too-few-rows", message);
}

/** The variance of a variance is a fourth power, which must neither overflow nor vanish. */
function checkMagnitudes(covariance: Float64Array, names: readonly string[]): void {
  const isExtreme = (variance: number) => variance !== 0 && !(variance > 1e-100 && variance < 1e100);
  const name = names.find((_, j) => isExtreme(covariance[j * (names.length + 1)]));
  if (name === undefined) return;
  const message = `The standard deviation of ${quote(name)} must lie between 1e-50 and 1e50. Change its units.`;
  throw new CausalError("limit-exceeded", message);
}

export function checkMoments(moments: ColumnMoments, names: readonly string[], label: string | null): void {
  const { rows, covariance } = moments;
  checkEnoughRows(rows, names, label);
  checkMagnitudes(covariance, names);
  checkIndependent(findDependencies(covariance, names.length), names, inGroup(label));
}

/** The moments of the saturated model, with cells missing at random. */
function momentsWithGaps(
  { columns, label }: GroupRows,
  names: readonly string[],
  progress?: ProgressOptions,
): ColumnMoments {
  checkEnoughRows(columns[0].length, names, label);
  for (const [index, values] of columns.entries()) {
    const [least, greatest] = extent(values);
    if (!(least < greatest)) refuseConstant(names[index], inGroup(label));
  }
  const moments = emMoments(columns, progress);
  if (moments.status === "converged") return moments;
  const counts = columns.map((values) => observedValues(values).length);
  const fewest = Math.min(...counts);
  const thinnest = quote(names[counts.indexOf(fewest)]);
  if (fewest <= names.length) {
    const problem = `${thinnest} has a value in only ${counted(fewest, "row")}${inGroup(label)}`;
    const message = `${problem}, too few to relate it to ${names.length - 1} other variables. Leave it out.`;
    throw new CausalError("too-few-rows", message);
  }
  checkMoments(moments, names, label);
  const problem = `Too many cells are missing${inGroup(label)} to estimate the covariances`;
  const message = `${problem}. Leave out the columns with most gaps, starting with ${thinnest}.`;
  throw new CausalError("not-converged", message);
}

export function summarizeRows(
  group: GroupRows,
  names: readonly string[],
  progress?: ProgressOptions,
): GroupSample {
  const { label, columns, clusters } = group;
  const hasGaps = columns.some(hasMissing);
  const moments = hasGaps
    ? momentsWithGaps(group, names, progress)
    : toLikelihoodMoments(covarianceOf(columns));
  checkMoments(moments, names, label);
  const { rows, means, covariance } = moments;
  return { label, columns, clusters, hasGaps, rows, means, covariance };
}

export const countRows = (samples: readonly { rows: number }[]): number =>
  samples.reduce((sum, { rows }) => sum + rows, 0);

/** The sample of some variables alone, in the rows that have any of them. */
export function marginalSample(
  sample: GroupSample,
  variables: readonly number[],
  names: readonly string[],
  progress: ProgressOptions,
): GroupSample {
  const { label, rows, hasGaps, clusters } = sample;
  const columns = sample.columns.length > 0 ? variables.map((j) => sample.columns[j]) : [];
  if (!hasGaps || !columns.some(hasMissing)) {
    const covariance = submatrix(sample.covariance, sample.means.length, variables);
    return {
      label,
      columns,
      clusters,
      hasGaps: false,
      rows,
      means: gather(sample.means, variables),
      covariance,
    };
  }
  const kept = rowsWhere(rows, (row) => columns.some((values) => !Number.isNaN(values[row])));
  const ownNames = variables.map((j) => names[j]);
  return summarizeRows(pickRows({ label, columns, clusters }, kept), ownNames, progress);
}

/** The pairs of variables that no row has together, whose covariance the data says nothing about. */
export function unseenPairs({ columns, hasGaps }: GroupSample): [number, number][] {
  const pairs: [number, number][] = [];
  if (!hasGaps) return pairs;
  const counts = observedPairCounts(columns);
  for (let i = 0; i < columns.length; i++) {
    for (let j = 0; j < i; j++) if (counts[i * columns.length + j] === 0) pairs.push([j, i]);
  }
  return pairs;
}

/** The usual G / (G - 1) for G clusters. */
export const clusterFactor = (clusters: number | null): number =>
  clusters === null ? 1 : clusters / (clusters - 1);
