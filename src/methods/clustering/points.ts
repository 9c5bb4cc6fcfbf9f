// Points as a matrix: reading them, and taking, ordering and grouping their rows.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import { aCount, aNameList, either, oneOf, optional } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { checkMeanRows } from "../../data/table/mean-rows.ts";
import { checkHasRows, keepComplete, missingField, refuseMissing } from "../../data/table/missing.ts";
import { columnNames, numbersOf, rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import { createRunSorter } from "../../numeric/sort.ts";

/** One array of numbers per point, or any data whose columns are numbers. */
export type PointData = readonly ArrayLike<number>[] | Data;

export interface PointOptions {
  /** The columns to use, for data with named columns. Default: all. */
  readonly columns?: readonly string[];
  /** What to do with a row that has a missing cell. Default "error". */
  readonly missing?: "error" | "drop";
}

export const pointFields = () => ({ columns: optional(aNameList()), ...missingField() });

/** A row-major matrix with one row per point. */
export interface Cloud {
  readonly values: Float64Array;
  readonly count: number;
  readonly size: number;
}

export interface Points extends Cloud {
  readonly names: readonly string[] | null;
  readonly droppedRows: number[];
  readonly notes: Note[];
}

/** Squares of larger values, summed, would overflow. */
const LARGEST = 1e100;

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || ArrayBuffer.isView(value);

function refuseCell(column: string, row: number, cell: unknown): never {
  const message = `Column ${quote(column)} has ${quote(cell)} in row ${row + 1}. Points need finite numbers below ${LARGEST}.`;
  throw new CausalError("invalid-value", message);
}

/** Copies one row to `at`. Returns the position of a missing cell, or -1. */
function copyRow(cells: ArrayLike<unknown>, row: number, values: Float64Array, at: number): number {
  for (let j = 0; j < cells.length; j++) {
    const cell = cells[j];
    if (typeof cell === "number" && Math.abs(cell) < LARGEST) values[at + j] = cell;
    else if (cell === null || cell === undefined || cell === "" || Number.isNaN(cell)) return j;
    else refuseCell(String(j + 1), row, cell);
  }
  return -1;
}

function readArrays(rows: readonly unknown[], size: number, missing: "error" | "drop"): Points {
  const values = new Float64Array(rows.length * size);
  const droppedRows: number[] = [];
  let count = 0;
  for (let row = 0; row < rows.length; row++) {
    const cells = rows[row];
    if (!isList(cells) || cells.length !== size) {
      const message = `Row ${row + 1} is not an array of ${counted(size, "number")}, as row 1 is. Give all points one length.`;
      throw new CausalError("malformed-data", message);
    }
    const gap = copyRow(cells, row, values, count * size);
    if (gap < 0) count++;
    else if (missing === "error") refuseMissing(String(gap + 1), row);
    else droppedRows.push(row);
  }
  checkHasRows(count);
  const message = `Dropped ${formatCount(rows.length - count)} of ${counted(rows.length, "row")} for missing cells.`;
  const notes = noteIf(count < rows.length, "rows-dropped", message);
  return { values: values.subarray(0, count * size), count, size, names: null, droppedRows, notes };
}

function readNamed(data: Data, names: readonly string[], missing: "error" | "drop"): Points {
  checkDistinct(names, "columns");
  checkMeanRows(data, names);
  const { table, kept, notes } = keepComplete(data, names, missing);
  const size = names.length;
  const values = new Float64Array(table.rows * size);
  for (const [j, name] of names.entries()) {
    const column = numbersOf(table.columns[j], name);
    for (let row = 0; row < column.length; row++) {
      if (!(Math.abs(column[row]) < LARGEST)) refuseCell(name, kept[row], column[row]);
      values[row * size + j] = column[row];
    }
  }
  const droppedRows: number[] = [];
  for (let row = 0, next = 0, rows = rowCount(data); row < rows; row++) {
    if (kept[next] === row) next++;
    else droppedRows.push(row);
  }
  return { values, count: table.rows, size, names, droppedRows, notes };
}

function readEitherForm(
  data: PointData,
  columns: readonly string[] | undefined,
  missing: "error" | "drop",
): Points {
  if (!Array.isArray(data) || !isList(data[0]))
    return readNamed(data as Data, [...(columns ?? columnNames(data as Data))], missing);
  if (columns === undefined) return readArrays(data, data[0].length, missing);
  throw new CausalError("invalid-option", "columns needs named columns, but the points are arrays.");
}

export function readPoints(data: PointData, { columns, missing = "error" }: PointOptions = {}): Points {
  const points = readEitherForm(data, columns, missing);
  if (points.size === 0) throw new CausalError("malformed-data", "The points have no columns.");
  return points;
}

/** Reads new rows for a fitted model: by name if both have names, else by position. */
export function readNewPoints(data: PointData, columns: readonly string[] | null, size: number): Points {
  const isArrays = Array.isArray(data) && isList(data[0]);
  const points = readPoints(data, columns && !isArrays ? { columns } : {});
  if (points.size === size) return points;
  const message = `The model was fitted to ${counted(size, "column")}, but the points have ${points.size}.`;
  throw new CausalError("malformed-data", message);
}

export function takePoints({ values, size }: Cloud, rows: ArrayLike<number>): Cloud {
  const taken = new Float64Array(rows.length * size);
  for (let i = 0; i < rows.length; i++) {
    for (let j = 0; j < size; j++) taken[i * size + j] = values[rows[i] * size + j];
  }
  return { values: taken, count: rows.length, size };
}

/** The rows in an order that depends on their values alone, so that seeded draws ignore the order of the input. */
export function orderByValue({ values, count, size }: Cloud): Int32Array {
  const keys = new Float64Array(count);
  for (let i = 0; i < count; i++) for (let j = 0; j < size; j++) keys[i] += values[i * size + j];
  const breakTie = (a: number, b: number) => {
    let j = 0;
    while (j < size - 1 && values[a * size + j] === values[b * size + j]) j++;
    return values[a * size + j] - values[b * size + j];
  };
  const rows = rowNumbers(count);
  createRunSorter(count)(keys, rows, 0, count);
  for (let from = 0, to = 1; from < count; from = to++) {
    while (to < count && keys[to] === keys[from]) to++;
    if (to - from > 1) rows.subarray(from, to).sort(breakTie);
  }
  return rows;
}

export function squaredDistance(
  a: Float64Array,
  aAt: number,
  b: Float64Array,
  bAt: number,
  size: number,
): number {
  let total = 0;
  for (let j = 0; j < size; j++) {
    const gap = a[aAt + j] - b[bAt + j];
    total += gap * gap;
  }
  return total;
}

export function rowsOf({ values, count, size }: Cloud): Float64Array[] {
  return Array.from({ length: count }, (_, i) => values.subarray(i * size, (i + 1) * size));
}

/** The members of each label, in order of first appearance. */
export function groupsOf<Label>(labels: ArrayLike<Label>): number[][] {
  const groups = new Map<Label, number[]>();
  for (let i = 0; i < labels.length; i++) {
    if (!groups.has(labels[i])) groups.set(labels[i], []);
    groups.get(labels[i])?.push(i);
  }
  return [...groups.values()];
}

/** Groups by a key, in order of first appearance. */
export function groupByKey<T>(items: readonly T[], keyOf: (item: T) => string | number): T[][] {
  return groupsOf(items.map(keyOf)).map((group) => group.map((index) => items[index]));
}

/** Groups by a key, largest first. */
export function groupItems<T>(items: readonly T[], keyOf: (item: T) => string | number): T[][] {
  const nameOf = ([first]: T[]) => String(keyOf(first));
  return groupByKey(items, keyOf).sort((a, b) => b.length - a.length || compareText(nameOf(a), nameOf(b)));
}

/** Each member's group, counted from the largest. */
export function numberBySize(groups: readonly (readonly number[])[], count: number): Int32Array {
  const labels = new Int32Array(count);
  for (const [label, group] of groups.toSorted((a, b) => b.length - a.length).entries())
    for (const member of group) labels[member] = label;
  return labels;
}

/** A count that may be left to the method to choose. */
export const aCountOrAuto = (most: number) =>
  either(`"auto" or a whole number, at least 1 and at most ${most}`, oneOf("auto"), aCount(1, most));
