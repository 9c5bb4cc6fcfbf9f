// When a course ran, in a log that runs on or that pools several courses: events after the outcome are no causes of it.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { formatCount, formatPercent } from "../../core/number-format.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { counted, quote } from "../../core/wording.ts";
import { type KeyedLogOptions, MILLISECONDS_PER, optionOf } from "../../data/formula/options.ts";
import { numberColumn, withColumns } from "../../data/table/build.ts";
import type { Labels } from "../../data/table/labels.ts";
import { columnNames } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { DAY, formatIsoTime, timeColumn } from "../../data/time/iso.ts";
import { findBulk } from "../../data/time/strays.ts";
import { midnightOf } from "../../data/time/zone.ts";
import { type Log, openLog } from "../../methods/variables/log/open.ts";
import type { Timeline } from "../../methods/variables/log/timeline.ts";
import { claimName } from "../../methods/variables/profile.ts";
import { gather, groupRows, rowNumbers } from "../../numeric/grouping.ts";
import { clamp, extent, mean, quantile, sum } from "../../numeric/summary.ts";
import {
  CALENDAR_DAYS,
  FEWEST_PER_COURSE,
  FEWEST_STUDENTS,
  QUIET_SHARE,
  QUIET_WEEKS,
  STEP_SHARE,
  STRAY_SHARE,
  UNCLEAR_SHARE,
} from "../policy.ts";

/** When some students' course ran, in milliseconds. */
interface CoursePeriod {
  readonly start: number;
  readonly end: number;
  /** The events from `end` on. */
  readonly unread: number;
  /** What leaves the end unclear, if anything does. */
  readonly doubt: string | undefined;
}

interface CalendarQuestion {
  readonly courses: Labels | null;
  /** The roster rows that may be studied. Courses without any have no say. */
  readonly studied: Int32Array;
  /** Whether the cutoff is open. */
  readonly findsEnd: boolean;
}

interface Calendar {
  /** The bounds that were found, for each roster row. */
  readonly start?: Float64Array;
  readonly cutoff?: Float64Array;
  /** Whether the courses studied ran at different times. */
  readonly isStaggered: boolean;
  readonly notes: readonly Note[];
}

/** The active students and the events of each stretch of `days`, counted from `origin`. */
function countByStretch(
  { starts, times }: Timeline,
  rows: Int32Array,
  origin: number,
  days: number,
  length: number,
) {
  const [students, events] = [new Float64Array(length), new Float64Array(length)];
  for (const student of rows) {
    for (let at = starts[student], last = -1; at < starts[student + 1]; at++) {
      const stretch = clamp(Math.floor((times[at] - origin) / (days * DAY)), 0, length - 1);
      events[stretch]++;
      if (stretch !== last) students[stretch]++;
      last = stretch;
    }
  }
  return { students, events };
}

type Counts = ReturnType<typeof countByStretch>;

const isBusyIn = (students: Float64Array, share: number) => {
  const least =
    share *
    quantile(
      students.filter((count) => count > 0),
      0.9,
    );
  return (count: number) => count >= least;
};

const wordDoubt = (pattern: string, share: number) =>
  `${pattern}, with ${formatPercent(share)} of its events still to come`;

/** Where much of a steadily active class stops at once, and the rest go on: a resit, or another course. */
function findStep({ students, events }: Counts, last: number): string | undefined {
  for (let week = QUIET_WEEKS; week + 2 <= last; week++) {
    const before = Math.min(...students.subarray(week - QUIET_WEEKS, week));
    // The week of the step itself may be partly on either side.
    const after = Math.max(...students.subarray(week + 1, last + 1));
    const share = sum(events.subarray(week + 1, last + 1)) / sum(events);
    if (before >= FEWEST_STUDENTS && after < STEP_SHARE * before && share >= STRAY_SHARE)
      return wordDoubt(
        `drops from ${formatCount(before)} active students to ${formatCount(after)} or fewer after week ${week + 1}`,
        share,
      );
  }
  return undefined;
}

/** The last busy week that belongs to the course. */
function findLastWeek(weekly: Counts): { week: number; doubt: string | undefined } {
  const { students, events } = weekly;
  const isBusy = isBusyIn(students, QUIET_SHARE);
  const busy = [...students.keys()].filter((week) => isBusy(students[week]));
  const total = sum(events);
  for (;;) {
    const week = busy[busy.length - 1];
    const resumptions = busy.filter((later, i) => i > 0 && later - busy[i - 1] > QUIET_WEEKS);
    const resumed = resumptions.at(-1) ?? Infinity;
    const share = sum(events.subarray(Math.min(resumed, events.length))) / total;
    if (resumptions.length > 0 && share < STRAY_SHARE) busy.length = busy.indexOf(resumed);
    // In a log of assignments, weeks of quiet are the rule, and say nothing of the end.
    else if (resumptions.length !== 1 || share >= UNCLEAR_SHARE || busy.length < 0.5 * (resumed - busy[0]))
      return { week, doubt: findStep(weekly, week) };
    else {
      const pause = `goes quiet after week ${busy[busy.indexOf(resumed) - 1] + 1} and resumes in week ${resumed + 1}`;
      return { week, doubt: wordDoubt(pause, share) };
    }
  }
}

