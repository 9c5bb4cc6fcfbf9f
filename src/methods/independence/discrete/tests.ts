import { CausalError } from "../../../core/error.ts";
import { parseOptions } from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import type { Column, Data } from "../../../data/table/types.ts";
import { categoriesOf } from "../blocks.ts";
import {
  readSample,
  refuseDependent,
  type TestOptions,
  type TestSample,
  testFields,
  testVariables,
} from "../sample.ts";
import { chiSquareResult, type IndependenceTest, type TestEngine, type TestResult, testOf } from "../test.ts";
import {
  CountTables,
  type Factor,
  factorOf,
  likelihoodTerms,
  MOST_TABLE_CELLS,
  StrataSum,
  sumDense,
  sumSparse,
} from "./tables.ts";

/** Fractions with more distinct values than this are a quantity, not codes. */
const MOST_FRACTIONAL_CODES = 12;

type Method = "gSquare" | "chiSquare";

function readFactor(column: Column, name: string): Factor {
  const labels = categoriesOf(column, name);
  const isFractional =
    column.type === "number" && labels.levels.some((level) => !Number.isInteger(Number(level)));
  if (!isFractional || labels.levels.length <= MOST_FRACTIONAL_CODES) return factorOf(labels);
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

export function discreteEngine(sample: TestSample, method: Method): TestEngine {
  const { names, rows } = sample;
  if (sample.gaps === "ml") {
    throw new CausalError(
      "unsupported",
      `${method} cannot use missing: "ml". Use "perTest" or "drop", or mixedTest.`,
    );
  }
  const factors = sample.columns.map((column, index) => readFactor(column, names[index]));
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
  return { ...testVariables(sample), method, cost, measure, checkDependencies };
}

/**
 * The likelihood-ratio test for categories. Numbers are read as codes. Degrees of freedom count only the levels
 * seen in each stratum, and with none left the result is untestable.
 */
export function gSquare(data: Data, options: TestOptions = {}): IndependenceTest {
  parseOptions("gSquare", options, testFields());
  return testOf(discreteEngine(readSample(data, options), "gSquare"));
}

/** Pearson's test for categories, without a continuity correction, and otherwise as `gSquare`. */
export function chiSquare(data: Data, options: TestOptions = {}): IndependenceTest {
  parseOptions("chiSquare", options, testFields());
  return testOf(discreteEngine(readSample(data, options), "chiSquare"));
}
