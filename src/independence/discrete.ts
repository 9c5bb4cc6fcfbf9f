import { CausalError } from "../core/error.ts";
import { checkOptions } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { groupRows, rowsWhere } from "../numeric/grouping.ts";
import type { Column, Data } from "../table/types.ts";
import { categoriesOf } from "./blocks.ts";
import { CountTables, type Factor, factorOf } from "./count-tables.ts";
import { chiSquareResult, type TestEngine, type TestResult } from "./engine.ts";
import { readSample, refuseDependent, type Sample, TEST_KEYS, type TestOptions } from "./sample.ts";
import { type IndependenceTest, testOf } from "./test.ts";

/** Numbers with more distinct values than these are quantities, not codes. */
const MOST_WHOLE_CODES = 30;
const MOST_FRACTIONAL_CODES = 12;

type Method = "gSquare" | "chiSquare";

/** Sums a statistic and its degrees of freedom over strata, each a table of x by y. */
class StrataSum {
  statistic = 0;
  df = 0;
  rows = 0;
  private readonly isPearson: boolean;
  private readonly xTotals = new Int32Array(256);
  private readonly yTotals = new Int32Array(256);
  private xLevels = 0;
  private yLevels = 0;

  constructor(method: Method) {
    this.isPearson = method === "chiSquare";
  }

  start(x: Factor, y: Factor): void {
    this.statistic = 0;
    this.df = 0;
    this.rows = 0;
    this.xLevels = x.gap < 0 ? x.span : x.gap;
    this.yLevels = y.gap < 0 ? y.span : y.gap;
  }

  add(cells: Int32Array, offset: number, xStride: number, yStride: number): void {
    const { xTotals, yTotals, xLevels, yLevels } = this;
    let [total, xSeen, ySeen] = [0, 0, 0];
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
    for (let i = 0; i < xLevels; i++) {
      for (let j = 0; j < yLevels && xTotals[i] > 0; j++) {
        const count = cells[offset + i * xStride + j * yStride];
        const expected = (xTotals[i] * yTotals[j]) / total;
        if (this.isPearson) this.statistic += expected > 0 ? (count - expected) ** 2 / expected : 0;
        else if (count > 0) this.statistic += 2 * count * Math.log(count / expected);
      }
    }
  }
}

/** Reads the strata out of one full table. */
function sumDense(
  sum: StrataSum,
  tables: CountTables,
  factors: readonly Factor[],
  x: number,
  y: number,
  given: readonly number[],
) {
  const axes = tables.arrange([x, y, ...given]);
  const strata = [tables.find(axes)];
  let [stride, xStride, yStride] = [1, 0, 0];
  for (const axis of axes) {
    const { span, gap } = factors[axis];
    if (axis === x) xStride = stride;
    else if (axis === y) yStride = stride;
    else {
      const added = strata.length * ((gap < 0 ? span : gap) - 1);
      for (let i = 0, step = strata.length; i < added; i++)
        strata.push(strata[strata.length - step] + stride);
    }
    stride *= span;
  }
  for (const offset of strata) sum.add(tables.cells, offset, xStride, yStride);
}

/** For a table with more cells than rows: sorts the rows by stratum, and counts one stratum at a time. */
function sumSparse(sum: StrataSum, x: Factor, y: Factor, given: readonly Factor[]): void {
  let order = rowsWhere(x.codes.length, (row) => given.every(({ codes, gap }) => codes[row] !== gap));
  for (const { codes, span } of given) order = groupRows(Int32Array.from(codes), span, order).rows;
  const cells = new Int32Array(x.span * y.span);
  for (let i = 0; i < order.length; i++) {
    const row = order[i];
    cells[x.codes[row] + x.span * y.codes[row]]++;
    if (i + 1 < order.length && given.every(({ codes }) => codes[row] === codes[order[i + 1]])) continue;
    sum.add(cells, 0, 1, x.span);
    cells.fill(0);
  }
}

function readFactor(column: Column, name: string): Factor {
  if (column.type !== "number") return factorOf(categoriesOf(column, name));
  const labels = categoriesOf(column, name, MOST_WHOLE_CODES);
  const isWhole = labels.levels.every((level) => Number.isInteger(Number(level)));
  if (isWhole || labels.levels.length <= MOST_FRACTIONAL_CODES) return factorOf(labels);
  const message = `Column ${quote(name)} holds a quantity, not categories. Group its values, or use mixedTest or fisherZ.`;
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

export function discreteEngine(sample: Sample, method: Method): TestEngine {
  const { names, nodes, notes, rows } = sample;
  if (sample.gaps === "ml") {
    throw new CausalError(
      "unsupported",
      `${method} cannot use missing: "ml". Use "perTest" or "drop", or mixedTest.`,
    );
  }
  const factors = sample.columns.map((column, index) => readFactor(column, names[index]));
  const tables = new CountTables(factors, rows);
  const sum = new StrataSum(method);
  const mostCells = Math.min(1 << 20, 4096 + 8 * rows);
  const measure = (x: number, y: number, given: readonly number[]): TestResult => {
    let cells = factors[x].span * factors[y].span;
    for (const condition of given) cells *= factors[condition].span;
    sum.start(factors[x], factors[y]);
    if (cells <= mostCells) sumDense(sum, tables, factors, x, y, given);
    else
      sumSparse(
        sum,
        factors[x],
        factors[y],
        given.map((condition) => factors[condition]),
      );
    return chiSquareResult(sum.statistic, sum.df, sum.rows);
  };
  const checkDependencies = () => {
    for (const [second, factor] of factors.entries()) {
      const first = factors.findIndex((other, index) => index === second || areCopies(other, factor));
      if (first < second) refuseDependent([names[first], names[second]]);
    }
  };
  return { method, names, nodes, notes, rows, cost: 4000 + 2 * rows, measure, checkDependencies };
}

/**
 * The likelihood-ratio test for categories. Numbers are read as codes. Degrees of freedom count only the levels
 * seen in each stratum, and with none left the result is untestable.
 */
export function gSquare(data: Data, options: TestOptions = {}): IndependenceTest {
  checkOptions("gSquare", options, TEST_KEYS);
  return testOf(discreteEngine(readSample(data, options), "gSquare"));
}

/** Pearson's test for categories, without a continuity correction, and otherwise as `gSquare`. */
export function chiSquare(data: Data, options: TestOptions = {}): IndependenceTest {
  checkOptions("chiSquare", options, TEST_KEYS);
  return testOf(discreteEngine(readSample(data, options), "chiSquare"));
}
