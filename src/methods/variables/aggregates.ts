// Reduces each student's events to one value per aggregate.

import { splitFilter } from "../../data/formula/functions.ts";
import { WEEK } from "../../data/formula/options.ts";
import { type Checked, type CheckedCall, isCall, numberIn } from "../../data/formula/tree.ts";
import { MINUTE } from "../../data/time/iso.ts";
import { pickKnown, pickPassing } from "./kernels.ts";
import type { Log } from "./log/open.ts";
import { remember } from "./log/store.ts";
import { selectRank, type Timeline, wholeWeeks } from "./log/timeline.ts";
import {
  compile,
  compileInstants,
  compileWallClocks,
  createEventProgram,
  type EventProgram,
  keyOf,
  type Vector,
} from "./program.ts";

// Each reducer turns the known values of one student, `values[from..to)` in time order, into one number.

type Reducer = (values: Float64Array, from: number, to: number, student: number) => number;

function sumOf(values: Float64Array, from: number, to: number): number {
  let total = 0;
  let i = from;
  for (; i + 3 < to; i += 4) total += values[i] + values[i + 1] + (values[i + 2] + values[i + 3]);
  for (; i < to; i++) total += values[i];
  return total;
}

const firstOf: Reducer = (values, from, to) => (from < to ? values[from] : Number.NaN);
const lastOf: Reducer = (values, from, to) => (from < to ? values[to - 1] : Number.NaN);

/** Equal values give that value exactly, which a rounded sum may not. */
function meanOf(values: Float64Array, from: number, to: number): number {
  let varies = from + 1;
  while (varies < to && values[varies] === values[from]) varies++;
  return varies === to ? values[from] : sumOf(values, from, to) / (to - from);
}

function sdOf(values: Float64Array, from: number, to: number): number {
  if (to - from < 2) return Number.NaN;
  const center = meanOf(values, from, to);
  let squares = 0;
  for (let i = from; i < to; i++) squares += (values[i] - center) * (values[i] - center);
  return Math.sqrt(squares / (to - from - 1));
}

function minOf(values: Float64Array, from: number, to: number): number {
  let least = Infinity;
  for (let i = from; i < to; i++) if (values[i] < least) least = values[i];
  return least;
}

function maxOf(values: Float64Array, from: number, to: number): number {
  let greatest = -Infinity;
  for (let i = from; i < to; i++) if (values[i] > greatest) greatest = values[i];
  return greatest;
}

