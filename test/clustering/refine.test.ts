import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { simulateItems } from "../../src/io/simulate/items.ts";
import { clusterItems } from "../../src/methods/clustering/index.ts";
import { improveCurve, readTries, startCurve } from "../../src/methods/clustering/items/curves.ts";
import { refineLabels } from "../../src/methods/clustering/items/refine.ts";
import { readAttempts } from "../../src/methods/clustering/items/vectors.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";
import { expectClose } from "../support/assertions.ts";

const course = simulateItems({ students: 400, items: 24, objectives: 3, seed: 1 });
const needed = { values: readAttempts(course.log, {}).needed, count: 24, size: 400 };
const truth = Int32Array.from(course.truth, ({ objective }) => Number(objective.at(-1)) - 1);
const spoiled = truth.map((label, item) => (item < 4 ? (label + 1) % 3 : label));

it("recovers an item's curve, with tries capped at three", () => {
  const random = createRandom(1);
  const means = Float64Array.from({ length: 20_000 }, () => 0.8 * random.normal());
  const tries = readTries(
    means.map((mean) => {
      const ability = mean + 0.6 * random.normal();
      let attempts = 1;
      while (attempts < 4 && random.uniform() > sigmoid(1.3 * ability - 0.4 + 0.8 * (attempts - 1)))
        attempts++;
      return attempts;
    }),
  );
  const beliefs = { means, variances: means.map(() => 0.36) };
  let curve = startCurve(tries);
  for (let step = 0; step < 20; step++) curve = improveCurve(tries, curve, beliefs, 1).curve;
  expectClose([...curve], [-0.4, 1.3, 0.8], 0.08);
});

it("returns open items to their skill, and moves no other", () => {
  expect(refineLabels(needed, spoiled, 3, [...truth.keys()])).toEqual(truth);
  expect(refineLabels(needed, spoiled, 3, [1, 2, 3])).toEqual(truth.with(0, spoiled[0]));
});

it("empties no cluster", () => {
  expect(new Set(refineLabels(needed, truth.with(0, 3), 4, [...truth.keys()])).size).toBe(4);
});

it("leaves labels alone where there are no retries", () => {
  const firstTries = { ...needed, values: needed.values.map((attempts) => Math.min(attempts, 2)) };
  expect(refineLabels(firstTries, spoiled, 3, [0, 1, 2, 3])).toEqual(spoiled);
});

it("keeps wrong anchors together, and clusters numbered by size, with very few students", () => {
  for (let seed = 0; seed < 6; seed++) {
    const { log, map } = simulateItems({ students: 5 + 12 * seed, items: 16, skip: 0.3, seed });
    const anchors = [
      [map[0], map.find(({ objective }) => objective !== map[0].objective)].map(({ item }) => item),
    ];
    const { groups, skippedItems } = clusterItems(log, { clusters: 4, anchors, runs: 5 });
    const kept = anchors[0].filter((item) => !skippedItems.includes(item));
    expect(groups.some(({ items }) => kept.every((item) => items.includes(item)))).toBe(true);
    const sizes = groups.map(({ items }) => items.length);
    expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
    expect(sizes).toHaveLength(4);
  }
});
