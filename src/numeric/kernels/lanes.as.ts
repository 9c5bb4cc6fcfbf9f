// AssemblyScript. Sparse algebra on 16 vectors at once, stored with each row's 16 lanes together. Its twin is in
// ./lanes.ts. `starts` and `columns` are 32-bit integers, and their offsets count those; all other offsets count doubles.

const ROW_BYTES: usize = 128;

/** Writes a sparse matrix times `x` to `out`. */
export function multiplyRows(
  rows: usize,
  starts: usize,
  columns: usize,
  values: usize,
  x: usize,
  out: usize,
): void {
  for (let row: usize = 0; row < rows; row++) {
    let s0 = f64x2.splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    let s4 = s0;
    let s5 = s0;
    let s6 = s0;
    let s7 = s0;
    const end: usize = load<u32>((starts + row) * 4, 4);
    for (let at: usize = load<u32>((starts + row) * 4); at < end; at++) {
      const from = x * 8 + load<u32>((columns + at) * 4) * ROW_BYTES;
      const value = v128.load64_splat((values + at) * 8);
      s0 = f64x2.add(s0, f64x2.mul(value, v128.load(from)));
      s1 = f64x2.add(s1, f64x2.mul(value, v128.load(from, 16)));
      s2 = f64x2.add(s2, f64x2.mul(value, v128.load(from, 32)));
      s3 = f64x2.add(s3, f64x2.mul(value, v128.load(from, 48)));
      s4 = f64x2.add(s4, f64x2.mul(value, v128.load(from, 64)));
      s5 = f64x2.add(s5, f64x2.mul(value, v128.load(from, 80)));
      s6 = f64x2.add(s6, f64x2.mul(value, v128.load(from, 96)));
      s7 = f64x2.add(s7, f64x2.mul(value, v128.load(from, 112)));
    }
    const to = out * 8 + row * ROW_BYTES;
    v128.store(to, s0);
    v128.store(to, s1, 16);
    v128.store(to, s2, 32);
    v128.store(to, s3, 48);
    v128.store(to, s4, 64);
    v128.store(to, s5, 80);
    v128.store(to, s6, 96);
    v128.store(to, s7, 112);
  }
}

/** Adds each lane's inner product of `a` and `b` to `sums`. */
export function addDots(rows: usize, a: usize, b: usize, sums: usize): void {
  for (let at: usize = 0; at < rows * ROW_BYTES; at += 16) {
    const sum = sums * 8 + (at % ROW_BYTES);
    v128.store(sum, f64x2.add(v128.load(sum), f64x2.mul(v128.load(a * 8 + at), v128.load(b * 8 + at))));
  }
}

/** out = a + scale × b, with a scale for each lane. */
export function combine(rows: usize, a: usize, scales: usize, b: usize, out: usize): void {
  for (let at: usize = 0; at < rows * ROW_BYTES; at += 16) {
    const scale = v128.load(scales * 8 + (at % ROW_BYTES));
    v128.store(out * 8 + at, f64x2.add(v128.load(a * 8 + at), f64x2.mul(scale, v128.load(b * 8 + at))));
  }
}
