// Least squares on factors of many levels, without their dummies (Frisch and Waugh 1933; Lovell 1963).
//
// The factor with the most levels is removed exactly, by its means. What is left of the normal equations of the
// others is solved by conjugate gradients, each step of which is one pass over the links between their levels.
// Every pass serves four columns at once.

import { CausalError } from "../core/error.ts";
import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import { groupRows } from "../numeric/grouping.ts";
import { absorbWorkspace } from "../numeric/kernels/absorb.ts";
import { interleaved, solveByLanes } from "../numeric/sparse/conjugate-gradients.ts";
import { extent, sum } from "../numeric/summary.ts";
import type { Units } from "./units.ts";

export interface Absorbed {
  readonly residuals: Float64Array;
  /** The levels' effects, factor after factor. They sum to the fitted value, but are not otherwise identified. */
  readonly effects: Float64Array;
  /** The column's weighted sum of squares about its mean. */
  readonly totalSquares: number;
}

/** The share of a column's sum of squares that a step may still explain when the steps stop. */
const TOLERANCE = 1e-17;
const MOST_STEPS = 20_000;
/** How many columns share a pass. Their values for one level lie side by side. */
const LANES = 4;

/** Where each factor's levels start among the effects, and then their number in all. */
export function levelOffsets(factors: readonly Units[]): number[] {
  const offsets = [0];
  for (const { count } of factors) offsets.push(offsets[offsets.length - 1] + count);
  return offsets;
}

/** Adds `scale` times each row's effects to `out`. */
export function addEffects(
  factors: readonly Units[],
  effects: ArrayLike<number>,
  out: Float64Array,
  scale = 1,
): Float64Array {
  let offset = 0;
  for (const { count, unitOfRow } of factors) {
    for (let row = 0; row < out.length; row++) out[row] += scale * effects[offset + unitOfRow[row]];
    offset += count;
  }
  return out;
}

/** The other factors' levels in each row, with the rows sorted by the largest factor. */
interface Links {
  /** How many other factors there are, and so entries per row. */
  readonly width: number;
  /** Where the entries of each level of the largest factor start, and its weight. */
  readonly starts: Int32Array;
  readonly totals: Float64Array;
  /** Each entry's level and weight. */
  readonly levels: Int32Array;
  readonly weights: Float64Array;
  /** The weight of each level of the other factors. */
  readonly diagonal: Float64Array;
}

/** With one other factor, the rows that share both levels are one entry. */
function linkLevels(largest: Units, others: readonly Units[], rowWeights?: Float64Array): Links {
  const width = others.length;
  const offsets = levelOffsets(others);
  const { starts, rows } = groupRows(largest.unitOfRow, largest.count);
  const [levels, weights] = [new Int32Array(rows.length * width), new Float64Array(rows.length * width)];
  const [totals, diagonal] = [new Float64Array(largest.count), new Float64Array(offsets[width])];
  const latest = new Int32Array(diagonal.length).fill(-1);
  let entries = 0;
  for (let group = 0, at = 0; group < largest.count; group++) {
    starts[group] = entries;
    for (; at < starts[group + 1]; at++) {
      const weight = rowWeights ? rowWeights[rows[at]] : 1;
      totals[group] += weight;
      for (let f = 0; f < width; f++) {
        const level = offsets[f] + others[f].unitOfRow[rows[at]];
        if (width > 1 || latest[level] < starts[group]) latest[level] = entries++;
        levels[latest[level]] = level;
        weights[latest[level]] += weight;
        diagonal[level] += weight;
      }
    }
  }
  starts[largest.count] = entries;
  const [usedLevels, usedWeights] = [levels.subarray(0, entries), weights.subarray(0, entries)];
  return { width, starts, totals, levels: usedLevels, weights: usedWeights, diagonal };
}

/** Multiplies four vectors by the other factors' cross products, less the part that the largest factor explains. */
function createProduct({ width, starts, totals, levels, weights, diagonal }: Links) {
  const cells = diagonal.length * LANES;
  const [weightsAt, totalsAt] = [2 * cells, 2 * cells + weights.length];
  const startsAt = 2 * (totalsAt + totals.length);
  const levelsAt = startsAt + starts.length;
  const { functions, buffer } = absorbWorkspace(4 * (levelsAt + levels.length));
  const [heap, lists] = [new Float64Array(buffer), new Int32Array(buffer)];
  heap.set(weights, weightsAt);
  heap.set(totals, totalsAt);
  lists.set(starts, startsAt);
  lists.set(levels, levelsAt);
  const [x, out] = [heap.subarray(0, cells).fill(0), heap.subarray(cells, 2 * cells)];
  function multiply(): void {
    for (let at = 0; at < cells; at++) out[at] = diagonal[at >> 2] * x[at];
    for (let first = 0; width > 1 && first < levels.length; first += width) {
      for (let i = first; i < first + width; i++) {
        for (let j = first; j < i; j++) {
          for (let lane = 0; lane < LANES; lane++) {
            out[levels[i] * LANES + lane] += weights[i] * x[levels[j] * LANES + lane];
            out[levels[j] * LANES + lane] += weights[i] * x[levels[i] * LANES + lane];
          }
        }
      }
    }
    functions.subtractGroupMeans(totals.length, startsAt, levelsAt, weightsAt, totalsAt, 0, cells);
  }
  return { directions: x, products: out, multiply };
}

