// Fitting a study's forecasts, and making them for a table of students.

import { lookUp } from "../../core/names.ts";
import { isPerStudent } from "../../data/formula/options.ts";
import type { Data } from "../../data/table/types.ts";
import { type Bound, readBound } from "../../methods/counterfactual/plans/actions.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { gather } from "../../numeric/grouping.ts";
import { clamp, extent } from "../../numeric/summary.ts";
import { goalOf, missesGoal, signOf } from "../advise/goal.ts";
import { readCourses } from "../measure/courses.ts";
import type { Population } from "../measure/population.ts";
import { type Measured, type MeasuredVariable, pickCells } from "../measure/variables.ts";
import { FEWEST_AT_CEILING, REPEATING, SHARE_AT_CEILING } from "../policy.ts";
import type { Spec } from "../spec.ts";
import {
  addedVariance,
  type FeatureValues,
  learnFeatures,
  optionalColumns,
  readFeature,
  savedRange,
} from "./features.ts";
import type { Forecaster, StudyLog } from "./model.ts";
import { describeErrors, errorDistribution, evaluateEquation, fitForecast } from "./ridge.ts";

// What a numeric outcome's own values say about its scale: its floor, its ceiling and its steps.

/** The user's bounds or else: zero under a mark that was never negative, and a top value at which students pile up. */
function limitsOf(name: string, outcomes: Float64Array, given: Bound | undefined): Bound {
  const [lowest, highest] = extent(outcomes);
  const [min, max] = readBound(name, given ?? [null, null]);
  const atTop = outcomes.filter((value) => value === highest).length;
  const isPiled = atTop >= Math.max(FEWEST_AT_CEILING, SHARE_AT_CEILING * outcomes.length);
  // A bound that past students broke limits plans, but is no limit of the scale.
  const floor = Number.isFinite(min) && min <= lowest ? min : null;
  const ceiling = Number.isFinite(max) && max >= highest ? max : null;
  return [floor ?? (lowest >= 0 ? 0 : null), ceiling ?? (isPiled ? highest : null)];
}

/** Where outcomes come in steps, the goal is decided halfway between the steps on either side of it. */
function thresholdOf(outcomes: Float64Array, goal: number): number {
  const steps = [...new Set(outcomes)];
  const [, below] = extent(steps.filter((value) => value < goal));
  const [above] = extent(steps.filter((value) => value >= goal));
  if (steps.length <= REPEATING * outcomes.length && Number.isFinite(below + above))
    return (below + above) / 2;
  return steps.every(Number.isInteger) ? Math.ceil(goal) - 0.5 : goal;
}

/** Forecasts for each row of a table. */
export interface Forecasts {
  readonly values: readonly FeatureValues[];
  /** The equation's value: log-odds for a pass/fail outcome. */
  readonly scores: Float64Array;
  /** The outcome expected; for a pass/fail outcome, the chance of a 1. */
  readonly predicted: Float64Array;
  /** The standard deviation of each numeric forecast's error. */
  readonly errorSds: Float64Array;
  /** The chance of missing the goal; null without one. */
  readonly risks: Float64Array | null;
  intervalOf(row: number): [number, number];
}

/** Whether a variable is measured only after the day on which forecasts are made. */
export function isAhead({ role, formula }: MeasuredVariable, { decisionDay }: Spec): boolean {
  return role === "laterMark" || (role === "behavior" && formula !== null && decisionDay !== undefined);
}

function describeLog(spec: Spec, known: readonly MeasuredVariable[], lastDay: number | null): StudyLog {
  const { student: _student, start, cutoff: _cutoff, ...options } = spec.log;
  const isCourseDay = spec.log.timeUnit === "days" && !isPerStudent(start);
  return {
    options,
    start: start === undefined ? null : isCourseDay ? Number(start) : "dated",
    decisionDay: spec.decisionDay ?? lastDay,
    lastDay,
    leastActive: [],
    variables: Object.fromEntries(
      known.flatMap(({ name, formula }) => (formula === null ? [] : [[name, formula]])),
    ),
    outcomes: { ...spec.outcomes },
  };
}

