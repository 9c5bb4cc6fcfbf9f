import { checkNumber } from "../core/options.ts";
import { splitFilter } from "./functions.ts";
import { isAggregate } from "./inspect.ts";
import { parseFormula } from "./parse.ts";
import { printFormula } from "./print.ts";
import { allOf, type Call, call, constant, type Expression, rewrite } from "./tree.ts";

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
  checkNumber("The window's end", to, { above: from });
  return printFormula(
    rewrite(parseFormula(formula), (node) => (node.node === "call" ? restrictCall(node, from, to) : node)),
  );
}
