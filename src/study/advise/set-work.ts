// Behavior that counts set pieces of work, such as assignments, of which nobody can do more than there are.

import { restrictToDays } from "../../data/formula/inspect.ts";
import { valuesOf } from "../../methods/variables/evaluate.ts";
import type { Log } from "../../methods/variables/log/open.ts";
import { gather, groupRows } from "../../numeric/grouping.ts";
import { quantile } from "../../numeric/summary.ts";
import { mayShow } from "../../view/privacy.ts";
import { type Courses, findAlike, readCourseLevels } from "../measure/courses.ts";
import { FULL_SET } from "../policy.ts";

/** How many pieces remained on each of some days. */
export interface SetWork {
  /** Rising, from the first day on which the behavior is measured. */
  readonly days: readonly number[];
  /** The roster's columns that name a course, and each course's values in them. Null where work is not set. */
  readonly columns: readonly string[];
  readonly courses: readonly {
    readonly levels: readonly string[];
    readonly remaining: readonly number[] | null;
  }[];
}

const MOST_DAYS = 20;

/** The count at which students pile up, with few beyond it, as those who do all the work do. The few hand in late. */
function findFullSet(counts: Float64Array): number | undefined {
  const tally = new Map<number, number>();
  for (const count of counts) tally.set(count, (tally.get(count) ?? 0) + 1);
  let beyond = 0;
  for (const [count, students] of [...tally].sort(([a], [b]) => b - a)) {
    const isPeak = count > 0 && students > (tally.get(count - 1) ?? 0);
    // Counts of free activity tail off slowly, unless they are mostly 0 and 1.
    const most = isPeak ? FULL_SET.beyond : count > 1 ? FULL_SET.beyond / 2 : -1;
    if (mayShow(students) && students >= FULL_SET.share * counts.length && beyond <= most * students)
      return count;
    beyond += students;
  }
  return undefined;
}

/** Null unless the formula, which gave `counts` for the roster's rows, shows a full set in some course. */
export function measureSetWork(
  log: Log,
  { formula, from, to, counts }: { formula: string; from: number; to: number; counts: Float64Array },
  rows: Int32Array,
  courses: Courses | null,
): SetWork | null {
  const grouped = courses && groupRows(courses.codes, courses.levels.length, rows);
  const classes = grouped
    ? courses.levels.map((_, code) => grouped.rows.subarray(grouped.starts[code], grouped.starts[code + 1]))
    : [rows];
  const found = classes
    .filter(({ length }) => mayShow(length))
    .map((own) => ({ own, full: findFullSet(gather(counts, own)) }));
  if (to <= from || found.every(({ full }) => full === undefined)) return null;
  const gap = Math.ceil((to - from) / MOST_DAYS);
  const days = Array.from({ length: Math.ceil((to - from) / gap) }, (_, at) => from + at * gap);
  const later = valuesOf(
    log,
    days.slice(1).map((day) => ({ formula: restrictToDays(formula, { from: day, to }) })),
  );
  const columns = courses?.columns ?? [];
  const levelsOf = readCourseLevels(log.roster.data, columns);
  return {
    days,
    columns,
    courses: found.map(({ own, full }) => {
      if (full === undefined) return { levels: levelsOf(own[0]), remaining: null };
      const diligent = own.filter((row) => counts[row] === full);
      const ahead = later.map((values) => Math.floor(quantile(gather(values, diligent), 0.5)));
      return { levels: levelsOf(own[0]), remaining: [full, ...ahead] };
    }),
  };
}

/**
 * The pieces that remain on a day, by default the first. It is the fewest in the courses studied that are most like
 * this one, such as its earlier terms; Infinity if they set none.
 */
export function countRemaining(
  { days, courses }: SetWork,
  levels: readonly string[],
  day = -Infinity,
): number {
  const [alike, next] = [findAlike(courses, levels), days.findIndex((later) => later >= day)];
  return Math.min(...alike.map(({ remaining }) => (remaining ? (remaining[next] ?? 0) : Infinity)));
}
