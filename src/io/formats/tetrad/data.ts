// Reads and writes Tetrad's data and covariance files.

import { CausalError } from "../../../core/error.ts";
import { type ProgressOptions, progressFields, reportProgress, reportRow } from "../../../core/progress.ts";
import { aCount, optional, parseOptions } from "../../../core/schema.ts";
import { counted, quote } from "../../../core/wording.ts";
import { parseCsv, spellNumber } from "../../../data/csv/csv.ts";
import { checkFileText } from "../../../data/csv/split.ts";
import { createMoments, type Moments, readMoments } from "../../../data/moments.ts";
import { convertColumn } from "../../../data/table/cells.ts";
import { labelsOf } from "../../../data/table/labels.ts";
import { checkColumnCount } from "../../../data/table/limits.ts";
import { checkHasRows } from "../../../data/table/missing.ts";
import { parseWrittenNumber } from "../../../data/table/number-text.ts";
import { findName, openSource } from "../../../data/table/read.ts";
import { cellsOf, type TableOptions, tableFields } from "../../../data/table/table.ts";
import type { Cell, Column, Data, Table } from "../../../data/table/types.ts";
import {
  createSpeller,
  joinLines,
  type Line,
  type NamingOptions,
  namingFields,
  quoteWord,
  readLines,
  refuseLine,
  splitWords,
} from "../graph-text.ts";

export interface TetradDataOptions extends TableOptions, ProgressOptions {
  /** Columns of whole numbers with at most this many distinct values are categories, as in Tetrad. Default: 0. */
  readonly maxCategories?: number;
}

/** Runs of spaces become tabs where the header has no other delimiter. Comments become empty lines. */
function toDelimited(fileText: string): string {
  const text = fileText.replace(/^[ \t]*(?:\/\/|# ).*$/gm, "");
  const header = /\S.*/.exec(text)?.[0] ?? "";
  if (/[\t,;]/.test(header.replace(/"[^"]*"/g, ""))) return text;
  const lines = text.split("\n").map((line) => line.match(/(?:"[^"]*")+|\S+/g)?.join("\t") ?? "");
  return lines.join("\n");
}

function hasFewWholeValues(column: Column, limit: number): boolean {
  if (limit === 0 || column.type !== "number") return false;
  const isWhole = column.values.every((value) => Number.isInteger(value) || Number.isNaN(value));
  return isWhole && labelsOf(column).levels.length <= limit;
}

/**
 * Reads a Tetrad data file: delimited by tabs, commas or spaces, with `*` for missing and `//` comments.
 *
 * @example
 * ```ts
 * const table = parseTetradData(text, { maxCategories: 3 });
 * ```
 */
export function parseTetradData(text: string, options: TetradDataOptions = {}): Table {
  const { maxCategories, ...tableOptions } = parseOptions("parseTetradData", options, {
    ...tableFields(),
    ...progressFields(),
    maxCategories: optional(aCount(), 0),
  });
  const delimited = toDelimited(checkFileText("parseTetradData", text));
  const table = parseCsv(delimited, { ...tableOptions, missingValues: ["*", "NA", "NaN"] });
  const declared = Object.keys(options.types ?? {}).map((name) => findName(name, table.names));
  const columns = table.columns.map((column, index) => {
    const name = table.names[index];
    const isCategory = !declared.includes(name) && hasFewWholeValues(column, maxCategories);
    return isCategory ? convertColumn(column, name, "category") : column;
  });
  return { ...table, columns };
}

const CELLS_PER_REPORT = 50_000;

function spellCell(cell: Cell): string {
  if (cell === null) return "*";
  return typeof cell === "number" ? spellNumber(cell) : quoteWord(String(cell));
}

/**
 * Writes data as a tab-separated Tetrad data file, with `*` for missing.
 *
 * @example
 * ```ts
 * const file = toTetradData(data, { names: "plain" });
 * ```
 */
export function toTetradData(data: Data, options: NamingOptions & ProgressOptions = {}): string {
  parseOptions("toTetradData", options, { ...namingFields(), ...progressFields() });
  const source = openSource(data);
  checkHasRows(source.rows);
  const names = source.names();
  const spell = createSpeller("toTetradData", { names: options.names }, names, quoteWord);
  const columns = names.map((name, done) => {
    reportProgress(options, "columns", done, names.length);
    return cellsOf(source.read(name));
  });
  const step = Math.ceil(CELLS_PER_REPORT / columns.length);
  const rows = Array.from({ length: source.rows }, (_, row) => {
    reportRow(options, "rows", row, source.rows, step);
    return columns.map((cells) => spellCell(cells[row])).join("\t");
  });
  return joinLines([names.map(spell).join("\t"), ...rows]);
}

function readRow(line: Line, length: number): number[] {
  const values = splitWords(line).map(({ text }) => {
    const value = parseWrittenNumber(text, ".");
    return Number.isFinite(value) ? value : refuseLine(line, `${quote(text)} is no number`);
  });
  if (values.length === length) return values;
  return refuseLine(line, `expected ${counted(length, "number")} with decimal points, got ${values.length}`);
}

/**
 * Reads a Tetrad covariance file: the sample size, the names, and the lower triangle or the whole matrix.
 *
 * @example
 * ```ts
 * const { graph } = ges(parseTetradCovariance(text));
 * ```
 */
export function parseTetradCovariance(text: string): Moments {
  const lines = readLines("parseTetradCovariance", text).filter((line) => !/^\/covariance$/i.test(line.text));
  if (lines.length < 3) {
    throw new CausalError(
      "syntax",
      "A covariance file has the sample size, a line of names, and a line for each name.",
    );
  }
  const [sizeLine, nameLine, ...matrixLines] = lines;
  const [rows] = readRow(sizeLine, 1);
  const names = splitWords(nameLine).map((word) => word.text);
  checkColumnCount(names.length);
  if (matrixLines.length !== names.length) {
    refuseLine(
      nameLine,
      `it has ${counted(names.length, "name")}, but the matrix has ${counted(matrixLines.length, "line")}`,
    );
  }
  const isSquare = splitWords(matrixLines[0]).length === names.length;
  const given = matrixLines.map((line, index) => readRow(line, isSquare ? names.length : index + 1));
  return createMoments({
    names,
    rows,
    covariance: names.map((_, i) => names.map((_, j) => given[i][j] ?? given[j][i])),
  });
}

/**
 * Writes moments, or those of complete numeric data, as a Tetrad covariance file. It holds no means.
 *
 * @example
 * ```ts
 * const file = toTetradCovariance(moments(data, { missing: "drop" }));
 * ```
 */
export function toTetradCovariance(data: Moments | Data, options: NamingOptions = {}): string {
  const { names, rows, covariance } = readMoments(data);
  const spell = createSpeller("toTetradCovariance", options, names, quoteWord);
  const triangle = names.map((_, i) =>
    covariance.subarray(i * names.length, i * names.length + i + 1).join("\t"),
  );
  return joinLines([String(rows), names.map(spell).join("\t"), ...triangle]);
}
