import { checkNumber, checkOptions } from "../core/options.ts";
import { convertColumn } from "../table/cells.ts";
import { parseCsv } from "../table/csv.ts";
import { checkFileText } from "../table/csv-sheet.ts";
import { labelsOf } from "../table/labels.ts";
import { checkHasRows } from "../table/missing.ts";
import { findName, openSource } from "../table/source.ts";
import { cellsOf, type TableOptions } from "../table/table.ts";
import { spellNumber } from "../table/to-csv.ts";
import type { Cell, Column, Data, Table } from "../table/types.ts";
import { createSpeller, joinLines, type NamingOptions, quoteWord } from "./words.ts";

export interface TetradDataOptions extends TableOptions {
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

/** Reads a Tetrad data file: delimited by tabs, commas or spaces, with `*` for missing and `//` comments. */
export function parseTetradData(text: string, options: TetradDataOptions = {}): Table {
  checkOptions("parseTetradData", options, ["columns", "types", "maxCategories"]);
  const { maxCategories = 0, ...tableOptions } = options;
  checkNumber("maxCategories", maxCategories, { atLeast: 0, whole: true });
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

function spellCell(cell: Cell): string {
  if (cell === null) return "*";
  return typeof cell === "number" ? spellNumber(cell) : quoteWord(String(cell));
}

/** Writes data as a tab-separated Tetrad data file, with `*` for missing. */
export function toTetradData(data: Data, options: NamingOptions = {}): string {
  const source = openSource(data);
  checkHasRows(source.rows);
  const names = source.names();
  const spell = createSpeller("toTetradData", options, names, quoteWord);
  const columns = names.map((name) => cellsOf(source.read(name)).map(spellCell));
  const rows = Array.from({ length: source.rows }, (_, row) => columns.map((cells) => cells[row]).join("\t"));
  return joinLines([names.map(spell).join("\t"), ...rows]);
}
