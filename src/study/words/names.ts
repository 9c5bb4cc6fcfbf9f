// What a study's variables and its outcome are called in front of a reader.

import { lookUp } from "../../core/names.ts";
import { formatNumber } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";

type Labels = Readonly<Record<string, string>>;

/** `eventsPerSession` and `prior_GPA` as words. A name that has spaces is words already. */
const spellName = (name: string): string =>
  name.includes(" ")
    ? name
    : name
        .replace(/(?<=\p{Ll})(?=[\p{Lu}\d])|(?<=\d)(?=\p{Lu}\p{Ll})|(?<=[^_])_+(?=[^_])/gu, " ")
        .replace(/(?<= )\p{Lu}(?=\p{Ll})/gu, (letter) => letter.toLowerCase());

/** A variable's label, or else its name spelled out. A study's `labels` cover all its variables. */
export const plainName = (name: string, labels?: Labels): string => lookUp(labels, name) ?? spellName(name);

/** A kind of event, such as `Course_view`, as words within a sentence. */
export const kindWords = (kind: string): string =>
  kind
    .split(" ")
    .map(spellName)
    .join(" ")
    .replace(/^\p{Lu}(?=\p{Ll})/u, (letter) => letter.toLowerCase());

export interface Outcome {
  readonly outcome: string;
  readonly passFail: boolean;
  readonly labels?: Labels;
}

/** An outcome of 0 and 1 may as well be dropping out, so it is called passing only where it plainly says so. */
export const meansPassing = (outcome: string): boolean =>
  /^(pass(ed)?|\w+ *== *["']pass(ed)?["']|oneOf\(\w+(?=.*pass)(, *["'](pass|merit|distinction)["'])+\))$/i.test(
    outcome,
  );

/** A 0/1 outcome as a clause, such as `result is "Fail" or "Withdrawn"`. */
function conditionOf(outcome: string): string {
  const [, column, levels] = /^oneOf\((\w+), *([^()]+)\)$/.exec(outcome) ?? [];
  if (column) return `${spellName(column)} is ${levels.replace(/(?<=["'\d]), *(?=["'\d])/g, " or ")}`;
  const [, name, sign, value] = /^(\w+) *([=!<>]=?) *("[^"]*"|[-\d.]+)$/.exec(outcome) ?? [];
  const words = { "==": "", "!=": "not ", "<": "below ", "<=": "at most ", ">": "above ", ">=": "at least " };
  if (name) return `${spellName(name)} is ${lookUp(words, sign)}${value}`;
  return /[=<>(]/.test(outcome) ? outcome : `${spellName(outcome)} is 1`;
}

/** "exam", "the chance of passing", or `the chance that result is "Withdrawn"`. */
export function outcomeWords({ outcome, passFail, labels }: Outcome): string {
  const label = lookUp(labels, outcome);
  if (!passFail) return label ?? (/[-+*/(]/.test(outcome) ? outcome : spellName(outcome));
  if (label ?? meansPassing(outcome)) return `the chance of ${label ?? "passing"}`;
  return `the chance that ${conditionOf(outcome)}`;
}

/** Completes "12 students ..." for those whose 0/1 outcome is `value`: "passed", or `did not count as "dropping out"`. */
function eventWords({ outcome, labels }: Outcome, value: 0 | 1): string {
  const label = lookUp(labels, outcome);
  if (label === undefined ? meansPassing(outcome) : label === "passing")
    return value ? "passed" : "did not pass";
  if (label !== undefined) return `${value ? "counted" : "did not count"} as "${label}"`;
  return `${value ? "met" : "did not meet"} the condition that ${conditionOf(outcome)}`;
}

/** Completes "12 students ..." for those with the worse result. */
export function missWords(
  result: Outcome & { readonly better: string; readonly goal: number | null },
): string {
  const isLower = result.better === "lower";
  if (result.passFail) return eventWords(result, isLower ? 1 : 0);
  return `missed the goal of ${formatNumber(result.goal ?? 0, 6)} or ${isLower ? "less" : "more"}`;
}

/** "1,410 students". */
export const studentCount = (count: number): string => counted(count, "student");

/** A trial's gain is worth a sentence below this share of the finding's. */
export const SAME_GAIN = 0.75;
export const WHY_LESS = "not every student can gain that much, and a finding tends to overstate its effect";
