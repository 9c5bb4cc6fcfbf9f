// Builds a table of variables from formulas over a log.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { anInput, once, optional, parseOptions } from "../../core/schema.ts";
import { listWords, quote } from "../../core/wording.ts";
import { checkFormula } from "../../data/formula/check.ts";
import {
  checkOutcomePeriod,
  type FormulaOptions,
  formulaFields,
  type NamedFormula,
  parseVariables,
  WEEK,
} from "../../data/formula/options.ts";
import { printFormula } from "../../data/formula/print.ts";
import { inVariable } from "../../data/formula/tree.ts";
import { numberColumn, takeRows, withColumns } from "../../data/table/build.ts";
import { checkLimit } from "../../data/table/limits.ts";
import type { Column, Data, Table } from "../../data/table/types.ts";
import { evaluateFormulas, toColumn } from "./evaluate.ts";
import type { StatedTime } from "./log/clock.ts";
import { addNote, type Log, type OpenLog, openLog } from "./log/open.ts";
import { openStore } from "./log/store.ts";
import { calendarOf, splitIntoWeeks, wholeWeeks } from "./log/timeline.ts";

const MAX_STUDENT_WEEKS = 10_000_000;

/** The log with one roster row per student and whole week, numbered from 1 in the column `week`. */
function logByWeek(log: Log): Log {
  if (!log.timed)
    throw new CausalError(
      "invalid-option",
      'per: "week" needs the time of each event. Name that column with the option time.',
    );
  if (log.roster.names().includes("week"))
    throw new CausalError(
      "duplicate-name",
      'per: "week" adds a column "week", but the roster has one. Rename it.',
    );
  const calendar = calendarOf(log.clock, log.clock);
  const [start, cutoff] = [calendar.start(), calendar.cutoff()];
  const weeks = start.map((reading, student) => wholeWeeks(reading, cutoff[student]));
  const rows = weeks.reduce((total, count) => total + count, 0);
  if (rows === 0)
    throw new CausalError(
      "too-few-rows",
      "There is no whole week between the start and the cutoff. Move one of them.",
    );
  checkLimit(
    rows,
    MAX_STUDENT_WEEKS,
    "student weeks",
    "Check start and cutoff, or work on part of the roster.",
  );
  const studentOf = new Int32Array(rows);
  const weekOf = new Int32Array(rows);
  for (let student = 0, row = 0; student < weeks.length; student++) {
    for (let week = 0; week < weeks[student]; week++, row++) [studentOf[row], weekOf[row]] = [student, week];
  }
  if (weeks.some((count, student) => count === 0 || start[student] + count * WEEK !== cutoff[student])) {
    const without = weeks.filter((count) => count === 0).length;
    addNote(
      log.notes,
      "partial-week",
      `Only whole weeks get a row, so the days after the last one are left out.${without > 0 ? ` ${formatCount(without)} of the students have no whole week.` : ""}`,
    );
  }
  const weekNumbers = numberColumn(Float64Array.from(weekOf, (week) => week + 1));
  return {
    ...log,
    roster: openStore(withColumns(takeRows(log.roster.data, studentOf), ["week"], [weekNumbers])),
    own: once(() => splitIntoWeeks(log.own(), studentOf, weekOf)),
    received: once(() => splitIntoWeeks(log.received(), studentOf, weekOf)),
  };
}

export interface ConstructVariablesOptions extends FormulaOptions, ProgressOptions {
  /** The result has its rows, in order, and keeps its columns. Default: everyone in the log, sorted by id. */
  readonly roster?: Data;
}

/** A table of constructed variables, with what it takes to build them again. */
export interface VariableTable extends Table {
  /** The formulas, with the settings that `standardize` and `bin` learned written in. */
  readonly variables: Readonly<Record<string, string>>;
  readonly outcomes: Readonly<Record<string, string>>;
  /** The start and cutoff that were used, as options would give them. Null for a log with no times. */
  readonly start: StatedTime | null;
  readonly cutoff: StatedTime | null;
  readonly notes: readonly Note[];
}

interface Variable {
  readonly name: string;
  readonly text: string;
  readonly column: Column;
  readonly unknown: number;
}

function buildVariables(log: Log, formulas: readonly NamedFormula[]): Variable[] {
  const checked = formulas.map(({ name, formula }) => inVariable(name, () => checkFormula(formula, log)));
  return evaluateFormulas(log, checked).map((result, index) => ({
    name: formulas[index].name,
    text: printFormula(result.settled),
    column: toColumn(result, checked[index].type),
    unknown: result.values.reduce((count, value) => count + Number(Number.isNaN(value)), 0),
  }));
}

function logAfterCutoff(log: OpenLog, options: FormulaOptions): Log {
  checkOutcomePeriod(options);
  const from = log.clock.cutoff;
  return log.during({ from, start: from, cutoff: from.map((instant) => Math.max(instant, log.clock.end)) });
}

function checkNewNames(names: readonly string[], log: Log): void {
  checkDistinct(names, "variables and outcomes");
  const taken = names.find((name) => log.roster.names().includes(name));
  if (taken !== undefined)
    throw new CausalError(
      "duplicate-name",
      `The roster already has a column ${quote(taken)}. Give the variable another name.`,
    );
}

