// Loops over the first `size` values of vectors in which NaN is unknown and conditions are 0 or 1.
// Each operator has a loop of its own, so that the engine compiles each without a call inside.
// Adding `x * 0` carries an unknown into a result without a branch; `r + (r - r)` makes an infinity unknown.

import type { CallName } from "../../data/formula/functions.ts";
import { areBoth, isAtMost, isBelow, isEqual } from "../../numeric/kernels/vectors.ts";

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
  "==": isEqual,
  "!="(out, size, a, b) {
    for (let i = 0; i < size; i++) out[i] = 1 - +(a[i] === b[i]) + a[i] * 0 * b[i];
  },
  "<": isBelow,
  "<=": isAtMost,
  ">": (out, size, a, b) => isBelow(out, size, b, a),
  ">=": (out, size, a, b) => isAtMost(out, size, b, a),
  and: areBoth,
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

/** A turn of this loop costs more than the work in it, so it takes several values. */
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

/** The same, apart so that each loop meets one type of array. */
export function gatherCodes(
  out: Float64Array,
  size: number,
  codes: Int32Array,
  slots: Int32Array,
  offset: number,
): void {
  let i = 0;
  for (let at = offset; i + 3 < size; i += 4, at += 4) {
    out[i] = codes[slots[at]];
    out[i + 1] = codes[slots[at + 1]];
    out[i + 2] = codes[slots[at + 2]];
    out[i + 3] = codes[slots[at + 3]];
  }
  for (; i < size; i++) out[i] = codes[slots[offset + i]];
}

/** Makes the code -1 unknown. */
export function blankMissing(codes: Float64Array, size: number): void {
  for (let i = 0; i < size; i++) if (codes[i] < 0) codes[i] = Number.NaN;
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
