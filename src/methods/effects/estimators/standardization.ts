// Fits the outcome, predicts every row of the target at both levels, and averages (Robins 1986).

import type { FittedModel } from "../../../model/fitted.ts";
import {
  checkFinite,
  checkIndependent,
  fitFullRank,
  fitModel,
  residualDegrees,
} from "../../../model/fitted.ts";
import { isZeroOne } from "../../../model/frame.ts";
import type { GlmFit } from "../../../model/glm.ts";
import { FAMILIES, fittedMeans } from "../../../model/glm.ts";
import type { StandardError } from "../../../model/inference.ts";
import { addErrors } from "../../../model/inference.ts";
import { unitSums } from "../../../model/units.ts";
import type { Columns } from "../../../numeric/least-squares.ts";
import { centeredDot, dot, mean, standardDeviation, sum } from "../../../numeric/summary.ts";
import type { Plan } from "../plan.ts";
import { designOf, type EffectSample, type Estimation, targetIndicator } from "../sample.ts";
import { hasArms, type Treatment, treatmentColumns } from "../treatment.ts";
import { diagnoseOutcomeModel, errorOf } from "./regression.ts";

/** In standard deviations of a dose: the half-step that stands for its derivative. */
const NUDGE = 1e-3;

interface OutcomeModel {
  readonly model: FittedModel<GlmFit>;
  /** The model's columns, had the treatment's columns been these. */
  readonly columnsFor: (own: Columns) => Columns;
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
        values.map((value, row) => (value - centers[j]) * (column[row] - centers[contrast + k])),
      ),
    ),
  ];
  const columns = columnsFor(main.slice(contrast));
  residualDegrees(rows, main.length);
  const model = fitModel(columns, outcome);
  // A category that one group lacks has no interaction, and keeps its main effect.
  checkIndependent(
    model.fit.dependencies.filter(({ column }) => column < main.length),
    sources,
  );
  residualDegrees(rows, columns.length - model.fit.dependencies.length);
  return { model, columnsFor };
}

function fitRisks(sample: EffectSample, plan: Plan): OutcomeModel {
  const design = designOf(sample, plan.treatment);
  const model = fitFullRank(design, sample.outcome, { family: "binomial" });
  checkFinite(model.fit, plan.outcome, design.sources, [design.contrast]);
  return { model, columnsFor: (own) => [...sample.covariates.columns, ...own] };
}

/** The treatment's columns at both ends of the contrast, and what their difference is multiplied by. */
function settingsOf(treatment: Treatment): { ends: Columns[]; scale: number } {
  const own = treatmentColumns(treatment);
  const setTo = (value: number) => own.map((column, k) => column.map(() => (k === 0 ? value : 0)));
  const span = hasArms(treatment) ? [0, 1] : treatment.span;
  if (span) return { ends: span.map(setTo), scale: 1 };
  const nudge = 2 ** Math.round(Math.log2(NUDGE * standardDeviation(own[0])));
  return { ends: [-nudge, nudge].map((shift) => [own[0].map((value) => value + shift)]), scale: 0.5 / nudge };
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
function samplingError({ clusters }: EffectSample, deviations: Float64Array, df: number): StandardError {
  const sums = clusters ? unitSums(clusters, deviations) : deviations;
  const se = Math.sqrt((dot(sums, sums) * sums.length) / (sums.length - 1));
  return { se, intervalSe: se, df };
}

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
      : addErrors(fitted, samplingError(sample, deviations, fitted.df));
    const { details, notes } = diagnoseOutcomeModel(sample, plan);
    const means = (hasArms(treatment) || treatment.span) && { means: { from: from.mean, to: to.mean } };
    return { error, details: { ...means, ...details }, notes };
  };
  return { estimate, finish };
}
