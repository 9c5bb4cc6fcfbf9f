// Runs a program over a log's events, one block of students at a time.

import { reportProgress } from "../../core/progress.ts";
import type { CallName } from "../../data/formula/functions.ts";
import { HOUR } from "../../data/formula/options.ts";
import type { Checked, CheckedCall, CheckedColumn } from "../../data/formula/tree.ts";
import { DAY, MINUTE } from "../../data/time/iso.ts";
import { type VectorKernel, vectorWorkspace } from "../../numeric/kernels/vectors.ts";
import { clamp, sum } from "../../numeric/summary.ts";
import { addVector, compile, type Program, readCells, type Vector } from "./compile.ts";
import { blankMissing, gatherCodes, gatherValues } from "./kernels.ts";
import type { Log } from "./log/open.ts";
import { remember } from "./log/store.ts";
import { longestRun, type Timeline } from "./log/timeline.ts";

/** Events are worked through in blocks of about this many, so that every vector stays in the cache. */
const BLOCK_SIZE = 2048;
/** The kernel writes past a vector's end, and a stride of a power of two would crowd a few lines of the cache. */
const PADDING = 8;
/** The vectors that a program needs whatever its formulas. */
const FIXED_VECTORS = 12;
/** A program takes formulas until it has filled this much memory, or this many vectors. */
const MOST_BYTES = 1 << 29;
const MOST_VECTORS = 2000;
/** Events times steps. */
const WORK_PER_REPORT = 1 << 24;

/** The students `first` up to `last`, whose events begin at `offset` in the timeline. */
interface Block {
  first: number;
  last: number;
  offset: number;
  /** Where each student's events start in a vector, and where the last one's end. */
  readonly starts: Int32Array;
}

/** A program over the events of one block of students at a time. Its vectors last until the next one is created. */
export interface EventProgram extends Program {
  readonly kernel: VectorKernel;
  readonly timeline: Timeline;
  readonly block: Readonly<Block>;
  /** A vector for one value per student of the block, which any step may write over. */
  readonly perStudent: Float64Array;
  hasRoomFor(formula: Checked): boolean;
  /** Runs every step on each block in turn, and calls `report` now and then with the share that is done. */
  run(report: (share: number) => void): void;
}

export const asIntegers = ({ buffer, byteOffset, length }: Float64Array) =>
  new Int32Array(buffer, byteOffset, length);

/** Copies the block's part of a list with one value per student to `perStudent`. */
export function loadPerStudent({ block, perStudent }: EventProgram, values: Float64Array): void {
  for (let s = block.first; s < block.last; s++) perStudent[s - block.first] = values[s];
}

/** Writes one student's part of a vector. */
type Writer = (out: Float64Array, from: number, to: number, student: number) => void;

function addByStudent(program: EventProgram, write: Writer, levels?: readonly string[]): Vector {
  const {
    block,
    timeline: { starts },
  } = program;
  const fill = (out: Float64Array) => {
    for (let s = block.first; s < block.last; s++) {
      if (starts[s] < starts[s + 1]) write(out, starts[s] - block.offset, starts[s + 1] - block.offset, s);
    }
  };
  return addVector(program, fill, levels);
}

/** Each event's time in milliseconds. */
export function compileInstants(program: EventProgram): Vector {
  const { block, timeline } = program;
  return remember(program.vectors, "instants", () =>
    addVector(program, (out, size) => out.set(timeline.times.subarray(block.offset, block.offset + size))),
  );
}

function compileWallClocks(program: EventProgram): Vector {
  const zone = program.timeline.calendar.zone();
  const instants = compileInstants(program);
  if (zone.isUtc) return instants;
  return remember(program.vectors, "wall clocks", () =>
    addVector(program, (out, size) => {
      for (let i = 0; i < size; i++) out[i] = zone.toWallClock(instants.values[i]);
    }),
  );
}

const CALENDAR: Partial<
  Record<CallName, (out: Float64Array, size: number, wallClocks: Float64Array) => void>
> = {
  hour(out, size, wallClocks) {
    for (let i = 0; i < size; i++)
      out[i] = Math.floor(wallClocks[i] / HOUR) - 24 * Math.floor(wallClocks[i] / DAY);
  },
  weekday(out, size, wallClocks) {
    for (let i = 0; i < size; i++) {
      // 1 January 1970 was a Thursday.
      const sinceMonday = Math.floor(wallClocks[i] / DAY) + 3;
      out[i] = sinceMonday - 7 * Math.floor(sinceMonday / 7) + 1;
    }
  },
};

/** The units from each student's origin to the events, on the wall clock. */
export function compileElapsed(program: EventProgram, origins: Float64Array, unit: number): Vector {
  const { kernel, block, perStudent } = program;
  const [starts, times] = [block.starts.byteOffset, compileWallClocks(program).values.byteOffset];
  return addVector(program, (out) => {
    loadPerStudent(program, origins);
    kernel.elapsed(out.byteOffset, starts, block.last - block.first, times, perStudent.byteOffset, unit);
  });
}

function compileNeighbor(program: EventProgram, node: CheckedCall): Vector {
  const { values, levels } = compile(program, node.args[0]);
  const writePrevious: Writer = (out, from, to) => {
    out[from] = Number.NaN;
    for (let i = from + 1; i < to; i++) out[i] = values[i - 1];
  };
  const writeNext: Writer = (out, from, to) => {
    for (let i = from + 1; i < to; i++) out[i - 1] = values[i];
    out[to - 1] = Number.NaN;
  };
  return addByStudent(program, node.name === "previous" ? writePrevious : writeNext, levels);
}

