import { aNumber, checkValue } from "../../core/schema.ts";
import { signatureOf, splitFilter } from "./functions.ts";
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
