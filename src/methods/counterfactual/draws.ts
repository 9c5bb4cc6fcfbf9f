// Abduction by drawing, for noise that a row does not settle and for values that it lacks.

import { CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { createRandom, type Random, type Seed } from "../../core/random.ts";
import { quoteAll } from "../../core/wording.ts";
import { softmaxInPlace } from "../../numeric/distributions/logit.ts";
import { gather, rowNumbers } from "../../numeric/grouping.ts";
import { dot } from "../../numeric/summary.ts";
import {
  combine,
  drawNoise,
  inferNoise,
  logLikelihoods,
  type Noise,
  predict,
  type Uniforms,
} from "./mechanisms.ts";
import { downstreamOf, type Model, type NodeColumns } from "./model.ts";

/** Rows that could be one student's, with the noise behind each. */
export interface Draws {
  readonly columns: NodeColumns;
  readonly noiseOf: (node: number) => Noise;
}

/** Enough stratified draws to give one binary variable's probability to three decimals. */
export const DEFAULT_DRAWS = 1000;
const MOST_CANDIDATES = 400_000;
const FEWEST_EFFECTIVE_DRAWS = 100;

/** Latin hypercube columns: each has one value in each of `count` equal strata. */
export function stratifiedUniforms(count: number, random: Random): Uniforms {
  return () => random.shuffle(Float64Array.from(rowNumbers(count), (stratum) => (stratum + 0.5) / count));
}

/** Abducts each node of complete rows when it is first asked for. Each node draws from its own stream. */
export function abductRows(model: Model, columns: NodeColumns, seed: Seed = 0): Draws {
  const rows = columns[0].length;
  const found: Noise[] = [];
  const noiseOf = (index: number) => {
    const node = model.nodes[index];
    found[index] ??= inferNoise(
      node,
      predict(model, node, columns, rows),
      columns[index],
      stratifiedUniforms(rows, createRandom(seed, "noise", node.name)),
    );
    return found[index];
  };
  return { columns, noiseOf };
}

const repeatRow = (student: Float64Array, count: number): Float64Array[] =>
  Array.from(student, (value) => new Float64Array(count).fill(value));

/** Draws the unknown values forward from their causes, and weighs each draw by how well it explains the known ones. */
function weightedDraws(
  model: Model,
  student: Float64Array,
  count: number,
  random: Random,
  progress: ProgressOptions,
) {
  const unknown = model.order.filter((node) => Number.isNaN(student[node]));
  const isInformative = downstreamOf(model, unknown);
  const uniforms = stratifiedUniforms(count, random);
  const columns = repeatRow(student, count);
  const weights = new Float64Array(count);
  const informative = model.order.filter((node) => isInformative[node]);
  for (const [done, index] of informative.entries()) {
    reportProgress(progress, "draws", done, informative.length);
    const node = model.nodes[index];
    const predicted = predict(model, node, columns, count);
    if (unknown.includes(index)) columns[index] = combine(node, predicted, drawNoise(node, uniforms));
    else if (model.parents[index].some((parent) => unknown.includes(parent))) {
      for (const [row, value] of logLikelihoods(node, predicted, columns[index]).entries())
        weights[row] += value;
    }
  }
  softmaxInPlace(weights);
  return { columns, weights, effective: 1 / dot(weights, weights) };
}

/** Systematic resampling: `count` rows, each as often as its weight says. */
function resample(weights: Float64Array, count: number): Int32Array {
  let row = 0;
  let covered = weights[0];
  return rowNumbers(count).map((draw) => {
    while (covered < (draw + 0.5) / count && row < weights.length - 1) covered += weights[++row];
    return row;
  });
}

/**
 * Draws of one student's values and noise, by likelihood weighting.
 * @param student - A value per node, NaN where it is unknown.
 */
export function drawStudent(
  model: Model,
  student: Float64Array,
  count: number,
  seed: Seed = 0,
  progress: ProgressOptions = {},
): Draws {
  const unknown = model.nodes.filter((_, node) => Number.isNaN(student[node])).map(({ name }) => name);
  if (unknown.length === 0) {
    return abductRows(model, repeatRow(student, count), seed);
  }
  const random = createRandom(seed, "unknown values");
  let candidates = weightedDraws(model, student, count, random, progress);
  if (!(candidates.effective > 0.99 * count)) {
    const needed = Math.ceil((2 * count * count) / (candidates.effective || 1));
    candidates = weightedDraws(
      model,
      student,
      Math.max(count, Math.min(MOST_CANDIDATES, needed)),
      random,
      progress,
    );
  }
  if (!(candidates.effective >= Math.min(FEWEST_EFFECTIVE_DRAWS, count / 2))) {
    throw new CausalError(
      "not-converged",
      `Almost no draw of ${quoteAll(unknown)} explains the student's other values. Supply some of them, or check the row.`,
    );
  }
  const rows = resample(candidates.weights, count);
  const kept = candidates.columns.map((values) => gather(values, rows));
  return abductRows(model, kept, seed);
}
