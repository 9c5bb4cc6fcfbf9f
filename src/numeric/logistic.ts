import { invertScatter, scatterOf } from "./covariance.ts";
import { sigmoid } from "./distributions/logit.ts";
import { gather, rowNumbers } from "./grouping.ts";
import {
  type CenteredFit,
  type Columns,
  type FitOptions,
  type LinearPredictor,
  predictInto,
} from "./least-squares.ts";
import { applyMatrix } from "./linalg/matrix.ts";
import { crossProducts } from "./linalg/product.ts";
import { dot, mean } from "./summary.ts";

interface LogisticOptions extends FitOptions {
  /** A nearby fit on the same columns, such as that of all rows for a resample. */
  readonly start?: LinearPredictor;
}

export interface LogisticFit extends CenteredFit {
  /** Without the ridge penalty. */
  readonly logLikelihood: number;
  /**
   * Some rows are predicted perfectly, so that slopes have no finite optimum. Fitted probabilities are then
   * close to their limits, but the slopes and `inverse` mean nothing. Use a ridge, or refuse.
   */
  readonly separated: boolean;
  readonly converged: boolean;
  readonly iterations: number;
}

const MAX_ITERATIONS = 100;
const MAX_HALVINGS = 30;
/** Twice the gain in log-likelihood below which one last step leaves only rounding error. */
const SETTLED_DECREMENT = 1e-11;
/** With this much information a step is tiny far sooner, so the limit grows with it. */
const AMPLE_INFORMATION = 10_000;
/** Under separation the last step still moves some row's log-odds by about 1. */
const RUNAWAY_MOVE = 0.1;
/** Keeps a row's curvature above zero, so that it can be divided by. */
const LEAST_ODDS = 1e-100;
/** A long fit starts from one on every this-many rows. A prime, so that rows in a regular pattern are all seen. */
const THINNING = 13;
const FEWEST_THINNED_ROWS_PER_COLUMN = 100;

interface Problem {
  readonly columns: Columns;
  readonly outcome: Float64Array;
  readonly weights: Float64Array;
  /** The ridge's second derivative per slope. */
  readonly penalties: Float64Array;
  readonly ones: Float64Array;
  /** At the point last evaluated, per row: (outcome - p) / p(1 - p), and weight x p(1 - p). */
  readonly residuals: Float64Array;
  readonly curvatures: Float64Array;
}

function logLikelihoodAt(at: LinearPredictor, problem: Problem): number {
  const { outcome, weights, residuals, curvatures } = problem;
  const logOdds = predictInto(at, problem.columns, residuals);
  let total = 0;
  // Rows of weight 1 share one logarithm.
  let product = 1;
  for (let i = 0; i < outcome.length; i++) {
    const weight = weights[i];
    const isLikely = logOdds[i] > 0 ? 1 : 0;
    const odds = Math.exp(-Math.abs(logOdds[i])) + LEAST_ODDS;
    const larger = 1 / (1 + odds);
    const smaller = odds * larger;
    total += weight * (outcome[i] - isLikely) * logOdds[i];
    if (weight === 1) product *= 1 + odds;
    else if (weight !== 0) total -= weight * Math.log1p(odds);
    if (product > 1e300) {
      total -= Math.log(product);
      product = 1;
    }
    residuals[i] = (outcome[i] - isLikely + (2 * isLikely - 1) * smaller) / (larger * smaller);
    curvatures[i] = weight * larger * smaller;
  }
  return total - Math.log(product);
}

function penaltyAt({ slopes }: LinearPredictor, { penalties }: Problem): number {
  return slopes.reduce((total, slope, j) => total + (penalties[j] * slope * slope) / 2, 0);
}

/** Σ factor x (column - mean). */
export function centeredDot(column: Float64Array, center: number, factors: Float64Array): number {
  let total = 0;
  for (let i = 0; i < factors.length; i++) total += factors[i] * (column[i] - center);
  return total;
}

/**
 * Newton's step from the point last evaluated, which is a weighted regression of its residuals.
 * One product about the point's own means gives the new means too, through the column of ones.
 */
function findStep(at: LinearPredictor, { columns, penalties, ones, residuals, curvatures }: Problem) {
  const size = columns.length;
  const products = crossProducts([...columns, ones, residuals], [...at.means, 0, 0], curvatures);
  const [sums, scores] = [size, size + 1].map((row) => products.subarray(row * (size + 2)));
  const totalWeight = sums[size];
  const level = scores[size] / totalWeight;
  const scatter = new Float64Array(size * size);
  for (let i = 0; i < size; i++) {
    for (let j = 0; j < size; j++)
      scatter[i * size + j] = products[i * (size + 2) + j] - (sums[i] * sums[j]) / totalWeight;
    scatter[i * size + i] += penalties[i];
  }
  const { inverse, dependencies } = invertScatter(scatter, size);
  const gradient = at.slopes.map((slope, j) => scores[j] - sums[j] * level - penalties[j] * slope);
  const slopes = applyMatrix(inverse, gradient);
  const means = at.means.map((center, j) => center + sums[j] / totalWeight);
  // The new means are rounded, which matters far from zero: the level is moved to where they landed.
  const rounding = means.map((center, j) => center - at.means[j] - sums[j] / totalWeight);
  const decrement = dot(slopes, gradient) + level * scores[size];
  return {
    slopes,
    means,
    level: level + dot(slopes, rounding),
    decrement,
    inverse,
    dependencies,
    totalWeight,
  };
}

type Step = ReturnType<typeof findStep>;

