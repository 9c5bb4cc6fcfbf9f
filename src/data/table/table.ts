// The public conversions between tables, rows and columns.

import { recordOf } from "../../core/names.ts";
import { aNameList, anInput, keyedBy, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { formatIsoTime } from "../time/iso.ts";
import { makeTable } from "./build.ts";
import { isIdName } from "./cells.ts";
import { findLookalikes, writtenCell } from "./labels.ts";
import { createMeanRowInspector } from "./mean-rows.ts";
import { checkHasRows } from "./missing.ts";
import { labelTypesKey, openSource, readFrom, requireName, type Source } from "./read.ts";
import { vouchFor } from "./suspects.ts";
import type { Cell, Column, ColumnType, Data, Table } from "./types.ts";

export interface TableOptions {
  /** The columns to keep, in this order. Default: all. */
  readonly columns?: readonly string[];
  /** Types by column name, such as "category" for codes 1 to 4. Default: the type that a column's cells fit. */
  readonly types?: Readonly<Record<string, ColumnType>>;
}

export const tableFields = () => ({
  columns: optional(aNameList()),
  types: optional(keyedBy(oneOf("number", "category", "text", "time"))),
});

/** A column to read: the name it gets, the name it has in the input, and its declared type. */
export interface Selection {
  readonly name: string;
  readonly header: string;
  readonly type: ColumnType | undefined;
}

/** Resolves the options `columns` and `types` against the names that the input has. */
export function selectColumns(
  headers: readonly string[],
  { columns, types = {} }: TableOptions,
): Selection[] {
  const declared = new Map(Object.entries(types).map(([name, type]) => [requireName(name, headers), type]));
  return (columns ?? headers).map((name) => {
    const header = columns === undefined ? name : requireName(name, headers);
    return { name, header, type: declared.get(header) };
  });
}

export interface CreateTableOptions extends TableOptions {
  /** The table that the data were made from, as by Arquero. Its columns of labels stay labels. */
  readonly typesFrom?: Data;
}

/** The type of each of `names` that is a column of labels. */
function labelTypesOf(source: Source, names: readonly string[]): Map<string, ColumnType> {
  const types = new Map<string, ColumnType>();
  for (const name of names.filter((name) => source.find(name) === name)) {
    const { type } = source.read(name);
    if (type === "category" || type === "text") types.set(name, type);
  }
  return types;
}

/**
 * Converts rows, columns, or an Arrow or Arquero table to typed columns. Every function takes those forms
 * too, so convert only to declare types or to use the same data many times.
 *
 * @throws CausalError `invalid-value` for Infinity or a word among numbers, `malformed-data` for no rows or
 * columns of unequal length.
 * @example
 * createTable([{ student: "007", track: 2 }], { types: { track: "category" } });
 */
export function createTable(data: Data, options: CreateTableOptions = {}): Table {
  const { typesFrom } = parseOptions("createTable", options, {
    ...tableFields(),
    typesFrom: optional(anInput()),
  });
  const source = openSource(data);
  checkHasRows(source.rows);
  const selected = selectColumns(source.names(), options);
  source.prepare?.(selected.map(({ header }) => header));
  const inherited = typesFrom && labelTypesOf(openSource(typesFrom), source.names());
  const inspect = createMeanRowInspector(data);
  const columns = selected.map(({ name, header, type }) => {
    const found = type
      ? vouchFor(source.read(header, type))
      : inspect(source.read(header, inherited?.get(header)), name);
    // The caller may go on to change a Float64Array of theirs.
    return found.type === "number" && source.sharesMemory
      ? { ...found, values: found.values.slice() }
      : found;
  });
  const names = selected.map(({ name }) => name);
  return { ...makeTable(names, columns), rows: source.rows };
}

/**
 * A column as users get it back. Cells keep their written text if their numbers would merge two of them,
 * or if the name suggests ids, but never where that text would be read back as another number.
 */
export function cellsOf(typed: Column, name = ""): Cell[] {
  if ("codes" in typed) return Array.from(typed.codes, (code) => (code < 0 ? null : typed.levels[code]));
  const keepsText = typed.written && (isIdName(name) || findLookalikes(typed));
  return Array.from(typed.values, (value, row) => {
    if (Number.isNaN(value)) return null;
    if (typed.type === "boolean") return value === 1;
    const text = keepsText ? writtenCell(typed, row) : undefined;
    if (typed.type === "time") return text ?? formatIsoTime(value, typed.wallClock?.[row] === 1);
    return text && Number(text.replace(",", ".")) === value ? text.replace(",", ".") : value;
  });
}

/** One column as an array. Missing is null, and a time is ISO text, with no `Z` if it came without an offset. */
export function column<Row, Name extends keyof Row & string>(table: Table<Row>, name: Name): Row[Name][];
export function column(table: Data, name: string): Cell[];
export function column(table: Data, name: string): Cell[] {
  return cellsOf(readFrom(openSource(table), name, undefined, true), name);
}

/** Whether labels, such as 1224 or true, might be read back as another type. */
const looksTyped = (typed: Column) =>
  "codes" in typed && typed.levels.slice(0, 20).some((level) => /^(?:\P{L}|true$|false$)/iu.test(level));

/**
 * One object per row, with cells as in `column`. The objects remember which columns are labels, but copies of them
 * do not: give those to `createTable` with `typesFrom`.
 */
export function toRows<Row = Record<string, Cell>>(table: Table<Row>): Row[];
export function toRows(table: Data): Record<string, Cell>[];
export function toRows(table: Data): Record<string, Cell>[] {
  const source = openSource(table);
  const names = source.names();
  const columns = names.map((name) => readFrom(source, name, undefined, true));
  const cells = columns.map((typed, index) => cellsOf(typed, names[index]));
  const labelTypes = new Map(
    names.flatMap((name, j) => (looksTyped(columns[j]) ? [[name, columns[j].type]] : [])),
  );
  const [key, hidden] = [labelTypesKey(), { value: labelTypes }];
  // A copy of this has every name as its own key, so that assigning to `__proto__` is safe.
  const blank = recordOf<Cell>(names, () => null);
  return Array.from({ length: source.rows }, (_, row) => {
    const record = { ...blank };
    for (let index = 0; index < names.length; index++) record[names[index]] = cells[index][row];
    return labelTypes.size > 0 ? Object.defineProperty(record, key, hidden) : record;
  });
}
