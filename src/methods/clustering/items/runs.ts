// Choosing the number of clusters and a network's sizes, and the runs behind each choice.

import { CausalError } from "../../../core/error.ts";
import { indexOfName } from "../../../core/names.ts";
import { checkNames } from "../../../core/options.ts";
import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { createRandom, type Random, type Seed } from "../../../core/random.ts";
import { quote } from "../../../core/wording.ts";
import { drawUnits, keepSuccesses, runReplicates } from "../../../model/resample.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { crossProducts, multiply, transpose } from "../../../numeric/linalg/product.ts";
import { dot, mean } from "../../../numeric/summary.ts";
import { trainNetwork } from "../autoencoder/train.ts";
import { centersOf, drawLabels } from "../gmm/starts.ts";
import { type Cloud, groupsOf, numberBySize, rowsOf, squaredDistance } from "../points.ts";
import { centerPoints, columnSquares, principalScores, scoresOfProducts } from "../principal.ts";
import { type Leftovers, weighPartition } from "./evidence.ts";
import type { ItemEmbedding } from "./types.ts";

// What many runs agree on (Monti, Tamayo, Mesirov and Golub 2003).

/** For each pair of items, the share of runs that put them together. */
function shareTogether(runs: readonly Int32Array[]): Float64Array {
  const count = runs[0].length;
  const together = new Float64Array(count * count);
  for (const labels of runs) {
    for (const group of groupsOf(labels))
      for (const i of group) for (const j of group) together[i * count + j] += 1;
  }
  return together.map((times) => times / runs.length);
}

/** The groups of items that every run put together, those of one item included. */
export function findSharedGroups(runs: readonly Int32Array[]): number[][] {
  return groupsOf(Array.from(runs[0], (_, item) => runs.map((labels) => labels[item]).join()));
}

/** Average linkage, up from the groups that all runs share. Labels count from the largest cluster. */
function findConsensus(runs: readonly Int32Array[], clusters: number): Int32Array {
  const groups = findSharedGroups(runs);
  const count = groups.length;
  const links = shareTogether(runs.map((labels) => Int32Array.from(groups, (group) => labels[group[0]])));
  const open = [...groups.keys()];
  while (open.length > clusters) {
    let [kept, gone, strongest] = [0, 0, -1];
    for (let a = 0; a < open.length; a++) {
      for (let b = a + 1; b < open.length; b++) {
        if (links[open[a] * count + open[b]] > strongest)
          [kept, gone, strongest] = [open[a], open[b], links[open[a] * count + open[b]]];
      }
    }
    const share = groups[kept].length / (groups[kept].length + groups[gone].length);
    for (const other of open) {
      links[kept * count + other] =
        share * links[kept * count + other] + (1 - share) * links[gone * count + other];
      links[other * count + kept] = links[kept * count + other];
    }
    groups[kept] = groups[kept].concat(groups[gone]);
    open.splice(open.indexOf(gone), 1);
  }
  return numberBySize(
    open.map((index) => groups[index]),
    runs[0].length,
  );
}

/** Pairs a run's clusters with the consensus's, one to one and largest overlap first. */
function matchClusters(run: Int32Array, consensus: Int32Array): Map<number, number> {
  const overlaps = groupsOf(Array.from(run, (label, item) => label * run.length + consensus[item]));
  const matches = new Map<number, number>();
  const taken = new Set<number>();
  for (const [item] of overlaps.sort((a, b) => b.length - a.length)) {
    if (matches.has(run[item]) || taken.has(consensus[item])) continue;
    matches.set(run[item], consensus[item]);
    taken.add(consensus[item]);
  }
  return matches;
}

/** For each item, the share of runs in which it stayed with its cluster. */
export function measureStability(runs: readonly Int32Array[], consensus: Int32Array): Float64Array {
  const stayed = new Float64Array(consensus.length);
  for (const run of runs) {
    const matches = matchClusters(run, consensus);
    for (const [item, label] of run.entries()) if (matches.get(label) === consensus[item]) stayed[item]++;
  }
  return stayed.map((times) => times / runs.length);
}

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

/** @param weights - How often each student counts. */
export function scoreItems(centered: Cloud, wanted: number, weights?: Float64Array): Cloud {
  return scoresOfProducts(crossProducts(rowsOf(centered), undefined, weights), centered.count, wanted);
}

