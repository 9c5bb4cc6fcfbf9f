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
 * @remarks
 * Pass a `graph`, or `adjustFor` (`[]` for an experiment). A graph alone gives its optimal adjustment set. With both,
 * the set is checked, and a mediator, an opened collider or an omitted confounder is refused as `bad-control`, by
 * name. If the graph has no directed path to the outcome, the effect is 0 with the note `no-causal-path`.
 * `effect: "direct"` is estimated by regression.
 *
 * **Methods.**
 *
 * | `method` | Model | Treatment | `target` |
 * |---|---|---|---|
 * | `"regression"` (default) | Least squares with one coefficient. If effects differ between rows, it weights most those whose treatment is least predictable. For the treated, it fits interactions | Any | everyone, treated |
 * | `"standardization"` | Predicts each row at both levels and averages. A 0/1 outcome gets one logistic model and a risk difference; any other gets least squares in which every covariate interacts with the treatment | Any | everyone, treated |
 * | `"weighting"` | Normalized inverse-propensity weights | Levels | everyone, treated |
 * | `"doublyRobust"` | Weighting plus least squares in each group: right if either model is. Cross-fitted over 5 `folds`, which keep clusters together; 1 turns that off, and an array gives each row's fold | Levels | everyone, treated |
 * | `"matching"` | The nearest control by log-odds of treatment, with replacement, ties averaged and no caliper | Levels | treated |
 * | `"instrument"` | Two-stage least squares on `instruments`. If effects differ, it is the effect on those whom the instruments move | Number or two levels | |
 * | `"frontDoor"` | The product of two linear steps through `mediators` | Number or two levels | |
 *
 * Models have main effects, with text columns as categories; add squares and products as columns. Propensities are
 * unpenalized logistic fits of each level against `from`. Instruments and mediators are found in the graph, or checked
 * against it. `"regression"` and `"instrument"` also take `Moments`, with classical errors; moments made with
 * `missing: "ml"` count only the fewest rows that any two of their columns share.
 *
 * `instrument` holds the first-stage F, the Wu-Hausman and Sargan tests, and the Anderson-Rubin interval, which stays
 * valid for weak instruments. An F under 10 gets the note `weak-instrument`. With `cluster` these are clustered too;
 * there is then no Sargan test, and an Anderson-Rubin interval only for a single instrument.
 *
 * `by` reruns the method within each of up to 50 levels, and `subgroupPValue` tests whether the effects are equal.
 * With `cluster`, that test allows for clusters that span subgroups. The column must be settled before the treatment;
 * a graph checks that.
 *
 * **Which levels are compared.**
 *
 * | Treatment | Default | With `from` and `to` |
 * |---|---|---|
 * | Two levels | From the first to the second: 0 to 1, false to true, labels in code-unit order. In a linear method, two numbers give the effect per unit | Either one sets the direction |
 * | More labels | Refused: name two, or use `estimateContrasts` | Those two levels |
 * | A number with 3 to 10 values | One slope, per unit. Regression notes `not-linear` if the levels reject it (p < 0.001) | Those two levels if both occur, else the slope times the distance |
 * | Any other number | One slope, per unit; in standardization, the average slope | The model's contrast, with the note `extrapolation` outside the data |
 *
 * **Overlap.** For a treatment with levels, `overlap` says how comparable the groups are, and `balance` gives each
 * covariate's standardized difference before and after weighting or matching.
 *
 * | Case | Weighting, matching, doubly robust | Regression, standardization |
 * |---|---|---|
 * | A group has fewer than 5 rows | Refused as `too-few-rows` | The same |
 * | Weights leave a group fewer than 5 effective rows, and under half of its own | Refused as `poor-overlap` | Note `poor-overlap` |
 * | Over 5% of the target have under 1% of the average chance of a level that they need | Refused as `poor-overlap` | Note `poor-overlap` |
 * | Fewer than 20 effective rows, or any such row | Note `thin-overlap` | |
 *
 * The refusal says what can be estimated instead: the effect on the treated, or the effect among the rows that
 * overlap. Nothing is trimmed unless you ask. `trim: 0.1` drops rows whose chance of a needed level is under 0.1 and
 * refits; `overlap.trimmed` counts them, and `balance` describes those that remain. `overlap: "allow"` lifts these
 * refusals, unless a group has one row or the covariates decide most rows' treatment outright.
 *
 * **Errors and intervals.**
 *
 * The option `se` is refused where it could not act: with `cluster`, with `bootstrap` (unless there is `by`), and in
 * the methods that use the propensity. The interval is `estimate` ± t(`df`) × `intervalSe`. That equals `se` except
 * with clusters, in matching and for a pass/fail outcome, where `se` is the figure that other tools report and
 * `intervalSe` corrects it.
 *
 * | Case | `se` | Interval |
 * |---|---|---|
 * | Regression, instrument, front door | `"hc3"` by default, or `"hc1"`, `"hc2"` or `"classical"` | Residual degrees of freedom; for robust errors, the effective ones when these are under 30 |
 * | Standardization | The delta method. Linear: HC3, plus the sampling of the covariates. Pass/fail: covariates fixed, and classical unless `se` is given | The same, but HC3 by default for pass/fail too |
 * | Weighting | A sandwich that allows for fitting the propensity | Welch's degrees of freedom from the effective rows |
 * | Doubly robust | The standard deviation of the rows' scores over √n. It assumes that both models are about right | The same |
 * | Matching | Abadie and Imbens, for equal variances and a known propensity | Allows for unequal variances and for fitting the propensity |
 * | `cluster` | CR1 | Corrected for the sandwich's bias and effective degrees of freedom. Refused below 4 clusters, or if about one cluster carries the estimate |
 * | `bootstrap` | The standard deviation of 40 to 100,000 replicates | Percentiles. Refused for matching and below 30 clusters. Failed replicates are counted, and over 20% are refused. Subgroups keep their t intervals |
 *
 * @throws CausalError `not-identified` or `bad-control` if the graph rules the estimate out,
 * and `poor-overlap` or `too-few-rows` if it would rest on a handful of rows.
 * @example
 * ```ts
 * estimateEffect(students, { treatment: "tutored", outcome: "exam", adjustFor: ["prior"], method: "doublyRobust" });
 * ```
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

/**
 * Estimates the effect of every level of a treatment against the level `from`, which is by default the first. The
 * methods and rules are those of `estimateEffect`.
 *
 * @example
 * ```ts
 * estimateContrasts(students, { treatment: "track", outcome: "exam", adjustFor: ["prior"], from: "online" }).contrasts;
 * ```
 */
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
