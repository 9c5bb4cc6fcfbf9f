// Sandwich errors and scaled tests for non-normal or clustered rows: Satorra and Bentler (1994) for "mlm", and
// otherwise Huber-White errors with the Mplus form of Yuan and Bentler's (2000) test. Both take chi-square's expected
// value to be a trace of the saturated model less the same trace of the fitted one.

import type { ProgressOptions } from "../../../core/progress.ts";
import { reportProgress, rowReporter } from "../../../core/progress.ts";
import { checkLimit } from "../../../data/table/limits.ts";
import { combineColumns, whiteningRows } from "../../../numeric/combine.ts";
import { gather, groupRows, rowNumbers } from "../../../numeric/grouping.ts";
import type { Columns } from "../../../numeric/least-squares.ts";
import { predictInto, slopesFrom } from "../../../numeric/least-squares.ts";
import { cholesky } from "../../../numeric/linalg/cholesky.ts";
import { addScaled, stackRows } from "../../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../../numeric/linalg/product.ts";
import { dot, extent, sum } from "../../../numeric/summary.ts";
import { dampedMetric, identifiedMetric, invertMetric } from "../metric.ts";
import { baselineParts, type Correction, compileBaseline, compileSaturated, type Model } from "../model.ts";
import { momentsAbout } from "../origins.ts";
import type { Problem } from "../problem.ts";
import { clusterFactor, type GroupSample, marginalSample } from "../sample.ts";
import { sandwich } from "../structure.ts";
import { findMaximum, type Maximum } from "./estimate.ts";
import {
  type Cases,
  casesOf,
  type GroupState,
  Likelihood,
  observedInformation,
  PatternView,
} from "./likelihood.ts";

/** Each row's deviation from expectation: `cases` squared, less `predicted` squared, less `expected`. */
interface Deviations {
  readonly cases: Cases;
  /** The rows as fixed predictors alone would have them. */
  readonly predicted: readonly Float64Array[] | null;
  /** Null for the model's own moments. */
  readonly expected: Float64Array | null;
}

const CHUNK = 992;
const FEWEST_PACKED_ROWS = 12;
const ROWS_PER_REPORT = 256;

/** Sums the outer products of rows, or of clusters of rows, without holding them all. */
class ProductSum {
  private readonly sum: Float64Array;
  readonly columns: Float64Array[];
  private filled = 0;

  constructor(count: number, clusters: number | null) {
    this.sum = new Float64Array(count * count);
    this.columns = Array.from({ length: count }, () => new Float64Array(clusters ?? CHUNK));
  }

  nextSlot(): number {
    if (this.filled === CHUNK) this.flush();
    return this.filled++;
  }

  flush(): Float64Array {
    addScaled(this.sum, crossProducts(this.columns), 1);
    for (const column of this.columns) column.fill(0);
    this.filled = 0;
    return this.sum;
  }
}

function addScores(
  state: GroupState,
  { cases, predicted, expected }: Deviations,
  products: ProductSum,
  progress: ProgressOptions,
): void {
  const { left, right, weights, cells } = state.plan;
  const { clusters } = state.sample;
  const view = new PatternView(state);
  const width = view.projection.length;
  const center = expected ? sandwich(view.weighted, expected, state.structure.size) : view.gram;
  const targets = cells.map(({ row }) => products.columns[row.parameter]);
  const fixed = new Float64Array(width);
  let done = 0;
  for (const pattern of cases.patterns) {
    view.select(pattern);
    for (const row of pattern.rows) {
      if (done++ % ROWS_PER_REPORT === 0)
        reportProgress(progress, "robust errors", done - 1, state.sample.rows);
      if (predicted) fixed.set(view.project(predicted, row));
      const own = view.project(cases.columns, row);
      const slot = clusters ? clusters[row] : products.nextSlot();
      for (let a = 0; a < left.length; a++) {
        const u = left[a];
        const v = right[a];
        targets[a][slot] += weights[a] * (own[u] * own[v] - fixed[u] * fixed[v] - center[u * width + v]);
      }
    }
  }
}

/** The sum over rows, or over clusters, of each one's score times its transpose. */
function scoreProducts(
  states: readonly GroupState[],
  deviations: readonly Deviations[],
  { count, design }: Model,
  clusters: number | null,
): Float64Array {
  const products = new ProductSum(count, clusters);
  for (const [group, state] of states.entries())
    addScores(state, deviations[group], products, design.settings);
  return products.flush();
}

