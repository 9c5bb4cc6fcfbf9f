import { isDigitsOnly, scanLabels, scanNumbers, scanTimes } from "./csv-scan.ts";
import { type Sheet, sheetCell, tidyText } from "./csv-sheet.ts";
import { inferColumn, isIdName, type Spelling } from "./infer.ts";
import { type Labels, relabel } from "./labels.ts";
import { type DecimalMark, parseWrittenNumber } from "./number-text.ts";
import type { Column, ColumnType } from "./types.ts";

export interface SheetSettings extends Pick<Spelling, "decimal" | "percent" | "toIsoTimes"> {
  readonly missingValues?: readonly string[];
}

const MISSING_VALUES = ["NA", "N/A", "n/a", "#N/A", "NaN", "NULL", "null", ".", "-"];
const SAMPLED_ROWS = 500;

/** Text that a spreadsheet would run, or that is already guarded against that by apostrophes. */
export const FORMULA_START = /^'*[=+\-@\t\r]/;

/** Takes off the apostrophe that `toCsv` puts before a formula. */
export function unguard(text: string): string {
  return text.startsWith("'") && FORMULA_START.test(text) ? text.slice(1) : text;
}

/** The decimal mark of those columns that fit only one, if they agree. */
function findDecimalMark(sheet: Sheet): DecimalMark | undefined {
  const marks = new Set<DecimalMark>();
  const length = Math.min(sheet.records.length, SAMPLED_ROWS);
  for (let position = 0; position < sheet.headers.length; position++) {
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

/** Gives a function that reads one column of the sheet. */
export function createColumnReader(sheet: Sheet, settings: SheetSettings) {
  const missingValues = new Set(settings.missingValues ?? MISSING_VALUES);
  const hasMissingNumber = [...missingValues].some((text) => /\d/.test(text));
  let shown: { readonly mark: DecimalMark | undefined } | undefined;
  const shownMark = () => {
    shown ??= { mark: findDecimalMark(sheet) };
    return shown.mark;
  };
  const spelling: Spelling = {
    ...settings,
    isMissingLabel: (text) => missingValues.has(text),
    locate: (row) => `line ${sheet.records[row] + 1}`,
    // Where the comma is the decimal mark, spreadsheets delimit with semicolons.
    settleDecimal(cell) {
      if (sheet.delimiter === ",") return cell.includes(",") ? (shownMark() ?? ".") : ".";
      return shownMark() ?? (sheet.delimiter !== ";" && cell.includes(".") ? "." : undefined);
    },
  };
  /** Whether a point in a cell is a decimal point, and nothing is lost by reading it as one. */
  const trustsPoints = (position: number) => {
    if (isIdName(sheet.headers[position])) return false;
    if (settings.decimal !== undefined) return settings.decimal === ".";
    return sheet.delimiter === "," || spelling.settleDecimal?.(".") === ".";
  };
  const scanPlain = (position: number, type?: ColumnType): Column | undefined => {
    if (type === "category" || type === "text" || hasMissingNumber) return undefined;
    const values = type === "time" ? undefined : scanNumbers(sheet, position);
    if (values === undefined) return type === "number" ? undefined : scanTimes(sheet, position);
    return trustsPoints(position) || isDigitsOnly(sheet, position) ? { type: "number", values } : undefined;
  };
  return (position: number, type?: ColumnType): Column => {
    const name = sheet.headers[position];
    const column =
      scanPlain(position, type) ?? inferColumn({ ...readSheetTexts(sheet, position), name, spelling }, type);
    return "codes" in column ? { type: column.type, ...relabel(column, unguard) } : column;
  };
}
