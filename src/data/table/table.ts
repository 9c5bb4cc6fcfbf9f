// The public conversions between tables, rows and columns.

import { recordOf } from "../../core/names.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { aNameList, anInput, keyedBy, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { formatIsoTime } from "../time/iso.ts";
import { makeTable } from "./build.ts";
import { isIdName } from "./cells.ts";
import { findLookalikes, writtenCell } from "./labels.ts";
import { createMeanRowInspector } from "./mean-rows.ts";
import { checkHasRows } from "./missing.ts";
import { labelTypesKey, openSource, readFrom, requireName, type Source } from "./read.ts";
import { vouchFor } from "./suspects.ts";
import type { Cell, Column, ColumnType, Data, Table } from "./types.ts";

export interface TableOptions {
  /** The columns to keep, in this order. Default: all. */
  readonly columns?: readonly string[];
  /** Types by column name, such as "category" for codes 1 to 4. Default: the type that a column's cells fit. */
  readonly types?: Readonly<Record<string, ColumnType>>;
}

export const tableFields = () => ({
  columns: optional(aNameList()),
  types: optional(keyedBy(oneOf("number", "category", "text", "time"))),
});

/** A column to read: the name it gets, the name it has in the input, and its declared type. */
export interface Selection {
  readonly name: string;
  readonly header: string;
  readonly type: ColumnType | undefined;
}

/** Resolves the options `columns` and `types` against the names that the input has. */
export function selectColumns(
  headers: readonly string[],
  { columns, types = {} }: TableOptions,
): Selection[] {
  const declared = new Map(Object.entries(types).map(([name, type]) => [requireName(name, headers), type]));
  return (columns ?? headers).map((name) => {
    const header = columns === undefined ? name : requireName(name, headers);
    return { name, header, type: declared.get(header) };
  });
}

export interface CreateTableOptions extends TableOptions, ProgressOptions {
  /** The table that the data were made from, as by Arquero. Its columns of labels stay labels. */
  readonly typesFrom?: Data;
}

/** The type of each of `names` that is a column of labels. */
function labelTypesOf(source: Source, names: readonly string[]): Map<string, ColumnType> {
  const types = new Map<string, ColumnType>();
  for (const name of names.filter((name) => source.find(name) === name)) {
    const { type } = source.read(name);
    if (type === "category" || type === "text") types.set(name, type);
  }
  return types;
}

/**
 * Converts rows, columns, or an Arrow or Arquero table to typed columns. Every function takes those forms
 * too, so convert only to declare types or to use the same data many times.
 *
 * @remarks
 * These rules hold wherever a function takes data.
 *
 * | Type | Inferred when |
 * |---|---|
 * | `number` | Every cell is a number, or text for one |
 * | boolean | Every cell is true or false, in any letter case |
 * | `time` | Every cell is a `Date` or a date |
 * | `category` | Anything else, and codes with a leading zero or too long for a double |
 * | `text` | Labels with over 100 distinct values, and more than one for every two rows |
 *
 * - **Missing cells** are `null`, `undefined`, NaN and blank text. Among numbers, times and booleans, so are `NA`,
 *   `N/A`, `NaN`, `NULL`, `.`, `-`, `?` and `*`. In a column declared as `text`, only empty cells are.
 * - **Use decides between number and label.** Numbers and dates that came as text keep that text. As a student,
 *   skill, item or cluster, `1.1` and `1.10` are two labels; as a quantity they are one number. A column that has
 *   both must be declared to be a predictor. Whole numbers exported as `7.0` have the label `7`.
 * - **A name never changes how numbers are read.** A column named `student`, `learner`, `user`, `item`, `skill`,
 *   `problem`, `step` or `id`, or ending in `_id` or `Id`, may mix words and numbers, and is then a category.
 * - **A word among numbers** is an error of entry when such words have few spellings (3, or one for every 20 distinct
 *   numbers), fill at most half the cells, and either are rare (one cell, or 5%) or stand among over 4 distinct
 *   numbers. For words that may be levels of a scale (`4+`, or `K` among school years) it takes over 12. Otherwise
 *   the column is a category, and is refused wherever numbers are needed.
 * - **An array** in a cell, such as several skills, is read as `a~~b`.
 * - **A time** with an offset, or a `Date`, is an instant. One without is a wall-clock reading until a `zone` places
 *   it. A reading that occurs twice is the earlier instant, and one that clocks skip moves forward by the gap.
 * - **Arrow.** A timestamp with no zone is a wall-clock reading, and 64-bit integers too large for a double become
 *   text. Decimals are numbers, and durations and times of day are seconds. An Arquero table is read with its filter
 *   and order. Neither package is a dependency.
 *
 * A method refuses a column that holds one of these, though `toRows`, `column` and `toCsv` still show it. If a
 * suspected code, total or mean is real, declare its column a `"number"`.
 *
 * - A code for a missing cell: an extreme such as 99, 999, 998, -99 or -9, well apart from at least 10 other values.
 * - A total: the first row, or one of the last four, is the sum of the others.
 * - A mean: one of the last three rows is the mean of those above, and has no id where the first rows have ids such
 *   as `s1`. Regression, effects, SEM, causal models, clustering, studies, `moments` and `createTable` check this.
 * - A cell above 1e60, or a whole column below 1e-60.
 *
 * Variables, effects, regressions, survival models, gaps, pooled effects, SEM, moments and graph searches also refuse
 * 24 rows or more of which nearly every one stands two or three times, across all columns. Some identical events are
 * fine, as are discrete data with many equal rows.
 *
 * @throws CausalError `invalid-value` for Infinity or a word among numbers, `malformed-data` for no rows or
 * columns of unequal length.
 * @example
 * ```ts
 * const table = createTable([{ student: "007", track: 2 }], { types: { track: "category" } });
 * ```
 */
