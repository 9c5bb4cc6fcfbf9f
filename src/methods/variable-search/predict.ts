// The outcome's model: its fit, its saved form, and predictions for new students.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields } from "../../core/progress.ts";
import {
  aNumber,
  anInput,
  anObject,
  arrayOf,
  aText,
  checkSaved,
  checkValue,
  objectWith,
  oneOf,
  parseOptions,
  refuseDamaged,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import {
  checkLogOptions,
  instantOf,
  isPerStudent,
  type KeyedLogOptions,
  keyedLogFields,
  optionOf,
  type PointInTime,
} from "../../data/formula/options.ts";
import type { Data } from "../../data/table/types.ts";
import { DAY } from "../../data/time/iso.ts";
import { boundOnWallClock, createZone } from "../../data/time/zone.ts";
import type { Graph } from "../../graph/graph.ts";
import { aCoding, type Coding, centerWithin, codeColumns, termsOfCodings } from "../../model/frame.ts";
import { FAMILIES, fitGlm } from "../../model/glm.ts";
import { scatterOf } from "../../numeric/covariance.ts";
import { gather } from "../../numeric/grouping.ts";
import { type CenteredFit, type Columns, solveLeastSquares } from "../../numeric/least-squares.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { observedValues } from "../../numeric/missing.ts";
import { clamp, extent, mean, standardDeviation, sum } from "../../numeric/summary.ts";
import { valuesOf } from "../variables/evaluate.ts";
import { type Log, openLog } from "../variables/log/open.ts";
import type { SearchSample } from "./sample.ts";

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
/** Each logistic fit costs passes over the rows, so refitting stops once no standardized slope moves this far. */
const SETTLED_SLOPE = 1e-4;

/** A linear fit has `residualSquares`, and a logistic one has not. */
type RidgeFit = CenteredFit & { readonly residualSquares?: number };

/**
 * MacKay's (1992) update. A group's slopes have the variance Σ slope² / Σ degrees of freedom, and its penalty is the
 * residual variance over that. `background` lists the columns of each group that is pooled; the rest stand alone.
 */
function updatePenalties(
  penalties: Float64Array,
  background: readonly number[][],
  fit: RidgeFit,
): Float64Array {
  const { slopes, inverse, residualSquares, totalWeight } = fit;
  const freedom = penalties.map((penalty, j) => 1 - penalty * inverse[j * (slopes.length + 1)]);
  for (const { column } of fit.dependencies) freedom[column] = 0;
  const isBinary = residualSquares === undefined;
  const dispersion = isBinary ? 1 : residualSquares / Math.max(1, totalWeight - 1 - sum(freedom));
  const squaresOf = (columns: readonly number[]) => sum(columns.map((j) => slopes[j] ** 2));
  const freedomOf = (columns: readonly number[]) => sum(columns.map((j) => freedom[j]));
  const pooledVariance = squaresOf(background.flat()) / freedomOf(background.flat()) || 0;
  const updated = freedom.map((own, j) => (dispersion * own) / slopes[j] ** 2);
  for (const group of background) {
    const penalty =
      (dispersion * (freedomOf(group) + POOLING)) / (squaresOf(group) + POOLING * pooledVariance);
    for (const j of group) updated[j] = penalty;
  }
  const least = isBinary ? LEAST_LOGISTIC_PENALTY : LEAST_PENALTY;
  return updated.map((penalty) =>
    Number.isNaN(penalty) ? GREATEST_PENALTY : clamp(penalty, least, GREATEST_PENALTY),
  );
}

/** Ridge regression with penalties set by the evidence, so that background which predicts nothing is shrunk away. */
function fitRidge(
  columns: Columns,
  background: readonly number[][],
  outcome: Float64Array,
  isBinary: boolean,
) {
  const moments = isBinary ? undefined : scatterOf([...columns, outcome]);
  const fitAt = (penalties: Float64Array, start?: RidgeFit): RidgeFit =>
    moments
      ? solveLeastSquares(moments.scatter, moments.means, moments.totalWeight, penalties)
      : fitGlm(columns, outcome, { family: "binomial", penalties, start });
  let penalties: Float64Array = new Float64Array(columns.length).fill(1);
  let fit = fitAt(penalties);
  for (let iteration = 1; iteration < ITERATIONS; iteration++) {
    const last = fit;
    penalties = updatePenalties(penalties, background, last);
    fit = fitAt(penalties, last);
    if (isBinary && fit.slopes.every((slope, j) => Math.abs(slope - last.slopes[j]) < SETTLED_SLOPE)) break;
  }
  return fit;
}

/** Fits the outcome on the training rows. The levels of one category share a penalty. */
export function fitOutcomeModel(
  { background, outcome, isBinary }: SearchSample,
  variables: Columns,
  rows: Int32Array,
  variableNames: readonly string[] = [],
): OutcomeModel {
  const { sources } = background;
  const names = [...background.names, ...variableNames];
  const predictors = [...background.columns, ...variables].map((all, j) => {
    const values = gather(all, rows);
    const known = observedValues(values);
    const [min, max] = known.length > 0 ? extent(known) : [0, 0];
    const center = known.length > 0 ? mean(known) : 0;
    const isLevel = j < sources.length && names[j] !== sources[j];
    const scale = isLevel || min === max ? 1 : standardDeviation(known);
    const column = centerWithin(values, center, [min, max]).map((value) => value / scale);
    return { term: { name: names[j], mean: center, min, max }, scale, column };
  });
  const groups = [...new Set(sources)].map((source) =>
    [...sources.keys()].filter((j) => sources[j] === source),
  );
  const columns = predictors.map(({ column }) => column);
  const { intercept, slopes } = fitRidge(columns, groups, gather(outcome, rows), isBinary);
  return {
    link: isBinary ? "logit" : "identity",
    intercept,
    terms: predictors.map(({ term, scale }, j) => ({ ...term, coefficient: slopes[j] / scale })),
  };
}

/** Every student's prediction, from one column per term. */
export function predictByModel(
  { link, intercept, terms }: OutcomeModel,
  columns: Columns,
  rows: number,
): Float64Array {
  const linear = new Float64Array(rows).fill(intercept);
  for (const [j, term] of terms.entries())
    addScaled(linear, centerWithin(columns[j], term.mean, [term.min, term.max]), term.coefficient);
  return link === "logit" ? linear.map(FAMILIES.binomial.mean) : linear;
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
  readonly log: KeyedLogOptions;
  readonly notes: readonly Note[];
}

/** Another term's dates. Given only one, the other follows at the same distance as in the search. Default: the search's own. */
export type PredictOutcomeOptions = Pick<KeyedLogOptions, "start" | "cutoff">;

/** The period may differ from the search's by this share, or by a day. */
const PERIOD_TOLERANCE = 0.1;
/** 120 days. */
const SHORTEST_TERM = 10_368_000_000;
/** That none of this many students did anything in the period is a mistake in its dates, not chance. */
const FEWEST_TO_EXPECT_AN_EVENT = 10;

function checkSavedSearch(found: VariableSearch<number | null>): void {
  const term = objectWith({ coefficient: aNumber(), mean: aNumber(), min: aNumber(), max: aNumber() });
  const schema = () =>
    objectWith({
      found: arrayOf(objectWith({ name: aText(), formula: aText() })),
      background: arrayOf(aCoding()),
      model: objectWith({ link: oneOf("identity", "logit"), intercept: aNumber(), terms: arrayOf(term) }),
      log: anObject(),
    });
  checkSaved(found, { kind: "variableSearch", version: 1, madeBy: "searchVariables", schema });
  const columns = termsOfCodings(found.background, true).length + found.found.length;
  if (columns !== found.model.terms.length) refuseDamaged(`model.model.terms should have ${columns} entries`);
}

/** The dates to use. Counts over a shorter or longer period would mislead the model, so the length must stay. */
function chooseDates(saved: KeyedLogOptions, given: PredictOutcomeOptions): PredictOutcomeOptions {
  const { start = saved.start, cutoff = saved.cutoff } = given;
  const { timeUnit } = saved;
  const points = [saved.start, saved.cutoff, start, cutoff].filter(
    (bound): bound is PointInTime => bound !== undefined && !isPerStudent(bound),
  );
  if (points.length < 4) return { start, cutoff };
  const zone = createZone(timeUnit === "days" ? undefined : saved.zone);
  const [oldStart, oldCutoff, newStart, newCutoff] = points.map((point, index) =>
    boundOnWallClock(zone, instantOf(index % 2 === 0 ? "start" : "cutoff", point, timeUnit, zone)),
  );
  const period = oldCutoff - oldStart;
  if (given.cutoff === undefined)
    return { start, cutoff: optionOf(zone.toInstant(newStart + period), timeUnit) };
  // A cutoff that is far from the search's own belongs to another term, whose start is implied.
  if (
    given.start === undefined &&
    (newCutoff <= oldStart || newCutoff - oldCutoff >= Math.max(period, SHORTEST_TERM)) &&
    timeUnit !== "days"
  )
    return { start: optionOf(zone.toInstant(newCutoff - period), timeUnit), cutoff };
  if (Math.abs(newCutoff - newStart - period) <= Math.max(DAY, PERIOD_TOLERANCE * period))
    return { start, cutoff };
  const days = (span: number) => Number((span / DAY).toFixed(1));
  throw new CausalError(
    "invalid-option",
    `The search measured ${days(period)} days, but start and cutoff are ${days(newCutoff - newStart)} days apart. Give a period of the same length, or search again at this cutoff.`,
  );
}

function checkSameTerm(log: Log, { start, cutoff }: KeyedLogOptions): void {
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
 * @remarks
 * - Given only `start`, the cutoff follows at the same distance as in the search. A period that differs from the
 *   search's by over 10% and a day is refused.
 * - Given only a `cutoff` that lies in another term (before the old start, or at least 120 days and one period after
 *   the old cutoff), the start follows likewise.
 * - Given neither date, it uses the search's own. A log with no event in the period is refused, unless dates are given
 *   for fewer than ten students.
 *
 * @throws CausalError `invalid-model` for anything but a result of `searchVariables`, `unknown-level` for a
 * background level that the search did not see, and `invalid-option` for dates that do not suit the model.
 * @example
 * ```ts
 * const found = searchVariables(events, { roster: students, outcome: "exam", start: "2024-01-08", cutoff: "2024-03-04" });
 * predictOutcome(found, log, data, { start: "2024-09-02" }); // the next term's log and roster
 * ```
 */
export function predictOutcome(
  found: VariableSearch<number | null>,
  events: Data,
  roster: Data,
  options: PredictOutcomeOptions & ProgressOptions = {},
): number[] {
  checkSavedSearch(found);
  const { start, cutoff } = keyedLogFields();
  parseOptions("predictOutcome", options, { start, cutoff, ...progressFields() });
  checkLogOptions(found.log);
  checkLogOptions({ ...options, timeUnit: found.log.timeUnit });
  checkValue("The roster of the students to predict for", roster, anInput());
  const dates = chooseDates(found.log, options);
  const log = openLog(events, roster, { ...found.log, ...dates }, options);
  const isDated = options.start !== undefined || options.cutoff !== undefined;
  if (found.found.length > 0 && (!isDated || log.roster.rows >= FEWEST_TO_EXPECT_AN_EVENT))
    checkSameTerm(log, dates);
  const variables = valuesOf(log, found.found);
  const background = codeColumns(roster, found.background, { everyLevel: true });
  return [...predictByModel(found.model, [...background.columns, ...variables], log.roster.rows)];
}
