import type { CallName } from "../formula/functions.ts";
import { HOUR } from "../formula/options.ts";
import type { Checked, CheckedCall, CheckedColumn } from "../formula/tree.ts";
import { DAY, MINUTE } from "../table/time.ts";
import { gatherCodes, gatherValues } from "./kernels.ts";
import type { Log } from "./log.ts";
import { addVector, compile, type Program, readCells, type Vector } from "./program.ts";
import { remember } from "./store.ts";
import { longestRun, type Timeline } from "./timeline.ts";

/** Events are worked through in blocks of about this many, so that every vector stays in the cache. */
const BLOCK_SIZE = 2048;

/** The students `first` up to `last`, whose events begin at `offset` in the timeline. */
export interface Block {
  first: number;
  last: number;
  offset: number;
}

/** A program over the events of one block of students at a time. */
export interface EventProgram extends Program {
  readonly timeline: Timeline;
  readonly block: Readonly<Block>;
  /** Runs every step on each block in turn. */
  run(): void;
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
  const { zone } = program;
  const instants = compileInstants(program);
  if (zone.isUtc) return instants;
  return remember(program.vectors, "wall clocks", () =>
    addVector(program, (out, size) => {
      for (let i = 0; i < size; i++) out[i] = zone.toWallClock(instants.values[i]);
    }),
  );
}

const CALENDAR: Partial<Record<CallName, (out: Float64Array, size: number, readings: Float64Array) => void>> =
  {
    date(out, size, readings) {
      for (let i = 0; i < size; i++) out[i] = Math.floor(readings[i] / DAY);
    },
    hour(out, size, readings) {
      for (let i = 0; i < size; i++)
        out[i] = Math.floor(readings[i] / HOUR) - 24 * Math.floor(readings[i] / DAY);
    },
    weekday(out, size, readings) {
      for (let i = 0; i < size; i++) {
        // 1 January 1970 was a Thursday.
        const sinceMonday = Math.floor(readings[i] / DAY) + 3;
        out[i] = sinceMonday - 7 * Math.floor(sinceMonday / 7) + 1;
      }
    },
  };

function writeElapsed(
  out: Float64Array,
  from: number,
  to: number,
  times: Float64Array,
  origin: number,
  unit: number,
): void {
  for (let i = from; i < to; i++) out[i] = (times[i] - origin) / unit;
}

function writeGaps(out: Float64Array, from: number, to: number, times: Float64Array): void {
  out[from] = Number.NaN;
  for (let i = from + 1; i < to; i++) out[i] = (times[i] - times[i - 1]) / MINUTE;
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
  const calendar = CALENDAR[node.name];
  const times = (calendar ? compileWallClocks(program) : compileInstants(program)).values;
  if (calendar) return addVector(program, (out, size) => calendar(out, size, times));
  const { start, cutoff } = program.timeline;
  if (node.name === "day")
    return addByStudent(program, (out, from, to, s) => writeElapsed(out, from, to, times, start[s], DAY));
  if (node.name === "daysLeft")
    return addByStudent(program, (out, from, to, s) => writeElapsed(out, from, to, times, cutoff[s], -DAY));
  return addByStudent(program, (out, from, to) => writeGaps(out, from, to, times));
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
  return addVector(program, (out, size) => gatherCodes(out, size, codes, slots, block.offset), cells.levels);
}

export function createEventProgram(log: Log, timeline: Timeline, blockSize = BLOCK_SIZE): EventProgram {
  const { starts } = timeline;
  const steps: ((size: number) => void)[] = [];
  const block: Block = { first: 0, last: 0, offset: 0 };
  const program: EventProgram = {
    capacity: Math.max(1, Math.min(blockSize, timeline.slots.length), longestRun(starts)),
    zone: log.clock.zone,
    notes: log.notes,
    vectors: new Map(),
    timeline,
    block,
    addStep: (step) => steps.push(step),
    compileSpecial: (node) =>
      node.node === "column" ? compileColumn(program, log, node) : compileEventFunction(program, node),
    run() {
      for (block.first = 0; block.first < starts.length - 1; block.first = block.last) {
        block.offset = starts[block.first];
        block.last = block.first + 1;
        while (block.last < starts.length - 1 && starts[block.last + 1] - block.offset <= program.capacity)
          block.last++;
        for (const step of steps) step(starts[block.last] - block.offset);
      }
    },
  };
  return program;
}

/** The values of expressions at each of the students' own events, in the order of the timeline. */
export function evaluateEvents(log: Log, expressions: readonly Checked[]): Vector[] {
  const program = createEventProgram(log, log.own(), Infinity);
  const vectors = expressions.map((expression) => compile(program, expression));
  program.run();
  return vectors.map(({ values, levels }) => ({
    values: values.subarray(0, program.timeline.slots.length),
    levels,
  }));
}
