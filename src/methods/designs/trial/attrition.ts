// How far the students whom a trial lost could have moved its result.

import type { Estimate } from "../../../model/inference.ts";
import { estimateOf } from "../../../model/inference.ts";
import { mean, sum } from "../../../numeric/summary.ts";
import { compareArms } from "./layout.ts";
import type { TrialSample } from "./sample.ts";
import type { TrialContrast } from "./types.ts";

/** Attrition differs if the gap is significant, or this large: a small trial can rarely prove a gap that matters. */
const LARGE_GAP = 0.05;
const GAP_LEVEL = 0.05;

/** How the mean moves without the first `share` of the values, and how fast that grows with the share. */
function trimFirst(ordered: Float64Array, share: number): { shift: number; rate: number } {
  const cut = Math.min(share * ordered.length, ordered.length - 1);
  const edge = Math.floor(cut);
  const trimmed = (sum(ordered.subarray(edge)) - (cut - edge) * ordered[edge]) / (ordered.length - cut);
  return { shift: trimmed - mean(ordered), rate: (trimmed - ordered[edge]) / (1 - cut / ordered.length) };
}

/**
 * The arm that kept more students is trimmed of its excess, at the top or the bottom. That assumes that the assignment
 * moves staying only one way. Trimming residuals, not outcomes, lets the covariates narrow the bounds.
 * @see Lee (2009), "Training, wages, and sample selection", Review of Economic Studies 76, 1071-1102.
 */
export function assessAttrition(
  { assigned, analyzed, lost }: TrialSample,
  arm: number,
  effect: Estimate,
  residuals: Float64Array,
): Pick<TrialContrast, "attrition" | "bounds"> {
  if (lost.length === residuals.length) return { attrition: null, bounds: null };
  const attrition = compareArms(lost, assigned, arm);
  const gap = Math.abs(attrition.difference);
  if (gap <= LARGE_GAP && attrition.pValue >= GAP_LEVEL) return { attrition, bounds: null };
  const fuller = attrition.difference < 0 ? arm : 0;
  const rising = residuals.filter((_, row) => analyzed.arms.unitOfRow[row] === fuller).sort();
  const kept = rising.length / assigned.arms.unitOfRow.filter((own) => own === fuller).length;
  const [low, high] = [rising, rising.toReversed()]
    .map((ordered) => {
      const { shift, rate } = trimFirst(ordered, gap / kept);
      const se = Math.hypot(effect.se, (rate * attrition.se) / kept);
      return estimateOf(effect.estimate + (fuller === 0 ? -shift : shift), se, effect.df ?? Infinity);
    })
    .sort((a, b) => a.estimate - b.estimate);
  return {
    attrition,
    bounds: { range: [low.estimate, high.estimate], interval: [low.interval[0], high.interval[1]] },
  };
}
