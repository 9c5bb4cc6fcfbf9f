// What every design concludes with: an effect in words, and the checks that can change the conclusion.

import { formatInterval, formatNumber, formatSigned } from "../../core/number-format.ts";
import type { Estimate } from "../../model/inference.ts";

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

type Interval = Estimate["interval"];
type Effect = Pick<Estimate, "estimate" | "interval">;

/** Rounds to the decimal that the interval's width warrants, but never to zero, which would hide a sign. */
function createRounding([low, high]: Interval, { passFail }: OutcomeScale): (value: number) => number {
  const factor = passFail ? 100 : 1;
  const step = 10 ** Math.floor(Math.log10((factor * (high - low)) / 20));
  return (value) =>
    Math.round((factor * value) / step) * step || Number((factor * value).toPrecision(step > 0 ? 1 : 3));
}

const DIGITS = 4;
const unitOf = ({ passFail }: OutcomeScale) => (passFail ? " percentage points" : "");

function wordEnds(interval: Interval, scale: OutcomeScale): string {
  const round = createRounding(interval, scale);
  return formatInterval([round(interval[0]), round(interval[1])], DIGITS);
}

/** "2.1 to 5.3", or "2.1 to 5.3 percentage points". */
export const wordRange = (interval: Interval, scale: OutcomeScale): string =>
  wordEnds(interval, scale) + unitOf(scale);

/** "+3.7 (95% interval 2.1 to 5.3), or 0.25 standard deviations". */
export function wordEffect({ estimate, interval }: Effect, scale: OutcomeScale): string {
  const size = formatSigned(createRounding(interval, scale)(estimate), DIGITS) + unitOf(scale);
  const standardized =
    scale.sd > 0 ? `, or ${formatNumber(Math.abs(estimate) / scale.sd, 2)} standard deviations` : "";
  return `${size} (95% interval ${wordEnds(interval, scale)})${standardized}`;
}

/** @param interval - The widest that the checks call for. */
export function verdictOf([low, high]: Interval, checks: readonly DesignCheck[]): DesignVerdict {
  if (checks.some(({ passed, decisive }) => decisive && !passed)) return "untrusted";
  return low > 0 ? "raised" : high < 0 ? "lowered" : "unclear";
}

/**
 * The answer.
 * @param program - A noun, such as "the offer".
 * @param doubt - Completes "..., because", where the verdict is weaker than the effect's own interval.
 */
export function wordVerdict(
  verdict: DesignVerdict,
  program: string,
  effect: Effect,
  scale: OutcomeScale,
  doubt = "a check failed",
): string {
  const [{ label }, size] = [scale, wordEffect(effect, scale)];
  if (verdict === "raised" || verdict === "lowered")
    return `On average, ${program} ${verdict} ${label}: ${size}.`;
  const reason = `because ${doubt}. Taken at face value, the difference in ${label} is ${size}.`;
  if (verdict === "untrusted") return `No conclusion can be drawn about ${program}, ${reason}`;
  const opening = `It is not clear whether ${program} changed ${label}`;
  return verdictOf(effect.interval, []) === "unclear"
    ? `${opening}. The best estimate is ${size}. Any effect in that interval remains possible.`
    : `${opening}, ${reason}`;
}

export const wordFailures = (checks: readonly DesignCheck[]): string[] =>
  checks.flatMap(({ passed, finding }) => (passed ? [] : finding));
