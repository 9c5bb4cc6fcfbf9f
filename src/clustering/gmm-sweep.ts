// One pass of a mixture over its points, in the kernel's memory.
import { choleskyInPlace, choleskyLogDeterminant } from "../numeric/cholesky.ts";
import { BLOCK, type MixtureKernel, mixtureWorkspace } from "../numeric/mixture.ts";
import type { Cloud } from "./points.ts";

export interface Mixture {
  readonly weights: Float64Array;
  /** Components × size. */
  readonly means: Float64Array;
  /** Components × size × size. */
  readonly covariances: Float64Array;
}

/** Points in the kernel's memory, with the offsets of its work areas. Valid until the next `loadSweep`. */
export interface Sweep {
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
  /** Four rows: peaks, totals, ones and a spare. */
  readonly rows: number;
  readonly factor: Float64Array;
}

export function createMixture(components: number, size: number): Mixture {
  return {
    weights: new Float64Array(components),
    means: new Float64Array(components * size),
    covariances: new Float64Array(components * size * size),
  };
}

export function covarianceAt({ covariances }: Mixture, component: number, size: number): Float64Array {
  return covariances.subarray(component * size * size, (component + 1) * size * size);
}

export function loadSweep({ values, count, size }: Cloud, components: number, diagonal: boolean): Sweep {
  const stride = 1 + size + size * size;
  const gaps = Math.ceil(count / BLOCK) * BLOCK * size;
  const logs = gaps + size * BLOCK;
  const rows = logs + components * BLOCK;
  const model = rows + 4 * BLOCK;
  const sums = model + components * stride;
  const { functions: kernel, buffer } = mixtureWorkspace(8 * (sums + components * stride));
  const heap = new Float64Array(buffer).fill(0, gaps - size * BLOCK, gaps).fill(1, rows, model);
  for (let i = 0; i < count; i++) {
    const at = (i - (i % BLOCK)) * size + (i % BLOCK);
    for (let j = 0; j < size; j++) heap[at + j * BLOCK] = values[i * size + j];
  }
  const factor = new Float64Array(size * size);
  return { kernel, heap, count, size, components, diagonal, stride, model, sums, gaps, logs, rows, factor };
}

/** Writes each component's log constant, mean and L⁻¹/√2. False if a covariance has no factor L. */
export function writeModel(sweep: Sweep, { weights, means, covariances }: Mixture): boolean {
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
  for (let c = 0; c < components; c++) {
    kernel.center(first * size, padded, size, model + c * stride, gaps);
    kernel.logDensities(gaps, padded, size, model + c * stride, sweep.diagonal, logs + c * BLOCK);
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
export function gatherMoments(sweep: Sweep): number {
  const { kernel, heap, count, size, components, model, sums, stride, gaps, logs, rows, diagonal } = sweep;
  heap.fill(0, sums, sums + components * stride);
  let logLikelihood = 0;
  for (let first = 0; first < count; first += BLOCK) {
    const used = Math.min(BLOCK, count - first);
    const padded = (used + 7) & ~7;
    logLikelihood += expectBlock(sweep, first, used, padded);
    for (let c = 0, weights = logs; c < components; c++, weights += BLOCK) {
      for (let t = used; t < padded; t++) heap[weights + t] = 0;
      kernel.center(first * size, padded, size, model + c * stride, gaps);
      kernel.addMoments(
        gaps,
        padded,
        size,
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
export function assignPoints(cloud: Cloud, mixture: Mixture) {
  const components = mixture.weights.length;
  const sweep = loadSweep(cloud, components, false);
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
