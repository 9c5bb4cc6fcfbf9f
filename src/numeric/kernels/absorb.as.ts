// AssemblyScript. The pass over the rows that absorbing factors repeats. Its twin, in ./absorb.ts, sums in the same
// order. `starts` and `levels` are 32-bit integers, and their offsets count those; all other offsets count doubles.

/** For each group of entries, takes the weighted mean of their levels' four values in `x`, times each weight, off `out`. */
export function subtractGroupMeans(
  groups: usize,
  starts: usize,
  levels: usize,
  weights: usize,
  totals: usize,
  x: usize,
  out: usize,
): void {
  for (let group: usize = 0; group < groups; group++) {
    const total = load<f64>((totals + group) * 8);
    if (!(total > 0)) continue;
    const first: usize = load<u32>((starts + group) * 4);
    const end: usize = load<u32>((starts + group) * 4, 4);
    let low = f64x2.splat(0);
    let high = f64x2.splat(0);
    for (let at = first; at < end; at++) {
      const cell = (x + 4 * load<u32>((levels + at) * 4)) * 8;
      const weight = v128.load64_splat((weights + at) * 8);
      low = f64x2.add(low, f64x2.mul(weight, v128.load(cell)));
      high = f64x2.add(high, f64x2.mul(weight, v128.load(cell, 16)));
    }
    const scale = f64x2.splat(1 / total);
    low = f64x2.mul(low, scale);
    high = f64x2.mul(high, scale);
    for (let at = first; at < end; at++) {
      const cell = (out + 4 * load<u32>((levels + at) * 4)) * 8;
      const weight = v128.load64_splat((weights + at) * 8);
      v128.store(cell, f64x2.sub(v128.load(cell), f64x2.mul(weight, low)));
      v128.store(cell, f64x2.sub(v128.load(cell, 16), f64x2.mul(weight, high)), 16);
    }
  }
}
