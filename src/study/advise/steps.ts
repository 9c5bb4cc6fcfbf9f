// A change of one behavior, as something that a student can do.

import { counted, listWords, roundForText } from "../../core/wording.ts";
import { splitFilter } from "../../data/formula/functions.ts";
import { eventKindsOf, formulaRange, limitOn, windowOf } from "../../data/formula/inspect.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { conjunctsOf, type Expression, isCall } from "../../data/formula/tree.ts";
import { clamp } from "../../numeric/summary.ts";
import { isAmount } from "../measure/variables.ts";
import { kindWords, plainName } from "../words/names.ts";
import type { StudyLever } from "./rules.ts";

export interface Step {
  /** The behavior's value over all its days, without the plan. */
  readonly from: number;
  readonly change: number;
  /** The share of it that is still ahead. */
  readonly openShare: number;
  /** The pieces of work that are set over all its days, if it counts those. */
  readonly most?: number;
}

export interface Setting {
  readonly labels: Readonly<Record<string, string>>;
  /** The day from which a plan is followed, if that is known. Left out when looking back. */
  readonly today?: number | null;
}

/** "about 2 more days a week" or, where a weekly figure would be too coarse, "3 more days in all". */
function amountOver(change: number, days: number, noun?: string): string {
  const size = Math.abs(change);
  const weekly = days > 7 ? (size * 7) / days : 0;
  const isWeekly = weekly >= 1 && Math.abs(Math.round(weekly) - weekly) <= 0.2 * weekly;
  const count = isWeekly ? Math.round(weekly) : Math.ceil(size);
  const amount = noun ? counted(count, `${change > 0 ? "more" : "fewer"} ${noun}`) : count;
  return isWeekly ? `about ${amount} a week` : `${amount} in all`;
}

/** For counts of days, sessions or events, where no filter but the kind of event and the days would be lost: a verb and a noun. */
function nameAmount(formula: Expression): [string, string] | undefined {
  if (formula.node !== "call" || !isCall(formula, "count", "distinct", "sessions")) return undefined;
  const { operands, filter } = splitFilter(formula);
  const kinds = eventKindsOf(formula);
  const conditions = conjunctsOf(filter).filter((condition) => !limitOn("day", condition));
  if (conditions.length > Math.min(1, kinds.length)) return undefined;
  const kind =
    kinds.length > 0 ? `${listWords(kinds[0].values.map(kindWords)).replace(" and ", " or ")} ` : "";
  if (formula.name !== "distinct")
    return ["aim for", kind + (formula.name === "count" ? "event" : "session")];
  return isCall(operands[0], "date") ? [kind ? `have ${kind}activity on` : "be active on", "day"] : undefined;
}

/** The day before which a share counts events, if that is all that it asks of them. */
function earlyDayOf(formula: Expression): number | undefined {
  if (formula.node !== "call" || formula.name !== "share") return undefined;
  const { from, to } = windowOf(formula.args[0]);
  const isTiming = conjunctsOf(formula.args[0]).every((condition) => limitOn("day", condition));
  return isTiming && from <= 0 && to < Infinity ? to : undefined;
}

/** Two values, with just the decimals that tell them apart. */
function spellRange(from: number, to: number): string {
  const decimals = clamp(1 - Math.floor(Math.log10(Math.abs(to - from) / 0.5)), 0, 15);
  const [first, last] = [from, to].map((value) => Number(value.toFixed(decimals)) + 0);
  return `from ${first} to ${last}`;
}

/** The wording of one lever's changes. What all students share is worked out once. */
export function createStepWords(lever: StudyLever, { labels, today }: Setting): (step: Step) => string {
  const { variable, formula: text, days, endDay, parts, labeled } = lever;
  const name = plainName(variable, labels);
  const verbOf = (change: number) => `${change > 0 ? "raise" : "lower"} ${name}`;
  const toTheEnd = today === undefined ? "" : " by the end of the course";
  if (text === null)
    return ({ from, change }) => `${verbOf(change)} ${spellRange(from, from + change)}${toTheEnd}`;

  const [end, first] = [endDay ?? 0, Math.max(today ?? 0, (endDay ?? 0) - (days ?? 0))];
  const [start, finish] = [first, end].map((day) => `day ${roundForText(day, 1 + Number(day < 1))}`);
  const period = endDay === null ? toTheEnd : first > 0 ? ` between ${start} and ${finish}` : ` by ${finish}`;
  const formula = parseFormula(text);
  const { unit, whole } = formulaRange(text);
  const amount = nameAmount(formula);
  const earlyDay = earlyDayOf(formula);

  function word({ from, change, openShare, most = Infinity }: Step): string {
    if (most < Infinity) {
      const total = Math.round(from * openShare) + change;
      // A new term may set more than the study did.
      const isAll = today !== undefined && total >= Math.round(most * openShare);
      return `${verbOf(change)} to ${isAll ? `all that are due (${total} in the study)` : total}`;
    }
    if (amount && (!labeled || amount[0] === "be active on"))
      return `${amount[0]} ${amountOver(change, end - first, amount[1])}`;
    if (isAmount(formula)) {
      if (whole) return `${verbOf(change)} by ${amountOver(change, end - first)}`;
      return `${verbOf(change)} ${spellRange(from * openShare, from * openShare + change)}`;
    }
    // An average over all the days moves only by the part of them that is left.
    const to = from + change / openShare;
    if (unit !== "share") return `${verbOf(change)} ${spellRange(from, to)}`;
    const count = parts ?? 10;
    const reached = clamp(
      change > 0 ? Math.ceil(to * count - 1e-6) : Math.floor(to * count + 1e-6),
      0,
      count,
    );
    const spell = (some: number) => (some % count === 0 ? `${(100 * some) / count}%` : `${some} in ${count}`);
    if (earlyDay === undefined) return `${verbOf(change)} to ${spell(reached)}`;
    return `do ${change > 0 ? `${spell(reached)} of the activity before` : `${spell(count - reached)} of the activity from`} day ${earlyDay}`;
  }
  return (step) => word(step) + (earlyDay === undefined ? period : "");
}
