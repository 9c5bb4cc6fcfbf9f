import { CausalError } from "../../core/error.ts";
import { parseOptions } from "../../core/schema.ts";
import type { Data } from "../../data/table/types.ts";
import { completeRows } from "../../model/frame.ts";
import { gather } from "../../numeric/grouping.ts";
import {
  cholesky,
  choleskyInPlace,
  choleskySolve,
  RANK_TOLERANCE,
  solveLower,
} from "../../numeric/linalg/cholesky.ts";
import { addToBasis } from "../../numeric/linalg/gram-schmidt.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { ranks } from "../../numeric/sort.ts";
import { dot, extent, mean, sum } from "../../numeric/summary.ts";
import { blocksOf, checkBlocks, expandColumn } from "./blocks.ts";
import { readSample, refuseDependent, type TestOptions, type TestSample, testFields } from "./sample.ts";
import {
  chiSquareResult,
  type IndependenceTest,
  type TestEngine,
  type TestResult,
  testOf,
  untestable,
} from "./test.ts";

/** Keeps the regression solvable when features repeat each other, and is too small to change its fit. */
const RIDGE = 1e-9;
const MOST_FEATURES = 120;
const MOST_DEGREE = 16;
/** The numbers that the cache of conditions may hold before it starts afresh. */
const MOST_CACHED_CELLS = 1 << 23;
const ROWS_PER_FEATURE = 8;

/** A variable in one test's rows: a quantity, or the dummies of a category. */
interface CodedVariable {
  readonly isQuantity: boolean;
  readonly columns: readonly Float64Array[];
}

/** A condition's columns, normalized, and the curves that stand for it: polynomials of its ranks, or its dummies. */
interface Condition {
  readonly isQuantity: boolean;
  readonly plain: readonly Float64Array[];
  readonly curved: readonly Float64Array[];
}

/** Centered and scaled to length one; all zeros if it was constant. */
function normalized(values: Float64Array): Float64Array {
  const center = mean(values);
  const result = new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) result[row] = values[row] - center;
  const scale = 1 / (Math.sqrt(dot(result, result)) || 1);
  for (let row = 0; row < values.length; row++) result[row] *= scale;
  return result;
}

function product(a: Float64Array, b: Float64Array): Float64Array {
  const result = new Float64Array(a.length);
  for (let row = 0; row < a.length; row++) result[row] = a[row] * b[row];
  return result;
}

/** Legendre polynomials of degree 1 and up, of the ranks scaled to (-1, 1). They are bounded, so outliers do no harm. */
function rankPolynomials(values: Float64Array, degree: number): Float64Array[] {
  const scaled = ranks(values);
  for (let row = 0; row < scaled.length; row++) scaled[row] = (2 * scaled[row] - 1) / values.length - 1;
  const terms = [new Float64Array(values.length).fill(1), scaled];
  for (let k = 1; k < degree; k++) {
    const [before, last, next] = [terms[k - 1], terms[k], new Float64Array(values.length)];
    for (let row = 0; row < next.length; row++)
      next[row] = ((2 * k + 1) * scaled[row] * last[row] - k * before[row]) / (k + 1);
    terms.push(next);
  }
  return terms.slice(1);
}

/** A feature to be computed only if there are rows enough for all of its order and below. */
interface BasisFunction {
  readonly order: number;
  readonly make: () => Float64Array;
}

function expandCondition({ isQuantity, columns }: CodedVariable): Condition {
  const plain = columns.map(normalized);
  const degree = Math.min(MOST_DEGREE, Math.ceil(columns[0].length ** (1 / 3)));
  return { isQuantity, plain, curved: isQuantity ? rankPolynomials(columns[0], degree) : plain };
}

