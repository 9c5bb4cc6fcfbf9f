// AssemblyScript. Products and sums over rows of tables that have a column per quadrature node. Its twin, in ./posterior.ts,
// sums in the same order. Lists are of 32-bit integers, and their offsets count those; all other offsets count
// doubles. `width` is a multiple of 8.

function entryAt(list: usize): usize {
  return load<u32>(list * 4);
}

/** Multiplies the values at `out` by the `count` rows that start at `table` plus each entry of the list. */
export function multiplyRows(list: usize, count: usize, table: usize, width: usize, out: usize): void {
  for (let t: usize = 0; t < width; t += 8) {
    const target = (out + t) * 8;
    let p0 = v128.load(target);
    let p1 = v128.load(target, 16);
    let p2 = v128.load(target, 32);
    let p3 = v128.load(target, 48);
    const first = table + t;
    for (let at = list; at < list + count; at++) {
      const row = (first + entryAt(at)) * 8;
      p0 = f64x2.mul(p0, v128.load(row));
      p1 = f64x2.mul(p1, v128.load(row, 16));
      p2 = f64x2.mul(p2, v128.load(row, 32));
      p3 = f64x2.mul(p3, v128.load(row, 48));
    }
    v128.store(target, p0);
    v128.store(target, p1, 16);
    v128.store(target, p2, 32);
    v128.store(target, p3, 48);
  }
}

/** Adds the values at `weights` to each of those rows. */
export function addToRows(list: usize, count: usize, table: usize, width: usize, weights: usize): void {
  for (let t: usize = 0; t < width; t += 8) {
    const source = (weights + t) * 8;
    const w0 = v128.load(source);
    const w1 = v128.load(source, 16);
    const w2 = v128.load(source, 32);
    const w3 = v128.load(source, 48);
    const first = table + t;
    for (let at = list; at < list + count; at++) {
      const row = (first + entryAt(at)) * 8;
      v128.store(row, f64x2.add(v128.load(row), w0));
      v128.store(row, f64x2.add(v128.load(row, 16), w1), 16);
      v128.store(row, f64x2.add(v128.load(row, 32), w2), 32);
      v128.store(row, f64x2.add(v128.load(row, 48), w3), 48);
    }
  }
}

/**
 * Here a row holds two values per node, as does `basis`, and a list has four integers per entry, the first being
 * the row. Writes four sums of products per entry: the row's two values by the basis's first, then by its second.
 */
export function project(
  list: usize,
  count: usize,
  table: usize,
  width: usize,
  basis: usize,
  out: usize,
): void {
  for (let entry: usize = 0; entry < count; entry++) {
    let s0 = f64x2.splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    let row = (table + entryAt(list + 4 * entry)) * 8;
    for (let at = basis * 8; at < (basis + 2 * width) * 8; at += 32) {
      const even = v128.load(row);
      const odd = v128.load(row, 16);
      s0 = f64x2.add(s0, f64x2.mul(even, v128.load_splat<f64>(at)));
      s1 = f64x2.add(s1, f64x2.mul(even, v128.load_splat<f64>(at, 8)));
      s2 = f64x2.add(s2, f64x2.mul(odd, v128.load_splat<f64>(at, 16)));
      s3 = f64x2.add(s3, f64x2.mul(odd, v128.load_splat<f64>(at, 24)));
      row += 32;
    }
    v128.store((out + 4 * entry) * 8, f64x2.add(s0, s2));
    v128.store((out + 4 * entry) * 8, f64x2.add(s1, s3), 16);
  }
}

/**
 * Adds the outer products of those sums to a matrix of 2 × 2 tiles. An entry's other integers are the offset of
 * its row of tiles, that of its column within a row, and the first entry with which it is to be paired.
 */
export function addTiles(list: usize, count: usize, sums: usize, tiles: usize): void {
  for (let entry: usize = 0; entry < count; entry++) {
    const own = (sums + 4 * entry) * 8;
    const a0 = v128.load_splat<f64>(own);
    const b0 = v128.load_splat<f64>(own, 8);
    const a1 = v128.load_splat<f64>(own, 16);
    const b1 = v128.load_splat<f64>(own, 24);
    const row = tiles + entryAt(list + 4 * entry + 1);
    const partner = entryAt(list + 4 * entry + 3);
    let column = list + 4 * partner + 2;
    for (let other = (sums + 4 * partner) * 8; other <= own; other += 32) {
      const first = v128.load(other);
      const second = v128.load(other, 16);
      const tile = (row + entryAt(column)) * 8;
      v128.store(tile, f64x2.add(v128.load(tile), f64x2.add(f64x2.mul(a0, first), f64x2.mul(a1, second))));
      v128.store(
        tile,
        f64x2.add(v128.load(tile, 16), f64x2.add(f64x2.mul(b0, first), f64x2.mul(b1, second))),
        16,
      );
      column += 4;
    }
  }
}
