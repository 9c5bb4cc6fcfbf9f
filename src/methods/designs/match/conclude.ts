// The checks of a matching, and what it shows. bench/design-coverage.mjs measures what the thresholds achieve.

import { formatNumber, formatPercent } from "../../../core/number-format.ts";
import { listWords } from "../../../core/wording.ts";
import type { Estimate } from "../../../model/inference.ts";
import { countWords, isRareShare, mayShow } from "../../../view/privacy.ts";
import {
  checkEnough,
  type DesignCheck,
  findUnsteady,
  labelOf,
  type OutcomeScale,
  verdictOf,
  wordFailures,
  wordSize,
  wordVerdict,
} from "../conclusion.ts";
import { balanceRows } from "../words.ts";
import type { MatchedRows, MatchRowsOptions } from "./types.ts";

type Findings = Omit<MatchedRows, "kind" | "verdict" | "conclusion" | "checks" | "notes">;

/** What the checks need of the matched rows themselves. */
export interface MatchFacts {
  /** The share of the matched treated to whom next to no control is comparable. */
  readonly stranded: number;
  /** For a 0/1 outcome: the rarer outcome's share. */
  readonly rarer: number | null;
}

/** Past this many standard deviations, no adjustment is trusted to close a gap (What Works Clearinghouse). */
const MOST_IMBALANCE = 0.25;
const MOST_UNMATCHED = 0.1;
const MUCH_DROPPED = 0.2;
const MOST_STRANDED = 0.05;
const FEWEST_MATCHED = 10;
const FEWEST_EXPECTED = 5;

function checkSize(
  { matchedTreated, effectiveControls, adjusted, outcome }: Findings,
  { rarer }: MatchFacts,
): DesignCheck {
  const fewest = Math.min(matchedTreated, effectiveControls);
  const fault =
    (fewest < FEWEST_MATCHED &&
      `The matched ${fewest < matchedTreated ? "controls" : "treated"} count as fewer than ${FEWEST_MATCHED} rows`) ||
    (rarer !== null && fewest * rarer < FEWEST_EXPECTED && "Too few matched rows have the rarer outcome") ||
    (adjusted && outcome && findUnsteady(adjusted, outcome, "rows or clusters"));
  return checkEnough(fault, "matches");
}

function wordRemedy({ rows, treated }: Findings, { caliper, replace, ratio = 1 }: MatchRowsOptions): string {
  if (!replace && caliper === undefined && rows - treated <= ratio * treated)
    return "There are no controls to spare, so matching had no choice among them. Pass replace: true, or a caliper such as 0.2.";
  const narrow = caliper === undefined ? "Set a caliper, such as 0.2" : "Narrow the caliper";
  return `${narrow}${replace ? "" : ", let controls serve again with replace"}, or match exactly on what differs.`;
}

function checkBalance(findings: Findings, options: MatchRowsOptions): DesignCheck[] {
  const terms = balanceRows(findings);
  if (terms.length === 0) return [];
  const worst = terms.reduce((a, b) => (Math.abs(b.value) > Math.abs(a.value) ? b : a));
  const passed = Math.abs(worst.value) <= MOST_IMBALANCE;
  const gap = `${formatNumber(Math.abs(worst.value), 2)} standard deviations in ${worst.label}`;
  const finding = passed
    ? `The largest gap between the matched groups is ${gap}. Before matching, the largest was ${formatNumber(Math.max(...terms.map(({ other }) => Math.abs(other))), 2)}.`
    : `The matched groups still differ by ${gap}, so they are not alike. ${wordRemedy(findings, options)}`;
  return [{ name: "balance", passed, decisive: true, finding }];
}

function checkMatched({ treated, matchedTreated }: Findings): DesignCheck {
  const unmatched = treated - matchedTreated;
  const passed = unmatched <= MOST_UNMATCHED * treated;
  const finding =
    unmatched === 0
      ? "Every treated row has a match."
      : `Of the treated, ${countWords(unmatched, treated)} found no match.${passed ? "" : " The result holds only for the others, on whom the program may work differently."}`;
  return { name: "matches", passed, decisive: false, finding };
}

function checkFollowUp({ rows, weights }: Findings): DesignCheck[] {
  const share = 1 - rows / weights.length;
  if (share <= MUCH_DROPPED) return [];
  const dropped = isRareShare(share, weights.length)
    ? `over ${formatPercent(MUCH_DROPPED)}`
    : formatPercent(share);
  const finding = `Of the rows, ${dropped} were left out for missing data. The result holds only for the others, and only if the program had no part in who is missing.`;
  return [{ name: "followUp", passed: false, decisive: false, finding }];
}

/** The hidden bias that would bring the interval's nearer end to zero. */
function wordMargin({ interval }: Estimate, outcome: OutcomeScale): string {
  const margin = wordSize(interval[0] > 0 ? interval[0] : interval[1], interval, outcome);
  return ` If it accounts for as much as ${margin} of the difference, the result is no longer clear.`;
}

function checkOverlap({ stranded }: MatchFacts): DesignCheck {
  const passed = stranded <= MOST_STRANDED;
  const finding = passed
    ? "Others like the matched treated went without the program."
    : `Over ${formatPercent(MOST_STRANDED)} of the matched treated are of a kind that nearly always got the program, so nobody shows how they would have done without it. Leave them out with a caliper.`;
  return { name: "overlap", passed, decisive: true, finding };
}

export function concludeMatch(
  findings: Findings,
  facts: MatchFacts,
  options: MatchRowsOptions,
): Pick<MatchedRows, "verdict" | "conclusion" | "checks"> {
  const { matchedTreated, matchedControls, adjusted, outcome, estimate } = findings;
  const isShown = mayShow(Math.min(matchedTreated, matchedControls));
  const checks = [
    checkSize(findings, facts),
    ...checkBalance(findings, options),
    checkOverlap(facts),
    checkMatched(findings),
    ...checkFollowUp(findings),
  ];
  const program = labelOf(options, options.treatment);
  const named = (names: readonly string[]) => listWords(names.map((name) => labelOf(options, name)));
  const exactly = options.exact?.length ? `, and exactly on ${named(options.exact)}` : "";
  const compared = `This compares ${countWords(matchedTreated)} rows that had ${program} with ${countWords(matchedControls)} that did not, matched on ${named(options.covariates)}${exactly}.`;
  if (!adjusted || !outcome || estimate === null) {
    const isReady = checks.every(({ passed, decisive }) => passed || !decisive);
    const next = isReady
      ? ["The groups are alike enough in those to be compared. Pass outcome to do so."]
      : [];
    return { verdict: null, conclusion: [compared, ...next, ...wordFailures(checks)], checks };
  }
  const verdict = verdictOf(adjusted.interval, checks);
  const isClear = isShown && (verdict === "raised" || verdict === "lowered");
  const premise = "If nothing unmeasured set the groups apart";
  return {
    verdict,
    conclusion: [
      wordVerdict(verdict, program, isShown ? adjusted : null, outcome, { premise }),
      ...wordFailures(checks),
      `${compared} It speaks only of those like the ones that had it.${isShown ? ` The plain difference between the matched groups is ${wordSize(estimate, adjusted.interval, outcome)}; the figure above also adjusts for the gaps that matching left.` : ""}`,
      `Matching cannot even out what was not measured, such as motivation. If that decided who took part, it is counted as an effect of the program.${isClear ? wordMargin(adjusted, outcome) : ""}`,
    ],
    checks,
  };
}
