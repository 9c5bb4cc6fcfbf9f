// Clusters and students in the terms of the course's map, and the skill model that they suggest.

import { CausalError } from "../../../core/error.ts";
import { checkDistinct, compareText, indexOfName, recordOf } from "../../../core/names.ts";
import { type Note, type NoteCode, noteIf } from "../../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../../core/progress.ts";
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
  once,
  optional,
  orNothing,
  parseOptions,
  type Schema,
  satisfying,
} from "../../../core/schema.ts";
import { counted, quoteAll } from "../../../core/wording.ts";
import type { Data } from "../../../data/table/types.ts";
import { mean, sum, variance } from "../../../numeric/summary.ts";
import { FEWEST_JUDGES } from "../../afm/proposals/judge.ts";
import { bestFirst, editMap, type MapProposal, type PresentMap } from "../../afm/proposals/proposal.ts";
import { type ClusteredItem, type ItemClustering, listFactors } from "../items/cluster.ts";
import { groupItems } from "../points.ts";
import { traceChange } from "./curves.ts";
import { type Finding, groupFindings, type ItemMap, listChanges, toItemMap } from "./edits.ts";
import type { LevelAgreement, MapMerge, MapSplit, MisplacedItem } from "./findings.ts";
import { findDisagreements, type MapLevel, measureAgreement, readMap } from "./findings.ts";
import { holdOut, proveFindings } from "./held-out.ts";

export interface CompareWithMapOptions extends ProgressOptions {
  /** The map's column of item ids. Default "item". */
  readonly item?: string;
  /** The map's columns to compare with, such as objective, sub-objective and Bloom verb. */
  readonly levels: readonly string[];
  /** The level that `skillModel` revises. Default: the first. */
  readonly skillLevel?: string;
  /** For the permutation test and the folds. Default 0. */
  readonly seed?: Seed;
}

export interface MappedCluster {
  readonly cluster: number;
  readonly items: number;
  /** How many tried its most tried item. */
  readonly students: number;
  /** The mean of 1 - 1/d. */
  readonly difficulty: number;
  /** The share of first attempts that were wrong; null if the clustering does not give it. */
  readonly errorRate: number | null;
  /** "lower" or "higher" if its items are clearly easier or harder than the others. */
  readonly order: "lower" | "middle" | "higher";
  /** Its commonest label at each level, with that label's share of its labeled items. */
  readonly labels: readonly { readonly level: string; readonly label: string; readonly share: number }[];
}

export interface MappedItem extends Omit<ClusteredItem, "difficulty" | "errorRate" | "students"> {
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
  /** The level that `proposals` and `skillModel` revise. */
  readonly skillLevel: string;
  /** The changes that predicted held-out students better, best first. */
  readonly proposals: readonly MapProposal[];
  /** What `applyProposals` edits. */
  readonly presentMap: PresentMap;
  /** These three hold the changes that passed the same test at any level, with what the clusters show. */
  readonly misplaced: readonly MisplacedItem[];
  readonly splits: readonly MapSplit[];
  readonly merges: readonly MapMerge[];
  readonly clusters: readonly MappedCluster[];
  readonly items: readonly MappedItem[];
  readonly proficiency: MapProficiency[];
  /** The map's `skillLevel` with every proposal made, for the `skillModel` of `fitAfm`. */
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
    const students = Math.max(...members.map((item) => item.students ?? 0));
    const rates = members.map((item) => item.errorRate);
    const errorRate = rates.every(Number.isFinite) ? mean(rates) : null;
    return {
      cluster,
      items: members.length,
      students,
      difficulty,
      errorRate,
      order: findOrder(members, items),
      labels,
    };
  };
  return groupItems(items, ({ cluster }) => cluster)
    .map(describe)
    .sort((a, b) => a.cluster - b.cluster);
}

