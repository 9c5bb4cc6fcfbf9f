// Clusters and students in the terms of the course's map, and the skill model that they suggest.

import { CausalError } from "../../../core/error.ts";
import { checkDistinct, compareText, indexOfName, recordOf } from "../../../core/names.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { createRandom, type Seed, seedField } from "../../../core/random.ts";
import {
  aNameList,
  aNumber,
  andThen,
  aProbability,
  arrayOf,
  aText,
  checkSavedPart,
  objectWith,
  optional,
  orNothing,
  parseOptions,
  type Schema,
  satisfying,
} from "../../../core/schema.ts";
import { quoteAll } from "../../../core/wording.ts";
import type { Data } from "../../../data/table/types.ts";
import { mean, sum, variance } from "../../../numeric/summary.ts";
import { type ClusteredItem, type ItemClustering, listFactors } from "../items/cluster.ts";
import { groupItems } from "../points.ts";
import type { LevelAgreement, MapMerge, MapSplit, MisplacedItem } from "./findings.ts";
import { type Findings, findDisagreements, type MapLevel, measureAgreement, readMap } from "./findings.ts";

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

export interface MappedCluster {
  readonly cluster: number;
  readonly items: number;
  readonly difficulty: number;
  /** "lower" or "higher" if its items are clearly easier or harder than the others. */
  readonly order: "lower" | "middle" | "higher";
  /** Its commonest label at each level, with that label's share of its labeled items. */
  readonly labels: readonly { readonly level: string; readonly label: string; readonly share: number }[];
}

