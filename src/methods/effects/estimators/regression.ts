import type { Note } from "../../../core/note.ts";
import { quote } from "../../../core/wording.ts";
import type { Contrast } from "../../../model/covariance.ts";
import { createErrors } from "../../../model/covariance.ts";
import type { FittedModel, LinearModel } from "../../../model/fitted.ts";
import { fitFullRank } from "../../../model/fitted.ts";
import { fitGlm } from "../../../model/glm.ts";
import type { StandardError } from "../../../model/inference.ts";
import { addErrors } from "../../../model/inference.ts";
import { dummyColumns } from "../../../model/terms.ts";
import { fTail } from "../../../numeric/distributions/jstat.ts";
import { predictInto } from "../../../numeric/least-squares.ts";
import { dot, extent } from "../../../numeric/summary.ts";
import { describeBalance, describeOverlap, findOverlapFault } from "../diagnostics/overlap.ts";
import type { Plan } from "../plan.ts";
import { designOf, type EffectSample, type Estimation } from "../sample.ts";
import { contrastScale, type Dose, fewValues, hasArms } from "../treatment.ts";
import type { EffectDetails } from "../types.ts";
import { type ArmSample, fitPropensity, inverseWeights } from "./propensity.ts";

const LACK_OF_FIT_ALPHA = 0.001;

export function errorOf(
  model: FittedModel,
  { clusters }: EffectSample,
  plan: Plan,
  contrast: Contrast,
): StandardError {
  return createErrors(model, { se: plan.se ?? "hc3", clusters })(contrast, quote(plan.treatment));
}

/** The error of the treatment's contrast, in a model where its column follows the covariates. */
export function contrastError(model: FittedModel, sample: EffectSample, plan: Plan): StandardError {
  const bySlopes = new Float64Array(model.columns.length);
  bySlopes[sample.covariates.columns.length] = contrastScale(sample.treatment);
  return errorOf(model, sample, plan, { bySlopes });
}

function noteExtrapolation({ values, span }: Dose, name: string): Note[] {
  const [min, max] = extent(values);
  const message = `${quote(name)} runs from ${min} to ${max}, so the contrast reaches beyond the data.`;
  return span?.some((value) => value < min || value > max) ? [{ code: "extrapolation", message }] : [];
}

/** Outcome models do not need overlap, but without it they extrapolate. */
export function diagnoseOutcomeModel(
  sample: EffectSample,
  plan: Plan,
): { details: EffectDetails; notes: Note[] } {
  const { treatment } = sample;
  if (!hasArms(treatment)) return { details: {}, notes: noteExtrapolation(treatment, plan.treatment) };
  const grouped: ArmSample = { ...sample, treatment };
  const propensity = fitPropensity(grouped, plan);
  const weights = inverseWeights(treatment, propensity, plan.target);
  const overlap = describeOverlap(treatment, propensity, weights, plan.target);
  const fault = findOverlapFault(overlap, treatment, plan.treatment);
  const message = `The estimate leans on the form of the model, since the groups overlap little: ${fault}.`;
  return {
    details: { overlap, balance: describeBalance(grouped, weights) },
    notes: fault ? [{ code: "poor-overlap", message }] : [],
  };
}

/** Tests one slope against a mean for each level, where a number has only a few. */
function noteLackOfFit(
  { treatment, covariates, outcome }: EffectSample,
  model: LinearModel,
  name: string,
): Note[] {
  if (hasArms(treatment)) return [];
  const levels = fewValues(treatment.values) ?? [];
  const extra = levels.length - 2;
  if (extra < 1 || model.residualDf <= extra) return [];
  const codes = treatment.values.map((value) => levels.indexOf(value));
  const dummies = dummyColumns(codes, levels.length);
  const { residualSquares, totalSquares } = fitGlm([...covariates.columns, ...dummies], outcome);
  const df = model.residualDf - extra;
  const residualVariance = Math.max(residualSquares, 1e-12 * totalSquares) / df;
  const f = (model.fit.residualSquares - residualSquares) / extra / residualVariance;
  const message = `The outcome does not change evenly over the levels of ${quote(name)}, so one slope describes it badly. Compare levels with from and to, or with estimateContrasts.`;
  return fTail(f, extra, df) < LACK_OF_FIT_ALPHA ? [{ code: "not-linear", message }] : [];
}

function notePerfectFit({ fit }: LinearModel, outcome: string): Note[] {
  const message = `${quote(outcome)} follows exactly from the other columns. Check that it is not computed from them.`;
  return fit.residualSquares < 1e-10 * fit.totalSquares ? [{ code: "perfect-fit", message }] : [];
}

/** Least squares on the treatment and the covariates, which takes the effect to be the same for all. */
export function estimateByRegression(sample: EffectSample, plan: Plan): Estimation {
  const design = designOf(sample, plan.treatment);
  const model = fitFullRank(design, sample.outcome);
  const finish = () => {
    const error = contrastError(model, sample, plan);
    const { details, notes } = diagnoseOutcomeModel(sample, plan);
    notes.push(...noteLackOfFit(sample, model, plan.treatment), ...notePerfectFit(model, plan.outcome));
    return { error, details, notes };
  };
  return { estimate: contrastScale(sample.treatment) * model.fit.slopes[design.contrast], finish };
}

/**
 * The linear front door: the treatment's slope on each mediator, times that mediator's slope on the outcome with
 * the treatment held fixed. Its error is by the delta method.
 */
export function estimateByFrontDoor(sample: EffectSample, plan: Plan): Estimation {
  const mediators = sample.auxiliaries.columns;
  const first = designOf(sample, plan.treatment);
  const second = fitFullRank(designOf(sample, plan.treatment, sample.auxiliaries), sample.outcome);
  const scale = contrastScale(sample.treatment);
  const offset = first.columns.length;
  const inward = mediators.map((mediator) => scale * fitGlm(first.columns, mediator).slopes[first.contrast]);
  const outward = {
    slopes: second.fit.slopes.subarray(offset),
    means: second.fit.means.subarray(offset),
    level: 0,
  };
  const finish = () => {
    const carried = fitFullRank(first, predictInto(outward, mediators, new Float64Array(sample.rows)));
    const bySlopes = new Float64Array(second.columns.length);
    bySlopes.set(inward, offset);
    const error = addErrors(
      contrastError(carried, sample, plan),
      errorOf(second, sample, plan, { bySlopes }),
    );
    return { error, details: { mediators: [...plan.mediators] } };
  };
  return { estimate: dot(inward, outward.slopes), finish };
}
