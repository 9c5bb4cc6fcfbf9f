import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import { checkChoice, checkNames, checkOptions } from "../core/options.ts";
import { counted } from "../core/wording.ts";
import { checkLimit } from "../table/limits.ts";
import { createMoments, type Moments } from "../table/moments.ts";
import { hasColumn, readLabels, readNumbers, rowCount } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { castDouble, isPresent, numberCell, textSql } from "./cells.ts";
import { defineTable, list, PREFIX, Stage, withTables } from "./stage.ts";
import { nameSql, openTable, type SqlTableTarget } from "./target.ts";

export interface MomentsSqlOptions {
  /** Columns of numbers or booleans: at most 500. */
  readonly columns: readonly string[];
  /** `"drop"` leaves out incomplete rows; with `"error"` the query stops at one. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

const MOST_COLUMNS = 500;

export function checkColumnList(columns: readonly string[]): void {
  checkDistinct(checkNames("columns", columns), "columns");
  if (columns.length === 0) throw new CausalError("invalid-option", "columns is empty. Name at least one.");
  checkLimit(columns.length, MOST_COLUMNS, "columns", "Use fewer.");
}

/**
 * Writes the query for means and covariances, with one row per column. Give its result to `momentsFromSql`.
 * It sums products of deviations from the means, and corrects for the rounding of those means.
 *
 * @see Chan, Golub and LeVeque (1983), "Algorithms for computing the sample variance", The American Statistician 37.
 */
export function momentsSql(options: MomentsSqlOptions, target: SqlTableTarget): string {
  checkOptions("momentsSql", options, ["columns", "missing"]);
  const { dialect, from } = openTable("The target of momentsSql", target);
  const { columns, missing = "error" } = options;
  checkColumnList(columns);
  checkChoice("missing", missing, ["error", "drop"]);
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

/** The moments in the result of a `momentsSql` query, whose rows may come in any order. */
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
    notes:
      dropped > 0
        ? [{ code: "rows-dropped", message: `Dropped ${counted(dropped, "row")} with missing cells.` }]
        : [],
  };
}
