// An event log in SQL: its ids, cells, times and periods.

import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import {
  endsInStrays,
  instantOf,
  isPerStudent,
  type KeyedLogOptions,
  LATEST_COURSE_DAY,
  LATEST_TIME,
  MILLISECONDS_PER,
  needsZone,
  notCourseDays,
  type TimeUnit,
  WEEK,
} from "../../data/formula/options.ts";
import type { ValueType } from "../../data/formula/tree.ts";
import { DAY } from "../../data/time/iso.ts";
import { LEAST_GAP, ONE_IN, SURE_GAP } from "../../data/time/strays.ts";
import { boundOnWallClock, createZone, type Zone } from "../../data/time/zone.ts";
import {
  booleanCell,
  castDouble,
  castText,
  numberCell,
  plainText,
  required,
  storedCell,
  textCell,
  unless,
} from "./cells.ts";
import type { SqlTypes } from "./column-types.ts";
import { type Dialect, refuseInDialect } from "./dialects.ts";
import { defineTable, PREFIX, Stage } from "./stage.ts";
import { nameSql } from "./target.ts";

// Times are doubles of milliseconds since 1970, as in memory, so both do the same arithmetic.

const ENDS_IN_OFFSET = ":[0-9.,]+ ?([Zz]|UTC|GMT|[+-][0-9:]+) *$";

const ENDS_IN_OTHER_OFFSET = ":[0-9.,]+ ?[+-][0:]*[1-9][0-9:]* *$";

