// A Cox model's hazard ratios and sentences. These are worked out here to keep `summary` small.

import { lookUp } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { formatInterval, formatNumber, formatPercent, roundStep } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import { isZeroOne } from "../../model/frame.ts";
import { variablesOf } from "../../model/terms.ts";
import { holmAdjust, Z_95 } from "../../numeric/distributions/tails.ts";
import { standardDeviation } from "../../numeric/summary.ts";
import { mayShow, WITHHELD } from "../../view/privacy.ts";
import type { CoxProblem } from "./cox-problem.ts";
import type { Cox, CoxCoefficient, CoxOptions, HazardRatio, Worded } from "./types.ts";

/** With fewer, estimates and intervals are unsteady (Peduzzi et al. 1995). */
const EVENTS_PER_COEFFICIENT = 10;
/** Logs of ratios are held within this, so that the end of a hopeless interval stays a number. */
const LARGEST_LOG = 700;

type Labels = CoxOptions["labels"];

/** What a coefficient compares. */
interface Comparison {
  readonly name: string;
  readonly label: string;
  /** The difference in the term for which the ratio is given. */
  readonly step: number;
  /** "Students ..." and "those ...". Null for a term that cannot be read apart from an interaction. */
  readonly sides: readonly [string, string] | null;
}

function compare(
  { equation: { terms, codings }, likelihood, names }: CoxProblem,
  j: number,
  labels: Labels,
): Comparison {
  const [term, values] = [terms[j], likelihood.columns[j]];
  const isFlag = isZeroOne(values);
  const rough = isFlag ? 1 : roundStep(standardDeviation(values));
  const step = rough < 1 && values.every(Number.isInteger) ? 1 : rough;
  const size = formatNumber(step);
  if (term.type === "product")
    return { name: names[j], label: isFlag ? names[j] : `${names[j]}, per ${size} more`, step, sides: null };
  const { variable } = term;
  const interacts = terms.some((other) => other.type === "product" && variablesOf(other).includes(variable));
  const worded = (name: string, label: string, ...sides: [string, string]) => ({
    name,
    label,
    step,
    sides: interacts ? null : sides,
  });
  const plain = lookUp(labels, variable) ?? variable;
  const coding = codings.find(({ name }) => name === variable);
  const baseline = coding?.type === "category" ? coding.levels[0] : "";
  if (term.type === "level" && baseline !== "FALSE") {
    const label = `${plain}: ${term.level}, against ${baseline}`;
    return worded(
      `${plain} "${term.level}"`,
      label,
      `whose ${plain} is "${term.level}"`,
      `with "${baseline}"`,
    );
  }
  if (isFlag)
    return worded(
      plain,
      `${plain}: yes, against no`,
      `with ${plain === variable ? `"${plain}"` : plain}`,
      "without",
    );
  return worded(plain, `${plain}, per ${size} more`, `who are ${size} higher in ${plain}`, "otherwise alike");
}

/** A test of a trend can fail for a change that the two halves do not show. Two equal ratios would then only puzzle. */
const differClearly = (early: CoxCoefficient, late: CoxCoefficient) =>
  Math.abs(early.estimate - late.estimate) > Z_95 * Math.hypot(early.intervalSe, late.intervalSe);

function ratioOf(
  { term, estimate, interval }: CoxCoefficient,
  step: number,
  label: string,
  withheld = false,
): HazardRatio {
  const toRatio = (value: number) => Math.exp(Math.min(LARGEST_LOG, step * value));
  return {
    term,
    label,
    ratio: toRatio(estimate),
    interval: [toRatio(interval[0]), toRatio(interval[1])],
    withheld,
  };
}

const times = ({ ratio, interval }: HazardRatio, lead = "") =>
  [`${formatNumber(ratio)} times`, `(${lead}${formatInterval(interval)})`] as const;

export function noteFewEvents(events: number, coefficients: number): Note[] {
  return noteIf(
    events < EVENTS_PER_COEFFICIENT * coefficients,
    "few-rows",
    `There are under ${EVENTS_PER_COEFFICIENT} events for each coefficient, so the ratios are rough and tend to be too far from 1.`,
  );
}

export function wordConcordance(concordance: number | null, pair = "two students"): string[] {
  if (concordance === null) return [];
  return [
    `Of ${pair}, the one who leaves first is rated the higher risk ${formatPercent(concordance)} of the time; guessing gives 50%.`,
  ];
}

interface Evidence {
  readonly coefficients: readonly CoxCoefficient[];
  readonly proportionalHazards: Cox["proportionalHazards"];
  /** Students who left, and the terms that fewer than five of them bear on. */
  readonly leavers: number;
  readonly rare: readonly string[];
  readonly unit: string;
  readonly labels: Labels;
}

export function wordRatios(
  problem: CoxProblem,
  { coefficients, proportionalHazards: check, leavers, rare, unit, labels }: Evidence,
): Omit<Worded, "notes"> & { readonly ratios: HazardRatio[] } {
  const adjusted = holmAdjust(coefficients.map(({ pValue }) => pValue));
  const split = `${unit} ${formatNumber(check?.splitAt ?? 0, 4)}`;
  const ratios: HazardRatio[] = [];
  const findings: string[] = [];
  const [unclear, changing]: string[][] = [[], []];
  for (const [j, coefficient] of coefficients.entries()) {
    const { name, label, step, sides } = compare(problem, j, labels);
    const withheld = rare.includes(coefficient.term) || !mayShow(leavers);
    const { holds = true, early = null, late = null } = check?.terms[j] ?? {};
    const own =
      early && late && differClearly(early, late)
        ? [
            ratioOf(early, step, `${label}, up to ${split}`, withheld),
            ratioOf(late, step, `${label}, later`, withheld),
          ]
        : [ratioOf(coefficient, step, holds ? label : `${label}, on average`, withheld)];
    ratios.push(...own);
    if (withheld) continue;
    if (!holds) changing.push(name);
    if (!sides) continue;
    const [ratio, interval] = times(own[0], findings.length === 0 ? "95% interval " : "");
    const claim = `Students ${sides[0]} leave at ${ratio} the rate of those ${sides[1]} ${interval}`;
    if (own.length > 1) findings.push(`${claim} up to ${split}, and at ${times(own[1]).join(" ")} after it.`);
    else if (adjusted[j] < 0.05) findings.push(`${claim}${holds ? "" : ", on average over time"}.`);
    else if (holds) unclear.push(name);
  }
  if (unclear.length > 0) {
    const allowing =
      coefficients.length > 1 ? `, allowing for the ${counted(coefficients.length, "comparison")} made` : "";
    findings.push(`There is no clear link with leaving for ${listWords(unclear)}${allowing}.`);
  }
  const cautions = [
    `These are associations${coefficients.length > 1 ? ", each among students alike in the other terms" : ""}. They say who leaves, and not what would keep them.`,
    changing.length > 0 &&
      `The hazards are not proportional for ${listWords(changing)}: the link with leaving changes over time, so no one ratio describes it.`,
    problem.equation.terms.some(({ type }) => type === "product") &&
      "The ratio of a term in an interaction holds where the other terms of that interaction are 0, or at their baseline.",
    ratios.some(({ withheld }) => withheld) && WITHHELD,
  ];
  return { ratios, findings, cautions: cautions.filter((caution) => caution !== false) };
}
