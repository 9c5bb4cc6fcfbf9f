import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import type { StandardErrorType } from "../../model/covariance.ts";
import type { Coding } from "../../model/frame.ts";
import type { Family } from "../../model/glm.ts";
import type { Estimate, JointTest } from "../../model/inference.ts";
import type { Term } from "../../model/terms.ts";
import type { ModelVariable } from "./formula.ts";

export type RegressionErrorType = StandardErrorType | "cr1" | "cr2";

export interface RegressionOptions extends ProgressOptions {
  /** `"binomial"` is logistic regression, and `"poisson"` is for counts. Default `"gaussian"`. */
  readonly family?: Family;
  /** Columns, such as student or school, whose levels each get an intercept that is not reported. */
  readonly absorb?: readonly string[];
  /** A column of weights, as in R's `lm` and `glm`. With them, a binomial outcome may be a share of that many trials. */
  readonly weights?: string;
  /** A column of ids, such as classes, within which rows are not independent. */
  readonly cluster?: string;
  /**
   * Default `"hc3"`, or `"hc1"` with `absorb`. With `cluster`: `"cr2"`, or `"cr1"` if over 500 absorbed levels cross
   * the clusters.
   */
  readonly se?: RegressionErrorType;
  /** Whether a logistic model's coefficients are corrected for the bias that `absorb` gives them. Default: where it exceeds 0.3 standard errors. */
  readonly biasCorrection?: boolean;
  /** Coefficients, or whole terms such as a category, to test together for all being zero. */
  readonly joint?: readonly string[];
  /** Default `"error"`. */
  readonly missing?: "error" | "drop";
}

export interface Coefficient extends Estimate {
  /** Named as R names it: `"(Intercept)"`, `"sexM"`, `"ses:sexM"`. */
  readonly term: string;
}

/** What it takes to predict: level + Σ slope x (term - center) + absorbed effects + offsets. */
export interface RegressionEquation {
  readonly variables: readonly ModelVariable[];
  readonly offsets: readonly ModelVariable[];
  readonly codings: readonly Coding[];
  readonly terms: readonly Term[];
  readonly centers: readonly number[];
  readonly slopes: readonly number[];
  readonly level: number;
  /** Of the slopes and then the level. */
  readonly covariance: readonly (readonly number[])[];
  /** The terms that were left out, each as a function of those that stayed: their slopes, then a constant. */
  readonly aliases: readonly {
    readonly term: Term;
    readonly combination: readonly number[];
    /** The rows in which it does not follow were predicted perfectly. */
    readonly separates?: boolean;
  }[];
  readonly absorbed: readonly {
    readonly column: string;
    readonly levels: readonly string[];
    readonly effects: readonly number[];
  }[];
}

export interface Regression {
  readonly kind: "regression";
  readonly version: 1;
  readonly formula: string;
  /** The left side of the formula. */
  readonly outcome: string;
  readonly family: Family;
  /** The kind of standard error. */
  readonly se: RegressionErrorType;
  /** In log-odds for a binomial outcome, and in logs of the rate for a Poisson one. */
  readonly coefficients: readonly Coefficient[];
  /** Those that rest on one row or one cluster, and so have no robust error. */
  readonly withoutErrors: readonly { readonly term: string; readonly estimate: number }[];
  /** Those that earlier ones, or the absorbed columns, determine. */
  readonly aliased: readonly string[];
  /** Those with no finite estimate, such as that of a level in which everyone passes. */
  readonly separated: readonly string[];
  /** Those that rest on under five rows, such as that of a level of one. Words and figures withhold them. */
  readonly rare: readonly string[];
  readonly rows: number;
  /** The column of weights. */
  readonly weights: string | null;
  readonly clusters: number | null;
  readonly dfResidual: number;
  readonly jointTest: JointTest | null;
  /** Null for a Poisson outcome that is no count, or a binomial one that is no share of whole trials. */
  readonly logLikelihood: number | null;
  readonly aic: number | null;
  /** In a linear model, the residual and total sums of squares. */
  readonly deviance: number;
  readonly nullDeviance: number;
  /** For a linear model: the residual standard deviation, R², and R² within the absorbed levels. */
  readonly sigma: number | null;
  readonly r2: number | null;
  readonly r2Within: number | null;
  readonly equation: RegressionEquation;
  readonly notes: readonly Note[];
}
