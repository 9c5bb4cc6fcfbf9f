// Cached contingency tables, and the sum of a statistic over their strata.

import { countLevels, type Labels } from "../../data/table/labels.ts";
import { groupRows } from "../../numeric/grouping.ts";
import { countWorkspace, type StrataSum } from "../../numeric/kernels/counts.ts";
import { chiSquareResult, type TestEngine } from "./test.ts";

/** A cell's place in a slice, which is half of a table at most, must fit in 16 bits. */
const MOST_TABLE_CELLS = 1 << 17;
/** Larger tables are seldom asked for twice, and would crowd out those that are. */
const LARGEST_KEPT_TABLE = 2048;
/** The words of tables, and of gathered codes, that may be cached before each cache starts afresh. */
const CACHED_CELLS = 5e6;
const CACHED_CODES = 2e6;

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

const levelsOf = ({ span, gap }: Factor) => (gap < 0 ? span : gap);

/** Sorts factors into the order of their table's axes, fastest first: the one with the fewest rare rows is last. */
function sortAxes(axes: number[], factors: readonly Factor[]): number[] {
  for (let i = 1; i < axes.length; i++) {
    const moved = axes[i];
    const rare = factors[moved].rareRows.length;
    let j = i;
    for (; j > 0 && (factors[axes[j - 1]].rareRows.length - rare || moved - axes[j - 1]) < 0; j--)
      axes[j] = axes[j - 1];
    axes[j] = moved;
  }
  return axes;
}

/** The rows by the values of their conditions, where none is missing. Some strata may be empty. */
function groupByStratum(conditions: readonly Factor[], rows: number) {
  const strata = new Int32Array(rows);
  let count = 1;
  for (const { span, gap, rareRows, ends } of conditions) {
    // The rows with each rare value leave their stratum for a new one, which is numbered from `first` on.
    const parts = new Int32Array(count);
    for (let code = 1, i = 0; code < span; code++) {
      for (const first = count; i < ends[code]; i++) {
        const stratum = code === gap ? -1 : strata[rareRows[i]];
        if (stratum >= 0 && parts[stratum] < first) parts[stratum] = count++;
        strata[rareRows[i]] = stratum < 0 ? -1 : parts[stratum];
      }
    }
  }
  return groupRows(strata, count);
}

/**
 * Tests on contingency tables, each counted once. A table's slice at its last factor's commonest value is the table of
 * the other factors less the other slices, so only that factor's rare rows are read.
 * @param createStatistic - Given the memory, another statistic than G².
 * @see Moore and Lee (1998), "Cached sufficient statistics for efficient machine learning with large datasets".
 */
