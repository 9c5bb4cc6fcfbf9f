// Whether each hazard ratio stays the same over time (Grambsch and Therneau 1994), and if not, how it changes.

import { attempt, CausalError } from "../../core/error.ts";
import { holmAdjust } from "../../numeric/distributions/tails.ts";
import { addScaled, applyMatrix } from "../../numeric/linalg/matrix.ts";
import { multiply } from "../../numeric/linalg/product.ts";
import { extent, sum } from "../../numeric/summary.ts";
import { type CoxFit, climb, createCoefficients, evaluateAt } from "./cox-fit.ts";
import type { CoxProblem } from "./cox-problem.ts";
import { chiSquareTest, scoreTest } from "./log-rank.ts";
import { createPartialLikelihood } from "./partial-likelihood.ts";
import { findRiskSets } from "./risk-sets.ts";
import type { Cox, CoxCoefficient } from "./types.ts";

/** A half is held to the whole fit by this share of its information, so that a level with no event there stays finite. */
const ANCHOR = 1e-4;
/** Below this share of its information, a term's change over time is not seen at all. */
const LEAST_INFORMATION = 1e-9;

/** The scores for adding each column times the time, and their covariance given the coefficients. */
function scoreTrends({ likelihood, state, scores, covariance, slopes }: CoxFit) {
  const size = slopes.length;
  const [first, last] = extent(likelihood.sets.times.filter(Number.isFinite));
  if (first === last) return undefined;
  // Neither the origin nor the unit of time changes the test.
  const trend = likelihood.sets.times.map((time) => Math.max(0, time - first) / (last - first));
  const cross = likelihood.information(state, trend);
  const own = likelihood.information(
    state,
    trend.map((value) => value * value),
  );
  const projection = multiply(cross, covariance, size, size, size);
  const variances = addScaled(own.slice(), multiply(projection, cross, size, size, size), -1);
  const isSeen = slopes.map((_, j) =>
    Number(variances[j * (size + 1)] > LEAST_INFORMATION * own[j * (size + 1)]),
  );
  return {
    scores: addScaled(likelihood.scores(state, trend), applyMatrix(projection, scores), -1),
    variances: variances.map((value, at) => value * isSeen[at % size] * isSeen[Math.floor(at / size)]),
  };
}

/** The time that splits the events most evenly. */
function findMiddle({ likelihood: { sets, counts } }: CoxFit): number {
  const slots = Array.from(sets.times.keys()).filter((slot) => counts.leaving[slot] > 0);
  slots.sort((a, b) => sets.times[a] - sets.times[b]);
  const half = sum(counts.leaving) / 2;
  let [middle, gap, events] = [0, Infinity, 0];
  for (const [at, slot] of slots.entries()) {
    events += counts.leaving[slot];
    const isLastOfTime = sets.times[slots[at + 1]] !== sets.times[slot];
    if (isLastOfTime && Math.abs(events - half) < gap)
      [middle, gap] = [sets.times[slot], Math.abs(events - half)];
  }
  return middle;
}

/** The model fitted again to some of the events. Its coefficient is null for a term that few of them bear on. */
function refit(problem: CoxProblem, whole: CoxFit, keeps: (time: number) => boolean) {
  const { spells, names } = problem;
  const event = spells.event.map((flag, row) => (keeps(spells.time[row]) ? flag : 0));
  const likelihood = createPartialLikelihood({
    ...whole.likelihood,
    sets: findRiskSets({ ...spells, event }, problem.strata),
  });
  const ridge = whole.slopes.map((_, j) => ANCHOR / whole.covariance[j * (names.length + 1)]);
  const first = evaluateAt(likelihood, whole.slopes);
  const { covariance, ...fit } = climb(likelihood, whole.slopes, first, { ridge, center: whole.slopes });
  const coefficientOf = covariance && createCoefficients({ ...fit, covariance }, problem.clusters);
  const rare = problem.rareAmong(event);
  return (j: number): CoxCoefficient | null => {
    if (!coefficientOf || rare.includes(names[j]) || covariance[j * (names.length + 1)] * ridge[j] > 0.05)
      return null;
    const coefficient = attempt(() => coefficientOf(names[j], j));
    return coefficient instanceof CausalError ? null : coefficient;
  };
}

export function checkProportionalHazards(problem: CoxProblem, fit: CoxFit): Cox["proportionalHazards"] {
  const trends = scoreTrends(fit);
  const global = trends && scoreTest(trends.scores, trends.variances);
  if (!global) return null;
  const tests = problem.names.map((_, j) => {
    const variance = trends.variances[j * (problem.names.length + 1)];
    return chiSquareTest(variance > 0 ? trends.scores[j] ** 2 / variance : 0, 1);
  });
  const holds = holmAdjust(tests.map(({ pValue }) => pValue)).map((pValue) => pValue >= 0.05);
  const splitAt = findMiddle(fit);
  const [early, late] = holds.includes(false)
    ? [refit(problem, fit, (time) => time <= splitAt), refit(problem, fit, (time) => time > splitAt)]
    : [];
  const terms = problem.names.map((term, j) => ({
    term,
    ...tests[j],
    holds: holds[j],
    early: holds[j] ? null : (early?.(j) ?? null),
    late: holds[j] ? null : (late?.(j) ?? null),
  }));
  return { terms, global, splitAt };
}
