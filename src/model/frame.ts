// From named columns to a model matrix, for the rows that a model is fitted on and for new ones.

import { CausalError } from "../core/error.ts";
import { suggestName } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { andThen, arrayOf, aText, objectWith, oneOf, type Schema } from "../core/schema.ts";
import { quote } from "../core/wording.ts";
import { findLookalikes } from "../data/table/labels.ts";
import { checkMeanRows } from "../data/table/mean-rows.ts";
import { keepComplete, listCompleteRows } from "../data/table/missing.ts";
import { LARGEST_SIZE, MISSING_MARK, parseWrittenNumber } from "../data/table/number-text.ts";
import { readColumn, readLabels, readNumbers } from "../data/table/read.ts";
import type { Data, NumberColumn, Table } from "../data/table/types.ts";
import { clamp, extent } from "../numeric/summary.ts";
import { mainTerms, type Term, type TermSource, termColumn, termLabel, variablesOf } from "./terms.ts";

/** How one named column enters a model. A category's first level is its baseline. */
export type Coding =
  | { readonly name: string; readonly type: "number" }
  | { readonly name: string; readonly type: "category"; readonly levels: readonly string[] };

/** Columns without an intercept. */
export interface ModelMatrix {
  /** Each column's `termLabel`. */
  readonly names: string[];
  /** The column of the data that each comes from. */
  readonly sources: string[];
  /** Never write to these: a number column may be the caller's own. A missing cell is NaN. */
  readonly columns: Float64Array[];
}

export const MOST_LEVELS = 500;

export function aCoding(): Schema {
  return andThen<Coding>(objectWith({ name: aText(), type: oneOf("number", "category") }), ({ type }) =>
    objectWith(type === "category" ? { levels: arrayOf(aText()) } : {}),
  );
}

/** `where` narrows the rows, as in " in group 2". */
export function refuseConstant(name: string, where = ""): never {
  throw new CausalError(
    "constant-column",
    `Column ${quote(name)} never varies in the rows used${where}. Leave it out.`,
  );
}

export function checkVaries(values: Float64Array, name: string): void {
  const [min, max] = extent(values);
  if (min === max) refuseConstant(name);
}

export function isZeroOne(values: Float64Array): boolean {
  // One test of a product, because a test for 0 would be mispredicted half of the time.
  for (let row = 0; row < values.length; row++) if (values[row] * (1 - values[row]) !== 0) return false;
  return true;
}

/** Whole numbers that recur, and take over two values: with two, a slope and levels are one model. */
function mayBeCodes({ values }: NumberColumn): boolean {
  const distinct = [...new Set(values)].filter((value) => !Number.isNaN(value));
  return distinct.length > 2 && 2 * distinct.length <= values.length && distinct.every(Number.isInteger);
}

function learnCoding(data: Data, name: string): Coding {
  const column = readColumn(data, name);
  const lookalikes = findLookalikes(column);
  if (lookalikes) {
    throw new CausalError(
      "ambiguous-data",
      `Column ${quote(name)} has ${lookalikes.join(" and ")}, which may be one number or two labels. Read it with types: { ${quote(name)}: "number" } or "category".`,
    );
  }
  const { type } = column;
  if (type === "number" && column.wasText && mayBeCodes(column)) {
    throw new CausalError(
      "ambiguous-data",
      `Column ${quote(name)} has whole numbers as text, beside columns of real numbers, so they may be labels. Pass the data through createTable with types: { ${quote(name)}: "category" } or "number".`,
    );
  }
  if (type === "number" || type === "boolean") return { name, type: "number" };
  if (type === "time") {
    throw new CausalError(
      "wrong-type",
      `Column ${quote(name)} holds times, which a model cannot use. Turn it into a number, such as days since the start.`,
    );
  }
  const { levels } = readLabels(data, name);
  if (levels.length > MOST_LEVELS) {
    throw new CausalError(
      "limit-exceeded",
      `Column ${quote(name)} has ${levels.length} levels, and a model takes at most ${MOST_LEVELS}. Merge levels, or leave it out if it is an id.`,
    );
  }
  return { name, type: "category", levels: [...levels] };
}

/** Numbers and booleans stay as they are; labels become categories with the levels that occur. */
export function learnCodings(data: Data, names: readonly string[]): Coding[] {
  return names.map((name) => learnCoding(data, name));
}

/** What a level that the model has not seen does: it is refused, or counts as a missing cell. */
export type Unseen = "error" | "missing";

function refuseUnseen(name: string, level: string, levels: readonly string[]): never {
  throw new CausalError(
    "unknown-level",
    `Column ${quote(name)} has the level ${quote(level)}, which the model has not seen. ${suggestName(level, levels)}`,
  );
}

/** Each row's position among the fitted `levels`, or -1 for a missing cell. */
export function codeLevels(
  data: Data,
  name: string,
  levels: readonly string[],
  unseen: Unseen = "error",
): Int32Array {
  const labels = readLabels(data, name);
  const positions = new Map(levels.map((level, position) => [level, position]));
  const recoded = labels.levels.map((level) => {
    const position = positions.get(level);
    return position ?? (unseen === "missing" ? -1 : refuseUnseen(name, level, levels));
  });
  return labels.codes.map((code) => (code < 0 ? -1 : recoded[code]));
}

