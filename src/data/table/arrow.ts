// Reads the columns of an apache-arrow table, without importing the package.

import { CausalError } from "../../core/error.ts";
import { isRecord } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { DAY, timeColumn } from "../time/iso.ts";
import { type Cells, columnFromCells, convertColumn, inferColumn } from "./cells.ts";
import { codeOf, type Labels, labelsOf } from "./labels.ts";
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
  readonly stride: number;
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

// Type ids, as the Arrow format numbers them.
const DICTIONARY = -1;
const INT = 2;
const FLOAT = 3;
const DECIMAL = 7;
const DATE = 8;
const TIME = 9;
const TIMESTAMP = 10;
const DURATION = 18;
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

/** Each chunk may have a dictionary of its own, of any type. */
function readDictionary(vector: Vector, name: string): Labels {
  const codes = new Int32Array(vector.length);
  const levels = new Map<string, number>();
  const known = new Map<Vector | undefined, Int32Array>();
  const readEntries = (dictionary: Vector) => {
    const labels = labelsOf(readVector(dictionary, name, "ids"));
    return labels.codes.map((code) => (code < 0 ? -1 : codeOf(levels, labels.levels[code])));
  };
  let start = 0;
  for (const chunk of vector.data) {
    const newCodes = known.get(chunk.dictionary) ?? readEntries(chunk.dictionary as Vector);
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
  const scale = typeId === DATE ? DAY : 1000;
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

/** A chunk's decimals, which are little-endian integers of any width. apache-arrow's own getter takes all for 128 bits. */
function readDecimals(chunk: Chunk, scale = 0): (number | bigint)[] {
  const { values, stride, length } = chunk;
  const blanks = new Int32Array(length);
  markNulls(chunk, blanks, 0, 1);
  return Array.from(blanks, (isBlank, row) => {
    let whole = 0n;
    for (let word = stride - 1; word >= 0; word--)
      whole = (whole << 32n) | BigInt(values[row * stride + word]);
    whole = BigInt.asIntN(32 * stride, whole);
    return isBlank ? Number.NaN : scale === 0 ? whole : Number(`${whole}e${-scale}`);
  });
}

/** The cells of a vector that holds neither times nor a dictionary. Durations and times of day are in seconds. */
function readCells(vector: Vector): Cells {
  const { typeId, precision, scale, unit = 0 } = vector.type;
  if (typeId === DECIMAL) return vector.data.flatMap((chunk) => readDecimals(chunk, scale));
  if (typeId === DURATION || typeId === TIME) return readValues(vector).map((value) => value / 1000 ** unit);
  if (typeId === INT || (typeId === FLOAT && precision !== HALF_PRECISION)) {
    const values = readValues(vector);
    if (typeId === FLOAT || !isTooLong(values)) return values;
  }
  return Array.from(vector, (cell) =>
    isRecord(cell) && "memoize" in cell ? [...(cell as unknown as Vector)] : cell,
  );
}

function readVector(vector: Vector, name: string, type?: TargetType): Column {
  const { typeId } = vector.type;
  if (typeId === DATE || typeId === TIMESTAMP) return convertColumn(readTimes(vector), name, type);
  if (typeId !== DICTIONARY) return columnFromCells(readCells(vector), name, type);
  // apache-arrow makes a dictionary of any array of strings, so one may well hold times.
  return inferColumn({ ...readDictionary(vector, name), name, spelling: {} }, type);
}

/** One column of an apache-arrow table, read from its buffers where the type allows. */
export function readArrowColumn(table: ArrowTable, name: string, type?: TargetType): Column {
  const vector = table.getChild(name) as Vector | null;
  if (!Array.isArray(vector?.data) || !vector.data.every((chunk) => "stride" in chunk)) {
    const message = `Column ${quote(name)} is no apache-arrow vector. Pass the table as rows or columns instead.`;
    throw new CausalError("unsupported", message);
  }
  return readVector(vector, name, type);
}
