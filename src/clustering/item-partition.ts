// One run's clusters, from an embedding.
import { CausalError } from "../core/error.ts";
import { indexOfName } from "../core/names.ts";
import { checkNames } from "../core/options.ts";
import type { Random } from "../core/random.ts";
import { quote } from "../core/wording.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import { searchMixture } from "./gmm-search.ts";
import { assignPoints } from "./gmm-sweep.ts";
import type { Cloud } from "./points.ts";
import { rowsOf } from "./principal.ts";

/** On the unit sphere, no cluster is taken to be tighter than this. */
const LEAST_VARIANCE = 0.02;

/** The members of each label, in order of first appearance. */
export function groupsOf<Label>(labels: ArrayLike<Label>): number[][] {
  const groups = new Map<Label, number[]>();
  for (let i = 0; i < labels.length; i++) {
    if (!groups.has(labels[i])) groups.set(labels[i], []);
    groups.get(labels[i])?.push(i);
  }
  return [...groups.values()];
}

/** The items in groups that must stay together: anchors that share an item are joined, and the rest stand alone. */
export function resolveAnchors(
  anchors: unknown,
  items: readonly string[],
  skipped: readonly string[],
): number[][] {
  if (!Array.isArray(anchors))
    throw new CausalError(
      "invalid-option",
      `anchors must be an array of groups of items, got ${quote(anchors)}.`,
    );
  let labels = rowNumbers(items.length);
  for (const group of anchors) {
    const names = checkNames("Each of anchors", group).filter((name) => !skipped.includes(name));
    const joined = names.map((name) => labels[indexOfName(name, items, "item")]);
    labels = labels.map((label) => (joined.includes(label) ? joined[0] : label));
  }
  return groupsOf(labels);
}

/** The points with each anchored group moved to its mean, where it weighs as much as its items do. */
export function gatherAnchors(points: Cloud, units: readonly number[][]): Cloud {
  const gathered = { ...points, values: new Float64Array(points.values.length) };
  const [from, to] = [rowsOf(points), rowsOf(gathered)];
  for (const unit of units) {
    for (const item of unit)
      for (let j = 0; j < points.size; j++) to[unit[0]][j] += from[item][j] / unit.length;
    for (const item of unit) to[item].set(to[unit[0]]);
  }
  return gathered;
}

/** Labels from a spherical mixture, which a few items per cluster can still support. */
export function partitionPoints(cloud: Cloud, clusters: number, starts: number, random: Random): Int32Array {
  if (clusters === 1 || cloud.size === 0) return new Int32Array(cloud.count);
  const floors = new Float64Array(cloud.size).fill(LEAST_VARIANCE);
  const problem = { cloud, covariance: "spherical", floors, ridges: new Float64Array(cloud.size) } as const;
  return assignPoints(cloud, searchMixture(problem, clusters, { starts, moves: starts }, random).mixture)
    .labels;
}

/** The share of anchored pairs that have one label; null without any. */
export function shareAnchored(labels: Int32Array, units: readonly number[][]): number | null {
  const pairsIn = (groups: readonly number[][]) =>
    groups.reduce((total, { length }) => total + length * (length - 1), 0);
  const anchored = pairsIn(units);
  return anchored > 0
    ? pairsIn(units.flatMap((unit) => groupsOf(unit.map((item) => labels[item])))) / anchored
    : null;
}
