import { createRandom } from "../core/random.ts";
import { createClimber } from "./climb.ts";
import { NO_PULL } from "./fit-skill.ts";
import { flagThinData } from "./flags.ts";
import { LEARN, PRIOR, type Problem } from "./problem.ts";
import { type Sequences, tallySequences } from "./sequences.ts";
import { findBounds, readSettings } from "./settings.ts";
import { findHighestPeak } from "./starts.ts";
import type { BktSkill } from "./types.ts";

/** "uncertain": the estimate points to one of the two faults, but the log is also consistent with its absence. */
export type BktVerdict = "already-known" | "badly-taught" | "uncertain" | "fine" | "too-little-data";

/** Half of the 95% point of chi-square on one degree of freedom. */
const CLEAR_LOSS = 1.92;

/**
 * Whether the answers fit clearly worse when one bound is moved to `limit`. Unlike a standard error,
 * a likelihood ratio is still there when the estimate lies at an edge or on a ridge.
 */
function rulesOut(sequences: Sequences, side: "lower" | "upper", param: number, limit: number): boolean {
  const settings = readSettings({}, []);
  const free: Problem = {
    sequences,
    tally: tallySequences(sequences),
    ...findBounds(settings, settings.fixedFor(null)),
    pull: NO_PULL,
    keepsOrder: true,
  };
  const narrowed = { ...free, [side]: free[side].map((bound, i) => (i === param ? limit : bound)) };
  const height = (problem: Problem) =>
    findHighestPeak(problem, undefined, createRandom(), createClimber()).value;
  return height(free) - height(narrowed) > CLEAR_LOSS;
}

/** The model's parameters raise a suspicion, and the skill's answers in the log must bear it out. */
export function judgeSkill(
  { prior, learn }: BktSkill,
  sequences: Sequences,
  highPrior: number,
  lowLearn: number,
): BktVerdict {
  const flags = flagThinData(tallySequences(sequences));
  if (flags.includes("few-students") || flags.includes("one-answer-each")) return "too-little-data";
  if (prior >= highPrior)
    return rulesOut(sequences, "upper", PRIOR, highPrior) ? "already-known" : "uncertain";
  if (learn < lowLearn) return rulesOut(sequences, "lower", LEARN, lowLearn) ? "badly-taught" : "uncertain";
  return "fine";
}
