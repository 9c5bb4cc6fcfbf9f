// Sorts each student's events by time.

import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { once } from "../../../core/schema.ts";
import { WEEK } from "../../../data/formula/options.ts";
import { DAY } from "../../../data/time/iso.ts";
import { boundOnWallClock, type Zone } from "../../../data/time/zone.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { createRunSorter, type SortRun } from "../../../numeric/sort.ts";
import { extent, quantile } from "../../../numeric/summary.ts";
import type { Clock, Times } from "./clock.ts";
import { remember } from "./store.ts";

/** Whose each event is: roster row `rowOfCode[codes[event]]`, which is -1 for a stranger. Code -1 is a missing id. */
export interface Owners {
  readonly codes: Int32Array;
  readonly rowOfCode: Int32Array;
}

/**
 * Each student's start and cutoff as wall-clock readings in a zone. Days and weeks are counted between such readings,
 * so that a change of clocks moves no event to another day. Each part refuses if the log leaves it in doubt.
 */
export interface Calendar {
  zone(): Zone;
  start(): Float64Array;
  cutoff(): Float64Array;
}

/** Each student's events in time order: those of student s are at `starts[s]` up to `starts[s + 1]`. */
export interface Timeline {
  readonly starts: Int32Array;
  /** Each event's slot in a column that `arrange` has grouped by student. */
  readonly slots: Int32Array;
  /** Groups a column of the log by student. Writing it out in one sweep is far faster than fetching from all over it. */
  arrange<Cells extends Float64Array | Int32Array>(cells: Cells): Cells;
  /** Each event's time, and each student's start and cutoff, in milliseconds. */
  readonly times: Float64Array;
  readonly start: Float64Array;
  readonly cutoff: Float64Array;
  readonly calendar: Calendar;
}

/** Per student: the events to keep are those with `from <= time < cutoff`. */
export interface Period {
  readonly from?: Float64Array;
  readonly start: Float64Array;
  readonly cutoff: Float64Array;
}

export function calendarOf({ from, start, cutoff }: Period, clock: Clock): Calendar {
  const onWallClock = (instants: Float64Array) => {
    const zone = clock.calendarZone();
    return zone.isUtc ? instants : instants.map((instant) => boundOnWallClock(zone, instant));
  };
  // The period of outcomes, which starts at the cutoff, also runs to the end of the log.
  const runsToEnd = cutoff === clock.defaultCutoff || from === clock.cutoff;
  return {
    zone: clock.calendarZone,
    start: once(() => onWallClock(start)),
    cutoff: once(() => {
      if (runsToEnd) clock.checkEnd();
      return onWallClock(cutoff);
    }),
  };
}

export function longestRun(starts: Int32Array): number {
  let longest = 0;
  for (let s = 1; s < starts.length; s++) longest = Math.max(longest, starts[s] - starts[s - 1]);
  return longest;
}

/** Whether the times before `cutoff` fall and never rise. Later events are unseen, so they have no say. */
export function runsNewestFirst({ values, scale }: Times, cutoff: number): boolean {
  let previous = Number.NaN;
  let falls = false;
  for (let row = 0; row < values.length; row++) {
    const time = values[row] * scale;
    if (!(time < cutoff)) continue;
    if (time > previous) return false;
    falls ||= time < previous;
    previous = time;
  }
  return falls;
}

// Events that are left out go to a student after the last, and all to one slot after the last. A branch for them could
// not be foreseen, and would stall the scattered writes.

