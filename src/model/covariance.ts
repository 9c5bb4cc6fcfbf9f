// Standard errors of any linear function of a fit's coefficients: classical, robust or clustered.

import { CausalError } from "../core/error.ts";
import { rowReporter } from "../core/progress.ts";
import { counted, quote } from "../core/wording.ts";
import { readLabels } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import { rowNumbers, rowsWhere } from "../numeric/grouping.ts";
import { type Columns, predictInto } from "../numeric/least-squares.ts";
import { quadraticForms } from "../numeric/linalg/forms.ts";
import { applyMatrix } from "../numeric/linalg/matrix.ts";
import { crossProducts, multiply, multiplyTransposed, transpose } from "../numeric/linalg/product.ts";
import { dot, extent, sum } from "../numeric/summary.ts";
import type { Design, FittedModel } from "./fitted.ts";
import type { StandardError } from "./inference.ts";
import { type Units, unitSums, unitsByPosition } from "./units.ts";

/** `classical` assumes equal error variances; the others do not (MacKinnon and White 1985). */
export type StandardErrorType = "classical" | "hc1" | "hc2" | "hc3";

export const STANDARD_ERROR_TYPES: readonly StandardErrorType[] = ["classical", "hc1", "hc2", "hc3"];

/** A linear function of the coefficients, or the gradient of any other. */
export interface Contrast {
  readonly bySlopes: ArrayLike<number>;
  /** By the prediction at the columns' means. Default 0. */
  readonly byLevel?: number;
}

export interface ContrastError extends StandardError {
  /** Each row's or cluster's share of the error. Their products sum to the covariance of two contrasts. */
  readonly influences: Float64Array;
}

/** `subject` names the contrast in a refusal. */
export type ErrorEstimator = (contrast: Contrast, subject: string) => ContrastError;

export const FEWEST_CLUSTERS = 4;
/** Below this share, the clusters' residuals show too little of the variance to restore it. */
const LEAST_SHOWN_SHARE = 0.2;
/** From here on, effective degrees of freedom hardly change a t quantile. */
export const AMPLE_DF = 30;
export const FULL_LEVERAGE = 1 - 1e-8;

/** Refuses too few clusters in the column `name`. */
export function checkClusters(clusters: Units, name: string): Units {
  if (clusters.count >= FEWEST_CLUSTERS) return clusters;
  throw new CausalError(
    "too-few-rows",
    `Column ${quote(name)} has ${counted(clusters.count, "cluster")}, and clustered errors need at least ${FEWEST_CLUSTERS}. If what you study varies within them, put ${quote(name)} in the model as a category instead.`,
  );
}

/** The clusters in a column without missing cells. */
export function readClusters(data: Data, name: string): Units {
  const { codes, levels } = readLabels(data, name);
  return checkClusters({ count: levels.length, unitOfRow: codes }, name);
}

/** How much each row's outcome moves a contrast. In least squares, the estimate is the sum of these times the outcomes. */
export function rowLoadings(
  { columns, fit, rows }: Design,
  { bySlopes, byLevel = 0 }: Contrast,
  out: Float64Array = new Float64Array(rows),
): Float64Array {
  const predictor = {
    slopes: applyMatrix(fit.inverse, bySlopes),
    means: fit.means,
    level: byLevel / fit.totalWeight,
  };
  return predictInto(predictor, columns, out);
}

/** Some rows about the means, row-major. */
export function centerRows({ columns, fit }: Design, rows: Int32Array): Float64Array {
  const width = columns.length;
  const centered = new Float64Array(rows.length * width);
  for (const [j, column] of columns.entries())
    for (let at = 0; at < rows.length; at++) centered[at * width + j] = column[rows[at]] - fit.means[j];
  return centered;
}

/** With fewer columns, packing rows for the SIMD product costs more than it saves. */
const FEWEST_PACKED_COLUMNS = 8;

function quadraticFormsOfFew({ columns, fit: { means, inverse }, rows }: Design): Float64Array {
  const size = columns.length;
  const [forms, centered] = [new Float64Array(rows), new Float64Array(size)];
  for (let row = 0; row < rows; row++) {
    let form = 0;
    for (let i = 0; i < size; i++) {
      centered[i] = columns[i][row] - means[i];
      let before = 0;
      for (let j = 0; j < i; j++) before += inverse[i * size + j] * centered[j];
      form += centered[i] * (2 * before + inverse[i * size + i] * centered[i]);
    }
    forms[row] = form;
  }
  return forms;
}

