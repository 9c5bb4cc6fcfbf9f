// From a discontinuity's estimates and checks to what it shows.

import { formatNumber } from "../../../core/number-format.ts";
import { listWords } from "../../../core/wording.ts";
import { spellOut } from "../../../view/document.ts";
import { countWords, mayShow } from "../../../view/privacy.ts";
import {
  type DesignCheck,
  type DesignConclusion,
  type DesignVerdict,
  labelOf,
  verdictOf,
  wordEffect,
  wordFailures,
  wordSize,
  wordVerdict,
} from "../conclusion.ts";
import type { Findings } from "./checks.ts";
import type { CutoffSample } from "./sample.ts";
import type { DiscontinuityOptions } from "./types.ts";

export const directionOf = ({ treated }: DiscontinuityOptions): number =>
  treated === "below" || treated === "atOrBelow" ? -1 : 1;

function nameProgram({ isSwitch }: CutoffSample, options: DiscontinuityOptions): string {
  const { treatment, treated, cutoff } = options;
  if (treatment !== undefined)
    return `${isSwitch ? "" : "each further unit of "}${labelOf(options, treatment)}`;
  const rule = `${labelOf(options, options.running)} ${spellOut(treated ?? "atOrAbove")} ${cutoff}`;
  return treated ? `the program for those with ${rule}` : `having ${rule}`;
}

/** Which way the program runs: known from the treatment, declared, or left to the reader. */
function wordRule(
  { estimate, interval, firstStage, outcome }: Findings,
  verdict: DesignVerdict,
  { isSwitch }: CutoffSample,
  options: DiscontinuityOptions,
): string[] {
  if (!firstStage) {
    const ruleOnly =
      "If some did not keep to the rule, this is the effect of the rule, and not of taking part.";
    if (options.treated) return [ruleOnly];
    const reversed = wordEffect({ estimate: -estimate, interval: [-interval[1], -interval[0]] }, outcome);
    const ifBelow =
      verdict === "raised" || verdict === "lowered"
        ? `it did the reverse, and ${verdict === "raised" ? "lowered" : "raised"} ${outcome.label}: ${reversed}`
        : "reverse the signs";
    return [
      `The figure given is the side above the cutoff less the side below. If the program went to those below, ${ifBelow}. Say which with treated: "below" or "atOrAbove".`,
      ruleOnly,
    ];
  }
  const [label, size] = [labelOf(options, options.treatment ?? ""), Math.abs(firstStage.estimate)];
  const [more, fewer] =
    firstStage.estimate * directionOf(options) > 0 ? ["above", "below"] : ["below", "above"];
  const gap = isSwitch
    ? `the share with ${label} is ${formatNumber(Math.min(100, 100 * size), 2)} percentage points`
    : `${label} is ${formatNumber(size)}`;
  const moved = `Just ${more} the cutoff, ${gap} higher than just ${fewer}.`;
  if (verdict === "untrusted") return [moved];
  return [`${moved} The effect is that on those whom the cutoff moved, if it worked through ${label} alone.`];
}

/** The interval is centered on the corrected estimate, so the plain one can lie near its end, or outside it. */
function wordBend({ estimate, interval, outcome }: Findings): string[] {
  const [low, high] = interval;
  const middle = (low + high) / 2;
  if (Math.abs(estimate - middle) <= (high - low) / 4) return [];
  return [
    `The estimate comes from straight lines, but the trend bends near the cutoff. The interval allows for that, and its middle, ${wordSize(middle, interval, outcome)}, is the safer figure.`,
  ];
}

export function concludeCutoff(
  findings: Findings,
  checks: readonly DesignCheck[],
  sample: CutoffSample,
  options: DiscontinuityOptions,
): DesignConclusion {
  const { sides, bandwidth, outcome, running, cutoff } = findings;
  const verdict = verdictOf(findings.interval, checks);
  const isShown = sides.every(({ inside }) => mayShow(inside));
  const [below, above] = sides.map(({ inside }) => countWords(inside));
  const covariates = (options.covariates ?? []).map((name) => labelOf(options, name));
  const adjusted = covariates.length > 0 ? `, adjusted for ${listWords(covariates)}` : "";
  return {
    verdict,
    conclusion: [
      wordVerdict(verdict, nameProgram(sample, options), isShown ? findings : null, outcome, {
        premise: "At the cutoff",
      }),
      ...wordFailures(checks),
      ...(isShown ? wordRule(findings, verdict, sample, options) : []),
      ...(isShown && verdict !== "untrusted" ? wordBend(findings) : []),
      `This compares ${below} ${sample.isByCluster ? "clusters" : "rows"} just below the cutoff with ${above} just above it, all with ${running} within ${formatNumber(bandwidth.h, 2)} of ${cutoff}${adjusted}. It says nothing of those far from the cutoff, and holds only if nothing else changes there.`,
    ],
    checks,
  };
}