function noteUnknowns(variables: readonly Variable[]): Note[] {
  const counts = variables
    .filter(({ unknown }) => unknown > 0)
    .map(({ name, unknown }) => `${quote(name)} (${formatCount(unknown)})`);
  const message = `Some rows are null, where there was nothing to measure or the arithmetic is undefined: ${listWords(counts, 30)}.`;
  return noteIf(counts.length > 0, "undefined-values", message);
}

/**
 * Builds one row per student from formulas over a log.
 *
 * @remarks
 * The guide "Variables from a log" lists the functions of the formula language. These are its finer rules.
 *
 * **Aggregates.** A filter keeps the events for which it is true. `share` is of the events where its condition is
 * known. `sd` divides by n - 1, and is null for one value. `median` and `quantile` interpolate linearly (R's type 7).
 * `sessions` is 1 plus the number of longer pauses between the events seen. `weeklyTrend` is the least-squares slope
 * over the whole weeks from start to cutoff, and null with under two.
 *
 * **Time.** Events before `start` still count. Days and weeks are those of the calendar in `zone`, so a change of
 * clocks moves no event to another. Course days ignore `zone`, and day 0 counts as a Thursday. `date()` is in days
 * since 1970. `gapMinutes`, `previous` and `next` are null where there is no neighbor, and cross neither students nor
 * the cutoff. Without `order`, tied times keep their file order, reversed if the events before the cutoff run newest
 * first.
 *
 * **Unknown values.** Any operator or function of null is null, `null ? a : b` included, except that `false and null`
 * is false, `true or null` is true, and `isMissing` and `coalesce` test for it.
 *
 * **Types.** A formula gives numbers, booleans, categories or times.
 * - A condition counts as 0 or 1 in arithmetic, and a numeric column of only 0 and 1 can be a condition.
 * - A constant takes the type of what it is compared with, so `section == 7` and `section == "7"` agree.
 * - Text has only `==` and `!=`. They and `oneOf` refuse a cell that differs from their text only by case, spaces or
 *   invisible characters. `oneOf` and `contains` take values that are written out.
 * - In a column that has both 1.1 and 1.10, they differ for `distinct`, `entropy` and `item == "1.10"`, and are equal
 *   for arithmetic and `item == 1.1`.
 * - Columns of times compare with each other and with ISO text, and their difference is in calendar days. A numeric
 *   time column stays in its own unit.
 * - A bin of `cut` includes its upper edge. Tied edges of `bin` merge, with a note.
 *
 * **Stray times.** Events at either end of a log are strays if they are at most 5% of it, and an empty gap parts them
 * from the rest that is longer than both 28 days and the span of the middle 90%. Beyond a gap of ten years, any
 * minority is. Strays still count as events. The default `start` passes over early ones. Late ones are an error for
 * what measures up to the default `cutoff`: `daysLeft()`, `weeklyTrend()`, `per: "week"`, and the standard and searched
 * variables.
 *
 * **Students.** Ids are compared as text, and repeated rows count separately. Notes count the log's ids that are not on
 * the roster, and the students with no events.
 *
 * **Periods.** In `outcomes`, `daysLeft()` runs to the midnight after the log's last event. With `per: "week"`, weeks
 * are numbered from 1 in a column `week`, and each row sees only its week's events, with that week's ends as its start
 * and cutoff.
 *
 * **Limits.** A formula may have 10,000 characters, 40 nested brackets, and 5,000 parts up to 200 deep. A weekly table
 * may have 10 million rows.
 *
 * @throws CausalError `syntax`, `invalid-formula`, `unknown-column` or `wrong-type` for a bad formula,
 * `ambiguous-data` for numeric times with no `timeUnit`, and `unmatched-ids` for ids that miss the roster.
 * @example
 * ```ts
 * constructVariables(events, {
 *   roster: students,
 *   cutoff: "2024-03-04",
 *   variables: { posts: 'count(type == "post")', activeDays: "distinct(date())" },
 * });
 * ```
 */
export function constructVariables(events: Data, options: ConstructVariablesOptions): VariableTable {
  const fields = { ...formulaFields(), roster: optional(anInput()), ...progressFields() };
  parseOptions("constructVariables", options, fields);
  return constructOnLog(openLog(events, options.roster, options, options), options);
}

/** `constructVariables` on a log that was opened with these options, so that it is sorted only once. */
export function constructOnLog(whole: OpenLog, options: FormulaOptions): VariableTable {
  const variableFormulas = parseVariables("variables", options.variables);
  const outcomeFormulas = parseVariables("outcomes", options.outcomes ?? {});
  const log = options.per === "week" ? logByWeek(whole) : whole;
  const names = [...variableFormulas, ...outcomeFormulas].map(({ name }) => name);
  checkNewNames(names, log);
  const variables = buildVariables(log, variableFormulas);
  const outcomes =
    outcomeFormulas.length > 0 ? buildVariables(logAfterCutoff(whole, options), outcomeFormulas) : [];
  const built = [...variables, ...outcomes];
  const textsOf = (list: readonly Variable[]) =>
    Object.fromEntries(list.map(({ name, text }) => [name, text]));
  const columns = built.map(({ column }) => column);
  return {
    ...withColumns(log.roster.data, names, columns),
    variables: textsOf(variables),
    outcomes: textsOf(outcomes),
    ...log.clock.stated,
    notes: [...log.notes, ...noteUnknowns(built)],
  };
}
