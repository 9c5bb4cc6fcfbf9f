// How long each of a study's courses ran, and so how long another term's may be taken to.

import { type Note, noteIf } from "../../core/note.ts";
import type { Data } from "../../data/table/types.ts";
import type { Log } from "../../methods/variables/log/open.ts";
import { groupRows } from "../../numeric/grouping.ts";
import { extent } from "../../numeric/summary.ts";
import { type Courses, findAlike, readCourseLevels } from "../measure/courses.ts";
import { daysObserved } from "../measure/variables.ts";
import { FEWEST_STUDENTS, LENGTH_DAYS } from "../policy.ts";
import type { StudyLog } from "./model.ts";

/** Empty unless the courses of these rows clearly differ in length. */
export function measureLengths(
  log: Log,
  { codes, levels, columns }: Courses,
  rows: Int32Array,
): StudyLog["lengths"] {
  const grouped = groupRows(codes, levels.length, rows);
  const levelsOf = readCourseLevels(log.roster.data, columns);
  const lengths = levels
    .map((_, code) => grouped.rows.subarray(grouped.starts[code], grouped.starts[code + 1]))
    .filter(({ length }) => length >= FEWEST_STUDENTS)
    .map((own) => ({ levels: levelsOf(own[0]), days: daysObserved(log, own) ?? 0 }));
  const [least, most] = extent(lengths.map(({ days }) => days));
  return most - least >= LENGTH_DAYS ? lengths : [];
}

/** For each roster row, the days of the courses studied that are most like its own. None if all were as long. */
export function readLengths(log: StudyLog | null, table: Data): (row: number) => number[] {
  const { courseColumns = [], lengths = [] } = log ?? {};
  const levelsOf = readCourseLevels(table, courseColumns);
  return (row) => findAlike(lengths, levelsOf(row)).map(({ days }) => days);
}

export function noteUnknownEnd(log: StudyLog | null, table: Data, rows: Int32Array): Note[] {
  const lengthsOf = readLengths(log, table);
  const ranges = Array.from(rows, (row) => extent(lengthsOf(row)));
  const wide = ranges.find(([shortest, longest]) => longest - shortest >= LENGTH_DAYS);
  return noteIf(
    wide !== undefined,
    "course-end",
    `The study's courses ran for different times, such as ${wide?.map(Math.round).join(" and ")} days, so each plan ends with the shortest that is like the student's own. To plan further ahead, study only those as long as this one.`,
  );
}
