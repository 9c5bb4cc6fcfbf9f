// Columns as codes into a list of levels.

import { compareText } from "../../core/names.ts";
import { formatIsoTime } from "../time/iso.ts";
import { checkDistinctCount } from "./limits.ts";
import type { Column, NumberColumn, TimeColumn } from "./types.ts";

/** Each row's position in `levels`, or -1 where it is missing. */
export interface Labels {
  readonly codes: Int32Array;
  readonly levels: string[];
}

/** The code of `key`, which joins the dictionary if it is new. */
export function codeOf<T>(dictionary: Map<T, number>, key: T): number {
  const known = dictionary.get(key);
  if (known !== undefined) return known;
  checkDistinctCount(dictionary.size + 1);
  dictionary.set(key, dictionary.size);
  return dictionary.size - 1;
}

/** Each code's entry in `newCodes`, and -1 for -1. */
export function recode(
  codes: ArrayLike<number>,
  newCodes: Int32Array,
  into: Int32Array = new Int32Array(codes.length),
): Int32Array {
  for (let row = 0; row < codes.length; row++) into[row] = codes[row] < 0 ? -1 : newCodes[codes[row]];
  return into;
}

/** Gives each row the value of its level, and NaN for -1. */
export function expandLevels(codes: ArrayLike<number>, byLevel: ArrayLike<number>): Float64Array {
  const values = new Float64Array(codes.length);
  for (let row = 0; row < codes.length; row++)
    values[row] = codes[row] < 0 ? Number.NaN : byLevel[codes[row]];
  return values;
}

/** Renames levels, merging those that get one name. A level renamed to null becomes missing. */
export function relabel(
  { codes, levels }: { readonly codes: Int32Array; readonly levels: readonly string[] },
  rename: (level: string, code: number) => string | null,
): Labels {
  const renamed = levels.map(rename);
  if (renamed.every((level, code) => level === levels[code])) return { codes, levels: [...levels] };
  const dictionary = new Map<string, number>();
  const newCodes = Int32Array.from(renamed, (level) => (level === null ? -1 : codeOf(dictionary, level)));
  return { codes: recode(codes, newCodes), levels: [...dictionary.keys()] };
}

/** How many rows have each level. */
export function countLevels(codes: Int32Array, levelCount: number): Int32Array {
  const counts = new Int32Array(levelCount);
  for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) counts[codes[row]]++;
  return counts;
}

/** Keeps the levels in use, sorted: by value if all are numbers, else by code unit. */
function sortLabels(codes: Int32Array, levels: readonly string[]): Labels {
  const counts = countLevels(codes, levels.length);
  const used: number[] = [];
  for (let code = 0; code < levels.length; code++) if (counts[code] > 0) used.push(code);
  const byText = (a: number, b: number) => compareText(levels[a], levels[b]);
  if (used.every((code) => Number.isFinite(Number(levels[code])))) {
    const values = levels.map(Number);
    used.sort((a, b) => values[a] - values[b] || byText(a, b));
  } else used.sort(byText);
  const newCodes = new Int32Array(levels.length);
  for (let rank = 0; rank < used.length; rank++) newCodes[used[rank]] = rank;
  return { codes: recode(codes, newCodes), levels: used.map((c) => levels[c]) };
}

/** Codes whole numbers of a narrow range through a look-up array, with no hashing and no sorting. */
function labelWholeNumbers(values: Float64Array): Labels | undefined {
  const codes = new Int32Array(values.length);
  let largest = 0;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    const whole = value | 0;
    if (whole === value && whole >= 0) codes[row] = whole;
    else if (Number.isNaN(value)) codes[row] = -1;
    else return undefined;
    if (whole > largest) largest = whole;
  }
  if (largest > 4 * values.length + 1024) return undefined;
  const newCodes = countLevels(codes, largest + 1);
  const levels: string[] = [];
  for (let value = 0; value <= largest; value++) {
    if (newCodes[value] > 0) newCodes[value] = levels.push(String(value)) - 1;
  }
  return { codes: recode(codes, newCodes, codes), levels };
}

