// Evaluates formulas to one value per student.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { checkFormula } from "../../data/formula/check.ts";
import { columnsRead, isAggregate } from "../../data/formula/inspect.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { printFormula } from "../../data/formula/print.ts";
import {
  type Checked,
  type CheckedCall,
  type CheckedColumn,
  call,
  columnNamed,
  constant,
  type Expression,
  isCall,
  numberIn,
  type ValueType,
} from "../../data/formula/tree.ts";
import { labelColumn, numberColumn } from "../../data/table/build.ts";
import type { Column, Data } from "../../data/table/types.ts";
import { timeColumn } from "../../data/time/iso.ts";
import { createZone, type Zone } from "../../data/time/zone.ts";
import { countBelow, mean, quantileOfSorted, standardDeviation } from "../../numeric/summary.ts";
import { evaluateAggregates } from "./aggregates.ts";
import { addVector, compile, compileCut, keyOf, type Program, readCells, type Vector } from "./compile.ts";
import { blankMissing } from "./kernels.ts";
import { addNote, type Log } from "./log/open.ts";
import { openStore, type Store } from "./log/store.ts";

/** Quantile edges, less those that would leave a bin empty. A bin includes its upper edge. */
function learnEdges(sorted: Float64Array, bins: number): number[] {
  const greatest = sorted[sorted.length - 1];
  const edges: number[] = [];
  for (let bin = 1, covered = 0; bin < bins; bin++) {
    const quantile = quantileOfSorted(sorted, bin / bins);
    const edge = quantile < greatest ? quantile : sorted[countBelow(sorted, greatest) - 1];
    if (sorted[covered] > edge) continue;
    edges.push(edge);
    while (sorted[covered] <= edge) covered++;
  }
  return edges;
}

/** The mean and standard deviation for `standardize(x)`, or the edges for `bin(x, k)`, from the students at hand. */
function learnSettings(node: CheckedCall, values: Float64Array, notes: Note[]): number[] {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort();
  if (!(sorted[0] < sorted[sorted.length - 1])) {
    throw new CausalError(
      "constant-column",
      `${printFormula(node)} needs values that vary, but ${printFormula(node.args[0])} does not. Leave it out.`,
    );
  }
  if (node.name === "standardize") return [mean(sorted), standardDeviation(sorted)];
  const bins = numberIn(node.args[1]) ?? 2;
  const edges = learnEdges(sorted, bins);
  if (edges.length + 1 < bins)
    addNote(
      notes,
      "bins-merged",
      `${printFormula(node)} has only ${edges.length + 1} bins: tied values merged the others.`,
    );
  return edges;
}

/** A formula's value for each student. */
interface Evaluated extends Vector {
  /** The formula with what `standardize` and `bin` learned written in. */
  readonly settled: Expression;
}

/** The outermost aggregates and `received` calls of a formula. */
function partsFromLog(node: Checked): CheckedCall[] {
  if (node.node !== "call") return [];
  return isAggregate(node) || node.name === "received" ? [node] : node.args.flatMap(partsFromLog);
}

function compileRosterColumn(roster: Store, node: CheckedColumn, zone: Zone): Vector {
  const cells = readCells(roster, node, zone);
  if ("values" in cells) return { values: cells.values.slice() };
  const values = new Float64Array(cells.codes);
  blankMissing(values, values.length);
  return { values, levels: cells.levels };
}

