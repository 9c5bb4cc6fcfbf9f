export { type CsvOptions, parseCsv, type SpellingOptions } from "./csv.ts";
export { type JoinOptions, joinTables } from "./join.ts";
export { createMoments, type Moments, moments } from "./moments.ts";
export { column, createTable, type TableOptions, toRows } from "./table.ts";
export { type ToCsvOptions, toCsv } from "./to-csv.ts";
export type {
  ArqueroTable,
  ArrowTable,
  Cell,
  Column,
  ColumnType,
  Data,
  MissingPolicy,
  Table,
} from "./types.ts";
