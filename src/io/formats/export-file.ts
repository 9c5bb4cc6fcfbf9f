// What the readers of other tools' delimited exports share.

import { CausalError } from "../../core/error.ts";
import { compareText, suggestName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";
import { readColumns, type SheetSettings } from "../../data/csv/columns.ts";
import { openSheet, type SheetOptions } from "../../data/csv/sheet.ts";
import { readBlocks } from "../../data/csv/split.ts";
import { labelColumn, makeTable, takeCells } from "../../data/table/build.ts";
import { LIST_SEPARATOR } from "../../data/table/cells.ts";
import { findTwoSpellings, foldLabel, quoteSpelling } from "../../data/table/ids.ts";
import { firstRows, type Labels, numberCombinations, relabel } from "../../data/table/labels.ts";
import { foldName, numbersOf } from "../../data/table/read.ts";
import type { Column, ColumnType, Table, TimeColumn } from "../../data/table/types.ts";

/** Another tool's delimited export, whose columns are known by their headers in any letter case. */
export interface ExportFile {
  readonly headers: readonly string[];
  readonly rows: number;
  readonly notes: readonly Note[];
  /** The position of the first of `headers` that the file has, or -1. */
  find(...headers: string[]): number;
  /** As `find`, but an error if the file has none of them. */
  require(...headers: string[]): number;
  read(position: number, type?: ColumnType): Column;
  /** Undefined for position -1. */
  numbers(position: number): Float64Array | undefined;
  times(position: number): TimeColumn;
  /** A column as text; only an empty cell is missing. Position -1 gives an empty column. */
  texts(position: number): Labels;
  lineOf(row: number): number;
}

export const foldHeader = (header: string) => foldName(header.normalize("NFKC").replaceAll("_", " "));

interface ExportLayout extends SheetOptions {
  /** Picks the folded headers that are read together. Any other costs a pass of its own. Default: all. */
  readonly expected?: { test(header: string): boolean };
  /** Further ones, which hold numbers. */
  readonly numeric?: RegExp;
}

export function openExport(
  caller: string,
  text: string,
  settings: SheetSettings,
  layout: ExportLayout = {},
  progress: ProgressOptions = {},
): ExportFile {
  const sheet = openSheet(readBlocks(caller, text, progress), layout);
  const folded = sheet.headers.map(foldHeader);
  const expected = new Map<number, ColumnType>();
  for (const [position, header] of folded.entries()) {
    if (layout.numeric?.test(header)) expected.set(position, "number");
    else if (layout.expected?.test(header) ?? true)
      expected.set(position, /\btime$/.test(header) ? "time" : "text");
  }
  const { rows, read: readCells, texts } = readColumns(sheet, settings, expected, progress);
  function read(position: number, type?: ColumnType): Column {
    try {
      return readCells(position, type);
    } catch (error) {
      if (!(error instanceof CausalError) || error.code !== "invalid-value") throw error;
      // The usual remedy is the option types, which these readers do not have.
      const remedy =
        type === "time"
          ? "Correct it, or describe the dates with dateOrder, dateFormat or dateLocale. They need a year."
          : "Correct it, or leave it empty.";
      throw new CausalError(error.code, error.message.replace(/Correct it, leave.*/, remedy));
    }
  }
  const find = (...headers: string[]) =>
    headers.map((header) => folded.indexOf(foldHeader(header))).find((position) => position >= 0) ?? -1;
  return {
    headers: sheet.headers,
    rows,
    notes: sheet.notes,
    find,
    require(...headers) {
      if (find(...headers) >= 0) return find(...headers);
      throw new CausalError(
        "unknown-column",
        `${caller} needs a column ${headers.map(quote).join(" or ")}, and the file has none. ${suggestName(headers[0], sheet.headers)}`,
      );
    },
    read,
    numbers: (position) =>
      position < 0 ? undefined : numbersOf(read(position, "number"), sheet.headers[position]),
    times: (position) => read(position, "time") as TimeColumn,
    texts: (position) =>
      position < 0 ? { codes: new Int32Array(rows).fill(-1), levels: [] } : texts(position),
    lineOf: sheet.lineOf,
  };
}

/** Each row's combination of cells, and each combination's first row. */
export function groupBy(columns: readonly Labels[]): { groups: Int32Array; firstRows: number[] } {
  const { keys, count } = numberCombinations(columns, columns[0].codes.length);
  return { groups: keys, firstRows: [...firstRows(keys, count)] };
}

/** One label for each combination of some columns' cells, an empty cell being "". */
export function combineLabels(columns: readonly Labels[], spell: (cells: string[]) => string): Labels {
  const { groups, firstRows } = groupBy(columns);
  const levels = firstRows.map((row) => spell(columns.map(({ codes, levels }) => levels[codes[row]] ?? "")));
  return relabel({ codes: groups, levels }, (level) => level || null);
}

/** Distinct skills as one cell. Those from several cells are sorted, so that the order of these does not matter. */
export function joinSkills(cells: readonly string[]): string {
  const skills = cells.flatMap((cell) => cell.split(LIST_SEPARATOR)).map((skill) => skill.trim());
  if (cells.length > 1) skills.sort(compareText);
  return [...new Set(skills)].filter((skill) => skill !== "" && skill !== ".").join(LIST_SEPARATOR);
}

const dropPeriods = (name: string) => name.replace(/\.(?=$|,| \/)/g, "");

/** A name without what retyping it changes. */
export const foldRetyped = (name: string) => dropPeriods(foldLabel(name));

/** Refuses a column's distinct names if one of them is spelled in two ways. */
export function checkRetyped(names: readonly string[], column: string, fold = foldRetyped): void {
  const pair = findTwoSpellings(names, fold);
  if (!pair) return;
  throw new CausalError(
    "ambiguous-data",
    `The file has both ${pair.map(quoteSpelling).join(" and ")} for the ${column}, which differ only by case, width, spaces or a period. Spell them alike, or rename one if they are not the same.`,
  );
}

/** Learner models refuse the other ways to spell a skill twice, by when the log can be corrected in code. */
export function skillColumn(skills: Labels): Column {
  checkRetyped(
    [...new Set(skills.levels.flatMap((cell) => cell.split(LIST_SEPARATOR)))],
    "skill",
    dropPeriods,
  );
  return categoryOf(skills);
}

/** A table of those columns that are there: all their rows, or only `rows`. */
export function tableOfPresent(
  columns: Readonly<Record<string, Column | undefined>>,
  rows?: ArrayLike<number>,
): Table {
  const present = Object.values(columns).filter((column) => column !== undefined);
  const names = Object.keys(columns).filter((name) => columns[name]);
  return makeTable(names, rows ? present.map((column) => takeCells(column, rows)) : present);
}

export const categoryOf = ({ codes, levels }: Labels): Column => labelColumn(codes, levels);

/** Undefined for a column with no cell filled in. */
export const filledCategory = (labels: Labels) => (labels.levels.length > 0 ? categoryOf(labels) : undefined);
