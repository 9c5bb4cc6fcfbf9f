// Runs the chosen estimator. Those that use the propensity share their trimming, diagnostics and errors.

import { CausalError } from "../../../core/error.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { formatCount } from "../../../core/number-format.ts";
import { reportProgress } from "../../../core/progress.ts";
import { counted, quote } from "../../../core/wording.ts";
import { clusteredError, FEWEST_CLUSTERS, rowLoadings, sandwichBias } from "../../../model/covariance.ts";
import { fitGlm } from "../../../model/glm.ts";
import type { StandardError } from "../../../model/inference.ts";
import { combineDf } from "../../../model/inference.ts";
import { type ReplicateRange, runReplicates } from "../../../model/resample.ts";
import { unitVector } from "../../../numeric/linalg/matrix.ts";
import { dot } from "../../../numeric/summary.ts";
import {
  describeBalance,
  describeOverlap,
  judgeOverlap,
  noteImbalance,
  rowsWithinTrim,
} from "../diagnostics/overlap.ts";
import { type Plan, usesPropensity } from "../plan.ts";
import { checkArmSizes, designOf, type EffectSample, type Estimation, takeSample } from "../sample.ts";
import { hasArms } from "../treatment.ts";
import type { Overlap } from "../types.ts";
import { estimateByInstrument } from "./instrument.ts";
import { compareByMatching } from "./matching.ts";
import { estimateByFrontDoor, estimateByRegression, estimateByStandardization } from "./outcome-models.ts";
import {
  type ArmSample,
  type Comparison,
  compareByWeighting,
  compareDoublyRobustly,
  fitPropensity,
} from "./propensity.ts";

const FEWEST_ROWS_PER_ARM = 5;

/** Welch's degrees of freedom, from the effective size of each group. */
function welchDf({ from, to }: Overlap): number {
  const [a, b] = [from, to].map(({ effectiveRows }) => Math.max(2, effectiveRows));
  return combineDf([1 / a, 1 / b], [a - 1, b - 1]);
}

function comparisonError(
  comparison: Comparison,
  sample: ArmSample,
  overlap: Overlap,
  plan: Plan,
): StandardError {
  const influences = comparison.influences();
  if (!sample.clusters) {
    const intervalSe = Math.sqrt(dot(influences, influences));
    return { se: comparison.conventionalSe ?? intervalSe, intervalSe, df: welchDf(overlap) };
  }
  // A regression on the same columns shows how the contrast is shared among the clusters.
  const { columns, contrast } = designOf(sample, plan.treatment);
  const design = { columns, fit: fitGlm(columns, sample.outcome), rows: sample.rows };
  const loadings = rowLoadings(design, { bySlopes: unitVector(columns.length, contrast) });
  const bias = sandwichBias(design, loadings, sample.clusters);
  return clusteredError(influences, sample.clusters, bias, quote(plan.treatment));
}

function trimSample(sample: ArmSample, plan: Plan): ArmSample {
  if (!plan.trim) return sample;
  const kept = rowsWithinTrim(fitPropensity(sample, plan), plan.trim, plan.target);
  if (kept.length === 0) {
    throw new CausalError(
      "poor-overlap",
      `No row is left by trim: ${plan.trim}: the covariates all but decide ${quote(plan.treatment)}.`,
    );
  }
  return takeSample(sample, kept) as ArmSample;
}

function noteTrimming(trimmed: number, { rows }: ArmSample, plan: Plan): Note[] {
  const message = `Trimmed ${counted(trimmed, "row")} whose chance of a level was under ${plan.trim}. The effect is for the ${formatCount(rows)} that remain, whose means are in balance.`;
  return noteIf(trimmed > 0, "rows-trimmed", message);
}

function estimateByPropensity(whole: ArmSample, plan: Plan, fewestRows: number): Estimation {
  const sample = trimSample(whole, plan);
  checkArmSizes(sample, plan.treatment, fewestRows);
  const { method, target } = plan;
  const compareByWeights = method === "weighting" ? compareByWeighting : compareDoublyRobustly;
  const compare = method === "matching" ? compareByMatching : compareByWeights;
  const comparison = compare(sample, fitPropensity(sample, plan), plan);
  const { estimate, means, propensity, weights } = comparison;
  const finish = () => {
    const trimmed = whole.rows - sample.rows;
    const overlap = { ...describeOverlap(sample.treatment, propensity, weights, target), trimmed };
    const overlapNotes = judgeOverlap(overlap, sample.treatment, propensity, plan);
    const balance = describeBalance(sample, weights);
    const notes = [
      ...noteTrimming(trimmed, sample, plan),
      ...overlapNotes,
      ...(method === "doublyRobust" ? [] : noteImbalance(balance)),
    ];
    const error = comparisonError(comparison, sample, overlap, plan);
    return { error, clusters: sample.clusters, details: { means, overlap, balance }, notes };
  };
  return { estimate, finish };
}

/** What a graph without a path says, whatever the data. */
export function zeroEstimation(rows: number): Estimation {
  return { estimate: 0, finish: () => ({ error: { se: 0, intervalSe: 0, df: Math.max(1, rows - 1) } }) };
}

/** Runs the plan's method on any sample: all rows, a subgroup or a resample. */
export function runEstimator(sample: EffectSample, plan: Plan): Estimation {
  if (plan.isZero) return zeroEstimation(sample.rows);
  const { treatment, clusters } = sample;
  const fewestRows = plan.overlap === "allow" ? 2 : FEWEST_ROWS_PER_ARM;
  checkArmSizes(sample, plan.treatment, fewestRows);
  if (clusters && clusters.count < FEWEST_CLUSTERS) {
    throw new CausalError(
      "too-few-rows",
      `These rows lie in ${counted(clusters.count, "cluster")}, and at least ${FEWEST_CLUSTERS} are needed.`,
    );
  }
  if (usesPropensity(plan) && hasArms(treatment))
    return estimateByPropensity({ ...sample, treatment }, plan, fewestRows);
  if (plan.method === "instrument") return estimateByInstrument(sample, plan);
  if (plan.method === "frontDoor") return estimateByFrontDoor(sample, plan);
  // One coefficient cannot tell the treated from everyone, so that target needs the model with interactions.
  const isPlain = plan.method === "regression" && plan.target === "everyone";
  return isPlain ? estimateByRegression(sample, plan) : estimateByStandardization(sample, plan);
}

/** The estimate on each replicate's altered rows, or null where it has none. */
export function reestimate(
  range: ReplicateRange,
  alter: (replicate: number) => EffectSample,
  plan: Plan,
  stage: string,
) {
  const estimateOn = (replicate: number) => {
    const onProgress = () => reportProgress(plan, stage, replicate - range[0], range[1] - range[0]);
    const lenient: Plan = { ...plan, overlap: "allow", onProgress };
    const { estimate } = runEstimator(alter(replicate), lenient);
    return Number.isFinite(estimate) ? estimate : null;
  };
  return runReplicates(range, estimateOn, plan, stage).draws;
}
