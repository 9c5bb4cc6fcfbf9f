import { rowNumbers } from "./grouping.ts";
import { createRunSorter } from "./sort.ts";

/** The positions of finite values in rising order; ties keep theirs. */
export function sortedOrder(values: Float64Array): Int32Array {
  const rows = rowNumbers(values.length);
  createRunSorter(rows.length)(values.slice(), rows, 0, rows.length);
  return rows;
}

/** `codes` at the given rows. */
export function gatherCodes(codes: Int32Array, rows: Int32Array): Int32Array {
  const gathered = new Int32Array(rows.length);
  for (let i = 0; i < rows.length; i++) gathered[i] = codes[rows[i]];
  return gathered;
}