function listBasis(given: readonly Condition[]): BasisFunction[] {
  const plain = given.map((condition) => condition.plain);
  const curved = given.map((condition) => condition.curved);
  const terms: BasisFunction[] = [];
  for (const [i, { isQuantity }] of given.entries()) {
    for (const values of plain[i]) terms.push({ order: 0, make: () => values });
    for (const [k, values] of isQuantity ? curved[i].entries() : [])
      terms.push({ order: k + 1, make: () => values });
    if (isQuantity) terms.push({ order: 2, make: () => product(plain[i][0], plain[i][0]) });
    for (let j = 0; j < i; j++) {
      for (const [k, a] of curved[i].entries()) {
        for (const [l, b] of curved[j].entries()) {
          const order = (isQuantity ? k : 0) + (given[j].isQuantity ? l : 0) + 2.5;
          terms.push({ order, make: () => product(a, b) });
        }
      }
      if (isQuantity && given[j].isQuantity)
        terms.push({ order: 2.5, make: () => product(plain[i][0], plain[j][0]) });
    }
  }
  return terms;
}

// A pass over the rows costs more than the arithmetic in it, so each serves four features. The last ones may repeat.

const takeFour = (features: readonly Float64Array[], first: number) =>
  [0, 1, 2, 3].map((k) => features[first + k] ?? features[first]);

function multiplyFour(
  features: readonly Float64Array[],
  first: number,
  values: Float64Array,
  out: Float64Array,
): void {
  const [a, b, c, d] = takeFour(features, first);
  let sumA = 0;
  let sumB = 0;
  let sumC = 0;
  let sumD = 0;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    sumA += a[row] * value;
    sumB += b[row] * value;
    sumC += c[row] * value;
    sumD += d[row] * value;
  }
  out.set([sumA, sumB, sumC, sumD], first);
}

function subtractFour(
  features: readonly Float64Array[],
  first: number,
  slopes: Float64Array,
  values: Float64Array,
): void {
  const [a, b, c, d] = takeFour(features, first);
  const slopeA = slopes[first];
  const slopeB = slopes[first + 1];
  const slopeC = slopes[first + 2];
  const slopeD = slopes[first + 3];
  for (let row = 0; row < values.length; row++)
    values[row] = values[row] - slopeA * a[row] - slopeB * b[row] - slopeC * c[row] - slopeD * d[row];
}

/** Regression on smooth functions of the given variables and of their pairs, as many as the rows can support. */
class Smoother {
  readonly features: readonly Float64Array[];
  private readonly factor: Float64Array;

  constructor(given: readonly Condition[], rows: number) {
    const terms = listBasis(given).sort((a, b) => a.order - b.order);
    const tooHigh =
      terms[Math.min(MOST_FEATURES, Math.floor(Math.min(rows / ROWS_PER_FEATURE, 2 * Math.sqrt(rows))))]
        ?.order ?? Infinity;
    this.features = terms
      .filter(({ order }) => order === 0 || order < tooHigh)
      .map(({ make }) => normalized(make()));
    const size = this.features.length;
    this.factor = size > 0 ? crossProducts(this.features) : new Float64Array(0);
    for (let i = 0; i < size; i++) this.factor[i * size + i] += RIDGE;
    choleskyInPlace(this.factor, size);
  }

  /** What the features leave unexplained of the values, once these are normalized. */
  residuals(values: Float64Array): Float64Array {
    const rest = normalized(values);
    const slopes = new Float64Array(this.features.length + 3);
    for (let first = 0; first < this.features.length; first += 4)
      multiplyFour(this.features, first, rest, slopes);
    slopes.fill(0, this.features.length);
    choleskySolve(this.factor, this.features.length, slopes);
    for (let first = 0; first < this.features.length; first += 4)
      subtractFour(this.features, first, slopes, rest);
    return rest;
  }
}

/** With more products than this, their covariance is too poorly known to be worth estimating. */
const MOST_PRODUCTS = 64;
const FEWEST_SPARE_ROWS = 10;

