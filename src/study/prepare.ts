// The steps that every study starts with: who is studied, and what is measured of them.
import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { reportProgress } from "../core/progress.ts";
import { pickLogOptions } from "../data/formula/options.ts";
import type { Data } from "../data/table/types.ts";
import { standardVariables } from "../methods/variables/standard.ts";
import { checkActionNames } from "./actionable.ts";
import { checkEnoughStudents } from "./cohort.ts";
import { checkApartFromOutcome, type Measured, measure } from "./measure.ts";
import type { AnalyzeOptions } from "./options.ts";
import { type Population, type Prepared, selectPopulation } from "./population.ts";
import { mapStudentFolds, searchOnRows } from "./searched-variables.ts";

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
