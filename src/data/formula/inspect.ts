// What a formula shows without data: its columns, its window of days and its range.

import { aNumber, checkValue } from "../../core/schema.ts";
import { type CallName, signatureOf, splitFilter } from "./functions.ts";
import { parseFormula } from "./parse.ts";
import { printFormula } from "./print.ts";
import {
  allOf,
  type Call,
  call,
  conjunctsOf,
  constant,
  type Expression,
  isCall,
  nodesOf,
  numberIn,
  rewrite,
} from "./tree.ts";

export function isAggregate(expression: Expression): boolean {
  return expression.node === "call" && signatureOf(expression.name).role === "aggregate";
}

export function aggregatesOf(formula: Expression): Call[] {
  return nodesOf(formula).flatMap((node) => (node.node === "call" && isAggregate(node) ? [node] : []));
}

/** The columns that a formula names, once each, in order of appearance. */
export function columnsRead(formula: Expression): string[] {
  return [...new Set(nodesOf(formula).flatMap((node) => (node.node === "column" ? [node.name] : [])))];
}

/** Days from the start, `from` included and `to` not. */
export interface DayWindow {
  readonly from: number;
  readonly to: number;
}

/** The limit that a comparison such as `day() < 14` or `7 <= day()` puts on the value of `clock()`. */
export function limitOn(
  clock: "day" | "daysLeft",
  condition: Expression,
): { readonly side: "from" | "to"; readonly value: number; readonly strict: boolean } | undefined {
  if (condition.node !== "call" || !isCall(condition, "<", "<=", ">", ">=")) return undefined;
  const position = condition.args.findIndex((arg) => isCall(arg, clock));
  const value = numberIn(condition.args[1 - position]);
  if (value === undefined) return undefined;
  const isUpper = condition.name.startsWith("<") === (position === 0);
  return { side: isUpper ? "to" : "from", value, strict: condition.name.length === 1 };
}

/** A window that holds every event which passes the filter. */
export function windowOf(filter: Expression | undefined): DayWindow {
  const window = { from: -Infinity, to: Infinity };
  for (const condition of conjunctsOf(filter)) {
    const limit = limitOn("day", condition);
    if (limit?.side === "from") window.from = Math.max(window.from, limit.value);
    if (limit?.side === "to")
      window.to = Math.min(window.to, limit.strict ? limit.value : Math.floor(limit.value) + 1);
  }
  return window;
}

/** The values of a column that a condition such as `type == "post"` or `oneOf(type, ...)` singles out. */
function valuesNamedIn(condition: Expression): { column: string; values: string[] } | undefined {
  if (condition.node !== "call" || !isCall(condition, "==", "oneOf")) return undefined;
  const subject = condition.args.find((arg) => arg.node !== "constant");
  const [column] = subject === undefined ? [] : columnsRead(subject);
  const values = condition.args.flatMap((arg) => (arg.node === "constant" ? [String(arg.value)] : []));
  return column === undefined || values.length === 0 ? undefined : { column, values };
}

/** The kinds of event that a formula singles out, as a column and its values. Empty if it is about all events. */
export function eventKindsOf(formula: Expression): { column: string; values: string[] }[] {
  const kinds = new Map<string, Set<string>>();
  for (const aggregate of aggregatesOf(formula)) {
    const { operands, filter } = splitFilter(aggregate);
    for (const condition of [...operands, filter].flatMap(conjunctsOf)) {
      const named = valuesNamedIn(condition);
      if (named) kinds.set(named.column, new Set([...(kinds.get(named.column) ?? []), ...named.values]));
    }
  }
  return [...kinds].map(([column, values]) => ({ column, values: [...values] }));
}

const dayNumber = () => call("day");

/** The condition `from <= day() < to`; an infinite end is left out. */
export function windowCondition(from: number, to: number): Expression | undefined {
  const before = Number.isFinite(to) ? call("<", dayNumber(), constant(to)) : undefined;
  if (!Number.isFinite(from)) return before;
  return before
    ? allOf(call("<=", constant(from), dayNumber()), before)
    : call(">=", dayNumber(), constant(from));
}

