// The expected number of answers until a skill is mastered, over the answers that the model itself predicts.

import { hasRun, isMastered, lastRun, type MasteryRule } from "../../../model/mastery.ts";
import { logit, sigmoid } from "../../../numeric/distributions/logit.ts";
import { clamp } from "../../../numeric/summary.ts";
import { type Outlook, startSitting } from "../outlook.ts";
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
/** The grid knows nothing of runs, so answers are also followed while more than this share lack only their run. */
const MOST_WAITING = 1e-3;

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

/** Futures by their present run of right answers. The last layer holds all that have had the run wanted. */
type Layers = readonly Futures[];

/** Room for the futures before and after an answer, which one skill after another can use. */
export function createLayers(inARow: number): readonly [Layers, Layers] {
  const create = () => Array.from({ length: inARow + 1 }, createFutures);
  return [create(), create()];
}

function clearFutures(futures: Futures): void {
  futures.shares.fill(0, futures.lowest, futures.highest + 1);
  futures.moments.fill(0, futures.lowest, futures.highest + 1);
  futures.lowest = BINS;
  futures.highest = -1;
  futures.total = 0;
}

function addFuture(futures: Futures, share: number, logOdds: number): void {
  const bin = Math.round(clamp(logOdds, -LAST_BIN, LAST_BIN) / MERGE_WIDTH) + (BINS >> 1);
  futures.shares[bin] += share;
  futures.moments[bin] += share * clamp(logOdds, -REMOTE, REMOTE);
  futures.total += share;
  if (bin < futures.lowest) futures.lowest = bin;
  if (bin > futures.highest) futures.highest = bin;
}

/** Empties `from` by one more answer. Only a right answer that reaches `goal` ends a future. */
function branchFutures(from: Futures, ifWrong: Futures, ifRight: Futures, rates: Rates, goal: number): void {
  const { learn, guess, slip, forget } = rates;
  for (let bin = from.lowest; bin <= from.highest; bin++) {
    const share = from.shares[bin];
    if (share === 0) continue;
    const odds = Math.exp(from.moments[bin] / share);
    for (let right = 0; right < 2; right++) {
      const ifKnown = odds * (right ? 1 - slip : slip);
      const ifUnknown = right ? guess : 1 - guess;
      const branch = (share * (ifKnown + ifUnknown)) / (1 + odds);
      if (branch < NEGLIGIBLE_SHARE) continue;
      const next = Math.log(
        (ifKnown * (1 - forget) + ifUnknown * learn) / (ifKnown * forget + ifUnknown * (1 - learn)),
      );
      if (!right || next < goal) addFuture(right ? ifRight : ifWrong, branch, next);
    }
  }
  clearFutures(from);
}

function branchLayers(from: Layers, into: Layers, rates: Rates, goal: number): void {
  const last = from.length - 1;
  for (let run = 0; run < last - 1; run++) branchFutures(from[run], into[0], into[run + 1], rates, Infinity);
  branchFutures(from[last - 1], into[0], into[last], rates, goal);
  branchFutures(from[last], into[last], into[last], rates, goal);
}

const shareOf = (layers: Layers) => layers.reduce((share, { total }) => share + total, 0);

/** Those whom a right answer has left at the goal, but without the run. */
const shareWaiting = (layers: Layers, goal: number) =>
  layers
    .slice(1, -1)
    .flatMap(listFutures)
    .reduce((waiting, { share, logOdds }) => (logOdds >= goal ? waiting + share : waiting), 0);

/** The expected time to mastery is the sum, over answers, of the chance of still falling short. */
function sumShortfalls(
  [futures, spare]: readonly [Layers, Layers],
  rates: Rates,
  goal: number,
  followed: number,
) {
  let expected = 0;
  let answers = 0;
  const isFollowed = () =>
    answers < followed || (answers < LONGEST_PRACTICE && shareWaiting(futures, goal) > MOST_WAITING);
  for (; shareOf(futures) > 1e-6 && isFollowed(); answers++) {
    expected += shareOf(futures);
    branchLayers(futures, spare, rates, goal);
    [futures, spare] = [spare, futures];
  }
  const leftBehind = shareOf(futures);
  if (answers === LONGEST_PRACTICE || leftBehind <= 1e-6) return { expected, leftBehind };
  const rest = solveRemainder(futures.flatMap(listFutures), rates, goal, LONGEST_PRACTICE - answers);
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
  model: AnyBktModel,
  outlook: Outlook,
  rule: MasteryRule,
  layers: readonly [Layers, Layers],
  followsAll = false,
): number | null {
  if (isMastered(outlook.track, outlook.known, rule)) return 0;
  const { mastery: threshold, inARow } = rule;
  const { logOdds, rates } = startSitting(model, outlook);
  // No student masters a skill much sooner than learning it: P(mastered) is at most P(ever known) / threshold.
  const neverKnown = sigmoid(-logOdds) * (1 - rates.learn) ** LONGEST_PRACTICE;
  if ((1 - neverKnown) / threshold < 1 - MOST_LEFT_BEHIND) return null;
  for (const side of layers) side.forEach(clearFutures);
  // The right answer that earns mastery is itself a run of one.
  const run = inARow === 1 || hasRun(outlook.track, inARow) ? inARow : lastRun(outlook.track);
  addFuture(layers[0][run], 1, logOdds);
  const { expected, leftBehind } = sumShortfalls(
    layers,
    rates,
    logit(threshold),
    followsAll ? LONGEST_PRACTICE : FEWEST_FOLLOWED,
  );
  return leftBehind <= MOST_LEFT_BEHIND ? expected : null;
}
