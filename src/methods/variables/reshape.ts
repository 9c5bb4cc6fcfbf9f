// Filters a table's rows and adds columns to it, by formulas.

import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { anObject, aText, checkValue, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { inVariable } from "../../data/formula/tree.ts";
import { takeRows, withColumns } from "../../data/table/build.ts";
import { findColumn } from "../../data/table/read.ts";
import { vouchFor } from "../../data/table/suspects.ts";
import type { Cell, Data, RowOf, Table } from "../../data/table/types.ts";
import { rowsWhere } from "../../numeric/grouping.ts";
import { evaluateOnRoster } from "./evaluate.ts";

export interface ReshapeOptions extends ProgressOptions {
  /** The IANA zone of times with no offset. Default `"UTC"`. */
  readonly zone?: string;
}

const reshapeFields = () => ({ zone: optional(aText()), ...progressFields() });

/**
 * Keeps the rows for which a formula is true, in order, with every column in its type. A row for which it is unknown is
 * left out, and a note counts those.
 *
 * @throws CausalError `wrong-type` if the formula is no condition.
 * @example
 * filterRows(students, 'module == "DDD" and credits >= 60');
 */
export function filterRows<D extends Data>(
  data: D,
  formula: string,
  options: ReshapeOptions = {},
): Table<RowOf<D>> {
  parseOptions("filterRows", options, reshapeFields());
  reportProgress(options, "reading", 0, 1);
  // A filter is how one leaves out a total or a code such as 999, so it may look at them.
  const table = withColumns(data, [], []);
  const trusted = { ...table, columns: table.columns.map(vouchFor) };
  reportProgress(options, "formulas", 0, 1);
  const { column, notes } = evaluateOnRoster(trusted, checkValue("The formula", formula, aText()), options);
  if (
    "codes" in column ||
    column.values.some((value) => value !== 0 && value !== 1 && !Number.isNaN(value))
  ) {
    throw new CausalError(
      "wrong-type",
      `filterRows needs a condition, but ${quote(formula)} is not true or false. Compare it with a value.`,
    );
  }
  reportProgress(options, "formulas", 1, 1);
  const { values } = column;
  const kept = rowsWhere(values.length, (row) => values[row] === 1);
  const unknown = values.reduce((count, value) => count + Number(Number.isNaN(value)), 0);
  const message = `Left out ${counted(unknown, "row")} for which the condition is unknown. To keep them, test with isMissing.`;
  return { ...takeRows(table, kept), notes: [...notes, ...noteIf(unknown > 0, "rows-dropped", message)] };
}

/**
 * Adds one column per formula, while the others keep their types. A formula may use the columns before it,
 * and one with the name of an old column takes its place.
 *
 * @example
 * deriveColumns(students, { passed: 'oneOf(result, "Pass", "Distinction")', gain: "exam - pretest" });
 */
export function deriveColumns<D extends Data, Name extends string>(
  data: D,
  formulas: Readonly<Record<Name, string>>,
  options: ReshapeOptions = {},
): Table<Omit<RowOf<D>, Name> & Record<Name, Cell>> {
  parseOptions("deriveColumns", options, reshapeFields());
  checkValue("The formulas", formulas, anObject());
  let table: Table = withColumns(data, [], []);
  const notes: Note[] = [];
  const entries = Object.entries<string>(formulas);
  for (const [index, [name, formula]] of entries.entries()) {
    reportProgress(options, "formulas", index, entries.length);
    const derived = inVariable(name, () => evaluateOnRoster(table, formula, options));
    table = withColumns(table, [findColumn(table, name) ?? name], [derived.column]);
    notes.push(...derived.notes);
  }
  const { kind, names, rows, columns } = table;
  return { kind, names, rows, columns, notes };
}
