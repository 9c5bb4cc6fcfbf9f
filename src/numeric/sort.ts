// A stable sort of numbers that carry an integer each, several times faster than one by comparisons.

import { rowNumbers } from "./grouping.ts";
import { networkWorkspace } from "./kernels/network.ts";

/** Sorts `keys` from `from` up to `to`, moving `slots` along with them. Ties keep their order. */
export type SortRun = (keys: Float64Array, slots: Int32Array, from: number, to: number) => void;

/** Runs up to the first length go to insertion sort, and up to the second to the network. Longer ones are cut up. */
const SHORT_RUN = 8;
const MEDIUM_RUN = 2048;
const BUCKETS = 1024;

/** A copy of the run at hand, and the ends of the ranges that still need sorting. */
interface Scratch {
  readonly keys: Float64Array;
  readonly slots: Int32Array;
  readonly pending: number[];
  low: number;
  span: number;
}

function insertionSort(keys: Float64Array, slots: Int32Array, from: number, to: number): void {
  for (let i = from + 1; i < to; i++) {
    const key = keys[i];
    if (keys[i - 1] <= key) continue;
    const slot = slots[i];
    let j = i;
    for (; j > from && keys[j - 1] > key; j--) {
      keys[j] = keys[j - 1];
      slots[j] = slots[j - 1];
    }
    keys[j] = key;
    slots[j] = slot;
  }
}

function isAscending(keys: Float64Array, from: number, to: number): boolean {
  for (let i = from + 1; i < to; i++) if (keys[i - 1] > keys[i]) return false;
  return true;
}

function copyRun(keys: Float64Array, slots: Int32Array, from: number, to: number, scratch: Scratch): void {
  const { keys: spareKeys, slots: spareSlots } = scratch;
  let low = keys[from];
  let high = low;
  for (let i = 0; i < to - from; i++) {
    const key = keys[from + i];
    spareKeys[i] = key;
    spareSlots[i] = slots[from + i];
    if (key < low) low = key;
    if (key > high) high = key;
  }
  scratch.low = low;
  scratch.span = high - low;
}

/** A counting sort into buckets of equal width, each of which is left pending. */
function cutIntoBuckets(keys: Float64Array, slots: Int32Array, from: number, to: number, scratch: Scratch) {
  const { keys: spareKeys, slots: spareSlots, low, pending } = scratch;
  const scale = (BUCKETS - 1) / scratch.span;
  const places = new Int32Array(BUCKETS);
  for (let i = 0; i < to - from; i++) places[((spareKeys[i] - low) * scale) | 0]++;
  for (let bucket = 0, place = from; bucket < BUCKETS; bucket++) {
    const count = places[bucket];
    if (count > 1) pending.push(place, place + count);
    places[bucket] = place;
    place += count;
  }
  for (let i = 0; i < to - from; i++) {
    const place = places[((spareKeys[i] - low) * scale) | 0]++;
    keys[place] = spareKeys[i];
    slots[place] = spareSlots[i];
  }
}

/** Rounds each key to a point of a grid, and writes that above the key's position, which takes `bits` bits. */
function packKeys(packed: Int32Array, size: number, bits: number, { keys, low, span }: Scratch): void {
  const scale = ((0x7fffffff >> bits) - 1) / span;
  for (let i = 0; i < size; i++) packed[i] = (((keys[i] - low) * scale) << bits) | i;
}

/** Writes the run in the order of `packed`. Keys that share a point and are out of order are left pending. */
function unpackKeys(
  keys: Float64Array,
  slots: Int32Array,
  from: number,
  packed: Int32Array,
  size: number,
  bits: number,
  { keys: spareKeys, slots: spareSlots, pending }: Scratch,
): void {
  const mask = (1 << bits) - 1;
  for (let rank = 0, end = 0, previous = -Infinity; rank < size; rank++) {
    const key = spareKeys[packed[rank] & mask];
    keys[from + rank] = key;
    slots[from + rank] = spareSlots[packed[rank] & mask];
    if (key < previous && rank >= end) {
      const point = packed[rank] >> bits;
      let start = rank;
      while (start > 0 && packed[start - 1] >> bits === point) start--;
      for (end = rank; end < size && packed[end] >> bits === point; ) end++;
      pending.push(from + start, from + end);
    }
    previous = key;
  }
}

/**
 * A sort for runs of up to `longest` finite keys. Keys are rounded to a grid of a million points or more, which a
 * network sorts as integers. The few points that hide an order then get a grid of their own.
 */
export function createRunSorter(longest: number): SortRun {
  const { functions: network, buffer } = networkWorkspace(4 * (MEDIUM_RUN + 16));
  const packed = new Int32Array(buffer, 0, MEDIUM_RUN);
  const pending: number[] = [];
  const scratch = {
    keys: new Float64Array(longest),
    slots: new Int32Array(longest),
    pending,
    low: 0,
    span: 0,
  };
  const refine: SortRun = (keys, slots, from, to) => {
    const size = to - from;
    if (size <= SHORT_RUN) return insertionSort(keys, slots, from, to);
    if (isAscending(keys, from, to)) return;
    copyRun(keys, slots, from, to, scratch);
    // No grid fits keys so close or so far apart.
    if (!(scratch.span > 1e-290 && scratch.span < Infinity)) return insertionSort(keys, slots, from, to);
    if (size > MEDIUM_RUN) return cutIntoBuckets(keys, slots, from, to, scratch);
    const bits = 32 - Math.clz32(size - 1);
    packKeys(packed, size, bits, scratch);
    network.sortIntegers(size);
    unpackKeys(keys, slots, from, packed, size, bits, scratch);
  };
  return (keys, slots, from, to) => {
    refine(keys, slots, from, to);
    while (pending.length > 0) {
      const end = pending.pop() ?? 0;
      refine(keys, slots, pending.pop() ?? 0, end);
    }
  };
}

/** Ranks from 1; tied values share the mean of their ranks. */
export function ranks(values: ArrayLike<number>): Float64Array {
  const [sorted, rows] = [new Float64Array(values), rowNumbers(values.length)];
  createRunSorter(rows.length)(sorted, rows, 0, rows.length);
  const result = new Float64Array(rows.length);
  for (let start = 0, end = 1; start < sorted.length; start = end++) {
    while (end < sorted.length && sorted[end] === sorted[start]) end++;
    for (let rank = start; rank < end; rank++) result[rows[rank]] = (start + end + 1) / 2;
  }
  return result;
}