/** Interpolates linearly between order statistics (R's type 7). */
function createQuantile(probability: number, capacity: number): Reducer {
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
type Tally = (values: Float64Array, from: number, to: number, counts: Int32Array) => number;

function createCodeTally(levels: number): Tally {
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

function createCodeCounter(levels: number): Reducer {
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

function tallyNumbers(values: Float64Array, from: number, to: number, counts: Int32Array): number {
  const groups = tallyRuns(values, from, to, counts);
  return groups >= 0 ? groups : tallyRuns(values.slice(from, to).sort(), 0, to - from, counts);
}

/** Shannon entropy in bits. */
function entropyOf(counts: Int32Array, groups: number, total: number): number {
  let bits = 0;
  for (let group = 0; group < groups; group++)
    bits += (counts[group] / total) * Math.log2(total / counts[group]);
  return total === 0 ? Number.NaN : bits;
}

function countSessions(times: Float64Array, from: number, to: number, pause: number): number {
  let sessions = to > from ? 1 : 0;
  for (let i = from + 1; i < to; i++) sessions += +(times[i] - times[i - 1] > pause);
  return sessions;
}

function longestStreak(dates: Float64Array, from: number, to: number): number {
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
function trendOf(times: Float64Array, from: number, to: number, start: number, cutoff: number): number {
  const weeks = wholeWeeks(start, cutoff);
  let leverage = 0;
  for (let i = from; i < to; i++) {
    const week = Math.floor((times[i] - start) / WEEK);
    if (week >= 0 && week < weeks) leverage += week - (weeks - 1) / 2;
  }
  return leverage / ((weeks * (weeks * weeks - 1)) / 12);
}

/** The aggregates that read the same values under the same filter, and so share one pass to pick them out. */
interface Selection {
  readonly values: Float64Array;
  readonly filter: Float64Array | undefined;
  /** Whether no value can be unknown. */
  readonly isComplete: boolean;
  readonly reducers: Reducer[];
  readonly results: Float64Array[];
}

function reduceBlock({ block, timeline }: EventProgram, selection: Selection, picked: Float64Array): void {
  const { values, filter, reducers, results } = selection;
  const takesAll = selection.isComplete && filter === undefined;
  for (let student = block.first; student < block.last; student++) {
    const from = timeline.starts[student] - block.offset;
    const to = timeline.starts[student + 1] - block.offset;
    const size = takesAll
      ? 0
      : filter
        ? pickPassing(picked, values, filter, from, to)
        : pickKnown(picked, values, from, to);
    for (let r = 0; r < reducers.length; r++) {
      const result = takesAll
        ? reducers[r](values, from, to, student)
        : reducers[r](picked, 0, size, student);
      results[r][student] = result + (result - result);
    }
  }
}

function createTallyReducer(node: CheckedCall, operand: Vector, capacity: number): Reducer {
  if (node.name === "distinct" && operand.levels) return createCodeCounter(operand.levels.length);
  const tally = operand.levels ? createCodeTally(operand.levels.length) : tallyNumbers;
  const counts = new Int32Array(capacity + 1);
  if (node.name === "distinct") return (values, from, to) => tally(values, from, to, counts);
  return (values, from, to) => entropyOf(counts, tally(values, from, to, counts), to - from);
}

function createReducer(
  node: CheckedCall,
  operand: Vector,
  { capacity, timeline, zone }: EventProgram,
): Reducer {
  // Events are in time order, so the extremes of a clock that never goes back are its ends.
  const isClock = isCall(node.args[0], "day", "daysLeft") && isCall(node, "min", "max") && zone.isUtc;
  if (isClock) return isCall(node.args[0], "day") === (node.name === "min") ? firstOf : lastOf;
  switch (node.name) {
    case "count":
      return node.args.length > 0 ? sumOf : (_, from, to) => to - from;
    case "sum":
      return sumOf;
    case "share":
    case "mean":
      return meanOf;
    case "sd":
      return sdOf;
    case "min":
      return minOf;
    case "max":
      return maxOf;
    case "median":
      return createQuantile(0.5, capacity);
    case "quantile":
      return createQuantile(numberIn(node.args[1]) ?? 0.5, capacity);
    case "first":
      return firstOf;
    case "last":
      return lastOf;
    case "sessions": {
      const pause = (numberIn(node.args[0]) ?? 0) * MINUTE;
      return (times, from, to) => countSessions(times, from, to, pause);
    }
    case "streak":
      return longestStreak;
    case "weeklyTrend": {
      const [start, cutoff] = [timeline.calendar.start(), timeline.calendar.cutoff()];
      return (times, from, to, student) => trendOf(times, from, to, start[student], cutoff[student]);
    }
    default:
      return createTallyReducer(node, operand, capacity);
  }
}

/** Functions that give a known value whenever their arguments are known. */
const CLOCKS = ["day", "daysLeft", "date", "hour", "weekday"] as const;
const CONDITIONS = ["==", "!=", "<", "<=", ">", ">=", "and", "or", "not", "oneOf"] as const;

function isAlwaysKnown(node: Checked, log: Log): boolean {
  if (node.node === "constant") return node.value !== null;
  if (node.node === "column") return node.type !== "null" && log[node.source].isComplete(node.name);
  return isCall(node, ...CLOCKS, ...CONDITIONS) && node.args.every((arg) => isAlwaysKnown(arg, log));
}

/** The values that an aggregate reduces, and the filter that picks them. */
function compileInputs(
  program: EventProgram,
  node: CheckedCall,
  log: Log,
): { operand: Vector; filter?: Vector; isComplete: boolean } {
  const condition = splitFilter(node).filter;
  const filter = condition && compile(program, condition);
  // A filtered count is the sum of its filter, which spares picking anything out.
  if (node.name === "count" && condition && filter)
    return { operand: filter, isComplete: isAlwaysKnown(condition, log) };
  if (node.name === "weeklyTrend") return { operand: compileWallClocks(program), filter, isComplete: true };
  if (isCall(node, "count", "sessions"))
    return { operand: compileInstants(program), filter, isComplete: true };
  const argument =
    node.name === "streak"
      ? ({ node: "call", name: "date", args: [], type: "number" } as const)
      : node.args[0];
  return { operand: compile(program, argument), filter, isComplete: isAlwaysKnown(argument, log) };
}

/** Computes aggregates for every student in one sweep of the timeline. The result is keyed by `keyOf`. */
export function evaluateAggregates(
  log: Log,
  timeline: Timeline,
  aggregates: readonly CheckedCall[],
): Map<string, Vector> {
  const program = createEventProgram(log, timeline);
  const picked = new Float64Array(program.capacity + 1);
  const selections = new Map<Vector, Map<Vector | undefined, Selection>>();
  const vectors = new Map<string, Vector>();
  for (const node of aggregates) {
    remember(vectors, keyOf(node), () => {
      const { operand, filter, isComplete } = compileInputs(program, node, log);
      const selection = remember(
        remember(selections, operand, () => new Map()),
        filter,
        (): Selection => {
          const created = {
            values: operand.values,
            filter: filter?.values,
            isComplete,
            reducers: [],
            results: [],
          };
          program.addStep(() => reduceBlock(program, created, picked));
          return created;
        },
      );
      const values = new Float64Array(timeline.start.length);
      selection.reducers.push(createReducer(node, operand, program));
      selection.results.push(values);
      return { values, levels: node.type === "text" ? operand.levels : undefined };
    });
  }
  program.run();
  return vectors;
}
