import { CausalError } from "../../core/error.ts";
import {
  checkChoice,
  checkNumber,
  checkOptions,
  checkRecord,
  checkText,
  isRecord,
} from "../../core/options.ts";
import { quote } from "../../core/wording.ts";
import { DAY, parseIsoTime } from "../time/iso.ts";
import type { Zone } from "../time/zone.ts";
import { parseFormula } from "./parse.ts";
import { type Expression, inVariable } from "./tree.ts";

export type TimeUnit = "days" | "seconds" | "milliseconds";

/** ISO text, a `Date`, or a number in `timeUnit`. Text with no offset is wall-clock time in `zone`. */
export type PointInTime = string | Date | number;

/** A start or cutoff that differs between students. */
export interface PerStudentTime {
  /** The roster column that holds each student's time. */
  readonly column: string;
  /** Replaces later times and missing cells. Without it, a missing cell is an error. */
  readonly atMost?: PointInTime;
}

/** How to read a log. */
export interface LogOptions {
  /** The id column, in both the log and the roster. Default `"student"`. */
  readonly student?: string;
  /** The time column. Default `"time"`; a log may have none if no formula needs it. */
  readonly time?: string;
  /** Required when times are numbers: course days, or seconds or milliseconds since 1970. */
  readonly timeUnit?: TimeUnit;
  /** A column that breaks ties in time. Default `"order"`, if the log has one. */
  readonly order?: string;
  /** The id column that `received(...)` reads. Default `"recipient"`. */
  readonly recipient?: string;
  /** Where `day()` is 0. Default: day 0 for course days, else the midnight before the first event. */
  readonly start?: PointInTime | PerStudentTime;
  /** Events at or after it are unseen. Default: the midnight after the last event. */
  readonly cutoff?: PointInTime | PerStudentTime;
  /** The IANA zone of calendar days, and of times with no offset. Default `"UTC"`. */
  readonly zone?: string;
  /** What to do with an event that has no student or no time. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

export const LOG_OPTION_KEYS = [
  "student",
  "time",
  "timeUnit",
  "order",
  "recipient",
  "start",
  "cutoff",
  "zone",
  "missing",
] as const;

export const HOUR = 3_600_000;
export const WEEK = 604_800_000;

export const MILLISECONDS_PER: Readonly<Record<TimeUnit, number>> = {
  days: DAY,
  seconds: 1000,
  milliseconds: 1,
};

export function isPerStudent(bound: PointInTime | PerStudentTime | undefined): bound is PerStudentTime {
  return isRecord(bound) && !(bound instanceof Date);
}

function checkPointInTime(name: string, value: unknown, timeUnit: TimeUnit | undefined): void {
  if (typeof value === "number") {
    checkNumber(name, value);
    if (timeUnit !== undefined) return;
    throw new CausalError(
      "ambiguous-data",
      `${name} is the number ${value}. Set timeUnit to "days", "seconds" or "milliseconds", or give ISO text.`,
    );
  }
  if (typeof value !== "string" && !(value instanceof Date && !Number.isNaN(value.getTime()))) {
    throw new CausalError(
      "invalid-option",
      `${name} must be ISO text, a valid Date or a number in timeUnit, got ${quote(value)}.`,
    );
  }
  if (timeUnit === "days") {
    throw new CausalError(
      "invalid-option",
      `Times are course days, so ${name} must be a day number too, not a date.`,
    );
  }
}

/** Checks all that can be checked without the data. The caller checks for unknown keys. */
export function checkLogOptions(options: LogOptions): void {
  for (const key of ["student", "time", "order", "recipient", "zone"] as const) {
    if (options[key] !== undefined) checkText(key, options[key]);
  }
  const { timeUnit, missing = "error" } = options;
  if (timeUnit !== undefined) checkChoice("timeUnit", timeUnit, ["days", "seconds", "milliseconds"]);
  checkChoice("missing", missing, ["error", "drop"]);
  for (const key of ["start", "cutoff"] as const) {
    const bound = options[key];
    if (isPerStudent(bound)) {
      checkOptions(key, bound, ["column", "atMost"]);
      checkText(`${key}.column`, bound.column);
      if (bound.atMost !== undefined) checkPointInTime(`${key}.atMost`, bound.atMost, timeUnit);
    } else if (bound !== undefined) checkPointInTime(key, bound, timeUnit);
  }
}

/** Just the log's options, out of a larger set. */
export function pickLogOptions(options: LogOptions): LogOptions {
  return Object.fromEntries(
    LOG_OPTION_KEYS.filter((key) => options[key] !== undefined).map((key) => [key, options[key]]),
  );
}

export interface NamedFormula<T extends Expression = Expression> {
  readonly name: string;
  readonly formula: T;
}

/** Parses an option of the form `{ name: formula }`. */
export function parseVariables(option: string, variables: Readonly<Record<string, string>>): NamedFormula[] {
  return Object.entries(checkRecord(option, variables)).map(([name, text]) => ({
    name,
    formula: inVariable(name, () => parseFormula(text)),
  }));
}

/** About the year 10,000. */
export const LATEST_TIME = 2.5e14;

/** An option's time in milliseconds. */
export function instantOf(
  name: string,
  point: PointInTime,
  timeUnit: TimeUnit | undefined,
  zone: Zone,
): number {
  if (point instanceof Date) return point.getTime();
  if (typeof point === "number") {
    const instant =
      timeUnit === "days" ? Math.round(point * DAY) : point * MILLISECONDS_PER[timeUnit ?? "milliseconds"];
    if (Math.abs(instant) <= LATEST_TIME) return instant;
    throw new CausalError(
      "invalid-option",
      `${name} is ${point} ${timeUnit}, which is thousands of years away. Check timeUnit.`,
    );
  }
  const time = parseIsoTime(point);
  if (time) return time.wallClock ? zone.toInstant(time.value) : time.value;
  throw new CausalError(
    "invalid-option",
    `${name} must be an ISO date or time that exists, such as "2024-01-08", got ${quote(point)}.`,
  );
}
