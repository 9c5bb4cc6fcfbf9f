import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import { inferColumn, isIdName, isLabeling, refuseCell, typeLabels } from "./infer.ts";
import { codeOf, type Labels, labelsOf } from "./labels.ts";
import { parsePlainNumber } from "./number-text.ts";
import { formatIsoTime, readIsoTime, timeColumn } from "./time.ts";
import type { Column, Reading } from "./types.ts";

export type Cells = ArrayLike<unknown>;

/** What joins several skills in one cell, as in DataShop's files. */
export const LIST_SEPARATOR = "~~";

function isBlank(cell: unknown): boolean {
  return cell === null || cell === undefined || cell === "";
}

function finiteColumn(values: Float64Array, name: string): Column {
  for (let row = 0; row < values.length; row++) {
    if (Math.abs(values[row]) === Infinity) {
      refuseCell(name, `row ${row + 1}`, values[row], "which is no finite number. Correct it, or use null");
    }
  }
  return { type: "number", values };
}

/** All cells as numbers, if each is a number or blank. */
function collectNumbers(cells: Cells): Float64Array | undefined {
  const values = new Float64Array(cells.length);
  for (let row = 0; row < values.length; row++) {
    const cell = cells[row];
    if (typeof cell === "number") values[row] = cell;
    else if (isBlank(cell)) values[row] = Number.NaN;
    else if (typeof cell === "bigint" && Number.isSafeInteger(Number(cell))) values[row] = Number(cell);
    else return undefined;
  }
  return values;
}

/** Zeros and ones may stand among the booleans. */
function collectBooleans(cells: Cells): Column | undefined {
  const values = new Float64Array(cells.length);
  for (let row = 0; row < values.length; row++) {
    const cell = cells[row];
    if (typeof cell === "boolean" || cell === 0 || cell === 1) values[row] = Number(cell);
    else if (isBlank(cell)) values[row] = Number.NaN;
    else return undefined;
  }
  return { type: "boolean", values };
}

function collectNumberTexts(cells: Cells): Column | undefined {
  const values = new Float64Array(cells.length);
  for (let row = 0; row < values.length; row++) {
    const cell = cells[row];
    values[row] = typeof cell === "string" ? parsePlainNumber(cell, 0, cell.length) : Number.NaN;
    if (Number.isNaN(values[row]) && !isBlank(cell)) return undefined;
  }
  return { type: "number", values };
}

function collectTimes(cells: Cells): Column | undefined {
  const values = new Float64Array(cells.length);
  const wallClock = new Uint8Array(cells.length);
  for (let row = 0; row < values.length; row++) {
    const cell = cells[row];
    if (typeof cell === "string" && cell.length > 0) {
      if (!readIsoTime(cell, 0, cell.length, values, wallClock, row)) return undefined;
    } else if (cell instanceof Date) {
      values[row] = cell.getTime();
      if (Number.isNaN(values[row])) return undefined;
    } else if (isBlank(cell)) values[row] = Number.NaN;
    else return undefined;
  }
  return timeColumn(values, wallClock);
}

/** Any cell as text; a missing one is empty. */
function spellCell(cell: unknown, name: string, row: number): string {
  if (isBlank(cell) || Number.isNaN(cell)) return "";
  if (typeof cell !== "object" && typeof cell !== "function" && typeof cell !== "symbol") return String(cell);
  if (Array.isArray(cell) && !cell.some(Array.isArray)) {
    const items = cell.map((item) => spellCell(item, name, row));
    return items.filter((item) => item !== "").join(LIST_SEPARATOR);
  }
  // Unlike instanceof, this also knows the dates of another frame or worker.
  const isDate = Object.prototype.toString.call(cell) === "[object Date]";
  if (isDate && !Number.isNaN(Number(cell))) return formatIsoTime(Number(cell));
  const problem = "which is no number, text, boolean, valid Date or array of labels. Convert it first";
  return refuseCell(name, `row ${row + 1}`, cell, problem);
}

function encodeCells(cells: Cells, name: string): Labels {
  const codes = new Int32Array(cells.length);
  const dictionary = new Map<string, number>();
  let last = "";
  let code = -1;
  for (let row = 0; row < codes.length; row++) {
    const cell = cells[row];
    const text = typeof cell === "string" ? cell : spellCell(cell, name, row);
    // Logs come in runs of one student or skill, and a run needs one look-up.
    if (text !== last) code = text === "" ? -1 : codeOf(dictionary, text);
    last = text;
    codes[row] = code;
  }
  return { codes, levels: [...dictionary.keys()] };
}

/** The column that cells of one kind make, without going through their text. */
function collectAlike(cells: Cells, name: string, type?: Reading): Column | undefined {
  if (ArrayBuffer.isView(cells) && typeof cells[0] === "number") {
    const values = cells instanceof Float64Array ? cells : new Float64Array(cells as ArrayLike<number>);
    return finiteColumn(values, name);
  }
  let first = 0;
  while (first < cells.length && isBlank(cells[first])) first++;
  const sample = cells[first];
  if (typeof sample === "string" && isLabeling(type)) return undefined;
  if (typeof sample === "string" && !Number.isNaN(parsePlainNumber(sample, 0, sample.length))) {
    // An id that came as text stays text.
    return !type && isIdName(name) ? typeLabels(encodeCells(cells, name), name) : collectNumberTexts(cells);
  }
  if (!isBlank(sample) && (typeof sample === "string" || typeof sample === "object"))
    return collectTimes(cells);
  const values = collectNumbers(cells);
  return values ? finiteColumn(values, name) : collectBooleans(cells);
}

function inferCells(cells: Cells, name: string, type?: Reading): Column {
  return inferColumn({ ...encodeCells(cells, name), name, spelling: {} }, type);
}

/** A typed column in another type. */
export function convertColumn(column: Column, name: string, type?: Reading): Column {
  if (type === undefined || type === "ids" || type === column.type) return column;
  if (type === "category" || type === "text") {
    return typeLabels("codes" in column ? column : labelsOf(column), name, type);
  }
  if ("codes" in column) return inferColumn({ ...labelsOf(column), name, spelling: {} }, type);
  if (column.type === "boolean" && type === "number") return { type, values: column.values };
  if (column.values.every(Number.isNaN))
    return type === "time" ? timeColumn(column.values) : { type, values: column.values };
  const remedy = type === "time" ? "Pass ISO text or Dates, or keep the numbers and give a timeUnit." : "";
  throw new CausalError(
    "wrong-type",
    `Column ${quote(name)} holds ${column.type}s, not ${type}s. ${remedy}`.trim(),
  );
}

/** A caller's cells as a column of the declared type, or else of the type that they have. */
export function columnFromCells(cells: Cells, name: string, type?: Reading): Column {
  const alike = collectAlike(cells, name, type);
  if (alike) return convertColumn(alike, name, type);
  const column = inferCells(cells, name, type);
  // Words among real numbers are refused, or they would turn a quantity into a category.
  const isMixed =
    !type && "codes" in column && !isIdName(name) && Array.prototype.some.call(cells, Number.isFinite);
  if (isMixed) inferCells(cells, name, "number");
  return column;
}
