// Dense products. Operands are packed panel by panel into the kernel's memory.

import { defineKernel } from "../kernels/kernel.ts";
import { KERNEL_BYTES } from "../kernels/product.generated.ts";
import { mirrorLower } from "./cholesky.ts";

export interface ProductKernel {
  /** See kernels/product.as.ts. */
  addProduct(a: number, b: number, c: number, m: number, n: number, k: number, lowerOnly: boolean): void;
  centerAndScale(values: number, factors: number, count: number, center: number): void;
}

/** Sums even and odd terms apart, as the two SIMD lanes do, so both forms agree to the last bit. */
export function addProductPlain(buffer: ArrayBuffer): ProductKernel {
  const heap = new Float64Array(buffer);
  return {
    addProduct(a, b, c, m, n, k, lowerOnly) {
      for (let i = 0; i < m; i++) {
        for (let j = 0; j < (lowerOnly ? i + 1 : n); j++) {
          let even = 0;
          let odd = 0;
          for (let left = a + i * k, right = b + j * k, end = left + k; left < end; left += 2, right += 2) {
            even += heap[left] * heap[right];
            odd += heap[left + 1] * heap[right + 1];
          }
          heap[c + i * n + j] += even + odd;
        }
      }
    },
    centerAndScale(values, factors, count, center) {
      for (let t = 0; t < count; t++) heap[values + t] = (heap[values + t] - center) * heap[factors + t];
    },
  };
}

export const productWorkspace = /* @__PURE__ */ defineKernel(KERNEL_BYTES, addProductPlain);

/** Terms per panel. Not a power of two, so that a tile's rows fall in different cache sets. */
const PANEL = 248;

const roundUp = (count: number, multiple: number) => Math.ceil(count / multiple) * multiple;

function unpack(heap: Float64Array, stride: number, rows: number, columns: number): Float64Array {
  const out = new Float64Array(rows * columns);
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < columns; j++) out[i * columns + j] = heap[i * stride + j];
  }
  return out;
}

/** Copies `count` terms of each row from `first` on, padding each to `depth` with a zero. */
function packRows(
  heap: Float64Array,
  at: number,
  matrix: Float64Array,
  rows: number,
  k: number,
  first: number,
  count: number,
): void {
  const depth = roundUp(count, 2);
  if (depth === k && first === 0 && count === k) {
    heap.set(matrix.subarray(0, rows * k), at);
    return;
  }
  for (let i = 0; i < rows; i++) {
    const target = at + i * depth;
    const source = i * k + first;
    heap[target + depth - 1] = 0;
    for (let t = 0; t < count; t++) heap[target + t] = matrix[source + t];
  }
}

/** ABᵀ, m × n, where A is m × k and B is n × k, all row-major. */
export function multiplyTransposed(
  a: Float64Array,
  b: Float64Array,
  m: number,
  n: number,
  k: number,
): Float64Array {
  const height = roundUp(m, 4);
  const width = roundUp(n, 2);
  const longest = Math.min(PANEL, roundUp(k, 2));
  const left = height * width;
  const right = left + height * longest;
  const { functions, buffer } = productWorkspace(8 * (right + width * longest));
  const heap = new Float64Array(buffer).fill(0, 0, right + width * longest);
  for (let first = 0; first < k; first += PANEL) {
    const count = Math.min(PANEL, k - first);
    packRows(heap, left, a, m, k, first, count);
    packRows(heap, right, b, n, k, first, count);
    functions.addProduct(left, right, 0, height, width, roundUp(count, 2), false);
  }
  return unpack(heap, width, m, n);
}

/** The transpose of a row-major `rows` × `columns` matrix. */
export function transpose(a: Float64Array, rows: number, columns: number): Float64Array {
  const out = new Float64Array(rows * columns);
  for (let i = 0; i < rows; i++) for (let j = 0; j < columns; j++) out[j * rows + i] = a[i * columns + j];
  return out;
}

/** AB, m × n, where A is m × k and B is k × n, all row-major. */
export function multiply(a: Float64Array, b: Float64Array, m: number, n: number, k: number): Float64Array {
  return multiplyTransposed(a, transpose(b, k, n), m, n, k);
}

/**
 * The p × p sums of w (xᵢ - cᵢ)(xⱼ - cⱼ) over the rows of p columns.
 * @param centers - One per column; zeros by default.
 * @param weights - One per row, none negative; ones by default.
 * @param onRows - Told the rows done, every few hundred million products.
 */
export function crossProducts(
  columns: readonly Float64Array[],
  centers?: ArrayLike<number>,
  weights?: ArrayLike<number>,
  onRows?: (done: number) => void,
): Float64Array {
  const size = columns.length;
  const rows = columns[0]?.length ?? 0;
  const padded = roundUp(size, 4);
  const panel = padded * padded;
  const rootWeights = panel + padded * PANEL;
  const { functions, buffer } = productWorkspace(8 * (rootWeights + PANEL));
  const heap = new Float64Array(buffer).fill(0, 0, rootWeights);
  if (!weights) heap.fill(1, rootWeights, rootWeights + Math.min(PANEL, rows));
  for (let first = 0; first < rows; first += PANEL) {
    if (onRows && first % (PANEL * Math.ceil(1e6 / panel)) === 0) onRows(first);
    const count = Math.min(PANEL, rows - first);
    const depth = roundUp(count, 2);
    if (weights) for (let t = 0; t < count; t++) heap[rootWeights + t] = Math.sqrt(weights[first + t]);
    for (let j = 0; j < size; j++) {
      const at = panel + j * depth;
      heap.set(columns[j].subarray(first, first + count), at);
      functions.centerAndScale(at, rootWeights, depth, centers ? centers[j] : 0);
      if (count < depth) heap[at + count] = 0;
    }
    functions.addProduct(panel, panel, 0, padded, padded, depth, true);
  }
  return mirrorLower(unpack(heap, padded, size, size), size);
}
