import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import type { Key } from "../../data/table/types.ts";
import type { Coding } from "../../model/frame.ts";
import type { Term } from "../../model/terms.ts";
import type { ModelVariable } from "../regression/formula.ts";
import type { Coefficient } from "../regression/types.ts";

export type Interval = readonly [number, number];

/** The columns that say when each row was at risk: after `start`, up to and including `time`. */
export interface SpellColumns {
  /** When the student left, or was last known to be enrolled. */
  readonly time: string;
  /** A column that is 1 or true where the student left at `time`, or a formula such as `result == "Withdrawn"`. */
  readonly event: string;
  /** For students who joined late, or have several rows. Default: everyone is at risk from 0. */
  readonly start?: string;
  /** The ids of students who have several rows. They are then counted, and their rows checked for overlaps. */
  readonly student?: Key;
  /** Default `"error"`. */
  readonly missing?: "error" | "drop";
}

export interface ChiSquareTest {
  readonly statistic: number;
  readonly df: number;
  readonly pValue: number;
}

/** What a result says, in sentences that anyone may see. */
export interface Worded {
  readonly findings: readonly string[];
  readonly cautions: readonly string[];
  readonly notes: readonly Note[];
}

export interface SurvivalOptions extends SpellColumns, ProgressOptions {
  /** A curve for each level of this column, or of several crossed, and a log-rank test of their difference. */
  readonly by?: Key;
  /** The log-rank test compares only students of one stratum, such as one course. */
  readonly strata?: Key;
  /** When to read the curves. Default: at each of their events. */
  readonly times?: readonly number[];
  /** Where the restricted mean ends. Default: the last time to which a twentieth of the students were followed. */
  readonly horizon?: number;
  /** For competing risks: `event` holds labels, and this one means that nothing happened. */
  readonly censored?: string | number;
}

export interface SurvivalPoint {
  readonly time: number;
  readonly atRisk: number;
  /** The chance of having had no event up to and including `time`. */
  readonly survival: number;
  /** Greenwood's. Null, like `interval`, once the curve is at 0. */
  readonly se: number | null;
  /** 95%, on the log-log scale. */
  readonly interval: Interval | null;
  /** Nelson and Aalen's. */
  readonly cumulativeHazard: number;
}

export interface IncidencePoint {
  readonly time: number;
  /** The chance that this kind of event has come first, by `time`. */
  readonly probability: number;
  readonly se: number;
  readonly interval: Interval | null;
}

export interface SurvivalCurve {
  /** `"all"` without `by`. */
  readonly group: string;
  readonly rows: number;
  readonly events: number;
  readonly at: readonly SurvivalPoint[];
  /** The times by which a quarter, a half and three quarters had left. Null where the curve or its limit never got there. */
  readonly quantiles: readonly {
    readonly p: number;
    readonly time: number | null;
    readonly interval: readonly [number | null, number | null];
  }[];
  /** The mean time spent without an event between `from` and `to`. */
  readonly restrictedMean: {
    readonly from: number;
    readonly to: number;
    readonly estimate: number;
    readonly se: number;
    readonly interval: Interval;
  };
  /** With `censored`, each kind of event. At any time, they and `survival` add up to 1. */
  readonly states: readonly { readonly state: string; readonly at: readonly IncidencePoint[] }[];
}

export interface LogRank extends ChiSquareTest {
  /** Events in each group, in the order of `curves`, and those expected if the groups were alike. */
  readonly observed: readonly number[];
  readonly expected: readonly number[];
}

/** The share who have left by a time. */
export interface ShownPoint {
  readonly time: number;
  readonly share: number;
  readonly interval: Interval | null;
  /** Whether all who left since the point before did so at this very time. Otherwise several steps were joined. */
  readonly isJump: boolean;
}

/** A curve as anyone may see it: between any two of its points, no student left or at least five did. */
export interface ShownCurve {
  readonly group: string;
  readonly state: string | null;
  /** Null where rows may be spells, and `student` was not given. */
  readonly students: number | null;
  readonly steps: readonly ShownPoint[];
}

