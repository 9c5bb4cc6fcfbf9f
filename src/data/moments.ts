// Means and covariances: from rows, as given, or merged from parts.

import { CausalError } from "../core/error.ts";
import { checkDistinct, indexOfName } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { formatCount } from "../core/number-format.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../core/progress.ts";
import {
  aNameList,
  aNumber,
  anInput,
  checkValue,
  isRecord,
  optional,
  orNothing,
  parseOptions,
} from "../core/schema.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { type ColumnMoments, covarianceOf } from "../numeric/covariance.ts";
import { semidefiniteCholesky, submatrix } from "../numeric/linalg/cholesky.ts";
import { toArrays } from "../numeric/linalg/matrix.ts";
import { emMoments, hasMissing, observedPairCounts } from "../numeric/missing.ts";
import { extent } from "../numeric/summary.ts";
import { checkNotCopied } from "./table/copies.ts";
import { checkMeanRows } from "./table/mean-rows.ts";
import { aMissingPolicy, checkHasRows, keepComplete, missingField } from "./table/missing.ts";
import { columnNames, numbersOf, openSource, readFrom, refuseData } from "./table/read.ts";
import type { Data } from "./table/types.ts";

/** All that a Gaussian method needs to know of the rows. */
export interface Moments {
  readonly kind: "moments";
  readonly names: readonly string[];
  /** Null if they were not given. */
  readonly means: readonly number[] | null;
  /** With divisor `rows - 1`. */
  readonly covariance: readonly (readonly number[])[];
  readonly rows: number;
  /** Where cells were missing under `"ml"`: the fewest rows that any two columns share. Tests and scores count only these. */
  readonly sharedRows?: number;
  readonly notes: readonly Note[];
}

export interface MomentsOptions extends ProgressOptions {
  /** The columns to use. Default: all. */
  readonly columns?: readonly string[];
  /** `"drop"` leaves out incomplete rows; `"ml"` uses every cell, by full-information likelihood. Default `"error"`. */
  readonly missing?: "error" | "drop" | "ml";
}

export interface MomentsInput {
  readonly names: readonly string[];
  /** With divisor `rows - 1`. A correlation matrix will do. */
  readonly covariance: readonly ArrayLike<number>[];
  readonly rows: number;
  readonly means?: ArrayLike<number> | null;
}

/** Moments as the methods compute on them. The means are zeros unless `hasMeans`. */
export interface PackedMoments extends ColumnMoments {
  readonly names: readonly string[];
  readonly hasMeans: boolean;
  readonly notes: readonly Note[];
  readonly sharedRows?: number;
}

export interface FullInformationMoments extends ColumnMoments {
  readonly notes: Note[];
  /** The fewest rows that any two columns share, if a cell is missing. */
  readonly sharedRows?: number;
}

const FEWEST_SHARED_ROWS = 3;

function checkVarying(values: Float64Array, name: string): void {
  const [min, max] = extent(values);
  if (min === max)
    throw new CausalError("constant-column", `Column ${quote(name)} never varies. Leave it out.`);
}

function checkCoverage(names: readonly string[], pairCounts: Float64Array): void {
  for (let i = 0; i < names.length; i++) {
    for (let j = i; j >= 0; j--) {
      const shared = pairCounts[i * names.length + j];
      if (shared >= FEWEST_SHARED_ROWS) continue;
      throw new CausalError(
        "too-few-rows",
        `Only ${shared} rows have a value for ${quoteAll([...new Set([names[j], names[i]])])}, too few for a covariance. Leave one out.`,
      );
    }
  }
}

/** Full-information moments of columns in which NaN is missing, with divisor `rows - 1`. If any has gaps, all must vary. */
export function fullInformationMomentsOf(
  columns: readonly Float64Array[],
  names: readonly string[],
  progress?: ProgressOptions,
): FullInformationMoments {
  const gapped = names.filter((_, index) => hasMissing(columns[index]));
  if (gapped.length === 0 && columns[0]?.length > 1)
    return { ...covarianceOf(columns, undefined, progress), notes: [] };
  const pairCounts = observedPairCounts(columns);
  checkCoverage(names, pairCounts);
  const { rows, means, covariance, status } = emMoments(columns, progress);
  if (status !== "converged") {
    const cause =
      status === "singular"
        ? "some columns determine another in the rows that have them"
        : "too many cells are missing";
    throw new CausalError(
      status === "singular" ? "dependent-columns" : "not-converged",
      `Cannot estimate the covariances: ${cause}. Leave out some of ${quoteAll(gapped)}.`,
    );
  }
  const message = `Cells of ${quoteAll(gapped)} are taken to be missing at random; ${formatCount(rows)} of ${formatCount(columns[0].length)} rows have a value.`;
  return {
    rows,
    means,
    covariance: covariance.map((value) => (value * rows) / (rows - 1)),
    sharedRows: extent(pairCounts)[0],
    notes: [{ code: "missing-at-random", message }],
  };
}

