// A row of means at the end of a caller's rows or columns. Its numbers are ordinary, so only its id gives it away.

import { CausalError } from "../../core/error.ts";
import { isRecord } from "../../core/schema.ts";
import type { Cells } from "./cells.ts";
import { readColumn } from "./read.ts";
import { doubt, tally } from "./suspects.ts";
import type { Column, Data } from "./types.ts";

const FIRST_ROWS = [0, 1, 2, 3, 4];
const JUDGED_ROWS = 3;
const JUDGED_COLUMNS = 3;

/** Those of the last rows that have no digit in a column where the first rows have ids such as s1, s2. */
function findRowsWithoutId(data: Data): number[] {
  const first: unknown = Array.isArray(data) ? data[0] : data;
  // The fields of a table, such as its list of names, are no columns.
  const isColumn = (cells: unknown) => Array.isArray(cells) || ArrayBuffer.isView(cells);
  if (!isRecord(first) || (first === data && !Object.values(first).every(isColumn))) return [];
  const found = Object.keys(first)
    .slice(0, JUDGED_COLUMNS)
    .flatMap((key, position) => {
      const cells = Array.isArray(data) ? data : first[key];
      if (!Array.isArray(cells) || cells.length <= FIRST_ROWS.length + JUDGED_ROWS) return [];
      const cellAt = (row: number) => (cells === data ? cells[row]?.[key] : (cells as Cells)[row]);
      const ids = FIRST_ROWS.map(cellAt);
      const isId = (id: unknown) =>
        (typeof id === "string" || (position === 0 && Number.isInteger(id))) && /\d/.test(String(id));
      if (!ids.every(isId) || new Set(ids).size < ids.length) return [];
      const last = Array.from({ length: JUDGED_ROWS }, (_, index) => cells.length - JUDGED_ROWS + index);
      return last.filter((row) => !/\d/.test(String(cellAt(row))));
    });
  return [...new Set(found)];
}

function inspect(column: Column, name: string, rows: readonly number[]): Column {
  if (column.type !== "number" || column.fault) return column;
  const { values } = column;
  const meanRow = rows.find((row) => {
    const { low, high, sum, count } = tally(values.subarray(0, row));
    const rounding = 0.51 / 10 ** Math.min(6, String(values[row]).split(".")[1]?.length ?? 0);
    return Math.abs(values[row] - sum / count) < Math.min(rounding, (high - low) / 50);
  });
  return meanRow === undefined ? column : doubt(column, name, meanRow);
}

/** Gives a fault to each column of `data` that ends in its own mean, in a row without an id. */
export function createMeanRowInspector(data: Data): (column: Column, name: string) => Column {
  const rows = findRowsWithoutId(data);
  return (column, name) => inspect(column, name, rows);
}

/** Refuses such a column among those named. Most data need no pass. */
export function checkMeanRows(data: Data, names: readonly string[]): void {
  const rows = findRowsWithoutId(data);
  for (const name of rows.length > 0 ? names : []) {
    const column = readColumn(data, name);
    const { fault } = inspect(column, name, rows);
    if (fault && fault !== column.fault) throw new CausalError(fault.code, fault.message);
  }
}
