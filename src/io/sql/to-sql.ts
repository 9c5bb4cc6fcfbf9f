// The query that builds variables from an event log.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { checkFields, optional, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { signatureOf } from "../../data/formula/functions.ts";
import {
  checkLogOptions,
  checkOutcomePeriod,
  type FormulaOptions,
  formulaFields,
  instantOf,
  isPerStudent,
  parseVariables,
} from "../../data/formula/options.ts";
import { type Expression, inVariable, isCall, nodesOf } from "../../data/formula/tree.ts";
import { FEWEST_TO_EXPECT_A_MATCH, SPELLING } from "../../data/table/ids.ts";
import { keyColumns, keyName } from "../../data/table/keys.ts";
import { checkLimit } from "../../data/table/limits.ts";
import { foldSql, textCell, textSql } from "./cells.ts";
import { type SqlTypes, someSqlTypes } from "./column-types.ts";
import { chooseDialect, type SqlDialect } from "./dialects.ts";
import { chooseZone, columnOf, EVENT, idOf, NUMBERED, type SqlLog, STUDENT } from "./log.ts";
import { createChecker } from "./operators.ts";
import { defineTable, list, PREFIX, withTables } from "./stage.ts";
import { Students } from "./students.ts";
import { aDialect, aSource, checkDistinctNames, nameSql, type SqlSource, sourceSql } from "./target.ts";

const LOGGED = `${PREFIX}logged`;
const CHECKED = `${PREFIX}checked`;

/** The log's distinct ids, as they are stored. With no roster, they are the roster. */
function renderLoggedIds(log: SqlLog): string {
  const id = log.key
    .map((name) => `${columnOf(log, EVENT, name)} AS ${nameSql(log.dialect, name)}`)
    .join(", ");
  return defineTable(LOGGED, `SELECT DISTINCT ${id} FROM ${log.events}`);
}

function renderNumbered(log: SqlLog): string {
  const id = idOf(log, STUDENT, log.key, textCell);
  const number = `CAST(dense_rank() OVER (ORDER BY ${PREFIX}id${log.dialect.binary}) AS INTEGER)`;
  const named = `SELECT *, ${id} AS ${PREFIX}id FROM ${log.roster}`;
  return defineTable(NUMBERED, `SELECT *, ${number} AS ${PREFIX}number FROM (${named}) AS ${PREFIX}named`);
}

/** Each id as text, with its rows in the roster, and whether the log has it. */
function renderIds(log: SqlLog): string {
  const logged = idOf(log, LOGGED, log.key, textCell);
  const listed = log.hasRoster ? `\n    UNION ALL SELECT ${PREFIX}id, 1, 0 FROM ${NUMBERED}` : "";
  const both = `SELECT ${logged} AS id, 0 AS listed, 1 AS logged FROM ${LOGGED}${listed}`;
  return defineTable(
    `${PREFIX}ids`,
    `SELECT id, sum(listed) AS listed, max(logged) AS logged FROM (${both}) AS ${PREFIX}both GROUP BY id`,
  );
}

/** Groups the ids that differ only by case, spaces or leading zeros. */
function renderSpellings({ dialect }: SqlLog): string {
  const unspaced = foldSql(dialect, "id");
  const damaged = `^[0-9]([.,][0-9]{1,9})?[Ee][+](1[1-9]|[2-9][0-9])$|${dialect.patternCharacter("fffd")}`;
  const columns = [
    "min(CASE WHEN listed > 0 THEN id END) AS known",
    "min(CASE WHEN listed = 0 THEN id END) AS stranger",
    "min(CASE WHEN listed > 1 THEN id END) AS repeated",
    "sum(CASE WHEN id IS NULL THEN listed ELSE 0 END) AS blank_rows",
    "sum(CASE WHEN id IS NULL THEN logged ELSE 0 END) AS blank_events",
    "sum(listed) AS listed_ids",
    "sum(listed * logged) AS matched_ids",
    "count(CASE WHEN listed = 0 THEN id END) AS strangers",
    `min(CASE WHEN ${dialect.matches("id", dialect.quoteText(damaged))} THEN id END) AS damaged`,
  ];
  return defineTable(
    `${PREFIX}spellings`,
    `SELECT ${columns.join(", ")}\n  FROM ${PREFIX}ids GROUP BY ${dialect.removeMatches(unspaced, "'^0+'")}`,
  );
}

