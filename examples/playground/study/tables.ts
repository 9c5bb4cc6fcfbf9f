// Looking into tables and reshaping them, where the library's formulas would need names spelled as code.
import { type Column, createTable, filterRows, type LabelColumn, type Table } from "@ilp/causal";

/** More values than these are not offered as a list to tick. */
const MOST_LISTED = 60;

export interface ColumnFacts {
  readonly name: string;
  readonly kind: "numbers" | "labels" | "dates";
  readonly missing: number;
  readonly distinct: number;
  /** Each value with its number of rows; null if there are too many. */
  readonly values: readonly (readonly [string, number])[] | null;
  /** Of numbers, or of dates as milliseconds. */
  readonly range: readonly [number, number] | null;
  readonly isWhole: boolean;
}

export const columnOf = (table: Table, name: string): Column => table.columns[table.names.indexOf(name)];

export const compareLabels = new Intl.Collator("en", { numeric: true }).compare;

export const isBlank = (column: Column, row: number) =>
  "codes" in column ? column.codes[row] < 0 : Number.isNaN(column.values[row]);

/** A column's cells as the text by which the library compares ids. */
export function labelsOf(table: Table, name: string): Pick<LabelColumn, "codes" | "levels"> {
  const column = columnOf(table, name);
  if ("codes" in column) return column;
  return createTable(table, { columns: [name], types: { [name]: "text" } }).columns[0] as LabelColumn;
}

/** Gives each row's values in some columns as one text. */
export function keyReader(table: Table, names: readonly string[]): (row: number) => string {
  const parts = names.map((name) => labelsOf(table, name));
  return (row) => parts.map(({ codes, levels }) => levels[codes[row]] ?? "").join("\n");
}

export function keysOf(table: Table, names: readonly string[]): Set<string> {
  const [keys, keyAt] = [new Set<string>(), keyReader(table, names)];
  for (let row = 0; row < table.rows; row++) keys.add(keyAt(row));
  return keys;
}

export function countLabels(table: Table, name: string): Map<string, number> {
  const { codes, levels } = labelsOf(table, name);
  const counts = new Int32Array(levels.length);
  for (const code of codes) if (code >= 0) counts[code]++;
  return new Map(levels.flatMap((level, code) => (counts[code] > 0 ? [[level, counts[code]] as const] : [])));
}

export function rangeOf(column: Column): readonly [number, number] | null {
  if ("codes" in column) return null;
  let [least, most] = [Infinity, -Infinity];
  for (const value of column.values) {
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return least <= most ? [least, most] : null;
}

export function describeColumn(table: Table, name: string): ColumnFacts {
  const column = columnOf(table, name);
  const counts = [...countLabels(table, name)];
  return {
    name,
    kind: column.type === "number" ? "numbers" : column.type === "time" ? "dates" : "labels",
    missing: table.rows - counts.reduce((total, [, count]) => total + count, 0),
    distinct: counts.length,
    values: counts.length > MOST_LISTED ? null : counts.sort(([a], [b]) => compareLabels(a, b)),
    range: column.type === "boolean" ? null : rangeOf(column),
    isWhole: column.type === "number" && !column.values.some((value) => Math.abs(value % 1) > 0),
  };
}

/** `name`, numbered if the table has one like it. */
export function freeName(name: string, { names }: Pick<Table, "names">): string {
  const taken = new Set(names.map((other) => other.toLowerCase()));
  let free = name;
  for (let number = 2; taken.has(free.toLowerCase()); number++) free = `${name} ${number}`;
  return free;
}

export function withoutColumns(table: Table, names: readonly string[]): Table {
  const isKept = (_: unknown, position: number) => !names.includes(table.names[position]);
  return { ...table, names: table.names.filter(isKept), columns: table.columns.filter(isKept) };
}

/** The column takes the place of any of its name, or else comes last. */
export function withColumn(table: Table, name: string, column: Column): Table {
  const position = table.names.indexOf(name);
  if (position >= 0) return { ...table, columns: table.columns.with(position, column) };
  return { ...table, names: [...table.names, name], columns: [...table.columns, column] };
}

export const flagColumn = (rows: number, isSet: (row: number) => boolean): Column => ({
  type: "boolean",
  values: Float64Array.from({ length: rows }, (_, row) => Number(isSet(row))),
});

export function keepRows(table: Table, isKept: (row: number) => boolean): Table {
  const name = freeName("kept", table);
  return withoutColumns(filterRows(withColumn(table, name, flagColumn(table.rows, isKept)), name), [name]);
}

/** A column's name as a formula spells it. */
export const spellColumn = (name: string) =>
  /^(?!(?:and|or|not|xor|mod|to|in|true|false|null|undefined|NaN|Infinity)$)[A-Za-z_]\w*$/.test(name)
    ? name
    : `col(${JSON.stringify(name)})`;
