import type { Note } from "../core/note.ts";
import type { Sample } from "./sample.ts";
import type { SemFit, SemGroup, SemModificationIndex, SemScaledTest } from "./types.ts";

/** `chiSquare / scalingFactor + shift` is the corrected statistic. */
export type Correction = Pick<SemScaledTest, "method" | "scalingFactor" | "shift" | "expectedChiSquare">;

export interface Statistic {
  readonly chiSquare: number;
  readonly df: number;
  readonly correction: Correction | null;
}

export interface GroupSolution extends Pick<SemGroup, "chiSquare" | "implied" | "residuals"> {
  readonly srmr: number;
}

/** What every estimator hands to the code that reports it. The model's structures hold these estimates. */
export interface Solution {
  readonly parameters: Float64Array;
  readonly covariance: Float64Array;
  readonly standardErrors: SemFit["standardErrors"];
  readonly iterations: number;
  readonly freeParameters: number;
  readonly test: Statistic;
  readonly baseline: Statistic;
  readonly logLikelihood: number | null;
  readonly groups: readonly GroupSolution[];
  readonly modificationIndices: readonly SemModificationIndex[] | null;
  readonly notes: readonly Note[];
  /** The estimates for other samples of the same variables, or null if that fit fails. It disturbs the structures. */
  refit(samples: readonly Sample[]): Float64Array | null;
}
