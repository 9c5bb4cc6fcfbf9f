// Each cell's derivative of Σ has rank two: w(uvᵀ + vuᵀ), where u is a column of (I - A)⁻¹, and v is another such
// column for a cell of Ψ or a column of all variables' moments for a path. So every trace that the likelihood's
// derivatives need is a product of entries of one small Gram matrix of those columns.
import { multiplyTransposed } from "../numeric/product.ts";
import type { Cell, Implied, Layout } from "./structure.ts";

export interface Derivatives {
  readonly cells: readonly Cell[];
  /** The columns in use: `k` is a column of (I - A)⁻¹, and `total + k` one of the moments. */
  readonly columns: readonly number[];
  /** For each cell, the positions of u and v among `columns`, and w. */
  readonly left: Int32Array;
  readonly right: Int32Array;
  readonly weights: Float64Array;
}

export function planDerivatives({ total }: Layout, cells: readonly Cell[]): Derivatives {
  const columns: number[] = [];
  const positions = new Int32Array(2 * total).fill(-1);
  const place = (column: number) => {
    if (positions[column] < 0) positions[column] = columns.push(column) - 1;
    return positions[column];
  };
  const [left, right, weights] = [
    new Int32Array(cells.length),
    new Int32Array(cells.length),
    new Float64Array(cells.length),
  ];
  for (const [index, { isPath, target, source }] of cells.entries()) {
    left[index] = place(target);
    right[index] = place(isPath ? total + source : source);
    weights[index] = !isPath && target === source ? 0.5 : 1;
  }
  return { cells, columns, left, right, weights };
}

/** The observed part of each column in use, one per row. */
export function basisOf(
  { size, total }: Layout,
  { columns }: Pick<Derivatives, "columns">,
  { reach, moments }: Implied,
): Float64Array {
  const basis = new Float64Array(columns.length * size);
  for (const [index, column] of columns.entries()) {
    const [matrix, offset] = column < total ? [reach, column] : [moments, column - total];
    for (let i = 0; i < size; i++) basis[index * size + i] = matrix[i * total + offset];
  }
  return basis;
}

/** BMBᵀ, for a symmetric M of order `size`. */
export function sandwich(basis: Float64Array, middle: Float64Array, size: number): Float64Array {
  const rows = basis.length / size;
  return multiplyTransposed(multiplyTransposed(basis, middle, rows, size, size), basis, rows, rows, size);
}

/** ½ tr(Q dΣ) for each cell. */
export function cellTraces(
  plan: Derivatives,
  basis: Float64Array,
  residual: Float64Array,
  size: number,
): Float64Array {
  const { left, right, weights } = plan;
  const pulled = multiplyTransposed(basis, residual, basis.length / size, size, size);
  const traces = new Float64Array(left.length);
  for (let a = 0; a < left.length; a++) {
    let sum = 0;
    for (let i = 0; i < size; i++) sum += pulled[left[a] * size + i] * basis[right[a] * size + i];
    traces[a] = weights[a] * sum;
  }
  return traces;
}

/** Adds tr(F dΣa S dΣb) to the lower triangle of `sums`, given the Gram matrices of F and S. Leaves out the weights w. */
export function addPairTraces(
  plan: Derivatives,
  first: Float64Array,
  second: Float64Array,
  sums: Float64Array,
): void {
  const { left, right } = plan;
  const count = left.length;
  const width = plan.columns.length;
  for (let a = 0; a < count; a++) {
    const u = left[a] * width;
    const v = right[a] * width;
    for (let b = 0, at = a * count; b <= a; b++, at++) {
      const x = left[b];
      const y = right[b];
      sums[at] +=
        first[u + x] * second[v + y] +
        first[v + y] * second[u + x] +
        first[u + y] * second[v + x] +
        first[v + x] * second[u + y];
    }
  }
}

/** Adds `scale` times the cells' sums, now with their weights, to the matrix of the free parameters. */
export function addToParameters(
  plan: Derivatives,
  sums: Float64Array,
  scale: number,
  matrix: Float64Array,
): void {
  const { cells, weights } = plan;
  const count = Math.sqrt(matrix.length);
  const parameters = Int32Array.from(cells, ({ row }) => row.parameter);
  for (let a = 0; a < cells.length; a++) {
    for (let b = 0; b <= a; b++) {
      const value = scale * weights[a] * weights[b] * sums[a * cells.length + b];
      matrix[parameters[a] * count + parameters[b]] += value;
      if (b < a) matrix[parameters[b] * count + parameters[a]] += value;
    }
  }
}

/** Subtracts ½ tr(Q d²Σ), the part of the observed information that comes from the model's curvature. */
export function subtractCurvature(
  layout: Layout,
  { cells }: Derivatives,
  implied: Implied,
  residual: Float64Array,
  sums: Float64Array,
): void {
  const { total, size } = layout;
  const { reach, moments } = implied;
  const columns = Array.from({ length: 2 * total }, (_, column) => column);
  const gram = sandwich(basisOf(layout, { columns }, implied), residual, size);
  const entry = (i: number, j: number) => gram[i * 2 * total + j];
  const withPath = ({ target: i, source: j }: Cell, { isPath, target: k, source: l }: Cell) =>
    isPath
      ? reach[l * total + i] * entry(k, total + j) +
        entry(i, k) * moments[l * total + j] +
        entry(i, total + l) * reach[j * total + k]
      : entry(i, k) * reach[j * total + l] + entry(i, l) * reach[j * total + k];
  for (let a = 0; a < cells.length; a++) {
    for (let b = 0; b <= a; b++) {
      if (cells[a].isPath) sums[a * cells.length + b] -= withPath(cells[a], cells[b]);
      else if (cells[b].isPath) sums[a * cells.length + b] -= withPath(cells[b], cells[a]);
    }
  }
}
