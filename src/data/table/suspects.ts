// Numbers that are no measurements: codes for a missing cell, totals, and sizes that arithmetic cannot take.
// They are found where cells enter, and refused only where a method uses their column.

import { quote } from "../../core/wording.ts";
import { extent } from "../../numeric/summary.ts";
import { LARGEST_SIZE } from "./number-text.ts";
import type { Column, Fault, NumberColumn } from "./types.ts";

const MISSING_CODE = /^-(?:[1-9]|77|88)$|^-?(?:9+[7-9](?:\.9+)?|777+|888+)$/;

/** The least and greatest of the values that count, their sum and their number. */
export function tally(values: Float64Array, counts = (value: number) => !Number.isNaN(value)) {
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
    const isRepeated = values.indexOf(code) < values.lastIndexOf(code);
    // Among few values, chance leaves wide gaps.
    if (Math.abs(code) <= 9)
      return low >= 0 && gap > Math.max(5, range / 4, isRepeated ? 0 : (12 * range) / count);
    // Leaving out the code's neighbors made a gap of 2.
    return (code < 0 && low >= 0) || gap - 2 > (isRepeated ? 1 : 4) * range;
  });
}

/** Whether the greatest value, in the first row or one of the last, is the sum of several others. */
function isTotal(values: Float64Array, max: number): boolean {
  // Rows of means and the like may stand between the data and their total.
  for (let end = values.length; end > 4 && end > values.length - 5; end--) {
    const isFirst = values[0] === max;
    if (!isFirst && !values.includes(max, end)) continue;
    let row = Number(isFirst);
    let sum = 0;
    // Most columns soon show a second value near the greatest.
    while (row < end && !(3 * values[row] >= max)) sum += values[row++] || 0;
    if (row === end && Math.abs(max - sum) < 1e-4 * max) return true;
  }
  return false;
}

/** `problem` follows the cell's text: "..., which is no number". */
export function describeCell(name: string, place: string, cell: unknown, problem: string): string {
  return `Column ${quote(name)} has ${quote(cell)} in ${place}, ${problem}.`;
}

function blame(column: NumberColumn, name: string, row: number, problem: string, code: Fault["code"]) {
  const value = column.values[row];
  return { ...column, fault: { code, value, message: describeCell(name, `row ${row + 1}`, value, problem) } };
}

/** Blames a number that may yet be real. `guess` completes "which may be", and ends in a remedy. */
export function doubt(
  column: NumberColumn,
  name: string,
  row: number,
  guess = "a total or mean. Leave that row out",
) {
  const problem = `which may be ${guess}, or read the column as numbers with types: { ${quote(name)}: "number" }`;
  return blame(column, name, row, problem, "ambiguous-data");
}

/** The column, with a fault if one of its extremes is no measurement. Most columns take one pass. */
export function inspectNumbers(column: NumberColumn, name: string): NumberColumn {
  const { values } = column;
  const [min, max] = extent(values);
  if (min > max) return column;
  const largest = max < -min ? min : max;
  const size = Math.abs(largest);
  if (size > LARGEST_SIZE || (size > 0 && size < 1 / LARGEST_SIZE)) {
    const problem = "which is too large or small. Correct it, or rescale the column";
    return blame(
      column,
      name,
      values.indexOf(largest),
      problem,
      size * size < Infinity ? "limit-exceeded" : "invalid-value",
    );
  }
  const code = findMissingCode(values, [min, max]);
  const guess = "a missing cell. Leave it empty, set parseCsv's option missingValues";
  if (code) return doubt(column, name, values.indexOf(code), guess);
  return isTotal(values, max) ? doubt(column, name, values.indexOf(max)) : column;
}

/** A column whose type the user declared: its odd numbers are taken to be real. */
export function vouchFor(column: Column): Column {
  const { fault, ...rest } = column;
  return fault?.code === "ambiguous-data" ? rest : column;
}
