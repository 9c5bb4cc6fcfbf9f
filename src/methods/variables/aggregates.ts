// Reduces each student's events to one value per aggregate.

import { reportProgress } from "../../core/progress.ts";
import { splitFilter } from "../../data/formula/functions.ts";
import { WEEK } from "../../data/formula/options.ts";
import { type Checked, type CheckedCall, isCall, numberIn } from "../../data/formula/tree.ts";
import { MINUTE } from "../../data/time/iso.ts";
import { REDUCTIONS, type Reduction } from "../../numeric/kernels/vectors.ts";
import { compile, filled, keyOf, type Vector } from "./compile.ts";
import type { Log } from "./log/open.ts";
import { remember } from "./log/store.ts";
import { type Timeline, wholeWeeks } from "./log/timeline.ts";
import {
  asIntegers,
  compileElapsed,
  compileInstants,
  createEventProgram,
  type EventProgram,
  loadPerStudent,
} from "./program.ts";

/** Turns the known values of one student, `values[from..to)` in time order, into one number. */
type Reducer = (values: Float64Array, from: number, to: number, student: number) => number;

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

/** Tallies by hashing. An entry of the table is in use if it bears the number of the present call. */
function createNumberTally(capacity: number): Tally {
  const length = 4 << (31 - Math.clz32(capacity));
  const [calls, groupAt, firstOf] = [length, length, capacity].map((size) => new Int32Array(size));
  const number = new Float64Array(1);
  const halves = new Int32Array(number.buffer);
  let call = 0;
  return (values, from, to, counts) => {
    const shift = Math.clz32(to - from) - 1;
    let groups = 0;
    call++;
    for (let i = from; i < to; i++) {
      // Adding 0 makes one value of 0 and -0.
      number[0] = values[i] + 0;
      let at =
        Math.imul(halves[0] ^ Math.imul(halves[1] ^ (halves[1] >>> 15), 0x85ebca6b), 0x9e3779b1) >>> shift;
      while (calls[at] === call && values[firstOf[groupAt[at]]] !== values[i]) at = (at + 1) & (length - 1);
      if (calls[at] !== call) {
        calls[at] = call;
        groupAt[at] = groups;
        firstOf[groups] = i;
        counts[groups++] = 0;
      }
      counts[groupAt[at]]++;
    }
    return groups;
  };
}

