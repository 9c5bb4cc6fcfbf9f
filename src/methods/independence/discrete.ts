// G² and Pearson's chi-square.

import { CausalError } from "../../core/error.ts";
import { parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import type { Labels } from "../../data/table/labels.ts";
import type { Column, Data } from "../../data/table/types.ts";
import type { StrataSum } from "../../numeric/kernels/counts.ts";
import { categoriesOf } from "./blocks.ts";
import { createMeasure, type Factor, factorOf } from "./contingency.ts";
import { readSample, refuseDependent, type TestOptions, type TestSample, testFields } from "./sample.ts";
import { type IndependenceTest, type TestEngine, testOf } from "./test.ts";

function createPearsonSum(cells: Int32Array): StrataSum {
  const rowTotals = new Float64Array(256);
  const columnTotals = new Float64Array(256);
  return (starts, count, columns, rows, across, down) => {
    let statistic = 0;
    for (let entry = starts; entry < starts + count; entry++) {
      const start = cells[entry];
      let total = 0;
      let rowsSeen = 0;
      let columnsSeen = 0;
      for (let column = 0; column < columns; column++) columnTotals[column] = 0;
      for (let row = 0; row < rows; row++) {
        let sum = 0;
        for (let column = 0; column < columns; column++) {
          const observed = cells[start + row * down + column * across];
          if (observed > 0 && columnTotals[column] === 0) columnsSeen++;
          columnTotals[column] += observed;
          sum += observed;
        }
        rowTotals[row] = sum;
        total += sum;
        if (sum > 0) rowsSeen++;
      }
      cells[1] += total;
      if (rowsSeen < 2 || columnsSeen < 2) continue;
      cells[0] += (rowsSeen - 1) * (columnsSeen - 1);
      for (let row = 0; row < rows; row++) {
        for (let column = 0; column < columns; column++) {
          const margins = rowTotals[row] * columnTotals[column];
          if (margins > 0)
            statistic +=
              (cells[start + row * down + column * across] * total - margins) ** 2 / (total * margins);
        }
      }
    }
    return statistic;
  };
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

export function discreteEngine(
  sample: TestSample,
  method: Method,
  readLabels = categoriesOf,
  createStatistic?: typeof createPearsonSum,
): TestEngine {
  const { names, nodes, rows, notes } = sample;
  const factors = sample.columns.map((column, index) => factorOf(readLabels(column, names[index])));
  const measure = createMeasure(factors, rows, createStatistic);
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
  const createStatistic = method === "chiSquare" ? createPearsonSum : undefined;
  if (sample.gaps !== "ml") return testOf(discreteEngine(sample, method, readCodes, createStatistic));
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
