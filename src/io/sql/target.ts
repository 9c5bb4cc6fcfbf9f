import { CausalError } from "../../core/error.ts";
import { checkChoice, checkNumber, checkOptions, checkText, isRecord } from "../../core/options.ts";
import type { Seed } from "../../core/random.ts";
import { quote } from "../../core/wording.ts";
import { textCell, textSql } from "./cells.ts";
import { type Dialect, refuseInDialect, type SqlDialect } from "./dialects/dialect.ts";
import { DUCKDB } from "./dialects/duckdb.ts";
import { POSTGRES } from "./dialects/postgres.ts";
import { SPARK } from "./dialects/spark.ts";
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

export interface SampleSqlOptions {
  /** Each student's chance of being in the sample: above 0 and at most 1. */
  readonly share: number;
  /** The id column. Default `"student"`. */
  readonly student?: string;
  /** Default 0. */
  readonly seed?: Seed;
}

const HASH_DIGITS = 12;

/**
 * Writes the query for all the rows of a sample of students. A hash of the seed and the id decides, so the log and the
 * roster give the same students, on every engine, and a larger share holds all of a smaller one.
 */
export function sampleSql(options: SampleSqlOptions, target: SqlTableTarget): string {
  checkOptions("sampleSql", options, ["share", "student", "seed"]);
  const { dialect, from } = openTable("The target of sampleSql", target);
  const { student = "student", seed = 0 } = options;
  const share = checkNumber("share", options.share, { above: 0, atMost: 1 });
  if (typeof seed !== "string") checkNumber("seed", seed);
  const id = textCell(dialect, nameSql(dialect, checkText("student", student)));
  const hash = `substr(md5(${textSql(dialect, `${JSON.stringify(String(seed))}:`)} || ${id}), 1, ${HASH_DIGITS})`;
  const greatest = (Math.ceil(share * 16 ** HASH_DIGITS) - 1).toString(16).padStart(HASH_DIGITS, "0");
  return `SELECT * FROM ${from} WHERE ${hash}${dialect.binary} <= '${greatest}'`;
}
