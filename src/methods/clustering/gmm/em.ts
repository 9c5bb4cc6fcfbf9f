// Expectation-maximization (Dempster, Laird and Rubin 1977) with a floor under the covariances.

import { BLOCK, type MixtureKernel, mixtureWorkspace } from "../../../numeric/kernels/mixture.ts";
import { choleskyInPlace, choleskyLogDeterminant } from "../../../numeric/linalg/cholesky.ts";
import { symmetricEigen } from "../../../numeric/linalg/eigen.ts";
import type { Cloud } from "../points.ts";

export type GmmCovariance = "full" | "tied" | "diag" | "spherical";

export interface Mixture {
  readonly weights: Float64Array;
  /** Components × size. */
  readonly means: Float64Array;
  /** Components × size × size. */
  readonly covariances: Float64Array;
}

/** Points in the kernel's memory, with the offsets of its work areas. Valid until the next `loadSweep`. */
interface Sweep {
  readonly kernel: MixtureKernel;
  readonly heap: Float64Array;
  readonly count: number;
  readonly size: number;
  readonly components: number;
  readonly diagonal: boolean;
  /** The length of a component's record in `model` and in `sums`. */
  readonly stride: number;
  readonly model: number;
  /** Per component: its total membership, then its sums and products about its mean. */
  readonly sums: number;
  readonly gaps: number;
  readonly logs: number;
  /** Four rows: maxima, totals, ones and a spare. */
  readonly rows: number;
  readonly factor: Float64Array;
  /** To be called before each block: now and then, it lets the listener hear that the work goes on. */
  readonly pause: () => void;
}

/** Hears of long work, about ten times a second. */
export interface Pulse {
  /** The arithmetic steps since it last did. */
  work: number;
  beat(): void;
}

const WORK_PER_BEAT = 1 << 28;

export function covarianceAt({ covariances }: Mixture, component: number, size: number): Float64Array {
  return covariances.subarray(component * size * size, (component + 1) * size * size);
}

function loadPoints(heap: Float64Array, { values, count, size }: Cloud): void {
  const end = Math.ceil(count / BLOCK) * BLOCK * size;
  heap.fill(0, end - size * BLOCK, end);
  for (let i = 0; i < count; i++) {
    const at = (i - (i % BLOCK)) * size + (i % BLOCK);
    for (let j = 0; j < size; j++) heap[at + j * BLOCK] = values[i * size + j];
  }
}

function loadSweep(cloud: Cloud, components: number, diagonal: boolean, pulse?: Pulse): Sweep {
  const { count, size } = cloud;
  const stride = 1 + size + size * size;
  const gaps = Math.ceil(count / BLOCK) * BLOCK * size;
  const logs = gaps + size * BLOCK;
  const rows = logs + components * BLOCK;
  const model = rows + 4 * BLOCK;
  const sums = model + components * stride;
  const { functions: kernel, buffer } = mixtureWorkspace(8 * (sums + components * stride));
  const heap = new Float64Array(buffer).fill(1, rows, model);
  loadPoints(heap, cloud);
  const pause = () => {
    if (!pulse) return;
    pulse.work += BLOCK * components * (20 + (diagonal ? 4 * size : stride));
    if (pulse.work < WORK_PER_BEAT) return;
    pulse.work = 0;
    pulse.beat();
  };
  const factor = new Float64Array(size * size);
  return {
    kernel,
    heap,
    count,
    size,
    components,
    diagonal,
    stride,
    model,
    sums,
    gaps,
    logs,
    rows,
    factor,
    pause,
  };
}

/** Writes each component's log constant, mean and L⁻¹/√2. False if a covariance has no factor L. */
function writeModel(sweep: Sweep, { weights, means, covariances }: Mixture): boolean {
  const { heap, size, factor } = sweep;
  for (let c = 0, record = sweep.model; c < sweep.components; c++, record += sweep.stride) {
    for (let at = 0; at < factor.length; at++) factor[at] = covariances[c * factor.length + at];
    if (!choleskyInPlace(factor, size)) return false;
    heap[record] =
      Math.log(weights[c]) - (size * Math.log(2 * Math.PI) + choleskyLogDeterminant(factor, size)) / 2;
    const inverse = record + 1 + size;
    for (let i = 0; i < size; i++) {
      heap[record + 1 + i] = means[c * size + i];
      for (let j = 0; j <= i; j++) {
        let rest = i === j ? Math.SQRT1_2 : 0;
        for (let t = j; t < i; t++) rest -= factor[i * size + t] * heap[inverse + t * size + j];
        heap[inverse + i * size + j] = rest / factor[i * size + i];
      }
    }
  }
  return true;
}

