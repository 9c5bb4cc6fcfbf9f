// Variables as numeric columns, without those that cannot be studied.
import type { Note } from "../core/note.ts";
import { counted, quote, quoteAll } from "../core/wording.ts";
import { readColumn, readLabels } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import { codeColumns, learnCodings } from "../model/frame.ts";
import { observedValues } from "../numeric/missing.ts";
import { sum } from "../numeric/summary.ts";
import { type CodedVariable, setAside } from "./dependent.ts";
import { removeDisguises } from "./marks.ts";
import type { MeasuredVariable } from "./measure.ts";

const FEWEST_VALUES = 10;
/** Fewer students than this cannot carry an estimate. */
const FEWEST_DIFFERENT = 3;
export const MOST_COLUMNS = 400;

function countOthers(values: Float64Array): number {
  const middle = values.slice().sort()[values.length >> 1];
  return values.filter((value) => value !== middle).length;
}

/** Labels are taken as written, since "a" and "A" may be two groups. More often they are one, mistyped. */
function noteSimilarLevels(name: string, levels: readonly string[]): Note[] {
  const plain = levels.map((level) =>
    level
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[\s.]+$/, ""),
  );
  const similar = levels.filter((_, i) => plain.indexOf(plain[i]) !== plain.lastIndexOf(plain[i]));
  const message = `In ${quote(name)}, ${quoteAll(similar)} count as different labels. If they are the same, spell them alike.`;
  return similar.length > 0 ? [{ code: "similar-levels", message }] : [];
}

/** The variable's columns, or the reason that it has none. */
function codeVariable(
  table: Data,
  variable: MeasuredVariable,
  rows: number,
  notes: Note[],
): CodedVariable | string {
  const { name } = variable;
  const levelCount = "codes" in readColumn(table, name) ? readLabels(table, name).levels.length : 0;
  if (levelCount > Math.min(rows / 4, MOST_COLUMNS)) {
    // Words among numbers make a column of labels; reading it as numbers names the cell at fault.
    if (
      readLabels(table, name).levels.filter((level) => Number.isFinite(Number(level))).length >
      levelCount / 2
    )
      readColumn(table, name, "number");
    return `it has ${levelCount} different labels for ${rows} students`;
  }
  const [coding] = learnCodings(table, [name]);
  const values = codeColumns(table, [coding]).columns;
  const seen = values.map(observedValues);
  if (seen.length > 0 && seen[0].length < FEWEST_VALUES)
    return `only ${seen[0].length} students have a value for it`;
  const others = seen.reduce((total, column) => total + countOthers(column), 0);
  if (others === 0) return "it is constant";
  if (others < FEWEST_DIFFERENT) return `it is constant but for ${counted(others, "student")}`;
  if (coding.type !== "category") return { ...variable, levels: null, values };
  notes.push(...noteSimilarLevels(name, coding.levels));
  const coded = { ...variable, levels: coding.levels, values };
  return variable.role === "behavior" ? mergeRareLevels(coded, notes) : coded;
}

/** A level that hardly anyone has cannot get an effect, so it joins the first common level, which is the baseline. */
function mergeRareLevels(variable: CodedVariable, notes: Note[]): CodedVariable | string {
  const { name, values } = variable;
  const levels = variable.levels ?? [];
  const counts = values.map((dummy) => sum(observedValues(dummy)));
  counts.unshift(observedValues(values[0]).length - sum(counts));
  const common = [...levels.keys()].filter((level) => counts[level] >= FEWEST_DIFFERENT);
  if (common.length === levels.length) return variable;
  if (common.length < 2) return "too few students share any but one of its levels";
  const rare = levels.filter((_, level) => !common.includes(level));
  notes.push({
    code: "levels-merged",
    message: `In ${quote(name)}, ${quoteAll(rare)} counts as ${quote(levels[common[0]])}, since under ${FEWEST_DIFFERENT} students have it.`,
  });
  return {
    ...variable,
    levels: common.map((level) => levels[level]),
    values: common.slice(1).map((level) => values[level - 1]),
  };
}

/** Codes the variables of `table`, whose rows are those of `outcomes`, and notes each one that it sets aside. */
export function codeVariables(
  table: Data,
  variables: readonly MeasuredVariable[],
  outcomes: Float64Array,
  notes: Note[],
): CodedVariable[] {
  const coded = variables.flatMap((variable) => {
    const result = codeVariable(table, variable, outcomes.length, notes);
    if (typeof result === "string") notes.push(setAside(variable.name, result));
    return typeof result === "string" ? [] : [result];
  });
  return removeDisguises(coded, outcomes, notes);
}
