// Sets up the additive factors model as a penalized likelihood, and maximizes it.

import { aFlag, once, oneOf, optional } from "../../core/schema.ts";
import { maximizeLogistic, pinUnidentified } from "../../model/sparse-glm.ts";
import { logit } from "../../numeric/distributions/logit.ts";
import type { Dependency } from "../../numeric/linalg/cholesky.ts";
import {
  type Constraints,
  createConstraints,
  type Likelihood,
  type Maximum,
} from "../../numeric/optimize/maximize.ts";
import type { ArrowLikelihood } from "../../numeric/sparse/arrow.ts";
import { anyArrowLikelihood, listCells } from "../../numeric/sparse/large/likelihood.ts";
import { sumRows } from "../../numeric/sparse/rows.ts";
import { quantile, sum } from "../../numeric/summary.ts";
import {
  type Answers,
  afmDesign,
  countColumns,
  createPractice,
  hasOneSkillEach,
  type Practice,
} from "./design.ts";
import { type ArrowSums, listLoneCells, SkillSums, sumOverlaps, sumRuns } from "./likelihood.ts";
import { skillLogFields } from "./read.ts";
import type { AfmModelOptions, AfmPenalty, FitCriteria } from "./types.ts";

function smoothedShareRight(practice: Practice): number {
  return (sum(practice.rights) + 0.5) / (practice.answers.length + 1);
}

/** One Newton step for each ability, from a model that knows only each skill's share of right answers. */
function guessAbilities(practices: readonly Practice[], studentCount: number): Float64Array {
  const surplus = new Float64Array(studentCount);
  const information = new Float64Array(studentCount).fill(1);
  for (const practice of practices) {
    const { students, lengths, rights } = practice;
    const share = smoothedShareRight(practice);
    for (let run = 0; run < students.length; run++) {
      surplus[students[run]] += rights[run] - share * lengths[run];
      information[students[run]] += share * (1 - share) * lengths[run];
    }
  }
  for (let s = 0; s < studentCount; s++) surplus[s] /= information[s];
  return surplus;
}

/** The likelihood of one skill's intercept and slope, with the abilities in `sums` held fixed. */
function loneLikelihood(sums: SkillSums, practice: Practice): Likelihood {
  const gradient = new Float64Array(2);
  return {
    gradient,
    evaluate(coefficients) {
      sums.sum(practice, coefficients[0], coefficients[1]);
      gradient[0] = sums.interceptGradient;
      gradient[1] = sums.slopeGradient;
      return sums.logLikelihood;
    },
    solve(_ridge, held, ascent, step) {
      const first = sums.interceptCurvature + 1e-14;
      const multiplier = sums.crossCurvature / first;
      const second = sums.slopeCurvature * (1 + 1e-10) + 1e-14 - multiplier * sums.crossCurvature;
      step[1] = held[1] ? 0 : (ascent[1] - multiplier * ascent[0]) / second;
      step[0] = ascent[0] / first - multiplier * step[1];
    },
  };
}

/**
 * Fits skills one at a time, given the abilities. As a start for the joint fit, this spends the many steps
 * that a skill with no finite optimum needs on that skill's few answers alone.
 */
export function createSkillFitter(
  abilities: Float64Array,
  isBounded: boolean,
): (practice: Practice) => Maximum {
  const sums = new SkillSums(abilities.length);
  sums.setAbilities(abilities);
  const lower = Float64Array.of(-Infinity, isBounded ? 0 : -Infinity);
  const options = { ...createConstraints(2, { lower }), tolerance: 1e-8 };
  return (practice) => {
    const start = Float64Array.of(logit(smoothedShareRight(practice)), 0);
    return maximizeLogistic(loneLikelihood(sums, practice), start, options);
  };
}

/** A normal prior with a standard deviation of 2 logits: a skill that never slips has no finite ceiling. */
const CEILING_RIDGE = 0.25;
/** One of 10 logits for the rest: once any error can pass for a slip, coefficients readily run off. */
const SLIPPING_RIDGE = 0.01;

export interface AfmSettings extends Required<Pick<AfmModelOptions, "penalty" | "slip">> {
  /** Called after every pass or so over the answers, for progress. */
  readonly onPass?: () => void;
}

export const afmModelFields = () => ({
  ...skillLogFields(),
  penalty: optional(oneOf("datashop", "none"), "datashop"),
  slip: optional(aFlag(), false),
});

/** Part of the answers. Opportunities are still counted on all of them. */
export interface Training {
  readonly used: Uint8Array;
  /** Whether each student is wholly in or out. */
  readonly byStudent: boolean;
}

