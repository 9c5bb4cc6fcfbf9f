import { createRandom, type Seed } from "../core/random.ts";
import type { Units } from "./units.ts";

/** How often each of `count` units is drawn, with replacement. Each replicate has its own random stream. */
export function drawUnits(count: number, seed: Seed, replicate: number): Int32Array {
  const { uniform } = createRandom(seed, "resample", replicate);
  const draws = new Int32Array(count);
  for (let draw = 0; draw < count; draw++) draws[Math.floor(uniform() * count)]++;
  return draws;
}

/** One bootstrap resample as a weight per row: the times that the row's unit was drawn. */
export function resampleWeights(
  { count, unitOfRow }: Units,
  seed: Seed,
  replicate: number,
  weights: Float64Array = new Float64Array(unitOfRow.length),
): Float64Array {
  const draws = drawUnits(count, seed, replicate);
  for (let row = 0; row < unitOfRow.length; row++) weights[row] = draws[unitOfRow[row]];
  return weights;
}

/** The same resample as row numbers with repeats, sorted by unit, for methods that take no weights. */
export function resampleRows({ count, unitOfRow }: Units, seed: Seed, replicate: number): Int32Array {
  const draws = drawUnits(count, seed, replicate);
  const next = new Int32Array(count + 1);
  for (const unit of unitOfRow) next[unit + 1] += draws[unit];
  for (let unit = 0; unit < count; unit++) next[unit + 1] += next[unit];
  const rows = new Int32Array(next[count]);
  for (let row = 0; row < unitOfRow.length; row++) {
    const unit = unitOfRow[row];
    for (let copy = 0; copy < draws[unit]; copy++) rows[next[unit]++] = row;
  }
  return rows;
}

// A bootstrap can be split into parts, which run apart and are then joined.

/** The first replicate of a part (from 0) of `parts` equal ones, and the replicate after its last. */
export function rangeOfPart(part: number, parts: number, replicates: number): [first: number, end: number] {
  return [Math.floor((part * replicates) / parts), Math.floor(((part + 1) * replicates) / parts)];
}

/** The draws of all parts in order. `refuse` gets the first replicate that is missing or repeated. */
export function joinParts<Draw>(
  parts: readonly { readonly first: number; readonly draws: readonly Draw[] }[],
  refuse: (replicate: number) => never,
): Draw[] {
  let joined: Draw[] = [];
  // An empty part starts where the next one does.
  for (const { first, draws } of [...parts].sort(
    (a, b) => a.first - b.first || a.draws.length - b.draws.length,
  )) {
    if (first !== joined.length) refuse(Math.min(first, joined.length));
    joined = joined.concat(draws);
  }
  return joined;
}
