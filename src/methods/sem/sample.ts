import { CausalError } from "../../core/error.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { covarianceOf } from "../../numeric/covariance.ts";
import { gather } from "../../numeric/grouping.ts";
import { findDependencies } from "../../numeric/linalg/cholesky.ts";
import { emMoments, hasMissing, observedValues } from "../../numeric/missing.ts";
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
export interface SampleMoments {
  readonly rows: number;
  readonly means: Float64Array;
  readonly covariance: Float64Array;
}

export interface Sample extends GroupRows, SampleMoments {
  readonly hasGaps: boolean;
}

export const inGroup = (label: string | null): string => (label === null ? "" : ` in group ${quote(label)}`);

export function pickRows({ label, columns, clusters }: GroupRows, rows: Int32Array): GroupRows {
  return {
    label,
    columns: columns.map((values) => gather(values, rows)),
    clusters: clusters && rows.map((row) => clusters[row]),
  };
}

export function toLikelihoodMoments({ rows, means, covariance }: SampleMoments): SampleMoments {
  const scaled = new Float64Array(covariance.length);
  for (let i = 0; i < scaled.length; i++) scaled[i] = covariance[i] * ((rows - 1) / rows);
  return { rows, means, covariance: scaled };
}

function checkEnoughRows(rows: number, names: readonly string[], label: string | null): void {
  if (rows > names.length) return;
  const needs = `A model of ${counted(names.length, "observed variable")} needs at least ${names.length + 1} rows`;
  throw new CausalError(
    "too-few-rows",
    `${needs}${inGroup(label)}, got ${rows}. Add rows, or use fewer variables.`,
  );
}

export function refuseConstant(name: string, label: string | null): never {
  const message = `Column ${quote(name)} never varies${inGroup(label)}. Leave it out of the model.`;
  throw new CausalError("constant-column", message);
}

/** The variance of a variance is a fourth power, which must neither overflow nor vanish. */
function checkMagnitudes(covariance: Float64Array, names: readonly string[]): void {
  const isExtreme = (variance: number) => variance !== 0 && !(variance > 1e-100 && variance < 1e100);
  const name = names.find((_, j) => isExtreme(covariance[j * (names.length + 1)]));
  if (name === undefined) return;
  const message = `The standard deviation of ${quote(name)} must lie between 1e-50 and 1e50. Change its units.`;
  throw new CausalError("limit-exceeded", message);
}

export function checkMoments(
  { rows, covariance }: SampleMoments,
  names: readonly string[],
  label: string | null,
): void {
  checkEnoughRows(rows, names, label);
  checkMagnitudes(covariance, names);
  const [dependency] = findDependencies(covariance, names.length);
  if (!dependency) return;
  const { column, on } = dependency;
  if (on.length === 0) refuseConstant(names[column], label);
  const others = quoteAll(on.map((index) => names[index]));
  const message = `${quote(names[column])} is an exact function of ${others}${inGroup(label)}. Leave one of them out.`;
  throw new CausalError("dependent-columns", message);
}

/** The moments of the saturated model, with cells missing at random. */
function momentsWithGaps({ columns, label }: GroupRows, names: readonly string[]): SampleMoments {
  checkEnoughRows(columns[0].length, names, label);
  for (const [index, values] of columns.entries()) {
    const [least, greatest] = extent(values);
    if (!(least < greatest)) refuseConstant(names[index], label);
  }
  const moments = emMoments(columns);
  if (moments.status === "converged") return moments;
  const counts = columns.map((values) => observedValues(values).length);
  const fewest = Math.min(...counts);
  const thinnest = quote(names[counts.indexOf(fewest)]);
  if (fewest <= names.length) {
    const problem = `${thinnest} has a value in only ${counted(fewest, "row")}${inGroup(label)}`;
    throw new CausalError(
      "too-few-rows",
      `${problem}, too few to relate it to ${names.length - 1} other variables. Leave it out.`,
    );
  }
  checkMoments(moments, names, label);
  const problem = `Too many cells are missing${inGroup(label)} to estimate the covariances`;
  throw new CausalError(
    "not-converged",
    `${problem}. Leave out the columns with most gaps, starting with ${thinnest}.`,
  );
}

export function summarizeRows(group: GroupRows, names: readonly string[]): Sample {
  const { label, columns, clusters } = group;
  const hasGaps = columns.some(hasMissing);
  const moments = hasGaps ? momentsWithGaps(group, names) : toLikelihoodMoments(covarianceOf(columns));
  checkMoments(moments, names, label);
  return {
    label,
    columns,
    clusters,
    hasGaps,
    rows: moments.rows,
    means: moments.means,
    covariance: moments.covariance,
  };
}

export const countRows = (samples: readonly { rows: number }[]): number =>
  samples.reduce((sum, { rows }) => sum + rows, 0);