/**
 * The diagonal of the hat matrix.
 * @param loadings - Receive each slope's `rowLoadings`.
 */
export function leveragesOf(design: Design, loadings?: readonly Float64Array[]): Float64Array {
  const { columns, fit, rows, workingWeights, progress } = design;
  const leverages =
    columns.length >= (loadings ? 1 : FEWEST_PACKED_COLUMNS)
      ? quadraticForms(columns, fit.means, fit.inverse, loadings, rowReporter(progress, "leverages", rows))
      : quadraticFormsOfFew(design);
  const ofLevel = 1 / fit.totalWeight;
  for (let row = 0; row < rows; row++)
    leverages[row] = (leverages[row] + ofLevel) * (workingWeights ? workingWeights[row] : 1);
  return leverages;
}

/** The inverse information of the slopes and then the level. */
function fullInverse({ means, inverse, totalWeight }: Design["fit"]): Float64Array {
  const size = means.length + 1;
  const full = new Float64Array(size * size).fill(1 / totalWeight, size * size - 1);
  for (let i = 0; i < size - 1; i++)
    full.set(inverse.subarray(i * (size - 1), (i + 1) * (size - 1)), i * size);
  return full;
}

interface SandwichBias {
  /** The share of the true variance that the uncorrected sandwich shows on average. */
  readonly share: number;
  /** Its effective degrees of freedom: at most the clusters less one, and far fewer if few carry the estimate. */
  readonly df: number;
}

/** Columns that are already centered, under a fit's inverse information. */
const aboutZero = (fit: Design["fit"], columns: Columns, rows: number): Design => ({
  columns,
  fit: { inverse: fit.inverse, means: new Float64Array(columns.length), totalWeight: Infinity },
  rows,
});

/** Over all pairs of clusters, the squared product of what the fit absorbs of each: a trace, by its smaller matrix. */
function sumSquaredLosses(fit: Design["fit"], absorbed: Columns, levels: Float64Array): number {
  const [count, size] = [levels.length, absorbed.length + 1];
  if (count >= size) {
    const product = multiply(fullInverse(fit), crossProducts([...absorbed, levels]), size, size, size);
    return dot(product, transpose(product, size, size));
  }
  const centered = centerRows(aboutZero(fit, absorbed, count), rowNumbers(count));
  const solved = multiplyTransposed(centered, fit.inverse, count, size - 1, size - 1);
  const losses = multiplyTransposed(solved, centered, count, count, size - 1).map(
    (loss, at) => loss + (levels[at % count] * levels[Math.floor(at / count)]) / fit.totalWeight,
  );
  return dot(losses, losses);
}

/**
 * The bias and degrees of freedom of a clustered sandwich variance, exact under equal, independent errors.
 * @see Young (2016), "Improved, nearly exact, statistical inference with robust and clustered covariance
 * matrices using effective degrees of freedom corrections".
 */
export function sandwichBias(design: Design, loadings: Float64Array, clusters: Units): SandwichBias {
  const { columns, fit, workingWeights } = design;
  const weighted = workingWeights ? loadings.map((loading, row) => loading * workingWeights[row]) : loadings;
  const variances = unitSums(clusters, weighted, loadings);
  // Per cluster, the part of its loadings that the fit absorbs; the intercept comes last.
  const absorbed = columns.map((column, j) => unitSums(clusters, weighted, column, fit.means[j]));
  const levels = unitSums(clusters, weighted);
  const losses = leveragesOf(aboutZero(fit, absorbed, clusters.count));
  let [total, shown, squares] = [0, 0, 0];
  for (let g = 0; g < clusters.count; g++) {
    const loss = losses[g] + levels[g] ** 2 / fit.totalWeight;
    total += variances[g];
    shown += variances[g] - loss;
    squares += variances[g] * (variances[g] - 2 * loss);
  }
  squares += sumSquaredLosses(fit, absorbed, levels);
  return { share: shown / total, df: Math.max(1, Math.min(clusters.count - 1, shown ** 2 / squares)) };
}

