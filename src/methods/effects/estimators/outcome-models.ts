// Estimators that model the outcome: regression, the front door and standardization.

import { type Note, noteIf } from "../../../core/note.ts";
import { quote } from "../../../core/wording.ts";
import { type Contrast, type ContrastError, createErrors } from "../../../model/covariance.ts";
import {
  checkFinite,
  checkIndependent,
  type FittedModel,
  fitFullRank,
  fitModel,
  type LinearModel,
  residualDegrees,
} from "../../../model/fitted.ts";
import { isZeroOne } from "../../../model/frame.ts";
import { FAMILIES, fitGlm, fittedMeans, type GlmFit } from "../../../model/glm.ts";
import { addErrors } from "../../../model/inference.ts";
import { dummyColumns } from "../../../model/terms.ts";
import { unitSums } from "../../../model/units.ts";
import { fTail } from "../../../numeric/distributions/jstat.ts";
import { type Columns, predictInto } from "../../../numeric/least-squares.ts";
import { addScaled } from "../../../numeric/linalg/matrix.ts";
import { centeredDot, dot, extent, mean, standardDeviation, sum } from "../../../numeric/summary.ts";
import { describeBalance, describeOverlap, findOverlapFault } from "../diagnostics/overlap.ts";
import type { Plan } from "../plan.ts";
import { designOf, type EffectSample, type Estimation, targetIndicator } from "../sample.ts";
import {
  contrastScale,
  type Dose,
  fewValues,
  hasArms,
  type Treatment,
  treatmentColumns,
} from "../treatment.ts";
import type { EffectDetails } from "../types.ts";
import { type ArmSample, fitPropensity, inverseWeights } from "./propensity.ts";

const LACK_OF_FIT_ALPHA = 0.001;
/** In standard deviations of a dose: the half-step of its central difference. */
const HALF_STEP = 1e-3;

function errorOf(
  model: FittedModel,
  { clusters }: EffectSample,
  plan: Plan,
  contrast: Contrast,
): ContrastError {
  return createErrors(model, { se: plan.se ?? "hc3", clusters })(contrast, quote(plan.treatment));
}

/** The error of the treatment's contrast, in a model where its column follows the covariates. */
export function contrastError(model: FittedModel, sample: EffectSample, plan: Plan): ContrastError {
  const bySlopes = new Float64Array(model.columns.length);
  bySlopes[sample.covariates.columns.length] = contrastScale(sample.treatment);
  return errorOf(model, sample, plan, { bySlopes });
}

function addContrastErrors(a: ContrastError, b: ContrastError): ContrastError {
  const influences = a.influences.slice();
  addScaled(influences, b.influences, 1);
  return { ...addErrors(a, b), influences };
}

function noteExtrapolation({ values, span }: Dose, name: string): Note[] {
  const [min, max] = extent(values);
  const message = `${quote(name)} runs from ${min} to ${max}, so the contrast reaches beyond the data.`;
  return span?.some((value) => value < min || value > max) ? [{ code: "extrapolation", message }] : [];
}

/** Outcome models do not need overlap, but without it they extrapolate. */
function diagnoseOutcomeModel(sample: EffectSample, plan: Plan): { details: EffectDetails; notes: Note[] } {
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
  return noteIf(fTail(f, extra, df) < LACK_OF_FIT_ALPHA, "not-linear", message);
}

function notePerfectFit({ fit }: LinearModel, outcome: string): Note[] {
  const message = `${quote(outcome)} follows exactly from the other columns. Check that it is not computed from them.`;
  return noteIf(fit.residualSquares < 1e-10 * fit.totalSquares, "perfect-fit", message);
}

/** Least squares on the treatment and the covariates, which takes the effect to be the same for all. */
export function estimateByRegression(sample: EffectSample, plan: Plan): Estimation {
  const design = designOf(sample, plan.treatment);
  const model = fitFullRank(design, sample.outcome, { progress: plan });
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
    const error = addContrastErrors(
      contrastError(carried, sample, plan),
      errorOf(second, sample, plan, { bySlopes }),
    );
    return { error, details: { mediators: [...plan.mediators] } };
  };
  return { estimate: dot(inward, outward.slopes), finish };
}

interface OutcomeModel {
  readonly model: FittedModel<GlmFit>;
  /** The model's columns, had the treatment's columns been these. */
  readonly columnsFor: (own: Columns) => Columns;
}

function centeredProduct(a: Float64Array, centerA: number, b: Float64Array, centerB: number): Float64Array {
  const product = new Float64Array(a.length);
  for (let row = 0; row < a.length; row++) product[row] = (a[row] - centerA) * (b[row] - centerB);
  return product;
}

