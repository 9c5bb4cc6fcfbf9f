// Whether an estimate is the same in several subgroups.

import { scatterOf } from "../numeric/covariance.ts";
import { chiSquareTail } from "../numeric/distributions/tails.ts";
import { dot, mean, sum } from "../numeric/summary.ts";
import { waldTest } from "./inference.ts";

export const MOST_SUBGROUPS = 50;

export interface SubgroupEstimate {
  readonly estimate: number;
  readonly intervalSe: number;
  readonly df: number | null;
  /** Each of its clusters' share of the error, and their numbers in the whole sample. */
  readonly influences: ArrayLike<number>;
  readonly ids: readonly number[];
}

/**
 * Wald's test of the differences from the first subgroup. Estimates covary through the clusters that they share.
 * Undefined if the clusters are too few.
 * @see Tipton and Pustejovsky (2015), "Small-sample adjustments for tests of moderators and model fit using robust
 * variance estimation in meta-regression", for Hotelling's T² with degrees of freedom that match the total variance.
 */
function testClustered(subgroups: readonly SubgroupEstimate[], clusters: number): number | undefined {
  const [first, ...others] = subgroups.map(({ intervalSe, influences, ids }) => {
    const shares = new Float64Array(clusters);
    for (const [position, id] of ids.entries()) shares[id] = influences[position];
    const scale = intervalSe / Math.sqrt(dot(shares, shares));
    return shares.map((share) => share * scale);
  });
  const differences = others.map((shares) => shares.map((share, id) => share - first[id]));
  const covariance = Float64Array.from(differences.flatMap((a) => differences.map((b) => dot(a, b))));
  const gaps = Float64Array.from(subgroups.slice(1), ({ estimate }) => estimate - subgroups[0].estimate);
  const count = gaps.length;
  const precision = sum(subgroups.map(({ intervalSe }) => intervalSe ** -2));
  const unsteadiness = sum(
    subgroups.map(({ intervalSe, df }) => (1 - intervalSe ** -2 / precision) ** 2 / (df ?? Infinity)),
  );
  // The first limit holds for subgroups in separate clusters, and the second where they share them.
  const df = Math.min(
    (count * (count + 1)) / (2 * unsteadiness),
    (clusters - 1) * mean(subgroups.map(({ df: own, ids }) => (own ?? Infinity) / (ids.length - 1))),
  );
  return waldTest(gaps, covariance, df - count + 1, (df - count + 1) / df)?.pValue;
}

/** Cochran's Q: the scatter of the estimates, weighted by their precisions. */
function testIndependent(subgroups: readonly SubgroupEstimate[]): number {
  const precisions = Float64Array.from(subgroups, ({ intervalSe }) => intervalSe ** -2);
  const { scatter } = scatterOf([Float64Array.from(subgroups, ({ estimate }) => estimate)], precisions);
  return chiSquareTail(scatter[0], subgroups.length - 1);
}

/** The p-value for equal estimates. Undefined for one subgroup, or if `clusters` are too few. */
export function testEqualEstimates(
  subgroups: readonly SubgroupEstimate[],
  clusters?: number,
): number | undefined {
  if (subgroups.length < 2) return undefined;
  return clusters === undefined ? testIndependent(subgroups) : testClustered(subgroups, clusters);
}
