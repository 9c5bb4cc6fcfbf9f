import { CausalError } from "../core/error.ts";
import { checkOptions, checkText } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { sum } from "../numeric/summary.ts";
import { makeTable, takeCells } from "../table/build.ts";
import { checkLimit } from "../table/limits.ts";
import { checkHasRows } from "../table/missing.ts";
import { columnNames, readColumn, readNumbers, rowCount } from "../table/read.ts";
import { requireName } from "../table/source.ts";
import type { Data, Table } from "../table/types.ts";
import { castDouble, storedCell } from "./cells.ts";
import { checkColumnList } from "./moments.ts";
import { list, Stage, withTables } from "./stage.ts";
import { checkDistinctNames, nameSql, openTable, type SqlTableTarget } from "./target.ts";

export interface CountColumnOption {
  /** The column of counts. Default `"count"`. */
  readonly count?: string;
}

export interface CountsSqlOptions extends CountColumnOption {
  /** Columns of categories: at most 500. */
  readonly columns: readonly string[];
}

const MOST_CELLS = 200_000_000;

/** Writes the query for the distinct rows of some columns, and how often each occurs. A missing cell stays null. */
export function countsSql(options: CountsSqlOptions, target: SqlTableTarget): string {
  checkOptions("countsSql", options, ["columns", "count"]);
  const { dialect, from } = openTable("The target of countsSql", target);
  const { columns, count = "count" } = options;
  checkColumnList(columns);
  checkDistinctNames(dialect, [...columns, checkText("count", count)]);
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
 */
export function expandCounts(counts: Data, options: CountColumnOption = {}): Table {
  checkOptions("expandCounts", options, ["count"]);
  checkHasRows(rowCount(counts));
  const count = requireName(checkText("count", options.count ?? "count"), columnNames(counts));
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
  return makeTable(
    names,
    names.map((name) => takeCells(readColumn(counts, name), rows)),
  );
}
