// How the files fit together, as far as they show it themselves. A choice of the user's always comes first.
import type { Table } from "@ilp/causal";
import type { Clock, Layout } from "./question.ts";
import { columnOf, countLabels, isBlank, keyReader, keysOf, rangeOf } from "./tables.ts";

export interface Tables {
  readonly roster: Table;
  readonly log?: Table;
  readonly gradebook?: Table;
}

const ID_NAME = /student|learner|user|pupil|^id$|[\s_.-]id$|^id[\s_.-]|matri[ck]|e-?mail|login/i;
const COURSE_NAME = /course|module|term|semester|presentation|year|cohort|session|offering|run$/i;
const TIME_NAME = /time|date|day|when|created|submitted|zeit|datum|fecha/i;
const MARK_NAME = /mark|score|grade|points|result/i;
const WORK_NAME = /assess|assign|quiz|test|item|task|title|work|activity/i;

/** Of the ids of the file with fewer, this share must be in the other. */
const LEAST_OVERLAP = 0.3;

/** The name with the highest score above 0. Ties go by the alphabet, so that the order of columns has no say. */
function best(names: readonly string[], score: (name: string) => number): string {
  const scored = names.toSorted().map((name) => ({ name, score: score(name) }));
  return scored.reduce((a, b) => (b.score > a.score ? b : a), { name: "", score: 0 }).name;
}

const nameScore = (name: string, pattern: RegExp, exact: string) =>
  Number(pattern.test(name)) + Number(name.toLowerCase() === exact);

/** The name in `table` that differs from `name` by case at most, as the library matches names. */
export const findName = (table: Table, name: string) =>
  table.names.find((other) => other.toLowerCase() === name.toLowerCase());

function mayHoldIds(table: Table, name: string): boolean {
  const column = columnOf(table, name);
  if ("codes" in column) return true;
  return column.type === "number" && !column.values.some((value) => Math.abs(value % 1) > 0);
}

function hasBlanks(table: Table, name: string): boolean {
  const column = columnOf(table, name);
  for (let row = 0; row < table.rows; row++) if (isBlank(column, row)) return true;
  return false;
}

/** The roster's columns that may name students: those whose values all differ, or that are named like ids. */
const listIdColumns = (roster: Table) =>
  roster.names.filter((name) => {
    if (!mayHoldIds(roster, name)) return false;
    const { size } = countLabels(roster, name);
    if (ID_NAME.test(name)) return size > roster.rows / 20;
    return size === roster.rows || ("codes" in columnOf(roster, name) && size > roster.rows / 4);
  });

/** The column of each table that share the most ids. */
function matchIds(roster: Table, own: readonly string[], other: Table, theirs: readonly string[]) {
  const listed = own.map((name) => [name, countLabels(roster, name)] as const);
  let found = { own: "", theirs: "", score: 0 };
  for (const name of theirs.filter((name) => mayHoldIds(other, name)).toSorted()) {
    const ids = countLabels(other, name);
    for (const [ownName, ownIds] of listed) {
      const shared = [...ownIds.keys()].filter((id) => ids.has(id)).length;
      if (shared < LEAST_OVERLAP * Math.min(ids.size, ownIds.size)) continue;
      // Small whole numbers overlap by chance, so names count too.
      const names = Number(ID_NAME.test(name)) + nameScore(ownName, ID_NAME, name.toLowerCase());
      const score = (shared / (ids.size + ownIds.size - shared)) * (1 + names) ** 2;
      if (score > found.score) found = { own: ownName, theirs: name, score };
    }
  }
  return found;
}

/** The share of the events of known students whose value in a column is that of one of their rows. */
function agreement(roster: Table, log: Table, ids: readonly [string, string], name: string): number {
  const [students, pairs] = [keysOf(roster, [ids[0]]), keysOf(roster, [ids[0], name])];
  const [studentAt, pairAt] = [
    keyReader(log, [ids[1]]),
    keyReader(log, [ids[1], findName(log, name) ?? name]),
  ];
  let [known, agreeing] = [0, 0];
  for (let row = 0; row < log.rows; row++) {
    known += Number(students.has(studentAt(row)));
    agreeing += Number(pairs.has(pairAt(row)));
  }
  return agreeing / known;
}

/** The columns that could tell courses or terms apart. */
export const listCourseColumns = (roster: Table, student: string) =>
  roster.names.filter(
    (name) =>
      name !== student &&
      mayHoldIds(roster, name) &&
      !hasBlanks(roster, name) &&
      countLabels(roster, name).size <= Math.max(1, roster.rows / 10),
  );

/** Those that the log shares with the roster or, if students recur, those named like a course or a term. */
function inferCourses({ roster, log }: Tables, student: string, logStudent: string): string[] {
  if (!student) return [];
  const recurs = keysOf(roster, [student]).size < roster.rows;
  return listCourseColumns(roster, student).filter((name) => {
    const mayBeCourse = recurs || COURSE_NAME.test(name);
    if (!log || !logStudent) return recurs && COURSE_NAME.test(name);
    if (!findName(log, name)) return false;
    const share = agreement(roster, log, [student, logStudent], name);
    return mayBeCourse ? share > 0.1 : share >= 0.5 && share < 1;
  });
}

