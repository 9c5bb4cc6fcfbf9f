// What the figures of a discontinuity show: means by score, and the local lines.

import { countBelow, dot, extent, mean } from "../../../numeric/summary.ts";
import { joinSmallParts, mayShow } from "../../../view/privacy.ts";
import { rangeOf } from "./bandwidth.ts";
import { coefficientWeights, countInside, type Side } from "./local.ts";
import type { CutoffSide, Kernel, ScoreBin } from "./types.ts";

const MOST_BINS = 15;
const ROWS_PER_BIN = 12;
/** Bins reach this many bandwidths from the cutoff. */
const REACH = 2.5;

/** Bins of one width, which holds a whole number of the score's steps, so that their counts can be compared. */
function binSide(side: Side, cutoff: number, reach: number): ScoreBin[] {
  const { distances, distinct, outcome, sign } = side;
  const near = distinct.subarray(0, MOST_BINS);
  const [step] = extent(near.subarray(1).map((distance, at) => distance - near[at]));
  const span = Math.min(reach, rangeOf(side)) - distances[0] + step;
  const bins = Math.min(MOST_BINS, Math.ceil(countBelow(distances, reach) / ROWS_PER_BIN));
  const width = step * Math.ceil(span / bins / step - 1e-6);
  const origin = distances[0] - step / 2;
  const parts = Array.from({ length: Math.max(1, Math.floor(span / width + 1e-3)) }, (_, bin) =>
    [bin, bin + 1].map((edge) => countBelow(distances, origin + edge * width)),
  );
  return joinSmallParts(parts, ([first, end]) => end - first).flatMap((run) => {
    const [first, end] = [run[0][0], run[run.length - 1][1]];
    if (first === end) return [];
    return {
      score: cutoff + sign * mean(distances.subarray(first, end)),
      outcome: mean(outcome.subarray(first, end)),
      rows: end - first,
      width: run.length * width,
    };
  });
}

export function describeSide(side: Side, cutoff: number, h: number, kernel: Kernel): CutoffSide {
  const { distances, outcome, sign } = side;
  const inside = countInside(distances, h, kernel);
  const [level, slope] = [0, 1].map((power) =>
    dot(coefficientWeights(side, 1, power, h, kernel) ?? [], outcome),
  );
  const bins = binSide(side, cutoff, REACH * h);
  // The line ends at a bin, since the last score is one student's.
  const end = Math.min(h, Math.abs((bins.at(-1)?.score ?? cutoff) - cutoff));
  const line = [0, end].map((distance) => ({
    score: cutoff + sign * distance,
    outcome: level + slope * distance,
  }));
  return { rows: distances.length, inside, line: mayShow(inside) ? line : [], bins };
}
