// Infers a column's type from its cells, and converts between types.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { formatIsoTime, readIsoTime, timeColumn } from "../time/iso.ts";
import { codeOf, countLevels, expandLevels, type Labels, labelsOf, relabel } from "./labels.ts";
import { checkLimit, MAX_LEVELS } from "./limits.ts";
import {
  type DecimalMark,
  isCode,
  MISSING_MARK,
  paddedPlaces,
  parsePlainNumber,
  parseWrittenNumber,
} from "./number-text.ts";
import { describeCell, inspectNumbers } from "./suspects.ts";
import type { Column, LabelColumn, NumberColumn, TargetType } from "./types.ts";

/** A column's distinct cells, trimmed, and empty where they are missing. */
type Texts = readonly string[];

/** How one source of cells writes what ISO times and plain numbers do not cover. */
export interface Spelling {
  /** Whether a label, such as "NA", stands for a missing cell. */
  readonly isMissingLabel?: (text: string) => boolean;
  readonly decimal?: DecimalMark;
  /** Without `decimal`, the mark of a column whose cells, such as this one, fit both. */
  readonly settleDecimal?: (cell: string) => DecimalMark | undefined;
  /** What 25% is worth, given 25. */
  readonly fromPercent?: (points: number) => number;
  /** Rewrites dates as ISO text, leaving alone what is no date. It calls `onText` as it goes. */
  readonly toIsoTimes?: (texts: Texts, name: string, onText?: () => void) => Texts;
  /** Where a row is, for messages. */
  readonly locate?: (row: number) => string;
}

/** A column as its distinct texts, before its type is known. */
interface UntypedColumn extends Labels {
  readonly name: string;
  readonly spelling: Spelling;
}

const ISO_SHAPE = /^\d{4}-\d\d-\d\d(?:$|[T ]\d)/i;

/**
 * Whether a name such as `student`, `user_id` or `itemId` suggests ids. That never makes labels of cells that are
 * all numbers or dates: it only excuses words among them, and has their text handed back to the user.
 */
export function isIdName(name: string): boolean {
  return (
    /^(?:student|learner|user|item|skill|problem|step)$|(?:^|[\s_.-])id$/i.test(name) ||
    /[a-z]I[dD]$/.test(name)
  );
}

export function refuseCell(name: string, place: string, cell: unknown, problem: string): never {
  throw new CausalError("invalid-value", describeCell(name, place, cell, problem));
}

function refuseLevel(untyped: UntypedColumn, code: number, expected: string): never {
  const { name, codes, levels, spelling } = untyped;
  const row = codes.indexOf(code);
  const problem = `which is no ${expected}. Correct it, leave it empty, or read the column as labels with types: { ${quote(name)}: "category" }`;
  refuseCell(name, spelling.locate?.(row) ?? `row ${row + 1}`, levels[code], problem);
}

/** The levels, other than missing ones, that got no value. */
function findUnparsed(texts: Texts, values: ArrayLike<number>): number[] {
  const unparsed: number[] = [];
  for (let code = 0; code < texts.length; code++) {
    if (texts[code] !== "" && !Number.isFinite(values[code])) unparsed.push(code);
  }
  return unparsed;
}

/**
 * Whether the unparsed levels are errors of entry in a column of values, such as "twelve" or "absent" among marks, rather than a
 * sign that the column holds labels, as "K" is among grades 1 to 5.
 */
function areEntryErrors({ codes, name }: UntypedColumn, texts: Texts, unparsed: readonly number[]): boolean {
  if (isIdName(name)) return false;
  const distinctValues = texts.filter(Boolean).length - unparsed.length;
  if (distinctValues === 0 || unparsed.length > Math.max(3, distinctValues / 20)) return false;
  const counts = countLevels(codes, texts.length);
  const filled = texts.reduce((sum, text, code) => sum + (text === "" ? 0 : counts[code]), 0);
  const unparsedCells = unparsed.reduce((sum, code) => sum + counts[code], 0);
  // A level of a scale is spelled with a digit, as "4+" is, or is a year before first grade.
  const mayBeLevel = unparsed.some((code) => /\d|^(?:[jpst]|pre-?)?kg?$/i.test(texts[code]));
  const isRare = unparsedCells <= Math.max(1, filled / 20);
  return 2 * unparsedCells <= filled && (isRare || distinctValues > (mayBeLevel ? 12 : 4));
}

/** Refuses a column that can be read in two ways, between which an option of `parseCsv` chooses. */
function refuseUnclear(name: string, problem: string, option: string): never {
  const message = `Column ${quote(name)} has ${problem}. Pass numbers, or set parseCsv's option ${option}.`;
  throw new CausalError("ambiguous-data", message);
}

