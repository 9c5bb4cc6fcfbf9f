// Text into records of cells, a block of lines at a time, and back. The only file that imports papaparse.

import Papa from "papaparse";
import { attempt, CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";

/** Characters. The cells of a block this small are discarded while that is still cheap for the garbage collector. */
const BLOCK_LENGTH = 32_768;

/** A file's text: whole, in pieces, or as a function that gives the pieces from the start at each call. */
export type FileText = string | Iterable<string> | (() => Iterable<string>);

/** Text in blocks of whole lines. It can be gone through many times, and need not be in memory. */
export type Blocks = Iterable<string>;

export function findBlock(blocks: Blocks, test: (block: string) => boolean): string | undefined {
  for (const block of blocks) if (test(block)) return block;
  return undefined;
}

function refuseNonText(caller: string, value: unknown, whole = value): never {
  const got = Object.is(value, whole) ? quote(value) : `${quote(whole)} that holds ${quote(value)}`;
  const hint = 'Decode the file first, as with readFile(path, "utf8") or file.text().';
  throw new CausalError("invalid-option", `${caller} takes a file's text, got ${got}. ${hint}`);
}

const unifyLineEnds = (text: string) => (text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text);

/** A workbook, Parquet, Arrow, SPSS, PDF or gzip file, UTF-16, or UTF-8 decoded as Windows-1252. */
const NO_TEXT = /^(?:PK[^\w\s,;]{2}|(?:PAR1|ARROW1)[^ -~\s]|\$FL[23]@|%PDF-|[^ -~]\ufffd|ï»¿|(?:.\0){2})/;

/**
 * A wrong decoding turns every letter beyond ASCII into U+FFFD, and so makes one label of several.
 * Among letters that came through, a few such marks were in the file already.
 */
function checkDecoding(blocks: Blocks): void {
  const garbled = findBlock(blocks, (block) => block.includes("\ufffd"));
  if (garbled === undefined) return;
  let excess = 0;
  for (const block of blocks)
    excess += (block.match(/\ufffd/g)?.length ?? 0) - (block.match(/[\u00a0-\ufffc]/g)?.length ?? 0);
  if (excess <= 0) return;
  const at = garbled.indexOf("\ufffd");
  throw new CausalError(
    "malformed-data",
    `The text has characters that were lost in decoding, as in ${quote(garbled.slice(Math.max(0, at - 10), at + 10))}, so the file is not UTF-8. Save it as UTF-8, or decode it in its own encoding, such as windows-1252.`,
  );
}

function checkStart(text: string): string {
  if (NO_TEXT.test(text)) {
    const hint =
      "It may be a workbook, a Parquet file, or text in another encoding such as UTF-16. Save it as UTF-8 text, or decode it rightly.";
    throw new CausalError("malformed-data", `The text is not that of a text file. ${hint}`);
  }
  return unifyLineEnds(text.startsWith("\ufeff") ? text.slice(1) : text);
}

/** The text of a file with "\n" for line ends and no byte-order mark. */
export function checkFileText(caller: string, text: unknown): string {
  if (typeof text !== "string") refuseNonText(caller, text);
  const checked = checkStart(text);
  checkDecoding([checked]);
  return checked;
}

/** The blocks are the same wherever the pieces break. */
function* cutBlocks(caller: string, text: string | Iterable<string>): Generator<string> {
  const pieces = typeof text === "string" ? [text] : text;
  if (typeof pieces?.[Symbol.iterator] !== "function") refuseNonText(caller, text);
  let count = 0;
  const tidy = (block: string) => (count++ > 0 ? unifyLineEnds(block) : checkStart(block));
  // A "\r" at the very end may be the first half of "\r\n".
  const lineEnd = /\n|\r(?=[^\n])/g;
  let rest = "";
  for (const piece of pieces) {
    if (typeof piece !== "string") refuseNonText(caller, ArrayBuffer.isView(text) ? text : piece, text);
    rest += piece;
    if (rest.length <= BLOCK_LENGTH || !/[\r\n]/.test(piece)) continue;
    for (lineEnd.lastIndex = BLOCK_LENGTH; lineEnd.test(rest); lineEnd.lastIndex = BLOCK_LENGTH) {
      yield tidy(rest.slice(0, lineEnd.lastIndex));
      rest = rest.slice(lineEnd.lastIndex);
    }
  }
  if (rest !== "" || count === 0) yield tidy(rest.endsWith("\n") ? rest : `${rest}\n`);
}

/** Blocks that are read anew at each pass. A source that changes, or that goes on where it stopped, is refused. */
function rereadBlocks(caller: string, open: () => Iterable<string>): Blocks {
  const lengths: number[] = [];
  let total: number | undefined;
  const refuse = () => {
    const remedy = "Read a copy that nothing writes to, from its start at each call.";
    throw new CausalError("malformed-data", `The text changed while ${caller} was reading it. ${remedy}`);
  };
  return {
    *[Symbol.iterator]() {
      let index = 0;
      for (const block of cutBlocks(caller, open())) {
        lengths[index] ??= block.length;
        if (lengths[index++] !== block.length) refuse();
        yield block;
      }
      total ??= index;
      if (index !== total) refuse();
    },
  };
}

/** Characters, which take a few hundredths of a second to read. */
const LENGTH_PER_REPORT = 1 << 19;

/**
 * The same blocks, which report the characters read in each long pass through them. Until the end of a text in pieces
 * has been seen, its total is what has been read so far.
 */
function watchPasses(progress: ProgressOptions, length = 0): (blocks: Blocks) => Blocks {
  let passes = 0;
  let total = length;
  reportProgress(progress, "pass 1", 0, total);
  return (blocks) => ({
    *[Symbol.iterator]() {
      let [done, due] = [0, LENGTH_PER_REPORT];
      let stage: string | undefined;
      for (const block of blocks) {
        yield block;
        done += block.length;
        total = Math.max(total, done);
        if (done < due) continue;
        stage ??= `pass ${++passes}`;
        reportProgress(progress, stage, done, total);
        due = done + LENGTH_PER_REPORT;
      }
    },
  });
}

/** As `checkFileText`, in blocks. Every pass through them reports its progress, and stops if it is aborted. */
export function readBlocks(caller: string, text: FileText, progress: ProgressOptions = {}): Blocks {
  const watch = watchPasses(progress, typeof text === "string" ? text.length : 0);
  const blocks = watch(
    typeof text === "function" ? rereadBlocks(caller, text) : [...watch(cutBlocks(caller, text))],
  );
  checkDecoding(blocks);
  return blocks;
}

/** Each call goes through a file's records anew, in batches. */
export type Records = () => Iterable<string[][]>;

/** The whole records at the start of `text`. papaparse's fast mode takes quotes for text, and is in fact slower. */
function parseBlock(text: string, delimiter: string, ignoresQuotes: boolean): Papa.ParseResult<string[]> {
  const fastMode = ignoresQuotes && text.includes('"');
  return new Papa.Parser({ delimiter, newline: "\n", fastMode }).parse(text, 0, true);
}

/** papaparse takes a quote after a space for part of the text. */
function dropSpacesBeforeQuotes(text: string, delimiter: string): string {
  if (!text.includes('"') || !text.includes(' "')) return text;
  const escaped = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(new RegExp(`(^|[${escaped}\\n]) *((?:"[^"]*(?:"|$))+)`, "g"), "$1$2");
}

function refuseQuote(record: number): never {
  throw new CausalError(
    "malformed-data",
    `A quote in line ${record + 1} is not closed at the end of its cell. Close it, and double each quote inside a cell.`,
  );
}

function* splitQuoted(blocks: Blocks, delimiter: string): Generator<string[][]> {
  let records = 0;
  let rest = "";
  let carried = 0;
  const split = () => {
    const text = dropSpacesBeforeQuotes(rest, delimiter);
    const { data, errors, meta } = parseBlock(text, delimiter, false);
    if (errors.length > 0) refuseQuote(records + (errors[0].row ?? 0));
    records += data.length;
    rest = text.slice(meta.cursor);
    carried = rest.length;
    return data;
  };
  for (const block of blocks) {
    rest += block;
    // A cell that spans many blocks is tried again only once it has doubled, so the work stays linear.
    if (rest.length >= 2 * carried) yield split();
  }
  if (rest.length > carried) yield split();
  if (rest !== "") refuseQuote(records);
}

function* splitAtTabs(blocks: Blocks): Generator<string[][]> {
  for (const block of blocks) yield parseBlock(block, "\t", true).data;
}

/** The number of records, and whether all but the empty ones have one number of cells. */
function measureShape(batches: Iterable<string[][]>): { records: number; isRectangular: boolean } {
  const widths = new Set<number>();
  let records = 0;
  for (const batch of batches) {
    records += batch.length;
    for (const cells of batch) if (cells.length > 1 || cells[0] !== "") widths.add(cells.length);
  }
  return { records, isRectangular: widths.size === 1 };
}

/** Whether tab-separated text has quoted cells that hold tabs or line ends, and not stray quotes. */
function quotesAcrossTabs(blocks: Blocks): boolean {
  const openQuote = /(?:^|\t)"[^"\t\n]*(?:""[^"\t\n]*)*(?:\t|$)/m;
  if (!findBlock(blocks, (block) => block.includes('"') && openQuote.test(block))) return false;
  const shapes = attempt(() => [splitQuoted(blocks, "\t"), splitAtTabs(blocks)].map(measureShape));
  if (shapes instanceof CausalError) return false;
  const [quoted, literal] = shapes;
  // Where both make a table, one quoted line break is likelier than two stray quotes in a row.
  return (quoted.records + 1 >= literal.records && quoted.isRectangular) || !literal.isRectangular;
}

/** Most tab-separated exports never quote, so there a cell may begin with a quote that is part of its text. */
export function splitRecords(blocks: Blocks, delimiter: string): Records {
  if (delimiter !== "\t" || quotesAcrossTabs(blocks)) return () => splitQuoted(blocks, delimiter);
  const wholeCell = /(?<=^|\t) *"([^"\t\n]*(?:""[^"\t\n]*)*)"(?=\t|$)/gm;
  const unquote = (block: string) =>
    block.includes('"')
      ? block.replace(wholeCell, (_, inside: string) => inside.replaceAll('""', '"'))
      : block;
  return function* () {
    for (const block of blocks) yield* splitAtTabs([unquote(block)]);
  };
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
export function guessDelimiter(blocks: Blocks): string {
  const start: string[] = [];
  for (const block of blocks) if (start.push(block) === 8) break;
  const text = start.join("");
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
