// Time zones, by the platform's own rules. Luxon reads the same ones, but a bundle cannot take only that part of it.

import { CausalError } from "../../core/error.ts";
import { aText, checkValue } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import type { TimeColumn } from "../table/types.ts";
import { DAY, MINUTE } from "./iso.ts";

/** Converts between instants and wall-clock readings (counted as if UTC), both in milliseconds. NaN stays NaN. */
export interface Zone {
  readonly name: string;
  /** Whether both conversions change nothing. */
  readonly isUtc: boolean;
  toWallClock(instant: number): number;
  /**
   * A reading that occurs twice, when clocks go back, is the earlier instant. One that is skipped, when they
   * go forward, moves forward by the length of the gap. Temporal calls this rule "compatible".
   */
  toInstant(wallClock: number): number;
}

/** No zone has changed its offset twice within this long. */
const SPAN = 2 * DAY;

/** A span's offset is `before` until the instant `change`, and `after` from then on. */
interface Span {
  readonly before: number;
  readonly change: number;
  readonly after: number;
}

/** The offset in milliseconds, from a name such as "GMT-04:56:02"; NaN for an instant that no date can hold. */
function readOffset(zone: Intl.DateTimeFormat, instant: number): number {
  if (Number.isNaN(new Date(instant).getTime())) return Number.NaN;
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT(\D)(\d+):?(\d+)?:?(\d+)?/.exec(zone.format(instant)) ?? [];
  return (
    (sign === "+" ? 1 : -1) * ((60 * Number(hours) + Number(minutes)) * MINUTE + 1000 * Number(seconds)) + 0
  );
}

function openZone(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    const message = `zone must be the IANA name of a time zone, such as "Europe/Berlin", got ${quote(timeZone)}.`;
    throw new CausalError("invalid-option", message);
  }
}

function findSpan(zone: Intl.DateTimeFormat, index: number): Span {
  const offsetAt = (instant: number) => readOffset(zone, instant);
  let [low, high] = [index * SPAN, (index + 1) * SPAN];
  const [before, after] = [offsetAt(low), offsetAt(high)];
  while (before !== after && high - low > 1000) {
    const middle = low + Math.floor((high - low) / 2000) * 1000;
    if (offsetAt(middle) === before) low = middle;
    else high = middle;
  }
  return { before, change: high, after };
}

/** Asking the zone takes microseconds, so each span of time is looked up once. */
function cacheOffsets(zone: Intl.DateTimeFormat): (instant: number) => number {
  const spans = new Map<number, Span>();
  // Neighboring events mostly share a span.
  let index = 0;
  let span: Span | undefined;
  return (instant) => {
    if (Number.isNaN(instant)) return instant;
    const wanted = Math.floor(instant / SPAN) | 0;
    if (wanted !== index) span = spans.get(wanted);
    index = wanted;
    if (span === undefined) {
      span = findSpan(zone, index);
      spans.set(index, span);
    }
    return instant < span.change ? span.before : span.after;
  };
}

/** The zone with an IANA name, such as "Europe/Berlin". Keep it for a whole log: it remembers its offsets. */
export function createZone(name = "UTC"): Zone {
  if (checkValue("zone", name, aText()).toUpperCase() === "UTC") {
    return { name, isUtc: true, toWallClock: (instant) => instant, toInstant: (wallClock) => wallClock };
  }
  const offsetAt = cacheOffsets(openZone(name));
  return {
    name,
    isUtc: false,
    toWallClock: (instant) => instant + offsetAt(instant),
    toInstant(wallClock) {
      const before = offsetAt(wallClock - DAY);
      const after = offsetAt(wallClock + DAY);
      if (before === after || offsetAt(wallClock - before) === before) return wallClock - before;
      return wallClock - (offsetAt(wallClock - after) === after ? after : before);
    },
  };
}

/** The wall-clock reading of a start or cutoff. Where clocks skip midnight, the day still begins at 00:00. */
export function boundOnWallClock(zone: Zone, instant: number): number {
  const reading = zone.toWallClock(instant);
  const before = zone.toWallClock(instant - 1) + 1;
  return before % DAY === 0 ? Math.min(before, reading) : reading;
}

/** The midnight that opens an instant's day, or a later day. */
export function midnightOf(zone: Zone, instant: number, daysLater = 0): number {
  return zone.toInstant((Math.floor(zone.toWallClock(instant) / DAY) + daysLater) * DAY);
}

/** A column's instants, with wall-clock cells placed in `zone`. It may be the column's own array. */
export function resolveTimes({ values, wallClock }: TimeColumn, zone: Zone): Float64Array {
  if (wallClock === null || zone.isUtc) return values;
  const instants = values.slice();
  for (let row = 0; row < values.length; row++) {
    if (wallClock[row] === 1) instants[row] = zone.toInstant(values[row]);
  }
  return instants;
}
