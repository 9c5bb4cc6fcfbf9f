import { parseOptions } from "../../core/schema.ts";
import { isMoments, type Moments } from "../../data/moments.ts";
import { numberColumn } from "../../data/table/build.ts";
import { numbersOf } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { logChiSquareTail, normalScoresOf, twoSidedNormalTail } from "../../numeric/distributions/tails.ts";
import { RANK_TOLERANCE } from "../../numeric/linalg/cholesky.ts";
import {
  type Blocks,
  blockEngine,
  blocksOf,
  blocksOfMoments,
  expandColumn,
  handleDetermined,
  type PartialCovariances,
} from "./blocks.ts";
import { readSample, type TestOptions, type TestSample, testFields } from "./sample.ts";
import {
  type IndependenceTest,
  plainScanner,
  type Scanner,
  type ScanSettings,
  type TestEngine,
  type TestResult,
  testOf,
  untestable,
  type Visit,
} from "./test.ts";

const ROOT_TWO_OVER_PI = 0.7978845608028654;
/** Enough for full precision at any significance level. */
const NEWTON_STEPS = 6;

/** P(|Z| > z). A search asks for this on most pairs, nearly always with a small z, where a series is quickest. */
function twoSidedTail(z: number): number {
  const square = z * z;
  if (z > 3.5) return twoSidedNormalTail(z);
  let sum = z;
  for (let term = z, odd = 3; term > 1e-16 * sum; odd += 2) {
    term *= square / odd;
    sum += term;
  }
  return 1 - ROOT_TWO_OVER_PI * Math.exp(-square / 2) * sum;
}

/** The z whose tail is `alpha`, by the very function that gives the p-values. */
function criticalValue(alpha: number): number {
  // The tail's logarithm is concave, so Newton's method from this upper bound needs none of `findRoot`'s safeguards.
  const logAlpha = Math.log(alpha);
  let z = Math.sqrt(-2 * logAlpha);
  for (let step = 0; step < NEWTON_STEPS; step++) {
    const logTail = logChiSquareTail(z * z, 1);
    z += ((logTail - logAlpha) * Math.exp(logTail + (z * z) / 2)) / ROOT_TWO_OVER_PI;
  }
  return z;
}

/**
 * Fisher's z over many subsets. It walks the subsets depth first and keeps, at each depth, every later candidate's
 * variance and covariances with x and y given the ones chosen so far, so a test costs a few multiplications.
 * A score is minus the squared partial correlation.
 */
class GaussianScanner implements Scanner {
  readonly tally: Scanner["tally"];
  readonly #correlation: Float64Array;
  readonly #width: number;
  readonly #rows: number;
  readonly #measure: TestEngine["measure"];
  /** Takes over where there are too few rows; the two share a tally. */
  readonly #tooFewRows: Scanner;
  /** For each size of subset, the squared correlation below which it separates. */
  readonly #limits: Float64Array;
  // One row of `candidates.length` entries per depth.
  #withX = new Float64Array(0);
  #withY = new Float64Array(0);
  #variances = new Float64Array(0);
  #loadings = new Float64Array(0);
  readonly #subsets: number[][] = [[]];
  #subset: number[] = [];
  #candidates: readonly number[] = [];
  #visit: Visit = () => false;
  #x = 0;
  #y = 0;

