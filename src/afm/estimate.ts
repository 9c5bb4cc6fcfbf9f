import { checkChoice, checkFlag } from "../core/options.ts";
import type { Dependency } from "../numeric/cholesky.ts";
import type { ArrowLikelihood } from "../numeric/sparse-arrow.ts";
import {
  createRestraints,
  maximizeSparse,
  type Restraints,
  type SparseFit,
} from "../numeric/sparse-newton.ts";
import { findAliased } from "../numeric/sparse-precision.ts";
import { rowLikelihood } from "../numeric/sparse-rows.ts";
import { quantile } from "../numeric/summary.ts";
import { afmDesign } from "./design.ts";
import { overlapLikelihood, runLikelihood } from "./likelihood.ts";
import { type Answers, createPractice, hasOneSkillEach, type Practice } from "./practice.ts";
import { createSkillFitter, guessAbilities } from "./start.ts";
import type { AfmModelOptions, AfmPenalty, FitCriteria } from "./types.ts";

/** A normal prior with a standard deviation of 2 logits: a skill that never slips has no finite ceiling. */
const CEILING_RIDGE = 0.25;
/** One of 10 logits for the rest: once any error can pass for a slip, coefficients readily run off. */
const SLIPPING_RIDGE = 0.01;

export interface AfmSettings {
  readonly penalty: AfmPenalty;
  readonly slip: boolean;
}

export function resolveSettings({ penalty = "datashop", slip = false }: AfmModelOptions): AfmSettings {
  return { penalty: checkChoice("penalty", penalty, ["datashop", "none"]), slip: checkFlag("slip", slip) };
}

/** Part of the answers. Opportunities are still counted on all of them. */
export interface Training {
  readonly used: Uint8Array;
  /** Whether each student is wholly in or out. */
  readonly byStudent: boolean;
}

export interface AfmProblem {
  readonly likelihood: ArrowLikelihood;
  readonly restraints: Restraints;
  /** The skills' answers where the likelihood sums over runs; otherwise null. */
  readonly runs: readonly Practice[] | null;
  /** The student fixed at zero, or -1. */
  readonly reference: number;
  /** Columns pinned at zero because others determine them. */
  readonly aliased: readonly Dependency[];
  readonly parameters: number;
}

/** Per student: 1 if some answer in use is wrong, plus 2 if some is right. */
function findOutcomesSeen({ student, correct, studentNames }: Answers, used?: Uint8Array): Uint8Array {
  const seen = new Uint8Array(studentNames.length);
  for (let answer = 0; answer < student.length; answer++) {
    if (!used || used[answer]) seen[student[answer]] |= 1 << correct[answer];
  }
  return seen;
}

const BOTH_OUTCOMES = 3;

/** The first student with a finite ability, against whom the others are measured. */
export function chooseReference(answers: Answers, used?: Uint8Array): number {
  const seen = findOutcomesSeen(answers, used);
  return seen.includes(BOTH_OUTCOMES)
    ? seen.indexOf(BOTH_OUTCOMES)
    : seen.findIndex((outcomes) => outcomes > 0);
}

/** Zero is the penalty's center. Without a penalty it is just one student's level, so the median serves. */
export function typicalAbility(
  answers: Answers,
  abilities: Float64Array,
  penalty: AfmPenalty,
  used?: Uint8Array,
) {
  if (penalty === "datashop") return 0;
  const seen = findOutcomesSeen(answers, used);
  const finite = abilities.filter((_, student) => seen[student] === BOTH_OUTCOMES);
  return finite.length > 0 ? quantile(finite, 0.5) : 0;
}

function selectRuns(answers: Answers, practices: readonly Practice[], training?: Training) {
  if (!hasOneSkillEach(answers, practices)) return null;
  if (!training) return practices;
  if (!training.byStudent) return null;
  const isUsed = (answer: number) => training.used[answer] === 1;
  return practices.map((practice) => createPractice(answers, practice.answers.filter(isUsed)));
}

/**
 * Pins what the answers cannot determine. Abilities need a reference student when the intercepts can absorb
 * a shift in all of them. Where steps differ in their number of skills they may not, and fixing a student
 * would then change the fit.
 */
