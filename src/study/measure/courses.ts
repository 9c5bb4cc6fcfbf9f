// The courses or terms that a roster pools, as its key shows them.

import { combineLabels, keyColumns } from "../../data/table/keys.ts";
import type { Labels } from "../../data/table/labels.ts";
import { hasColumn, readLabels, rowCount } from "../../data/table/read.ts";
import type { Data, Key } from "../../data/table/types.ts";
import { FEWEST_PER_COURSE } from "../policy.ts";

export interface Courses extends Labels {
  /** The roster's columns that name a course. */
  readonly columns: readonly string[];
}

/**
 * In a key such as module, term and student, the column of most levels is the id, and the others name the course.
 * Null if there is one course, or so many that the key is rather a student's several names.
 */
export function readCourses(students: Data, key: Key | undefined): Courses | null {
  const parts = keyColumns(key ?? []).map((name) => ({ name, labels: readLabels(students, name) }));
  if (parts.length < 2) return null;
  const id = parts.reduce((a, b) => (b.labels.levels.length >= a.labels.levels.length ? b : a));
  const others = parts.filter((part) => part !== id && part.labels.levels.length > 1);
  if (others.length === 0) return null;
  const labels = combineLabels(others.map((part) => part.labels));
  return labels.levels.length * FEWEST_PER_COURSE > rowCount(students)
    ? null
    : { ...labels, columns: others.map(({ name }) => name) };
}

/** Each roster row's values in the columns that name its course. A column that the roster lacks gives "". */
export function readCourseLevels(table: Data, columns: readonly string[]): (row: number) => string[] {
  const labels = columns.map((name) => (hasColumn(table, name) ? readLabels(table, name) : null));
  return (row) => labels.map((own) => own?.levels[own.codes[row]] ?? "");
}

/** The courses that share most values with one, such as its earlier terms. */
export function findAlike<T extends { readonly levels: readonly string[] }>(
  courses: readonly T[],
  levels: readonly string[],
): T[] {
  const likeness = courses.map((course) => course.levels.filter((level, j) => level === levels[j]).length);
  const best = Math.max(...likeness);
  return courses.filter((_, at) => likeness[at] === best);
}
