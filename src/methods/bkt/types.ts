import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import type { Seed } from "../../core/random.ts";
import type { TimeScale as LogTimeScale, TutorLogOptions } from "../../data/responses/types.ts";
import type { Coding } from "../../model/frame.ts";

export interface BktParams {
  /** P(known) before the first answer. */
  readonly prior: number;
  /** P(unknown becomes known) after each answer. */
  readonly learn: number;
  /** P(right | unknown). */
  readonly guess: number;
  /** P(wrong | known). */
  readonly slip: number;
  /** P(known becomes unknown) after each answer. Default 0. */
  readonly forget?: number;
}

export type BktParamName = keyof BktParams;

/**
 * What the time since a student's last answer on a skill does, in all skills alike. A gap's *lapse* is
 * ln(1 + (gap - grace) / scale), or 0 within the grace, so that both effects follow a power law.
 */
export interface BktDecay {
  /** "dates" count in milliseconds, and "numbers" in the unit of the log's own time column. */
  readonly times: LogTimeScale;
  readonly grace: number;
  readonly scale: number;
  /** A gap longer than this, about the longest that the fitted log had, counts as this long. */
  readonly longest: number;
  /** P(known) is multiplied by exp(-forgetting x lapse), and the loss lasts until the skill is learned again. */
  readonly forgetting: number;
  /** The log-odds of the next answer alone, whether the skill is known or not, move by warmth - rust x lapse. */
  readonly warmth: number;
  readonly rust: number;
}

/** The columns that a model reads. A fitted model remembers them for `predictBkt`. */
export interface BktColumns extends TutorLogOptions {
  /** A column, such as the item or its template, each of whose levels gets its own guess and slip. */
  readonly guessSlipBy?: string;
  /** A column, such as the kind of resource, each of whose levels gets its own learning rate. */
  readonly learnBy?: string;
  /**
   * A column, such as the class, each of whose levels gets its own prior per skill. The student column
   * instead gives each student one shift of the prior's log-odds, shared by all skills.
   */
  readonly priorBy?: string;
}

export interface BktOptions extends BktColumns, ProgressOptions {
  /** Guess stays below this. Default 0.5. */
  readonly maxGuess?: number;
  /** Slip stays below this. Default 0.5. Bounds that sum to more than 1 permit degenerate fits. */
  readonly maxSlip?: number;
  /** Also fit a forgetting rate. Default false. */
  readonly forget?: boolean;
  /**
   * Whether to fit forgetting by the time between answers. By default it is fitted where the log has times and
   * answers get clearly worse after longer gaps, but not with `shrinkage: 0`, which gives the textbook model.
   */
  readonly decay?: boolean;
  /** Parameters to hold at given values in every skill. */
  readonly fixed?: Partial<BktParams>;
  /** The same for single skills, by name; these outrank `fixed`. */
  readonly fixedBySkill?: Readonly<Record<string, Partial<BktParams>>>;
  /** Shrinks each parameter toward a fit of all skills pooled, with the weight of this many observations. Default 5. */
  readonly shrinkage?: number;
  /** The same, from each level of `guessSlipBy`, `learnBy` or `priorBy` toward its skill. Default 5. */
  readonly levelShrinkage?: number;
  /** Starting points per skill, at most 10,000. By default from 6 to 40: more where they reach different local maxima. */
  readonly starts?: number;
  /** Default 0. It moves the starting points. */
  readonly seed?: Seed;
  /** Fit only these skills; `mergeBkt` joins such parts. Default all. */
  readonly skills?: readonly string[];
  /**
   * For data that lists distinct sequences in place of single answers: the column of text such as "0110".
   * Default "answers", where the data has that column and no `correct` column.
   */
  readonly answers?: string;
  /** With `answers`, the column that says how many students gave each sequence. Default "count". */
  readonly count?: string;
}

/**
 * Why a skill's parameters should not be taken at face value. Each flag in use has a note.
 *
 * @remarks
 * - `"one-answer-each"`: no student answered twice. Without shrinkage, `learn` is set to its lower bound.
 * - `"all-right"`, `"all-wrong"`: the answers never vary.
 * - `"few-students"`: fewer than 10.
 * - `"not-identified"`: other values fit as well.
 * - `"at-bound"`: a parameter is at the edge of its range.
 * - `"degenerate"`: guess + slip is 1 or more.
 * - `"not-converged"`: the search ran out of steps.
 */
