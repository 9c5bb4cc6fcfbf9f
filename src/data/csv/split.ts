import Papa from "papaparse";
import { CausalError } from "../../core/error.ts";

/** Records cut into cells, with no string made for any: cell `i` runs from `starts[i]` to `starts[i + 1] - 1`. */
export interface Grid {
  readonly text: string;
  readonly starts: Int32Array;
  /** Each record's first cell, and then the number of cells. */
  readonly firstCells: Int32Array;
}

export const recordCount = ({ firstCells }: Grid): number => firstCells.length - 1;

export function cellText({ text, starts }: Grid, cell: number): string {
  return text.slice(starts[cell], starts[cell + 1] - 1);
}

/** A record's cells, trimmed. */
export function recordTexts(grid: Grid, record: number): string[] {
  const first = grid.firstCells[record];
  return Array.from({ length: grid.firstCells[record + 1] - first }, (_, i) =>
    cellText(grid, first + i).trim(),
  );
}

/** Whether a record has nothing but spaces from one of its cells on. */
export function isBlankFrom(grid: Grid, record: number, position: number): boolean {
  for (let cell = grid.firstCells[record] + position; cell < grid.firstCells[record + 1]; cell++) {
    if (grid.starts[cell + 1] - grid.starts[cell] === 1) continue;
    const code = grid.text.charCodeAt(grid.starts[cell]);
    if ((code > 32 && code < 127) || cellText(grid, cell).trim() !== "") return false;
  }
  return true;
}

function doubled(array: Int32Array, atLeast = 0): Int32Array {
  const larger = new Int32Array(Math.max(atLeast, 2 * array.length));
  larger.set(array);
  return larger;
}

/** Cuts at every delimiter and line end. Where no cell is quoted, that is all there is to it. */
function splitLiterally(text: string, delimiter: string): Grid {
  const separator = delimiter.charCodeAt(0);
  let starts: Int32Array = new Int32Array(16 + (text.length >> 3));
  let firstCells: Int32Array = new Int32Array(16 + (text.length >> 6));
  let cells = 0;
  let records = 0;
  for (let start = 0; start < text.length; ) {
    const lineEnd = text.indexOf("\n", start);
    const end = lineEnd < 0 ? text.length : lineEnd;
    const needed = cells + end - start + 2;
    if (needed > starts.length) starts = doubled(starts, needed);
    if (records + 2 > firstCells.length) firstCells = doubled(firstCells);
    cells = splitLine(text, start, end, separator, starts, cells);
    firstCells[++records] = cells;
    start = end + 1;
  }
  return { text, starts, firstCells: firstCells.subarray(0, records + 1) };
}

function splitLine(
  text: string,
  start: number,
  end: number,
  separator: number,
  starts: Int32Array,
  before: number,
): number {
  let cells = before;
  for (let at = start; at < end; at++) if (text.charCodeAt(at) === separator) starts[++cells] = at + 1;
  starts[++cells] = end + 1;
  return cells;
}

/** papaparse takes a quote after a space for part of the text. */
function dropSpacesBeforeQuotes(text: string, delimiter: string): string {
  if (!text.includes(`${delimiter} "`) && !text.includes(`${delimiter}  `)) return text;
  const escaped = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(new RegExp(`(^|[${escaped}\\n]) *((?:"[^"]*")+)`, "g"), "$1$2");
}

function splitQuoted(text: string, delimiter: string): Grid | { readonly badLine: number } {
  let badLine = 0;
  const lines: string[] = [];
  const firstCells = [0];
  let starts: Int32Array = new Int32Array(16 + (text.length >> 3));
  let cells = 0;
  Papa.parse<string[]>(dropSpacesBeforeQuotes(text, delimiter), {
    delimiter,
    newline: "\n",
    step({ data, errors }, parser) {
      if (errors.length > 0) {
        badLine = firstCells.length;
        parser.abort();
      }
      if (cells + data.length >= starts.length) starts = doubled(starts, cells + data.length + 1);
      for (const cell of data) {
        starts[cells + 1] = starts[cells] + cell.length + 1;
        cells++;
      }
      firstCells.push(cells);
      lines.push(data.join("\n"));
    },
  });
  if (badLine > 0) return { badLine };
  return { text: lines.join("\n"), starts, firstCells: Int32Array.from(firstCells) };
}