function compileEventFunction(program: EventProgram, node: CheckedCall): Vector {
  if (node.args.length > 0) return compileNeighbor(program, node);
  const { kernel, block } = program;
  const { calendar } = program.timeline;
  if (node.name === "gapMinutes") {
    const [starts, instants] = [block.starts.byteOffset, compileInstants(program).values.byteOffset];
    return addVector(program, (out) =>
      kernel.gaps(out.byteOffset, starts, block.last - block.first, instants, MINUTE),
    );
  }
  const times = compileWallClocks(program).values;
  if (node.name === "date")
    return addVector(program, (out, size) => kernel.countUnits(out.byteOffset, size, times.byteOffset, DAY));
  const writePart = CALENDAR[node.name];
  if (writePart) return addVector(program, (out, size) => writePart(out, size, times));
  return node.name === "day"
    ? compileElapsed(program, calendar.start(), DAY)
    : compileElapsed(program, calendar.cutoff(), -DAY);
}

function compileColumn(program: EventProgram, log: Log, node: CheckedColumn): Vector {
  const cells = readCells(log[node.source], node, program.zone);
  const {
    block,
    timeline: { slots, arrange },
  } = program;
  if (node.source === "roster") {
    if ("values" in cells)
      return addByStudent(program, (out, from, to, s) => out.fill(cells.values[s], from, to));
    return addByStudent(
      program,
      (out, from, to, s) => out.fill(cells.codes[s] < 0 ? Number.NaN : cells.codes[s], from, to),
      cells.levels,
    );
  }
  if ("values" in cells) {
    const values = arrange(cells.values);
    return addVector(program, (out, size) => gatherValues(out, size, values, slots, block.offset));
  }
  const codes = arrange(cells.codes);
  const isComplete = log.events.isComplete(node.name);
  const fill = (out: Float64Array, size: number) => {
    gatherCodes(out, size, codes, slots, block.offset);
    if (!isComplete) blankMissing(out, size);
  };
  return addVector(program, fill, cells.levels);
}

/** The most vectors that a formula takes: each part has its own, and may be recoded by a table and coalesced. */
function countVectors(node: Checked): number {
  if (node.node !== "call") return 4;
  const isListed = node.name === "oneOf" || node.name === "cut";
  return 4 + sum((isListed ? node.args.slice(0, 1) : node.args).map(countVectors));
}

/** Moves on to as many of the next students as fit. */
function advance(block: Block, starts: Int32Array, capacity: number): void {
  const first = block.last;
  const end = Math.min(starts.length - 1, first + capacity);
  let last = first;
  block.starts[0] = 0;
  for (; last < end && starts[last + 1] - starts[first] <= capacity; last++)
    block.starts[last + 1 - first] = starts[last + 1] - starts[first];
  [block.first, block.last, block.offset] = [first, last, starts[first]];
}

/** A program with room for the first of `formulas` at least. */
export function createEventProgram(log: Log, timeline: Timeline, formulas: readonly Checked[]): EventProgram {
  const { starts } = timeline;
  const capacity = Math.max(Math.min(BLOCK_SIZE, timeline.slots.length + starts.length), longestRun(starts));
  const stride = 8 * (capacity + PADDING);
  const needs = formulas.slice(0, MOST_VECTORS).map(countVectors);
  const room =
    2 * FIXED_VECTORS + Math.max(needs[0], clamp(MOST_BYTES / stride, 0, Math.min(MOST_VECTORS, sum(needs))));
  const { functions: kernel, buffer } = vectorWorkspace(room * stride);
  let used = 0;
  const allocate = () => new Float64Array(buffer, stride * used++, capacity + 1);
  const steps: ((size: number) => void)[] = [];
  const block: Block = { first: 0, last: 0, offset: 0, starts: asIntegers(allocate()) };
  const program: EventProgram = {
    capacity,
    zone: log.clock.zone,
    notes: log.notes,
    vectors: new Map(),
    spellings: new Map(),
    kernel,
    timeline,
    block,
    perStudent: allocate(),
    allocate,
    addStep: (step) => steps.push(step),
    compileSpecial: (node) =>
      node.node === "column" ? compileColumn(program, log, node) : compileEventFunction(program, node),
    hasRoomFor: (formula) => (used + countVectors(formula) + FIXED_VECTORS) * stride <= buffer.byteLength,
    run(report) {
      for (let work = Infinity; block.last < starts.length - 1; work += capacity * steps.length) {
        if (work >= WORK_PER_REPORT) {
          report(block.last / (starts.length - 1));
          work = 0;
        }
        advance(block, starts, capacity);
        for (const step of steps) step(starts[block.last] - block.offset);
      }
    },
  };
  return program;
}

/** The values of expressions at each of the students' own events, in the order of the timeline. */
export function evaluateEvents(log: Log, expressions: readonly Checked[]): Vector[] {
  return expressions.map((expression) => {
    const program = createEventProgram(log, log.own(), [expression]);
    const { values, levels } = compile(program, expression);
    const all = new Float64Array(program.timeline.slots.length);
    program.addStep((size) => all.set(values.subarray(0, size), program.block.offset));
    program.run((share) =>
      reportProgress(log.progress, "events", Math.floor(share * all.length), all.length),
    );
    return { values: all, levels };
  });
}
