// The E step: each student's posterior on the grid, and the expected counts that they add up to.
// A posterior is narrow, so each student keeps a window of the nodes that matter.

import { CausalError } from "../../core/error.ts";
import { type PosteriorKernel, posteriorWorkspace } from "../../numeric/kernels/posterior.ts";
import { type Block, createTabulate, placesOf, type Tabulate } from "./blocks.ts";
import type { IrtModelName } from "./types.ts";

/** The answers and the model's shape. */
export interface Design {
  readonly model: IrtModelName;
  readonly blocks: readonly Block[];
  readonly studentStart: Int32Array;
  /** Each answer's row among the blocks' levels. They rise within a student. */
  readonly rows: Int32Array;
}

/** A design on a grid, in the kernel's memory. The fields of `at` are offsets into it. */
export interface Posteriors extends Design {
  readonly nodes: Float64Array;
  readonly students: number;
  /** The length of a table's row: the nodes, and then padding. */
  readonly stride: number;
  readonly tabulate: Tabulate;
  readonly kernel: PosteriorKernel;
  readonly heap: Float64Array;
  readonly lists: Int32Array;
  readonly at: Readonly<Record<"logs" | "counts" | "weights" | "answers" | "spare", number>>;
  /** Each student's first node, and number of nodes. */
  readonly from: Int32Array;
  readonly width: Int32Array;
  /** Of the last pass: the students whose posterior sat on about one node. */
  unresolved: number;
}

/** The kernel takes nodes in eights. */
const BATCH = 8;
/** A window keeps the nodes within this log ratio of its peak, and widens if an edge is within `EDGE`. */
const KEPT = -19;
const EDGE = -14;
const IMPOSSIBLE = -1e9;
const MOST_DOUBLES = 2 ** 27;

const roundUp = (count: number) => Math.ceil(count / BATCH) * BATCH;

export const parametersOf = (block: Block, all: Float64Array) =>
  all.subarray(block.at, block.at + placesOf(block));

/** @param spareFor - How many more doubles to set aside, given the stride. */
export function createPosteriors(
  design: Design,
  nodes: Float64Array,
  spareFor: (stride: number) => number,
): Posteriors {
  const { blocks, studentStart, rows } = design;
  const [students, stride] = [studentStart.length - 1, roundUp(nodes.length)];
  const spreadRow = blocks[blocks.length - 1].row;
  const table = (spreadRow + 1) * stride;
  const answers = 2 * table + stride;
  const spare = answers + roundUp((rows.length + students) / 2);
  const doubles = spare + spareFor(stride);
  if (doubles > MOST_DOUBLES) {
    const size = `${blocks.length - 1} items with ${rows.length} answers`;
    throw new CausalError("limit-exceeded", `${size} need over 1 GB. Fit each unit of the course apart.`);
  }
  const { functions, buffer } = posteriorWorkspace(8 * doubles);
  const [heap, lists] = [new Float64Array(buffer), new Int32Array(buffer)];
  heap.fill(IMPOSSIBLE, 0, table);
  for (let student = 0, to = 2 * answers; student < students; student++) {
    for (let at = studentStart[student]; at < studentStart[student + 1]; at++)
      lists[to++] = rows[at] * stride;
    lists[to++] = spreadRow * stride;
  }
  return {
    ...design,
    nodes,
    students,
    stride,
    tabulate: createTabulate(design.model, nodes),
    kernel: functions,
    heap,
    lists,
    at: { logs: 0, counts: table, weights: 2 * table, answers: 2 * answers, spare },
    from: new Int32Array(students),
    width: new Int32Array(students).fill(stride),
    unresolved: 0,
  };
}

/** Tabulates the log chances. Returns false if the parameters give some level a negative chance. */
function writeLogs(
  { blocks, nodes, stride, tabulate, heap, at }: Posteriors,
  parameters: Float64Array,
): boolean {
  for (const block of blocks) {
    const { chances } = tabulate(block, parametersOf(block, parameters));
    for (let level = 0, cell = 0; level < block.levels; level++) {
      const row = at.logs + (block.row + level) * stride;
      for (let node = 0; node < nodes.length; node++, cell++) {
        if (!(chances[cell] >= 0)) return false;
        heap[row + node] = Math.log(chances[cell] + 1e-300);
      }
    }
  }
  return true;
}

/** Writes a student's log posterior over a window that holds all of it, and returns its peak. */
function sumLogs(posteriors: Posteriors, student: number, list: number, count: number): number {
  const { kernel, heap, at, from, width, stride } = posteriors;
  const { weights } = at;
  for (;;) {
    const first = from[student];
    const size = width[student];
    kernel.sumRows(list, count, at.logs + first, size, weights);
    let peak = heap[weights];
    for (let t = 1; t < size; t++) if (heap[weights + t] > peak) peak = heap[weights + t];
    const start = heap[weights] - peak > EDGE ? Math.max(0, first - BATCH) : first;
    const end =
      heap[weights + size - 1] - peak > EDGE ? Math.min(stride, first + size + BATCH) : first + size;
    if (end - start === size) return peak;
    width[student] = roundUp(end - start);
    from[student] = Math.min(start, stride - width[student]);
  }
}

/** Sees a student's posterior, which stands at `at.weights` and covers their window. */
export type Visit = (student: number, list: number, count: number) => void;

/** Adds a student's posterior to the expected counts, and returns the log of their marginal likelihood. */
function addStudent(posteriors: Posteriors, student: number, visit?: Visit): number {
  const { kernel, heap, at, from, width, stride, studentStart } = posteriors;
  const { weights } = at;
  const list = at.answers + studentStart[student] + student;
  const count = studentStart[student + 1] - studentStart[student] + 1;
  const peak = sumLogs(posteriors, student, list, count);
  const size = width[student];
  let low = size;
  let high = 0;
  let total = 0;
  for (let t = 0; t < size; t++) {
    const gap = heap[weights + t] - peak;
    heap[weights + t] = 0;
    if (gap < KEPT) continue;
    heap[weights + t] = Math.exp(gap);
    total += heap[weights + t];
    if (t < low) low = t;
    high = t;
  }
  const share = 1 / total;
  for (let t = low; t <= high; t++) heap[weights + t] *= share;
  if (share > 0.75) posteriors.unresolved++;
  kernel.addToRows(list, count, at.counts + from[student], size, weights);
  visit?.(student, list, count);
  width[student] = roundUp(high - low + 1);
  const centered = from[student] + ((low + high + 1 - width[student]) >> 1);
  from[student] = Math.max(0, Math.min(centered, stride - width[student]));
  return peak + Math.log(total);
}

/** One pass over the students. Returns the marginal log-likelihood, or NaN outside its domain. */
export function expectCounts(posteriors: Posteriors, parameters: Float64Array, visit?: Visit): number {
  if (!writeLogs(posteriors, parameters)) return Number.NaN;
  posteriors.heap.fill(0, posteriors.at.counts, posteriors.at.weights);
  posteriors.unresolved = 0;
  let logLikelihood = 0;
  for (let student = 0; student < posteriors.students; student++)
    logLikelihood += addStudent(posteriors, student, visit);
  return logLikelihood;
}

/** A block's expected counts from the last pass, levels × nodes. */
export function countsOf({ heap, at, nodes, stride }: Posteriors, { levels, row }: Block): Float64Array {
  const counts = new Float64Array(levels * nodes.length);
  for (let level = 0; level < levels; level++) {
    const first = at.counts + (row + level) * stride;
    counts.set(heap.subarray(first, first + nodes.length), level * nodes.length);
  }
  return counts;
}
