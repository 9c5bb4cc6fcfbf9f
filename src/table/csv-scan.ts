import type { Sheet } from "./csv-sheet.ts";
import { cellText } from "./csv-split.ts";
import type { Labels } from "./labels.ts";
import { checkDistinctCount } from "./limits.ts";
import { parsePlainNumber } from "./number-text.ts";
import { readIsoTime, timeColumn } from "./time.ts";
import type { TimeColumn } from "./types.ts";

// Each scan reads one column straight from the file's text, and makes no string for a cell.

/** The column as numbers, if each cell is missing or a number as programs write them. */
export function scanNumbers(
  { grid, records }: Sheet,
  position: number,
  missingValues: ReadonlySet<string>,
): Float64Array | undefined {
  const { text, starts, firstCells } = grid;
  const values = new Float64Array(records.length);
  for (let row = 0; row < records.length; row++) {
    const cell = firstCells[records[row]] + position;
    const isEmpty = cell >= firstCells[records[row] + 1] || starts[cell + 1] - starts[cell] === 1;
    const value = isEmpty ? Number.NaN : parsePlainNumber(text, starts[cell], starts[cell + 1] - 1);
    if (!isEmpty && Number.isNaN(value) && !missingValues.has(cellText(grid, cell))) return undefined;
    values[row] = value;
  }
  return values;
}

/** Whether the column's cells have no sign, point or exponent. */
export function isDigitsOnly({ grid, records }: Sheet, position: number): boolean {
  const { text, starts, firstCells } = grid;
  for (let row = 0; row < records.length; row++) {
    const cell = firstCells[records[row]] + position;
    if (cell >= firstCells[records[row] + 1]) continue;
    for (let at = starts[cell]; at < starts[cell + 1] - 1; at++)
      if ((text.charCodeAt(at) ^ 48) > 9) return false;
  }
  return true;
}

/** The column as times, if each cell is empty or an ISO time. */
export function scanTimes({ grid, records }: Sheet, position: number): TimeColumn | undefined {
  const { text, starts, firstCells } = grid;
  const values = new Float64Array(records.length);
  const wallClock = new Uint8Array(records.length);
  for (let row = 0; row < records.length; row++) {
    const cell = firstCells[records[row]] + position;
    if (cell >= firstCells[records[row] + 1] || starts[cell + 1] - starts[cell] === 1)
      values[row] = Number.NaN;
    else if (!readIsoTime(text, starts[cell], starts[cell + 1] - 1, values, wallClock, row)) return undefined;
  }
  return timeColumn(values, wallClock);
}

/** FNV-1a, with its high bits folded into the low ones that pick a slot. */
function hashSpan(text: string, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash ^ (hash >>> 15);
}

function isSpanOf(level: string, text: string, start: number, end: number): boolean {
  if (level.length !== end - start) return false;
  for (let i = 0; i < level.length; i++) if (level.charCodeAt(i) !== text.charCodeAt(start + i)) return false;
  return true;
}

/** An open-addressed table of `size` slots, each empty (-1) or a level's code. */
function buildSlots(hashes: readonly number[], size: number): Int32Array {
  const slots = new Int32Array(size).fill(-1);
  for (let code = 0; code < hashes.length; code++) {
    let slot = hashes[code] & (size - 1);
    while (slots[slot] >= 0) slot = (slot + 1) & (size - 1);
    slots[slot] = code;
  }
  return slots;
}

/** A string of its own. A slice would keep the whole file in memory for as long as the table lives. */
function copySpan(text: string, start: number, end: number): string {
  return [text[start], text.slice(start + 1, end)].join("");
}

/** The column as its distinct texts, exactly as written. */
export function scanLabels({ grid, records }: Sheet, position: number): Labels {
  const { text, starts, firstCells } = grid;
  const codes = new Int32Array(records.length).fill(-1);
  const levels: string[] = [];
  const hashes: number[] = [];
  let slots = buildSlots(hashes, 64);
  for (let row = 0; row < records.length; row++) {
    const cell = firstCells[records[row]] + position;
    if (cell >= firstCells[records[row] + 1] || starts[cell + 1] - starts[cell] === 1) continue;
    const start = starts[cell];
    const end = starts[cell + 1] - 1;
    const hash = hashSpan(text, start, end);
    let slot = hash & (slots.length - 1);
    let code = slots[slot];
    while (code >= 0 && !(hashes[code] === hash && isSpanOf(levels[code], text, start, end))) {
      slot = (slot + 1) & (slots.length - 1);
      code = slots[slot];
    }
    if (code < 0) {
      checkDistinctCount(levels.length + 1);
      code = levels.push(copySpan(text, start, end)) - 1;
      hashes.push(hash);
      slots[slot] = code;
      if (3 * levels.length > slots.length) slots = buildSlots(hashes, 4 * slots.length);
    }
    codes[row] = code;
  }
  return { codes, levels };
}
