import { cholesky, choleskyInverse, choleskySolve } from "../numeric/cholesky.ts";
import { gather } from "../numeric/grouping.ts";
import { sigmoid } from "../numeric/logit.ts";
import { addScaled } from "../numeric/matrix.ts";
import { observedValues } from "../numeric/missing-patterns.ts";
import { crossProducts } from "../numeric/product.ts";
import { clamp, dot, extent, mean, standardDeviation, sum } from "../numeric/summary.ts";
import type { Predictor } from "./background.ts";
import type { Sample } from "./sample.ts";

/** One predictor's part in a prediction: coefficient × (value, held within min and max, less the mean). */
export interface OutcomeTerm {
  readonly name: string;
  readonly coefficient: number;
  /** An unknown value counts as this. */
  readonly mean: number;
  readonly min: number;
  readonly max: number;
}

export interface OutcomeModel {
  /** With `"logit"`, the sum is the log-odds of passing. */
  readonly link: "identity" | "logit";
  /** The sum for a student who is average in everything. */
  readonly intercept: number;
  readonly terms: readonly OutcomeTerm[];
}

const ITERATIONS = 25;
/** Penalties are in units of one student's information. The least for pass/fail keeps separated data finite. */
const LEAST_PENALTY = 1e-8;
const LEAST_LOGISTIC_PENALTY = 0.05;
const GREATEST_PENALTY = 1e9;
/** The background as a whole counts for this many slopes in the variance of each of its groups. */
const POOLING = 2;

/** The columns that share a penalty. */
interface Group {
  readonly columns: readonly number[];
  readonly isBackground: boolean;
}

/** A training column, centered and scaled, with unknown values at the mean. */
function prepare({ label, values }: Predictor, rows: Int32Array, isDummy: boolean) {
  const all = gather(values, rows);
  const known = observedValues(all);
  const [min, max] = known.length > 0 ? extent(known) : [0, 0];
  const center = known.length > 0 ? mean(known) : 0;
  const scale = isDummy || min === max ? 1 : standardDeviation(known);
  return {
    term: { name: label, mean: center, min, max },
    scale,
    column: all.map((value) => (Number.isNaN(value) ? 0 : (value - center) / scale)),
  };
}

function linearPredictor(columns: readonly Float64Array[], slopes: Float64Array): Float64Array {
  const sums = new Float64Array(columns[0].length);
  for (const [j, column] of columns.entries()) addScaled(sums, column, slopes[j]);
  return sums;
}

/** The information matrix, and the right-hand side of the normal equations at `slopes` (a Newton step for pass/fail). */
function normalEquations(
  columns: readonly Float64Array[],
  outcome: Float64Array,
  slopes: Float64Array,
  isBinary: boolean,
) {
  if (!isBinary)
    return {
      information: crossProducts(columns),
      right: Float64Array.from(columns, (column) => dot(column, outcome)),
    };
  const sums = linearPredictor(columns, slopes);
  const weights = sums.map((logOdds) => Math.max(1e-4, sigmoid(logOdds) * sigmoid(-logOdds)));
  const working = sums.map((logOdds, i) => weights[i] * logOdds + outcome[i] - sigmoid(logOdds));
  return {
    information: crossProducts(columns, undefined, weights),
    right: Float64Array.from(columns, (column) => dot(column, working)),
  };
}

/** MacKay's update: a group's slopes have the variance Σ slope² / Σ determined, and its penalty is the noise over that. */
function updatePenalties(
  penalties: Float64Array,
  groups: readonly Group[],
  fit: { slopes: Float64Array; determined: Float64Array; noise: number },
  least: number,
): void {
  const squaresOf = (columns: readonly number[]) => sum(columns.map((j) => fit.slopes[j] ** 2));
  const countOf = (columns: readonly number[]) => sum(columns.map((j) => fit.determined[j]));
  const background = groups.flatMap(({ columns, isBackground }) => (isBackground ? columns : []));
  const pooledVariance = squaresOf(background) / countOf(background) || 0;
  for (const { columns, isBackground } of groups) {
    const pooling = isBackground ? POOLING : 0;
    const penalty =
      (fit.noise * (countOf(columns) + pooling)) / (squaresOf(columns) + pooling * pooledVariance);
    for (const j of columns)
      penalties[j] = Number.isNaN(penalty) ? GREATEST_PENALTY : clamp(penalty, least, GREATEST_PENALTY);
  }
}

