// Clusters of items, and how far to trust them.

import { CausalError } from "../../../core/error.ts";
import { checkDistinct } from "../../../core/names.ts";
import type { Note, NoteCode } from "../../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../../core/progress.ts";
import { type SeedOptions, seedField } from "../../../core/random.ts";
import {
  aCount,
  aNameList,
  arrayOf,
  dependingOn,
  oneOf,
  optional,
  type Parsed,
  parseOptions,
} from "../../../core/schema.ts";
import { counted, roundForText } from "../../../core/wording.ts";
import type { Data } from "../../../data/table/types.ts";
import { extent, mean, quantile } from "../../../numeric/summary.ts";
import { LARGEST_SPAN, MOST_EPOCHS, MOST_UNITS } from "../autoencoder/fit.ts";
import { type AutoencoderVariant, VARIANTS } from "../autoencoder/train.ts";
import { aCountOrAuto, type Cloud, groupByKey, groupsOf, numberBySize, rowsOf } from "../points.ts";
import { centerPoints, createScorer } from "../principal.ts";
import { findSharedGroups, measureStability } from "./consensus.ts";
import { correlateResiduals, weighPartition } from "./evidence.ts";
import { noteUnlinked } from "./linked.ts";
import { refineLabels } from "./refine.ts";
import {
  agreeOn,
  chooseClusters,
  directionsFor,
  drawResamples,
  type Embedder,
  type EmbedderRuns,
  type ItemEmbedding,
  leadingColumns,
  meanAnchorAgreement,
  NETWORK_INPUTS,
  pickRuns,
  type RunContext,
  resolveAnchors,
  runEmbedder,
} from "./runs.ts";
import type { ItemVectorOptions } from "./vectors.ts";
import {
  type AttemptScores,
  describeTried,
  itemVectorFields,
  readAttemptScores,
  toVectors,
} from "./vectors.ts";

export interface ClusterItemsOptions extends ItemVectorOptions, ProgressOptions, SeedOptions {
  /** Default "auto", which gives 1 when the answers show no groups. */
  readonly clusters?: number | "auto";
  /** The most clusters that "auto" tries. Default 30, and at most half the items. */
  readonly maxClusters?: number;
  /** One embedding, or several to take the consensus of. Default "spectral". */
  readonly embedding?: ItemEmbedding | readonly ItemEmbedding[];
  /** Hidden units of a network. "auto" tries 10 and 50. Default 50. */
  readonly hidden?: number | "auto";
  /** Size of a network's code. "auto" also tries 5 and 20. Default: clusters - 1, and at least 2. */
  readonly latent?: number | "auto";
  /** Epochs per network. Default 50. */
  readonly epochs?: number;
  /** Groups of items known to belong together. Each group ends up in one cluster. */
  readonly anchors?: readonly (readonly string[])[];
  /** Runs per embedding on resampled students, from which stability comes. Default 20. */
  readonly runs?: number;
}

export interface ClusteredItem {
  readonly item: string;
  /** Numbered from 0, largest first. */
  readonly cluster: number;
  /** The share of resampled runs in which the item stayed with its cluster. */
  readonly stability: number;
  /** The mean of 1 - 1/d over the students who tried it. */
  readonly difficulty: number;
  /** The share of them who were wrong at the first attempt. */
  readonly errorRate: number;
  /** How many students tried it. */
  readonly students: number;
  /** Its place on a two-dimensional map of the items. */
  readonly x: number;
  readonly y: number;
}

export interface ItemCluster {
  readonly cluster: number;
  readonly items: readonly string[];
  /** How many tried its most tried item. */
  readonly students: number;
  /** Means over its items. */
  readonly difficulty: number;
  readonly errorRate: number;
  readonly stability: number;
}

/** One network size that was tried. */
export interface NetworkTrial {
  readonly embedding: AutoencoderVariant;
  readonly hidden: number;
  readonly latent: number;
  readonly stability: number;
  /** The share of anchored pairs that it put together unaided; null without anchors. */
  readonly anchorAgreement: number | null;
  readonly chosen: boolean;
}

