import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import { type Labels, labelsOf } from "./labels.ts";
import { parseWrittenNumber } from "./number-text.ts";
import { openSource, requireName, type Source } from "./source.ts";
import type { Column, ColumnType, Data, Reading } from "./types.ts";

export type { Labels };

export function columnNames(data: Data): readonly string[] {
  return openSource(data).names();
}

export function rowCount(data: Data): number {
  return openSource(data).rows;
}

/** The data's own spelling of a column name, which may differ by letter case or stray spaces. */
export function findColumn(data: Data, name: string): string | undefined {
  return openSource(data).find(name);
}

export function hasColumn(data: Data, name: string): boolean {
  return findColumn(data, name) !== undefined;
}

/** One column of an open source; cheaper than `readColumn` when there are many to read. */
export function readFrom(source: Source, name: string, type?: Reading): Column {
  return source.read(source.find(name) ?? requireName(name, source.names()), type);
}

/** One column, converted to `type` if that is given. It may share memory with `data`: never change it. */
export function readColumn(data: Data, name: string, type?: ColumnType): Column {
  return readFrom(openSource(data), name, type);
}

/** The values of a column of numbers or booleans. */
export function numbersOf(column: Column, name: string): Float64Array {
  if (column.type === "number" || column.type === "boolean") return column.values;
  let found = "times";
  if ("codes" in column) {
    const isWord = column.levels.map((level) => Number.isNaN(parseWrittenNumber(level, ".")));
    const row = column.codes.findIndex((code) => isWord[code]);
    found = row < 0 ? "labels" : `${quote(column.levels[column.codes[row]])} in row ${row + 1}`;
  }
  throw new CausalError(
    "wrong-type",
    `Column ${quote(name)} must hold numbers, but has ${found}. Use another column, or correct it and give it the type "number".`,
  );
}

/** A column of numbers, or of booleans as 0 and 1, with NaN for missing. Never change the result. */
export function readNumbers(data: Data, name: string): Float64Array {
  return numbersOf(readColumn(data, name), name);
}

/** Any column as labels or ids, with just the levels in use: by value if all are numbers, else by code unit. */
export function readLabels(data: Data, name: string): Labels {
  return labelsOf(readFrom(openSource(data), name, "ids"));
}
