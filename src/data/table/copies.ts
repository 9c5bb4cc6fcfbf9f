// Finds data that were pasted or exported twice, from a sample of rows.

import { attempt, CausalError } from "../../core/error.ts";
import { isIdName } from "./cells.ts";
import { isTable, openSource } from "./read.ts";
import type { Data } from "./types.ts";

type CellAt = (row: number) => unknown;

const FEWEST_ROWS = 24;
const PROBES = 64;
/** Equal rows are no surprise unless they share a value that at most this many rows have. */
const RARE = 16;
const MOST_COLUMNS = 64;

const isSame = (a: unknown, b: unknown) =>
  Object.is(a, b) || (typeof a === "object" && typeof b === "object" && Number(a) === Number(b));

function rowsSharingRareCell(cellAt: CellAt, rows: number, probe: number): number[] {
  const cell = cellAt(probe);
  const found: number[] = [];
  for (let row = 0; row < rows; row++) if (cellAt(row) === cell && found.push(row) > RARE) return [];
  return found;
}

function rowsWithCode(codes: Int32Array, code: number): number[] {
  const found: number[] = [];
  for (let row = 0; row < codes.length; row++) if (codes[row] === code) found.push(row);
  return found;
}

/**
 * Refuses data in which nearly every row stands twice or three times. Chance, discrete data and resampling all
 * give rows a mix of odd and even counts, so a few rows usually settle it.
 * @param log - For events: the code of each one's student, and a column that a reader may have numbered the rows in.
 */
export function checkNotCopied(
  data: Data,
  log?: { readonly ids: Int32Array; readonly order?: string },
): void {
  const source = openSource(data);
  const { rows } = source;
  if (rows < FEWEST_ROWS || (isTable(data) && data.isResample)) return;
  const read = new Map<string, CellAt>();
  const cellsOf = (name: string): CellAt => {
    if (Array.isArray(data)) return (row) => data[row]?.[name];
    const column = attempt(() => source.read(name, "ids"));
    const cells = "codes" in column ? column.codes : "values" in column ? column.values : [];
    return (row) => cells[row];
  };
  const column = (name: string) => read.get(name) ?? (read.set(name, cellsOf(name)).get(name) as CellAt);
  const names = Array.isArray(data) ? Object.keys(data[0]) : source.names();
  // Beside an id, a spreadsheet's row number does not tell two copies apart.
  const isRowNumber = (name: string) =>
    log
      ? name === log.order
      : names.some((other) => other !== name && isIdName(other)) &&
        [1, rows >> 1, rows - 1].every((row) => Number(column(name)(row)) - Number(column(name)(0)) === row);
  const candidatesFor = (probe: number) => {
    if (log) return rowsWithCode(log.ids, log.ids[probe]);
    for (const name of names.slice(0, MOST_COLUMNS)) {
      const alike = isRowNumber(name) ? [] : rowsSharingRareCell(column(name), rows, probe);
      if (alike.length > 0) return alike;
    }
    return [probe];
  };
  const rowsEqualTo = (probe: number) =>
    candidatesFor(probe).filter(
      (row) =>
        row === probe ||
        names.every((name) => isSame(column(name)(row), column(name)(probe)) || isRowNumber(name)),
    );
  const misses = [0, 0];
  let example: number[] = [];
  for (let probe = 1; probe <= PROBES; probe++) {
    // Multiples of the golden ratio spread evenly, and fall in with no period of the data.
    const equal = rowsEqualTo(Math.floor(((probe * 0.6180339887) % 1) * rows));
    if (equal.length > 1) example = equal;
    if (equal.length % 2 > 0) misses[0]++;
    if (equal.length % 3 > 0) misses[1]++;
    if (Math.min(...misses) > (rows < 100 ? 0 : 1 + probe / 8)) return;
  }
  throw new CausalError(
    "duplicate-name",
    `Nearly every row has an exact copy, such as rows ${example[0] + 1} and ${example[1] + 1}, as when ${log ? "a log is exported" : "a table is pasted"} twice. Remove the copies. If they are meant, ${log ? "" : "set cluster or "}add a column that tells them apart.`,
  );
}
