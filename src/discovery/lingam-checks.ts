// Checks of DirectLiNGAM's assumptions, on each variable's standardized noise.
import type { Note } from "../core/note.ts";
import { quoteAll } from "../core/wording.ts";
import { dot } from "../numeric/summary.ts";
import { chiSquareCritical } from "../numeric/tails.ts";
import { standardizeInPlace } from "./lingam-order.ts";
import type { IndexedSearch } from "./score-search.ts";

/** The chance of any false alarm in each check, by its large-sample test. */
const ALPHA = 0.01;

/** Jarque and Bera's statistic for a standardized column: chi-square on 2 degrees of freedom if it is Gaussian. */
function nonNormality(values: Float64Array): number {
  let skewness = 0;
  let kurtosis = 0;
  for (const value of values) {
    skewness += value ** 3 / values.length;
    kurtosis += value ** 4 / values.length;
  }
  return (values.length / 6) * (skewness ** 2 + (kurtosis - 3) ** 2 / 4);
}

export function gaussianAmong(noises: readonly Float64Array[], nodes: readonly number[]): number[] {
  const critical = chiSquareCritical(ALPHA / nodes.length, 2);
  return nodes.filter((node) => nonNormality(noises[node]) < critical);
}

export function noteGaussian(gaussian: readonly string[]): Note[] {
  if (gaussian.length < 2) return [];
  const message = `The noise of ${quoteAll(gaussian)} looks Gaussian, so it cannot direct the edges among them.`;
  return [{ code: "gaussian-noise", message }];
}

/** Regression leaves noises uncorrelated whatever the truth, but only the right model leaves their sizes so too. */
export function noteDependentNoise(
  noises: readonly Float64Array[],
  nodes: readonly number[],
  { parents }: IndexedSearch,
  names: readonly string[],
): Note[] {
  const edges = nodes.flatMap((node) =>
    parents[node].filter((parent) => nodes.includes(parent)).map((parent) => [parent, node]),
  );
  if (edges.length === 0) return [];
  const critical = chiSquareCritical(ALPHA / (2 * edges.length), 1);
  // Bounded functions, so that heavy tails raise no alarm.
  const sizes = noises.map((noise) => standardizeInPlace(noise.map((u) => Math.exp(-0.5 * u * u))));
  const levels = noises.map((noise) => standardizeInPlace(noise.map(Math.tanh)));
  const failing = edges.filter(([parent, node]) =>
    [sizes[parent], levels[parent]].some(
      (feature) => dot(feature, sizes[node]) ** 2 / feature.length > critical,
    ),
  );
  if (failing.length === 0) return [];
  const affected = [...new Set(failing.map(([, node]) => names[node]))];
  const message = `The noise of ${quoteAll(affected)} depends on its parents, so the directions there are doubtful. Curved effects, counts and hidden causes can do this: use boss or fciLite.`;
  return [{ code: "dependent-noise", message }];
}
