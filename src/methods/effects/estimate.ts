// The average effect of a treatment: overall, in subgroups, and level by level.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { reportProgress } from "../../core/progress.ts";
import { parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { isMoments, type Moments } from "../../data/moments.ts";
import { checkMeanRows } from "../../data/table/mean-rows.ts";
import { keepComplete } from "../../data/table/missing.ts";
import type { Data } from "../../data/table/types.ts";
import { refuseConstant } from "../../model/frame.ts";
import { fitGlm } from "../../model/glm.ts";
import { infer } from "../../model/inference.ts";
import { bootstrapInference } from "./bootstrap.ts";
import { instrumentSummary } from "./estimators/instrument.ts";
import { type LinearSummary, regressSummary, summarizeMoments } from "./estimators/linear-summary.ts";
import { runEstimator, zeroEstimation } from "./estimators/run.ts";
import { effectFields, isLinear, type Plan, planEffect } from "./plan.ts";
import { columnsInUse, type EffectSample, type Estimation, type Prepared, prepareSample } from "./sample.ts";
import { estimateSubgroups } from "./subgroups.ts";
import {
  contrastScale,
  findLevel,
  hasArms,
  MOST_NUMBERED_LEVELS,
  readLevels,
  readSpan,
  treatmentColumns,
} from "./treatment.ts";
import type { Effect, EffectOptions, TreatmentLevel } from "./types.ts";

const MOST_CONTRASTED_LABELS = 50;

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
    ...infer(estimate, finished.error),
    adjustedFor: [...plan.adjustFor],
    unadjusted,
    rows: rows - (finished.details?.overlap?.trimmed ?? 0),
    ...finished.details,
    notes: [...notes, ...(finished.notes ?? [])],
  };
}

/** The first option that moments cannot serve, in words. */
function findNeedForRows(plan: Plan): string | undefined {
  const { method, target, se = "classical" } = plan;
  const key = (["cluster", "by", "bootstrap"] as const).find((name) => plan[name] !== undefined);
  if (key) return key;
  if (!isLinear(plan) || method === "frontDoor") return `Method ${quote(method)} on ${quote(target)}`;
  return se === "classical" ? undefined : `se: ${quote(se)}`;
}

function regressionOfSummary(summary: LinearSummary): Estimation {
  const { estimate, se, df } = regressSummary(summary);
  return { estimate, finish: () => ({ error: { se, intervalSe: se, df } }) };
}

function effectOfMoments(moments: Moments, plan: Plan): Effect {
  const need = findNeedForRows(plan);
  if (need)
    throw new CausalError(
      "unsupported",
      `${need} needs the rows, which moments do not hold. Pass the data instead.`,
    );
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

function unadjustedContrast({ treatment, outcome }: EffectSample): number {
  return contrastScale(treatment) * fitGlm(treatmentColumns(treatment), outcome).slopes[0];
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
  const plan = planEffect(parseOptions("estimateEffect", options, effectFields()), "estimateEffect");
  return isMoments(data) ? effectOfMoments(data, plan) : effectOfSample(prepareSample(data, plan), plan);
}

export interface EffectContrasts {
  readonly kind: "effectContrasts";
  /** One for each level other than `from`. Their intervals are not corrected for their number. */
  readonly contrasts: readonly Effect[];
  readonly notes: readonly Note[];
}

/** The effect of every level of a treatment against the level `from`, which is by default the first. */
export function estimateContrasts(data: Data, options: Omit<EffectOptions, "to">): EffectContrasts {
  const { to: _to, ...fields } = effectFields();
  const plan = planEffect(parseOptions("estimateContrasts", options, fields), "estimateContrasts");
  checkMeanRows(data, columnsInUse(plan));
  const { table, notes } = keepComplete(data, columnsInUse(plan), plan.missing);
  const { levels } = readLevels(table, plan.treatment);
  if (levels.length < 2) refuseConstant(plan.treatment);
  const most = typeof levels[0] === "number" ? MOST_NUMBERED_LEVELS : MOST_CONTRASTED_LABELS;
  if (levels.length > most) {
    throw new CausalError(
      "limit-exceeded",
      `${quote(plan.treatment)} has ${levels.length} values, and at most ${most} are contrasted. Cut it into levels.`,
    );
  }
  const from = levels[findLevel(plan.treatment, levels, plan.from) ?? 0];
  const contrasts = levels
    .filter((level) => level !== from)
    .map((to) => ({ ...plan, from, to }))
    .map((pair) => effectOfSample(prepareSample(data, pair), pair));
  return { kind: "effectContrasts", contrasts, notes };
}
