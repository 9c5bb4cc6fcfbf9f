import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import type { Estimate } from "../../../model/inference.ts";
import type { DesignConclusion, OutcomeScale } from "../conclusion.ts";

export type Kernel = "triangular" | "uniform" | "epanechnikov";
export type TreatedSide = "atOrAbove" | "above" | "below" | "atOrBelow";

/** How far from the cutoff rows are used: `h` for the lines, and `b` for the curves that correct their bias. */
export interface Bandwidth {
  readonly h: number;
  readonly b: number;
}

export interface DiscontinuityOptions extends ProgressOptions {
  /** A column of numbers, or of 0 and 1. */
  readonly outcome: string;
  /** The score that decided, such as a placement test's. */
  readonly running: string;
  readonly cutoff: number;
  /**
   * The scores that the rule gives the program to. Without it or `treatment`, the estimate is the jump from below the
   * cutoff to at or above it, which is the reverse of the effect of a program given below.
   */
  readonly treated?: TreatedSide;
  /** Who really got the program, as 0 and 1 or as an amount, if the rule was not always followed (a fuzzy design). */
  readonly treatment?: string;
  /** Columns measured before the score. They narrow the interval, and are checked for jumps of their own. */
  readonly covariates?: readonly string[];
  /** The column of groups that share their luck, such as the school. If the score is the group's own, each counts once. */
  readonly cluster?: string;
  /** In the score's units; one number sets both. Default: those with the least mean squared error. */
  readonly bandwidth?: number | Bandwidth;
  /** Default `"triangular"`. */
  readonly kernel?: Kernel;
  /** The reach of the test for bunching, below and above the cutoff. Default: twice a normal-reference bandwidth. */
  readonly densityBandwidth?: readonly [number, number];
  /** Default `"error"`. With `"drop"`, the share of rows that are dropped is checked for a jump. */
  readonly missing?: "drop" | "error";
  /** Plain words for the columns, by name. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** `estimate` and `se` are those of the local lines. The interval and the test are robust: see `biasCorrected`. */
export interface Jump extends Estimate {
  /** The middle of the interval, and the error that gives its width (Calonico, Cattaneo and Titiunik 2014). */
  readonly biasCorrected: number;
  readonly seRobust: number;
}

/** Whether scores crowd on one side of the cutoff (Cattaneo, Jansson and Ma 2020). Pairs are below, then above. */
export interface DensityTest {
  readonly h: readonly [number, number];
  readonly density: readonly [number, number];
  readonly z: number;
  readonly pValue: number;
}

/** At least five students with neighboring scores. */
export interface ScoreBin {
  /** Their means. The outcome is adjusted for any covariates. */
  readonly score: number;
  readonly outcome: number;
  readonly rows: number;
  /** The stretch of scores that it covers. */
  readonly width: number;
}

export interface CutoffSide {
  /** All its rows, and those within `h`. */
  readonly rows: number;
  readonly inside: number;
  /** The local line's ends, at the cutoff and away from it. Empty if it rests on under five students. */
  readonly line: readonly { readonly score: number; readonly outcome: number }[];
  readonly bins: readonly ScoreBin[];
}

/** The effect at the cutoff. With `treatment`, it is that of taking part, among those whom the cutoff moved. */
export interface Discontinuity extends Jump, DesignConclusion {
  readonly kind: "discontinuity";
  /** Its `sd` is that of all rows. */
  readonly outcome: OutcomeScale;
  readonly standardized: number | null;
  /** The score's label. */
  readonly running: string;
  readonly cutoff: number;
  readonly bandwidth: Bandwidth;
  readonly rows: number;
  /** Below the cutoff, then above. */
  readonly sides: readonly [CutoffSide, CutoffSide];
  /** With `treatment`: the jumps in the outcome and in `treatment`, toward the `treated` side, or else upward. */
  readonly intentToTreat: Jump | null;
  readonly firstStage: Jump | null;
  /** The estimate at half, once and twice the bandwidths, where the rows allow. */
  readonly byBandwidth: readonly (Jump & { readonly h: number })[];
  /** Each covariate's own jump. */
  readonly balance: readonly (Jump & {
    readonly term: string;
    readonly label: string;
    readonly standardized: number;
  })[];
  /** Null if the score has too few values. Where many share each score it misleads: read the check of bunching. */
  readonly densityTest: DensityTest | null;
  readonly notes: readonly Note[];
}
