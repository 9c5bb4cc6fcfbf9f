// The bandwidths with the least mean squared error, by the three steps of Calonico, Cattaneo and Titiunik (2014),
// "Robust nonparametric confidence intervals for regression-discontinuity designs", Econometrica 82.

import type { ProgressOptions } from "../../../core/progress.ts";
import { reportProgress } from "../../../core/progress.ts";
import { dot, extent, mean, sum } from "../../../numeric/summary.ts";
import {
  adjustSides,
  coefficientWeights,
  countInside,
  linearizeRatio,
  momentOf,
  neighborResiduals,
  type Side,
  varianceOf,
} from "./local.ts";
import type { Bandwidth, Kernel } from "./types.ts";

/** Of the normal-reference rule. */
const PILOT_FACTORS = { triangular: 2.576, uniform: 1.843, epanechnikov: 2.34 };
/** With this share of repeated scores on a side, a pilot fit takes in at least so many distinct ones. */
const HEAPED_SHARE = 0.2;
const FEWEST_PILOT_SCORES = 10;

export const rangeOf = ({ distances }: Side): number => distances[distances.length - 1];

const isHeaped = ({ distinct, distances }: Side) => 1 - distinct.length / distances.length >= HEAPED_SHARE;

const leastPilot = ({ distinct }: Side): number =>
  distinct[Math.min(FEWEST_PILOT_SCORES, distinct.length) - 1] * (1 + 1e-8);

/** A normal-reference bandwidth for so many points. */
export function referenceBandwidth([below, above]: readonly Side[], points: number, kernel: Kernel): number {
  const split = below.distances.length;
  const rows = split + above.distances.length;
  const scoreAt = (rank: number) =>
    rank < split ? -below.distances[split - 1 - rank] : above.distances[rank - split];
  // R's quantiles of type 2.
  const quantile = (p: number) => (scoreAt(Math.ceil(p * rows) - 1) + scoreAt(Math.floor(p * rows))) / 2;
  const center = (sum(above.distances) - sum(below.distances)) / rows;
  const squares = dot(below.distances, below.distances) + dot(above.distances, above.distances);
  const sd = Math.sqrt((squares - rows * center * center) / (rows - 1));
  return (
    PILOT_FACTORS[kernel] * Math.min(sd, (quantile(0.75) - quantile(0.25)) / 1.349 || sd) * points ** -0.2
  );
}

interface Step {
  /** The bandwidth is for the coefficient of this power, in a polynomial of this order. */
  readonly order: number;
  readonly power: number;
  /** The bandwidth at which the next derivative is estimated. By default, the side's whole range. */
  readonly wide?: number;
}

/** One side's part in a step. `doubt` keeps a bias that is small by chance from giving a huge bandwidth. */
function assessSide(own: Side, { order, power, wide }: Step, pilot: number, kernel: Kernel) {
  const near = coefficientWeights(own, order, power, pilot, kernel);
  const far = coefficientWeights(own, order + 1, order + 1, wide ?? rangeOf(own), kernel);
  if (!near || !far) return { variance: Number.NaN, bias: 0, doubt: 0 };
  const [side] = adjustSides([own], order, pilot, kernel);
  const { distances, outcome, taken } = side;
  const values = taken ? linearizeRatio(side, dot(near, outcome), dot(near, taken)) : outcome;
  const spread = (weights: Float64Array, coefficients: number) =>
    varianceOf(side, weights, neighborResiduals(distances, values, weights.length), coefficients);
  const constant = momentOf(near, distances, order + 1) * pilot ** (power - order - 1);
  // Distances run against the score below the cutoff. In a ratio, that sign cancels.
  const sign = taken ? 1 : side.sign ** power;
  return {
    variance: (2 * power + 1) * pilot ** (2 * power + 1) * spread(near, order + 1),
    bias: sign * constant * dot(far, values),
    doubt: wide === undefined ? 0 : 3 * constant ** 2 * spread(far, order + 2),
  };
}

/** Null where the scores are too few for the pilot fits. */
function optimize(sides: readonly Side[], kernel: Kernel, progress: ProgressOptions): Bandwidth | null {
  const widest = Math.max(...sides.map(rangeOf));
  const least = sides.some(isHeaped) ? Math.max(...sides.map(leastPilot)) : 0;
  const points = sum(sides.map(({ distinct }) => distinct.length));
  const pilot = Math.max(least, Math.min(widest, referenceBandwidth(sides, points, kernel)));
  const solve = (step: Step) => {
    reportProgress(progress, "bandwidth", 3 - step.order, 3);
    const [below, above] = sides.map((side) => assessSide(side, step, pilot, kernel));
    const squaredBias = (above.bias - below.bias) ** 2 + below.doubt + above.doubt;
    const ratio = (below.variance + above.variance) / (2 * (step.order + 1 - step.power) * squaredBias);
    return Math.min(widest, ratio ** (1 / (2 * step.order + 3)));
  };
  const d = widen(sides, Math.max(least, solve({ order: 3, power: 3 })), 3, kernel);
  const b = widen(sides, solve({ order: 2, power: 2, wide: d }), 2, kernel);
  const h = widen(sides, solve({ order: 1, power: 0, wide: b }), 1, kernel);
  return h > 0 && b > 0 ? { h, b } : null;
}

/** A bandwidth that holds too few distinct scores for a polynomial of `order` grows until it has one to spare. */
function widen(sides: readonly Side[], bandwidth: number, order: number, kernel: Kernel): number {
  const needs = sides.map(({ distinct }) =>
    countInside(distinct, bandwidth, kernel) > order ? 0 : (distinct.at(order + 2) ?? beyond(distinct)),
  );
  return Math.max(bandwidth, ...needs);
}

/** One more step past the last distance, so that it too has a weight. */
const beyond = (distinct: Float64Array) => 2 * distinct[distinct.length - 1] - distinct[distinct.length - 2];

/** @returns The bandwidths, and whether they just take in the ten nearest distinct scores a side, for want of more. */
export function chooseBandwidth(
  sides: readonly Side[],
  kernel: Kernel,
  progress: ProgressOptions,
): Bandwidth & { isFallback: boolean } {
  const isFuzzy = sides.every(({ taken }) => taken && extent(taken)[0] < mean(taken));
  const chosen =
    (isFuzzy ? optimize(sides, kernel, progress) : null) ??
    optimize(
      sides.map((side) => ({ ...side, taken: undefined })),
      kernel,
      progress,
    );
  if (chosen) return { ...chosen, isFallback: false };
  const whole = Math.max(
    ...sides.map(({ distinct }) => distinct.at(FEWEST_PILOT_SCORES) ?? beyond(distinct)),
  );
  return { h: whole, b: whole, isFallback: true };
}
