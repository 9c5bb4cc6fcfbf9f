// The covariances of one resample after another, which are most of what a wide study computes.

import { rowsWhere } from "../numeric/grouping.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { crossProducts } from "../numeric/linalg/product.ts";

/** `covarianceOf` for columns of this size, in one pass over the rows that were drawn, which are about 63%. */
export function createResampledCovariance(
  size: number,
  rows: number,
): (columns: Columns, weights: Float64Array) => Float64Array {
  const buffers = Array.from({ length: size + 2 }, () => new Float64Array(rows).fill(1));
  return (columns, weights) => {
    const drawn = rowsWhere(rows, (row) => weights[row] > 0);
    const packed = buffers.map((buffer) => buffer.subarray(0, drawn.length));
    const pack = (values: Float64Array, out: Float64Array, origin: number) => {
      for (let at = 0; at < drawn.length; at++) out[at] = values[drawn[at]] - origin;
    };
    // Measured from a value that was drawn, a constant has a variance of exactly zero. The ones give the means.
    for (const [j, values] of columns.entries()) pack(values, packed[j], values[drawn[0]]);
    pack(weights, packed[size + 1], 0);
    const products = crossProducts(packed.slice(0, -1), undefined, packed[size + 1]);
    const sums = products.subarray(size * (size + 1));
    const total = sums[size];
    const covariance = new Float64Array(size * size);
    for (let i = 0; i < size; i++)
      for (let j = 0; j < size; j++)
        covariance[i * size + j] = (products[i * (size + 1) + j] - (sums[i] * sums[j]) / total) / (total - 1);
    return covariance;
  };
}
