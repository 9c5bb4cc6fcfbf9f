// The options of an event log, which the functions in memory and `toSql` share.

import { CausalError } from "../../core/error.ts";
import {
  anObject,
  aText,
  checkValue,
  dependingOn,
  isRecord,
  oneOf,
  optional,
  optionsWith,
  parseOptions,
  satisfying,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { aKey } from "../table/keys.ts";
import { aMissingPolicy } from "../table/missing.ts";
import type { Key } from "../table/types.ts";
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
  /** Where `day()` is 0. Default: day 0 for course days, else the midnight before the first event, strays aside. */
  readonly start?: PointInTime | PerStudentTime;
  /** Events at or after it are unseen. Default: the midnight after the last event. */
  readonly cutoff?: PointInTime | PerStudentTime;
  /** The IANA zone of calendar days, and of times with no offset. Default `"UTC"`. */
  readonly zone?: string;
  /** What to do with an event that has no student or no time. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

/** How to read a log, in which several columns together may identify a student. */
export interface KeyedLogOptions extends Omit<LogOptions, "student"> {
  /** The id column in both the log and the roster, or several, such as `["term", "student"]`. Default `"student"`. */
  readonly student?: Key;
}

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

const aPointInTime = () =>
  satisfying(
    "ISO text, a valid Date or a number in timeUnit",
    (value) => typeof value === "string" || Number.isFinite(value instanceof Date ? value.getTime() : value),
  );

const aBound = () =>
  dependingOn((value) =>
    isPerStudent(value as PointInTime)
      ? optionsWith({ column: aText(), atMost: optional(aPointInTime()) })
      : aPointInTime(),
  );

/** The fields of `LogOptions`. They have no defaults here: a column that the caller names must exist, and others need not. */
export const logFields = () => ({
  student: optional(aText()),
  time: optional(aText()),
  timeUnit: optional(oneOf("days", "seconds", "milliseconds")),
  order: optional(aText()),
  recipient: optional(aText()),
  start: optional(aBound()),
  cutoff: optional(aBound()),
  zone: optional(aText()),
  missing: optional(aMissingPolicy()),
});

export const keyedLogFields = () => ({ ...logFields(), student: optional(aKey()) });

function checkTimeUnit(name: string, point: PointInTime | undefined, timeUnit: TimeUnit | undefined): void {
  if (typeof point === "number" && timeUnit === undefined) {
    throw new CausalError(
      "ambiguous-data",
      `${name} is the number ${point}. Set timeUnit to "days", "seconds" or "milliseconds", or give ISO text.`,
    );
  }
  if (point !== undefined && typeof point !== "number" && timeUnit === "days") {
    throw new CausalError(
      "invalid-option",
      `Times are course days, so ${name} must be a day number too, not a date.`,
    );
  }
}

/** Checks the log's options among any others, and that `start` and `cutoff` suit `timeUnit`. */
export function checkLogOptions(options: KeyedLogOptions): void {
  parseOptions("The log", pickLogOptions(options), keyedLogFields());
  for (const key of ["start", "cutoff"] as const) {
    const bound = options[key];
    if (isPerStudent(bound)) checkTimeUnit(`${key}.atMost`, bound.atMost, options.timeUnit);
    else checkTimeUnit(key, bound, options.timeUnit);
  }
}

/** Just the log's options, out of a larger set. */
export function pickLogOptions(options: LogOptions): LogOptions;
export function pickLogOptions(options: KeyedLogOptions): KeyedLogOptions;
export function pickLogOptions(options: KeyedLogOptions): KeyedLogOptions {
  const keys = Object.keys(logFields()) as (keyof LogOptions)[];
  return Object.fromEntries(
    keys.filter((key) => options[key] !== undefined).map((key) => [key, options[key]]),
  );
}

export interface NamedFormula<T extends Expression = Expression> {
  readonly name: string;
  readonly formula: T;
}

/** Parses an option of the form `{ name: formula }`. */
export function parseVariables(option: string, variables: Readonly<Record<string, string>>): NamedFormula[] {
  checkValue(option, variables, anObject());
  return Object.entries(variables).map(([name, text]) => ({
    name,
    formula: inVariable(name, () => parseFormula(text)),
  }));
}

/** Just past the year 9999, whose last day databases use for "never". */
export const LATEST_TIME = 2.54e14;

/** 10,000 days. No course lasts so long, but a spreadsheet's serial dates, and days since 1970, lie beyond it. */
export const LATEST_COURSE_DAY = 864e9;

export const SERIAL_DATES = `If they are a spreadsheet's serial dates, read them with parseCsv's dateFormat: "serial" and the type "time".`;

/** Refusals that a query words as the functions in memory do. */
export const notCourseDays = (name: string) =>
  `The numbers in column ${quote(name)} are too large for days of a course. ${SERIAL_DATES} Otherwise give start.`;

export const needsZone = (name: string) =>
  `The times in column ${quote(name)} have offsets from UTC, so their days and hours depend on the place. Set zone, such as "America/Denver" or "UTC".`;

export const endsInStrays = (name: string) =>
  `Column ${quote(name)} has a few times long after all the others, which would stretch every student's period. Correct or remove them, or for variables give a cutoff.`;

/** Whether a start or cutoff is text that only a zone can place. */
export function hasWallClockBound({ start, cutoff }: KeyedLogOptions): boolean {
  const points = [start, cutoff].map((bound) => (isPerStudent(bound) ? bound.atMost : bound));
  return points.some((point) => typeof point === "string" && parseIsoTime(point)?.wallClock);
}

/** An instant as an option would give it. */
export function optionOf(instant: number, timeUnit: TimeUnit | undefined): PointInTime {
  return timeUnit ? instant / MILLISECONDS_PER[timeUnit] : new Date(instant);
}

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

/** What to build from a log, in memory or as SQL. */
export interface FormulaOptions extends KeyedLogOptions {
  /** Each new column's name and formula. */
  readonly variables: Readonly<Record<string, string>>;
  /** Formulas over the events at or after the cutoff, in which `day()` counts from the cutoff. */
  readonly outcomes?: Readonly<Record<string, string>>;
  /** One row per student, or per student and whole week. Default `"student"`. */
  readonly per?: "student" | "week";
}

export const formulaFields = () => ({
  variables: anObject(),
  outcomes: optional(anObject()),
  per: optional(oneOf("student", "week")),
  ...keyedLogFields(),
});

export function checkOutcomePeriod({ cutoff, per }: FormulaOptions): void {
  if (cutoff === undefined)
    throw new CausalError(
      "invalid-option",
      "outcomes are built from the events at or after the cutoff. Give a cutoff.",
    );
  if (per === "week")
    throw new CausalError(
      "unsupported",
      `outcomes cannot be used with per: "week". Use a later week's row as the outcome.`,
    );
}
