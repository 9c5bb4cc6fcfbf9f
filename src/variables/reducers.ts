// Each reducer turns the known values of one student, `values[from..to)` in time order, into one number.
import { WEEK } from "../formula/options.ts";
import { selectRank } from "./sort.ts";
import { wholeWeeks } from "./timeline.ts";

export type Reducer = (values: Float64Array, from: number, to: number, student: number) => number;

export function sumOf(values: Float64Array, from: number, to: number): number {
  let total = 0;
  let i = from;
  for (; i + 3 < to; i += 4) total += values[i] + values[i + 1] + (values[i + 2] + values[i + 3]);
  for (; i < to; i++) total += values[i];
  return total;
}

export const firstOf: Reducer = (values, from, to) => (from < to ? values[from] : Number.NaN);
export const lastOf: Reducer = (values, from, to) => (from < to ? values[to - 1] : Number.NaN);

/** Equal values give that value exactly, which a rounded sum may not. */
export function meanOf(values: Float64Array, from: number, to: number): number {
  let varies = from + 1;
  while (varies < to && values[varies] === values[from]) varies++;
  return varies === to ? values[from] : sumOf(values, from, to) / (to - from);
}

export function sdOf(values: Float64Array, from: number, to: number): number {
  if (to - from < 2) return Number.NaN;
  const center = meanOf(values, from, to);
  let squares = 0;
  for (let i = from; i < to; i++) squares += (values[i] - center) * (values[i] - center);
  return Math.sqrt(squares / (to - from - 1));
}

export function minOf(values: Float64Array, from: number, to: number): number {
  let least = Infinity;
  for (let i = from; i < to; i++) if (values[i] < least) least = values[i];
  return least;
}

export function maxOf(values: Float64Array, from: number, to: number): number {
  let greatest = -Infinity;
  for (let i = from; i < to; i++) if (values[i] > greatest) greatest = values[i];
  return greatest;
}

/** Interpolates linearly between order statistics (R's type 7). */
export function createQuantile(probability: number, capacity: number): Reducer {
  const spare = new Float64Array(capacity);
  return (values, from, to) => {
    const size = to - from;
    if (size === 0) return Number.NaN;
    for (let i = 0; i < size; i++) spare[i] = values[from + i];
    const position = probability * (size - 1);
    const below = Math.floor(position);
    selectRank(spare, size, below);
    return below === position
      ? spare[below]
      : spare[below] + (position - below) * (minOf(spare, below + 1, size) - spare[below]);
  };
}

/** Writes how often each distinct value occurs into `counts`, and returns how many there are. */
export type Tally = (values: Float64Array, from: number, to: number, counts: Int32Array) => number;

export function createCodeTally(levels: number): Tally {
  const countOfCode = new Int32Array(levels);
  return (codes, from, to, counts) => {
    for (let i = from; i < to; i++) countOfCode[codes[i] | 0]++;
    let groups = 0;
    for (let i = from; i < to; i++) {
      const code = codes[i] | 0;
      const count = countOfCode[code];
      counts[groups] = count;
      groups += +(count > 0);
      countOfCode[code] = 0;
    }
    return groups;
  };
}

/** Counts distinct codes in one pass, by marking each with the last student who had it. */
function countNewCodes(
  codes: Float64Array,
  from: number,
  to: number,
  student: number,
  lastStudent: Int32Array,
): number {
  let distinct = 0;
  for (let i = from; i < to; i++) {
    const code = codes[i] | 0;
    distinct += (lastStudent[code] - student) >>> 31;
    lastStudent[code] = student;
  }
  return distinct;
}

export function createCodeCounter(levels: number): Reducer {
  const lastStudent = new Int32Array(levels).fill(-1);
  return (codes, from, to, student) => countNewCodes(codes, from, to, student, lastStudent);
}

/** Tallies runs of equal values; -1 if the values do not ascend. */
function tallyRuns(values: Float64Array, from: number, to: number, counts: Int32Array): number {
  if (from === to) return 0;
  let group = 0;
  let runStart = from;
  for (let i = from + 1; i < to; i++) {
    if (values[i] < values[i - 1]) return -1;
    const isNew = +(values[i] > values[i - 1]);
    counts[group] = i - runStart;
    group += isNew;
    runStart += isNew * (i - runStart);
  }
  counts[group] = to - runStart;
  return group + 1;
}

export function tallyNumbers(values: Float64Array, from: number, to: number, counts: Int32Array): number {
  const groups = tallyRuns(values, from, to, counts);
  return groups >= 0 ? groups : tallyRuns(values.slice(from, to).sort(), 0, to - from, counts);
}

/** Shannon entropy in bits. */
export function entropyOf(counts: Int32Array, groups: number, total: number): number {
  let bits = 0;
  for (let group = 0; group < groups; group++)
    bits += (counts[group] / total) * Math.log2(total / counts[group]);
  return total === 0 ? Number.NaN : bits;
}

export function countSessions(times: Float64Array, from: number, to: number, pause: number): number {
  let sessions = to > from ? 1 : 0;
  for (let i = from + 1; i < to; i++) sessions += +(times[i] - times[i - 1] > pause);
  return sessions;
}

export function longestStreak(dates: Float64Array, from: number, to: number): number {
  let longest = 0;
  let run = 0;
  let latest = -Infinity;
  for (let i = from; i < to; i++) {
    if (dates[i] <= latest) continue;
    run = dates[i] === latest + 1 ? run + 1 : 1;
    latest = dates[i];
    if (run > longest) longest = run;
  }
  return longest;
}

/** The least-squares slope of weekly counts is the sum of each event's centered week, over the weeks' sum of squares. */
export function trendOf(
  times: Float64Array,
  from: number,
  to: number,
  start: number,
  cutoff: number,
): number {
  const weeks = wholeWeeks(start, cutoff);
  let leverage = 0;
  for (let i = from; i < to; i++) {
    const week = Math.floor((times[i] - start) / WEEK);
    if (week >= 0 && week < weeks) leverage += week - (weeks - 1) / 2;
  }
  return leverage / ((weeks * (weeks * weeks - 1)) / 12);
}
