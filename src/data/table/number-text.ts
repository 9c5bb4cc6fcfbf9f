// Reads numbers as programs and people write them.

export type DecimalMark = "." | ",";

/** What stands for "no value" among numbers, times and booleans. */
export const MISSING_MARK = /^(?:|n\/?a|n\.a\.|#n\/a|nan|nat|null|\\n|<na>|[.?*–—]|-+)$/i;

/** Methods take sums of fourth powers, which must stay within a double. */
export const LARGEST_SIZE = 1e60;

const POWERS_OF_TEN = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
const PLAIN = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** Whether digits such as 007, or more than a double holds, would lose something as a number. */
export function isCode(text: string): boolean {
  return /^0\d+$/.test(text) || (/^\d{16,}$/.test(text) && !Number.isSafeInteger(Number(text)));
}

function parseLongNumber(text: string): number {
  // Programs sign an exponent, so 12e3 may be an id.
  const value = PLAIN.test(text) && !isCode(text) && !/^\d+e\d+$/i.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : Number.NaN;
}

/**
 * The number that a program would write as `text` from `start` to `end`; NaN for anything else, codes too.
 * Up to 15 digits are exact in a double, so one division rounds rightly (Clinger 1990).
 */
export function parsePlainNumber(text: string, start: number, end: number): number {
  const first = text.charCodeAt(start) === 45 ? start + 1 : start;
  let digits = 0;
  let point = -1;

  for (let at = first; at < end; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
    else if (digit === -2 && point < 0) point = at;
    else return parseLongNumber(text.slice(start, end));
  }
  if (end - first > 15) {
    return point >= 0 && point - first < 300
      ? Number(text.slice(start, end))
      : parseLongNumber(text.slice(start, end));
  }
  if (end - first <= (point < 0 ? 0 : 1)) return Number.NaN;
  if (point !== start + 1 && end - start > 1 && text.charCodeAt(start) === 48) return Number.NaN;
  const size = point < 0 ? digits : digits / POWERS_OF_TEN[end - point - 1];
  return first > start ? -size : size;
}

/** The decimal places of a plain number if the last is a zero, which its value does not show; otherwise 0. */
export function paddedPlaces(text: string): number {
  if (text.charCodeAt(text.length - 1) !== 48) return 0;
  for (let at = text.length - 2, places = 1; at >= 0 && places <= 100; at--, places++) {
    const unit = text.charCodeAt(at);
    if (unit < 48 || unit > 57) return unit === 46 ? places : 0;
  }
  return 0;
}

// Thousands come in threes, or in the Indian way: 12,34,567.
const GROUPED = {
  ".": /^[1-9]\d{0,2}(?:(?:[,\s'’]\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d*)?$/,
  ",": /^[1-9]\d{0,2}(?:[.\s'’]\d{3})+(?:,\d*)?$/,
};

/** A number as people write it, with thousands separators, or a percent or currency sign; NaN if it is none. */
export function parseWrittenNumber(text: string, decimal: DecimalMark): number {
  const match = /^([-+−]?)(?:[$€£¥]\s?)?([.,]?\d.*?)(?:\s?[%$€£¥])?$/.exec(text);
  if (!match) return Number.NaN;
  let body = match[2];
  if (GROUPED[decimal].test(body)) body = body.replace(decimal === "." ? /[^\d.]/g : /[^\d,]/g, "");
  if (decimal === ",") body = body.includes(".") ? "" : body.replace(",", ".");
  if (!PLAIN.test(body)) return Number.NaN;
  return match[1] === "" || match[1] === "+" ? Number(body) : -Number(body);
}
