// Standard errors from the observed information: that of complete data, less each student's posterior covariance
// of the scores (Louis 1982). A score is smooth in ability, so that covariance is summed over the first few
// polynomials that are orthonormal under the student's posterior, and not over every node.

import { type ProgressOptions, reportRow } from "../../core/progress.ts";
import { invertPositiveDefinite } from "../../numeric/linalg/inverse.ts";
import { addDerivatives, addPriors, type Block, isLogistic, placesOf } from "./blocks.ts";
import {
  countsOf,
  type Design,
  differentiateBlock,
  expectCounts,
  type Posteriors,
  parametersOf,
} from "./posteriors.ts";
import { scaleDirections } from "./scale.ts";

const MOST_PARAMETERS = 1500;
/** In products of two answers of one student: above the first, no whole matrix; below the second, more polynomials. */
const MOST_WORK = 4e9;
const LITTLE_WORK = 1e7;
const MOST_DEGREE = 24;
/** Log odds across one posterior standard deviation that two more polynomials follow: with little work, and with much. */
const FINE_SPAN = 0.2;
const COARSE_SPAN = 1.2;
const NUDGE = 1e-4;
/** Students or items between two reports of progress. */
export const PER_REPORT = 500;

export const countParameters = (blocks: readonly Block[]) =>
  blocks.reduce((total, { size, firstFree }) => total + size - firstFree, 0);

/** Parameters go in pairs, and the missing information in 2 × 2 tiles: a triangle of them, or one per block. */
function planTiles({ blocks, studentStart, rows }: Design) {
  const pairs = blocks[blocks.length - 1].at / 2 + 1;
  let work = 0;
  for (let student = 1; student < studentStart.length; student++)
    work += (studentStart[student] - studentStart[student - 1]) ** 2;
  const isFull = countParameters(blocks) <= MOST_PARAMETERS && work <= MOST_WORK;
  /** The tile of pairs i and j, for j ≤ i, is at `tileRow[i] + tileColumn[j]`. */
  const [tileRow, tileColumn] = [new Int32Array(pairs), new Int32Array(pairs)];
  let [tiles, scorePairs] = [0, 0];
  for (const block of blocks) {
    const first = block.at / 2;
    for (let pair = first; pair < first + placesOf(block) / 2; pair++) {
      tileRow[pair] = tiles;
      tileColumn[pair] = 4 * (isFull ? pair : pair - first);
      tiles += tileColumn[pair] + 4;
      scorePairs += block.levels;
    }
  }
  return {
    pairs,
    isFull,
    isLittle: work <= LITTLE_WORK || rows.length < 1e5,
    tileRow,
    tileColumn,
    tiles,
    scorePairs,
  };
}

export function spareForErrors(design: Design, stride: number): number {
  const { pairs, tiles, scorePairs } = planTiles(design);
  return 2 * stride * (scorePairs + 1) + 6 * pairs + tiles;
}

/** Writes the scores of each level, a pair of parameters to a row. Returns each level's block and first row. */
function writeScores(posteriors: Posteriors, parameters: Float64Array, start: number) {
  const { blocks, nodes, stride, heap, tabulate } = posteriors;
  const levels = blocks[blocks.length - 1].row + 1;
  const [scoreRow, firstPair, pairCount] = [0, 0, 0].map(() => new Int32Array(levels));
  let row = 0;
  for (const block of blocks) {
    const { scores } = tabulate(block, parametersOf(block, parameters));
    for (let level = 0; level < block.levels; level++) {
      scoreRow[block.row + level] = row;
      firstPair[block.row + level] = block.at / 2;
      pairCount[block.row + level] = placesOf(block) / 2;
      for (let i = 0; i < block.size; i++) {
        const [to, from] = [
          start + row + (i & ~1) * stride + (i & 1),
          (level * block.size + i) * nodes.length,
        ];
        for (let node = 0; node < nodes.length; node++) heap[to + 2 * node] = scores[from + node];
      }
      row += placesOf(block) * stride;
    }
  }
  return { scoreRow, firstPair, pairCount };
}

