// What weighting, matching and doubly robust estimation share: trimming, diagnostics and errors.

import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { counted, quote } from "../core/wording.ts";
import { fitLeastSquares } from "../numeric/least-squares.ts";
import { unitVector } from "../numeric/matrix.ts";
import { dot } from "../numeric/summary.ts";
import { rowLoadings, sandwichBehavior } from "../regression/design.ts";
import { clusteredSpread } from "../regression/errors.ts";
import type { Spread } from "../regression/inference.ts";
import { compareDoublyRobustly } from "./doubly-robust.ts";
import { compareByMatching } from "./matching.ts";
import { describeBalance, describeOverlap, judgeOverlap, noteImbalance, rowsWithinTrim } from "./overlap.ts";
import type { Plan } from "./plan.ts";
import { type ArmSample, fitPropensity } from "./propensity.ts";
import { checkArmSizes, designOf, type Estimation, takeSample } from "./sample.ts";
import type { Overlap } from "./types.ts";
import { type Comparison, compareByWeighting } from "./weighting.ts";

/** Welch's degrees of freedom, from the effective size of each group. */
function welchDf({ from, to }: Overlap): number {
  const [a, b] = [from, to].map(({ effectiveRows }) => Math.max(2, effectiveRows));
  return (1 / a + 1 / b) ** 2 / (1 / (a * a * (a - 1)) + 1 / (b * b * (b - 1)));
}

function spreadOf(comparison: Comparison, sample: ArmSample, overlap: Overlap, plan: Plan): Spread {
  const influences = comparison.influences();
  if (!sample.clusters) {
    const intervalSe = Math.sqrt(dot(influences, influences));
    return { se: comparison.conventionalSe ?? intervalSe, intervalSe, df: welchDf(overlap) };
  }
  // A regression on the same columns shows how the contrast is spread over the clusters.
  const { columns, contrast } = designOf(sample, plan.treatment);
  const design = { columns, fit: fitLeastSquares(columns, sample.outcome), rows: sample.rows };
  const behavior = sandwichBehavior(
    design,
    rowLoadings(design, unitVector(columns.length, contrast)),
    sample.clusters,
  );
  return clusteredSpread(influences, sample.clusters, behavior, quote(plan.treatment));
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
  const message = `Trimmed ${counted(trimmed, "row")} whose chance of a level was under ${plan.trim}. The effect is for the ${rows} that remain, whose means are in balance.`;
  return trimmed > 0 ? [{ code: "rows-trimmed", message }] : [];
}

export function estimateByPropensity(whole: ArmSample, plan: Plan, fewestRows: number): Estimation {
  const sample = trimSample(whole, plan);
  checkArmSizes(sample, plan.treatment, fewestRows);
  const { method, target } = plan;
  const compare =
    method === "weighting"
      ? compareByWeighting
      : method === "matching"
        ? compareByMatching
        : compareDoublyRobustly;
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
    return {
      spread: spreadOf(comparison, sample, overlap, plan),
      details: { means, overlap, balance },
      notes,
    };
  };
  return { estimate, finish };
}