/** The least-squares slope over the window's own whole weeks, as a weighted count. */
function trendWithin(filter: Expression | undefined, from: number, to: number): Expression {
  const weeks = Math.floor((to - from) / 7);
  const week = call("floor", call("/", call("-", dayNumber(), constant(from)), constant(7)));
  const within = allOf(filter, windowCondition(from, from + 7 * weeks)) ?? constant(true);
  const leverage = call("sum", call("-", week, constant((weeks - 1) / 2)), within);
  return call("/", leverage, constant((weeks * (weeks * weeks - 1)) / 12));
}

function restrictCall(node: Call, from: number, to: number): Expression {
  if (node.name === "daysLeft") return call("-", constant(to), dayNumber());
  if (node.name === "next")
    return call("if", call("<", call("next", dayNumber()), constant(to)), node, constant(null));
  if (!isAggregate(node)) return node;
  const { operands, filter } = splitFilter(node);
  if (node.name === "weeklyTrend") return trendWithin(filter, Number.isFinite(from) ? from : 0, to);
  return call(node.name, ...operands, allOf(filter, windowCondition(from, to)) ?? constant(true));
}

/**
 * Rewrites a formula to measure only the days from `from` (default: all earlier ones) up to `to`.
 * Nothing at or after `to` can reach the result, and `daysLeft()` counts to `to`.
 * `previous` and `gapMinutes` may still look back past `from`.
 */
export function restrictToDays(
  formula: string,
  { from = -Infinity, to }: { readonly from?: number; readonly to: number },
): string {
  checkValue("The window's end", to, aNumber({ above: from }));
  return printFormula(
    rewrite(parseFormula(formula), (node) => (node.node === "call" ? restrictCall(node, from, to) : node)),
  );
}

/** The values that a formula can take whatever students do. */
interface FormulaRange {
  /** May be -Infinity. */
  readonly min: number;
  /** May be Infinity. */
  readonly max: number;
  readonly whole: boolean;
  /** A plural noun such as "events", "days", "words" or "minutes"; `"share"`; or null where there is none. */
  readonly unit: string | null;
}

interface RangeContext {
  /** Days from the start to the cutoff. */
  readonly days?: number;
  /** The day of the earliest event. Default 0, which holds unless the log begins before the start. */
  readonly firstDay?: number;
}

const range = (min: number, max: number, whole = false, unit: string | null = null): FormulaRange => ({
  min,
  max,
  whole,
  unit,
});
const anything = () => range(-Infinity, Infinity);

function hull(ranges: readonly FormulaRange[]): FormulaRange {
  const unit = ranges.find((part) => part.unit !== null)?.unit ?? null;
  const [min, max] = [
    Math.min(...ranges.map((part) => part.min)),
    Math.max(...ranges.map((part) => part.max)),
  ];
  return range(
    min,
    max,
    ranges.every((part) => part.whole),
    unit,
  );
}

function product(a: FormulaRange, b: FormulaRange): FormulaRange {
  // Zero times an unbounded end is zero, since no value is ever infinite.
  const corners = [a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max].map((corner) => corner || 0);
  return range(Math.min(...corners), Math.max(...corners), a.whole && b.whole);
}

function reciprocal({ min, max }: FormulaRange): FormulaRange {
  if (min >= 0 && max > 0) return range(1 / max, 1 / Math.abs(min));
  return max < 0 ? range(1 / max, 1 / min) : anything();
}

