// The options of an item response model, and the model that users save.

import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import type { ItemLogOptions } from "../../data/responses/scores.ts";
import type { Key } from "../../data/table/types.ts";
import type { Flagged } from "./flags.ts";

/**
 * - `"2pl"`: P(1) = logistic(aθ + d).
 * - `"3pl"`: P(1) = g + (1 - g) logistic(aθ + d).
 * - `"graded"`: P(level k or above) = logistic(aθ + dₖ).
 * - `"partialCredit"`: P(level k) is proportional to exp(kaθ + dₖ), with d₀ = 0 (Muraki's generalized model).
 * - `"rasch"`: the same with a = 1, and the variance of θ estimated. It takes any scores.
 */
export type IrtModelName = "rasch" | "2pl" | "3pl" | "graded" | "partialCredit";

type MeanAndSd = readonly [mean: number, sd: number];

/** Priors for every item. One that is left out keeps its default. */
export interface IrtPriors {
  readonly a?: { readonly normal: MeanAndSd } | { readonly logNormal: MeanAndSd };
  readonly d?: { readonly normal: MeanAndSd };
  readonly logitG?: { readonly normal: MeanAndSd };
}

export interface IrtOptions extends ItemLogOptions, ProgressOptions {
  /** Default "2pl". */
  readonly model?: IrtModelName;
  /**
   * By default a ~ N(1, 1²) and d ~ N(0, 3²), with their variances growing in proportion to an item's answers past
   * 200; logit g ~ N(-1.4, 0.7²); and in a Rasch model ln SD(θ) ~ N(0, 1). They leave the scale's origin and unit
   * to the students. "none" gives maximum likelihood.
   */
  readonly priors?: "none" | IrtPriors;
  /** Declares that groups with no item in common were formed at random, so that they are equally able. Default false. */
  readonly equivalentGroups?: boolean;
}

/** All that is needed to draw an item's curves, or to score an answer. */
export interface ItemCurve {
  /** The slope, or discrimination. */
  readonly a: number;
  /** An intercept for each level above the lowest. */
  readonly d: readonly number[];
  /** In a 3PL model, the log odds of guessing right. */
  readonly logitG?: number;
  /** The score of each level, rising. */
  readonly scores: readonly number[];
}

export interface IrtItem extends ItemCurve, Flagged {
  readonly item: string;
  /** The ability at which the curve is steepest, -d / a; with several levels, the mean of `thresholds`. */
  readonly difficulty: number;
  /** The difficulty of reaching each level (graded), or of each step (partial credit). */
  readonly thresholds: readonly number[];
  /** In a 3PL model, the chance of guessing right. */
  readonly guess?: number;
  /** Null if the information is singular. `a` is null where it is fixed. */
  readonly se: {
    readonly a: number | null;
    readonly d: readonly number[];
    readonly logitG?: number;
    readonly difficulty: number;
  } | null;
  readonly answers: number;
  readonly mean: number;
  /** Item fit: the root mean square gap between the observed and the fitted curve, as a share of the item's range. */
  readonly rmsd: number;
}

export interface IrtModel {
  readonly kind: "irt";
  readonly version: 1;
  readonly model: IrtModelName;
  readonly items: readonly IrtItem[];
  /** One curve fitted to the answers to all items that have the commonest levels. It stands in for a new item. */
  readonly pooled: ItemCurve;
  /** Of ability, whose mean is 0. It is 1 except in a Rasch model. */
  readonly variance: number;
  readonly varianceSe: number | null;
  /** Abilities are integrated from minus this to this. */
  readonly abilityLimit: number;
  /** Marginal, without the priors. */
  readonly logLikelihood: number;
  readonly logPrior: number;
  readonly parameters: number;
  readonly aic: number;
  readonly bic: number;
  /** How many students have an answer. */
  readonly students: number;
  readonly answers: number;
  /** var(ability) / (var(ability) + mean(se²)) over those students. */
  readonly reliability: number;
  /** The root mean square of their standard errors. */
  readonly typicalSe: number;
  /** The sum of their posteriors, as the share of students around each ability. */
  readonly distribution: readonly { readonly ability: number; readonly share: number }[];
  /**
   * "full" inverts the whole observed information. Past 1,500 parameters, "byItem" inverts each item's own block of
   * it, and adds the uncertainty of the scale's origin and unit.
   */
  readonly errors: "full" | "byItem" | null;
  readonly converged: boolean;
  /** How the fit read its answers, which `scoreIrt` and a tutor repeat. */
  readonly columns: Pick<
    ItemLogOptions,
    "answerCodes" | "blanks" | "key" | "choice" | "order" | "time" | "attempt"
  > & {
    readonly student: Key;
    readonly item: string;
    readonly score: string;
  };
  readonly notes: readonly Note[];
}
