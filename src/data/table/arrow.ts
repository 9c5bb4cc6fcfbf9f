// Reads the columns of an apache-arrow table, without importing the package.

import { CausalError } from "../../core/error.ts";
import { isRecord } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { DAY, timeColumn } from "../time/iso.ts";
import { columnFromCells, convertColumn, inferColumn } from "./cells.ts";
import { codeOf, type Labels } from "./labels.ts";
import type { ArrowTable, Column, TargetType } from "./types.ts";

// Just those parts of apache-arrow's objects that are read here.
interface ArrowType {
  readonly typeId: number;
  readonly precision?: number;
  readonly unit?: number;
  readonly scale?: number;
  readonly timezone?: string | null;
}

interface Chunk {
  readonly length: number;
  readonly offset: number;
  readonly nullCount: number;
  readonly nullBitmap: Uint8Array;
  readonly values: ArrayLike<number | bigint>;
  readonly dictionary?: Vector;
}

interface Vector extends Iterable<unknown> {
  readonly type: ArrowType;
  readonly length: number;
  readonly data: readonly Chunk[];
}

/** Type ids, as the Arrow format numbers them. */
const TYPES = { dictionary: -1, int: 2, float: 3, decimal: 7, date: 8, timestamp: 10 };
const HALF_PRECISION = 0;

export function isArrowTable(data: unknown): data is ArrowTable {
  return isRecord(data) && typeof data.getChild === "function" && isRecord(data.schema);
}

/** Writes `blank` in the rows of a chunk that are null. Slicing moves a chunk's values, but not its bitmap. */
function markNulls(chunk: Chunk, into: Float64Array | Int32Array, start: number, blank: number): void {
  if (chunk.nullCount === 0) return;
  const { nullBitmap, offset, length } = chunk;
  for (let row = 0; row < length; row++) {
    const bit = offset + row;
    if (((nullBitmap[bit >> 3] >> (bit & 7)) & 1) === 0) into[start + row] = blank;
  }
}

/** Copies a chunk's values. Integers of 64 bits are read as two halves, which makes no bigint. */
function copyValues({ values, length }: Chunk, into: Float64Array | Int32Array, start: number): void {
  if (!(values instanceof BigInt64Array || values instanceof BigUint64Array)) {
    into.set((values as Float64Array).subarray(0, length), start);
    return;
  }
  const isSigned = values instanceof BigInt64Array;
  const halves = new Int32Array(values.buffer, values.byteOffset, 2 * length);
  for (let row = 0; row < length; row++) {
    const high = halves[2 * row + 1];
    into[start + row] = (isSigned ? high : high >>> 0) * 2 ** 32 + (halves[2 * row] >>> 0);
  }
}

function readValues(vector: Vector): Float64Array {
  const values = new Float64Array(vector.length);
  let start = 0;
  for (const chunk of vector.data) {
    copyValues(chunk, values, start);
    markNulls(chunk, values, start, Number.NaN);
    start += chunk.length;
  }
  return values;
}

/** Each chunk may have a dictionary of its own. */
function readDictionary(vector: Vector): Labels {
  const codes = new Int32Array(vector.length);
  const levels = new Map<string, number>();
  const known = new Map<Vector | undefined, Int32Array>();
  const codeOfLevel = (level: unknown) => (level === null ? -1 : codeOf(levels, String(level)));
  let start = 0;
  for (const chunk of vector.data) {
    const newCodes = known.get(chunk.dictionary) ?? Int32Array.from(chunk.dictionary ?? [], codeOfLevel);
    known.set(chunk.dictionary, newCodes);
    copyValues(chunk, codes, start);
    for (let row = start; row < start + chunk.length; row++) codes[row] = newCodes[codes[row]];
    markNulls(chunk, codes, start, -1);
    start += chunk.length;
  }
  return { codes, levels: [...levels.keys()] };
}

/** A date, or a timestamp with no zone, is a wall-clock reading. */
function readTimes(vector: Vector): Column {
  const { typeId, unit = 1, timezone } = vector.type;
  const values = readValues(vector);
  const scale = typeId === TYPES.date ? DAY : 1000;
  // Units 0 to 3 are seconds (days, for a date), and milli-, micro- and nanoseconds. A double holds no nanoseconds.
  for (let row = 0; unit !== 1 && row < values.length; row++) {
    const value = values[row];
    values[row] = unit === 0 ? value * scale : (unit === 2 ? value : Math.round(value / 1000)) / 1000;
  }
  return timeColumn(values, timezone ? null : new Uint8Array(values.length).fill(1));
}

function isTooLong(values: Float64Array): boolean {
  for (let row = 0; row < values.length; row++)
    if (Math.abs(values[row]) > Number.MAX_SAFE_INTEGER) return true;
  return false;
}

/** A cell of a type with no fast way in. A decimal's text is its digits without the point. */
function plainCell(cell: unknown, { typeId, scale = 0 }: ArrowType): unknown {
  if (cell === null || typeof cell !== "object") return cell;
  if (typeId === TYPES.decimal) return scale === 0 ? BigInt(String(cell)) : Number(`${cell}e${-scale}`);
  return "memoize" in cell ? Array.from(cell as unknown as Vector) : cell;
}

/** One column of an apache-arrow table, read from its buffers where the type allows. */
export function readArrowColumn(table: ArrowTable, name: string, type?: TargetType): Column {
  const vector = table.getChild(name) as Vector | null;
  if (!Array.isArray(vector?.data) || !vector.data.every((chunk) => "nullBitmap" in chunk)) {
    const message = `Column ${quote(name)} is no apache-arrow vector. Pass the table as rows or columns instead.`;
    throw new CausalError("unsupported", message);
  }
  const { typeId, precision } = vector.type;
  if (typeId === TYPES.date || typeId === TYPES.timestamp)
    return convertColumn(readTimes(vector), name, type);
  // apache-arrow makes a dictionary of any array of strings, so one may well hold times.
  if (typeId === TYPES.dictionary)
    return inferColumn({ ...readDictionary(vector), name, spelling: {} }, type);
  if (typeId === TYPES.int || (typeId === TYPES.float && precision !== HALF_PRECISION)) {
    const values = readValues(vector);
    if (typeId === TYPES.float || !isTooLong(values)) return columnFromCells(values, name, type);
  }
  return columnFromCells(
    Array.from(vector, (cell) => plainCell(cell, vector.type)),
    name,
    type,
  );
}