export function createMeasure(
  factors: readonly Factor[],
  rows: number,
  createStatistic?: (cells: Int32Array) => StrataSum,
): TestEngine["measure"] {
  // In words, the memory holds each rare row's place in a table, 2 n ln n for each count, where a test's strata start,
  // gathered codes, the table of no factors, and the other tables. Places and codes lie two to a word, so that one
  // addition serves two rows.
  const starts = 4 * rows + 2;
  const gatheredStart = starts + MOST_TABLE_CELLS;
  const root = gatheredStart + rows + CACHED_CODES;
  const { functions: kernel, buffer } = countWorkspace(4 * (root + CACHED_CELLS + 3 * MOST_TABLE_CELLS));
  const cells = new Int32Array(buffer);
  const halves = new Uint16Array(buffer);
  const terms = new Float64Array(rows + 1).map((_, count) => 2 * count * Math.log(count || 1));
  const sumStrata = createStatistic?.(cells) ?? kernel.sumStrata;
  const mostCells = Math.min(MOST_TABLE_CELLS, 512 + 16 * rows);
  /** From a table's offset and one more factor to the larger table's offset. */
  const tables = new Map<number, number>();
  /** Where one factor's codes in another's rare rows are. */
  const gathered = new Map<number, number>();
  let tablesEnd = root;
  let gatheredEnd = root;
  let turn: number;

  /** Other tests share the memory. Each takes the next turn in its last word, and so sees whether another was there. */
  const makeRoom = () => {
    const isOverwritten = turn !== cells[cells.length - 1];
    if (!isOverwritten && tablesEnd < root + CACHED_CELLS) return;
    tables.clear();
    if (isOverwritten) gathered.clear();
    new Float64Array(buffer).set(terms, rows);
    cells[root] = rows;
    tablesEnd = root + 1;
    turn = ++cells[cells.length - 1];
  };

  const gather = (factor: number, within: number): number => {
    const key = within * factors.length + factor;
    let offset = gathered.get(key);
    if (offset) return offset;
    const { codes } = factors[factor];
    const { rareRows } = factors[within];
    if (gatheredEnd + rows > root) {
      gathered.clear();
      gatheredEnd = gatheredStart;
    }
    offset = gatheredEnd;
    for (let i = 0; i < rareRows.length; i++) halves[2 * offset + i] = codes[rareRows[i]];
    gatheredEnd += (rareRows.length + 1) >> 1;
    gathered.set(key, offset);
    return offset;
  };

  /** Writes at `offset` the table of the axes up to `depth`, from that of the axes before it, which has `size` cells. */
  const extend = (offset: number, inner: number, size: number, axes: readonly number[], depth: number) => {
    const { span, ends, rareRows } = factors[axes[depth]];
    const words = (rareRows.length + 1) >> 1;
    cells
      .fill(0, 0, words)
      .fill(0, offset + size, offset + size * span)
      .copyWithin(offset, inner, inner + size);
    for (let axis = 0, stride = 1; axis < depth; stride *= factors[axes[axis++]].span)
      kernel.addScaled(0, gather(axes[axis], axes[depth]), stride, words);
    for (let code = 1; code < span; code++) {
      kernel.tally(offset + code * size, ends[code - 1], ends[code]);
      kernel.addScaled(offset, offset + code * size, -1, size);
    }
  };

  const findTable = (axes: readonly number[]): number => {
    let offset = root;
    for (let depth = 0, size = 1, free = tablesEnd; depth < axes.length; depth++) {
      const key = (offset - root) * factors.length + axes[depth];
      const largerSize = size * factors[axes[depth]].span;
      let larger = tables.get(key);
      if (!larger) {
        larger = free;
        free += largerSize;
        extend(larger, offset, size, axes, depth);
        if (largerSize <= LARGEST_KEPT_TABLE) {
          tables.set(key, larger);
          tablesEnd = free;
        }
      }
      offset = larger;
      size = largerSize;
    }
    return offset;
  };

  /** Repeats the strata that are listed so far for each level of a condition, and returns how many there are then. */
  const repeatStrata = (count: number, levels: number, stride: number): number => {
    for (let entry = starts, end = starts + count * (levels - 1); entry < end; entry++)
      cells[count + entry] = cells[entry] + stride;
    return count * levels;
  };

  return (first, second, given) => {
    makeRoom();
    const axes = sortAxes([first, second, ...given], factors);
    const isInOrder = axes.indexOf(first) < axes.indexOf(second);
    const x = factors[isInOrder ? first : second];
    const y = factors[isInOrder ? second : first];
    let size = 1;
    let hasGaps = false;
    for (const axis of axes) {
      size *= factors[axis].span;
      hasGaps ||= factors[axis].gap >= 0;
    }
    let across = 1;
    let down = x.span;
    // A stratum with only y's commonest value adds nothing, so that row is read only if the rows must be counted.
    const sum = (count: number) =>
      sumStrata(starts, count, levelsOf(x), levelsOf(y), across, down, +!hasGaps, rows);
    const isDense = size <= mostCells;
    if (isDense) cells[starts] = findTable(axes);
    cells[0] = 0;
    cells[1] = 0;
    let statistic = 0;
    if (isDense) {
      let count = 1;
      for (let axis = 0, stride = 1; axis < axes.length; stride *= factors[axes[axis++]].span) {
        const factor = factors[axes[axis]];
        if (factor === x) across = stride;
        else if (factor === y) down = stride;
        else count = repeatStrata(count, levelsOf(factor), stride);
      }
      statistic = sum(count);
    } else {
      // A huge table is counted and summed one stratum at a time.
      const groups = groupByStratum(
        given.map((axis) => factors[axis]),
        rows,
      );
      let i = 0;
      for (const end of groups.starts) {
        if (i === end) continue;
        cells.fill(0, tablesEnd, tablesEnd + down * y.span);
        for (; i < end; i++) cells[tablesEnd + x.codes[groups.rows[i]] + down * y.codes[groups.rows[i]]]++;
        cells[starts] = tablesEnd;
        statistic += sum(1);
      }
    }
    return chiSquareResult(statistic, cells[0], hasGaps ? cells[1] : rows);
  };
}