/** A linear model in which every covariate may change the effect (Lin 2013). */
function fitWithInteractions(sample: EffectSample, plan: Plan): OutcomeModel {
  const { covariates, outcome, rows } = sample;
  const { columns: main, sources, contrast } = designOf(sample, plan.treatment);
  const centers = main.map((column) => mean(column));
  const columnsFor = (own: Columns) => [
    ...covariates.columns,
    ...own,
    ...own.flatMap((column, k) =>
      covariates.columns.map((values, j) =>
        centeredProduct(values, centers[j], column, centers[contrast + k]),
      ),
    ),
  ];
  const columns = columnsFor(main.slice(contrast));
  residualDegrees(rows, main.length);
  const model = fitModel(columns, outcome, { progress: plan });
  // A category that one group lacks has no interaction, and keeps its main effect.
  const mainDependencies = model.fit.dependencies.filter(({ column }) => column < main.length);
  checkIndependent(mainDependencies, sources);
  residualDegrees(rows, columns.length - model.fit.dependencies.length);
  return { model, columnsFor };
}

function fitRisks(sample: EffectSample, plan: Plan): OutcomeModel {
  const design = designOf(sample, plan.treatment);
  const model = fitFullRank(design, sample.outcome, {
    family: "binomial",
    progress: plan,
  });
  checkFinite(model.fit, plan.outcome, design.sources, [design.contrast]);
  return { model, columnsFor: (own) => [...sample.covariates.columns, ...own] };
}

/** The treatment's columns at both ends of the contrast, and what their difference is multiplied by. */
function settingsOf(treatment: Treatment): { ends: Columns[]; scale: number } {
  const own = treatmentColumns(treatment);
  const setTo = (value: number) =>
    own.map((column, k) => new Float64Array(column.length).fill(k === 0 ? value : 0));
  const span = hasArms(treatment) ? [0, 1] : treatment.span;
  if (span) return { ends: span.map(setTo), scale: 1 };
  const step = 2 ** Math.round(Math.log2(HALF_STEP * standardDeviation(own[0])));
  return { ends: [-step, step].map((shift) => [own[0].map((value) => value + shift)]), scale: 0.5 / step };
}

/** Each row's prediction, and the derivatives of their weighted mean by the slopes and the level. */
function predictMean({ fit, rows }: OutcomeModel["model"], columns: Columns, shares: Float64Array) {
  // A linear fit predicts about its level, so that an offset in the outcome costs no digits.
  const origin = fit.family === "gaussian" ? fit.level : 0;
  const predictions = fittedMeans({ ...fit, level: fit.level - origin }, columns, rows);
  const { variance } = FAMILIES[fit.family];
  const factors = predictions.map((prediction, row) => shares[row] * variance(prediction));
  const bySlopes = fit.means.map((center, j) => centeredDot(columns[j], center, factors));
  return { predictions, mean: origin + dot(predictions, shares), bySlopes, byLevel: sum(factors) };
}

/** The error that comes from which rows happened to be sampled, when effects differ between them. */
function samplingError({ clusters }: EffectSample, deviations: Float64Array, df: number): ContrastError {
  const sums = clusters ? unitSums(clusters, deviations) : deviations;
  const se = Math.sqrt((dot(sums, sums) * sums.length) / (sums.length - 1));
  return { se, intervalSe: se, df, influences: sums };
}

/** Fits the outcome, predicts every row of the target at both levels, and averages (Robins 1986). */
export function estimateByStandardization(sample: EffectSample, plan: Plan): Estimation {
  const { treatment } = sample;
  const isRisk = plan.method === "standardization" && isZeroOne(sample.outcome);
  const { model, columnsFor } = isRisk ? fitRisks(sample, plan) : fitWithInteractions(sample, plan);
  const inTarget = targetIndicator(sample, plan);
  const size = sum(inTarget);
  const shares = inTarget.map((flag) => flag / size);
  const { ends, scale } = settingsOf(treatment);
  const [from, to] = ends.map((own) => predictMean(model, columnsFor(own), shares));
  const effects = to.predictions.map((prediction, row) => scale * (prediction - from.predictions[row]));
  const estimate = dot(effects, shares);
  const finish = () => {
    const bySlopes = to.bySlopes.map((slope, j) => scale * (slope - from.bySlopes[j]));
    const contrast = { bySlopes, byLevel: scale * (to.byLevel - from.byLevel) };
    const fitted = errorOf(model, sample, plan, contrast);
    const deviations = effects.map((effect, row) => shares[row] * (effect - estimate));
    // A risk difference is conventionally reported with the model's own error, but its interval is robust.
    const error = isRisk
      ? {
          ...fitted,
          se: plan.se ? fitted.se : errorOf(model, sample, { ...plan, se: "classical" }, contrast).se,
        }
      : addContrastErrors(fitted, samplingError(sample, deviations, fitted.df));
    const { details, notes } = diagnoseOutcomeModel(sample, plan);
    const means = (hasArms(treatment) || treatment.span) && { means: { from: from.mean, to: to.mean } };
    return { error, details: { ...means, ...details }, notes };
  };
  return { estimate, finish };
}
