// Whether scores crowd on one side of the cutoff, as they do when students or markers can choose the side.

import { twoSidedTTail } from "../../../numeric/distributions/jstat.ts";
import { twoSidedNormalTail } from "../../../numeric/distributions/tails.ts";
import { countBelow, mean, sum } from "../../../numeric/summary.ts";
import { rangeOf, referenceBandwidth } from "./bandwidth.ts";
import { coefficientWeights, type Side } from "./local.ts";
import type { DensityTest } from "./types.ts";

/** Counts at single scores are compared if those by the cutoff average this many students. */
const FEWEST_PER_SCORE = 5;
/** The distinct scores that a density rests on at least. More of a coarse score would bend more than a cubic can. */
const FEWEST_FITTED = 5;
const COUNTED_SCORES = 15;
/** The scores' own unevenness is judged as if so many more runs of four had shown none. */
const PRIOR_RUNS = 4;

/** A side's density at the cutoff, as the slope of a local cubic in the distribution function, and its jackknife variance. */
function densityOf(side: Side, bandwidth: number, rows: number) {
  const weights = coefficientWeights(side, 3, 1, bandwidth, "triangular");
  if (!weights) return null;
  const { distances, sign } = side;
  let [slope, variance, before] = [0, 0, 0];
  for (let first = 0, end = 0; first < weights.length; first = end) {
    while (distances[end] === distances[first]) end++;
    const [size, weight] = [end - first, weights[first]];
    slope += size * weight * (sign > 0 ? end : first);
    variance += size * (before + (sign > 0 ? 1 : size - 1) * weight) ** 2;
    before += size * weight;
  }
  return { density: slope / (rows - 1), variance: variance / (rows - 1) ** 2 };
}

/** @see Cattaneo, Jansson and Ma (2020), "Simple local polynomial density estimators", JASA 115. */
export function testDensity(
  sides: readonly Side[],
  bandwidths?: readonly [number, number],
): DensityTest | null {
  const rows = sum(sides.map(({ distances }) => distances.length));
  const usual = 2 * referenceBandwidth(sides, rows, "triangular");
  const [left, right] =
    bandwidths ??
    sides.map((side) =>
      Math.min(rangeOf(side), Math.max(usual, side.distinct.at(FEWEST_FITTED) ?? Infinity)),
    );
  const [below, above] = [densityOf(sides[0], left, rows), densityOf(sides[1], right, rows)];
  if (!below || !above) return null;
  const z = (above.density - below.density) / Math.sqrt(below.variance + above.variance);
  return { h: [left, right], density: [below.density, above.density], z, pValue: twoSidedNormalTail(z) };
}

/** A step between the middle two of four root counts, less their trend, in standard errors of Poisson counts. */
const stepAt = (roots: readonly number[], at: number) =>
  (roots[at + 2] - roots[at + 1] - (roots[at + 3] - roots[at]) / 3) / Math.sqrt(5 / 9);

/** A side with its distinct scores one apart, so that gaps from rounding, as in 47, 50, 53, 57, do not pass for a density. */
function spaceEvenly(side: Side): Side {
  const distances = new Float64Array(side.distances.length).fill(0.5);
  for (let i = 1; i < distances.length; i++)
    distances[i] = distances[i - 1] + Number(side.distances[i] > side.distances[i - 1]);
  return { ...side, distances, distinct: side.distinct.map((_, rank) => rank + 0.5) };
}

export interface Bunching {
  /** Positive if the crowd is above the cutoff. */
  readonly z: number;
  readonly pValue: number;
}

/**
 * Where many students share each score, a smooth density misses a heap on the one score that just passes, and takes
 * the scores' own unevenness for bunching. So the counts next to the cutoff are tested too (after Frandsen 2017), and
 * both tests are scaled by how uneven the counts are elsewhere.
 */
export function assessBunching(sides: readonly Side[], density: DensityTest | null): Bunching | null {
  const [below, above] = sides.map(({ distinct, distances }) =>
    Array.from(distinct.subarray(0, COUNTED_SCORES), (distance, at) =>
      Math.sqrt(
        (at + 1 < distinct.length ? countBelow(distances, distinct[at + 1]) : distances.length) -
          countBelow(distances, distance),
      ),
    ),
  );
  const nearest = [below[1], below[0], above[0], above[1]];
  if (mean(nearest) ** 2 < FEWEST_PER_SCORE) return density;
  // The last score of a side may be a floor or a ceiling, and the first is what is tested.
  const elsewhere = [below, above].flatMap((roots) =>
    roots.slice(5).map((_, at) => stepAt(roots, at + 1) ** 2),
  );
  const dispersion = Math.max(1, (sum(elsewhere) + PRIOR_RUNS) / (elsewhere.length + PRIOR_RUNS));
  const reach = (index: number) => countBelow(sides[index].distinct, density?.h[index] ?? 0) + 0.5;
  const smooth = density && testDensity(sides.map(spaceEvenly), [reach(0), reach(1)]);
  const scores = [stepAt(nearest, 0), ...(smooth ? [smooth.z] : [])];
  const z = scores.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a)) / Math.sqrt(dispersion);
  const df = dispersion > 2 ? Math.max(PRIOR_RUNS, elsewhere.length / 2) : Infinity;
  return { z, pValue: Math.min(1, scores.length * twoSidedTTail(z, df)) };
}
