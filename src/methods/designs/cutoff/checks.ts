// The checks of a discontinuity. bench/design-coverage.mjs measures what their thresholds achieve.

import { formatNumber } from "../../../core/number-format.ts";
import { mean } from "../../../numeric/summary.ts";
import { formatP } from "../../../view/document.ts";
import { CHECK_LEVEL, checkFirstStage, checkGaps } from "../checks.ts";
import { checkEnough, type DesignCheck, findUnsteady } from "../conclusion.ts";
import type { Bunching } from "./bunching.ts";
import { ownClusterShare, type Side } from "./local.ts";
import type { CutoffSample } from "./sample.ts";
import type { Discontinuity, Jump } from "./types.ts";

export type Findings = Omit<Discontinuity, "kind" | "verdict" | "conclusion" | "checks" | "notes">;

const FEWEST_INSIDE = 15;
/** The passes, and the fails, within the bandwidth on both sides together. */
const FEWEST_RARER = 10;
/** With fewer on a side, the curve that corrects the line can hardly be checked against the data. */
const FEWEST_SCORES = 5;
const LEAST_ATTRITION = 0.05;
/** Past this share of neighbors from a row's own cluster, their differences hide the clusters' luck. */
const MOST_SHARED = 0.5;

export function checkSize(findings: Findings, { sides, isByCluster }: CutoffSample): DesignCheck {
  const units = isByCluster ? "clusters" : "rows";
  const inside = findings.sides.map((side) => side.inside);
  const count = (value: (rate: number) => number) =>
    sides.reduce(
      (total, { outcome }, s) => total + inside[s] * value(mean(outcome.subarray(0, inside[s]))),
      0,
    );
  if (sides.some((side, s) => ownClusterShare(side, inside[s]) > MOST_SHARED))
    return checkEnough(
      "Rows with like scores are mostly of one cluster",
      units,
      "Give each cluster one score.",
    );
  const fault =
    (Math.min(...inside) < FEWEST_INSIDE &&
      `One side has fewer than ${FEWEST_INSIDE} ${units} near the cutoff`) ||
    (findings.outcome.passFail &&
      !isByCluster &&
      count((rate) => Math.min(rate, 1 - rate)) < FEWEST_RARER &&
      "Too few rows near the cutoff have the rarer outcome") ||
    findUnsteady(findings, findings.outcome, sides[0].clusters ? "clusters" : units);
  return checkEnough(fault, `${units} near the cutoff`);
}

export function checkScores(sides: readonly Side[], running: string): DesignCheck[] {
  const fewest = Math.min(...sides.map(({ distinct }) => distinct.length));
  if (fewest >= FEWEST_SCORES) return [];
  const finding = `On one side, ${running} has only ${fewest} values, so a jump cannot be told from a bend in the trend. It takes a finer score.`;
  return [{ name: "scores", passed: false, decisive: true, finding }];
}

export function checkBunching(bunching: Bunching | null): DesignCheck {
  const name = "bunching";
  if (!bunching)
    return {
      name,
      passed: false,
      decisive: false,
      finding:
        "There are too few scores to test for bunching, so the result holds only if nobody could choose their side of the cutoff.",
    };
  const { z, pValue } = bunching;
  const passed = pValue >= CHECK_LEVEL;
  const finding = passed
    ? `Scores do not clearly crowd on either side of the cutoff (p: ${formatP(pValue)}).`
    : `Scores bunch just ${z > 0 ? "above" : "below"} the cutoff (p: ${formatP(pValue)}), as they do after retakes or kind marking. Those on its two sides may then differ in more than the program. Use the first, unadjusted scores.`;
  return { name, passed, decisive: true, finding };
}

export const checkBalance = (balance: Findings["balance"]): DesignCheck[] =>
  checkGaps(balance, (passed, size, label) =>
    passed
      ? "No covariate has a jump at the cutoff that is both large and beyond chance."
      : `At the cutoff, ${label} jumps too, by ${size}. Either it was measured after the placement, or those on the two sides differ in more than the program.`,
  );

/** @param lost - The upward jump in the share of rows that were dropped. */
export function checkAttrition(lost: Jump | undefined): DesignCheck[] {
  if (!lost) return [];
  const passed = lost.pValue >= CHECK_LEVEL || Math.abs(lost.estimate) <= LEAST_ATTRITION;
  const finding = passed
    ? "The share of rows with missing data has no clear jump at the cutoff."
    : `Just ${lost.estimate > 0 ? "above" : "below"} the cutoff, the share of rows with missing data is ${formatNumber(100 * Math.abs(lost.estimate), 2)} percentage points higher, so those who remain are no longer alike. Study who stayed as an outcome of its own.`;
  return [{ name: "attrition", passed, decisive: true, finding }];
}

export const checkUptake = (firstStage: Jump): DesignCheck =>
  checkFirstStage(firstStage, {
    cause: "The cutoff",
    uptake: "who took part",
    after:
      ". See that the cutoff is the one that was used, or leave out treatment, for the effect of the rule itself.",
    decisive: true,
  });
