// The reduced system in the kernel's memory, where it is applied to 16 vectors at once.
// A block of vectors goes by its offset. It has a row for each column, and then one for each group.

import { LANES, lanesWorkspace } from "../../kernels/lanes.ts";
import { solveByLanes } from "../conjugate-gradients.ts";
import type { PairFactors, ReducedSystem } from "./reduced.ts";

/** How far the squared residual of a solve must fall. */
const REDUCTION = 1e-8;
const MAX_ITERATIONS = 1000;

/** Visits the entries of three matrices, stacked by rows: [block, -links], the links over their group's curvature, and P⁻¹. */
function visitEntries(
  { arrow, groupInverse, lift }: ReducedSystem,
  { scales, multipliers }: PairFactors,
  visit: (row: number, column: number, value: number) => void,
): void {
  const { columns, groups, cells, links, block, linkValues } = arrow;
  for (let j = 0, own = columns + groups; j < columns; j++, own++) {
    const last = cells.starts[j + 1] - 1;
    for (let cell = cells.starts[j]; cell < last; cell++) {
      visit(j, cells.columns[cell], block[cell]);
      visit(cells.columns[cell], j, block[cell]);
    }
    visit(j, j, block[last] + lift[j]);
    visit(own, j, scales[j]);
    if (j % 2 === 0) continue;
    visit(own, j - 1, -multipliers[j] * scales[j]);
    visit(own - 1, j, -multipliers[j] * scales[j]);
    visit(own - 1, j - 1, multipliers[j] ** 2 * scales[j]);
  }
  for (let g = 0; g < groups; g++) {
    for (let i = links.starts[g]; i < links.starts[g + 1]; i++) {
      visit(links.columns[i], columns + g, -linkValues[i]);
      visit(columns + g, links.columns[i], groupInverse[g] * linkValues[i]);
    }
  }
}

/** @param count - How many blocks of vectors the caller needs. */
export function loadLanes(system: ReducedSystem, pairs: PairFactors, count: number, onStep: () => void) {
  const { columns, groups } = system.arrow;
  const next = new Int32Array(2 * columns + groups + 1);
  visitEntries(system, pairs, (row) => next[row + 1]++);
  for (let row = 1; row < next.length; row++) next[row] += next[row - 1];
  const entries = next[next.length - 1];
  const area = (columns + groups) * LANES;
  const [direction, image, residual, ...blocks] = Array.from(
    { length: count + 3 },
    (_, at) => LANES + at * area,
  );
  const values = LANES + (count + 3) * area;
  const starts = 2 * (values + entries);
  const indices = starts + next.length;
  const { functions, buffer } = lanesWorkspace(4 * (indices + entries));
  const [heap, lists] = [new Float64Array(buffer), new Int32Array(buffer)];
  lists.set(next, starts);
  visitEntries(system, pairs, (row, column, value) => {
    lists[indices + next[row]] = column;
    heap[values + next[row]++] = value;
  });

  const view = (block: number) => heap.subarray(block, block + area);
  const multiplyRows = (first: number, rows: number, x: number, out: number) =>
    functions.multiplyRows(rows, starts + first, indices, values, x, out);
  /** Writes in the groups' rows how far each group moves against the columns' rows. */
  const passToGroups = (x: number) => multiplyRows(columns, groups, x, x + columns * LANES);
  const precondition = (x: number, out: number) => multiplyRows(columns + groups, columns, x, out);
  function multiply(x: number, out: number): void {
    onStep();
    passToGroups(x);
    multiplyRows(0, columns, x, out);
  }
  function dots(a: number, b: number): Float64Array {
    heap.fill(0, 0, LANES);
    functions.addDots(columns, a, b, 0);
    return heap.slice(0, LANES);
  }
  /** out = a + scale × b. */
  function combine(a: number, scale: number | Float64Array, b: number, out: number): void {
    if (typeof scale === "number") heap.fill(scale, 0, LANES);
    else heap.set(scale);
    functions.combine(columns, a, 0, b, out);
  }
  function solve(target: number, solution: number): void {
    view(residual).set(view(target));
    view(solution).fill(0);
    const own = { solution, residual, direction, image };
    solveByLanes({ multiply, precondition, dots, combine }, own, (norm) => REDUCTION * norm, MAX_ITERATIONS);
  }
  /** out = (I - P⁻¹S) x: what the diagonal blocks leave of `x`. */
  function relax(x: number, out: number): void {
    multiply(x, image);
    precondition(image, residual);
    combine(x, -1, residual, out);
  }
  return { blocks, view, passToGroups, precondition, multiply, combine, solve, relax };
}

export type Lanes = ReturnType<typeof loadLanes>;
