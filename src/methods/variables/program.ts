// Compiles formulas into steps over vectors.

import { CausalError } from "../../core/error.ts";
import { nearestName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { quote } from "../../core/wording.ts";
import type { CallName } from "../../data/formula/functions.ts";
import { HOUR, instantOf } from "../../data/formula/options.ts";
import { printFormula } from "../../data/formula/print.ts";
import {
  type Checked,
  type CheckedCall,
  type CheckedColumn,
  type CheckedConstant,
  numberIn,
} from "../../data/formula/tree.ts";
import { foldLabel, quoteSpelling } from "../../data/table/ids.ts";
import { codeOf, labelsOf } from "../../data/table/labels.ts";
import { DAY, MINUTE } from "../../data/time/iso.ts";
import { resolveTimes, type Zone } from "../../data/time/zone.ts";
import { countBelow } from "../../numeric/summary.ts";
import { countWords, gatherCodes, gatherValues, KERNELS, type Kernel, lookUpCodes } from "./kernels.ts";
import { addNote, type Log } from "./log/open.ts";
import { remember, type Store } from "./log/store.ts";
import { longestRun, type Timeline } from "./log/timeline.ts";

/** Values for many events or students. NaN is unknown, a time is milliseconds, and text is a position in `levels`. */
export interface Vector {
  readonly values: Float64Array;
  readonly levels?: readonly string[];
}

/** Turns formulas into steps over vectors. Equal parts of formulas share one vector. */
export interface Program {
  readonly capacity: number;
  readonly zone: Zone;
  readonly notes: Note[];
  readonly vectors: Map<string, Vector>;
  /** Takes a step that fills the first `size` values of a vector. */
  addStep(step: (size: number) => void): void;
  /** The columns and functions that depend on whether a value belongs to an event or a student. */
  compileSpecial(node: CheckedColumn | CheckedCall): Vector;
}

/** Suggestions for a misspelled value come from columns with at most this many. */
const MOST_LEVELS_TO_SUGGEST = 1000;

export const keyOf = (node: Checked) => `${node.type} ${printFormula(node)}`;

/** A new vector that `fill` writes at each run. */
export function addVector(
  program: Program,
  fill: (out: Float64Array, size: number) => void,
  levels?: readonly string[],
): Vector {
  const values = new Float64Array(program.capacity);
  program.addStep((size) => fill(values, size));
  return { values, levels };
}

const filled = (program: Program, value: number): Vector => ({
  values: new Float64Array(program.capacity).fill(value),
});

/** A whole column, as numbers or as codes. */
export function readCells(
  store: Store,
  node: CheckedColumn,
  zone: Zone,
): { readonly values: Float64Array } | { readonly codes: Int32Array; readonly levels: readonly string[] } {
  const column = store.read(node.name);
  if (node.type === "text" && column.type === "number") return labelsOf(column);
  if (column.type === "time") return { values: resolveTimes(column, zone) };
  if (column.type === "number" && node.type === "boolean") {
    const row = column.values.findIndex((value) => value !== 0 && value !== 1 && !Number.isNaN(value));
    if (row >= 0) {
      throw new CausalError(
        "wrong-type",
        `Column ${quote(node.name)} is used as a condition, but has ${column.values[row]} in row ${row + 1}. Compare it with a value, as in ${printFormula(node)} > 0.`,
      );
    }
  }
  return column;
}

function compileConstant(program: Program, { value, type }: CheckedConstant): Vector {
  if (typeof value !== "string") return filled(program, value === null ? Number.NaN : Number(value));
  if (type === "time") return filled(program, instantOf("A time", value, undefined, program.zone));
  return { ...filled(program, 0), levels: [value] };
}

function applyKernel(
  program: Program,
  kernel: Kernel,
  args: readonly Vector[],
  levels?: readonly string[],
): Vector {
  const [a, b = a, c = a] = args.map(({ values }) => values);
  return addVector(program, (out, size) => kernel(out, size, a, b, c), levels);
}

/** Applies a function of text once per distinct value. */
function mapLevels(program: Program, text: Vector, valueFor: (level: string) => number): Vector {
  const table = Float64Array.from(text.levels ?? [], valueFor);
  return addVector(program, (out, size) => lookUpCodes(out, size, text.values, table));
}

/** Recodes texts to one list of levels, so that their codes can be compared and mixed. */
function shareLevels(
  program: Program,
  args: readonly Vector[],
): { args: readonly Vector[]; levels?: readonly string[] } {
  const { levels } = args.find((arg) => arg.levels) ?? {};
  if (args.every((arg) => !arg.levels || arg.levels === levels)) return { args, levels };
  const dictionary = new Map<string, number>();
  const recoded = args.map((arg) =>
    arg.levels ? mapLevels(program, arg, (level) => codeOf(dictionary, level)) : arg,
  );
  return { args: recoded, levels: [...dictionary.keys()] };
}

function noteAbsentValues(
  program: Program,
  subject: Checked,
  levels: readonly string[],
  choices: readonly string[],
): void {
  if (subject.node !== "column" || levels.length === 0) return;
  for (const choice of choices.filter((value) => !levels.includes(value))) {
    const nearest = levels.length <= MOST_LEVELS_TO_SUGGEST ? nearestName(choice, levels) : undefined;
    const hint = nearest === undefined ? "" : ` Did you mean ${quote(nearest)}?`;
    addNote(
      program.notes,
      "absent-value",
      `Column ${quote(subject.name)} never has the value ${quote(choice)}.${hint}`,
    );
  }
}

/** Refuses a value that misses the choices only by its spelling, and would count as something else. */
function checkSpelledAlike(
  program: Program,
  subject: Checked,
  vector: Vector,
  choices: readonly string[],
): void {
  const { values, levels = [] } = vector;
  const spellings = new Map(choices.map((choice) => [foldLabel(choice), choice]));
  const meant = levels.map((level) =>
    choices.includes(level) ? undefined : spellings.get(foldLabel(level)),
  );
  if (subject.node === "constant" || meant.every((choice) => choice === undefined)) return;
  program.addStep((size) => {
    const code = values.subarray(0, size).find((value) => meant[value] !== undefined);
    if (code === undefined) return;
    const [found, written] = [levels[code], meant[code] ?? ""].map(quoteSpelling);
    throw new CausalError(
      "ambiguous-data",
      `${subject.node === "column" ? `Column ${quote(subject.name)}` : printFormula(subject)} has ${found} where the formula has ${written}. They differ only by case, spaces or invisible characters. Spell them alike, or list every spelling in oneOf.`,
    );
  });
}

/** `oneOf`, and the comparison of text with a constant. */
function compileMembership(
  program: Program,
  subject: Checked,
  choices: readonly Checked[],
  wanted: boolean,
): Vector {
  const vector = compile(program, subject);
  if (vector.levels) {
    const texts = choices.map((choice) => (choice.node === "constant" ? String(choice.value) : ""));
    checkSpelledAlike(program, subject, vector, texts);
    noteAbsentValues(program, subject, vector.levels, texts);
    const members = new Set(texts);
    return mapLevels(program, vector, (level) => Number(members.has(level) === wanted));
  }
  const members = new Set(
    choices.map((choice) => compile({ ...program, capacity: 1, vectors: new Map() }, choice).values[0]),
  );
  return addVector(program, (out, size) => {
    for (let i = 0; i < size; i++) out[i] = +members.has(vector.values[i]) + vector.values[i] * 0;
  });
}

export function compileCut(program: Program, { values }: Vector, edges: readonly number[]): Vector {
  const sorted = Float64Array.from(edges);
  return addVector(program, (out, size) => {
    for (let i = 0; i < size; i++) out[i] = 1 + countBelow(sorted, values[i]) + values[i] * 0;
  });
}

function compileOperation(program: Program, node: CheckedCall, kernel: Kernel): Vector {
  const { args, levels } = shareLevels(
    program,
    node.args.map((arg) => compile(program, arg)),
  );
  const resultLevels = node.type === "text" ? levels : undefined;
  if (node.name === "coalesce")
    return args.reduce((known, next) => applyKernel(program, kernel, [known, next], resultLevels));
  if (node.name !== "-" || !node.args.some((arg) => arg.type === "time"))
    return applyKernel(program, kernel, args, resultLevels);
  const [later, earlier] = args.map(({ values }) => values);
  const { toWallClock } = program.zone;
  return addVector(program, (out, size) => {
    for (let i = 0; i < size; i++) out[i] = (toWallClock(later[i]) - toWallClock(earlier[i])) / DAY;
  });
}

function compileCall(program: Program, node: CheckedCall): Vector {
  const [subject, ...rest] = node.args;
  if (node.name === "oneOf") return compileMembership(program, subject, rest, true);
  if (node.name === "==" || node.name === "!=") {
    const [text, choice] = subject.node === "constant" ? [rest[0], subject] : [subject, rest[0]];
    if (text.type === "text" && choice.node === "constant" && choice.value !== null)
      return compileMembership(program, text, [choice], node.name === "==");
  }
  if (node.name === "wordCount") return mapLevels(program, compile(program, subject), countWords);
  if (node.name === "contains") {
    const part = rest[0].node === "constant" ? String(rest[0].value) : "";
    return mapLevels(program, compile(program, subject), (level) => Number(level.includes(part)));
  }
  if (node.name === "cut")
    return compileCut(
      program,
      compile(program, subject),
      rest.map((edge) => numberIn(edge) ?? 0),
    );
  const kernel = KERNELS[node.name];
  return kernel ? compileOperation(program, node, kernel) : program.compileSpecial(node);
}

export function compile(program: Program, node: Checked): Vector {
  return remember(program.vectors, keyOf(node), () => {
    if (node.node === "constant") return compileConstant(program, node);
    if (node.node === "call") return compileCall(program, node);
    return node.type === "null" ? filled(program, Number.NaN) : program.compileSpecial(node);
  });
}

/** Events are worked through in blocks of about this many, so that every vector stays in the cache. */
const BLOCK_SIZE = 2048;

/** The students `first` up to `last`, whose events begin at `offset` in the timeline. */
interface Block {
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

export function compileWallClocks(program: EventProgram): Vector {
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
  date(out, size, wallClocks) {
    for (let i = 0; i < size; i++) out[i] = Math.floor(wallClocks[i] / DAY);
  },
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
  if (node.name === "gapMinutes") {
    const instants = compileInstants(program).values;
    return addByStudent(program, (out, from, to) => writeGaps(out, from, to, instants));
  }
  const times = compileWallClocks(program).values;
  const writePart = CALENDAR[node.name];
  if (writePart) return addVector(program, (out, size) => writePart(out, size, times));
  const { calendar } = program.timeline;
  const [origins, unit] = node.name === "day" ? [calendar.start(), DAY] : [calendar.cutoff(), -DAY];
  return addByStudent(program, (out, from, to, s) => writeElapsed(out, from, to, times, origins[s], unit));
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
