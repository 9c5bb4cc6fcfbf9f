// Runs that embed the items on a sphere, where direction is skill, and partition them there.

import { indexOfName } from "../../../core/names.ts";
import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { createRandom, type Random, type Seed } from "../../../core/random.ts";
import { drawUnits, keepSuccesses, runReplicates } from "../../../model/resample.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { multiply, transpose } from "../../../numeric/linalg/product.ts";
import { dot, mean } from "../../../numeric/summary.ts";
import { type AutoencoderVariant, trainNetwork } from "../autoencoder/train.ts";
import { partitionPoints } from "../kmeans.ts";
import { type Cloud, groupsOf, rowsOf } from "../points.ts";
import { centerPoints, columnSquares, principalScores, type Scorer } from "../principal.ts";
import { findConsensus, measureStability } from "./consensus.ts";
import { type ResidualCorrelations, weighPartition } from "./evidence.ts";

export type ItemEmbedding = "spectral" | AutoencoderVariant;

// From item vectors to points on a sphere, where direction is skill and length no longer counts.

export interface Embedder {
  readonly embedding: ItemEmbedding;
  readonly hidden: number;
  readonly latent: number;
  readonly epochs: number;
}

/** A network sees at most so many principal components of the items. The rest hold only noise. */
export const NETWORK_INPUTS = 60;
/** Slow, since a network that is let fit a few dozen items exactly learns their noise. */
const LEARNING_RATE = 0.001;

/** k groups span k - 1 directions. */
export const directionsFor = (clusters: number) => Math.max(clusters - 1, 2);

export function leadingColumns({ values, count, size }: Cloud, wanted: number): Cloud {
  const kept = Math.min(wanted, size);
  const at = (cell: number) => Math.floor(cell / kept) * size + (cell % kept);
  return { values: new Float64Array(count * kept).map((_, cell) => values[at(cell)]), count, size: kept };
}

function toSphere(cloud: Cloud): Cloud {
  for (const row of rowsOf(cloud)) {
    const length = Math.sqrt(dot(row, row)) || 1;
    for (let j = 0; j < row.length; j++) row[j] /= length;
  }
  return cloud;
}

/**
 * A prior gives every code unit variance, noise included. Regressing the input on the codes restores their
 * proportions.
 */
function weighCodes(codes: Cloud, scores: Cloud): Cloud {
  const { values, count, size } = principalScores(centerPoints(codes).centered);
  const squares = columnSquares({ values, count, size });
  const products = multiply(transpose(values, count, size), scores.values, size, scores.size, count);
  const shares = values.map((value, at) => value / squares[at % size]);
  return { ...scores, values: multiply(shares, products, count, scores.size, size) };
}

function embedItems(scores: Cloud, students: number, clusters: number, embedder: Embedder, random: Random) {
  const variant = embedder.embedding;
  if (variant === "spectral" || scores.size === 0)
    return { points: toSphere(leadingColumns(scores, directionsFor(clusters))), losses: [] };
  const training = { ...embedder, variant, learningRate: LEARNING_RATE, patience: Infinity, heldOut: 0 };
  const { codes, report } = trainNetwork(scores, students, training, random);
  const points = toSphere(principalScores(weighCodes(codes, scores), directionsFor(clusters)));
  return { points, losses: report.losses };
}

/** The items in groups that must stay together: anchors that share an item are joined, and the rest stand alone. */
export function resolveAnchors(
  anchors: readonly (readonly string[])[],
  items: readonly string[],
  skipped: readonly string[],
): number[][] {
  let labels = rowNumbers(items.length);
  for (const group of anchors) {
    const names = group.filter((name) => !skipped.includes(name));
    const joined = names.map((name) => labels[indexOfName(name, items, "item")]);
    labels = labels.map((label) => (joined.includes(label) ? joined[0] : label));
  }
  return groupsOf(labels);
}

/** The points with each anchored group moved to its mean, where it weighs as much as its items do. */
function gatherAnchors(points: Cloud, blocks: readonly number[][]): Cloud {
  const gathered = { ...points, values: new Float64Array(points.values.length) };
  const [from, to] = [rowsOf(points), rowsOf(gathered)];
  for (const block of blocks) {
    for (const item of block)
      for (let j = 0; j < points.size; j++) to[block[0]][j] += from[item][j] / block.length;
    for (const item of block) to[item].set(to[block[0]]);
  }
  return gathered;
}

/** The share of anchored pairs that have one label; null without any. */
function shareAnchored(labels: Int32Array, blocks: readonly number[][]): number | null {
  const pairsIn = (groups: readonly number[][]) =>
    groups.reduce((total, { length }) => total + length * (length - 1), 0);
  const anchored = pairsIn(blocks);
  return anchored > 0
    ? pairsIn(blocks.flatMap((block) => groupsOf(block.map((item) => labels[item])))) / anchored
    : null;
}

export function meanAnchorAgreement(runs: readonly { anchorAgreement: number | null }[]): number | null {
  const shares = runs.flatMap(({ anchorAgreement }) => anchorAgreement ?? []);
  return shares.length > 0 ? mean(shares) : null;
}