/** The midnight before the first event of these students, strays aside. */
function findOpening(log: Log, rows: Int32Array): number {
  const { starts, times } = log.own();
  const own = new Float64Array(sum(Float64Array.from(rows, (row) => starts[row + 1] - starts[row])));
  let filled = 0;
  for (const row of rows) {
    own.set(times.subarray(starts[row], starts[row + 1]), filled);
    filled += starts[row + 1] - starts[row];
  }
  const [first, last] = extent(own);
  const { from } = findBulk(own, 1, first, last + 1);
  return midnightOf(log.clock.zone, extent(own.filter((time) => time >= from))[0]);
}

/** @param rows - Students who each have an event. */
function findPeriod(log: Log, rows: Int32Array, findsStart: boolean): CoursePeriod {
  const timeline = log.own();
  const { starts, times } = timeline;
  const start = findsStart ? findOpening(log, rows) : extent(gather(timeline.start, rows))[0];
  const [, last] = extent(Float64Array.from(rows, (row) => times[starts[row + 1] - 1]));
  const whole = { start, end: midnightOf(log.clock.zone, last, 1), unread: 0, doubt: undefined };
  const days = Math.ceil((whole.end - start) / DAY);
  if (!(days > 7 * QUIET_WEEKS)) return whole;
  const { week, doubt } = findLastWeek(countByStretch(timeline, rows, start, 7, Math.ceil(days / 7)));
  const daily = countByStretch(timeline, rows, start, 1, days);
  const isBusy = isBusyIn(daily.students, QUIET_SHARE / 2);
  const end = Math.max(7 * week, daily.students.subarray(0, 7 * week + 7).findLastIndex(isBusy)) + 1;
  if (days - end < 7) return { ...whole, doubt };
  const { toInstant, toWallClock } = log.clock.zone;
  return {
    start,
    end: toInstant(toWallClock(start) + end * DAY),
    unread: sum(daily.events.subarray(end)),
    doubt,
  };
}

function checkClear({ doubt }: CoursePeriod, subject: string, remedy = ""): void {
  if (doubt === undefined) return;
  throw new CausalError(
    "ambiguous-data",
    `${subject} ${doubt}. If those came after the outcome they are not its causes. Set cutoff to a time just before the outcome${remedy}.`,
  );
}

const spread = (values: readonly number[]) => Math.max(...values) - Math.min(...values);

/** The roster rows that have events, for each course that holds a studied student. */
function listCourses(log: Log, { codes, levels }: Labels, studied: Int32Array) {
  const { starts } = log.own();
  const active = rowNumbers(codes.length).filter((row) => starts[row] < starts[row + 1]);
  const grouped = groupRows(codes, levels.length, active);
  return [...new Set(studied.map((row) => codes[row]))]
    .filter((code) => code >= 0)
    .sort((a, b) => a - b)
    .map((code) => ({ code, rows: grouped.rows.subarray(grouped.starts[code], grouped.starts[code + 1]) }))
    .filter(({ rows }) => rows.length > 0);
}

/** Each course's own period, if they clearly differ. A small one takes that of the nearest, as its own is mostly chance. */
function dateCourses(log: Log, courses: ReturnType<typeof listCourses>, findsStart: boolean) {
  const large = courses.filter(({ rows }) => rows.length >= FEWEST_STUDENTS);
  if (courses.length < 2) return undefined;
  const periods = large.map(({ rows }) => findPeriod(log, rows, findsStart));
  const { starts, times } = log.own();
  const dated = courses.map((course) => {
    const own = periods[large.indexOf(course)];
    if (own) return { ...course, period: own };
    const middle = mean(Float64Array.from(course.rows, (row) => times[(starts[row] + starts[row + 1]) >> 1]));
    const distance = ({ start, end }: CoursePeriod) => Math.abs((start + end) / 2 - middle);
    const [nearest] = periods
      .filter(({ start, end }) => start <= middle && middle < end)
      .sort((a, b) => distance(a) - distance(b));
    const period = nearest ? { ...nearest, unread: 0 } : findPeriod(log, course.rows, findsStart);
    return { ...course, period };
  });
  // One student who came once is no term. With no large course to go by, only terms that do not even overlap are told apart.
  const telling = dated.filter(({ rows }) => rows.length >= FEWEST_PER_COURSE);
  const [openings, ends] = (["start", "end"] as const).map((bound) =>
    telling.map(({ period }) => period[bound]),
  );
  const differ =
    large.length > 0
      ? Math.max(spread(openings), spread(ends)) >= CALENDAR_DAYS * DAY
      : findsStart && Math.max(...openings) > Math.min(...ends);
  return differ ? dated : undefined;
}

