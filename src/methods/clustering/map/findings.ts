// Where one level of the map disagrees with the clusters.

import { CausalError } from "../../../core/error.ts";
import { checkDistinct, compareText } from "../../../core/names.ts";
import type { Note, NoteCode } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { reportProgress } from "../../../core/progress.ts";
import type { Random } from "../../../core/random.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { refuseMissing } from "../../../data/table/missing.ts";
import { readLabels } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { agreementOfCodes, encodePartition, type PartitionAgreement } from "../../../model/metrics.ts";
import { quantile } from "../../../numeric/summary.ts";
import type { ClusteredItem } from "../items/cluster.ts";
import { groupItems } from "../points.ts";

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

interface LabeledItem extends ClusteredItem {
  readonly label: string;
  /** Its position in the clustering. */
  readonly index: number;
}

export interface MapLevel {
  readonly level: string;
  /** Every labeled item of the map, clustered or not. */
  readonly labelOf: ReadonlyMap<string, string>;
  /** The clustered items that have a label. */
  readonly items: readonly LabeledItem[];
}

function readLevel(
  map: Data,
  level: string,
  ids: readonly string[],
  clustered: readonly ClusteredItem[],
): MapLevel {
  const { codes, levels } = readLabels(map, level);
  const labelOf = new Map(
    ids.flatMap((id, row) => (codes[row] < 0 ? [] : [[id, levels[codes[row]]] as const])),
  );
  const items = clustered.flatMap((item, index) => {
    const label = labelOf.get(item.item);
    return label === undefined ? [] : { ...item, label, index };
  });
  if (items.length >= 2) return { level, labelOf, items };
  throw new CausalError(
    "too-few-rows",
    `Level ${quote(level)} labels ${counted(items.length, "clustered item")}. It needs two or more.`,
  );
}

export function readMap(
  clustered: readonly ClusteredItem[],
  map: Data,
  itemName: string,
  names: readonly string[],
) {
  const found = clustered.map(({ item }) => item);
  checkDistinct(found, "the clustering");
  const { codes, levels: mapped } = readLabels(map, itemName);
  if (codes.includes(-1)) refuseMissing(itemName, codes.indexOf(-1), "remove the row");
  const ids = Array.from(codes, (code) => mapped[code]);
  checkDistinct(ids, "the map, which needs one row per item");
  const listed = new Set(ids);
  const unlisted = found.filter((item) => !listed.has(item));
  if (unlisted.length === clustered.length) {
    throw new CausalError(
      "unmatched-ids",
      `The map lists none of the clustered items, such as ${quoteAll(unlisted, 3)}. Use the same ids in column ${quote(itemName)}.`,
    );
  }
  const levels = names.map((level) => readLevel(map, level, ids, clustered));
  const notes: Note[] = [];
  const note = (count: number, code: NoteCode, message: string) => count > 0 && notes.push({ code, message });
  const matched = clustered.length - unlisted.length;
  note(
    unlisted.length,
    "items-not-in-map",
    `The map leaves out ${counted(unlisted.length, "clustered item")}: ${quoteAll(unlisted)}.`,
  );
  note(
    ids.length - matched,
    "items-not-clustered",
    `The clustering leaves out ${counted(ids.length - matched, "item")} of the map, whose labels stay as they are.`,
  );
  for (const { level, items } of levels) {
    note(
      matched - items.length,
      "items-unlabeled",
      `Level ${quote(level)} has no label for ${counted(matched - items.length, "item")}.`,
    );
  }
  return { levels, notes };
}

export interface Findings {
  readonly misplaced: MisplacedItem[];
  readonly splits: MapSplit[];
  readonly merges: MapMerge[];
}

/** The items of one label that fall in one cluster. */
interface Part {
  readonly label: string;
  readonly cluster: number;
  readonly items: readonly LabeledItem[];
  /** How many items the label has in all. */
  readonly total: number;
}

