// One group's model in RAM form (McArdle and McDonald 1984): v = Av + e, with cov(e) = Ψ.
// Variables are the observed ones, then the constant 1 if means are modeled, then the latent ones. Intercepts are
// paths from the constant, so means need no algebra of their own: Σ holds moments about zero.
import { identityMatrix } from "../numeric/matrix.ts";
import { multiply, transpose } from "../numeric/product.ts";
import type { Row } from "./parameter-table.ts";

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
  /** (I - A)⁻¹ */
  readonly reach: Float64Array;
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

export function reachOf(structure: Structure): Float64Array {
  const identity = identityMatrix(structure.total);
  return structure.hasLoop ? invertLoops(structure, identity) : propagate(structure, identity);
}

/** Σ = (I - A)⁻¹ Ψ (I - A)⁻ᵀ */
export function imply(structure: Structure, disturbances = structure.disturbances): Implied {
  const { total } = structure;
  const reach = reachOf(structure);
  const spread = (matrix: Float64Array) =>
    structure.hasLoop ? multiply(reach, matrix, total, total, total) : propagate(structure, matrix);
  return { reach, moments: spread(transpose(spread(disturbances.slice()), total, total)) };
}

/** The covariances of all variables, found without the constant so that large means cost no digits. */
export function impliedCovariance(structure: Structure): Implied {
  const { observed, size, total } = structure;
  const disturbances = structure.disturbances.slice();
  if (size > observed) disturbances[observed * total + observed] = 0;
  return imply(structure, disturbances);
}
