export { type CsvOptions, parseCsv, type SpellingOptions } from "./csv.ts";
export type { DateOrder } from "./dates.ts";
export { type JoinOptions, joinTables } from "./join.ts";
export { createMoments, type Moments, type MomentsInput, type MomentsOptions, moments } from "./moments.ts";
export { column, createTable, type TableOptions, toRows } from "./table.ts";
export { type ToCsvOptions, toCsv } from "./to-csv.ts";
export type {
  ArqueroTable,
  ArrowTable,
  BooleanColumn,
  Cell,
  Column,
  ColumnType,
  Data,
  LabelColumn,
  MissingPolicy,
  NumberColumn,
  Table,
  TimeColumn,
} from "./types.ts";
