import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import type { Seed } from "../../core/random.ts";
import type { Coding } from "../../model/frame.ts";
import type { BootstrapPartOptions } from "../../model/resample.ts";

/** Loading, regression, covariance, intercept, threshold, scale factor, or defined parameter. */
export type SemOperator = "=~" | "~" | "~~" | "~1" | "|" | "~*~" | ":=";

/** `"wlsmv"` is diagonally weighted least squares with robust errors and a scaled and shifted test. */
export type SemEstimator = "ml" | "mlm" | "mlr" | "wlsmv";

/** A kind of parameter that `groupEqual` can hold equal, named as in lavaan. */
export type SemGroupEquality =
  | "loadings"
  | "intercepts"
  | "means"
  | "thresholds"
  | "regressions"
  | "residuals"
  | "residual.covariances"
  | "lv.variances"
  | "lv.covariances";

export interface SemOptions extends ProgressOptions {
  /** Refuse missing cells (default), `"drop"` incomplete rows, or use full-information likelihood (`"ml"`). */
  readonly missing?: "error" | "drop" | "ml";
  /** Default `"ml"`, or `"wlsmv"` with `ordered`. */
  readonly estimator?: SemEstimator;
  /** Replicates for bootstrap errors and percentile intervals. Default 0: none. */
  readonly bootstrap?: number;
  /** The output of `bootstrapSemPart` for each part of the same bootstrap, which is then not run again. */
  readonly bootstrapParts?: readonly SemBootstrapPart[];
  /** Seeds the bootstrap. Default 0. */
  readonly seed?: Seed;
  /** The defaults of lavaan's `growth()`: intercepts fixed at 0, factor means free. Default false. */
  readonly growth?: boolean;
  /**
   * False adds none of `sem()`'s defaults, for text that was written for `lavaan()`: no loading is fixed, and a
   * variance or covariance that is not written is 0. Default true.
   */
  readonly defaults?: boolean;
  /** Scale factors by a variance of 1, not by their first loading. Default false. */
  readonly stdLv?: boolean;
  /** Fix the covariances among factors at 0. Default false. */
  readonly orthogonal?: boolean;
  /** Fix the moments of observed predictors at their sample values. Default true, unless they have gaps. */
  readonly fixedX?: boolean;
  /** Model the means. Implied by `~ 1`, `growth`, `group`, `cluster`, `ordered` and `missing: "ml"`. */
  readonly meanStructure?: boolean;
  /** The column that divides the rows into groups, each with its own parameters. */
  readonly group?: string;
  /** The groups to fit, in order. Default: all, in order of first appearance, as in lavaan. */
  readonly groupLabels?: readonly string[];
  /** Kinds of parameters held equal across groups. Default none. */
  readonly groupEqual?: readonly SemGroupEquality[];
  /** Exceptions to `groupEqual`, such as `"visual =~ x2"` or `"x3 ~ 1"`. A factor is scaled by its first loading that is no exception. */
  readonly groupPartial?: readonly string[];
  /** Columns that are ordered categories, or true for every dependent column. Default none. */
  readonly ordered?: readonly string[] | boolean;
  /** The column of classes or schools within which rows may be dependent. */
  readonly cluster?: string;
  /** Also return `modificationIndices`. Default false. */
  readonly modificationIndices?: boolean;
  /** Also return direct, indirect and total `effects`. Default false. */
  readonly effects?: boolean;
}

/** An estimate with its uncertainty. A fixed value has `se` 0, and no `z` or `pValue`. */
export interface SemEstimate {
  readonly estimate: number;
  readonly se: number;
  /** `estimate / se`. Under `cluster` it is a t statistic, which below 100 clusters uses the jackknife's error if that is larger. */
  readonly z: number | null;
  readonly pValue: number | null;
  /** 95%. */
  readonly interval: readonly [number, number];
  /** With every variable scaled to variance 1 (lavaan's `std.all`); null beside a negative variance. */
  readonly standardized: number | null;
}

export interface SemParameter extends SemEstimate {
  readonly lhs: string;
  readonly op: SemOperator;
  /** Empty for an intercept; the expression of a defined parameter. */
  readonly rhs: string;
  /** The group's label; null without groups, and for a defined parameter. */
  readonly group: string | null;
  /** Empty if there is none. */
  readonly label: string;
  readonly free: boolean;
  /** Whether a default added it to the model. */
  readonly added: boolean;
  /** Whether it is a moment of observed predictors, fixed at its sample value. */
  readonly exogenous: boolean;
}

/** A chi-square test and the indices built on it. */
export interface SemTest {
  /** False when `df` is 0. The p-values are then null, and the indices are perfect by construction, which means nothing. */
  readonly testable: boolean;
  readonly chiSquare: number;
  readonly df: number;
  readonly pValue: number | null;
  readonly baselineChiSquare: number;
  readonly baselineDf: number;
  readonly cfi: number;
  readonly tli: number;
  readonly rmsea: number;
  /** 90%. */
  readonly rmseaInterval: readonly [number, number];
  /** For the hypothesis that RMSEA is at most 0.05. */
  readonly rmseaPValue: number | null;
}

