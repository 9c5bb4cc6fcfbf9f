// The steps that every study starts with: who is studied, and what is measured of them.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { parseVariables } from "../../data/formula/options.ts";
import { numberColumn, takeRows, withColumns } from "../../data/table/build.ts";
import { columnNames, findColumn } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { searchVariables } from "../../methods/variable-search/search.ts";
import { claimName } from "../../methods/variables/profile.ts";
import { standardVariables } from "../../methods/variables/standard.ts";
import { dealFolds, mapFolds } from "../../model/folds.ts";
import { unitsById, unitsByPosition } from "../../model/units.ts";
import { gather } from "../../numeric/grouping.ts";
import type { Spec } from "../spec.ts";
import { checkEnoughStudents } from "./cohort.ts";
import { findSearchedMarks } from "./marks.ts";
import { type Population, type Prepared, selectPopulation } from "./population.ts";
import { checkApartFromOutcome, type Measured, measureVariables, pickCells } from "./variables.ts";

// Choosing variables on some students, for use on others.

/** Visits the population's rows outside and inside each fold. Clusters stay whole. */
export function mapStudentFolds<T>(
  { measured, population: { rows } }: Prepared,
  folds: number,
  { cluster, seed }: Spec,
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
  spec: Spec,
): Measured {
  const { events = [], cluster, seed, onProgress, signal } = spec;
  const outcome =
    findColumn(measured.table, spec.outcome) ?? claimName("outcome", [...columnNames(measured.table)]);
  const { variables } = searchVariables(events, {
    ...spec.log,
    ...spec.search,
    roster: withColumns(
      takeRows(measured.table, rows),
      [outcome],
      [numberColumn(gather(population.outcome, rows))],
    ),
    outcome,
    background: [...spec.background, ...spec.marks],
    objective: "causal",
    crossValidate: false,
    cluster,
    seed,
    onProgress,
    signal,
  });
  const formulas = parseVariables("variables", variables);
  return measureVariables(
    students,
    { ...spec, marks: [...spec.marks, ...findSearchedMarks(formulas, spec)] },
    formulas,
  );
}

function formulasOf(students: Data, spec: Spec): Readonly<Record<string, string>> {
  const { events, variables } = spec;
  if (events === undefined || variables === "search") return {};
  return variables ?? standardVariables(events, { ...spec.log, roster: students });
}

function checkGoal({ goal, actions, eventActions }: Spec, { passFail }: Population): void {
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
export function measure(students: Data, spec: Spec): Prepared {
  reportProgress(spec, "variables", 0, 1);
  const measured = measureVariables(students, spec, parseVariables("variables", formulasOf(students, spec)));
  const population = selectPopulation(
    measured.table,
    { ...spec, ...spec.log },
    measured.variables.map(({ name }) => name),
  );
  checkEnoughStudents(population.rows.length);
  checkApartFromOutcome(measured, spec.outcome, population.reads);
  checkGoal(spec, population);
  return { measured, population };
}

/** Adds searched variables if they were asked for. `rows` are the students who had no part in choosing them. */
export function addSearchedVariables(
  students: Data,
  prepared: Prepared,
  spec: Spec,
): { measured: Measured; rows: Int32Array; notes: Note[] } {
  if (spec.variables !== "search")
    return { measured: prepared.measured, rows: prepared.population.rows, notes: [] };
  const [[choosing, rows]] = mapStudentFolds(prepared, 2, spec, (train, test) => [train, test]);
  checkEnoughStudents(Math.min(choosing.length, rows.length));
  const measured = searchOnRows(students, prepared, choosing, spec);
  const found = measured.variables.length > prepared.measured.variables.length;
  const message = `${found ? "The variables were chosen" : "The search found no variable"} on ${choosing.length} students. So that the choice cannot flatter the estimates, those come from the other ${rows.length}.`;
  return { measured, rows, notes: [{ code: "students-split", message }] };
}