/** One row per student and label at which the student tried anything. */
function rollUpProficiency({ students }: ItemClustering, levels: readonly MapLevel[]): MapProficiency[] {
  const groups = levels.flatMap(({ level, items }) =>
    groupItems(items, ({ label }) => label)
      .map((members) => ({
        level,
        label: members[0].label,
        members: members.map(({ index, difficulty }) => ({ index, difficulty })),
      }))
      .sort((a, b) => compareText(a.label, b.label)),
  );
  return (students ?? []).flatMap(({ student, attempts }) =>
    groups.flatMap(({ level, label, members }) => {
      let [items, total, expected] = [0, 0, 0];
      for (const { index, difficulty } of members) {
        if (attempts[index] === 0) continue;
        items++;
        total += 1 / attempts[index];
        expected += 1 - difficulty;
      }
      if (items === 0) return [];
      return {
        student,
        level,
        label,
        items,
        proficiency: total / items,
        relative: (total - expected) / items,
      };
    }),
  );
}

const UNMAPPED = "unmapped";

/** The level's labels. An item with none takes the commonest of its cluster, if that is among `guides`. */
function fillMap(
  clustering: ItemClustering,
  { level, labelOf }: MapLevel,
  guides: readonly MappedCluster[],
): ItemMap {
  const skills = new Map(labelOf);
  for (const { item, cluster } of clustering.items) {
    const guide = guides.find((other) => other.cluster === cluster);
    const commonest = guide?.labels.find((entry) => entry.level === level)?.label;
    skills.set(item, labelOf.get(item) ?? commonest ?? (guide ? `cluster ${cluster}` : UNMAPPED));
  }
  for (const item of clustering.skippedItems ?? []) if (!skills.has(item)) skills.set(item, UNMAPPED);
  return toItemMap(skills);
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
    const sequence = satisfying(
      `positions among ${length} items`,
      (row) => Array.isArray(row) && row.every((position) => isCount(position) && position < length),
    );
    const student = objectWith({ student: aText(), attempts, sequence: orNothing(sequence) });
    return objectWith({ students: orNothing(arrayOf(student)) });
  });
}

/** Below this index, too many items differ from their label's cluster for any one to stand out. */
const LEAST_ARI = 0.2;

const followsClusters = ({ pValue, ari }: LevelAgreement) => pValue <= 0.05 && ari >= LEAST_ARI;

/** Why a clustering can support no change at all, if so. */
function noteBarred({ trustworthy, clusters, students, notes }: ItemClustering): Note[] {
  const because = (code: NoteCode, reason: string) => [
    { code, message: `No change to the map is proposed, because ${reason}.` },
  ];
  if (clusters === 1) {
    const reason =
      "the answers show no groups of items. That is no proof of one skill: skills that go closely together, or that have few items, look the same";
    return [...because("no-evidence", reason), ...notes.filter(({ code }) => code !== "no-evidence")];
  }
  if (trustworthy === false)
    return [...because("untrusted-clusters", "the clusters cannot be trusted"), ...notes];
  if ((students?.length ?? 0) >= FEWEST_JUDGES) return [];
  return because(
    "not-validated",
    "the clustering holds no students to test one on. Pass it as clusterItems gave it",
  );
}

function noteLimits(agreements: readonly LevelAgreement[], rejected: number): Note[] {
  const unrelated = agreements.filter((agreement) => !followsClusters(agreement)).map(({ level }) => level);
  return [
    ...noteIf(
      unrelated.length > 0,
      "level-unrelated",
      `The clusters hardly follow ${quoteAll(unrelated)}, so no item is called misplaced there.`,
    ),
    ...noteIf(
      rejected > 0,
      "no-evidence",
      `Left out ${counted(rejected, "change")} that the clusters suggest, but that did not clearly predict held-out students better.`,
    ),
  ];
}

function suggestChanges(level: MapLevel, agreement: LevelAgreement): Finding[] {
  // With one label, agreement says nothing, yet a split is the very finding.
  if (agreement.labels > 1 && agreement.pValue > 0.05) return [];
  const { misplaced, splits, merges } = findDisagreements(level, followsClusters(agreement));
  return [...misplaced, ...splits, ...merges];
}

