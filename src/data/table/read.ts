// Reads named columns from any form of data.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import { isRecord } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { isArrowTable, readArrowColumn } from "./arrow.ts";
import { type Cells, columnFromCells, convertColumn, isIdName } from "./cells.ts";
import { type Labels, labelsOf } from "./labels.ts";
import { checkColumnCount } from "./limits.ts";
import { parseWrittenNumber } from "./number-text.ts";
import type { ArqueroTable, Column, ColumnType, Data, Table, TargetType } from "./types.ts";

/** Any form of `Data`, behind one face. Nothing is converted until `read` asks for it. */
export interface Source {
  readonly rows: number;
  /** Whether a column that is read may be an array which the caller can still change. */
  readonly sharesMemory?: boolean;
  names(): readonly string[];
  /** The column's own spelling of `name`, if there is such a column. */
  find(name: string): string | undefined;
  /** Takes a name as `find` gives it. */
  read(name: string, type?: TargetType): Column;
  /** Says which columns will be read next, for a source that is quicker at fetching them together. */
  prepare?(names: readonly string[]): void;
}

/** A header without its letter case and stray spaces. */
export function foldName(name: string): string {
  // A live tutor folds the names in each of its candidates, and most need no change.
  return /[^a-z]/.test(name) ? name.trim().replace(/\s+/g, " ").toLowerCase() : name;
}

/** `name` itself, or else the one of `names` that differs from it only by case or stray spaces. */
export function findName(name: string, names: readonly string[]): string | undefined {
  if (names.includes(name)) return name;
  const folded = foldName(String(name));
  const alike = names.filter((candidate) => foldName(candidate) === folded);
  return alike.length === 1 ? alike[0] : undefined;
}

/** As `findName`, but a name that is no column is an error. */
export function requireName(name: string, names: readonly string[]): string {
  return findName(name, names) ?? names[indexOfName(name, names, "column", "unknown-column")];
}

export function isTable(data: unknown): data is Table {
  return isRecord(data) && data.kind === "table" && Array.isArray(data.names) && Array.isArray(data.columns);
}

export function refuseData(message: string): never {
  throw new CausalError("malformed-data", message);
}

function openTable({ names, rows, columns }: Table): Source {
  let lookUps = 0;
  let positions: Map<string, number> | undefined;
  // Scanning is quicker at first, and a map once there have been many look-ups.
  const positionOf = (name: string) => {
    if (++lookUps < 16) return names.indexOf(name);
    positions ??= new Map(names.map((known, position) => [known, position]));
    return positions.get(name) ?? -1;
  };
  return {
    rows,
    names: () => names,
    find: (name) => (positionOf(name) >= 0 ? name : findName(name, names)),
    read(name, type) {
      const column = columns[positionOf(name)];
      const cells = column && ("codes" in column ? column.codes : column.values);
      if (cells?.length === rows) return convertColumn(column, name, type);
      const remedy = "It does not survive JSON: save toRows(table) instead.";
      refuseData(`Column ${quote(name)} of the table is damaged. ${remedy}`);
    },
  };
}

type Row = Readonly<Record<string, unknown>>;

function refuseRow(rows: readonly unknown[], index: number): never {
  refuseData(`Row ${index + 1} should be an object keyed by column name, but is ${quote(rows[index])}.`);
}

/** Every key of any row, in the order first seen. */
function collectKeys(rows: readonly Row[]): string[] {
  const keys = new Set<string>();
  const lastKeys: string[] = [];
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    if (!isRecord(row)) refuseRow(rows, index);
    let position = 0;
    for (const key in row) {
      if (lastKeys[position] !== key) {
        lastKeys[position] = key;
        checkColumnCount(keys.add(key).size);
      }
      position++;
    }
  }
  return [...keys];
}

/** Rows that stay in the processor's cache while one field after another is read from them. */
const BLOCK_ROWS = 32;

/** Copies a field of some rows; false if a cell is neither a number nor null. */
function copyNumbers(
  rows: readonly Row[],
  start: number,
  end: number,
  name: string,
  into: Float64Array,
): boolean {
  for (let index = start; index < end; index++) {
    const cell = rows[index]?.[name];
    if (typeof cell === "number") into[index] = cell;
    else if (cell === null) into[index] = Number.NaN;
    else return false;
  }
  return true;
}