export function leadingColumns({ values, count, size }: Cloud, wanted: number): Cloud {
  const kept = Math.min(wanted, size);
  return {
    values: Float64Array.from(
      { length: count * kept },
      (_, at) => values[Math.floor(at / kept) * size + (at % kept)],
    ),
    count,
    size: kept,
  };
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

function embedItems(
  scores: Cloud,
  students: number,
  clusters: number,
  embedder: Embedder,
  random: Random,
): { points: Cloud; losses: number[] } {
  const { embedding: variant, hidden, latent, epochs } = embedder;
  if (variant === "spectral" || scores.size === 0)
    return { points: toSphere(leadingColumns(scores, directionsFor(clusters))), losses: [] };
  const training = {
    variant,
    hidden,
    latent,
    epochs,
    learningRate: LEARNING_RATE,
    patience: Infinity,
    heldOut: 0,
  };
  const { codes, history, scale } = trainNetwork(scores, students, training, random);
  return {
    points: toSphere(principalScores(weighCodes(codes, scores), directionsFor(clusters))),
    losses: history.map(({ error, penalty }) => (error + penalty) * scale ** 2),
  };
}

// One run's clusters, from an embedding.

const MOST_PASSES = 50;

/** The items in groups that must stay together: anchors that share an item are joined, and the rest stand alone. */
export function resolveAnchors(
  anchors: unknown,
  items: readonly string[],
  skipped: readonly string[],
): number[][] {
  if (!Array.isArray(anchors))
    throw new CausalError(
      "invalid-option",
      `anchors must be an array of groups of items, got ${quote(anchors)}.`,
    );
  let labels = rowNumbers(items.length);
  for (const group of anchors) {
    const names = checkNames("Each of anchors", group).filter((name) => !skipped.includes(name));
    const joined = names.map((name) => labels[indexOfName(name, items, "item")]);
    labels = labels.map((label) => (joined.includes(label) ? joined[0] : label));
  }
  return groupsOf(labels);
}

/** The points with each anchored group moved to its mean, where it weighs as much as its items do. */
function gatherAnchors(points: Cloud, units: readonly number[][]): Cloud {
  const gathered = { ...points, values: new Float64Array(points.values.length) };
  const [from, to] = [rowsOf(points), rowsOf(gathered)];
  for (const unit of units) {
    for (const item of unit)
      for (let j = 0; j < points.size; j++) to[unit[0]][j] += from[item][j] / unit.length;
    for (const item of unit) to[item].set(to[unit[0]]);
  }
  return gathered;
}

/** Moves single points for as long as that lowers the sum of squares (Hartigan 1975), which it returns. */
function transferPoints(cloud: Cloud, labels: Int32Array, clusters: number): number {
  const { values, count, size } = cloud;
  const { means, weights } = centersOf(cloud, labels, clusters);
  const sizes = weights.map((weight) => Math.round(weight * count));
  const distance = (i: number, c: number) => squaredDistance(values, i * size, means, c * size, size);
  const shift = (i: number, c: number, sign: number) => {
    sizes[c] += sign;
    for (let j = 0; j < size; j++)
      means[c * size + j] += (sign * (values[i * size + j] - means[c * size + j])) / sizes[c];
  };
  for (let step = 0, lastMove = 0; step < Math.min(lastMove + count + 1, MOST_PASSES * count); step++) {
    const i = step % count;
    const own = labels[i];
    let least = sizes[own] > 1 ? (distance(i, own) * sizes[own]) / (sizes[own] - 1) - 1e-12 : 0;
    for (let c = 0; c < clusters; c++) {
      const cost = c === own ? Infinity : (distance(i, c) * sizes[c]) / (sizes[c] + 1);
      if (cost < least) [labels[i], least] = [c, cost];
    }
    if (labels[i] === own) continue;
    shift(i, own, -1);
    shift(i, labels[i], 1);
    lastMove = step;
  }
  return labels.reduce((total, label, i) => total + distance(i, label), 0);
}

/**
 * The likeliest labels under a Gaussian mixture with equal weights and one variance, which is k-means (Celeux
 * and Govaert 1992). With a handful of items per cluster, free variances reward chance clumps.
 */
function partitionPoints(cloud: Cloud, clusters: number, starts: number, random: Random): Int32Array {
  let best: Int32Array = new Int32Array(cloud.count);
  for (let start = 0, least = Infinity; start < starts && clusters > 1; start++) {
    const labels = drawLabels(cloud, clusters, 1, random);
    const squares = transferPoints(cloud, labels, clusters);
    if (squares < least) [best, least] = [labels, squares];
  }
  return best;
}

/** The share of anchored pairs that have one label; null without any. */
function shareAnchored(labels: Int32Array, units: readonly number[][]): number | null {
  const pairsIn = (groups: readonly number[][]) =>
    groups.reduce((total, { length }) => total + length * (length - 1), 0);
  const anchored = pairsIn(units);
  return anchored > 0
    ? pairsIn(units.flatMap((unit) => groupsOf(unit.map((item) => labels[item])))) / anchored
    : null;
}

export interface RunContext extends ProgressOptions {
  readonly seed: Seed | undefined;
  /** The items in groups that must stay together. */
  readonly units: readonly number[][];
  readonly students: number;
}

/** Principal scores of the items, from all the students and from each resample of them. */
interface Samples {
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

export function chooseClusters(scores: Cloud, leftovers: Leftovers, most: number, context: RunContext) {
  const candidates = [{ clusters: 1, evidence: 0, distinct: true }];
  let best = candidates[0];
  for (let clusters = 2, lastDistinct = 1; clusters <= Math.min(most, lastDistinct + PATIENCE); clusters++) {
    reportProgress(context, "clusters", clusters - 1, most);
    const points = gatherAnchors(toSphere(leadingColumns(scores, directionsFor(clusters))), context.units);
    const labels = partitionPoints(
      points,
      clusters,
      WHOLE_STARTS,
      createRandom(context.seed, "choose", clusters),
    );
    const candidate = { clusters, ...weighPartition(leftovers, labels, clusters) };
    candidates.push(candidate);
    if (candidate.distinct) lastDistinct = clusters;
    if (candidate.evidence > best.evidence && candidate.distinct) best = candidate;
  }
  return { clusters: best.clusters, candidates };
}

export function drawSamples(centered: Cloud, wanted: number, runs: number, context: RunContext): Samples {
  const score = (run: number) =>
    scoreItems(centered, wanted, Float64Array.from(drawUnits(centered.size, context.seed ?? 0, run)));
  const { draws } = runReplicates(runs, score, context, "resamples");
  return { whole: scoreItems(centered, wanted), resampled: keepSuccesses(draws, "Add students.").draws };
}

export function runEmbedder(
  samples: Samples,
  clusters: number,
  embedder: Embedder,
  context: RunContext,
): EmbedderRuns {
  const { units, students } = context;
  const inputs: Cloud[] = [...Array(WHOLE_RUNS).fill(samples.whole), ...samples.resampled];
  const runs = inputs.map((scores, run) => {
    reportProgress(context, `${embedder.embedding} runs`, run, inputs.length);
    const random = createRandom(context.seed, embedder.embedding, run);
    const { points, losses } = embedItems(scores, students, clusters, embedder, random);
    const starts = run < WHOLE_RUNS ? WHOLE_STARTS : RESAMPLE_STARTS;
    const unaided = partitionPoints(points, clusters, starts, random);
    const labels =
      units.length < points.count
        ? partitionPoints(gatherAnchors(points, units), clusters, starts, random)
        : unaided;
    return { labels, losses, anchored: shareAnchored(unaided, units) };
  });
  const labels = runs.map((run) => run.labels);
  const [whole, resampled] = [labels.slice(0, WHOLE_RUNS), labels.slice(WHOLE_RUNS)];
  const anchored = runs.flatMap((run) => run.anchored ?? []);
  return {
    embedder,
    whole,
    resampled,
    losses: runs.slice(0, WHOLE_RUNS).map((run) => run.losses),
    stability: mean(measureStability(resampled, findConsensus(whole, clusters))),
    anchorAgreement: anchored.length > 0 ? mean(anchored) : null,
  };
}

/** The sizes whose runs are most stable and best keep the anchors; of equals, the first. */
export function pickRuns(trials: readonly EmbedderRuns[]): EmbedderRuns {
  const merit = ({ stability, anchorAgreement }: EmbedderRuns) => stability + (anchorAgreement ?? 0);
  return trials.reduce((best, trial) => (merit(trial) > merit(best) ? trial : best));
}

/** Runs on all the students count twice as much in total as the resampled ones, which are noisier. */
export function agreeOn(chosen: readonly EmbedderRuns[], clusters: number): Int32Array {
  const votes = chosen.flatMap(({ whole, resampled }) => {
    const repeats = Math.ceil((2 * resampled.length) / whole.length);
    return [...Array.from({ length: repeats }, () => whole).flat(), ...resampled];
  });
  return findConsensus(votes, clusters);
}
