import type { Random } from "../core/random.ts";
import { type Climber, climb } from "./climb.ts";
import { GUESS, type Peak, type Problem, SLIP } from "./problem.ts";

const FEWEST_STARTS = 6;
const MOST_STARTS = 40;
/** Peaks whose log-likelihoods differ by less than this count as one. */
const SAME_HEIGHT = 1e-3;

/** Prior, learn, guess and slip: first a typical skill, then the usual rival readings of the same answers. */
const SET_STARTS = [
  [0.5, 0.15, 0.25, 0.15],
  [0.85, 0.02, 0.15, 0.25],
  [0.1, 0.03, 0.45, 0.05],
  [0.2, 0.7, 0.15, 0.3],
  [0.2, 0.05, 0.75, 0.85],
];

/** Start number `index`: a set one, or else a draw within the bounds in which a parameter is small one time in four. */
export function chooseStart({ upper }: Problem, index: number, random: Random): number[] {
  const draw = () => (0.01 + 0.98 * random.uniform()) * (random.uniform() < 0.25 ? 0.1 : 1);
  const set = SET_STARTS[index];
  const isUsable = set && (set[GUESS] + set[SLIP] < 1 || upper[GUESS] + upper[SLIP] > 1);
  return isUsable ? set : [draw(), draw(), draw() * upper[GUESS], draw() * upper[SLIP]];
}

/**
 * The highest peak without forgetting. Unless `starts` is given, it stops early when all of the first
 * few climbs agree, as they do for a skill with ample data that suits the model.
 */
export function findHighestPeak(
  problem: Problem,
  starts: number | undefined,
  random: Random,
  climber: Climber,
): Peak {
  const peaks: Peak[] = [];
  let [best, lowest] = [0, Infinity];
  for (let index = 0; index < (starts ?? MOST_STARTS); index++) {
    if (starts === undefined && index === FEWEST_STARTS && peaks[best].value - lowest < SAME_HEIGHT) break;
    const peak = climb(problem, chooseStart(problem, index, random), peaks, climber);
    if (peaks.includes(peak)) continue;
    peaks.push(peak);
    // A later peak must be really higher, so that rounding never chooses among the points of a ridge.
    if (peak.value > peaks[best].value + SAME_HEIGHT / 10) best = peaks.length - 1;
    lowest = Math.min(lowest, peak.value);
  }
  return peaks[best];
}
