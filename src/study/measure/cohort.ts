// The students' variables as numeric columns, without those that cannot be studied.

import { CausalError } from "../../core/error.ts";
import { compareText } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { noteIf } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { codeOf } from "../../data/table/labels.ts";
import { hasColumn, readColumn, readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { FEWEST_CLUSTERS, readClusters } from "../../model/covariance.ts";
import { codeColumns, learnCodings, refuseConstant } from "../../model/frame.ts";
import { imputeColumns } from "../../model/impute.ts";
import type { Units } from "../../model/units.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { fillWithMean, hasMissing, observedValues } from "../../numeric/missing.ts";
import { extent, sum } from "../../numeric/summary.ts";
import {
  DECIDING_SEED,
  FEWEST_DIFFERENT,
  FEWEST_PER_NODE_LEVEL,
  FEWEST_STUDENTS,
  FEWEST_VALUES,
  SPARE_STUDENTS,
} from "../policy.ts";
import type { Spec } from "../spec.ts";
import type { Courses } from "./courses.ts";
import { type CodedVariable, removeDependent, removeDisguises, setAside } from "./dependent.ts";
import type { Group } from "./groups.ts";
import {
  countAbsorbed,
  createWithin,
  fillByGroup,
  holdsNumbers,
  recodeGroups,
  variesWithin,
} from "./groups.ts";
import type { Population } from "./population.ts";
import { type Measured, type MeasuredVariable, pickCells } from "./variables.ts";

export const MOST_COLUMNS = 400;

function countOthers(values: Float64Array): number {
  const middle = values.slice().sort()[values.length >> 1];
  return values.filter((value) => value !== middle).length;
}

/** Labels are taken as written, since "a" and "A" may be two groups. More often they are one, mistyped. */
function noteSimilarLevels(name: string, levels: readonly string[]): Note[] {
  const plain = levels.map((level) =>
    level
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[\s.]+$/, ""),
  );
  const similar = levels.filter((_, i) => plain.indexOf(plain[i]) !== plain.lastIndexOf(plain[i]));
  const message = `In ${quote(name)}, ${quoteAll(similar)} count as different labels. If they are the same, spell them alike.`;
  return similar.length > 0 ? [{ code: "similar-levels", message }] : [];
}

/** The variable's columns, or the reason that it has none. */
function codeVariable(
  table: Data,
  variable: MeasuredVariable,
  rows: number,
  notes: Note[],
): CodedVariable | string {
  const { name } = variable;
  const levelCount = "codes" in readColumn(table, name) ? readLabels(table, name).levels.length : 0;
  if (levelCount > Math.min(rows / FEWEST_PER_NODE_LEVEL, MOST_COLUMNS)) {
    // Words among numbers make a column of labels; reading it as numbers names the cell at fault.
    if (holdsNumbers(table, name)) readColumn(table, name, "number");
    return `it has ${levelCount} different labels for ${rows} students`;
  }
  const [coding] = learnCodings(table, [name]);
  const values = codeColumns(table, [coding]).columns;
  const seen = values.map(observedValues);
  if (seen.length > 0 && seen[0].length < FEWEST_VALUES)
    return `only ${seen[0].length} students have a value for it`;
  const others = seen.reduce((total, column) => total + countOthers(column), 0);
  if (others === 0) return "it is constant";
  if (others < FEWEST_DIFFERENT && variable.role !== "background")
    return `it is constant but for ${counted(others, "student")}`;
  if (coding.type !== "category") return { ...variable, levels: null, values };
  notes.push(...noteSimilarLevels(name, coding.levels));
  const coded = { ...variable, levels: coding.levels, values };
  return variable.role === "behavior" ? mergeRareLevels(coded, notes) : coded;
}

