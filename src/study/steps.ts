// A change in the student's own terms.
import { counted, listWords, roundForText } from "../core/wording.ts";
import { describeFormula } from "../data/formula/describe.ts";
import { splitFilter } from "../data/formula/functions.ts";
import { eventKindsOf, formulaRange, limitOn, windowOf } from "../data/formula/inspect.ts";
import { parseFormula } from "../data/formula/parse.ts";
import { conjunctsOf, isCall } from "../data/formula/tree.ts";
import type { StudyLever } from "./rules.ts";

/** "about 2 more days a week" or, where a weekly figure would be too coarse, "3 more days in all". */
function amountOver(change: number, days: number | null, noun: string): string {
  const size = Math.abs(change);
  const weekly = days !== null && days > 7 ? (size * 7) / days : 0;
  const isWeekly = weekly >= 1 && Math.abs(Math.round(weekly) - weekly) <= 0.2 * weekly;
  const which = change > 0 ? "more" : "fewer";
  const amount = counted(isWeekly ? Math.round(weekly) : Math.ceil(size), `${which} ${noun}`);
  return isWeekly ? `about ${amount} a week` : `${amount} in all`;
}

/** Wording for counts of days, sessions or events, where no filter but the kind of event and the days would be lost in it. */
function describeAmount(text: string, change: number, days: number | null): string | undefined {
  const formula = parseFormula(text);
  if (formula.node !== "call" || !isCall(formula, "count", "distinct", "sessions")) return undefined;
  const { operands, filter } = splitFilter(formula);
  const kinds = eventKindsOf(formula);
  const conditions = conjunctsOf(filter).filter((condition) => !limitOn("day", condition));
  if (conditions.length > Math.min(1, kinds.length)) return undefined;
  const { from, to } = windowOf(filter);
  const when = (from > 0 ? ` from day ${from}` : "") + (to < Infinity ? ` until day ${to}` : "");
  const kind = kinds.length > 0 ? `${listWords(kinds[0].values).replace(" and ", " or ")} ` : "";
  if (formula.name === "distinct") {
    if (!isCall(operands[0], "date")) return undefined;
    return `${kind ? `have ${kind}activity` : "be active"} on ${amountOver(change, days, "day")}${when}`;
  }
  return `aim for ${amountOver(change, days, formula.name === "count" ? `${kind}event` : `${kind}session`)}${when}`;
}

/** @param openShare - The share of the lever's days that is still ahead. */
export function describeChange(
  { variable, formula, days }: StudyLever,
  from: number,
  change: number,
  openShare = 1,
): string {
  const amount = formula === null ? undefined : describeAmount(formula, change, days && days * openShare);
  if (amount) return amount;
  const isShare = formula !== null && formulaRange(formula).unit === "share";
  // Enough digits to tell the two values apart.
  const digits = Math.min(8, Math.max(2, Math.ceil(Math.log10(Math.abs(from / change) || 1)) + 1));
  const show = (value: number) =>
    isShare ? `${roundForText(100 * value, digits)}%` : roundForText(value, digits);
  const subject = formula === null ? variable : describeFormula(formula);
  return `${change > 0 ? "raise" : "lower"} ${subject} from ${show(from)} to ${show(from + change)}`;
}
