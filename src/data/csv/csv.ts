// Delimited text to a table and back: the public functions and their options.

import { CausalError } from "../../core/error.ts";
import { noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import {
  aCount,
  aFunction,
  aNameList,
  arrayOf,
  aText,
  checkValue,
  dependingOn,
  either,
  oneOf,
  optional,
  parseOptions,
  satisfying,
} from "../../core/schema.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { deferFault, makeTable } from "../table/build.ts";
import { checkHasRows } from "../table/missing.ts";
import { openSource } from "../table/read.ts";
import { vouchFor } from "../table/suspects.ts";
import { cellsOf, selectColumns, type TableOptions, tableFields } from "../table/table.ts";
import type { Column, Data, Table } from "../table/types.ts";
import { createDateRewriter, type DateOrder } from "../time/dates.ts";
import { FORMULA_START, readColumns, type SheetSettings, unguard } from "./columns.ts";
import { openSheet } from "./sheet.ts";
import { type FileText, joinRecords, readBlocks } from "./split.ts";

/** How a file writes its cells, for files that do not show it themselves. */
export interface SpellingOptions {
  /** The decimal mark. Default: the one that the file shows. */
  readonly decimal?: "." | ",";
  /** Whether 25% is read as 25 (`"points"`, the default) or as 0.25 (`"fraction"`). */
  readonly percent?: "points" | "fraction";
  /** The order in dates such as 03/04/24. Default: the one that the column shows; an error if it shows none. */
  readonly dateOrder?: DateOrder;
  /**
   * A luxon format for dates in no usual spelling, such as `"d. MMMM yyyy"`; or `"serial"` for a spreadsheet's day
   * numbers, in the columns that `types` declares as times. Default: none.
   */
  readonly dateFormat?: string;
  /** The language of month names. Default: the one that the column shows, or English in `dateFormat`. */
  readonly dateLocale?: string;
  /** Cells that are missing, besides empty ones. Default: NA, N/A, n/a, #N/A, NaN, NULL, null, `.` and `-`. */
  readonly missingValues?: readonly string[];
}

export interface CsvOptions extends Omit<TableOptions, "columns">, SpellingOptions, ProgressOptions {
  /** The columns to keep, in this order, or a function that picks them from the file's names. Default: all. */
  readonly columns?: readonly string[] | ((names: readonly string[]) => readonly string[]);
  /** One character. Default: whichever of tab, semicolon, comma and bar cuts the first rows alike. */
  readonly delimiter?: string;
  /** The line of the column names, counted from 1. Default: the first below any title. */
  readonly headerLine?: number;
  /**
   * Rows that are no data: how many stand right under the header, or a list of all their lines, counted from 1.
   * `[]` keeps every row. Default: units, question texts, points possible, totals and closing remarks.
   */
  readonly skipRows?: number | readonly number[];
}

export type DateOptions = Pick<SpellingOptions, "dateOrder" | "dateFormat" | "dateLocale">;

export const dateFields = () => ({
  dateOrder: optional(oneOf("dmy", "mdy", "ymd")),
  dateFormat: optional(aText()),
  dateLocale: optional(aText()),
});

const aDelimiter = () =>
  satisfying<string>(
    "one character other than a quote or line end",
    (value) => typeof value === "string" && /^[^"\r\n\ufeff]$/.test(value),
  );

const toFraction = (points: number) => Number((points / 100).toPrecision(15));

/** Turns parsed options into what reading a column needs. */
export function resolveSpelling(options: SpellingOptions): SheetSettings {
  const { decimal, percent, dateOrder: order, dateFormat, dateLocale, missingValues } = options;
  return {
    decimal,
    fromPercent: percent && (percent === "points" ? Number : toFraction),
    missingValues,
    toIsoTimes: createDateRewriter(order, dateFormat, dateLocale),
  };
}

/**
 * Reads delimited text with a header, as a spreadsheet or a person saves it.
 *
 * @remarks
 * It needs no option for:
 *
 * | What | Examples |
 * |---|---|
 * | Delimiters | Comma, semicolon, tab, bar; Excel's `sep=;` line |
 * | Layout | A byte-order mark, any line ends, blank rows, trailing delimiters, spaces around cells, titles above the header (up to 28 lines) |
 * | Numbers | `1,234.5`, `1.234,5`, `1 234,5`, `1'234.5`, `2.5e3`, `85%`, `$12` |
 * | Dates | ISO, `15/03/2024 9:05`, `3/15/24, 9:05 PM`, `15.03.2024`, `2024/03/15`, `15-Mar-24`, `March 15, 2024` |
 *
 * Types are inferred as in `createTable`. Cells are trimmed, and accented letters normalized (NFC). An unnamed third
 * column is called `column3`. Line numbers count a quoted cell with line breaks as one line. A bad cell or a repeated
 * header bars only its own column, with a note, unless fewer than two other columns are left.
 *
 * **Rows that are no data** are skipped, and named in `notes`:
 *
 * - Under the header: units, question texts and import ids (as from Qualtrics), and points possible.
 * - At either end: a row, in any language, whose numbers are sums or means of the others and whose label is unlike
 *   their ids. Among people's names, the label must be a common word for it, such as Total or Moyenne.
 * - At the end: further statistics after such a row, and remarks such as "Exported on 3 May 2024".
 * - In a Canvas gradebook: posting policies, points possible and the test student.
 *
 * A last student who sits at the mean stays. A row that may be either, such as a Total that does not add up, is
 * refused until `skipRows` settles it.
 *
 * **Cells that read two ways:**
 *
 * - `1.234` and `1,234` follow the other cells of their column, and then the other columns. Failing that, a
 *   comma-delimited file has decimal points, and so has `1.234` between tabs or bars. Anything else needs `decimal`,
 *   as does `1.234` in a comma-delimited file that also has decimal commas.
 * - `85%` beside a bare `0.9` needs `percent`.
 * - A lone cell right above lines such as `a;b` is a title if the next line reads as a header, and the name of the
 *   only column if that line reads as a row. Otherwise it is a title if it has three words, a year, `:` or `#`, and
 *   else needs `headerLine`.
 * - `03/04/2024` follows a cell of its column with a day above 12. Dates with dots have the day first. Anything else
 *   needs `dateOrder`, as do dates such as `24/11/15` that lie closer together with the year first.
 * - Names of months are read in English and about 30 other languages. One that differs between them, such as
 *   `listopada`, needs `dateLocale`.
 * - Two-digit years run from 1969 to 2068. A number is never taken for a time unasked: serial dates, which count days
 *   since 30 December 1899, need `dateFormat: "serial"`, and epoch seconds a `timeUnit`.
 * - A `dateFormat` must read the year and every unit down to its smallest, so `dd/mm/yyyy`, where `mm` is minutes, is
 *   refused. Declare a column of bare numbers as `"time"` too.
 *
 * **A file in pieces.** Decode bytes with one `TextDecoder` and `{ stream: true }`, so that no character is cut in
 * two. An iterable's text is held while it is read. Columns that `columns` leaves out are never stored.
 *
 * @param text - The whole text, or its pieces in order, which may break anywhere. Given a function that returns
 * the pieces from the start at each call, it reads them several times and holds none. `onProgress` hears of the
 * characters read in each pass (`"pass 1"`, `"pass 2"` and so on), and then of the `"columns"` that have their type.
 * @throws CausalError `ambiguous-data` where a number, date or row can be read in two ways, `malformed-data` for
 * ragged rows, an open quote, no rows or a wrong decoding. A word among numbers, an impossible date (`invalid-value`)
 * and a repeated header (`duplicate-name`) are refused when their column is used, or named in an option.
 * @example
 * ```ts
 * const roster = parseCsv(text, { types: { track: "category" }, missingValues: ["NA", "-99"] });
 * toRows(parseCsv("student;exam\n007;71,5")); // [{ student: "007", exam: 71.5 }]
 * ```
 */
export function parseCsv(text: FileText, options: CsvOptions = {}): Table {
  const { delimiter, headerLine, skipRows } = parseOptions("parseCsv", options, {
    ...tableFields(),
    columns: optional(dependingOn((value) => (typeof value === "function" ? aFunction() : aNameList()))),
    delimiter: optional(aDelimiter()),
    headerLine: optional(aCount(1)),
    skipRows: optional(either("a count of rows, or an array of lines", aCount(), arrayOf(aCount(1)))),
    decimal: optional(oneOf(".", ",")),
    percent: optional(oneOf("points", "fraction")),
    missingValues: optional(aNameList()),
    ...dateFields(),
    ...progressFields(),
  });
  const settings = resolveSpelling(options);
  if (options.dateFormat === "serial" && !Object.values(options.types ?? {}).includes("time")) {
    const message = 'Serial dates look like other numbers. Name their columns, as in types: { due: "time" }.';
    throw new CausalError("invalid-option", message);
  }
  const sheet = openSheet(readBlocks("parseCsv", text, options), { delimiter, headerLine, skipRows });
  const headers = sheet.headers.map(unguard);
  const positions = new Map<string, number>();
  const repeated = new Set<string>();
  for (const [position, header] of headers.entries()) {
    if (positions.has(header)) repeated.add(header);
    else positions.set(header, position);
  }
  const picked =
    typeof options.columns === "function"
      ? checkValue("What columns returns", options.columns([...headers]), aNameList())
      : options.columns;
  const selected = selectColumns([...positions.keys()], { columns: picked, types: options.types });
  const wanted = selected.map(({ header, type }) => [positions.get(header) ?? -1, type] as const);
  const { rows, read } = readColumns(sheet, settings, new Map(wanted), options);
  const columns = selected.map(({ header }, index): Column => {
    const [position, type] = wanted[index];
    if (!repeated.has(header))
      return type ? vouchFor(read(position, type)) : deferFault((asLabels) => read(position, asLabels));
    const message = `${quote(header)} appears twice in the header. Rename one, or leave both out with the option columns.`;
    return { ...read(position, "text"), fault: { code: "duplicate-name", message } };
  });
  const names = selected.map(({ name }) => name);
  const faults = columns.map((column) => ("codes" in column ? column.fault : undefined));
  // A column that an option names is in use. So is a bad one, if no two others are left to analyze.
  const isNeeded = options.columns !== undefined || faults.filter((fault) => !fault).length < 2;
  const due = faults.find((fault, index) => fault && (isNeeded || selected[index].type));
  if (due) throw new CausalError(due.code, due.message);
  const unusable = names.filter((_, index) => faults[index]);
  const message = `A bad cell or a repeated header bars the use of ${quoteAll(unusable)}.`;
  const notes = [...sheet.notes, ...noteIf(unusable.length > 0, "column-unusable", message)];
  return { ...makeTable(names, columns), rows, ...(notes.length > 0 && { notes }) };
}

export interface ToCsvOptions extends ProgressOptions {
  /** The columns to write, in this order. Default: all. */
  readonly columns?: readonly string[];
  /** One character. Default: a comma, or a semicolon when `decimal` is a comma. */
  readonly delimiter?: string;
  /** Default: a point. */
  readonly decimal?: "." | ",";
}

const CELLS_PER_PIECE = 20_000;

/** Puts an apostrophe before text that a spreadsheet would run as a formula. */
export function guard(text: string): string {
  return FORMULA_START.test(text) ? `'${text}` : text;
}

/** A number as text that reads back as the same number. In full, a very large one would pass for an id. */
export function spellNumber(value: number): string {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : String(value);
}

/**
 * Writes data as delimited text with a header. Missing cells are empty and times are ISO text. Text that starts
 * with `=`, `+`, `-` or `@` gets an apostrophe, so that no spreadsheet runs it; `parseCsv` takes that off again.
 *
 * @remarks
 * Numbers keep every digit. CSV holds no types: to get back labels such as `1` or `NA`, pass `types` when reading.
 *
 * @example
 * ```ts
 * const file = toCsv(students, { columns: ["student", "exam"], decimal: "," }); // student;exam, then 007;71,5
 * ```
 */
export function toCsv(data: Data, options: ToCsvOptions = {}): string {
  const { decimal, delimiter = decimal === "," ? ";" : "," } = parseOptions("toCsv", options, {
    columns: optional(aNameList()),
    delimiter: optional(aDelimiter()),
    decimal: optional(oneOf(".", ","), "."),
    ...progressFields(),
  });
  const source = openSource(data);
  const selected = selectColumns(source.names(), { columns: options.columns });
  if (selected.length === 0) checkHasRows(0);
  const columns = selected.map(({ header }, index) => {
    reportProgress(options, "columns", index, selected.length);
    const column = source.read(header);
    // The second of two columns with one name was not kept.
    if (column.fault?.code === "duplicate-name")
      throw new CausalError(column.fault.code, column.fault.message);
    return { isNumber: column.type === "number", cells: cellsOf(column, header) };
  });
  const recordOf = (row: number) => {
    const record = columns.map(({ isNumber, cells }) => {
      const cell = cells[row];
      const text = typeof cell === "number" ? spellNumber(cell) : String(cell ?? "");
      return isNumber ? text.replace(".", decimal) : guard(text);
    });
    // An empty line would be skipped on the way back in.
    return record.some((cell) => cell !== "") ? record : record.fill("NA");
  };
  const pieces = [joinRecords([selected.map(({ name }) => guard(name))], delimiter)];
  const step = Math.ceil(CELLS_PER_PIECE / columns.length);
  for (let first = 0; first < source.rows; first += step) {
    reportProgress(options, "rows", first, source.rows);
    const length = Math.min(step, source.rows - first);
    pieces.push(
      joinRecords(
        Array.from({ length }, (_, row) => recordOf(first + row)),
        delimiter,
      ),
    );
  }
  return pieces.join("");
}