/** A level that hardly anyone has cannot get an effect, so it joins the first common level, which is the baseline. */
function mergeRareLevels(variable: CodedVariable, notes: Note[]): CodedVariable | string {
  const { name, values } = variable;
  const levels = variable.levels ?? [];
  const counts = values.map((dummy) => sum(observedValues(dummy)));
  counts.unshift(observedValues(values[0]).length - sum(counts));
  const common = [...levels.keys()].filter((level) => counts[level] >= FEWEST_DIFFERENT);
  if (common.length === levels.length) return variable;
  if (common.length < 2) return "too few students share any but one of its levels";
  const rare = levels.filter((_, level) => !common.includes(level));
  notes.push({
    code: "levels-merged",
    message: `In ${quote(name)}, ${quoteAll(rare)} counts as ${quote(levels[common[0]])}, since under ${FEWEST_DIFFERENT} students have it.`,
  });
  return {
    ...variable,
    hasMergedLevels: true,
    levels: common.map((level) => levels[level]),
    values: common.slice(1).map((level) => values[level - 1]),
  };
}

/** Codes the variables of `table`, whose rows are those of `outcomes`, and notes each one that it sets aside. */
export function codeVariables(
  table: Data,
  variables: readonly MeasuredVariable[],
  outcomes: Float64Array,
  notes: Note[],
): readonly CodedVariable[] {
  const coded = variables.flatMap((variable) => {
    const result = codeVariable(table, variable, outcomes.length, notes);
    if (typeof result === "string") notes.push(setAside(variable.name, result));
    return typeof result === "string" ? [] : [result];
  });
  return removeDisguises(coded, outcomes, notes);
}

export interface CohortVariable extends CodedVariable {
  /** Where its `values` stand in the cohort's `columns`. */
  readonly columns: readonly number[];
  /** For a formula that some students leave undefined: 1 in their rows. */
  readonly undefinedRows: Float64Array | null;
  /** How a formula on the roster spells it, if it was recoded. */
  readonly spelling?: string;
}

export interface Cohort {
  readonly rows: number;
  /** Where each student stands on the roster. */
  readonly rosterRows: Int32Array;
  /** Students are compared within these, which are no variables. */
  readonly groups: readonly Group[];
  /** In name order, so that the order in which they were listed changes no draw. */
  readonly variables: readonly CohortVariable[];
  /** The outcome's place among `variables`. */
  readonly outcome: number;
  /** Whether the outcome is a column, and not a formula over columns. */
  readonly isOutcomeColumn: boolean;
  /** NaN where a roster's cell is missing. An undefined value has no value to impute, and holds the column's mean. */
  readonly columns: readonly Float64Array[];
  /** The students, with the copies of a record as one. */
  readonly individuals: Units;
  /** What resamples draw: students, or their clusters. */
  readonly units: Units;
  readonly isClustered: boolean;
  readonly passFail: boolean;
  readonly notes: readonly Note[];
}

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
      .map(
        ({ name, values }) =>
          `${quote(name)} (${formatCount(values[0].length - observedValues(values[0]).length)})`,
      );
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
  ] as const;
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

/** A behavior that declared groups determine cannot be told from them. */
function variesInGroups(
  { name, role, values }: CodedVariable,
  groups: readonly Group[],
  notes: Note[],
): boolean {
  const declared = groups.filter(({ isDeclared }) => isDeclared);
  if (
    role !== "behavior" ||
    values.map(createWithin(declared)).every((within) => within.some((value) => Math.abs(value) > 0))
  )
    return true;
  notes.push(setAside(name, `it follows exactly from ${quoteAll(declared.map((group) => group.name))}`));
  return false;
}

interface CohortInput {
  readonly measured: Measured;
  readonly population: Population;
  readonly spec: Spec;
  readonly courses: Courses | null;
  readonly copies: Units | null;
}

