// The checks of a trial. bench/trial-coverage.mjs measures what their thresholds achieve.

import { formatPercent } from "../../../core/number-format.ts";
import { listWords } from "../../../core/wording.ts";
import type { Estimate } from "../../../model/inference.ts";
import { sum } from "../../../numeric/summary.ts";
import { countWords, mayShow } from "../../../view/privacy.ts";
import { checkFirstStage, checkGaps } from "../checks.ts";
import {
  checkEnough,
  type DesignCheck,
  findUnsteady,
  type OutcomeScale,
  wordEnds,
  wordRange,
} from "../conclusion.ts";
import { hasRareLoss } from "./privacy.ts";
import type { TrialArm, TrialBalance, TrialContrast } from "./types.ts";

const FEWEST_PER_ARM = 5;
/** Coverage falls under 93% once one cluster is this share of its arm, and this many times the arm's mean size. */
const DOMINANT_CLUSTER = { share: 0.4, ratio: 3 };
/** The passes, and the fails, that the smallest arm must expect. */
const FEWEST_EXPECTED = 5;
/** The shares without an outcome past which a result holds only for the rest, and past which it cannot be trusted. */
const MUCH_LOST = 0.2;
const MOST_LOST = 0.5;

function isDominated({ clusters, largestCluster: share }: TrialArm): boolean {
  return share !== null && share > DOMINANT_CLUSTER.share && share * (clusters ?? 0) > DOMINANT_CLUSTER.ratio;
}

function findTooFew(arms: readonly TrialArm[], effect: Estimate, scale: OutcomeScale): string | null {
  const fewest = Math.min(...arms.map(({ rows }) => rows));
  const rate = sum(arms.map(({ rows, mean }) => rows * mean)) / sum(arms.map(({ rows }) => rows));
  if (fewest < FEWEST_PER_ARM) return `An arm has fewer than ${FEWEST_PER_ARM} students`;
  if (scale.passFail && fewest * Math.min(rate, 1 - rate) < FEWEST_EXPECTED)
    return `Too few students have the rarer outcome, ${rate > 0.5 ? 0 : 1}`;
  const unsteady = findUnsteady(effect, scale, arms[0].clusters ? "clusters" : "students");
  return unsteady ?? (arms.some(isDominated) ? "One cluster is far larger than the rest of its arm" : null);
}

/** @param arms - The control and the arm that is compared with it. */
export function checkSize(arms: readonly TrialArm[], effect: Estimate, scale: OutcomeScale): DesignCheck {
  const { clusters } = arms[0];
  return checkEnough(
    findTooFew(arms, effect, scale),
    clusters ? "clusters" : "students",
    `It takes a larger trial${clusters ? " with clusters of like size" : ""}, or fewer covariates and blocks.`,
  );
}

export const checkBalance = (balance: readonly TrialBalance[]): DesignCheck[] =>
  checkGaps(balance, (passed, size, label) =>
    passed
      ? `The arms began with no gap that is both large and beyond chance. The largest is ${size} in ${label}.`
      : `The arms differ by ${size} in ${label}, which chance hardly explains. Find out whether the assignment was random, whether its blocks and clusters are declared, and whether that was measured before it.`,
  );

/**
 * @param share - Of all who were assigned, those without an outcome.
 * @param isRare - Whether that share would give away a count of a few students.
 */
export function checkFollowUp(share: number, isRare: boolean): DesignCheck[] {
  if (share === 0) return [];
  const [passed, decisive] = [share <= MUCH_LOST, share > MOST_LOST];
  const consequence = decisive
    ? " Those who remain may be other kinds of student in each arm, so chance no longer makes the arms alike."
    : " The result holds only for the others, and only if each arm lost the same kinds of student.";
  const band = `${passed ? "at most" : "over"} ${formatPercent(decisive ? MOST_LOST : MUCH_LOST)}`;
  const finding = `Of the students assigned, ${isRare ? band : formatPercent(share)} have no outcome.${passed ? "" : consequence}`;
  return [{ name: "followUp", passed, decisive, finding }];
}

function wordLoss(arm: TrialArm): string {
  if (arm.attrition === 0) return "none";
  return hasRareLoss(arm) ? countWords(arm.assigned - arm.rows, arm.assigned) : formatPercent(arm.attrition);
}

/**
 * @param names - Of the control and the arm, in words.
 * @param isTrusted - Whether the other checks leave an effect to be bounded.
 */
export function checkAttrition(
  arms: readonly TrialArm[],
  names: readonly string[],
  { attrition, bounds }: Pick<TrialContrast, "attrition" | "bounds">,
  scale: OutcomeScale,
  isTrusted: boolean,
): DesignCheck {
  const losses = `The trial lost ${listWords(arms.map((arm, a) => `${wordLoss(arm)} of ${names[a]}`))}`;
  const check = { name: "attrition", passed: bounds === null, decisive: false };
  if (!bounds)
    return { ...check, finding: attrition ? `${losses}, which is no clear gap.` : "No student was lost." };
  if (!isTrusted || !arms.every(({ rows }) => mayShow(rows)))
    return { ...check, finding: `${losses}, and such a gap can bias the estimate.` };
  const survives = bounds.interval[0] * bounds.interval[1] > 0;
  return {
    ...check,
    finding: `${losses}, and such a gap can bias the estimate. Among students who would stay either way, the effect lies anywhere from ${wordRange(bounds.range, scale, bounds.interval)} (95% interval ${wordEnds(bounds.interval, scale)}), ${survives ? "so its direction stands, but its size is less sure" : "so it may be nothing"}.`,
  };
}

export const checkUptake = (firstStage: Estimate): DesignCheck =>
  checkFirstStage(firstStage, {
    cause: "The offer",
    uptake: "what students took up",
    after: ", so the effect of taking it up cannot be trusted. Read only that of the offer.",
    decisive: false,
  });