/** A table of one row, with `ok`. Computing it stops the query for the ids that `constructVariables` refuses. */
function renderIdChecks(log: SqlLog): string[] {
  const { dialect } = log;
  const say = (message: string) => textSql(dialect, message);
  const name = quote(keyName(log.key));
  const nearMiss = "min(CASE WHEN known IS NOT NULL THEN stranger END)";
  const faults = [
    [
      "sum(blank_rows) > 0",
      say(`Column ${name} of the roster has a missing cell. Take that row off the roster.`),
    ],
    [
      "min(damaged) IS NOT NULL",
      `${say("An id was rounded as a number, or lost letters in decoding. Export the ids again, as text: ")} || min(damaged)`,
    ],
    ["min(repeated) IS NOT NULL", `${say("Keep one row per student. The roster repeats ")} || min(repeated)`],
    [
      `${nearMiss} IS NOT NULL`,
      `${say("An id of the log differs from the roster's only by case, spaces or leading zeros. Spell ids the same way in both: ")} || ${nearMiss}`,
    ],
    [
      `sum(listed_ids) >= ${FEWEST_TO_EXPECT_A_MATCH} AND sum(matched_ids) = 0 AND count(stranger) > 0`,
      say(`No id in column ${name} of the log is on the roster. Use the same ids in both.`),
    ],
    [
      log.hasRoster
        ? `sum(listed_ids) >= ${FEWEST_TO_EXPECT_A_MATCH} AND least(sum(listed_ids) - sum(matched_ids), sum(strangers)) > sum(matched_ids)`
        : "max(strangers) > 1",
      say(
        log.hasRoster
          ? `Few ids in column ${name} of the log are on the roster. Use the same ids in both.`
          : `Column ${name} has ids that ${SPELLING}. Spell them alike.`,
      ),
    ],
  ];
  if (log.options.missing !== "drop")
    faults.push([
      "sum(blank_events) > 0",
      say(`Column ${name} has a missing cell. Fill it in, or pass missing: "drop".`),
    ]);
  const cases = faults.map(([fault, message]) => `\n    WHEN ${fault} THEN ${dialect.fail(message)}`);
  return [
    renderIds(log),
    renderSpellings(log),
    defineTable(CHECKED, `SELECT CASE${cases.join("")}\n    ELSE TRUE END AS ok FROM ${PREFIX}spellings`),
  ];
}

/** The options of `constructVariables`, less the roster, which is a table of the target. */
export type ToSqlOptions = FormulaOptions;

/** The engine, and the tables that it holds. */
export interface SqlTarget {
  readonly dialect: SqlDialect;
  readonly events: SqlSource;
  /** The result has its rows, and keeps its columns. Default: everyone in the log. */
  readonly roster?: SqlSource;
  /** The types of columns, where the formulas do not show them. Default: all are inferred. */
  readonly types?: SqlTypes;
}

function checkPeriod(options: ToSqlOptions, log: SqlLog): void {
  const refuse = (message: string) => {
    throw new CausalError("invalid-option", message);
  };
  const [start, cutoff] = (["start", "cutoff"] as const).map((name) => {
    const bound = options[name];
    if (isPerStudent(bound) && !log.hasRoster)
      refuse(`${name}.column names a column of the roster. Give a roster.`);
    return bound === undefined || isPerStudent(bound)
      ? Number.NaN
      : instantOf(name, bound, options.timeUnit, log.zone);
  });
  if (cutoff < start)
    refuse(
      `The cutoff (${quote(options.cutoff)}) comes before the start (${quote(options.start)}). Check both.`,
    );
  if (Object.keys(options.outcomes ?? {}).length > 0) checkOutcomePeriod(options);
}

function describeLog(options: ToSqlOptions, target: SqlTarget, formulas: readonly Expression[]): SqlLog {
  const { student = "student", timeUnit } = options;
  const { types: stated = {}, roster } = target;
  const dialect = chooseDialect(target.dialect);
  const byWeek = options.per === "week";
  const nodes = formulas.flatMap(nodesOf);
  const needsTime = (node: Expression) =>
    node.node === "call" &&
    (signatureOf(node.name).timed || isCall(node, "first", "last", "previous", "next"));
  const mentionsTime = [options.time, timeUnit, options.start, options.cutoff].some(
    (option) => option !== undefined,
  );
  return {
    dialect,
    options,
    zone: chooseZone(dialect, options),
    key: keyColumns(student),
    events: `${sourceSql(dialect, target.events)} AS ${EVENT}`,
    roster: `${roster === undefined ? LOGGED : sourceSql(dialect, roster)} AS ${STUDENT}`,
    hasRoster: roster !== undefined,
    timed: mentionsTime || byWeek || nodes.some(needsTime),
    byWeek,
    readsGaps: nodes.some((node) => isCall(node, "gapMinutes", "sessions")),
    stated,
    spans: new Map(),
  };
}

