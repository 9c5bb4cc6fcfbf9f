// The steps that every study starts with: who is studied, and what is measured of them.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { columnsRead } from "../../data/formula/inspect.ts";
import { pickLogOptions } from "../../data/formula/options.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { numberColumn, takeRows, withColumns } from "../../data/table/build.ts";
import { columnNames, findColumn } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { searchVariables } from "../../methods/variable-search/search.ts";
import { claimName } from "../../methods/variables/profile.ts";
import { standardVariables } from "../../methods/variables/standard.ts";
import { dealFolds, mapFolds } from "../../model/folds.ts";
import { unitsById, unitsByPosition } from "../../model/units.ts";
import { gather } from "../../numeric/grouping.ts";
import { checkActionNames } from "../advise/actionable.ts";
import type { AnalyzeOptions } from "../spec.ts";
import { checkEnoughStudents } from "./cohort.ts";
import { holdsMarks } from "./marks.ts";
import { type Population, type Prepared, selectPopulation } from "./population.ts";
import { checkApartFromOutcome, type Measured, measure, pickCells } from "./variables.ts";

// Choosing variables on some students, for use on others.

/** Visits the population's rows outside and inside each fold. Clusters stay whole. */
export function mapStudentFolds<T>(
  { measured, population: { rows } }: Prepared,
  folds: number,
  { cluster, seed }: AnalyzeOptions,
  visit: (train: Int32Array, test: Int32Array) => T,
  progress?: ProgressOptions,
): T[] {
  const dealt =
    cluster === undefined
      ? dealFolds(unitsByPosition(rows.length), folds, seed, "student")
      : dealFolds(unitsById(pickCells(measured.table, [cluster], rows), cluster), folds, seed, "cluster");
  const inRoster = (positions: Int32Array) => positions.map((position) => rows[position]);
  return mapFolds(dealt, ({ train, test }) => visit(inRoster(train), inRoster(test)), progress);
}

/** Searches for variables on the given rows alone, then measures them for everyone. */
export function searchOnRows(
  students: Data,
  { measured, population }: Prepared,
  rows: Int32Array,
  options: AnalyzeOptions,
): Measured {
  const { events = [], cluster, seed, onProgress, signal } = options;
  const outcome =
    findColumn(measured.table, options.outcome) ?? claimName("outcome", [...columnNames(measured.table)]);
  const { variables } = searchVariables(events, {
    ...pickLogOptions(options),
    ...options.search,
    roster: withColumns(
      takeRows(measured.table, rows),
      [outcome],
      [numberColumn(gather(population.outcome, rows))],
    ),
    outcome,
    background: [...(options.background ?? []), ...(options.marks ?? [])],
    objective: "causal",
    crossValidate: false,
    cluster,
    seed,
    onProgress,
    signal,
  });
  const marks = Object.keys(variables).filter((name) =>
    columnsRead(parseFormula(variables[name])).some((column) => holdsMarks(column, options)),
  );
  return measure(students, { ...options, marks: [...(options.marks ?? []), ...marks] }, variables);
}

function formulasOf(students: Data, options: AnalyzeOptions): Readonly<Record<string, string>> {
  const { events, variables } = options;
  if (events === undefined || variables === "search") return {};
  return variables ?? standardVariables(events, { ...pickLogOptions(options), roster: students });
}

function checkGoal({ goal, actions, eventActions }: AnalyzeOptions, { passFail }: Population): void {
  if (passFail && goal !== undefined && !(goal > 0 && goal <= 1)) {
    throw new CausalError(
      "invalid-option",
      `The outcome is pass/fail, so goal must be 1, for passing; got ${goal}.`,
    );
  }
  if (passFail || goal !== undefined || !(actions ?? eventActions)) return;
  throw new CausalError(
    "invalid-option",
    "goal and actions go together. Set goal to the outcome that students should reach.",
  );
}

/** Measures all but any searched variables. */
export function prepare(students: Data, options: AnalyzeOptions): Prepared {
  reportProgress(options, "variables", 0, 1);
  const measured = measure(students, options, formulasOf(students, options));
  const population = selectPopulation(
    measured.table,
    options,
    measured.variables.map(({ name }) => name),
  );
  checkEnoughStudents(population.rows.length);
  checkApartFromOutcome(measured, options.outcome, population.reads);
  checkActionNames(measured, options);
  checkGoal(options, population);
  return { measured, population };
}

/** Adds searched variables if they were asked for. `rows` are the students who had no part in choosing them. */
export function addSearchedVariables(
  students: Data,
  prepared: Prepared,
  options: AnalyzeOptions,
): { measured: Measured; rows: Int32Array; notes: Note[] } {
  if (options.variables !== "search")
    return { measured: prepared.measured, rows: prepared.population.rows, notes: [] };
  const [[choosing, rows]] = mapStudentFolds(prepared, 2, options, (train, test) => [train, test]);
  checkEnoughStudents(Math.min(choosing.length, rows.length));
  const measured = searchOnRows(students, prepared, choosing, options);
  const found = measured.variables.length > prepared.measured.variables.length;
  const message = `${found ? "The variables were chosen" : "The search found no variable"} on ${choosing.length} students. So that the choice cannot flatter the estimates, those come from the other ${rows.length}.`;
  return { measured, rows, notes: [{ code: "students-split", message }] };
}
