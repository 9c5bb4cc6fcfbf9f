import { CausalError } from "../core/error.ts";
import { WEEK } from "../formula/options.ts";
import { numberColumn, takeRows, withColumns } from "../table/build.ts";
import { checkLimit } from "../table/limits.ts";
import { addNote, type Log } from "./log.ts";
import { once, openStore } from "./store.ts";
import { splitIntoWeeks, wholeWeeks } from "./timeline.ts";

export const MAX_STUDENT_WEEKS = 10_000_000;

/** The log with one roster row per student and whole week, numbered from 1 in the column `week`. */
export function logByWeek(log: Log): Log {
  const { start, cutoff } = log.clock;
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
  const weeks = start.map((instant, student) => wholeWeeks(instant, cutoff[student]));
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
      `Only whole weeks get a row, so the days after the last one are left out.${without > 0 ? ` ${without} of the students have no whole week.` : ""}`,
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
