// The students who fell short of the goal, as advice needs them.
import { readLabels, readNumbers, rowCount } from "../data/table/read.ts";
import type { PastStudent } from "./advice.ts";
import type { Cohort } from "./cohort.ts";
import { fitForecaster, forecast } from "./forecaster.ts";
import type { AnalyzeOptions } from "./options.ts";
import { type Prepared, studentIds } from "./population.ts";
import type { PlanRules } from "./rules.ts";

/** Every roster row's log-odds of passing given all of its behavior, fitted on `rows`. */
export function hindsightLogOdds(
  { measured, population }: Prepared,
  rows: Int32Array,
  options: AnalyzeOptions,
): Float64Array {
  const forecaster = fitForecaster(measured, population, rows, { ...options, decisionDay: undefined });
  return forecast(forecaster, measured.table, rowCount(measured.table)).scores;
}

/** In roster order. */
export function listBelowGoal(
  { measured: { table }, population }: Prepared,
  {
    cohort,
    rules,
    goal,
    logOdds,
  }: { cohort: Cohort; rules: PlanRules; goal: number; logOdds: Float64Array | null },
  options: AnalyzeOptions,
): PastStudent[] {
  const columns = rules.limits.map(({ variable }) => {
    if (variable === options.outcome) return population.outcome;
    const yes = cohort.variables.find(({ name }) => name === variable)?.levels?.[1];
    if (yes === undefined) return readNumbers(table, variable);
    const { codes, levels } = readLabels(table, variable);
    return Float64Array.from(codes, (code) => (code < 0 ? Number.NaN : Number(levels[code] === yes)));
  });
  const ids = studentIds(table, options.student);
  return Array.from(population.rows.filter((row) => population.outcome[row] < goal).sort(), (row) => ({
    student: ids[row],
    outcome: population.outcome[row],
    values: columns.map((values) => values[row]),
    logOdds: logOdds?.[row] ?? 0,
  }));
}