export function refuseOneCluster(clusters: Units, subject: string): never {
  throw new CausalError(
    "too-few-rows",
    `The estimate for ${subject} rests on about one of the ${clusters.count} clusters, so it cannot be told from that cluster's own quirks. Add clusters, or adjust for fewer variables that are constant within them.`,
  );
}

/**
 * The conventional clustered error (CR1), and an interval corrected for its bias and degrees of freedom.
 * @param influences - Each row's share of the estimate's error.
 */
export function clusteredError(
  influences: Float64Array,
  clusters: Units,
  { share, df }: SandwichBias,
  subject: string,
  rowFactor = 1,
): ContrastError {
  if (!(share >= LEAST_SHOWN_SHARE)) refuseOneCluster(clusters, subject);
  const sums = unitSums(clusters, influences);
  const sandwich = dot(sums, sums);
  const factor = (rowFactor * clusters.count) / (clusters.count - 1);
  const se = Math.sqrt(sandwich * factor);
  return {
    se,
    intervalSe: Math.max(se, Math.sqrt(sandwich / share)),
    df,
    influences: sums.map((total) => total * Math.sqrt(factor)),
  };
}

/** Whether a variance is spread over so many rows or clusters that its sandwich needs no correction. */
function isWidelyCarried({ columns }: Design, variances: Float64Array): boolean {
  return sum(variances) ** 2 / dot(variances, variances) > 4 * (AMPLE_DF + columns.length);
}

/** A row that carries less than this share of what the heaviest does adds nothing visible to a sum of squares. */
const LEAST_CARRIED_SHARE = 1e-4;

/**
 * `sandwichBias` for single rows, as far as the leverages give it. The term in the whole hat matrix is left out of
 * `squares`. It is at most Σ v²h, since a row of that matrix has the square length of its leverage, which gives `leastDf`.
 */
export function boundRobustDf(loadings: Float64Array, leverages: Float64Array, weights?: Float64Array) {
  let shown = 0;
  let squares = 0;
  let mostLost = 0;
  for (let row = 0; row < loadings.length; row++) {
    const variance = loadings[row] * loadings[row] * (weights ? weights[row] : 1);
    shown += variance * (1 - leverages[row]);
    squares += variance * variance * (1 - 2 * leverages[row]);
    mostLost += variance * variance * leverages[row];
  }
  return { shown, squares, leastDf: shown ** 2 / (squares + mostLost) };
}

/** `ample`, unless so few rows carry the estimate that a robust error is itself unsteady. */
function robustDf(design: Design, leverages: Float64Array, loadings: Float64Array, ample: number): number {
  const { rows, workingWeights: weights } = design;
  const { shown, squares, leastDf } = boundRobustDf(loadings, leverages, weights);
  if (leastDf >= AMPLE_DF) return ample;
  const variances = loadings.map((loading, row) => loading * loading * (weights ? weights[row] : 1));
  const least = LEAST_CARRIED_SHARE * extent(variances)[1];
  const carriers = rowsWhere(rows, (row) => variances[row] > least);
  const levels = Float64Array.from(carriers, (row) => loadings[row] * (weights ? weights[row] : 1));
  const absorbed = design.columns.map((column, j) =>
    levels.map((level, at) => level * (column[carriers[at]] - design.fit.means[j])),
  );
  const lost = sumSquaredLosses(design.fit, absorbed, levels);
  const df = Math.max(1, Math.min(rows - 1, shown ** 2 / (squares + lost)));
  return df < AMPLE_DF ? Math.min(df, ample) : ample;
}

/** The residual variance of a linear fit; 1 in the other families. */
export function dispersionOf({ fit, residuals, workingWeights, residualDf }: FittedModel): number {
  if (fit.family !== "gaussian") return 1;
  const unweighted = workingWeights
    ? residuals.map((residual, row) => residual / workingWeights[row] || 0)
    : residuals;
  return dot(residuals, unweighted) / residualDf;
}

export interface ErrorOptions {
  readonly se: StandardErrorType;
  /** If given, `se` is not used. */
  readonly clusters?: Units;
  /** A factor that the fit absorbed, whose levels add to the rows' leverages. */
  readonly absorbed?: Units;
  /** The degrees of freedom when many rows or clusters carry an estimate. Default: the residuals', or the clusters' effective number. */
  readonly ampleDf?: number;
}