/** Leaves the memberships of the block from point `first` in `logs`, and returns its log-likelihood. */
function expectBlock(sweep: Sweep, first: number, used: number, padded: number): number {
  const { kernel, heap, size, components, model, stride, gaps, logs, rows } = sweep;
  sweep.pause();
  for (let c = 0; c < components; c++) {
    kernel.logDensities(
      first * size,
      gaps,
      padded,
      size,
      model + c * stride,
      sweep.diagonal,
      logs + c * BLOCK,
    );
  }
  kernel.normalize(logs, padded, components, rows, rows + BLOCK);
  let logLikelihood = 0;
  // Totals lie between 1 and the number of components, so one logarithm serves many points.
  let product = 1;
  for (let t = 0; t < used; t++) {
    logLikelihood += heap[rows + t];
    product *= heap[rows + BLOCK + t];
    if (product < 1e250) continue;
    logLikelihood += Math.log(product);
    product = 1;
  }
  return logLikelihood + Math.log(product);
}

/** The E step: fills `sums`, and returns the log-likelihood of the written model. */
function gatherMoments(sweep: Sweep): number {
  const { kernel, heap, count, size, components, model, sums, stride, gaps, logs, rows, diagonal } = sweep;
  heap.fill(0, sums, sums + components * stride);
  let logLikelihood = 0;
  for (let first = 0; first < count; first += BLOCK) {
    const used = Math.min(BLOCK, count - first);
    const padded = (used + 7) & ~7;
    logLikelihood += expectBlock(sweep, first, used, padded);
    for (let c = 0, weights = logs; c < components; c++, weights += BLOCK) {
      for (let t = used; t < padded; t++) heap[weights + t] = 0;
      kernel.addMoments(
        first * size,
        gaps,
        padded,
        size,
        model + c * stride,
        weights,
        diagonal,
        sums + c * stride,
        rows + 2 * BLOCK,
        rows + 3 * BLOCK,
      );
    }
  }
  return logLikelihood;
}

/** Each point's memberships and likeliest component. The mixture's covariances must be positive definite. */
export function assignPoints(cloud: Cloud, mixture: Mixture, pulse?: Pulse) {
  const components = mixture.weights.length;
  const sweep = loadSweep(cloud, components, false, pulse);
  writeModel(sweep, mixture);
  const memberships = new Float64Array(cloud.count * components);
  const labels = new Int32Array(cloud.count);
  for (let first = 0; first < cloud.count; first += BLOCK) {
    const used = Math.min(BLOCK, cloud.count - first);
    expectBlock(sweep, first, used, (used + 7) & ~7);
    for (let t = 0, row = first * components; t < used; t++, row += components) {
      for (let c = 0; c < components; c++) {
        memberships[row + c] = sweep.heap[sweep.logs + c * BLOCK + t];
        if (memberships[row + c] > memberships[row + labels[first + t]]) labels[first + t] = c;
      }
    }
  }
  return { memberships, labels };
}

