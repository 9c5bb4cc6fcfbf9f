import { CausalError } from "../core/error.ts";
import { checkChoice, checkOptions, checkText, isRecord } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { type Dialect, refuseInDialect, type SqlDialect } from "./dialect.ts";
import { DUCKDB } from "./dialect-duckdb.ts";
import { POSTGRES } from "./dialect-postgres.ts";
import { SPARK } from "./dialect-spark.ts";
import { PREFIX } from "./stage.ts";

/**
 * Where rows come from: the name of a table or view, which is quoted whole; the parts of a name, such as
 * `["lms", "events"]`; or a query, which is used as it is written.
 */
export type SqlSource = string | readonly string[] | { readonly query: string };

/** The engine, and the one table that a query reads. */
export interface SqlTableTarget {
  readonly dialect: SqlDialect;
  readonly table: SqlSource;
}

export function chooseDialect(name: SqlDialect): Dialect {
  const dialects = { duckdb: DUCKDB, postgres: POSTGRES, spark: SPARK };
  return dialects[checkChoice("dialect", name, ["duckdb", "postgres", "spark"])];
}

/** A user's name for a table or column, as SQL. */
export function nameSql(dialect: Dialect, name: string): string {
  if (name === "") refuseInDialect(dialect.label, "cannot have an empty name. Give one.");
  if (name.toLowerCase().startsWith(PREFIX)) {
    refuseInDialect(
      dialect.label,
      `queries keep names that start with ${quote(PREFIX)} for their own steps. Rename ${quote(name)}.`,
    );
  }
  return dialect.quoteName(name);
}

/** Refuses names that the engine would take for one. */
export function checkDistinctNames(dialect: Dialect, names: readonly string[]): void {
  const seen = new Map<string, string>();
  for (const name of names) {
    const key = dialect.foldsCase ? name.toLowerCase() : name;
    const earlier = seen.get(key);
    if (earlier !== undefined) {
      throw new CausalError(
        "duplicate-name",
        `${dialect.label} takes ${quote(earlier)} and ${quote(name)} for one column. Rename one.`,
      );
    }
    seen.set(key, name);
  }
}

export function sourceSql(dialect: Dialect, option: string, source: SqlSource): string {
  if (isRecord(source)) {
    checkOptions(option, source, ["query"]);
    // The line break ends a comment on the query's last line.
    return `(${checkText(`${option}.query`, source.query).trimEnd().replace(/;$/, "")}\n)`;
  }
  const parts: unknown[] = [source].flat();
  if (parts.length > 0 && parts.every((part) => typeof part === "string"))
    return parts.map((part) => nameSql(dialect, part)).join(".");
  throw new CausalError(
    "invalid-option",
    `${option} must be the name of a table, an array of the name's parts, or { query }, got ${quote(source)}.`,
  );
}

/** The dialect of a target, and its table as an item of FROM. */
export function openTable(caller: string, target: SqlTableTarget): { dialect: Dialect; from: string } {
  checkOptions(caller, target, ["dialect", "table"]);
  const dialect = chooseDialect(target.dialect);
  return { dialect, from: `${sourceSql(dialect, "table", target.table)} AS ${PREFIX}table` };
}
