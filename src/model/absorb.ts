// Least squares on factors of many levels, without their dummies (Frisch and Waugh 1933; Lovell 1963).
//
// The factor with the most levels is removed exactly, by its means. What is left of the normal equations of the
// others is solved by conjugate gradients, each step of which is one pass over the rows for four columns at once.

import { CausalError } from "../core/error.ts";
import { groupRows } from "../numeric/grouping.ts";
import { absorbWorkspace } from "../numeric/kernels/absorb.ts";
import { mean } from "../numeric/summary.ts";
import { type Units, unitSums } from "./units.ts";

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
  /** The rows, by level of the largest factor; where each level starts among them, and its weight. */
  readonly rows: Int32Array;
  readonly starts: Int32Array;
  readonly totals: Float64Array;
  /** Each entry's level and weight. */
  readonly levels: Int32Array;
  readonly weights: Float64Array;
  /** The weight of each level of the other factors. */
  readonly diagonal: Float64Array;
}

function linkLevels(largest: Units, others: readonly Units[], rowWeights: Float64Array): Links {
  const width = others.length;
  const offsets = levelOffsets(others);
  const { starts, rows } = groupRows(largest.unitOfRow, largest.count);
  const levels = new Int32Array(rows.length * width);
  const weights = new Float64Array(levels.length);
  for (let f = 0; f < width; f++) {
    const { unitOfRow } = others[f];
    for (let at = 0; at < rows.length; at++) {
      levels[at * width + f] = offsets[f] + unitOfRow[rows[at]];
      weights[at * width + f] = rowWeights[rows[at]];
    }
  }
  const diagonal = unitSums({ count: offsets[width], unitOfRow: levels }, weights);
  const totals = unitSums(largest, rowWeights);
  return { width, rows, starts, totals, levels, weights, diagonal };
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
  lists.set(
    starts.map((start) => start * width),
    startsAt,
  );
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

/** The other factors' effects for up to four columns, from their scores, which are overwritten. */
function solveLanes(
  links: Links,
  columns: readonly { scores: Float64Array; totalSquares: number }[],
): Float64Array[] {
  const scales = links.diagonal.map((total) => (total > 0 ? 1 / total : 0));
  const size = scales.length;
  const effects = columns.map(() => new Float64Array(size));
  if (size === 0) return effects;
  const { directions, products, multiply } = createProduct(links);
  const left = columns.map(() => Infinity);
  let active = [...columns.keys()];
  for (let steps = 0; steps <= MOST_STEPS; steps++) {
    active = active.filter((lane) => {
      const { scores, totalSquares } = columns[lane];
      let now = 0;
      for (let level = 0; level < size; level++) now += scales[level] * scores[level] ** 2;
      const carried = now / left[lane];
      for (let level = 0, at = lane; level < size; level++, at += LANES)
        directions[at] = scales[level] * scores[level] + carried * directions[at];
      left[lane] = now;
      return now > TOLERANCE * totalSquares;
    });
    if (active.length === 0) return effects;
    multiply();
    for (const lane of active) {
      let curvature = 0;
      for (let at = lane; at < products.length; at += LANES) curvature += directions[at] * products[at];
      const length = left[lane] / curvature;
      for (let level = 0, at = lane; level < size; level++, at += LANES) {
        effects[lane][level] += length * directions[at];
        columns[lane].scores[level] -= length * products[at];
      }
    }
  }
  throw new CausalError(
    "not-converged",
    "Too few rows link the levels of the absorbed columns. Absorb fewer of them.",
  );
}

/** A column less its means in the largest factor, with the other factors' scores on what is left. */
function removeLargest(
  { width, rows, starts, totals, levels, diagonal }: Links,
  rowWeights: Float64Array | undefined,
  values: Float64Array,
) {
  const center = mean(values, rowWeights);
  const residuals = new Float64Array(values.length);
  const [means, scores] = [new Float64Array(totals.length), new Float64Array(diagonal.length)];
  let totalSquares = 0;
  for (let group = 0; group < totals.length; group++) {
    const end = starts[group + 1];
    let total = 0;
    for (let at = starts[group]; at < end; at++) {
      const deviation = values[rows[at]] - center;
      const weighted = rowWeights ? rowWeights[rows[at]] * deviation : deviation;
      total += weighted;
      totalSquares += weighted * deviation;
    }
    const own = totals[group] > 0 ? total / totals[group] : 0;
    means[group] = center + own;
    for (let at = starts[group]; at < end; at++) {
      const row = rows[at];
      const residual = values[row] - center - own;
      const weighted = rowWeights ? rowWeights[row] * residual : residual;
      residuals[row] = residual;
      for (let entry = at * width; entry < (at + 1) * width; entry++) scores[levels[entry]] += weighted;
    }
  }
  return { residuals, totalSquares, means, scores };
}

/** Takes the other factors' effects off `residuals`, but for the part that goes into the largest factor's `means`. */
function removeOthers(
  { width, rows, starts, totals, levels, weights }: Links,
  effects: Float64Array,
  residuals: Float64Array,
  means: Float64Array,
): void {
  for (let group = 0; group < totals.length; group++) {
    const end = starts[group + 1];
    let total = 0;
    for (let entry = starts[group] * width; entry < end * width; entry++)
      total += weights[entry] * effects[levels[entry]];
    const shared = totals[group] > 0 ? total / totals[group] : 0;
    means[group] -= shared;
    for (let at = starts[group]; at < end; at++) {
      let effect = -shared;
      for (let entry = at * width; entry < (at + 1) * width; entry++) effect += effects[levels[entry]];
      residuals[rows[at]] -= effect;
    }
  }
}

/** Regresses each column on the factors. */
export function absorbColumns(
  factors: readonly Units[],
  columns: readonly Float64Array[],
  weights?: Float64Array,
): Absorbed[] {
  const offsets = levelOffsets(factors);
  const largest = factors.reduce((best, { count }, f) => (count > factors[best].count ? f : best), 0);
  const others = factors.toSpliced(largest, 1);
  const rowWeights = weights ?? new Float64Array(factors[largest].unitOfRow.length).fill(1);
  const links = linkLevels(factors[largest], others, rowWeights);
  const started = columns.map((values) => removeLargest(links, weights, values));
  const solved = started.flatMap((_, j) =>
    j % LANES === 0 ? solveLanes(links, started.slice(j, j + LANES)) : [],
  );
  return started.map(({ residuals, totalSquares, means }, j) => {
    if (others.length > 0) removeOthers(links, solved[j], residuals, means);
    const effects = new Float64Array(offsets[factors.length]);
    effects.set(solved[j].subarray(0, offsets[largest]));
    effects.set(means, offsets[largest]);
    effects.set(solved[j].subarray(offsets[largest]), offsets[largest + 1]);
    return { effects, residuals, totalSquares };
  });
}

/** `absorbColumns`, for one column at a time. */
export function createAbsorber(
  factors: readonly Units[],
  weights?: Float64Array,
): (values: Float64Array) => Absorbed {
  return (values) => absorbColumns(factors, [values], weights)[0];
}