/**
 * Ridge regression with one penalty per group of columns, each set by the evidence (MacKay 1992), so that
 * background which predicts nothing is shrunk away. Column 0 is the free intercept.
 */
function fitShrunk(
  columns: readonly Float64Array[],
  groups: readonly Group[],
  outcome: Float64Array,
  isBinary: boolean,
): Float64Array {
  const size = columns.length;
  const penalties = new Float64Array(size).fill(1, 1);
  let slopes: Float64Array = new Float64Array(size);
  let equations = normalEquations(columns, outcome, slopes, isBinary);
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    if (isBinary && iteration > 0) equations = normalEquations(columns, outcome, slopes, isBinary);
    const penalized = equations.information.slice();
    for (let j = 0; j < size; j++) penalized[j * size + j] += penalties[j];
    const factor = cholesky(penalized, size, 0);
    if (!factor) break;
    slopes = choleskySolve(factor, size, equations.right.slice());
    const inverse = choleskyInverse(factor, size);
    const determined = penalties.map((penalty, j) => 1 - penalty * inverse[j * size + j]);
    const misfit =
      dot(outcome, outcome) -
      dot(slopes, equations.right) -
      dot(
        penalties,
        slopes.map((slope) => slope * slope),
      );
    const noise = isBinary ? 1 : Math.max(0, misfit) / Math.max(1, outcome.length - sum(determined));
    updatePenalties(
      penalties,
      groups,
      { slopes, determined, noise },
      isBinary ? LEAST_LOGISTIC_PENALTY : LEAST_PENALTY,
    );
  }
  return slopes;
}

/** Fits the outcome on the training rows. The predictors of one source share a penalty. */
export function fitOutcomeModel(
  { predictors: background, outcome, isBinary }: Sample,
  variables: readonly Predictor[],
  rows: Int32Array,
): OutcomeModel {
  const predictors = [...background, ...variables];
  const sources = [...new Set(predictors.map(({ source }) => source))];
  const groups = sources.map((source) => ({
    columns: predictors.flatMap((predictor, j) => (predictor.source === source ? [j + 1] : [])),
    isBackground: background.some((predictor) => predictor.source === source),
  }));
  const prepared = predictors.map((predictor) =>
    prepare(predictor, rows, predictor.label !== predictor.source),
  );
  const observed = gather(outcome, rows);
  const center = isBinary ? 0 : mean(observed);
  const columns = [new Float64Array(rows.length).fill(1), ...prepared.map(({ column }) => column)];
  const slopes = fitShrunk(
    columns,
    groups,
    observed.map((value) => value - center),
    isBinary,
  );
  return {
    link: isBinary ? "logit" : "identity",
    intercept: center + slopes[0],
    terms: prepared.map(({ term, scale }, j) => ({ ...term, coefficient: slopes[j + 1] / scale })),
  };
}

/** The prediction for one student, from one column per term. */
export function predictRow(
  { link, intercept, terms }: OutcomeModel,
  predictors: readonly Pick<Predictor, "values">[],
  row: number,
): number {
  let total = intercept;
  for (const [j, term] of terms.entries()) {
    const value = predictors[j].values[row];
    if (!Number.isNaN(value)) total += term.coefficient * (clamp(value, term.min, term.max) - term.mean);
  }
  return link === "logit" ? sigmoid(total) : total;
}
