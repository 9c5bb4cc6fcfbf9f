import type { Random } from "../core/random.ts";
import { countBelow, mean, quantileOfSorted, standardDeviation } from "../numeric/summary.ts";
import { drawPoisson } from "./random-noise.ts";

/** A `"count"` is a skewed whole number, like forum posts. */
export type RandomVariableType = "number" | "count" | "boolean" | "category";

export const RANDOM_TYPES: readonly RandomVariableType[] = ["number", "count", "boolean", "category"];

export interface RandomVariable {
  readonly type: RandomVariableType;
  readonly cells: (number | string | boolean)[];
  /** What a child responds to: a function of the cells alone, with mean 0 and variance 1. */
  signal(random: Random): Float64Array;
}

function standardize(values: Float64Array): Float64Array {
  const center = mean(values);
  const scale = standardDeviation(values) || 1;
  return values.map((value) => (value - center) / scale);
}

/** Bands of unequal size, none under a third of the largest. */
function cutIntoBands(values: Float64Array, bands: number, random: Random): Float64Array {
  const sorted = values.slice().sort();
  const edges = [0];
  for (let band = 0; band < bands; band++) edges.push(edges[band] + 0.5 + random.uniform());
  const cuts = edges.slice(1, -1).map((edge) => quantileOfSorted(sorted, edge / edges[bands]));
  return values.map((value) => countBelow(cuts, value));
}

/** Turns a standardized sum of causes and noise into a column of the given type. */
export function realize(
  type: RandomVariableType,
  sum: Float64Array,
  levels: number,
  random: Random,
): RandomVariable {
  if (type === "number") return { type, cells: Array.from(sum), signal: () => sum };
  if (type === "count") {
    const counts = sum.map((value) => drawPoisson(Math.exp(1.5 + 0.8 * Math.min(value, 5)), random));
    const signal = standardize(counts.map(Math.log1p));
    return { type, cells: Array.from(counts), signal: () => signal };
  }
  const count = type === "boolean" ? 2 : levels;
  const bands = cutIntoBands(sum, count, random);
  return {
    type,
    cells: Array.from(bands, (band) => (type === "boolean" ? band === 1 : String.fromCharCode(97 + band))),
    // Each child ranks the levels in its own way, so that a category is not a quantity in disguise.
    signal(childRandom) {
      const ranks = childRandom.shuffle(Array.from({ length: count }, (_, level) => level));
      return standardize(bands.map((band) => ranks[band]));
    },
  };
}
