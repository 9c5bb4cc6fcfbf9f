// Products of a model's columns. The indicators of a category's levels are zero in most rows, so only their other
// rows are visited, and a level costs far less than a column of numbers.

import { sum } from "../summary.ts";
import { crossProducts } from "./product.ts";

type Columns = readonly Float64Array[];

/** With fewer columns of a kind, a path of their own gains nothing. */
export const FEWEST_COLUMNS = 24;
const MOST_NONZERO_SHARE = 1 / 8;

interface SparseColumn {
  readonly at: number;
  readonly rows: Int32Array;
}

function nonzeroRows(column: Float64Array, scratch: Int32Array): Int32Array | undefined {
  let count = 0;
  for (let row = 0; row < column.length; row++) {
    if (column[row] === 0) continue;
    if (count === scratch.length) return undefined;
    scratch[count++] = row;
  }
  return scratch.slice(0, count);
}

/** A column whose few rows hold most of the weight counts as dense, since centering it afterward would cost digits. */
export function splitColumns(
  columns: Columns,
  weights?: Float64Array,
): { dense: number[]; sparse: SparseColumn[] } {
  const whole = { dense: [...columns.keys()], sparse: [] };
  if (columns.length < FEWEST_COLUMNS) return whole;
  const scratch = new Int32Array(Math.floor(MOST_NONZERO_SHARE * columns[0].length));
  const half = weights ? sum(weights) / 2 : 0;
  const dense: number[] = [];
  const sparse: SparseColumn[] = [];
  for (const [at, column] of columns.entries()) {
    const rows = nonzeroRows(column, scratch);
    if (rows && !(weights && rows.reduce((total, row) => total + weights[row], 0) > half))
      sparse.push({ at, rows });
    else dense.push(at);
  }
  return sparse.length < FEWEST_COLUMNS ? whole : { dense, sparse };
}

/** Adds the uncentered products of the sparse columns to the lower triangle, through a list of each row's entries. */
function addSparsePairs(
  columns: Columns,
  sparse: readonly SparseColumn[],
  weights: Float64Array,
  products: Float64Array,
): void {
  const entries = sum(sparse.map(({ rows }) => rows.length));
  const latest = new Int32Array(weights.length).fill(-1);
  const [earlier, owners] = [new Int32Array(entries), new Int32Array(entries)];
  const values = new Float64Array(entries);
  let entry = 0;
  for (const { at, rows } of sparse) {
    const first = at * columns.length;
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      owners[entry] = at;
      values[entry] = columns[at][row];
      earlier[entry] = latest[row];
      const weighted = weights[row] * values[entry];
      for (let other = entry; other >= 0; other = earlier[other])
        products[first + owners[other]] += weighted * values[other];
      latest[row] = entry++;
    }
  }
}

function productOver(
  rows: Int32Array,
  weights: Float64Array,
  x: Float64Array,
  y: Float64Array,
  center: number,
): number {
  let total = 0;
  for (let i = 0; i < rows.length; i++) total += weights[rows[i]] * x[rows[i]] * (y[rows[i]] - center);
  return total;
}

/** As `crossProducts`, for the columns of a model. */
export function designProducts(
  columns: Columns,
  centers?: ArrayLike<number>,
  weights?: Float64Array,
  onRows?: (done: number) => void,
): Float64Array {
  const { dense, sparse } = splitColumns(columns, weights);
  if (sparse.length === 0) return crossProducts(columns, centers, weights, onRows);
  const size = columns.length;
  const ones = new Float64Array(columns[0].length).fill(1);
  const centerOf = (at: number) => centers?.[at] ?? 0;
  const width = dense.length + 1;
  const ofDense = crossProducts(
    [...dense.map((at) => columns[at]), ones],
    [...dense.map(centerOf), 0],
    weights,
    onRows,
  );
  const denseSums = ofDense.subarray(dense.length * width);
  const products = new Float64Array(size * size);
  const write = (a: number, b: number, value: number) => {
    products[a * size + b] = value;
    products[b * size + a] = value;
  };
  for (const [i, a] of dense.entries())
    for (let j = 0; j <= i; j++) write(a, dense[j], ofDense[i * width + j]);
  addSparsePairs(columns, sparse, weights ?? ones, products);
  const sums = sparse.map(({ at, rows }) => productOver(rows, weights ?? ones, columns[at], ones, 0));
  for (const [i, { at, rows }] of sparse.entries()) {
    const center = centerOf(at);
    for (const [j, b] of dense.entries())
      write(
        at,
        b,
        productOver(rows, weights ?? ones, columns[at], columns[b], centerOf(b)) - center * denseSums[j],
      );
    const centeredSum = sums[i] - center * denseSums[dense.length];
    for (let j = 0; j <= i; j++) {
      const b = sparse[j].at;
      write(at, b, products[at * size + b] - center * sums[j] - centerOf(b) * centeredSum);
    }
  }
  return products;
}
