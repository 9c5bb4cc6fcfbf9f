// Where one level of the map disagrees with the clusters.
import { compareText } from "../core/names.ts";
import type { Random } from "../core/random.ts";
import { agreementOfCodes, encodePartition } from "../evaluation/agreement.ts";
import { quantile } from "../numeric/summary.ts";
import { groupItems } from "./groups.ts";
import type { LabeledItem, MapLevel } from "./map-read.ts";
import type { LevelAgreement, MapMerge, MapSplit, MisplacedItem } from "./map-types.ts";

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

export function measureAgreement({ level, items }: MapLevel, random: Random): LevelAgreement {
  const labels = encodePartition(
    level,
    items.map(({ label }) => label),
  );
  const clusters = encodePartition(
    "cluster",
    items.map(({ cluster }) => cluster),
  );
  const agreement = agreementOfCodes(labels, clusters);
  const chance = Array.from(
    { length: SHUFFLES },
    () => agreementOfCodes(random.shuffle(labels), clusters).ari,
  );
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

const isSteady = ({ stability }: LabeledItem) => stability > EVEN_ODDS;

/** A label is at home in its main cluster, and wherever it has a substantial part or rules the cluster. */
function sortParts(items: readonly LabeledItem[]): { homes: Part[]; strays: Part[] } {
  const [homes, strays]: Part[][] = [[], []];
  for (const labeled of groupItems(items, ({ label }) => label)) {
    for (const [rank, members] of groupItems(labeled, ({ cluster }) => cluster).entries()) {
      const { label, cluster } = members[0];
      const rules = 2 * members.length > items.filter((item) => item.cluster === cluster).length;
      const isLarge =
        members.filter(isSteady).length >= FEWEST_IN_PART &&
        (rules || members.length > LEAST_SHARE * labeled.length);
      (rank === 0 || isLarge ? homes : strays).push({
        label,
        cluster,
        items: members,
        total: labeled.length,
      });
    }
  }
  return { homes: homes.sort((a, b) => b.items.length - a.items.length), strays };
}

function findMisplaced(level: string, homes: readonly Part[], strays: readonly Part[]): MisplacedItem[] {
  return strays.flatMap(({ label, cluster, items, total }) => {
    const host = homes.find((home) => home.cluster === cluster && home.items.length >= items.length);
    if (!host) return [];
    const shares = {
      mappedShare: (items.length - 1) / (total - 1),
      suggestedShare: host.items.length / host.total,
    };
    return items.filter(isSteady).map(({ item, stability }) => ({
      item,
      level,
      mapped: label,
      suggested: host.label,
      cluster,
      stability,
      ...shares,
    }));
  });
}

/** @param agrees - Whether the level follows the clusters at all. If not, no item can be called misplaced. */
export function findDisagreements({ level, items }: MapLevel, agrees: boolean): Findings {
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
    parts.length === 1 && 2 * parts[0].items.filter(isSteady).length > parts[0].total ? parts : [],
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
