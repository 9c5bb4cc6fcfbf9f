// Expectation-maximization (Dempster, Laird and Rubin 1977) with a floor under the covariances.
import { choleskyInPlace } from "../numeric/cholesky.ts";
import { symmetricEigen } from "../numeric/eigen.ts";
import { gatherMoments, loadSweep, type Mixture, type Sweep, writeModel } from "./gmm-sweep.ts";
import type { GmmCovariance } from "./gmm-types.ts";
import type { Cloud } from "./points.ts";

export interface MixtureProblem {
  readonly cloud: Cloud;
  readonly covariance: GmmCovariance;
  /** Per column: the least variance, and what is added to each variance. */
  readonly floors: Float64Array;
  readonly ridges: Float64Array;
}

export interface MixtureRun {
  readonly mixture: Mixture;
  /** -Infinity if a covariance became singular. */
  readonly logLikelihood: number;
  readonly iterations: number;
  readonly converged: boolean;
}

const isDiagonal = (covariance: GmmCovariance) => covariance === "diag" || covariance === "spherical";

/** The likeliest covariance that exceeds the floors: its eigenvalues, in their units, are raised to 1. */
function raiseEigenvalues(matrix: Float64Array, floors: Float64Array): void {
  const size = floors.length;
  const unit = (at: number) => Math.sqrt(floors[Math.floor(at / size)] * floors[at % size]);
  const { values, vectors } = symmetricEigen(
    matrix.map((value, at) => value / unit(at)),
    size,
  );
  for (let k = size - 1; k >= 0 && values[k] < 1; k--) {
    for (let at = 0; at < matrix.length; at++) {
      const product = vectors[k * size + Math.floor(at / size)] * vectors[k * size + (at % size)];
      matrix[at] += (1 - values[k]) * product * unit(at);
    }
  }
}

/** Whether the covariance from `at` exceeds `multiple` times the floors in every direction. */
export function clearsFloors(
  covariances: Float64Array,
  at: number,
  floors: Float64Array,
  multiple: number,
  spare: Float64Array,
): boolean {
  const size = floors.length;
  for (let cell = 0; cell < spare.length; cell++) spare[cell] = covariances[at + cell];
  for (let j = 0; j < size; j++) spare[j * size + j] -= multiple * floors[j];
  return choleskyInPlace(spare, size);
}

export function poolCovariances({ weights, covariances }: Mixture, cells: number): void {
  for (let cell = 0; cell < cells; cell++) {
    let pooled = 0;
    for (let c = 0; c < weights.length; c++) pooled += weights[c] * covariances[c * cells + cell];
    for (let c = 0; c < weights.length; c++) covariances[c * cells + cell] = pooled;
  }
}

function keepDiagonal(covariances: Float64Array, at: number, { floors, covariance }: MixtureProblem): void {
  const size = floors.length;
  let trace = 0;
  for (let j = 0; j < size; j++) trace += covariances[at + j * size + j];
  for (let i = 0; i < size; i++) {
    const variance = covariance === "spherical" ? trace / size : covariances[at + i * size + i];
    for (let j = 0; j < size; j++)
      covariances[at + i * size + j] = i === j ? Math.max(variance, floors[i]) : 0;
  }
}

/** Brings free covariances into the family, and above the floors. `spare` holds one matrix. */
export function constrain(problem: MixtureProblem, mixture: Mixture, spare: Float64Array): void {
  const { covariance, floors, ridges } = problem;
  const { covariances } = mixture;
  if (covariance === "tied") poolCovariances(mixture, spare.length);
  for (let at = 0; at < covariances.length; at += spare.length) {
    for (let j = 0; j < ridges.length; j++) covariances[at + j * ridges.length + j] += ridges[j];
    if (isDiagonal(covariance)) keepDiagonal(covariances, at, problem);
    else if (!clearsFloors(covariances, at, floors, 1, spare)) {
      raiseEigenvalues(covariances.subarray(at, at + spare.length), floors);
    }
  }
}

/** The M step. Sums are about the old means, so that a tight, far cluster loses no digits. */
function maximize(
  { heap, count, size, sums, stride }: Sweep,
  { weights, means, covariances }: Mixture,
): void {
  for (let c = 0, record = sums; c < weights.length; c++, record += stride) {
    const share = 1 / heap[record];
    weights[c] = heap[record] / count;
    for (let i = 0; i < size; i++) {
      const shift = heap[record + 1 + i] * share;
      means[c * size + i] += shift;
      for (let j = 0; j <= i; j++) {
        const value = (heap[record + 1 + size + i * size + j] - shift * heap[record + 1 + j]) * share;
        covariances[(c * size + i) * size + j] = value;
        covariances[(c * size + j) * size + i] = value;
      }
    }
  }
}

/** Improves `mixture` in place until a step gains less than `tolerance` per point. */
export function runEm(
  problem: MixtureProblem,
  mixture: Mixture,
  steps: number,
  tolerance: number,
): MixtureRun {
  const sweep = loadSweep(problem.cloud, mixture.weights.length, isDiagonal(problem.covariance));
  let previous = -Infinity;
  for (let iterations = 0; ; iterations++) {
    const logLikelihood = writeModel(sweep, mixture) ? gatherMoments(sweep) : Number.NaN;
    if (!Number.isFinite(logLikelihood))
      return { mixture, logLikelihood: -Infinity, iterations, converged: false };
    const converged = Math.abs(logLikelihood - previous) < tolerance * sweep.count;
    if (converged || iterations >= steps) return { mixture, logLikelihood, iterations, converged };
    previous = logLikelihood;
    maximize(sweep, mixture);
    constrain(problem, mixture, sweep.factor);
  }
}