/** Σ |A|² over units, where A sums the outer products of a unit's rows in the first columns, less those in any second. */
function squareMoments(
  sides: readonly Columns[],
  { starts, rows }: ReturnType<typeof groupRows>,
  onRows?: (done: number) => void,
): number {
  let squares = 0;
  for (let unit = 0; unit + 1 < starts.length; unit++) {
    const first = starts[unit];
    const end = starts[unit + 1];
    // Few rows have fewer pairs than their matrix has cells.
    if (end - first <= Math.max(FEWEST_PACKED_ROWS, sides[0].length / 4)) {
      for (let a = first; a < end; a++)
        for (let b = first; b < end; b++) squares += pairTerm(sides, rows[a], rows[b]);
      continue;
    }
    onRows?.(first);
    const members = rows.subarray(first, end);
    const [own, less] = sides.map((columns) =>
      crossProducts(columns.map((values) => gather(values, members))),
    );
    if (less) addScaled(own, less, -1);
    squares += dot(own, own);
  }
  return squares;
}

function pairTerm(sides: readonly Columns[], a: number, b: number): number {
  let total = 0;
  for (let pair = 0; pair < sides.length * sides.length; pair++) {
    const left = sides[pair & 1];
    const right = sides[pair >> 1];
    let product = 0;
    for (let j = 0; j < left.length; j++) product += left[j][a] * right[j][b];
    total += (left === right ? product : -product) * product;
  }
  return total;
}

/** tr(WΓ), for complete rows: the covariance of their moments, measured against that of a normal with this covariance. */
function momentTrace(
  { cases, predicted, expected }: Deviations,
  covariance: Float64Array,
  clusters: Int32Array | null,
  progress: ProgressOptions,
): number {
  const size = cases.columns.length;
  const rows = cases.columns[0].length;
  const whitening = whiteningRows(cholesky(covariance, size, 0) ?? covariance, size);
  const center = sandwich(stackRows(whitening, size), expected ?? covariance, size);
  const onRows = rowReporter(progress, "scaled test", rows);
  const whiten = (columns: Columns) => combineColumns(columns, new Float64Array(size), whitening, onRows);
  const sides = [whiten(cases.columns), ...(predicted ? [whiten(predicted)] : [])];
  const codes = clusters ?? rowNumbers(rows);
  const units = groupRows(codes, extent(codes)[1] + 1);
  const sizes = new Float64Array(rows);
  for (let row = 0; row < rows; row++) sizes[row] = units.starts[codes[row] + 1] - units.starts[codes[row]];
  // Σ |A - nC|² over units of n rows, term by term, so that no small unit needs a matrix of its own.
  let squares = sum(sizes) * dot(center, center);
  for (const [side, columns] of sides.entries())
    squares -= (side === 0 ? 2 : -2) * dot(center, crossProducts(columns, undefined, sizes, onRows));
  return (squares + squareMoments(sides, units, onRows)) / (2 * rows);
}

interface Robust {
  readonly covariance: Float64Array;
  readonly test: Correction | null;
  readonly baseline: Correction | null;
}

/** Beyond this, the saturated model has more parameters than any model may. */
const MAX_VARIABLES_WITH_GAPS = 75;

function ownDeviations({ cases, sample, structure }: GroupState, origins: Float64Array): Deviations {
  const own = cases ?? casesOf(sample, origins, structure.size > structure.observed);
  return { cases: own, predicted: null, expected: null };
}

/** Each variable's regression on the last `count`, as columns that keep their `means`. */
function predictFromLast(
  columns: readonly Float64Array[],
  means: Float64Array,
  covariance: Float64Array,
  count: number,
): Float64Array[] {
  const size = means.length;
  const predictors = Array.from({ length: count }, (_, k) => size - count + k);
  const given = predictors.map((k) => columns[k]);
  const centers = means.subarray(size - count);
  return columns.map((values, j) => {
    if (j >= size - count) return values;
    const fit = { slopes: slopesFrom(covariance, predictors, j), means: centers, level: means[j] };
    return predictInto(fit, given, new Float64Array(values.length));
  });
}

/** Deviations from the sample's own moments, with the rows moved onto the model's means. */
function sampleDeviations({ sample, structure, implied }: GroupState, { design }: Model): Deviations {
  const { observed, total } = structure;
  const means = sample.means.map((_, j) => (design.hasMeans ? implied.effects[j * total + observed] : 0));
  const origins = sample.means.map((mean, j) => mean - means[j]);
  const cases = casesOf(sample, origins, design.hasMeans);
  const fixed = design.fixedX ? design.roles.predictors.length : 0;
  const predicted = fixed > 0 ? predictFromLast(cases.columns, means, sample.covariance, fixed) : null;
  const expected = crossProducts(cases.columns);
  if (predicted) addScaled(expected, crossProducts(predicted), -1);
  return { cases, predicted, expected: expected.map((value) => value / sample.rows) };
}

