// AssemblyScript. `addProductPlain` in ../product.ts is its twin, and sums in the same order.

/** Rows of B that stay in cache while all of A passes by. */
const BLOCK: usize = 64;

function addPair(target: usize, left: v128, right: v128): void {
  const sums = f64x2.add(v128.shuffle<f64>(left, right, 0, 2), v128.shuffle<f64>(left, right, 1, 3));
  v128.store(target, f64x2.add(v128.load(target), sums));
}

/** x = (x - center) × factor, for an even count of values, at offsets counted in doubles. */
export function centerAndScale(values: usize, factors: usize, count: usize, center: f64): void {
  const centers = f64x2.splat(center);
  for (let t: usize = 0; t < count; t += 2) {
    const at = (values + t) * 8;
    v128.store(at, f64x2.mul(f64x2.sub(v128.load(at), centers), v128.load((factors + t) * 8)));
  }
}

/**
 * C += ABᵀ in tiles of 4 × 2, where A is m × k and B is n × k, at offsets counted in doubles.
 * m is a multiple of 4, and n and k of 2. With `lowerOnly`, tiles wholly above the diagonal are skipped.
 */
export function addProduct(
  a: usize,
  b: usize,
  c: usize,
  m: usize,
  n: usize,
  k: usize,
  lowerOnly: bool,
): void {
  const stride = k * 8;
  for (let block: usize = 0; block < n; block += BLOCK) {
    for (let i: usize = lowerOnly ? block : 0; i < m; i += 4) {
      const blockEnd = min(block + BLOCK, lowerOnly ? min(i + 4, n) : n);
      for (let j = block; j < blockEnd; j += 2) {
        let s00 = f64x2.splat(0);
        let s01 = s00;
        let s10 = s00;
        let s11 = s00;
        let s20 = s00;
        let s21 = s00;
        let s30 = s00;
        let s31 = s00;
        let left = a * 8 + i * stride;
        let right = b * 8 + j * stride;
        const end = left + stride;
        do {
          const b0 = v128.load(right);
          const b1 = v128.load(right + stride);
          const a0 = v128.load(left);
          s00 = f64x2.add(s00, f64x2.mul(a0, b0));
          s01 = f64x2.add(s01, f64x2.mul(a0, b1));
          const a1 = v128.load(left + stride);
          s10 = f64x2.add(s10, f64x2.mul(a1, b0));
          s11 = f64x2.add(s11, f64x2.mul(a1, b1));
          const a2 = v128.load(left + 2 * stride);
          s20 = f64x2.add(s20, f64x2.mul(a2, b0));
          s21 = f64x2.add(s21, f64x2.mul(a2, b1));
          const a3 = v128.load(left + 3 * stride);
          s30 = f64x2.add(s30, f64x2.mul(a3, b0));
          s31 = f64x2.add(s31, f64x2.mul(a3, b1));
          left += 16;
          right += 16;
        } while (left < end);
        const target = (c + i * n + j) * 8;
        addPair(target, s00, s01);
        addPair(target + n * 8, s10, s11);
        addPair(target + n * 16, s20, s21);
        addPair(target + n * 24, s30, s31);
      }
    }
  }
}
