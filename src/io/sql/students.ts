// The part of a query that has one row per student.

import { splitFilter } from "../../data/formula/functions.ts";
import { isAggregate } from "../../data/formula/inspect.ts";
import { WEEK } from "../../data/formula/options.ts";
import { printFormula } from "../../data/formula/print.ts";
import {
  type Checked,
  type CheckedCall,
  type CheckedColumn,
  isCall,
  numberIn,
} from "../../data/formula/tree.ts";
import { DAY, MINUTE } from "../../data/time/iso.ts";
import { castDouble, finite, unless } from "./cells.ts";
import {
  columnOf,
  ID,
  NUMBER,
  NUMBERED_ROSTER,
  type Period,
  periodOf,
  readCell,
  type SqlLog,
  STUDENT,
  weekOf,
  weeksSql,
  wholeUnits,
} from "./log.ts";
import { compile, compileAs, type Scope, type SqlColumn } from "./operators.ts";
import { Scan, type ScanKind, scanName } from "./scan.ts";
import { defineTable, PREFIX, Stage } from "./stage.ts";

/** An aggregate being compiled: its events, and the rows of students that take its result. */
interface Task {
  readonly scan: Scan;
  readonly students: Stage;
  readonly period: Period;
  readonly ties: readonly string[];
  readonly filter: string | undefined;
}

const EARLIER = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING";

/** Null for the events that the filter leaves out, which every aggregate then skips. */
function seen({ scan, filter }: Task, value: string): string {
  return scan.stage.bind(filter === undefined ? value : `CASE WHEN ${filter} THEN ${value} END`);
}

const total = ({ scan, students }: Task, sql: string) => students.read(scan.add(sql));

const totalOrZero = (task: Task, sql: string) =>
  `coalesce(${castDouble(task.students.dialect, total(task, sql))}, 0)`;

const countWhere = (task: Task, condition: string) =>
  totalOrZero(task, task.scan.log.dialect.countIf?.(condition) ?? `count(CASE WHEN ${condition} THEN 1 END)`);

function countSessions(task: Task, minutes: number): string {
  const { scan, filter } = task;
  const time = seen(task, scan.time());
  const previous =
    filter === undefined
      ? scan.previousTime()
      : scan.stage.window(`max(${time}) OVER (${scan.timeline()} ${EARLIER})`);
  const pause = scan.log.dialect.number(Math.min(minutes * MINUTE, Number.MAX_VALUE));
  return countWhere(task, `coalesce(${time} - ${previous} > ${pause}, ${time} IS NOT NULL)`);
}

/** A run opens on a date more than a day after all earlier ones. */
function longestStreak(task: Task): string {
  const { scan } = task;
  const date = seen(task, scan.date());
  const latest = scan.stage.window(`max(${date}) OVER (${scan.timeline()} ${EARLIER})`);
  const opening = `CASE WHEN ${latest} IS NULL OR ${date} > ${latest} + 1 THEN ${date} END`;
  const opened = scan.stage.window(`max(${opening}) OVER (${scan.timeline()})`);
  return totalOrZero(task, `max(${date} - ${opened} + 1)`);
}

/** The least-squares slope of weekly counts is the sum of each event's centered week, over the weeks' sum of squares. */
function weeklyTrend(task: Task): string {
  const { stage, period, log } = task.scan;
  const week = seen(task, wholeUnits(log.dialect, `${task.scan.wallClock()} - ${period.start()}`, WEEK));
  const span = weeksSql(stage, period);
  const leverage = totalOrZero(
    task,
    `sum(CASE WHEN ${week} >= 0 AND ${week} < ${span} THEN ${week} - (${span} - 1) / 2 END)`,
  );
  const weeks = weeksSql(task.students, task.period);
  return `(${leverage} / NULLIF(${weeks} * (${weeks} * ${weeks} - 1) / 12, 0))`;
}

/** In UTC, dates rise with time, so an event opens a new one if the event before it had another. */
function countDates(task: Task): string {
  const { scan } = task;
  const previous = wholeUnits(scan.log.dialect, scan.previousTime(), DAY);
  return countWhere(task, `${scan.date()} IS DISTINCT FROM ${previous}`);
}

function entropy(task: Task, value: string): string {
  const { stage, groups, log } = task.scan;
  if (log.dialect.entropy)
    return total(
      task,
      `CASE WHEN min(${value}) = max(${value}) THEN 0 WHEN count(${value}) > 0 THEN ${log.dialect.entropy(value)} END`,
    );
  const alike = stage.window(`count(${value}) OVER (PARTITION BY ${groups.join(", ")}, ${value})`);
  const count = castDouble(log.dialect, `NULLIF(${alike}, 0)`);
  const nats = `ln(${castDouble(log.dialect, `count(${value})`)}) - avg(ln(${count}))`;
  return total(
    task,
    `CASE WHEN max(${count}) = count(${value}) THEN 0 WHEN count(${value}) > 0 THEN (${nats}) / ${log.dialect.number(Math.LN2)} END`,
  );
}

