import { CausalError } from "../../../core/error.ts";
import { checkDistinct } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import { checkChoice, checkNumber, checkOptions } from "../../../core/options.ts";
import { PROGRESS_KEYS } from "../../../core/progress.ts";
import { counted, roundForText } from "../../../core/wording.ts";
import type { Data } from "../../../data/table/types.ts";
import { extent, mean, quantile } from "../../../numeric/summary.ts";
import { checkEpochs, checkUnits, LARGEST_SPAN } from "../autoencoder/fit.ts";
import { VARIANTS } from "../autoencoder/types.ts";
import { type Cloud, groupsOf, numberBySize, rowsOf } from "../points.ts";
import { centerPoints } from "../principal.ts";
import { findLeftovers, type Leftovers, weighPartition } from "./evidence.ts";
import { refineLabels } from "./refine.ts";
import {
  agreeOn,
  chooseClusters,
  directionsFor,
  drawSamples,
  type Embedder,
  type EmbedderRuns,
  findSharedGroups,
  leadingColumns,
  measureStability,
  NETWORK_INPUTS,
  pickRuns,
  type RunContext,
  resolveAnchors,
  runEmbedder,
  scoreItems,
} from "./runs.ts";
import type {
  ClusteredItem,
  ClusterItemsOptions,
  ItemCluster,
  ItemClustering,
  ItemEmbedding,
} from "./types.ts";
import {
  describeTried,
  ITEM_VECTOR_KEYS,
  type ItemScores,
  readItemScores,
  resolveInput,
  toVectors,
} from "./vectors.ts";

// The parts of an item clustering's result.

/** Below this many students on the typical item, a correlation's standard error is above 0.1. */
const FEWEST_STUDENTS = 100;
const LEAST_STABILITY = 0.7;

/** Places the items on the two leading directions of `map`. */
function describeItems(
  { items, scores }: ItemScores,
  labels: Int32Array,
  stability: Float64Array,
  map: Cloud,
): ClusteredItem[] {
  const places = rowsOf(map);
  return rowsOf(scores).map((row, index) => {
    const { tried, mean: difficulty } = describeTried(row);
    const [x = 0, y = 0] = places[index];
    return {
      item: items[index],
      cluster: labels[index],
      stability: stability[index],
      difficulty,
      students: tried,
      x,
      y,
    };
  });
}

function describeClusters(items: readonly ClusteredItem[]): ItemCluster[] {
  return groupsOf(items.map(({ cluster }) => cluster))
    .map((group) => group.map((index) => items[index]))
    .map((members) => ({
      cluster: members[0].cluster,
      items: members.map(({ item }) => item),
      difficulty: mean(members.map(({ difficulty }) => difficulty)),
      stability: mean(members.map(({ stability }) => stability)),
    }))
    .sort((a, b) => a.cluster - b.cluster);
}

export function listFactors(items: readonly { item: string; cluster: number }[]) {
  return items.map(({ item, cluster }) => ({ item, cluster: `cluster ${cluster}` }));
}

function listStudents({ students, items, needed }: ItemScores) {
  return students.map((student, column) => ({
    student,
    attempts: items.map((_, row) => needed[row * students.length + column]),
  }));
}

/** The reasons, if any, not to trust the clusters. */
function findDoubts(items: readonly ClusteredItem[], clusters: number, evidence: number): Note[] {
  const students = Math.floor(
    quantile(
      items.map((item) => item.students),
      0.5,
    ),
  );
  const stability = mean(items.map((item) => item.stability));
  const doubts: Note[] = [];
  const add = (code: string, reason: string) =>
    doubts.push({ code, message: `The clusters cannot be trusted: ${reason}.` });
  if (students < FEWEST_STUDENTS) {
    add(
      "too-few-students",
      `the typical item was tried by ${counted(students, "student")}, which is too few learners. Collect at least ${FEWEST_STUDENTS}`,
    );
  }
  if (stability < LEAST_STABILITY) {
    add(
      "unstable-clusters",
      `when students are resampled, items keep their cluster only ${roundForText(100 * stability)}% of the time. Ask for fewer clusters, or give anchors`,
    );
  }
  if (clusters > 1 && evidence <= 0) add("no-evidence", "a single skill explains the answers as well");
  return doubts;
}

/** The doubt that the search for the number of clusters leaves if it ended at its limit. */
function doubtCount(candidates: ItemClustering["candidates"], clusters: number, items: number): Note[] {
  if (candidates.length !== clusters) return [];
  const message = `The number of clusters cannot be trusted: ${clusters} is the most that could be tried with ${counted(items, "item")}. Give clusters, or raise maxClusters if it is the limit.`;
  return [{ code: "cluster-limit", message }];
}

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
