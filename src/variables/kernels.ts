// Loops over the first `size` values of vectors in which NaN is unknown and conditions are 0 or 1.
// Each operator has a loop of its own, so that the engine compiles each without a call inside.
// Adding `x * 0` carries an unknown into a result without a branch; `r + (r - r)` makes an infinity unknown.
import type { CallName } from "../formula/functions.ts";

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

function isBelow(out: Float64Array, size: number, a: Float64Array, b: Float64Array): void {
  for (let i = 0; i < size; i++) out[i] = +(a[i] < b[i]) + a[i] * 0 * b[i];
}

function isAtMost(out: Float64Array, size: number, a: Float64Array, b: Float64Array): void {
  for (let i = 0; i < size; i++) out[i] = +(a[i] <= b[i]) + a[i] * 0 * b[i];
}

/** Replaces each code by its entry in `table`. */
export function lookUpCodes(out: Float64Array, size: number, codes: Float64Array, table: Float64Array): void {
  for (let i = 0; i < size; i++) out[i] = codes[i] >= 0 ? table[codes[i] | 0] : Number.NaN;
}

export function gatherValues(
  out: Float64Array,
  size: number,
  values: Float64Array,
  slots: Int32Array,
  offset: number,
): void {
  for (let i = 0; i < size; i++) out[i] = values[slots[offset + i]];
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
