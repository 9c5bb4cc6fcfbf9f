// The test that a change to a skill map must pass, whichever search found it.
//
// The students are dealt into folds, and the search is run without each fold in turn. A fold's students score a
// change only if the search found it without them; otherwise it gains nothing on them.

import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import type { Seed } from "../../../core/random.ts";
import { dealFolds, mapFolds, type Split } from "../../../model/folds.ts";
import { type Estimate, estimateOf } from "../../../model/inference.ts";
import { unitsByPosition } from "../../../model/units.ts";
import { normalQuantile } from "../../../numeric/distributions/tails.ts";
import { mean, standardDeviation, sum } from "../../../numeric/summary.ts";

/** Fewer students than this cannot vouch for a change. */
export const FEWEST_JUDGES = 10;
/** However few the candidates, the gain must be about one standard error, and the answers 18 times likelier. */
const FEWEST_RIVALS = 6;

/** Per fold, the students whom its search sees (`train`) and those who judge what it finds (`test`). */
export function holdOutStudents(students: number, answers: number, seed: Seed): Split[] {
  // With more folds each search sees more students, and a small log can afford them.
  const folds = answers <= 30_000 ? 10 : 5;
  return mapFolds(dealFolds(unitsByPosition(students), folds, seed, "student"), (split) => split);
}

/** Each student's gain, from the scores of each fold's students before and after. Null is a fold that missed the change. */
export function collectGains(
  splits: readonly Split[],
  scoresOf: (fold: number) => readonly [before: Float64Array, after: Float64Array] | null,
): Float64Array {
  const gains = new Float64Array(splits[0].weights.length);
  for (const [fold, { test }] of splits.entries()) {
    const [before, after] = scoresOf(fold) ?? [];
    if (before && after) for (const [at, student] of test.entries()) gains[student] = after[at] - before[at];
  }
  return gains;
}

export function estimateGain(gains: Float64Array): Estimate {
  return estimateOf(mean(gains), standardDeviation(gains) / Math.sqrt(gains.length), gains.length - 1);
}

/** A change as tried on some map. */
export interface Trial<State> {
  /** The map after it. */
  readonly state: State;
  /** Each student's gain in held-out log-likelihood. */
  readonly gains: Float64Array;
  /** Whether that is more than luck gives. */
  readonly isProven: boolean;
}

/**
 * Luck should carry at most one of the rivals so many standard errors above zero. The total must also pass a split
 * likelihood-ratio test (Wasserman, Ramdas and Balakrishnan 2020), which a steady but trifling gain does not.
 *
 * @param rivals - Among how many candidates the change was picked.
 */
export function isClearGain(gains: Float64Array, rivals = FEWEST_RIVALS): boolean {
  const count = Math.max(rivals, FEWEST_RIVALS);
  const { estimate, se } = estimateGain(gains);
  return sum(gains) >= Math.log(3 * count) && estimate > normalQuantile(1 - 1 / count) * se;
}

/** For a change that had no rival, odds of two to one are enough. */
export function isLikelyGain(gains: Float64Array): boolean {
  const { estimate, se } = estimateGain(gains);
  return estimate > normalQuantile(2 / 3) * se;
}

/**
 * The changes that earn their place, in the order made. Each must gain on `start` by itself, and be proven on
 * top of the better ones, so that no two claim the same gain.
 *
 * @param attempt - Tries a change on a map. Null if it no longer applies, or is ruled out.
 */
export function proveChanges<State, Change>(
  start: State,
  changes: readonly Change[],
  attempt: (state: State, change: Change) => Trial<State> | null,
  progress: ProgressOptions,
): (Trial<State> & { readonly change: Change })[] {
  const tryOn = (state: State, change: Change, done: number) => {
    reportProgress(progress, "held-out students", done, 2 * changes.length);
    return attempt(state, change);
  };
  const firstPass = changes.map((change, done) => {
    const trial = tryOn(start, change, done);
    const alone = sum(trial?.gains ?? []);
    return { change, alone, proven: trial?.isProven ? trial : null };
  });
  const promising = firstPass.filter(({ alone }) => alone > 0).sort((a, b) => b.alone - a.alone);
  const proven: (Trial<State> & { change: Change })[] = [];
  for (const [done, { change, proven: first }] of promising.entries()) {
    // Until one is proven, the map is still that of the first pass.
    const trial =
      proven.length === 0 ? first : tryOn(proven[proven.length - 1].state, change, changes.length + done);
    if (trial?.isProven) proven.push({ ...trial, change });
  }
  return proven;
}
