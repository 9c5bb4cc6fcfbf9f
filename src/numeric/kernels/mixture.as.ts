// AssemblyScript. The steps of EM on one block of points. Its twin, in ../mixture.ts, sums in the same order.
// Offsets count doubles. A block holds each coordinate as a row of 128 points, of which `count`, a multiple
// of 8, are used. A component's record is one number, then `size` of them, then a `size` × `size` matrix.

const ROW: usize = 128 * 8;

function splatAt(offset: usize): v128 {
  return v128.load_splat<f64>(offset * 8);
}

/**
 * The record's constant less the squared length of W × gap, where W is its lower triangular matrix and a gap is a
 * point less its mean. `gaps` is spare room.
 */
export function logDensities(
  points: usize,
  gaps: usize,
  count: usize,
  size: usize,
  record: usize,
  diagonal: bool,
  out: usize,
): void {
  for (let t: usize = 0; t < count * 8; t += 64) {
    let s0 = splatAt(record);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    let row = (record + 1 + size) * 8;
    for (let i: usize = 0; i < size; i++, row += size * 8) {
      let y0 = f64x2.splat(0);
      let y1 = y0;
      let y2 = y0;
      let y3 = y0;
      const own = gaps * 8 + i * 64;
      for (let at = diagonal ? own : gaps * 8, cell = row; at < own; at += 64, cell += 8) {
        const weight = v128.load_splat<f64>(cell);
        y0 = f64x2.add(y0, f64x2.mul(weight, v128.load(at)));
        y1 = f64x2.add(y1, f64x2.mul(weight, v128.load(at, 16)));
        y2 = f64x2.add(y2, f64x2.mul(weight, v128.load(at, 32)));
        y3 = f64x2.add(y3, f64x2.mul(weight, v128.load(at, 48)));
      }
      const mean = splatAt(record + 1 + i);
      const from = points * 8 + i * ROW + t;
      const g0 = f64x2.sub(v128.load(from), mean);
      const g1 = f64x2.sub(v128.load(from, 16), mean);
      const g2 = f64x2.sub(v128.load(from, 32), mean);
      const g3 = f64x2.sub(v128.load(from, 48), mean);
      v128.store(own, g0);
      v128.store(own, g1, 16);
      v128.store(own, g2, 32);
      v128.store(own, g3, 48);
      const last = v128.load_splat<f64>(row + i * 8);
      y0 = f64x2.add(y0, f64x2.mul(last, g0));
      y1 = f64x2.add(y1, f64x2.mul(last, g1));
      y2 = f64x2.add(y2, f64x2.mul(last, g2));
      y3 = f64x2.add(y3, f64x2.mul(last, g3));
      s0 = f64x2.sub(s0, f64x2.mul(y0, y0));
      s1 = f64x2.sub(s1, f64x2.mul(y1, y1));
      s2 = f64x2.sub(s2, f64x2.mul(y2, y2));
      s3 = f64x2.sub(s3, f64x2.mul(y3, y3));
    }
    v128.store(out * 8 + t, s0);
    v128.store(out * 8 + t, s1, 16);
    v128.store(out * 8 + t, s2, 32);
    v128.store(out * 8 + t, s3, 48);
  }
}

/** Turns the rows of log densities into memberships. A point's log-likelihood is its peak + ln(total). */
export function normalize(logs: usize, count: usize, components: usize, peaks: usize, totals: usize): void {
  const end = count * 8;
  memory.copy(peaks * 8, logs * 8, end);
  memory.fill(totals * 8, 0, end);
  for (let row = logs * 8 + ROW; row < logs * 8 + components * ROW; row += ROW) {
    for (let t: usize = 0; t < end; t += 16) {
      v128.store(peaks * 8 + t, f64x2.pmax(v128.load(peaks * 8 + t), v128.load(row + t)));
    }
  }
  for (let row = logs * 8; row < logs * 8 + components * ROW; row += ROW) {
    for (let t: usize = 0; t < end; t += 16) {
      // exp(x) = 2ⁿ exp(r), with exp(r) from its (5, 5) Padé approximant.
      const x = f64x2.pmax(f64x2.sub(v128.load(row + t), v128.load(peaks * 8 + t)), f64x2.splat(-300));
      const n = f64x2.nearest(f64x2.mul(x, f64x2.splat(Math.LOG2E)));
      const r = f64x2.sub(x, f64x2.mul(n, f64x2.splat(Math.LN2)));
      const q = f64x2.mul(r, r);
      const even = f64x2.add(
        f64x2.mul(f64x2.add(f64x2.mul(q, f64x2.splat(30)), f64x2.splat(3360)), q),
        f64x2.splat(30240),
      );
      const odd = f64x2.mul(f64x2.add(f64x2.mul(f64x2.add(q, f64x2.splat(420)), q), f64x2.splat(15120)), r);
      // Adding 2⁵² + 1023 leaves the biased exponent in the low bits.
      const power = i64x2.shl(f64x2.add(n, f64x2.splat(4503599627371519)), 52);
      const value = f64x2.mul(f64x2.div(f64x2.add(even, odd), f64x2.sub(even, odd)), power);
      v128.store(row + t, value);
      v128.store(totals * 8 + t, f64x2.add(v128.load(totals * 8 + t), value));
    }
  }
  for (let t: usize = 0; t < end; t += 16) {
    const share = f64x2.div(f64x2.splat(1), v128.load(totals * 8 + t));
    for (let row = logs * 8; row < logs * 8 + components * ROW; row += ROW) {
      v128.store(row + t, f64x2.mul(v128.load(row + t), share));
    }
  }
}

