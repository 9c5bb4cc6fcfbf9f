import { codeOf, type Labels } from "./labels.ts";

/** Numbers the distinct combinations of some label columns, in the order of their first rows. A missing cell is a value like any other. */
export function numberCombinations(
  columns: readonly Labels[],
  rows: number,
): { keys: Int32Array; count: number } {
  const keys = new Int32Array(rows);
  let count = 1;
  for (const { codes, levels } of columns) {
    const dictionary = new Map<number, number>();
    for (let row = 0; row < rows; row++)
      keys[row] = codeOf(dictionary, keys[row] * (levels.length + 1) + codes[row] + 1);
    count = dictionary.size;
  }
  return { keys, count };
}

/** The first row of each key, or -1 for a key that no row has. */
export function firstRows(keys: Int32Array, count: number): Int32Array {
  const rows = new Int32Array(count).fill(-1);
  for (let row = keys.length - 1; row >= 0; row--) rows[keys[row]] = row;
  return rows;
}