function pinUnidentified(
  likelihood: ArrowLikelihood,
  restraints: Restraints,
  student: number,
  surelyShifts: boolean,
) {
  const position = likelihood.arrow.columns + student;
  const withoutReference = surelyShifts ? null : findAliased(likelihood, restraints);
  restraints.pinned[position] = 1;
  const aliased = findAliased(likelihood, restraints);
  const shifts = withoutReference === null || aliased.length < withoutReference.length;
  restraints.pinned[position] = shifts ? 1 : 0;
  for (const { column } of aliased) restraints.pinned[column] = 1;
  return { reference: shifts ? student : -1, aliased };
}

function chooseLikelihood(
  answers: Answers,
  practices: readonly Practice[],
  slip: boolean,
  training?: Training,
) {
  if (slip)
    return {
      runs: null,
      likelihood: rowLikelihood(afmDesign(answers, practices, slip), answers.correct, training?.used),
    };
  const runs = selectRuns(answers, practices, training);
  const likelihood = runs
    ? runLikelihood(runs, answers.studentNames.length)
    : overlapLikelihood(answers, practices, training?.used);
  return { runs, likelihood };
}

export function poseAfm(
  answers: Answers,
  practices: readonly Practice[],
  { penalty, slip }: AfmSettings,
  training?: Training,
): AfmProblem {
  const { likelihood, runs } = chooseLikelihood(answers, practices, slip, training);
  const { columns, groups } = likelihood.arrow;
  const restraints = createRestraints(columns + groups);
  const { ridge, nonNegative } = restraints;
  ridge.fill(CEILING_RIDGE, 2 * practices.length, columns);
  if (penalty === "datashop") {
    ridge.fill(1, columns);
    for (let skill = 0; skill < practices.length; skill++) nonNegative[2 * skill + 1] = 1;
  }
  const { reference, aliased } =
    penalty === "none"
      ? pinUnidentified(
          likelihood,
          restraints,
          chooseReference(answers, training?.used),
          hasOneSkillEach(answers, practices),
        )
      : { reference: -1, aliased: [] };
  if (slip) ridge.set(ridge.map((value) => value || SLIPPING_RIDGE));
  const parameters = columns + groups - aliased.length - (reference < 0 ? 0 : 1);
  return { likelihood, restraints, runs, reference, aliased, parameters };
}

/** The collinear columns. DataShop's convention pins and discounts none, so only a report needs them found. */
export function listAliased(
  problem: AfmProblem,
  answers: Answers,
  practices: readonly Practice[],
  penalty: AfmPenalty,
) {
  if (penalty === "none" || hasOneSkillEach(answers, practices)) return problem.aliased;
  const { likelihood, restraints } = problem;
  return findAliased(likelihood, {
    ...restraints,
    ridge: restraints.ridge.slice().fill(0, 0, 2 * practices.length),
  });
}

function startFromRuns({ likelihood, restraints, reference }: AfmProblem, runs: readonly Practice[]) {
  const { columns, groups } = likelihood.arrow;
  const guesses = guessAbilities(runs, groups);
  const abilities = reference < 0 ? guesses : guesses.map((guess) => guess - guesses[reference]);
  const fitSkill = createSkillFitter(abilities, reference < 0);
  const start = new Float64Array(columns + groups);
  for (const [skill, practice] of runs.entries()) start.set(fitSkill(practice).coefficients, 2 * skill);
  start.set(abilities, columns);
  for (let j = 0; j < columns; j++) if (restraints.pinned[j]) start[j] = 0;
  return start;
}

/** Fits the model from the answers alone, so that a coefficient which they never touch stays at zero. */
export function solveAfm(problem: AfmProblem): SparseFit {
  const { likelihood, restraints, runs } = problem;
  const start = runs ? startFromRuns(problem, runs) : new Float64Array(restraints.ridge.length);
  return maximizeSparse(likelihood, restraints, start);
}

export function criteriaOf(
  { logLikelihood, objective }: SparseFit,
  parameters: number,
  rows: number,
): FitCriteria {
  const aic = 2 * parameters - 2 * objective;
  return { logLikelihood, objective, parameters, aic, bic: parameters * Math.log(rows) - 2 * objective };
}
