import {
  applyMatrix,
  type CenteredFit,
  type Columns,
  type FitOptions,
  type LinearPredictor,
  predictInto,
} from "./least-squares.ts";
import { sigmoid } from "./logit.ts";
import { invertScatter, scatterOf } from "./scatter.ts";
import { dot, sum } from "./summary.ts";

export interface LogisticOptions extends FitOptions {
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
/** Under separation the last step still moves some row's log-odds by about 1. */
const RUNAWAY_MOVE = 0.1;

interface Problem {
  readonly columns: Columns;
  readonly outcome: Float64Array;
  readonly weights: Float64Array;
  /** The ridge's second derivative per slope. */
  readonly penalties: Float64Array;
  /** At the point last evaluated, per row: weight x (outcome - p) and weight x p(1 - p). */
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
    const odds = Math.exp(-Math.abs(logOdds[i]));
    const larger = 1 / (1 + odds);
    const smaller = odds * larger;
    total += weight * (outcome[i] - isLikely) * logOdds[i];
    if (weight === 1) product *= 1 + odds;
    else if (weight !== 0) total -= weight * Math.log1p(odds);
    if (product > 1e300) {
      total -= Math.log(product);
      product = 1;
    }
    residuals[i] = weight * (outcome[i] - isLikely + (2 * isLikely - 1) * smaller);
    curvatures[i] = weight * larger * smaller;
  }
  return total - Math.log(product);
}

function penaltyAt({ slopes }: LinearPredictor, { penalties }: Problem): number {
  return slopes.reduce((total, slope, j) => total + (penalties[j] * slope * slope) / 2, 0);
}

/** Σ factor x (column - mean). */
export function centeredDot(column: Float64Array, mean: number, factors: Float64Array): number {
  let total = 0;
  for (let i = 0; i < factors.length; i++) total += factors[i] * (column[i] - mean);
  return total;
}

/** Newton's step from the point last evaluated. Centering by the curvatures frees the level from the slopes. */
function findStep(at: LinearPredictor, { columns, penalties, residuals, curvatures }: Problem) {
  const size = columns.length;
  const { scatter, means, totalWeight } = scatterOf(columns, curvatures);
  for (let j = 0; j < size; j++) scatter[j * size + j] += penalties[j];
  const { inverse, dependencies } = invertScatter(scatter, size);
  const gradient = means.map(
    (mean, j) => centeredDot(columns[j], mean, residuals) - penalties[j] * at.slopes[j],
  );
  const residualSum = sum(residuals);
  const slopes = applyMatrix(inverse, gradient);
  const level = residualSum / totalWeight;
  const decrement = dot(slopes, gradient) + level * residualSum;
  return { slopes, means, level, decrement, inverse, dependencies, totalWeight };
}

function takeStep(at: LinearPredictor, step: LinearPredictor, share: number): LinearPredictor {
  const recentering = at.slopes.reduce((total, slope, j) => total + slope * (step.means[j] - at.means[j]), 0);
  return {
    slopes: at.slopes.map((slope, j) => slope + share * step.slopes[j]),
    means: step.means,
    level: at.level + recentering + share * step.level,
  };
}

function movesFar(step: LinearPredictor, { columns, weights, residuals }: Problem): boolean {
  const moves = predictInto(step, columns, residuals);
  for (let i = 0; i < moves.length; i++) if (weights[i] > 0 && Math.abs(moves[i]) > RUNAWAY_MOVE) return true;
  return false;
}

function setUp(columns: Columns, outcome: Float64Array, options: LogisticOptions): Problem {
  const rows = outcome.length;
  const { weights = new Float64Array(rows).fill(1), ridge = 0 } = options;
  const penalties = Float64Array.from(columns, (column) => {
    if (ridge === 0) return 0;
    const { scatter, totalWeight } = scatterOf([column], weights);
    return (ridge * scatter[0]) / totalWeight;
  });
  const [residuals, curvatures] = [new Float64Array(rows), new Float64Array(rows)];
  return { columns, outcome, weights, penalties, residuals, curvatures };
}

/** No slopes, and the outcome's overall log-odds. */
function flatStart({ columns, outcome, weights }: Problem): LinearPredictor {
  const successes = dot(weights, outcome);
  const failures = -centeredDot(outcome, 1, weights);
  const zeros = new Float64Array(columns.length);
  return { slopes: zeros, means: zeros, level: Math.log((successes + 0.5) / (failures + 0.5)) };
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
  let at = options.start ?? flatStart(problem);
  let objective = logLikelihoodAt(at, problem) - penaltyAt(at, problem);
  let step = findStep(at, problem);
  const { dependencies } = step;
  if (options.start && dependencies.some(({ column }) => at.slopes[column] !== 0)) {
    return fitLogistic(columns, outcome, { ...options, start: undefined });
  }
  let iterations = 1;
  for (; step.decrement > SETTLED_DECREMENT && iterations < MAX_ITERATIONS; iterations++) {
    const from = at;
    const floor = objective - 1e-12 * Math.abs(objective);
    for (let halvings = 0; halvings < MAX_HALVINGS; halvings++) {
      at = takeStep(from, step, 2 ** -halvings);
      objective = logLikelihoodAt(at, problem) - penaltyAt(at, problem);
      if (objective >= floor) break;
    }
    step = findStep(at, problem);
  }
  const converged = step.decrement <= SETTLED_DECREMENT;
  const last = converged ? takeStep(at, step, 1) : at;
  return {
    ...last,
    intercept: last.level - dot(last.slopes, last.means),
    dependencies,
    inverse: step.inverse,
    totalWeight: step.totalWeight,
    logLikelihood: objective + penaltyAt(last, problem),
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
