/** Runs of at most this length are left to insertion sort. */
const SHORT_RUN = 24;

/** Sorts `keys` from `from` up to `to`, moving `slots` along with them. Ties keep their order. */
export type SortRun = (keys: Float64Array, slots: Int32Array, from: number, to: number) => void;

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

/** The most bits in one digit of the radix sort: its counters should stay in the first-level cache. */
const MOST_DIGIT_BITS = 11;

interface Scratch {
  readonly keys: Float64Array;
  readonly slots: Int32Array;
  /** Each key's point on the grid, and the keys in the order of its low digit. */
  readonly points: Int32Array;
  readonly byLowDigit: Int32Array;
  /** A counter for each low digit, then one for each high digit. */
  readonly places: Int32Array;
  /** The ranges that still need a grid of their own. */
  readonly crowded: number[];
}

/** Turns the counts of each digit into the place at which its keys start. */
function accumulate(places: Int32Array, digits: number): void {
  for (let digit = 0, low = 0, high = 0; digit < digits; digit++) {
    const lowCount = places[digit];
    const highCount = places[digits + digit];
    places[digit] = low;
    places[digits + digit] = high;
    low += lowCount;
    high += highCount;
  }
}

/** A point with over twice `SHORT_RUN` keys holds two that are `SHORT_RUN` apart, so few need a look. */
function findCrowded(
  keys: Float64Array,
  from: number,
  to: number,
  low: number,
  scale: number,
  crowded: number[],
): void {
  for (let place = from; place + SHORT_RUN < to; place += SHORT_RUN) {
    const point = ((keys[place] - low) * scale) | 0;
    if ((((keys[place + SHORT_RUN] - low) * scale) | 0) !== point) continue;
    let start = place;
    while (start > from && (((keys[start - 1] - low) * scale) | 0) === point) start--;
    while (place < to && (((keys[place] - low) * scale) | 0) === point) place++;
    crowded.push(start, place);
    place -= SHORT_RUN;
  }
}

function distribute(keys: Float64Array, slots: Int32Array, from: number, to: number, scratch: Scratch): void {
  const { keys: spareKeys, slots: spareSlots, points, byLowDigit, places } = scratch;
  const size = to - from;
  let low = keys[from];
  let high = low;
  for (let i = 0; i < size; i++) {
    const key = keys[from + i];
    spareKeys[i] = key;
    spareSlots[i] = slots[from + i];
    if (key < low) low = key;
    if (key > high) high = key;
  }
  const bits = Math.min(MOST_DIGIT_BITS, 32 - Math.clz32(size));
  const digits = 1 << bits;
  const scale = (digits * digits - 1) / (high - low);
  // Keys too close or too far apart to divide are left to the insertion sort.
  if (!(scale > 0 && scale < Infinity)) return;
  places.fill(0, 0, 2 * digits);
  for (let i = 0; i < size; i++) {
    const point = ((spareKeys[i] - low) * scale) | 0;
    points[i] = point;
    places[point & (digits - 1)]++;
    places[digits + (point >> bits)]++;
  }
  accumulate(places, digits);
  for (let i = 0; i < size; i++) byLowDigit[places[points[i] & (digits - 1)]++] = i;
  for (let rank = 0; rank < size; rank++) {
    const i = byLowDigit[rank];
    const place = from + places[digits + (points[i] >> bits)]++;
    keys[place] = spareKeys[i];
    slots[place] = spareSlots[i];
  }
  findCrowded(keys, from, to, low, scale, scratch.crowded);
}

/**
 * A sort for runs of up to `longest` finite keys. Keys are rounded to a grid of about size² points and radix-sorted
 * in two digits, crowded points get a finer grid of their own, and one insertion sort finishes. Events come in bursts,
 * so a coarser grid would leave that last sort many comparisons that the processor cannot predict.
 */
export function createRunSorter(longest: number): SortRun {
  const crowded: number[] = [];
  const scratch: Scratch = {
    keys: new Float64Array(longest),
    slots: new Int32Array(longest),
    points: new Int32Array(longest),
    byLowDigit: new Int32Array(longest),
    places: new Int32Array(2 << MOST_DIGIT_BITS),
    crowded,
  };
  return (keys, slots, from, to) => {
    if (isAscending(keys, from, to)) return;
    if (to - from > SHORT_RUN) crowded.push(from, to);
    while (crowded.length > 0) {
      const end = crowded.pop() ?? 0;
      distribute(keys, slots, crowded.pop() ?? 0, end, scratch);
    }
    insertionSort(keys, slots, from, to);
  };
}

/** Moves the values of `values[from..to)` that are below `pivot` (or equal, if `inclusive`) to the front, without branching. */
function partition(
  values: Float64Array,
  from: number,
  to: number,
  pivot: number,
  inclusive: boolean,
): number {
  let front = from;
  for (let i = from; i < to; i++) {
    const value = values[i];
    values[i] = values[front];
    values[front] = value;
    front += inclusive ? +(value <= pivot) : +(value < pivot);
  }
  return front;
}

/** Reorders the first `size` values so that position `rank` holds what a sort would put there (quickselect). */
export function selectRank(values: Float64Array, size: number, rank: number): void {
  let from = 0;
  let to = size;
  for (let round = 0; to - from > 1; round++) {
    // So many rounds mean unlucky pivots, and sorting bounds the work.
    if (round === 64) return void values.subarray(from, to).sort();
    const a = values[from];
    const b = values[(from + to) >>> 1];
    const pivot = Math.max(Math.min(a, b), Math.min(Math.max(a, b), values[to - 1]));
    let split = partition(values, from, to, pivot, false);
    if (split === from) {
      split = partition(values, from, to, pivot, true);
      if (rank < split) return;
    }
    if (rank < split) to = split;
    else from = split;
  }
}
