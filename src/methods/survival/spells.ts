// A row for each week in which a student was enrolled, holding only what was known when that week began.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import type { Note, NoteCode } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress, reportRow } from "../../core/progress.ts";
import { anInput, anObject, aText, optional, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { checkFormula } from "../../data/formula/check.ts";
import { columnsRead } from "../../data/formula/inspect.ts";
import {
  isPerStudent,
  type KeyedLogOptions,
  keyedLogFields,
  type NamedFormula,
  parseVariables,
  WEEK,
} from "../../data/formula/options.ts";
import { type Expression, inVariable } from "../../data/formula/tree.ts";
import { makeTable, numberColumn, takeRows, withColumns } from "../../data/table/build.ts";
import { readIds } from "../../data/table/keys.ts";
import { codeOf } from "../../data/table/labels.ts";
import type { Column, Data, Key, Table } from "../../data/table/types.ts";
import { DAY } from "../../data/time/iso.ts";
import { isZeroOne } from "../../model/frame.ts";
import { groupRows, rowsWhere } from "../../numeric/grouping.ts";
import { extent } from "../../numeric/summary.ts";
import { countWords } from "../../view/privacy.ts";
import { constructOnLog } from "../variables/construct.ts";
import { evaluateFormulas, toColumn } from "../variables/evaluate.ts";
import { readTimes } from "../variables/log/clock.ts";
import { type OpenLog, openLog } from "../variables/log/open.ts";
import { calendarOf, wholeWeeks } from "../variables/log/timeline.ts";

export interface SpellOptions extends KeyedLogOptions, ProgressOptions {
  /** A row per student. Its columns are kept, but for `left`. */
  readonly roster: Data;
  /** The roster column that says when a student left, in the log's time; missing if they never did. */
  readonly left: string;
  /** A roster column that says when a student joined. They have no row for the weeks before. */
  readonly entered?: string;
  /** Formulas over the events of the week before, as `constructVariables` gives them with `per: "week"`. */
  readonly variables?: Readonly<Record<string, string>>;
  /** Formulas over all earlier events, as `constructVariables` gives them with the week's start as its cutoff. */
  readonly soFar?: Readonly<Record<string, string>>;
}

export interface SpellTable extends Table {
  /** The options that `survivalCurves` and `fitCox` need for this table. */
  readonly roles: {
    readonly start: "fromWeek";
    readonly time: "week";
    readonly event: "leaves";
    readonly student: Key;
  };
  readonly notes: readonly Note[];
}

export const spellOptionFields = () => ({
  roster: anInput(),
  left: aText(),
  entered: optional(aText()),
  variables: optional(anObject()),
  soFar: optional(anObject()),
  ...keyedLogFields(),
  ...progressFields(),
});

/** Each array has an entry per student. Weeks are numbered from 1. */
export interface Enrollment {
  readonly log: OpenLog;
  /** The start, and then times in weeks since it: -Infinity if a student was always there, Infinity if they never left. */
  readonly start: Float64Array;
  readonly entered: Float64Array;
  readonly left: Float64Array;
  readonly cutoff: Float64Array;
  /** The last whole week before the cutoff. */
  readonly lastWeek: Float64Array;
}

export const weekOf = (weeks: number): number => Math.floor(weeks) + 1;

const learnsFromAll = (node: Expression): boolean =>
  node.node === "call" &&
  (node.name === "bin" ||
    (node.name === "standardize" && node.args.length === 1) ||
    node.args.some(learnsFromAll));

/** Refuses the ways in which a formula could know the future. */
function checkNoForesight(
  formulas: readonly NamedFormula[],
  log: OpenLog,
  { left, cutoff }: SpellOptions,
): void {
  const isLeft = (name: string) => (log.roster.find(name) ?? name) === (log.roster.find(left) ?? left);
  if (isPerStudent(cutoff) && isLeft(cutoff.column)) {
    throw new CausalError(
      "invalid-option",
      `A cutoff at ${quote(left)} would hide the week in which a student leaves. Give the end of the course as cutoff.`,
    );
  }
  for (const { name, formula } of formulas) {
    const problem = columnsRead(formula).some(isLeft)
      ? `reads ${quote(left)}, which is what is to be predicted. Leave it out`
      : learnsFromAll(formula) &&
        "would learn its scale from later weeks too. Write the settings out, or use standardize() in the model's formula";
    if (problem) throw new CausalError("invalid-formula", `The variable ${quote(name)} ${problem}.`);
  }
}

function checkHoldsTimes(column: Column, name: string): void {
  if (column.type !== "boolean" && !(column.type === "number" && isZeroOne(column.values))) return;
  throw new CausalError(
    "wrong-type",
    `Column ${quote(name)} says whether, but not when. Give a column of times, which is empty for the other students.`,
  );
}

/** @param hasLeft - False for a roster that lists only those who are enrolled, and so has no such column. */
export function readEnrollment(events: Data, options: SpellOptions, hasLeft = true): Enrollment {
  // Naming the column of times makes a log without it an error.
  const log = openLog(events, options.roster, { ...options, time: options.time ?? "time" }, options);
  reportProgress(options, "enrollment", 0, 1);
  const calendar = calendarOf(log.clock, log.clock);
  const [start, cutoff, zone] = [calendar.start(), calendar.cutoff(), calendar.zone()];
  const weeksAt = (name: string | undefined, otherwise: number) => {
    if (name === undefined) return start.map(() => otherwise);
    const { values, scale } = readTimes(log.roster, name, options.timeUnit, zone);
    return start.map((origin, row) => {
      const instant = values[row] * scale;
      return Number.isNaN(instant) ? otherwise : (zone.toWallClock(instant) - origin) / WEEK;
    });
  };
  if (hasLeft) {
    if (options.timeUnit === "days") log.roster.holdsDays(options.left);
    checkHoldsTimes(log.roster.read(options.left), options.left);
  }
  const [entered, left] = [
    weeksAt(options.entered, -Infinity),
    weeksAt(hasLeft ? options.left : undefined, Infinity),
  ];
  const reversed = left.findIndex((time, row) => time < entered[row]);
  if (reversed >= 0) {
    throw new CausalError(
      "invalid-value",
      `In row ${reversed + 1} of the roster, ${quote(options.left)} comes before ${quote(options.entered)}. Correct it, or leave that student out.`,
    );
  }
  return {
    log,
    start,
    entered,
    left,
    cutoff: cutoff.map((reading, row) => (reading - start[row]) / WEEK),
    lastWeek: cutoff.map((reading, row) => wholeWeeks(start[row], reading)),
  };
}

/** Each formula over all that came before each row's week. */
function evaluateSoFar(
  { log, start }: Enrollment,
  formulas: readonly NamedFormula[],
  { studentOf, weeks }: { readonly studentOf: Int32Array; readonly weeks: Int32Array },
  progress: ProgressOptions,
): Column[] {
  if (formulas.length === 0) return [];
  const checked = formulas.map(({ name, formula }) => inVariable(name, () => checkFormula(formula, log)));
  const columns = checked.map(() => ({
    values: new Float64Array(weeks.length),
    codes: new Map<string, number>(),
  }));
  const last = extent(weeks)[1];
  const { starts, rows } = groupRows(weeks, last + 1);
  for (let week = 1; week <= last; week++) {
    reportProgress(progress, "weeks", week - 1, last);
    const own = rows.subarray(starts[week], starts[week + 1]);
    if (own.length === 0) continue;
    const cutoff = start.map((origin) => log.clock.calendarZone().toInstant(origin + (week - 1) * WEEK));
    const results = evaluateFormulas(log.during({ start: log.clock.start, cutoff }), checked);
    for (const [j, { values, levels }] of results.entries()) {
      for (const row of own) {
        const value = values[studentOf[row]];
        columns[j].values[row] = levels && value >= 0 ? codeOf(columns[j].codes, levels[value]) : value;
      }
    }
  }
  return columns.map(({ values, codes }, j) =>
    toColumn({ values, levels: [...codes.keys()] }, checked[j].type),
  );
}

export interface Weeks {
  readonly table: Table;
  /** Each row's position in the roster, and its week. */
  readonly studentOf: Int32Array;
  readonly weeks: Int32Array;
  readonly notes: Note[];
}

/** A row for each student's weeks from `first` to `last`. */
export function buildWeeks(
  enrollment: Enrollment,
  first: Float64Array,
  last: Float64Array,
  options: SpellOptions,
): Weeks {
  const { log, start } = enrollment;
  const { variables = {} } = options;
  const [lagged, soFar] = [
    parseVariables("variables", variables),
    parseVariables("soFar", options.soFar ?? {}),
  ];
  checkNoForesight([...lagged, ...soFar], log, options);
  const added = ["week", "fromWeek", "leaves", ...[...lagged, ...soFar].map(({ name }) => name)];
  checkDistinct(
    [...log.roster.names(), ...added],
    "the columns of the roster, of the spells and of the variables",
  );

  // With the clock set back a week, the row that is numbered w holds the events of week w - 1.
  const zone = log.clock.calendarZone();
  const period = {
    start: start.map((origin) => zone.toInstant(origin - WEEK)),
    // The extra day is in no whole week. It keeps a change of clocks from costing one.
    cutoff: start.map((origin, row) => zone.toInstant(origin + (last[row] - 1) * WEEK + DAY)),
  };
  const shifted = { ...log, ...log.during(period), clock: { ...log.clock, ...period } };
  reportProgress(options, "spells", 0, last.length);
  const weekly = constructOnLog(shifted, { variables, per: "week" });
  const [kept, studentOf, weeks]: number[][] = [[], [], []];
  for (let student = 0, row = 0; student < last.length; student++) {
    reportRow(options, "spells", student, last.length);
    for (let week = 1; week <= last[student]; week++, row++) {
      if (week < first[student]) continue;
      kept.push(row);
      studentOf.push(student);
      weeks.push(week);
    }
  }
  const rows = { studentOf: Int32Array.from(studentOf), weeks: Int32Array.from(weeks) };
  reportProgress(options, "spells", last.length, last.length);
  const gone = weekly.names.indexOf(log.roster.find(options.left) ?? "");
  const known = makeTable(
    weekly.names.filter((_, j) => j !== gone),
    weekly.columns.filter((_, j) => j !== gone),
  );
  const table = withColumns(
    kept.length === weekly.rows ? known : takeRows(known, kept),
    [...soFar.map(({ name }) => name), "fromWeek"],
    [...evaluateSoFar(enrollment, soFar, rows, options), numberColumn(weeks.map((week) => week - 1))],
  );
  const notes = log.notes.filter(({ code }) => code !== "partial-week");
  return { table, ...rows, notes };
}

function noteStudents(options: SpellOptions, rows: Int32Array, code: NoteCode, rest: string): Note[] {
  if (rows.length === 0) return [];
  const { codes, levels } = readIds(options.roster, options.student ?? "student");
  const students = Array.from(rows, (row) => levels[codes[row]]).sort();
  return [{ code, message: `Of the students, ${countWords(rows.length, codes.length)} ${rest}.`, students }];
}

/** The weeks that were seen whole, up to the one in which each student left. */
export function buildSpells(enrollment: Enrollment, options: SpellOptions): Weeks {
  const { entered, left, lastWeek } = enrollment;
  const first = entered.map((time) => Math.max(1, weekOf(time)));
  const last = left.map((time, row) => Math.max(0, Math.min(weekOf(time), lastWeek[row])));
  if (last.every((week, row) => week < first[row])) {
    throw new CausalError(
      "too-few-rows",
      `No student was enrolled for a week between the start and the cutoff. Check those, and ${quote(options.left)}.`,
    );
  }
  const built = buildWeeks(enrollment, first, last, options);
  const leaves = Float64Array.from(built.weeks, (week, row) =>
    Number(week === weekOf(left[built.studentOf[row]])),
  );
  const note = (holds: (row: number) => boolean, code: NoteCode, rest: string) =>
    noteStudents(options, rowsWhere(left.length, holds), code, rest);
  const notes = [
    ...built.notes,
    ...note((row) => left[row] < 0, "students-left", "left before the start, and have no spell"),
    ...note(
      (row) => left[row] >= 0 && last[row] < first[row],
      "partial-week",
      "have no whole week before the cutoff, and so no spell",
    ),
    ...note(
      (row) => last[row] >= first[row] && left[row] >= lastWeek[row] && left[row] < Infinity,
      "course-end",
      "left after the last whole week before the cutoff, and count as staying until then",
    ),
  ];
  return { ...built, table: withColumns(built.table, ["leaves"], [numberColumn(leaves)]), notes };
}

/**
 * Turns a log and a roster into spells for `survivalCurves` and `fitCox`: a row for each student and each whole week
 * up to the one in which they left, where `leaves` is 1. A row's variables see no event of its own week or later.
 * It takes the options of `constructVariables`.
 *
 * @remarks
 * Week 1 sees the seven days before `start`. Those who left before `start` get no row, and a note. `cutoff` is the end
 * of the course; where courses end on different days, name a roster column. Formulas that read `left`, or that learn a
 * scale from all weeks, are refused.
 *
 * @throws CausalError `invalid-formula` for a variable that could know the future.
 * @example
 * ```ts
 * const spells = constructSpells(events, { roster, left: "withdrewOn", variables: { posts: 'count(type == "post")' } });
 * fitCox(spells, "~ posts + gpa", spells.roles);
 * ```
 */
export function constructSpells(events: Data, options: SpellOptions): SpellTable {
  parseOptions("constructSpells", options, spellOptionFields());
  const { table, notes } = buildSpells(readEnrollment(events, options), options);
  const student = options.student ?? "student";
  return { ...table, roles: { start: "fromWeek", time: "week", event: "leaves", student }, notes };
}
