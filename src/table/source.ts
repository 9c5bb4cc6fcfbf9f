import { CausalError } from "../core/error.ts";
import { indexOfName } from "../core/names.ts";
import { isRecord } from "../core/options.ts";
import { counted, quote } from "../core/wording.ts";
import { type Cells, columnFromCells, convertColumn } from "./cells.ts";
import { checkColumnCount } from "./limits.ts";
import type { Column, ColumnType, Table } from "./types.ts";

/** Any form of `Data`, behind one face. Nothing is converted until `read` asks for it. */
export interface Source {
  readonly rows: number;
  /** Whether a column that is read may be an array which the caller can still change. */
  readonly sharesMemory?: boolean;
  names(): readonly string[];
  /** The column's own spelling of `name`, if there is such a column. */
  find(name: string): string | undefined;
  /** Takes a name as `find` gives it. */
  read(name: string, type?: ColumnType): Column;
}

/** A header without its letter case and stray spaces. */
export function foldName(name: string): string {
  return name.trim().replace(/\s+/g, " ").toLowerCase();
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

function openTable({ names, rows, columns }: Table): Source {
  return {
    rows,
    names: () => names,
    find: (name) => findName(name, names),
    read(name, type) {
      const column = columns[names.indexOf(name)];
      const cells = column && ("codes" in column ? column.codes : column.values);
      if (cells?.length === rows) return convertColumn(column, name, type);
      const remedy = "A table does not survive JSON: save toRows(table) or toCsv(table) instead.";
      throw new CausalError("malformed-data", `Column ${quote(name)} of the table is damaged. ${remedy}`);
    },
  };
}

type Row = Readonly<Record<string, unknown>>;

function refuseRow(rows: readonly unknown[], index: number): never {
  const message = `Row ${index + 1} should be an object keyed by column name, but is ${quote(rows[index])}.`;
  throw new CausalError("malformed-data", message);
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

/** One field of every row, if all are numbers: the usual case, read in a single pass. */
function pluckNumbers(rows: readonly Row[], name: string): Float64Array | undefined {
  const values = new Float64Array(rows.length);
  for (let index = 0; index < rows.length; index++) {
    const cell = rows[index]?.[name];
    if (typeof cell !== "number") return undefined;
    values[index] = cell;
  }
  return values;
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

function openRows(rows: readonly Row[]): Source {
  if (rows.length > 0 && !isRecord(rows[0])) refuseRow(rows, 0);
  const first = rows[0] ?? {};
  return {
    rows: rows.length,
    names: () => collectKeys(rows),
    find: (name) => (Object.hasOwn(first, name) ? name : findName(name, collectKeys(rows))),
    read(name, type) {
      const numbers = typeof first[name] === "number" ? pluckNumbers(rows, name) : undefined;
      return columnFromCells(numbers ?? pluck(rows, name), name, type);
    },
  };
}

function openColumns(data: Row): Source {
  const names = Object.keys(data);
  checkColumnCount(names.length);
  const cellsOf = (name: string): Cells => {
    const cells = data[name];
    if (Array.isArray(cells) || (ArrayBuffer.isView(cells) && "length" in cells)) return cells as Cells;
    const hint = "Data is a table, an array of row objects, or an object of columns.";
    throw new CausalError(
      "malformed-data",
      `Column ${quote(name)} should be an array, but is ${quote(cells)}. ${hint}`,
    );
  };
  const rows = names.length > 0 ? cellsOf(names[0]).length : 0;
  return {
    rows,
    sharesMemory: true,
    names: () => names,
    find: (name) => (Object.hasOwn(data, name) ? name : findName(name, names)),
    read(name, type) {
      const cells = cellsOf(name);
      if (cells.length === rows) return columnFromCells(cells, name, type);
      throw new CausalError(
        "malformed-data",
        `Column ${quote(name)} has ${counted(cells.length, "row")}, but ${quote(names[0])} has ${rows}. Give every column one cell per row.`,
      );
    },
  };
}

export function openSource(data: unknown): Source {
  if (Array.isArray(data)) return openRows(data);
  if (isTable(data)) return openTable(data);
  if (isRecord(data) && !ArrayBuffer.isView(data)) return openColumns(data);
  const hint = typeof data === "string" ? " Pass CSV text through parseCsv first." : "";
  throw new CausalError(
    "malformed-data",
    `Data must be a table, an array of row objects or an object of columns, got ${quote(data)}.${hint}`,
  );
}
