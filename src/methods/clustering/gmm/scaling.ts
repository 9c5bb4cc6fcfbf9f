// Mixtures are fitted in units of each column's robust scale, so that variance floors are relative.

import { refuseConstant } from "../../../model/frame.ts";
import { toArrays } from "../../../numeric/linalg/matrix.ts";
import { createRunSorter } from "../../../numeric/sort.ts";
import { extent, quantileOfSorted, standardDeviation } from "../../../numeric/summary.ts";
import type { Cloud, Points } from "../points.ts";
import type { GmmCovariance, Mixture, MixtureProblem } from "./em.ts";

export interface GmmParameters {
  readonly weights: number[];
  readonly means: number[][];
  /** One full matrix per component, whatever the family. */
  readonly covariances: number[][][];
}

export interface Scaling {
  readonly centers: Float64Array;
  readonly scales: Float64Array;
  /** The smallest step between the values of a column in which they repeat; 0 for other columns. */
  readonly steps: Float64Array;
}

/** The least variance, as a share of the squared scale. */
const FLOOR = 1e-6;

/** The center and scale are robust, lest one far point set a floor that swamps the clusters. */
function describeColumn(sorted: Float64Array) {
  let step = Infinity;
  let distinct = 1;
  for (let i = 1; i < sorted.length; i++) {
    if (sorted[i] === sorted[i - 1]) continue;
    step = Math.min(step, sorted[i] - sorted[i - 1]);
    distinct++;
  }
  const quartileScale = (quantileOfSorted(sorted, 0.75) - quantileOfSorted(sorted, 0.25)) / 1.349;
  const scale = quartileScale || standardDeviation(sorted);
  const repeats = distinct <= sorted.length / 2;
  return { center: sorted[sorted.length >> 1], scale: distinct > 1 ? scale : 0, step: repeats ? step : 0 };
}

export function measureScaling(
  { values, count, size, names }: Points,
  covariance: GmmCovariance,
  onColumn: (column: number) => void,
): Scaling {
  const [centers, scales, steps] = Array.from({ length: 3 }, () => new Float64Array(size));
  const column = new Float64Array(count);
  const [sortRun, unused] = [createRunSorter(count), new Int32Array(count)];
  for (let j = 0; j < size; j++) {
    onColumn(j);
    for (let i = 0; i < count; i++) column[i] = values[i * size + j];
    sortRun(column, unused, 0, count);
    ({ center: centers[j], scale: scales[j], step: steps[j] } = describeColumn(column));
    if (!(scales[j] > 1e-100)) refuseConstant(names?.[j] ?? String(j + 1));
  }
  if (covariance === "spherical") scales.fill(extent(scales)[1]);
  return { centers, scales, steps };
}

export function scalePoints({ values, count, size }: Cloud, { centers, scales }: Scaling): Cloud {
  const scaled = new Float64Array(values.length);
  for (let at = 0; at < scaled.length; at += size) {
    for (let j = 0; j < size; j++) scaled[at + j] = (values[at + j] - centers[j]) / scales[j];
  }
  return { values: scaled, count, size };
}

/**
 * A spike on a repeated value may not claim more than all the probability of its step, so its variance is at
 * least step² / 2π. With a given number of components there is no BIC to fool, and the floor is kept low.
 */
export function findFloors(
  { scales, steps }: Scaling,
  covariance: GmmCovariance,
  isChoosing: boolean,
  regularization: number | undefined,
): Pick<MixtureProblem, "floors" | "ridges"> {
  const floors = scales.map((scale, j) => {
    const ofStep = (steps[j] / scale) ** 2 / (2 * Math.PI);
    if (regularization !== undefined) return Math.max(FLOOR ** 2, isChoosing ? ofStep : 0);
    return Math.max(FLOOR, isChoosing ? ofStep : Math.min(ofStep, 0.02));
  });
  if (covariance === "spherical") floors.fill(extent(floors)[1]);
  return { floors, ridges: scales.map((scale) => (regularization ?? 0) / scale ** 2) };
}

export function scaleMixture(
  { weights, means, covariances }: GmmParameters,
  { centers, scales }: Scaling,
): Mixture {
  const scaleMatrix = (matrix: number[][]) =>
    matrix.flatMap((row, i) => row.map((value, j) => value / (scales[i] * scales[j])));
  return {
    weights: Float64Array.from(weights),
    means: Float64Array.from(
      means.flatMap((mean) => mean.map((value, j) => (value - centers[j]) / scales[j])),
    ),
    covariances: Float64Array.from(covariances.flatMap(scaleMatrix)),
  };
}

export function unscaleMixture(
  { weights, means, covariances }: Mixture,
  { centers, scales }: Scaling,
): GmmParameters {
  const size = scales.length;
  return {
    weights: Array.from(weights),
    means: toArrays(means, weights.length, size).map((mean) =>
      mean.map((value, j) => centers[j] + value * scales[j]),
    ),
    covariances: Array.from(weights, (_, c) =>
      toArrays(covariances.subarray(c * size * size), size, size).map((row, i) =>
        row.map((value, j) => value * (scales[i] * scales[j])),
      ),
    ),
  };
}