function takeStep(at: LinearPredictor, step: LinearPredictor, share: number): LinearPredictor {
  const recentering = at.slopes.reduce((total, slope, j) => total + slope * (step.means[j] - at.means[j]), 0);
  return {
    slopes: at.slopes.map((slope, j) => slope + share * step.slopes[j]),
    means: step.means,
    level: at.level + recentering + share * step.level,
  };
}

function isSettled({ decrement, totalWeight }: Step): boolean {
  return decrement <= SETTLED_DECREMENT * (totalWeight > AMPLE_INFORMATION ? 10 * totalWeight : 1);
}

function movesFar(step: Step, { columns, weights, residuals, curvatures }: Problem): boolean {
  // A row's squared move is at most the decrement over its curvature, which mostly settles the matter.
  let leastCurvature = Infinity;
  for (let i = 0; i < weights.length; i++)
    if (weights[i] > 0 && curvatures[i] < leastCurvature) leastCurvature = curvatures[i];
  if (step.decrement < leastCurvature * RUNAWAY_MOVE ** 2) return false;
  const moves = predictInto(step, columns, residuals);
  for (let i = 0; i < moves.length; i++) if (weights[i] > 0 && Math.abs(moves[i]) > RUNAWAY_MOVE) return true;
  return false;
}

function setUp(columns: Columns, outcome: Float64Array, options: LogisticOptions): Problem {
  const rows = outcome.length;
  const ones = new Float64Array(rows).fill(1);
  const { weights = ones, ridge = 0 } = options;
  const penalties = Float64Array.from(columns, (column) => {
    if (ridge === 0) return 0;
    const { scatter, totalWeight } = scatterOf([column], weights);
    return (ridge * scatter[0]) / totalWeight;
  });
  const [residuals, curvatures] = [new Float64Array(rows), new Float64Array(rows)];
  return { columns, outcome, weights, penalties, ones, residuals, curvatures };
}

function hasConstantColumn({ columns, weights }: Problem): boolean {
  const first = weights.findIndex((weight) => weight > 0);
  return columns.some((column) =>
    column.every((value, row) => value === column[first] || weights[row] === 0),
  );
}

/** No slopes, and the outcome's overall log-odds. */
function flatStart({ columns, outcome, weights }: Problem): LinearPredictor {
  const successes = dot(weights, outcome);
  const failures = -centeredDot(outcome, 1, weights);
  const means = Float64Array.from(columns, (column) => mean(column, weights));
  return { slopes: means.map(() => 0), means, level: Math.log((successes + 0.5) / (failures + 0.5)) };
}

/** A fit to a thinned copy of many rows, which saves the first and longest steps. */
function thinnedStart({ columns, outcome, weights }: Problem, ridge = 0): LinearPredictor | undefined {
  const count = Math.floor(outcome.length / THINNING);
  if (count < FEWEST_THINNED_ROWS_PER_COLUMN * (columns.length + 1)) return undefined;
  const rows = rowNumbers(count).map((row) => row * THINNING);
  const thin = (values: Float64Array) => gather(values, rows);
  const fit = fitLogistic(columns.map(thin), thin(outcome), {
    weights: thin(weights),
    ridge: ridge / THINNING,
  });
  return fit.converged && !fit.separated && fit.dependencies.length === 0 ? fit : undefined;
}

/**
 * Logistic regression with an intercept, by Newton's method with step halving. Outcomes lie in [0, 1].
 * The ridge takes half of its penalty from the log-likelihood. `predictInto` gives the log-odds.
 */
export function fitLogistic(
  columns: Columns,
  outcome: Float64Array,
  options: LogisticOptions = {},
): LogisticFit {
  const problem = setUp(columns, outcome, options);
  let at = options.start ?? thinnedStart(problem, options.ridge) ?? flatStart(problem);
  let objective = logLikelihoodAt(at, problem) - penaltyAt(at, problem);
  let step = findStep(at, problem);
  const { dependencies } = step;
  // About another fit's means, a constant column's spread is rounding error and not zero, so it is judged afresh.
  if (options.start && (dependencies.length > 0 || hasConstantColumn(problem))) {
    return fitLogistic(columns, outcome, { ...options, start: undefined });
  }
  let iterations = 1;
  for (; !isSettled(step) && iterations < MAX_ITERATIONS; iterations++) {
    const from = at;
    const floor = objective - 1e-12 * Math.abs(objective);
    for (let halvings = 0; halvings < MAX_HALVINGS; halvings++) {
      at = takeStep(from, step, 2 ** -halvings);
      objective = logLikelihoodAt(at, problem) - penaltyAt(at, problem);
      if (objective >= floor) break;
    }
    step = findStep(at, problem);
  }
  const converged = isSettled(step);
  const last = converged ? takeStep(at, step, 1) : at;
  return {
    slopes: last.slopes,
    means: last.means,
    level: last.level,
    intercept: last.level - dot(last.slopes, last.means),
    dependencies,
    inverse: step.inverse,
    totalWeight: step.totalWeight,
    logLikelihood: objective + (converged ? step.decrement / 2 : 0) + penaltyAt(last, problem),
    // A direction that only perfectly predicted rows inform can also vanish from the information.
    separated: step.dependencies.length > dependencies.length || movesFar(step, problem),
    converged,
    iterations,
  };
}

/** Writes each row's probability into `out`, whose length is the number of rows. */
export function probabilitiesInto(fit: LinearPredictor, columns: Columns, out: Float64Array): Float64Array {
  predictInto(fit, columns, out);
  for (let i = 0; i < out.length; i++) out[i] = sigmoid(out[i]);
  return out;
}
