import type { Random } from "../../../core/random.ts";
import { type Cloud, squaredDistance } from "../points.ts";
import { constrain, createMixture, type Mixture, type MixtureProblem } from "./em.ts";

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
export function centersOf({ values, count, size }: Cloud, labels: Int32Array, components: number): Mixture {
  const mixture = createMixture(components, size);
  const { weights, means } = mixture;
  for (let i = 0; i < count; i++) {
    weights[labels[i]]++;
    for (let j = 0; j < size; j++) means[labels[i] * size + j] += values[i * size + j];
  }
  for (let at = 0; at < means.length; at++) means[at] /= Math.max(1, weights[Math.floor(at / size)]);
  for (let c = 0; c < components; c++) weights[c] = Math.max(weights[c], 1e-6) / count;
  return mixture;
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

/** The mixture that hard labels imply. */
export function mixtureOfLabels(problem: MixtureProblem, labels: Int32Array, components: number): Mixture {
  const { values, count, size } = problem.cloud;
  const mixture = centersOf(problem.cloud, labels, components);
  const { weights, means, covariances } = mixture;
  for (let row = 0; row < count; row++) {
    const mean = labels[row] * size;
    const share = 1 / (weights[labels[row]] * count);
    for (let i = 0; i < size; i++) {
      const gap = (values[row * size + i] - means[mean + i]) * share;
      for (let j = 0; j < size; j++)
        covariances[(mean + i) * size + j] += gap * (values[row * size + j] - means[mean + j]);
    }
  }
  constrain(problem, mixture, new Float64Array(size * size));
  return mixture;
}
