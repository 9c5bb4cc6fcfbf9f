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
    this.placeWords = new Int32Array(Math.ceil(rows / 2));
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
      for (let i = ends[code - 1]; i < end; i++) cells[slice + places[i]]++;
      for (let cell = 0; cell < size; cell++) cells[offset + cell] -= cells[slice + cell];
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
    const words = (rareRows.length + 1) >> 1;
    const isOdd = depth % 2 === 1;
    if (isOdd) placeWords.set(this.gather(axes[0], axes[depth]));
    else placeWords.fill(0, 0, words);
    for (let axis = depth % 2, stride = isOdd ? factors[axes[0]].span : 1; axis < depth; axis += 2) {
      const first = this.gather(axes[axis], axes[depth]);
      const second = this.gather(axes[axis + 1], axes[depth]);
      const next = stride * factors[axes[axis]].span;
      for (let i = 0; i < words; i++)
        placeWords[i] = (placeWords[i] + Math.imul(stride, first[i]) + Math.imul(next, second[i])) | 0;
      stride = next * factors[axes[axis + 1]].span;
    }
  }

  private gather(factor: number, within: number): Int32Array {
    const key = within * this.factors.length + factor;
    const known = this.gathered.get(key);
    if (known) return known;
    const { codes } = this.factors[factor];
    const { rareRows } = this.factors[within];
    const words = new Int32Array((rareRows.length + 1) >> 1);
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
