import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import {
  cellText,
  type Grid,
  guessDelimiter,
  isBlankFrom,
  recordCount,
  recordTexts,
  splitRecords,
} from "./csv-split.ts";
import { checkColumnCount } from "./limits.ts";

const LONGEST_PREAMBLE = 30;
const JUDGED_ROWS = 100;
/** Three words, or a sign that a title has and a column's name seldom does. */
const HEADING = /\S +\S+ +\S|[:#]|\d{4}/;
/** The unit separator, which no text holds. */
const NO_DELIMITER = "\x1f";

export const isNumber = (text: string) => /^[-+]?[.,]?\d[\d.,:/-]*%?$/.test(text);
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
export function findLayout(text: string, given: string | undefined, headerLine: number | undefined) {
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