/** The start and the cutoff that the options leave open: of each course, or else of the class as a whole. */
function findCalendar(
  log: Log,
  options: KeyedLogOptions,
  { courses, studied, findsEnd }: CalendarQuestion,
): Calendar {
  const findsStart = courses !== null && options.start === undefined && options.timeUnit !== "days";
  const given = { isStaggered: false, notes: [] };
  if (!log.timed || !(findsStart || findsEnd)) return given;
  const labels = courses ?? { codes: new Int32Array(log.roster.rows), levels: [""] };
  const listed = listCourses(log, labels, studied);
  if (listed.length === 0) return given;
  const dated = dateCourses(log, listed, findsStart);
  const wordTime = (time: number) =>
    options.timeUnit === "days"
      ? `day ${time / DAY}`
      : formatIsoTime(log.clock.zone.toWallClock(time)).slice(0, 10);
  const unread = (count: number) =>
    `${counted(count, "later event")} went unread. If the outcome came earlier, set cutoff.`;
  if (dated) {
    const subject = (code: number) => `The log of ${quote(labels.levels[code])}`;
    if (findsEnd)
      for (const { code, period } of dated)
        checkClear(period, subject(code), ", or to a roster column that has each course's");
    const periodOf = new Map(dated.map(({ code, period }) => [code, period]));
    const boundOf = (bound: "start" | "end") =>
      Float64Array.from(labels.codes, (code) => (periodOf.get(code) ?? dated[0].period)[bound]);
    const [first, last] = extent(dated.map(({ period }) => period.end));
    const message = findsEnd
      ? `The ${dated.length} courses ran at different times, so each is measured up to the end of its own activity, from ${wordTime(first)} to ${wordTime(last)}, and ${unread(sum(dated.map(({ period }) => period.unread)))}`
      : `The ${dated.length} courses ran at different times, so the days of each count from its own first event.`;
    return {
      ...(findsStart && { start: boundOf("start") }),
      ...(findsEnd && { cutoff: boundOf("end") }),
      isStaggered: true,
      notes: [{ code: "course-end", message }],
    };
  }
  // The rest of the log may be of other courses, which set the defaults but are not studied.
  const isPart = listed.length < listCourses(log, labels, rowNumbers(labels.codes.length)).length;
  const period = findPeriod(
    log,
    Int32Array.from(listed.flatMap(({ rows }) => [...rows])),
    findsStart && isPart,
  );
  if (findsEnd) checkClear(period, "The log");
  const isCut = findsEnd && period.unread > 0;
  const message = `The class's activity ends by ${wordTime(period.end)}, so that is taken as the end of the course, and ${unread(period.unread)}`;
  const forAll = (time: number) => new Float64Array(log.roster.rows).fill(time);
  return {
    ...(findsStart && isPart && { start: forAll(period.start) }),
    ...((isCut || (findsEnd && log.clock.end - period.end >= 7 * DAY)) && { cutoff: forAll(period.end) }),
    isStaggered: false,
    notes: isCut ? [{ code: "course-end", message }] : [],
  };
}

/** The log from the start of each course to its end, with the options that say so. Those that differ become columns of its roster. */
export function openCourses(
  events: Data,
  students: Data,
  given: KeyedLogOptions,
  question: CalendarQuestion,
  progress: ProgressOptions,
) {
  const log = openLog(events, students, given, progress);
  const { isStaggered, notes, ...bounds } = findCalendar(log, given, question);
  const { timeUnit } = given;
  const [options, taken] = [{ ...given }, [...columnNames(students)]];
  let roster = students;
  for (const bound of ["start", "cutoff"] as const) {
    const times = bounds[bound];
    if (!times) continue;
    const [earliest, latest] = extent(times);
    if (earliest === latest) {
      options[bound] = optionOf(latest, timeUnit);
      continue;
    }
    const column = claimName(`course ${bound}`, taken);
    const cells = timeUnit
      ? numberColumn(times.map((time) => time / MILLISECONDS_PER[timeUnit]))
      : timeColumn(times);
    roster = withColumns(roster, [column], [cells]);
    options[bound] = { column };
  }
  const isFound = bounds.start ?? bounds.cutoff;
  return { options, log: isFound ? openLog(events, roster, options, progress) : log, isStaggered, notes };
}
