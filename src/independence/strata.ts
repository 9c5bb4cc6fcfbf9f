import { groupRows } from "../numeric/grouping.ts";
import type { CountTables, Factor } from "./count-tables.ts";

const levelsOf = ({ span, gap }: Factor) => (gap < 0 ? span : gap);

/** Sums G² or Pearson's statistic, and its degrees of freedom, over strata that are each a table of x by y. */
export class StrataSum {
  statistic = 0;
  df = 0;
  rows = 0;
  /** For G², 2 n ln n of each count, so that no logarithm is taken per cell. Null for Pearson's statistic. */
  private readonly terms: Float64Array | null;
  private readonly xTotals = new Int32Array(256);
  private readonly yTotals = new Int32Array(256);
  private xLevels = 0;
  private yLevels = 0;

  constructor(terms: Float64Array | null) {
    this.terms = terms;
  }

  start(x: Factor, y: Factor): void {
    this.statistic = 0;
    this.df = 0;
    this.rows = 0;
    this.xLevels = levelsOf(x);
    this.yLevels = levelsOf(y);
  }

  /** Adds the strata whose first cells are `start` up to `end`. */
  add(cells: Int32Array, start: number, end: number, xStride: number, yStride: number): void {
    const { terms, xLevels, yLevels } = this;
    if (terms && xLevels === 2 && yLevels > 1)
      this.addTwoRows(terms, cells, start, end, xStride, yStride, yLevels);
    else if (terms && yLevels === 2 && xLevels > 1)
      this.addTwoRows(terms, cells, start, end, yStride, xStride, xLevels);
    else for (let offset = start; offset < end; offset++) this.addAny(cells, offset, xStride, yStride);
  }

  /** G² where one variable has two levels, `down` apart: the commonest case, which needs no stored margins. */
  private addTwoRows(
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

  private addAny(cells: Int32Array, offset: number, xStride: number, yStride: number): void {
    const { xTotals, yTotals, xLevels, yLevels, terms } = this;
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
export function likelihoodTerms(rows: number): Float64Array {
  const terms = new Float64Array(rows + 1);
  for (let count = 2; count <= rows; count++) terms[count] = 2 * count * Math.log(count);
  return terms;
}

/** Reads the strata out of one full table. The conditions must have no missing cells. */
export function sumDense(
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
export function sumSparse(sum: StrataSum, x: Factor, y: Factor, given: readonly Factor[]): void {
  const strata = new Int32Array(x.codes.length);
  let parts = new Int32Array(0);
  let count = 1;
  for (const factor of given) {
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
