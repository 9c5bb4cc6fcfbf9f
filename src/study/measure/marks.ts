// Telling marks from behavior. No statistic can, so a declared role decides, and a name may only ask for one.

import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import { splitFilter } from "../../data/formula/functions.ts";
import { aggregatesOf, columnsRead } from "../../data/formula/inspect.ts";
import type { NamedFormula } from "../../data/formula/options.ts";
import type { Expression } from "../../data/formula/tree.ts";
import { isCall } from "../../data/formula/tree.ts";
import type { Spec } from "../spec.ts";
import type { MeasuredVariable } from "./variables.ts";

const MARK_WORD = /^(marks?|grade[ds]?|correct|\p{L}*scores?)$/u;

function looksLikeMark(name: string): boolean {
  const words = name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .split(/\P{L}+/u);
  return words.some((word) => MARK_WORD.test(word));
}

/** The log's columns whose values a formula sums up. Counting marked events reads no mark. */
function columnsSummed(formula: Expression): string[] {
  return aggregatesOf(formula).flatMap((aggregate) => splitFilter(aggregate).operands.flatMap(columnsRead));
}

/** Whether a formula that the user has not called a behavior sums up a column that they have called marks. */
export function measuresMarks(
  { name, expression }: MeasuredVariable,
  { behavior, markColumns = [] }: Spec,
): boolean {
  return (
    expression !== null &&
    !behavior.includes(name) &&
    columnsSummed(expression).some((column) => markColumns.includes(column))
  );
}

/** Refuses a behavior that nobody has declared one, if it looks like a mark and that matters. */
export function checkMarksDeclared(variables: readonly MeasuredVariable[], spec: Spec): void {
  if (spec.markColumns) return;
  for (const { name, role, expression } of variables) {
    if (role !== "behavior" || expression === null || spec.behavior.includes(name)) continue;
    const column = columnsSummed(expression).find(looksLikeMark);
    const isAverage = aggregatesOf(expression).some((aggregate) => isCall(aggregate, "mean", "median"));
    if (column === undefined && !(isAverage && looksLikeMark(name) && lookUp(spec.actions, name))) continue;
    const reason =
      column === undefined ? "is named like a mark" : `reads ${quote(column)}, which looks like a mark`;
    throw new CausalError(
      "ambiguous-data",
      `${quote(name)} ${reason}, and "score higher" is not advice. List ${quote(name)} under marks or laterMarks or, if it is something that students do, under behavior.`,
    );
  }
}

/** The searched formulas that read marks. */
export function findSearchedMarks(formulas: readonly NamedFormula[], { markColumns }: Spec): string[] {
  const undeclared = markColumns
    ? undefined
    : formulas.flatMap(({ formula }) => columnsRead(formula)).find(looksLikeMark);
  if (undeclared !== undefined) {
    throw new CausalError(
      "ambiguous-data",
      `The log's column ${quote(undeclared)} looks like a mark. Pass markColumns: [${quote(undeclared)}] if it is one, or else markColumns: [].`,
    );
  }
  return formulas
    .filter(({ formula }) => columnsRead(formula).some((column) => markColumns?.includes(column)))
    .map(({ name }) => name);
}
