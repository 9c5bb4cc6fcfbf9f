import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { checkOptions } from "../core/options.ts";
import { reportProgress } from "../core/progress.ts";
import { quote } from "../core/wording.ts";
import { fitLeastSquares } from "../numeric/least-squares.ts";
import { infer } from "../regression/inference.ts";
import { isMoments, type Moments } from "../table/moments.ts";
import type { Data } from "../table/types.ts";
import { bootstrapInference } from "./bootstrap.ts";
import { runEstimator, zeroEstimation } from "./estimators.ts";
import { instrumentSummary } from "./instrument.ts";
import { type LinearSummary, regressSummary, summarizeMoments } from "./linear-summary.ts";
import { EFFECT_KEYS, isLinear, type Plan, planEffect } from "./plan.ts";
import { type Estimation, type Prepared, prepareSample, type Sample } from "./sample.ts";
import { estimateSubgroups } from "./subgroups.ts";
import { contrastScale, hasArms, readSpan, treatmentColumns } from "./treatment.ts";
import type { Effect, EffectOptions, TreatmentLevel } from "./types.ts";

interface Context {
  readonly levels: readonly TreatmentLevel[] | undefined;
  readonly unadjusted: number;
  readonly rows: number;
  readonly notes: readonly Note[];
}

function assemble(
  { estimate, finish }: Estimation,
  plan: Plan,
  { levels, unadjusted, rows, notes }: Context,
): Effect {
  const { treatment, outcome, method, target } = plan;
  const finished = finish();
  return {
    kind: "effect",
    treatment,
    outcome,
    method,
    target,
    ...(levels && { from: levels[0], to: levels[1] }),
    ...infer(estimate, finished.spread),
    adjustedFor: [...plan.adjustFor],
    unadjusted,
    rows: rows - (finished.details?.overlap?.trimmed ?? 0),
    ...finished.details,
    notes: [...notes, ...(finished.notes ?? [])],
  };
}

function checkNeedsNoRows(plan: Plan): void {
  const { method, se = "classical" } = plan;
  const key = (["cluster", "by", "bootstrap"] as const).find((name) => plan[name] !== undefined);
  const needsRows = !isLinear(plan) || method === "frontDoor";
  const feature =
    key ??
    (needsRows
      ? `Method ${quote(method)} on ${quote(plan.target)}`
      : se !== "classical" && `se: ${quote(se)}`);
  if (feature)
    throw new CausalError(
      "unsupported",
      `${feature} needs the rows, which moments do not hold. Pass the data instead.`,
    );
}

function regressionOfSummary(summary: LinearSummary): Estimation {
  const { estimate, se, df } = regressSummary(summary);
  return { estimate, finish: () => ({ spread: { se, intervalSe: se, df } }) };
}

function effectOfMoments(moments: Moments, plan: Plan): Effect {
  checkNeedsNoRows(plan);
  const { summary, notes } = summarizeMoments(moments, plan);
  const estimate = plan.method === "instrument" ? instrumentSummary : regressionOfSummary;
  const message =
    "Moments give only classical errors, which take the outcome's noise to be equal in all rows.";
  return assemble(plan.isZero ? zeroEstimation(summary.rows) : estimate(summary, plan), plan, {
    levels: readSpan(plan),
    unadjusted: regressSummary({ ...summary, covariates: [] }).estimate,
    rows: summary.rows,
    notes: plan.se === undefined ? [...notes, { code: "classical-errors", message }] : notes,
  });
}

function unadjustedContrast({ treatment, outcome }: Sample): number {
  return contrastScale(treatment) * fitLeastSquares(treatmentColumns(treatment), outcome).slopes[0];
}

/** Labels have no natural order, so a direction that the caller did not choose is spelled out. */
function noteDirection(levels: Context["levels"], { from, to, treatment }: Plan): Note[] {
  if (typeof levels?.[0] !== "string" || from !== undefined || to !== undefined) return [];
  const message = `The effect is that of changing ${quote(treatment)} from ${quote(levels[0])} to ${quote(levels[1])}. Pass from or to for the reverse.`;
  return [{ code: "contrast-chosen", message }];
}

export function effectOfSample(prepared: Prepared, plan: Plan): Effect {
  const { sample } = prepared;
  const levels = hasArms(sample.treatment) ? sample.treatment.levels : sample.treatment.span;
  const notes = [...prepared.notes, ...noteDirection(levels, plan)];
  const context = { levels, unadjusted: unadjustedContrast(sample), rows: sample.rows, notes };
  const effect = assemble(runEstimator(sample, plan), plan, context);
  reportProgress(plan, "estimate", 1, 1);
  const resampled = plan.bootstrap === undefined ? undefined : bootstrapInference(prepared, plan, effect);
  const grouped = plan.by === undefined ? undefined : estimateSubgroups(prepared, plan, plan.by);
  const { notes: own, ...fields } = effect;
  return {
    ...fields,
    ...(sample.clusters && { clusters: sample.clusters.count }),
    ...resampled,
    ...grouped,
    notes: [...own, ...(resampled?.notes ?? []), ...(grouped?.notes ?? [])],
  };
}

/**
 * Estimates the average effect of a treatment on an outcome, with a 95% interval.
 * Moments serve for `"regression"` and `"instrument"`, with classical errors.
 *
 * @throws CausalError `not-identified` or `bad-control` if the graph rules the estimate out,
 * and `poor-overlap` or `too-few-rows` if it would rest on a handful of rows.
 * @example
 * estimateEffect(students, { treatment: "tutored", outcome: "exam", adjustFor: ["prior"], method: "doublyRobust" });
 */
export function estimateEffect(data: Data | Moments, options: EffectOptions): Effect {
  checkOptions("estimateEffect", options, EFFECT_KEYS);
  const plan = planEffect(options, "estimateEffect");
  return isMoments(data) ? effectOfMoments(data, plan) : effectOfSample(prepareSample(data, plan), plan);
}
