// The part of a query that passes over the events.

import { lookUp } from "../../core/names.ts";
import { HOUR, hasWallClockBound, WEEK } from "../../data/formula/options.ts";
import type { CheckedCall } from "../../data/formula/tree.ts";
import { keyColumns, recipientKey } from "../../data/table/keys.ts";
import { checkLimit } from "../../data/table/limits.ts";
import { DAY, MINUTE } from "../../data/time/iso.ts";
import { required, sortKeys, storedCell } from "./cells.ts";
import {
  boundOf,
  checkZone,
  columnOf,
  EVENT,
  eventTime,
  ID,
  idOf,
  NUMBER,
  NUMBERED_ROSTER,
  type Period,
  periodOf,
  readCell,
  type SqlLog,
  STUDENT,
  toWallClock,
  weekOf,
  weeksSql,
  wholeUnits,
} from "./log.ts";
import { compile, type Scope, type SqlColumn } from "./operators.ts";
import { defineTable, list, PREFIX, Stage } from "./stage.ts";
import { nameSql } from "./target.ts";

/** Whose events a scan reads, and from which side of the cutoff. */
export interface ScanKind {
  readonly isReceived: boolean;
  readonly isOutcome: boolean;
}

export const scanName = ({ isReceived, isOutcome }: ScanKind) =>
  `${isOutcome ? "later_" : ""}${isReceived ? "received" : "own"}`;

/** One pass over the log, which gives every aggregate of its kind for each student. */
export class Scan {
  readonly log: SqlLog;
  readonly stage: Stage;
  /** The table of results. */
  readonly name: string;
  /** The student's number and, with a row per week, the week. */
  readonly groups: string[];
  period: Period;
  private readonly owner: string;
  private readonly results = new Map<string, string>();

  constructor(log: SqlLog, kind: ScanKind) {
    const { dialect, options } = log;
    this.log = log;
    this.name = PREFIX + scanName(kind);
    this.stage = new Stage(dialect, `${scanName(kind)}_events`);
    this.owner = idOf(
      log,
      EVENT,
      kind.isReceived ? keyColumns(recipientKey(log.key, options.recipient ?? "recipient")) : log.key,
    );
    this.groups = [this.stage.read(NUMBER)];
    this.period = periodOf(log, this.stage, kind.isOutcome);
    if (log.timed) this.keepPeriod(kind.isOutcome);
  }

  time(): string {
    return eventTime(this.log, this.stage);
  }

  date(): string {
    return this.stage.bind(wholeUnits(this.log.dialect, this.wallClock(), DAY));
  }

  /** The window of a student's events in time order. Without `order`, ties sort by the values in `ties`. */
  timeline(ties: readonly string[] = []): string {
    const { dialect, options, stated } = this.log;
    const order = options.order ?? (lookUp(stated.events, "order") && "order");
    let breakers = ties;
    if (order !== undefined) {
      const value = this.stage.bind(storedCell(dialect, this.stage.read(columnOf(this.log, EVENT, order))));
      breakers = [this.stage.bind(required(dialect, value, order, value, "break ties by another column"))];
    }
    return this.sortedBy([this.time(), ...breakers.flatMap((value) => sortKeys(dialect, value))].join(", "));
  }

  /** Each event's position in `timeline(ties)`. */
  position(ties: readonly string[]): string {
    return this.stage.window(`row_number() OVER (${this.timeline(ties)})`);
  }

  previousTime(ties: readonly string[] = []): string {
    return this.stage.window(`lag(${this.time()}) OVER (${this.timeline(ties)})`);
  }

  /** A column of the log or the roster. Where no type says which, the engine finds out. */
  column({ name, type, source, isUntyped }: SqlColumn): string {
    const { log } = this;
    if (log.byWeek && name === "week" && source === "roster") return this.groups[1];
    const isOfLog =
      lookUp(log.stated.events, name) || log.key.includes(name) || name === (log.options.time ?? "time");
    const column =
      source === "roster"
        ? columnOf(log, STUDENT, name)
        : isOfLog
          ? columnOf(log, EVENT, name)
          : nameSql(log.dialect, name);
    return readCell(log, this.stage, column, name, isUntyped ? undefined : type);
  }

