// What every design concludes with: an effect in words, and the checks that can change the conclusion.

import { lookUp } from "../../core/names.ts";
import { formatInterval, formatNumber, formatSigned, withoutResidue } from "../../core/number-format.ts";
import type { ModelMatrix } from "../../model/frame.ts";
import type { Estimate } from "../../model/inference.ts";
import { WITHHELD } from "../../view/privacy.ts";

/** The outcome, as a reader knows it. */
export interface OutcomeScale {
  /** Its label, or else its name. */
  readonly label: string;
  /** A 0/1 outcome, whose effects are worded in percentage points. */
  readonly passFail: boolean;
  /** The standard deviation by which effects are standardized. */
  readonly sd: number;
}

/** What the program did to the outcome. `untrusted`: a check failed, so the interval does not show it. */
export type DesignVerdict = "raised" | "lowered" | "unclear" | "untrusted";

export interface DesignCheck {
  /** A stable code, such as `"attrition"`. */
  readonly name: string;
  readonly passed: boolean;
  /** Whether its failure leaves no conclusion. Any other failure narrows the conclusion. */
  readonly decisive: boolean;
  /** What it found, and after a failure what follows from that. */
  readonly finding: string;
}

export interface DesignConclusion {
  readonly verdict: DesignVerdict;
  /** Sentences for a teacher: the answer, each failed check, and for whom it holds. */
  readonly conclusion: readonly string[];
  readonly checks: readonly DesignCheck[];
}

export const labelOf = (
  { labels }: { readonly labels?: Readonly<Record<string, string>> },
  name: string,
): string => lookUp(labels, name) ?? name;

/** Each column's label, with its level if it has one, as in `Study program=part-time`. */
export const labelColumns = (
  options: Parameters<typeof labelOf>[0],
  { names, sources }: ModelMatrix,
): string[] => names.map((name, j) => labelOf(options, sources[j]) + name.slice(sources[j].length));

type Interval = Estimate["interval"];
type Effect = Pick<Estimate, "estimate" | "interval">;

/** Rounds to the decimal that the interval's width warrants, but never to zero, which would hide a sign. */
function createRounding([low, high]: Interval, { passFail }: OutcomeScale): (value: number) => number {
  const factor = passFail ? 100 : 1;
  const step = 10 ** Math.floor(Math.log10((factor * (high - low)) / 20));
  return (value) =>
    Math.round((factor * value) / step) * step ||
    Number((factor * withoutResidue(value, high - low)).toPrecision(step > 0 ? 1 : 3));
}

const DIGITS = 4;
const unitOf = ({ passFail }: OutcomeScale) => (passFail ? " percentage points" : "");

/** For figures: a value of a 0/1 outcome as a percentage, and what an axis of its differences says of that. */
export const inReadersUnits = (value: number, { passFail }: OutcomeScale): number =>
  passFail ? 100 * value : value;
export const unitSuffix = ({ passFail }: OutcomeScale): string => (passFail ? " (percentage points)" : "");

/** "2.1 to 5.3", as precisely as `interval` warrants. */
export function wordEnds(ends: Interval, scale: OutcomeScale, interval = ends): string {
  const round = createRounding(interval, scale);
  return formatInterval([round(ends[0]), round(ends[1])], DIGITS);
}

/** "2.1 to 5.3", or "2.1 to 5.3 percentage points". */
export const wordRange = (ends: Interval, scale: OutcomeScale, interval = ends): string =>
  wordEnds(ends, scale, interval) + unitOf(scale);

/** "+3.7", or "+3.7 percentage points", as precisely as the interval warrants. */
export const wordSize = (value: number, interval: Interval, scale: OutcomeScale): string =>
  formatSigned(createRounding(interval, scale)(value), DIGITS) + unitOf(scale);

function wordDeviations(value: number): string {
  return `${Math.abs(value) < 0.01 ? "under 0.01" : formatNumber(Number(value.toFixed(2)))} standard deviations`;
}

/** "+3.7 (95% interval 2.1 to 5.3), or 0.25 standard deviations". */
export function wordEffect({ estimate, interval }: Effect, scale: OutcomeScale): string {
  const size = wordSize(estimate, interval, scale);
  const standardized = scale.sd > 0 ? `, or ${wordDeviations(estimate / scale.sd)}` : "";
  return `${size} (95% interval ${wordEnds(interval, scale)})${standardized}`;
}

/** @param interval - The widest that the checks call for. */
export function verdictOf([low, high]: Interval, checks: readonly DesignCheck[]): DesignVerdict {
  if (checks.some(({ passed, decisive }) => decisive && !passed)) return "untrusted";
  return low > 0 ? "raised" : high < 0 ? "lowered" : "unclear";
}

interface Hedges {
  /** Completes "..., because", where the verdict is weaker than the effect's own interval. */
  readonly doubt?: string;
  /** Opens a clear verdict. */
  readonly premise?: string;
}

/**
 * The answer.
 * @param program - A noun, such as "the offer".
 * @param effect - Null if it rests on too few students to be shown.
 */
export function wordVerdict(
  verdict: DesignVerdict,
  program: string,
  effect: Effect | null,
  scale: OutcomeScale,
  { doubt = "a check failed", premise = "On average" }: Hedges = {},
): string {
  const { label } = scale;
  const opening =
    verdict === "untrusted"
      ? `No conclusion can be drawn about ${program}`
      : verdict === "unclear"
        ? `It is not clear whether ${program} changed ${label}`
        : `${premise}, ${program} ${verdict} ${label}`;
  if (!effect) return `${opening}. ${WITHHELD}`;
  const size = wordEffect(effect, scale);
  if (verdict === "raised" || verdict === "lowered") return `${opening}: ${size}.`;
  return verdict === "unclear" && verdictOf(effect.interval, []) === "unclear"
    ? `${opening}. The best estimate is ${size}. Any effect in that interval remains possible.`
    : `${opening}, because ${doubt}. Taken at face value, the difference in ${label} is ${size}.`;
}

const FEWEST_DF = 3.5;
/** The customary rule for a first stage (Staiger and Stock 1997). */
export const WEAK_F = 10;

/** Why an estimate's own error is no guide, if it is not. `units` is a plural noun. */
export function findUnsteady({ se, df }: Estimate, { sd }: OutcomeScale, units: string): string | null {
  if (!(sd > 0 && se > 1e-9 * sd))
    return "The outcome shows no chance variation beyond the groups and covariates";
  return df !== null && df < FEWEST_DF
    ? `The estimate rests on very few ${units} (${formatNumber(df, 2)} degrees of freedom)`
    : null;
}

/** @param fault - What there is too little of, if anything, as the start of a sentence. */
export function checkEnough(
  fault: string | null | false,
  units: string,
  remedy = `It takes more ${units}.`,
): DesignCheck {
  const finding = fault
    ? `${fault}, so the interval cannot be trusted. ${remedy}`
    : `There are enough ${units} for the interval to hold.`;
  return { name: "size", passed: !fault, decisive: true, finding };
}

export const wordFailures = (checks: readonly DesignCheck[]): string[] =>
  checks.flatMap(({ passed, finding }) => (passed ? [] : finding));