export interface RunContext extends ProgressOptions {
  readonly seed: Seed;
  /** The items in groups that must stay together. */
  readonly blocks: readonly number[][];
  readonly students: number;
}

/** Principal scores of the items, from all the students and from each resample of them. */
interface ItemResamples {
  readonly whole: Cloud;
  readonly resampled: readonly Cloud[];
}

export interface EmbedderRuns {
  readonly embedder: Embedder;
  readonly whole: readonly Int32Array[];
  readonly resampled: readonly Int32Array[];
  readonly losses: readonly number[][];
  readonly stability: number;
  readonly anchorAgreement: number | null;
}

const WHOLE_RUNS = 5;
const WHOLE_STARTS = 20;
const RESAMPLE_STARTS = 8;
/** The search stops after so many numbers of clusters in a row that are not distinct. */
const PATIENCE = 4;

function partitionScores(scores: Cloud, clusters: number, context: RunContext): Int32Array {
  const points = gatherAnchors(toSphere(leadingColumns(scores, directionsFor(clusters))), context.blocks);
  return partitionPoints(points, clusters, WHOLE_STARTS, createRandom(context.seed, "choose", clusters));
}

/** One spectral run. */
export function partitionItems(scoreItems: Scorer, clusters: number, context: RunContext): Int32Array {
  return partitionScores(scoreItems(directionsFor(clusters)), clusters, context);
}

export function chooseClusters(
  scoreItems: Scorer,
  residuals: ResidualCorrelations,
  limit: number,
  context: RunContext,
) {
  const most = Math.min(limit, Math.floor(residuals.rows.length / 2), context.blocks.length);
  reportProgress(context, "clusters", 0, most);
  const scores = scoreItems(directionsFor(most));
  const candidates = [{ clusters: 1, evidence: 0, distinct: true }];
  let best = candidates[0];
  for (let clusters = 2, lastDistinct = 1; clusters <= Math.min(most, lastDistinct + PATIENCE); clusters++) {
    reportProgress(context, "clusters", clusters - 1, most);
    const labels = partitionScores(scores, clusters, context);
    const candidate = { clusters, ...weighPartition(residuals, labels, clusters) };
    candidates.push(candidate);
    if (candidate.distinct) lastDistinct = clusters;
    if (candidate.evidence > best.evidence && candidate.distinct) best = candidate;
  }
  return { clusters: best.clusters, candidates };
}

export function drawResamples(
  scoreItems: Scorer,
  wanted: number,
  runs: number,
  context: RunContext,
): ItemResamples {
  const score = (run: number) =>
    scoreItems(wanted, Float64Array.from(drawUnits(context.students, context.seed, run)));
  const { draws } = runReplicates(runs, score, context, "resamples");
  return { whole: scoreItems(wanted), resampled: keepSuccesses(draws, "Add students.").draws };
}

export function runEmbedder(
  samples: ItemResamples,
  clusters: number,
  embedder: Embedder,
  context: RunContext,
): EmbedderRuns {
  const { blocks, students } = context;
  const inputs: Cloud[] = [...Array(WHOLE_RUNS).fill(samples.whole), ...samples.resampled];
  const runs = inputs.map((scores, run) => {
    reportProgress(context, `${embedder.embedding} runs`, run, inputs.length);
    const random = createRandom(context.seed, embedder.embedding, run);
    const { points, losses } = embedItems(scores, students, clusters, embedder, random);
    const starts = run < WHOLE_RUNS ? WHOLE_STARTS : RESAMPLE_STARTS;
    const unaided = partitionPoints(points, clusters, starts, random);
    const labels =
      blocks.length < points.count
        ? partitionPoints(gatherAnchors(points, blocks), clusters, starts, random)
        : unaided;
    return { labels, losses, anchorAgreement: shareAnchored(unaided, blocks) };
  });
  const labels = runs.map((run) => run.labels);
  const [whole, resampled] = [labels.slice(0, WHOLE_RUNS), labels.slice(WHOLE_RUNS)];
  return {
    embedder,
    whole,
    resampled,
    losses: runs.slice(0, WHOLE_RUNS).map((run) => run.losses),
    stability: mean(measureStability(resampled, findConsensus(whole, clusters))),
    anchorAgreement: meanAnchorAgreement(runs),
  };
}

/** The sizes whose runs are most stable and best keep the anchors; of equals, the first. */
export function pickRuns(trials: readonly EmbedderRuns[]): EmbedderRuns {
  const score = ({ stability, anchorAgreement }: EmbedderRuns) => stability + (anchorAgreement ?? 0);
  return trials.reduce((best, trial) => (score(trial) > score(best) ? trial : best));
}

/** Runs on all the students count twice as much in total as the resampled ones, which are noisier. */
export function agreeOn(chosen: readonly EmbedderRuns[], clusters: number): Int32Array {
  const votes = chosen.flatMap(({ whole, resampled }) => {
    const repeats = Math.ceil((2 * resampled.length) / whole.length);
    return [...Array.from({ length: repeats }, () => whole).flat(), ...resampled];
  });
  return findConsensus(votes, clusters);
}