export interface SurvivalCurves extends Worded {
  readonly kind: "survivalCurves";
  readonly by: string | null;
  readonly curves: readonly SurvivalCurve[];
  /** Of any event. Null without `by`, or if no two groups were ever at risk together. */
  readonly logRank: LogRank | null;
  readonly rows: number;
  /** What words and figures show: the curves, and the times at which a table reads them. */
  readonly shown: {
    readonly unit: string;
    readonly times: readonly number[];
    readonly curves: readonly ShownCurve[];
  };
}

export interface CoxOptions extends SpellColumns {
  /** Each level of this column, or of several crossed, has a baseline hazard of its own. */
  readonly strata?: Key;
  /** Ids, such as classes, within which rows are not independent. Errors are then robust. */
  readonly cluster?: Key;
  /** Plain words for the formula's variables, such as `{ idle: "a week without a post" }`. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Default `"efron"`. */
  readonly ties?: "efron" | "breslow";
  /** When to read the baseline hazard. Default: at each event. */
  readonly times?: readonly number[];
}

export interface CoxCoefficient extends Coefficient {
  /** The error that the interval uses: `se`, corrected where there are few clusters. */
  readonly intervalSe: number;
}

/** A coefficient as a ratio of rates, for a difference of a size that occurs. */
export interface HazardRatio {
  readonly term: string;
  /** What is compared, such as `credits, per 50 more`, and when, if the ratio changes over time. */
  readonly label: string;
  readonly ratio: number;
  readonly interval: Interval;
  /** Whether it rests on fewer than five students who left. Words and figures then leave it out. */
  readonly withheld: boolean;
}

/** What it takes to work out a row's log relative hazard: Σ slope x (term - center). */
export interface CoxEquation {
  readonly variables: readonly ModelVariable[];
  readonly codings: readonly Coding[];
  readonly terms: readonly Term[];
  readonly centers: readonly number[];
  readonly slopes: readonly number[];
}

export interface HazardsCheck extends ChiSquareTest {
  readonly term: string;
  /** False where the test fails at 5%, after Holm's correction for the number of terms. */
  readonly holds: boolean;
  /** If so, the coefficient for the first half of the events, up to `splitAt`, and for the rest. */
  readonly early: CoxCoefficient | null;
  readonly late: CoxCoefficient | null;
}

export interface Cox extends Worded {
  readonly kind: "cox";
  readonly version: 1;
  readonly formula: string;
  readonly ties: "efron" | "breslow";
  /** Logs of hazard ratios, per unit. */
  readonly coefficients: readonly CoxCoefficient[];
  readonly ratios: readonly HazardRatio[];
  readonly rows: number;
  readonly events: number;
  readonly clusters: number | null;
  /** Partial likelihoods, with these coefficients and with none. */
  readonly logLikelihood: number;
  readonly nullLogLikelihood: number;
  /** That all coefficients are zero. They take the rows to be independent, whatever `cluster` is. */
  readonly tests: Readonly<Record<"likelihoodRatio" | "wald" | "score", ChiSquareTest>>;
  /** Harrell's, within strata: the chance that of two students, the one rated higher leaves first. */
  readonly concordance: number | null;
  /** Score tests for a change of each coefficient in step with time. Null if the events have too few times to tell. */
  readonly proportionalHazards: {
    readonly terms: readonly HazardsCheck[];
    readonly global: ChiSquareTest;
    readonly splitAt: number;
  } | null;
  /** Cumulative, with every term at 0. Null where that lies too far from the data to be a number. */
  readonly baselineHazard: readonly {
    readonly stratum: string;
    readonly at: readonly { readonly time: number; readonly cumulativeHazard: number | null }[];
  }[];
  readonly equation: CoxEquation;
  readonly strata: Key | null;
  /** For each stratum, the cumulative hazard at the equation's centers, and the last time at which anyone was at risk. */
  readonly baselines: readonly {
    readonly stratum: string;
    readonly times: readonly number[];
    readonly hazards: readonly number[];
    readonly end: number;
  }[];
}
