// Newton's method for log-likelihoods. The sparse ones are in ../sparse, and `minimize` needs only a gradient.
import { choleskyInPlace, choleskyInverse, choleskySolve } from "../linalg/cholesky.ts";

/** A log-likelihood with its first two derivatives. */
export interface Likelihood {
  /** The gradient at the coefficients last evaluated. */
  readonly gradient: Float64Array;
  /** The log-likelihood: NaN or -Infinity outside its domain. */
  evaluate(coefficients: Float64Array): number;
  /**
   * Solves (information + ridge) step = ascent at the last evaluation, with a zero step where `held`.
   * Leaves NaN in `step` if that matrix is not positive definite.
   * @param isNear - Whether the last step was so short that the information before it will do.
   */
  solve(
    ridge: Float64Array,
    held: Uint8Array,
    ascent: Float64Array,
    step: Float64Array,
    isNear?: boolean,
  ): void;
}

export interface DenseLikelihood extends Likelihood {
  /** The inverse of the penalized information last evaluated, 0 where `pinned`. Null if it is singular. */
  covariance(constraints?: Partial<Constraints>): Float64Array | null;
}

/**
 * A likelihood whose information is one row-major matrix, of which only the lower triangle is read.
 * @param accumulate - Adds the gradient and the information, both zeroed, and returns the log-likelihood.
 * Where the likelihood is not concave, give the expected information (Fisher scoring).
 * @param rankTolerance - The share of its diagonal entry at which a pivot counts as zero.
 */
export function denseLikelihood(
  size: number,
  accumulate: (coefficients: Float64Array, gradient: Float64Array, information: Float64Array) => number,
  rankTolerance = 1e-13,
): DenseLikelihood {
  const gradient = new Float64Array(size);
  const information = new Float64Array(size * size);
  const factor = new Float64Array(size * size);
  const factorize = (ridge?: Float64Array, held?: Uint8Array) => {
    for (let i = 0; i < size; i++) {
      for (let j = 0; j < i; j++)
        factor[i * size + j] = held?.[i] || held?.[j] ? 0 : information[i * size + j];
      factor[i * size + i] = held?.[i] ? 1 : information[i * size + i] + (ridge?.[i] ?? 0);
    }
    return choleskyInPlace(factor, size, rankTolerance);
  };
  return {
    gradient,
    evaluate: (coefficients) => accumulate(coefficients, gradient.fill(0), information.fill(0)),
    solve(ridge, held, ascent, step) {
      for (let j = 0; j < size; j++) step[j] = held[j] ? 0 : ascent[j];
      if (factorize(ridge, held)) choleskySolve(factor, size, step);
      else step.fill(Number.NaN);
    },
    covariance({ ridge, pinned } = {}) {
      if (!factorize(ridge, pinned)) return null;
      const inverse = choleskyInverse(factor, size);
      for (let j = 0; j < size; j++) if (pinned?.[j]) inverse[j * size + j] = 0;
      return inverse;
    },
  };
}

/** The penalty and the limits on each coefficient. */
export interface Constraints {
  /** The objective loses ridge x (coefficient - center)² / 2: a normal prior with this precision. */
  readonly ridge: Float64Array;
  readonly center: Float64Array;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  /** Pinned coefficients keep their starting value. */
  readonly pinned: Uint8Array;
}

/** The constraints given, and otherwise none. */
export function createConstraints(size: number, given: Partial<Constraints> = {}): Constraints {
  return {
    ridge: given.ridge ?? new Float64Array(size),
    center: given.center ?? new Float64Array(size),
    lower: given.lower ?? new Float64Array(size).fill(-Infinity),
    upper: given.upper ?? new Float64Array(size).fill(Infinity),
    pinned: given.pinned ?? new Uint8Array(size),
  };
}

export interface MaximizeOptions extends Partial<Constraints> {
  /** Stop once a step predicts a gain below this. Default 1e-10. */
  readonly tolerance?: number;
  /** Default 100. */
  readonly maxIterations?: number;
  /** The most that a coefficient moves in one step, which can be enormous where the likelihood is flat. */
  readonly maxStep?: number;
  /** Called before each iteration with the number done, as for progress. */
  readonly onIteration?: (done: number) => void;
}

export interface Maximum {
  readonly coefficients: Float64Array;
  readonly logLikelihood: number;
  /** The log-likelihood less the ridge penalty. */
  readonly objective: number;
  readonly iterations: number;
  /**
   * "singular": the information is not positive definite. "stalled": no part of a step gained, or the start is
   * outside the domain. Unless it is "converged", the other fields describe the best point reached.
   */
  readonly status: "converged" | "out-of-iterations" | "singular" | "stalled";
}

const MAX_HALVINGS = 40;

/** The state of one search. */
interface Search {
  readonly likelihood: Likelihood;
  readonly constraints: Constraints;
  readonly maxStep: number;
  readonly ascent: Float64Array;
  readonly step: Float64Array;
  readonly held: Uint8Array;
  at: Float64Array;
  objective: number;
}

function penaltyAt(coefficients: Float64Array, { ridge, center }: Constraints): number {
  let total = 0;
  for (let j = 0; j < ridge.length; j++) {
    const offset = coefficients[j] - center[j];
    total += ridge[j] * offset * offset;
  }
  return total / 2;
}

function startSearch(likelihood: Likelihood, start: ArrayLike<number>, options: MaximizeOptions): Search {
  const size = start.length;
  const constraints = createConstraints(size, options);
  const at = new Float64Array(size);
  for (let j = 0; j < size; j++)
    at[j] = Math.min(Math.max(start[j], constraints.lower[j]), constraints.upper[j]);
  return {
    likelihood,
    constraints,
    maxStep: options.maxStep ?? Infinity,
    ascent: new Float64Array(size),
    step: new Float64Array(size),
    held: new Uint8Array(size),
    at,
    objective: likelihood.evaluate(at) - penaltyAt(at, constraints),
  };
}

