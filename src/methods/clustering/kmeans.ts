// k-means, for a mixture's starts and for the clusters of items.

import type { Random } from "../../core/random.ts";
import { distancesWorkspace } from "../../numeric/kernels/distances.ts";
import { type Cloud, squaredDistance } from "./points.ts";

const padded = (count: number) => 8 * Math.ceil(count / 8);

/** Points and centers in the kernel's memory. Each measure returns the same array, overwritten. */
function loadSpace(cloud: Cloud, components: number) {
  const { values, count, size } = cloud;
  const [height, width] = [padded(count), padded(components)];
  const centers = height * size;
  const from = centers + width * size;
  const out = from + size;
  const { functions, buffer } = distancesWorkspace(8 * (out + Math.max(height, width)));
  const heap = new Float64Array(buffer).fill(0, 0, from);
  for (let i = 0; i < count; i++) for (let j = 0; j < size; j++) heap[j * height + i] = values[i * size + j];
  const distances = heap.subarray(out, out + Math.max(height, width));
  const measure = (targets: number, length: number, source: Float64Array, row: number) => {
    for (let j = 0; j < size; j++) heap[from + j] = source[row * size + j];
    functions.measure(targets, length, size, from, out);
    return distances;
  };
  return {
    ...cloud,
    /** Squared distances from a row of `source` to every point. */
    toPoints: (source: Float64Array, row: number) => measure(0, height, source, row),
    /** Squared distances from a point to every center that has been placed. */
    toCenters: (point: number) => measure(centers, width, values, point),
    placeCenter(means: Float64Array, c: number) {
      for (let j = 0; j < size; j++) heap[centers + j * width + c] = means[c * size + j];
    },
  };
}

type Space = ReturnType<typeof loadSpace>;

/** A point drawn with probability in proportion to its weight. */
function drawWeighted(weights: Float64Array, total: number, random: Random): number {
  let rest = random.uniform() * total;
  let row = 0;
  for (; row < weights.length - 1 && rest >= weights[row]; row++) rest -= weights[row];
  return row;
}

/** Gives a label to the points that are nearer than they were, and returns the total of all their distances. */
function claimNearer(
  distances: Float64Array,
  label: number,
  nearest: Float64Array,
  labels: Int32Array,
): number {
  let total = 0;
  for (let i = 0; i < labels.length; i++) {
    if (distances[i] < nearest[i]) {
      labels[i] = label;
      nearest[i] = distances[i];
    }
    total += nearest[i];
  }
  return total;
}

/** Labels by the nearest of k-means++ seeds (Arthur and Vassilvitskii 2007), each the best of `trials`. */
function labelBySeeds(
  { values, count, toPoints }: Space,
  components: number,
  trials: number,
  random: Random,
) {
  const labels = new Int32Array(count);
  const nearest = new Float64Array(count).fill(Infinity);
  let total = Infinity;
  for (let c = 0; c < components; c++) {
    let [seed, least] = [c === 0 ? random.below(count) : 0, Infinity];
    for (let trial = 0; trial < (c === 0 ? 0 : trials); trial++) {
      const row = drawWeighted(nearest, total, random);
      let cost = 0;
      if (trials > 1) {
        const distances = toPoints(values, row);
        for (let i = 0; i < count; i++) cost += Math.min(distances[i], nearest[i]);
      }
      if (cost < least) [seed, least] = [row, cost];
    }
    total = claimNearer(toPoints(values, seed), c, nearest, labels);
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
function moveToNearest(space: Space, labels: Int32Array, components: number): boolean {
  const { means } = centersOf(space, labels, components);
  const [before, nearest] = [labels.slice(), new Float64Array(labels.length).fill(Infinity)];
  for (let c = 0; c < components; c++) claimNearer(space.toPoints(means, c), c, nearest, labels);
  return labels.some((label, i) => label !== before[i]);
}

function startLabels(space: Space, components: number, steps: number, random: Random): Int32Array {
  const labels = labelBySeeds(
    space,
    components,
    steps > 0 ? 2 + Math.floor(Math.log(components)) : 1,
    random,
  );
  for (let step = 0; step < steps; step++) if (!moveToNearest(space, labels, components)) break;
  return labels;
}

/** Labels from k-means in `view`: careful ones if `steps` of Lloyd's algorithm follow, rough ones if none do. */
export function drawLabels(view: Cloud, components: number, steps: number, random: Random): Int32Array {
  return startLabels(loadSpace(view, components), components, steps, random);
}

const MOST_PASSES = 50;

/** Moves single points for as long as that lowers the sum of squares (Hartigan 1975), which it returns. */
function transferPoints(space: Space, labels: Int32Array, clusters: number): number {
  const { values, count, size } = space;
  const { means, weights } = centersOf(space, labels, clusters);
  for (let c = 0; c < clusters; c++) space.placeCenter(means, c);
  const sizes = weights.map((weight) => Math.round(weight * count));
  const shift = (i: number, c: number, sign: number) => {
    sizes[c] += sign;
    for (let j = 0; j < size; j++)
      means[c * size + j] += (sign * (values[i * size + j] - means[c * size + j])) / sizes[c];
    space.placeCenter(means, c);
  };
  for (let step = 0, lastMove = 0; step < Math.min(lastMove + count + 1, MOST_PASSES * count); step++) {
    const i = step % count;
    const own = labels[i];
    const distances = space.toCenters(i);
    let least = sizes[own] > 1 ? (distances[own] * sizes[own]) / (sizes[own] - 1) - 1e-12 : 0;
    for (let c = 0; c < clusters; c++) {
      const cost = c === own ? Infinity : (distances[c] * sizes[c]) / (sizes[c] + 1);
      if (cost < least) [labels[i], least] = [c, cost];
    }
    if (labels[i] === own) continue;
    shift(i, own, -1);
    shift(i, labels[i], 1);
    lastMove = step;
  }
  return labels.reduce(
    (total, label, i) => total + squaredDistance(values, i * size, means, label * size, size),
    0,
  );
}

/**
 * The likeliest labels under a Gaussian mixture with equal weights and one variance, which is k-means (Celeux
 * and Govaert 1992). With a handful of items per cluster, free variances reward chance clumps.
 */
export function partitionPoints(cloud: Cloud, clusters: number, starts: number, random: Random): Int32Array {
  let best: Int32Array = new Int32Array(cloud.count);
  const space = loadSpace(cloud, clusters);
  for (let start = 0, least = Infinity; start < starts && clusters > 1; start++) {
    const labels = startLabels(space, clusters, 1, random);
    const squares = transferPoints(space, labels, clusters);
    if (squares < least) [best, least] = [labels, squares];
  }
  return best;
}
