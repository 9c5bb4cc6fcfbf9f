import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import type { Seed } from "../../../core/random.ts";
import type { PointOptions } from "../points.ts";

export type AutoencoderVariant = "ae" | "vae" | "wae";

export const VARIANTS = ["ae", "vae", "wae"] as const;

export interface AutoencoderOptions extends PointOptions, ProgressOptions {
  /** Plain, variational or Wasserstein. Default "ae". */
  readonly variant?: AutoencoderVariant;
  /** Units in the hidden layer of the encoder, and of the decoder. Default 50. */
  readonly hidden?: number;
  /** The size of a code. Default 5, or fewer if the points span fewer dimensions. */
  readonly latent?: number;
  /** The most full-batch steps. Default 300. */
  readonly epochs?: number;
  /** Adam's peak rate. Default 0.01. */
  readonly learningRate?: number;
  /** Stops after this many epochs without a lower loss. Default 50, or never if `epochs` is given. */
  readonly patience?: number;
  /** The share of rows to hold out; their loss then decides when to stop and which epoch to keep. Default 0. */
  readonly validation?: number;
  /** Multiplies the KL divergence or the MMD, in squared input units. Default: set from the points' variance. */
  readonly penaltyWeight?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

export interface AutoencoderLayer {
  /** Outputs × inputs. */
  readonly weights: number[][];
  readonly biases: number[];
}

export interface Autoencoder {
  readonly kind: "autoencoder";
  readonly version: 1;
  readonly variant: AutoencoderVariant;
  readonly hidden: number;
  readonly latent: number;
  /** Null for points given as arrays. */
  readonly columns: readonly string[] | null;
  /** One per row used; for "vae", the posterior means. */
  readonly codes: number[][];
  /** Per epoch: squared error in the input's units, summed over columns and averaged over rows, plus the penalty. */
  readonly losses: number[];
  /** The penalty's part of each loss. */
  readonly penalties: number[];
  /** The squared error of the held-out rows per epoch; null without `validation`. */
  readonly validationLosses: number[] | null;
  /** The squared error of as many principal components, to compare with. */
  readonly linearLoss: number;
  /** The position in `losses` of the weights that were kept. */
  readonly bestEpoch: number;
  readonly stoppedEarly: boolean;
  readonly penaltyWeight: number;
  /** A code is second(relu(first(row - center))). */
  readonly encoder: {
    readonly center: number[];
    readonly first: AutoencoderLayer;
    readonly second: AutoencoderLayer;
  };
  readonly rows: number;
  /** The input rows, counted from 0, that were dropped for missing cells and have no entry in `codes`. */
  readonly droppedRows: readonly number[];
  readonly notes: readonly Note[];
}
