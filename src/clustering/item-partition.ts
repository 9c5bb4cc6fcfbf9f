// One run's clusters, from an embedding.

import { CausalError } from "../core/error.ts";
import { indexOfName } from "../core/names.ts";
import { checkNames } from "../core/options.ts";
import type { Random } from "../core/random.ts";
import { quote } from "../core/wording.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import { centersOf, drawLabels } from "./gmm-starts.ts";
import { groupsOf } from "./groups.ts";
import { type Cloud, rowsOf, squaredDistance } from "./points.ts";

const MOST_PASSES = 50;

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

/** Moves single points for as long as that lowers the sum of squares (Hartigan 1975), which it returns. */
function transferPoints(cloud: Cloud, labels: Int32Array, clusters: number): number {
  const { values, count, size } = cloud;
  const { means, weights } = centersOf(cloud, labels, clusters);
  const sizes = weights.map((weight) => Math.round(weight * count));
  const distance = (i: number, c: number) => squaredDistance(values, i * size, means, c * size, size);
  const shift = (i: number, c: number, sign: number) => {
    sizes[c] += sign;
    for (let j = 0; j < size; j++)
      means[c * size + j] += (sign * (values[i * size + j] - means[c * size + j])) / sizes[c];
  };
  for (let step = 0, lastMove = 0; step < Math.min(lastMove + count + 1, MOST_PASSES * count); step++) {
    const i = step % count;
    const own = labels[i];
    let least = sizes[own] > 1 ? (distance(i, own) * sizes[own]) / (sizes[own] - 1) - 1e-12 : 0;
    for (let c = 0; c < clusters; c++) {
      const cost = c === own ? Infinity : (distance(i, c) * sizes[c]) / (sizes[c] + 1);
      if (cost < least) [labels[i], least] = [c, cost];
    }
    if (labels[i] === own) continue;
    shift(i, own, -1);
    shift(i, labels[i], 1);
    lastMove = step;
  }
  return labels.reduce((total, label, i) => total + distance(i, label), 0);
}

/**
 * The likeliest labels under a Gaussian mixture with equal weights and one variance, which is k-means (Celeux
 * and Govaert 1992). With a handful of items per cluster, free variances reward chance clumps.
 */
export function partitionPoints(cloud: Cloud, clusters: number, starts: number, random: Random): Int32Array {
  let best: Int32Array = new Int32Array(cloud.count);
  for (let start = 0, least = Infinity; start < starts && clusters > 1; start++) {
    const labels = drawLabels(cloud, clusters, 1, random);
    const squares = transferPoints(cloud, labels, clusters);
    if (squares < least) [best, least] = [labels, squares];
  }
  return best;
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
