import { splitFilter } from "../formula/functions.ts";
import { WEEK } from "../formula/options.ts";
import { type CheckedCall, isCall, numberIn } from "../formula/tree.ts";
import { DAY, MINUTE } from "../table/time.ts";
import { castDouble, finite } from "./cells.ts";
import { wholeUnits } from "./clock.ts";
import { type Period, wholeWeeks } from "./log.ts";
import { compileAs } from "./operators.ts";
import type { Scan } from "./scan.ts";
import type { Stage } from "./stage.ts";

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
  const week = seen(task, wholeUnits(log.dialect, `${task.scan.time()} - ${period.start()}`, WEEK));
  const span = wholeWeeks(stage, period);
  const leverage = totalOrZero(
    task,
    `sum(CASE WHEN ${week} >= 0 AND ${week} < ${span} THEN ${week} - (${span} - 1) / 2 END)`,
  );
  const weeks = wholeWeeks(task.students, task.period);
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
  // Equal values have that mean and no spread exactly, which rounded sums may not give.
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

/** Adds an aggregate to a scan, and returns its value for each row of `students`. */
export function compileAggregate(node: CheckedCall, setting: Omit<Task, "filter">): string {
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
  const keepsType = isCall(node, "first", "last", "distinct", "entropy");
  return summarize(task, node, seen(task, compileAs(scope, operand, keepsType ? operand.type : "number")));
}