export function chooseZone(dialect: Dialect, { zone: name, timeUnit }: KeyedLogOptions): Zone {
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

/** The rule of `boundOnWallClock`. */
function boundOnWallClockSql(stage: Stage, zone: Zone, instant: string): string {
  if (zone.isUtc) return instant;
  const { dialect } = stage;
  const before = stage.bind(`${instant} + ${offsetAt(dialect, zone, `${instant} - 1`)}`);
  const reading = toWallClock(stage, zone, instant);
  const isMidnight = `${before} = ${wholeUnits(dialect, before, DAY)} * ${DAY}`;
  return `CASE WHEN ${isMidnight} THEN least(${before}, ${reading}) ELSE ${reading} END`;
}

/** The rule of `Zone.toInstant`. The engines' own conversions disagree about the hour that occurs twice. */
function toInstant(stage: Stage, zone: Zone, clockTime: string, isWallClock = "TRUE"): string {
  if (zone.isUtc) return clockTime;
  const offset = (instant: string) => offsetAt(stage.dialect, zone, instant);
  const [before, after] = ["-", "+"].map((sign) =>
    stage.bind(`CASE WHEN ${isWallClock} THEN ${offset(`${clockTime} ${sign} ${DAY}`)} ELSE 0 END`),
  );
  const fits = (candidate: string) => `${offset(`${clockTime} - ${candidate}`)} = ${candidate}`;
  return stage.bind(
    `${clockTime} - CASE WHEN ${before} = ${after} THEN ${before} WHEN ${fits(before)} THEN ${before} WHEN ${fits(after)} THEN ${after} ELSE ${before} END`,
  );
}

/** A wall-clock reading. */
function midnightOf(stage: Stage, zone: Zone, instant: string, daysLater: number): string {
  const date = wholeUnits(stage.dialect, toWallClock(stage, zone, instant), DAY);
  return stage.bind(`(${date} + ${daysLater}) * ${DAY}`);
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
  const clockTime = stage.bind(`CASE WHEN ${hasOffset} THEN ${instant} ELSE ${wallClock} END / 1000`);
  return toInstant(stage, zone, clockTime, `NOT ${hasOffset}`);
}

/** Fractions of a day are inexact, so they are rounded to the millisecond. */
function toMilliseconds(stage: Stage, value: string, unit: TimeUnit): string {
  const { dialect } = stage;
  const scaled = `${value} * ${dialect.number(MILLISECONDS_PER[unit])}`;
  return stage.bind(unit === "days" ? dialect.floor(`${scaled} + ${dialect.number(0.5)}`) : scaled);
}

/** What every FROM calls the two tables. */
export const EVENT = `${PREFIX}event`;
export const STUDENT = `${PREFIX}student`;

/** All that is known of the tables behind a query. */
export interface SqlLog {
  readonly dialect: Dialect;
  readonly options: KeyedLogOptions;
  readonly zone: Zone;
  /** The columns that identify a student. */
  readonly key: readonly string[];
  /** Items of FROM. Without a roster of the user's, it is a list of the log's own students. */
  readonly events: string;
  readonly roster: string;
  readonly hasRoster: boolean;
  readonly timed: boolean;
  readonly byWeek: boolean;
  /** Whether some formula has the events sorted by time anyway. */
  readonly readsGaps: boolean;
  readonly stated: SqlTypes;
  /** Entries of the WITH clause that find a default start or cutoff; filled when one is needed. */
  readonly spans: Map<string, string[]>;
}

export const columnOf = (log: SqlLog, table: string, name: string) =>
  `${table}.${nameSql(log.dialect, name)}`;

/** The roster, with each student's id as text and a number for it, which sorts and groups faster. */
export const NUMBERED = `${PREFIX}numbered`;
export const NUMBERED_ROSTER = `${NUMBERED} AS ${STUDENT}`;
export const ID = `${STUDENT}.${PREFIX}id`;
export const NUMBER = `${STUDENT}.${PREFIX}number`;

/** An id as text, with its parts joined as in memory. `asText` reads one of them. */
export function idOf(log: SqlLog, table: string, key = log.key, asText = plainText): string {
  const { dialect } = log;
  const parts = key.map((name) => asText(dialect, columnOf(log, table, name)));
  if (parts.length === 1) return parts[0];
  const guard = (text: string, char: string) =>
    `replace(${text}, ${dialect.quoteText(char)}, ${dialect.quoteText(`\\${char}`)})`;
  return `(${parts.map((part) => ["\\", "|"].reduce(guard, part)).join(" || '|' || ")})`;
}

/** Reads a column as `type`, or as it is stored. */
export function readCell(
  log: SqlLog,
  stage: Stage,
  column: string,
  name: string,
  type: ValueType | undefined,
): string {
  const stored = stage.read(column);
  if (type === "number") return numberCell(stage, stored, name);
  if (type === "boolean") return booleanCell(stage, stored, name);
  if (type === "time") return timeCell(stage, log.zone, stored);
  return stage.bind((type === "text" ? textCell : storedCell)(log.dialect, stored));
}

/** A column of the log's or the roster's times, in milliseconds. */
function readTimes(log: SqlLog, stage: Stage, table: "events" | "roster", name: string): string {
  const { timeUnit } = log.options;
  const column = columnOf(log, table === "events" ? EVENT : STUDENT, name);
  const type = lookUp(log.stated[table], name) ?? (timeUnit ? "number" : "time");
  if (type !== "number" && timeUnit !== "days") return readCell(log, stage, column, name, "time");
  if (type !== "number" || timeUnit === undefined) {
    throw new CausalError(
      "ambiguous-data",
      `The stated type of ${quote(name)} does not suit timeUnit. Set timeUnit if and only if times are numbers.`,
    );
  }
  const time = toMilliseconds(stage, readCell(log, stage, column, name, "number"), timeUnit);
  const message = `Read as ${timeUnit}, column ${quote(name)} has a time thousands of years away. Check timeUnit.`;
  const { dialect } = log;
  const checked =
    timeUnit === "days" && table === "events" && log.options.start === undefined
      ? unless(dialect, `${time} > ${dialect.number(LATEST_COURSE_DAY)}`, notCourseDays(name), time)
      : time;
  return stage.bind(unless(dialect, `abs(${time}) > ${dialect.number(LATEST_TIME)}`, message, checked));
}

/** Each event's time; null only if such events are to be dropped. */
export function eventTime(log: SqlLog, stage: Stage): string {
  const { time: name = "time", missing } = log.options;
  const time = readTimes(log, stage, "events", name);
  return missing === "drop"
    ? time
    : stage.bind(required(log.dialect, time, name, time, 'pass missing: "drop"'));
}

/** Stops the query at a time whose offset shows that the default zone is not the log's. */
export function checkZone(log: SqlLog, stage: Stage): void {
  const { dialect, options } = log;
  const { time: name = "time" } = options;
  if (options.zone !== undefined || options.timeUnit !== undefined) return;
  const time = stage.read(columnOf(log, EVENT, name));
  const isOther = dialect.matches(castText(dialect, time), dialect.quoteText(ENDS_IN_OTHER_OFFSET));
  stage.keep(unless(dialect, `${dialect.isStored(time, "text")} AND ${isOther}`, needsZone(name), "TRUE"));
}

type Bound = NonNullable<KeyedLogOptions["cutoff"]>;

/** The latest cutoff of any student, and the tables that find it. */
function latestCutoff(log: SqlLog, bound: Bound): { sql: string; tables: string[] } {
  const stage = new Stage(log.dialect, "cutoffs");
  const cutoff = boundOf(log, stage, "cutoff", bound);
  if (!isPerStudent(bound)) return { sql: cutoff, tables: [] };
  return { sql: `(SELECT max(${cutoff}) FROM ${stage.name})`, tables: stage.render(log.roster) };
}

/** The rule of `findBulk`: a query for each day of `times`, with whether the events before it, or from it on, are strays. */
function markStrays(dialect: Dialect, time: string, times: string): string {
  const days = `SELECT ${wholeUnits(dialect, time, DAY)} AS d, count(*) AS n, min(${time}) AS earliest, max(${time}) AS latest FROM ${times} GROUP BY 1`;
  const running = `SELECT *, d - lag(d) OVER (ORDER BY d) AS gap, sum(n) OVER (ORDER BY d) - n AS below, sum(n) OVER () AS total FROM (${days}) AS ${PREFIX}days`;
  const middle = `CASE WHEN (below + n) * ${ONE_IN} > total AND (total - below) * ${ONE_IN} > total THEN d END`;
  const isLong = `gap > greatest(${LEAST_GAP}, max(${middle}) OVER () - min(${middle}) OVER ())`;
  const areStrays = (count: string) =>
    `(${isLong} AND ${count} * ${ONE_IN} <= total OR gap > ${SURE_GAP} AND ${count} * 2 < total)`;
  return `SELECT earliest, latest, ${areStrays("below")} AS opens, ${areStrays("(total - below)")} AS strays FROM (${running}) AS ${PREFIX}running`;
}

/** On the wall clock, the midnight before the log's first event that is no stray, or after its last event, which must be none. */
function edgeOfLog(log: SqlLog, stage: Stage, edge: "first" | "last"): string {
  const { dialect, options } = log;
  const name = PREFIX + edge;
  if (!log.spans.has(edge)) {
    const times = new Stage(dialect, `${edge}_times`);
    const time = eventTime(log, times);
    const limit =
      edge === "first" && options.cutoff !== undefined ? latestCutoff(log, options.cutoff) : undefined;
    times.keep(limit ? `${time} < ${times.read(limit.sql)}` : `${time} IS NOT NULL`);
    const days = markStrays(dialect, time, times.name);
    const hasStrays = "count(CASE WHEN strays THEN 1 END) > 0";
    const extreme =
      edge === "first"
        ? "coalesce(max(CASE WHEN opens THEN earliest END), min(earliest))"
        : unless(dialect, hasStrays, endsInStrays(options.time ?? "time"), "max(latest)");
    const span = new Stage(dialect, `${edge}_event`);
    const instant = span.read(`coalesce(instant, ${limit ? `${limit.sql} - 1` : 0})`);
    const midnight = midnightOf(span, log.zone, instant, edge === "first" ? 0 : 1);
    log.spans.set(edge, [
      ...(limit?.tables ?? []),
      ...times.render(log.events),
      ...span.render(`(SELECT ${extreme} AS instant FROM (${days}) AS ${PREFIX}marked) AS ${PREFIX}times`),
      defineTable(name, `SELECT ${midnight} AS midnight FROM ${span.name}`),
    ]);
  }
  return stage.read(`(SELECT midnight FROM ${name})`);
}

/** A student's start or cutoff. The stage reads the roster if it differs between students. */
export function boundOf(log: SqlLog, stage: Stage, name: "start" | "cutoff", bound: Bound): string {
  const { dialect, zone, options } = log;
  if (!isPerStudent(bound)) return dialect.number(instantOf(name, bound, options.timeUnit, zone));
  const time = readTimes(log, stage, "roster", bound.column);
  if (bound.atMost === undefined)
    return stage.bind(required(dialect, time, bound.column, time, `give ${name}.atMost`));
  // In all three engines, `least` skips null.
  return stage.bind(
    `least(${time}, ${dialect.number(instantOf(`${name}.atMost`, bound.atMost, options.timeUnit, zone))})`,
  );
}

/** The time over which a row's variables are measured, between two wall-clock readings. The ends are compiled only when they are used. */
export interface Period {
  start(): string;
  cutoff(): string;
}

export function periodOf(log: SqlLog, stage: Stage, isOutcome: boolean): Period {
  const { dialect, options, zone } = log;
  const reading = (name: "start" | "cutoff") => {
    const bound = options[name];
    if (bound === undefined) {
      if (name === "start" && options.timeUnit === "days") return dialect.number(0);
      return edgeOfLog(log, stage, name === "start" ? "first" : "last");
    }
    if (isPerStudent(bound)) return boundOnWallClockSql(stage, zone, boundOf(log, stage, name, bound));
    return dialect.number(boundOnWallClock(zone, instantOf(name, bound, options.timeUnit, zone)));
  };
  const cutoff = () => reading("cutoff");
  if (!isOutcome) return { start: () => reading("start"), cutoff };
  return {
    start: cutoff,
    cutoff: () => stage.bind(`greatest(${cutoff()}, ${edgeOfLog(log, stage, "last")})`),
  };
}

/** The week of a period that has this number, from 1. */
export function weekOf(stage: Stage, period: Period, week: string): Period {
  const end = (weeks: string) => stage.bind(`${period.start()} + ${weeks} * ${stage.dialect.number(WEEK)}`);
  return { start: () => end(`(${week} - 1)`), cutoff: () => end(week) };
}

export function weeksSql(stage: Stage, period: Period): string {
  return stage.bind(
    `greatest(0, ${wholeUnits(stage.dialect, `${period.cutoff()} - ${period.start()}`, WEEK)})`,
  );
}