export function isMoments(value: unknown): value is Moments {
  return isRecord(value) && value.kind === "moments";
}

function readFinite(values: ArrayLike<number>, length: number, label: string, out: Float64Array): void {
  if (values?.length !== length) refuseData(`${label} must have ${length} entries, one per name.`);
  for (let j = 0; j < length; j++) {
    if (!Number.isFinite(values[j]))
      refuseData(`${label}[${j}] must be a finite number, got ${quote(values[j])}.`);
    out[j] = values[j];
  }
}

/** Evens out rounding between the two triangles, and refuses more than that. */
function symmetrize(covariance: Float64Array, names: readonly string[]): void {
  const size = names.length;
  for (let i = 0; i < size; i++) {
    if (covariance[i * size + i] < 0) refuseData(`The variance of ${quote(names[i])} is negative.`);
    for (let j = 0; j < i; j++) {
      const [lower, upper] = [covariance[i * size + j], covariance[j * size + i]];
      if (Math.abs(lower - upper) > 1e-8 * Math.sqrt(covariance[i * size + i] * covariance[j * size + j])) {
        refuseData(
          `The covariance of ${quote(names[i])} and ${quote(names[j])} is given as both ${lower} and ${upper}.`,
        );
      }
      covariance[i * size + j] = (lower + upper) / 2;
      covariance[j * size + i] = (lower + upper) / 2;
    }
  }
}

function pack(input: MomentsInput): PackedMoments {
  const names = [...checkValue("names", input.names, aNameList())];
  checkDistinct(names, "names");
  const size = names.length;
  const rows = checkValue("rows", input.rows, aNumber({ above: 1 }));
  if (input.covariance?.length !== size) refuseData(`covariance must have ${size} rows, one per name.`);
  const covariance = new Float64Array(size * size);
  for (let i = 0; i < size; i++)
    readFinite(input.covariance[i], size, `covariance[${i}]`, covariance.subarray(i * size));
  symmetrize(covariance, names);
  const means = new Float64Array(size);
  if (input.means) readFinite(input.means, size, "means", means);
  return { names, rows, means, hasMeans: Boolean(input.means), covariance, notes: [] };
}

function unpackMoments(packed: PackedMoments): Moments {
  const { names, rows, sharedRows, means, hasMeans, covariance, notes } = packed;
  const size = names.length;
  return {
    kind: "moments",
    names: [...names],
    means: hasMeans ? [...means] : null,
    covariance: toArrays(covariance, size, size),
    rows,
    ...(sharedRows === undefined ? {} : { sharedRows }),
    notes,
  };
}

/**
 * Makes moments from a published or stored covariance matrix, so that it can be searched or fitted.
 *
 * @throws CausalError `malformed-data` if the matrix is asymmetric or indefinite.
 * @example
 * ```ts
 * createMoments({ names: ["posts", "exam"], covariance: [[1, 0.4], [0.4, 1]], rows: 815 });
 * ```
 */
export function createMoments(input: MomentsInput): Moments {
  parseOptions("createMoments", input, {
    names: aNameList(),
    covariance: anInput(),
    rows: aNumber({ above: 1 }),
    means: orNothing(anInput()),
  });
  const packed = pack(input);
  // Singular matrices pass: their users name the columns at fault.
  if (!semidefiniteCholesky(packed.covariance, packed.names.length)) {
    refuseData(
      "The covariance matrix is indefinite, so no data can have it. Look for a typo, or for pairwise deletion.",
    );
  }
  return unpackMoments(packed);
}

/** The named columns (default: all) of moments, checked. */
export function selectMoments(given: Moments, names: readonly string[] | undefined): PackedMoments {
  const all = { ...pack(given), sharedRows: given.sharedRows, notes: given.notes ?? [] };
  if (!names) return all;
  const indices = names.map((name) => indexOfName(name, all.names, "column", "unknown-column"));
  const means = Float64Array.from(indices, (index) => all.means[index]);
  return { ...all, names, means, covariance: submatrix(all.covariance, all.names.length, indices) };
}

/** The moments of the named columns (default: all), from rows or from moments. */
export function readMoments(
  data: Data | Moments,
  { names, missing = "error" }: { names?: readonly string[]; missing?: MomentsOptions["missing"] } = {},
  progress: ProgressOptions = {},
): PackedMoments {
  checkValue("missing", missing, aMissingPolicy("ml"));
  if (isMoments(data)) return selectMoments(data, names);
  const wanted = names ?? columnNames(data);
  checkDistinct(wanted, "the columns");
  if (missing === "ml") {
    const source = openSource(data);
    checkHasRows(source.rows);
    checkNotCopied(data);
    const columns = wanted.map((name, done) => {
      reportProgress(progress, "columns", done, wanted.length);
      return numbersOf(readFrom(source, name), name);
    });
    if (source.rows < 2 || columns.some(hasMissing))
      for (const [j, values] of columns.entries()) checkVarying(values, wanted[j]);
    return { names: wanted, hasMeans: true, ...fullInformationMomentsOf(columns, wanted, progress) };
  }
  const { table, notes } = keepComplete(data, wanted, missing);
  checkNotCopied(data, table.columns);
  if (table.rows < 2) throw new CausalError("too-few-rows", `A covariance needs 2 rows, got ${table.rows}.`);
  const columns = table.columns.map((column, index) => numbersOf(column, wanted[index]));
  return { names: wanted, hasMeans: true, notes, ...covarianceOf(columns, undefined, progress) };
}

