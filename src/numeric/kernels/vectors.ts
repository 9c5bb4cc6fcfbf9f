// The kernel for vectors in which NaN is unknown and conditions are 0 or 1, and its plain twin. Both agree to the last
// bit. Adding `x * 0` carries an unknown into a result without a branch.
import { defineKernel } from "./kernel.ts";
import { KERNEL_BYTES } from "./vectors.generated.ts";

/** The ways to reduce a run of known values, in the order in which the kernel numbers them. */
export const REDUCTIONS = [
  "size",
  "sum",
  "mean",
  "sd",
  "min",
  "max",
  "first",
  "last",
  "quantile",
  "bursts",
  "trend",
] as const;

export type Reduction = (typeof REDUCTIONS)[number];

type Operator = (out: number, size: number, a: number, b: number) => void;

/**
 * Offsets count bytes, and a loop may write one value past its end. `starts` holds 32-bit integers: the place of each
 * of `runs` runs in a vector, and then the end of the last.
 */
export interface VectorKernel {
  readonly isBelow: Operator;
  readonly isAtMost: Operator;
  readonly isEqual: Operator;
  readonly areBoth: Operator;
  /** Replaces each code of `a` by its entry in `b`. */
  readonly lookUp: Operator;
  /** The whole units in each value. */
  countUnits(out: number, size: number, a: number, unit: number): void;
  /** The units from each run's origin to its values. */
  elapsed(out: number, starts: number, runs: number, a: number, origins: number, unit: number): void;
  /** The units since the run's previous value. */
  gaps(out: number, starts: number, runs: number, a: number, unit: number): void;
  /** Copies the known values that pass a filter, and writes where their runs then start. */
  pick(out: number, starts: number, runs: number, a: number, filter: number, newStarts: number): void;
  /** Writes one value a run over the setting that its reduction takes, if any. `lows` and `highs` are spare vectors. */
  reduce(
    out: number,
    starts: number,
    runs: number,
    a: number,
    kind: number,
    lows: number,
    highs: number,
  ): void;
}

export function isBelow(out: Float64Array, size: number, a: Float64Array, b: Float64Array): void {
  for (let i = 0; i < size; i++) out[i] = +(a[i] < b[i]) + a[i] * 0 * b[i];
}

export function isAtMost(out: Float64Array, size: number, a: Float64Array, b: Float64Array): void {
  for (let i = 0; i < size; i++) out[i] = +(a[i] <= b[i]) + a[i] * 0 * b[i];
}

export function isEqual(out: Float64Array, size: number, a: Float64Array, b: Float64Array): void {
  for (let i = 0; i < size; i++) out[i] = +(a[i] === b[i]) + a[i] * 0 * b[i];
}

export function areBoth(out: Float64Array, size: number, a: Float64Array, b: Float64Array): void {
  for (let i = 0; i < size; i++) out[i] = a[i] === 0 || b[i] === 0 ? 0 : a[i] * b[i];
}

export function lookUp(out: Float64Array, size: number, codes: Float64Array, table: Float64Array): void {
  for (let i = 0; i < size; i++) out[i] = codes[i] >= 0 ? table[codes[i] | 0] : Number.NaN;
}

function sumOf(heap: Float64Array, from: number, to: number): number {
  let total = 0;
  let i = from;
  for (; i + 3 < to; i += 4) total += heap[i] + heap[i + 1] + (heap[i + 2] + heap[i + 3]);
  for (; i < to; i++) total += heap[i];
  return total;
}

/** Equal values give that value exactly, which a rounded sum may not. */
function meanOf(heap: Float64Array, from: number, to: number): number {
  let varies = from + 1;
  while (varies < to && heap[varies] === heap[from]) varies++;
  return varies === to ? heap[from] : sumOf(heap, from, to) / (to - from);
}

function sdOf(heap: Float64Array, from: number, to: number): number {
  if (to - from < 2) return Number.NaN;
  const center = meanOf(heap, from, to);
  let squares = 0;
  for (let i = from; i < to; i++) squares += (heap[i] - center) * (heap[i] - center);
  return Math.sqrt(squares / (to - from - 1));
}

/** The least value, or with a `sign` of -1 the greatest. */
function extremeOf(heap: Float64Array, from: number, to: number, sign: number): number {
  let least = Infinity;
  for (let i = from; i < to; i++) if (heap[i] * sign < least) least = heap[i] * sign;
  return least * sign + 0;
}

