import { WEEK } from "../formula/options.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import { extent } from "../numeric/summary.ts";
import type { Times } from "./clock.ts";
import { createRunSorter, type SortRun } from "./sort.ts";
import { remember } from "./store.ts";
import type { Owners } from "./students.ts";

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
}

/** Per student: the events to keep are those with `from <= time < cutoff`. */
export interface Period {
  readonly from?: Float64Array;
  readonly start: Float64Array;
  readonly cutoff: Float64Array;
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

/** Each event's student, or -1 if it is left out. Counts each student's events into `starts[student + 1]`. */
function assignEvents(
  { codes, rowOfCode }: Owners,
  { values, scale }: Times,
  { from, cutoff }: Period,
  starts: Int32Array,
): Int32Array {
  const studentOf = new Int32Array(codes.length);
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row];
    const student = code < 0 ? -1 : rowOfCode[code];
    const time = values[row] * scale;
    const isKept = student >= 0 && time < cutoff[student] && (from === undefined || time >= from[student]);
    studentOf[row] = isKept ? student : -1;
    if (isKept) starts[student + 1]++;
  }
  return studentOf;
}

/** The second half of a counting sort: replaces each event's student by its slot, and puts its time there. */
function placeEvents(
  slotOf: Int32Array,
  { values, scale }: Times,
  reversed: boolean,
  starts: Int32Array,
): Float64Array {
  const times = new Float64Array(starts[starts.length - 1]);
  const next = starts.slice();
  const last = slotOf.length - 1;
  for (let i = 0; i <= last; i++) {
    const row = reversed ? last - i : i;
    const student = slotOf[row];
    if (student < 0) continue;
    const slot = next[student]++;
    slotOf[row] = slot;
    times[slot] = values[row] * scale;
  }
  return times;
}

// Two loops, so that each meets one type of array.
function placeValues(values: Float64Array, slotOf: Int32Array, size: number): Float64Array {
  const placed = new Float64Array(size);
  for (let row = 0, rows = slotOf.length; row < rows; row++) {
    const slot = slotOf[row];
    if (slot >= 0) placed[slot] = values[row];
  }
  return placed;
}

function placeCodes(codes: Int32Array, slotOf: Int32Array, size: number): Int32Array {
  const placed = new Int32Array(size);
  for (let row = 0, rows = slotOf.length; row < rows; row++) {
    const slot = slotOf[row];
    if (slot >= 0) placed[slot] = codes[row];
  }
  return placed;
}

function createArranger(slotOf: Int32Array, size: number): Timeline["arrange"] {
  const arranged = new Map<Float64Array | Int32Array, Float64Array | Int32Array>();
  const place = (cells: Float64Array | Int32Array) =>
    cells instanceof Int32Array ? placeCodes(cells, slotOf, size) : placeValues(cells, slotOf, size);
  return (cells) => remember(arranged, cells, () => place(cells)) as typeof cells;
}

function breakTies({ starts, slots, times }: Timeline, order: Float64Array, sortRun: SortRun): void {
  const keys = new Float64Array(slots.length);
  for (let student = 0; student + 1 < starts.length; student++) {
    const end = starts[student + 1];
    for (let from = starts[student], to = from + 1; from < end; from = to++) {
      while (to < end && times[to] === times[from]) to++;
      if (to - from === 1) continue;
      for (let i = from; i < to; i++) keys[i] = order[slots[i]];
      sortRun(keys, slots, from, to);
    }
  }
}

/** Groups events by student and sorts them by time. Ties go by `order`, or else as the log runs. */
export function buildTimeline(
  owners: Owners,
  times: Times,
  period: Period,
  order: Float64Array | undefined,
): Timeline {
  const { start, cutoff } = period;
  const starts = new Int32Array(cutoff.length + 1);
  const slotOf = assignEvents(owners, times, period, starts);
  for (let student = 0; student < cutoff.length; student++) starts[student + 1] += starts[student];
  const reversed = order === undefined && runsNewestFirst(times, extent(cutoff)[1]);
  const placed = placeEvents(slotOf, times, reversed, starts);
  const slots = rowNumbers(placed.length);
  const timeline = {
    starts,
    slots,
    times: placed,
    start,
    cutoff,
    arrange: createArranger(slotOf, placed.length),
  };
  const sortRun = createRunSorter(longestRun(starts));
  for (let student = 0; student < cutoff.length; student++)
    sortRun(placed, slots, starts[student], starts[student + 1]);
  if (order) breakTies(timeline, timeline.arrange(order), sortRun);
  return timeline;
}

export function wholeWeeks(start: number, cutoff: number): number {
  return Math.max(0, Math.floor((cutoff - start) / WEEK));
}

/** A timeline in which each whole week of each student stands as a student of its own. */
export function splitIntoWeeks(timeline: Timeline, studentOf: Int32Array, weekOf: Int32Array): Timeline {
  const start = Float64Array.from(
    studentOf,
    (student, unit) => timeline.start[student] + weekOf[unit] * WEEK,
  );
  const cutoff = start.map((instant) => instant + WEEK);
  const starts = new Int32Array(studentOf.length + 1);
  const slots = new Int32Array(timeline.slots.length);
  const times = new Float64Array(slots.length);
  for (let unit = 0, event = 0, size = 0; unit < studentOf.length; unit++) {
    if (weekOf[unit] === 0) event = timeline.starts[studentOf[unit]];
    for (
      const end = timeline.starts[studentOf[unit] + 1];
      event < end && timeline.times[event] < cutoff[unit];
      event++
    ) {
      if (timeline.times[event] < start[unit]) continue;
      slots[size] = timeline.slots[event];
      times[size++] = timeline.times[event];
    }
    starts[unit + 1] = size;
  }
  const size = starts[studentOf.length];
  return {
    ...timeline,
    starts,
    slots: slots.subarray(0, size),
    times: times.subarray(0, size),
    start,
    cutoff,
  };
}