/** Finishes formulas whose parts from the log are already in `vectors`, and in `settled` if they learned anything. */
function evaluateStudents(
  formulas: readonly Checked[],
  roster: Store,
  zone: Zone,
  notes: Note[],
  progress: ProgressOptions,
  vectors = new Map<string, Vector>(),
  settled = new Map<string, Expression>(),
): Evaluated[] {
  const settle = (node: Checked): Expression =>
    node.node !== "call" || isAggregate(node)
      ? node
      : (settled.get(keyOf(node)) ?? call(node.name, ...node.args.map(settle)));
  const compileScale = (node: CheckedCall): Vector => {
    const operand = compile(program, node.args[0]);
    const settings =
      node.args.length === 3
        ? node.args.slice(1).map((arg) => numberIn(arg) ?? 0)
        : learnSettings(node, operand.values, notes);
    settled.set(
      keyOf(node),
      call(node.name === "bin" ? "cut" : node.name, settle(node.args[0]), ...settings.map(constant)),
    );
    if (node.name === "bin") return compileCut(program, operand, settings);
    const [center, sd] = settings;
    const standardized = operand.values.map((value) => (value - center) / sd);
    return addVector(program, (out) =>
      out.set(standardized.map((value) => (Number.isFinite(value) ? value : Number.NaN))),
    );
  };
  const program: Program = {
    capacity: roster.rows,
    zone,
    notes,
    vectors,
    spellings: new Map(),
    allocate: () => new Float64Array(roster.rows),
    addStep: (step) => step(roster.rows),
    compileSpecial: (node) =>
      node.node === "column" ? compileRosterColumn(roster, node, zone) : compileScale(node),
  };
  return formulas.map((formula, index) => {
    reportProgress(progress, "formulas", index, formulas.length);
    return { ...compile(program, formula), settled: settle(formula) };
  });
}

/** Evaluates checked formulas together, sharing what they have in common. */
export function evaluateFormulas(log: Log, formulas: readonly Checked[]): Evaluated[] {
  const parts = formulas.flatMap(partsFromLog);
  const aggregates = parts.filter(isAggregate);
  const vectors =
    aggregates.length > 0 ? evaluateAggregates(log, log.own(), aggregates) : new Map<string, Vector>();
  const settled = new Map<string, Expression>();
  const received = parts.filter((part) => isCall(part, "received"));
  if (received.length > 0) {
    const results = evaluateFormulas(
      { ...log, own: log.received },
      received.map((part) => part.args[0]),
    );
    for (const [index, result] of results.entries()) {
      vectors.set(keyOf(received[index]), result);
      settled.set(keyOf(received[index]), call("received", result.settled));
    }
  }
  return evaluateStudents(formulas, log.roster, log.clock.zone, log.notes, log.progress, vectors, settled);
}

/** Each formula's value per student, with NaN for unknown. */
export function valuesOf(log: Log, list: readonly { readonly formula: string }[]): Float64Array[] {
  const checked = list.map(({ formula }) => checkFormula(parseFormula(formula), log));
  return evaluateFormulas(log, checked).map(({ values }) => values);
}

export function toColumn({ values, levels = [] }: Vector, type: ValueType): Column {
  if (type === "text") {
    const codes = new Int32Array(values.length);
    for (let row = 0; row < codes.length; row++) codes[row] = values[row] >= 0 ? values[row] : -1;
    return labelColumn(codes, levels);
  }
  if (type === "time") return timeColumn(values);
  return type === "boolean" ? { type, values } : numberColumn(values);
}

interface RosterValues {
  readonly column: Column;
  /** The roster's columns that were read. */
  readonly reads: readonly string[];
  /** The formula with all that it learned from these rows written out. */
  readonly settled: Expression;
  readonly notes: readonly Note[];
}

/** Evaluates a formula over the students' own columns, with no log. A column's bare name, however odd, is that column. */
export function evaluateOnRoster(
  data: Data,
  formula: string,
  { zone }: { readonly zone?: string } = {},
): RosterValues {
  const roster = openStore(data);
  const name = typeof formula === "string" ? roster.find(formula) : undefined;
  if (name !== undefined)
    return { column: roster.read(name), reads: [name], settled: columnNamed(name), notes: [] };
  const checked = checkFormula(parseFormula(formula), { roster, timed: false });
  const notes: Note[] = [];
  const [result] = evaluateStudents([checked], roster, createZone(zone), notes, {});
  return {
    column: toColumn(result, checked.type),
    reads: columnsRead(checked),
    settled: result.settled,
    notes,
  };
}
