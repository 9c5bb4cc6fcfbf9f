// The students' variables as numeric columns, without those that cannot be studied.
import { CausalError } from "../core/error.ts";
import { compareText } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { readClusters } from "../model/covariance.ts";
import { refuseConstant } from "../model/frame.ts";
import type { Units } from "../model/units.ts";
import { gather, rowNumbers } from "../numeric/grouping.ts";
import { fillWithMean, hasMissing, observedValues } from "../numeric/missing.ts";
import { extent } from "../numeric/summary.ts";
import { codeVariables, MOST_COLUMNS } from "./code-variable.ts";
import { type CodedVariable, removeDependent } from "./dependent.ts";
import { type Measured, pickCells } from "./measure.ts";

export interface CohortVariable extends CodedVariable {
  /** Where its `values` stand in the cohort's `columns`. */
  readonly columns: readonly number[];
  /** For a formula that some students leave undefined: 1 in their rows. */
  readonly undefinedRows: Float64Array | null;
}

export interface Cohort {
  readonly rows: number;
  /** In name order, so that the order in which they were listed changes no draw. */
  readonly variables: readonly CohortVariable[];
  /** The outcome's place among `variables`. */
  readonly outcome: number;
  /** NaN where a roster's cell is missing. An undefined value has no value to impute, and holds the column's mean. */
  readonly columns: readonly Float64Array[];
  /** What resamples draw: students, or their clusters. */
  readonly units: Units;
  readonly isClustered: boolean;
  readonly passFail: boolean;
  readonly notes: readonly Note[];
}

export const FEWEST_STUDENTS = 20;
const SPARE_STUDENTS = 10;

export function checkEnoughStudents(rows: number, columns = 0): void {
  const needed = Math.max(FEWEST_STUDENTS, columns + SPARE_STUDENTS);
  if (columns > MOST_COLUMNS) {
    throw new CausalError(
      "limit-exceeded",
      `A study takes at most ${MOST_COLUMNS} variables and category levels, got ${columns}. List fewer.`,
    );
  }
  if (rows >= needed) return;
  const remedy =
    needed > FEWEST_STUDENTS
      ? ` with ${columns} variables and category levels. List fewer variables`
      : ". Add students";
  throw new CausalError(
    "too-few-rows",
    `There are too few students: ${rows}, where a study needs ${needed}${remedy}.`,
  );
}

function noteGaps(variables: readonly CodedVariable[]): Note[] {
  const gapped = (isBuilt: boolean) =>
    variables
      .filter(({ formula, values }) => (formula !== null) === isBuilt && hasMissing(values[0]))
      .map(({ name, values }) => `${quote(name)} (${values[0].length - observedValues(values[0]).length})`);
  const [cells, formulas] = [gapped(false), gapped(true)];
  const notes = [
    {
      code: "cells-imputed",
      list: cells,
      text: "Students with missing cells are kept, on the assumption that the other variables explain which cells are missing",
    },
    {
      code: "values-undefined",
      list: formulas,
      text: "Students with nothing to measure, such as no posts to average, are kept as a group of their own",
    },
  ];
  return notes
    .filter(({ list }) => list.length > 0)
    .map(({ code, list, text }) => ({ code, message: `${text}: ${list.join(", ")}.` }));
}

function layOut(variables: readonly CodedVariable[]): Pick<Cohort, "variables" | "columns"> {
  const columns: Float64Array[] = [];
  const placed = variables
    .toSorted((a, b) => compareText(a.name, b.name))
    .map((variable) => {
      const isUndefined = variable.formula !== null && hasMissing(variable.values[0]);
      const positions = variable.values.map(
        (values) => columns.push(isUndefined ? fillWithMean(values) : values) - 1,
      );
      const undefinedRows = isUndefined
        ? variable.values[0].map((value) => Number(Number.isNaN(value)))
        : null;
      return { ...variable, columns: positions, undefinedRows };
    });
  return { variables: placed, columns };
}

export interface CohortInput {
  readonly measured: Measured;
  readonly rows: Int32Array;
  readonly outcome: { readonly name: string; readonly values: Float64Array; readonly passFail: boolean };
  readonly cluster: string | undefined;
}

export function buildCohort({ measured, rows, outcome, cluster }: CohortInput): Cohort {
  checkEnoughStudents(rows.length);
  const names = [...measured.variables.map(({ name }) => name), ...(cluster === undefined ? [] : [cluster])];
  const table = pickCells(measured.table, names, rows);
  const outcomes = gather(outcome.values, rows);
  const [lowest, highest] = extent(outcomes);
  if (lowest === highest) refuseConstant(outcome.name);
  const notes: Note[] = [];
  const coded = codeVariables(table, measured.variables, outcomes, notes);
  checkEnoughStudents(rows.length, coded.flatMap(({ values }) => values).length);
  const target: CodedVariable = {
    name: outcome.name,
    role: "outcome",
    formula: null,
    plain: null,
    description: null,
    levels: null,
    values: [outcomes],
  };
  const kept = removeDependent([target, ...coded], notes);
  if (kept.length < 2) {
    const aside =
      notes.length > 0
        ? ` Set aside as unusable: ${quoteAll(measured.variables.map(({ name }) => name))}.`
        : "";
    throw new CausalError(
      "invalid-option",
      `There is nothing to study. List columns under behavior or background, or pass events.${aside}`,
    );
  }
  const { variables, columns } = layOut(kept);
  return {
    rows: rows.length,
    variables,
    outcome: variables.findIndex(({ role }) => role === "outcome"),
    columns,
    units:
      cluster === undefined
        ? { count: rows.length, unitOfRow: rowNumbers(rows.length) }
        : readClusters(table, cluster),
    isClustered: cluster !== undefined,
    passFail: outcome.passFail,
    notes: [...notes, ...noteGaps(kept)],
  };
}
