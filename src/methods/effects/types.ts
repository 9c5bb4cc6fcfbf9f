// The options and results of estimating an effect.

import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import type { Seed } from "../../core/random.ts";
import type { Graph } from "../../graph/graph.ts";
import type { EffectQuery } from "../../graph/identify/problem.ts";
import type { StandardErrorType } from "../../model/covariance.ts";
import type { Inference } from "../../model/inference.ts";

export type EffectMethod =
  "regression" | "standardization" | "weighting" | "doublyRobust" | "matching" | "instrument" | "frontDoor";

/** A value of the treatment. */
export type TreatmentLevel = number | string | boolean;

/** The effect that is asked about, and what is held fixed. */
export interface EffectQuestion extends EffectQuery {
  /** Chooses what to adjust for (the optimal set), or checks `adjustFor`. */
  readonly graph?: Graph;
  /** The columns to adjust for; `[]` for none. Needed unless there is a `graph`, `instruments` or `mediators`. */
  readonly adjustFor?: readonly string[];
  /** The levels compared. Default: one unit of a number, or else the two levels of a binary treatment. */
  readonly from?: TreatmentLevel;
  readonly to?: TreatmentLevel;
  /** Default `"error"`. */
  readonly missing?: "error" | "drop";
}

export interface EffectOptions extends EffectQuestion, ProgressOptions {
  /** Default `"regression"`. */
  readonly method?: EffectMethod;
  /** Over whom the effect is averaged: `"treated"` are the rows at `to`. Default `"everyone"`; in matching, `"treated"`. */
  readonly target?: "everyone" | "treated";
  /** Default `"hc3"`; `"classical"` for moments. Left out in standardizing a pass/fail outcome, the interval is HC3 and `se` classical. */
  readonly se?: StandardErrorType;
  /** A column of ids, such as sections, within which rows are not independent. Not together with `se`. */
  readonly cluster?: string;
  /** Whether to refuse an estimate that rests on a handful of rows. Default `"refuse"`. */
  readonly overlap?: "refuse" | "allow";
  /** Leaves out rows whose chance of a level that they need is below this, such as 0.1. Default: none are. */
  readonly trim?: number;
  /** For `"instrument"`. Default: found in the graph. */
  readonly instruments?: readonly string[];
  /** For `"frontDoor"`. Default: found in the graph. */
  readonly mediators?: readonly string[];
  /** For `"doublyRobust"`: how many folds to cross-fit with (1: none), or each row's fold. Default 5. */
  readonly folds?: number | readonly number[];
  /** A column, settled before the treatment, for each of whose levels the effect is also estimated. */
  readonly by?: string;
  /** The replicates of a percentile interval: how many, or all the parts from `drawEffectReplicates`. Default: none. */
  readonly bootstrap?: number | readonly EffectReplicates[];
  /** For folds and resamples. Default 0. */
  readonly seed?: Seed;
}

/** One of the two compared groups. */
export interface ArmOverlap {
  readonly rows: number;
  /** (Σw)² / Σw²: how many equally weighted rows would be as informative. */
  readonly effectiveRows: number;
  /** How many of its rows have a propensity in [0, 0.05), [0.05, 0.1), ..., [0.95, 1]. */
  readonly histogram: readonly number[];
}

/** How comparable the groups are. The propensity is a row's chance of `to` rather than `from`. */
export interface Overlap {
  readonly from: ArmOverlap;
  readonly to: ArmOverlap;
  readonly propensityRange: readonly [number, number];
  /** The share of the target whose chance of a level that they need is under 1% of the average chance. */
  readonly unmatchedShare: number;
  /** The rows that `trim` left out. */
  readonly trimmed: number;
}

/** One covariate, or one level of a category. Differences are `to` less `from`, in pooled standard deviations. */
export interface CovariateBalance {
  readonly name: string;
  readonly meanFrom: number;
  readonly meanTo: number;
  readonly before: number;
  /** After matching, or else after weighting by the propensity. Beyond ±0.1 is commonly read as imbalance. */
  readonly after: number;
}

export interface InstrumentDiagnostics {
  readonly names: readonly string[];
  /** The F of the instruments in the first stage: classical, or clustered with `cluster`. Under 10 they are weak. */
  readonly firstStageF: number;
  /** Tests whether plain regression would have done. Null if a stage fits perfectly. */
  readonly wuHausman: { readonly statistic: number; readonly pValue: number } | null;
  /** Tests whether the instruments agree. Null with only one, and with clusters. */
  readonly sargan: { readonly statistic: number; readonly pValue: number } | null;
  /** A 95% interval that holds for weak instruments, given equal error variances or `cluster`. Null if unbounded or empty, and for several clustered instruments. */
  readonly andersonRubin: readonly [number, number] | null;
}

export interface SubgroupEffect extends Inference {
  readonly level: string;
  readonly rows: number;
}

/** What only some methods report. */
export interface EffectDetails {
  /** The mean outcome of the target, had all of it been at each level. */
  readonly means?: { readonly from: number; readonly to: number };
  readonly overlap?: Overlap;
  readonly balance?: readonly CovariateBalance[];
  readonly instrument?: InstrumentDiagnostics;
  readonly mediators?: readonly string[];
}

export interface Effect extends Inference, EffectDetails {
  readonly kind: "effect";
  readonly treatment: string;
  readonly outcome: string;
  readonly method: EffectMethod;
  readonly target: "everyone" | "treated";
  /** The levels compared. Both are absent when the effect is per unit. */
  readonly from?: TreatmentLevel;
  readonly to?: TreatmentLevel;
  readonly adjustedFor: readonly string[];
  /** The same contrast with nothing adjusted for. */
  readonly unadjusted: number;
  readonly rows: number;
  readonly clusters?: number;
  /** With `by`. A level that cannot be estimated is left out, and a note says why. */
  readonly subgroups?: readonly SubgroupEffect[];
  /** The test that all subgroups share one effect: Cochran's, or with clusters, which may span subgroups, Wald's. */
  readonly subgroupPValue?: number;
  readonly bootstrap?: { readonly replicates: number; readonly failed: number };
  readonly notes: readonly Note[];
}

/** One part of a bootstrap. */
export interface EffectReplicates {
  readonly kind: "effectReplicates";
  readonly seed: Seed;
  /** The estimate on all rows, by which the parts of another analysis are told apart. */
  readonly estimate: number;
  /** The replicates of the whole run, and the number of this part's first. */
  readonly total: number;
  readonly first: number;
  /** Null where a resample could not be estimated. */
  readonly estimates: readonly (number | null)[];
  readonly notes: readonly Note[];
}
