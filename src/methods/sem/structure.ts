// One group's implied moments and their derivatives, in RAM form (McArdle and McDonald 1984):
// v = Av + e, with cov(e) = Ψ.
// Variables are the observed ones, then the constant 1 if means are modeled, then the latent ones. Intercepts are
// paths from the constant, so means need no algebra of their own: Σ holds moments about zero.

import { identityMatrix } from "../../numeric/linalg/matrix.ts";
import { multiply, multiplyTransposed, transpose } from "../../numeric/linalg/product.ts";
import type { Row } from "./syntax/parameter-table.ts";

/** An entry of A (a path from `source` to `target`) or of Ψ. */
export interface Cell {
  readonly isPath: boolean;
  readonly target: number;
  readonly source: number;
  readonly row: Row;
}

export interface Layout {
  /** The number of observed variables. */
  readonly observed: number;
  /** The observed variables and the constant. */
  readonly size: number;
  readonly total: number;
  readonly positions: ReadonlyMap<string, number>;
}

export interface Structure extends Layout {
  readonly cells: readonly Cell[];
  readonly freeCells: readonly Cell[];
  /** The paths that can be nonzero. Unless there is a loop, paths into a variable precede paths out of it. */
  readonly arrows: readonly Cell[];
  readonly hasLoop: boolean;
  /** A and Ψ at the parameters last set. */
  readonly paths: Float64Array;
  readonly disturbances: Float64Array;
}

export interface Implied {
  /** (I - A)⁻¹: the total effects, with ones added on the diagonal. */
  readonly effects: Float64Array;
  /** The moments of all variables. */
  readonly moments: Float64Array;
}

export function layoutOf(observed: readonly string[], latent: readonly string[], hasMeans: boolean): Layout {
  const size = observed.length + Number(hasMeans);
  const positions = new Map(observed.map((name, index) => [name, index]));
  for (const [index, name] of latent.entries()) positions.set(name, size + index);
  return { observed: observed.length, size, total: size + latent.length, positions };
}

export const positionOf = ({ positions }: Layout, name: string): number => positions.get(name) ?? -1;

export function cellOf(layout: Layout, row: Row): Cell {
  const left = positionOf(layout, row.lhs);
  const right = row.op === "~1" ? layout.observed : positionOf(layout, row.rhs);
  if (row.op === "=~") return { isPath: true, target: right, source: left, row };
  return { isPath: row.op !== "~~", target: left, source: right, row };
}

/** Kahn's algorithm on paths. It returns fewer than it was given if they form a loop. */
function orderArrows(arrows: readonly Cell[], total: number): Cell[] {
  const waiting = new Int32Array(total);
  const leaving: Cell[][] = Array.from({ length: total }, () => []);
  for (const arrow of arrows) {
    waiting[arrow.target]++;
    leaving[arrow.source].push(arrow);
  }
  const ordered = arrows.filter(({ source }) => waiting[source] === 0);
  for (const { target } of ordered) {
    if (--waiting[target] === 0) for (const arrow of leaving[target]) ordered.push(arrow);
  }
  return ordered;
}

export function setCell({ paths, disturbances, total }: Structure, cell: Cell, value: number): void {
  if (cell.isPath) paths[cell.target * total + cell.source] = value;
  else {
    disturbances[cell.target * total + cell.source] = value;
    disturbances[cell.source * total + cell.target] = value;
  }
}

export function createStructure(layout: Layout, rows: readonly Row[]): Structure {
  const { observed, size, total, positions } = layout;
  const cells = rows.filter(({ op }) => op !== "|" && op !== "~*~").map((row) => cellOf(layout, row));
  const arrows = cells.filter(({ isPath, row }) => isPath && (row.free || row.exogenous || row.value !== 0));
  const ordered = orderArrows(arrows, total);
  const hasLoop = ordered.length < arrows.length;
  const structure: Structure = {
    observed,
    size,
    total,
    positions,
    cells,
    freeCells: cells.filter(({ row }) => row.free),
    arrows: hasLoop ? arrows : ordered,
    hasLoop,
    paths: new Float64Array(total * total),
    disturbances: new Float64Array(total * total),
  };
  for (const cell of cells) if (!cell.row.free) setCell(structure, cell, cell.row.value);
  if (size > observed) structure.disturbances[observed * total + observed] = 1;
  return structure;
}

export function setParameters(structure: Structure, parameters: ArrayLike<number>): void {
  for (const cell of structure.freeCells) setCell(structure, cell, parameters[cell.row.parameter]);
}

