import { fillWithMean } from "../../numeric/missing.ts";
import { variance } from "../../numeric/summary.ts";
import { flattening } from "../advise/plans.ts";
import type { PlanRules } from "../advise/rules.ts";
import type { StudyEffect } from "../estimate/effects.ts";
import type { Cohort } from "../measure/cohort.ts";
import type { Prepared } from "../measure/population.ts";
import { findImpliedDecision, pickCells } from "../measure/variables.ts";
import type { Spec } from "../spec.ts";
import { fitForecaster, forecast, isAhead } from "./forecaster.ts";
import type { StudyModel } from "./model.ts";
import { fitForecast } from "./ridge.ts";

export interface ModelInput extends Prepared {
  readonly rows: Int32Array;
  readonly cohort: Cohort;
  readonly effects: readonly StudyEffect[];
  readonly rules: PlanRules;
  /** For a pass/fail outcome, each row's log-odds given all of its behavior. */
  readonly logOdds: Float64Array | null;
}

function buildModelForDay(
  { measured, population, rows, cohort, effects, rules, logOdds }: ModelInput,
  spec: Spec,
): StudyModel {
  const forecaster = fitForecaster(measured, population, rows, spec);
  const table = pickCells(
    measured.table,
    forecaster.features.map(({ coding }) => coding.name),
    rows,
  );
  const { values, scores } = forecast(forecaster, table, rows.length);
  const columns = values.flatMap(({ coded }) => coded);
  const later = measured.variables.filter((variable) => isAhead(variable, spec)).map(({ name }) => name);
  const ahead = cohort.variables
    .filter(({ name }) => later.includes(name) && rules.limits.some(({ variable }) => variable === name))
    .map(
      ({ name, values: [own] }) => [name, fitForecast(columns, fillWithMean(own), false).equation] as const,
    );
  const unforeseen = logOdds ? variance(logOdds.map((value, row) => value - scores[row])) : 0;
  return {
    kind: "studyModel",
    version: 1,
    ...forecaster,
    rows: rows.length,
    eligible: spec.eligible ?? null,
    missingOutcome: spec.missingOutcome ?? null,
    supported: [...new Set(effects.filter(({ supported }) => supported).map(({ variable }) => variable))],
    rules,
    ahead: Object.fromEntries(ahead),
    gainSlope: 1 / flattening(unforeseen),
    earlier: null,
  };
}

export function buildModel(input: ModelInput, spec: Spec): StudyModel {
  const model = buildModelForDay(input, spec);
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
