import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { checkOptions } from "../../core/options.ts";
import { aNumber, arrayOf, aText, checkSaved, objectWith, oneOf, refuseDamaged } from "../../core/saved.ts";
import { checkSavedPart } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import {
  checkLogOptions,
  instantOf,
  isPerStudent,
  type LogOptions,
  MILLISECONDS_PER,
  type PointInTime,
} from "../../data/formula/options.ts";
import type { Data } from "../../data/table/types.ts";
import { DAY } from "../../data/time/iso.ts";
import { createZone } from "../../data/time/zone.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Coding } from "../../model/frame.ts";
import { aCoding } from "../../model/frame.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { gather } from "../../numeric/grouping.ts";
import { cholesky, choleskyInverse, choleskySolve } from "../../numeric/linalg/cholesky.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { observedValues } from "../../numeric/missing.ts";
import { clamp, dot, extent, mean, standardDeviation, sum } from "../../numeric/summary.ts";
import { type Log, openLog } from "../variables/log/open.ts";
import { codeBackground, type Predictor, type Sample } from "./sample.ts";
import { valuesOf } from "./space/space.ts";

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

/** One variable that the search found. */
export interface FoundVariable {
  readonly name: string;
  readonly formula: string;
  /** The formula in plain words. */
  readonly description: string;
  /** The kinds of event that it singles out, as a column and its values. Empty if it is about all events. */
  readonly about: readonly { readonly column: string; readonly values: readonly string[] }[];
  /** The share of folds that chose it, or a formula correlated above 0.9 with it. Null without folds. */
  readonly stability: number | null;
}

/** What `searchVariables` returns. It holds no student's row, and `predictOutcome` takes it back after JSON. */
export interface VariableSearch<Score extends number | null = number> {
  readonly kind: "variableSearch";
  readonly version: 1;
  readonly objective: "prediction" | "causal" | "custom";
  readonly outcome: string;
  /** Each name's formula, ready for `constructVariables`. */
  readonly variables: Readonly<Record<string, string>>;
  readonly found: readonly FoundVariable[];
  /** For the causal objective, the graph over background, variables and outcome, if any was found; otherwise null. */
  readonly graph: Graph | null;
  /** Out of sample, with the search repeated inside each fold. */
  readonly r2: Score;
  /** The same for the background alone. */
  readonly baselineR2: Score;
  /** The same as areas under the ROC curve, for a pass/fail outcome; otherwise null. */
  readonly auc: number | null;
  readonly baselineAuc: number | null;
  /** How many students, formulas (before their variants) and folds were used. */
  readonly rows: number;
  readonly formulasTried: number;
  readonly folds: number;
  /** The background's terms, then the variables'. */
  readonly model: OutcomeModel;
  readonly background: readonly Coding[];
  /** How the log was read, with the start and cutoff that were used. */
  readonly log: LogOptions;
  readonly notes: readonly Note[];
}

/** Another term's dates. Given only one, the other follows at the same distance as in the search. Default: the search's own. */
export type PredictOutcomeOptions = Pick<LogOptions, "start" | "cutoff">;

/** The period may differ from the search's by this share, or by a day. */
const PERIOD_TOLERANCE = 0.1;
/** 120 days. */
const SHORTEST_TERM = 10_368_000_000;
/** That none of this many students did anything in the period is a mistake in its dates, not chance. */
const FEWEST_TO_EXPECT_AN_EVENT = 10;

function checkSavedSearch(found: VariableSearch<number | null>): void {
  const term = objectWith({ coefficient: aNumber, mean: aNumber, min: aNumber, max: aNumber });
  const shape = objectWith({
    found: arrayOf(objectWith({ name: aText, formula: aText })),
    background: arrayOf((value, path) => checkSavedPart(path, value, aCoding())),
    model: objectWith({ link: oneOf("identity", "logit"), intercept: aNumber, terms: arrayOf(term) }),
    log: objectWith({}),
  });
  checkSaved(found, { kind: "variableSearch", version: 1, madeBy: "searchVariables", shape });
  const columns = found.background.reduce(
    (total, coding) => total + (coding.type === "number" ? 1 : coding.levels.length),
    found.found.length,
  );
  if (columns !== found.model.terms.length) refuseDamaged(`model.model.terms should have ${columns} entries`);
}

