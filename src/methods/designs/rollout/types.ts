import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import type { Inference } from "../../../model/inference.ts";
import type { DesignConclusion, OutcomeScale } from "../conclusion.ts";

export interface DifferenceInDifferencesOptions extends ProgressOptions {
  /** A column of numbers, or of 0 and 1. A unit may lack it, or a row, in some periods. */
  readonly outcome: string;
  /** The column of what is followed over time: students, classes or schools. */
  readonly unit: string;
  /** The column of periods, as numbers. */
  readonly time: string;
  /** The column of each unit's first period with the program; 0 or empty if it never had it. */
  readonly cohort?: string;
  /** In place of `cohort`: a column that is 1 from a unit's first period with the program on. */
  readonly treatment?: string;
  /** Columns on which trends may depend. Each comparison takes them from its earlier period. */
  readonly covariates?: readonly string[];
  /** With covariates. `"regression"` only models the controls' change, and does not also weight them. */
  readonly method?: "doublyRobust" | "regression";
  /** Whether units that start later serve as controls until then (the default), or only those that never start. */
  readonly controls?: "notYet" | "never";
  /** Before the start, whether each period is compared with the one before it (the default), or with the last. */
  readonly basePeriod?: "varying" | "universal";
  /** The column of what got the program whole, such as the school, if the units lie within those. */
  readonly cluster?: string;
  /** `"mean"` averages the rows of a unit and period, such as a school's students of one year. Default `"error"`. */
  readonly repeats?: "error" | "mean";
  /** Whether each row stands for five or more students, so that figures of a few units may be shown. Default false. */
  readonly aggregated?: boolean;
  /** Default `"drop"`: rows that lack a cell count as missed periods. */
  readonly missing?: "drop" | "error";
  /** Plain words for the columns, by name. */
  readonly labels?: Readonly<Record<string, string>>;
}

export interface RolloutEffect extends Inference {
  /** The time since the start, the cohort or the period. */
  readonly at: number;
  /** The treated units behind it. */
  readonly units: number;
  /** False if it rests on under five students, or would give away another that does. */
  readonly shown: boolean;
}

/** Its own estimate averages those of `by` that come after the start. */
export interface RolloutSummary extends Inference {
  readonly by: readonly RolloutEffect[];
}

/** One cohort in one period, against its controls. */
export interface RolloutCell {
  readonly cohort: number;
  readonly time: number;
  readonly estimate: number;
  readonly se: number;
  readonly treated: number;
  readonly controls: number;
}

/**
 * Its own estimate is the mean effect over all treated units and their periods with the program. Every `se` is Callaway
 * and Sant'Anna's, and every interval corrects it for few units.
 */
export interface DifferenceInDifferences extends Inference, DesignConclusion {
  readonly kind: "differenceInDifferences";
  /** Its `sd` is among the rows without the program, within periods. */
  readonly outcome: OutcomeScale;
  readonly standardized: number | null;
  /** The event study. Periods count equally in its own estimate, as they do in `byPeriod`; cohorts count by size. */
  readonly byTimeSince: RolloutSummary;
  readonly byCohort: RolloutSummary;
  readonly byPeriod: RolloutSummary;
  readonly cells: readonly RolloutCell[];
  readonly basePeriod: "varying" | "universal";
  /** By how much the treated gained on their controls in each period before the start. Null without such periods. */
  readonly earlierTrend: Inference | null;
  /** The customary joint test of the cells before the start. It fails too often in small cohorts, so no check uses it. */
  readonly preTest: { readonly wald: number; readonly df: number; readonly pValue: number } | null;
  readonly rows: number;
  /** Of the units behind the estimate, those that got the program and those that served as controls. One can be both. */
  readonly units: { readonly treated: number; readonly controls: number };
  readonly notes: readonly Note[];
}