  constructor(correlation: Float64Array, engine: TestEngine, settings: ScanSettings) {
    this.#correlation = correlation;
    this.#width = engine.names.length;
    this.#rows = engine.rows;
    this.#measure = engine.measure;
    this.#tooFewRows = plainScanner(engine, settings);
    this.tally = this.#tooFewRows.tally;
    const critical = criticalValue(settings.alpha);
    this.#limits = new Float64Array(this.#width).map(
      (_, size) => Math.tanh(critical / Math.sqrt(this.#rows - size - 3)) ** 2,
    );
  }

  pValue(score: number, size: number): number {
    if (this.#rows - size - 3 <= 0) return this.#tooFewRows.pValue(score, size);
    const r = Math.sqrt(-score);
    return twoSidedTail(0.5 * Math.log((1 + r) / (1 - r)) * Math.sqrt(this.#rows - size - 3));
  }

  scan(
    x: number,
    y: number,
    candidates: readonly number[],
    size: number,
    leading: number,
    visit: Visit,
  ): boolean {
    if (size > candidates.length || (size > 0 && leading === 0)) return false;
    if (this.#rows - size - 3 <= 0) return this.#tooFewRows.scan(x, y, candidates, size, leading, visit);
    const correlation = this.#correlation;
    const width = this.#width;
    const xy = correlation[x * width + y];
    if (size === 0) {
      this.tally.tests++;
      if (1 - xy * xy <= RANK_TOLERANCE) this.#measure(x, y, []);
      return xy * xy < this.#limits[0] && visit(this.#subsets[0], -xy * xy);
    }
    this.#reserve(size, candidates.length);
    const withX = this.#withX;
    const withY = this.#withY;
    const variances = this.#variances;
    for (let j = 0; j < candidates.length; j++) {
      withX[j] = correlation[x * width + candidates[j]];
      withY[j] = correlation[y * width + candidates[j]];
      variances[j] = 1;
    }
    this.#x = x;
    this.#y = y;
    this.#candidates = candidates;
    this.#visit = visit;
    return size === 1 ? this.#finish(0, 0, leading, 1, 1, xy) : this.#choose(0, 0, leading, 1, 1, xy);
  }

  #reserve(size: number, count: number): void {
    while (this.#subsets.length <= size) this.#subsets.push(this.#subsets.map(() => 0));
    this.#subset = this.#subsets[size];
    if (this.#withX.length >= size * count) return;
    this.#withX = new Float64Array(2 * size * count);
    this.#withY = new Float64Array(2 * size * count);
    this.#variances = new Float64Array(2 * size * count);
    this.#loadings = new Float64Array(2 * size * count);
  }

  /** Tries each candidate from `start` up to `end` as the member at `depth`, which is not the last. */
  #choose(depth: number, start: number, end: number, xx: number, yy: number, xy: number): boolean {
    const candidates = this.#candidates;
    const correlation = this.#correlation;
    const subset = this.#subset;
    const withX = this.#withX;
    const withY = this.#withY;
    const variances = this.#variances;
    const loadings = this.#loadings;
    const count = candidates.length;
    const here = depth * count;
    const last = Math.min(end, count - (subset.length - depth) + 1);
    for (let i = start; i < last; i++) {
      subset[depth] = candidates[i];
      // A condition that the earlier ones determine adds nothing.
      const scale = variances[here + i] > RANK_TOLERANCE ? 1 / Math.sqrt(variances[here + i]) : 0;
      const onX = withX[here + i] * scale;
      const onY = withY[here + i] * scale;
      const row = candidates[i] * this.#width;
      for (let j = i + 1; j < count; j++) {
        let covariance = correlation[row + candidates[j]];
        for (let above = 0; above < here; above += count)
          covariance -= loadings[above + i] * loadings[above + j];
        const loading = covariance * scale;
        loadings[here + j] = loading;
        withX[here + count + j] = withX[here + j] - onX * loading;
        withY[here + count + j] = withY[here + j] - onY * loading;
        variances[here + count + j] = variances[here + j] - loading * loading;
      }
      const isStopped =
        depth + 2 === subset.length
          ? this.#finish(depth + 1, i + 1, count, xx - onX * onX, yy - onY * onY, xy - onX * onY)
          : this.#choose(depth + 1, i + 1, count, xx - onX * onX, yy - onY * onY, xy - onX * onY);
      if (isStopped) return true;
    }
    return false;
  }

  /** Tests each candidate from `start` up to `end` as the last member. */
  #finish(depth: number, start: number, end: number, xx: number, yy: number, xy: number): boolean {
    const candidates = this.#candidates;
    const subset = this.#subset;
    const withX = this.#withX;
    const withY = this.#withY;
    const variances = this.#variances;
    const here = depth * candidates.length;
    const limit = this.#limits[depth + 1];
    for (let j = start; j < end; j++) {
      // Partial covariances, each multiplied by the candidate's variance to spare a division.
      const variance = variances[here + j];
      const onX = withX[here + j];
      const onY = withY[here + j];
      const restX = xx * variance - onX * onX;
      const restY = yy * variance - onY * onY;
      const shared = xy * variance - onX * onY;
      const product = restX * restY;
      const square = shared * shared;
      const isSound =
        variance > RANK_TOLERANCE && product - square > RANK_TOLERANCE * variance * (restX + restY);
      if (isSound && restX > 0 && square >= limit * product) continue;
      subset[depth] = candidates[j];
      const rSquared = isSound && restX > 0 ? square / product : this.#measureWithCare();
      if (rSquared < limit && this.#visit(subset, -rSquared)) {
        this.tally.tests += j + 1 - start;
        return true;
      }
    }
    this.tally.tests += end - start;
    return false;
  }

  /** Where the variables are all but dependent, the full test either names them or gives the right value. */
  #measureWithCare(): number {
    const { statistic } = this.#measure(this.#x, this.#y, this.#subset);
    return Math.tanh(statistic / Math.sqrt(this.#rows - this.#subset.length - 3)) ** 2;
  }
}

function measurePartial(
  partial: PartialCovariances,
  x: number,
  y: number,
  given: readonly number[],
): TestResult {
  const { blocks, rows, size, matrix, floors } = partial;
  const [atX, atY] = [size - 2, size - 1];
  const effectiveRows = rows - given.length - 3;
  if (effectiveRows <= 0 || floors[atX] === 0 || floors[atY] === 0) return untestable(rows);
  partial.sweep(0, given.length);
  const xx = matrix[atX * size + atX];
  const yy = matrix[atY * size + atY];
  const r = matrix[atY * size + atX] / Math.sqrt(xx) / Math.sqrt(yy);
  if (!(xx * (1 - r * r) > floors[atX] && yy * (1 - r * r) > floors[atY]))
    return handleDetermined(blocks, rows, x, y, given);
  const statistic = Math.atanh(r) * Math.sqrt(effectiveRows);
  const logPValue = logChiSquareTail(statistic * statistic, 1);
  return { statistic, pValue: Math.exp(logPValue), logPValue, df: 1, rows, testable: true };
}

function partialCorrelationEngine(method: string, blocks: Blocks): TestEngine {
  const { rows, correlation, gapped } = blocks;
  const engine = blockEngine(method, blocks, gapped ? 2000 + 40 * rows : 50, measurePartial);
  if (gapped || !correlation) return engine;
  return { ...engine, createScanner: (settings) => new GaussianScanner(correlation, engine, settings) };
}

export function fisherEngine(sample: TestSample, expand = expandColumn): TestEngine {
  return partialCorrelationEngine("fisherZ", blocksOf(sample, expand));
}

export function momentsEngine(moments: Moments, options: TestOptions): TestEngine {
  return partialCorrelationEngine("fisherZ", blocksOfMoments(moments, options));
}

/**
 * Tests whether a partial correlation is zero, for numbers that are related linearly.
 * The statistic is atanh(r) √(rows - given - 3), with its sign; the p-value is two-sided.
 *
 * @remarks
 * A constant column is an error. So is a column that is a copy or a linear function of others, such as a total beside
 * its parts. On `moments(data, { missing: "ml" })`, tests and scores count only its `sharedRows`: the fewest rows that
 * any two columns share.
 *
 * @example
 * ```ts
 * fisherZ(students).run("posts", "exam", ["prior"]).pValue;
 * ```
 * @see Fisher (1924), "The distribution of the partial correlation coefficient", Metron 3, 329–332.
 */
export function fisherZ(data: Data | Moments, options: TestOptions = {}): IndependenceTest {
  parseOptions("fisherZ", options, testFields());
  if (isMoments(data)) return testOf(momentsEngine(data, options));
  return testOf(fisherEngine(readSample(data, options), (column, name) => [numbersOf(column, name)]));
}

/**
 * Tests independence among skewed counts, or numbers with outliers. It is Fisher's z on normal scores, so no
 * increasing change of a column's scale, such as a logarithm, alters it. A condition with few distinct values adjusts
 * only partly.
 *
 * @example
 * ```ts
 * pc(rankTest(students, { columns: ["prior", "posts", "views", "exam"] })).graph;
 * ```
 * @see Liu, Lafferty and Wasserman (2009), "The nonparanormal".
 */
export function rankTest(data: Data, options: TestOptions = {}): IndependenceTest {
  parseOptions("rankTest", options, testFields());
  const sample = readSample(data, options);
  const numbers = sample.columns.map((column, index) => numbersOf(column, sample.names[index]));
  const blocks = blocksOf({ ...sample, columns: normalScoresOf(numbers, options).map(numberColumn) });
  return testOf(partialCorrelationEngine("rankTest", blocks));
}
