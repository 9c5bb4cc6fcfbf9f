import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import { checkChoice, checkNumber, checkOptions } from "../core/options.ts";
import { PROGRESS_KEYS } from "../core/progress.ts";
import { counted } from "../core/wording.ts";
import { extent, mean } from "../numeric/summary.ts";
import type { Data } from "../table/types.ts";
import { checkEpochs, checkUnits, LARGEST_SPAN } from "./autoencoder.ts";
import { VARIANTS } from "./autoencoder-types.ts";
import { groupsOf, numberBySize } from "./groups.ts";
import { ITEM_VECTOR_KEYS } from "./item-attempts.ts";
import { findSharedGroups, measureStability } from "./item-consensus.ts";
import { directionsFor, type Embedder, leadingColumns, NETWORK_INPUTS, scoreItems } from "./item-embed.ts";
import { findLeftovers, type Leftovers, weighPartition } from "./item-evidence.ts";
import { resolveAnchors } from "./item-partition.ts";
import { refineLabels } from "./item-refine.ts";
import {
  describeClusters,
  describeItems,
  doubtCount,
  findDoubts,
  listFactors,
  listStudents,
} from "./item-result.ts";
import {
  agreeOn,
  chooseClusters,
  drawSamples,
  type EmbedderRuns,
  pickRuns,
  type RunContext,
  runEmbedder,
} from "./item-runs.ts";
import type { ClusterItemsOptions, ItemClustering, ItemEmbedding } from "./item-types.ts";
import { type ItemScores, readItemScores, resolveInput, toVectors } from "./item-vectors.ts";
import type { Cloud } from "./points.ts";
import { centerPoints } from "./principal.ts";

const KEYS = [
  "clusters",
  "maxClusters",
  "embedding",
  "hidden",
  "latent",
  "epochs",
  "anchors",
  "runs",
  "seed",
  ...ITEM_VECTOR_KEYS,
  ...PROGRESS_KEYS,
] as const;
const MOST_CLUSTERS = 100;

function resolveEmbeddings({
  embedding = "spectral",
  hidden,
  latent,
  epochs,
}: ClusterItemsOptions): ItemEmbedding[] {
  const listed = Array.isArray(embedding) && embedding.length > 0 ? embedding : [embedding];
  const embeddings = listed.map((name) =>
    checkChoice<ItemEmbedding>("embedding", name, ["spectral", ...VARIANTS]),
  );
  checkDistinct(embeddings, "embedding");
  if (embeddings.every((name) => name === "spectral") && (hidden ?? latent ?? epochs) !== undefined) {
    throw new CausalError(
      "invalid-option",
      'hidden, latent and epochs describe a network. Pass the embedding "ae", "vae" or "wae".',
    );
  }
  return embeddings;
}

/** The network sizes to try, smallest first. */
function listEmbedders(embedding: ItemEmbedding, clusters: number, options: ClusterItemsOptions): Embedder[] {
  const { hidden = 50, latent = directionsFor(clusters) } = options;
  const epochs = checkEpochs(options.epochs ?? 50);
  const hiddens = hidden === "auto" ? [10, 50] : [checkUnits("hidden", hidden)];
  const latents =
    latent === "auto"
      ? [...new Set([0, 5, 20].map((size) => Math.max(size, directionsFor(clusters))))]
      : [checkUnits("latent", latent)];
  const embedders = hiddens.flatMap((units) =>
    latents.map((size) => ({ embedding, hidden: units, latent: size, epochs })),
  );
  return embedding === "spectral" ? embedders.slice(0, 1) : embedders;
}

function resolveClusters(
  centered: Cloud,
  leftovers: Leftovers,
  options: ClusterItemsOptions,
  context: RunContext,
) {
  const { clusters = "auto", maxClusters = 30 } = options;
  const range = { whole: true, atLeast: 1, atMost: MOST_CLUSTERS };
  const most = Math.min(
    checkNumber("maxClusters", maxClusters, range),
    Math.floor(centered.count / 2),
    context.units.length,
  );
  if (clusters !== "auto") return { clusters: checkNumber("clusters", clusters, range), candidates: [] };
  return chooseClusters(scoreItems(centered, directionsFor(most)), leftovers, most, context);
}

function refuseClusters(clusters: number, possible: number): never {
  const message = `The items, with their anchors, form only ${counted(possible, "distinct group")}, so there cannot be ${clusters} clusters. Ask for fewer.`;
  throw new CausalError("too-few-rows", message);
}

