// Least squares on factors of many levels, without their dummies (Frisch and Waugh 1933; Lovell 1963).
//
// The factor with the most levels is removed exactly, by its means. What is left of the normal equations of the
// others is solved by conjugate gradients, each step of which is one pass over the rows.

import { CausalError } from "../core/error.ts";
import { gather, groupRows } from "../numeric/grouping.ts";
import { addScaled } from "../numeric/linalg/matrix.ts";
import { dot, mean } from "../numeric/summary.ts";
import { type Units, unitSums } from "./units.ts";

export interface Absorbed {
  readonly residuals: Float64Array;
  /** The levels' effects, factor after factor. They sum to the fitted value, but are not otherwise identified. */
  readonly effects: Float64Array;
}

/** The share of a column's sum of squares that a step may still explain when the steps stop. */
const TOLERANCE = 1e-17;
const MOST_STEPS = 20_000;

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

/** Replaces values, sorted by group, with weight x their distance from their group's mean, and keeps the means. */
function weighDeviations(
  values: Float64Array,
  starts: Int32Array,
  weights: Float64Array,
  totals: Float64Array,
  means: Float64Array,
): void {
  for (let group = 0; group < totals.length; group++) {
    const end = starts[group + 1];
    let total = 0;
    for (let at = starts[group]; at < end; at++) total += weights[at] * values[at];
    const center = totals[group] > 0 ? total / totals[group] : 0;
    for (let at = starts[group]; at < end; at++) values[at] = weights[at] * (values[at] - center);
    means[group] = center;
  }
}

/** Regresses any column on the factors. */
export function createAbsorber(
  factors: readonly Units[],
  weights?: Float64Array,
): (values: Float64Array) => Absorbed {
  const offsets = levelOffsets(factors);
  const size = offsets[factors.length];
  const largest = factors.reduce((best, { count }, f) => (count > factors[best].count ? f : best), 0);
  const { starts, rows } = groupRows(factors[largest].unitOfRow, factors[largest].count);
  const rowWeights = weights ?? new Float64Array(rows.length).fill(1);
  const sortedWeights = weights ? gather(weights, rows) : rowWeights;
  const totals = unitSums(factors[largest], rowWeights);
  const means = new Float64Array(totals.length);
  const work = new Float64Array(rows.length);
  // The other factors, with their rows sorted by the largest and their levels numbered as in the effects.
  const others = factors.flatMap(({ unitOfRow }, f) =>
    f === largest ? [] : [{ count: size, unitOfRow: rows.map((row) => offsets[f] + unitOfRow[row]) }],
  );
  const sumByLevel = (values: Float64Array) =>
    others.reduce<Float64Array>(
      (sums, factor) => addScaled(sums, unitSums(factor, values), 1),
      new Float64Array(size),
    );
  const scales = sumByLevel(sortedWeights).map((total) => (total > 0 ? 1 / total : 0));

  /** The other factors' scores at what is left of `work` once their `effects` and the largest's means are taken off. */
  function scoresAt(effects: Float64Array): Float64Array {
    for (const factor of others) addEffects([factor], effects, work, -1);
    weighDeviations(work, starts, sortedWeights, totals, means);
    return sumByLevel(work);
  }

  return (values) => {
    const center = mean(values, weights);
    const load = () => {
      for (let at = 0; at < rows.length; at++) work[at] = values[rows[at]] - center;
    };
    load();
    let squares = 0;
    for (let at = 0; at < rows.length; at++) squares += sortedWeights[at] * work[at] ** 2;
    const effects = new Float64Array(size);
    const scores = scoresAt(effects);
    const direction = new Float64Array(size);
    for (let steps = 0, before = Infinity; ; steps++) {
      const scaled = scores.map((score, level) => score * scales[level]);
      const left = dot(scaled, scores);
      if (!(left > TOLERANCE * squares)) break;
      if (steps === MOST_STEPS) {
        throw new CausalError(
          "not-converged",
          "Too few rows link the levels of the absorbed columns. Absorb fewer of them.",
        );
      }
      for (let level = 0; level < size; level++)
        direction[level] = scaled[level] + (left / before) * direction[level];
      work.fill(0);
      const change = scoresAt(direction);
      const length = -left / dot(direction, change);
      addScaled(effects, direction, length);
      addScaled(scores, change, length);
      before = left;
    }
    load();
    scoresAt(effects);
    effects.set(
      means.map((value) => value + center),
      offsets[largest],
    );
    return { effects, residuals: addEffects(factors, effects, values.slice(), -1) };
  };
}