function summarize(task: Task, node: CheckedCall, value: string): string {
  const { scan, students, ties } = task;
  const { dialect } = students;
  // Equal values have that mean and a variance of exactly 0, which rounded sums may not give.
  const isConstant = `min(${value}) = max(${value})`;
  switch (node.name) {
    case "sum":
      return finite(students, totalOrZero(task, `sum(${value})`));
    case "share":
      return total(task, `avg(${value})`);
    case "mean":
      return finite(
        students,
        total(task, `CASE WHEN ${isConstant} THEN min(${value}) ELSE avg(${value}) END`),
      );
    case "sd":
      return finite(
        students,
        total(task, `CASE WHEN count(${value}) > 1 AND ${isConstant} THEN 0 ELSE stddev_samp(${value}) END`),
      );
    case "median":
    case "quantile":
      return total(
        task,
        dialect.quantile(value, node.name === "median" ? 0.5 : (numberIn(node.args[1]) ?? 0.5)),
      );
    case "first":
    case "last":
      return total(task, dialect.earliest(value, `${node.name === "last" ? "-" : ""}${scan.position(ties)}`));
    case "distinct":
      return totalOrZero(task, `count(DISTINCT ${value})`);
    case "entropy":
      return entropy(task, value);
    default: {
      const extreme = total(task, `${node.name}(${value})`);
      return node.type === "boolean" ? `(${extreme} = 1)` : extreme;
    }
  }
}

/** Some aggregates follow from totals that other formulas are likely to need too. */
function fromSharedTotals(task: Task, node: CheckedCall, operand: Checked): string | undefined {
  const { scan, students, period } = task;
  const scope = scan.scope(task.ties);
  if (node.name === "share" && operand.type === "boolean") {
    const holds = seen(task, compile(scope, operand));
    return `(${countWhere(task, holds)} / NULLIF(${total(task, `count(${holds})`)}, 0))`;
  }
  if (node.name === "sd") {
    const value = seen(task, compileAs(scope, operand, "number"));
    const sd = `stddev_samp(${value})`;
    return finite(
      students,
      total(task, `CASE WHEN min(${value}) = max(${value}) THEN 0 * ${sd} ELSE ${sd} END`),
    );
  }
  if (!isCall(node, "min", "max") || !isCall(operand, "day", "daysLeft")) return undefined;
  const rises = isCall(operand, "day");
  const time = total(
    task,
    `${rises === (node.name === "min") ? "min" : "max"}(${seen(task, scan.wallClock())})`,
  );
  return `((${rises ? `${time} - ${period.start()}` : `${period.cutoff()} - ${time}`}) / ${students.dialect.number(DAY)})`;
}

/** Adds an aggregate to a scan, and returns its value for each row of `students`. */
function compileAggregate(node: CheckedCall, setting: Omit<Task, "filter">): string {
  const { scan, ties } = setting;
  const scope = scan.scope(ties);
  const { operands, filter: condition } = splitFilter(node);
  const filter = condition && scan.stage.bind(compileAs(scope, condition, "boolean"));
  const task = { ...setting, filter };
  if (node.name === "count") return filter ? countWhere(task, filter) : totalOrZero(task, "count(*)");
  if (node.name === "sessions") return countSessions(task, numberIn(operands[0]) ?? 0);
  if (node.name === "streak") return longestStreak(task);
  if (node.name === "weeklyTrend") return weeklyTrend(task);
  const [operand] = operands;
  if (
    node.name === "distinct" &&
    isCall(operand, "date") &&
    !filter &&
    scan.log.zone.isUtc &&
    scan.log.readsGaps
  )
    return countDates(task);
  const shared = scan.log.dialect.worksByColumn ? fromSharedTotals(task, node, operand) : undefined;
  if (shared !== undefined) return shared;
  const keepsType = isCall(node, "first", "last", "distinct", "entropy");
  return summarize(task, node, seen(task, compileAs(scope, operand, keepsType ? operand.type : "number")));
}

const WEEKS = `${PREFIX}weeks`;

function eventColumnsOf(node: Checked): CheckedColumn[] {
  if (node.node === "call") return node.args.flatMap(eventColumnsOf);
  return node.node === "column" && node.source === "events" ? [node] : [];
}

function requireVariation(stage: Stage, node: CheckedCall, value: string, result: string): string {
  const [least, greatest] = ["min", "max"].map((extreme) => stage.window(`${extreme}(${value}) OVER ()`));
  const message = `${printFormula(node)} needs values that vary. Leave it out.`;
  return unless(stage.dialect, `${least} IS NULL OR ${least} = ${greatest}`, message, result);
}

function standardize(stage: Stage, node: CheckedCall, value: string, settings: readonly string[]): string {
  if (settings.length > 0) return finite(stage, `(${value} - ${settings[0]}) / ${settings[1]}`);
  const [center, sd] = ["avg", "stddev_samp"].map((moment) => stage.window(`${moment}(${value}) OVER ()`));
  return requireVariation(stage, node, value, `(${value} - ${center}) / NULLIF(${sd}, 0)`);
}