/** Each event's student. */
function assignEvents(
  { codes, rowOfCode }: Owners,
  { values, scale }: Times,
  { from, cutoff }: Period,
): Int32Array {
  const nobody = cutoff.length;
  // By code, from -1 on: the student, and the ends of the period, which for a stranger is empty.
  const owners = new Int32Array(rowOfCode.length + 1).fill(nobody);
  const ends = new Float64Array(2 * owners.length);
  for (let code = 0; code < rowOfCode.length; code++) {
    const student = rowOfCode[code];
    if (student < 0) continue;
    owners[code + 1] = student;
    ends[2 * code + 2] = from ? from[student] : -Infinity;
    ends[2 * code + 3] = cutoff[student];
  }
  const studentOf = new Int32Array(codes.length);
  for (let row = 0; row < codes.length; row++) {
    const entry = codes[row] + 1;
    const time = values[row] * scale;
    const isKept = +(time >= ends[2 * entry]) & +(time < ends[2 * entry + 1]);
    studentOf[row] = nobody + ((owners[entry] - nobody) & -isKept);
  }
  return studentOf;
}

/** Where each student's events start once they are grouped, and where the last one's end. */
function findStarts(studentOf: Int32Array, students: number): Int32Array {
  const starts = new Int32Array(students + 2);
  for (let row = 0; row < studentOf.length; row++) starts[studentOf[row] + 1]++;
  for (let student = 0; student < students; student++) starts[student + 1] += starts[student];
  return starts.slice(0, -1);
}

/** Replaces each event's student by its slot. */
function assignSlots(slotOf: Int32Array, reversed: boolean, starts: Int32Array): void {
  const nobody = starts.length - 1;
  const next = starts.slice();
  const step = reversed ? -1 : 1;
  for (let left = slotOf.length, row = reversed ? left - 1 : 0; left > 0; left--, row += step) {
    const student = slotOf[row];
    slotOf[row] = next[student];
    next[student] += (student - nobody) >>> 31;
  }
}

// Two loops, so that each meets one type of array.
function placeValues(values: Float64Array, slotOf: Int32Array, size: number, scale = 1): Float64Array {
  const placed = new Float64Array(size + 1);
  for (let row = 0; row < slotOf.length; row++) placed[slotOf[row]] = values[row] * scale;
  return placed.subarray(0, size);
}

function placeCodes(codes: Int32Array, slotOf: Int32Array, size: number): Int32Array {
  const placed = new Int32Array(size + 1);
  for (let row = 0; row < slotOf.length; row++) placed[slotOf[row]] = codes[row];
  return placed.subarray(0, size);
}

function createArranger(slotOf: Int32Array, size: number, progress: ProgressOptions): Timeline["arrange"] {
  const arranged = new Map<Float64Array | Int32Array, Float64Array | Int32Array>();
  const place = (cells: Float64Array | Int32Array) => {
    reportProgress(progress, "grouping columns", arranged.size, arranged.size + 1);
    return cells instanceof Int32Array ? placeCodes(cells, slotOf, size) : placeValues(cells, slotOf, size);
  };
  return (cells) => remember(arranged, cells, () => place(cells)) as typeof cells;
}

/** Sorts each of a student's runs of equal times by `order`. `keys` is spare room for as many as there are events. */
function breakTies(
  { starts, slots, times }: Timeline,
  student: number,
  order: Float64Array,
  keys: Float64Array,
  sortRun: SortRun,
): void {
  const end = starts[student + 1];
  for (let from = starts[student], to = from + 1; from < end; from = to++) {
    while (to < end && times[to] === times[from]) to++;
    if (to - from === 1) continue;
    for (let i = from; i < to; i++) keys[i] = order[slots[i]];
    sortRun(keys, slots, from, to);
  }
}

const EVENTS_PER_REPORT = 1 << 19;

function sortEvents(timeline: Timeline, order: Float64Array | undefined, progress: ProgressOptions): void {
  const { starts, slots, times } = timeline;
  const sortRun = createRunSorter(longestRun(starts));
  const keys = new Float64Array(order ? slots.length : 0);
  for (let student = 0, due = 0; student + 1 < starts.length; student++) {
    if (starts[student] >= due) {
      reportProgress(progress, "sorting", starts[student], slots.length);
      due = starts[student] + EVENTS_PER_REPORT;
    }
    sortRun(times, slots, starts[student], starts[student + 1]);
    if (order) breakTies(timeline, student, order, keys, sortRun);
  }
}