/** Each level as a number, under the decimal mark that fits most of them. */
function readNumberLevels({ name, spelling }: UntypedColumn, texts: Texts): number[] {
  const { decimal, settleDecimal = (cell) => (cell.includes(",") ? undefined : ".") } = spelling;
  const readWith = (mark: DecimalMark) => texts.map((text) => parseWrittenNumber(text, mark));
  if (decimal || !texts.some((text) => /[.,]/.test(text))) return readWith(decimal ?? ".");
  const withPoint = readWith(".");
  const withComma = readWith(",");
  const unparsedWithPoint = findUnparsed(texts, withPoint).length;
  const unparsedWithComma = findUnparsed(texts, withComma).length;
  if (unparsedWithPoint !== unparsedWithComma)
    return unparsedWithPoint < unparsedWithComma ? withPoint : withComma;
  const unclear = texts.findIndex((_, code) => Math.abs(withPoint[code] - withComma[code]) > 0);
  const mark = unclear < 0 || unparsedWithPoint > 0 ? "." : settleDecimal(texts[unclear]);
  if (mark) return mark === "." ? withPoint : withComma;
  const problem = `${quote(texts[unclear])}, which may be ${withPoint[unclear]} or ${withComma[unclear]}`;
  refuseUnclear(name, problem, 'decimal to "." or ","');
}

/** Percentages are points unless the caller says otherwise. Beside a bare 0.9, they could as well be fractions. */
function scalePercentages({ name, spelling }: UntypedColumn, texts: Texts, values: number[]): number[] {
  const { fromPercent } = spelling;
  const hasSign = (code: number) => texts[code].endsWith("%");
  if (fromPercent) return values.map((value, code) => (hasSign(code) ? fromPercent(value) : value));
  const signed = texts.findIndex((_, code) => hasSign(code));
  const bare = values.findIndex((value, code) => value > 0 && value <= 1 && !hasSign(code));
  if (signed < 0 || bare < 0) return values;
  const problem = `${quote(texts[signed])} and ${quote(texts[bare])}, which may be on two scales`;
  refuseUnclear(name, problem, 'percent to "points" or "fraction"');
}

/** The trimmed cells, for a later use of the column as labels. */
const keepWritten = (untyped: UntypedColumn, texts: Texts) => ({
  written: relabel(untyped, (_, code) => texts[code] || null),
});

function readAsNumbers(untyped: UntypedColumn, texts: Texts, isDeclared: boolean): Column | undefined {
  if (!isDeclared && texts.some(isCode)) return undefined;
  const values = readNumberLevels(untyped, texts);
  const unparsed = findUnparsed(texts, values);
  if (unparsed.length === 0) {
    const isPlain = isDeclared || texts.every((text) => /^(?:-?\d+(?:\.0)?)?$/.test(text));
    const expanded = expandLevels(untyped.codes, scalePercentages(untyped, texts, values));
    const written = isPlain ? {} : keepWritten(untyped, texts);
    return inspectNumbers({ type: "number", values: expanded, ...written }, untyped.name);
  }
  if (!isDeclared && !areEntryErrors(untyped, texts, unparsed)) return undefined;
  refuseLevel(untyped, unparsed[0], "finite number");
}

function readAsTimes(untyped: UntypedColumn, texts: Texts, isDeclared: boolean): Column | undefined {
  const isoTexts = untyped.spelling.toIsoTimes?.(texts, untyped.name) ?? texts;
  const values = new Float64Array(texts.length);
  const wallClock = new Uint8Array(texts.length);
  for (const [code, text] of isoTexts.entries()) {
    if (!readIsoTime(text, 0, text.length, values, wallClock, code)) values[code] = Number.NaN;
  }
  const unparsed = findUnparsed(texts, values);
  if (unparsed.length === 0) {
    const flags = Uint8Array.from(untyped.codes, (code) => (code < 0 ? 0 : wallClock[code]));
    const column = timeColumn(expandLevels(untyped.codes, values), flags);
    return isDeclared || isoTexts === texts ? column : { ...column, ...keepWritten(untyped, texts) };
  }
  const looksLikeTimes = !isIdName(untyped.name) && unparsed.every((code) => ISO_SHAPE.test(isoTexts[code]));
  if (!isDeclared && !looksLikeTimes && !areEntryErrors(untyped, texts, unparsed)) return undefined;
  refuseLevel(untyped, unparsed[0], "valid time, such as 2024-03-15T09:30:00Z");
}

function readAsBooleans({ codes }: UntypedColumn, texts: Texts): Float64Array | undefined {
  if (!texts.every((text) => /^(?:true|false|)$/i.test(text))) return undefined;
  return expandLevels(
    codes,
    texts.map((text) => (text === "" ? Number.NaN : Number(/^t/i.test(text)))),
  );
}

/** Labels as a column. Undeclared, they are text when there are over 100 and most rows have their own. */
function typeLabels(
  { codes, levels }: Omit<LabelColumn, "type">,
  name: string,
  type?: "category" | "text",
): LabelColumn {
  if (type === "category") {
    checkLimit(levels.length, MAX_LEVELS, `levels in ${quote(name)}`, 'Give it the type "text".');
  }
  const isText = levels.length > Math.min(MAX_LEVELS, Math.max(100, codes.length / 2));
  return { type: type ?? (isText ? "text" : "category"), codes, levels };
}