function addLanes(target: usize, s0: v128, s1: v128, s2: v128, s3: v128): void {
  const sums = f64x2.add(f64x2.add(s0, s1), f64x2.add(s2, s3));
  store<f64>(target * 8, load<f64>(target * 8) + (f64x2.extract_lane(sums, 0) + f64x2.extract_lane(sums, 1)));
}

function addDot(target: usize, a: usize, b: usize, end: usize): void {
  let s0 = f64x2.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  for (let t: usize = 0; t < end; t += 64) {
    s0 = f64x2.add(s0, f64x2.mul(v128.load(a + t), v128.load(b + t)));
    s1 = f64x2.add(s1, f64x2.mul(v128.load(a + t, 16), v128.load(b + t, 16)));
    s2 = f64x2.add(s2, f64x2.mul(v128.load(a + t, 32), v128.load(b + t, 32)));
    s3 = f64x2.add(s3, f64x2.mul(v128.load(a + t, 48), v128.load(b + t, 48)));
  }
  addLanes(target, s0, s1, s2, s3);
}

/** Writes a coordinate's gaps to `row` and their weighted values to `spare`, and adds the sum of those to `target`. */
function weighGaps(
  target: usize,
  from: usize,
  mean: v128,
  weights: usize,
  row: usize,
  spare: usize,
  end: usize,
): void {
  let s0 = f64x2.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  for (let t: usize = 0; t < end; t += 64) {
    const g0 = f64x2.sub(v128.load(from + t), mean);
    const g1 = f64x2.sub(v128.load(from + t, 16), mean);
    const g2 = f64x2.sub(v128.load(from + t, 32), mean);
    const g3 = f64x2.sub(v128.load(from + t, 48), mean);
    const w0 = f64x2.mul(v128.load(weights + t), g0);
    const w1 = f64x2.mul(v128.load(weights + t, 16), g1);
    const w2 = f64x2.mul(v128.load(weights + t, 32), g2);
    const w3 = f64x2.mul(v128.load(weights + t, 48), g3);
    v128.store(row + t, g0);
    v128.store(row + t, g1, 16);
    v128.store(row + t, g2, 32);
    v128.store(row + t, g3, 48);
    v128.store(spare + t, w0);
    v128.store(spare + t, w1, 16);
    v128.store(spare + t, w2, 32);
    v128.store(spare + t, w3, 48);
    s0 = f64x2.add(s0, w0);
    s1 = f64x2.add(s1, w1);
    s2 = f64x2.add(s2, w2);
    s3 = f64x2.add(s3, w3);
  }
  addLanes(target, s0, s1, s2, s3);
}

/** Adds the weights' total, and the weighted sums and products of the gaps from the record's mean, to that at `sums`. */
export function addMoments(
  points: usize,
  gaps: usize,
  count: usize,
  size: usize,
  record: usize,
  weights: usize,
  diagonal: bool,
  sums: usize,
  ones: usize,
  spare: usize,
): void {
  const end = count * 8;
  addDot(sums, weights * 8, ones * 8, end);
  for (let i: usize = 0; i < size; i++) {
    const mean = splatAt(record + 1 + i);
    weighGaps(sums + 1 + i, points * 8 + i * ROW, mean, weights * 8, gaps * 8 + i * ROW, spare * 8, end);
    for (let j: usize = diagonal ? i : 0; j <= i; j++) {
      addDot(sums + 1 + size + i * size + j, spare * 8, gaps * 8 + j * ROW, end);
    }
  }
}
