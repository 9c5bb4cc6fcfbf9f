// G² and Pearson's chi-square, on cached contingency tables.

import { CausalError } from "../../core/error.ts";
import { parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { countLevels, type Labels } from "../../data/table/labels.ts";
import type { Column, Data } from "../../data/table/types.ts";
import { groupRows } from "../../numeric/grouping.ts";
import { categoriesOf } from "./blocks.ts";
import { readSample, refuseDependent, type TestOptions, type TestSample, testFields } from "./sample.ts";
import { chiSquareResult, type IndependenceTest, type TestEngine, type TestResult, testOf } from "./test.ts";

/** A cell's place in a table must fit in 16 bits. */
const MOST_TABLE_CELLS = 1 << 16;
/** The cells that the cache of tables may hold before it starts afresh. */
const MOST_CACHED_CELLS = 1 << 22;
/** Larger tables are seldom asked for twice, and would crowd out those that are. */
const LARGEST_KEPT_TABLE = 1024;

/** A category, recoded so that its commonest value is 0. */
interface Factor {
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

function factorOf({ codes, levels }: Labels): Factor {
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
class CountTables {
  /** Every table, end to end. The one at 0 is that of no factors. */
  cells = new Int32Array(1 << 12);
  /** The end of the tables that stay, and of all tables. */
  #kept = 1;
  #used = 1;
  /** From a table's offset and one more factor to the larger table's offset. */
  readonly #offsets = new Map<number, number>();
  readonly #factors: readonly Factor[];
  /** One factor's codes in another's rare rows, two to a word. */
  readonly #gathered = new Map<number, Int32Array>();
  #gatheredWords = 0;
  /** Each rare row's cell, and the same memory as words, so that one addition serves two rows. */
  readonly #places: Uint16Array;
  readonly #placeWords: Int32Array;

  constructor(factors: readonly Factor[], rows: number) {
    this.#factors = factors;
    this.cells[0] = rows;
    this.#placeWords = new Int32Array(wordsFor(rows));
    this.#places = new Uint16Array(this.#placeWords.buffer);
  }

  /** Sorts factors into the order of their table's axes, fastest first: the one with the fewest rare rows is last. */
  arrange(set: number[]): number[] {
    const factors = this.#factors;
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
    if (this.#kept > MOST_CACHED_CELLS) {
      this.#offsets.clear();
      this.#kept = 1;
    }
    this.#used = this.#kept;
    let offset = 0;
    let size = 1;
    for (let depth = 0; depth < axes.length; depth++) {
      const key = offset * this.#factors.length + axes[depth];
      const largerSize = size * this.#factors[axes[depth]].span;
      let larger = largerSize <= LARGEST_KEPT_TABLE ? this.#offsets.get(key) : undefined;
      if (larger === undefined) {
        larger = this.#extend(offset, size, axes, depth);
        if (largerSize <= LARGEST_KEPT_TABLE) {
          this.#offsets.set(key, larger);
          this.#kept = this.#used;
        }
      }
      offset = larger;
      size = largerSize;
    }
    return offset;
  }

  /** Adds the axis at `depth` to the table of the axes before it, which has `size` cells from `inner` on. */
  #extend(inner: number, size: number, axes: readonly number[], depth: number): number {
    const { span, ends } = this.#factors[axes[depth]];
    const offset = this.#used;
    this.#used += size * span;
    if (this.#used > this.cells.length) {
      const grown = new Int32Array(Math.min(4 * this.#used, MOST_CACHED_CELLS + 3 * MOST_TABLE_CELLS));
      grown.set(this.cells);
      this.cells = grown;
    }
    const { cells } = this;
    const places = this.#places;
    cells.copyWithin(offset, inner, inner + size);
    cells.fill(0, offset + size, this.#used);
    this.#placeRareRows(axes, depth);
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
  #placeRareRows(axes: readonly number[], depth: number): void {
    const factors = this.#factors;
    const places = this.#places;
    const placeWords = this.#placeWords;
    const { rareRows } = factors[axes[depth]];
    if (depth === 1) {
      // Most pairs are never seen again, so their codes are not worth keeping.
      const { codes } = factors[axes[0]];
      for (let i = 0; i < rareRows.length; i++) places[i] = codes[rareRows[i]];
      return;
    }
    const words = wordsFor(rareRows.length);
    const isOdd = depth % 2 === 1;
    if (isOdd) placeWords.set(this.#gather(axes[0], axes[depth]));
    else placeWords.fill(0, 0, words);
    for (let axis = depth % 2, stride = isOdd ? factors[axes[0]].span : 1; axis < depth; axis += 2) {
      const first = this.#gather(axes[axis], axes[depth]);
      const second = this.#gather(axes[axis + 1], axes[depth]);
      const next = stride * factors[axes[axis]].span;
      addPlaces(placeWords, words, stride, first, next, second);
      stride = next * factors[axes[axis + 1]].span;
    }
  }

  #gather(factor: number, within: number): Int32Array {
    const key = within * this.#factors.length + factor;
    const known = this.#gathered.get(key);
    if (known) return known;
    const { codes } = this.#factors[factor];
    const { rareRows } = this.#factors[within];
    const words = new Int32Array(wordsFor(rareRows.length));
    const halves = new Uint16Array(words.buffer);
    for (let i = 0; i < rareRows.length; i++) halves[i] = codes[rareRows[i]];
    if (this.#gatheredWords > MOST_CACHED_CELLS) {
      this.#gathered.clear();
      this.#gatheredWords = 0;
    }
    this.#gatheredWords += words.length;
    this.#gathered.set(key, words);
    return words;
  }
}

const levelsOf = ({ span, gap }: Factor) => (gap < 0 ? span : gap);

/** Sums G² or Pearson's statistic, and its degrees of freedom, over strata that are each a table of x by y. */
class StrataSum {
  statistic = 0;
  df = 0;
  rows = 0;
  /** For G², 2 n ln n of each count, so that no logarithm is taken per cell. Null for Pearson's statistic. */
  readonly #terms: Float64Array | null;
  readonly #xTotals = new Int32Array(256);
  readonly #yTotals = new Int32Array(256);
  #xLevels = 0;
  #yLevels = 0;

  constructor(terms: Float64Array | null) {
    this.#terms = terms;
  }

  start(x: Factor, y: Factor): void {
    this.statistic = 0;
    this.df = 0;
    this.rows = 0;
    this.#xLevels = levelsOf(x);
    this.#yLevels = levelsOf(y);
  }

  /** Adds the strata whose first cells are `start` up to `end`. */
  add(cells: Int32Array, start: number, end: number, xStride: number, yStride: number): void {
    const terms = this.#terms;
    const xLevels = this.#xLevels;
    const yLevels = this.#yLevels;
    if (terms && xLevels === 2 && yLevels > 1)
      this.#addTwoRows(terms, cells, start, end, xStride, yStride, yLevels);
    else if (terms && yLevels === 2 && xLevels > 1)
      this.#addTwoRows(terms, cells, start, end, yStride, xStride, xLevels);
    else for (let offset = start; offset < end; offset++) this.#addAny(cells, offset, xStride, yStride);
  }

  /** G² where one variable has two levels, `down` apart: the commonest case, which needs no stored margins. */
  #addTwoRows(
    terms: Float64Array,
    cells: Int32Array,
    start: number,
    end: number,
    down: number,
    across: number,
    levels: number,
  ): void {
    let { statistic, df, rows } = this;

    for (let offset = start; offset < end; offset++) {
      let upper = cells[offset] + cells[offset + across];
      let lower = cells[offset + down] + cells[offset + down + across];
      for (let j = 2, cell = offset + 2 * across; j < levels; j++, cell += across) {
        upper += cells[cell];
        lower += cells[cell + down];
      }
      rows += upper + lower;
      // Most strata of a large table end here.
      if (upper === 0 || lower === 0) continue;
      let seen = 0;
      let part = 0;
      for (let j = 0, cell = offset; j < levels; j++, cell += across) {
        const above = cells[cell];
        const below = cells[cell + down];
        seen += -(above + below) >>> 31;
        part += terms[above] + terms[below] - terms[above + below];
      }
      df += seen - 1;
      statistic += part - (terms[upper] + terms[lower] - terms[upper + lower]);
    }
    this.statistic = statistic;
    this.df = df;
    this.rows = rows;
  }

  #addAny(cells: Int32Array, offset: number, xStride: number, yStride: number): void {
    const xTotals = this.#xTotals;
    const yTotals = this.#yTotals;
    const xLevels = this.#xLevels;
    const yLevels = this.#yLevels;
    const terms = this.#terms;
    let total = 0;
    let xSeen = 0;
    let ySeen = 0;
    for (let j = 0; j < yLevels; j++) yTotals[j] = 0;
    for (let i = 0; i < xLevels; i++) {
      let sum = 0;
      for (let j = 0; j < yLevels; j++) {
        const count = cells[offset + i * xStride + j * yStride];
        if (count > 0 && yTotals[j] === 0) ySeen++;
        yTotals[j] += count;
        sum += count;
      }
      xTotals[i] = sum;
      total += sum;
      if (sum > 0) xSeen++;
    }
    this.rows += total;
    if (xSeen < 2 || ySeen < 2) return;
    this.df += (xSeen - 1) * (ySeen - 1);
    let part = 0;
    for (let i = 0; i < xLevels; i++) {
      for (let j = 0; j < yLevels && xTotals[i] > 0; j++) {
        const count = cells[offset + i * xStride + j * yStride];
        if (terms) part += terms[count];
        else if (yTotals[j] > 0)
          part += (count * total - xTotals[i] * yTotals[j]) ** 2 / (total * xTotals[i] * yTotals[j]);
      }
      if (terms) part -= terms[xTotals[i]];
    }
    for (let j = 0; terms && j < yLevels; j++) part -= terms[yTotals[j]];
    this.statistic += terms ? part + terms[total] : part;
  }
}

/** 2 n ln n for every count up to `rows`. */
function likelihoodTerms(rows: number): Float64Array {
  const terms = new Float64Array(rows + 1);
  for (let count = 2; count <= rows; count++) terms[count] = 2 * count * Math.log(count);
  return terms;
}

/** Reads the strata out of one full table. The conditions must have no missing cells. */
function sumDense(
  sum: StrataSum,
  tables: CountTables,
  factors: readonly Factor[],
  x: number,
  y: number,
  given: readonly number[],
): void {
  const axes = tables.arrange([x, y, ...given]);
  const first = tables.find(axes);
  let size = 1;
  let xStride = 0;
  let yStride = 0;
  for (let i = 0; i < axes.length; i++) {
    if (axes[i] === x) xStride = size;
    if (axes[i] === y) yStride = size;
    size *= factors[axes[i]].span;
  }
  // The conditions' axes lie below, between and above those of x and y.
  const low = Math.min(xStride, yStride);
  const high = Math.max(xStride, yStride);
  const lowStep = low * factors[low === xStride ? x : y].span;
  const highStep = high * factors[high === xStride ? x : y].span;
  const { cells } = tables;
  for (let above = first; above < first + size; above += highStep) {
    for (let between = above; between < above + high; between += lowStep)
      sum.add(cells, between, between + low, xStride, yStride);
  }
}

/** Splits each stratum by a factor, numbering just the parts that have rows. Returns their count. */
function refineStrata(
  strata: Int32Array,
  count: number,
  { codes, span, gap }: Factor,
  parts: Int32Array,
): number {
  parts.fill(-1, 0, count * span);
  let found = 0;
  for (let row = 0; row < strata.length; row++) {
    if (codes[row] === gap) strata[row] = -1;
    if (strata[row] < 0) continue;
    const part = strata[row] * span + codes[row];
    if (parts[part] < 0) parts[part] = found++;
    strata[row] = parts[part];
  }
  return found;
}

/** For a huge table, or conditions with missing cells: groups the rows by stratum, and counts one stratum at a time. */
function sumSparse(
  sum: StrataSum,
  x: Factor,
  y: Factor,
  given: readonly number[],
  factors: readonly Factor[],
): void {
  const strata = new Int32Array(x.codes.length);
  let parts = new Int32Array(0);
  let count = 1;
  for (const condition of given) {
    const factor = factors[condition];
    if (parts.length < count * factor.span)
      parts = new Int32Array(Math.max(count * factor.span, 4 * strata.length));
    count = refineStrata(strata, count, factor, parts);
  }
  const { rows, starts } = groupRows(strata, count);
  const cells = new Int32Array(x.span * y.span);
  for (let stratum = 0; stratum < count; stratum++) {
    const start = starts[stratum];
    const end = starts[stratum + 1];
    for (let i = start; i < end; i++) cells[x.codes[rows[i]] + x.span * y.codes[rows[i]]]++;
    sum.add(cells, 0, 1, 1, x.span);
    for (let i = start; i < end; i++) cells[x.codes[rows[i]] + x.span * y.codes[rows[i]]] = 0;
  }
}

/** Fractions with more distinct values than this are a quantity, not codes. */
const MOST_FRACTIONAL_CODES = 12;

type Method = "gSquare" | "chiSquare";

function readCodes(column: Column, name: string): Labels {
  const labels = categoriesOf(column, name);
  const isFractional =
    column.type === "number" && labels.levels.some((level) => !Number.isInteger(Number(level)));
  if (!isFractional || labels.levels.length <= MOST_FRACTIONAL_CODES) return labels;
  const message = `Column ${quote(name)} holds a quantity. Group its values, or use mixedTest or fisherZ.`;
  throw new CausalError("wrong-type", message);
}

/** Whether two factors are one, but for the names of their levels. */
function areCopies(a: Factor, b: Factor): boolean {
  if (a.span !== b.span || a.rareRows.length !== b.rareRows.length) return false;
  const partners = new Int32Array(a.span).fill(-1);
  return a.codes.every((code, row) => {
    if (partners[code] < 0) partners[code] = b.codes[row];
    return partners[code] === b.codes[row];
  });
}

export function discreteEngine(sample: TestSample, method: Method, readLabels = categoriesOf): TestEngine {
  const { names, nodes, rows, notes } = sample;
  const factors = sample.columns.map((column, index) => factorOf(readLabels(column, names[index])));
  const tables = new CountTables(factors, rows);
  const sum = new StrataSum(method === "gSquare" ? likelihoodTerms(rows) : null);
  const mostCells = Math.min(MOST_TABLE_CELLS, 512 + 8 * rows);
  const measure = (x: number, y: number, given: readonly number[]): TestResult => {
    let cells = factors[x].span * factors[y].span;
    for (const condition of given) cells *= factors[condition].gap < 0 ? factors[condition].span : Infinity;
    sum.start(factors[x], factors[y]);
    if (cells <= mostCells) sumDense(sum, tables, factors, x, y, given);
    else sumSparse(sum, factors[x], factors[y], given, factors);
    return chiSquareResult(sum.statistic, sum.df, sum.rows);
  };
  const checkDependencies = () => {
    for (const [second, factor] of factors.entries()) {
      const first = factors.findIndex((other, index) => index === second || areCopies(other, factor));
      if (first < second) refuseDependent([names[first], names[second]]);
    }
  };
  const cost = 3000 + (sample.gaps ? 10 : 1) * rows;
  return { names, nodes, rows, notes, method, cost, measure, checkDependencies };
}

function discreteTest(method: Method, data: Data, options: TestOptions): IndependenceTest {
  const sample = readSample(data, parseOptions(method, options, testFields()));
  if (sample.gaps !== "ml") return testOf(discreteEngine(sample, method, readCodes));
  throw new CausalError(
    "unsupported",
    `${method} cannot use missing: "ml". Use "perTest" or "drop", or mixedTest.`,
  );
}

/**
 * Tests whether categories are independent, by the likelihood ratio. Numbers are read as codes. Degrees of freedom
 * count only the levels seen in each stratum, and with none left the result is untestable.
 *
 * @remarks
 * A column may have 100 labels or whole numbers, or 12 fractions. It suits categories whose causes interact. Where
 * they add up, as with grades or survey scales, use `mixedTest`.
 *
 * @example
 * ```ts
 * gSquare(students, { columns: ["track", "passed", "school"] }).run("track", "passed", ["school"]).pValue;
 * ```
 */
export function gSquare(data: Data, options: TestOptions = {}): IndependenceTest {
  return discreteTest("gSquare", data, options);
}

/**
 * Tests whether categories are independent, by Pearson's statistic without a continuity correction. It is otherwise as
 * `gSquare`.
 *
 * @example
 * ```ts
 * chiSquare(students, { columns: ["track", "passed", "school"] }).run("track", "passed", ["school"]).pValue;
 * ```
 */
export function chiSquare(data: Data, options: TestOptions = {}): IndependenceTest {
  return discreteTest("chiSquare", data, options);
}
