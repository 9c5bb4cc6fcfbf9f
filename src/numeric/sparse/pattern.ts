// Where the Cholesky factor of a sparse symmetric matrix has entries, in an order of elimination that keeps them few.

import { groupRows, rowNumbers } from "../grouping.ts";

/** The entries of one triangle of a symmetric matrix, its whole diagonal included, each listed once. */
export interface Entries {
  readonly size: number;
  readonly rows: Int32Array;
  readonly columns: Int32Array;
}

/** The factor's columns in their order of elimination: a sparse head, then a tail that is stored dense. */
export interface Pattern {
  readonly size: number;
  readonly head: number;
  /** Where each column starts, with its diagonal entry. */
  readonly starts: Int32Array;
  /** Each entry's row, numbered as in the matrix. */
  readonly rows: Int32Array;
  /** For each step of the elimination, the entries in its row of earlier head columns, and where those columns end. */
  readonly updates: { readonly starts: Int32Array; readonly entries: Int32Array; readonly ends: Int32Array };
  /** Where each of the matrix's own entries lies. */
  readonly slots: Int32Array;
  /** About how many steps of a plain loop one factorization takes. */
  readonly work: number;
}

/** Once a column fills this share of what is left, the dense kernel is quicker than the sparse loop. */
const DENSE_SHARE = 0.3;
/** 100 MB of doubles. */
export const LARGEST_TAIL = 5000;
const MOST_WORK = 5e9;

function listNeighbors({ size, rows, columns }: Entries) {
  const starts = new Int32Array(size + 1);
  for (let e = 0; e < rows.length; e++) {
    if (rows[e] === columns[e]) continue;
    starts[rows[e] + 1]++;
    starts[columns[e] + 1]++;
  }
  for (let i = 0; i < size; i++) starts[i + 1] += starts[i];
  const next = starts.slice();
  const neighbors = new Int32Array(starts[size]);
  for (let e = 0; e < rows.length; e++) {
    if (rows[e] === columns[e]) continue;
    neighbors[next[rows[e]]++] = columns[e];
    neighbors[next[columns[e]]++] = rows[e];
  }
  return { starts, neighbors };
}

/** The `leading` rows by their degree, then the others by the degree that they have once those are eliminated. */
function orderByDegree(entries: Entries, leading: number): Int32Array {
  const { size } = entries;
  const { starts, neighbors } = listNeighbors(entries);
  const degrees = new Int32Array(size);
  const seenBy = new Int32Array(size).fill(-1);
  // Rows that share their last neighbor are read together, so they lie together in the factor.
  const lasts = new Int32Array(size);
  for (let i = 0; i < leading; i++) {
    degrees[i] = starts[i + 1] - starts[i];
    if (degrees[i] > 0) lasts[i] = Math.max(0, neighbors[starts[i + 1] - 1] - leading);
  }
  for (let i = leading; i < size; i++) {
    let degree = 0;
    for (let at = starts[i]; at < starts[i + 1]; at++) {
      const near = neighbors[at];
      const end = near < leading ? starts[near + 1] : at + 1;
      for (let far = near < leading ? starts[near] : at; far < end; far++) {
        const other = neighbors[far];
        if (other < leading || seenBy[other] === i) continue;
        seenBy[other] = i;
        degree++;
      }
    }
    degrees[i] = size + degree;
  }
  return groupRows(degrees, 2 * size + 1, groupRows(lasts, size - leading + 1).rows).rows;
}

/**
 * The rows below the diagonal of each head column, unsorted: its own, and those of its children in the elimination tree.
 * Rows and columns are steps of the elimination here.
 */