export interface MappedItem extends Omit<ClusteredItem, "difficulty" | "students"> {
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

/** "lower" or "higher" if the mean difficulty is two standard errors from that of the other items. */
function findOrder(members: readonly ClusteredItem[], all: readonly ClusteredItem[]): MappedCluster["order"] {
  const others = all.filter(({ cluster }) => cluster !== members[0].cluster);
  if (others.length === 0 || all.length < 3) return "middle";
  const [own, rest] = [members, others].map((items) => items.map(({ difficulty }) => difficulty));
  const pooled =
    sum([own, rest].map((values) => (values.length > 1 ? variance(values) * (values.length - 1) : 0))) /
    (all.length - 2);
  const gap = mean(own) - mean(rest);
  if (Math.abs(gap) <= 2 * Math.sqrt(pooled * (1 / own.length + 1 / rest.length))) return "middle";
  return gap > 0 ? "higher" : "lower";
}

function mapClusters(items: readonly ClusteredItem[], levels: readonly MapLevel[]): MappedCluster[] {
  const describe = (members: ClusteredItem[]): MappedCluster => {
    const { cluster } = members[0];
    const labels = levels.flatMap(({ level, items: labeled }) => {
      const inside = labeled.filter((item) => item.cluster === cluster);
      const [commonest] = groupItems(inside, ({ label }) => label);
      return commonest ? { level, label: commonest[0].label, share: commonest.length / inside.length } : [];
    });
    const difficulty = mean(members.map((item) => item.difficulty));
    return { cluster, items: members.length, difficulty, order: findOrder(members, items), labels };
  };
  return groupItems(items, ({ cluster }) => cluster)
    .map(describe)
    .sort((a, b) => a.cluster - b.cluster);
}

/** One row per student and label at which the student tried anything. */
function rollUpProficiency({ students }: ItemClustering, levels: readonly MapLevel[]): MapProficiency[] {
  const groups = levels.flatMap(({ level, items }) =>
    groupItems(items, ({ label }) => label)
      .map((members) => ({ level, label: members[0].label, members }))
      .sort((a, b) => compareText(a.label, b.label)),
  );
  return (students ?? []).flatMap(({ student, attempts }) =>
    groups.flatMap(({ level, label, members }) => {
      const tried = members.filter(({ index }) => attempts[index] > 0);
      if (tried.length === 0) return [];
      const proficiency = mean(tried.map(({ index }) => 1 / attempts[index]));
      const relative = proficiency - mean(tried.map(({ difficulty }) => 1 - difficulty));
      return { student, level, label, items: tried.length, proficiency, relative };
    }),
  );
}

/** The level's labels after its findings. An item with no label takes its cluster's commonest. */
function proposeSkills(
  clustering: ItemClustering,
  { level, labelOf }: MapLevel,
  findings: Findings,
  clusters: readonly MappedCluster[],
) {
  const moves = new Map(findings.misplaced.map(({ item, suggested }) => [item, suggested]));
  const rename = (label: string, cluster?: number) => {
    const parts = findings.splits.find((split) => split.label === label)?.parts;
    const part = parts?.findIndex((other) => other.cluster === cluster);
    if (part !== undefined) return `${label} (${Math.max(0, part) + 1})`;
    return findings.merges.find(({ labels }) => labels.includes(label))?.labels.join(" + ") ?? label;
  };
  const skills = new Map(Array.from(labelOf, ([item, label]) => [item, rename(label)]));
  for (const { item, cluster } of clustering.items) {
    const commonest = clusters
      .find((other) => other.cluster === cluster)
      ?.labels.find((entry) => entry.level === level);
    const label = moves.get(item) ?? labelOf.get(item) ?? commonest?.label ?? `cluster ${cluster}`;
    skills.set(item, rename(label, cluster));
  }
  for (const item of clustering.skippedItems ?? []) if (!skills.has(item)) skills.set(item, "unmapped");
  return [...skills].sort(([a], [b]) => compareText(a, b)).map(([item, skill]) => ({ item, skill }));
}

/** The parts of a clustering that are read. One built by hand may lack `students`. */
function aClustering(): Schema {
  const numbers = recordOf(["cluster", "difficulty", "x", "y"], () => aNumber());
  const items = arrayOf(objectWith({ item: aText(), stability: aProbability(), ...numbers }));
  const notes = arrayOf(objectWith({ code: aText() }));
  return andThen<ItemClustering>(objectWith({ items, notes }), ({ items: { length } }) => {
    const isCount = (count: number) => Number.isInteger(count) && count >= 0;
    const attempts = satisfying(
      `${length} counts`,
      (row) => Array.isArray(row) && row.length === length && row.every(isCount),
    );
    return objectWith({ students: orNothing(arrayOf(objectWith({ student: aText(), attempts }))) });
  });
}

const NO_FINDINGS: Findings = { misplaced: [], splits: [], merges: [] };
/** Below this index, too many items differ from their label's cluster for any one to stand out. */
const LEAST_ARI = 0.2;

const followsClusters = ({ pValue, ari }: LevelAgreement) => pValue <= 0.05 && ari >= LEAST_ARI;

function noteLimits(clustering: ItemClustering, agreements: readonly LevelAgreement[]): Note[] {
  if (clustering.trustworthy === false) {
    const message = "No change to the map is proposed, because the clusters cannot be trusted.";
    return [{ code: "untrusted-clusters", message }, ...clustering.notes];
  }
  const unrelated = agreements.filter((agreement) => !followsClusters(agreement)).map(({ level }) => level);
  const message = `The clusters hardly follow ${quoteAll(unrelated)}, so no item is called misplaced there.`;
  return noteIf(unrelated.length > 0, "level-unrelated", message);
}

/**
 * Compares item clusters with the course's knowledge map, and proposes a revised skill model.
 *
 * @param map - One row per item, with a column for each level.
 * @throws CausalError `unmatched-ids` if the map lists none of the items.
 * @example
 * const { misplaced, skillModel } = compareWithMap(clusterItems(log), map, { levels: ["objective", "verb"] });
 * fitAfm(log, { skillModel });
 */
export function compareWithMap(
  clustering: ItemClustering,
  map: Data,
  options: CompareWithMapOptions,
): MapComparison {
  const { item: itemColumn, levels: names } = parseOptions("compareWithMap", options, {
    item: optional(aText(), "item"),
    levels: aNameList(),
    skillLevel: optional(aText()),
    ...seedField(),
  });
  if (names.length === 0)
    throw new CausalError("invalid-option", "levels must name at least one column of the map.");
  checkDistinct(names, "levels");
  const revised = indexOfName(options.skillLevel ?? names[0], names, "level", "invalid-option");
  checkSavedPart("clustering", clustering, aClustering());
  const { levels, notes } = readMap(clustering.items, map, itemColumn, names);
  const agreements = levels.map((level) => measureAgreement(level, createRandom(options.seed, "map")));
  const findings = levels.map((level, index) => {
    const agreement = agreements[index];
    // With one cluster or one label, agreement says nothing, yet a merge or a split is the very finding.
    const isTrivial = agreement.labels === 1 || clustering.clusters === 1;
    const isSupported = clustering.trustworthy !== false && (isTrivial || agreement.pValue <= 0.05);
    return isSupported ? findDisagreements(level, followsClusters(agreement)) : NO_FINDINGS;
  });
  const clusters = mapClusters(clustering.items, levels);
  return {
    kind: "mapComparison",
    levels: agreements,
    misplaced: findings.flatMap(({ misplaced }) => misplaced),
    splits: findings.flatMap(({ splits }) => splits),
    merges: findings.flatMap(({ merges }) => merges),
    clusters,
    items: clustering.items.map(({ item, cluster, stability, x, y }) => {
      const labels = recordOf(names, (_, index) => levels[index].labelOf.get(item) ?? null);
      return { item, cluster, stability, x, y, labels };
    }),
    proficiency: rollUpProficiency(clustering, levels),
    skillModel: proposeSkills(clustering, levels[revised], findings[revised], clusters),
    factors: listFactors(clustering.items),
    notes: [...noteLimits(clustering, agreements), ...notes],
  };
}
