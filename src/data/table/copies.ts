// Finds data that were pasted or exported twice, from a sample of rows.

import { attempt, CausalError } from "../../core/error.ts";
import { isIdName } from "./cells.ts";
import { isTable, openSource } from "./read.ts";
import type { Column, Data } from "./types.ts";

type CellAt = (row: number) => unknown;

interface Caller {
  /** For events: the code of each one's student, and a column that a reader may have numbered them in. */
  readonly log?: { readonly ids: Int32Array; readonly order?: string };
  /** Whether it has the option `cluster`, which is then a remedy. */
  readonly takesCluster?: boolean;
}

const PROBES = 64;
/** Fewer distinct rows may all have even counts by chance. With exceptions among them, it takes `MANY`. */
const FEWEST = 12;
const MANY = 32;
/** A table with more rows alike than this holds discrete data, whose counts show nothing. */
const MOST_ALIKE = 8;

/** Multiples of the golden ratio spread evenly, and fall in with no period of the data. */
const probeRow = (probe: number, rows: number) => Math.floor(((probe * 0.6180339887) % 1) * rows);

const arrayOf = (column: Column) => ("codes" in column ? column.codes : column.values);

/** Whether two cells of a column each stand alone, which settles the matter at little cost. */
function hasLoneCells(column: Column): boolean {
  const cells = arrayOf(column);
  return [1, 2].every((probe) => {
    const row = probeRow(probe, cells.length);
    return cells.indexOf(cells[row]) === row && !cells.includes(cells[row], row + 1);
  });
}

const isSame = (a: unknown, b: unknown) =>
  Object.is(a, b) || (typeof a === "object" && typeof b === "object" && Object.is(Number(a), Number(b)));

/**
 * Refuses data in which nearly every row stands twice or three times. Chance, discrete data and resampling all
 * give rows a mix of odd and even counts, so a few rows usually settle it.
 * @param inUse - Columns that the caller has read already.
 */
export function checkNotCopied(
  data: Data,
  inUse: readonly Column[] = [],
  { log, takesCluster }: Caller = {},
): void {
  const source = openSource(data);
  const { rows } = source;
  if (rows < 2 * FEWEST || (isTable(data) && data.isResample) || inUse.slice(0, 4).some(hasLoneCells)) return;
  const names = Array.isArray(data) ? Object.keys(data[0]) : source.names();
  const open = (name: string): CellAt => {
    if (Array.isArray(data)) return (row) => data[row]?.[name];
    const column = attempt(() => source.read(name, "ids"));
    const cells = column instanceof CausalError ? [] : arrayOf(column);
    return (row) => cells[row];
  };
  // Beside an id, a spreadsheet's row number does not tell two copies apart.
  const isRowNumber = (name: string, cellAt: CellAt) =>
    log
      ? name === log.order
      : names.some((other) => other !== name && isIdName(other)) &&
        [1, rows >> 1, rows - 1].every((row) => Number(cellAt(row)) - Number(cellAt(0)) === row);
  const columns: CellAt[] = [];
  const areEqual = (a: number, b: number) => {
    for (let j = 0; j < names.length; j++) {
      if (j === columns.length) {
        const cellAt = open(names[j]);
        columns.push(isRowNumber(names[j], cellAt) ? () => 0 : cellAt);
      }
      if (!isSame(columns[j](a), columns[j](b))) return false;
    }
    return true;
  };
  const rowsEqualTo = (probe: number) => {
    const next = (from: number) => (log ? log.ids.indexOf(log.ids[probe], from) : from < rows ? from : -1);
    const found: number[] = [];
    for (let row = next(0); row >= 0; row = next(row + 1))
      if ((row === probe || areEqual(row, probe)) && found.push(row) > MOST_ALIKE && !log) return [found[0]];
    return found;
  };
  const seen = new Set<number>();
  let [odd, notTriple, example] = [0, 0, [0, 0]];
  for (let probe = 1; probe <= PROBES; probe++) {
    const equal = rowsEqualTo(probeRow(probe, rows));
    if (seen.has(equal[0]) && equal.length > 1) continue;
    seen.add(equal[0]);
    if (equal.length > 1) example = equal;
    if (equal.length % 2 > 0) odd++;
    if (equal.length % 3 > 0) notTriple++;
    if (Math.min(odd, notTriple) > (rows < 100 ? 0 : 1 + seen.size / 8)) return;
  }
  if (seen.size < (odd > 0 && notTriple > 0 ? MANY : FEWEST)) return;
  throw new CausalError(
    "duplicate-name",
    `Nearly every row has an exact copy, such as rows ${example[0] + 1} and ${example[1] + 1}, as when ${log ? "a log is exported" : "a table is pasted"} twice. Remove the copies. If they are meant, ${takesCluster ? "set cluster or " : ""}add a column that tells them apart.`,
  );
}
