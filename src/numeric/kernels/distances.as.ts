// AssemblyScript. Its twin, in ./distances.ts, sums in the same order. Offsets count doubles.

/**
 * Writes the squared distance from the point at `from` to each of `count` points, a multiple of 8.
 * Those are stored by coordinate: `count` values for each of `size`.
 */
export function measure(points: usize, count: usize, size: usize, from: usize, out: usize): void {
  for (let i: usize = 0; i < count; i += 8) {
    let s0 = f64x2.splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    for (let j: usize = 0; j < size; j++) {
      const at = (points + j * count + i) * 8;
      const own = v128.load64_splat((from + j) * 8);
      const g0 = f64x2.sub(v128.load(at), own);
      const g1 = f64x2.sub(v128.load(at, 16), own);
      const g2 = f64x2.sub(v128.load(at, 32), own);
      const g3 = f64x2.sub(v128.load(at, 48), own);
      s0 = f64x2.add(s0, f64x2.mul(g0, g0));
      s1 = f64x2.add(s1, f64x2.mul(g1, g1));
      s2 = f64x2.add(s2, f64x2.mul(g2, g2));
      s3 = f64x2.add(s3, f64x2.mul(g3, g3));
    }
    const to = (out + i) * 8;
    v128.store(to, s0);
    v128.store(to, s1, 16);
    v128.store(to, s2, 32);
    v128.store(to, s3, 48);
  }
}
