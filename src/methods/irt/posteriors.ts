// The E step: each student's posterior on the grid, and the expected counts that they add up to.
// A posterior is narrow, so each student keeps a window of the nodes that matter.

import { CausalError } from "../../core/error.ts";
import { type PosteriorKernel, posteriorWorkspace } from "../../numeric/kernels/posterior.ts";
import {
  addDerivatives,
  type Block,
  createTabulate,
  isLogistic,
  placesOf,
  type Tabulate,
  writeLogistic,
} from "./blocks.ts";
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
  readonly at: Readonly<Record<"chances" | "counts" | "weights" | "answers" | "spare", number>>;
  /** Each student's first node, and number of nodes. */
  readonly from: Int32Array;
  readonly width: Int32Array;
  /** Of the last pass: the students whose posterior was too narrow for the grid. */
  unresolved: number;
}

/** The kernel takes nodes in eights. */
const BATCH = 8;
/** A window keeps the nodes that have this share of the posterior, and widens if an edge has `EDGE`. */
const KEPT = 2e-9;
const EDGE = 2e-7;
/** So many chances are multiplied before the product is scaled back up. */
const RUN = 64;
const LEAST_CHANCE = 1e-30;
/** A posterior that keeps no more nodes than this has a standard deviation under half of their spacing. */
const FEWEST_NODES = 6;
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
  heap.fill(0, 0, table);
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
    at: { chances: 0, counts: table, weights: 2 * table, answers: 2 * answers, spare },
    from: new Int32Array(students).fill(stride / 4 - 1),
    width: new Int32Array(students).fill(roundUp(stride / 2)),
    unresolved: 0,
  };
}

/** Tabulates the chances. Returns false if the parameters give some level a negative chance. */
function writeChances(
  { blocks, nodes, stride, tabulate, heap, at }: Posteriors,
  parameters: Float64Array,
): boolean {
  for (const block of blocks) {
    if (isLogistic(block)) {
      const row = at.chances + block.row * stride;
      writeLogistic(
        nodes,
        parameters[block.at],
        parameters[block.at + 1],
        heap,
        row,
        row + stride,
        LEAST_CHANCE,
      );
      if (Number.isNaN(heap[row])) return false;
      continue;
    }
    const { chances } = tabulate(block, parametersOf(block, parameters));
    for (let level = 0, cell = 0; level < block.levels; level++) {
      const row = at.chances + (block.row + level) * stride;
      for (let node = 0; node < nodes.length; node++, cell++) {
        if (!(chances[cell] >= 0)) return false;
        heap[row + node] = chances[cell] + LEAST_CHANCE;
      }
    }
  }
  return true;
}

/** Writes a student's posterior over their window, and returns the log of their marginal likelihood there. */
function multiplyChances(
  { kernel, heap, at, from, width }: Posteriors,
  student: number,
  list: number,
  count: number,
) {
  const start = at.weights;
  const end = start + width[student];
  let logLikelihood = 0;
  for (let node = start; node < end; node++) heap[node] = 1;
  for (let done = 0; done < count; done += RUN) {
    kernel.multiplyRows(
      list + done,
      Math.min(RUN, count - done),
      at.chances + from[student],
      end - start,
      start,
    );
    let total = 0;
    for (let node = start; node < end; node++) total += heap[node];
    const share = 1 / total;
    for (let node = start; node < end; node++) heap[node] *= share;
    logLikelihood += Math.log(total);
  }
  return logLikelihood;
}

/** Widens a student's window on each side where the posterior runs past it. Returns whether it did. */
function widenWindow({ heap, at, from, width, stride }: Posteriors, student: number): boolean {
  const first = from[student];
  const size = width[student];
  const start = heap[at.weights] > EDGE ? Math.max(0, first - BATCH) : first;
  const end = heap[at.weights + size - 1] > EDGE ? Math.min(stride, first + size + BATCH) : first + size;
  width[student] = roundUp(end - start);
  from[student] = Math.min(start, stride - width[student]);
  return end - start > size;
}

function trimWindow(posteriors: Posteriors, student: number): void {
  const { heap, at, from, width, stride } = posteriors;
  let low = 0;
  let high = width[student] - 1;
  while (heap[at.weights + low] < KEPT) low++;
  while (heap[at.weights + high] < KEPT) high--;
  if (high - low < FEWEST_NODES) posteriors.unresolved++;
  width[student] = roundUp(high - low + 1);
  const centered = from[student] + ((low + high + 1 - width[student]) >> 1);
  from[student] = Math.max(0, Math.min(centered, stride - width[student]));
}

/** Sees a student's posterior, which stands at `at.weights` and covers their window. */
export type Visit = (student: number) => void;

/** Adds a student's posterior to the expected counts, and returns the log of their marginal likelihood. */
function addStudent(posteriors: Posteriors, student: number, visit?: Visit): number {
  const { kernel, at, from, width, studentStart } = posteriors;
  const list = at.answers + studentStart[student] + student;
  const count = studentStart[student + 1] - studentStart[student] + 1;
  let logLikelihood: number;
  do logLikelihood = multiplyChances(posteriors, student, list, count);
  while (widenWindow(posteriors, student));
  kernel.addToRows(list, count, at.counts + from[student], width[student], at.weights);
  visit?.(student);
  trimWindow(posteriors, student);
  return logLikelihood;
}

/** One pass over the students. Returns the marginal log-likelihood, or NaN outside its domain. */
export function expectCounts(posteriors: Posteriors, parameters: Float64Array, visit?: Visit): number {
  if (!writeChances(posteriors, parameters)) return Number.NaN;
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

/** Writes a block's gradient and the lower triangle of its expected information, at the parameters of the last pass. */
export function differentiateBlock(
  posteriors: Posteriors,
  block: Block,
  parameters: Float64Array,
  gradient: Float64Array,
  information: Float64Array,
): void {
  const { heap, at, nodes, stride, tabulate } = posteriors;
  if (!isLogistic(block)) {
    const table = tabulate(block, parameters);
    addDerivatives(block, table, countsOf(posteriors, block), gradient.fill(0), information.fill(0));
    return;
  }
  const chances = at.chances + block.row * stride;
  const counts = at.counts + block.row * stride;
  let residual = 0;
  let tilt = 0;
  let weight = 0;
  let moment = 0;
  let spread = 0;
  for (let node = 0; node < nodes.length; node++) {
    const wrongs = heap[counts + node];
    const rights = heap[counts + stride + node];
    if (wrongs + rights === 0) continue;
    const wrong = heap[chances + node];
    const right = heap[chances + stride + node];
    const surplus = rights * wrong - wrongs * right;
    const variance = (wrongs + rights) * wrong * right;
    residual += surplus;
    tilt += surplus * nodes[node];
    weight += variance;
    moment += variance * nodes[node];
    spread += variance * nodes[node] * nodes[node];
  }
  gradient[0] = tilt;
  gradient[1] = residual;
  information[0] = spread;
  information[2] = moment;
  information[3] = weight;
}