/** The dates to use. Counts over a shorter or longer period would mislead the model, so the length must stay. */
function chooseDates(saved: LogOptions, given: PredictOutcomeOptions): PredictOutcomeOptions {
  const { start = saved.start, cutoff = saved.cutoff } = given;
  const { timeUnit } = saved;
  const points = [saved.start, saved.cutoff, start, cutoff].filter(
    (bound): bound is PointInTime => bound !== undefined && !isPerStudent(bound),
  );
  if (points.length < 4) return { start, cutoff };
  const zone = createZone(saved.zone);
  const [oldStart, oldCutoff, newStart, newCutoff] = points.map((point, index) =>
    instantOf(index % 2 === 0 ? "start" : "cutoff", point, timeUnit, zone),
  );
  const period = oldCutoff - oldStart;
  const asOption = (instant: number) => (timeUnit ? instant / MILLISECONDS_PER[timeUnit] : new Date(instant));
  if (given.cutoff === undefined) return { start, cutoff: asOption(newStart + period) };
  // A cutoff that is far from the search's own belongs to another term, whose start is implied.
  if (
    given.start === undefined &&
    (newCutoff <= oldStart || newCutoff - oldCutoff >= Math.max(period, SHORTEST_TERM)) &&
    timeUnit !== "days"
  )
    return { start: asOption(newCutoff - period), cutoff };
  if (Math.abs(newCutoff - newStart - period) <= Math.max(DAY, PERIOD_TOLERANCE * period))
    return { start, cutoff };
  const days = (span: number) => Number((span / DAY).toFixed(1));
  throw new CausalError(
    "invalid-option",
    `The search measured ${days(period)} days, but start and cutoff are ${days(newCutoff - newStart)} days apart. Give a period of the same length, or search again at this cutoff.`,
  );
}

function checkSameTerm(log: Log, { start, cutoff }: LogOptions): void {
  const { values = [], scale = 1 } = log.clock.times ?? {};
  const [from, to] = [extent(log.clock.start)[0], extent(log.clock.cutoff)[1]];
  let inside = 0;
  for (const value of values) inside += Number(value * scale >= from && value * scale < to);
  if (values.length === 0 || inside > 0) return;
  throw new CausalError(
    "invalid-option",
    `The log has no event from ${quote(start)} to ${quote(cutoff)}. Give this term's start and cutoff.`,
  );
}

/**
 * Predicts the outcome for each row of a roster, in order: a value, or the probability of passing.
 * An unknown variable counts as average, and one beyond the range seen in the search is held to that range.
 *
 * @throws CausalError `invalid-model` for anything but a result of `searchVariables`, `unknown-level` for a
 * background level that the search did not see, and `invalid-option` for dates that do not suit the model.
 */
export function predictOutcome(
  found: VariableSearch<number | null>,
  events: Data,
  roster: Data,
  options: PredictOutcomeOptions = {},
): number[] {
  checkSavedSearch(found);
  checkOptions("predictOutcome", options, ["start", "cutoff"]);
  checkLogOptions(found.log);
  checkLogOptions({ ...options, timeUnit: found.log.timeUnit });
  if (roster === undefined)
    throw new CausalError(
      "invalid-option",
      "predictOutcome needs the roster of the students to predict for.",
    );
  const dates = chooseDates(found.log, options);
  const log = openLog(events, roster, { ...found.log, ...dates });
  const isDated = options.start !== undefined || options.cutoff !== undefined;
  if (found.found.length > 0 && (!isDated || log.roster.rows >= FEWEST_TO_EXPECT_AN_EVENT))
    checkSameTerm(log, dates);
  const columns = valuesOf(
    log,
    found.found.map(({ formula }) => formula),
  );
  const predictors = [...codeBackground(roster, found.background), ...columns.map((values) => ({ values }))];
  return Array.from({ length: log.roster.rows }, (_, row) => predictRow(found.model, predictors, row));
}
