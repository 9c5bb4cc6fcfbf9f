// k-means, for a mixture's starts and for the clusters of items.

import type { Random } from "../../core/random.ts";
import { type Cloud, squaredDistance } from "./points.ts";

/** A point drawn with probability in proportion to its weight. */
function drawWeighted(weights: Float64Array, total: number, random: Random): number {
  let rest = random.uniform() * total;
  let row = 0;
  for (; row < weights.length - 1 && rest >= weights[row]; row++) rest -= weights[row];
  return row;
}

/** Labels by the nearest of k-means++ seeds (Arthur and Vassilvitskii 2007), each the best of `trials`. */
function labelBySeeds({ values, count, size }: Cloud, components: number, trials: number, random: Random) {
  const labels = new Int32Array(count);
  const nearest = new Float64Array(count).fill(Infinity);
  let total = Infinity;
  for (let c = 0; c < components; c++) {
    let [seed, least] = [c === 0 ? random.below(count) : 0, Infinity];
    for (let trial = 0; trial < (c === 0 ? 0 : trials); trial++) {
      const row = drawWeighted(nearest, total, random);
      let cost = 0;
      for (let i = 0; i < count && trials > 1; i++) {
        cost += Math.min(nearest[i], squaredDistance(values, i * size, values, row * size, size));
      }
      if (cost < least) [seed, least] = [row, cost];
    }
    total = 0;
    for (let i = 0; i < count; i++) {
      const distance = squaredDistance(values, i * size, values, seed * size, size);
      if (distance < nearest[i]) labels[i] = c;
      nearest[i] = Math.min(nearest[i], distance);
      total += nearest[i];
    }
  }
  return labels;
}

/** Each label's share of the points and their mean. An unused label counts as a sliver at the origin. */
export function centersOf({ values, count, size }: Cloud, labels: Int32Array, components: number) {
  const [weights, means] = [new Float64Array(components), new Float64Array(components * size)];
  for (let i = 0; i < count; i++) {
    weights[labels[i]]++;
    for (let j = 0; j < size; j++) means[labels[i] * size + j] += values[i * size + j];
  }
  for (let at = 0; at < means.length; at++) means[at] /= Math.max(1, weights[Math.floor(at / size)]);
  for (let c = 0; c < components; c++) weights[c] = Math.max(weights[c], 1e-6) / count;
  return { weights, means };
}

/** One step of Lloyd's algorithm. Returns whether any label changed. */
function moveToNearest(cloud: Cloud, labels: Int32Array, components: number): boolean {
  const { values, count, size } = cloud;
  const { means } = centersOf(cloud, labels, components);
  let changed = false;
  for (let i = 0; i < count; i++) {
    const before = labels[i];
    for (let c = 0, least = Infinity; c < components; c++) {
      const distance = squaredDistance(values, i * size, means, c * size, size);
      if (distance < least) labels[i] = c;
      least = Math.min(least, distance);
    }
    changed ||= labels[i] !== before;
  }
  return changed;
}

/** Labels from k-means in `view`: careful ones if `steps` of Lloyd's algorithm follow, rough ones if none do. */
export function drawLabels(view: Cloud, components: number, steps: number, random: Random): Int32Array {
  const labels = labelBySeeds(view, components, steps > 0 ? 2 + Math.floor(Math.log(components)) : 1, random);
  for (let step = 0; step < steps; step++) if (!moveToNearest(view, labels, components)) break;
  return labels;
}

const MOST_PASSES = 50;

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
