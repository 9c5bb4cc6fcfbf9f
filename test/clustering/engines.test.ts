import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { findConsensus, findSharedGroups } from "../../src/methods/clustering/items/consensus.ts";
import { numberBySize, squaredDistance } from "../../src/methods/clustering/points.ts";
import { centerPoints, createScorer } from "../../src/methods/clustering/principal.ts";
import { distancesPlain, distancesWorkspace } from "../../src/numeric/kernels/distances.ts";
import { multiplyTransposed } from "../../src/numeric/linalg/product.ts";
import { expectClose } from "../support/assertions.ts";

/** Average linkage that looks at every pair of groups at every step. */
function naiveConsensus(runs, clusters) {
  const groups = findSharedGroups(runs);
  const links = groups.map(([i]) =>
    groups.map(([j]) => runs.filter((run) => run[i] === run[j]).length / runs.length),
  );
  while (groups.length > clusters) {
    const pairs = groups.flatMap((_, a) => groups.map((__, b) => [a, b]).slice(a + 1));
    const [a, b] = pairs.reduce((best, [i, j]) => (links[i][j] > links[best[0]][best[1]] ? [i, j] : best));
    const share = groups[a].length / (groups[a].length + groups[b].length);
    for (const other of groups.keys()) {
      links[a][other] = share * links[a][other] + (1 - share) * links[b][other];
      links[other][a] = links[a][other];
    }
    groups[a] = [...groups[a], ...groups[b]];
    for (const list of [groups, ...links, links]) list.splice(b, 1);
  }
  return numberBySize(groups, runs[0].length);
}

describe("the engines of item clusters", () => {
  it("joins the groups that a full search of pairs joins, ties included", () => {
    const check = (seed) => {
      const random = createRandom(seed);
      const runs = Array.from({ length: 5 }, () => Int32Array.from({ length: 25 }, () => random.below(3)));
      expect(findConsensus(runs, 1 + (seed % 6))).toEqual(naiveConsensus(runs, 1 + (seed % 6)));
    };
    fc.assert(fc.property(fc.nat(), check), { seed: 1, numRuns: 40 });
  });

  it("measures the same distances in the kernel, in its twin and one by one", () => {
    const random = createRandom(1);
    const values = Float64Array.from({ length: 17 * 3 }, () => random.normal());
    const expected = Float64Array.from({ length: 16 }, (_, i) =>
      squaredDistance(values, 3 * i, values, 48, 3),
    );
    const plain = new ArrayBuffer(8 * 67);
    for (const { functions, buffer } of [
      distancesWorkspace(8 * 67),
      { functions: distancesPlain(plain), buffer: plain },
    ]) {
      const heap = new Float64Array(buffer);
      heap.set(values.map((value, at) => (at < 48 ? values[3 * (at % 16) + (at >> 4)] : value)));
      functions.measure(0, 16, 3, 48, 51);
      expect(heap.slice(51, 67)).toEqual(expected);
    }
  });

  it.each([
    [20, 7],
    [7, 20],
  ])("keeps the weighted inner products of %i points with %i coordinates", (count, size) => {
    const random = createRandom(count);
    const values = Float64Array.from({ length: count * size }, () => random.normal());
    const { centered } = centerPoints({ values, count, size });
    const weights = Float64Array.from({ length: size }, (_, j) => j % 3);
    const scores = createScorer(centered)(count, weights);
    const weighted = centered.values.map((value, at) => value * weights[at % size]);
    expectClose(
      multiplyTransposed(scores.values, scores.values, count, count, scores.size),
      multiplyTransposed(weighted, centered.values, count, count, size),
    );
  });
});
