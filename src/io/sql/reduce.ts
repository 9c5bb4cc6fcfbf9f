// Queries that shrink a table to moments, counts or a sample, and the readers of their results.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { noteIf } from "../../core/note.ts";
import { type SeedOptions, seedField } from "../../core/random.ts";
import { aNameList, aNumber, aText, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { createMoments, type Moments } from "../../data/moments.ts";
import { mapColumns, takeCells } from "../../data/table/build.ts";
import { checkLimit } from "../../data/table/limits.ts";
import { checkHasRows, missingField } from "../../data/table/missing.ts";
import {
  columnNames,
  hasColumn,
  readColumn,
  readLabels,
  readNumbers,
  requireName,
  rowCount,
} from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { sum } from "../../numeric/summary.ts";
import { castDouble, isPresent, numberCell, storedCell, textCell, textSql } from "./cells.ts";
import { defineTable, list, PREFIX, Stage, withTables } from "./stage.ts";
import { checkDistinctNames, nameSql, openTarget, type SqlTableTarget } from "./target.ts";

export interface MomentsSqlOptions {
  /** Columns of numbers or booleans: at most 500. */
  readonly columns: readonly string[];
  /** `"drop"` leaves out incomplete rows; with `"error"` the query stops at one. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

const MOST_COLUMNS = 500;

export function checkColumnList(columns: readonly string[]): void {
  checkDistinct(columns, "columns");
  if (columns.length === 0) throw new CausalError("invalid-option", "columns is empty. Name at least one.");
  checkLimit(columns.length, MOST_COLUMNS, "columns", "Use fewer.");
}

/**
 * Writes the query for means and covariances, with one row per column. Give its result to `momentsFromSql`.
 * It sums products of deviations from the means, and corrects for the rounding of those means.
 *
 * @example
 * ```ts
 * const query = momentsSql({ columns: ["gpa", "posts", "exam"] }, { dialect: "postgres", table: "students" });
 * ```
 * @see Chan, Golub and LeVeque (1983), "Algorithms for computing the sample variance", The American Statistician 37.
 */
export function momentsSql(options: MomentsSqlOptions, target: SqlTableTarget): string {
  const { columns, missing } = parseOptions("momentsSql", options, {
    columns: aNameList(),
    ...missingField(),
  });
  const { dialect, from } = openTarget("momentsSql", target);
  checkColumnList(columns);
  const stage = new Stage(dialect, "cells");
  const values = columns.map((name) => numberCell(stage, stage.read(nameSql(dialect, name)), name));
  const isComplete = values.map(
    (value, index) => `WHEN NOT (${isPresent(dialect, value, columns[index], missing)}) THEN FALSE`,
  );
  const complete = stage.bind(`CASE ${isComplete.join(" ")} ELSE TRUE END`);
  const each = (write: (index: number) => string) => columns.map((_, index) => write(index));
  const pick = (write: (index: number) => string) =>
    `CASE place ${each((index) => `WHEN ${index + 1} THEN ${write(index)}`).join(" ")} END`;
  const centers = each((index) => {
    const value = `CASE WHEN ${complete} THEN ${values[index]} END`;
    return `CASE WHEN min(${value}) = max(${value}) THEN min(${value}) ELSE avg(${value}) END AS m${index}`;
  });
  const places = `(SELECT ${dialect.series(String(columns.length))} AS place) AS ${PREFIX}places`;
  // Incomplete rows become null. Given a filter on many columns instead, Spark's planner takes exponential time.
  const deviations = [
    "place",
    ...each((index) => `m${index}, CASE WHEN ${complete} THEN ${values[index]} - m${index} END AS d${index}`),
  ];
  const covariances = each(
    (index) =>
      `(sum(own * d${index}) - sum(own) * sum(d${index}) / NULLIF(count(own), 0)) / NULLIF(count(own) - 1, 0) AS c${index + 1}`,
  );
  return withTables(
    [
      ...stage.render(from),
      defineTable(`${PREFIX}centers`, `SELECT${list(centers)} FROM ${stage.name}`),
      defineTable(
        `${PREFIX}deviations`,
        `SELECT${list(deviations)} FROM ${stage.name} CROSS JOIN ${PREFIX}centers CROSS JOIN ${places}`,
      ),
      defineTable(
        `${PREFIX}pairs`,
        `SELECT *, ${pick((index) => `d${index}`)} AS own, ${pick((index) => `m${index}`)} AS center FROM ${PREFIX}deviations${dialect.fence}`,
      ),
    ],
    `SELECT${list([
      `${castDouble(dialect, "place")} AS place`,
      `${pick((index) => textSql(dialect, columns[index]))} AS name`,
      `${castDouble(dialect, "count(own)")} AS used`,
      `${castDouble(dialect, "count(*) - count(own)")} AS dropped`,
      "min(center) + avg(own) AS mean",
      ...covariances,
    ])} FROM ${PREFIX}pairs GROUP BY ${PREFIX}pairs.place ORDER BY 1`,
  );
}

/**
 * Reads the result of a `momentsSql` query as moments. Its rows may come in any order.
 *
 * @example
 * ```ts
 * const { graph } = pc(momentsFromSql(rows)); // the rows that your driver returned
 * ```
 */
export function momentsFromSql(result: Data): Moments {
  const rows = rowCount(result) === 0 ? 0 : readNumbers(result, "used")[0];
  if (rows < 2)
    throw new CausalError("too-few-rows", `A covariance needs 2 rows, but the query found ${rows}.`);
  const places = readNumbers(result, "place");
  const order = Array.from(places, (_, index) => places.indexOf(index + 1));
  if (order.includes(-1) || hasColumn(result, `c${order.length + 1}`))
    throw new CausalError(
      "malformed-data",
      "The result of momentsSql has a row per column. Pass each row once.",
    );
  const inOrder = (name: string) => {
    const values = readNumbers(result, name);
    return order.map((row) => values[row]);
  };
  const { codes, levels } = readLabels(result, "name");
  const [dropped] = inOrder("dropped");
  return {
    ...createMoments({
      names: order.map((row) => levels[codes[row]]),
      rows,
      means: inOrder("mean"),
      covariance: order.map((_, index) => inOrder(`c${index + 1}`)),
    }),
    notes: noteIf(dropped > 0, "rows-dropped", `Dropped ${counted(dropped, "row")} with missing cells.`),
  };
}

export interface CountColumnOption {
  /** The column of counts. Default `"count"`. */
  readonly count?: string;
}

export interface CountsSqlOptions extends CountColumnOption {
  /** Columns of categories: at most 500. */
  readonly columns: readonly string[];
}

const countField = () => ({ count: optional(aText(), "count") });

const MOST_CELLS = 200_000_000;

/**
 * Writes the query for the distinct rows of some columns, and how often each occurs. A missing cell stays null.
 *
 * @example
 * ```ts
 * const query = countsSql({ columns: ["mode", "passed"] }, { dialect: "spark", table: ["lms", "students"] });
 * ```
 */
export function countsSql(options: CountsSqlOptions, target: SqlTableTarget): string {
  const { columns, count } = parseOptions("countsSql", options, { columns: aNameList(), ...countField() });
  const { dialect, from } = openTarget("countsSql", target);
  checkColumnList(columns);
  checkDistinctNames(dialect, [...columns, count]);
  const stage = new Stage(dialect, "cells");
  const values = columns.map((name) => stage.read(storedCell(dialect, nameSql(dialect, name))));
  const names = [...columns, count].map((name) => nameSql(dialect, name));
  const outputs = [...values, castDouble(dialect, "count(*)")].map(
    (value, index) => `${value} AS ${names[index]}`,
  );
  return withTables(
    stage.render(from),
    `SELECT${list(outputs)} FROM ${stage.name} GROUP BY ${values.join(", ")}`,
  );
}

/**
 * Turns distinct rows and their counts into a table on which every test, score and bootstrap gives what it would on
 * the original rows. Rows may repeat, so the counts of several sites can simply be stacked.
 *
 * @throws CausalError `limit-exceeded` above 200 million cells.
 * @example
 * ```ts
 * gSquare(expandCounts(rows)).run("mode", "passed").pValue; // the rows of a countsSql query
 * ```
 */
export function expandCounts(counts: Data, options: CountColumnOption = {}): Table {
  const parsed = parseOptions("expandCounts", options, countField());
  checkHasRows(rowCount(counts));
  const count = requireName(parsed.count, columnNames(counts));
  const names = columnNames(counts).filter((name) => name !== count);
  const times = readNumbers(counts, count);
  const wrong = times.findIndex((value) => !Number.isInteger(value) || value < 0);
  if (wrong >= 0) {
    throw new CausalError(
      "invalid-value",
      `Column ${quote(count)} must hold whole numbers from 0, but row ${wrong + 1} has ${times[wrong]}.`,
    );
  }
  const total = sum(times);
  checkLimit(
    total * Math.max(1, names.length),
    MOST_CELLS,
    "cells behind these counts",
    "Count a sample of the students, or fewer columns.",
  );
  const rows = new Int32Array(total);
  for (let row = 0, end = 0; row < times.length; end += times[row++]) rows.fill(row, end, end + times[row]);
  return mapColumns(names, (name) => takeCells(readColumn(counts, name), rows));
}

export interface SampleSqlOptions extends SeedOptions {
  /** Each student's chance of being in the sample: above 0 and at most 1. */
  readonly share: number;
  /** The id column. Default `"student"`. */
  readonly student?: string;
}

const HASH_DIGITS = 12;

/**
 * Writes the query for all the rows of a sample of students. A hash of the seed and the id decides, so the log and the
 * roster give the same students, on every engine, and a larger share holds all of a smaller one.
 *
 * @example
 * ```ts
 * const query = sampleSql({ share: 0.1, seed: 1 }, { dialect: "duckdb", table: "clicks" });
 * ```
 */
export function sampleSql(options: SampleSqlOptions, target: SqlTableTarget): string {
  const { share, student, seed } = parseOptions("sampleSql", options, {
    share: aNumber({ above: 0, atMost: 1 }),
    student: optional(aText(), "student"),
    ...seedField(),
  });
  const { dialect, from } = openTarget("sampleSql", target);
  const id = textCell(dialect, nameSql(dialect, student));
  const hash = `substr(md5(${textSql(dialect, `${JSON.stringify(String(seed))}:`)} || ${id}), 1, ${HASH_DIGITS})`;
  const greatest = (Math.ceil(share * 16 ** HASH_DIGITS) - 1).toString(16).padStart(HASH_DIGITS, "0");
  return `SELECT * FROM ${from} WHERE ${hash}${dialect.binary} <= '${greatest}'`;
}
