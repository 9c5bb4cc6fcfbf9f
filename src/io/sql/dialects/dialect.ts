// What differs between SQL engines.

import { CausalError } from "../../../core/error.ts";
import { quote } from "../../../core/wording.ts";

export type SqlDialect = "duckdb" | "postgres" | "spark";

/** Families of the engine's own column types, which a query can tell apart although the library cannot. */
export type StoredKind = "text" | "fraction" | "instant";

/** What the engines spell differently. Unless named otherwise, arguments and results are SQL. */
export interface Dialect {
  readonly label: string;
  readonly double: string;
  readonly text: string;
  /** Ends a subquery that the engine would otherwise inline, computing its columns again at each use. */
  readonly fence: string;
  /** Makes the text before it compare by code point. */
  readonly binary: string;
  /** Whether names that differ only by case are one name. */
  readonly foldsCase: boolean;
  /** The most columns in one SELECT, and the most SELECTs that one may be built on. */
  readonly mostColumns: number;
  readonly mostLayers: number;
  quoteName(name: string): string;
  quoteText(value: string): string;
  number(value: number): string;
  /** A condition that stops the query with a message when it is evaluated. */
  fail(message: string): string;
  isStored(column: string, kind: StoredKind): string;
  /** A column of numbers, booleans or numeric text, as doubles. */
  toDouble(column: string): string;
  /** The text of a number with no exponent and no trailing zeros; null for NaN. */
  plainDigits(text: string): string;
  floor(value: string): string;
  matches(text: string, pattern: string): string;
  countMatches(text: string, pattern: string): string;
  removeMatches(text: string, pattern: string): string;
  contains(text: string, part: string): string;
  /** How a pattern spells the character with these four hexadecimal digits. */
  patternCharacter(digits: string): string;
  /** Microseconds since 1970 of a time with an offset, and of one without, counted as if UTC. */
  instantMicroseconds(time: string): string;
  wallClockMicroseconds(time: string): string;
  /** What a zone's clocks read at an instant, both in whole seconds. */
  wallClockSeconds(seconds: string, zone: string): string;
  toTimestamp(milliseconds: string): string;
  quantile(value: string, probability: number): string;
  /** The known value with the least `position`. */
  earliest(value: string, position: string): string;
  /** A quicker way to count the rows that meet a condition, where the engine has one. */
  readonly countIf?: (condition: string) => string;
  /** Entropy in bits, where the engine has it. */
  readonly entropy?: (value: string) => string;
  joinInOrder(text: string, position: string): string;
  /** Repeats the row, for each whole number from 1 to `count`. */
  series(count: string): string;
  /** Repeats the row, for each part of a text. */
  parts(text: string, separator: string): string;
}

export function refuseInDialect(label: string, problem: string): never {
  throw new CausalError("unsupported", `${label} ${problem}`);
}

/** Refuses what no engine's SQL can hold. */
export function checkCharacters(label: string, text: string): string {
  if (!text.includes("\0") && !/\p{Surrogate}/u.test(text)) return text;
  return refuseInDialect(
    label,
    `cannot hold the null character or half a surrogate pair in ${quote(text)}. Remove it.`,
  );
}

export function quoteWith(label: string, mark: string, text: string): string {
  return mark + checkCharacters(label, text).replaceAll(mark, mark + mark) + mark;
}

/** A number with an exponent, which DuckDB and Spark read as a double. */
export function doubleLiteral(value: number): string {
  const digits = String(value).includes("e") ? String(value) : `${value}e0`;
  return value < 0 ? `(${digits})` : digits;
}
