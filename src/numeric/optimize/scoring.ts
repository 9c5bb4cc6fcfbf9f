// Maximizing a costly likelihood of few parameters that need not be concave: scoring steps while they gain quickly,
// then Newton steps on the observed information, which comes from differences of the gradient.

import { invertScatter } from "../covariance.ts";
import { rowsWhere } from "../grouping.ts";
import { submatrix } from "../linalg/cholesky.ts";
import { symmetricEigen } from "../linalg/eigen.ts";
import { factorPositiveDefinite } from "../linalg/inverse.ts";
import { addScaled, applyMatrix } from "../linalg/matrix.ts";
import { dot } from "../summary.ts";
import { type Likelihood, type MaximizeOptions, maximize } from "./maximize.ts";

/** Each method but the first speaks of the point last evaluated. */
export interface Surface<Detail> {
  /** Returns the log-likelihood, NaN outside its domain, and writes its gradient. */
  evaluate(point: Float64Array, gradient: Float64Array): number;
  /** A stand-in for the information. */
  approximate(): Float64Array;
  /** Quantities whose derivatives are wanted at the maximum. */
  watch(): Float64Array;
  describe(): Detail;
}

export interface Summit<Detail> {
  readonly point: Float64Array;
  readonly logLikelihood: number;
  readonly detail: Detail;
  /** The observed information, 0 where pinned. */
  readonly information: Float64Array;
  /** Of the watched quantities, by each parameter. */
  readonly derivatives: readonly Float64Array[];
}

type ScoringOptions = Pick<MaximizeOptions, "pinned" | "maxStep" | "onIteration"> & {
  readonly tolerance: number;
  /** Whether to skip the scoring steps. */
  readonly isNear?: boolean;
};

const MOST_SCORING_STEPS = 25;
/** A gain this small is a few thousandths of a standard error, over which the information does not change. */
const SLIGHT_GAIN = 2e-6;
/** On a unit diagonal, differences cannot tell an eigenvalue below this from zero. */
const FLAT = 1e-7;
const MOST_RESTARTS = 8;

function toUnitDiagonal(matrix: Float64Array) {
  const size = Math.round(Math.sqrt(matrix.length));
  const scales = Array.from({ length: size }, (_, i) => Math.sqrt(Math.abs(matrix[i * (size + 1)]) + 1e-6));
  const scaled = matrix.map((value, at) => value / (scales[Math.floor(at / size)] * scales[at % size]));
  return { size, scales, scaled };
}

/**
 * The inverse over the parameters that have any information, if no direction among those is flat or curved the wrong
 * way. That is the usual case, and with many parameters it is far quicker to show than the eigenvalues are to find.
 */
function invertIfCurved(information: Float64Array): Float64Array | undefined {
  const { size, scaled } = toUnitDiagonal(information);
  const isInformed = (i: number) =>
    information.subarray(i * size, (i + 1) * size).some((value) => value !== 0);
  const kept = rowsWhere(size, isInformed);
  const lowered = submatrix(scaled, size, kept).map((value, at) =>
    at % (kept.length + 1) ? value : value - FLAT,
  );
  return factorPositiveDefinite(lowered, kept.length, 0)
    ? invertScatter(information, size).inverse
    : undefined;
}

/** The eigenvalues of a matrix scaled to a unit diagonal, with their directions in its own units. */
function principalAxes(matrix: Float64Array): { value: number; direction: Float64Array }[] {
  const { size, scales, scaled } = toUnitDiagonal(matrix);
  const { values, vectors } = symmetricEigen(scaled, size);
  return Array.from(values, (value, k) => ({
    value,
    direction: vectors.slice(k * size, (k + 1) * size).map((entry, i) => entry / scales[i]),
  }));
}

/** The inverse of an information matrix, leaving out the directions in which it is flat. */
export function invertInformation(information: Float64Array): Float64Array {
  const regular = invertIfCurved(information);
  if (regular) return regular;
  const inverse = new Float64Array(information.length);
  for (const { value, direction } of principalAxes(information)) {
    if (value <= FLAT) continue;
    for (const [i, entry] of direction.entries())
      addScaled(inverse.subarray(i * direction.length, (i + 1) * direction.length), direction, entry / value);
  }
  return inverse;
}

