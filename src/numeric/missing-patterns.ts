import { groupRows } from "./grouping.ts";
import { crossProducts } from "./product.ts";
import { mean } from "./summary.ts";

/** The rows that lack the same columns. */
export interface MissingPattern {
  readonly observed: Int32Array;
  readonly missing: Int32Array;
  readonly rows: Int32Array;
}

/** Groups rows by which columns are NaN, in an order that does not depend on the order of the rows. */
export function missingPatterns(columns: readonly Float64Array[]): MissingPattern[] {
  const codes = new Int32Array(columns[0].length);
  let patterns = 1;
  for (const values of columns) {
    // Each column splits every pattern in two; the halves that occur are then renumbered in order.
    const renumbered = new Int32Array(2 * patterns);
    for (let row = 0; row < codes.length; row++) {
      codes[row] = 2 * codes[row] + (Number.isNaN(values[row]) ? 1 : 0);
      renumbered[codes[row]] = 1;
    }
    patterns = 0;
    for (let code = 0; code < renumbered.length; code++) if (renumbered[code]) renumbered[code] = patterns++;
    for (let row = 0; row < codes.length; row++) codes[row] = renumbered[codes[row]];
  }
  const { starts, rows } = groupRows(codes, patterns);
  return Array.from({ length: patterns }, (_, pattern) => {
    const observed: number[] = [];
    const missing: number[] = [];
    for (const [j, values] of columns.entries()) {
      (Number.isNaN(values[rows[starts[pattern]]]) ? missing : observed).push(j);
    }
    return {
      observed: Int32Array.from(observed),
      missing: Int32Array.from(missing),
      rows: rows.subarray(starts[pattern], starts[pattern + 1]),
    };
  });
}

/** For each pair of columns, the number of rows that have both. */
export function observedPairCounts(columns: readonly Float64Array[]): Float64Array {
  return crossProducts(columns.map((values) => values.map((value) => (Number.isNaN(value) ? 0 : 1))));
}

export function hasMissing(values: Float64Array): boolean {
  for (let i = 0; i < values.length; i++) if (Number.isNaN(values[i])) return true;
  return false;
}

/** The values that are not NaN. */
export function observedValues(values: Float64Array): Float64Array {
  const observed = new Float64Array(values.length);
  let count = 0;
  for (let i = 0; i < values.length; i++) if (!Number.isNaN(values[i])) observed[count++] = values[i];
  return observed.subarray(0, count);
}

/** A copy with the mean of the other values in place of each NaN. */
export function fillWithMean(values: Float64Array): Float64Array {
  const filler = mean(observedValues(values));
  return values.map((value) => (Number.isNaN(value) ? filler : value));
}
