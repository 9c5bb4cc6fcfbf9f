// A gradebook of either shape as more columns of the roster, so that any mark can be given a role, or be the outcome.
import { type Cell, column, createTable, joinTables, type Table } from "@ilp/causal";
import { atField, named } from "./explain.ts";
import { findName, isLong } from "./layout.ts";
import { type Layout, Mistake } from "./question.ts";
import {
  columnOf,
  compareLabels,
  freeName,
  isBlank,
  keyReader,
  keysOf,
  labelsOf,
  withoutColumns,
} from "./tables.ts";

/** A study takes no more variables. */
const MOST_ASSESSMENTS = 400;

export interface Marked {
  readonly students: Table;
  /** By column: the time of each student's mark, where the gradebook gives it. */
  readonly markTimes: ReadonlyMap<string, readonly Cell[]>;
  /** The gradebook's ids that match none of the students. */
  readonly strangers?: number;
}

const timeName = (name: string) => `time of ${name}`;

/** A row per student, and a column of marks and one of times for each piece of work. Of several marks, the last counts. */
function widen(book: Table, key: readonly string[], { assessment, mark, markTime }: Layout) {
  for (const [field, name] of [
    ["assessment", assessment],
    ["mark", mark],
  ] as const)
    if (!name)
      throw new Mistake(field, `The gradebook has a row per mark. Choose its column for ${named(field)}.`);
  if (columnOf(book, mark).type !== "number") throw new Mistake("mark", `"${mark}" does not hold numbers.`);
  const [marks, times] = [column(book, mark), markTime ? column(book, markTime) : []];
  const clock = markTime ? columnOf(book, markTime) : undefined;
  const instantAt = (row: number) => (clock && "values" in clock && clock.values[row]) || 0;
  const [keyAt, workAt] = [keyReader(book, key), keyReader(book, [assessment])];
  const rows = [...marks.keys()]
    .filter(
      (row) => marks[row] !== null && workAt(row) && !key.some((name) => isBlank(columnOf(book, name), row)),
    )
    .sort((a, b) => instantAt(a) - instantAt(b) || Number(marks[a]) - Number(marks[b]));
  if (rows.length === 0)
    throw new Mistake("mark", `No row of the gradebook has a student, a "${assessment}" and a "${mark}".`);
  const anyRowOf = new Map(rows.map((row) => [keyAt(row), row]));
  const lastRows = new Map<string, Map<string, number>>();
  for (const row of rows)
    lastRows.set(workAt(row), (lastRows.get(workAt(row)) ?? new Map()).set(keyAt(row), row));
  if (lastRows.size > MOST_ASSESSMENTS)
    throw new Mistake(
      "assessment",
      `"${assessment}" has ${lastRows.size} different values, so it names no pieces of work.`,
    );
  const ids = key.map((name) => {
    const { codes, levels } = labelsOf(book, name);
    return [name, [...anyRowOf.values()].map((row) => levels[codes[row]])];
  });
  const works = [...lastRows.keys()].sort(compareLabels);
  const spread = (work: string, cells: readonly Cell[]) =>
    [...anyRowOf.keys()].map((id) => cells[lastRows.get(work)?.get(id) ?? -1] ?? null);
  const table = createTable(
    Object.fromEntries([
      ...ids,
      ...works.map((work) => [work, spread(work, marks)]),
      ...(markTime ? works.map((work) => [timeName(work), spread(work, times)]) : []),
    ]),
    { types: Object.fromEntries(key.map((name) => [name, "text"])) },
  );
  return { table, timed: markTime ? works : [] };
}

/** @param narrow - Keeps the gradebook's rows of the courses that are studied. */
export function addGradebook(
  students: Table,
  gradebook: Table,
  layout: Layout,
  narrow: (table: Table) => Table,
): Marked {
  const { gradebookStudent, gradebookMatch } = layout;
  if (!gradebookStudent || !gradebookMatch)
    throw new Mistake(
      "gradebookStudent",
      "Choose the columns by which the gradebook and the roster name students.",
    );
  const courses = layout.courses.filter((name) => findName(gradebook, name));
  const on = [...courses, gradebookMatch];
  const otherOn = [...courses.map((name) => findName(gradebook, name) ?? name), gradebookStudent];
  if (courses.length < layout.courses.length && keysOf(students, on).size < students.rows)
    throw new Mistake(
      "filters",
      "Some students are in several of these courses, and the gradebook does not say which a mark is of. Study one course.",
    );
  const book = narrow(gradebook);
  if (book.rows === 0)
    throw new Mistake("gradebook", "The gradebook has no row of the courses that are studied.");
  const { table, timed } = isLong(gradebook, layout)
    ? widen(book, otherOn, layout)
    : { table: book, timed: [] };
  const rename = (name: string) =>
    findName(students, name) && !otherOn.includes(name)
      ? freeName(`${name} in the gradebook`, students)
      : name;
  const renamed = { ...table, names: table.names.map(rename) };
  const joined = atField(
    "gradebookStudent",
    () => joinTables(students, renamed, { on, otherOn }),
    "gradebook",
  );
  return {
    students: withoutColumns(
      joined,
      timed.map((work) => rename(timeName(work))),
    ),
    strangers: joined.notes?.find(({ code }) => code === "unmatched-ids")?.students?.length,
    markTimes: new Map(timed.map((work) => [rename(work), column(joined, rename(timeName(work)))])),
  };
}
