// AssemblyScript. Loops over vectors in which NaN is unknown and conditions are 0 or 1. Its twin is vectors.ts.
// Offsets count bytes. A loop may write one value past its end. `starts` holds 32-bit integers: the place of each of
// `runs` runs in a vector, and then the end of the last.

/** 1 where the mask is set and 0 elsewhere, but unknown where `a` or `b` is. */
function condition(mask: v128, a: v128, b: v128): v128 {
  return f64x2.add(v128.and(mask, f64x2.splat(1)), f64x2.mul(f64x2.mul(a, f64x2.splat(0)), b));
}

export function isBelow(out: usize, size: usize, a: usize, b: usize): void {
  for (let t: usize = 0; t < size * 8; t += 16) {
    const x = v128.load(a + t);
    const y = v128.load(b + t);
    v128.store(out + t, condition(f64x2.lt(x, y), x, y));
  }
}

export function isAtMost(out: usize, size: usize, a: usize, b: usize): void {
  for (let t: usize = 0; t < size * 8; t += 16) {
    const x = v128.load(a + t);
    const y = v128.load(b + t);
    v128.store(out + t, condition(f64x2.le(x, y), x, y));
  }
}

export function isEqual(out: usize, size: usize, a: usize, b: usize): void {
  for (let t: usize = 0; t < size * 8; t += 16) {
    const x = v128.load(a + t);
    const y = v128.load(b + t);
    v128.store(out + t, condition(f64x2.eq(x, y), x, y));
  }
}

export function areBoth(out: usize, size: usize, a: usize, b: usize): void {
  const zero = f64x2.splat(0);
  for (let t: usize = 0; t < size * 8; t += 16) {
    const x = v128.load(a + t);
    const y = v128.load(b + t);
    v128.store(out + t, v128.andnot(f64x2.mul(x, y), v128.or(f64x2.eq(x, zero), f64x2.eq(y, zero))));
  }
}

export function lookUp(out: usize, size: usize, codes: usize, table: usize): void {
  // The last pair may reach one past the end, where a constant vector holds a value that a longer block will read.
  const beyond = load<f64>(codes + size * 8);
  store<f64>(codes + size * 8, 0);
  for (let t: usize = 0; t < size * 8; t += 16) {
    const pair = v128.load(codes + t);
    const isKnown = f64x2.eq(pair, pair);
    // Adding 2⁵² leaves a code in the low bits, which is quicker than converting it.
    const places = v128.and(f64x2.add(pair, f64x2.splat(4503599627370496)), isKnown);
    const first = v128.load_splat<f64>(table + i32x4.extract_lane(places, 0) * 8);
    const second = v128.load_splat<f64>(table + i32x4.extract_lane(places, 2) * 8);
    v128.store(out + t, v128.bitselect(v128.shuffle<f64>(first, second, 0, 2), pair, isKnown));
  }
  store<f64>(codes + size * 8, beyond);
}

export function countUnits(out: usize, size: usize, a: usize, unit: f64): void {
  for (let t: usize = 0; t < size * 8; t += 16)
    v128.store(out + t, f64x2.floor(f64x2.div(v128.load(a + t), f64x2.splat(unit))));
}

function startOf(starts: usize, run: usize): usize {
  return load<u32>(starts + run * 4) * 8;
}

export function elapsed(out: usize, starts: usize, runs: usize, a: usize, origins: usize, unit: f64): void {
  for (let run: usize = 0; run < runs; run++) {
    const origin = v128.load_splat<f64>(origins + run * 8);
    for (let t = startOf(starts, run), end = startOf(starts, run + 1); t < end; t += 16)
      v128.store(out + t, f64x2.div(f64x2.sub(v128.load(a + t), origin), f64x2.splat(unit)));
  }
}

export function gaps(out: usize, starts: usize, runs: usize, a: usize, unit: f64): void {
  for (let t: usize = 8, end = startOf(starts, runs); t < end; t += 16)
    v128.store(out + t, f64x2.div(f64x2.sub(v128.load(a + t), v128.load(a + t - 8)), f64x2.splat(unit)));
  for (let run: usize = 0; run < runs; run++) store<f64>(out + startOf(starts, run), f64.NaN);
}

export function pick(
  out: usize,
  starts: usize,
  runs: usize,
  a: usize,
  filter: usize,
  newStarts: usize,
): void {
  let size: usize = 0;
  store<u32>(newStarts, 0);
  for (let run: usize = 0, t: usize = 0; run < runs; run++) {
    for (const end = startOf(starts, run + 1); t < end; t += 8) {
      const value = load<f64>(a + t);
      store<f64>(out + size * 8, value);
      size += usize(load<f64>(filter + t) + value * 0 > 0);
    }
    store<u32>(newStarts + run * 4, size, 4);
  }
}

