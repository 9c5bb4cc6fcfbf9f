export { type CsvOptions, parseCsv, type SpellingOptions } from "./csv.ts";
export { column, createTable, type TableOptions, toRows } from "./table.ts";
export type { Cell, Column, ColumnType, Data, MissingPolicy, Table } from "./types.ts";