function inferTime(table: Table, taken: readonly string[]): string {
  const score = (name: string) => {
    const { type } = columnOf(table, name);
    const byName = nameScore(name, TIME_NAME, "time");
    return type === "time" ? 3 + byName : type === "number" ? byName : 0;
  };
  return best(
    table.names.filter((name) => !taken.includes(name)),
    score,
  );
}

/** Each unit puts a course's times in a range of its own. Only small numbers may as well be weeks or hours. */
function inferClock(log: Table, time: string): Clock | "" {
  const column = columnOf(log, time);
  if (column.type !== "number") return "dates";
  const most = rangeOf(column)?.[1] ?? 0;
  if (most < 2000) return /week|hour|minute|second|month/i.test(time) ? "" : "days";
  if (most > 30_000 && most < 70_000) return /second|minute/i.test(time) ? "" : "serial";
  if (most > 6e8 && most < 5e9) return "seconds";
  return most > 6e11 && most < 5e12 ? "milliseconds" : "";
}

/** Whether a gradebook has a row per mark, and not per student. */
export function isLong(
  gradebook: Table,
  { gradebookStudent, courses }: Pick<Layout, "gradebookStudent" | "courses">,
) {
  if (!gradebookStudent) return false;
  const key = [gradebookStudent, ...courses.flatMap((name) => findName(gradebook, name) ?? [])];
  return keysOf(gradebook, key).size < gradebook.rows / 1.5;
}

/** A choice, unless it names a column that the table lacks. */
const chosenIn = (table: Table | undefined, name: string | undefined) =>
  name === "" || (name !== undefined && table?.names.includes(name)) ? name : undefined;

function inferMarks(gradebook: Table, taken: readonly string[], chosen: Partial<Layout>) {
  const markTime = chosenIn(gradebook, chosen.markTime) ?? inferTime(gradebook, taken);
  const free = gradebook.names.filter((name) => ![...taken, markTime].includes(name));
  const numbers = free.filter((name) => columnOf(gradebook, name).type === "number");
  const only = (names: readonly string[]) => (names.length === 1 ? names[0] : "");
  const mayBeMark = (name: string) => !ID_NAME.test(name) && !/possible|max|out of|weight/i.test(name);
  const mark =
    chosenIn(gradebook, chosen.mark) ??
    (best(numbers.filter(mayBeMark), (name) => nameScore(name, MARK_NAME, "mark")) || only(numbers));
  const others = free.filter((name) => name !== mark);
  const assessment =
    chosenIn(gradebook, chosen.assessment) ??
    (best(others, (name) => nameScore(name, WORK_NAME, "assessment")) || only(others));
  return { assessment, mark, markTime };
}

export function inferLayout(tables: Tables, chosen: Partial<Layout>): Layout {
  const { roster, log, gradebook } = tables;
  const idColumns = listIdColumns(roster);
  const matchWith = (other: Table, own: string | undefined, theirs: string | undefined) =>
    matchIds(roster, own ? [own] : idColumns, other, theirs ? [theirs] : other.names);
  const byName = (table: Table, names: readonly string[]) =>
    best(names, (name) => nameScore(name, ID_NAME, "student") * (hasBlanks(table, name) ? 0.1 : 1));

  const [ownId, logId] = [chosenIn(roster, chosen.student), chosenIn(log, chosen.logStudent)];
  const inLog = log && matchWith(log, ownId, logId);
  const student = ownId ?? (inLog?.own || byName(roster, idColumns));
  const logStudent = logId ?? (log ? inLog?.theirs || byName(log, log.names) : "");
  const courses =
    chosen.courses?.filter((name) => name !== student && roster.names.includes(name)) ??
    inferCourses(tables, student, logStudent);

  const time = chosenIn(log, chosen.time) ?? (log ? inferTime(log, [logStudent, ...courses]) : "");
  const hasNumbers = log && time && columnOf(log, time).type === "number";
  const timeUnit = log && time ? (hasNumbers && chosen.timeUnit) || inferClock(log, time) : "";
  const logMarks = log?.names.filter((name) => columnOf(log, name).type === "number" && MARK_NAME.test(name));

  const [matchId, bookId] = [
    chosenIn(roster, chosen.gradebookMatch),
    chosenIn(gradebook, chosen.gradebookStudent),
  ];
  const inBook = gradebook && matchWith(gradebook, matchId, bookId);
  const gradebookStudent = bookId ?? (gradebook ? inBook?.theirs || byName(gradebook, gradebook.names) : "");
  const taken = [
    gradebookStudent,
    ...courses.flatMap((name) => (gradebook && findName(gradebook, name)) ?? []),
  ];
  return {
    student,
    courses,
    logStudent,
    time,
    timeUnit,
    markColumn: chosenIn(log, chosen.markColumn) ?? (logMarks?.length === 1 ? logMarks[0] : ""),
    gradebookStudent,
    gradebookMatch: matchId ?? (gradebook ? inBook?.own || student : ""),
    ...(gradebook && isLong(gradebook, { gradebookStudent, courses })
      ? inferMarks(gradebook, taken, chosen)
      : { assessment: "", mark: "", markTime: "" }),
  };
}
