import { signatureOf, splitFilter } from "./functions.ts";
import { type Call, conjunctsOf, type Expression, isCall, nodesOf, numberIn } from "./tree.ts";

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
