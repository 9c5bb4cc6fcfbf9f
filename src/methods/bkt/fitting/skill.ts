import { CausalError } from "../../../core/error.ts";
import { createRandom } from "../../../core/random.ts";
import { quote } from "../../../core/wording.ts";
import { cholesky, choleskyInverse, submatrix } from "../../../numeric/linalg/cholesky.ts";
import { clamp } from "../../../numeric/summary.ts";
import { flagThinData } from "../flags.ts";
import { findBounds, type Settings } from "../settings.ts";
import { takeStep, toLogOdds } from "../trace.ts";
import type { BktFlag, BktParamName, BktParams, BktSkill } from "../types.ts";
import type { Climber } from "./climb.ts";
import { findHighestPeak } from "./climb.ts";
import { findPeakWithForgetting } from "./forgetting.ts";
import {
  FORGET,
  GUESS,
  LEARN,
  PARAM_NAMES,
  type Peak,
  type Problem,
  type Pull,
  poolSequences,
  type Sequences,
  SLIP,
  tallySequences,
} from "./sequences.ts";

export const NO_PULL: Pull = { center: [0, 0, 0, 0, 0], strength: 0 };
/** The climb settles only this precisely along a ridge, so a smaller pivot of the information counts as zero. */
const RIDGE_TOLERANCE = 1e-5;
/** A standard error wider than the whole range says nothing. */
const WIDEST_ERROR = 1;

export function byParam<T>(values: ArrayLike<T>): Record<BktParamName, T> {
  return { prior: values[0], learn: values[1], guess: values[2], slip: values[3], forget: values[4] };
}

function poseProblem(skill: string | null, sequences: Sequences, settings: Settings, pull: Pull): Problem {
  const tally = tallySequences(sequences);
  const { lower, upper } = findBounds(settings, settings.fixedFor(skill));
  if (tally.answers === tally.students && pull.strength === 0) {
    // Nothing in the data would move these two from their starting values.
    upper[LEARN] = lower[LEARN];
    upper[FORGET] = lower[FORGET];
  }
  return { sequences, tally, lower, upper, pull, keepsOrder: !settings.allowsDegenerate };
}

function findPeak(skill: string | null, problem: Problem, settings: Settings, climber: Climber): Peak {
  const random = createRandom(settings.seed, "bkt", skill ?? 0);
  const peak = findHighestPeak(problem, settings.starts, random, climber);
  return settings.fixedFor(skill)[FORGET] === 0
    ? peak
    : findPeakWithForgetting(problem, peak, settings.starts, random);
}

/** What shrinkage pulls toward: one fit to the sequences of all skills, kept off the edges. */
export function findPull(sequences: readonly Sequences[], settings: Settings, climber: Climber): Pull {
  if (settings.shrinkage === 0) return NO_PULL;
  const problem = poseProblem(null, poolSequences(sequences), settings, NO_PULL);
  const { point } = findPeak(null, problem, { ...settings, starts: 4 }, climber);
  return {
    center: PARAM_NAMES.map((_, i) => clamp(point[i] ?? 0, 0.01, 0.99)),
    strength: settings.shrinkage,
  };
}

/** Standard errors of the parameters `inner`, the others being held; null if the information is singular. */
function findErrors({ point, information }: Peak, inner: readonly number[]): number[] | null {
  const factor = cholesky(submatrix(information, point.length, inner), inner.length, RIDGE_TOLERANCE);
  if (!factor) return null;
  const covariance = choleskyInverse(factor, inner.length);
  const errors = inner.map((_, i) => Math.sqrt(covariance[i * inner.length + i]));
  return errors.every((error) => error < WIDEST_ERROR) ? errors : null;
}

/** Only parameters fixed at 0 or 1 can rule an answer out. */
function checkPossible(skill: string, params: Required<BktParams>, { answers, starts }: Sequences): void {
  for (let sequence = 0; sequence + 1 < starts.length; sequence++) {
    let logOdds = toLogOdds(params.prior);
    for (let at = starts[sequence]; at < starts[sequence + 1]; at++) {
      const step = takeStep(logOdds, answers[at] === 1, params);
      logOdds = step.logOdds;
      if (step.likelihood > 0) continue;
      throw new CausalError(
        "zero-likelihood",
        `The fixed parameters make some answers on skill ${quote(skill)} impossible. Keep guess and slip off 0 and 1.`,
      );
    }
  }
}

/** Fits one skill. The result depends on no other skill, except through `pull`. */
export function fitSkill(
  skill: string,
  sequences: Sequences,
  settings: Settings,
  pull: Pull,
  climber: Climber,
): BktSkill {
  const problem = poseProblem(skill, sequences, settings, pull);
  const { lower, upper, tally } = problem;
  const peak = findPeak(skill, problem, settings, climber);
  const fixed = settings.fixedFor(skill);
  const params = byParam(fixed.map((value, i) => value ?? peak.point[i]));
  if ([fixed[GUESS], fixed[SLIP]].some((value) => value === 0 || value === 1))
    checkPossible(skill, params, sequences);
  const free = [...peak.point.keys()].filter((i) => lower[i] < upper[i]);
  const ceiling = (i: number) => upper[i] * (i === FORGET && problem.keepsOrder ? 1 - params.learn : 1);
  const inner = free.filter((i) => peak.point[i] > lower[i] && peak.point[i] < ceiling(i) - 1e-9);
  const flags: BktFlag[] = flagThinData(tally);
  const isRidge = pull.strength === 0 && free.length > 1 && flags.some((flag) => flag !== "few-students");
  const errors = isRidge ? null : findErrors(peak, inner);
  if (!errors) flags.push("not-identified");
  else if (inner.length < free.length) flags.push("at-bound");
  if (params.guess + params.slip >= 1) flags.push("degenerate");
  if (!peak.converged) flags.push("not-converged");
  return {
    skill,
    ...params,
    ...tally,
    logLikelihood: peak.logLikelihood,
    parameters: free.length,
    se: byParam(PARAM_NAMES.map((_, i) => errors?.[inner.indexOf(i)] ?? null)),
    flags,
  };
}
