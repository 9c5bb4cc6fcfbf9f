import { type CallName, signatureOf, splitFilter } from "./functions.ts";
import { windowOf } from "./inspect.ts";
import { parseFormula } from "./parse.ts";
import { type Call, type Expression, isCall, numberIn } from "./tree.ts";

/** The values that a formula can take whatever students do. */
export interface FormulaRange {
  /** May be -Infinity. */
  readonly min: number;
  /** May be Infinity. */
  readonly max: number;
  readonly whole: boolean;
  /** A plural noun such as "events", "days", "words" or "minutes"; `"share"`; or null where there is none. */
  readonly unit: string | null;
}

export interface RangeContext {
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
