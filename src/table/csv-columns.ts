import { isDigitsOnly, scanLabels, scanNumbers, scanTimes } from "./csv-scan.ts";
import { type Sheet, sheetCell, tidyText } from "./csv-sheet.ts";
import { inferColumn, isIdName, type Spelling } from "./infer.ts";
import { type Labels, relabel } from "./labels.ts";
import { type DecimalMark, parseWrittenNumber } from "./number-text.ts";
import type { Column, ColumnType } from "./types.ts";

export interface SheetSettings extends Pick<Spelling, "decimal" | "fromPercent" | "toIsoTimes"> {
  readonly missingValues?: readonly string[];
}

const MISSING_VALUES = ["NA", "N/A", "n/a", "#N/A", "NaN", "NULL", "null", ".", "-"];
const SAMPLED_ROWS = 500;
const SAMPLED_COLUMNS = 200;

/** Text that a spreadsheet would run, or that is already guarded against that by apostrophes. */
export const FORMULA_START = /^[' \n]*[=+\-@\t\r]/;

/** Takes off the apostrophe that `toCsv` puts before a formula. */
export function unguard(text: string): string {
  return text.startsWith("'") && FORMULA_START.test(text) ? text.slice(1) : text;
}

/** The decimal mark of those columns that fit only one, if they agree. */
function findDecimalMark(sheet: Sheet): DecimalMark | undefined {
  const marks = new Set<DecimalMark>();
  const length = Math.min(sheet.records.length, SAMPLED_ROWS);
  for (let position = 0; position < Math.min(sheet.headers.length, SAMPLED_COLUMNS); position++) {
    const cells = Array.from({ length }, (_, row) => sheetCell(sheet, row, position));
    const fitting = ([".", ","] as const).filter((mark) =>
      cells.every((cell) => !/\d/.test(cell) || !Number.isNaN(parseWrittenNumber(cell, mark))),
    );
    if (fitting.length === 1) marks.add(fitting[0]);
  }
  return marks.size === 1 ? [...marks][0] : undefined;
}

/** A column's distinct texts, tidied, whatever they stand for. */
export function readSheetTexts(sheet: Sheet, position: number): Labels {
  return relabel(scanLabels(sheet, position), (level) => tidyText(level) || null);
}

/** Settles 1.234 and 1,234 by the file's other columns, or else by its delimiter. */
function createDecimalSettler(sheet: Sheet): (cell: string) => DecimalMark | undefined {
  let shown: { readonly mark: DecimalMark | undefined } | undefined;
  return (cell) => {
    // Where the comma is the decimal mark, spreadsheets delimit with semicolons.
    if (sheet.delimiter !== ";" && !sheet.mayHaveCommas) return ".";
    shown ??= { mark: findDecimalMark(sheet) };
    const hasPoint = cell.includes(".");
    if (sheet.delimiter === ",") return shown.mark === "," && hasPoint ? undefined : (shown.mark ?? ".");
    return shown.mark ?? (sheet.delimiter !== ";" && hasPoint ? "." : undefined);
  };
}

/** Gives a function that reads one column of the sheet. */
export function createColumnReader(
  sheet: Sheet,
  settings: SheetSettings,
): (position: number, type?: ColumnType) => Column {
  const missingValues = new Set(settings.missingValues ?? MISSING_VALUES);
  const hasMissingNumber = [...missingValues].some((text) => /\d/.test(text));
  const settleDecimal = createDecimalSettler(sheet);
  const spelling: Spelling = {
    ...settings,
    settleDecimal,
    isMissingLabel: (text) => missingValues.has(text),
    locate: (row) => `line ${sheet.records[row] + 1}`,
  };
  /** The column, if it is written as programs write it, and so needs no inference from its distinct texts. */
  const scanPlain = (position: number, type?: ColumnType): Column | undefined => {
    if (type === "category" || type === "text" || hasMissingNumber) return undefined;
    const values = type === "time" ? undefined : scanNumbers(sheet, position, missingValues);
    if (values === undefined) return type === "number" ? undefined : scanTimes(sheet, position);
    const hasPoints = !isIdName(sheet.headers[position]) && (settings.decimal ?? settleDecimal(".")) === ".";
    return hasPoints || isDigitsOnly(sheet, position) ? { type: "number", values } : undefined;
  };
  return (position, type) => {
    const name = sheet.headers[position];
    const column =
      scanPlain(position, type) ?? inferColumn({ ...readSheetTexts(sheet, position), name, spelling }, type);
    return "codes" in column ? { type: column.type, ...relabel(column, unguard) } : column;
  };
}
