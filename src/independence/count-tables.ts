import { groupRows } from "../numeric/grouping.ts";
import { countLevels, type Labels } from "../table/labels.ts";

/** The cells that the cache of tables may hold before it starts afresh. */
const MOST_CACHED_CELLS = 1 << 22;

/** A category, recoded so that its commonest value is 0. */
export interface Factor {
  readonly codes: Uint8Array;
  /** The number of codes, with one for missing cells if there are any. */
  readonly span: number;
  /** The code of a missing cell, or -1. */
  readonly gap: number;
  /** The rows whose code is not 0, sorted by code. */
  readonly rareRows: Int32Array;
  /** Where each code's rows end in `rareRows`. */
  readonly ends: Int32Array;
}

export function factorOf({ codes, levels }: Labels): Factor {
  const counts = countLevels(codes, levels.length);
  const commonest = counts.indexOf(Math.max(...counts));
  const gap = counts.reduce((left, count) => left - count, codes.length) > 0 ? levels.length : -1;
  const span = levels.length + (gap < 0 ? 0 : 1);
  const recoded = new Uint8Array(codes.length);
  const rareCodes = new Int32Array(codes.length);
  const newCodes = Uint8Array.from([gap, ...counts.keys()], (code) =>
    code === commonest ? 0 : code || commonest,
  );
  for (let row = 0; row < codes.length; row++) {
    recoded[row] = newCodes[codes[row] + 1];
    rareCodes[row] = recoded[row] - 1;
  }
  const { rows, starts } = groupRows(rareCodes, span - 1);
  return { codes: recoded, span, gap, rareRows: rows, ends: starts };
}

/**
 * Contingency tables of sets of factors, each counted once. A table's slice at its first factor's commonest value
 * is the table of the other factors less the other slices, so only that factor's rare rows are read.
 * @see Moore and Lee (1998), "Cached sufficient statistics for efficient machine learning with large datasets".
 */
export class CountTables {
  /** Every table, end to end. The one at 0 is that of no factors. */
  cells = new Int32Array(1 << 12);
  private used = 1;
  /** From a table's offset and one more factor to the larger table's offset. */
  private readonly offsets = new Map<number, number>();
  private readonly factors: readonly Factor[];
  private readonly places: Int32Array;

  constructor(factors: readonly Factor[], rows: number) {
    this.factors = factors;
    this.cells[0] = rows;
    this.places = new Int32Array(rows);
  }

  /** Sorts factors into the order of their table's axes, fastest first: the one with the fewest rare rows is last. */
  arrange(set: number[]): number[] {
    const { factors } = this;
    for (let i = 1; i < set.length; i++) {
      const moved = set[i];
      const rare = factors[moved].rareRows.length;
      let j = i;
      for (; j > 0 && (factors[set[j - 1]].rareRows.length - rare || moved - set[j - 1]) < 0; j--)
        set[j] = set[j - 1];
      set[j] = moved;
    }
    return set;
  }

  /** The offset in `cells` of the table of these arranged factors. */
  find(axes: readonly number[]): number {
    if (this.used > MOST_CACHED_CELLS) {
      this.offsets.clear();
      this.cells.fill(0, 1);
      this.used = 1;
    }
    let offset = 0;
    let size = 1;
    for (let depth = 0; depth < axes.length; depth++) {
      const key = offset * this.factors.length + axes[depth];
      let larger = this.offsets.get(key);
      if (larger === undefined) {
        larger = this.extend(offset, size, axes, depth);
        this.offsets.set(key, larger);
      }
      offset = larger;
      size *= this.factors[axes[depth]].span;
    }
    return offset;
  }

  /** Adds the axis at `depth` to the table of the axes before it, which has `size` cells from `inner` on. */
  private extend(inner: number, size: number, axes: readonly number[], depth: number): number {
    const { span, rareRows, ends } = this.factors[axes[depth]];
    const offset = this.used;
    this.used += size * span;
    if (this.used > this.cells.length) {
      const grown = new Int32Array(2 * this.used);
      grown.set(this.cells);
      this.cells = grown;
    }
    const { cells } = this;
    for (let cell = 0; cell < size; cell++) cells[offset + cell] = cells[inner + cell];
    for (let code = 1; code < span; code++) {
      const slice = offset + code * size;
      this.count(slice, axes, depth, rareRows, ends[code - 1], ends[code]);
      for (let cell = 0; cell < size; cell++) cells[offset + cell] -= cells[slice + cell];
    }
    return offset;
  }

  /** Tallies some rows over the first `depth` axes. Few axes are the usual case, and take a single pass. */
  private count(
    slice: number,
    axes: readonly number[],
    depth: number,
    rows: Int32Array,
    start: number,
    end: number,
  ) {
    const { cells, factors, places } = this;
    if (depth === 0) {
      cells[slice] = end - start;
      return;
    }
    const { codes: first, span } = factors[axes[0]];
    if (depth === 1) {
      for (let i = start; i < end; i++) cells[slice + first[rows[i]]]++;
      return;
    }
    const second = factors[axes[1]].codes;
    if (depth === 2) {
      for (let i = start; i < end; i++) cells[slice + first[rows[i]] + span * second[rows[i]]]++;
      return;
    }
    for (let i = start; i < end; i++) places[i] = slice + first[rows[i]] + span * second[rows[i]];
    let stride = span * factors[axes[1]].span;
    for (let axis = 2; axis < depth - 1; axis++) {
      const { codes } = factors[axes[axis]];
      for (let i = start; i < end; i++) places[i] += stride * codes[rows[i]];
      stride *= factors[axes[axis]].span;
    }
    const last = factors[axes[depth - 1]].codes;
    for (let i = start; i < end; i++) cells[places[i] + stride * last[rows[i]]]++;
  }
}
