// AssemblyScript. The steps that count a contingency table. Its twin is counts.ts. Offsets count 32-bit words.

export function addScaled(target: usize, source: usize, factor: i32, count: usize): void {
  let to = target * 4;
  let from = source * 4;
  const end = to + count * 4;
  for (; to + 12 < end; to += 16, from += 16)
    v128.store(to, i32x4.add(v128.load(to), i32x4.mul(v128.load(from), i32x4.splat(factor))));
  for (; to < end; to += 4, from += 4) store<i32>(to, load<i32>(to) + load<i32>(from) * factor);
}

export function tally(table: usize, from: usize, to: usize): void {
  for (let at = from * 2; at < to * 2; at += 2) {
    const cell = (table + load<u16>(at)) * 4;
    store<i32>(cell, load<i32>(cell) + 1);
  }
}

export function sumStrata(
  starts: usize,
  count: usize,
  columns: usize,
  rows: usize,
  across: usize,
  down: usize,
  firstRow: usize,
  terms: usize,
): f64 {
  const next = across * 4;
  const width = columns * next;
  const step = down * 4;
  const height = rows * step;
  // Most strata of a large table are empty, in no order that a branch could foresee. The others are marked in the top
  // bit of their offset, which is lost as that turns into bytes, and then moved to the front.
  const end = (starts + count) * 4;
  let counted: u32 = 0;
  for (let row = firstRow * step; row < height; row += step) {
    for (let at = row; at < row + width; at += next) {
      for (let entry = starts * 4; entry < end; entry += 4) {
        const cell = load<u32>(load<u32>(entry) * 4 + at);
        counted += cell;
        store<u32>(entry, load<u32>(entry) | (-cell & 0x80000000));
      }
    }
  }
  let kept = starts * 4;
  for (let entry = kept; entry < end; entry += 4) {
    const start = load<u32>(entry);
    store<u32>(kept, start);
    kept += (start >> 31) * 4;
  }
  let statistic: f64 = 0;
  let df: u32 = 0;
  for (let entry = starts * 4; entry < kept; entry += 4) {
    const start = load<u32>(entry) * 4;
    let part: f64 = 0;
    let total: u32 = 0;
    let rowsSeen: u32 = 0;
    let row = start;
    do {
      let sum: u32 = 0;
      let at = row;
      do {
        sum += load<u32>(at);
        part += load<f64>((terms + load<u32>(at)) * 8);
        at += next;
      } while (at < row + width);
      part -= load<f64>((terms + sum) * 8);
      total += sum;
      rowsSeen += u32(sum > 0);
      row += step;
    } while (row < start + height);
    let columnsSeen: u32 = 0;
    let column = start;
    do {
      let sum: u32 = 0;
      let at = column;
      do {
        sum += load<u32>(at);
        at += step;
      } while (at < start + height);
      part -= load<f64>((terms + sum) * 8);
      columnsSeen += u32(sum > 0);
      column += next;
    } while (column < start + width);
    const free = (rowsSeen - 1) * (columnsSeen - 1);
    df += free;
    statistic += (part + load<f64>((terms + total) * 8)) * f64(free > 0);
  }
  store<u32>(0, load<u32>(0) + df);
  store<u32>(4, load<u32>(4) + counted);
  return statistic;
}
