import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import type { Family } from "../../model/glm.ts";
import type { JointTest } from "../../model/inference.ts";
import type { Term } from "../../model/terms.ts";
import type { Coefficient, RegressionEquation } from "../regression/types.ts";

type Matrix = readonly (readonly number[])[];

export interface MixedOptions extends ProgressOptions {
  /** `"binomial"` is for an outcome of 0 and 1, and `"poisson"` for counts. Default `"gaussian"`. */
  readonly family?: Family;
  /** Default `"reml"` for a linear model. The others are fitted by maximum likelihood, in Laplace's approximation. */
  readonly method?: "reml" | "ml";
  /** Coefficients, or whole terms such as a category, to test together for all being zero. */
  readonly joint?: readonly string[];
  /**
   * The column of students' ids, or `true` if each row is a different student. It must be complete. Without it any
   * group may be one student, so words and figures name none.
   */
  readonly student?: string | true;
  /** Default `"error"`. */
  readonly missing?: "error" | "drop";
}

/** One bracket of the formula, such as `(year | school)`. */
export interface RandomTerm {
  readonly group: string;
  readonly terms: readonly string[];
  readonly covariance: Matrix;
  /** Whether a variance is 0, or one of the terms follows from the others, as at a correlation of ±1. */
  readonly singular: boolean;
}

/** One way to group the rows, such as by school. Its lists have an entry for each level. */
export interface MixedGroup {
  readonly group: string;
  readonly levels: readonly string[];
  readonly rows: readonly number[];
  /** Null without the option `student`. */
  readonly students: readonly number[] | null;
  /** Its share of the variance that the coefficients leave, with a 95% interval unless that share is 0. */
  readonly icc: number;
  readonly iccInterval: readonly [number, number] | null;
  /** How far each level lies from the average, shrunken toward it. `groupEffects` gives these as a table. */
  readonly effects: readonly {
    readonly term: string;
    readonly estimates: readonly number[];
    readonly se: readonly number[];
  }[];
}

/** What a prediction needs of one of `groups`. Lists run over its terms, and last over its levels. */
export interface GroupEquation {
  readonly columns: readonly string[];
  /** Null is the intercept. */
  readonly terms: readonly (Term | null)[];
  /** Of a new group's effects. */
  readonly covariance: Matrix;
  /** How far each effect falls as each of the equation's slopes, and then its level, rises. */
  readonly shifts: readonly Matrix[];
  /** The covariances of its effects, for known coefficients, with those of its own level and of each that holds it. */
  readonly within: readonly {
    readonly group: number;
    /** The level that holds each of its own. Null for itself. */
    readonly levels: readonly number[] | null;
    readonly covariances: readonly Matrix[];
  }[];
}

export interface LikelihoodRatioTest {
  readonly statistic: number;
  readonly df: number;
  readonly pValue: number;
}

export interface MixedModel {
  readonly kind: "mixed";
  readonly version: 1;
  readonly formula: string;
  /** The left side of the formula. */
  readonly outcome: string;
  readonly family: Family;
  readonly method: "reml" | "ml";
  /** With Satterthwaite's degrees of freedom in a linear model. */
  readonly coefficients: readonly Coefficient[];
  /** Those that earlier ones determine. */
  readonly aliased: readonly string[];
  /** Those that rest on under five students. Words and figures withhold them. */
  readonly rare: readonly string[];
  readonly jointTest: JointTest | null;
  readonly random: readonly RandomTerm[];
  readonly groups: readonly MixedGroup[];
  /** Null unless the model is linear. */
  readonly residualVariance: number | null;
  /** The share of the variance left by the coefficients that lies between groups of any kind. */
  readonly icc: number;
  /** The share of all the variance that the coefficients explain (Nakagawa and Schielzeth's marginal R²). */
  readonly r2: number;
  /** Against the same coefficients with no random effect. */
  readonly groupTest: LikelihoodRatioTest;
  readonly singular: boolean;
  readonly rows: number;
  /** Null without the option `student`. */
  readonly students: number | null;
  /** The restricted one under REML. */
  readonly logLikelihood: number;
  readonly parameters: number;
  readonly aic: number;
  readonly bic: number;
  /** What the model says of the groups, in sentences that name none. */
  readonly findings: readonly string[];
  /** The outcome's mean and variance, by which fits to different rows are told apart. */
  readonly moments: readonly [number, number];
  readonly equation: RegressionEquation & { readonly groups: readonly GroupEquation[] };
  readonly notes: readonly Note[];
}