  /** Compiles the values of events, for a formula whose ties sort by `ties`. */
  scope(ties: readonly string[]): Scope {
    const scope: Scope = {
      stage: this.stage,
      zone: this.log.zone,
      compileSpecial: (node) => {
        if (node.node === "column") return this.column(node);
        return node.args.length > 0 ? this.neighbor(scope, node, ties) : this.clock(node, ties);
      },
    };
    return scope;
  }

  /** Adds an aggregate, and returns its column of the results. */
  add(sql: string): string {
    const name = this.results.get(sql) ?? `${PREFIX}total_${this.results.size + 1}`;
    this.results.set(sql, name);
    return `${this.name}.${name}`;
  }

  render(): string[] {
    const { log, stage, groups } = this;
    const { label, mostColumns } = log.dialect;
    checkLimit(
      this.results.size,
      mostColumns,
      `aggregates in one ${label} query`,
      "Split the work into several queries.",
    );
    const join = ` JOIN ${NUMBERED_ROSTER} ON ${this.owner} = ${ID}`;
    const keys = groups.map((group, index) => `${group} AS ${PREFIX}${index === 0 ? "number" : "week"}`);
    const totals = [...this.results].map(([sql, name]) => `${sql} AS ${name}`);
    return [
      ...stage.render(log.events + join),
      defineTable(
        this.name,
        `SELECT${list([...keys, ...totals])} FROM ${stage.name} GROUP BY ${groups.join(", ")}`,
      ),
    ];
  }

  private sortedBy(keys: string): string {
    return `PARTITION BY ${this.groups.join(", ")} ORDER BY ${keys}`;
  }

  wallClock(): string {
    checkZone(this.log, this.stage);
    return toWallClock(this.stage, this.log.zone, this.time());
  }

  private keepPeriod(isOutcome: boolean): void {
    const { log, stage, period } = this;
    const time = this.time();
    const { cutoff } = log.options;
    if (hasWallClockBound(log.options)) checkZone(log, stage);
    if (cutoff === undefined) stage.keep(`${time} IS NOT NULL`);
    else stage.keep(`${time} ${isOutcome ? ">=" : "<"} ${boundOf(log, stage, "cutoff", cutoff)}`);
    if (!log.byWeek) return;
    // Were the week nullable, Spark would infer a filter from the join on it, and expand that through every step.
    const week = stage.bind(
      `coalesce(1 + ${wholeUnits(log.dialect, `${this.wallClock()} - ${period.start()}`, WEEK)}, 0)`,
    );
    stage.keep(`${week} BETWEEN 1 AND ${weeksSql(stage, period)}`);
    this.groups.push(week);
    this.period = weekOf(stage, period, week);
  }

  private neighbor(scope: Scope, { name, args }: CheckedCall, ties: readonly string[]): string {
    const value = this.stage.bind(compile(scope, args[0]));
    // A second sort must not swap tied events that the first one has told apart.
    const window = this.stage.followsWindow(value) ? this.sortedBy(this.position(ties)) : this.timeline(ties);
    return this.stage.window(`${name === "previous" ? "lag" : "lead"}(${value}) OVER (${window})`);
  }

  private clock({ name }: CheckedCall, ties: readonly string[]): string {
    const { dialect } = this.log;
    const elapsed = (from: string, to: string, unit: number) =>
      this.stage.bind(`(${to} - ${from}) / ${dialect.number(unit)}`);
    switch (name) {
      case "day":
        return elapsed(this.period.start(), this.wallClock(), DAY);
      case "daysLeft":
        return elapsed(this.wallClock(), this.period.cutoff(), DAY);
      case "gapMinutes":
        return elapsed(this.previousTime(ties), this.time(), MINUTE);
      case "hour":
        return `(${wholeUnits(dialect, this.wallClock(), HOUR)} - 24 * ${this.date()})`;
      case "weekday":
        // 1 January 1970 was a Thursday.
        return `(${this.date()} + 4 - 7 * ${wholeUnits(dialect, `${this.date()} + 3`, 7)})`;
      default:
        return this.date();
    }
  }
}