/** Reads `data` under fitted codings. */
export function termSource(data: Data, codings: readonly Coding[], unseen?: Unseen): TermSource {
  const levels = new Map(
    codings.map((coding) => [coding.name, coding.type === "category" ? coding.levels : []]),
  );
  const levelsOf = (name: string) => levels.get(name) ?? [];
  const codes = new Map<string, Int32Array>();
  return {
    levelsOf,
    numbersOf: (name) => readNumbers(data, name),
    codesOf(name) {
      const found = codes.get(name) ?? codeLevels(data, name, levelsOf(name), unseen);
      codes.set(name, found);
      return found;
    },
  };
}

export function modelMatrix(terms: readonly Term[], source: TermSource): ModelMatrix {
  return {
    names: terms.map(termLabel),
    sources: terms.map((term) => variablesOf(term).join(":")),
    columns: terms.map((term) => termColumn(term, source)),
  };
}

/** The main terms of each coding. */
export function termsOfCodings(codings: readonly Coding[], everyLevel = false): Term[] {
  return codings.flatMap((coding) =>
    mainTerms(coding.name, { levelsOf: () => (coding.type === "category" ? coding.levels : []) }, everyLevel),
  );
}

/** The matrix of the codings' main terms. Shrinkage wants `everyLevel`, so as not to favor the baseline. */
export function codeColumns(
  data: Data,
  codings: readonly Coding[],
  { everyLevel, unseen }: { readonly everyLevel?: boolean; readonly unseen?: Unseen } = {},
): ModelMatrix {
  const source = termSource(data, codings, unseen);
  // A category of one level has no term, but its cells are checked all the same.
  for (const coding of codings) if (coding.type === "category") source.codesOf(coding.name);
  return modelMatrix(termsOfCodings(codings, everyLevel), source);
}

/** One cell as `codeColumns` codes it, NaN if it is missing. Live use needs no table reader this way. */
export function codeCell(cell: unknown, coding: Coding): number[] {
  const text = cell === null || cell === undefined || Number.isNaN(cell) ? "" : String(cell);
  const trimmed = text.trim();
  if (coding.type === "category") {
    const { name, levels } = coding;
    if (trimmed === "") return levels.slice(1).map(() => Number.NaN);
    if (!levels.includes(text)) refuseUnseen(name, text, levels);
    return levels.slice(1).map((level) => Number(level === text));
  }
  if (MISSING_MARK.test(trimmed)) return [Number.NaN];
  if (/^(?:true|false)$/i.test(trimmed)) return [Number(/^t/i.test(trimmed))];
  // A lone cell cannot show whether its comma is a decimal mark.
  const value = trimmed.includes(",") ? Number.NaN : parseWrittenNumber(trimmed, ".");
  if (Math.abs(value) <= LARGEST_SIZE) return [value];
  throw new CausalError(
    typeof cell === "number" ? "invalid-value" : "wrong-type",
    `Column ${quote(coding.name)} must hold a number of at most ${LARGEST_SIZE}, but has ${quote(cell)}. Correct it.`,
  );
}

/** The rows in which none of a model matrix's columns is NaN. */
export function completeRows(columns: readonly Float64Array[]): Int32Array {
  const typed = columns.map((values) => ({ type: "number" as const, values }));
  return listCompleteRows(typed, columns[0].length);
}

export interface ModelFrame {
  /** The columns in use, in the rows where all of them have a value. */
  readonly table: Table;
  /** The position in the data of each of those rows. */
  readonly kept: Int32Array;
  readonly codings: Coding[];
  readonly notes: Note[];
  /** The matrix of some of the predictors' main terms; by default, of all. */
  matrixOf(names?: readonly string[]): ModelMatrix;
}

/**
 * Picks the complete rows and learns how to code the predictors. A category needs two levels in those rows.
 * @param others - Columns that must be complete but are not coded, such as the outcome and the clusters.
 */
export function modelFrame(
  data: Data,
  predictors: readonly string[],
  {
    others = [],
    missing = "error",
  }: { readonly others?: readonly string[]; readonly missing?: "error" | "drop" } = {},
): ModelFrame {
  checkMeanRows(data, [...others, ...predictors]);
  const { table, kept, notes } = keepComplete(data, [...others, ...predictors], missing);
  const codings = learnCodings(table, predictors);
  for (const coding of codings)
    if (coding.type === "category" && coding.levels.length < 2) refuseConstant(coding.name);
  const matrixOf = (names = predictors) =>
    codeColumns(
      table,
      names.map((name) => codings[predictors.indexOf(name)]),
    );
  return { table, kept, codings, notes, matrixOf };
}

/** A column as a forecast reads it: held to the range that it had in the fit, centered, and average where missing. */
export function centerWithin(
  values: Float64Array,
  center: number,
  [min, max]: readonly [number, number],
): Float64Array {
  return values.map((value) => (Number.isNaN(value) ? 0 : clamp(value, min, max) - center));
}