function labelValues<T>(values: Float64Array, keyOf: (row: number) => T): Labels {
  const rows = values.length;
  const codes = new Int32Array(rows);
  const dictionary = new Map<T, number>();
  let last: T | null = null;
  let code = -1;
  for (let row = 0; row < rows; row++) {
    const key = Number.isNaN(values[row]) ? null : keyOf(row);
    if (key !== last) code = key === null ? -1 : codeOf(dictionary, key);
    last = key;
    codes[row] = code;
  }
  return sortLabels(codes, Array.from(dictionary.keys(), String));
}

/** A cell that has a value, as it was written. */
export function writtenCell({ values, written }: NumberColumn | TimeColumn, row: number): string {
  if (written?.levels) return written.levels[written.codes[row]];
  return written?.codes[row] ? values[row].toFixed(written.codes[row]) : String(values[row]);
}

/** Two cells such as 1.1 and 1.10, which are one number but two labels, so that the column may hold either. */
export function findLookalikes(column: Column): [string, string] | undefined {
  if (column.type !== "number" || !column.written) return undefined;
  const { values, written } = column;
  const { codes, levels } = written;
  const endsInZero = levels?.map((level) => /[.,]\d+0$/.test(level));
  const paddedRows = new Map<number, number>();
  for (let row = 0; row < values.length; row++) {
    const isPadded = endsInZero ? endsInZero[codes[row]] : codes[row] > 0;
    if (isPadded && !Number.isInteger(values[row])) paddedRows.set(values[row], row);
  }
  for (let row = 0; paddedRows.size > 0 && row < values.length; row++) {
    const padded = paddedRows.get(values[row]) ?? row;
    if (codes[padded] !== codes[row]) return [writtenCell(column, row), writtenCell(column, padded)];
  }
  return undefined;
}

/** Any column as sorted labels. Numbers and dates that came as text are labeled by that text. */
export function labelsOf(column: Column): Labels {
  if ("codes" in column) return sortLabels(column.codes, column.levels);
  const { values } = column;
  if (column.written?.levels) return sortLabels(column.written.codes, column.written.levels);
  if (column.written) return labelValues(values, (row) => writtenCell(column, row));
  if (column.type === "time") {
    return labelValues(values, (row) => formatIsoTime(values[row], column.wallClock?.[row] === 1));
  }
  const labels = labelWholeNumbers(values) ?? labelValues(values, (row) => values[row]);
  if (column.type === "number") return labels;
  return { codes: labels.codes, levels: labels.levels.map((level) => String(level === "1")) };
}

/** The levels of a quantity, such as doses: a number's spelling counts only if the column has lookalikes. */
export function labelsByValue(column: Column): Labels {
  const isPlain = column.type === "number" && !findLookalikes(column);
  return labelsOf(isPlain ? { type: "number", values: column.values } : column);
}

/** Numbers the distinct combinations of some label columns, in the order of their first rows. A missing cell is a value like any other. */
export function numberCombinations(
  columns: readonly Labels[],
  rows: number,
): { keys: Int32Array; count: number } {
  const keys = new Int32Array(rows);
  let count = 1;
  for (const { codes, levels } of columns) {
    const dictionary = new Map<number, number>();
    for (let row = 0; row < rows; row++)
      keys[row] = codeOf(dictionary, keys[row] * (levels.length + 1) + codes[row] + 1);
    count = dictionary.size;
  }
  return { keys, count };
}

/** The first row of each key, or -1 for a key that no row has. */
export function firstRows(keys: Int32Array, count: number): Int32Array {
  const rows = new Int32Array(count).fill(-1);
  for (let row = keys.length - 1; row >= 0; row--) rows[keys[row]] = row;
  return rows;
}