/** Whether all lines but the empty ones have one number of cells. */
function isRectangular({ starts, firstCells }: Grid): boolean {
  const widths = new Set<number>();
  for (let record = 1; record < firstCells.length; record++) {
    const [first, end] = [firstCells[record - 1], firstCells[record]];
    if (starts[end] - starts[first] > 1) widths.add(end - first);
  }
  return widths.size === 1;
}

/** Whether a line of tab-separated text ends inside a quoted cell, or a cell holds a tab. */
function hasOpenQuote(text: string): boolean {
  return /(?:^|\t)"[^"\t\n]*(?:""[^"\t\n]*)*(?:\t|$)/m.test(text);
}

/** Tab-separated text with its quotes obeyed, unless taking them for text explains it better. */
function splitAcrossQuotes(text: string): Grid | undefined {
  const quoted = splitQuoted(text, "\t");
  if (!("text" in quoted)) return undefined;
  const literal = splitLiterally(text, "\t");
  const keepsEveryLine = recordCount(quoted) >= recordCount(literal) && isRectangular(quoted);
  return keepsEveryLine || !isRectangular(literal) ? quoted : undefined;
}

/** Most tab-separated exports never quote, so a cell may begin with a quote that is part of its text. */
function splitTabbed(text: string): Grid {
  const quoted = hasOpenQuote(text) ? splitAcrossQuotes(text) : undefined;
  if (quoted) return quoted;
  const wholeCell = /(?<=^|\t) *"([^"\t\n]*(?:""[^"\t\n]*)*)"(?=\t|$)/gm;
  const unquoted = text.replace(wholeCell, (_, inside: string) => inside.replaceAll('""', '"'));
  return splitLiterally(unquoted, "\t");
}

/** Cuts text whose lines end in "\n". */
export function splitRecords(text: string, delimiter: string): Grid {
  if (!text.includes('"')) return splitLiterally(text, delimiter);
  const split = delimiter === "\t" ? splitTabbed(text) : splitQuoted(text, delimiter);
  if ("text" in split) return split;
  throw new CausalError(
    "malformed-data",
    `A quote in line ${split.badLine} is not closed at the end of its cell. Close it, and double each quote inside a cell.`,
  );
}

/** How many lines share their most common width, if that is more than one cell. */
function countAgreeing(lines: readonly string[], delimiter: string): number {
  const widths = lines.map((line) => line.split(delimiter).length);
  const counts = new Map<number, number>();
  for (const width of widths) counts.set(width, (counts.get(width) ?? 0) + 1);
  const singles = counts.get(1) ?? 0;
  counts.delete(1);
  const agreeing = Math.max(0, ...counts.values());
  return widths[0] > 1 || agreeing >= singles ? agreeing : 0;
}

/** The delimiter that cuts most of the first records alike. Ties go against the comma, which numbers hold too.
 * papaparse's own guess goes by the average width, which a title or decimal commas mislead. */
export function guessDelimiter(text: string): string {
  let end = 0;
  for (let line = 0; line < 50 && end < text.length && (line < 8 || end < 20_000); line++) {
    end = text.indexOf("\n", end) + 1 || text.length;
  }
  const unquoted = text.slice(0, end).replace(/(^|[\t;,|\n]) *(?:"[^"]*(?:"|$))+/g, "$1quoted");
  const lines = unquoted.split("\n").filter((line) => line.trim() !== "");
  const candidates = ["\t", ";", ",", "|"];
  const scores = candidates.map((delimiter) => countAgreeing(lines, delimiter));
  const best = Math.max(1, ...scores);
  return candidates[scores.indexOf(best)] ?? ",";
}

/** Records as text. A cell that holds any usual delimiter is quoted, so that no locale splits it. */
export function joinRecords(records: string[][], delimiter: string): string {
  return `${Papa.unparse(records, { delimiter, newline: "\n", quotes: (cell: string) => /[\t;|]|,(?!\d)/.test(cell) })}\n`;
}