/** Interpolates linearly between order statistics (R's type 7), which quickselect finds without branching. */
function quantileOf(
  heap: Float64Array,
  from: number,
  to: number,
  probability: number,
  lows: number,
  highs: number,
): number {
  let size = to - from;
  if (size === 0) return Number.NaN;
  const position = probability * (size - 1);
  let rank = Math.floor(position);
  const share = position - rank;
  let above = Infinity;
  for (let source = from, draw = 1; ; ) {
    // No order of the values is likely to keep giving these draws a poor pivot.
    draw = (Math.imul(draw, 1664525) + 1013904223) | 0;
    const pivot = heap[source + ((draw >>> 4) % size)];
    let lower = 0;
    let higher = 0;
    for (let i = source; i < source + size; i++) {
      const value = heap[i];
      heap[lows + lower] = value;
      heap[highs + higher] = value;
      lower += +(value < pivot);
      higher += +(value > pivot);
    }
    const firstHigher = size - higher;
    if (rank < lower) [source, size, above] = [lows, lower, pivot];
    else if (rank >= firstHigher) [source, size, rank] = [highs, higher, rank - firstHigher];
    else if (share === 0 || rank + 1 < firstHigher) return pivot;
    else return pivot + share * (Math.min(above, extremeOf(heap, highs, highs + higher, 1)) - pivot);
  }
}

/** How many groups the gaps of over `pause` part the values into; -1 if they do not ascend. */
function countBursts(heap: Float64Array, from: number, to: number, pause: number): number {
  let bursts = to > from ? 1 : 0;
  for (let i = from + 1; i < to; i++) {
    if (heap[i] < heap[i - 1]) return -1;
    bursts += +(heap[i] - heap[i - 1] > pause);
  }
  return bursts;
}

/**
 * The least-squares slope of the counts in each period, from times that are counted in periods. It is the sum of each
 * time's centered period, over the periods' sum of squares.
 */
function trendOf(heap: Float64Array, from: number, to: number, periods: number): number {
  let leverage = 0;
  for (let i = from; i < to; i++) {
    const period = Math.floor(heap[i]);
    if (period >= 0 && period < periods) leverage += period - (periods - 1) / 2;
  }
  return leverage / ((periods * (periods * periods - 1)) / 12);
}

const REDUCERS: Record<Reduction, typeof quantileOf> = {
  size: (_, from, to) => to - from,
  sum: sumOf,
  mean: meanOf,
  sd: sdOf,
  min: (heap, from, to) => extremeOf(heap, from, to, 1),
  max: (heap, from, to) => extremeOf(heap, from, to, -1),
  first: (heap, from, to) => (from < to ? heap[from] : Number.NaN),
  last: (heap, from, to) => (from < to ? heap[to - 1] : Number.NaN),
  quantile: quantileOf,
  bursts: countBursts,
  trend: trendOf,
};

function vectorsPlain(buffer: ArrayBuffer): VectorKernel {
  const heap = new Float64Array(buffer);
  const vectorAt = (offset: number) => heap.subarray(offset / 8);
  const startsAt = (offset: number, runs: number) => new Int32Array(buffer, offset, runs + 1);
  const onOffsets =
    (loop: typeof isBelow): Operator =>
    (out, size, a, b) =>
      loop(vectorAt(out), size, vectorAt(a), vectorAt(b));
  return {
    isBelow: onOffsets(isBelow),
    isAtMost: onOffsets(isAtMost),
    isEqual: onOffsets(isEqual),
    areBoth: onOffsets(areBoth),
    lookUp: onOffsets(lookUp),
    countUnits(out, size, a, unit) {
      const [counts, values] = [out, a].map(vectorAt);
      for (let i = 0; i < size; i++) counts[i] = Math.floor(values[i] / unit);
    },
    elapsed(out, starts, runs, a, origins, unit) {
      const [spans, values, originOf] = [out, a, origins].map(vectorAt);
      const places = startsAt(starts, runs);
      for (let run = 0; run < runs; run++)
        for (let i = places[run]; i < places[run + 1]; i++) spans[i] = (values[i] - originOf[run]) / unit;
    },
    gaps(out, starts, runs, a, unit) {
      const [spans, values] = [out, a].map(vectorAt);
      const places = startsAt(starts, runs);
      for (let i = 1; i < places[runs]; i++) spans[i] = (values[i] - values[i - 1]) / unit;
      for (let run = 0; run < runs; run++) spans[places[run]] = Number.NaN;
    },
    pick(out, starts, runs, a, filter, newStarts) {
      const [picked, values, passes] = [out, a, filter].map(vectorAt);
      const [places, newPlaces] = [startsAt(starts, runs), startsAt(newStarts, runs)];
      newPlaces[0] = 0;
      for (let run = 0, size = 0; run < runs; run++) {
        for (let i = places[run]; i < places[run + 1]; i++) {
          picked[size] = values[i];
          size += +(passes[i] + values[i] * 0 > 0);
        }
        newPlaces[run + 1] = size;
      }
    },
    reduce(out, starts, runs, a, kind, lows, highs) {
      const [results, places, reducer] = [vectorAt(out), startsAt(starts, runs), REDUCERS[REDUCTIONS[kind]]];
      for (let run = 0; run < runs; run++) {
        const from = a / 8 + places[run];
        const result = reducer(heap, from, a / 8 + places[run + 1], results[run], lows / 8, highs / 8);
        // An infinity becomes unknown.
        results[run] = result + (result - result);
      }
    },
  };
}

export const vectorWorkspace = /* @__PURE__ */ defineKernel(KERNEL_BYTES, vectorsPlain);
