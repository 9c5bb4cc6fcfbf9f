// A log's times, and each student's start and cutoff.

import { CausalError } from "../../../core/error.ts";
import { once } from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import {
  endsInStrays,
  hasWallClockBound,
  instantOf,
  isPerStudent,
  type KeyedLogOptions,
  LATEST_COURSE_DAY,
  LATEST_TIME,
  MILLISECONDS_PER,
  needsZone,
  notCourseDays,
  optionOf,
  type PerStudentTime,
  type PointInTime,
  SERIAL_DATES,
  type TimeUnit,
} from "../../../data/formula/options.ts";
import { refuseMissing } from "../../../data/table/missing.ts";
import { DAY, formatIsoTime } from "../../../data/time/iso.ts";
import { findBulk } from "../../../data/time/strays.ts";
import { createZone, midnightOf, resolveTimes, type Zone } from "../../../data/time/zone.ts";
import { extent } from "../../../numeric/summary.ts";
import type { Store } from "./store.ts";

/** Times in milliseconds are `values[row] * scale`; the scale saves copying a long column. */
export interface Times {
  readonly values: Float64Array;
  readonly scale: number;
  /** Whether some were written with an offset other than UTC's. */
  readonly hasOffsets?: boolean;
}

/** A start or cutoff as a result states it. */
export type StatedTime = string | number | PerStudentTime;

export interface Clock {
  readonly zone: Zone;
  /** Undefined where the log has no time column. */
  readonly times: Times | undefined;
  /** Per student, in milliseconds. */
  readonly start: Float64Array;
  readonly cutoff: Float64Array;
  /** The midnight after the log's last event. */
  readonly end: number;
  /** The students' cutoffs if they are merely `end`, for want of the option. */
  readonly defaultCutoff: Float64Array | undefined;
  /** Refuses an `end` that stray events have set. For what measures up to it; a count is right without. */
  checkEnd(): void;
  /** `zone`, for what needs days or hours. Refuses the default where the times show that it is not theirs. */
  calendarZone(): Zone;
  /** Options that give the same start and cutoff again; null where the log has no times. */
  readonly stated: { readonly start: StatedTime | null; readonly cutoff: StatedTime | null };
}

export function readTimes(store: Store, name: string, timeUnit: TimeUnit | undefined, zone: Zone): Times {
  if (timeUnit === "days") store.holdsDays(name);
  const given = store.read(name);
  if (given.type !== "number" || store.typeOf(name) === "null") {
    const column = given.type === "time" ? given : store.read(name, "time");
    if (timeUnit === "days" && store.typeOf(name) !== "null") {
      throw new CausalError(
        "invalid-option",
        `timeUnit is "days", but column ${quote(name)} holds dates. Leave timeUnit out, or use day numbers throughout.`,
      );
    }
    if (column.type !== "time") return { values: new Float64Array(0), scale: 1 };
    return { values: resolveTimes(column, zone), scale: 1, hasOffsets: column.hasOffsets };
  }
  if (timeUnit === undefined) {
    throw new CausalError(
      "ambiguous-data",
      `Column ${quote(name)} holds numbers. Set timeUnit to "days" of the course, or to "seconds" or "milliseconds" since 1970. ${SERIAL_DATES}`,
    );
  }
  if (timeUnit !== "days") return { values: given.values, scale: MILLISECONDS_PER[timeUnit] };
  // Fractions of a day are inexact, so they are rounded to the millisecond.
  return { values: given.values.map((value) => Math.round(value * DAY)), scale: 1 };
}

function readBound(
  name: string,
  bound: PointInTime | PerStudentTime,
  roster: Store,
  timeUnit: TimeUnit | undefined,
  zone: Zone,
): Float64Array {
  if (!isPerStudent(bound)) return new Float64Array(roster.rows).fill(instantOf(name, bound, timeUnit, zone));
  const { values, scale } = readTimes(roster, bound.column, timeUnit, zone);
  const latest =
    bound.atMost === undefined ? Infinity : instantOf(`${name}.atMost`, bound.atMost, timeUnit, zone);
  return values.map((value, row) => {
    if (!Number.isNaN(value)) return Math.min(value * scale, latest);
    return latest < Infinity ? latest : refuseMissing(bound.column, row, `give ${name}.atMost`);
  });
}

