import { inferColumn, isIdName, type Spelling } from "../table/cells.ts";
import { type Labels, relabel } from "../table/labels.ts";
import { checkDistinctCount } from "../table/limits.ts";
import { type DecimalMark, parsePlainNumber, parseWrittenNumber } from "../table/number-text.ts";
import type { Column, ColumnType, TimeColumn } from "../table/types.ts";
import { readIsoTime, timeColumn } from "../time/iso.ts";
import { type Sheet, sheetCell, tidyText } from "./sheet.ts";
import { cellText } from "./split.ts";

// Each scan reads one column straight from the file's text, and makes no string for a cell.

/** The column as numbers, if each cell is missing or a number as programs write them. */
function scanNumbers(
  { grid, records }: Sheet,
  position: number,
  missingValues: ReadonlySet<string>,
): Float64Array | undefined {
  const { text, starts, firstCells } = grid;
  const values = new Float64Array(records.length);
  for (let row = 0; row < records.length; row++) {
    const cell = firstCells[records[row]] + position;
    const isEmpty = cell >= firstCells[records[row] + 1] || starts[cell + 1] - starts[cell] === 1;
    const value = isEmpty ? Number.NaN : parsePlainNumber(text, starts[cell], starts[cell + 1] - 1);
    if (!isEmpty && Number.isNaN(value) && !missingValues.has(cellText(grid, cell))) return undefined;
    values[row] = value;
  }
  return values;
}

/** Whether the column's cells have no sign, point or exponent. */
function isDigitsOnly({ grid, records }: Sheet, position: number): boolean {
  const { text, starts, firstCells } = grid;
  for (let row = 0; row < records.length; row++) {
    const cell = firstCells[records[row]] + position;
    if (cell >= firstCells[records[row] + 1]) continue;
    for (let at = starts[cell]; at < starts[cell + 1] - 1; at++)
      if ((text.charCodeAt(at) ^ 48) > 9) return false;
  }
  return true;
}

/** The column as times, if each cell is empty or an ISO time. */
function scanTimes({ grid, records }: Sheet, position: number): TimeColumn | undefined {
  const { text, starts, firstCells } = grid;
  const values = new Float64Array(records.length);
  const wallClock = new Uint8Array(records.length);
  for (let row = 0; row < records.length; row++) {
    const cell = firstCells[records[row]] + position;
    if (cell >= firstCells[records[row] + 1] || starts[cell + 1] - starts[cell] === 1)
      values[row] = Number.NaN;
    else if (!readIsoTime(text, starts[cell], starts[cell + 1] - 1, values, wallClock, row)) return undefined;
  }
  return timeColumn(values, wallClock);
}

/** FNV-1a, with its high bits folded into the low ones that pick a slot. */
function hashSpan(text: string, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash ^ (hash >>> 15);
}

function isSpanOf(level: string, text: string, start: number, end: number): boolean {
  if (level.length !== end - start) return false;
  for (let i = 0; i < level.length; i++) if (level.charCodeAt(i) !== text.charCodeAt(start + i)) return false;
  return true;
}

/** An open-addressed table of `size` slots, each empty (-1) or a level's code. */
function buildSlots(hashes: readonly number[], size: number): Int32Array {
  const slots = new Int32Array(size).fill(-1);
  for (let code = 0; code < hashes.length; code++) {
    let slot = hashes[code] & (size - 1);
    while (slots[slot] >= 0) slot = (slot + 1) & (size - 1);
    slots[slot] = code;
  }
  return slots;
}

/** A string of its own. A slice would keep the whole file in memory for as long as the table lives. */
function copySpan(text: string, start: number, end: number): string {
  return [text[start], text.slice(start + 1, end)].join("");
}

/** The column as its distinct texts, exactly as written. */
function scanLabels({ grid, records }: Sheet, position: number): Labels {
  const { text, starts, firstCells } = grid;
  const codes = new Int32Array(records.length).fill(-1);
  const levels: string[] = [];
  const hashes: number[] = [];
  let slots = buildSlots(hashes, 64);
  for (let row = 0; row < records.length; row++) {
    const cell = firstCells[records[row]] + position;
    if (cell >= firstCells[records[row] + 1] || starts[cell + 1] - starts[cell] === 1) continue;
    const start = starts[cell];
    const end = starts[cell + 1] - 1;
    const hash = hashSpan(text, start, end);
    let slot = hash & (slots.length - 1);
    let code = slots[slot];
    while (code >= 0 && !(hashes[code] === hash && isSpanOf(levels[code], text, start, end))) {
      slot = (slot + 1) & (slots.length - 1);
      code = slots[slot];
    }
    if (code < 0) {
      checkDistinctCount(levels.length + 1);
      code = levels.push(copySpan(text, start, end)) - 1;
      hashes.push(hash);
      slots[slot] = code;
      if (3 * levels.length > slots.length) slots = buildSlots(hashes, 4 * slots.length);
    }
    codes[row] = code;
  }
  return { codes, levels };
}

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