export function createTable(data: Data, options: CreateTableOptions = {}): Table {
  const { typesFrom } = parseOptions("createTable", options, {
    ...tableFields(),
    typesFrom: optional(anInput()),
    ...progressFields(),
  });
  const source = openSource(data);
  checkHasRows(source.rows);
  const selected = selectColumns(source.names(), options);
  reportProgress(options, "columns", 0, selected.length);
  source.prepare?.(selected.map(({ header }) => header));
  const inherited = typesFrom && labelTypesOf(openSource(typesFrom), source.names());
  const inspect = createMeanRowInspector(data);
  const columns = selected.map(({ name, header, type }, done) => {
    reportProgress(options, "columns", done, selected.length);
    const found = type
      ? vouchFor(source.read(header, type))
      : inspect(source.read(header, inherited?.get(header)), name);
    // The caller may go on to change a Float64Array of theirs.
    return found.type === "number" && source.sharesMemory
      ? { ...found, values: found.values.slice() }
      : found;
  });
  const names = selected.map(({ name }) => name);
  return { ...makeTable(names, columns), rows: source.rows };
}

/**
 * A column as users get it back. Cells keep their written text if their numbers would merge two of them,
 * or if the name suggests ids, but never where that text would be read back as another number.
 */
export function cellsOf(typed: Column, name = ""): Cell[] {
  if ("codes" in typed) return Array.from(typed.codes, (code) => (code < 0 ? null : typed.levels[code]));
  const keepsText = typed.written && (isIdName(name) || findLookalikes(typed));
  return Array.from(typed.values, (value, row) => {
    if (Number.isNaN(value)) return null;
    if (typed.type === "boolean") return value === 1;
    const text = keepsText ? writtenCell(typed, row) : undefined;
    if (typed.type === "time") return text ?? formatIsoTime(value, typed.wallClock?.[row] === 1);
    return text && Number(text.replace(",", ".")) === value ? text.replace(",", ".") : value;
  });
}

/**
 * Reads one column as an array. Missing is null, and a time is ISO text, with no `Z` if it came without an offset.
 *
 * @example
 * ```ts
 * column(students, "exam"); // [71.5, null, 48]
 * ```
 */
export function column<Row, Name extends keyof Row & string>(table: Table<Row>, name: Name): Row[Name][];
export function column(table: Data, name: string): Cell[];
export function column(table: Data, name: string): Cell[] {
  return cellsOf(readFrom(openSource(table), name, undefined, true), name);
}

/** Whether labels, such as 1224 or true, might be read back as another type. */
const looksTyped = (typed: Column) =>
  "codes" in typed && typed.levels.slice(0, 20).some((level) => /^(?:\P{L}|true$|false$)/iu.test(level));

/**
 * Turns a table into one plain object per row, with cells as in `column`.
 *
 * @remarks
 * Cells keep their written text where the column's name suggests ids, or where two of them, such as `1.1` and `1.10`,
 * would become one number.
 *
 * The objects remember which columns are labels, also after `filter` or `sort`. Copies of them, and JSON, do not. A
 * model then refuses a predictor whose recurring whole numbers are text beside columns of real numbers, until
 * `typesFrom` or `types` in `createTable` says which it is.
 *
 * Tables from `predictBkt` and its like tell TypeScript their columns, so a misspelled field does not compile. In a
 * row that is no answer, such as a retry, a predicted cell is null all the same. To read a column that the compiler
 * cannot know, use `column`, or assign the result to a plain `Table`.
 *
 * @example
 * ```ts
 * const [first] = toRows(parseCsv("student,exam\n007,71.5")); // { student: "007", exam: 71.5 }
 * ```
 */
export function toRows<Row = Record<string, Cell>>(table: Table<Row>): Row[];
export function toRows(table: Data): Record<string, Cell>[];
export function toRows(table: Data): Record<string, Cell>[] {
  const source = openSource(table);
  const names = source.names();
  const columns = names.map((name) => readFrom(source, name, undefined, true));
  const cells = columns.map((typed, index) => cellsOf(typed, names[index]));
  const labelTypes = new Map(
    names.flatMap((name, j) => (looksTyped(columns[j]) ? [[name, columns[j].type]] : [])),
  );
  const [key, hidden] = [labelTypesKey(), { value: labelTypes }];
  // A copy of this has every name as its own key, so that assigning to `__proto__` is safe.
  const blank = recordOf<Cell>(names, () => null);
  return Array.from({ length: source.rows }, (_, row) => {
    const record = { ...blank };
    for (let index = 0; index < names.length; index++) record[names[index]] = cells[index][row];
    return labelTypes.size > 0 ? Object.defineProperty(record, key, hidden) : record;
  });
}