/**
 * A value lies above the p-quantile when over p (n - 1) values lie below it. The greatest is always in the top bin,
 * and ranking the bins closes up the empty ones.
 */
function bin(stage: Stage, node: CheckedCall, value: string, bins: string): string {
  const { dialect } = stage;
  const rank = stage.window(`rank() OVER (ORDER BY ${value} ASC NULLS LAST)`);
  const count = stage.window(`count(${value}) OVER ()`);
  const greatest = stage.window(`max(${value}) OVER ()`);
  const below = `greatest(1, ceil((${rank} - 1) * ${bins} / NULLIF(${count} - 1, 0)))`;
  const spaced = stage.bind(
    `CASE WHEN ${value} = ${greatest} THEN ${bins} WHEN ${value} < ${greatest} THEN ${below} END`,
  );
  const closed = castDouble(dialect, stage.window(`dense_rank() OVER (ORDER BY ${spaced} ASC NULLS LAST)`));
  return requireVariation(stage, node, value, `CASE WHEN ${value} IS NOT NULL THEN ${closed} END`);
}

/** The rows of the result, one per student or per student and week, joined to the scans that their formulas need. */
export class Students {
  readonly stage: Stage;
  readonly id: string;
  readonly week: string | undefined;
  private readonly log: SqlLog;
  private readonly scans = new Map<string, Scan>();

  constructor(log: SqlLog) {
    this.log = log;
    this.stage = new Stage(log.dialect, "students");
    this.id = this.stage.read(ID);
    this.week = log.byWeek ? this.stage.read(castDouble(log.dialect, `${WEEKS}.${PREFIX}week`)) : undefined;
  }

  /** A formula's value, in the type that users get. */
  compile(formula: Checked, isOutcome: boolean): string {
    const sql = compile(this.scope(formula, { isOutcome, isReceived: false }), formula);
    return formula.type === "time" ? this.log.dialect.toTimestamp(sql) : sql;
  }

  render(): string[] {
    const { log } = this;
    const isStudent = (table: string) => `${table}.${PREFIX}number = ${NUMBER}`;
    const scans = [...this.scans.values()];
    const joins = scans.map(({ name }) => {
      const isWeek = log.byWeek ? ` AND ${name}.${PREFIX}week = ${WEEKS}.${PREFIX}week` : "";
      return `\n  LEFT JOIN ${name} ON ${isStudent(name)}${isWeek}`;
    });
    const scanned = scans.map((scan) => scan.render());
    const weeks = log.byWeek ? ` JOIN ${WEEKS} ON ${isStudent(WEEKS)}` : "";
    return [
      ...(log.byWeek ? this.renderWeeks() : []),
      ...scanned.flat(),
      ...this.stage.render(
        NUMBERED_ROSTER + weeks + joins.join(""),
        Math.max(0, ...scanned.map((tables) => tables.length)),
      ),
    ];
  }

  private renderWeeks(): string[] {
    const { log } = this;
    const spans = new Stage(log.dialect, "spans");
    const number = spans.read(NUMBER);
    const series = log.dialect.series(weeksSql(spans, periodOf(log, spans, false)));
    return [
      ...spans.render(NUMBERED_ROSTER),
      defineTable(
        WEEKS,
        `SELECT ${number} AS ${PREFIX}number, ${series} AS ${PREFIX}week FROM ${spans.name}`,
      ),
    ];
  }

  private scope(formula: Checked, kind: ScanKind): Scope {
    const { log, stage } = this;
    const scope: Scope = {
      stage,
      zone: log.zone,
      compileSpecial: (node) => {
        if (node.node === "column") return this.column(node);
        if (isAggregate(node)) return this.aggregate(node, formula, kind);
        if (node.name === "received")
          return compile(this.scope(formula, { ...kind, isReceived: true }), node.args[0]);
        const [operand, ...settings] = node.args.map((arg) => compileAs(scope, arg, "number"));
        const value = stage.bind(operand);
        return node.name === "bin"
          ? bin(stage, node, value, settings[0])
          : standardize(stage, node, value, settings);
      },
    };
    return scope;
  }

  private column({ name, type, isUntyped }: SqlColumn): string {
    const { log } = this;
    if (this.week !== undefined && name === "week") return this.week;
    return readCell(log, this.stage, columnOf(log, STUDENT, name), name, isUntyped ? undefined : type);
  }

  private aggregate(node: CheckedCall, formula: Checked, kind: ScanKind): string {
    const { log, stage, week } = this;
    const scan = this.scans.get(scanName(kind)) ?? new Scan(log, kind);
    this.scans.set(scanName(kind), scan);
    const whole = periodOf(log, stage, kind.isOutcome);
    const ties = [...new Set(eventColumnsOf(formula).map((column) => scan.column(column)))];
    return compileAggregate(node, {
      scan,
      students: stage,
      ties,
      period: week === undefined ? whole : weekOf(stage, whole, week),
    });
  }
}
