// Who is studied, and what their outcome is.
import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import { counted, quote } from "../../core/wording.ts";
import { printColumn } from "../../data/formula/print.ts";
import { combineLabels, keyColumns, keyName } from "../../data/table/keys.ts";
import type { Labels } from "../../data/table/labels.ts";
import { checkHasRows, refuseMissing } from "../../data/table/missing.ts";
import { findColumn, numbersOf, readLabels, rowCount } from "../../data/table/read.ts";
import type { Data, Key } from "../../data/table/types.ts";
import { evaluateOnRoster } from "../../methods/variables/evaluate.ts";
import { isZeroOne } from "../../model/frame.ts";
import { readUnits } from "../../model/units.ts";
import { gather, groupRows, rowsWhere } from "../../numeric/grouping.ts";
import { MOST_MISSING_OUTCOMES } from "../policy.ts";
import type { AnalyzeOptions } from "../spec.ts";
import { readCourses } from "./courses.ts";

export interface Population {
  /** The roster rows that meet `eligible`. */
  readonly eligible: Int32Array;
  /** Those of them who were enrolled on the decision day and have an outcome, sorted by id or else by value, so that the roster's order changes nothing. */
  readonly rows: Int32Array;
  /** For every row of the roster. */
  readonly outcome: Float64Array;
  /** The outcome as recorded, before `missingOutcome`. */
  readonly recorded: Float64Array;
  /** The columns that the outcome is made of. */
  readonly reads: readonly string[];
  readonly passFail: boolean;
  readonly notes: readonly Note[];
}

type PopulationOptions = Pick<
  AnalyzeOptions,
  "outcome" | "eligible" | "missingOutcome" | "student" | "cluster" | "zone"
>;

function readStudents(students: Data, student: Key | undefined): Labels | undefined {
  const key = student ?? findColumn(students, "student");
  if (key === undefined) return undefined;
  const ids = combineLabels(keyColumns(key).map((name) => readLabels(students, name)));
  if (ids.codes.includes(-1)) refuseMissing(keyName(key), ids.codes.indexOf(-1), "drop that row");
  return ids;
}

/** Each row's id or, where the roster has none, its number from 1. */
export function studentIds(students: Data, student: Key | undefined): string[] {
  const ids = readStudents(students, student);
  return Array.from({ length: rowCount(students) }, (_, row) =>
    ids ? ids.levels[ids.codes[row]] : String(row + 1),
  );
}

function readOutcome(students: Data, { outcome, zone }: PopulationOptions) {
  const { column, reads } = evaluateOnRoster(students, outcome, { zone });
  if (column.type === "category" && reads[0] === outcome && column.levels.length <= 12) {
    throw new CausalError(
      "wrong-type",
      `The outcome ${quote(outcome)} has labels, not numbers. Its labels are ${column.levels.map(quote).join(", ")}. Say which of them are the good result, as in 'oneOf(${printColumn(outcome)}, "this one", "that one")'.`,
    );
  }
  return { recorded: numbersOf(column, outcome), reads };
}

/** The rule for who is studied, unless it reads the id and so may spell out students' ids. */
export function shownRule(
  students: Data,
  { eligible, student = "student" }: Pick<PopulationOptions, "eligible" | "student">,
): string | null {
  const key = keyColumns(student);
  const courses = key.length > 1 ? readCourses(students, student)?.columns : undefined;
  const ids = key.filter((name) => !courses?.includes(name));
  return eligible && !ids.some((id) => eligible.toLowerCase().includes(id.toLowerCase())) ? eligible : null;
}

export function findEligible(
  students: Data,
  { eligible, zone, student }: PopulationOptions,
  notes: Note[],
): Int32Array {
  const count = rowCount(students);
  if (eligible === undefined) return rowsWhere(count, () => true);
  const values = numbersOf(evaluateOnRoster(students, eligible, { zone }).column, eligible);
  const unknown = values.findIndex((value) => value !== 0 && value !== 1);
  if (unknown >= 0) {
    throw new CausalError(
      Number.isNaN(values[unknown]) ? "missing-value" : "wrong-type",
      `eligible must be true or false for every student, but ${quote(eligible)} is neither in row ${unknown + 1}. Say what a missing cell means, as in "isMissing(left) or left > 56".`,
    );
  }
  const rows = rowsWhere(count, (row) => values[row] === 1);
  notes.push({
    code: "not-eligible",
    message: `${formatCount(count - rows.length)} of ${counted(count, "student")} are left out because they do not meet ${shownRule(students, { eligible, student }) ?? "the rule in eligible"}.`,
  });
  return rows;
}

function noteMissingOutcomes(
  lacking: number,
  total: number,
  { outcome, missingOutcome }: PopulationOptions,
): Note {
  const counts = `${formatCount(lacking)} of ${counted(total, "student")} have no value for ${quote(outcome)}`;
  if (missingOutcome === undefined && lacking > MOST_MISSING_OUTCOMES * total) {
    throw new CausalError(
      "missing-value",
      `${counts}, and they are often those who failed. Set missingOutcome to the value that they should get, such as 0, or to "drop"; or leave out those who had already left with eligible.`,
    );
  }
  return typeof missingOutcome === "number"
    ? { code: "outcomes-filled", message: `${counts}; they count as ${missingOutcome}.` }
    : {
        code: "outcomes-dropped",
        message: `${counts} and are left out, so the findings describe only those who have one.`,
      };
}

function sortRows(
  students: Data,
  rows: Int32Array,
  columns: readonly string[],
  { student, cluster }: PopulationOptions,
): Int32Array {
  const labels = readStudents(students, student);
  const byId = labels && { count: labels.levels.length, unitOfRow: labels.codes };
  if (byId && byId.count < byId.unitOfRow.length && cluster === undefined) {
    const ids = studentIds(students, student).sort();
    const id = keyColumns(student ?? findColumn(students, "student") ?? []).at(-1);
    throw new CausalError(
      "duplicate-name",
      `The student ${quote(ids.find((name, i) => name === ids[i + 1]))} is on the roster twice. Keep one row, or pass cluster: ${quote(id)}.`,
    );
  }
  const { count, unitOfRow } =
    byId?.count === rowCount(students) && byId
      ? byId
      : readUnits(students, [...columns, ...(cluster === undefined ? [] : [cluster])]);
  return groupRows(unitOfRow, count, rows).rows;
}

/** @param columns - The other columns in use, by which rows without ids are sorted. */
export function selectPopulation(
  students: Data,
  options: PopulationOptions,
  columns: readonly string[],
  isEnrolled: (row: number) => boolean = () => true,
): Population {
  checkHasRows(rowCount(students));
  const notes: Note[] = [];
  const { recorded, reads } = readOutcome(students, options);
  const eligible = findEligible(students, options, notes);
  const enrolled = eligible.filter(isEnrolled);
  const lacking = enrolled.filter((row) => Number.isNaN(recorded[row])).length;
  if (lacking > 0) notes.push(noteMissingOutcomes(lacking, enrolled.length, options));
  const filler = typeof options.missingOutcome === "number" ? options.missingOutcome : Number.NaN;
  const outcome = recorded.map((value) => (Number.isNaN(value) ? filler : value));
  const rows = sortRows(
    students,
    enrolled.filter((row) => !Number.isNaN(outcome[row])),
    [...columns, ...reads],
    options,
  );
  return { eligible, rows, outcome, recorded, reads, passFail: isZeroOne(gather(outcome, rows)), notes };
}
