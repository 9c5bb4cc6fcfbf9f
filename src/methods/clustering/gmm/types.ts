import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import type { Seed } from "../../../core/random.ts";
import type { PointOptions } from "../points.ts";

export type GmmCovariance = "full" | "tied" | "diag" | "spherical";

export interface GmmParameters {
  readonly weights: number[];
  readonly means: number[][];
  /** One full matrix per component, whatever the family. */
  readonly covariances: number[][][];
}

export interface GmmOptions extends PointOptions, ProgressOptions {
  /** Default "auto": the number with the lowest BIC. */
  readonly components?: number | "auto";
  /** The most that "auto" tries. Default 20. */
  readonly maxComponents?: number;
  /** Default "full". */
  readonly covariance?: GmmCovariance;
  /** Seeded starts per number of components. Default 40. */
  readonly starts?: number;
  /** Runs EM from these parameters alone, and keeps their numbering. An earlier fit will do. */
  readonly initial?: GmmParameters;
  /** The most EM steps of the final run. Default 2,000. */
  readonly maxIterations?: number;
  /** EM stops once a step gains less log-likelihood than this per row. Default 1e-8; 0 takes every step. */
  readonly tolerance?: number;
  /** Added to every variance, in squared input units, in place of the relative floor. */
  readonly regularization?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

export interface GmmCandidate {
  readonly components: number;
  readonly logLikelihood: number;
  readonly bic: number;
  /** Why "auto" passed over it, if it did. */
  readonly rejected: "collapsed" | "inseparable" | null;
}

export interface GmmPrediction {
  readonly kind: "gmmPrediction";
  /** Each row's likeliest component. */
  readonly labels: number[];
  /** Each row's probability of each component. */
  readonly memberships: number[][];
  readonly notes: readonly Note[];
}

export interface Gmm extends GmmParameters, Omit<GmmPrediction, "kind"> {
  readonly kind: "gmm";
  readonly version: 1;
  readonly components: number;
  readonly covariance: GmmCovariance;
  /** Null for points given as arrays. */
  readonly columns: readonly string[] | null;
  readonly logLikelihood: number;
  readonly parameters: number;
  /** Lower is better. */
  readonly bic: number;
  readonly aic: number;
  readonly iterations: number;
  readonly converged: boolean;
  /** Every number of components that "auto" tried. */
  readonly candidates: readonly GmmCandidate[];
  readonly rows: number;
  /** The input rows, counted from 0, that were dropped for missing cells and have no entry in `labels` and `memberships`. */
  readonly droppedRows: readonly number[];
}