/** The scores' cross-products, and chi-square's expected value. */
function satorraBentler(
  { states, model }: Likelihood,
  normal: Float64Array,
  clusters: number | null,
): [Float64Array, number] {
  const deviations = states.map((state) => sampleDeviations(state, model));
  const products = scoreProducts(states, deviations, model, clusters);
  const saturated = sum(
    states.map(({ covariance, sample }, group) =>
      momentTrace(deviations[group], covariance, sample.clusters, model.design.settings),
    ),
  );
  return [products, saturated - dot(normal, products)];
}

function baselineSatorraBentler({ model, samples, clusters }: Problem): number {
  const { likelihood, parameters } = findMaximum(compileBaseline(model), samples);
  const inverse = invertMetric(identifiedMetric(likelihood.model, likelihood.information(), parameters, 0));
  const normal = inverse.map((value) => value / likelihood.rows);
  return satorraBentler(likelihood, normal, clusters)[1];
}

/** tr(H⁻¹B) of the saturated model of some variables, with H the observed information and B the scores' cross-products. */
function saturatedTrace(
  { model, clusters }: Problem,
  whole: GroupSample,
  variables: readonly number[],
): number {
  const { hasMeans, roles, settings } = model.design;
  const observed = variables.length;
  if (observed === 0) return 0;
  const sample = marginalSample(whole, variables, roles.observed, settings);
  const { means, covariance } = sample;
  if (!sample.hasGaps) {
    const moments = momentsAbout({ observed, size: observed + Number(hasMeans) }, sample, means);
    const cases = casesOf(sample, means, hasMeans);
    return momentTrace({ cases, predicted: null, expected: null }, moments, sample.clusters, settings);
  }
  const what = 'observed variables for "mlr" or cluster with missing cells';
  checkLimit(observed, MAX_VARIABLES_WITH_GAPS, what, 'Use plain "ml", or missing: "drop".');
  const names = variables.map((j) => roles.observed[j]);
  const saturated = compileSaturated(model, names);
  const likelihood = new Likelihood(saturated, [sample], means);
  const { freeCells } = saturated.structures[0];
  likelihood.evaluate(
    Float64Array.from(freeCells, ({ isPath, target, source }) =>
      isPath ? 0 : covariance[target * observed + source],
    ),
  );
  const { states } = likelihood;
  const metric = dampedMetric(observedInformation(likelihood), []);
  const products = scoreProducts(states, [ownDeviations(states[0], means)], saturated, clusters);
  return metric ? dot(invertMetric(metric), products) / sample.rows : Number.NaN;
}

/** The scores' cross-products, and chi-square's expected value for the model and for its baseline. */
function yuanBentler(
  problem: Problem,
  { states, origins }: Likelihood,
  normal: Float64Array,
): [Float64Array, number, number] {
  const { model, samples, clusters } = problem;
  const deviations = states.map((state) => ownDeviations(state, origins));
  const products = scoreProducts(states, deviations, model, clusters);
  const traceOf = (variables: readonly number[]) =>
    sum(samples.map((sample) => saturatedTrace(problem, sample, variables)));
  const parts = baselineParts(model);
  const saturated = traceOf(parts.flat());
  const traces = parts.map(traceOf);
  const fixed = model.design.fixedX ? traces[traces.length - 1] : 0;
  return [products, saturated - fixed - dot(normal, products), saturated - sum(traces)];
}

export function correctForDistribution(
  problem: Problem,
  { likelihood }: Maximum,
  normal: Float64Array,
  df: number,
  baselineDf: number,
): Robust {
  const { model, clusters } = problem;
  const method = model.design.settings.estimator === "mlm" ? "satorraBentler" : "yuanBentler";
  const [products, expected, baselineExpected] =
    method === "satorraBentler"
      ? [...satorraBentler(likelihood, normal, clusters), baselineSatorraBentler(problem)]
      : yuanBentler(problem, likelihood, normal);
  const factor = clusterFactor(clusters);
  const correction = (trace: number, degrees: number): Correction | null =>
    degrees > 0 && trace > 0
      ? { method, scalingFactor: (factor * trace) / degrees, shift: 0, expectedChiSquare: factor * trace }
      : null;
  return {
    covariance:
      model.count > 0 ? sandwich(normal, products, model.count).map((value) => value * factor) : normal,
    test: correction(expected, df),
    baseline: correction(baselineExpected, baselineDf),
  };
}
