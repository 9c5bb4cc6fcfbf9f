import { maximizeSparse, type SparseFit } from "../numeric/sparse-newton.ts";
import { predictAnswers } from "./design.ts";
import { type AfmSettings, criteriaOf, poseAfm, solveAfm } from "./estimate.ts";
import { applyMove, type Move, type Skill } from "./lfa-moves.ts";
import type { AnswerSet, AnswerSets } from "./lfa-sets.ts";
import { type Answers, createPractice } from "./practice.ts";
import type { SkillLog } from "./read.ts";
import { createSkillFitter } from "./start.ts";
import type { FitCriteria } from "./types.ts";

/** The last step's gain is counted, so the error in a criterion is far below this. */
const TOLERANCE = 1e-4;

export interface ScoredModel {
  readonly skills: readonly Skill[];
  readonly coefficients: Float64Array;
  readonly criteria: FitCriteria;
}

/** Fits the models of a search, each from its parent's estimates. */
export class ModelScorer {
  readonly start: ScoredModel;
  private readonly answers: Answers;
  private readonly sets: AnswerSets;
  private readonly settings: AfmSettings;
  private readonly fitSkill: ReturnType<typeof createSkillFitter>;
  private readonly startPredictions: Float64Array;

  constructor({ answers, skillNames, practices }: SkillLog, sets: AnswerSets, settings: AfmSettings) {
    this.answers = answers;
    this.sets = sets;
    this.settings = settings;
    const skills = skillNames.map((name, k) => ({ name, set: sets.of(() => practices[k].answers) }));
    const problem = poseAfm(answers, practices, settings);
    const fit = solveAfm(problem);
    const { coefficients } = fit;
    this.start = { skills, coefficients, criteria: criteriaOf(fit, problem.parameters, answers.row.length) };
    const abilities = coefficients.subarray(problem.likelihood.arrow.columns);
    this.fitSkill = createSkillFitter(abilities, settings.penalty === "datashop");
    this.startPredictions = predictAnswers(answers, practices, coefficients, settings.slip);
  }

  /** Most sets that are only screened are never scored, so their answers are not kept. */
  private fitAlone(set: AnswerSet): SparseFit {
    set.alone ??= this.fitSkill(set.practice ?? createPractice(this.answers, set.list()));
    return set.alone;
  }

  /** The score test's gain from one more intercept on these answers, in the starting model. */
  private gainOfIntercept(set: AnswerSet): number {
    let residual = 0;
    let information = 1;
    for (const answer of this.sets.practiceOf(set).answers) {
      const p = this.startPredictions[answer];
      residual += this.answers.correct[answer] - p;
      information += p * (1 - p);
    }
    return residual ** 2 / information / 2;
  }

  /** Roughly the log-likelihood that a move gains, from the changed skills alone. */
  estimateGain({ skills }: ScoredModel, { removed, created }: Move): number {
    if (removed.length === 0) return this.gainOfIntercept(created[0].set);
    const total = (some: readonly Skill[]) =>
      some.reduce((sum, { set }) => sum + this.fitAlone(set).logLikelihood, 0);
    return total(created) - total(removed.map((position) => skills[position]));
  }

  /** The parent's estimates, with new skills starting from their lone fits, or from the skills that they replace. */
  private warmStart(parent: ScoredModel, { removed, created }: Move, useLoneFits: boolean): Float64Array {
    const kept = [...parent.skills.keys()].filter((position) => !removed.includes(position));
    const count = kept.length + created.length;
    const abilities = parent.coefficients.subarray(2 * parent.skills.length);
    const start = new Float64Array(2 * count + abilities.length);
    start.set(abilities, 2 * count);
    const inherit = (from: number, to: number) => {
      start[2 * to] = parent.coefficients[2 * from];
      start[2 * to + 1] = parent.coefficients[2 * from + 1];
    };
    kept.forEach(inherit);
    const [largest] = [...removed].sort((a, b) => parent.skills[b].set.size - parent.skills[a].set.size);
    for (const [index, { set }] of created.entries()) {
      if (useLoneFits) start.set(this.fitAlone(set).coefficients, 2 * (kept.length + index));
      else if (removed.length > 0) inherit(largest, kept.length + index);
    }
    return start;
  }

  score(parent: ScoredModel, move: Move): ScoredModel {
    const skills = applyMove(parent.skills, move);
    const problem = poseAfm(
      this.answers,
      skills.map(({ set }) => this.sets.practiceOf(set)),
      this.settings,
    );
    // With slipping the likelihood has several peaks, and a model must score the same as `fitAfm` gives it.
    const fit = this.settings.slip
      ? solveAfm(problem)
      : maximizeSparse(
          problem.likelihood,
          problem.restraints,
          this.warmStart(parent, move, problem.runs !== null),
          TOLERANCE,
        );
    return {
      skills,
      coefficients: fit.coefficients,
      criteria: criteriaOf(fit, problem.parameters, this.answers.row.length),
    };
  }
}