export interface MixtureProblem {
  readonly cloud: Cloud;
  readonly covariance: GmmCovariance;
  /** Per column: the least variance, and what is added to each variance. */
  readonly floors: Float64Array;
  readonly ridges: Float64Array;
  readonly pulse: Pulse;
  /** Whether to speed up the climb by leaps, each of which stands for a step. */
  readonly leaps: boolean;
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

/** Whether the covariance from `at` exceeds the floors in every direction. */
export function clearsFloors(
  covariances: Float64Array,
  at: number,
  floors: Float64Array,
  spare: Float64Array,
): boolean {
  const size = floors.length;
  for (let cell = 0; cell < spare.length; cell++) spare[cell] = covariances[at + cell];
  for (let j = 0; j < size; j++) spare[j * size + j] -= floors[j];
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
    else if (!clearsFloors(covariances, at, floors, spare)) {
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

const PARTS = ["weights", "means", "covariances"] as const;

const copyMixture = ({ weights, means, covariances }: Mixture): Mixture => ({
  weights: weights.slice(),
  means: means.slice(),
  covariances: covariances.slice(),
});

/** The length, in steps, of a leap along three successive mixtures: their first difference over their second. */
function measureLeap([first, second, third]: readonly Mixture[]): number {
  let [slopes, bends] = [0, 0];
  for (const part of PARTS) {
    const [a, b, c] = [first[part], second[part], third[part]];
    for (let at = 0; at < a.length; at++) {
      slopes += (b[at] - a[at]) ** 2;
      bends += (c[at] - 2 * b[at] + a[at]) ** 2;
    }
  }
  return Math.sqrt(slopes / bends);
}

/** Writes where three successive mixtures lead; a length of 1 gives the third. */
function extrapolate([first, second, third]: readonly Mixture[], length: number, target: Mixture): void {
  for (const part of PARTS) {
    const [a, b, c] = [first[part], second[part], third[part]];
    for (let at = 0; at < a.length; at++)
      target[part][at] = a[at] + 2 * length * (b[at] - a[at]) + length ** 2 * (c[at] - 2 * b[at] + a[at]);
  }
}

/** The longest leap that is allowed grows by this factor when one of that length succeeds, and shrinks when one fails. */
const LEAP_GROWTH = 4;

/**
 * After every two steps of EM, leaps ahead along their path. A leap that lowers the likelihood is taken back.
 * @see Varadhan and Roland (2008), "Simple and globally convergent methods for accelerating the convergence of any EM
 * algorithm", Scandinavian Journal of Statistics 35, 335–353.
 */
function createLeaper(problem: MixtureProblem, mixture: Mixture, spare: Float64Array) {
  const unridged = { ...problem, ridges: problem.ridges.map(() => 0) };
  const isProper = () =>
    mixture.weights.every(
      (weight, c) =>
        weight > 0 && clearsFloors(mixture.covariances, c * spare.length, unridged.ridges, spare),
    );
  let path: Mixture[] = [];
  let start = mixture;
  let longest = LEAP_GROWTH;
  const takeBack = () => {
    for (const part of PARTS) mixture[part].set(start[part]);
    longest = Math.max(LEAP_GROWTH, longest / LEAP_GROWTH ** 2);
  };
  /** To be called after each M step. Returns whether the mixture has leapt. */
  const tryLeap = () => {
    if (path.push(copyMixture(mixture)) < 3) return false;
    const steps = path;
    [start, path] = [steps[2], []];
    const length = Math.min(longest, measureLeap(steps));
    if (!(length > 1)) return false;
    if (length === longest) longest *= LEAP_GROWTH;
    extrapolate(steps, length, mixture);
    const isKept = isProper();
    if (isKept) constrain(unridged, mixture, spare);
    else takeBack();
    return isKept;
  };
  return { tryLeap, takeBack };
}

/** Improves `mixture` in place until a step of EM gains less than `tolerance` per point. `tally` counts the steps. */
export function runEm(
  problem: MixtureProblem,
  mixture: Mixture,
  steps: number,
  tolerance: number,
  tally = { done: 0 },
): MixtureRun {
  const sweep = loadSweep(
    problem.cloud,
    mixture.weights.length,
    isDiagonal(problem.covariance),
    problem.pulse,
  );
  const leaper = problem.leaps ? createLeaper(problem, mixture, sweep.factor) : undefined;
  let previous = -Infinity;
  for (let iterations = 0, hasLeapt = false; ; iterations++) {
    tally.done = iterations;
    const evaluate = () => (writeModel(sweep, mixture) ? gatherMoments(sweep) : Number.NaN);
    let logLikelihood = evaluate();
    if (hasLeapt && !(logLikelihood >= previous)) {
      leaper?.takeBack();
      logLikelihood = evaluate();
    }
    if (!Number.isFinite(logLikelihood))
      return { mixture, logLikelihood: -Infinity, iterations, converged: false };
    const converged = !hasLeapt && Math.abs(logLikelihood - previous) < tolerance * sweep.count;
    if (converged || iterations >= steps) return { mixture, logLikelihood, iterations, converged };
    previous = logLikelihood;
    maximize(sweep, mixture);
    constrain(problem, mixture, sweep.factor);
    hasLeapt = leaper?.tryLeap() ?? false;
  }
}