/** The consensus. Given the attempts, an item that no other always accompanies then goes where it is likeliest. */
function settleLabels(
  chosen: readonly EmbedderRuns[],
  clusters: number,
  shared: readonly number[][],
  read: ItemScores | null,
  context: RunContext,
): Int32Array {
  const labels = agreeOn(chosen, clusters);
  if (extent(labels)[1] + 1 < clusters) refuseClusters(clusters, extent(labels)[1] + 1);
  if (read === null) return labels;
  const open = shared.filter((group) => group.length === 1).flat();
  const refined = refineLabels({ ...read.scores, values: read.needed }, labels, clusters, open, context);
  return numberBySize(groupsOf(refined), labels.length);
}

function describeRuns(
  trials: readonly EmbedderRuns[],
  chosen: readonly EmbedderRuns[],
  shared: readonly number[][],
  items: readonly string[],
) {
  const anchored = chosen.flatMap(({ anchorAgreement }) => anchorAgreement ?? []);
  return {
    sharedGroups: shared
      .filter((group) => group.length > 1)
      .sort((a, b) => b.length - a.length)
      .map((group) => group.map((index) => items[index])),
    anchorAgreement: anchored.length > 0 ? mean(anchored) : null,
    networks: trials.flatMap((trial) => {
      const {
        embedder: { embedding, hidden, latent },
        stability,
        anchorAgreement,
      } = trial;
      return embedding === "spectral"
        ? []
        : { embedding, hidden, latent, stability, anchorAgreement, chosen: chosen.includes(trial) };
    }),
    lossCurves: chosen.flatMap(({ embedder: { embedding }, losses }) =>
      embedding === "spectral" ? [] : losses.map((curve) => ({ embedding, losses: curve })),
    ),
  };
}

function prepareItems(data: Data, options: ClusterItemsOptions) {
  const input = resolveInput(options);
  const read = readItemScores(data, options);
  if (read.items.length > LARGEST_SPAN) {
    throw new CausalError(
      "limit-exceeded",
      `At most ${LARGEST_SPAN} items can be clustered, got ${read.items.length}. Pass one unit at a time as items.`,
    );
  }
  const { seed, onProgress, signal, anchors = [] } = options;
  const units = resolveAnchors(anchors, read.items, read.skippedItems);
  const context = { seed, onProgress, signal, units, students: read.students.length };
  const { centered } = centerPoints(toVectors(read.scores, input));
  return { input, read, context, centered, leftovers: findLeftovers(read.scores) };
}

/**
 * Groups items that the same students find hard, which suggests that they need the same skill.
 *
 * @param data - An attempt log, retries included, or with `matrix` one row per student.
 * @throws CausalError `too-few-rows` with fewer distinct items than clusters.
 * @example
 * const { items, clusters, trustworthy } = clusterItems(log);
 */
export function clusterItems(data: Data, options: ClusterItemsOptions = {}): ItemClustering {
  checkOptions("clusterItems", options, KEYS);
  const embeddings = resolveEmbeddings(options);
  const runs = checkNumber("runs", options.runs ?? 20, { whole: true, atLeast: 1, atMost: 1000 });
  const { input, read, context, centered, leftovers } = prepareItems(data, options);
  const { clusters, candidates } = resolveClusters(centered, leftovers, options, context);
  if (clusters > context.units.length) refuseClusters(clusters, context.units.length);
  const embedders = embeddings.map((embedding) => listEmbedders(embedding, clusters, options));
  const wanted = Math.max(
    directionsFor(clusters),
    embeddings.every((name) => name === "spectral") ? 0 : NETWORK_INPUTS,
  );
  const samples = drawSamples(centered, wanted, runs, context);
  const trials = embedders.map((sizes) =>
    sizes.map((embedder) => runEmbedder(samples, clusters, embedder, context)),
  );
  const chosen = trials.map(pickRuns);
  const shared = findSharedGroups(chosen.flatMap(({ whole, resampled }) => [...whole, ...resampled]));
  const labels = settleLabels(chosen, clusters, shared, input === "residual" ? read : null, context);
  const stability = measureStability(
    chosen.flatMap(({ resampled }) => resampled),
    labels,
  );
  const items = describeItems(read, labels, stability, leadingColumns(samples.whole, 2));
  const { evidence } = weighPartition(leftovers, labels, clusters);
  const doubts = [
    ...findDoubts(items, clusters, evidence),
    ...doubtCount(candidates, clusters, items.length),
  ];
  return {
    kind: "itemClustering",
    items,
    clusters,
    groups: describeClusters(items),
    stability: mean(stability),
    trustworthy: doubts.length === 0,
    candidates,
    input,
    embeddings,
    ...describeRuns(trials.flat(), chosen, shared, read.items),
    factors: listFactors(items),
    skippedItems: read.skippedItems,
    students: listStudents(read),
    notes: [...doubts, ...read.notes],
  };
}
