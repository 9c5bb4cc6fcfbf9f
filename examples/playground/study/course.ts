// The files as one course: the students who are studied, their marks and their events.
import { type AnalyzeOptions, type Cell, describeFormula, standardVariables, type Table } from "@ilp/causal";
import { explain, named } from "./explain.ts";
import { addGradebook } from "./gradebook.ts";
import { findName, inferLayout, isLong, listCourseColumns, type Tables } from "./layout.ts";
import {
  type Filter,
  fieldOf,
  type Layout,
  Mistake,
  numberIn,
  type Problem,
  type Question,
  split,
} from "./question.ts";
import {
  type ColumnFacts,
  columnOf,
  countLabels,
  describeColumn,
  isBlank,
  keepRows,
  keyReader,
  keysOf,
  rangeOf,
  spellColumn,
  withColumn,
  withoutColumns,
} from "./tables.ts";

const DAY = 864e5;
/** A spreadsheet's number for 1 January 1970. */
const SERIAL_EPOCH = 25_569;
const MOST_KINDS = 40;

export interface Behavior {
  readonly name: string;
  readonly formula: string;
  /** The formula in plain words. */
  readonly description: string;
  readonly isOwn: boolean;
}

/** What the form shows of the files. It is small, and holds no row. */
export interface Survey {
  readonly layout: Layout;
  readonly rosterRows: number;
  /** Of the students who are studied. */
  readonly rows: number;
  readonly rosterColumns: readonly string[];
  readonly courseColumns: readonly string[];
  /** Each counts the students whom the other filters leave. */
  readonly filters: readonly ColumnFacts[];
  /** The roster's and the gradebook's, over the students who are studied. */
  readonly columns: readonly ColumnFacts[];
  /** The columns of marks whose times the gradebook gives. */
  readonly timedMarks: readonly string[];
  readonly behaviors: readonly Behavior[];
  readonly log?: {
    readonly columns: readonly string[];
    readonly numbers: readonly string[];
    /** In days of the course, or else milliseconds. */
    readonly span: readonly [number, number] | null;
    readonly hasBlanks: boolean;
    /** The kinds of event that a behavior could count. */
    readonly kinds: readonly { readonly column: string; readonly value: string; readonly formula: string }[];
  };
  readonly gradebook?: {
    readonly columns: readonly string[];
    readonly isLong: boolean;
    readonly strangers?: number;
  };
  /** What stands in the way of any study of these files. */
  readonly problem?: Problem;
}

export interface Course {
  readonly survey: Survey;
  readonly students: Table;
  readonly markTimes: ReadonlyMap<string, readonly Cell[]>;
  /** The log and the key, as `analyze` takes them. */
  readonly reading: Reading;
}

type Reading = Pick<
  AnalyzeOptions,
  "student" | "time" | "timeUnit" | "zone" | "start" | "cutoff" | "missing"
> & { readonly events?: Table };

/** The label under which blank cells are ticked. */
export const BLANK = "(blank)";

/** Numbers are chosen by their range, unless they are few. */
export const isTicked = ({ kind, distinct, values }: ColumnFacts) =>
  values !== null && (kind === "labels" || (kind === "numbers" && distinct <= 12));

/** A filter that says nothing yet keeps everyone. */
function createTest(
  roster: Table,
  name: string,
  { values = [], least, most }: Filter,
): (row: number) => boolean {
  const [column, labelAt] = [columnOf(roster, name), keyReader(roster, [name])];
  const present = values.filter((value) => value === BLANK || countLabels(roster, name).has(value));
  if (present.length > 0) return (row) => present.includes(labelAt(row) || BLANK);
  if ("codes" in column || !(least || most)) return () => true;
  const isDate = column.type === "time";
  const from = least ? (isDate ? Date.parse(least) : Number(least)) : -Infinity;
  const to = most ? (isDate ? Date.parse(most) + DAY - 1 : Number(most)) : Infinity;
  return (row) => column.values[row] >= from && column.values[row] <= to;
}

