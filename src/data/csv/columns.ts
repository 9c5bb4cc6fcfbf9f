// The rows of a sheet as typed columns. Cells live as strings only for the length of their batch.

import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { inferColumn, parsedColumn, type Spelling } from "../table/cells.ts";
import { codeOf, type Labels, relabel } from "../table/labels.ts";
import {
  type DecimalMark,
  paddedPlaces,
  parsePlainNumber,
  parseWrittenNumber,
} from "../table/number-text.ts";
import { inspectNumbers } from "../table/suspects.ts";
import type { Column, ColumnType } from "../table/types.ts";
import { readIsoTime, timeColumn } from "../time/iso.ts";
import { type Batch, type Sheet, tidyText } from "./sheet.ts";

/** Gathers one column, a batch at a time. Those that may soon be given up write no row ahead, and so take no memory. */
interface Collector {
  /** Takes the rows from `start` on; false if a cell does not suit it. */
  add(rows: Batch["rows"], position: number, start: number): boolean;
  finish(rows: number): Column | Labels;
}

/** Cells that are missing, or numbers as programs write them. */
function collectNumbers(
  length: number,
  missingValues: ReadonlySet<string>,
  isDigitsOnly: boolean,
  isDeclared: boolean,
): Collector {
  const values = new Float64Array(length);
  let places: Uint8Array | undefined;
  return {
    add(rows, position, start) {
      values.fill(Number.NaN, start, start + rows.length);
      for (let row = 0; row < rows.length; row++) {
        const cell = rows[row][position];
        if (!cell) continue;
        const value = parsePlainNumber(cell, 0, cell.length);
        if (Number.isNaN(value) ? !missingValues.has(cell) : isDigitsOnly && /\D/.test(cell)) return false;
        values[start + row] = value;
        const padded = paddedPlaces(cell);
        if (padded === 0 || isDeclared) continue;
        places ??= new Uint8Array(length);
        places[start + row] = padded;
      }
      return true;
    },
    finish: (rows) => parsedColumn(values.slice(0, rows), places?.slice(0, rows)),
  };
}

/** Cells that are empty, or ISO times. */
function collectTimes(length: number): Collector {
  const values = new Float64Array(length);
  const wallClock = new Uint8Array(length);
  let end = 0;
  return {
    add(rows, position, start) {
      // It may take over after batches of empty cells.
      values.fill(Number.NaN, end, start + rows.length);
      end = start + rows.length;
      for (let row = 0; row < rows.length; row++) {
        const cell = rows[row][position];
        if (cell && !readIsoTime(cell, 0, cell.length, values, wallClock, start + row)) return false;
      }
      return true;
    },
    finish: (rows) => timeColumn(values.slice(0, rows), wallClock.slice(0, rows)),
  };
}

/** A string of its own. A slice would keep the whole file in memory for as long as the table lives. */
const copyText = (text: string) => [text[0], text.slice(1)].join("");

/** Any cells, as their distinct texts, tidied. */
function collectTexts(length: number, onText: () => void): Collector {
  const codes = new Int32Array(length).fill(-1);
  const dictionary = new Map<string, number>();
  return {
    add(rows, position, start) {
      for (let row = 0; row < rows.length; row++) {
        const cell = rows[row][position];
        if (!cell) continue;
        codes[start + row] = dictionary.get(cell) ?? codeOf(dictionary, copyText(cell));
      }
      return true;
    },
    finish: (rows) =>
      relabel({ codes: codes.slice(0, rows), levels: [...dictionary.keys()] }, (level) => {
        onText();
        return tidyText(level) || null;
      }),
  };
}

/** The ways to gather a column, in the order in which they are tried. */
type Plan = ((length: number, onText: () => void) => Collector)[];

/**
 * Gathers columns in one pass. A column moves on to its next collector as long as none has taken a cell of it.
 * After that, a cell that does not suit leaves the column for a second pass, as text.
 */
function collectColumns(
  sheet: Sheet,
  plans: ReadonlyMap<number, Plan>,
  onText: () => void,
): { rows: number; columns: Map<number, Column | Labels> } {
  let open = Array.from(plans, ([position, [first, ...others]]) => ({
    position,
    collector: first(sheet.mostRows, onText),
    others,
  }));
  const postponed = new Map<number, Plan>();
  let count = 0;
  for (const { rows } of sheet.batches()) {
    open = open.filter((column) => {
      const { position, others } = column;
      while (!column.collector.add(rows, position, count)) {
        const next = others.shift();
        if (!next) {
          postponed.set(position, [collectTexts]);
          return false;
        }
        column.collector = next(sheet.mostRows, onText);
      }
      if (others.length > 0 && rows.some((cells) => cells[position])) others.length = 0;
      return true;
    });
    count += rows.length;
  }
  const columns = new Map(open.map(({ position, collector }) => [position, collector.finish(count)]));
  if (postponed.size > 0) {
    for (const [position, column] of collectColumns(sheet, postponed, onText).columns)
      columns.set(position, column);
  }
  return { rows: count, columns };
}

export interface SheetSettings extends Pick<Spelling, "decimal" | "fromPercent" | "toIsoTimes"> {
  readonly missingValues?: readonly string[];
}

