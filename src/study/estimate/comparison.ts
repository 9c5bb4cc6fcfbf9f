// Regressions within groups, and slopes that allow for hidden traits. They serve between students and within them.

import { attempt, CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { once } from "../../core/schema.ts";
import type { ContrastError } from "../../model/covariance.ts";
import { createErrors, dispersionOf, FEWEST_CLUSTERS, rowLoadings } from "../../model/covariance.ts";
import type { FittedModel } from "../../model/fitted.ts";
import { fitModel } from "../../model/fitted.ts";
import type { Family, GlmFit } from "../../model/glm.ts";
import type { Inference } from "../../model/inference.ts";
import { infer, poolImputations } from "../../model/inference.ts";
import { transformColumn } from "../../model/terms.ts";
import type { Units } from "../../model/units.ts";
import { unitSums, unitsByCode } from "../../model/units.ts";
import { softmaxInPlace } from "../../numeric/distributions/logit.ts";
import { gather } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { addScaled, unitVector } from "../../numeric/linalg/matrix.ts";
import { gatherCodes } from "../../numeric/order.ts";
import { dot, extent, mean, skewness, sum } from "../../numeric/summary.ts";
import { countAbsorbed, createWithin } from "../measure/groups.ts";
import {
  CURVE_OFFSETS,
  HANDFUL,
  HANDFUL_SHARE,
  LINE_PRIOR,
  PLAUSIBLE_EXCESS,
  SKEWED,
  SPARE_STUDENTS,
  TRAIT_MODEL_ERROR,
} from "../policy.ts";

/** The rows of a regression: students, or their units of work. */
export interface Comparison {
  readonly outcome: Float64Array;
  readonly family: Family;
  readonly groups: readonly Units[];
  /** A column less its groups' means. */
  within(values: Float64Array): Float64Array;
  /** The parameters that those means stand for. */
  readonly absorbed: number;
  readonly clusters: Units | undefined;
}

/** What a hidden trait may add to the outcome: `strength` x `score`, with the strength anywhere in `range`. */
export interface TraitTerm {
  readonly score: Float64Array;
  readonly strength: number;
  readonly range: readonly [number, number];
}

/** A regression, as far as the inference on its slopes needs it. */
export interface Fitted extends Pick<FittedModel, "residuals" | "workingWeights" | "residualDf"> {
  /** As in a `GlmFit`. */
  readonly logLikelihood: number;
  readonly dispersion: number;
  /** As in a `Slope`. */
  readonly scale: number;
  slopeAt(position: number): number;
  loadingsAt(position: number): Float64Array;
  errorOf(position: number, subject: string): ContrastError;
}

export interface WholeFit extends Fitted {
  readonly model: FittedModel<GlmFit>;
}

/** From a nearby fit, the last step of a logistic one may gain this much. It leaves a slope within 1e-4 of its error. */
const NEAR_TOLERANCE = 1e-4;

export function compareWithin(
  groups: readonly Units[],
  outcome: Float64Array,
  family: Family,
  clusters?: Units,
): Comparison {
  return {
    outcome,
    family,
    groups,
    clusters,
    within: createWithin(groups),
    absorbed: countAbsorbed(groups),
  };
}

/**
 * A logistic model takes the columns within groups but no intercept for each, which small groups would bias.
 * @param near - A fit to the same variables, from which this one starts.
 */
export function fitWithin(
  { outcome, family, within, absorbed, clusters }: Comparison,
  columns: Columns,
  traits: readonly TraitTerm[] = [],
  weights?: Float64Array,
  near?: GlmFit,
): WholeFit {
  const offset = traits.length > 0 ? outcome.map(() => 0) : undefined;
  if (offset) for (const { score, strength } of traits) addScaled(offset, within(score), strength);
  const isLinear = family === "gaussian";
  const fitted = fitModel(columns.map(within), isLinear ? within(outcome) : outcome, {
    family,
    offset,
    weights,
    shrinkIfSeparated: true,
    ...(near?.dependencies.length === 0 && { start: near, tolerance: NEAR_TOLERANCE }),
  });
  const model = {
    ...fitted,
    residualDf: Math.max(1, fitted.residualDf - (isLinear && !clusters ? absorbed : 0)),
  };
  const inflation = Math.sqrt(Math.max(1, fitted.residualDf) / model.residualDf);
  const { fit, residuals, workingWeights, residualDf } = model;
  const contrastAt = (position: number) => ({ bySlopes: unitVector(columns.length, position) });
  const errors = once(() => createErrors(model, { se: "hc3", clusters }));
  return {
    model,
    residuals,
    workingWeights,
    residualDf,
    logLikelihood: fit.logLikelihood,
    dispersion: dispersionOf(model),
    scale: workingWeights ? mean(workingWeights) : 1,
    slopeAt: (position) => fit.slopes[position],
    loadingsAt: (position) => rowLoadings(model, contrastAt(position)),
    errorOf(position, subject) {
      const error = errors()(contrastAt(position), subject);
      return { ...error, se: inflation * error.se, intervalSe: inflation * error.intervalSe };
    },
  };
}

/** One regression in each imputed copy. They differ little, so the others start from the first. */
export function fitCopies(
  comparison: Comparison,
  copies: readonly { readonly columns: Columns; readonly traits?: readonly TraitTerm[] }[],
  progress: ProgressOptions = {},
): WholeFit[] {
  const first = fitWithin(comparison, copies[0].columns, copies[0].traits);
  return copies.map(({ columns, traits }, copy) => {
    if (copy === 0 || (!traits?.length && columns.every((values, j) => values === copies[0].columns[j])))
      return first;
    reportProgress(progress, "imputations", copy, copies.length);
    return fitWithin(comparison, columns, traits, undefined, first.model.fit);
  });
}

export interface Slope extends Inference {
  /** Turns it into the outcome's own units: for a pass/fail outcome, the mean of p(1 - p). */
  readonly scale: number;
  /** Each row's or cluster's share of its error, from which the covariance of two slopes follows. */
  readonly influences: Float64Array;
  /** Its whole standard error, with the doubt about any trait's strength. */
  readonly totalSe: number;
  readonly residualDf: number;
}

/**
 * One slope, pooled over the fits of imputed copies. Its interval and its test hold for every plausible strength of
 * the traits that the fits took off, and the test also for none, so that a trait never makes a claim of its own.
 */
export function inferSlope(
  fits: readonly Fitted[],
  position: number,
  subject: string,
  traits: readonly TraitTerm[] = [],
): Slope {
  const [{ workingWeights, residualDf, scale, loadingsAt }] = fits;
  const errors = fits.map(({ errorOf }) => errorOf(position, subject));
  const pooled = poolImputations(
    fits.map((fitted) => fitted.slopeAt(position)),
    errors,
  );
  const common = { scale, influences: errors[0].influences, residualDf };
  if (traits.length === 0) return { ...pooled, ...common, totalSe: pooled.intervalSe };

  const loadings = loadingsAt(position);
  const weighted = workingWeights ? loadings.map((loading, row) => loading * workingWeights[row]) : loadings;
  let [low, high, explained] = [pooled.estimate, pooled.estimate, 0];
  for (const { score, strength, range } of traits) {
    const share = dot(weighted, score);
    const [least, most] = extent(range.map((end) => (strength - end) * share));
    [low, high, explained] = [low + least, high + most, explained + strength * share];
  }
  const se = Math.hypot(pooled.intervalSe, TRAIT_MODEL_ERROR * explained);
  const [lower, upper, plain] = [low, high, pooled.estimate + explained].map((end) =>
    infer(end, { se, intervalSe: se, df: pooled.df }),
  );
  const hasOneSign = low * high > 0 && low * plain.estimate > 0;
  return {
    ...pooled,
    ...common,
    se,
    intervalSe: se,
    interval: [lower.interval[0], upper.interval[1]],
    pValue: hasOneSign ? Math.max(lower.pValue, upper.pValue, plain.pValue) : 1,
    totalSe: Math.hypot(se, (high - low) / (2 * Math.sqrt(PLAUSIBLE_EXCESS))),
  };
}

/** The same slope from some of the rows alone, with each trait as strong as it is among all. */
export function inferSlopeAmong(
  { groups, outcome, family, clusters }: Comparison,
  rows: Int32Array,
  copies: readonly { readonly columns: Columns; readonly traits: readonly TraitTerm[] }[],
  position: number,
  subject: string,
): Slope {
  const restrict = ({ unitOfRow }: Units) => unitsByCode(gatherCodes(unitOfRow, rows));
  const own = clusters && restrict(clusters);
  const comparison = compareWithin(
    groups.map(restrict),
    gather(outcome, rows),
    family,
    // A course that is itself the cluster can only compare its students.
    own && own.count >= FEWEST_CLUSTERS ? own : undefined,
  );
  const restricted = copies.map(({ columns, traits }) => ({
    columns: columns.map((values) => gather(values, rows)),
    traits: traits.map((trait) => ({ ...trait, score: gather(trait.score, rows) })),
  }));
  const fits = fitCopies(comparison, restricted);
  const { fit, residualDf } = fits[0].model;
  if (residualDf < SPARE_STUDENTS || fit.dependencies.some(({ column }) => column === position))
    throw new CausalError("too-few-rows", `These students are too few, or too alike in ${subject}.`);
  return inferSlope(fits, position, subject, restricted[0].traits);
}

/** Multiplies a slope, and all that is in its units, by a factor. */
export function scaleSlope(slope: Slope, factor: number): Slope {
  const { estimate, se, intervalSe, totalSe, interval } = slope;
  const size = Math.abs(factor);
  return {
    ...slope,
    estimate: estimate * factor,
    se: se * size,
    intervalSe: intervalSe * size,
    totalSe: totalSe * size,
    interval: extent(interval.map((end) => end * factor)),
    influences: factor < 0 ? slope.influences.map((influence) => -influence) : slope.influences,
  };
}

/** Diminishing returns: the outcome follows ln(offset + x). */
export interface Curve {
  readonly offset: number;
  /** The mean of 1 / (offset + x) among the students studied. */
  readonly meanSlope: number;
}

/** The mean of the curve over stretches of time, since returns diminish within each. */
export function curveColumn(periods: Columns, offset: number): Float64Array {
  const logs = periods.map((values) => transformColumn(values, { name: "log", origin: 0, unit: offset }));
  return logs.reduce<Float64Array>(
    (total, column) => addScaled(total, column, 1 / logs.length),
    logs[0].map(() => 0),
  );
}

export function curveAt(periods: Columns, offset: number): Curve {
  return {
    offset,
    meanSlope: mean(periods.map((values) => mean(values.map((value) => 1 / (offset + Math.max(0, value)))))),
  };
}

/** The posterior median among curves of ever weaker returns. Null for a straight line, or for values below zero. */
export function chooseCurve(
  values: Float64Array,
  isAmount: boolean,
  fitWith: (column: Float64Array) => Fitted,
  periods: Columns = [values],
): Curve | null {
  const center = mean(values);
  if (!(center > 0) || (!isAmount && extent(values)[0] < 0) || new Set(values).size < 4) return null;
  const offsets = CURVE_OFFSETS.map((multiple) => Number((multiple * center).toPrecision(2)));
  const models = [...offsets.map((offset) => curveColumn(periods, offset)), values].map((column) =>
    fitWith(column),
  );
  const dispersion = Math.min(...models.map((model) => model.dispersion)) || 1;
  const line = LINE_PRIOR[isAmount && skewness(values) > SKEWED / 2 ? "amount" : "other"];
  const chances = Float64Array.from(
    models,
    ({ logLikelihood }, k) =>
      logLikelihood / dispersion + Math.log(k < offsets.length ? (1 - line) / offsets.length : line),
  );
  softmaxInPlace(chances);
  const offset = offsets.find((_, k) => sum(chances.subarray(0, k + 1)) >= 0.5);
  return offset === undefined ? null : curveAt(periods, offset);
}

/** A slope on `curveColumn` as the mean slope on the values themselves. */
export const meanSlopeOf = (slope: Slope, curve: Curve | null): Slope =>
  curve ? scaleSlope(slope, curve.meanSlope) : slope;

/** The z value of a slope, in its own direction, once only the rows of weight 1 count. 0 if it then has none. */
export function zWithout(
  refit: (weights: Float64Array) => Fitted,
  weights: Float64Array,
  position: number,
  sign: number,
): number {
  const fitted = refit(weights);
  const error = attempt(() => fitted.errorOf(position, "the slope"));
  return error instanceof CausalError ? 0 : (sign * fitted.slopeAt(position)) / error.intervalSe || 0;
}

/**
 * The least z value of a slope without a handful of students: those who favor it most (Broderick, Giordano and Meager
 * 2020), or those whose values are most extreme, since the fit passes close to them and hides their influence.
 */
export function zWithoutHandful(
  refit: (weights: Float64Array) => Fitted,
  { residuals, slopeAt, loadingsAt }: Fitted,
  position: number,
  students: Units,
): number {
  const sign = Math.sign(slopeAt(position));
  const loadings = loadingsAt(position);
  const count = Math.min(HANDFUL, Math.floor(HANDFUL_SHARE * students.count));
  const zs = [residuals.map((residual) => sign * residual), loadings].map((factors) => {
    const shares = unitSums(students, loadings, factors);
    const isKept = new Float64Array(students.count).fill(1);
    for (let dropped = 0; dropped < count; dropped++) {
      const student = shares.indexOf(extent(shares)[1]);
      [isKept[student], shares[student]] = [0, -Infinity];
    }
    return zWithout(refit, gather(isKept, students.unitOfRow), position, sign);
  });
  return Math.min(...zs);
}