function chooseStudents(roster: Table, { courses }: Layout, { filters }: Question) {
  const mixed = courses.filter((name) => countLabels(roster, name).size > 1);
  const names = [...new Set([...mixed, ...filters.keys()])].filter((name) => roster.names.includes(name));
  const tests = names.map((name) => createTest(roster, name, filters.get(name) ?? {}));
  const keepBut = (skipped?: number) =>
    keepRows(roster, (row) => tests.every((test, index) => index === skipped || test(row)));
  const facts = names.map((name, index): ColumnFacts => {
    const [whole, rest] = [describeColumn(roster, name), keepBut(index)];
    const counts = rest.rows > 0 ? countLabels(rest, name) : new Map();
    const values = whole.values?.map(([value]) => [value, counts.get(value) ?? 0] as const) ?? null;
    const blanks = rest.rows - [...counts.values()].reduce((total, count) => total + count, 0);
    return { ...whole, values: values && whole.missing > 0 ? [...values, [BLANK, blanks]] : values };
  });
  return { students: names.length > 0 ? keepBut() : roster, filters: facts };
}

/** The rows of a log or gradebook that are of the students' courses, by the columns that it has. */
function keepCourses(table: Table, students: Table, courses: readonly string[]): Table {
  const shared = courses.filter((name) => findName(table, name));
  if (shared.length === 0) return table;
  const studied = keysOf(students, shared);
  const keyAt = keyReader(
    table,
    shared.map((name) => findName(table, name) ?? name),
  );
  return keepRows(table, (row) => studied.has(keyAt(row)));
}

export function fromSerialDates(table: Table, name: string): Table {
  const column = columnOf(table, name);
  if (column.type !== "number") return table;
  const values = column.values.map((days) => 1000 * Math.round(((days - SERIAL_EPOCH) * DAY) / 1000));
  return withColumn(table, name, { type: "time", values, wallClock: new Uint8Array(table.rows).fill(1) });
}

/** A typed time as the log counts it: a day of the course, or a date. */
export function readTime(field: string, text: string | undefined, { timeUnit }: Layout) {
  if (!text?.trim()) return undefined;
  if (Number.isFinite(numberIn(text)) === (timeUnit === "days"))
    return timeUnit === "days" ? Number(text) : text;
  // The field now takes the other kind, and shows nothing of what was typed.
  if (field === "start" || field === "cutoff") return undefined;
  throw new Mistake(
    field,
    `Give ${timeUnit === "days" ? "a day of the course" : "a date"}, as the log does.`,
  );
}

/** The studied students' events, under the roster's names for the key. */
function readLog(log: Table, roster: Table, students: Table, layout: Layout, question: Question): Reading {
  const { student, logStudent, courses, time, timeUnit } = layout;
  if (!student || !logStudent)
    throw new Mistake(
      student ? "logStudent" : "student",
      "Choose the columns by which the roster and the log name students.",
    );
  if (time && !timeUnit)
    throw new Mistake("timeUnit", `"${time}" holds numbers. Say what they are under ${named("timeUnit")}.`);
  const lacking = courses.find((name) => !findName(log, name));
  if (lacking)
    throw new Mistake(
      "courses",
      `The log has no column "${lacking}", so its events cannot be told apart by it. Untick it.`,
    );
  const key = [...courses, student];
  const theirs = [...courses.map((name) => findName(log, name)), logStudent];
  // A column "time" that was not chosen would be read as the time all the same.
  const unwanted = [findName(log, student), time ? undefined : findName(log, "time")];
  let events = withoutColumns(
    log,
    log.names.filter((name) => unwanted.includes(name) && !theirs.includes(name)),
  );
  events = { ...events, names: events.names.map((name) => key[theirs.indexOf(name)] ?? name) };
  events = keepCourses(events, students, courses);
  if (students.rows < roster.rows) {
    const [listed, studied, keyAt] = [keysOf(roster, key), keysOf(students, key), keyReader(events, key)];
    events = keepRows(events, (row) => studied.has(keyAt(row)) || !listed.has(keyAt(row)));
  }
  if (events.rows === 0) throw new Mistake("log", "The log has no event of the students who are studied.");
  const isEpoch = timeUnit === "seconds" || timeUnit === "milliseconds";
  return {
    student: courses.length > 0 ? key : student,
    events: timeUnit === "serial" ? fromSerialDates(events, time) : events,
    time: time || undefined,
    timeUnit: timeUnit === "days" || isEpoch ? timeUnit : undefined,
    zone: (time && timeUnit !== "days" && question.zone?.trim()) || undefined,
    start: time ? readTime("start", question.start, layout) : undefined,
    cutoff: time ? readTime("cutoff", question.cutoff, layout) : undefined,
    missing: question.dropsBlanks ? "drop" : undefined,
  };
}

