import { codeOf, type Labels } from "../table/labels.ts";

/** Numbers the distinct combinations of some label columns, from 0. A missing cell is a value like any other. */
export function combineLabels(columns: readonly Labels[], rows: number): { keys: Int32Array; count: number } {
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

/** The cells of `upper` and then those of `lower`, compared as text. */
export function stackLabels(upper: Labels, lower: Labels): Labels {
  const dictionary = new Map(upper.levels.map((level, code) => [level, code]));
  const lowerCodes = lower.levels.map((level) => codeOf(dictionary, level));
  const codes = new Int32Array(upper.codes.length + lower.codes.length);
  codes.set(upper.codes);
  codes.set(
    lower.codes.map((code) => (code < 0 ? -1 : lowerCodes[code])),
    upper.codes.length,
  );
  return { codes, levels: [...dictionary.keys()] };
}

export function labelAt({ codes, levels }: Labels, row: number): string | null {
  return codes[row] < 0 ? null : levels[codes[row]];
}

/** The first row of each key, or -1 for a key that no row has. */
export function firstRows(keys: Int32Array, count: number): Int32Array {
  const rows = new Int32Array(count).fill(-1);
  for (let row = keys.length - 1; row >= 0; row--) rows[keys[row]] = row;
  return rows;
}