/**
 * Compares item clusters with the course's knowledge map, and proposes the moves, splits and merges that
 * predict held-out students better than that map does.
 *
 * @remarks
 * Agreement is tested against 999 shuffles of the map. A label is at home in the cluster with most of its items. It
 * is also at home where it has 3 stable items (above 0.5), and either over a third of its own items or over half of
 * the cluster's.
 *
 * - `misplaced`: items in a cluster where their label is not at home and another is.
 * - `splits`: labels at home in several clusters.
 * - `merges`: labels that have one home, share it, and keep most of their items there.
 *
 * These hold only changes that pass the test that `MapProposal` describes. Its folds cluster the items spectrally
 * and without anchors, so a change that only an anchor or a network shows does not pass. Nothing is proposed from
 * one cluster, from an untrustworthy clustering, or at a level that agrees no better than chance. Misplaced items
 * also need an adjusted Rand index of 0.2.
 *
 * A cluster's `order` is `"lower"` or `"higher"` when it is two standard errors easier or harder than the other
 * items. In `skillModel`, an item with no label takes its cluster's commonest if the clusters follow the level, and
 * else `"unmapped"`.
 *
 * @param map - One row per item, with a column for each level.
 * @throws CausalError `unmatched-ids` if the map lists none of the items.
 * @example
 * ```ts
 * const { log, map } = simulateItems({ students: 500, misplaced: 0.1 });
 * const { proposals, skillModel } = compareWithMap(clusterItems(log), map, { levels: ["objective", "verb"] });
 * fitAfm(log, { skillModel });
 * ```
 */
export function compareWithMap(
  clustering: ItemClustering,
  map: Data,
  options: CompareWithMapOptions,
): MapComparison {
  const settings = parseOptions("compareWithMap", options ?? {}, {
    item: optional(aText(), "item"),
    levels: aNameList(),
    skillLevel: optional(aText()),
    ...seedField(),
    ...progressFields(),
  });
  const { item: itemColumn, levels: names } = settings;
  if (names.length === 0)
    throw new CausalError("invalid-option", "levels must name at least one column of the map.");
  checkDistinct(names, "levels");
  const revised = indexOfName(options.skillLevel ?? names[0], names, "level", "invalid-option");
  reportProgress(settings, "reading", 0, 1);
  checkSavedPart("clustering", clustering, aClustering());
  const { levels, notes } = readMap(clustering.items, map, itemColumn, names);
  const agreements = levels.map((level) =>
    measureAgreement(level, createRandom(options.seed, "map"), settings),
  );
  const barred = noteBarred(clustering);
  const suggested = levels.map((level, index) =>
    barred.length > 0 ? [] : suggestChanges(level, agreements[index]),
  );
  const heldOut = once(() => holdOut(clustering, settings));
  const gains = new Map(
    levels.flatMap((level, index) =>
      suggested[index].length > 0 ? [...proveFindings(heldOut(), level, suggested[index], settings)] : [],
    ),
  );
  const proven = suggested.map((findings) => findings.filter((finding) => gains.has(finding)));
  reportProgress(settings, "clusters", 0, 1);
  const clusters = mapClusters(clustering.items, levels);
  const isGuide = barred.length === 0 && followsClusters(agreements[revised]);
  const presentMap = fillMap(clustering, levels[revised], isGuide ? clusters : []);
  const changes = listChanges(presentMap, groupFindings(proven[revised]), clustering.items);
  const proposals = changes.flatMap(({ finding, ...change }, done) => {
    reportProgress(settings, "learning curves", done, changes.length);
    const gain = gains.get(finding);
    return gain ? { ...change, gain, curves: traceChange(clustering, presentMap, change) } : [];
  });
  reportProgress(settings, "proficiency", 0, 1);
  return {
    kind: "mapComparison",
    levels: agreements,
    skillLevel: names[revised],
    proposals: bestFirst(proposals),
    presentMap,
    ...groupFindings(proven.flat()),
    clusters,
    items: clustering.items.map(({ item, cluster, stability, x, y }) => {
      const labels = recordOf(names, (_, index) => levels[index].labelOf.get(item) ?? null);
      return { item, cluster, stability, x, y, labels };
    }),
    proficiency: rollUpProficiency(clustering, levels),
    skillModel: editMap(presentMap, proposals) as MapComparison["skillModel"],
    factors: listFactors(clustering.items),
    notes: [
      ...(barred.length > 0 ? barred : noteLimits(agreements, suggested.flat().length - gains.size)),
      ...notes,
    ],
  };
}
