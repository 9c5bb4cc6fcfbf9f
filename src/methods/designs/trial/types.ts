import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import type { Estimate } from "../../../model/inference.ts";
import type { DesignConclusion, DesignVerdict, OutcomeScale } from "../conclusion.ts";

export interface AnalyzeTrialOptions extends ProgressOptions {
  /** A column of numbers, or of 0 and 1. Keep the students who lack it: they are the attrition. */
  readonly outcome: string;
  /** The column of arms. With `assigned`: what each student took up, as 0 and 1 or as an amount. */
  readonly treatment: string;
  /** The column of the two arms, if students could decline the offer or get it elsewhere. */
  readonly assigned?: string;
  /** The arm with which the others are compared. Default: one with a label such as "control", or else the lowest. */
  readonly control?: string | number | boolean;
  /** Columns measured before the assignment, such as a pretest. */
  readonly covariates?: readonly string[];
  /** The column within whose levels the arms were drawn, such as the school. */
  readonly block?: string;
  /** The column of what was assigned whole, such as the class. */
  readonly cluster?: string;
  /**
   * `"drop"`, the default, leaves out and counts the rows that lack a cell. `"impute"` keeps those that only lack a
   * covariate, at its mean, which is valid in a trial (White and Thompson 2005).
   */
  readonly missing?: "drop" | "impute" | "error";
  /** Plain words for the columns, by name. */
  readonly labels?: Readonly<Record<string, string>>;
}

export interface TrialArm {
  readonly arm: string;
  /** The students assigned, and those of them behind the estimate, with their clusters. */
  readonly assigned: number;
  readonly rows: number;
  readonly clusters: number | null;
  /** The share of `rows` in its largest cluster. */
  readonly largestCluster: number | null;
  /** The share of those assigned who are not behind the estimate. */
  readonly attrition: number;
  /** The outcome's mean, unadjusted. */
  readonly mean: number;
  /** With `assigned`: the mean of `treatment`. */
  readonly uptake: number | null;
}

/** How an arm differed from the control before the trial. */
export interface TrialBalance {
  /** A covariate, or one of its levels, as in `program=part-time`. */
  readonly term: string;
  /** The same, in the words of `labels`. */
  readonly label: string;
  readonly arm: string;
  /** Within blocks, in the covariate's units and in its standard deviations. */
  readonly difference: number;
  readonly standardized: number;
  /** If the arms were drawn again: the standard error of `standardized`, and the chance of one so large. */
  readonly se: number;
  readonly pValue: number;
}

/** The effect of being assigned to one arm rather than to the control. */
export interface TrialContrast extends Estimate {
  readonly arm: string;
  /** In standard deviations; null if the outcome is constant within the arms. */
  readonly standardized: number | null;
  /** After Holm's correction for the number of arms. */
  readonly adjustedPValue: number;
  /** How much more of this arm was lost than of the control, within blocks. Null if nobody was lost. */
  readonly attrition: { readonly difference: number; readonly se: number; readonly pValue: number } | null;
  /**
   * Where attrition differs: the least and greatest effect among students who would stay in either arm (Lee 2009),
   * and a 95% interval for it.
   */
  readonly bounds: {
    readonly range: readonly [number, number];
    readonly interval: readonly [number, number];
  } | null;
  readonly verdict: DesignVerdict;
}

/**
 * Its own estimate is that of the first of `contrasts`. With `assigned`, it is the effect of taking up the offer,
 * among those whom the offer moved; `verdict` is always about the assignment.
 */
export interface TrialAnalysis extends Estimate, DesignConclusion {
  readonly kind: "trial";
  /** Its `sd` is pooled within the arms. */
  readonly outcome: OutcomeScale;
  readonly standardized: number | null;
  readonly rows: number;
  /** The control comes first. */
  readonly arms: readonly TrialArm[];
  readonly contrasts: readonly TrialContrast[];
  /** With `assigned`: the effect of the offer on the outcome, and on `treatment`. */
  readonly intentToTreat: Estimate | null;
  readonly firstStage: Estimate | null;
  readonly balance: readonly TrialBalance[];
  /** Whether each arm has its own slopes on the covariates (Lin 2013), all share them, or there are none. */
  readonly adjustment: "lin" | "common" | "none";
  /** Whether blocks count by their size, or by their precision, as fixed effects do. */
  readonly blockWeights: "size" | "precision" | null;
  readonly errors: "hc2" | "cr2";
  readonly notes: readonly Note[];
}