const SHUFFLES = 999;
/** An item that resampling moves half the time is evidence of nothing. */
const EVEN_ODDS = 0.5;
/** Fewer items of a label than this, or than this share, are strays where another label is at home. */
const FEWEST_IN_PART = 3;
const LEAST_SHARE = 1 / 3;

export function measureAgreement(
  { level, items }: MapLevel,
  random: Random,
  progress: ProgressOptions,
): LevelAgreement {
  const codesOf = (key: "label" | "cluster") =>
    encodePartition(
      key,
      items.map((item) => item[key]),
    );
  const [labels, clusters] = [codesOf("label"), codesOf("cluster")];
  const agreement = agreementOfCodes(labels, clusters);
  const chance = Array.from({ length: SHUFFLES }, (_, done) => {
    reportProgress(progress, "agreement", done, SHUFFLES);
    return agreementOfCodes(random.shuffle(labels), clusters).ari;
  });
  const pValue = (1 + chance.filter((ari) => ari >= agreement.ari - 1e-12).length) / (1 + SHUFFLES);
  return {
    level,
    ...agreement,
    items: items.length,
    labels: new Set(labels).size,
    chanceAri: quantile(chance, 0.95),
    pValue,
  };
}

const isStable = ({ stability }: LabeledItem) => stability > EVEN_ODDS;

/** A label is at home in its main cluster, and wherever it has a substantial part or rules the cluster. */
function sortParts(items: readonly LabeledItem[]): { homes: Part[]; strays: Part[] } {
  const [homes, strays]: Part[][] = [[], []];
  for (const labeled of groupItems(items, ({ label }) => label)) {
    for (const [rank, members] of groupItems(labeled, ({ cluster }) => cluster).entries()) {
      const { label, cluster } = members[0];
      const rules = 2 * members.length > items.filter((item) => item.cluster === cluster).length;
      const isLarge =
        members.filter(isStable).length >= FEWEST_IN_PART &&
        (rules || members.length > LEAST_SHARE * labeled.length);
      const part = { label, cluster, items: members, total: labeled.length };
      (rank === 0 || isLarge ? homes : strays).push(part);
    }
  }
  return { homes: homes.sort((a, b) => b.items.length - a.items.length), strays };
}

function findMisplaced(level: string, homes: readonly Part[], strays: readonly Part[]): MisplacedItem[] {
  return strays.flatMap(({ label, cluster, items, total }) => {
    const host = homes.find((home) => home.cluster === cluster && home.items.length >= items.length);
    if (!host) return [];
    const move = { level, mapped: label, suggested: host.label, cluster };
    const mappedShare = (items.length - 1) / (total - 1);
    const suggestedShare = host.items.length / host.total;
    return items
      .filter(isStable)
      .map(({ item, stability }) => ({ item, ...move, stability, mappedShare, suggestedShare }));
  });
}

/** @param agrees - Whether the level follows the clusters at all. If not, no item can be called misplaced. */
export function findDisagreements({ level, items }: MapLevel, agrees: boolean): Findings {
  // To find no structure is no proof of one skill.
  if (items.every(({ cluster }) => cluster === items[0].cluster))
    return { misplaced: [], splits: [], merges: [] };
  const { homes, strays } = sortParts(items);
  const byLabel = groupItems(homes, ({ label }) => label);
  const splits = byLabel
    .filter((parts) => parts.length > 1)
    .map((parts) => ({
      level,
      label: parts[0].label,
      parts: parts.map((part) => ({ cluster: part.cluster, items: part.items.map(({ item }) => item) })),
    }));
  const whole = byLabel.flatMap((parts) =>
    parts.length === 1 && 2 * parts[0].items.filter(isStable).length > parts[0].total ? parts : [],
  );
  const merges = groupItems(whole, ({ cluster }) => cluster)
    .filter((parts) => parts.length > 1)
    .map((parts) => ({
      level,
      labels: parts.map(({ label }) => label).sort(compareText),
      cluster: parts[0].cluster,
    }));
  return { misplaced: agrees ? findMisplaced(level, homes, strays) : [], splits, merges };
}
