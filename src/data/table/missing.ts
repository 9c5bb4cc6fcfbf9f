// Missing cells: the option, the refusals and complete cases.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import { checkValue, oneOf, optional } from "../../core/schema.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import { makeTable, takeCells } from "./build.ts";
import { openSource, readFrom, readNumbers } from "./read.ts";
import type { Column, Data, MissingPolicy, Table } from "./types.ts";

/** The option `missing`: "error", "drop", and any further policies that a method has. */
export const missingField = (...others: readonly MissingPolicy[]) => ({
  missing: optional(aMissingPolicy(...others), "error"),
});

export const aMissingPolicy = (...others: readonly MissingPolicy[]) =>
  oneOf<MissingPolicy>("error", "drop", ...others);

interface CompleteRows {
  readonly table: Table;
  /** The position in the data of each row of `table`. */
  readonly kept: Int32Array;
  readonly notes: Note[];
}

export const isMissingAt = (column: Column, row: number) =>
  "codes" in column ? column.codes[row] < 0 : Number.isNaN(column.values[row]);

/** The first row from `from` on in which a column has no value, or -1. */
export function findMissing(column: Column, from = 0): number {
  if ("codes" in column) return column.codes.indexOf(-1, from);
  const { values } = column;
  let row = from;
  // A NaN survives a sum, so complete rows pass four at a time.
  while (
    row + 3 < values.length &&
    !Number.isNaN(values[row] + values[row + 1] + values[row + 2] + values[row + 3])
  )
    row += 4;
  for (; row < values.length; row++) if (Number.isNaN(values[row])) return row;
  return -1;
}

/** Refuses a missing cell; `row` counts from 0. */
export function refuseMissing(name: string, row: number, remedy = 'pass missing: "drop"'): never {
  throw new CausalError(
    "missing-value",
    `Column ${quote(name)} has no value in row ${row + 1}. Fill it in, or ${remedy}.`,
  );
}

export function checkHasRows(rows: number): void {
  if (rows === 0) throw new CausalError("malformed-data", "The data has no rows.");
}

export function listCompleteRows(columns: readonly Column[], rows: number): Int32Array {
  const isIncomplete = new Uint8Array(rows);
  for (const column of columns) {
    for (let row = findMissing(column); row >= 0; row = findMissing(column, row + 1)) isIncomplete[row] = 1;
  }
  const kept = new Int32Array(rows);
  let count = 0;
  for (let row = 0; row < rows; row++) if (isIncomplete[row] === 0) kept[count++] = row;
  return kept.subarray(0, count);
}

/** The named columns, each once, in the rows where all of them have a value. */
export function keepComplete(data: Data, names: readonly string[], missing: "error" | "drop"): CompleteRows {
  checkValue("missing", missing, aMissingPolicy());
  const source = openSource(data);
  checkHasRows(source.rows);
  const wanted = [...new Set(names)];
  source.prepare?.(wanted);
  const columns = wanted.map((name) => readFrom(source, name));
  const gapped = wanted.filter((name, index) => {
    const row = findMissing(columns[index]);
    if (row >= 0 && missing === "error") refuseMissing(name, row);
    return row >= 0;
  });
  if (gapped.length > 0) return dropIncomplete(makeTable(wanted, columns), gapped);
  return {
    table: { ...makeTable(wanted, columns), rows: source.rows },
    kept: rowNumbers(source.rows),
    notes: [],
  };
}

/** The complete rows of a table whose columns named in `gapped` have missing cells. */
export function dropIncomplete({ names, columns, rows }: Table, gapped: readonly string[]): CompleteRows {
  const kept = listCompleteRows(columns, rows);
  if (kept.length === 0) {
    const message = `No row is complete: there are missing cells in ${quoteAll(gapped)}. Use fewer columns.`;
    throw new CausalError("too-few-rows", message);
  }
  const message = `Dropped ${formatCount(rows - kept.length)} of ${counted(rows, "row")} for missing cells in ${quoteAll(gapped)}.`;
  const keptColumns = columns.map((column) => takeCells(column, kept));
  return { table: makeTable(names, keptColumns), kept, notes: [{ code: "rows-dropped", message }] };
}

/** @param wanted - Completes "It must hold ...". */
export function refuseValue(name: string, row: number, cell: unknown, wanted: string): never {
  const isMissing = cell === undefined || Number.isNaN(cell);
  throw new CausalError(
    isMissing ? "missing-value" : "invalid-value",
    `Column ${quote(name)} has ${isMissing ? "no value" : quote(cell)} in row ${row + 1}. It must hold ${wanted}.`,
  );
}

/** A column of numbers, of which each one that is not missing must pass. `wanted` completes "It must hold ...". */
export function readValid(data: Data, name: string, wanted: string, passes: (value: number) => boolean) {
  const values = readNumbers(data, name);
  const row = values.findIndex((value) => !Number.isNaN(value) && !passes(value));
  return row < 0 ? values : refuseValue(name, row, values[row], wanted);
}
