import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import type { Seed } from "../../../core/random.ts";
import type { TutorLogOptions } from "../../../data/responses/types.ts";
import type { AutoencoderVariant } from "../autoencoder/types.ts";

export type ItemEmbedding = "spectral" | AutoencoderVariant;

export interface ItemVectorOptions extends Omit<TutorLogOptions, "skill"> {
  /**
   * Reads one row per student and one column per item, in place of a log. Cells hold 0 or 1 ("correct"), or
   * the attempts needed, with 0 for a skip ("attempts"). An empty cell is a skip.
   */
  readonly matrix?: "correct" | "attempts";
  /** The items to use. Default: all those of the log, or every column of a matrix but `student`. */
  readonly items?: readonly string[];
  /** "raw" is 1 - 1/d with skips as 0. "residual", the default, removes difficulty and ability. */
  readonly input?: "residual" | "raw";
}

export interface ItemVectors {
  readonly kind: "itemVectors";
  readonly items: readonly string[];
  readonly students: readonly string[];
  /** One row per item, and one column per student. */
  readonly vectors: number[][];
  readonly notes: readonly Note[];
}

export interface ClusterItemsOptions extends ItemVectorOptions, ProgressOptions {
  /** Default "auto", which gives 1 when the items measure one skill. */
  readonly clusters?: number | "auto";
  /** The most clusters that "auto" tries. Default 30, and at most half the items. */
  readonly maxClusters?: number;
  /** One embedding, or several to take the consensus of. Default "spectral". */
  readonly embedding?: ItemEmbedding | readonly ItemEmbedding[];
  /** Hidden units of a network. "auto" tries 10 and 50. Default 50. */
  readonly hidden?: number | "auto";
  /** Size of a network's code. "auto" also tries 5 and 20. Default: clusters - 1, and at least 2. */
  readonly latent?: number | "auto";
  /** Epochs per network. Default 50. */
  readonly epochs?: number;
  /** Groups of items known to belong together. Each group ends up in one cluster. */
  readonly anchors?: readonly (readonly string[])[];
  /** Runs per embedding on resampled students, from which stability comes. Default 20. */
  readonly runs?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

export interface ClusteredItem {
  readonly item: string;
  /** Numbered from 0, largest first. */
  readonly cluster: number;
  /** The share of resampled runs in which the item stayed with its cluster. */
  readonly stability: number;
  /** The mean of 1 - 1/d over the students who tried it. */
  readonly difficulty: number;
  /** How many students tried it. */
  readonly students: number;
  /** Its place on a two-dimensional map of the items. */
  readonly x: number;
  readonly y: number;
}

export interface ItemCluster {
  readonly cluster: number;
  readonly items: readonly string[];
  /** Means over its items. */
  readonly difficulty: number;
  readonly stability: number;
}

/** One network size that was tried. */
export interface NetworkTrial {
  readonly embedding: AutoencoderVariant;
  readonly hidden: number;
  readonly latent: number;
  readonly stability: number;
  /** The share of anchored pairs that it put together unaided; null without anchors. */
  readonly anchorAgreement: number | null;
  readonly chosen: boolean;
}

export interface ItemClustering {
  readonly kind: "itemClustering";
  readonly items: readonly ClusteredItem[];
  readonly clusters: number;
  readonly groups: readonly ItemCluster[];
  /** Groups of two or more items that every run put together, largest first. Usable as `anchors`. */
  readonly sharedGroups: string[][];
  /** The mean stability of the items. */
  readonly stability: number;
  /** False with too few students, unstable clusters or no evidence for them; the notes say which. */
  readonly trustworthy: boolean;
  /** The share of anchored pairs that runs put together unaided; null without anchors. */
  readonly anchorAgreement: number | null;
  /** For each number of clusters tried, the log evidence against one skill, and whether each differs from the others. */
  readonly candidates: readonly {
    readonly clusters: number;
    readonly evidence: number;
    readonly distinct: boolean;
  }[];
  readonly input: "residual" | "raw";
  readonly embeddings: readonly ItemEmbedding[];
  /** Empty for the spectral embedding. */
  readonly networks: readonly NetworkTrial[];
  /** The loss per epoch of each network that was trained on all the students. */
  readonly lossCurves: readonly { readonly embedding: AutoencoderVariant; readonly losses: number[] }[];
  /** The clusters as a table of items, for the `factors` of `lfa`. */
  readonly factors: { readonly item: string; readonly cluster: string }[];
  /** Items that could not be clustered: too few tried them, or all did equally well. */
  readonly skippedItems: readonly string[];
  /** The attempts that each student needed, in the order of `items`; 0 for a skip. */
  readonly students: readonly { readonly student: string; readonly attempts: readonly number[] }[];
  readonly notes: readonly Note[];
}