/** The other factors' effects, from their scores, which are overwritten. */
function solveLanes(
  links: Links,
  scores: Float64Array,
  totalSquares: readonly number[],
  onStep: () => void,
): Float64Array {
  const effects = new Float64Array(scores.length);
  if (scores.length === 0) return effects;
  const scales = links.diagonal.map((total) => (total > 0 ? 1 / total : 0));
  const { directions, products, multiply } = createProduct(links);
  const system = {
    ...interleaved(LANES),
    multiply() {
      onStep();
      multiply();
    },
    precondition(x: Float64Array, out: Float64Array) {
      for (let at = 0; at < x.length; at++) out[at] = scales[at >> 2] * x[at];
    },
  };
  const blocks = { solution: effects, residual: scores, direction: directions, image: products };
  if (solveByLanes(system, blocks, (_, lane) => TOLERANCE * totalSquares[lane], MOST_STEPS)) return effects;
  throw new CausalError(
    "not-converged",
    "Too few rows link the levels of the absorbed columns. Absorb fewer of them.",
  );
}

/** Four columns, of which the last may be repeated, with a value of each near which its sums lose no digits. */
interface Lanes {
  readonly columns: readonly Float64Array[];
  readonly centers: readonly number[];
  readonly weights: Float64Array | undefined;
}

/** The lanes' weighted means in each level, and their sums of squares, both about the centers. */
function averageLanes({ columns, centers, weights }: Lanes, { unitOfRow }: Units, totals: Float64Array) {
  const [[x0, x1, x2, x3], [c0, c1, c2, c3]] = [columns, centers];
  const [means, squares] = [new Float64Array(totals.length * LANES), new Float64Array(LANES)];
  for (let row = 0; row < unitOfRow.length; row++) {
    const weight = weights ? weights[row] : 1;
    const at = unitOfRow[row] * LANES;
    const d0 = x0[row] - c0;
    const d1 = x1[row] - c1;
    const d2 = x2[row] - c2;
    const d3 = x3[row] - c3;
    means[at] += weight * d0;
    means[at + 1] += weight * d1;
    means[at + 2] += weight * d2;
    means[at + 3] += weight * d3;
    squares[0] += weight * d0 * d0;
    squares[1] += weight * d1 * d1;
    squares[2] += weight * d2 * d2;
    squares[3] += weight * d3 * d3;
  }
  const sums = new Float64Array(LANES);
  for (let at = 0; at < means.length; at++) {
    sums[at % LANES] += means[at];
    if (totals[at >> 2] > 0) means[at] /= totals[at >> 2];
  }
  const totalWeight = sum(totals);
  return { means, totalSquares: Array.from(sums, (total, lane) => squares[lane] - total ** 2 / totalWeight) };
}

/** Adds to `scores`, by level of `other`, what the largest factor's `means` leave of the lanes. */
function scoreLanes(lanes: Lanes, largest: Units, means: Float64Array, other: Units, scores: Float64Array) {
  const [[x0, x1, x2, x3], [c0, c1, c2, c3], weights] = [lanes.columns, lanes.centers, lanes.weights];
  const [groups, levels] = [largest.unitOfRow, other.unitOfRow];
  for (let row = 0; row < groups.length; row++) {
    const weight = weights ? weights[row] : 1;
    const own = groups[row] * LANES;
    const at = levels[row] * LANES;
    scores[at] += weight * (x0[row] - c0 - means[own]);
    scores[at + 1] += weight * (x1[row] - c1 - means[own + 1]);
    scores[at + 2] += weight * (x2[row] - c2 - means[own + 2]);
    scores[at + 3] += weight * (x3[row] - c3 - means[own + 3]);
  }
}