/** The test corrected for non-normal, clustered or ordered data: `plain / scalingFactor + shift`. */
export interface SemScaledTest extends SemTest {
  readonly method: "satorraBentler" | "yuanBentler" | "scaledShifted";
  readonly scalingFactor: number;
  readonly shift: number;
  /** The plain statistic's expected value when the model holds. */
  readonly expectedChiSquare: number;
}

export interface SemFitIndices extends SemTest {
  readonly srmr: number;
  /** Null, like `aic` and `bic`, for ordered data, which is not fitted by likelihood. */
  readonly logLikelihood: number | null;
  readonly saturatedLogLikelihood: number | null;
  readonly aic: number | null;
  readonly bic: number | null;
  /** Less one for each equality constraint. */
  readonly freeParameters: number;
  /** Null for plain maximum likelihood, and when `df` is 0. */
  readonly scaled: SemScaledTest | null;
}

/**
 * Moments in the order of `observed`. Covariances divide by the number of rows. With ordered variables, they are
 * those of the dependent variables' responses given the predictors, which are left out.
 */
export interface SemMoments {
  readonly covariance: readonly (readonly number[])[];
  /** Null where means are not modeled. */
  readonly means: readonly number[] | null;
}

export interface SemGroup {
  readonly label: string | null;
  readonly rows: number;
  /** The sample means of the observed variables; zeros if the fit came from moments without means. */
  readonly means: readonly number[];
  /** This group's share of the plain chi-square. */
  readonly chiSquare: number;
  /** The explained share of each dependent variable's variance; null beside a negative variance. */
  readonly r2: Readonly<Record<string, number | null>>;
  readonly implied: SemMoments;
  /** Sample less implied moments; `standardized` divides them by the sample's standard deviations. */
  readonly residuals: SemMoments & { readonly standardized: readonly (readonly number[])[] };
}

export interface SemModificationIndex {
  readonly lhs: string;
  readonly op: SemOperator;
  readonly rhs: string;
  readonly group: string | null;
  /** The expected fall in the plain chi-square if this parameter were freed. */
  readonly index: number;
  readonly expectedChange: number;
}

export interface SemEffect {
  readonly from: string;
  readonly to: string;
  readonly group: string | null;
  readonly direct: SemEstimate;
  readonly indirect: SemEstimate;
  readonly total: SemEstimate;
}

/** Some replicates of a bootstrap, as plain data that can cross between workers. */
export interface SemBootstrapPart {
  readonly kind: "semBootstrapPart";
  readonly version: 1;
  readonly seed: string;
  /** The full sample's estimates, which tie the part to its data and model. */
  readonly estimates: readonly number[];
  /** The number of this part's first replicate, counted from 0. */
  readonly first: number;
  /** The free parameters of each replicate, or null where its fit failed. */
  readonly draws: readonly (readonly number[] | null)[];
}

export interface SemFit {
  readonly kind: "semFit";
  readonly version: 1;
  readonly estimator: SemEstimator;
  readonly missing: "error" | "drop" | "ml";
  /** The source of the standard errors: expected or observed information, a sandwich, or the bootstrap. */
  readonly standardErrors: "expected" | "observed" | "robust" | "clustered" | "bootstrap";
  readonly rows: number;
  /** The observed variables, with a categorical column as its dummies. */
  readonly observed: readonly string[];
  readonly latent: readonly string[];
  /** The categories of each ordered variable, lowest first. */
  readonly ordered: Readonly<Record<string, readonly number[]>>;
  /** How each categorical column became dummies. */
  readonly codings: readonly Coding[];
  readonly parameters: readonly SemParameter[];
  readonly fit: SemFitIndices;
  /** The first group's R²; see `groups` for the others. */
  readonly r2: Readonly<Record<string, number | null>>;
  /** The grouping column. */
  readonly group: string | null;
  /** One entry, labeled null, for a model without groups. */
  readonly groups: readonly SemGroup[];
  /** Whether a variance is negative or covariances are impossible. `notes` names them. */
  readonly improper: boolean;
  readonly iterations: number;
  readonly clusters: number | null;
  readonly bootstrap: { readonly replicates: number; readonly failed: number } | null;
  /** Largest first. Null unless asked for. */
  readonly modificationIndices: readonly SemModificationIndex[] | null;
  /** For each pair of variables joined by a directed path. Null unless asked for. */
  readonly effects: readonly SemEffect[] | null;
  readonly notes: readonly Note[];
}

export interface SemBootstrapPartOptions
  extends Omit<SemOptions, "bootstrap" | "bootstrapParts">,
    BootstrapPartOptions {}

export interface SemComparison {
  readonly kind: "semComparison";
  /** The difference in chi-square, divided by `scalingFactor`. */
  readonly chiSquare: number;
  readonly df: number;
  /** Small if the restricted model fits worse than chance explains. */
  readonly pValue: number;
  /** 1 for plain maximum likelihood. */
  readonly scalingFactor: number;
  /** The restricted model's value less the freer one's. */
  readonly cfiChange: number;
  readonly rmseaChange: number;
  readonly notes: readonly Note[];
}