/** Orthonormal polynomials under one posterior at a time, by Stieltjes's recurrence. */
class Polynomials {
  private previous: Float64Array;
  private current: Float64Array;
  private readonly abilities: Float64Array;
  private readonly heap: Float64Array;
  private readonly weights: number;
  private from = 0;
  private width = 0;
  /** After the first step, the posterior's mean and standard deviation. */
  center = 0;
  norm = 0;

  constructor({ heap, at, nodes, stride }: Posteriors) {
    [this.previous, this.current, this.abilities] = [0, 0, 0].map(() => new Float64Array(stride));
    this.abilities.set(nodes);
    [this.heap, this.weights] = [heap, at.weights];
  }

  start(from: number, width: number): void {
    this.from = from;
    this.width = width;
    this.norm = 0;
    for (let t = 0; t < width; t++) this.current[t] = 1;
  }

  /** Writes the next one, times the posterior, to every other place from `out` on. */
  step(out: number): void {
    const { previous: next, current, abilities, heap, weights, from, width, norm } = this;
    let center = 0;
    let squares = 0;
    for (let t = 0; t < width; t++)
      center += heap[weights + t] * abilities[from + t] * current[t] * current[t];
    for (let t = 0; t < width; t++) {
      next[t] = (abilities[from + t] - center) * current[t] - norm * next[t];
      squares += heap[weights + t] * next[t] * next[t];
    }
    // A posterior on k nodes has only k - 1 of them.
    const scale = squares > 1e-14 ? 1 / Math.sqrt(squares) : 0;
    for (let t = 0; t < width; t++) {
      next[t] *= scale;
      heap[out + 2 * t] = heap[weights + t] * next[t];
    }
    this.previous = current;
    this.current = next;
    this.center = center;
    this.norm = Math.sqrt(squares);
  }
}

/** A last pass, which also sums the missing information and keeps each student's mean and standard deviation. */
function sumMissingInformation(posteriors: Posteriors, parameters: Float64Array, progress: ProgressOptions) {
  const { kernel, heap, lists, at, stride, from, width, students, studentStart, rows, blocks } = posteriors;
  const { pairs, isFull, isLittle, tileRow, tileColumn, tiles, scorePairs } = planTiles(posteriors);
  const basis = at.spare + 2 * stride * scorePairs;
  const sums = basis + 2 * stride;
  const [entries, matrix] = [2 * (sums + 4 * pairs), sums + 6 * pairs];
  heap.fill(0, at.spare, matrix + tiles);
  const { scoreRow, firstPair, pairCount } = writeScores(posteriors, parameters, at.spare);
  const polynomials = new Polynomials(posteriors);
  const [means, sds] = [new Float64Array(students), new Float64Array(students)];
  const spreadRow = blocks[blocks.length - 1].row;
  const steepest = blocks.reduce((most, block) => Math.max(most, Math.abs(parameters[block.at])), 1);
  const logLikelihood = expectCounts(posteriors, parameters, (student) => {
    reportRow(progress, "standard errors", student, students, PER_REPORT);
    let count = 0;
    for (let answer = studentStart[student], end = studentStart[student + 1]; answer <= end; answer++) {
      const row = answer < end ? rows[answer] : spreadRow;
      for (let pair = 0; pair < pairCount[row]; pair++, count++) {
        const entry = entries + 4 * count;
        lists[entry] = scoreRow[row] + 2 * stride * pair;
        lists[entry + 1] = tileRow[firstPair[row] + pair];
        lists[entry + 2] = tileColumn[firstPair[row] + pair];
        lists[entry + 3] = isFull ? 0 : count - pair;
      }
    }
    polynomials.start(from[student], width[student]);
    for (let degree = 0, most = MOST_DEGREE; degree < most; degree += 2) {
      polynomials.step(basis);
      if (degree === 0) {
        means[student] = polynomials.center;
        sds[student] = polynomials.norm;
        // The narrower a posterior, the straighter the scores are across it.
        most = Math.min(most, (2 * steepest * sds[student]) / (isLittle ? FINE_SPAN : COARSE_SPAN));
      }
      polynomials.step(basis + 1);
      kernel.project(entries, count, at.spare + 2 * from[student], width[student], basis, sums);
      kernel.addTiles(entries, count, sums, matrix);
    }
  });
  const missing = (i: number, j: number) =>
    heap[matrix + tileRow[i >> 1] + tileColumn[j >> 1] + 2 * (i & 1) + (j & 1)];
  return { logLikelihood, means, sds, isFull, missing };
}

