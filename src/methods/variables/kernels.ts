// Loops over the first `size` values of vectors in which NaN is unknown and conditions are 0 or 1.
// Each operator has a loop of its own, so that the engine compiles each without a call inside.
// Adding `x * 0` carries an unknown into a result without a branch; `r + (r - r)` makes an infinity unknown.

import type { CallName } from "../../data/formula/functions.ts";

export type Kernel = (
  out: Float64Array,
  size: number,
  a: Float64Array,
  b: Float64Array,
  c: Float64Array,
) => void;

export const KERNELS: Partial<Record<CallName, Kernel>> = {
  "+"(out, size, a, b) {
    for (let i = 0; i < size; i++) out[i] = finite(a[i] + b[i]);
  },
  "-"(out, size, a, b) {
    for (let i = 0; i < size; i++) out[i] = finite(a[i] - b[i]);
  },
  "*"(out, size, a, b) {
    for (let i = 0; i < size; i++) out[i] = finite(a[i] * b[i]);
  },
  "/"(out, size, a, b) {
    for (let i = 0; i < size; i++) out[i] = finite(a[i] / b[i]);
  },
  "^"(out, size, a, b) {
    for (let i = 0; i < size; i++) out[i] = finite(a[i] ** b[i]) + a[i] * 0;
  },
  negate(out, size, a) {
    for (let i = 0; i < size; i++) out[i] = 0 - a[i];
  },
  "=="(out, size, a, b) {
    for (let i = 0; i < size; i++) out[i] = +(a[i] === b[i]) + a[i] * 0 * b[i];
  },
  "!="(out, size, a, b) {
    for (let i = 0; i < size; i++) out[i] = 1 - +(a[i] === b[i]) + a[i] * 0 * b[i];
  },
  "<": isBelow,
  "<=": isAtMost,
  ">": (out, size, a, b) => isBelow(out, size, b, a),
  ">=": (out, size, a, b) => isAtMost(out, size, b, a),
  and(out, size, a, b) {
    for (let i = 0; i < size; i++) {
      const both = a[i] * b[i];
      out[i] = Number.isNaN(both) && (a[i] === 0 || b[i] === 0) ? 0 : both;
    }
  },
  or(out, size, a, b) {
    for (let i = 0; i < size; i++) {
      const either = a[i] + b[i] - a[i] * b[i];
      out[i] = Number.isNaN(either) && (a[i] === 1 || b[i] === 1) ? 1 : either;
    }
  },
  not(out, size, a) {
    for (let i = 0; i < size; i++) out[i] = 1 - a[i];
  },
  if(out, size, condition, a, b) {
    for (let i = 0; i < size; i++)
      out[i] = condition[i] === 1 ? a[i] : condition[i] === 0 ? b[i] : Number.NaN;
  },
  coalesce(out, size, a, b) {
    for (let i = 0; i < size; i++) out[i] = Number.isNaN(a[i]) ? b[i] : a[i];
  },
  isMissing(out, size, a) {
    for (let i = 0; i < size; i++) out[i] = +Number.isNaN(a[i]);
  },
  log(out, size, a) {
    for (let i = 0; i < size; i++) out[i] = finite(Math.log(a[i]));
  },
  log1p(out, size, a) {
    for (let i = 0; i < size; i++) out[i] = finite(Math.log1p(a[i]));
  },
  sqrt(out, size, a) {
    for (let i = 0; i < size; i++) out[i] = Math.sqrt(a[i]);
  },
  abs(out, size, a) {
    for (let i = 0; i < size; i++) out[i] = Math.abs(a[i]);
  },
  floor(out, size, a) {
    for (let i = 0; i < size; i++) out[i] = Math.floor(a[i]);
  },
};

function finite(value: number): number {
  return value + (value - value);
}

// Nearly every formula runs through the loops below. A turn of a loop costs more than the arithmetic in it, so they
// take several values a turn.

function isBelow(out: Float64Array, size: number, a: Float64Array, b: Float64Array): void {
  let i = 0;
  for (; i + 3 < size; i += 4) {
    out[i] = below(a[i], b[i]);
    out[i + 1] = below(a[i + 1], b[i + 1]);
    out[i + 2] = below(a[i + 2], b[i + 2]);
    out[i + 3] = below(a[i + 3], b[i + 3]);
  }
  for (; i < size; i++) out[i] = below(a[i], b[i]);
}

