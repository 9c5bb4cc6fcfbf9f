// A square matrix applied to every row of some columns, in the product kernel.

import { productWorkspace } from "./product.ts";

/** Rows per pass: few enough that they and their products stay in cache. */
const PANEL = 64;
const PRODUCTS_PER_REPORT = 1e8;

/**
 * xᵀAx for each row x of the columns, less their `centers`. There must be a column.
 * @param products - Receive the columns of XAᵀ.
 */
export function quadraticForms(
  columns: readonly Float64Array[],
  centers: ArrayLike<number>,
  matrix: Float64Array,
  products?: readonly Float64Array[],
  onRows?: (done: number) => void,
): Float64Array {
  const [size, rows] = [columns.length, columns[0].length];
  const width = size + (size % 2);
  const panel = width * width;
  const product = panel + PANEL * width;
  const end = product + PANEL * width;
  const { functions, buffer } = productWorkspace(8 * end);
  const heap = new Float64Array(buffer).fill(0, 0, end);
  for (let i = 0; i < size; i++) heap.set(matrix.subarray(i * size, (i + 1) * size), i * width);
  const forms = new Float64Array(rows);
  for (let first = 0; first < rows; first += PANEL) {
    if (onRows && first % (PANEL * Math.ceil(PRODUCTS_PER_REPORT / (PANEL * panel))) === 0) onRows(first);
    const count = Math.min(PANEL, rows - first);
    for (let j = 0; j < size; j++) {
      const values = columns[j];
      const center = centers[j];
      for (let t = 0; t < count; t++) heap[panel + t * width + j] = values[first + t] - center;
    }
    heap.fill(0, product, end);
    functions.addProduct(panel, 0, product, PANEL, width, width, false);
    for (let t = 0; t < count; t++) {
      let total = 0;
      for (let at = t * width, last = at + size; at < last; at++)
        total += heap[panel + at] * heap[product + at];
      forms[first + t] = total;
    }
    for (let j = 0; products && j < size; j++) {
      const values = products[j];
      for (let t = 0; t < count; t++) values[first + t] = heap[product + t * width + j];
    }
  }
  return forms;
}
