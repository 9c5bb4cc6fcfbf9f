// Refits on altered rows: the bootstrap, and the jackknife over clusters.

import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { formatCount } from "../../../core/number-format.ts";
import { counted, quote } from "../../../core/wording.ts";
import { nameOrder } from "../../../graph/graph.ts";
import { FEWEST_CLUSTERS } from "../../../model/covariance.ts";
import {
  checkResampledClusters,
  joinParts,
  keepSuccesses,
  type ReplicateRange,
  resampleRows,
  resampleWeights,
  runReplicates,
} from "../../../model/resample.ts";
import { type Units, unitsByValues } from "../../../model/units.ts";
import { rowsWhere } from "../../../numeric/grouping.ts";
import { RANK_TOLERANCE } from "../../../numeric/linalg/cholesky.ts";
import { crossProducts } from "../../../numeric/linalg/product.ts";
import { valueOfRow } from "../formulas.ts";
import type { Solution } from "../model.ts";
import type { Problem } from "../problem.ts";
import { type GroupSample, inGroup, pickRows, summarizeRows } from "../sample.ts";
import { checkSavedBootstrapPart, type Settings } from "../schema.ts";
import { setCell } from "../structure.ts";
import type { SemBootstrapPart } from "../types.ts";

/** The free parameters on altered rows, or null if that fit failed. */
type Draw = ArrayLike<number> | null;

/** Fits the altered samples of each replicate, and leaves the model as it found it. */
function refitEach(
  { model }: Problem,
  solution: Solution,
  stage: string,
  range: ReplicateRange,
  samplesFor: (replicate: number) => GroupSample[],
): Draw[] {
  const values = model.rows.map(({ value }) => value);
  const refit = (replicate: number) => solution.refit(samplesFor(replicate));
  const { draws } = runReplicates(range, refit, model.design.settings, stage);
  // Refits overwrite the fixed predictors' moments and the structures.
  for (const [index, row] of model.rows.entries()) row.value = values[index];
  for (const structure of model.structures) {
    for (const cell of structure.cells) setCell(structure, cell, valueOfRow(cell.row, solution.parameters));
  }
  return draws;
}

/** Moments of reweighted complete rows in one pass: the sample's means are near enough to center on. */
function createReweigher(sample: GroupSample): (weights: Float64Array) => GroupSample {
  const { label, columns, means: centers, rows: count } = sample;
  const size = columns.length;
  const extended = [...columns, new Float64Array(count).fill(1)];
  const origins = Float64Array.of(...centers, 0);
  return (weights) => {
    const sums = crossProducts(extended, origins, weights);
    const last = size * (size + 1);
    const rows = sums[last + size];
    const means = new Float64Array(size);
    const covariance = new Float64Array(size * size);
    for (let i = 0; i < size; i++) {
      means[i] = centers[i] + sums[last + i] / rows;
      for (let j = 0; j < size; j++)
        covariance[i * size + j] =
          (sums[i * (size + 1) + j] - (sums[last + i] * sums[last + j]) / rows) / rows;
      // A column that is constant in this resample must not keep a variance made of rounding.
      if (rows * covariance[i * size + i] < RANK_TOLERANCE * sums[i * (size + 2)])
        covariance[i * size + i] = 0;
    }
    return { label, columns: [], clusters: null, hasGaps: false, rows, means, covariance };
  };
}

/** Draws each replicate's samples: whole clusters if there are any, else rows within each group. */
function createResampler({ model, samples, clusters }: Problem): (replicate: number) => GroupSample[] {
  const { roles, settings, thresholds } = model.design;
  const byName = nameOrder(roles.observed);
  const sortedLabels = samples.map(({ label }) => label).sort();
  const drawers = samples.map((sample) => {
    const units: Units =
      sample.clusters && clusters
        ? { count: clusters, unitOfRow: sample.clusters }
        : unitsByValues(byName.map((j) => sample.columns[j]));
    const rank = sortedLabels.indexOf(sample.label);
    const streamOf = (replicate: number) => (clusters ? replicate : replicate * samples.length + rank);
    const rowsOf = (replicate: number) => resampleRows(units, settings.seed, streamOf(replicate));
    if (sample.hasGaps || thresholds.size > 0)
      return (replicate: number) => summarizeRows(pickRows(sample, rowsOf(replicate)), roles.observed);
    const [reweigh, weights] = [createReweigher(sample), new Float64Array(sample.rows)];
    return (replicate: number) =>
      reweigh(resampleWeights(units, settings.seed, streamOf(replicate), weights));
  });
  return (replicate) => drawers.map((draw) => draw(replicate));
}

export function refitResamples(problem: Problem, solution: Solution, range: ReplicateRange): Draw[] {
  if (problem.clusters !== null) checkResampledClusters(problem.clusters);
  return refitEach(problem, solution, "bootstrap", range, createResampler(problem));
}

