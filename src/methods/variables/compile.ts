// Compiles formulas into steps over vectors.

import { CausalError } from "../../core/error.ts";
import { nearestName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { quote } from "../../core/wording.ts";
import type { CallName } from "../../data/formula/functions.ts";
import { instantOf } from "../../data/formula/options.ts";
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
import { DAY } from "../../data/time/iso.ts";
import { resolveTimes, type Zone } from "../../data/time/zone.ts";
import { lookUp, type VectorKernel } from "../../numeric/kernels/vectors.ts";
import { countBelow } from "../../numeric/summary.ts";
import { countWords, KERNELS, type Kernel } from "./kernels.ts";
import { addNote } from "./log/open.ts";
import { remember, type Store } from "./log/store.ts";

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
  /** For each list of levels that a formula has named a value of, the codes of each spelling once it is folded. */
  readonly spellings: Map<readonly string[], Map<string, number[]>>;
  /** For a program whose vectors lie in the kernel's memory. */
  readonly kernel?: VectorKernel;
  /** Room for `capacity` values, which may hold anything. */
  allocate(): Float64Array;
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
  const values = program.allocate();
  program.addStep((size) => fill(values, size));
  return { values, levels };
}

export const filled = (program: Program, value: number): Vector => ({
  values: program.allocate().fill(value),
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

function numberOf({ value, type }: CheckedConstant, zone: Zone): number {
  if (typeof value !== "string") return value === null ? Number.NaN : Number(value);
  return type === "time" ? instantOf("A time", value, undefined, zone) : 0;
}

function compileConstant(program: Program, node: CheckedConstant): Vector {
  const vector = filled(program, numberOf(node, program.zone));
  return typeof node.value === "string" && node.type !== "time"
    ? { ...vector, levels: [node.value] }
    : vector;
}

/** The commonest operators come from the kernel, which takes two values at a time. */
function findOperator({ kernel }: Program, name: CallName): Kernel | undefined {
  const isMirrored = name === ">" || name === ">=";
  const names: Partial<Record<CallName, "isBelow" | "isAtMost" | "isEqual" | "areBoth">> = {
    "<": "isBelow",
    ">": "isBelow",
    "<=": "isAtMost",
    ">=": "isAtMost",
    "==": "isEqual",
    and: "areBoth",
  };
  const operator = names[name] && kernel?.[names[name]];
  if (!operator) return KERNELS[name];
  return (out, size, a, b) =>
    operator(out.byteOffset, size, (isMirrored ? b : a).byteOffset, (isMirrored ? a : b).byteOffset);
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
  return mapCodes(program, text, Float64Array.from((text.levels ?? []).map(valueFor)));
}

function mapCodes(program: Program, text: Vector, table: Float64Array): Vector {
  const { kernel } = program;
  if (!kernel || table.length > program.capacity)
    return addVector(program, (out, size) => lookUp(out, size, text.values, table));
  const entries = program.allocate();
  entries.set(table);
  return addVector(program, (out, size) =>
    kernel.lookUp(out.byteOffset, size, text.values.byteOffset, entries.byteOffset),
  );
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

/** The codes of the levels that are `value`, or differ from it only by their spelling. */
function findAlike(program: Program, levels: readonly string[], value: string): readonly number[] {
  const byFolded = remember(program.spellings, levels, () => {
    const codes = new Map<string, number[]>();
    for (const [code, level] of levels.entries()) remember(codes, foldLabel(level), () => []).push(code);
    return codes;
  });
  return byFolded.get(foldLabel(value)) ?? [];
}

function noteAbsentValues(
  program: Program,
  subject: Checked,
  levels: readonly string[],
  choices: readonly string[],
): void {
  if (subject.node !== "column" || levels.length === 0) return;
  for (const choice of choices.filter(
    (value) => !findAlike(program, levels, value).some((code) => levels[code] === value),
  )) {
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
  const listed = new Set(choices);
  const meant = new Map(
    choices.flatMap((choice) =>
      findAlike(program, levels, choice)
        .filter((code) => !listed.has(levels[code]))
        .map((code) => [code, choice] as const),
    ),
  );
  if (subject.node === "constant" || meant.size === 0) return;
  program.addStep((size) => {
    const code = values.subarray(0, size).find((value) => meant.has(value));
    if (code === undefined) return;
    const [found, written] = [levels[code], meant.get(code) ?? ""].map(quoteSpelling);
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
    const { levels } = vector;
    const codes = texts.flatMap((text) =>
      findAlike(program, levels, text).filter((code) => levels[code] === text),
    );
    const operator = findOperator(program, wanted ? "==" : "!=");
    if (operator && codes.length <= 1)
      return applyKernel(program, operator, [vector, filled(program, codes[0] ?? -1)]);
    const table = new Float64Array(levels.length).fill(Number(!wanted));
    for (const code of codes) table[code] = Number(wanted);
    return mapCodes(program, vector, table);
  }
  const members = new Set(choices.map((choice) => numberOf(choice as CheckedConstant, program.zone)));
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
  const kernel = findOperator(program, node.name);
  return kernel ? compileOperation(program, node, kernel) : program.compileSpecial(node);
}

export function compile(program: Program, node: Checked): Vector {
  return remember(program.vectors, keyOf(node), () => {
    if (node.node === "constant") return compileConstant(program, node);
    if (node.node === "call") return compileCall(program, node);
    return node.type === "null" ? filled(program, Number.NaN) : program.compileSpecial(node);
  });
}
