import { splitFilter } from "../formula/functions.ts";
import { type Checked, type CheckedCall, isCall, numberIn } from "../formula/tree.ts";
import { MINUTE } from "../table/time.ts";
import { compileInstants, createEventProgram, type EventProgram } from "./event-program.ts";
import { pickKnown, pickPassing } from "./kernels.ts";
import type { Log } from "./log.ts";
import { compile, keyOf, type Vector } from "./program.ts";
import {
  countSessions,
  createCodeCounter,
  createCodeTally,
  createQuantile,
  entropyOf,
  firstOf,
  lastOf,
  longestStreak,
  maxOf,
  meanOf,
  minOf,
  type Reducer,
  sdOf,
  sumOf,
  tallyNumbers,
  trendOf,
} from "./reducers.ts";
import { remember } from "./store.ts";
import type { Timeline } from "./timeline.ts";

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

function createReducer(node: CheckedCall, operand: Vector, { capacity, timeline }: EventProgram): Reducer {
  // Events are in time order, so a clock's extremes are its ends.
  const isClock = isCall(node.args[0], "day", "daysLeft") && isCall(node, "min", "max");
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
    case "weeklyTrend":
      return (times, from, to, student) =>
        trendOf(times, from, to, timeline.start[student], timeline.cutoff[student]);
    default:
      return createTallyReducer(node, operand, capacity);
  }
}

/** Functions that give a known value whenever their arguments are known. */
const ALWAYS_DEFINED = [
  "day",
  "daysLeft",
  "date",
  "hour",
  "weekday",
  "==",
  "!=",
  "<",
  "<=",
  ">",
  ">=",
  "and",
  "or",
  "not",
  "oneOf",
] as const;

function isAlwaysKnown(node: Checked, log: Log): boolean {
  if (node.node === "constant") return node.value !== null;
  if (node.node === "column") return node.type !== "null" && log[node.source].isComplete(node.name);
  return isCall(node, ...ALWAYS_DEFINED) && node.args.every((arg) => isAlwaysKnown(arg, log));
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
  if (isCall(node, "count", "sessions", "weeklyTrend"))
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
