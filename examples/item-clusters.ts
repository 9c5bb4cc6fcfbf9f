// Zhao and Rivers's method on a simulated course: embed the items, cluster them, and check the knowledge map.
import {
  clusterItems,
  comparePartitions,
  compareWithMap,
  fitAfm,
  fitAutoencoder,
  fitGmm,
  itemVectors,
  simulateItems,
} from "@ilp/causal";

const { log, map, truth } = simulateItems({ students: 600, skillCorrelation: 0.5, misplaced: 0.1 });
const objectives = truth.map(({ objective }) => objective);
const scoreLabels = (labels: number[]) => comparePartitions(objectives, labels).ari.toFixed(2);

console.log("As published: 1 - 1/d, an autoencoder, then a Gaussian mixture");
const { vectors } = itemVectors(log, { input: "raw" });
console.table(
  (["ae", "vae", "wae"] as const).map((variant) => {
    const { codes, losses } = fitAutoencoder(vectors, { variant, hidden: 50, latent: 5 });
    const { labels } = fitGmm(codes, { components: 4 });
    return {
      variant,
      firstLoss: losses[0].toFixed(1),
      lastLoss: losses.at(-1)?.toFixed(1),
      ari: scoreLabels(labels),
    };
  }),
);

const clustering = clusterItems(log);
const labels = clustering.items.map(({ cluster }) => cluster);
console.log(
  `With difficulty and ability removed: ${clustering.clusters} clusters, ARI ${scoreLabels(labels)}`,
);

const anchors = clustering.sharedGroups.map((group) => group.slice(0, 3));
const rerun = clusterItems(log, { embedding: "vae", hidden: "auto", anchors, runs: 5 });
console.log("An anchored rerun that chooses its network");
console.table(rerun.networks);

const comparison = compareWithMap(rerun, map, { levels: ["objective", "subObjective", "verb"] });
console.table(comparison.levels, ["level", "ari", "chanceAri", "pValue"]);
console.table(
  comparison.misplaced.filter(({ level }) => level === "objective"),
  ["item", "mapped", "suggested", "stability"],
);
console.log("Truly misplaced:", truth.flatMap(({ item, misplaced }) => (misplaced ? item : [])).join(", "));
console.table(comparison.clusters, ["cluster", "items", "difficulty", "order"]);
console.table(
  comparison.proficiency.filter(({ student, level }) => student === "s001" && level !== "subObjective"),
);

const { skills } = fitAfm(log, { skillModel: comparison.skillModel });
console.log("Skills of the revised model:", skills.map(({ skill }) => skill).join(", "));