function sumOf(from: usize, to: usize): f64 {
  let total: f64 = 0;
  let at = from;
  for (; at + 24 < to; at += 32)
    total += load<f64>(at) + load<f64>(at, 8) + (load<f64>(at, 16) + load<f64>(at, 24));
  for (; at < to; at += 8) total += load<f64>(at);
  return total;
}

function meanOf(from: usize, to: usize): f64 {
  let varies = from + 8;
  while (varies < to && load<f64>(varies) === load<f64>(from)) varies += 8;
  return varies === to ? load<f64>(from) : sumOf(from, to) / f64((to - from) / 8);
}

function sdOf(from: usize, to: usize): f64 {
  if (to - from < 16) return f64.NaN;
  const center = meanOf(from, to);
  let squares: f64 = 0;
  for (let at = from; at < to; at += 8) squares += (load<f64>(at) - center) * (load<f64>(at) - center);
  return Math.sqrt(squares / f64((to - from) / 8 - 1));
}

/** The least value, or with a `sign` of -1 the greatest. */
function extremeOf(from: usize, to: usize, sign: f64): f64 {
  if (from === to) return f64.NaN;
  const signs = f64x2.splat(sign);
  let least = f64x2.mul(v128.load_splat<f64>(to - 8), signs);
  for (let at = from; at + 8 < to; at += 16) least = f64x2.pmin(least, f64x2.mul(v128.load(at), signs));
  return Math.min(f64x2.extract_lane(least, 0), f64x2.extract_lane(least, 1)) * sign + 0;
}

function quantileOf(from: usize, to: usize, probability: f64, lows: usize, highs: usize): f64 {
  let size = (to - from) / 8;
  if (size === 0) return f64.NaN;
  const position = probability * f64(size - 1);
  const share = position - Math.floor(position);
  let rank = usize(Math.floor(position));
  let above: f64 = Infinity;
  let source = from;
  let draw: u32 = 1;
  while (true) {
    draw = draw * 1664525 + 1013904223;
    const pivot = load<f64>(source + ((draw >> 4) % size) * 8);
    let lower: usize = 0;
    let higher: usize = 0;
    for (let at = source, end = source + size * 8; at < end; at += 8) {
      const value = load<f64>(at);
      store<f64>(lows + lower * 8, value);
      store<f64>(highs + higher * 8, value);
      lower += usize(value < pivot);
      higher += usize(value > pivot);
    }
    if (rank < lower) {
      source = lows;
      size = lower;
      above = pivot;
    } else if (rank >= size - higher) {
      source = highs;
      rank -= size - higher;
      size = higher;
    } else if (share === 0 || rank + 1 < size - higher) {
      return pivot;
    } else {
      return pivot + share * ((higher > 0 ? extremeOf(highs, highs + higher * 8, 1) : above) - pivot);
    }
  }
}

function countBursts(from: usize, to: usize, pause: f64): f64 {
  let bursts = u32(to > from);
  let falls: u32 = 0;
  for (let at = from + 8; at < to; at += 8) {
    const gap = load<f64>(at) - load<f64>(at - 8);
    bursts += u32(gap > pause);
    falls |= u32(gap < 0);
  }
  return falls ? -1 : f64(bursts);
}

function trendOf(from: usize, to: usize, periods: f64): f64 {
  let leverage: f64 = 0;
  for (let at = from; at < to; at += 8) {
    const period = Math.floor(load<f64>(at));
    if (period >= 0 && period < periods) leverage += period - (periods - 1) / 2;
  }
  return leverage / ((periods * (periods * periods - 1)) / 12);
}

function reduceRun(kind: u32, from: usize, to: usize, setting: f64, lows: usize, highs: usize): f64 {
  switch (kind) {
    case 0:
      return f64((to - from) / 8);
    case 1:
      return sumOf(from, to);
    case 2:
      return meanOf(from, to);
    case 3:
      return sdOf(from, to);
    case 4:
      return extremeOf(from, to, 1);
    case 5:
      return extremeOf(from, to, -1);
    case 6:
      return from < to ? load<f64>(from) : f64.NaN;
    case 7:
      return from < to ? load<f64>(to - 8) : f64.NaN;
    case 8:
      return quantileOf(from, to, setting, lows, highs);
    case 9:
      return countBursts(from, to, setting);
    default:
      return trendOf(from, to, setting);
  }
}

export function reduce(
  out: usize,
  starts: usize,
  runs: usize,
  a: usize,
  kind: u32,
  lows: usize,
  highs: usize,
): void {
  for (let run: usize = 0; run < runs; run++) {
    const from = a + startOf(starts, run);
    const to = a + startOf(starts, run + 1);
    const result = reduceRun(kind, from, to, load<f64>(out + run * 8), lows, highs);
    store<f64>(out + run * 8, result + (result - result));
  }
}
