// `fitBkt`: each skill's estimates, with their standard errors and flags.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { reportProgress } from "../../core/progress.ts";
import { aNameList, aText, copyOptions, optional, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { countsFromZero, readResponses } from "../../data/responses/read.ts";
import type { Responses } from "../../data/responses/types.ts";
import { hasColumn } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { cholesky, choleskyInverse, submatrix } from "../../numeric/linalg/cholesky.ts";
import { clamp } from "../../numeric/summary.ts";
import { fitDecay } from "./fitting/decay.ts";
import { maximizeWithForgetting } from "./fitting/forgetting.ts";
import { fitLevels, readLevelLabels } from "./fitting/levels.ts";
import { type LocalMaximum, NO_SHRINKAGE, type Problem, type Shrinkage } from "./fitting/likelihood.ts";
import { createWorkspace, maximizeFromStarts, type Workspace } from "./fitting/newton.ts";
import {
  type Forest,
  forestOfCounts,
  forestOfLog,
  listSequences,
  poolSequences,
  type Sequences,
  tallySequences,
} from "./fitting/sequences.ts";
import { assembleModel, flagThinData } from "./flags.ts";
import {
  allowsDegenerate,
  byParam,
  columnFields,
  FORGET,
  findBounds,
  fitFields,
  fixedRates,
  GUESS,
  hasStudentPriors,
  LEARN,
  levelColumns,
  PARAM_NAMES,
  type Settings,
  SLIP,
  wantsDecay,
} from "./options.ts";
import type { BktFlag, BktModel, BktOptions, BktParams, BktSkill } from "./types.ts";

/** The search converges only this precisely along a ridge, so a smaller pivot of the information counts as zero. */
const RIDGE_TOLERANCE = 1e-5;
/** A standard error wider than the whole range says nothing. */
const WIDEST_ERROR = 1;
/** The center of the shrinkage needs no more answers than this. */
const AMPLE_POOL = 250_000;

function poseProblem(
  skill: string | null,
  sequences: Sequences,
  settings: Settings,
  shrinkage: Shrinkage,
): Problem {
  const tally = tallySequences(sequences);
  const { lower, upper } = findBounds(settings, fixedRates(settings, skill));
  if (tally.answers === tally.students && shrinkage.strength === 0) {
    // Nothing in the data would move these two from their starting values.
    upper[LEARN] = lower[LEARN];
    upper[FORGET] = lower[FORGET];
  }
  return { sequences, tally, lower, upper, shrinkage, keepsOrder: !allowsDegenerate(settings) };
}

function maximizeSkill(
  skill: string | null,
  problem: Problem,
  settings: Settings,
  workspace: Workspace,
): LocalMaximum {
  const maximum = maximizeFromStarts(problem, settings.starts, settings.seed, workspace);
  return fixedRates(settings, skill)[FORGET] === 0
    ? maximum
    : maximizeWithForgetting(problem, maximum, settings.starts, settings.seed);
}

/** The center of the shrinkage: one fit to the sequences of all skills, kept off the edges. */
function findShrinkage(sequences: readonly Sequences[], settings: Settings, workspace: Workspace): Shrinkage {
  if (settings.shrinkage === 0) return NO_SHRINKAGE;
  const problem = poseProblem(null, poolSequences(sequences, AMPLE_POOL), settings, NO_SHRINKAGE);
  const { point } = maximizeSkill(null, problem, { ...settings, starts: 4 }, workspace);
  return {
    center: PARAM_NAMES.map((_, i) => clamp(point[i] ?? 0, 0.01, 0.99)),
    strength: settings.shrinkage,
  };
}

/** Standard errors of the parameters `inner`, the others being held; null if the information is singular. */
function findErrors({ point, information }: LocalMaximum, inner: readonly number[]): number[] | null {
  const factor = cholesky(submatrix(information, point.length, inner), inner.length, RIDGE_TOLERANCE);
  if (!factor) return null;
  const covariance = choleskyInverse(factor, inner.length);
  const errors = inner.map((_, i) => Math.sqrt(covariance[i * inner.length + i]));
  return errors.every((error) => error < WIDEST_ERROR) ? errors : null;
}

/** Only parameters fixed at 0 or 1 can rule an answer out. */
function checkPossible(skill: string, params: Required<BktParams>, { answers, starts }: Sequences): void {
  const { prior, learn, guess, slip, forget } = params;
  for (let sequence = 0; sequence + 1 < starts.length; sequence++) {
    let mayKnow = prior > 0;
    let mayLack = prior < 1;
    for (let at = starts[sequence]; at < starts[sequence + 1]; at++) {
      const viaKnown: boolean = mayKnow && slip !== answers[at];
      const viaUnknown: boolean = mayLack && guess !== 1 - answers[at];
      mayKnow = (viaKnown && forget < 1) || (viaUnknown && learn > 0);
      mayLack = (viaKnown && forget > 0) || (viaUnknown && learn < 1);
      if (viaKnown || viaUnknown) continue;
      throw new CausalError(
        "zero-likelihood",
        `The fixed parameters make some answers on skill ${quote(skill)} impossible. Keep guess and slip off 0 and 1.`,
      );
    }
  }
}

/** Fits one skill. The result depends on no other skill, except through `shrinkage`. */
function fitSkill(
  skill: string,
  sequences: Sequences,
  settings: Settings,
  shrinkage: Shrinkage,
  workspace: Workspace,
): BktSkill {
  const problem = poseProblem(skill, sequences, settings, shrinkage);
  const { lower, upper, tally } = problem;
  const maximum = maximizeSkill(skill, problem, settings, workspace);
  const fixed = fixedRates(settings, skill);
  const params = byParam(fixed.map((value, i) => value ?? maximum.point[i]));
  if ([fixed[GUESS], fixed[SLIP]].some((value) => value === 0 || value === 1))
    checkPossible(skill, params, sequences);
  const free = [...maximum.point.keys()].filter((i) => lower[i] < upper[i]);
  const ceiling = (i: number) => upper[i] * (i === FORGET && problem.keepsOrder ? 1 - params.learn : 1);
  const inner = free.filter((i) => maximum.point[i] > lower[i] && maximum.point[i] < ceiling(i) - 1e-9);
  const flags: BktFlag[] = flagThinData(tally);
  const isRidge =
    shrinkage.strength === 0 && free.length > 1 && flags.some((flag) => flag !== "few-students");
  const errors = isRidge ? null : findErrors(maximum, inner);
  if (!errors) flags.push("not-identified");
  else if (inner.length < free.length) flags.push("at-bound");
  if (params.guess + params.slip >= 1) flags.push("degenerate");
  if (!maximum.converged) flags.push("not-converged");
  return {
    skill,
    ...params,
    ...tally,
    logLikelihood: maximum.logLikelihood,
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
  checkDistinct(options.skills, "the option skills");
  if (hasStudentPriors(options)) {
    throw new CausalError(
      "unsupported",
      "Priors per student join all skills, so leave out the option skills.",
    );
  }
  return options.skills.map((skill) => indexOfName(skill, names, "skill"));
}

function fitForest(forest: Forest, settings: Settings): BktSkill[] {
  for (const skill of Object.keys(settings.fixedBySkill)) indexOfName(skill, forest.skills, "skill");
  const sequences = listSequences(forest);
  // The training students of a fold may never meet some skill.
  const chosen = chooseSkills(forest.skills, settings).filter((skill) => sequences[skill].counts.length > 0);
  const workspace = createWorkspace();
  const shrinkage = findShrinkage(sequences, settings, workspace);
  const skills = chosen.map((skill, done) => {
    reportProgress(settings, "skills", done, chosen.length);
    return fitSkill(forest.skills[skill], sequences[skill], settings, shrinkage, workspace);
  });
  reportProgress(settings, "skills", chosen.length, chosen.length);
  return skills;
}

function refuseDecay(): never {
  throw new CausalError(
    "invalid-option",
    "decay needs breaks of varying length between answers. Name their column as time.",
  );
}

/** `fitBkt` for answers that have been read from `log`, whose other columns give any levels. */
export function fitResponses(responses: Responses, log: Data, options: Settings): BktModel {
  const times = wantsDecay(options) && responses.times;
  // The decay rests on all skills, and must be the same in every part of a fit.
  const bases = fitForest(forestOfLog(responses), times ? { ...options, skills: undefined } : options);
  const chosen = new Set(chooseSkills(responses.skills, options).map((skill) => responses.skills[skill]));
  const hasLevels = levelColumns(options).length > 0;
  const { skills, studentShifts } = hasLevels ? fitLevels(bases, responses, log, options) : { skills: bases };
  const decay = times
    ? fitDecay(skills, responses, times, readLevelLabels(log, options), options.decay === true)
    : undefined;
  if (options.decay && !decay) refuseDecay();
  return assembleModel(
    skills.filter(({ skill }) => chosen.has(skill)),
    copyOptions(options, columnFields()),
    hasLevels ? [...responses.notes, LEVELS_NOTE] : responses.notes,
    { studentShifts, decay, firstAttempt: countsFromZero(log, options, responses) ? 0 : undefined },
  );
}

function fitCounts(data: Data, options: Settings): BktModel {
  if (levelColumns(options).length > 0) {
    throw new CausalError(
      "unsupported",
      "priorBy, learnBy and guessSlipBy need a log of single answers, not sequences with counts.",
    );
  }
  if (options.decay) refuseDecay();
  const { skill = "skill", answers = "answers", count = "count" } = options;
  const skills = fitForest(forestOfCounts(data, { skill, answers, count }), options);
  return assembleModel(skills, copyOptions(options, columnFields()), []);
}

/**
 * Fits Bayesian knowledge tracing (BKT), which estimates from right and wrong answers whether a student knows a
 * skill.
 *
 * @remarks
 * Each skill is fitted by bounded maximum likelihood, shrunk toward a fit of all skills, with Newton steps from
 * several starts. A skill whose first 6 starts disagree gets 40, and with `forget` 8 more follow by default.
 * Estimates stay 1e-6 inside their bounds, and `se` includes the shrinkage. An answer with several skills counts in
 * full for each. A skill with unusable data is still fitted, and has `flags`.
 *
 * With `forget`, learn + forget is at most 1. Values by level are found by expectation maximization from the plain
 * fit, with forgetting held, and have no standard errors. An answer's level of `learnBy` governs the learning that
 * follows it. `studentShifts` have a standard normal penalty.
 *
 * Where the log has times, a score test decides on a `decay` (chi-square above 10). One decay serves all skills. It
 * is fitted after them, so their rates, `logLikelihood`, `aic` and `bic` are those without it.
 *
 * A fit without levels or decay needs only each skill's distinct sequences and their counts, as from `sequencesSql`,
 * and gives the same model from them.
 *
 * @param log - One row per answer; or one row per distinct sequence, with columns skill, answers and count.
 * @example
 * ```ts
 * const { skills } = fitBkt(log); // [{ skill, prior, learn, guess, slip, se, flags, ... }]
 * fitBkt([
 *   { skill: "fractions", answers: "0111", count: 40 },
 *   { skill: "fractions", answers: "1101", count: 25 },
 * ]);
 * ```
 */
export function fitBkt(log: Data, options: BktOptions = {}): BktModel {
  const settings = parseOptions("fitBkt", options, {
    ...fitFields(),
    skills: optional(aNameList()),
    answers: optional(aText()),
    count: optional(aText()),
  });
  const looksCounted =
    options.correct === undefined && !hasColumn(log, "correct") && hasColumn(log, "answers");
  if (looksCounted || options.answers !== undefined || options.count !== undefined)
    return fitCounts(log, settings);
  const needs = { complete: levelColumns(options), allowsRowPerSkill: true, times: wantsDecay(options) };
  return fitResponses(readResponses(log, options, needs), log, settings);
}