function classicalErrors(model: FittedModel, df: number): ErrorEstimator {
  const dispersion = dispersionOf(model);
  return (contrast) => {
    const influences = rowLoadings(model, contrast).map(
      (loading, row) => loading * Math.sqrt(dispersion * (model.workingWeights?.[row] ?? 1)),
    );
    const se = Math.sqrt(dot(influences, influences));
    return { se, intervalSe: se, df, influences };
  };
}

/** Each row's share of a contrast's robust error; null if the contrast rests on a single row. */
export function robustInfluences(
  { fit, residuals, residualDf, workingWeights }: FittedModel,
  loadings: Float64Array,
  leverages: Float64Array,
  type: StandardErrorType,
): Float64Array | null {
  const isLinear = fit.family === "gaussian";
  const hc1 = Math.sqrt(residualDf / loadings.length);
  const influences = new Float64Array(loadings.length);
  let heaviestAlone = 0;
  for (let row = 0; row < loadings.length; row++) {
    if (leverages[row] < FULL_LEVERAGE) {
      const free = 1 - leverages[row];
      const shrinkage = type === "hc3" ? free : type === "hc2" ? Math.sqrt(free) : hc1;
      influences[row] = (loadings[row] * residuals[row]) / shrinkage;
    } else {
      // A logistic fit leaves a row that is alone in its level a vanishing weight, and so no say.
      const weight = isLinear ? 1 : (workingWeights?.[row] ?? 1);
      heaviestAlone = Math.max(heaviestAlone, loadings[row] ** 2 * weight);
    }
  }
  const isSingle = heaviestAlone > 0 && heaviestAlone > (isLinear ? 1e-10 : 1e-6) * dot(loadings, loadings);
  return isSingle ? null : influences;
}

function robustErrors(
  model: FittedModel,
  { se: type, absorbed }: ErrorOptions,
  ampleDf: number,
): ErrorEstimator {
  const { rows, workingWeights } = model;
  const ownLeverages = leveragesOf(model);
  const leverages = absorbed ? ownLeverages.slice() : ownLeverages;
  if (absorbed) {
    const weights = workingWeights ?? new Float64Array(rows).fill(1);
    const totals = unitSums(absorbed, weights);
    for (let row = 0; row < rows; row++) leverages[row] += weights[row] / totals[absorbed.unitOfRow[row]];
  }
  return (contrast, subject) => {
    const loadings = rowLoadings(model, contrast);
    const influences = robustInfluences(model, loadings, leverages, type);
    if (!influences) {
      throw new CausalError(
        "too-few-rows",
        `The estimate for ${subject} rests on a single row, so it has no robust error. Add rows, or merge rare levels.`,
      );
    }
    const se = Math.sqrt(dot(influences, influences));
    return { se, intervalSe: se, df: robustDf(model, ownLeverages, loadings, ampleDf), influences };
  };
}

/** Each cluster's share of a contrast's error, and of its variance were the errors equal and independent. */
function sumClusters(
  { residuals, workingWeights }: FittedModel,
  loadings: Float64Array,
  { count, unitOfRow }: Units,
) {
  const [influences, variances] = [new Float64Array(count), new Float64Array(count)];
  for (let row = 0; row < loadings.length; row++) {
    const loading = loadings[row];
    influences[unitOfRow[row]] += loading * residuals[row];
    variances[unitOfRow[row]] += (workingWeights ? loading * workingWeights[row] : loading) * loading;
  }
  return { influences, variances };
}

export function createErrors(model: FittedModel, options: ErrorOptions): ErrorEstimator {
  const { se, clusters, ampleDf = model.residualDf } = options;
  if (!clusters)
    return se === "classical" ? classicalErrors(model, ampleDf) : robustErrors(model, options, ampleDf);
  const [loadings, each] = [new Float64Array(model.rows), unitsByPosition(clusters.count)];
  return (contrast, subject) => {
    const { influences, variances } = sumClusters(model, rowLoadings(model, contrast, loadings), clusters);
    const bias =
      options.ampleDf !== undefined && isWidelyCarried(model, variances)
        ? { share: 1, df: ampleDf }
        : sandwichBias(model, loadings, clusters);
    return clusteredError(influences, each, bias, subject, (model.rows - 1) / model.residualDf);
  };
}
