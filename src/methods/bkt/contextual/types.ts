import type { Coding } from "../../../model/frame.ts";
import type { BktColumns, BktModel, BktModelBase, BktOptions, BktSkill } from "../types.ts";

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
  /** As in `fitBkt`, but the default is 5, because the regressions read the skills' rates on the log-odds scale. */
  readonly shrinkage?: number;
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