function isAtMost(out: Float64Array, size: number, a: Float64Array, b: Float64Array): void {
  let i = 0;
  for (; i + 3 < size; i += 4) {
    out[i] = 1 - below(b[i], a[i]);
    out[i + 1] = 1 - below(b[i + 1], a[i + 1]);
    out[i + 2] = 1 - below(b[i + 2], a[i + 2]);
    out[i + 3] = 1 - below(b[i + 3], a[i + 3]);
  }
  for (; i < size; i++) out[i] = 1 - below(b[i], a[i]);
}

function below(a: number, b: number): number {
  return +(a < b) + a * 0 * b;
}

/** Replaces each code by its entry in `table`. */
export function lookUpCodes(out: Float64Array, size: number, codes: Float64Array, table: Float64Array): void {
  let i = 0;
  for (; i + 3 < size; i += 4) {
    out[i] = entryOf(table, codes[i]);
    out[i + 1] = entryOf(table, codes[i + 1]);
    out[i + 2] = entryOf(table, codes[i + 2]);
    out[i + 3] = entryOf(table, codes[i + 3]);
  }
  for (; i < size; i++) out[i] = entryOf(table, codes[i]);
}

function entryOf(table: Float64Array, code: number): number {
  return code >= 0 ? table[code | 0] : Number.NaN;
}

export function gatherValues(
  out: Float64Array,
  size: number,
  values: Float64Array,
  slots: Int32Array,
  offset: number,
): void {
  let i = 0;
  for (let at = offset; i + 3 < size; i += 4, at += 4) {
    out[i] = values[slots[at]];
    out[i + 1] = values[slots[at + 1]];
    out[i + 2] = values[slots[at + 2]];
    out[i + 3] = values[slots[at + 3]];
  }
  for (; i < size; i++) out[i] = values[slots[offset + i]];
}

export function gatherCodes(
  out: Float64Array,
  size: number,
  codes: Int32Array,
  slots: Int32Array,
  offset: number,
): void {
  for (let i = 0; i < size; i++) {
    const code = codes[slots[offset + i]];
    out[i] = code;
    if (code < 0) out[i] = Number.NaN;
  }
}

/** Copies the known values to the front of `out`, without branching, and returns how many there are. */
export function pickKnown(out: Float64Array, values: Float64Array, from: number, to: number): number {
  let size = 0;
  let i = from;
  for (; i + 3 < to; i += 4) {
    size = append(out, size, values[i], values[i] > -Infinity);
    size = append(out, size, values[i + 1], values[i + 1] > -Infinity);
    size = append(out, size, values[i + 2], values[i + 2] > -Infinity);
    size = append(out, size, values[i + 3], values[i + 3] > -Infinity);
  }
  for (; i < to; i++) size = append(out, size, values[i], values[i] > -Infinity);
  return size;
}

/** The same for the known values that pass a filter. */
export function pickPassing(
  out: Float64Array,
  values: Float64Array,
  filter: Float64Array,
  from: number,
  to: number,
): number {
  let size = 0;
  let i = from;
  for (; i + 1 < to; i += 2) {
    size = append(out, size, values[i], filter[i] + values[i] * 0 > 0);
    size = append(out, size, values[i + 1], filter[i + 1] + values[i + 1] * 0 > 0);
  }
  if (i < to) size = append(out, size, values[i], filter[i] + values[i] * 0 > 0);
  return size;
}

function append(out: Float64Array, size: number, value: number, isKept: boolean): number {
  out[size] = value;
  return size + +isKept;
}

/** Whether a code unit is white space, as in `\s`. */
function isSpace(unit: number): boolean {
  if (unit < 128) return unit === 32 || (unit >= 9 && unit <= 13);
  return /\s/.test(String.fromCharCode(unit));
}

/** The number of runs of characters between white space. */
export function countWords(text: string): number {
  let words = 0;
  let inWord = false;
  for (let i = 0; i < text.length; i++) {
    const isLetter = !isSpace(text.charCodeAt(i));
    if (isLetter && !inWord) words++;
    inWord = isLetter;
  }
  return words;
}
