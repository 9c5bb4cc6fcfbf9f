import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import type { LearningCurvePoint, TutorLogOptions } from "../../data/responses/types.ts";
import type { Cell, Data } from "../../data/table/types.ts";
import type { SkillVerdict } from "../../model/mastery.ts";

/**
 * How to read a log whose skills may come from a separate table.
 *
 * @remarks
 * An item that `skillModel` leaves out is an error, unless `missing` is "drop" or the log gives it no skill either.
 * Where items repeat or are absent, the table's other columns are matched with the log's columns of the same name,
 * and `startSkill` with its skill column. The `best.skillModel` of `lfa` uses these when a factor or skill varies
 * within an item.
 */
export interface SkillLogOptions extends TutorLogOptions {
  /**
   * A table with `item` and `skill` columns, used in place of the log's skill column. An item may have
   * several skills, in one cell or on several rows. Default: none.
   */
  readonly skillModel?: Data;
}

export type AfmPenalty = "datashop" | "none";

export interface AfmModelOptions extends SkillLogOptions {
  /**
   * "datashop" subtracts half the sum of squared abilities and keeps slopes at or above zero.
   * "none" is plain logistic regression, with one student fixed at zero. Default "datashop".
   */
  readonly penalty?: AfmPenalty;
  /** Gives each skill a ceiling below 1 on its probability of success. Default false. */
  readonly slip?: boolean;
}

export interface AfmOptions extends AfmModelOptions, ProgressOptions {
  /** The band in which a skill's final probability should lie, for the verdicts. Default [0.8, 0.9]. */
  readonly target?: readonly [enough: number, mastered: number];
}

/** How much a skill was practiced, and how well students did by the model's predictions. */
export interface SkillProgress {
  readonly answers: number;
  readonly students: number;
  /** Answers per student who met the skill. */
  readonly meanOpportunities: number;
  /** The mean probability of success at each student's first opportunity. */
  readonly initialProbability: number;
  /** The same over all opportunities. */
  readonly meanProbability: number;
  /** The same at each student's last opportunity. */
  readonly finalProbability: number;
  readonly curve: readonly LearningCurvePoint[];
}

/** A null coefficient is one that the log cannot determine; it counts as zero in predictions. */
export interface SkillEstimates {
  /** The logit of success at the first opportunity, for an ability of zero. */
  readonly intercept: number | null;
  /** The logit gained per opportunity. */
  readonly slope: number | null;
  /** Null where the estimate is not unique or not finite; a note says which. */
  readonly interceptSe: number | null;
  readonly slopeSe: number | null;
  /** The chance of a wrong answer that no practice removes. Zero without `slip`. */
  readonly slip: number;
}

export interface SkillAdvice {
  readonly verdict: SkillVerdict;
  /** Opportunities per student to add (positive) or cut (negative). Null where practice is no known remedy. */
  readonly practiceChange: number | null;
}

export interface AfmSkill extends SkillEstimates, SkillProgress, SkillAdvice {
  readonly skill: string;
}

export interface StudentAbility {
  readonly student: string;
  /** In logits. */
  readonly ability: number;
  /** Zero for a student fixed as the reference; null where the ability has no finite estimate. */
  readonly se: number | null;
  readonly answers: number;
}

export interface FitCriteria {
  /** The plain log-likelihood at the estimates. */
  readonly logLikelihood: number;
  /** The log-likelihood less the penalty. DataShop labels this "Log Likelihood". */
  readonly objective: number;
  readonly parameters: number;
  /** From `objective`, as in DataShop. Lower is better. */
  readonly aic: number;
  readonly bic: number;
}

/** What a model remembers of how its log was read, so that predictions read another the same way. */
export interface SavedReading extends TutorLogOptions {
  readonly skillModel?: readonly Readonly<Record<string, Cell>>[];
}

/** Format 2 is a model from `withoutStudents`, whose `students` is empty. */
export interface StudentsKept {
  readonly version: 1 | 2;
  /** In format 2, how many students it was fitted to. */
  readonly removedStudents?: number;
}

/** A fitted additive factors model. */
export interface Afm extends FitCriteria, StudentsKept {
  readonly kind: "afm";
  readonly penalty: AfmPenalty;
  readonly students: readonly StudentAbility[];
  readonly skills: readonly AfmSkill[];
  /** The ability assumed for a student whom the model has not seen. */
  readonly newStudentAbility: number;
  /** The mean absolute deviation between answers and their fitted probabilities. */
  readonly mad: number;
  readonly rmse: number;
  /** The number of answers used. */
  readonly rows: number;
  readonly target: readonly [enough: number, mastered: number];
  readonly reading: SavedReading;
  readonly notes: readonly Note[];
}