/** Shannon entropy in bits. */
function entropyOf(counts: Int32Array, groups: number, total: number): number {
  let bits = 0;
  for (let group = 0; group < groups; group++)
    bits += (counts[group] / total) * Math.log2(total / counts[group]);
  return total === 0 ? Number.NaN : bits;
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

/** The known values of the block's students that pass a filter, and where each student's start. */
interface Runs {
  readonly values: Float64Array;
  readonly starts: Int32Array;
}

/** Writes the value of each student of the block to `results`. */
type BlockReducer = (runs: Runs, results: Float64Array) => void;

/** A program, with the vectors that all its reducers share. */
interface Sweep {
  readonly program: EventProgram;
  readonly picked: Runs;
  readonly lows: number;
  readonly highs: number;
  /** The aggregates that read the same values under the same filter, and so share one pass to pick them out. */
  readonly selections: Map<Vector, Map<Vector | undefined, ((runs: Runs) => void)[]>>;
}

function openSweep(log: Log, timeline: Timeline, aggregates: readonly CheckedCall[]): Sweep {
  const program = createEventProgram(log, timeline, aggregates);
  const [values, starts, lows, highs] = Array.from({ length: 4 }, program.allocate);
  const picked = { values, starts: asIntegers(starts) };
  return { program, picked, lows: lows.byteOffset, highs: highs.byteOffset, selections: new Map() };
}

function inKernel(
  { program, lows, highs }: Sweep,
  reduction: Reduction,
  setting?: number | Float64Array,
): BlockReducer {
  const { kernel, block, perStudent } = program;
  const kind = REDUCTIONS.indexOf(reduction);
  return ({ values, starts }, results) => {
    const { first, last } = block;
    if (typeof setting === "number") perStudent.fill(setting, 0, last - first);
    else if (setting) loadPerStudent(program, setting);
    kernel.reduce(
      perStudent.byteOffset,
      starts.byteOffset,
      last - first,
      values.byteOffset,
      kind,
      lows,
      highs,
    );
    for (let s = first; s < last; s++) results[s] = perStudent[s - first];
  };
}

function byStudent({ program: { block } }: Sweep, reduce: Reducer): BlockReducer {
  return ({ values, starts }, results) => {
    for (let s = block.first, run = 0; s < block.last; s++, run++)
      results[s] = reduce(values, starts[run], starts[run + 1], s);
  };
}

function createTallyReducer(sweep: Sweep, node: CheckedCall, { levels }: Vector): BlockReducer {
  const { capacity, block } = sweep.program;
  if (node.name === "distinct" && levels) return byStudent(sweep, createCodeCounter(levels.length));
  const tally = levels ? createCodeTally(levels.length) : createNumberTally(capacity);
  const counts = new Int32Array(capacity + 1);
  if (node.name === "entropy")
    return byStudent(sweep, (values, from, to) =>
      entropyOf(counts, tally(values, from, to, counts), to - from),
    );
  // Values that ascend, as dates do, are counted by their rises.
  const countRises = inKernel(sweep, "bursts", 0);
  return (runs, results) => {
    countRises(runs, results);
    for (let s = block.first, run = 0; s < block.last; s++, run++)
      if (results[s] < 0) results[s] = tally(runs.values, runs.starts[run], runs.starts[run + 1], counts);
  };
}

function createReducer(sweep: Sweep, node: CheckedCall, operand: Vector): BlockReducer {
  switch (node.name) {
    case "count":
      return inKernel(sweep, node.args.length > 0 ? "sum" : "size");
    case "share":
      return inKernel(sweep, "mean");
    case "sum":
    case "mean":
    case "sd":
    case "min":
    case "max":
    case "first":
    case "last":
      return inKernel(sweep, node.name);
    case "median":
      return inKernel(sweep, "quantile", 0.5);
    case "quantile":
      return inKernel(sweep, "quantile", numberIn(node.args[1]) ?? 0.5);
    case "sessions":
      return inKernel(sweep, "bursts", (numberIn(node.args[0]) ?? 0) * MINUTE);
    case "streak":
      return byStudent(sweep, longestStreak);
    case "weeklyTrend": {
      const { calendar } = sweep.program.timeline;
      const cutoff = calendar.cutoff();
      const weeks = calendar.start().map((start, student) => wholeWeeks(start, cutoff[student]));
      return inKernel(sweep, "trend", weeks);
    }
    default:
      return createTallyReducer(sweep, node, operand);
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
interface Inputs {
  readonly operand: Vector;
  readonly filter?: Vector;
  /** Whether no value can be unknown. */
  readonly isComplete: boolean;
}

function compileInputs(program: EventProgram, node: CheckedCall, log: Log): Inputs {
  const condition = splitFilter(node).filter;
  const filter = condition && compile(program, condition);
  // A filtered count is the sum of its filter, which spares picking anything out.
  if (node.name === "count" && condition && filter)
    return { operand: filter, isComplete: isAlwaysKnown(condition, log) };
  if (node.name === "weeklyTrend") {
    const inWeeks = () => compileElapsed(program, program.timeline.calendar.start(), WEEK);
    return { operand: remember(program.vectors, "weeks", inWeeks), filter, isComplete: true };
  }
  if (isCall(node, "count", "sessions"))
    return { operand: compileInstants(program), filter, isComplete: true };
  const argument =
    node.name === "streak"
      ? ({ node: "call", name: "date", args: [], type: "number" } as const)
      : node.args[0];
  return { operand: compile(program, argument), filter, isComplete: isAlwaysKnown(argument, log) };
}

/** A step that hands the block's known values that pass a filter to each of a list of reducers, which it returns. */
function addSelection({ program, picked }: Sweep, { operand, filter, isComplete }: Inputs) {
  const { kernel, block } = program;
  const reducers: ((runs: Runs) => void)[] = [];
  const passes =
    filter ?? (isComplete ? undefined : remember(program.vectors, "all", () => filled(program, 1)));
  const runs = passes ? picked : { values: operand.values, starts: block.starts };
  const [out, starts, values, newStarts] = [picked.values, block.starts, operand.values, picked.starts].map(
    (vector) => vector.byteOffset,
  );
  program.addStep(() => {
    if (passes)
      kernel.pick(out, starts, block.last - block.first, values, passes.values.byteOffset, newStarts);
    for (const reduce of reducers) reduce(runs);
  });
  return reducers;
}

function addAggregate(sweep: Sweep, node: CheckedCall, log: Log): Vector {
  const inputs = compileInputs(sweep.program, node, log);
  const { operand, filter } = inputs;
  const byFilter = remember(sweep.selections, operand, () => new Map());
  const values = new Float64Array(sweep.program.timeline.start.length);
  const reduce = createReducer(sweep, node, operand);
  remember(byFilter, filter, () => addSelection(sweep, inputs)).push((runs: Runs) => reduce(runs, values));
  return { values, levels: node.type === "text" ? operand.levels : undefined };
}

/** Computes aggregates for every student, some hundreds to a sweep of the timeline. The result is keyed by `keyOf`. */
export function evaluateAggregates(
  log: Log,
  timeline: Timeline,
  aggregates: readonly CheckedCall[],
): Map<string, Vector> {
  const distinct = new Map(aggregates.map((node) => [keyOf(node), node]));
  const [keys, nodes] = [[...distinct.keys()], [...distinct.values()]];
  const vectors = new Map<string, Vector>();
  const students = timeline.start.length;
  while (vectors.size < nodes.length) {
    const first = vectors.size;
    const sweep = openSweep(log, timeline, nodes.slice(first));
    do vectors.set(keys[vectors.size], addAggregate(sweep, nodes[vectors.size], log));
    while (vectors.size < nodes.length && sweep.program.hasRoomFor(nodes[vectors.size]));
    sweep.program.run((share) => {
      const done = Math.floor((first + share * (vectors.size - first)) * students);
      reportProgress(log.progress, "aggregates", done, nodes.length * students);
    });
  }
  return vectors;
}