function rangeOfOperation(node: Call, args: readonly FormulaRange[]): FormulaRange {
  const [a, b] = args;
  const rising = (f: (x: number) => number, lowest: number) =>
    range(f(Math.max(a.min, lowest)), f(Math.max(a.max, lowest)));
  switch (node.name) {
    case "+":
      return { ...hull(args), min: a.min + b.min, max: a.max + b.max };
    case "-":
      return { ...hull(args), min: a.min - b.max, max: a.max - b.min };
    case "*":
      return product(a, b);
    case "/":
      return {
        ...product(a, reciprocal(b)),
        unit: a.unit === "minutes" && numberIn(node.args[1]) === 60 ? "hours" : null,
      };
    case "negate":
      return { ...a, min: 0 - a.max, max: 0 - a.min };
    case "abs":
      return { ...a, min: Math.max(0, a.min, -a.max), max: Math.max(-a.min, a.max) };
    case "floor":
      return { ...rising(Math.floor, -Infinity), whole: true, unit: a.unit };
    case "sqrt":
      return rising(Math.sqrt, 0);
    case "log":
      return rising(Math.log, 0);
    case "log1p":
      return rising(Math.log1p, -1);
    case "bin":
      return range(1, b.max, true);
    case "cut":
      return range(1, args.length, true);
    case "wordCount":
      return range(0, Infinity, true, "words");
    case "if":
      return hull(
        args.slice(1).filter((_, index) => !isNull(node.args[index + 1]) || node.args.slice(1).every(isNull)),
      );
    case "coalesce":
      return hull(args);
    case "standardize":
      return {
        ...(b ? product(range(a.min - b.min, a.max - b.min), reciprocal(args[2])) : anything()),
        unit: "standard deviations",
      };
    default:
      return isCall(node, "previous", "next", "received") ? a : anything();
  }
}

const isNull = (node: Expression) => node.node === "constant" && node.value === null;

function rangeOfClock(
  name: CallName,
  { days = Infinity, firstDay = 0 }: RangeContext,
): FormulaRange | undefined {
  if (name === "day") return range(firstDay, days, false, "days");
  if (name === "daysLeft") return range(0, days - firstDay, false, "days");
  if (name === "gapMinutes") return range(0, (days - firstDay) * 1440, false, "minutes");
  if (name === "hour") return range(0, 23, true, "hours");
  if (name === "weekday") return range(1, 7, true);
  return name === "date" ? range(-Infinity, Infinity, true) : undefined;
}

function rangeOfAggregate(node: Call, context: RangeContext): FormulaRange {
  const { operands, filter } = splitFilter(node);
  const window = windowOf(filter);
  const [from, to] = [
    Math.max(window.from, context.firstDay ?? 0),
    Math.min(window.to, context.days ?? Infinity),
  ];
  const calendarDays = range(0, Math.max(0, Math.ceil(to) - Math.floor(from)), true, "days");
  const value = isCall(operands[0], "day")
    ? range(from, Math.max(from, to), false, "days")
    : operands[0]
      ? rangeOf(operands[0], context)
      : anything();
  switch (node.name) {
    case "count":
      return range(0, Infinity, true, "events");
    case "sessions":
      return range(0, Infinity, true, "sessions");
    case "share":
      return range(0, 1, false, "share");
    case "streak":
      return calendarDays;
    case "distinct":
      return isCall(operands[0], "date")
        ? calendarDays
        : range(0, value.whole ? value.max - value.min + 1 : Infinity, true);
    case "entropy":
      return range(0, Infinity, false, "bits");
    case "weeklyTrend":
      return range(-Infinity, Infinity, false, "events a week");
    case "sum":
      return { ...value, min: value.min < 0 ? -Infinity : 0, max: value.max > 0 ? Infinity : 0 };
    case "sd":
      return range(0, (value.max - value.min) / Math.SQRT2, false, value.unit);
    default:
      return { ...value, whole: value.whole && isCall(node, "min", "max", "first", "last") };
  }
}

function rangeOf(node: Expression, context: RangeContext): FormulaRange {
  if (node.node === "column") return anything();
  if (node.node === "constant") {
    const value = typeof node.value === "boolean" ? Number(node.value) : numberIn(node);
    return value === undefined ? anything() : range(value, value, Number.isInteger(value));
  }
  const { role, result } = signatureOf(node.name);
  if (role === "aggregate") return rangeOfAggregate(node, context);
  if (result === "boolean") return range(0, 1, true);
  const found =
    rangeOfClock(node.name, context) ??
    rangeOfOperation(
      node,
      node.args.map((arg) => rangeOf(arg, context)),
    );
  return found.min <= found.max ? found : anything();
}

/**
 * A formula's natural range, by interval arithmetic. Columns are taken to be unbounded, and the start to be a
 * midnight. Combine it with the observed range for formulas over columns.
 */
export function formulaRange(formula: string, context: RangeContext = {}): FormulaRange {
  return rangeOf(parseFormula(formula), context);
}
