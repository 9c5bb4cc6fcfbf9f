export { type CsvOptions, parseCsv, type SpellingOptions, type ToCsvOptions, toCsv } from "./csv/csv.ts";
export { createMoments, type Moments, type MomentsInput, type MomentsOptions, moments } from "./moments.ts";
export { type JoinOptions, joinTables } from "./table/join.ts";
export { type CreateTableOptions, column, createTable, type TableOptions, toRows } from "./table/table.ts";
export type {
  AnswerTable,
  ArqueroTable,
  ArrowTable,
  BooleanColumn,
  Cell,
  Column,
  ColumnType,
  Data,
  Key,
  LabelColumn,
  MissingPolicy,
  NumberColumn,
  RowOf,
  Table,
  TimeColumn,
} from "./table/types.ts";
export type { DateOrder } from "./time/dates.ts";
