import { refuseMissing } from "../data/table/missing.ts";
import { readColumn, readLabels, rowCount } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import { rowNumbers } from "../numeric/grouping.ts";

/**
 * What folds and resamples draw: clusters, or single rows. Units are numbered by id or by value,
 * never by position, so that the order of the rows changes no draw.
 */
export interface Units {
  readonly count: number;
  readonly unitOfRow: Int32Array;
}

/** Each row is a unit, for rows whose order is already settled, as by sorted ids. */
export function unitsByPosition(rows: number): Units {
  return { count: rows, unitOfRow: rowNumbers(rows) };
}

/** The rows that share a code are one unit. The units keep the order of the codes, without their gaps. */
export function unitsByCode(codes: ArrayLike<number>): Units {
  const list = Float64Array.from(codes);
  const ranks = new Map([...new Set(list)].sort((a, b) => a - b).map((code, rank) => [code, rank]));
  return { count: ranks.size, unitOfRow: rowNumbers(list.length).map((row) => ranks.get(list[row]) ?? 0) };
}

/** The rows that share an id in column `name` are one unit. */
export function unitsById(data: Data, name: string): Units {
  const { codes, levels } = readLabels(data, name);
  if (codes.includes(-1)) refuseMissing(name, codes.indexOf(-1), "drop that row");
  return { count: levels.length, unitOfRow: codes };
}

/**
 * Each row is a unit, ranked by its values in `columns` (NaN last). Rows that tie in every column are
 * interchangeable. Pass the columns in an order that the user's column order does not change.
 */
export function unitsByValues(columns: readonly ArrayLike<number>[], rows = columns[0].length): Units {
  const compareRows = (a: number, b: number) => {
    for (let c = 0; c < columns.length; c++) {
      const x = columns[c][a];
      const y = columns[c][b];
      if (x < y) return -1;
      if (x > y) return 1;
      if (Number.isNaN(x) !== Number.isNaN(y)) return Number.isNaN(x) ? 1 : -1;
    }
    return a - b;
  };
  const ranked = Array.from({ length: rows }, (_, row) => row).sort(compareRows);
  const unitOfRow = new Int32Array(rows);
  for (let rank = 0; rank < rows; rank++) unitOfRow[ranked[rank]] = rank;
  return { count: rows, unitOfRow };
}

/** Units by the ids in `cluster` if it is given, else by the values of the columns `names`. */
export function readUnits(data: Data, names: readonly string[], cluster?: string): Units {
  if (cluster !== undefined) return unitsById(data, cluster);
  const columns = [...names].sort().map((name) => {
    const column = readColumn(data, name);
    return "values" in column ? column.values : readLabels(data, name).codes;
  });
  return unitsByValues(columns, rowCount(data));
}

/** Σ a x (b - center) within each unit; without `b`, Σ a. */
export function unitSums(
  { count, unitOfRow }: Units,
  a: Float64Array,
  b?: Float64Array,
  center = 0,
): Float64Array {
  const sums = new Float64Array(count);
  if (b) for (let row = 0; row < a.length; row++) sums[unitOfRow[row]] += a[row] * (b[row] - center);
  else for (let row = 0; row < a.length; row++) sums[unitOfRow[row]] += a[row];
  return sums;
}