function fillHead(size: number, own: ReturnType<typeof groupRows>, later: Int32Array) {
  const starts = new Int32Array(size + 1);
  const [seenBy, firstChild, sibling] = [0, 1, 2].map(() => new Int32Array(size).fill(-1));
  let found = new Int32Array(later.length + size);
  let [head, work] = [0, 0];
  for (; work <= MOST_WORK; head++) {
    let end = starts[head];
    if (end + size > found.length) {
      const larger = new Int32Array(2 * found.length);
      larger.set(found);
      found = larger;
    }
    seenBy[head] = head;
    for (let at = own.starts[head]; at < own.starts[head + 1]; at++) {
      const row = later[own.rows[at]];
      if (row !== head) found[end++] = row;
      seenBy[row] = head;
    }
    for (let child = firstChild[head]; child >= 0; child = sibling[child]) {
      for (let at = starts[child]; at < starts[child + 1]; at++) {
        if (seenBy[found[at]] !== head) found[end++] = found[at];
        seenBy[found[at]] = head;
      }
    }
    const length = end - starts[head] + 1;
    if (length >= DENSE_SHARE * (size - head)) break;
    work += (length * length) / 2;
    starts[head + 1] = end;
    let parent = size;
    for (let at = starts[head]; at < end; at++) if (found[at] < parent) parent = found[at];
    if (parent === size) continue;
    sibling[head] = firstChild[parent];
    firstChild[parent] = head;
  }
  return { head, work, starts, found: found.subarray(0, starts[head]) };
}

/** Sorts each head column by visiting the entries row by row, which also lists the updates. */
function layOut(order: Int32Array, { head, starts: bounds, found }: ReturnType<typeof fillHead>) {
  const size = order.length;
  const starts = new Int32Array(size + 1);
  for (let j = 0; j < size; j++) starts[j + 1] = j < head ? bounds[j + 1] + j + 1 : starts[j] + size - j;
  const rows = new Int32Array(starts[size]);
  const owners = new Int32Array(found.length);
  for (let j = 0; j < head; j++) {
    rows[starts[j]] = order[j];
    for (let at = bounds[j]; at < bounds[j + 1]; at++) owners[at] = j;
  }
  for (let j = head; j < size; j++) rows.set(order.subarray(j), starts[j]);
  const byRow = groupRows(found, size);
  const last = starts.slice();
  const [entries, ends] = [new Int32Array(found.length), new Int32Array(found.length)];
  for (let i = 0; i < found.length; i++) {
    const column = owners[byRow.rows[i]];
    entries[i] = ++last[column];
    ends[i] = starts[column + 1];
    rows[entries[i]] = order[found[byRow.rows[i]]];
  }
  return { starts, rows, updates: { starts: byRow.starts, entries, ends } };
}

/**
 * Null if the factor would be too large.
 * @param leading - How many of the first rows have few links among themselves, and are eliminated first.
 */
export function analyzePattern(entries: Entries, leading: number): Pattern | null {
  const { size } = entries;
  const order = orderByDegree(entries, leading);
  const steps = rowNumbers(size);
  for (let step = 0; step < size; step++) steps[order[step]] = step;
  const [earlier, later, slots] = [0, 1, 2].map(() => new Int32Array(entries.rows.length));
  for (let e = 0; e < slots.length; e++) {
    earlier[e] = Math.min(steps[entries.rows[e]], steps[entries.columns[e]]);
    later[e] = Math.max(steps[entries.rows[e]], steps[entries.columns[e]]);
  }
  const own = groupRows(earlier, size);
  const filled = fillHead(size, own, later);
  const { head } = filled;
  if (size - head > LARGEST_TAIL || filled.work > MOST_WORK) return null;
  const { starts, rows, updates } = layOut(order, filled);
  const places = new Int32Array(size);
  for (let j = 0; j < size; j++) {
    for (let at = starts[j]; at < starts[j + 1]; at++) places[rows[at]] = at;
    for (let at = own.starts[j]; at < own.starts[j + 1]; at++)
      slots[own.rows[at]] = places[order[later[own.rows[at]]]];
  }
  const work = filled.work + (DENSE_SHARE ** 2 * (size - head) ** 3) / 6;
  return { size, head, starts, rows, updates, slots, work };
}