/** Finds the Newton step over the coefficients that are free to move, and returns the gain that it predicts. */
function findStep({ likelihood, constraints, at, ascent, step, held }: Search, isNear: boolean): number {
  const { ridge, center, lower, upper, pinned } = constraints;
  for (let j = 0; j < at.length; j++) {
    ascent[j] = likelihood.gradient[j] - ridge[j] * (at[j] - center[j]);
    held[j] = pinned[j] || (ascent[j] > 0 ? at[j] >= upper[j] : at[j] <= lower[j]) ? 1 : 0;
  }
  for (;;) {
    likelihood.solve(ridge, held, ascent, step, isNear);
    let decrement = 0;
    let isBlocked = false;
    for (let j = 0; j < at.length; j++) {
      decrement += ascent[j] * step[j];
      if ((step[j] < 0 && at[j] <= lower[j]) || (step[j] > 0 && at[j] >= upper[j])) {
        held[j] = 1;
        isBlocked = true;
      }
    }
    if (!isBlocked) return decrement / 2;
  }
}

/** Moves a share of the step, stopping each coefficient exactly at its bound. */
function move({ at, step, constraints: { lower, upper } }: Search, share: number, to: Float64Array) {
  for (let j = 0; j < at.length; j++) {
    const bound = step[j] < 0 ? lower[j] : upper[j];
    to[j] = share >= Math.abs((bound - at[j]) / step[j]) ? bound : at[j] + share * step[j];
  }
  return to;
}

/** The share of the step that `maxStep` allows. */
function allowedShare({ step, maxStep }: Search): number {
  let longest = 0;
  for (let j = 0; j < step.length; j++) longest = Math.max(longest, Math.abs(step[j]));
  return Math.min(1, maxStep / longest);
}

/**
 * Backtracks along the projected step until the objective rises, and returns the objective at `to`, or NaN.
 * One trial lands exactly on the nearest bound, which halving alone would approach forever.
 */
function searchLine(search: Search, to: Float64Array): number {
  const { likelihood, constraints, at, step, objective } = search;
  let share = allowedShare(search);
  let nearestBound = Infinity;
  for (let j = 0; j < at.length; j++) {
    const bound = step[j] < 0 ? constraints.lower[j] : constraints.upper[j];
    if (step[j] !== 0) nearestBound = Math.min(nearestBound, (bound - at[j]) / step[j]);
  }
  const rounding = 1e-13 * Math.abs(objective);
  for (let halvings = 0; halvings < MAX_HALVINGS; halvings++) {
    const reached = likelihood.evaluate(move(search, share, to)) - penaltyAt(to, constraints);
    if (reached >= objective - rounding) return reached;
    share = share > nearestBound ? Math.max(share / 2, nearestBound) : share / 2;
  }
  return Number.NaN;
}

/**
 * Maximizes a penalized log-likelihood by projected Newton steps (Bertsekas 1982). It never throws: the caller
 * reads `status` and words the error. It stops once a step predicts a gain below `tolerance`, and takes that step
 * without another pass over the data. A coefficient with no finite optimum therefore "converges" where nothing
 * is left to gain, unless `maxIterations` stops it first.
 *
 * @example
 * const poisson = denseLikelihood(1, ([logRate], gradient, information) => {
 *   gradient[0] = events - exposure * Math.exp(logRate);
 *   information[0] = exposure * Math.exp(logRate);
 *   return events * logRate - exposure * Math.exp(logRate);
 * });
 * const { coefficients, status } = maximize(poisson, [0]);
 * const variance = poisson.covariance();
 */
export function maximize(
  likelihood: Likelihood,
  start: ArrayLike<number>,
  options: MaximizeOptions = {},
): Maximum {
  const { tolerance = 1e-10, maxIterations = 100 } = options;
  const search = startSearch(likelihood, start, options);
  let next: Float64Array = new Float64Array(start.length);
  let iterations = 0;
  const end = (status: Maximum["status"], coefficients = search.at, objective = search.objective) => {
    const logLikelihood = objective + penaltyAt(coefficients, search.constraints);
    return { coefficients, logLikelihood, objective, iterations, status };
  };
  if (!Number.isFinite(search.objective)) return end("stalled");
  for (let gain = Infinity; iterations < maxIterations; ) {
    options.onIteration?.(iterations);
    iterations++;
    // Each step about squares the gain, so this one should only confirm the end. If not, it is redone exactly.
    const isNear = gain * gain < 10 * tolerance;
    gain = findStep(search, isNear);
    if (isNear && gain >= tolerance / 10) gain = findStep(search, false);
    if (Number.isNaN(gain)) return end("singular");
    if (gain < tolerance) return end("converged", move(search, 1, next), search.objective + gain);
    const reached = searchLine(search, next);
    if (Number.isNaN(reached)) return end("stalled");
    [search.at, next, search.objective] = [next, search.at, reached];
  }
  return end("out-of-iterations");
}

/**
 * One Newton step from a single pass over the data, with no line search: the M step of a gradient EM
 * algorithm (Lange 1995). `objective` is that at `start`, where the coefficients stay if there is no step.
 */
export function newtonStep(
  likelihood: Likelihood,
  start: ArrayLike<number>,
  options: Pick<MaximizeOptions, keyof Constraints | "maxStep"> = {},
): Pick<Maximum, "coefficients" | "objective"> {
  const search = startSearch(likelihood, start, options);
  if (!Number.isNaN(findStep(search, false))) move(search, allowedShare(search), search.at);
  return { coefficients: search.at, objective: search.objective };
}