/** Takes off the largest factor's `means` the part that the other factors' effects explain. */
function shareEffects(
  { starts, totals, levels, weights }: Links,
  effects: Float64Array,
  means: Float64Array,
) {
  for (let group = 0; group < totals.length; group++) {
    const scale = totals[group] > 0 ? 1 / totals[group] : 0;
    const own = group * LANES;
    for (let entry = starts[group]; entry < starts[group + 1]; entry++) {
      const share = scale * weights[entry];
      const at = levels[entry] * LANES;
      means[own] -= share * effects[at];
      means[own + 1] -= share * effects[at + 1];
      means[own + 2] -= share * effects[at + 2];
      means[own + 3] -= share * effects[at + 3];
    }
  }
}

/** Writes the lanes less their centers and one factor's effects to `out`, which may be their own columns. */
function subtractLanes(
  { columns, centers }: Pick<Lanes, "columns" | "centers">,
  { unitOfRow }: Units,
  effects: Float64Array,
  out: readonly Float64Array[],
): void {
  const [[x0, x1, x2, x3], [c0, c1, c2, c3], [y0, y1, y2, y3]] = [columns, centers, out];
  for (let row = 0; row < unitOfRow.length; row++) {
    const at = unitOfRow[row] * LANES;
    // All are read before any is written, since a repeated lane shares its array.
    const r0 = x0[row] - c0 - effects[at];
    const r1 = x1[row] - c1 - effects[at + 1];
    const r2 = x2[row] - c2 - effects[at + 2];
    y3[row] = x3[row] - c3 - effects[at + 3];
    y2[row] = r2;
    y1[row] = r1;
    y0[row] = r0;
  }
}

const fillLanes = <T>(items: readonly T[]) =>
  Array.from({ length: LANES }, (_, lane) => items[Math.min(lane, items.length - 1)]);

/** Prepares to regress any columns on the factors. */
function linkFactors(
  factors: readonly Units[],
  weights?: Float64Array,
  progress: ProgressOptions = {},
): (columns: readonly Float64Array[]) => Absorbed[] {
  const place = factors.reduce((best, { count }, f) => (count > factors[best].count ? f : best), 0);
  const [largest, others] = [factors[place], factors.toSpliced(place, 1)];
  const [offsets, otherOffsets] = [levelOffsets(factors), levelOffsets(others)];
  const links = linkLevels(largest, others, weights);
  // No row that counts can lie far from the heaviest one, in units of the sum of squares.
  const heaviest = weights ? weights.indexOf(extent(weights)[1]) : 0;

  function absorbLanes(columns: readonly Float64Array[], onStep: () => void): Absorbed[] {
    onStep();
    const centers = fillLanes(columns.map((values) => values[heaviest]));
    const lanes = { columns: fillLanes(columns), centers, weights };
    const { means, totalSquares } = averageLanes(lanes, largest, links.totals);
    const scores = new Float64Array(links.diagonal.length * LANES);
    for (const [f, other] of others.entries())
      scoreLanes(lanes, largest, means, other, scores.subarray(otherOffsets[f] * LANES));
    const solved = solveLanes(links, scores, totalSquares, onStep);
    shareEffects(links, solved, means);

    const out = fillLanes(columns.map(({ length }) => new Float64Array(length)));
    subtractLanes(lanes, largest, means, out);
    const left = { columns: out, centers: centers.map(() => 0) };
    for (const [f, other] of others.entries())
      subtractLanes(left, other, solved.subarray(otherOffsets[f] * LANES), out);
    return columns.map((_, lane) => {
      const effects = new Float64Array(offsets[factors.length]);
      const first = offsets[place];
      for (let level = 0; level < largest.count; level++)
        effects[first + level] = centers[lane] + means[level * LANES + lane];
      for (let level = 0; level < links.diagonal.length; level++)
        effects[level < first ? level : level + largest.count] = solved[level * LANES + lane];
      return { effects, residuals: out[lane], totalSquares: totalSquares[lane] };
    });
  }
  return (columns) =>
    columns.flatMap((_, j) =>
      j % LANES === 0
        ? absorbLanes(columns.slice(j, j + LANES), () =>
            reportProgress(progress, "absorbing", j, columns.length),
          )
        : [],
    );
}

/** Regresses each column on the factors. */
export function absorbColumns(
  factors: readonly Units[],
  columns: readonly Float64Array[],
  weights?: Float64Array,
  progress?: ProgressOptions,
): Absorbed[] {
  return linkFactors(factors, weights, progress)(columns);
}

/** `absorbColumns`, for one column at a time. */
export function createAbsorber(
  factors: readonly Units[],
  weights?: Float64Array,
): (values: Float64Array) => Absorbed {
  const absorb = linkFactors(factors, weights);
  return (values) => absorb([values])[0];
}