function describeLog(log: Table, events: Table, layout: Layout): Survey["log"] {
  const { student, logStudent, courses, time, timeUnit } = layout;
  const roles = [student, logStudent, time, ...courses];
  const scale = timeUnit === "seconds" ? 1000 : 1;
  const range = time ? rangeOf(columnOf(events, time)) : null;
  const needed = [logStudent, time].filter(Boolean).map((name) => columnOf(log, name));
  let hasBlanks = false;
  for (let row = 0; row < log.rows; row++) hasBlanks ||= needed.some((column) => isBlank(column, row));
  const kinds = events.names
    .filter((name) => !roles.includes(name) && columnOf(events, name).type === "category")
    .flatMap((name) => {
      const counts = [...countLabels(events, name)].sort(([, a], [, b]) => b - a);
      return counts.slice(0, counts.length > 1 ? MOST_KINDS : 0).map(([value]) => ({
        column: name,
        value,
        formula: `count(${spellColumn(name)} == ${JSON.stringify(value)})`,
      }));
    });
  return {
    columns: log.names,
    numbers: log.names.filter((name) => !roles.includes(name) && columnOf(log, name).type === "number"),
    span: range && [range[0] * scale, range[1] * scale],
    hasBlanks,
    kinds,
  };
}

function readOwnBehaviors(text: string | undefined): Behavior[] {
  const behaviors: Behavior[] = [];
  for (const line of split(text, "\n")) {
    const [, name, formula] = /^([^=()]+?)\s*=(?!=)\s*(.+)$/.exec(line) ?? [];
    if (!name)
      throw new Mistake("formulas", `Write each behavior as name = formula. This line is not: ${line}`);
    if (behaviors.some((other) => other.name === name))
      throw new Mistake("formulas", `Two behaviors are named "${name}". Rename one.`);
    behaviors.push({ name, formula, description: describeFormula(formula), isOwn: true });
  }
  return behaviors;
}

/** Does every step that it can, so that the form can show what is known while one field is wrong. */
export function assembleCourse(tables: Tables, question: Question): Course {
  const { roster, log, gradebook } = tables;
  let problem: Problem | undefined;
  function attempt<T>(field: string, step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      problem ??= explain(error, field, field === "gradebook" ? field : "log");
    }
  }
  const layout = inferLayout(tables, question.layout);
  const { student, courses } = layout;
  const chosen = chooseStudents(roster, layout, question);
  if (chosen.students.rows === 0)
    problem = {
      field: fieldOf("filter", chosen.filters[0].name),
      message: "No student meets all of these conditions.",
    };
  const studied = chosen.students.rows > 0 ? chosen.students : roster;
  const marked =
    gradebook &&
    attempt("gradebook", () =>
      addGradebook(studied, gradebook, layout, (book) => keepCourses(book, studied, courses)),
    );
  const { students, markTimes } = marked ?? { students: studied, markTimes: new Map() };

  const fromLog = log && attempt("log", () => readLog(log, roster, students, layout, question));
  const reading = fromLog ?? { student: student ? [...courses, student] : undefined };
  const { events, ...options } = reading;
  const own = (log && attempt("formulas", () => readOwnBehaviors(question.formulas))) ?? [];
  const standard =
    events &&
    !question.skipsStandard &&
    attempt("log", () => standardVariables(events, { ...options, roster: students }));
  const behaviors = Object.entries(standard || {})
    .filter(([name, formula]) => own.every((other) => other.name !== name && other.formula !== formula))
    .map(([name, formula]) => ({ name, formula, description: describeFormula(formula), isOwn: false }));

  const survey: Survey = {
    layout,
    rosterRows: roster.rows,
    rows: chosen.students.rows,
    rosterColumns: roster.names,
    courseColumns: [...new Set([...courses, ...listCourseColumns(roster, student)])],
    filters: chosen.filters,
    columns: students.names.map((name) => describeColumn(students, name)),
    timedMarks: [...markTimes.keys()],
    behaviors: [...behaviors, ...own],
    log: log && describeLog(log, events ?? log, layout),
    gradebook: gradebook && {
      columns: gradebook.names,
      isLong: isLong(gradebook, layout),
      strangers: marked?.strangers,
    },
    problem,
  };
  return { survey, students, markTimes, reading };
}
