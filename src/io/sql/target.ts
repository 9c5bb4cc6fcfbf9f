// The engine and tables that a query is for, and their names as SQL.

import { CausalError } from "../../core/error.ts";
import {
  aNameList,
  aText,
  checkFields,
  dependingOn,
  either,
  isRecord,
  oneOf,
  optionsWith,
  satisfying,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { chooseDialect, type Dialect, refuseInDialect, type SqlDialect } from "./dialects.ts";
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

export const aDialect = () => oneOf("duckdb", "postgres", "spark");

export function aSource() {
  const name = either(
    "the name of a table, an array of the name's parts, or { query }",
    aText(),
    aNameList(),
  );
  const noParts = satisfying("a name with at least one part", () => false);
  return dependingOn((value) => {
    if (isRecord(value)) return optionsWith({ query: aText() });
    return Array.isArray(value) && value.length === 0 ? noParts : name;
  });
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

export function sourceSql(dialect: Dialect, source: SqlSource): string {
  if (typeof source === "string") return nameSql(dialect, source);
  // The line break ends a comment on the query's last line.
  if ("query" in source) return `(${source.query.trimEnd().replace(/;$/, "")}\n)`;
  return source.map((part) => nameSql(dialect, part)).join(".");
}

/** The dialect of a target, and its table as an item of FROM. */
export function openTarget(caller: string, target: SqlTableTarget): { dialect: Dialect; from: string } {
  checkFields(`The target of ${caller}`, target, { dialect: aDialect(), table: aSource() });
  const dialect = chooseDialect(target.dialect);
  return { dialect, from: `${sourceSql(dialect, target.table)} AS ${PREFIX}table` };
}