/** The first and last time in the log; both 0 if it has none. */
function spanOf(times: Times | undefined, name: string, timeUnit: TimeUnit | undefined): [number, number] {
  const [first, last] = extent(times?.values ?? []).map((value) => value * (times?.scale ?? 1));
  if (first > last) return [0, 0];
  if (Math.max(-first, last) <= LATEST_TIME) return [first, last];
  throw new CausalError(
    "invalid-value",
    `Read as ${timeUnit ?? "dates"}, column ${quote(name)} has a time thousands of years away. Check timeUnit.`,
  );
}

function stateBound(
  bound: PointInTime | PerStudentTime,
  timeUnit: TimeUnit | undefined,
  zone: Zone,
): StatedTime {
  const state = (point: PointInTime) =>
    typeof point === "number" ? point : formatIsoTime(instantOf("A time", point, timeUnit, zone));
  if (!isPerStudent(bound)) return state(bound);
  return bound.atMost === undefined
    ? { column: bound.column }
    : { column: bound.column, atMost: state(bound.atMost) };
}

/** The first time from `from` on. */
function firstFrom({ values, scale }: Times, from: number): number {
  return values.reduce(
    (first, value) => (value * scale >= from ? Math.min(first, value * scale) : first),
    Infinity,
  );
}

/** The first event that is no stray, or else the moment before `cutoff`. Later events are unseen, so they have no say. */
function findOpening(times: Times | undefined, first: number, cutoff: number): number {
  if (!times || first >= cutoff) return Math.min(first, cutoff - 1);
  const { from } = findBulk(times.values, times.scale, first, cutoff);
  return from > first ? firstFrom(times, from) : first;
}

/** Reads the log's times, and settles each student's start and cutoff. */
export function readClock(events: Store, roster: Store, options: KeyedLogOptions): Clock {
  const { time = "time", timeUnit } = options;
  const namedZone = createZone(options.zone);
  // Course days are already the course's own calendar.
  const zone = timeUnit === "days" ? createZone() : namedZone;
  const wantsTimes = [options.time, options.start, options.cutoff].some((option) => option !== undefined);
  const hasTimes = wantsTimes || events.find(time) !== undefined;
  const times =
    events.rows === 0
      ? { values: new Float64Array(0), scale: 1 }
      : hasTimes
        ? readTimes(events, time, timeUnit, zone)
        : undefined;
  const [first, last] = spanOf(times, time, timeUnit);
  if (timeUnit === "days" && options.start === undefined && first > LATEST_COURSE_DAY)
    throw new CausalError("ambiguous-data", notCourseDays(time));
  const calendarZone = () => {
    if (times?.hasOffsets && options.zone === undefined)
      throw new CausalError("ambiguous-data", needsZone(time));
    return zone;
  };
  if (hasWallClockBound(options)) calendarZone();
  const strays = once(() => (times ? findBulk(times.values, times.scale, first, last + 1).to : Infinity));
  const checkEnd = () => {
    if (!times || strays() === Infinity) return;
    const example = optionOf(firstFrom(times, strays()), timeUnit);
    const stated = quote(stateBound(example, timeUnit, zone));
    throw new CausalError("invalid-value", `${endsInStrays(time)} The first is ${stated}.`);
  };
  const end = midnightOf(zone, last, 1);
  const cutoffOption = options.cutoff ?? optionOf(end, timeUnit);
  const cutoff = readBound("cutoff", cutoffOption, roster, timeUnit, zone);
  const startOption =
    options.start ??
    optionOf(
      timeUnit === "days" ? 0 : midnightOf(zone, findOpening(times, first, Math.min(end, extent(cutoff)[1]))),
      timeUnit,
    );
  const start = readBound("start", startOption, roster, timeUnit, zone);
  const [statedStart, statedCutoff] = [startOption, cutoffOption].map((bound) =>
    times ? stateBound(bound, timeUnit, zone) : null,
  );
  if (
    options.start !== undefined &&
    options.cutoff !== undefined &&
    start.every((instant, student) => cutoff[student] < instant)
  ) {
    throw new CausalError(
      "invalid-option",
      `The cutoff (${quote(statedCutoff)}) comes before the start (${quote(statedStart)}). Check both.`,
    );
  }
  const stated = { start: statedStart, cutoff: statedCutoff };
  const defaultCutoff = options.cutoff === undefined ? cutoff : undefined;
  return { zone, times, start, cutoff, end, defaultCutoff, checkEnd, calendarZone, stated };
}
