// A formula in plain words.

import { listWords } from "../../core/wording.ts";
import { type CallName, splitFilter } from "./functions.ts";
import { isAggregate, limitOn } from "./inspect.ts";
import { parseFormula } from "./parse.ts";
import { bindingOf } from "./print.ts";
import { type Call, conjunctsOf, type Expression, isCall } from "./tree.ts";

/** `$1` and `$2` stand for the arguments. */
const PHRASES: Partial<Record<CallName, string>> = {
  day: "the days since the start",
  daysLeft: "the days left to the cutoff",
  date: "the date",
  hour: "the hour of the day",
  weekday: "the weekday (Monday is 1)",
  gapMinutes: "the minutes since the previous event",
  previous: "the previous event's $1",
  next: "the next event's $1",
  received: "$1, among the events received",
  standardize: "$1, standardized",
  bin: "$1, in up to $2 groups of equal size",
  wordCount: "the number of words in $1",
  contains: "$1 contains $2",
  isMissing: "$1 is missing",
  log: "the logarithm of $1",
  log1p: "the logarithm of 1 plus $1",
  sqrt: "the square root of $1",
  abs: "the absolute value of $1",
  floor: "$1, rounded down",
  "+": "$1 plus $2",
  "-": "$1 minus $2",
  "*": "$1 times $2",
  "/": "$1 divided by $2",
  "^": "$1 to the power $2",
  negate: "minus $1",
  "==": "$1 is $2",
  "!=": "$1 is not $2",
  "<": "$1 is below $2",
  "<=": "$1 is at most $2",
  ">": "$1 is above $2",
  ">=": "$1 is at least $2",
  and: "$1 and $2",
  or: "$1 or $2",
  not: "it is not so that $1",
  if: "$2 if $1, otherwise $3",
};

/** `$1` is the value, and `$2` a setting. */
const AGGREGATE_PHRASES: Partial<Record<CallName, string>> = {
  sum: "the total $1",
  mean: "the mean $1",
  sd: "the standard deviation of $1",
  min: "the lowest $1",
  max: "the highest $1",
  median: "the median $1",
  quantile: "the $2 quantile of $1",
  first: "the first $1",
  last: "the last $1",
  distinct: "the number of different values of $1",
  entropy: "the variety (entropy) of $1",
  sessions: "the number of sessions (split by pauses of over $1 minutes)",
  streak: "the longest run of active days",
  weeklyTrend: "the weekly trend in the number of events",
};

const fill = (phrase: string, words: readonly string[]) =>
  phrase.replace(/\$(\d)/g, (_, position) => words[Number(position) - 1]);
const withoutArticle = (words: string) => words.replace(/^the /, "");

/** Words for `from <= day() < to`; undefined for a condition of any other form. */
function describeWindow(conditions: readonly Expression[]): string | undefined {
  const limits = conditions.map((condition) => limitOn("day", condition));
  const from = limits.find((limit) => limit?.side === "from" && !limit.strict)?.value;
  const to = limits.find((limit) => limit?.side === "to" && limit.strict)?.value;
  if (conditions.length === 0 || conditions.length !== Number(from !== undefined) + Number(to !== undefined))
    return undefined;
  if (to === undefined) return `from day ${from} on`;
  if (from === undefined) return `before day ${to}`;
  return from === 0 ? `in the first ${to} days` : `from day ${from} until day ${to}`;
}

/** What follows "events", with a leading space: ` in the first 14 days where type is "post"`. */
function describeFilter(filter: Expression | undefined): string {
  const conditions = conjunctsOf(filter);
  const window = describeWindow(conditions.filter((condition) => limitOn("day", condition)));
  const others = window ? conditions.filter((condition) => !limitOn("day", condition)) : conditions;
  const clauses = others.map((condition) =>
    others.length > 1 && isCall(condition, "or", "if", "not")
      ? `(${describe(condition)})`
      : describe(condition),
  );
  return `${window ? ` ${window}` : ""}${others.length > 0 ? ` where ${clauses.join(" and ")}` : ""}`;
}

function describeAggregate(node: Call): string {
  const { operands, filter } = splitFilter(node);
  const which = describeFilter(filter);
  if (node.name === "count") return `the number of events${which}`;
  if (node.name === "share")
    return `the share of events${describeFilter(operands[0])}${filter ? `, among those${which}` : ""}`;
  if (node.name === "distinct" && isCall(operands[0], "date"))
    return filter ? `the number of days with an event${which}` : "the number of active days";
  if (isCall(node, "min", "first") && isCall(operands[0], "day")) return `the day of the first event${which}`;
  if (isCall(node, "max", "last") && isCall(operands[0], "day")) return `the day of the last event${which}`;
  if (isCall(node, "min", "last") && isCall(operands[0], "daysLeft"))
    return `the days since the last event${which}`;
  const words = operands.map((operand) =>
    isOperation(operand) ? `(${describe(operand)})` : withoutArticle(describe(operand)),
  );
  return `${fill(AGGREGATE_PHRASES[node.name] ?? "", words)}${filter ? ` over events${which}` : ""}`;
}

const isOperation = (node: Expression) =>
  node.node === "call" && bindingOf(node) < bindingOf({ node: "column", name: "" });

/** Brackets keep a part together wherever the sentence could otherwise be read in two ways. */
function describePart(part: Expression, parent: Call): string {
  const words = describe(part);
  const isLooser =
    isOperation(part) &&
    !(bindingOf(part) > bindingOf(parent)) &&
    !(isCall(part, parent.name) && isCall(parent, "+", "*", "and", "or"));
  const trailsOff = isOperation(parent) && / where |, /.test(words) && !isOperation(part);
  return (isLooser && !isCall(parent, "received")) || trailsOff ? `(${words})` : words;
}

function describe(node: Expression): string {
  if (node.node === "column") return node.name;
  if (node.node === "constant") return node.value === null ? "unknown" : JSON.stringify(node.value);
  if (isAggregate(node)) return describeAggregate(node);
  const [subject, ...rest] = node.args.map((arg) => describePart(arg, node));
  if (node.name === "oneOf") return `${subject} is ${rest.join(" or ")}`;
  if (node.name === "coalesce")
    return [subject, ...rest.map((words) => `or ${words} if that is unknown`)].join(", ");
  if (node.name === "cut") return `${subject}, in groups split at ${listWords(rest, rest.length)}`;
  return fill(PHRASES[node.name] ?? "", [
    isCall(node, "previous", "next") ? withoutArticle(subject) : subject,
    ...rest,
  ]);
}

/**
 * Says in plain words what a formula measures. It needs no data.
 *
 * @throws CausalError `syntax` or `invalid-formula` for text that is no formula.
 * @example
 * ```ts
 * describeFormula("share(0 <= day() < 14)"); // "the share of events in the first 14 days"
 * ```
 */
export function describeFormula(formula: string): string {
  return describe(parseFormula(formula));
}
