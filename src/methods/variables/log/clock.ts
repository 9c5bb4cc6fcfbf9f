// A log's times, and each student's start and cutoff.

import { CausalError } from "../../../core/error.ts";
import { quote } from "../../../core/wording.ts";
import {
  instantOf,
  isPerStudent,
  LATEST_TIME,
  type LogOptions,
  MILLISECONDS_PER,
  optionOf,
  type PerStudentTime,
  type PointInTime,
  type TimeUnit,
} from "../../../data/formula/options.ts";
import { refuseMissing } from "../../../data/table/missing.ts";
import { DAY, formatIsoTime } from "../../../data/time/iso.ts";
import { createZone, resolveTimes, type Zone } from "../../../data/time/zone.ts";
import { extent } from "../../../numeric/summary.ts";
import type { Store } from "./store.ts";

/** Times in milliseconds are `values[row] * scale`; the scale saves copying a long column. */
export interface Times {
  readonly values: Float64Array;
  readonly scale: number;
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
  /** Options that give the same start and cutoff again; null where the log has no times. */
  readonly stated: { readonly start: StatedTime | null; readonly cutoff: StatedTime | null };
}

export function readTimes(store: Store, name: string, timeUnit: TimeUnit | undefined, zone: Zone): Times {
  const given = store.read(name);
  if (given.type !== "number" || store.typeOf(name) === "null") {
    const column = given.type === "time" ? given : store.read(name, "time");
    if (timeUnit === "days" && store.typeOf(name) !== "null") {
      throw new CausalError(
        "invalid-option",
        `timeUnit is "days", but column ${quote(name)} holds dates. Leave timeUnit out, or use day numbers throughout.`,
      );
    }
    return { values: column.type === "time" ? resolveTimes(column, zone) : new Float64Array(0), scale: 1 };
  }
  if (timeUnit === undefined) {
    throw new CausalError(
      "ambiguous-data",
      `Column ${quote(name)} holds numbers. Set timeUnit to "days", "seconds" or "milliseconds".`,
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

/** Reads the log's times, and settles each student's start and cutoff. */
export function readClock(events: Store, roster: Store, options: LogOptions): Clock {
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
  const midnight = (instant: number, daysLater: number) =>
    zone.toInstant((Math.floor(zone.toWallClock(instant) / DAY) + daysLater) * DAY);
  const end = midnight(last, 1);
  const cutoffOption = options.cutoff ?? optionOf(end, timeUnit);
  const cutoff = readBound("cutoff", cutoffOption, roster, timeUnit, zone);
  const startOption =
    options.start ??
    optionOf(timeUnit === "days" ? 0 : midnight(Math.min(first, extent(cutoff)[1] - 1), 0), timeUnit);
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
  return { zone, times, start, cutoff, end, stated: { start: statedStart, cutoff: statedCutoff } };
}
