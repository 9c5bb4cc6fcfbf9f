// Time zones and named date formats. The only file that imports luxon.

import { DateTime, IANAZone, Info } from "luxon";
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

function findSpan(zone: IANAZone, index: number): Span {
  const offsetAt = (instant: number) => Math.round(zone.offset(instant) * MINUTE);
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
function cacheOffsets(zone: IANAZone): (instant: number) => number {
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
  const zone = IANAZone.create(name);
  if (!zone.isValid) {
    const message = `zone must be the IANA name of a time zone, such as "Europe/Berlin", got ${quote(name)}.`;
    throw new CausalError("invalid-option", message);
  }
  const offsetAt = cacheOffsets(zone);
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

/** The names of the months in a language, January first: in full and short, as they stand in dates and alone. */
export function monthNames(locale: string): string[][] {
  const options = { locale, outputCalendar: "gregory" } as const;
  return (["long", "short"] as const).flatMap((length) => [
    Info.monthsFormat(length, options),
    Info.months(length, options),
  ]);
}

/** A time whose parts differ from each other, and from those that a parser would fill in. */
const PROBE = { year: 2003, month: 11, day: 23, hour: 9, minute: 48, second: 36 };

/** Whether a format reads each unit once, and with it all the larger ones. Luxon would take those from the clock, or as 1. */
function isWholeFormat(format: string, locale: string): boolean {
  const tokens = format.replace(/'[^']*'/g, " ");
  if (/Y|M[^M]+M|m[^m]+m/.test(tokens)) return false;
  const options = { locale, zone: "utc" };
  const read = DateTime.fromFormat(DateTime.fromObject(PROBE, options).toFormat(format), format, options);
  if (!read.isValid) return true;
  const isRead = (Object.keys(PROBE) as (keyof typeof PROBE)[]).map((unit) => read[unit] === PROBE[unit]);
  return isRead[0] && isRead.every((has, index) => !has || index === 0 || isRead[index - 1]);
}

/** A reader for a luxon format, such as "dd.MM.yyyy HH.mm". It gives ISO text, or null for a text that does not fit. */
export function compileFormat(format: string, locale: string): (text: string) => string | null {
  const refuse = (problem: string): never => {
    const message = `dateFormat ${quote(format)} with dateLocale ${quote(locale)} cannot be used: ${problem}`;
    throw new CausalError("invalid-option", message);
  };
  const attempt = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      return refuse(String(error));
    }
  };
  const parser = attempt(() => DateTime.buildFormatParser(format, { locale }));
  if (!attempt(() => isWholeFormat(format, locale))) {
    refuse(
      "it must read the year, and every unit down to its smallest, once. Write yyyy for the year, MM for the month, dd for the day, HH for hours and mm for minutes. If the dates have no year, add it to them.",
    );
  }
  // A text with no offset of its own takes this zone, and so can be told apart.
  const options = { locale, zone: "Etc/UTC", setZone: true };
  return (text) => {
    const time = attempt(() => DateTime.fromFormatParser(text, parser, options));
    return time.toISO({ includeOffset: time.zoneName !== options.zone });
  };
}
