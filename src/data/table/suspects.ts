// Numbers that are no measurements: codes for a missing cell, totals, and sizes that arithmetic cannot take.
// They are found where cells enter, and refused only where a method uses their column.

import { quote } from "../../core/wording.ts";
import { LARGEST_SIZE } from "./number-text.ts";
import type { Column, Fault, NumberColumn } from "./types.ts";

const MISSING_CODE = /^-[1-9]$|^-?(?:9+[7-9](?:\.9+)?|777+|888+)$|^-(?:77|88)$/;

/** The least and greatest of the values that count, their sum and their number. */
function tally(values: Float64Array, counts = (value: number) => !Number.isNaN(value)) {
  let [low, high, sum, count] = [Infinity, -Infinity, 0, 0];
  for (const value of values) {
    if (!counts(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
    sum += value;
    count++;
  }
  return { low, high, sum, count };
}

/** An extreme that is spelled as a code, and stands well apart from all other values. */
function findMissingCode(values: Float64Array, extremes: readonly number[]): number | undefined {
  const codes = extremes.filter((value) => MISSING_CODE.test(String(value)));
  if (codes.length === 0) return undefined;
  // 997 and 998 go with 999.
  const { low, high, count } = tally(values, (value) =>
    codes.every((code) => Math.abs(value - code) > (Math.abs(code) > 9 ? 2 : 0)),
  );
  const range = high - low;
  return codes.find((code) => {
    const gap = Math.max(code - high, low - code);
    if (count < 10 || range === 0) return false;
    if (Math.abs(code) <= 9) return low >= 0 && gap > Math.max(5, range / 4);
    const isRepeated = values.indexOf(code) < values.lastIndexOf(code);
    return (code < 0 && low >= 0) || gap > (isRepeated ? 1 : 4) * range;
  });
}

/** Whether the greatest value, in the first row or one of the last, is the sum of several others. */
function isTotal(values: Float64Array, max: number): boolean {
  // Rows of means and the like may stand between the data and their total.
  for (let end = values.length; end > 4 && end > values.length - 5; end--) {
    const isFirst = values[0] === max;
    if (!isFirst && !values.includes(max, end)) continue;
    const { high, sum } = tally(values.subarray(Number(isFirst), end));
    if (max > 3 * high && Math.abs(max - sum) <= 1e-4 * max) return true;
  }
  return false;
}

function blame(column: NumberColumn, name: string, value: number, problem: string, code: Fault["code"]) {
  const message = `Column ${quote(name)} has ${value} in row ${column.values.indexOf(value) + 1}, ${problem}.`;
  return { ...column, fault: { code, message, value } };
}

function doubt(column: NumberColumn, name: string, value: number, guess: string, remedy: string) {
  const problem = `which looks like ${guess}. ${remedy}; if it is real, read the data with types: { ${quote(name)}: "number" }`;
  return blame(column, name, value, problem, "ambiguous-data");
}

const doubtRow = (column: NumberColumn, name: string, value: number) =>
  doubt(column, name, value, "a total or mean of the other rows", "Leave that row out");

/** The column, with a fault if one of its extremes is no measurement. Most columns take one pass. */
export function inspectNumbers(column: NumberColumn, name: string): NumberColumn {
  const { values } = column;
  let min = Infinity;
  let max = -Infinity;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (value < min) min = value;
    if (value > max) max = value;
  }
  if (min > max) return column;
  const largest = max < -min ? min : max;
  const size = Math.abs(largest);
  if (size > LARGEST_SIZE || (size > 0 && size < 1 / LARGEST_SIZE)) {
    const problem = `and sizes must reach ${1 / LARGEST_SIZE} and stay below ${LARGEST_SIZE}. Correct it, or rescale the column`;
    return blame(column, name, largest, problem, size * size < Infinity ? "limit-exceeded" : "invalid-value");
  }
  const code = findMissingCode(values, [min, max]);
  if (code !== undefined) {
    const remedy = "Make it null, or list it in parseCsv's option missingValues";
    return doubt(column, name, code, "a code for a missing cell", remedy);
  }
  return isTotal(values, max) ? doubtRow(column, name, max) : column;
}

/** Doubts a value at the end that is the mean of those above, if its row has no id where the first rows have one. */
export function inspectLastRows(
  column: Column,
  name: string,
  names: readonly string[],
  cellAt: (row: number, name: string) => unknown,
): Column {
  if (column.type !== "number" || column.fault) return column;
  const { values } = column;
  const lacksId = (row: number, key: string) => {
    if (/\d/.test(String(cellAt(row, key)))) return false;
    const ids = [0, 1, 2, 3, 4].map((first) => cellAt(first, key));
    const isId = (id: unknown) => (typeof id === "string" || key === names[0]) && /\d/.test(String(id));
    return ids.every(isId) && new Set(ids).size === ids.length;
  };
  for (let row = Math.max(5, values.length - 3); row < values.length; row++) {
    if (!names.slice(0, 3).some((key) => lacksId(row, key))) continue;
    const { low, high, sum, count } = tally(values.subarray(0, row));
    const rounding = 0.51 / 10 ** Math.min(6, String(values[row]).split(".")[1]?.length ?? 0);
    if (Math.abs(values[row] - sum / count) < Math.min(rounding, (high - low) / 50))
      return doubtRow(column, name, values[row]);
  }
  return column;
}

/** A column whose type the user declared: its odd numbers are taken to be real. */
export function vouchFor(column: Column): Column {
  const { fault, ...rest } = column;
  return fault?.code === "ambiguous-data" ? rest : column;
}