export function buildCohort(
  { measured, population, spec, courses, copies }: CohortInput,
  rows: Int32Array,
): Cohort {
  const { cluster } = spec;
  const outcome = { name: spec.outcome, values: population.outcome, passFail: population.passFail };
  checkEnoughStudents(rows.length);
  const courseColumns = courses?.columns ?? [];
  const names = [
    ...measured.variables.map(({ name }) => name),
    ...(cluster === undefined ? [] : [cluster]),
    ...courseColumns,
  ];
  const outcomes = gather(outcome.values, rows);
  const [lowest, highest] = extent(outcomes);
  if (lowest === highest) refuseConstant(outcome.name);
  const notes: Note[] = [];
  const { table, spellings, groups } = recodeGroups(
    pickCells(measured.table, names, rows),
    measured.variables,
    outcomes,
    spec,
    courseColumns,
  );
  const ungrouped = measured.variables.filter(({ name }) => groups.every((group) => group.name !== name));
  const coded = codeVariables(table, ungrouped, outcomes, notes).filter((variable) =>
    variesInGroups(variable, groups, notes),
  );
  const isClustered =
    cluster !== undefined &&
    (groups[0].count >= FEWEST_CLUSTERS ||
      !coded.every(({ role, values }) => role !== "behavior" || variesWithin(values[0], groups[0])));
  checkEnoughStudents(rows.length, coded.flatMap(({ values }) => values).length);
  const target: CodedVariable = {
    name: outcome.name,
    role: "outcome",
    formula: null,
    expression: null,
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
  // Numbered as they first come, so that the roster's order changes no draw.
  const sets = new Map<number, number>();
  const unitOfRow = rows.map((row) => codeOf(sets, copies?.unitOfRow[row] ?? row));
  const individuals = { count: sets.size, unitOfRow };
  const copied = `${formatCount(rows.length - individuals.count)} of the students have exactly the same event times as another, so the ${formatCount(rows.length)} give only the evidence of ${formatCount(individuals.count)}.`;
  checkEnoughStudents(individuals.count);
  return {
    rows: rows.length,
    rosterRows: rows,
    groups,
    variables: variables.map((variable) => ({ ...variable, spelling: spellings.get(variable.name) })),
    outcome: variables.findIndex(({ role }) => role === "outcome"),
    isOutcomeColumn: hasColumn(measured.table, outcome.name),
    columns,
    individuals,
    units: isClustered ? readClusters(table, cluster) : individuals,
    isClustered: isClustered || individuals.count < rows.length,
    passFail: outcome.passFail,
    notes: [
      ...notes,
      ...noteGaps(kept),
      ...noteIf(individuals.count < rows.length, "copied-students", copied),
    ],
  };
}

/** Completed copies of the cohort's columns: as they are, and within the groups in which every behavior varies. */
export function completeColumns({ columns, variables, groups }: Cohort, progress: ProgressOptions) {
  const varying = variables.filter(({ role }) => role === "behavior" || role === "outcome");
  const shared = groups.filter((group) =>
    varying.every(({ values }) => values.every((column) => variesWithin(column, group))),
  );
  const within = createWithin(shared);
  const centered = columns.map((values) =>
    within(values).some((value) => Math.abs(value) > 0) ? within(values) : values,
  );
  const imputations = imputeColumns(centered, DECIDING_SEED, progress);
  const groupMeans = columns.map((values, j) => {
    const means = values.map((value, row) => value - centered[j][row]);
    return centered[j] === values || !hasMissing(values) ? undefined : fillByGroup(means, shared);
  });
  const gaps = columns.map((values) => rowsWhere(values.length, (row) => Number.isNaN(values[row])));
  const restore = (copy: Columns) =>
    copy.map((values, j) => {
      if (gaps[j].length === 0) return columns[j];
      const restored = columns[j].slice();
      for (const row of gaps[j]) restored[row] = values[row] + (groupMeans[j]?.[row] ?? 0);
      return restored;
    });
  return {
    imputations: shared.length > 0 ? imputations.map(restore) : imputations,
    centered: { imputations, absorbed: countAbsorbed(shared) },
  };
}
