import { createRandom } from "../../src/core/random.ts";
import { comparePartitions } from "../../src/model/index.ts";

/** `count` normal points around each center, with the given standard deviations. */
export function blobs(centers, count, spreads = centers[0].map(() => 1), seed = 1) {
  const random = createRandom(seed);
  const labels = centers.flatMap((_, label) => Array(count).fill(label));
  return {
    labels,
    points: labels.map((label) => centers[label].map((center, j) => center + spreads[j] * random.normal())),
  };
}

export function poisson(rate, random) {
  let count = 0;
  for (let product = random.uniform(); product > Math.exp(-rate); product *= random.uniform()) count++;
  return count;
}

export const ari = (truth, found) => comparePartitions(truth, found).ari;
export const codesOf = (result) => result.notes.map(({ code }) => code);

export function recovery(course, clustering) {
  const truth = new Map(course.truth.map(({ item, objective }) => [item, objective]));
  return ari(
    clustering.items.map(({ item }) => truth.get(item)),
    clustering.items.map(({ cluster }) => cluster),
  );
}