function mergeParts(
  parts: readonly SemBootstrapPart[],
  settings: Settings,
  parameters: Float64Array,
): Draw[] {
  for (const part of parts) checkSavedBootstrapPart(part);
  const isSameFit = ({ estimates, draws }: SemBootstrapPart) =>
    [estimates, ...draws].every((values) => !values || values.length === parameters.length) &&
    estimates.every((value, i) => Math.abs(value - parameters[i]) <= 1e-6 * Math.abs(value) + 1e-12);
  if (parts.every((part) => part.seed === String(settings.seed) && isSameFit(part)))
    return joinParts<Draw>(parts, settings.bootstrap);
  const message = "bootstrapParts holds a part made with another seed, data or model.";
  throw new CausalError("invalid-option", message);
}

/** Runs the bootstrap or merges its parts. Null if none was asked for. */
export function collectDraws(problem: Problem, solution: Solution) {
  const { settings } = problem.model.design;
  const { bootstrap: replicates, bootstrapParts } = settings;
  const merged = bootstrapParts && mergeParts(bootstrapParts, settings, solution.parameters);
  if (replicates === 0) return null;
  const draws = merged ?? refitResamples(problem, solution, [0, replicates]);
  const remedy = "Simplify the model, or merge rare categories.";
  return { replicates, ...keepSuccesses(draws, remedy, "not-converged") };
}

interface Jackknife {
  /** The estimates without each cluster; null if the sandwich serves. */
  readonly draws: readonly ArrayLike<number>[] | null;
  readonly notes: readonly Note[];
}

/** From here on, the correction is not worth a refit per cluster. */
const AMPLE_CLUSTERS = 100;
const FEWEST_FOR_TEST_OF_FIT = 30;
const SANDWICH_ONLY: Jackknife = { draws: null, notes: [] };

/** Whether a column is one value in a single cluster, and another in all the rest. */
function singlesOutCluster(values: Float64Array, clusters: Int32Array): boolean {
  const clustersAt = new Map<number, Set<number>>();
  for (const [row, value] of values.entries()) {
    if (!Number.isNaN(value))
      clustersAt.set(value, (clustersAt.get(value) ?? new Set<number>()).add(clusters[row]));
    if (clustersAt.size > 2) return false;
  }
  const [rare, usual] = [...clustersAt.values()].sort((a, b) => a.size - b.size);
  return rare.size === 1 && [...rare].every((cluster) => !usual.has(cluster));
}

/** The residuals of such a cluster sum to zero, so no error can show its quirks. */
function checkNoLoneCluster({ model, samples }: Problem): void {
  const { roles } = model.design;
  const name = roles.observed.find((_, j) =>
    samples.some(({ columns, clusters }) => clusters && singlesOutCluster(columns[j], clusters)),
  );
  if (name === undefined) return;
  const message = `${quote(name)} sets one cluster apart from all others, so its effect cannot be told from that cluster's own quirks. Add clusters, merge levels, or leave it out.`;
  throw new CausalError("too-few-rows", message);
}

function checkClustersPerGroup({ samples }: Problem): void {
  for (const { label, clusters } of samples) {
    const count = new Set(clusters).size;
    if (count >= FEWEST_CLUSTERS) continue;
    const message = `The rows${inGroup(label)} lie in ${counted(count, "cluster")}, and clustered errors need at least ${FEWEST_CLUSTERS}. Merge groups, or add clusters.`;
    throw new CausalError("too-few-rows", message);
  }
}

function withoutCluster(sample: GroupSample, cluster: number, names: readonly string[]): GroupSample {
  const kept = rowsWhere(sample.columns[0].length, (row) => sample.clusters?.[row] !== cluster);
  return summarizeRows(pickRows(sample, kept), names);
}

function noteFewClusters(clusters: number, failed: number): Note[] {
  const notes: Note[] = [];
  if (clusters < FEWEST_FOR_TEST_OF_FIT) {
    const message = `With ${clusters} clusters the errors are themselves uncertain, and the scaled test of fit is unreliable.`;
    notes.push({ code: "few-clusters", message });
  }
  if (failed > 0) {
    const message = `The model cannot be fitted without ${formatCount(failed)} of the ${counted(clusters, "cluster")}, so intervals may be too narrow.`;
    notes.push({ code: "jackknife-failures", message });
  }
  return notes;
}

/**
 * With few clusters the sandwich is too small, so tests and intervals also leave out one cluster at a time
 * (Hansen 2022, "Jackknife standard errors for clustered regression").
 */
export function jackknifeClusters(problem: Problem, solution: Solution): Jackknife {
  const { model, samples, clusters } = problem;
  if (clusters === null) return SANDWICH_ONLY;
  checkClustersPerGroup(problem);
  checkNoLoneCluster(problem);
  if (clusters >= AMPLE_CLUSTERS || model.design.settings.bootstrap > 0) return SANDWICH_ONLY;
  const leaveOut = (cluster: number) =>
    samples.map((sample) => withoutCluster(sample, cluster, model.design.roles.observed));
  const refits = refitEach(problem, solution, "jackknife", [0, clusters], leaveOut);
  const draws = refits.filter((draw) => draw !== null);
  return { draws, notes: noteFewClusters(clusters, clusters - draws.length) };
}
