import * as current from "@ilp/causal";
import { againstRelease } from "../support/peers.mjs";

function clustering(objectives, recordedSeconds, leastAri) {
  const simulate = (causal) => causal.simulateItems({ students: 500, items: 2000, objectives });
  return againstRelease({
    name: `clusterItems, 500 students and 2,000 items of ${objectives} skills`,
    prepare: simulate,
    run: ({ log }, causal) => causal.clusterItems(log),
    check({ items, clusters }, { truth }) {
      const objectiveOf = new Map(truth.map(({ item, objective }) => [item, objective]));
      const { ari } = current.comparePartitions(
        items.map(({ item }) => objectiveOf.get(item)),
        items.map(({ cluster }) => cluster),
      );
      return {
        ok: clusters === objectives && ari >= leastAri,
        text: `${clusters} clusters, ARI ${ari.toFixed(3)}`,
      };
    },
    goal: 5,
    recordedSeconds,
  });
}

// The least agreements are the release's.
export const workloads = [
  clustering(4, 13.7, 1),
  clustering(20, 32, 0.996),
  {
    name: "compareWithMap, 5,000 students and 200 items, 20 of them misplaced",
    prepare() {
      const { log, map } = current.simulateItems({
        students: 5000,
        items: 200,
        objectives: 8,
        misplaced: 0.1,
      });
      return { clusters: current.clusterItems(log), map };
    },
    run: ({ clusters, map }) => current.compareWithMap(clusters, map, { levels: ["objective"] }),
    check: ({ misplaced }) => ({ ok: misplaced.length === 20, text: `${misplaced.length} moves proven` }),
    limitSeconds: 4,
  },
];