export interface ItemClustering {
  readonly kind: "itemClustering";
  readonly items: readonly ClusteredItem[];
  readonly clusters: number;
  readonly groups: readonly ItemCluster[];
  /** Groups of two or more items that every run put together, largest first. Usable as `anchors`. */
  readonly sharedGroups: string[][];
  /** The mean stability of the items. With one cluster it is 1, and says nothing. */
  readonly stability: number;
  /** False with too few students, unlinked items, one cluster, or unstable or unproven ones; the notes say which. */
  readonly trustworthy: boolean;
  /** The share of anchored pairs that runs put together unaided; null without anchors. */
  readonly anchorAgreement: number | null;
  /** For each number of clusters tried, the log evidence against one skill, and whether each differs from the others. */
  readonly candidates: readonly {
    readonly clusters: number;
    readonly evidence: number;
    readonly distinct: boolean;
  }[];
  readonly input: "residual" | "raw";
  readonly embeddings: readonly ItemEmbedding[];
  /** Empty for the spectral embedding. */
  readonly networks: readonly NetworkTrial[];
  /** The loss per epoch of each network that was trained on all the students. */
  readonly lossCurves: readonly { readonly embedding: AutoencoderVariant; readonly losses: number[] }[];
  /** The clusters as a table of items, for the `factors` of `lfa`. */
  readonly factors: { readonly item: string; readonly cluster: string }[];
  /** Items that could not be clustered: too few tried them, or all did equally well. */
  readonly skippedItems: readonly string[];
  readonly students: readonly {
    readonly student: string;
    /** The attempts needed, in the order of `items`; 0 for a skip. */
    readonly attempts: readonly number[];
    /** Positions in `items`, in the order first tried. Only if the log gives that order. */
    readonly sequence?: readonly number[];
  }[];
  readonly notes: readonly Note[];
}

/** Below this many students on the typical item, a correlation's standard error is above 0.1. */
const FEWEST_STUDENTS = 100;
const LEAST_STABILITY = 0.7;

/** Places the items on the two leading directions of `map`. */
function describeItems(
  { items, scores }: AttemptScores,
  labels: Int32Array,
  stability: Float64Array,
  map: Cloud,
): ClusteredItem[] {
  const places = rowsOf(map);
  return rowsOf(scores).map((row, at) => {
    const { tried: students, mean: difficulty } = describeTried(row);
    const [x = 0, y = 0] = places[at];
    const errorRate = row.reduce((wrong, score) => wrong + Number(score > 0), 0) / students;
    return {
      item: items[at],
      cluster: labels[at],
      stability: stability[at],
      difficulty,
      errorRate,
      students,
      x,
      y,
    };
  });
}

function describeClusters(items: readonly ClusteredItem[]): ItemCluster[] {
  return groupByKey(items, ({ cluster }) => cluster)
    .map((members) => ({
      cluster: members[0].cluster,
      items: members.map(({ item }) => item),
      students: Math.max(...members.map(({ students }) => students)),
      difficulty: mean(members.map(({ difficulty }) => difficulty)),
      errorRate: mean(members.map(({ errorRate }) => errorRate)),
      stability: mean(members.map(({ stability }) => stability)),
    }))
    .sort((a, b) => a.cluster - b.cluster);
}

export function listFactors(items: readonly { item: string; cluster: number }[]) {
  return items.map(({ item, cluster }) => ({ item, cluster: `cluster ${cluster}` }));
}

function listStudents({ students, items, needed, sequencesOf }: AttemptScores) {
  const sequences = sequencesOf(items);
  return students.map((student, column) => ({
    student,
    attempts: items.map((_, row) => needed[row * students.length + column]),
    ...(sequences && { sequence: sequences[column] }),
  }));
}