/** Groups events by student and sorts them by time. Ties go by `order`, or else as the log runs. */
export function buildTimeline(
  owners: Owners,
  times: Times,
  period: Period,
  order: Float64Array | undefined,
  clock: Clock,
  progress: ProgressOptions,
): Timeline {
  const { start, cutoff } = period;
  reportProgress(progress, "grouping", 0, 2);
  const slotOf = assignEvents(owners, times, period);
  const starts = findStarts(slotOf, cutoff.length);
  reportProgress(progress, "grouping", 1, 2);
  const reversed = order === undefined && runsNewestFirst(times, extent(cutoff)[1]);
  assignSlots(slotOf, reversed, starts);
  const placed = placeValues(times.values, slotOf, starts[cutoff.length], times.scale);
  const slots = rowNumbers(placed.length);
  const timeline = {
    starts,
    slots,
    times: placed,
    start,
    cutoff,
    calendar: calendarOf(period, clock),
    arrange: createArranger(slotOf, placed.length, progress),
  };
  sortEvents(timeline, order && timeline.arrange(order), progress);
  return timeline;
}

/** The length of the median student's period. */
export function medianDays({ calendar }: Timeline): number {
  const start = calendar.start();
  const spans = calendar.cutoff().map((reading, student) => reading - start[student]);
  return quantile(spans, 0.5) / DAY;
}

/** Whether times say more than the day. */
export function hasTimesOfDay({ times, calendar }: Timeline): boolean {
  const varies = (read: (time: number) => number) =>
    times.some((time) => (read(time) - read(times[0])) % DAY !== 0);
  return varies((time) => time) && varies(calendar.zone().toWallClock);
}

/** Both ends are wall-clock readings. */
export function wholeWeeks(start: number, cutoff: number): number {
  return Math.max(0, Math.floor((cutoff - start) / WEEK));
}

/** A timeline in which each whole week of each student stands as a student of its own. */
export function splitIntoWeeks(timeline: Timeline, studentOf: Int32Array, weekOf: Int32Array): Timeline {
  const zone = timeline.calendar.zone();
  const origins = timeline.calendar.start();
  const start = Float64Array.from(studentOf, (student, unit) => origins[student] + weekOf[unit] * WEEK);
  const cutoff = start.map((reading) => reading + WEEK);
  // An instant lies within a day of its reading, and readings do not rise in the hour that occurs twice.
  const slack = zone.isUtc ? 0 : DAY;
  const starts = new Int32Array(studentOf.length + 1);
  const slots = new Int32Array(timeline.slots.length);
  const times = new Float64Array(slots.length);
  for (let unit = 0, first = 0, size = 0; unit < studentOf.length; unit++) {
    const end = timeline.starts[studentOf[unit] + 1];
    if (weekOf[unit] === 0) first = timeline.starts[studentOf[unit]];
    while (first < end && timeline.times[first] < start[unit] - slack) first++;
    for (let event = first; event < end && timeline.times[event] < cutoff[unit] + slack; event++) {
      const time = timeline.times[event];
      const isNearEdge = time < start[unit] + slack || time >= cutoff[unit] - slack;
      const reading = isNearEdge ? zone.toWallClock(time) : time;
      if (reading < start[unit] || reading >= cutoff[unit]) continue;
      slots[size] = timeline.slots[event];
      times[size++] = time;
    }
    starts[unit + 1] = size;
  }
  const size = starts[studentOf.length];
  return {
    ...timeline,
    starts,
    slots: slots.subarray(0, size),
    times: times.subarray(0, size),
    start: start.map(zone.toInstant),
    cutoff: cutoff.map(zone.toInstant),
    calendar: { zone: () => zone, start: () => start, cutoff: () => cutoff },
  };
}
