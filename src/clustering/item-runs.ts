// Choosing the number of clusters and a network's sizes, and the runs behind each choice.

import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import { createRandom, type Seed } from "../core/random.ts";
import { drawUnits } from "../evaluation/resample.ts";
import { mean } from "../numeric/summary.ts";
import { findConsensus, measureStability } from "./item-consensus.ts";
import {
  directionsFor,
  type Embedder,
  embedItems,
  leadingColumns,
  scoreItems,
  toSphere,
} from "./item-embed.ts";
import { type Leftovers, weighPartition } from "./item-evidence.ts";
import { gatherAnchors, partitionPoints, shareAnchored } from "./item-partition.ts";
import type { Cloud } from "./points.ts";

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
  const resampled = Array.from({ length: runs }, (_, run) => {
    reportProgress(context, "resamples", run, runs);
    return scoreItems(centered, wanted, Float64Array.from(drawUnits(centered.size, context.seed ?? 0, run)));
  });
  return { whole: scoreItems(centered, wanted), resampled };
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