/** Those of the fields that hold numbers throughout: the usual case, read in one pass over the rows. */
function pluckNumbers(rows: readonly Row[], names: readonly string[]): Map<string, Float64Array> {
  const numeric = names.filter((name) => typeof rows[0]?.[name] === "number");
  const columns = numeric.map(() => new Float64Array(rows.length));
  const isNumeric = numeric.map(() => true);
  const block = numeric.length > 1 ? BLOCK_ROWS : rows.length;
  for (let start = 0; start < rows.length; start += block) {
    const end = Math.min(rows.length, start + block);
    for (let j = 0; j < numeric.length; j++)
      isNumeric[j] &&= copyNumbers(rows, start, end, numeric[j], columns[j]);
  }
  return new Map(numeric.flatMap((name, j) => (isNumeric[j] ? [[name, columns[j]] as const] : [])));
}

function pluck(rows: readonly Row[], name: string): Cells {
  const isInherited = name in Object.prototype;
  const cells: unknown[] = new Array(rows.length);
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    if (typeof row !== "object" || row === null) refuseRow(rows, index);
    cells[index] = isInherited && !Object.hasOwn(row, name) ? null : row[name];
  }
  return cells;
}

/** A key that the first row lacks as it stands: in a later row, or in another spelling. */
function findKey(rows: readonly Row[], name: string): string | undefined {
  for (let index = 1; index < rows.length; index++) {
    if (rows[index]?.[name] !== undefined && Object.hasOwn(rows[index], name)) return name;
  }
  return findName(name, Object.keys(rows[0] ?? {}));
}

/** Rows from `toRows` list under this key, unseen, the columns of labels that could be taken for values. */
export const labelTypesKey = () => Symbol.for("@ilp/causal/labelTypes");

/** Marks a column of numbers that came as text, if `firstRow` shows that other columns did not. */
function readCells(
  cells: Cells,
  name: string,
  type: TargetType | undefined,
  firstRow: () => unknown[],
): Column {
  const column = columnFromCells(cells, name, type);
  if (type || column.type !== "number") return column;
  const isText = typeof cells[column.values.findIndex(Number.isFinite)] === "string";
  return isText && firstRow().some(Number.isFinite) ? { ...column, wasText: true } : column;
}

function openRows(rows: readonly Row[]): Source {
  if (rows.length > 0 && !isRecord(rows[0])) refuseRow(rows, 0);
  const first = rows[0] ?? {};
  const labelTypes: Map<string, ColumnType> | undefined = Reflect.get(first, labelTypesKey());
  let prepared = new Map<string, Float64Array>();
  return {
    rows: rows.length,
    names: () => collectKeys(rows),
    find: (name) => (Object.hasOwn(first, name) ? name : findKey(rows, name)),
    prepare(names) {
      prepared = pluckNumbers(rows, names);
    },
    read(name, type) {
      const numbers = prepared.get(name) ?? pluckNumbers(rows, [name]).get(name);
      if (numbers) return columnFromCells(numbers, name, type);
      const cells = pluck(rows, name);
      // The caller may have made numbers of the labels since.
      const declared = typeof first[name] === "number" ? undefined : labelTypes?.get(name);
      return readCells(cells, name, type ?? declared, () => Object.values(first));
    },
  };
}

const FORMS = "Data is a table, an array of row objects, or an object of columns.";

function openColumns(data: Row): Source {
  const names = Object.keys(data);
  const cellsOf = (name: string): Cells => {
    const cells = data[name];
    if (Array.isArray(cells) || (ArrayBuffer.isView(cells) && "length" in cells)) return cells as Cells;
    refuseData(`Column ${quote(name)} should be an array, but is ${quote(cells)}. ${FORMS}`);
  };
  checkColumnCount(names.length);
  const rows = names.length > 0 ? cellsOf(names[0]).length : 0;
  return {
    rows,
    sharesMemory: true,
    names: () => names,
    find: (name) => (Object.hasOwn(data, name) ? name : findName(name, names)),
    read(name, type) {
      const cells = cellsOf(name);
      const firstRow = () => names.map((other) => (data[other] as Cells | undefined)?.[0]);
      if (cells.length === rows) return readCells(cells, name, type, firstRow);
      refuseData(
        `Column ${quote(name)} has ${counted(cells.length, "row")}, but ${quote(names[0])} has ${rows}. Give every column one cell per row.`,
      );
    },
  };
}

