// Reads and writes ISO 8601 times.

import type { TimeColumn } from "../table/types.ts";

export const MINUTE = 60_000;
export const DAY = 86_400_000;

/** One time: an instant, or else a wall-clock reading counted as if UTC. */
export interface Time {
  readonly value: number;
  readonly wallClock: boolean;
}

/** Days from 1970 to a Gregorian date, or NaN if there is no such date. Counts years from March 1. */
function daysSinceEpoch(year: number, month: number, day: number): number {
  if (!(year >= 0 && month >= 1 && month <= 12 && day >= 1)) return Number.NaN;
  if (day > 28) {
    const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
    if (day > (month === 2 ? (isLeap ? 29 : 28) : 30 + ((month + (month >> 3)) & 1))) return Number.NaN;
  }
  // One more 400-year cycle keeps the divisions positive.
  const years = (month > 2 ? year : year - 1) + 400;
  const dayOfYear = (((153 * (month > 2 ? month - 3 : month + 9) + 2) / 5) | 0) + day - 1;
  return years * 365 + (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0) + dayOfYear - 865_565;
}

/** Stands among the flags of wall-clock readings for an instant whose offset is not UTC's, until `timeColumn` sees it. */
const HAS_OFFSET = 2;

/** Far enough below zero that any sum of digits which holds it is negative. */
const NOT_DIGITS = -100_000;

function twoDigits(text: string, at: number): number {
  const tens = text.charCodeAt(at) - 48;
  const ones = text.charCodeAt(at + 1) - 48;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : NOT_DIGITS;
}

/** Milliseconds ahead of UTC for `Z`, `UTC`, `GMT`, `+01`, `+0100` or `+01:00`; NaN for anything else. */
function readOffset(text: string, start: number, end: number): number {
  const at = text.charCodeAt(start) === 32 ? start + 1 : start;
  const first = text.charCodeAt(at);
  const length = end - at;
  if (length === 1) return first === 90 || first === 122 ? 0 : Number.NaN;
  if (first !== 43 && first !== 45) return /^(?:UTC|GMT)$/.test(text.slice(at, end)) ? 0 : Number.NaN;
  if (length !== 3 && length !== 5 && !(length === 6 && text.charCodeAt(at + 3) === 58)) return Number.NaN;
  const hours = twoDigits(text, at + 1);
  const minutes = length === 3 ? 0 : twoDigits(text, end - 2);
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59) return Number.NaN;
  return (44 - first) * (hours * 60 + minutes) * MINUTE;
}

/**
 * Reads the ISO time in `text` from `start` to `end` into one row of the two arrays; false if it is none.
 * `Date.parse` will not do: it depends on the machine's zone and accepts February 30.
 */
export function readIsoTime(
  text: string,
  start: number,
  end: number,
  values: Float64Array,
  wallClock: Uint8Array,
  row: number,
): boolean {
  if (end - start < 10 || text.charCodeAt(start + 4) !== 45 || text.charCodeAt(start + 7) !== 45)
    return false;
  const year = twoDigits(text, start) * 100 + twoDigits(text, start + 2);
  let value = daysSinceEpoch(year, twoDigits(text, start + 5), twoDigits(text, start + 8)) * DAY;
  let at = start + 10;
  if (at < end) {
    const separator = text.charCodeAt(at);
    const isSeparator = separator === 84 || separator === 32 || separator === 116;
    if (!isSeparator || end - at < 6 || text.charCodeAt(at + 3) !== 58) return false;
    const hour = twoDigits(text, at + 1);
    const minute = twoDigits(text, at + 4);
    const hasSeconds = end - at >= 9 && text.charCodeAt(at + 6) === 58;
    const second = hasSeconds ? twoDigits(text, at + 7) : 0;
    const seconds = (hour * 60 + minute) * 60 + second;
    if ((hour | minute | second) < 0 || minute > 59 || second > 59 || seconds > 86_400) return false;
    value += seconds * 1000;
    at += hasSeconds ? 9 : 6;
    if (hasSeconds && at + 1 < end && (text.charCodeAt(at) | 2) === 46) {
      let fraction = 0;
      let scale = 1;
      for (at++; at < end && (text.charCodeAt(at) ^ 48) < 10; at++) {
        fraction = fraction * 10 + text.charCodeAt(at) - 48;
        scale *= 10;
      }
      value += (fraction * 1000) / scale;
    }
  }
  const offset = at < end ? readOffset(text, at, end) : 0;
  values[row] = value - offset;
  wallClock[row] = at >= end ? 1 : offset === 0 ? 0 : HAS_OFFSET;
  return !Number.isNaN(value - offset);
}

/** An ISO date or time, with or without an offset; undefined if the text is none. */
export function parseIsoTime(text: string): Time | undefined {
  const value = new Float64Array(1);
  const wallClock = new Uint8Array(1);
  const trimmed = text.trim();
  if (!readIsoTime(trimmed, 0, trimmed.length, value, wallClock, 0)) return undefined;
  return { value: value[0], wallClock: wallClock[0] === 1 };
}

/** ISO text, to the microsecond where there are any. A wall-clock reading gets no `Z`. */
export function formatIsoTime(value: number, wallClock = false): string {
  const whole = Math.floor(value);
  const microseconds = Math.min(999, Math.round((value - whole) * 1000));
  const extra = microseconds > 0 ? String(microseconds).padStart(3, "0") : "";
  return new Date(whole).toISOString().slice(0, -1) + extra + (wallClock ? "" : "Z");
}

export function timeColumn(values: Float64Array, wallClock: Uint8Array | null = null): TimeColumn {
  const column = { type: "time", values, wallClock: wallClock?.includes(1) ? wallClock : null } as const;
  if (!wallClock?.includes(HAS_OFFSET)) return column;
  return { ...column, wallClock: column.wallClock && wallClock.map((flag) => flag & 1), hasOffsets: true };
}
