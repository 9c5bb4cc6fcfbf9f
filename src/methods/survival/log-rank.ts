// The log-rank test (Mantel 1966), with the hypergeometric variance summed over strata.

import type { ProgressOptions } from "../../core/progress.ts";
import { reportProgress } from "../../core/progress.ts";
import { indicatorOf } from "../../model/terms.ts";
import type { Units } from "../../model/units.ts";
import { chiSquareTail } from "../../numeric/distributions/tails.ts";
import { cholesky, findDependencies, solveLower, submatrix } from "../../numeric/linalg/cholesky.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { dot, sum } from "../../numeric/summary.ts";
import { countAtRisk, findRiskSets, type Spells, sumAtRisk } from "./risk-sets.ts";
import type { ChiSquareTest, LogRank } from "./types.ts";

export const chiSquareTest = (statistic: number, df: number): ChiSquareTest => ({
  statistic,
  df,
  pValue: chiSquareTail(statistic, df),
});

/** Tests scores against their covariance, on as many degrees of freedom as that has rank. Null if it has none. */
export function scoreTest(scores: ArrayLike<number>, covariance: Float64Array): ChiSquareTest | null {
  const dependent = findDependencies(covariance, scores.length).map(({ column }) => column);
  const kept = Array.from(scores, (_, j) => j).filter((j) => !dependent.includes(j));
  const factor = cholesky(submatrix(covariance, scores.length, kept), kept.length, 0);
  if (!factor || kept.length === 0) return null;
  const standardized = solveLower(
    factor,
    kept.length,
    Float64Array.from(kept, (j) => scores[j]),
  );
  return chiSquareTest(dot(standardized, standardized), kept.length);
}

export function testLogRank(
  spells: Spells,
  groups: Units,
  strata?: Units,
  progress: ProgressOptions = {},
): LogRank | null {
  const report = (done = 0) => reportProgress(progress, "log-rank test", done, groups.count);
  report();
  const sets = findRiskSets(spells, strata, report);
  const { atRisk, leaving } = countAtRisk(sets);
  const size = groups.count;
  const observed: number[] = [];
  const shares = Array.from({ length: size }, (_, group) => {
    report(group);
    const own = sumAtRisk(sets, indicatorOf(groups.unitOfRow, group));
    observed.push(sum(own.leaving));
    return own.atRisk.map((count, slot) => count / atRisk[slot] || 0);
  });
  const expected = shares.map((share) => dot(share, leaving));
  const variances = leaving.map(
    (events, slot) => (events * (atRisk[slot] - events)) / (atRisk[slot] - 1) || 0,
  );
  const covariance = crossProducts(shares, undefined, variances).map((product) => -product);
  // Each row sums to zero. Set this way, a group that never meets another has a variance of exactly 0.
  for (let group = 0; group < size; group++) {
    covariance[group * (size + 1)] = 0;
    covariance[group * (size + 1)] = -sum(covariance.subarray(group * size, (group + 1) * size));
  }
  const excess = observed.map((events, group) => events - expected[group]);
  const test = scoreTest(excess, covariance);
  return test && { ...test, observed, expected };
}
