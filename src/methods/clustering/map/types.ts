import type { Note } from "../../../core/note.ts";
import type { Seed } from "../../../core/random.ts";
import type { PartitionAgreement } from "../../../model/metrics.ts";

export interface CompareWithMapOptions {
  /** The map's column of item ids. Default "item". */
  readonly item?: string;
  /** The map's columns to compare with, such as objective, sub-objective and Bloom verb. */
  readonly levels: readonly string[];
  /** The level that `skillModel` revises. Default: the first. */
  readonly skillLevel?: string;
  /** For the permutation test. Default 0. */
  readonly seed?: Seed;
}

export interface LevelAgreement extends PartitionAgreement {
  readonly level: string;
  /** How many clustered items have a label at this level, and how many labels they have. */
  readonly items: number;
  readonly labels: number;
  /** The adjusted Rand index that 5% of shuffled maps exceed. */
  readonly chanceAri: number;
  /** The share of shuffled maps that agree as well. */
  readonly pValue: number;
}

export interface MisplacedItem {
  readonly item: string;
  readonly level: string;
  readonly mapped: string;
  readonly suggested: string;
  readonly cluster: number;
  readonly stability: number;
  /** The shares of the other items labeled `mapped`, and of those labeled `suggested`, that are in its cluster. */
  readonly mappedShare: number;
  readonly suggestedShare: number;
}

/** A label whose items fall in several clusters. */
export interface MapSplit {
  readonly level: string;
  readonly label: string;
  readonly parts: readonly { readonly cluster: number; readonly items: readonly string[] }[];
}

/** Labels whose items share one cluster. */
export interface MapMerge {
  readonly level: string;
  readonly labels: readonly string[];
  readonly cluster: number;
}

export interface MappedCluster {
  readonly cluster: number;
  readonly items: number;
  readonly difficulty: number;
  /** "lower" or "higher" if its items are clearly easier or harder than the others. */
  readonly order: "lower" | "middle" | "higher";
  /** Its commonest label at each level, with that label's share of its labeled items. */
  readonly labels: readonly { readonly level: string; readonly label: string; readonly share: number }[];
}

export interface MappedItem {
  readonly item: string;
  readonly cluster: number;
  readonly stability: number;
  readonly x: number;
  readonly y: number;
  /** By level; null where the map gives none. */
  readonly labels: Readonly<Record<string, string | null>>;
}

export interface MapProficiency {
  readonly student: string;
  readonly level: string;
  readonly label: string;
  /** How many of the label's items the student tried. */
  readonly items: number;
  /** The mean of 1/d over them: 1 if all were right at once. */
  readonly proficiency: number;
  /** The same, less what all students averaged on those very items. */
  readonly relative: number;
}

export interface MapComparison {
  readonly kind: "mapComparison";
  readonly levels: readonly LevelAgreement[];
  readonly misplaced: readonly MisplacedItem[];
  readonly splits: readonly MapSplit[];
  readonly merges: readonly MapMerge[];
  readonly clusters: readonly MappedCluster[];
  readonly items: readonly MappedItem[];
  readonly proficiency: MapProficiency[];
  /** The map's `skillLevel` with the moves, splits and merges made, for the `skillModel` of `fitAfm`. */
  readonly skillModel: { readonly item: string; readonly skill: string }[];
  /** The clusters as a table of items, for the `factors` of `lfa`. */
  readonly factors: { readonly item: string; readonly cluster: string }[];
  readonly notes: readonly Note[];
}