/**
 * Computes the means and covariances of numeric columns. Every Gaussian method takes them in place of the rows.
 *
 * @example
 * ```ts
 * const graph = pc(moments(data, { columns: ["gpa", "posts", "exam"], missing: "drop" })).graph;
 * ```
 */
export function moments(data: Data, options: MomentsOptions = {}): Moments {
  const { columns, missing } = parseOptions("moments", options, {
    columns: optional(aNameList()),
    ...missingField("ml"),
    ...progressFields(),
  });
  const packed = readMoments(data, { names: columns, missing }, options);
  checkMeanRows(data, packed.names);
  return unpackMoments(packed);
}

/**
 * The sample size of tests, scores and errors. For moments of incomplete rows it is the fewest that any two columns
 * share: counting every row would overstate what is known about a pair that is seldom seen together.
 */
export function countedRows({ rows, sharedRows = rows }: Pick<PackedMoments, "rows" | "sharedRows">): number {
  return checkValue("The moments' sharedRows", sharedRows, aNumber({ above: 1, atMost: rows }));
}

/** Moments for standard errors, with a note if they count fewer rows than they were made from. */
export function readCountedMoments(given: Moments, names: readonly string[]): PackedMoments {
  const moments = selectMoments(given, names);
  if (moments.sharedRows === undefined) return moments;
  const rows = countedRows(moments);
  const message = `Errors and tests count ${formatCount(rows)} of the ${formatCount(moments.rows)} rows: the fewest that any two columns of the moments share. Pass the rows to use more.`;
  return { ...moments, rows, notes: [...moments.notes, { code: "shared-rows", message }] };
}

/** A part, with its columns in the order of `names`. */
function readPart(part: Moments, index: number, names: readonly string[]): PackedMoments {
  const packed = readMoments(part);
  const odd = [...names, ...packed.names].find(
    (name) => !names.includes(name) || !packed.names.includes(name),
  );
  if (odd !== undefined) {
    throw new CausalError(
      "unknown-column",
      `Only one of parts 1 and ${index + 1} has the column ${quote(odd)}. Give every part ${quoteAll(names)}.`,
    );
  }
  if (!packed.hasMeans) {
    throw new CausalError(
      "malformed-data",
      `Part ${index + 1} has no means, so the variance between the parts is unknown. Give its means.`,
    );
  }
  return readMoments(part, { names });
}

/** The pooled means, summed as differences from the first part's so that a constant column stays exactly constant. */
function poolMeans(parts: readonly PackedMoments[], rows: number): Float64Array {
  return parts[0].means.map(
    (origin, i) =>
      origin + parts.reduce((shift, part) => shift + part.rows * (part.means[i] - origin), 0) / rows,
  );
}

/**
 * Pools the moments of several partitions or sites into those of all their rows, including the spread between their
 * means. The columns may come in any order; the result has the first part's. Parts estimated with `missing: "ml"` are
 * pooled as if they were complete.
 *
 * @throws CausalError `unknown-column` if the parts have different columns, `malformed-data` if one has no means.
 * @example
 * ```ts
 * const pooled = mergeMoments([moments(students), moments(data)]);
 * ```
 */
export function mergeMoments(parts: readonly Moments[]): Moments {
  if (!Array.isArray(parts as unknown) || parts.length === 0 || !Array.from(parts).every(isMoments))
    throw new CausalError("invalid-option", "mergeMoments takes an array of one or more Moments.");
  const { names } = readMoments(parts[0]);
  const packed = parts.map((part, index) => readPart(part, index, names));
  const size = names.length;
  const rows = packed.reduce((total, part) => total + part.rows, 0);
  const means = poolMeans(packed, rows);
  const covariance = new Float64Array(size * size);
  for (const part of packed) {
    const shifts = part.means.map((mean, i) => mean - means[i]);
    for (let i = 0; i < size; i++) {
      for (let j = 0; j < size; j++) {
        const products =
          (part.rows - 1) * part.covariance[i * size + j] + part.rows * (shifts[i] * shifts[j]);
        covariance[i * size + j] += products / (rows - 1);
      }
    }
  }
  const notes = packed.flatMap((part, index) =>
    part.notes.map((note) => ({ ...note, message: `Part ${index + 1}: ${note.message}` })),
  );
  const shared = packed.reduce((total, part) => total + (part.sharedRows ?? part.rows), 0);
  const sharedRows = shared < rows ? shared : undefined;
  return unpackMoments({ names, rows, sharedRows, means, hasMeans: true, covariance, notes });
}
