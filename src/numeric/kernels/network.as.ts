// AssemblyScript. Batcher's bitonic network, in the form whose comparisons all ascend: any that would reach past the
// end can then be left out. It takes no branch on the data. Offsets count bytes, and a vector holds four integers.

function order(low: usize, high: usize): void {
  const a = v128.load(low);
  const b = v128.load(high);
  v128.store(low, i32x4.min_s(a, b));
  v128.store(high, i32x4.max_s(a, b));
}

function reversed(a: v128): v128 {
  return v128.shuffle<i32>(a, a, 3, 2, 1, 0);
}

/** Sorts each vector: four of them go through a network of five comparisons side by side, and are transposed. */
function sortFours(end: usize): void {
  for (let at: usize = 0; at < end; at += 64) {
    order(at, at + 16);
    order(at + 32, at + 48);
    order(at, at + 32);
    order(at + 16, at + 48);
    order(at + 16, at + 32);
    const a = v128.shuffle<i32>(v128.load(at), v128.load(at, 16), 0, 4, 1, 5);
    const b = v128.shuffle<i32>(v128.load(at), v128.load(at, 16), 2, 6, 3, 7);
    const c = v128.shuffle<i32>(v128.load(at, 32), v128.load(at, 48), 0, 4, 1, 5);
    const d = v128.shuffle<i32>(v128.load(at, 32), v128.load(at, 48), 2, 6, 3, 7);
    v128.store(at, v128.shuffle<i64>(a, c, 0, 2));
    v128.store(at, v128.shuffle<i64>(a, c, 1, 3), 16);
    v128.store(at, v128.shuffle<i64>(b, d, 0, 2), 32);
    v128.store(at, v128.shuffle<i64>(b, d, 1, 3), 48);
  }
}

/** Stores the eight integers of two bitonic vectors, each vector sorted. */
function storeSorted(at: usize, a: v128, b: v128): void {
  const fronts = v128.shuffle<i64>(a, b, 0, 2);
  const backs = v128.shuffle<i64>(a, b, 1, 3);
  const lows = i32x4.min_s(fronts, backs);
  const highs = i32x4.max_s(fronts, backs);
  const first = v128.shuffle<i32>(lows, highs, 0, 4, 1, 5);
  const second = v128.shuffle<i32>(lows, highs, 2, 6, 3, 7);
  const evens = v128.shuffle<i64>(first, second, 0, 2);
  const odds = v128.shuffle<i64>(first, second, 1, 3);
  const lower = i32x4.min_s(evens, odds);
  const upper = i32x4.max_s(evens, odds);
  v128.store(at, v128.shuffle<i32>(lower, upper, 0, 4, 1, 5));
  v128.store(at, v128.shuffle<i32>(lower, upper, 2, 6, 3, 7), 16);
}

/** Sorts the first `count` 32-bit integers of the memory. It writes over the next 15. */
export function sortIntegers(count: usize): void {
  const end = (count * 4 + 63) & ~63;
  for (let at = count * 4; at < end; at += 4) store<i32>(at, i32.MAX_VALUE);
  sortFours(end);
  for (let at: usize = 0; at < end; at += 32) {
    const a = v128.load(at);
    const b = reversed(v128.load(at, 16));
    storeSorted(at, i32x4.min_s(a, b), i32x4.max_s(a, b));
  }
  for (let half: usize = 32; half < end; half *= 2) {
    for (let high = half; high < end; high = (high + 16) | half) {
      const low = high ^ (2 * half - 16);
      const a = v128.load(low);
      const b = reversed(v128.load(high));
      v128.store(low, i32x4.min_s(a, b));
      v128.store(high, reversed(i32x4.max_s(a, b)));
    }
    for (let gap = half / 2; gap > 16; gap /= 2) {
      for (let high = gap; high < end; high = (high + 32) | gap) {
        order(high - gap, high);
        order(high - gap + 16, high + 16);
      }
    }
    for (let at: usize = 0; at < end; at += 32) {
      const a = v128.load(at);
      const b = v128.load(at, 16);
      storeSorted(at, i32x4.min_s(a, b), i32x4.max_s(a, b));
    }
  }
}