function renderQuery(
  log: SqlLog,
  students: Students,
  names: readonly string[],
  values: readonly string[],
): string {
  const { dialect } = log;
  const { id, week, stage } = students;
  const outputs = [...(week ? ["week"] : []), ...names].map((name) => nameSql(dialect, name));
  const columns = [...(week ? [week] : []), ...values].map((value, index) => `${value} AS ${outputs[index]}`);
  const built = students.render();
  const results = `${PREFIX}results`;
  // The outputs are not qualified, so the engine refuses one that has the name of a roster column.
  return withTables(
    [
      renderLoggedIds(log),
      renderNumbered(log),
      ...renderIdChecks(log),
      ...[...log.spans.values()].flat(),
      ...built,
      defineTable(results, `SELECT${list([id, ...columns])} FROM ${stage.name}`),
    ],
    `SELECT ${[`${STUDENT}.*`, ...outputs].join(", ")}
FROM ${log.roster} JOIN ${results} ON ${id} = ${idOf(log, STUDENT)}
WHERE (SELECT ok FROM ${CHECKED})
ORDER BY ${id}${dialect.binary}${week ? `, ${outputs[0]}` : ""}`,
  );
}

/**
 * Writes the query that builds variables from a log, as `constructVariables` does in memory.
 * Its result has the roster's columns and then one per formula, and is sorted by id as text.
 *
 * @remarks
 * All formulas share one scan of the log, and another lists its distinct ids. `received`, `outcomes`, and a default
 * `start` or `cutoff` each add one.
 *
 * **Types** follow from use: `mean(x)` reads numbers, `x == "post"` text, and `x < "2024-02-01"` times. A column that
 * is only counted or passed through keeps its stored type. Ids are compared as text, in which 7.0 is `"7"`. Times may
 * be timestamps with or without a zone, dates, ISO text, or numbers with `timeUnit`; the session's zone plays no
 * part. Null, NaN and blank text are missing, and words such as `NA` among numbers are an error, also on Spark with
 * ANSI mode off. State a type in `types` for:
 *
 * - times that nothing shows to be times, as in `max(due)`;
 * - text that is compared with a number, as in `section == 7` where some sections are letters;
 * - a name inside an aggregate that both tables have, under the table to read it from;
 * - booleans in `min` or `max`, whose result is otherwise 0 or 1.
 *
 * **Differences from `constructVariables`:**
 *
 * - A column named `order` breaks ties by default only if `types.events` lists it. With no `order`, ties sort by the
 *   columns that the formula reads, in order of appearance, with text by code point and nulls last.
 * - `first`, `last`, `previous` and `next` need a time column.
 * - The query stops at a missing id or time, a repeated student, a variable named as a roster column, ids that nearly
 *   or never match, an infinity, or a condition beyond 0 and 1. PostgreSQL words that as a failed cast to boolean. It
 *   does not check for copied rows.
 * - Column names must be spelled as the engine has them.
 * - Engines add in any order, so the last digits can differ. On PostgreSQL, a sum, product or quotient beyond the
 *   range of a double is an error, not null.
 *
 * | Dialect | Refused before any SQL is returned |
 * |---|---|
 * | All | Empty names; names that start with `ilp_`; the null character; a zone other than UTC that is not of the form `Area/City` |
 * | DuckDB | Variables whose names differ only by case; over 100 nested steps |
 * | PostgreSQL | Names over 63 bytes; over 1,600 values in one step; over 100 nested steps |
 * | Spark | Variables whose names differ only by case; `${` in a name; over 38 nested steps |
 *
 * A step is one layer of the query, and a typical set of formulas takes 15 to 30. Nesting such a query in another can
 * pass Spark's own limit; it then asks you to raise `spark.sql.analyzer.maxIterations`.
 *
 * @throws CausalError `syntax`, `invalid-formula` or `wrong-type` for a bad formula, and `unsupported` or
 * `limit-exceeded` for what the dialect cannot express.
 * @example
 * ```ts
 * const query = toSql(
 *   { variables: { posts: 'count(type == "post")' }, cutoff: "2024-03-04" },
 *   { dialect: "postgres", events: "clicks", roster: "students" },
 * );
 * ```
 */
export function toSql(options: ToSqlOptions, target: SqlTarget): string {
  parseOptions("toSql", options, formulaFields());
  checkFields("The target of toSql", target, {
    dialect: aDialect(),
    events: aSource(),
    roster: optional(aSource()),
    types: optional(someSqlTypes()),
  });
  checkLogOptions(options);
  const variables = parseVariables("variables", options.variables);
  const named = [...variables, ...parseVariables("outcomes", options.outcomes ?? {})];
  const names = named.map(({ name }) => name);
  const formulas = named.map(({ formula }) => formula);
  const log = describeLog(options, target, formulas);
  const { dialect } = log;
  checkPeriod(options, log);
  checkDistinct(names, "variables and outcomes");
  checkLimit(
    names.length,
    dialect.mostColumns,
    `variables in one ${dialect.label} query`,
    "Split them into several.",
  );
  const kept = new Set([...log.key, ...Object.keys(log.stated.roster ?? {})]);
  checkDistinctNames(dialect, [...kept, ...(log.byWeek ? ["week"] : []), ...names]);

  const students = new Students(log);
  const check = createChecker(log, formulas);
  const values = named.map(({ name, formula }, index) =>
    inVariable(name, () => students.compile(check(formula), index >= variables.length)),
  );
  return renderQuery(log, students, names, values);
}