/** A block's observed information with complete data and its priors, by central differences of the gradient. */
function completeInformation(posteriors: Posteriors, block: Block, parameters: Float64Array): Float64Array[] {
  if (isLogistic(block) && !block.priors[0]?.isLogNormal) {
    // Here it equals the expected information.
    const [own, gradient, information] = [
      parametersOf(block, parameters),
      new Float64Array(2),
      new Float64Array(4),
    ];
    differentiateBlock(posteriors, block, own, gradient, information);
    addPriors(block, own, gradient, information);
    return [information.slice(0, 2), information.slice(2)];
  }
  const counts = countsOf(posteriors, block);
  const gradientAt = (i: number, change: number) => {
    const [moved, gradient] = [parametersOf(block, parameters).slice(), new Float64Array(block.size)];
    moved[i] += change;
    addDerivatives(block, posteriors.tabulate(block, moved), counts, gradient);
    addPriors(block, moved, gradient);
    return gradient;
  };
  return Array.from({ length: block.size }, (_, i) => {
    const above = gradientAt(i, NUDGE);
    return gradientAt(i, -NUDGE).map((below, j) => (below - above[j]) / (2 * NUDGE));
  });
}

/** The covariance of two parameters of one block, by their places. It is 0 for a fixed one. */
export type Covariance = (i: number, j: number) => number;

/** Inverts the observed information of some blocks, taking the others as known. Null if it is singular. */
function invertBlocks(
  posteriors: Posteriors,
  blocks: readonly Block[],
  parameters: Float64Array,
  missing: Covariance,
): Covariance | null {
  const places = blocks.flatMap(({ at, size, firstFree }) =>
    Array.from({ length: size - firstFree }, (_, i) => at + firstFree + i),
  );
  const count = places.length;
  const information = new Float64Array(count * count);
  for (let i = 0; i < count; i++)
    for (let j = 0; j <= i; j++) information[i * count + j] = -missing(places[i], places[j]);
  let shift = 0;
  for (const block of blocks) {
    const complete = completeInformation(posteriors, block, parameters);
    shift -= block.firstFree;
    for (let i = block.firstFree; i < block.size; i++)
      for (let j = block.firstFree; j <= i; j++)
        information[(shift + i) * count + shift + j] += complete[i][j];
    shift += block.size;
  }
  const inverse = invertPositiveDefinite(information, count);
  if (!inverse) return null;
  const indexOf = new Map(places.map((place, index) => [place, index]));
  return (i, j) => {
    const [row, column] = [indexOf.get(i), indexOf.get(j)];
    return row === undefined || column === undefined ? 0 : inverse[row * count + column];
  };
}

/** The fit at its final parameters, with a covariance for each block. `byItem` forces the approximation. */
export function finishFit(
  posteriors: Posteriors,
  parameters: Float64Array,
  byItem = false,
  progress: ProgressOptions = {},
) {
  const { blocks } = posteriors;
  const { missing, isFull, ...fit } = sumMissingInformation(posteriors, parameters, progress);
  if (isFull && !byItem) {
    const whole = invertBlocks(posteriors, blocks, parameters, missing);
    return { ...fit, errors: whole && ("full" as const), covariances: blocks.map(() => whole) };
  }
  const directions = scaleDirections(posteriors, parameters);
  const covariances = blocks.map((block, index): Covariance | null => {
    reportRow(progress, "items' errors", index, blocks.length, PER_REPORT);
    const own = invertBlocks(posteriors, [block], parameters, missing);
    return own && ((i, j) => directions.reduce((total, along) => total + along[i] * along[j], own(i, j)));
  });
  return { ...fit, errors: "byItem" as const, covariances };
}
