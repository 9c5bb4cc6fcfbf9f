// Sums over spans of slots that never subtract, by a disjoint sparse table. Running totals would lose a small risk
// set to rounding wherever later rows have far greater hazards, as under a covariate that grows with time.
//
// At level k the slots fall into blocks of 2^k. A span crosses the middle of a block at just one level, where it is
// two cells: from its first slot to that middle, and from there to its last. Level 0 holds spans of one slot.

export interface Spans {
  readonly slots: number;
  readonly levels: number;
  /** Each row's two cells. Cell 0 stands for none, as no span covers slot 0. */
  readonly lows: Int32Array;
  readonly highs: Int32Array;
}

/** A row spans the slots after `entry`, up to and including `exit`. */
export function findSpans(entry: Int32Array, exit: Int32Array, slots: number): Spans {
  const [lows, highs] = [new Int32Array(exit.length), new Int32Array(exit.length)];
  let levels = 1;
  for (let row = 0; row < exit.length; row++) {
    const first = entry[row] + 1;
    if (first > exit[row]) continue;
    const level = 32 - Math.clz32(first ^ exit[row]);
    if (level > 0) lows[row] = level * slots + first;
    highs[row] = level * slots + exit[row];
    levels = Math.max(levels, level + 1);
  }
  return { slots, levels, lows, highs };
}

/** For each slot, the total weight of the rows that span it. */
export function sumBySlot({ slots, levels, lows, highs }: Spans, weights: Float64Array): Float64Array {
  const cells = new Float64Array(levels * slots);
  for (let row = 0; row < weights.length; row++) {
    cells[lows[row]] += weights[row];
    cells[highs[row]] += weights[row];
  }
  const sums = cells.slice(0, slots).fill(0, 0, 1);
  for (let level = 1, half = 1; level < levels; level++, half *= 2) {
    for (let middle = half; middle < slots; middle += 2 * half) {
      for (let slot = middle - half, total = 0; slot < middle; slot++) {
        total += cells[level * slots + slot];
        sums[slot] += total;
      }
      for (let slot = Math.min(middle + half, slots) - 1, total = 0; slot >= middle; slot--) {
        total += cells[level * slots + slot];
        sums[slot] += total;
      }
    }
  }
  return sums;
}

/** Writes, for each row, the total of `values` over the slots that it spans. */
export function sumByRow(
  { slots, levels, lows, highs }: Spans,
  values: Float64Array,
  out: Float64Array,
): void {
  const cells = new Float64Array(levels * slots);
  cells.set(values.subarray(1), 1);
  for (let level = 1, half = 1; level < levels; level++, half *= 2) {
    for (let middle = half; middle < slots; middle += 2 * half) {
      for (let slot = middle - 1, total = 0; slot >= middle - half; slot--) {
        total += values[slot];
        cells[level * slots + slot] = total;
      }
      for (let slot = middle, total = 0; slot < Math.min(middle + half, slots); slot++) {
        total += values[slot];
        cells[level * slots + slot] = total;
      }
    }
  }
  for (let row = 0; row < out.length; row++) out[row] = cells[lows[row]] + cells[highs[row]];
}