function addRow(matrix: Float64Array, width: number, to: number, from: number, weight: number): void {
  if (weight === 0) return;
  for (let k = 0; k < width; k++) matrix[to * width + k] += weight * matrix[from * width + k];
}

/** Overwrites X with (I - A)⁻¹X, for a model without loops. */
function propagate({ arrows, paths, total }: Structure, matrix: Float64Array): Float64Array {
  for (const { target, source } of arrows)
    addRow(matrix, total, target, source, paths[target * total + source]);
  return matrix;
}

/** Gauss-Jordan elimination down the diagonal, whose pivots do not depend on any variable's units. */
function invertLoops({ paths, total }: Structure, inverse: Float64Array): Float64Array {
  const system = inverse.map((unit, index) => unit - paths[index]);
  for (let pivot = 0; pivot < total; pivot++) {
    for (let row = 0; row < total; row++) {
      const weight = row === pivot ? 0 : -system[row * total + pivot] / system[pivot * total + pivot];
      addRow(system, total, row, pivot, weight);
      addRow(inverse, total, row, pivot, weight);
    }
  }
  return inverse.map((value, index) => value / system[Math.floor(index / total) * (total + 1)]);
}

export function totalEffects(structure: Structure): Float64Array {
  const identity = identityMatrix(structure.total);
  return structure.hasLoop ? invertLoops(structure, identity) : propagate(structure, identity);
}

/** Σ = (I - A)⁻¹ Ψ (I - A)⁻ᵀ */
export function imply(structure: Structure, disturbances = structure.disturbances): Implied {
  const { total } = structure;
  const effects = totalEffects(structure);
  const premultiply = (matrix: Float64Array) =>
    structure.hasLoop ? multiply(effects, matrix, total, total, total) : propagate(structure, matrix);
  return { effects, moments: premultiply(transpose(premultiply(disturbances.slice()), total, total)) };
}

/** The covariances of all variables, found without the constant so that large means cost no digits. */
export function impliedCovariance(structure: Structure): Implied {
  const { observed, size, total } = structure;
  const disturbances = structure.disturbances.slice();
  if (size > observed) disturbances[observed * total + observed] = 0;
  return imply(structure, disturbances);
}

// Each cell's derivative of Σ has rank two: w(uvᵀ + vuᵀ), where u is a column of (I - A)⁻¹, and v is another such
// column for a cell of Ψ or a column of all variables' moments for a path. So every trace that the likelihood's
// derivatives need is a product of entries of one small Gram matrix of those columns.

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
  const [left, right] = [new Int32Array(cells.length), new Int32Array(cells.length)];
  const weights = new Float64Array(cells.length);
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
  { effects, moments }: Implied,
): Float64Array {
  const basis = new Float64Array(columns.length * size);
  for (const [index, column] of columns.entries()) {
    const [matrix, offset] = column < total ? [effects, column] : [moments, column - total];
    for (let i = 0; i < size; i++) basis[index * size + i] = matrix[i * total + offset];
  }
  return basis;
}

/** The basis of every column that a derivative can use. */
export function fullBasis(layout: Layout, implied: Implied): Float64Array {
  return basisOf(
    layout,
    { columns: Array.from({ length: 2 * layout.total }, (_, column) => column) },
    implied,
  );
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
  const weighted = multiplyTransposed(basis, residual, basis.length / size, size, size);
  const traces = new Float64Array(left.length);
  for (let a = 0; a < left.length; a++) {
    let sum = 0;
    for (let i = 0; i < size; i++) sum += weighted[left[a] * size + i] * basis[right[a] * size + i];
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
  const { effects, moments } = implied;
  const gram = sandwich(fullBasis(layout, implied), residual, size);
  const entry = (i: number, j: number) => gram[i * 2 * total + j];
  const withPath = ({ target: i, source: j }: Cell, { isPath, target: k, source: l }: Cell) =>
    isPath
      ? effects[l * total + i] * entry(k, total + j) +
        entry(i, k) * moments[l * total + j] +
        entry(i, total + l) * effects[j * total + k]
      : entry(i, k) * effects[j * total + l] + entry(i, l) * effects[j * total + k];
  for (let a = 0; a < cells.length; a++) {
    for (let b = 0; b <= a; b++) {
      if (cells[a].isPath) sums[a * cells.length + b] -= withPath(cells[a], cells[b]);
      else if (cells[b].isPath) sums[a * cells.length + b] -= withPath(cells[b], cells[a]);
    }
  }
}
