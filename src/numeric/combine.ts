// Many linear combinations of a model's columns at once, as in a change of basis.

import { type Columns, predictInto } from "./least-squares.ts";
import { FEWEST_COLUMNS, splitColumns } from "./linalg/design-products.ts";
import { stackRows, unitVector } from "./linalg/matrix.ts";
import { multiplyTransposed } from "./linalg/product.ts";
import { sum } from "./summary.ts";

const ROWS_PER_BLOCK = 256;

/** Adds combinations of dense columns to `out`, a block of rows at a time, in the product kernel. */
function addByBlocks(
  columns: Columns,
  centers: Float64Array,
  combinations: Columns,
  out: Columns,
  onRows?: (done: number) => void,
): void {
  const size = columns.length;
  const matrix = stackRows(combinations, size);
  const block = new Float64Array(ROWS_PER_BLOCK * size);
  for (let first = 0; first < columns[0].length; first += ROWS_PER_BLOCK) {
    onRows?.(first);
    const count = Math.min(ROWS_PER_BLOCK, columns[0].length - first);
    for (const [j, column] of columns.entries())
      for (let i = 0; i < count; i++) block[i * size + j] = column[first + i] - centers[j];
    const product = multiplyTransposed(matrix, block, out.length, count, size);
    for (const [k, column] of out.entries())
      for (let i = 0; i < count; i++) column[first + i] += product[k * count + i];
  }
}

/** For each combination, Σ weight x (column - center). One that is short leaves out the last columns. */
export function combineColumns(
  columns: Columns,
  centers: ArrayLike<number>,
  combinations: Columns,
  onRows?: (done: number) => void,
): Float64Array[] {
  const { dense, sparse } = splitColumns(columns);
  const [given, means] = [dense.map((at) => columns[at]), Float64Array.from(dense, (at) => centers[at])];
  const ofDense = combinations.map((own) =>
    Float64Array.from(
      dense.filter((at) => at < own.length),
      (at) => own[at],
    ),
  );
  const isWide = Math.min(dense.length, combinations.length) >= FEWEST_COLUMNS;
  const combined = combinations.map((own, k) => {
    const used = sparse.filter(({ at }) => at < own.length);
    const level = -sum(used.map(({ at }) => own[at] * centers[at]));
    const terms = isWide ? [] : given.slice(0, ofDense[k].length);
    const out = predictInto({ slopes: ofDense[k], means, level }, terms, new Float64Array(columns[0].length));
    for (const { at, rows } of used)
      for (let i = 0; i < rows.length; i++) out[rows[i]] += own[at] * columns[at][rows[i]];
    return out;
  });
  if (isWide) addByBlocks(given, means, ofDense, combined, onRows);
  return combined;
}

/** The combinations that make columns uncorrelated with a variance of 1, given their covariance's factor L: L⁻¹'s rows. */
export function whiteningRows(factor: Float64Array, size: number): Float64Array[] {
  return Array.from({ length: size }, (_, j) => {
    const row = unitVector(j + 1, j);
    for (let i = j; i >= 0; i--) {
      row[i] /= factor[i * size + i];
      for (let k = 0; k < i; k++) row[k] -= factor[i * size + k] * row[i];
    }
    return row;
  });
}
