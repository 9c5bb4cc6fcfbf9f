// Sorts each student's events by time.

import { once } from "../../../core/schema.ts";
import { WEEK } from "../../../data/formula/options.ts";
import { DAY } from "../../../data/time/iso.ts";
import { boundOnWallClock, type Zone } from "../../../data/time/zone.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { extent, quantile } from "../../../numeric/summary.ts";
import type { Clock, Times } from "./clock.ts";
import { remember } from "./store.ts";

/** Runs of at most this length are left to insertion sort. */
const SHORT_RUN = 24;

/** Sorts `keys` from `from` up to `to`, moving `slots` along with them. Ties keep their order. */
type SortRun = (keys: Float64Array, slots: Int32Array, from: number, to: number) => void;

function insertionSort(keys: Float64Array, slots: Int32Array, from: number, to: number): void {
  for (let i = from + 1; i < to; i++) {
    const key = keys[i];
    if (keys[i - 1] <= key) continue;
    const slot = slots[i];
    let j = i;
    for (; j > from && keys[j - 1] > key; j--) {
      keys[j] = keys[j - 1];
      slots[j] = slots[j - 1];
    }
    keys[j] = key;
    slots[j] = slot;
  }
}

function isAscending(keys: Float64Array, from: number, to: number): boolean {
  for (let i = from + 1; i < to; i++) if (keys[i - 1] > keys[i]) return false;
  return true;
}

/** The most bits in one digit of the radix sort: its counters should stay in the first-level cache. */
const MOST_DIGIT_BITS = 11;

interface Scratch {
  readonly keys: Float64Array;
  readonly slots: Int32Array;
  /** Each key's point on the grid, and the keys in the order of its low digit. */
  readonly points: Int32Array;
  readonly byLowDigit: Int32Array;
  /** A counter for each low digit, then one for each high digit. */
  readonly places: Int32Array;
  /** The ranges that still need a grid of their own. */
  readonly crowded: number[];
}

/** Turns the counts of each digit into the place at which its keys start. */
function accumulate(places: Int32Array, digits: number): void {
  for (let digit = 0, low = 0, high = 0; digit < digits; digit++) {
    const lowCount = places[digit];
    const highCount = places[digits + digit];
    places[digit] = low;
    places[digits + digit] = high;
    low += lowCount;
    high += highCount;
  }
}

/** A point with over twice `SHORT_RUN` keys holds two that are `SHORT_RUN` apart, so few need a look. */
function findCrowded(
  keys: Float64Array,
  from: number,
  to: number,
  low: number,
  scale: number,
  crowded: number[],
): void {
  for (let place = from; place + SHORT_RUN < to; place += SHORT_RUN) {
    const point = ((keys[place] - low) * scale) | 0;
    if ((((keys[place + SHORT_RUN] - low) * scale) | 0) !== point) continue;
    let start = place;
    while (start > from && (((keys[start - 1] - low) * scale) | 0) === point) start--;
    while (place < to && (((keys[place] - low) * scale) | 0) === point) place++;
    crowded.push(start, place);
    place -= SHORT_RUN;
  }
}

function distribute(keys: Float64Array, slots: Int32Array, from: number, to: number, scratch: Scratch): void {
  const { keys: spareKeys, slots: spareSlots, points, byLowDigit, places } = scratch;
  const size = to - from;
  let low = keys[from];
  let high = low;
  for (let i = 0; i < size; i++) {
    const key = keys[from + i];
    spareKeys[i] = key;
    spareSlots[i] = slots[from + i];
    if (key < low) low = key;
    if (key > high) high = key;
  }
  const bits = Math.min(MOST_DIGIT_BITS, 32 - Math.clz32(size));
  const digits = 1 << bits;
  const scale = (digits * digits - 1) / (high - low);
  // Keys too close or too far apart to divide are left to the insertion sort.
  if (!(scale > 0 && scale < Infinity)) return;
  places.fill(0, 0, 2 * digits);
  for (let i = 0; i < size; i++) {
    const point = ((spareKeys[i] - low) * scale) | 0;
    points[i] = point;
    places[point & (digits - 1)]++;
    places[digits + (point >> bits)]++;
  }
  accumulate(places, digits);
  for (let i = 0; i < size; i++) byLowDigit[places[points[i] & (digits - 1)]++] = i;
  for (let rank = 0; rank < size; rank++) {
    const i = byLowDigit[rank];
    const place = from + places[digits + (points[i] >> bits)]++;
    keys[place] = spareKeys[i];
    slots[place] = spareSlots[i];
  }
  findCrowded(keys, from, to, low, scale, scratch.crowded);
}

/**
 * A sort for runs of up to `longest` finite keys. Keys are rounded to a grid of about size² points and radix-sorted
 * in two digits, crowded points get a finer grid of their own, and one insertion sort finishes. Events come in bursts,
 * so a coarser grid would leave that last sort many comparisons that the processor cannot predict.
 */
export function createRunSorter(longest: number): SortRun {
  const crowded: number[] = [];
  const scratch: Scratch = {
    keys: new Float64Array(longest),
    slots: new Int32Array(longest),
    points: new Int32Array(longest),
    byLowDigit: new Int32Array(longest),
    places: new Int32Array(2 << MOST_DIGIT_BITS),
    crowded,
  };
  return (keys, slots, from, to) => {
    if (isAscending(keys, from, to)) return;
    if (to - from > SHORT_RUN) crowded.push(from, to);
    while (crowded.length > 0) {
      const end = crowded.pop() ?? 0;
      distribute(keys, slots, crowded.pop() ?? 0, end, scratch);
    }
    insertionSort(keys, slots, from, to);
  };
}

/** Moves the values of `values[from..to)` that are below `pivot` (or equal, if `inclusive`) to the front, without branching. */
function partition(
  values: Float64Array,
  from: number,
  to: number,
  pivot: number,
  inclusive: boolean,
): number {
  let front = from;
  for (let i = from; i < to; i++) {
    const value = values[i];
    values[i] = values[front];
    values[front] = value;
    front += inclusive ? +(value <= pivot) : +(value < pivot);
  }
  return front;
}

/** Reorders the first `size` values so that position `rank` holds what a sort would put there (quickselect). */
export function selectRank(values: Float64Array, size: number, rank: number): void {
  let from = 0;
  let to = size;
  for (let round = 0; to - from > 1; round++) {
    // So many rounds mean unlucky pivots, and sorting bounds the work.
    if (round === 64) return void values.subarray(from, to).sort();
    const a = values[from];
    const b = values[(from + to) >>> 1];
    const pivot = Math.max(Math.min(a, b), Math.min(Math.max(a, b), values[to - 1]));
    let split = partition(values, from, to, pivot, false);
    if (split === from) {
      split = partition(values, from, to, pivot, true);
      if (rank < split) return;
    }
    if (rank < split) to = split;
    else from = split;
  }
}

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
  clock: Clock,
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
    calendar: calendarOf(period, clock),
    arrange: createArranger(slotOf, placed.length),
  };
  const sortRun = createRunSorter(longestRun(starts));
  for (let student = 0; student < cutoff.length; student++)
    sortRun(placed, slots, starts[student], starts[student + 1]);
  if (order) breakTies(timeline, timeline.arrange(order), sortRun);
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
