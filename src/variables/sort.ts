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

/**
 * A distribution sort for runs of up to `longest` finite keys: keys go into as many equal-width buckets as
 * there are keys, crowded buckets are distributed again, and one insertion sort finishes.
 */
export function createRunSorter(longest: number): SortRun {
  const spareKeys = new Float64Array(longest);
  const spareSlots = new Int32Array(longest);
  const bucketOf = new Int32Array(longest);
  const places = new Int32Array(longest + 1);
  const crowded: number[] = [];

  function distribute(keys: Float64Array, slots: Int32Array, from: number, to: number): void {
    const size = to - from;
    let low = keys[from];
    let high = low;
    for (let i = 0; i < size; i++) {
      const key = keys[from + i];
      spareKeys[i] = key;
      spareSlots[i] = slots[from + i];
      places[i + 1] = 0;
      if (key < low) low = key;
      if (key > high) high = key;
    }
    const scale = (size - 1) / (high - low);
    // Keys too close or too far apart to divide are left to the insertion sort.
    if (!(scale > 0 && scale < Infinity)) return;
    for (let i = 0; i < size; i++) {
      const bucket = ((spareKeys[i] - low) * scale) | 0;
      bucketOf[i] = bucket;
      places[bucket + 1]++;
    }
    places[0] = from;
    for (let bucket = 0, place = from; bucket < size; bucket++) {
      const count = places[bucket + 1];
      if (count > SHORT_RUN) crowded.push(place, place + count);
      place += count;
      places[bucket + 1] = place;
    }
    for (let i = 0; i < size; i++) {
      const place = places[bucketOf[i]]++;
      keys[place] = spareKeys[i];
      slots[place] = spareSlots[i];
    }
  }

  return (keys, slots, from, to) => {
    if (isAscending(keys, from, to)) return;
    if (to - from > SHORT_RUN) crowded.push(from, to);
    while (crowded.length > 0) {
      const end = crowded.pop() ?? 0;
      distribute(keys, slots, crowded.pop() ?? 0, end);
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
