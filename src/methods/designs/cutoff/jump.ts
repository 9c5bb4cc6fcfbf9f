// The jump at a cutoff, from local lines, with the robust bias-corrected interval.

import { AMPLE_DF } from "../../../model/covariance.ts";
import { estimateOf } from "../../../model/inference.ts";
import { dot, sum } from "../../../numeric/summary.ts";
import {
  coefficientWeights,
  linearizeRatio,
  momentOf,
  neighborResiduals,
  type Side,
  varianceOf,
} from "./local.ts";
import type { Bandwidth, Jump, Kernel } from "./types.ts";

/** The weights that give a side's limit at the cutoff: from its line, and after the correction for curvature. */
interface Limit {
  readonly plain: Float64Array;
  readonly corrected: Float64Array;
}

export interface JumpEstimator {
  /** The jump in one column of each side. */
  of(columns: readonly Float64Array[]): Jump;
  /** The outcome's jump over the treatment's. */
  ratio(sides: readonly Side[]): Jump;
}

function limitOf(side: Side, { h, b }: Bandwidth, kernel: Kernel): Limit | null {
  const plain = coefficientWeights(side, 1, 0, h, kernel);
  const curvature = coefficientWeights(side, 2, 2, b, kernel);
  if (!plain || !curvature) return null;
  const bias = momentOf(plain, side.distances, 2);
  const corrected = new Float64Array(Math.max(plain.length, curvature.length));
  corrected.set(plain);
  for (let i = 0; i < curvature.length; i++) corrected[i] -= bias * curvature[i];
  return { plain, corrected };
}

/**
 * The few rows next to the cutoff carry the estimate, so its error is unsteady long after a mean's is not.
 * These are Satterthwaite's degrees of freedom; from 30 on, the customary normal interval holds.
 */
function effectiveDf(sides: readonly Side[], limits: readonly Limit[]): number {
  const squares = limits.map(({ corrected }) => corrected.map((weight) => weight * weight));
  const byRows = sum(squares.map(sum)) ** 2 / sum(squares.map((own) => dot(own, own)));
  // Each side's variance is estimated from its own clusters.
  const byClusters = sides.map(({ clusters }, index) =>
    clusters ? new Set(clusters.subarray(0, limits[index].plain.length)).size - 1 : Infinity,
  );
  const df = Math.min(byRows, Math.min(...byClusters) > 0 ? sum(byClusters) : 1);
  return df < AMPLE_DF ? df : Infinity;
}

/**
 * Null if a side has too few distinct scores within the bandwidths.
 * @param direction - 1 for above less below, and -1 for the reverse.
 */
export function createJumps(
  sides: readonly Side[],
  bandwidth: Bandwidth,
  kernel: Kernel,
  direction: number,
): JumpEstimator | null {
  const [below, above] = sides.map((side) => limitOf(side, bandwidth, kernel));
  if (!below || !above) return null;
  const limits = [below, above];
  const df = effectiveDf(sides, limits);
  const rise = (columns: readonly Float64Array[], by: keyof Limit) =>
    direction * (dot(above[by], columns[1]) - dot(below[by], columns[0]));

  function jumpOf(columns: readonly Float64Array[], estimate = rise(columns, "plain")): Jump {
    const residuals = sides.map(({ distances }, s) =>
      neighborResiduals(distances, columns[s], limits[s].corrected.length),
    );
    const [se, seRobust] = (["plain", "corrected"] as const).map((by) =>
      Math.sqrt(sum(sides.map((side, s) => varianceOf(side, limits[s][by], residuals[s], 2)))),
    );
    const biasCorrected = estimate + rise(columns, "corrected") - rise(columns, "plain");
    return { ...estimateOf(biasCorrected, seRobust, df), estimate, se, biasCorrected, seRobust };
  }

  return {
    of: (columns) => jumpOf(columns),
    ratio(adjusted) {
      const top = rise(
        adjusted.map(({ outcome }) => outcome),
        "plain",
      );
      const bottom = rise(
        adjusted.map(({ outcome, taken }) => taken ?? outcome),
        "plain",
      );
      return jumpOf(
        adjusted.map((side) => linearizeRatio(side, top, bottom)),
        top / bottom,
      );
    },
  };
}
