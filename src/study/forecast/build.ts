import { readNumbers } from "../../data/table/read.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { fillWithMean, observedValues } from "../../numeric/missing.ts";
import { quantile, variance } from "../../numeric/summary.ts";
import type { Hindsight } from "../advise/advice.ts";
import { flattening } from "../advise/plans.ts";
import type { PlanRules } from "../advise/rules.ts";
import { countRemaining } from "../advise/set-work.ts";
import type { StudyEffect } from "../estimate/effects.ts";
import type { Cohort } from "../measure/cohort.ts";
import { readCourseLevels } from "../measure/courses.ts";
import { leastSilence, silentDays } from "../measure/leaving.ts";
import type { Prepared } from "../measure/measure.ts";
import { findImpliedDecision, pickCells } from "../measure/variables.ts";
import { FEWEST_IN_BLOCK, USUAL_SILENCE_SHARE } from "../policy.ts";
import type { Spec } from "../spec.ts";
import { measureLeastActive } from "./coverage.ts";
import { optionalColumns, readFeature, savedRange } from "./features.ts";
import { fitForecaster, fitOutcome, isAhead } from "./forecaster.ts";
import { measureLengths } from "./lengths.ts";
import type { Forecaster, LeavingModel, StudyLog, StudyModel } from "./model.ts";
import { evaluateEquation, fitForecast } from "./ridge.ts";

export interface ModelInput extends Prepared {
  /** The roster rows from which forecasts learn. */
  readonly rows: Int32Array;
  readonly cohort: Cohort;
  readonly effects: readonly StudyEffect[];
  readonly labels: StudyModel["labels"];
  readonly rules: PlanRules;
  /** For a pass/fail outcome. */
  readonly hindsight: Hindsight | null;
}

function describeLeaving(
  { measured, population, leaving, rows }: ModelInput,
  forecaster: Forecaster,
  columns: Columns,
  spec: Spec,
): LeavingModel | null {
  if (!leaving) return null;
  const stays = Float64Array.from(rows, (row) => 1 - leaving.hasLeft[row]);
  const stayers = rowsWhere(rows.length, (position) => stays[position] === 1);
  const stayed = stayers.map((position) => rows[position]);
  const day = spec.decisionDay ?? measured.lastDay ?? 0;
  const silences = measured.log?.timed
    ? gather(silentDays(measured.log, day), stayed).map((days) => Math.min(days, day))
    : undefined;
  const usual = silences ? Math.max(quantile(silences, USUAL_SILENCE_SHARE), leastSilence(day)) : Infinity;
  const told = { column: spec.left ?? null, silentDays: usual < day ? Math.ceil(usual) : null };
  if (rows.length - stayers.length < FEWEST_IN_BLOCK) return { ...told, staying: null, stayers: null };
  const optional = optionalColumns(forecaster.features);
  const own = columns.map((values) => gather(values, stayers));
  return {
    ...told,
    staying: fitForecast(columns, stays, true, optional, spec).equation,
    stayers: fitOutcome(own, gather(population.outcome, stayed), population.passFail, optional, spec),
  };
}

/** What another term's log is read and checked by. */
function describeCourses({ measured, rows, classes, hasGivenStart }: ModelInput, log: StudyLog): StudyLog {
  if (!measured.log?.timed) return log;
  return {
    ...log,
    start: hasGivenStart ? log.start : null,
    ...(classes && { courseColumns: classes.columns, lengths: measureLengths(measured.log, classes, rows) }),
    leastActive: measureLeastActive(measured.log, rows, log.decisionDay ?? 0),
  };
}

/** The rules with limits that are no one student's values. */
function withoutExtremes(rules: PlanRules, { variables }: Cohort): PlanRules {
  const limits = rules.limits.map((limit) => {
    const values = variables.find(({ name }) => name === limit.variable)?.values[0];
    return limit.strict || !values ? limit : { ...limit, bound: savedRange(observedValues(values), 0) };
  });
  return { ...rules, limits };
}

/** @param columns - The features of the cohort. */
function forecastUndone(
  { measured: { table }, cohort, rules }: ModelInput,
  columns: Columns,
): StudyModel["undone"] {
  const entries = rules.levers.flatMap(({ variable, setWork }) => {
    if (!setWork) return [];
    const [counts, courseOf] = [readNumbers(table, variable), readCourseLevels(table, setWork.columns)];
    const undone = Float64Array.from(cohort.rosterRows, (row) =>
      Math.max(0, countRemaining(setWork, courseOf(row)) - counts[row]),
    );
    const known = rowsWhere(undone.length, (position) => undone[position] < Infinity);
    const own = columns.map((values) => gather(values, known));
    return [[variable, fitForecast(own, gather(undone, known), false).equation]];
  });
  return Object.fromEntries(entries);
}

function buildModelForDay(input: ModelInput, spec: Spec, fitted?: Forecaster): StudyModel {
  const { measured, population, rows, cohort, effects, rules, hindsight } = input;
  const forecaster = fitted ?? fitForecaster(measured, population, rows, spec);
  const { log } = forecaster;
  const columnsAt = (some: Int32Array) => {
    const table = pickCells(
      measured.table,
      forecaster.features.map(({ coding }) => coding.name),
      some,
    );
    return forecaster.features.flatMap((feature) => readFeature(table, feature).coded);
  };
  const columns = columnsAt(cohort.rosterRows);
  const leaving = describeLeaving(input, forecaster, input.leaving ? columnsAt(rows) : columns, spec);
  const later = measured.variables.filter((variable) => isAhead(variable, spec)).map(({ name }) => name);
  const ahead = cohort.variables
    .filter(({ name }) => later.includes(name) && rules.limits.some(({ variable }) => variable === name))
    .map(
      ({ name, values: [own] }) =>
        [name, fitForecast(columns, fillWithMean(own), false, [], spec).equation] as const,
    );
  const scores = evaluateEquation((leaving?.stayers ?? forecaster).equation, columns, cohort.rows);
  const unforeseen = hindsight
    ? variance(addScaled(gather(hindsight.logOdds, cohort.rosterRows), scores, -1))
    : 0;
  return {
    kind: "studyModel",
    version: 2,
    ...forecaster,
    log: log && describeCourses(input, log),
    labels: { ...input.labels },
    rows: rows.length,
    eligible: spec.eligible ?? null,
    missingOutcome: spec.missingOutcome ?? null,
    supported: [...new Set(effects.filter(({ supported }) => supported).map(({ variable }) => variable))],
    rules: withoutExtremes(rules, cohort),
    ahead: Object.fromEntries(ahead),
    undone: forecastUndone(input, columns),
    gainSlope: 1 / flattening(unforeseen),
    leaving,
    earlier: null,
  };
}

export function buildModel(input: ModelInput): StudyModel {
  const { spec, rows, cohort, hindsight } = input;
  // With no decision day and no leavers, the forecast knows all that hindsight does.
  const isHindsight = spec.decisionDay === undefined && rows.length === cohort.rows;
  const model = buildModelForDay(input, spec, isHindsight ? hindsight?.forecaster : undefined);
  const { measured } = input;
  if (spec.decisionDay !== undefined || measured.lastDay === null) return model;
  const implied = findImpliedDecision(measured.variables, Object.keys(spec.actions ?? {}), measured.lastDay);
  if (!implied) return model;
  const earlier = buildModelForDay(
    { ...input, measured: { ...measured, variables: implied.variables } },
    { ...spec, decisionDay: implied.day },
  );
  return { ...model, earlier };
}