/** Newton's step, turned uphill where the curvature has the wrong sign. Returns the gain that it predicts. */
function stepUphill(information: Float64Array, ascent: Float64Array, held: Uint8Array, step: Float64Array) {
  step.fill(0);
  if (!information.every(Number.isFinite)) return step.fill(Number.NaN)[0];
  const free = ascent.map((value, j) => (held[j] ? 0 : value));
  const isPlain = free.every((value, j) => value === 0 || information[j * (free.length + 1)] > 0);
  const inverse = isPlain && invertIfCurved(information);
  if (inverse) step.set(applyMatrix(inverse, free));
  for (const { value, direction } of inverse ? [] : principalAxes(information))
    addScaled(step, direction, dot(direction, free) / Math.max(Math.abs(value), FLAT));
  for (const j of held.keys()) if (held[j]) step[j] = 0;
  return dot(step, free) / 2;
}

function differentiate(
  surface: Surface<unknown>,
  point: Float64Array,
  gradient: Float64Array,
  held: Uint8Array,
) {
  const size = point.length;
  const information = new Float64Array(size * size);
  const watched = surface.watch();
  const moved = new Float64Array(size);
  const derivatives = Array.from(point, (value, j) => {
    if (held[j]) return watched.map(() => 0);
    const step = 1e-5 * Math.max(Math.abs(value), 0.1);
    if (!Number.isFinite(surface.evaluate(point.with(j, value + step), moved))) moved.fill(Number.NaN);
    for (let i = 0; i < size; i++) {
      const half = held[i] ? 0 : (gradient[i] - moved[i]) / (2 * step);
      information[i * size + j] += half;
      information[j * size + i] += half;
    }
    return surface.watch().map((quantity, at) => (quantity - watched[at]) / step);
  });
  return { information, derivatives };
}

/** One run of `maximize`. `summit` is the last point at which it had the observed information, if that was its end. */
function climb<Detail>(surface: Surface<Detail>, start: Float64Array, options: ScoringOptions) {
  const gradient = new Float64Array(start.length);
  let [point, logLikelihood] = [start, Number.NaN];
  let [steps, gain, isScoring] = [0, Infinity, !options.isNear];
  let summit: Summit<Detail> | undefined;
  let solvedAt: Float64Array | undefined;
  const likelihood: Likelihood = {
    gradient,
    evaluate(at) {
      point = at.slice();
      logLikelihood = surface.evaluate(point, gradient);
      return logLikelihood;
    },
    solve(_ridge, held, ascent, step) {
      // `maximize` may ask twice at one point, by when the differences have moved the surface. The step stands.
      if (solvedAt === point) return;
      solvedAt = point;
      const previous = gain;
      if (isScoring) {
        gain = stepUphill(surface.approximate(), ascent, held, step);
        const isQuick = ++steps <= 3 || gain > 1 || gain < previous / 4;
        isScoring = gain >= options.tolerance && isQuick && steps <= MOST_SCORING_STEPS;
        if (isScoring) return;
      }
      const detail = surface.describe();
      const { information, derivatives } =
        summit && previous < SLIGHT_GAIN ? summit : differentiate(surface, point, gradient, held);
      summit = { point, logLikelihood, detail, information, derivatives };
      gain = stepUphill(information, ascent, held, step);
    },
  };
  const { coefficients, status } = maximize(likelihood, start, options);
  // Rounding in the likelihood may hide a last slight gain.
  const isSettled = status === "converged" || gain < 10 * SLIGHT_GAIN;
  return { reached: coefficients, summit: isSettled ? summit : undefined, wasScoring: isScoring };
}

/** A higher point beside a saddle, where the gradient alone shows no way on. */
function leaveSaddle(surface: Surface<unknown>, { point, logLikelihood, information }: Summit<unknown>) {
  if (invertIfCurved(information)) return undefined;
  const { value, direction } = principalAxes(information)[point.length - 1];
  if (value > -1e-4) return undefined;
  const longest = Math.max(1, ...direction.map(Math.abs));
  for (const length of [0.5, -0.5, 0.1, -0.1, 0.01, -0.01]) {
    const beside = addScaled(point.slice(), direction, length / longest);
    if (surface.evaluate(beside, point.slice()) > logLikelihood + SLIGHT_GAIN) return beside;
  }
  return undefined;
}

/** A local maximum with its observed information, or undefined if the search does not settle. */
export function maximizeByScoring<Detail>(
  surface: Surface<Detail>,
  start: Float64Array,
  options: ScoringOptions,
): Summit<Detail> | undefined {
  let { reached, summit, wasScoring } = climb(surface, start, options);
  for (let restarts = 0; restarts < MOST_RESTARTS; restarts++) {
    const next = summit ? leaveSaddle(surface, summit) : wasScoring ? reached : undefined;
    if (!next) return summit;
    ({ reached, summit, wasScoring } = climb(surface, next, { ...options, isNear: true }));
  }
  return undefined;
}