/** The reasons, if any, not to trust the clusters. `mostTried` is where the search for their number ended. */
function findDoubts(
  items: readonly ClusteredItem[],
  clusters: number,
  evidence: number,
  mostTried: number,
): Note[] {
  const tried = items.map((item) => item.students);
  const students = Math.floor(quantile(tried, 0.5));
  const stability = mean(items.map((item) => item.stability));
  const doubts: Note[] = [];
  const add = (code: NoteCode, reason: string) =>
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
  if (clusters === 1) {
    const message =
      "One cluster is no proof of one skill: skills that go closely together, or that have few items, look the same.";
    doubts.push({ code: "no-evidence", message });
  }
  if (clusters > 1 && evidence <= 0) add("no-evidence", "a single skill explains the answers as well");
  if (clusters === mostTried) {
    const message = `The number of clusters cannot be trusted: ${clusters} is the most that could be tried with ${counted(items.length, "item")}. Give clusters, or raise maxClusters if it is the limit.`;
    doubts.push({ code: "cluster-limit", message });
  }
  return doubts;
}

const MOST_CLUSTERS = 100;

function clusterItemsFields() {
  const one = oneOf("spectral", ...VARIANTS);
  const embedding = dependingOn((value) => (Array.isArray(value) && value.length > 0 ? arrayOf(one) : one));
  return {
    clusters: optional(aCountOrAuto(MOST_CLUSTERS), "auto"),
    maxClusters: optional(aCount(1, MOST_CLUSTERS), 30),
    embedding: optional(embedding, "spectral"),
    hidden: optional(aCountOrAuto(MOST_UNITS)),
    latent: optional(aCountOrAuto(MOST_UNITS)),
    epochs: optional(aCount(1, MOST_EPOCHS)),
    anchors: optional(arrayOf(aNameList()), []),
    runs: optional(aCount(1, 1000), 20),
    ...seedField(),
    ...itemVectorFields(),
    ...progressFields(),
  };
}

type Settings = Parsed<ClusterItemsOptions, ReturnType<typeof clusterItemsFields>>;

function resolveEmbeddings({ embedding, hidden, latent, epochs }: Settings): ItemEmbedding[] {
  const embeddings = typeof embedding === "string" ? [embedding] : [...embedding];
  checkDistinct(embeddings, "embedding");
  if (embeddings.some((name) => name !== "spectral") || (hidden ?? latent ?? epochs) === undefined)
    return embeddings;
  const message = 'hidden, latent and epochs describe a network. Pass the embedding "ae", "vae" or "wae".';
  throw new CausalError("invalid-option", message);
}

/** The network sizes to try, smallest first. */
function listEmbedders(embedding: ItemEmbedding, clusters: number, options: ClusterItemsOptions): Embedder[] {
  const least = directionsFor(clusters);
  const { hidden = 50, latent = least, epochs = 50 } = options;
  const latents =
    latent === "auto" ? [...new Set([0, 5, 20].map((size) => Math.max(size, least)))] : [latent];
  const embedders = (hidden === "auto" ? [10, 50] : [hidden]).flatMap((units) =>
    latents.map((size) => ({ embedding, hidden: units, latent: size, epochs })),
  );
  return embedding === "spectral" ? embedders.slice(0, 1) : embedders;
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
  read: AttemptScores | null,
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
  return {
    sharedGroups: shared
      .filter((group) => group.length > 1)
      .sort((a, b) => b.length - a.length)
      .map((group) => group.map((index) => items[index])),
    anchorAgreement: meanAnchorAgreement(chosen),
    networks: trials.flatMap((trial) => {
      const { embedding, hidden, latent } = trial.embedder;
      const { stability, anchorAgreement } = trial;
      return embedding === "spectral"
        ? []
        : { embedding, hidden, latent, stability, anchorAgreement, chosen: chosen.includes(trial) };
    }),
    lossCurves: chosen.flatMap(({ embedder: { embedding }, losses }) =>
      embedding === "spectral" ? [] : losses.map((curve) => ({ embedding, losses: curve })),
    ),
  };
}

