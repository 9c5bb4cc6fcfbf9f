export { mergeMoments } from "../../data/moments.ts";
export type { SqlColumnType, SqlTypes } from "./column-types.ts";
export type { SqlDialect } from "./dialects.ts";
export {
  type CountColumnOption,
  type CountsSqlOptions,
  countsSql,
  expandCounts,
  type MomentsSqlOptions,
  momentsFromSql,
  momentsSql,
  type SampleSqlOptions,
  sampleSql,
} from "./reduce.ts";
export { type SequencesSqlOptions, sequencesSql } from "./sequences.ts";
export type { SqlSource, SqlTableTarget } from "./target.ts";
export { type SqlTarget, type ToSqlOptions, toSql } from "./to-sql.ts";
