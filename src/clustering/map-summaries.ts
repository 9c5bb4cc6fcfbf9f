// What the clusters and the students look like in the map's terms.
import { compareText } from "../core/names.ts";
import { mean, sum, variance } from "../numeric/summary.ts";
import { groupItems } from "./groups.ts";
import type { ClusteredItem, ItemClustering } from "./item-types.ts";
import type { Findings } from "./map-findings.ts";
import type { MapLevel } from "./map-read.ts";
import type { MapProficiency, MappedCluster } from "./map-types.ts";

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

export function mapClusters(items: readonly ClusteredItem[], levels: readonly MapLevel[]): MappedCluster[] {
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
export function rollUpProficiency(
  { students }: ItemClustering,
  levels: readonly MapLevel[],
): MapProficiency[] {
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
export function proposeSkills(
  clustering: ItemClustering,
  { level, labelOf }: MapLevel,
  findings: Findings,
  clusters: readonly MappedCluster[],
) {
  const moves = new Map(findings.misplaced.map(({ item, suggested }) => [item, suggested]));
  const skills = new Map(labelOf);
  const rename = (label: string, cluster: number | undefined) => {
    const parts = findings.splits.find((split) => split.label === label)?.parts;
    if (parts)
      return `${label} (${
        Math.max(
          0,
          parts.findIndex((part) => part.cluster === cluster),
        ) + 1
      })`;
    return findings.merges.find(({ labels }) => labels.includes(label))?.labels.join(" + ") ?? label;
  };
  for (const [item, label] of labelOf) skills.set(item, rename(label, undefined));
  for (const { item, cluster } of clustering.items) {
    const commonest = clusters
      .find((other) => other.cluster === cluster)
      ?.labels.find((entry) => entry.level === level);
    skills.set(
      item,
      rename(moves.get(item) ?? labelOf.get(item) ?? commonest?.label ?? `cluster ${cluster}`, cluster),
    );
  }
  for (const item of clustering.skippedItems ?? []) if (!skills.has(item)) skills.set(item, "unmapped");
  return [...skills].sort(([a], [b]) => compareText(a, b)).map(([item, skill]) => ({ item, skill }));
}
