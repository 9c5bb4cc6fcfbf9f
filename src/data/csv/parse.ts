import { CausalError } from "../../core/error.ts";
import { checkChoice, checkNames, checkNumber, checkOptions, checkText } from "../../core/options.ts";
import { quote } from "../../core/wording.ts";
import { makeTable } from "../table/build.ts";
import { isIdName } from "../table/cells.ts";
import { selectColumns, type TableOptions } from "../table/table.ts";
import type { Table } from "../table/types.ts";
import { type DateOrder, rewriteDates } from "../time/dates.ts";
import { rewriteFormatted } from "../time/zone.ts";
import { createColumnReader, type SheetSettings, unguard } from "./columns.ts";
import { checkFileText, openSheet } from "./sheet.ts";

/** How a file writes its cells, for files that do not show it themselves. */
export interface SpellingOptions {
  /** The decimal mark. Default: the one that the file shows. */
  readonly decimal?: "." | ",";
  /** Whether 25% is read as 25 (`"points"`, the default) or as 0.25 (`"fraction"`). */
  readonly percent?: "points" | "fraction";
  /** The order in dates such as 03/04/24. Default: the one that the column shows; an error if it shows none. */
  readonly dateOrder?: DateOrder;
  /** A luxon format for dates in no usual spelling, such as `"d. MMMM yyyy"`. Default: none. */
  readonly dateFormat?: string;
  /** The language of month names in `dateFormat`. Default: `"en-US"`. */
  readonly dateLocale?: string;
  /** Cells that are missing, besides empty ones. Default: NA, N/A, n/a, #N/A, NaN, NULL, null, `.` and `-`. */
  readonly missingValues?: readonly string[];
}

export interface CsvOptions extends TableOptions, SpellingOptions {
  /** One character. Default: whichever of tab, semicolon, comma and bar cuts the first rows alike. */
  readonly delimiter?: string;
  /** The line of the column names, counted from 1. Default: the first below any title. */
  readonly headerLine?: number;
}

export const DATE_KEYS = ["dateOrder", "dateFormat", "dateLocale"] as const;
export const SPELLING_KEYS = ["decimal", "percent", "missingValues", ...DATE_KEYS] as const;

const toFraction = (points: number) => Number((points / 100).toPrecision(15));

/** Checks the options, and turns them into what reading a column needs. */
export function resolveSpelling(options: SpellingOptions): SheetSettings {
  const { decimal, percent, dateOrder: order, dateFormat, dateLocale = "en-US", missingValues } = options;
  if (decimal !== undefined) checkChoice("decimal", decimal, [".", ","]);
  if (percent !== undefined) checkChoice("percent", percent, ["points", "fraction"]);
  if (order !== undefined) checkChoice("dateOrder", order, ["dmy", "mdy", "ymd"]);
  if (dateFormat !== undefined)
    rewriteFormatted([], checkText("dateFormat", dateFormat), checkText("dateLocale", dateLocale));
  if (missingValues !== undefined) checkNames("missingValues", missingValues);
  return {
    decimal,
    fromPercent: percent && (percent === "points" ? Number : toFraction),
    missingValues,
    toIsoTimes(texts, name, isDeclared) {
      if (isIdName(name) && !isDeclared) return texts;
      const formatted = dateFormat === undefined ? texts : rewriteFormatted(texts, dateFormat, dateLocale);
      return rewriteDates(formatted, name, order);
    },
  };
}

export function checkDelimiter(delimiter: unknown): string {
  if (typeof delimiter === "string" && /^[^"\r\n\ufeff]$/.test(delimiter)) return delimiter;
  const message = `delimiter must be one character other than a quote or line end, got ${quote(delimiter)}.`;
  throw new CausalError("invalid-option", message);
}

/**
 * Reads delimited text with a header, as a spreadsheet or a person saves it.
 *
 * @throws CausalError `ambiguous-data` where a number or date can be read in two ways, `invalid-value` for a
 * word among numbers or an impossible date, `malformed-data` for ragged rows, an open quote or no rows.
 * @example
 * toRows(parseCsv("student;exam\n007;71,5")); // [{ student: "007", exam: 71.5 }]
 */
export function parseCsv(text: string, options: CsvOptions = {}): Table {
  checkOptions("parseCsv", options, ["columns", "types", "delimiter", "headerLine", ...SPELLING_KEYS]);
  const { delimiter, headerLine } = options;
  if (delimiter !== undefined) checkDelimiter(delimiter);
  if (headerLine !== undefined) checkNumber("headerLine", headerLine, { atLeast: 1, whole: true });
  const settings = resolveSpelling(options);
  const sheet = openSheet(checkFileText("parseCsv", text), { delimiter, headerLine });
  const headers = sheet.headers.map(unguard);
  const positions = new Map<string, number>();
  for (const [position, header] of headers.entries())
    positions.set(header, positions.has(header) ? -1 : position);
  const selected = selectColumns(headers, options);
  const read = createColumnReader(sheet, settings);
  const columns = selected.map(({ header, type }) => {
    const position = positions.get(header) ?? -1;
    if (position >= 0) return read(position, type);
    const remedy = "Rename one, or leave both out with the option columns.";
    throw new CausalError("duplicate-name", `${quote(header)} appears twice in the header. ${remedy}`);
  });
  const names = selected.map(({ name }) => name);
  const table = { ...makeTable(names, columns), rows: sheet.records.length };
  return sheet.notes.length > 0 ? { ...table, notes: sheet.notes } : table;
}