export function fitOutcome(
  ...given: Parameters<typeof fitForecast>
): Pick<Forecaster, "equation" | "errors"> {
  const [, outcomes, passFail] = given;
  const { equation, leftOut } = fitForecast(...given);
  return {
    equation,
    errors: passFail ? null : describeErrors(outcomes.map((value, row) => value - leftOut[row])),
  };
}

/** Fits on the given rows, to the variables that are known by the decision day. */
export function fitForecaster(
  measured: Measured,
  population: Population,
  rows: Int32Array,
  spec: Spec,
): Forecaster {
  const { passFail } = population;
  const known = measured.variables.filter((variable) => !isAhead(variable, spec));
  const courses = readCourses(measured.table, spec.log.student)?.columns ?? [];
  const table = pickCells(measured.table, [...known.map(({ name }) => name), ...courses], rows);
  const features = learnFeatures(table, table.names.toSorted(), (name) =>
    courses.includes(name) ? "course" : spec.background.includes(name) ? "background" : null,
  );
  const outcomes = gather(population.outcome, rows);
  const { equation, errors } = fitOutcome(
    features.flatMap((feature) => readFeature(table, feature).coded),
    outcomes,
    passFail,
    optionalColumns(features),
    spec,
  );
  const sign = signOf(spec.better);
  const goal = goalOf(spec, passFail);
  return {
    outcome: spec.outcome,
    passFail,
    better: spec.better,
    goal,
    student: spec.log.student ?? null,
    log: spec.events === undefined ? null : describeLog(spec, known, measured.lastDay),
    features,
    equation,
    errors,
    outcomeRange: savedRange(outcomes),
    outcomeLimits: limitsOf(spec.outcome, outcomes, lookUp(spec.bounds, spec.outcome)),
    threshold:
      goal === null
        ? null
        : sign *
            thresholdOf(
              outcomes.map((value) => sign * value),
              sign * goal,
            ) +
          0,
  };
}

/** Of a 0/1 outcome, the values that it takes with more than this chance. */
const INTERVAL_TAIL = 0.05;

export function forecast(
  { features, equation, errors, outcome, outcomeLimits, threshold, better }: Forecaster,
  table: Data,
  rows: number,
): Forecasts {
  const values = features.map((feature) => readFeature(table, feature));
  const scores = evaluateEquation(
    equation,
    values.flatMap(({ coded }) => coded),
    rows,
  );
  const errorSds = addedVariance(features, values, equation.slopes, rows).map((added) =>
    Math.sqrt(added + (errors?.sd ?? 0) ** 2),
  );
  const riskOf = (below: number) => (better === "lower" ? 1 - below : below);
  if (!errors) {
    const predicted = scores.map(sigmoid);
    const intervalOf = (row: number): [number, number] => [
      Number(predicted[row] > 1 - INTERVAL_TAIL),
      Number(predicted[row] >= INTERVAL_TAIL),
    ];
    return {
      values,
      scores,
      predicted,
      errorSds,
      risks: predicted.map((chance) => riskOf(1 - chance)),
      intervalOf,
    };
  }
  const { quantile, cdf } = errorDistribution(errors);
  const [low, high] = [quantile(INTERVAL_TAIL), quantile(1 - INTERVAL_TAIL)];
  const [floor, ceiling] = readBound(outcome, outcomeLimits);
  const possible = (value: number) => clamp(value, floor, ceiling);
  return {
    values,
    scores,
    predicted: scores.map(possible),
    errorSds,
    risks:
      threshold === null
        ? null
        : scores.map((score, row) =>
            errorSds[row] > 0
              ? riskOf(cdf((threshold - score) / errorSds[row]))
              : Number(missesGoal(score, threshold, better)),
          ),
    intervalOf: (row) => [
      possible(scores[row] + low * errorSds[row]),
      possible(scores[row] + high * errorSds[row]),
    ],
  };
}
