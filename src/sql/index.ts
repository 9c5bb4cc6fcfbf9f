export { mergeMoments } from "../table/moments-merge.ts";
export type { SqlColumnType, SqlTypes } from "./column-types.ts";
export { type CountColumnOption, type CountsSqlOptions, countsSql, expandCounts } from "./counts.ts";
export type { SqlDialect } from "./dialect.ts";
export { type MomentsSqlOptions, momentsFromSql, momentsSql } from "./moments.ts";
export { type SampleSqlOptions, sampleSql } from "./sample.ts";
export { type SequencesSqlOptions, sequencesSql } from "./sequences.ts";
export type { SqlSource, SqlTableTarget } from "./target.ts";
export { type SqlTarget, type ToSqlOptions, toSql } from "./to-sql.ts";
