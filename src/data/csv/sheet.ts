import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { counted, quote } from "../../core/wording.ts";
import { checkColumnCount } from "../table/limits.ts";
import { parseWrittenNumber } from "../table/number-text.ts";
import {
  cellText,
  type Grid,
  guessDelimiter,
  isBlankFrom,
  recordCount,
  recordTexts,
  splitRecords,
} from "./split.ts";

const LONGEST_PREAMBLE = 30;
const JUDGED_ROWS = 100;
/** Three words, or a sign that a title has and a column's name seldom does. */
const HEADING = /\S +\S+ +\S|[:#]|\d{4}/;
/** The unit separator, which no text holds. */
const NO_DELIMITER = "\x1f";

const isNumber = (text: string) => /^[-+]?[.,]?\d[\d.,:/-]*%?$/.test(text);
const isYear = (text: string) => /^(?:19|20)\d\d$/.test(text);

/** How many of a file's first records are titles or export details, given those records. */
function countPreamble(top: readonly string[][]): number {
  const filled = top.map((cells) => cells.filter((cell) => cell !== ""));
  const widest = Math.max(...filled.map(({ length }) => length));
  // A header may leave its first cell empty, above row names.
  const fullest = filled.findIndex(
    ({ length }, i) => length > 0 && length + Number(top[i][0] === "") >= widest,
  );
  if (fullest <= 0 || fullest + 1 >= top.length) return 0;
  const above = filled.slice(0, fullest);
  const isSetApart = filled[fullest - 1].length === 0 || above.every(({ length }) => length <= widest / 2);
  if (isSetApart && !filled[fullest].some(isNumber)) return fullest;
  // Under a plain title, the header may hold years or leave columns unnamed.
  const afterTitles = filled.findIndex(({ length }) => length > 1);
  return isNumber(filled[afterTitles][0]) || top[0][0] === "" ? 0 : afterTitles;
}

/** The header is the first record, unless titles or export details stand above a fuller one of names. */
function findHeader(grid: Grid): number {
  const count = recordCount(grid);
  let first = 0;
  while (first < count && isBlankFrom(grid, first, 0)) first++;
  if (first === count) throw new CausalError("malformed-data", "The file is empty.");
  checkColumnCount(grid.firstCells[first + 1] - grid.firstCells[first]);
  const cells = recordTexts(grid, first);
  const isFull = cells.length > 2 && !cells.slice(1).includes("");
  if (first + 1 === count || (isFull && !isBlankFrom(grid, first + 1, 0))) return first;
  const length = Math.min(count - first, LONGEST_PREAMBLE);
  return first + countPreamble(Array.from({ length }, (_, i) => recordTexts(grid, first + i)));
}

/** Whether a record reads as the names of the cells below it, as one more row like them, or as either. */
function judgeHeader(grid: Grid, header: number): "names" | "row" | "either" {
  const length = Math.min(recordCount(grid) - header - 1, JUDGED_ROWS);
  const rows = Array.from({ length }, (_, row) => recordTexts(grid, header + 1 + row));
  const verdicts = recordTexts(grid, header).map((name, position) => {
    const below = rows.flatMap((cells) => cells[position] || []);
    if (below.includes(name)) return "row";
    const standsOut =
      name === "" ||
      (!/\d/.test(name) && below.some((cell) => /\d/.test(cell))) ||
      (isYear(name) && !below.some(isYear));
    return standsOut || 2 * new Set(below).size < below.length ? "names" : "either";
  });
  const count = (verdict: string) => verdicts.filter((other) => other === verdict).length;
  if (count("names") === count("row")) return "either";
  return count("names") > count("row") ? "names" : "row";
}

/** Whether a lone cell right above the supposed header is itself the header, of cells such as "a;b". */
function isHeaderAbove(grid: Grid, header: number): boolean {
  if (header !== 1 || grid.firstCells[1] > 1 || isBlankFrom(grid, 0, 0)) return false;
  const verdict = judgeHeader(grid, header);
  if (verdict !== "either" || HEADING.test(cellText(grid, 0))) return verdict === "row";
  throw new CausalError(
    "ambiguous-data",
    `${quote(cellText(grid, 0))} in line 1 may be a title, or the name of the file's only column. Set the option headerLine to 2 or 1.`,
  );
}

/** Cuts the text into cells, and finds the record that names them. */
function findLayout(text: string, given: string | undefined, headerLine: number | undefined) {
  const delimiter = given ?? guessDelimiter(text);
  const grid = splitRecords(text, delimiter);
  let header = headerLine === undefined ? findHeader(grid) : headerLine - 1;
  if (given !== undefined) return { delimiter, grid, header };
  const isAbove = headerLine === undefined && isHeaderAbove(grid, header);
  if (isAbove) header = 0;
  const isOneColumn = grid.firstCells[header + 1] - grid.firstCells[header] === 1;
  // A comma in a cell should have been quoted, so it takes more evidence to read one as text.
  const isCutWrongly = isOneColumn && (delimiter !== "," || isAbove || headerLine !== undefined);
  if (!isCutWrongly) return { delimiter, grid, header };
  return { delimiter: NO_DELIMITER, grid: splitRecords(text, NO_DELIMITER), header };
}

/** A delimited file with its header found and its rows checked, but no cell read yet. */
export interface Sheet {
  readonly grid: Grid;
  readonly delimiter: string;
  /** False if no cell can hold a decimal comma. */
  readonly mayHaveCommas: boolean;
  /** They may repeat. */
  readonly headers: readonly string[];
  /** The record of each row. */
  readonly records: Int32Array;
  readonly notes: readonly Note[];
}

export interface SheetOptions {
  readonly delimiter?: string;
  readonly headerLine?: number;
  /** Whether a row may end early, its other cells being empty. */
  readonly allowShortRows?: boolean;
}

const UNIT = /^(?:[-%$€£]|\[\D*\]|\(\D*\))$/;
const TOTAL_LABEL = /^(?:(?:grand |overall )?(?:totals?|average|mean)|sum):?$/i;

/** Text without stray spaces, and with one spelling for each accented letter and for the space. */
export function tidyText(text: string): string {
  const trimmed = text.trim();
  return /[^ -~]/.test(trimmed) ? trimmed.normalize().replaceAll("\u00a0", " ") : trimmed;
}

/** The text of a file with "\n" for line ends and no byte-order mark. */
export function checkFileText(caller: string, text: unknown): string {
  if (typeof text !== "string") {
    const hint = 'Decode the file first, as with readFile(path, "utf8") or file.text().';
    throw new CausalError("invalid-option", `${caller} takes a file's text, got ${quote(text)}. ${hint}`);
  }
  if (/^(?:PK[^\w\s,;]{2}|\ufffd\ufffd|(?:.\0){2})/.test(text)) {
    const hint =
      "It may be a workbook, or UTF-16 read as UTF-8. Save it as UTF-8 text, or decode it rightly.";
    throw new CausalError("malformed-data", `The text is not that of a text file. ${hint}`);
  }
  const bare = text.startsWith("\ufeff") ? text.slice(1) : text;
  return bare.includes("\r") ? bare.replace(/\r\n?/g, "\n") : bare;
}

/** The records below the header that hold anything. */
function listRows(grid: Grid, header: number, fewest: number, most: number): Int32Array {
  const { firstCells } = grid;
  const records = new Int32Array(recordCount(grid));
  let rows = 0;
  for (let record = header + 1; record < records.length; record++) {
    if (isBlankFrom(grid, record, 0)) continue;
    const width = firstCells[record + 1] - firstCells[record];
    if (width < fewest || (width > most && !isBlankFrom(grid, record, most))) {
      throw new CausalError(
        "malformed-data",
        `Line ${record + 1}, which begins ${quote(cellText(grid, firstCells[record]))}, has ${counted(width, "cell")}, but the header in line ${header + 1} has ${most}. Quote cells that hold the delimiter, or set the option delimiter or headerLine.`,
      );
    }
    records[rows++] = record;
  }
  return records.subarray(0, rows);
}

/** The text in one row and column; empty where the row has ended. */
export function sheetCell(
  { grid, records }: Pick<Sheet, "grid" | "records">,
  row: number,
  position: number,
): string {
  const cell = grid.firstCells[records[row]] + position;
  return cell < grid.firstCells[records[row] + 1] ? cellText(grid, cell).trim() : "";
}

/** Whether the last row is labeled as a total or average, and a number in it is just that. */
function endsInTotals(grid: Grid, records: Int32Array): boolean {
  const rows = records.length - 1;
  const cells = rows < 2 ? [] : recordTexts(grid, records[rows]);
  if (!TOTAL_LABEL.test(cells.find((cell) => cell !== "") ?? "")) return false;
  return ([".", ","] as const).some((mark) =>
    cells.some((cell, position) => {
      const stated = parseWrittenNumber(cell, mark);
      if (Number.isNaN(stated)) return false;
      const values = Array.from({ length: rows }, (_, row) =>
        parseWrittenNumber(sheetCell({ grid, records }, row, position), mark),
      ).filter(Number.isFinite);
      const sum = values.reduce((total, value) => total + value, 0);
      const expected = /average|mean/i.test(cells.join()) ? sum / values.length : sum;
      const rounding = 0.5 / 10 ** (cell.split(mark)[1]?.replace(/\D/g, "").length ?? 0);
      return values.length > 1 && Math.abs(stated - expected) <= rounding + 1e-9 * Math.abs(expected);
    }),
  );
}

/** Whether the first row gives only units, such as "%" or "[s]", for the numbers below it. */
function startsWithUnits(grid: Grid, records: Int32Array): boolean {
  if (records.length < 2) return false;
  const isUnit = (cell: string, position: number) =>
    UNIT.test(cell) && isNumber(sheetCell({ grid, records }, 1, position));
  const cells = recordTexts(grid, records[0]);
  return cells.length > 1 && cells.every((cell, position) => cell === "" || isUnit(cell, position));
}

/** The rows without those of units and totals, each of which gets a note. */
function trimRows(grid: Grid, all: Int32Array, notes: Note[]): Int32Array {
  let records = all;
  if (startsWithUnits(grid, records)) {
    notes.push({
      code: "units-skipped",
      message: `Line ${records[0] + 1} holds only units, and was skipped.`,
    });
    records = records.subarray(1);
  }
  if (endsInTotals(grid, records)) {
    const message = `Line ${records[records.length - 1] + 1} sums up the other rows, and was skipped.`;
    notes.push({ code: "totals-skipped", message });
    records = records.subarray(0, -1);
  }
  return records;
}

/** Names each column, as `column3` where the header does not. Unnamed empty ones at the end are no columns. */
function nameColumns(grid: Grid, cells: readonly string[], records: Int32Array): string[] {
  let width = cells.length;
  const isUnused = (position: number) =>
    records.every((_, row) => sheetCell({ grid, records }, row, position) === "");
  while (cells[width - 1] === "" && isUnused(width - 1)) width--;
  return cells.slice(0, width).map((cell, position) => tidyText(cell) || `column${position + 1}`);
}

/** Takes text from `checkFileText`. */
export function openSheet(fileText: string, options: SheetOptions = {}): Sheet {
  const declared = /^"?sep=(.)"?\n/i.exec(fileText);
  const text = declared ? fileText.slice(declared[0].length - 1) : fileText;
  const { delimiter, grid, header } = findLayout(
    text,
    options.delimiter ?? declared?.[1],
    options.headerLine,
  );
  if (header >= recordCount(grid) || isBlankFrom(grid, header, 0)) {
    throw new CausalError(
      "invalid-option",
      `headerLine is ${header + 1}, but the file has nothing in that line.`,
    );
  }
  checkColumnCount(grid.firstCells[header + 1] - grid.firstCells[header]);
  const cells = recordTexts(grid, header);
  const fewest = options.allowShortRows ? 0 : cells.findLastIndex((cell) => cell !== "") + 1;
  const filled = listRows(grid, header, fewest, cells.length);
  if (filled.length === 0) throw new CausalError("malformed-data", "The file has a header but no rows.");
  const notes: Note[] = [];
  const hasTitle = grid.firstCells.subarray(0, header).some((_, record) => !isBlankFrom(grid, record, 0));
  if (hasTitle && options.headerLine === undefined) {
    const message = `The header is in line ${header + 1}; the lines above it were skipped.`;
    notes.push({ code: "title-skipped", message });
  }
  const records = trimRows(grid, filled, notes);
  const mayHaveCommas =
    delimiter === "," ? text.includes('"') && /"[^",\n]{0,40}\d,\d/.test(text) : text.includes(",");
  return { grid, delimiter, mayHaveCommas, headers: nameColumns(grid, cells, records), records, notes };
}
