import { productWorkspace } from "./product.ts";

/** For each group, the columns that its rows touch, in rising order. */
export interface Links {
  readonly starts: Int32Array;
  readonly columns: Int32Array;
}

/**
 * An information matrix in the shape of an arrow. Each row belongs to one group (a student, say), so the
 * groups' block is diagonal, and eliminating it leaves a small dense system over the columns.
 */
export interface Arrow {
  readonly columns: number;
  readonly groups: number;
  /** Columns by columns; only the lower triangle is used. */
  readonly block: Float64Array;
  readonly groupDiagonal: Float64Array;
  readonly links: Links;
  readonly linkValues: Float64Array;
}

/** Keeps a coefficient that no row touches from dividing by zero. */
export const LEAST_CURVATURE = 1e-14;
/** From this share of the columns on, a group costs less in the dense kernel than in a sparse loop. */
const DENSE_SHARE = 0.2;
const PANEL = 120;

export function createArrow(columns: number, links: Links): Arrow {
  const groups = links.starts.length - 1;
  return {
    columns,
    groups,
    block: new Float64Array(columns * columns),
    groupDiagonal: new Float64Array(groups),
    links,
    linkValues: new Float64Array(links.columns.length),
  };
}

/** The system over the columns alone. */
export interface Reduced {
  /** The Schur complement, as a lower triangle. */
  readonly matrix: Float64Array;
  /** One over each group's curvature; zero for a held group. */
  readonly groupInverse: Float64Array;
}

export function createReduced({ columns, groups }: Arrow): Reduced {
  return { matrix: new Float64Array(columns * columns), groupInverse: new Float64Array(groups) };
}

/** Subtracts scale x v vᵀ for one group's links v. Two rows at a time halves the loads. */
function subtractOuterProduct(arrow: Arrow, from: number, to: number, scale: number, matrix: Float64Array) {
  const { columns: width, linkValues: values } = arrow;
  const { columns } = arrow.links;
  let i = from;
  if ((to - from) % 2 === 1) {
    matrix[columns[i] * (width + 1)] -= scale * values[i] * values[i];
    i++;
  }
  for (; i < to; i += 2) {
    const upper = columns[i] * width;
    const lower = columns[i + 1] * width;
    const upperFactor = scale * values[i];
    const lowerFactor = scale * values[i + 1];
    for (let j = from; j <= i; j++) {
      const column = columns[j];
      const value = values[j];
      matrix[upper + column] -= upperFactor * value;
      matrix[lower + column] -= lowerFactor * value;
    }
    matrix[lower + columns[i + 1]] -= lowerFactor * values[i + 1];
  }
}

/** Subtracts the outer products of these groups through the dense kernel, a panel of groups at a time. */
function subtractDense(arrow: Arrow, dense: readonly number[], { matrix, groupInverse }: Reduced): void {
  const { columns, links, linkValues } = arrow;
  const padded = 4 * Math.ceil(columns / 4);
  const panel = padded * padded;
  const { functions, buffer } = productWorkspace(8 * (panel + padded * PANEL));
  const heap = new Float64Array(buffer).fill(0, 0, panel);
  for (let first = 0; first < dense.length; first += PANEL) {
    const count = Math.min(PANEL, dense.length - first);
    const depth = count + (count % 2);
    heap.fill(0, panel, panel + padded * depth);
    for (let term = 0; term < count; term++) {
      const group = dense[first + term];
      const scale = Math.sqrt(groupInverse[group]);
      for (let i = links.starts[group]; i < links.starts[group + 1]; i++) {
        heap[panel + links.columns[i] * depth + term] = scale * linkValues[i];
      }
    }
    functions.addProduct(panel, panel, 0, padded, padded, depth, true);
  }
  for (let i = 0; i < columns; i++)
    for (let j = 0; j <= i; j++) matrix[i * columns + j] -= heap[i * padded + j];
}

export function eliminateGroups(arrow: Arrow, ridge: Float64Array, held: Uint8Array, into: Reduced): void {
  const { columns, groups, groupDiagonal } = arrow;
  const { starts } = arrow.links;
  const { matrix, groupInverse } = into;
  matrix.set(arrow.block);
  for (let j = 0; j < columns; j++) matrix[j * (columns + 1)] += ridge[j];
  const dense: number[] = [];
  for (let g = 0; g < groups; g++) {
    groupInverse[g] = held[columns + g] ? 0 : 1 / (groupDiagonal[g] + ridge[columns + g] + LEAST_CURVATURE);
    if (starts[g + 1] - starts[g] >= DENSE_SHARE * columns) dense.push(g);
    else subtractOuterProduct(arrow, starts[g], starts[g + 1], groupInverse[g], matrix);
  }
  if (dense.length > 0) subtractDense(arrow, dense, into);
}