/** Orthonormal functions of a variable from which all that the conditions explain is gone. None if that is everything. */
function unexplainedFeatures({ isQuantity, columns }: CodedVariable, smoother: Smoother): Float64Array[] {
  let features = columns;
  if (isQuantity) {
    // Removing the trend first leaves the second regression little to do, and so little to get wrong.
    const rest = smoother.residuals(columns[0]);
    if (dot(rest, rest) <= RANK_TOLERANCE) return [];
    features = rankPolynomials(rest, rest.length < 100 ? 2 : rest.length < 400 ? 3 : 4);
  }
  const basis: Float64Array[] = [];
  for (const values of features) addToBasis(basis, smoother.residuals(values), RANK_TOLERANCE);
  return basis;
}

/**
 * The squared size of the covariances between two sets of features. Their variance is taken both as under plain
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

function inCompleteRows(variables: readonly CodedVariable[]): CodedVariable[] {
  const kept = completeRows(variables.flatMap(({ columns }) => columns));
  return variables.map(({ isQuantity, columns }) => ({
    isQuantity,
    columns: columns.map((values) => gather(values, kept)),
  }));
}

function measureNonlinear(
  variables: readonly CodedVariable[],
  names: readonly string[],
  expand: typeof expandCondition,
): TestResult {
  const [x, y, ...given] = variables;
  const rows = x.columns[0].length;
  const isConstant = ({ columns }: CodedVariable) =>
    columns.map(extent).every(([least, most]) => least === most);
  if (rows <= FEWEST_SPARE_ROWS || isConstant(x) || isConstant(y)) return untestable(rows);
  const smoother = new Smoother(given.map(expand), rows);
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

function nonlinearEngine(sample: TestSample): TestEngine {
  const { names, nodes, rows, notes, gaps } = sample;
  if (gaps === "ml") {
    throw new CausalError("unsupported", 'nonlinearTest cannot use missing: "ml". Use "perTest" or "drop".');
  }
  const variables = sample.columns.map((column, index): CodedVariable => {
    const columns = expandColumn(column, names[index]);
    const [least, most] = extent(columns[0]);
    return { isQuantity: columns[0].some((value) => value > least && value < most), columns };
  });
  const conditions = new Map<CodedVariable, Condition>();
  const expandOnce = (variable: CodedVariable) => {
    const condition = conditions.get(variable) ?? expandCondition(variable);
    if (conditions.size * MOST_DEGREE * rows > MOST_CACHED_CELLS) conditions.clear();
    conditions.set(variable, condition);
    return condition;
  };
  return {
    names,
    nodes,
    rows,
    notes,
    method: "nonlinearTest",
    cost: 20_000 + 500 * rows,
    measure(x, y, given) {
      const order = [x, y, ...given];
      const used = order.map((node) => variables[node]);
      const usedNames = order.map((node) => names[node]);
      return gaps
        ? measureNonlinear(inCompleteRows(used), usedNames, expandCondition)
        : measureNonlinear(used, usedNames, expandOnce);
    },
    checkDependencies: () => checkBlocks(blocksOf(sample)),
  };
}

/**
 * A test that sees curved effects, such as a U shape, and effects on variance, for numbers and categories.
 * It regresses polynomials of x's and y's ranks on smooth functions of the given variables, and tests whether what
 * is left is correlated. It draws no random numbers, and its time grows as rows × ln(rows).
 *
 * @remarks
 * The polynomials have degree up to 4, and the smooth functions are of the conditions and their pairs. On linear
 * effects it has less power than `fisherZ`.
 *
 * @example
 * ```ts
 * pc(nonlinearTest(students, { columns: ["prior", "sleep", "exam"] })).graph;
 * ```
 * @see Shah and Peters (2020), "The hardness of conditional independence testing and the generalised covariance
 * measure"; Strobl, Zhang and Visweswaran (2019), "Approximate kernel-based conditional independence tests".
 */
export function nonlinearTest(data: Data, options: TestOptions = {}): IndependenceTest {
  parseOptions("nonlinearTest", options, testFields());
  return testOf(nonlinearEngine(readSample(data, options)));
}