const MISSING_VALUES = ["NA", "N/A", "n/a", "#N/A", "NaN", "NULL", "null", ".", "-"];
const SAMPLED_ROWS = 500;
const SAMPLED_COLUMNS = 200;
const TEXTS_PER_REPORT = 50_000;

/** Text that a spreadsheet would run, or that is already guarded against that by apostrophes. */
export const FORMULA_START = /^[' \n]*[=+\-@\t\r]/;

/** Takes off the apostrophe that `toCsv` puts before a formula. */
export function unguard(text: string): string {
  return text.startsWith("'") && FORMULA_START.test(text) ? text.slice(1) : text;
}

/** The decimal mark of those columns that fit only one, if they agree. */
function findDecimalMark(sheet: Sheet): DecimalMark | undefined {
  const marks = new Set<DecimalMark>();
  const rows = sheet.firstRows(SAMPLED_ROWS);
  for (let position = 0; position < Math.min(sheet.headers.length, SAMPLED_COLUMNS); position++) {
    const cells = rows.map((row) => row[position] ?? "");
    const fitting = ([".", ","] as const).filter((mark) =>
      cells.every((cell) => !/\d/.test(cell) || !Number.isNaN(parseWrittenNumber(cell, mark))),
    );
    if (fitting.length === 1) marks.add(fitting[0]);
  }
  return marks.size === 1 ? [...marks][0] : undefined;
}

/** Settles 1.234 and 1,234 by the file's other columns, or else by its delimiter. */
function createDecimalSettler(sheet: Sheet): (cell: string) => DecimalMark | undefined {
  // Where the comma is the decimal mark, spreadsheets delimit with semicolons.
  const isPlain = sheet.delimiter !== ";" && !sheet.mayHaveCommas();
  let shown: { readonly mark: DecimalMark | undefined } | undefined;
  return (cell) => {
    if (isPlain) return ".";
    shown ??= { mark: findDecimalMark(sheet) };
    const hasPoint = cell.includes(".");
    if (sheet.delimiter === ",") return shown.mark === "," && hasPoint ? undefined : (shown.mark ?? ".");
    return shown.mark ?? (sheet.delimiter !== ";" && hasPoint ? "." : undefined);
  };
}

export interface SheetColumns {
  readonly rows: number;
  read(position: number, type?: ColumnType): Column;
  /** A column's distinct texts, tidied, whatever they stand for. */
  texts(position: number): Labels;
}

/** Reads the `expected` columns, by position and with any declared type, together. Any other costs a pass of its own. */
export function readColumns(
  sheet: Sheet,
  settings: SheetSettings,
  expected: ReadonlyMap<number, ColumnType | undefined>,
  progress: ProgressOptions = {},
): SheetColumns {
  let [columnsRead, textsSeen] = [0, 0];
  const report = () =>
    reportProgress(progress, "columns", Math.min(columnsRead, expected.size), expected.size);
  // A column's distinct texts are gone through several times, which for millions of them takes seconds.
  const onText = () => {
    if (++textsSeen % TEXTS_PER_REPORT === 0) report();
  };
  const missingValues = new Set(settings.missingValues ?? MISSING_VALUES);
  const hasMissingNumber = [...missingValues].some((text) => /\d/.test(text));
  const settleDecimal = createDecimalSettler(sheet);
  const spelling: Spelling = {
    ...settings,
    settleDecimal,
    isMissingLabel(text) {
      onText();
      return missingValues.has(text);
    },
    toIsoTimes(texts, name) {
      report();
      const isoTexts = settings.toIsoTimes?.(texts, name, onText) ?? texts;
      report();
      return isoTexts;
    },
    locate: (row) => `line ${sheet.lineOf(row)}`,
  };
  // What is written as programs write it needs no inference from its distinct texts.
  const planFor = (type?: ColumnType): Plan => {
    if (type === "category" || type === "text" || hasMissingNumber) return [collectTexts];
    if (type === "time") return [collectTimes, collectTexts];
    const hasPoints = (settings.decimal ?? settleDecimal(".")) === ".";
    const numbers = (length: number) => collectNumbers(length, missingValues, !hasPoints, type === "number");
    return type === "number" ? [numbers, collectTexts] : [numbers, collectTimes, collectTexts];
  };
  const plans = new Map(Array.from(expected, ([position, type]) => [position, planFor(type)]));
  const { rows, columns } = collectColumns(sheet, plans, onText);
  const texts = (position: number): Labels => {
    const known = columns.get(position);
    if (known && !("type" in known)) return known;
    const labels = collectColumns(sheet, new Map([[position, [collectTexts]]]), onText).columns.get(
      position,
    ) as Labels;
    columns.set(position, labels);
    return labels;
  };
  const read = (position: number, type?: ColumnType): Column => {
    report();
    columnsRead++;
    const known = columns.get(position);
    if (known && "type" in known && (type ?? known.type) === known.type)
      return known.type === "number" ? inspectNumbers(known, sheet.headers[position]) : known;
    const column = inferColumn({ ...texts(position), name: sheet.headers[position], spelling }, type);
    return "codes" in column
      ? {
          type: column.type,
          ...relabel(column, (level) => {
            onText();
            return unguard(level);
          }),
        }
      : column;
  };
  return { rows, read, texts };
}
