import { CausalError } from "../core/error.ts";
import { checkDistinct, indexOfName } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { checkChoice, checkNames, checkNumber, checkOptions, isRecord } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { semidefiniteCholesky, submatrix } from "../numeric/cholesky.ts";
import { type ColumnMoments, covarianceOf } from "../numeric/covariance.ts";
import { toArrays } from "../numeric/matrix.ts";
import { keepComplete } from "./missing.ts";
import { fullInformationMoments } from "./moments-missing.ts";
import { columnNames, numbersOf } from "./read.ts";
import type { Data } from "./types.ts";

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

export interface MomentsOptions {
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

export function isMoments(value: unknown): value is Moments {
  return isRecord(value) && value.kind === "moments";
}

function refuse(problem: string): never {
  throw new CausalError("malformed-data", problem);
}

function readFinite(
  values: ArrayLike<number>,
  length: number,
  label: string,
  out: Float64Array,
  at = 0,
): void {
  if (values?.length !== length) refuse(`${label} must have ${length} entries, one per name.`);
  for (let j = 0; j < length; j++) {
    if (!Number.isFinite(values[j]))
      refuse(`${label}[${j}] must be a finite number, got ${quote(values[j])}.`);
    out[at + j] = values[j];
  }
}

/** Evens out rounding between the two triangles, and refuses more than that. */
function symmetrize(covariance: Float64Array, names: readonly string[]): void {
  const size = names.length;
  for (let i = 0; i < size; i++) {
    if (covariance[i * size + i] < 0) refuse(`The variance of ${quote(names[i])} is negative.`);
    for (let j = 0; j < i; j++) {
      const [lower, upper] = [covariance[i * size + j], covariance[j * size + i]];
      if (Math.abs(lower - upper) > 1e-8 * Math.sqrt(covariance[i * size + i] * covariance[j * size + j])) {
        refuse(
          `The covariance of ${quote(names[i])} and ${quote(names[j])} is given as both ${lower} and ${upper}.`,
        );
      }
      covariance[i * size + j] = (lower + upper) / 2;
      covariance[j * size + i] = (lower + upper) / 2;
    }
  }
}

function pack(input: MomentsInput): PackedMoments {
  const names = [...checkNames("names", input.names)];
  checkDistinct(names, "names");
  const size = names.length;
  const rows = checkNumber("rows", input.rows, { above: 1 });
  if (input.covariance?.length !== size) refuse(`covariance must have ${size} rows, one per name.`);
  const covariance = new Float64Array(size * size);
  for (let i = 0; i < size; i++)
    readFinite(input.covariance[i], size, `covariance[${i}]`, covariance, i * size);
  symmetrize(covariance, names);
  const means = new Float64Array(size);
  if (input.means) readFinite(input.means, size, "means", means);
  return { names, rows, means, hasMeans: Boolean(input.means), covariance, notes: [] };
}

export function unpackMoments(packed: PackedMoments): Moments {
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

/** Whether some data could have this covariance matrix. Singular ones pass: their users name the columns at fault. */
function isSemidefinite({ names, covariance }: PackedMoments): boolean {
  return semidefiniteCholesky(covariance, names.length) !== null;
}

/**
 * Moments from a published or stored covariance matrix.
 * @throws CausalError `malformed-data` if the matrix is asymmetric or indefinite.
 */
export function createMoments(input: MomentsInput): Moments {
  checkOptions("createMoments", input, ["names", "covariance", "rows", "means"]);
  const packed = pack(input);
  if (!isSemidefinite(packed)) {
    refuse(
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
): PackedMoments {
  checkChoice("missing", missing, ["error", "drop", "ml"]);
  if (isMoments(data)) return selectMoments(data, names);
  const wanted = names ?? columnNames(data);
  checkDistinct(wanted, "the columns");
  if (missing === "ml") return { names: wanted, hasMeans: true, ...fullInformationMoments(data, wanted) };
  const { table, notes } = keepComplete(data, wanted, missing);
  if (table.rows < 2) throw new CausalError("too-few-rows", `A covariance needs 2 rows, got ${table.rows}.`);
  const columns = table.columns.map((column, index) => numbersOf(column, wanted[index]));
  return { names: wanted, hasMeans: true, notes, ...covarianceOf(columns) };
}

/** Means and covariances of numeric columns. Every Gaussian method takes them in place of the rows. */
export function moments(data: Data, options: MomentsOptions = {}): Moments {
  checkOptions("moments", options, ["columns", "missing"]);
  const names = options.columns && checkNames("columns", options.columns);
  return unpackMoments(readMoments(data, { names, missing: options.missing }));
}