export type BktFlag =
  | "one-answer-each"
  | "all-right"
  | "all-wrong"
  | "few-students"
  | "not-identified"
  | "at-bound"
  | "degenerate"
  | "not-converged";

export interface BktSkill extends Required<BktParams> {
  readonly skill: string;
  readonly answers: number;
  readonly rightAnswers: number;
  readonly students: number;
  /** Without any shrinkage penalty. */
  readonly logLikelihood: number;
  /** How many values were estimated. */
  readonly parameters: number;
  /** Standard errors from the observed information; null if fixed, at a bound or not identified. */
  readonly se: Readonly<Record<BktParamName, number | null>>;
  readonly flags: readonly BktFlag[];
  /** Values by level of `priorBy`, `learnBy` and `guessSlipBy`. A level that is not listed has the skill's value. */
  readonly levels?: Readonly<Partial<Record<BktParamName, Readonly<Record<string, number>>>>>;
}

/** What both kinds of model have. */
interface BktModelBase {
  /** 2 for a model with `decay`, which a reader of version 1 would ignore. */
  readonly version: 1 | 2;
  /** Sorted by name. */
  readonly skills: readonly BktSkill[];
  /** Fitted after the skills, whose rates and log-likelihoods are those without it. */
  readonly decay?: BktDecay;
  /** Present where the fitted log counts its attempts from 0. */
  readonly firstAttempt?: 0;
  readonly logLikelihood: number;
  /** The answers used; one with two skills counts twice. */
  readonly rows: number;
  readonly notes: readonly Note[];
}

export interface BktModel extends BktModelBase {
  readonly kind: "bkt";
  readonly columns: BktColumns;
  readonly parameters: number;
  /** Null for a model from `createBkt`, which has seen no data. */
  readonly aic: number | null;
  readonly bic: number | null;
  /** Where `priorBy` is the student column: what each student adds to the log-odds of every prior. */
  readonly studentShifts?: Readonly<Record<string, number>>;
}

/** What a log records about an action besides its outcome. */
export interface ActionColumns {
  /** The column of response times, in any one unit. A missing or negative cell counts as not recorded. */
  readonly duration?: string;
  /** The column that counts the hints asked for. A missing cell counts as not recorded. */
  readonly hints?: string;
  /** Further columns about the action, such as its kind: numbers or categories. */
  readonly features?: readonly string[];
}

export interface ContextualBktOptions
  extends Omit<BktOptions, "skills" | "answers" | "count">,
    ActionColumns {
  /**
   * What guess and slip are learned from. "weighted" (default): the answers, weighted by P(unknown) or P(known).
   * "published": the labels of Baker, Corbett and Aleven, as 0 for the other outcome; it predicts worse.
   */
  readonly form?: "weighted" | "published";
}

/** A linear function of some terms, in log-odds. */
export interface BktRegression {
  readonly intercept: number;
  /** One per term. */
  readonly slopes: readonly number[];
}

/** The mean and standard deviation of ln(duration + the model's `timeOffset`). */
export interface TimeScale {
  readonly mean: number;
  readonly sd: number;
}

export interface ContextualBktSkill extends BktSkill {
  readonly time: TimeScale;
}

export interface ContextualBktModel extends BktModelBase {
  readonly kind: "contextualBkt";
  /** The standard fit on which the regressions build, with its own log-likelihoods. */
  readonly skills: readonly ContextualBktSkill[];
  readonly standardLogLikelihood: number;
  readonly columns: BktColumns & ActionColumns;
  readonly form: "weighted" | "published";
  readonly studentShifts?: Readonly<Record<string, number>>;
  readonly codings: readonly Coding[];
  /** The mean of each coded feature, which stands in before a student has any history. */
  readonly featureMeans: readonly number[];
  /** A tenth of the median duration: it keeps a duration of 0 finite, whatever the unit. */
  readonly timeOffset: number;
  /** The most that an action's guess, its slip and their sum can be. */
  readonly limits: { readonly guess: number; readonly slip: number; readonly sum: number };
  /** What is known before an action. */
  readonly terms: readonly string[];
  readonly guess: BktRegression;
  readonly slip: BktRegression;
  /** What is known only after it. These update P(known), and never enter that action's prediction. */
  readonly actionTerms: readonly string[];
  /** The log-likelihood ratio for "known" that the action's terms add to a right and to a wrong answer. */
  readonly ifRight: BktRegression;
  readonly ifWrong: BktRegression;
}

/** A model from `fitBkt`, `createBkt` or `fitContextualBkt`. */
export type AnyBktModel = BktModel | ContextualBktModel;
