// The steps that every study starts with: who is studied, and what is measured of them.

import { attempt, CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { noteIf } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { counted } from "../../core/wording.ts";
import { parseVariables } from "../../data/formula/options.ts";
import { numberColumn, takeRows, withColumns } from "../../data/table/build.ts";
import { checkMeanRows } from "../../data/table/mean-rows.ts";
import { columnNames, findColumn, hasColumn, readLabels, rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { findCopies } from "../../methods/variable-search/sample.ts";
import { searchVariables } from "../../methods/variable-search/search.ts";
import type { OpenLog } from "../../methods/variables/log/open.ts";
import { claimName } from "../../methods/variables/profile.ts";
import { proposeStandard } from "../../methods/variables/standard.ts";
import { dealFolds, mapFolds } from "../../model/folds.ts";
import type { Units } from "../../model/units.ts";
import { unitsById, unitsByPosition } from "../../model/units.ts";
import { gather, rowNumbers } from "../../numeric/grouping.ts";
import { DECIDING_SEED } from "../policy.ts";
import type { Spec } from "../spec.ts";
import { noteUnmatchedMarks } from "./activity.ts";
import { openCourses } from "./calendar.ts";
import { checkEnoughStudents } from "./cohort.ts";
import { type Courses, readCourses } from "./courses.ts";
import type { Leaving } from "./leaving.ts";
import { findLeavers, noteLeaving, readLeavingDays } from "./leaving.ts";
import { findSearchedMarks } from "./marks.ts";
import { findEligible, type Population, selectPopulation } from "./population.ts";
import { checkApartFromOutcome, type Measured, measureVariables, pickCells } from "./variables.ts";

export interface Prepared {
  /** With the start and the cutoff that had to be found. */
  readonly spec: Spec;
  readonly measured: Measured;
  /** Those from whom forecasts learn. */
  readonly population: Population;
  readonly leaving: Leaving | null;
  /** Those of the population who stayed, from whom effects come. */
  readonly stayed: Int32Array;
  /** Those that the key names, if it names several. */
  readonly courses: Courses | null;
  /** Those, or else clusters that ran at different times. */
  readonly classes: Courses | null;
  readonly hasGivenStart: boolean;
  /** For each roster row, the set of students whose events have the very same times. */
  readonly copies: Units | null;
  readonly notes: readonly Note[];
}

/** Visits the population's rows outside and inside each fold. Clusters stay whole. */
export function mapStudentFolds<T>(
  rows: Int32Array,
  measured: Measured,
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
    measured.log,
  );
}

function formulasOf(log: OpenLog | null, spec: Spec): Readonly<Record<string, string>> {
  const { variables } = spec;
  if (!log || variables === "search") return {};
  return variables ?? proposeStandard(log, spec.log);
}

function checkGoal({ goal, actions, eventActions, better }: Spec, { passFail }: Population): void {
  if (
    passFail &&
    goal !== undefined &&
    !(better === "lower" ? goal >= 0 && goal < 1 : goal > 0 && goal <= 1)
  ) {
    throw new CausalError(
      "invalid-option",
      `The outcome is pass/fail, so goal must be ${better === "lower" ? 0 : 1}, the better result; got ${goal}.`,
    );
  }
  if (passFail || goal !== undefined || !(actions ?? eventActions)) return;
  throw new CausalError(
    "invalid-option",
    "goal and actions go together. Set goal to the outcome that students should reach.",
  );
}

/** The roster rows that may be studied, as far as the roster alone can tell. */
function listCandidates(students: Data, spec: Spec): Int32Array {
  const rows = attempt(() => findEligible(students, { ...spec, ...spec.log }, []));
  return rows instanceof CausalError ? rowNumbers(rowCount(students)) : rows;
}

/** The log over the days of each course, and the spec with the start and the cutoff that had to be found. */
export function openStudyLog(students: Data, given: Spec) {
  const { events, cluster } = given;
  const courses = readCourses(students, given.log.student);
  if (events === undefined) return { spec: given, log: null, courses, classes: courses, notes: [] };
  // Clusters, too, may be courses that ran at different times.
  const classes =
    courses ?? (cluster === undefined ? null : { ...readLabels(students, cluster), columns: [cluster] });
  const { options, log, isStaggered, notes } = openCourses(
    events,
    students,
    given.log,
    {
      courses: classes,
      studied: listCandidates(students, given),
      findsEnd: given.log.cutoff === undefined && !given.outcomes,
    },
    given,
  );
  return { spec: { ...given, log: options }, log, courses, classes: isStaggered ? classes : courses, notes };
}

function noteInactive(log: OpenLog | null, rows: Int32Array): Note[] {
  const starts = log?.own().starts;
  const inactive = starts ? rows.filter((row) => starts[row] === starts[row + 1]).length : 0;
  const message = `${formatCount(inactive)} of ${counted(rows.length, "student")} had no events before the cutoff.`;
  return noteIf(inactive > 0, "students-without-events", message);
}

/** Measures all but any searched variables. */
export function measure(students: Data, given: Spec): Prepared {
  reportProgress(given, "variables", 0, 2);
  const { spec, log, courses, classes, notes } = openStudyLog(students, given);
  const measured = measureVariables(students, spec, parseVariables("variables", formulasOf(log, spec)), log);
  const { lastDay } = measured;
  const leavingDays =
    spec.left === undefined ? undefined : readLeavingDays(students, spec.left, log, spec.log);
  const population = selectPopulation(
    measured.table,
    { ...spec, ...spec.log },
    measured.variables.map(({ name }) => name),
    (row) => !(leavingDays && leavingDays[row] < (spec.decisionDay ?? lastDay ?? -Infinity)),
  );
  checkMeanRows(students, [
    ...population.reads.filter((name) => hasColumn(students, name)),
    ...measured.variables.flatMap(({ name, formula }) => (formula === null ? [name] : [])),
  ]);
  checkEnoughStudents(population.rows.length);
  checkApartFromOutcome(measured, spec.outcome, population.reads);
  checkGoal(spec, population);
  reportProgress(given, "variables", 1, 2);
  const leaving = findLeavers(population, measured, leavingDays, {
    better: spec.better,
    courses: classes,
  });
  const stayed = population.rows.filter((row) => !leaving?.hasLeft[row]);
  return {
    spec,
    measured,
    population,
    leaving,
    stayed,
    courses,
    classes,
    hasGivenStart: given.log.start !== undefined,
    copies: log?.timed && spec.cluster === undefined ? findCopies({ ...log, notes: [] }) : null,
    notes: [
      ...notes,
      ...noteUnmatchedMarks(log, spec),
      ...population.notes,
      ...noteInactive(log, population.eligible),
      ...(leaving ? noteLeaving(leaving, population) : []),
    ],
  };
}

/** Adds searched variables if they were asked for. `choosing` are the students on whom they were chosen. */
export function addSearchedVariables(
  students: Data,
  prepared: Prepared,
): { measured: Measured; choosing: ReadonlySet<number>; notes: Note[] } {
  const { spec, population, leaving } = prepared;
  if (spec.variables !== "search") return { measured: prepared.measured, choosing: new Set(), notes: [] };
  const fixed = { ...spec, seed: DECIDING_SEED };
  const [halves] = mapStudentFolds(population.rows, prepared.measured, 2, fixed, (...both) => both);
  const [choosing, rows] = halves.map((half) => half.filter((row) => !leaving?.hasLeft[row]));
  checkEnoughStudents(Math.min(choosing.length, rows.length));
  const measured = searchOnRows(students, prepared, choosing, fixed);
  const found = measured.variables.length > prepared.measured.variables.length;
  const message = `${found ? "The variables were chosen" : "The search found no variable"} on ${formatCount(choosing.length)} students. So that the choice cannot flatter the estimates, those come from the other ${formatCount(rows.length)}.`;
  return { measured, choosing: new Set(halves[0]), notes: [{ code: "students-split", message }] };
}
