import { CausalError } from "../core/error.ts";
import { checkOptions } from "../core/options.ts";
import { cholesky, RANK_TOLERANCE, solveLower } from "../numeric/cholesky.ts";
import { gather } from "../numeric/grouping.ts";
import { crossProducts } from "../numeric/product.ts";
import { dot, extent, sum } from "../numeric/summary.ts";
import type { Data } from "../table/types.ts";
import { blocksOf, expandColumn } from "./blocks.ts";
import { checkBlocks } from "./determined.ts";
import { chiSquareResult, type TestEngine, type TestResult, untestable } from "./engine.ts";
import { orthonormalize, product, rankPolynomials, Smoother, type Variable } from "./nonlinear-features.ts";
import { completeRows } from "./residuals.ts";
import { readSample, refuseDependent, type Sample, TEST_KEYS, type TestOptions } from "./sample.ts";
import { type IndependenceTest, testOf } from "./test.ts";

/** With more products than this, their covariance is too poorly known to be worth estimating. */
const MOST_PRODUCTS = 64;
const FEWEST_SPARE_ROWS = 10;

/** Orthonormal functions of a variable from which all that the conditions explain is gone. None if that is everything. */
function unexplainedFeatures({ isQuantity, columns }: Variable, smoother: Smoother): Float64Array[] {
  let features = columns;
  if (isQuantity) {
    // Removing the trend first leaves the second regression little to do, and so little to get wrong.
    const rest = smoother.residuals(columns[0]);
    if (dot(rest, rest) <= RANK_TOLERANCE) return [];
    features = rankPolynomials(rest, rest.length < 100 ? 2 : rest.length < 400 ? 3 : 4);
  }
  return orthonormalize(
    features.map((values) => smoother.residuals(values)),
    RANK_TOLERANCE,
  );
}

/**
 * The squared size of the covariances between two sets of features. Their spread is taken both as under plain
 * independence and as observed, and the smaller statistic is kept: the first fails where the conditions change
 * both variances, the second where levels are rare.
 */
function covarianceStatistic(xs: Float64Array[], ys: Float64Array[], isConditional: boolean): number {
  const sums = Float64Array.from(xs.flatMap((x) => ys.map((y) => dot(x, y))));
  const plain = xs[0].length * sum(sums.map((value) => value * value));
  if (!isConditional || sums.length > MOST_PRODUCTS) return plain;
  const factor = cholesky(crossProducts(xs.flatMap((x) => ys.map((y) => product(x, y)))), sums.length);
  if (factor === null) return plain;
  solveLower(factor, sums.length, sums);
  return Math.min(plain, dot(sums, sums));
}

function inCompleteRows(variables: readonly Variable[]): Variable[] {
  const kept = completeRows(variables.flatMap(({ columns }) => columns));
  return variables.map(({ isQuantity, columns }) => ({
    isQuantity,
    columns: columns.map((values) => gather(values, kept)),
  }));
}

function measureNonlinear(variables: readonly Variable[], names: readonly string[]): TestResult {
  const [x, y, ...given] = variables;
  const rows = x.columns[0].length;
  const isConstant = ({ columns }: Variable) => columns.map(extent).every(([least, most]) => least === most);
  if (rows <= FEWEST_SPARE_ROWS || isConstant(x) || isConstant(y)) return untestable(rows);
  const smoother = new Smoother(given, rows);
  const freeRows = rows - smoother.features.length - 1;
  if (freeRows < FEWEST_SPARE_ROWS) return untestable(rows);
  const [xs, ys] = [x, y].map((variable, side) => {
    const features = unexplainedFeatures(variable, smoother);
    return features.length > 0 ? features : refuseDependent([names[side], ...names.slice(2)]);
  });
  const df = xs.length * ys.length;
  if (freeRows <= df) return untestable(rows);
  return chiSquareResult((covarianceStatistic(xs, ys, given.length > 0) * freeRows) / rows, df, rows);
}

function nonlinearEngine(sample: Sample): TestEngine {
  const { names, nodes, notes, rows, gaps } = sample;
  if (gaps === "ml") {
    throw new CausalError("unsupported", 'nonlinearTest cannot use missing: "ml". Use "perTest" or "drop".');
  }
  const variables = sample.columns.map((column, index): Variable => {
    const columns = expandColumn(column, names[index]);
    const [least, most] = extent(columns[0]);
    return { isQuantity: columns[0].some((value) => value > least && value < most), columns };
  });
  return {
    method: "nonlinearTest",
    names,
    nodes,
    notes,
    rows,
    cost: 20_000 + 500 * rows,
    measure(x, y, given) {
      const order = [x, y, ...given];
      const used = order.map((node) => variables[node]);
      return measureNonlinear(
        gaps ? inCompleteRows(used) : used,
        order.map((node) => names[node]),
      );
    },
    checkDependencies: () => checkBlocks(blocksOf(sample, expandColumn)),
  };
}

/**
 * A test that sees curved effects, such as a U shape, and effects on spread, for numbers and categories.
 * It regresses polynomials of x's and y's ranks on smooth functions of the given variables, and tests whether what
 * is left is correlated. It draws no random numbers, and its time grows as rows × ln(rows).
 *
 * @see Shah and Peters (2020), "The hardness of conditional independence testing and the generalised covariance
 * measure"; Strobl, Zhang and Visweswaran (2019), "Approximate kernel-based conditional independence tests".
 */
export function nonlinearTest(data: Data, options: TestOptions = {}): IndependenceTest {
  checkOptions("nonlinearTest", options, TEST_KEYS);
  return testOf(nonlinearEngine(readSample(data, options)));
}
