// Makes tables from typed columns.

import { attempt, CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { timeColumn } from "../time/iso.ts";
import { expandLevels, recode } from "./labels.ts";
import { openSource, type Source } from "./read.ts";
import type { Cell, Column, Data, LabelColumn, NumberColumn, Table } from "./types.ts";

/** A table of columns that have one length. */
export function makeTable<Row = Record<string, Cell>>(
  names: readonly string[],
  columns: readonly Column[],
): Table<Row> {
  checkDistinct(names, "the column names");
  const [first] = columns;
  const rows = first ? ("codes" in first ? first.codes : first.values).length : 0;
  return { kind: "table", names, rows, columns };
}

export function mapColumns<Row = Record<string, Cell>>(
  names: readonly string[],
  columnOf: (name: string) => Column,
): Table<Row> {
  return makeTable(names, names.map(columnOf));
}

export function numberColumn(values: ArrayLike<number>): NumberColumn {
  return { type: "number", values: values instanceof Float64Array ? values : new Float64Array(values) };
}

export function labelColumn(codes: Int32Array, levels: readonly string[]): LabelColumn {
  return { type: "category", codes, levels };
}

function takeBytes(bytes: Uint8Array, rows: ArrayLike<number>): Uint8Array {
  const taken = new Uint8Array(rows.length);
  for (let i = 0; i < taken.length; i++) if (rows[i] >= 0) taken[i] = bytes[rows[i]];
  return taken;
}

/** The given rows of a column; row -1 gives a missing cell. */
export function takeCells(column: Column, rows: ArrayLike<number>): Column {
  if ("codes" in column) return { ...column, codes: recode(rows, column.codes) };
  const values = expandLevels(rows, column.values);
  const times =
    column.type === "time" && timeColumn(values, column.wallClock && takeBytes(column.wallClock, rows));
  const taken = { ...column, values, ...times };
  if (!column.written) return taken as Column;
  const { codes, levels } = column.written;
  const written = levels ? { codes: recode(rows, codes), levels } : { codes: takeBytes(codes, rows) };
  return { ...taken, written } as Column;
}

/** A column that may never be used: if a cell is bad, its text with a refusal that waits. */
export function deferFault(read: (type?: "category") => Column): Column {
  const column = attempt(() => read());
  if (!(column instanceof CausalError)) return column;
  const texts = column.code === "invalid-value" && attempt(() => read("category"));
  if (!texts || texts instanceof CausalError) throw column;
  return { ...texts, fault: { code: column.code, message: column.message } };
}

/** A column that is only passed along. */
export const carryFrom = (source: Source, name: string) => deferFault((type) => source.read(name, type));

/** The given rows, in that order; they may repeat. */
export function takeRows<Row = Record<string, Cell>>(data: Data, rows: ArrayLike<number>): Table<Row> {
  const source = openSource(data);
  return mapColumns(source.names(), (name) => takeCells(carryFrom(source, name), rows));
}

/** The data with more columns at its end. One that has an old column's name takes its place. */
export function withColumns<Row = Record<string, Cell>>(
  data: Data,
  names: readonly string[],
  columns: readonly Column[],
): Table<Row> {
  const source = openSource(data);
  const added = new Map(names.map((name, index) => [name, columns[index]]));
  const allNames = [...new Set([...source.names(), ...names])];
  return mapColumns(allNames, (name) => added.get(name) ?? carryFrom(source, name));
}