export interface AfmProblem {
  readonly likelihood: ArrowLikelihood;
  readonly constraints: Constraints;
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

/** The practice of the students in training, where each is wholly in or out. */
export function practiceInTraining(answers: Answers, members: Int32Array, { used }: Training): Practice {
  const kept = new Int32Array(members.length);
  let size = 0;
  for (let at = 0; at < members.length; at++) if (used[members[at]]) kept[size++] = members[at];
  return createPractice(answers, kept.subarray(0, size));
}

function selectRuns(answers: Answers, practices: readonly Practice[], training?: Training) {
  if (!hasOneSkillEach(answers, practices)) return null;
  if (!training) return practices;
  if (!training.byStudent) return null;
  return practices.map((practice) => practiceInTraining(answers, practice.answers, training));
}

/** With more, Newton steps are quicker by iteration than by factoring. */
const MOST_DENSE_COLUMNS = 400;
/** A smaller fit is over too soon to report on its passes. */
const MOST_QUIET_ANSWERS = 20_000;

function sumAnswers(
  answers: Answers,
  practices: readonly Practice[],
  runs: readonly Practice[] | null,
  slip: boolean,
  used?: Uint8Array,
): ArrowSums {
  const isLarge = countColumns(practices.length, slip) > MOST_DENSE_COLUMNS;
  if (runs)
    return sumRuns(runs, answers.studentNames.length, isLarge ? listLoneCells(runs.length) : undefined);
  const design = once(() => afmDesign(answers, practices, slip));
  const cells = isLarge ? listCells(design()) : undefined;
  return slip
    ? sumRows(design(), answers.correct, used, cells)
    : sumOverlaps(answers, practices, used, cells);
}

export function poseAfm(
  answers: Answers,
  practices: readonly Practice[],
  { penalty, slip, onPass }: AfmSettings,
  training?: Training,
): AfmProblem {
  const runs = slip ? null : selectRuns(answers, practices, training);
  const { arrow, accumulate } = sumAnswers(answers, practices, runs, slip, training?.used);
  const isLong = arrow.cells !== undefined || answers.row.length > MOST_QUIET_ANSWERS;
  const likelihood = anyArrowLikelihood(arrow, accumulate, isLong ? onPass : undefined);
  const { columns, groups } = arrow;
  const constraints = createConstraints(columns + groups);
  const { ridge, lower } = constraints;
  ridge.fill(CEILING_RIDGE, 2 * practices.length, columns);
  if (penalty === "datashop") {
    ridge.fill(1, columns);
    for (let skill = 0; skill < practices.length; skill++) lower[2 * skill + 1] = 0;
  }
  // Where steps differ in their number of skills, the intercepts may not absorb a shift in all abilities.
  const { reference, aliased } =
    penalty === "none"
      ? pinUnidentified(
          likelihood,
          constraints,
          chooseReference(answers, training?.used),
          hasOneSkillEach(answers, practices),
        )
      : { reference: -1, aliased: [] };
  if (slip) ridge.set(ridge.map((value) => value || SLIPPING_RIDGE));
  const parameters = columns + groups - aliased.length - (reference < 0 ? 0 : 1);
  return { likelihood, constraints, runs, reference, aliased, parameters };
}

/** Whether each skill is some answer's only one at two different opportunities, which determines both its columns. */
function findSelfEvident(answers: Answers, practices: readonly Practice[]): boolean[] {
  const skillCounts = new Int32Array(answers.row.length);
  for (const practice of practices) for (const answer of practice.answers) skillCounts[answer]++;
  return practices.map(({ answers: own, lengths }) => {
    for (let run = 0, at = 0, seen = -1; run < lengths.length; run++) {
      for (let opportunity = 0; opportunity < lengths[run]; opportunity++) {
        if (skillCounts[own[at++]] > 1) continue;
        if (seen >= 0 && seen !== opportunity) return true;
        seen = opportunity;
      }
    }
    return false;
  });
}

/** The collinear columns. DataShop's convention pins and discounts none, so only a report needs them found. */
export function listAliased(
  problem: AfmProblem,
  answers: Answers,
  practices: readonly Practice[],
  penalty: AfmPenalty,
) {
  if (penalty === "none" || hasOneSkillEach(answers, practices)) return problem.aliased;
  const { likelihood, constraints } = problem;
  const isEvident = findSelfEvident(answers, practices);
  if (!isEvident.includes(false)) return [];
  // A ridge takes a column out of the search.
  const ridge = constraints.ridge.map((value, j) => Number(isEvident[j >> 1] ?? value));
  return likelihood.findAliased({ ...constraints, ridge });
}

function startFromRuns({ likelihood, constraints, reference }: AfmProblem, runs: readonly Practice[]) {
  const { columns, groups } = likelihood.arrow;
  const guesses = guessAbilities(runs, groups);
  const abilities = reference < 0 ? guesses : guesses.map((guess) => guess - guesses[reference]);
  const fitSkill = createSkillFitter(abilities, reference < 0);
  const start = new Float64Array(columns + groups);
  for (const [skill, practice] of runs.entries()) start.set(fitSkill(practice).coefficients, 2 * skill);
  start.set(abilities, columns);
  for (let j = 0; j < columns; j++) if (constraints.pinned[j]) start[j] = 0;
  return start;
}

/** Fits the model from the answers alone, so that a coefficient which they never touch stays at zero. */
export function solveAfm(problem: AfmProblem): Maximum {
  const { likelihood, constraints, runs } = problem;
  const start = runs ? startFromRuns(problem, runs) : new Float64Array(constraints.ridge.length);
  return maximizeLogistic(likelihood, start, constraints);
}

export function informationCriteria(
  { logLikelihood, objective }: Maximum,
  parameters: number,
  rows: number,
): FitCriteria {
  const aic = 2 * parameters - 2 * objective;
  return { logLikelihood, objective, parameters, aic, bic: parameters * Math.log(rows) - 2 * objective };
}
