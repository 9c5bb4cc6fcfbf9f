import { groupRows } from "../numeric/grouping.ts";
import { countLevels, type Labels } from "../table/labels.ts";

/** A cell's place in a table must fit in 16 bits. */
export const MOST_TABLE_CELLS = 1 << 16;
/** The cells that the cache of tables may hold before it starts afresh. */
const MOST_CACHED_CELLS = 1 << 22;
/** Larger tables are seldom asked for twice, and would crowd out those that are. */
const LARGEST_KEPT_TABLE = 1024;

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

// A turn of these loops costs more than the arithmetic in it, so each takes several values a turn.

function countPlaces(cells: Int32Array, slice: number, places: Uint16Array, from: number, to: number): void {
  let i = from;
  for (; i + 3 < to; i += 4) {
    cells[slice + places[i]]++;
    cells[slice + places[i + 1]]++;
    cells[slice + places[i + 2]]++;
    cells[slice + places[i + 3]]++;
  }
  for (; i < to; i++) cells[slice + places[i]]++;
}

function subtractCells(cells: Int32Array, target: number, source: number, size: number): void {
  let i = 0;
  for (; i + 1 < size; i += 2) {
    cells[target + i] -= cells[source + i];
    cells[target + i + 1] -= cells[source + i + 1];
  }
  if (i < size) cells[target + i] -= cells[source + i];
}

/** All three arrays are padded to a multiple of four words. */
function addPlaces(
  places: Int32Array,
  words: number,
  a: number,
  first: Int32Array,
  b: number,
  second: Int32Array,
): void {
  for (let i = 0; i < words; i += 4) {
    places[i] += Math.imul(a, first[i]) + Math.imul(b, second[i]);
    places[i + 1] += Math.imul(a, first[i + 1]) + Math.imul(b, second[i + 1]);
    places[i + 2] += Math.imul(a, first[i + 2]) + Math.imul(b, second[i + 2]);
    places[i + 3] += Math.imul(a, first[i + 3]) + Math.imul(b, second[i + 3]);
  }
}

/** The words that hold so many 16-bit places, padded for `addPlaces`. */
const wordsFor = (places: number) => 4 * Math.ceil(places / 8);

/**
 * Contingency tables of sets of factors, each counted once. A table's slice at its first factor's commonest value
 * is the table of the other factors less the other slices, so only that factor's rare rows are read.
 * @see Moore and Lee (1998), "Cached sufficient statistics for efficient machine learning with large datasets".
 */
export class CountTables {
  /** Every table, end to end. The one at 0 is that of no factors. */
  cells = new Int32Array(1 << 12);
  /** The end of the tables that stay, and of all tables. */
  private kept = 1;
  private used = 1;
  /** From a table's offset and one more factor to the larger table's offset. */
  private readonly offsets = new Map<number, number>();
  private readonly factors: readonly Factor[];
  /** One factor's codes in another's rare rows, two to a word. */
  private readonly gathered = new Map<number, Int32Array>();
  private gatheredWords = 0;
  /** Each rare row's cell, and the same memory as words, so that one addition serves two rows. */
  private readonly places: Uint16Array;
  private readonly placeWords: Int32Array;

  constructor(factors: readonly Factor[], rows: number) {
    this.factors = factors;
    this.cells[0] = rows;
    this.placeWords = new Int32Array(wordsFor(rows));
    this.places = new Uint16Array(this.placeWords.buffer);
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
    if (this.kept > MOST_CACHED_CELLS) {
      this.offsets.clear();
      this.kept = 1;
    }
    this.used = this.kept;
    let offset = 0;
    let size = 1;
    for (let depth = 0; depth < axes.length; depth++) {
      const key = offset * this.factors.length + axes[depth];
      const largerSize = size * this.factors[axes[depth]].span;
      let larger = largerSize <= LARGEST_KEPT_TABLE ? this.offsets.get(key) : undefined;
      if (larger === undefined) {
        larger = this.extend(offset, size, axes, depth);
        if (largerSize <= LARGEST_KEPT_TABLE) {
          this.offsets.set(key, larger);
          this.kept = this.used;
        }
      }
      offset = larger;
      size = largerSize;
    }
    return offset;
  }

  /** Adds the axis at `depth` to the table of the axes before it, which has `size` cells from `inner` on. */
  private extend(inner: number, size: number, axes: readonly number[], depth: number): number {
    const { span, ends } = this.factors[axes[depth]];
    const offset = this.used;
    this.used += size * span;
    if (this.used > this.cells.length) {
      const grown = new Int32Array(Math.min(4 * this.used, MOST_CACHED_CELLS + 3 * MOST_TABLE_CELLS));
      grown.set(this.cells);
      this.cells = grown;
    }
    const { cells, places } = this;
    cells.copyWithin(offset, inner, inner + size);
    cells.fill(0, offset + size, this.used);
    this.placeRareRows(axes, depth);
    for (let code = 1; code < span; code++) {
      const slice = offset + code * size;
      const end = ends[code];
      if (end - ends[code - 1] < size) {
        for (let i = ends[code - 1]; i < end; i++) {
          cells[slice + places[i]]++;
          cells[offset + places[i]]--;
        }
        continue;
      }
      countPlaces(cells, slice, places, ends[code - 1], end);
      subtractCells(cells, offset, slice, size);
    }
    return offset;
  }

  /** Fills `places` for the rare rows of the axis at `depth`, from the axes before it. */
  private placeRareRows(axes: readonly number[], depth: number): void {
    const { factors, places, placeWords } = this;
    const { rareRows } = factors[axes[depth]];
    if (depth === 1) {
      // Most pairs are never seen again, so their codes are not worth keeping.
      const { codes } = factors[axes[0]];
      for (let i = 0; i < rareRows.length; i++) places[i] = codes[rareRows[i]];
      return;
    }
    const words = wordsFor(rareRows.length);
    const isOdd = depth % 2 === 1;
    if (isOdd) placeWords.set(this.gather(axes[0], axes[depth]));
    else placeWords.fill(0, 0, words);
    for (let axis = depth % 2, stride = isOdd ? factors[axes[0]].span : 1; axis < depth; axis += 2) {
      const first = this.gather(axes[axis], axes[depth]);
      const second = this.gather(axes[axis + 1], axes[depth]);
      const next = stride * factors[axes[axis]].span;
      addPlaces(placeWords, words, stride, first, next, second);
      stride = next * factors[axes[axis + 1]].span;
    }
  }

  private gather(factor: number, within: number): Int32Array {
    const key = within * this.factors.length + factor;
    const known = this.gathered.get(key);
    if (known) return known;
    const { codes } = this.factors[factor];
    const { rareRows } = this.factors[within];
    const words = new Int32Array(wordsFor(rareRows.length));
    const halves = new Uint16Array(words.buffer);
    for (let i = 0; i < rareRows.length; i++) halves[i] = codes[rareRows[i]];
    if (this.gatheredWords > MOST_CACHED_CELLS) {
      this.gathered.clear();
      this.gatheredWords = 0;
    }
    this.gatheredWords += words.length;
    this.gathered.set(key, words);
    return words;
  }
}