function prepareItems(data: Data, settings: Settings) {
  reportProgress(settings, "reading", 0, 3);
  const read = readAttemptScores(data, settings);
  reportProgress(settings, "reading", 1, 3);
  if (read.items.length > LARGEST_SPAN) {
    throw new CausalError(
      "limit-exceeded",
      `At most ${LARGEST_SPAN} items can be clustered, got ${read.items.length}. Pass one unit at a time as items.`,
    );
  }
  const blocks = resolveAnchors(settings.anchors, read.items, read.skippedItems);
  const context = { ...settings, blocks, students: read.students.length };
  const { centered } = centerPoints(toVectors(read.scores, settings.input));
  const scoreItems = createScorer(centered);
  reportProgress(settings, "reading", 2, 3);
  return { read, context, scoreItems, residuals: correlateResiduals(read.scores) };
}

/**
 * Groups items that the same students find hard, which suggests that they need the same skill.
 *
 * @remarks
 * It clusters the vectors of `itemVectors`. For k clusters, a run reduces the embedding to k - 1 directions (at
 * least 2) and scales each item to unit length. Networks see the items' 60 leading principal components, and longer
 * training on few items learns their noise. The run then finds the likeliest labels under a Gaussian mixture with
 * equal weights and one variance, which is k-means. Five runs use all the students, and `runs` use resamples. The
 * result is their average-linkage consensus, with two thirds of the votes going to the five. Among networks,
 * `"auto"` keeps the highest stability plus anchor agreement.
 *
 * If the log has retries, the items that the runs disagree on are then placed by likelihood. Each cluster is one
 * ability, the abilities are correlated normals, and each of an item's first six tries succeeds with log odds linear
 * in ability and in the number of earlier tries. An item goes to the cluster whose other items predict its tries
 * best. Anchored items and `sharedGroups` stay where they are. This step is skipped under `input: "raw"`, and when
 * students × items × clusters is over a million.
 *
 * `clusters: "auto"` removes from each item a quadratic in ability, and scores each number of clusters by the
 * likelihood that its contrasts gain in the remaining correlations, less a cost for the labels and variances. It
 * takes the best number at which even the weakest contrast is clear.
 *
 * `trustworthy` is false if the median item has under 100 students, mean stability is under 0.7, there is one
 * cluster, one skill fits as well, no student links some items to the rest, or `"auto"` ended at its limit. Without
 * retries, a `difficulty` is half the `errorRate`. The limits are 2,000 items, 100 clusters and 30 million
 * student-item cells.
 *
 * @param data - An attempt log, retries included, or with `matrix` one row per student.
 * @throws CausalError `too-few-rows` with fewer distinct items than clusters.
 * @example
 * ```ts
 * const { items, clusters, trustworthy } = clusterItems(log);
 * ```
 */
export function clusterItems(data: Data, options: ClusterItemsOptions = {}): ItemClustering {
  const settings = parseOptions("clusterItems", options, clusterItemsFields());
  const { input } = settings;
  const embeddings = resolveEmbeddings(settings);
  const { read, context, scoreItems, residuals } = prepareItems(data, settings);
  const { clusters, candidates } =
    settings.clusters === "auto"
      ? chooseClusters(scoreItems, residuals, settings.maxClusters, context)
      : { clusters: settings.clusters, candidates: [] };
  if (clusters > context.blocks.length) refuseClusters(clusters, context.blocks.length);
  const embedders = embeddings.map((embedding) => listEmbedders(embedding, clusters, settings));
  const inputs = embeddings.every((name) => name === "spectral") ? 0 : NETWORK_INPUTS;
  const samples = drawResamples(
    scoreItems,
    Math.max(directionsFor(clusters), inputs),
    settings.runs,
    context,
  );
  const trials = embedders.map((sizes) =>
    sizes.map((embedder) => runEmbedder(samples, clusters, embedder, context)),
  );
  const chosen = trials.map(pickRuns);
  const shared = findSharedGroups(chosen.flatMap((runs) => [...runs.whole, ...runs.resampled]));
  const labels = settleLabels(chosen, clusters, shared, input === "residual" ? read : null, context);
  const resampled = chosen.flatMap((runs) => runs.resampled);
  const stability = measureStability(resampled, labels);
  const items = describeItems(read, labels, stability, leadingColumns(samples.whole, 2));
  const { evidence } = weighPartition(residuals, labels, clusters);
  const doubts = [...noteUnlinked(read), ...findDoubts(items, clusters, evidence, candidates.length)];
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
