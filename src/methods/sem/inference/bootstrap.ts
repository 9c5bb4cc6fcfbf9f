import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { checkNumber, checkRecord } from "../../../core/options.ts";
import { aNumber, arrayOf, aText, checkSaved, objectWith, optional } from "../../../core/saved.ts";
import type { Data } from "../../../data/table/types.ts";
import { type Graph, nameOrder } from "../../../graph/graph.ts";
import {
  checkResampledClusters,
  joinParts,
  keepSuccesses,
  type ReplicateRange,
  rangeOfPart,
  resampleRows,
  resampleWeights,
} from "../../../model/resample.ts";
import { type Units, unitsByValues } from "../../../model/units.ts";
import { RANK_TOLERANCE } from "../../../numeric/linalg/cholesky.ts";
import { crossProducts } from "../../../numeric/linalg/product.ts";
import type { Solution } from "../model.ts";
import { type Problem, readProblem } from "../problem.ts";
import { pickRows, type Sample, summarizeRows } from "../sample.ts";
import { readSettings } from "../settings.ts";
import type { SemBootstrapPart, SemOptions } from "../types.ts";
import { type Draw, refitEach, solve } from "./refits.ts";

/** Moments of reweighted complete rows in one pass: the sample's means are near enough to center on. */
function createReweigher({
  label,
  columns,
  means: centers,
  rows: count,
}: Sample): (weights: Float64Array) => Sample {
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
function createResampler({ model, samples, clusters }: Problem): (replicate: number) => Sample[] {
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
    if (sample.hasGaps || thresholds.size > 0) {
      return (replicate: number) =>
        summarizeRows(
          pickRows(sample, resampleRows(units, settings.seed, streamOf(replicate))),
          roles.observed,
        );
    }
    const [reweigh, weights] = [createReweigher(sample), new Float64Array(sample.rows)];
    return (replicate: number) =>
      reweigh(resampleWeights(units, settings.seed, streamOf(replicate), weights));
  });
  return (replicate) => drawers.map((draw) => draw(replicate));
}

interface Bootstrap {
  readonly replicates: number;
  readonly failed: number;
  readonly draws: readonly ArrayLike<number>[];
  readonly notes: readonly Note[];
}

export interface SemBootstrapPartOptions extends SemOptions {
  /** The replicates of the whole bootstrap. */
  readonly bootstrap: number;
  /** Which part to run, from 0 to `parts - 1`. */
  readonly part: number;
  /** How many parts the bootstrap is split into. */
  readonly parts: number;
}

function refitResamples(problem: Problem, solution: Solution, range: ReplicateRange): Draw[] {
  if (problem.clusters !== null) checkResampledClusters(problem.clusters);
  return refitEach(problem, solution, "bootstrap", range, createResampler(problem));
}

function mergeParts(
  parts: readonly SemBootstrapPart[],
  { model }: Problem,
  { parameters }: Solution,
): Draw[] {
  const { bootstrap, seed } = model.design.settings;
  const refuse = (problem: string): never => {
    throw new CausalError("invalid-option", `bootstrapParts ${problem}.`);
  };
  if (!Array.isArray(parts)) refuse("must be an array of results of bootstrapSemPart");
  const shape = objectWith({
    seed: aText,
    first: aNumber,
    estimates: arrayOf(aNumber),
    draws: arrayOf(optional(arrayOf(aNumber))),
  });
  for (const part of parts)
    checkSaved(part, { kind: "semBootstrapPart", version: 1, madeBy: "bootstrapSemPart", shape });
  const isSameFit = ({ estimates, draws }: SemBootstrapPart) =>
    [estimates, ...draws].every((values) => !values || values.length === parameters.length) &&
    estimates.every((value, i) => Math.abs(value - parameters[i]) <= 1e-6 * Math.abs(value) + 1e-12);
  if (parts.some((part) => part.seed !== String(seed) || !isSameFit(part)))
    refuse("holds a part made with another seed, data or model");
  return joinParts<Draw>(parts, bootstrap);
}

/** Runs the bootstrap or merges its parts. Null if none was asked for. */
export function collectDraws(problem: Problem, solution: Solution): Bootstrap | null {
  const { bootstrap: replicates, bootstrapParts } = problem.model.design.settings;
  const all = bootstrapParts === undefined ? undefined : mergeParts(bootstrapParts, problem, solution);
  if (replicates === 0) return null;
  const draws = all ?? refitResamples(problem, solution, [0, replicates]);
  return {
    replicates,
    ...keepSuccesses(draws, "Simplify the model, or merge rare categories.", "not-converged"),
  };
}

/**
 * Runs one part of a bootstrap, for instance in a worker. Give all the parts to `fitSem` as `bootstrapParts`,
 * with the same data, model and options: the result is identical to that of one serial run.
 */
export function bootstrapSemPart(
  data: Data,
  source: string | Graph,
  options: SemBootstrapPartOptions,
): SemBootstrapPart {
  const { part, parts, ...rest } = checkRecord("options", options);
  const settings = readSettings("bootstrapSemPart", rest);
  const replicates = checkNumber("bootstrap", settings.bootstrap, { atLeast: 10 });
  const range = rangeOfPart({ part, parts }, replicates);
  const problem = readProblem(data, source, settings);
  const solution = solve(problem);
  const draws = refitResamples(problem, solution, range).map((draw) => draw && Array.from(draw));
  return {
    kind: "semBootstrapPart",
    version: 1,
    seed: String(settings.seed),
    estimates: [...solution.parameters],
    first: range[0],
    draws,
  };
}
