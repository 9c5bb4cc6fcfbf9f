// Times are doubles of milliseconds since 1970, as in memory, so both do the same arithmetic.
import { quote } from "../core/wording.ts";
import type { LogOptions, TimeUnit } from "../formula/options.ts";
import { MILLISECONDS_PER } from "../formula/options.ts";
import { DAY } from "../table/time.ts";
import { createZone, type Zone } from "../table/zone.ts";
import { castDouble, castText, storedCell } from "./cells.ts";
import { type Dialect, refuseInDialect } from "./dialect.ts";
import type { Stage } from "./stage.ts";

const ENDS_IN_OFFSET = ":[0-9.,]+ ?([Zz]|UTC|GMT|[+-][0-9:]+) *$";

export function chooseZone(dialect: Dialect, { zone: name, timeUnit }: LogOptions): Zone {
  const zone = createZone(name);
  if (timeUnit === "days") return createZone();
  if (zone.isUtc || zone.name.includes("/")) return zone;
  // To PostgreSQL "CET" has no summer time, and "+01:00" lies west of Greenwich.
  return refuseInDialect(
    dialect.label,
    `may not read the zone ${quote(name)} as JavaScript does. Use a name such as "Europe/Berlin".`,
  );
}

export function wholeUnits(dialect: Dialect, milliseconds: string, unit: number): string {
  return dialect.floor(`(${milliseconds}) / ${dialect.number(unit)}`);
}

function offsetAt(dialect: Dialect, zone: Zone, instant: string): string {
  const seconds = wholeUnits(dialect, instant, 1000);
  return `(${dialect.wallClockSeconds(seconds, dialect.quoteText(zone.name))} - ${seconds}) * 1000`;
}

export function toWallClock(stage: Stage, zone: Zone, instant: string): string {
  return zone.isUtc ? instant : stage.bind(`${instant} + ${offsetAt(stage.dialect, zone, instant)}`);
}

/** The rule of `Zone.toInstant`. The engines' own conversions disagree about the hour that occurs twice. */
function toInstant(stage: Stage, zone: Zone, reading: string, isWallClock = "TRUE"): string {
  if (zone.isUtc) return reading;
  const offset = (instant: string) => offsetAt(stage.dialect, zone, instant);
  const [before, after] = ["-", "+"].map((sign) =>
    stage.bind(`CASE WHEN ${isWallClock} THEN ${offset(`${reading} ${sign} ${DAY}`)} ELSE 0 END`),
  );
  const fits = (candidate: string) => `${offset(`${reading} - ${candidate}`)} = ${candidate}`;
  return stage.bind(
    `${reading} - CASE WHEN ${before} = ${after} THEN ${before} WHEN ${fits(before)} THEN ${before} WHEN ${fits(after)} THEN ${after} ELSE ${before} END`,
  );
}

export function midnightOf(stage: Stage, zone: Zone, instant: string, daysLater: number): string {
  const date = wholeUnits(stage.dialect, toWallClock(stage, zone, instant), DAY);
  return toInstant(stage, zone, stage.bind(`(${date} + ${daysLater}) * ${DAY}`));
}

/** A column of dates, timestamps of either kind or ISO text. The session's time zone plays no part. */
export function timeCell(stage: Stage, zone: Zone, column: string): string {
  const { dialect } = stage;
  const time = stage.bind(storedCell(dialect, column));
  const endsInOffset = dialect.matches(castText(dialect, time), dialect.quoteText(ENDS_IN_OFFSET));
  const hasOffset = `(${dialect.isStored(time, "instant")} OR ${dialect.isStored(time, "text")} AND ${endsInOffset})`;
  const [instant, wallClock] = [dialect.instantMicroseconds(time), dialect.wallClockMicroseconds(time)].map(
    (sql) => castDouble(dialect, sql),
  );
  const reading = stage.bind(`CASE WHEN ${hasOffset} THEN ${instant} ELSE ${wallClock} END / 1000`);
  return toInstant(stage, zone, reading, `NOT ${hasOffset}`);
}

/** Fractions of a day are inexact, so they are rounded to the millisecond. */
export function toMilliseconds(stage: Stage, value: string, unit: TimeUnit): string {
  const { dialect } = stage;
  const scaled = `${value} * ${dialect.number(MILLISECONDS_PER[unit])}`;
  return stage.bind(unit === "days" ? dialect.floor(`${scaled} + ${dialect.number(0.5)}`) : scaled);
}
