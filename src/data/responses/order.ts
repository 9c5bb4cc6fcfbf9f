import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { readColumn } from "../table/read.ts";
import type { Data } from "../table/types.ts";

/** A column of numbers or ISO times as sort keys, NaN where missing. Text such as "10" counts as a number. */
export function readSortKeys(log: Data, name: string): Float64Array {
  let column = readColumn(log, name);
  if ("levels" in column) {
    column = readColumn(log, name, Number.isNaN(Number(column.levels[0])) ? "time" : "number");
  }
  if ("levels" in column || column.type === "boolean") {
    throw new CausalError("wrong-type", `Column ${quote(name)} must hold numbers or ISO times.`);
  }
  const { values } = column;
  if (
    column.type === "time" &&
    column.wallClock?.some((isWall, row) => !isWall && !Number.isNaN(values[row]))
  ) {
    throw new CausalError(
      "ambiguous-data",
      `Column ${quote(name)} mixes times with and without an offset, so their order is unknown. Give all an offset.`,
    );
  }
  return values;
}

/** Whether the keys fall and never rise from the first row to the last. */
export function runsBackward(keys: Float64Array): boolean {
  for (let row = 1; row < keys.length; row++) if (keys[row] > keys[row - 1]) return false;
  return keys[0] > keys[keys.length - 1];
}

/**
 * Sorts each group of `rows`, which rise within it, by key. Groups that are already in order cost one look.
 * @param tieSign - 1 keeps ties in row order; -1 reverses them.
 */
export function sortGroups(rows: Int32Array, starts: Int32Array, keys: Float64Array, tieSign: 1 | -1): void {
  const compareRows = (a: number, b: number) => keys[a] - keys[b] || tieSign * (a - b);
  for (let group = 0; group + 1 < starts.length; group++) {
    const end = starts[group + 1];
    let at = starts[group] + 1;
    if (tieSign === 1) while (at < end && keys[rows[at - 1]] <= keys[rows[at]]) at++;
    if (at < end) rows.subarray(starts[group], end).sort(compareRows);
  }
}
