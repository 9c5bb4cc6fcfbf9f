// The layout of a delimited file: its delimiter, its header, and which lines are rows.

import { attempt, CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { counted, quote } from "../../core/wording.ts";
import { checkColumnCount } from "../table/limits.ts";
import { findExtraRows, HEADING, isNumber, type Row } from "./extra-rows.ts";
import { type Blocks, findBlock, guessDelimiter, type Records, splitRecords } from "./split.ts";

/** Records with their cells trimmed. */
type Head = readonly string[][];

const LONGEST_PREAMBLE = 30;
const JUDGED_ROWS = 100;
/** The unit separator, which no text holds. */
const NO_DELIMITER = "\x1f";

const isYear = (text: string) => /^(?:19|20)\d\d$/.test(text);

const trimCells = (cells: readonly string[]) => cells.map((cell) => cell.trim());

/** Whether a record has nothing but spaces from one of its cells on. */
function isBlank(cells: readonly string[], from = 0): boolean {
  for (let position = from; position < cells.length; position++)
    if (cells[position].trim() !== "") return false;
  return true;
}

/** The records up to `headerLine` or else the first filled one, and enough more to judge a header by. */
function readHead(records: Records, headerLine = 0): Head {
  const head: string[][] = [];
  let end = Infinity;
  for (const batch of records()) {
    for (const cells of batch) {
      head.push(trimCells(cells));
      if (end === Infinity && !isBlank(cells)) end = Math.max(head.length + JUDGED_ROWS + 1, headerLine);
      if (head.length >= end) return head;
    }
  }
  return head;
}

/** How many of a file's first records are titles or export details, given those records. */
function countPreamble(top: Head): number {
  const filled = top.map((cells) => cells.filter((cell) => cell !== ""));
  const widest = Math.max(...filled.map(({ length }) => length));
  // A header may leave its first cell empty, above row names.
  const fullest = filled.findIndex(
    ({ length }, i) => length > 0 && length + Number(top[i][0] === "") >= widest,
  );
  if (fullest <= 0) return 0;
  const above = filled.slice(0, fullest);
  const isSetApart = filled[fullest - 1].length === 0 || above.every(({ length }) => length <= widest / 2);
  if (isSetApart && fullest + 1 < top.length && !filled[fullest].some(isNumber)) return fullest;
  // Under a plain title, the header may hold years or leave columns unnamed.
  const afterTitles = filled.findIndex(({ length }) => length > 1);
  if (afterTitles + 1 >= top.length) return 0;
  return isNumber(filled[afterTitles][0]) || top[0][0] === "" ? 0 : afterTitles;
}

/** The header is the first record, unless titles or export details stand above a fuller one of names. */
function findHeader(head: Head): number {
  const first = head.findIndex((cells) => !isBlank(cells));
  if (first < 0) throw new CausalError("malformed-data", "The file is empty.");
  const cells = head[first];
  checkColumnCount(cells.length);
  const isFull = cells.length > 2 && !cells.slice(1).includes("");
  if (first + 1 === head.length || (isFull && !isBlank(head[first + 1]))) return first;
  return first + countPreamble(head.slice(first, first + LONGEST_PREAMBLE));
}

/** Whether a record reads as the names of the cells below it, as one more row like them, or as either. */
function judgeHeader([header, ...rows]: Head): "names" | "row" | "either" {
  const verdicts = header.map((name, position) => {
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
function isHeaderAbove(head: Head, header: number): boolean {
  if (header !== 1 || head[0].length > 1 || isBlank(head[0])) return false;
  const verdict = judgeHeader(head.slice(1));
  if (verdict !== "either" || HEADING.test(head[0][0])) return verdict === "row";
  throw new CausalError(
    "ambiguous-data",
    `${quote(head[0][0])} in line 1 may be a title, or the name of the file's only column. Set the option headerLine to 2 or 1.`,
  );
}

/** Chooses the delimiter, and finds the record that names the columns. */
function findLayout(blocks: Blocks, given: string | undefined, headerLine: number | undefined) {
  const splitAt = (delimiter: string) => {
    const records = splitRecords(blocks, delimiter);
    return { delimiter, records, head: readHead(records, headerLine) };
  };
  const split = splitAt(given ?? guessDelimiter(blocks));
  let header = headerLine === undefined ? findHeader(split.head) : headerLine - 1;
  if (given !== undefined) return { ...split, header };
  const isAbove = headerLine === undefined && isHeaderAbove(split.head, header);
  if (isAbove) header = 0;
  const isOneColumn = split.head[header]?.length === 1;
  // A comma in a cell should have been quoted, so it takes more evidence to read one as text.
  const isCutWrongly = isOneColumn && (split.delimiter !== "," || isAbove || headerLine !== undefined);
  return { ...(isCutWrongly ? splitAt(NO_DELIMITER) : split), header };
}

/** Some consecutive rows, each of which may end early, and the line of each. */
export interface Batch {
  readonly rows: readonly string[][];
  readonly lines: readonly number[];
}

/** The header's line and width, and the lines below it that are no rows. */
interface Body {
  readonly records: Records;
  readonly headerLine: number;
  readonly fewestCells: number;
  readonly mostCells: number;
  readonly skipped: ReadonlySet<number>;
}

/** The records of the body that hold anything. It refuses those of a wrong width. */
function* listBatches({ records, headerLine, fewestCells, mostCells, skipped }: Body): Generator<Batch> {
  let line = 0;
  for (const batch of records()) {
    const rows: string[][] = [];
    const lines: number[] = [];
    for (const cells of batch) {
      if (++line <= headerLine || (skipped.size > 0 && skipped.has(line)) || isBlank(cells)) continue;
      if (cells.length < fewestCells || !isBlank(cells, mostCells)) {
        throw new CausalError(
          "malformed-data",
          `Line ${line}, which begins ${quote(cells[0])}, has ${counted(cells.length, "cell")}, but the header in line ${headerLine} has ${mostCells}. Quote cells that hold the delimiter, or set the option delimiter or headerLine.`,
        );
      }
      rows.push(cells);
      lines.push(line);
    }
    yield { rows, lines };
  }
}

/** Rows one by one, trimmed, for the few questions that need no speed. */
function* listRows(body: Body, from = 0, to = Infinity): Generator<Row> {
  let row = 0;
  for (const { rows, lines } of listBatches(body)) {
    for (const [index, cells] of rows.entries()) {
      if (row >= from) yield { cells: trimCells(cells), line: lines[index] };
      if (++row >= to) return;
    }
  }
}

/** The last rows. The end of the text can be split alone, unless it begins inside a quoted cell. */
function readBottom(body: Body, lastBlocks: readonly string[], delimiter: string): (readonly string[])[] {
  const end =
    lastBlocks.length > 2 && attempt(() => [...splitRecords(lastBlocks.slice(-2), delimiter)()].flat());
  if (Array.isArray(end) && end.length > JUDGED_ROWS / 4) {
    return end
      .slice(1)
      .filter((cells) => !isBlank(cells))
      .slice(-JUDGED_ROWS)
      .map(trimCells);
  }
  let bottom: string[][] = [];
  for (const { rows } of listBatches(body)) bottom = bottom.concat(rows).slice(-JUDGED_ROWS);
  return bottom.map(trimCells);
}

/** The lines that `skipRows` names. */
function listSkipped(body: Body, skipRows: number | readonly number[]): number[] {
  if (typeof skipRows === "number")
    return skipRows > 0 ? Array.from(listRows(body, 0, skipRows), ({ line }) => line) : [];
  const unmet = new Set(skipRows);
  for (const { lines } of unmet.size > 0 ? listBatches(body) : [])
    for (const line of lines) unmet.delete(line);
  if (unmet.size === 0) return [...skipRows];
  const message = `skipRows lists line ${[...unmet][0]}, which is no row below the header. Count the file's lines from 1.`;
  throw new CausalError("invalid-option", message);
}

/** The lines below the header that are no data. Those that the caller did not name get a note. */
function findSkipped(
  whole: Body,
  header: readonly string[],
  text: { readonly lastBlocks: readonly string[]; readonly delimiter: string },
  skipRows: SheetOptions["skipRows"],
): { skipped: Set<number>; notes: Note[] } {
  // A row that is no data may have any width.
  const loose = { ...whole, fewestCells: 1 };
  const named = listSkipped({ ...loose, mostCells: Infinity }, skipRows ?? 0);
  const body = { ...loose, skipped: new Set(named) };
  const top = [...listRows(body, 0, JUDGED_ROWS)];
  if (top.length === 0) throw new CausalError("malformed-data", "The file has a header but no rows.");
  if (Array.isArray(skipRows)) return { skipped: body.skipped, notes: [] };
  const bottom = readBottom(body, text.lastBlocks, text.delimiter);
  const extra = findExtraRows({ header, top, bottom, all: () => listRows(body) }, skipRows === undefined);
  return { skipped: new Set([...named, ...extra.keys()]), notes: [...extra.values()] };
}

/** Text without stray spaces, and with one spelling for each accented letter and for the space. */
export function tidyText(text: string): string {
  const trimmed = text.trim();
  if (!/[^ -~]/.test(trimmed)) return trimmed;
  // East Asian keyboards type numbers and dates in full width.
  const form = /^[\uff05\uff0b-\uff1a\d.,]+$/.test(trimmed) ? "NFKC" : "NFC";
  return trimmed.normalize(form).replaceAll("\u00a0", " ");
}

/** Names each column, as `column3` where the header does not. Unnamed empty ones at the end are no columns. */
function nameColumns(header: readonly string[], body: Body): string[] {
  let width = header.findLastIndex((cell) => cell !== "") + 1;
  for (const { rows } of width < header.length ? listBatches(body) : []) {
    for (const cells of rows) while (!isBlank(cells, width)) width++;
  }
  return header.slice(0, width).map((cell, position) => tidyText(cell) || `column${position + 1}`);
}

/** The size of the text, and its last three blocks. */
function measureText(blocks: Blocks) {
  let [lines, characters] = [0, 0];
  const lastBlocks: string[] = [];
  for (const block of blocks) {
    for (let at = block.indexOf("\n"); at >= 0; at = block.indexOf("\n", at + 1)) lines++;
    characters += block.length;
    if (lastBlocks.push(block) > 3) lastBlocks.shift();
  }
  return { lines, characters, lastBlocks };
}

/** The text without its first characters, which lie in its first block. */
const dropStart = (blocks: Blocks, length: number): Blocks => ({
  *[Symbol.iterator]() {
    let index = 0;
    for (const block of blocks) yield index++ > 0 ? block : block.slice(length);
  },
});

/** A delimited file with its header found. It cuts the text into cells at each pass. */
export interface Sheet {
  readonly delimiter: string;
  /** They may repeat. */
  readonly headers: readonly string[];
  /** There are no more rows than this. */
  readonly mostRows: number;
  readonly notes: readonly Note[];
  /** One pass through the rows. */
  batches(): Iterable<Batch>;
  /** The trimmed cells of the first rows. */
  firstRows(count: number): (readonly string[])[];
  /** For messages: it takes a pass. */
  lineOf(row: number): number;
  /** False if no cell can hold a decimal comma. */
  mayHaveCommas(): boolean;
}

export interface SheetOptions {
  readonly delimiter?: string;
  readonly headerLine?: number;
  /** How many rows under the header are no data, or all the lines that are none. */
  readonly skipRows?: number | readonly number[];
  /** Whether a row may end early, its other cells being empty. */
  readonly allowShortRows?: boolean;
}

/** Takes text from `readBlocks`. */
export function openSheet(text: Blocks, options: SheetOptions = {}): Sheet {
  const [firstBlock] = text;
  const declared = /^"?sep=(.)"?\n/i.exec(firstBlock);
  const blocks = declared ? dropStart(text, declared[0].length - 1) : text;
  const { delimiter, records, head, header } = findLayout(
    blocks,
    options.delimiter ?? declared?.[1],
    options.headerLine,
  );
  const [cells, headerLine] = [head[header] ?? [], header + 1];
  if (isBlank(cells)) {
    throw new CausalError(
      "invalid-option",
      `headerLine is ${headerLine}, but the file has nothing in that line.`,
    );
  }
  checkColumnCount(cells.length);
  const notes: Note[] = [];
  if (options.headerLine === undefined && head.slice(0, header).some((above) => !isBlank(above))) {
    const message = `The header is in line ${headerLine}; the lines above it were skipped.`;
    notes.push({ code: "title-skipped", message });
  }
  const fewestCells = options.allowShortRows ? 1 : cells.findLastIndex((cell) => cell !== "") + 1;
  const whole = { records, headerLine, fewestCells, mostCells: cells.length, skipped: new Set<number>() };
  const { lines, characters, lastBlocks } = measureText(blocks);
  const extra = findSkipped(whole, cells, { lastBlocks, delimiter }, options.skipRows);
  notes.push(...extra.notes);
  const body = { ...whole, skipped: extra.skipped };
  const hasCommas = (block: string) =>
    delimiter === "," ? block.includes('"') && /"[^",\n]{0,40}\d,\d/.test(block) : block.includes(",");
  return {
    delimiter,
    headers: nameColumns(cells, body),
    mostRows: Math.min(lines, Math.ceil(characters / fewestCells)),
    notes,
    batches: () => listBatches(body),
    firstRows: (count) => Array.from(listRows(body, 0, count), (row) => row.cells),
    lineOf: (row) => [...listRows(body, row, row + 1)][0].line,
    mayHaveCommas: () => findBlock(blocks, hasCommas) !== undefined,
  };
}
