import { CausalError } from "../../core/error.ts";

/**
 * A log-likelihood with its first two derivatives.
 * Coefficients are laid out as the ordinary columns, then one intercept per group.
 */
export interface SparseLikelihood {
  /** The gradient at the coefficients last evaluated. */
  readonly gradient: Float64Array;
  evaluate(coefficients: Float64Array): number;
  /**
   * Solves (information + ridge) step = ascent at the last evaluation, with a zero step where `held`.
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

/** What restrains each coefficient. */
export interface Restraints {
  /** The objective loses ridge x coefficient² / 2. */
  readonly ridge: Float64Array;
  readonly nonNegative: Uint8Array;
  /** Pinned coefficients keep their starting value. */
  readonly pinned: Uint8Array;
}

export interface SparseFit {
  readonly coefficients: Float64Array;
  readonly logLikelihood: number;
  /** The log-likelihood less the ridge penalty. */
  readonly objective: number;
  readonly evaluations: number;
}

const MAX_STEPS = 2000;
const MAX_HALVINGS = 40;
/** Where the likelihood is nearly flat, a Newton step can be enormous. */
const LONGEST_MOVE = 10;

export function createRestraints(size: number): Restraints {
  return { ridge: new Float64Array(size), nonNegative: new Uint8Array(size), pinned: new Uint8Array(size) };
}

function penaltyAt(coefficients: Float64Array, ridge: Float64Array): number {
  let total = 0;
  for (let j = 0; j < ridge.length; j++) total += ridge[j] * coefficients[j] * coefficients[j];
  return total / 2;
}

interface Workspace {
  readonly ascent: Float64Array;
  readonly step: Float64Array;
  readonly held: Uint8Array;
}

/** The Newton step over the coefficients that are free to move. Returns twice the gain that it predicts. */
function findStep(
  likelihood: SparseLikelihood,
  { ridge, nonNegative, pinned }: Restraints,
  at: Float64Array,
  { ascent, step, held }: Workspace,
  isNear: boolean,
): number {
  for (let j = 0; j < at.length; j++) {
    ascent[j] = likelihood.gradient[j] - ridge[j] * at[j];
    held[j] = pinned[j] || (nonNegative[j] && at[j] <= 0 && ascent[j] <= 0) ? 1 : 0;
  }
  for (;;) {
    likelihood.solve(ridge, held, ascent, step, isNear);
    let decrement = 0;
    let isBlocked = false;
    for (let j = 0; j < at.length; j++) {
      decrement += ascent[j] * step[j];
      if (nonNegative[j] && at[j] <= 0 && step[j] < 0) {
        held[j] = 1;
        isBlocked = true;
      }
    }
    if (!isBlocked) return decrement;
  }
}

/** Moves a share of the step, stopping each bounded coefficient at zero. */
function move(from: Float64Array, step: Float64Array, share: number, bounded: Uint8Array, to: Float64Array) {
  for (let j = 0; j < from.length; j++) {
    const stops = bounded[j] && step[j] < 0 && share >= -from[j] / step[j];
    to[j] = stops ? 0 : from[j] + share * step[j];
  }
}

/**
 * Backtracks along the projected step until the objective rises, and returns the new objective.
 * One trial lands exactly on the nearest bound, which halving alone would approach forever.
 */
function searchLine(
  likelihood: SparseLikelihood,
  { ridge, nonNegative }: Restraints,
  from: Float64Array,
  step: Float64Array,
  objective: number,
  to: Float64Array,
): { objective: number; evaluations: number } {
  let share = 1;
  let nearestBound = Infinity;
  for (let j = 0; j < from.length; j++) {
    if (share * Math.abs(step[j]) > LONGEST_MOVE) share = LONGEST_MOVE / Math.abs(step[j]);
    if (nonNegative[j] && step[j] < 0) nearestBound = Math.min(nearestBound, -from[j] / step[j]);
  }
  const rounding = 1e-13 * Math.abs(objective);
  for (let evaluations = 1; evaluations <= MAX_HALVINGS; evaluations++) {
    move(from, step, share, nonNegative, to);
    const reached = likelihood.evaluate(to) - penaltyAt(to, ridge);
    if (reached >= objective - rounding) return { objective: reached, evaluations };
    share = share > nearestBound ? Math.max(share / 2, nearestBound) : share / 2;
  }
  return refuseUnsettled();
}

function refuseUnsettled(): never {
  throw new CausalError(
    "not-converged",
    "The logistic fit did not settle. Use the default penalty, or merge skills that have very few answers.",
  );
}

/**
 * Maximizes a penalized log-likelihood by projected Newton steps (Bertsekas 1982).
 * It stops once a step predicts a gain below `tolerance`, and takes that step without another pass
 * over the data. A coefficient with no finite optimum therefore ends where nothing is left to gain.
 * `start` is consumed.
 */
export function maximizeSparse(
  likelihood: SparseLikelihood,
  restraints: Restraints,
  start: Float64Array,
  tolerance = 1e-7,
): SparseFit {
  const size = start.length;
  const work = { ascent: new Float64Array(size), step: new Float64Array(size), held: new Uint8Array(size) };
  let at = start;
  let next: Float64Array = new Float64Array(size);
  let objective = likelihood.evaluate(at) - penaltyAt(at, restraints.ridge);
  let evaluations = 1;
  for (let steps = 0, gain = Infinity; steps < MAX_STEPS; steps++) {
    // Each step about squares the gain, so this one should only confirm the end. If not, it is redone exactly.
    const isNear = gain * gain < 10 * tolerance;
    gain = findStep(likelihood, restraints, at, work, isNear) / 2;
    if (isNear && gain >= tolerance / 10) gain = findStep(likelihood, restraints, at, work, false) / 2;
    if (gain < tolerance) {
      move(at, work.step, 1, restraints.nonNegative, next);
      objective += gain;
      const logLikelihood = Math.min(0, objective + penaltyAt(next, restraints.ridge));
      return { coefficients: next, logLikelihood, objective, evaluations };
    }
    const line = searchLine(likelihood, restraints, at, work.step, objective, next);
    objective = line.objective;
    evaluations += line.evaluations;
    [at, next] = [next, at];
  }
  return refuseUnsettled();
}