function readAsLabels(untyped: UntypedColumn, type?: "category" | "text"): LabelColumn {
  const isMissingLabel = type === "text" ? undefined : untyped.spelling.isMissingLabel;
  const labels = relabel(untyped, (level) => (level.trim() === "" || isMissingLabel?.(level) ? null : level));
  return typeLabels(labels, untyped.name, type);
}

function isLabeling(type?: TargetType): type is "category" | "text" | "ids" {
  return type === "category" || type === "text" || type === "ids";
}

/** Gives a column of texts its declared type, or else the one that all of its cells fit. */
export function inferColumn(untyped: UntypedColumn, type?: TargetType): Column {
  if (isLabeling(type)) return readAsLabels(untyped, type === "category" ? type : "text");
  const isMissing = (text: string) => MISSING_MARK.test(text) || untyped.spelling.isMissingLabel?.(text);
  const texts = untyped.levels.map((level) => (isMissing(level.trim()) ? "" : level.trim()));
  const hasValues = texts.some(Boolean);
  if (!type && !hasValues) {
    const labels = readAsLabels(untyped);
    if (labels.levels.length > 0) return labels;
  }
  const flags = type !== "time" && hasValues ? readAsBooleans(untyped, texts) : undefined;
  if (flags) return { type: type === "number" ? "number" : "boolean", values: flags };
  return (
    (type === "time" ? undefined : readAsNumbers(untyped, texts, type === "number")) ??
    readAsTimes(untyped, texts, type === "time") ??
    readAsLabels(untyped)
  );
}

export type Cells = ArrayLike<unknown>;

/** What joins several skills in one cell, as in DataShop's files. */
export const LIST_SEPARATOR = "~~";

function isBlank(cell: unknown): boolean {
  return cell === null || cell === undefined || cell === "";
}

function finiteColumn(values: Float64Array, name: string): Column {
  const column = inspectNumbers({ type: "number", values }, name);
  const value = column.fault?.value ?? 0;
  if (Number.isFinite(value)) return column;
  refuseCell(
    name,
    `row ${values.indexOf(value) + 1}`,
    value,
    "which is no finite number. Correct it, or use null",
  );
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

/** Numbers that were parsed from text, given each one's `paddedPlaces`. Ids exported as 7.0 and 8.0 are 7 and 8. */
export function parsedColumn(values: Float64Array, places?: Uint8Array): NumberColumn {
  const column: NumberColumn = { type: "number", values };
  if (!places?.some(Boolean)) return column;
  const isWhole = places.every((count, row) => count <= 1 && !(Math.abs(values[row] % 1) > 0));
  return isWhole ? column : { ...column, written: { codes: places } };
}

function collectNumberTexts(cells: Cells): NumberColumn | undefined {
  const values = new Float64Array(cells.length).fill(Number.NaN);
  const places = new Uint8Array(cells.length);
  for (let row = 0; row < values.length; row++) {
    const cell = cells[row];
    if (isBlank(cell)) continue;
    if (typeof cell !== "string") return undefined;
    values[row] = parsePlainNumber(cell, 0, cell.length);
    if (Number.isNaN(values[row])) return undefined;
    places[row] = paddedPlaces(cell);
  }
  return parsedColumn(values, places);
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
function collectAlike(cells: Cells, name: string, type?: TargetType): Column | undefined {
  if (ArrayBuffer.isView(cells) && typeof cells[0] === "number") {
    const values = cells instanceof Float64Array ? cells : new Float64Array(cells as ArrayLike<number>);
    return finiteColumn(values, name);
  }
  let first = 0;
  while (first < cells.length && isBlank(cells[first])) first++;
  const firstCell = cells[first];
  if (typeof firstCell === "string" && isLabeling(type)) return undefined;
  if (typeof firstCell === "string" && !Number.isNaN(parsePlainNumber(firstCell, 0, firstCell.length))) {
    const numbers = collectNumberTexts(cells);
    if (!numbers) return undefined;
    return inspectNumbers(isIdName(name) ? { ...numbers, written: encodeCells(cells, name) } : numbers, name);
  }
  if (!isBlank(firstCell) && (typeof firstCell === "string" || typeof firstCell === "object"))
    return collectTimes(cells);
  const values = collectNumbers(cells);
  return values ? finiteColumn(values, name) : collectBooleans(cells);
}

function inferCells(cells: Cells, name: string, type?: TargetType): Column {
  return inferColumn({ ...encodeCells(cells, name), name, spelling: {} }, type);
}

/** A typed column in another type. */
export function convertColumn(column: Column, name: string, type?: TargetType): Column {
  // Of two columns with one name, no type picks either.
  if (column.fault?.code === "duplicate-name") return column;
  if (type === "number" && column.type === type) {
    const { written, ...quantities } = column;
    return quantities;
  }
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
export function columnFromCells(cells: Cells, name: string, type?: TargetType): Column {
  const alike = collectAlike(cells, name, type);
  if (alike) return convertColumn(alike, name, type);
  const column = inferCells(cells, name, type);
  // Words among real numbers are refused, or they would turn a quantity into a category.
  const isMixed =
    !type && "codes" in column && !isIdName(name) && Array.prototype.some.call(cells, Number.isFinite);
  if (isMixed) inferCells(cells, name, "number");
  return column;
}
