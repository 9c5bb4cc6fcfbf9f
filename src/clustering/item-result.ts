// The parts of an item clustering's result.
import type { Note } from "../core/note.ts";
import { counted, roundForText } from "../core/wording.ts";
import { mean, quantile } from "../numeric/summary.ts";
import { groupsOf } from "./groups.ts";
import type { ClusteredItem, ItemCluster, ItemClustering } from "./item-types.ts";
import { describeTried, type ItemScores } from "./item-vectors.ts";
import type { Cloud } from "./points.ts";
import { rowsOf } from "./points.ts";

/** Below this many students on the typical item, a correlation's standard error is above 0.1. */
const FEWEST_STUDENTS = 100;
const LEAST_STABILITY = 0.7;

/** Places the items on the two leading directions of `map`. */
export function describeItems(
  { items, scores }: ItemScores,
  labels: Int32Array,
  stability: Float64Array,
  map: Cloud,
): ClusteredItem[] {
  const places = rowsOf(map);
  return rowsOf(scores).map((row, index) => {
    const { tried, mean: difficulty } = describeTried(row);
    const [x = 0, y = 0] = places[index];
    return {
      item: items[index],
      cluster: labels[index],
      stability: stability[index],
      difficulty,
      students: tried,
      x,
      y,
    };
  });
}

export function describeClusters(items: readonly ClusteredItem[]): ItemCluster[] {
  return groupsOf(items.map(({ cluster }) => cluster))
    .map((group) => group.map((index) => items[index]))
    .map((members) => ({
      cluster: members[0].cluster,
      items: members.map(({ item }) => item),
      difficulty: mean(members.map(({ difficulty }) => difficulty)),
      stability: mean(members.map(({ stability }) => stability)),
    }))
    .sort((a, b) => a.cluster - b.cluster);
}

export function listFactors(items: readonly { item: string; cluster: number }[]) {
  return items.map(({ item, cluster }) => ({ item, cluster: `cluster ${cluster}` }));
}

export function listStudents({ students, items, needed }: ItemScores) {
  return students.map((student, column) => ({
    student,
    attempts: items.map((_, row) => needed[row * students.length + column]),
  }));
}

/** The reasons, if any, not to trust the clusters. */
export function findDoubts(items: readonly ClusteredItem[], clusters: number, evidence: number): Note[] {
  const students = Math.floor(
    quantile(
      items.map((item) => item.students),
      0.5,
    ),
  );
  const stability = mean(items.map((item) => item.stability));
  const doubts: Note[] = [];
  const add = (code: string, reason: string) =>
    doubts.push({ code, message: `The clusters cannot be trusted: ${reason}.` });
  if (students < FEWEST_STUDENTS) {
    add(
      "too-few-students",
      `the typical item was tried by ${counted(students, "student")}, which is too few learners. Collect at least ${FEWEST_STUDENTS}`,
    );
  }
  if (stability < LEAST_STABILITY) {
    add(
      "unstable-clusters",
      `when students are resampled, items keep their cluster only ${roundForText(100 * stability)}% of the time. Ask for fewer clusters, or give anchors`,
    );
  }
  if (clusters > 1 && evidence <= 0) add("no-evidence", "a single skill explains the answers as well");
  return doubts;
}

/** The doubt that the search for the number of clusters leaves if it ended at its limit. */
export function doubtCount(
  candidates: ItemClustering["candidates"],
  clusters: number,
  items: number,
): Note[] {
  if (candidates.length !== clusters) return [];
  const message = `The number of clusters cannot be trusted: ${clusters} is the most that could be tried with ${counted(items, "item")}. Give clusters, or raise maxClusters if it is the limit.`;
  return [{ code: "cluster-limit", message }];
}
