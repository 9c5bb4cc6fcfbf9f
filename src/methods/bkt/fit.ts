import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { checkNames, checkOptions, checkText } from "../../core/options.ts";
import { reportProgress } from "../../core/progress.ts";
import { createRandom } from "../../core/random.ts";
import { quote } from "../../core/wording.ts";
import { readResponses } from "../../data/responses/read.ts";
import type { Responses } from "../../data/responses/types.ts";
import { hasColumn } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { cholesky, choleskyInverse, submatrix } from "../../numeric/linalg/cholesky.ts";
import { clamp } from "../../numeric/summary.ts";
import { findPeakWithForgetting } from "./fitting/forgetting.ts";
import { fitLevels } from "./fitting/levels.ts";
import { type Climber, createClimber, findHighestPeak } from "./fitting/newton.ts";
import {
  FORGET,
  type Forest,
  forestOfCounts,
  forestOfLog,
  GUESS,
  LEARN,
  listSequences,
  PARAM_NAMES,
  type Peak,
  type Problem,
  type Pull,
  poolSequences,
  type Sequences,
  SLIP,
  tallySequences,
} from "./fitting/sequences.ts";
import { assembleModel, flagThinData } from "./flags.ts";
import {
  COLUMN_KEYS,
  FIT_KEYS,
  findBounds,
  hasStudentPriors,
  levelColumns,
  pickColumns,
  readSettings,
  type Settings,
} from "./options.ts";
import { takeStep, toLogOdds } from "./trace.ts";
import type { BktFlag, BktModel, BktOptions, BktParamName, BktParams, BktSkill } from "./types.ts";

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
function findPull(sequences: readonly Sequences[], settings: Settings, climber: Climber): Pull {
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
function fitSkill(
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

const LEVELS_NOTE: Note = {
  code: "no-standard-errors",
  message:
    "A fit by level has no standard errors, and its AIC and BIC count each shrunken value as a whole parameter.",
};

/** The numbers of the skills to fit. */
function chooseSkills(names: readonly string[], options: BktOptions): number[] {
  if (options.skills === undefined) return [...names.keys()];
  checkDistinct(checkNames("skills", options.skills), "the option skills");
  if (hasStudentPriors(options)) {
    throw new CausalError(
      "unsupported",
      "Priors per student join all skills, so leave out the option skills.",
    );
  }
  return options.skills.map((skill) => indexOfName(skill, names, "skill"));
}

function fitForest(forest: Forest, options: BktOptions, settings: Settings): BktSkill[] {
  const sequences = listSequences(forest);
  // The training students of a fold may never meet some skill.
  const chosen = chooseSkills(forest.skills, options).filter((skill) => sequences[skill].counts.length > 0);
  const climber = createClimber();
  const pull = findPull(sequences, settings, climber);
  const skills = chosen.map((skill, done) => {
    reportProgress(options, "skills", done, chosen.length);
    return fitSkill(forest.skills[skill], sequences[skill], settings, pull, climber);
  });
  reportProgress(options, "skills", chosen.length, chosen.length);
  return skills;
}

/** `fitBkt` for answers that have been read from `log`, whose other columns give any levels. */
export function fitResponses(responses: Responses, log: Data, options: BktOptions): BktModel {
  const settings = readSettings(options, responses.skills);
  const bases = fitForest(forestOfLog(responses), options, settings);
  const columns = pickColumns(options, COLUMN_KEYS);
  if (levelColumns(options).length === 0) return assembleModel(bases, columns, responses.notes);
  const onSkill = (done: number) => reportProgress(options, "levels", done, bases.length);
  const { skills, studentShifts } = fitLevels(bases, responses, log, columns, settings, onSkill);
  return assembleModel(skills, columns, [...responses.notes, LEVELS_NOTE], studentShifts);
}

function fitCounts(data: Data, options: BktOptions): BktModel {
  if (levelColumns(options).length > 0) {
    throw new CausalError(
      "unsupported",
      "priorBy, learnBy and guessSlipBy need a log of single answers, not sequences with counts.",
    );
  }
  const name = (role: "skill" | "answers" | "count") => checkText(role, options[role] ?? role);
  const forest = forestOfCounts(data, {
    skill: name("skill"),
    answers: name("answers"),
    count: name("count"),
  });
  const skills = fitForest(forest, options, readSettings(options, forest.skills));
  return assembleModel(skills, pickColumns(options, COLUMN_KEYS), []);
}

/**
 * Fits Bayesian knowledge tracing to every skill of a log, by bounded maximum likelihood from several starts.
 * An answer with several skills counts in full for each. A skill with unusable data is fitted and flagged.
 *
 * @param log - One row per answer; or one row per distinct sequence, with columns skill, answers and count.
 * @example
 * fitBkt(log, { student: "user_id", order: "order_id" }).skills; // [{ skill, prior, learn, guess, slip, ... }]
 */
export function fitBkt(log: Data, options: BktOptions = {}): BktModel {
  checkOptions("fitBkt", options, [...FIT_KEYS, "skills", "answers", "count"]);
  const looksCounted =
    options.correct === undefined && !hasColumn(log, "correct") && hasColumn(log, "answers");
  if (looksCounted || options.answers !== undefined || options.count !== undefined)
    return fitCounts(log, options);
  return fitResponses(readResponses(log, options, { complete: levelColumns(options) }), log, options);
}
