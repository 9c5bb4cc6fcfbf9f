// The expected number of answers until a skill is mastered, over the answers that the model itself predicts.

import { isMastered } from "../../../model/mastery.ts";
import { logit, sigmoid } from "../../../numeric/distributions/logit.ts";
import { clamp } from "../../../numeric/summary.ts";
import { fadeLogOdds, fadeRates, fadingAt } from "../decay.ts";
import type { Outlook } from "../outlook.ts";
import type { Rates } from "../trace.ts";
import type { AnyBktModel } from "../types.ts";
import { type Future, solveRemainder } from "./remainder.ts";

const LONGEST_PRACTICE = 2000;
const MOST_LEFT_BEHIND = 1e-3;
const NEGLIGIBLE_SHARE = 1e-9;
/** All futures beyond these log-odds share one bin, which bounds the work where nothing is learned. */
const LAST_BIN = 12;
/** Odds beyond these logarithms are too remote to compute with. */
const REMOTE = 300;

/** Futures whose log-odds are this close are followed as one. */
const MERGE_WIDTH = 0.02;
const BINS = 1201;
/** The first answers are followed one by one, since the grid would blur how few of them can be enough. */
const FEWEST_FOLLOWED = 6;

/** The students who still fall short, binned by log-odds: each bin's share of them, and its share x mean log-odds. */
function createFutures() {
  return {
    shares: new Float64Array(BINS),
    moments: new Float64Array(BINS),
    lowest: BINS,
    highest: -1,
    total: 0,
  };
}

type Futures = ReturnType<typeof createFutures>;

function addFuture(futures: Futures, share: number, logOdds: number): void {
  const bin = Math.round(clamp(logOdds, -LAST_BIN, LAST_BIN) / MERGE_WIDTH) + (BINS >> 1);
  futures.shares[bin] += share;
  futures.moments[bin] += share * clamp(logOdds, -REMOTE, REMOTE);
  futures.total += share;
  if (bin < futures.lowest) futures.lowest = bin;
  if (bin > futures.highest) futures.highest = bin;
}

/** Empties `from` into `into` by one more answer. Only a right answer that reaches `goal` ends a future. */
function branchFutures(from: Futures, into: Futures, rates: Rates, goal: number): void {
  const { learn, guess, slip, forget } = rates;
  for (let bin = from.lowest; bin <= from.highest; bin++) {
    const share = from.shares[bin];
    if (share === 0) continue;
    const odds = Math.exp(from.moments[bin] / share);
    from.shares[bin] = 0;
    from.moments[bin] = 0;
    for (let right = 0; right < 2; right++) {
      const ifKnown = odds * (right ? 1 - slip : slip);
      const ifUnknown = right ? guess : 1 - guess;
      const branch = (share * (ifKnown + ifUnknown)) / (1 + odds);
      if (branch < NEGLIGIBLE_SHARE) continue;
      const next = Math.log(
        (ifKnown * (1 - forget) + ifUnknown * learn) / (ifKnown * forget + ifUnknown * (1 - learn)),
      );
      if (!right || next < goal) addFuture(into, branch, next);
    }
  }
  from.lowest = BINS;
  from.highest = -1;
  from.total = 0;
}

/** The expected time to mastery is the sum, over answers, of the chance of still falling short. */
function sumShortfalls(logOdds: number, rates: Rates, goal: number, followed: number) {
  let [futures, spare] = [createFutures(), createFutures()];
  addFuture(futures, 1, logOdds);
  let expected = 0;
  for (let answers = 0; answers < followed && futures.total > 1e-6; answers++) {
    expected += futures.total;
    branchFutures(futures, spare, rates, goal);
    [futures, spare] = [spare, futures];
  }
  if (followed === LONGEST_PRACTICE || futures.total <= 1e-6) return { expected, leftBehind: futures.total };
  const rest = solveRemainder(listFutures(futures), rates, goal, LONGEST_PRACTICE - followed);
  return { expected: expected + rest.expected, leftBehind: rest.leftBehind };
}

function listFutures({ shares, moments, lowest, highest }: Futures): Future[] {
  const list: Future[] = [];
  for (let bin = lowest; bin <= highest; bin++)
    if (shares[bin] > 0) list.push({ share: shares[bin], logOdds: moments[bin] / shares[bin] });
  return list;
}

/**
 * The further answers, given one after another, that mastery is expected to take.
 * Null if more than 1 in 1,000 such students would still fall short after 2,000.
 * @param followsAll - Follow every answer, which takes milliseconds, where solving for the later ones takes a tenth of one.
 */
export function expectPractice(
  { decay }: AnyBktModel,
  outlook: Outlook,
  threshold: number,
  followsAll = false,
): number | null {
  if (isMastered(outlook.track, outlook.known, threshold)) return 0;
  const logOdds = fadeLogOdds(outlook.track.logOdds, outlook.fading);
  const rates = decay ? fadeRates(outlook.rates, fadingAt(decay, 0)) : outlook.rates;
  // No student masters a skill much sooner than learning it: P(mastered) is at most P(ever known) / threshold.
  const neverKnown = sigmoid(-logOdds) * (1 - rates.learn) ** LONGEST_PRACTICE;
  if ((1 - neverKnown) / threshold < 1 - MOST_LEFT_BEHIND) return null;
  const { expected, leftBehind } = sumShortfalls(
    logOdds,
    rates,
    logit(threshold),
    followsAll ? LONGEST_PRACTICE : FEWEST_FOLLOWED,
  );
  return leftBehind <= MOST_LEFT_BEHIND ? expected : null;
}