function openNamed(rows: number, names: readonly string[], read: Source["read"]): Source {
  checkColumnCount(names.length);
  const known = new Set(names);
  return {
    rows,
    names: () => names,
    find: (name) => (known.has(name) ? name : findName(name, names)),
    read(name, type) {
      if (known.size < names.length)
        checkDistinct(
          names.filter((other) => other === name),
          "the column names",
        );
      return read(name, type);
    },
  };
}

function isArqueroTable(data: unknown): data is ArqueroTable {
  return (
    isRecord(data) && [data.numRows, data.columnNames, data.array].every((part) => typeof part === "function")
  );
}

export function openSource(data: unknown): Source {
  if (Array.isArray(data)) return openRows(data);
  if (isTable(data)) return openTable(data);
  if (isArrowTable(data)) {
    const names = data.schema.fields.map(({ name }) => name);
    return openNamed(data.numRows, names, (name, type) => readArrowColumn(data, name, type));
  }
  if (isArqueroTable(data)) {
    return openNamed(data.numRows(), data.columnNames(), (name, type) =>
      readCells(data.array(name), name, type, () => data.columnNames().map((other) => data.array(other)[0])),
    );
  }
  if (isRecord(data) && isTable(data.log)) {
    refuseData("This is a file's whole result, not data. Pass its log field.");
  }
  if (Object.prototype.toString.call(data) === "[object Object]") return openColumns(data as Row);
  const hint = typeof data === "string" ? " Pass CSV text through parseCsv first." : "";
  refuseData(`Got ${quote(data)} as data. ${FORMS}${hint}`);
}

export function columnNames(data: Data): readonly string[] {
  return openSource(data).names();
}

export function rowCount(data: Data): number {
  return openSource(data).rows;
}

/** The data's own spelling of a column name, which may differ by letter case or stray spaces. */
export function findColumn(data: Data, name: string): string | undefined {
  return openSource(data).find(name);
}

export function hasColumn(data: Data, name: string): boolean {
  return findColumn(data, name) !== undefined;
}

/**
 * One column of an open source; cheaper than `readColumn` when there are many to read.
 * @param showsCells - The cells are only handed back, so an odd number does no harm.
 */
export function readFrom(source: Source, name: string, type?: TargetType, showsCells = false): Column {
  const column = source.read(source.find(name) ?? requireName(name, source.names()), type);
  const { fault } = column;
  if (!fault) return column;
  const applies =
    column.type === "number"
      ? type !== "ids" &&
        !showsCells &&
        !(fault.code === "ambiguous-data" && isIdName(name)) &&
        column.values.includes(fault.value as number)
      : type !== "ids" || fault.code === "duplicate-name";
  if (applies) throw new CausalError(fault.code, fault.message);
  return column;
}

/** One column, converted to `type` if that is given. It may share memory with `data`: never change it. */
export function readColumn(data: Data, name: string, type?: ColumnType): Column {
  return readFrom(openSource(data), name, type);
}

/** The values of a column of numbers or booleans. */
export function numbersOf(column: Column, name: string): Float64Array {
  if (column.type === "number" || column.type === "boolean") return column.values;
  let found = "times";
  if ("codes" in column) {
    const isWord = column.levels.map((level) => Number.isNaN(parseWrittenNumber(level, ".")));
    const row = column.codes.findIndex((code) => isWord[code]);
    found = row < 0 ? "labels" : `${quote(column.levels[column.codes[row]])} in row ${row + 1}`;
  }
  throw new CausalError(
    "wrong-type",
    `Column ${quote(name)} must hold numbers, but has ${found}. Use another column, or correct it and give it the type "number".`,
  );
}

/** A column of numbers, or of booleans as 0 and 1, with NaN for missing. Never change the result. */
export function readNumbers(data: Data, name: string): Float64Array {
  return numbersOf(readColumn(data, name), name);
}

/** Any column as labels or ids, with just the levels in use: by value if all are numbers, else by code unit. */
export function readLabels(data: Data, name: string): Labels {
  return labelsOf(readFrom(openSource(data), name, "ids"));
}
