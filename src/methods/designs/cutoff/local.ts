// Local polynomials on one side of a cutoff. A coefficient is a weighted sum of the outcomes, so all else follows from
// those weights.

import { fitGlm } from "../../../model/glm.ts";
import { type Columns, residualsOf } from "../../../numeric/least-squares.ts";
import { cholesky, choleskySolve } from "../../../numeric/linalg/cholesky.ts";
import { unitVector } from "../../../numeric/linalg/matrix.ts";
import { countBelow } from "../../../numeric/summary.ts";
import type { Kernel } from "./types.ts";

/** Its rows run outward from the cutoff, so those within a bandwidth come first. */
export interface Side {
  /** -1 below the cutoff, and 1 above. */
  readonly sign: number;
  readonly distances: Float64Array;
  /** The distances that occur. */
  readonly distinct: Float64Array;
  readonly outcome: Float64Array;
  readonly taken: Float64Array | undefined;
  readonly covariates: Columns;
  readonly clusters: Int32Array | undefined;
}

const NEIGHBORS = 3;

/** How many of the ascending distances have a weight. */
export function countInside(distances: Float64Array, bandwidth: number, kernel: Kernel): number {
  let count = countBelow(distances, bandwidth);
  if (kernel === "uniform") while (distances[count] === bandwidth) count++;
  return count;
}

function kernelWeights(distances: Float64Array, bandwidth: number, kernel: Kernel): Float64Array {
  const weights = new Float64Array(countInside(distances, bandwidth, kernel));
  if (kernel === "uniform") return weights.fill(1);
  const isCurved = kernel === "epanechnikov";
  for (let i = 0; i < weights.length; i++) {
    const share = distances[i] / bandwidth;
    weights[i] = 1 - (isCurved ? share * share : share);
  }
  return weights;
}

/** The weights that give the coefficient of distance^`power`, in a polynomial of `order`. Null if it is not determined. */
export function coefficientWeights(
  { distances, distinct }: Pick<Side, "distances" | "distinct">,
  order: number,
  power: number,
  bandwidth: number,
  kernel: Kernel,
): Float64Array | null {
  if (countInside(distinct, bandwidth, kernel) <= order) return null;
  const weights = kernelWeights(distances, bandwidth, kernel);
  const size = order + 1;
  const moments = new Float64Array(2 * order + 1);
  const scale = 1 / distances[weights.length - 1];
  for (let i = 0; i < weights.length; i++) {
    const share = distances[i] * scale;
    for (let j = 0, term = weights[i]; j < moments.length; j++, term *= share) moments[j] += term;
  }
  const gram = Float64Array.from(
    { length: size * size },
    (_, at) => moments[(at % size) + Math.floor(at / size)],
  );
  const factor = cholesky(gram, size, 1e-13);
  if (!factor) return null;
  const polynomial = choleskySolve(factor, size, unitVector(size, power)).map(
    (value) => value * scale ** power,
  );
  for (let i = 0; i < weights.length; i++) {
    const share = distances[i] * scale;
    let value = polynomial[order];
    for (let j = order - 1; j >= 0; j--) value = value * share + polynomial[j];
    weights[i] *= value;
  }
  return weights;
}

/** Σ weight x distance^power. */
export function momentOf(weights: Float64Array, distances: Float64Array, power: number): number {
  let total = 0;
  for (let i = 0; i < weights.length; i++) {
    let term = weights[i];
    for (let j = 0; j < power; j++) term *= distances[i];
    total += term;
  }
  return total;
}

/**
 * Each of the first `count` values less the mean of its three nearest neighbors, and of all that tie with those.
 * @see Abadie and Imbens (2006), "Large sample properties of matching estimators for average treatment effects".
 */
export function neighborResiduals(
  distances: Float64Array,
  values: Float64Array,
  count: number,
): Float64Array {
  const residuals = new Float64Array(count);
  const wanted = Math.min(NEIGHBORS + 1, count);
  const origin = values[0];
  for (let first = 0, end = 0; first < count; first = end) {
    const own = distances[first];
    let total = 0;
    while (end < count && distances[end] === own) total += values[end++] - origin;
    let low = first;
    let high = end;
    while (high - low < wanted) {
      const down = low > 0 ? own - distances[low - 1] : Infinity;
      const up = high < count ? distances[high] - own : Infinity;
      if (down <= up)
        for (const next = distances[low - 1]; low > 0 && distances[low - 1] === next; )
          total += values[--low] - origin;
      if (up <= down)
        for (const next = distances[high]; high < count && distances[high] === next; )
          total += values[high++] - origin;
    }
    const size = high - low;
    const factor = Math.sqrt(size / (size - 1));
    for (let i = first; i < end; i++) residuals[i] = factor * (values[i] - origin - total / size);
  }
  return residuals;
}

/** Of the first `count` rows' neighbors, the share in the row's own cluster: those that tie with it, or else precede it. */
export function ownClusterShare({ distances, clusters }: Side, count: number): number {
  if (!clusters) return 0;
  let shared = 0;
  for (let previous = 0, first = 0, end = 0; first < count; previous = first, first = end) {
    while (end < count && distances[end] === distances[first]) end++;
    const from = end - first > 1 ? first : previous;
    const sizes = new Map<number, number>();
    for (let i = from; i < end; i++) sizes.set(clusters[i], (sizes.get(clusters[i]) ?? 0) + 1);
    for (let i = first; i < end; i++)
      shared += ((sizes.get(clusters[i]) ?? 1) - 1) / Math.max(1, end - from - 1);
  }
  return shared / count;
}

/** The variance of a weighted sum. With clusters it has the customary factor for a fit of so many `coefficients`. */
export function varianceOf(
  { clusters }: Side,
  weights: Float64Array,
  residuals: Float64Array,
  coefficients: number,
): number {
  let squares = 0;
  if (!clusters) {
    for (let i = 0; i < weights.length; i++) squares += (weights[i] * residuals[i]) ** 2;
    return squares;
  }
  const rows = residuals.length;
  const totals = new Map<number, number>();
  for (let i = 0; i < rows; i++)
    totals.set(
      clusters[i],
      (totals.get(clusters[i]) ?? 0) + (i < weights.length ? weights[i] * residuals[i] : 0),
    );
  for (const total of totals.values()) squares += total * total;
  return (
    (squares * totals.size * (rows - 1)) / (Math.max(1, totals.size - 1) * Math.max(1, rows - coefficients))
  );
}

/**
 * The sides with the covariates' part taken out of the outcome and the treatment. The slopes are common to the sides,
 * and come from the local fit.
 * @see Calonico, Cattaneo, Farrell and Titiunik (2019), "Regression discontinuity designs using covariates".
 */
export function adjustSides(
  sides: readonly Side[],
  order: number,
  bandwidth: number,
  kernel: Kernel,
): readonly Side[] {
  if (sides[0].covariates.length === 0) return sides;
  const kernels = sides.map(({ distances }) => kernelWeights(distances, bandwidth, kernel));
  const stack = (columnOf: (side: Side, index: number) => Float64Array | undefined) => {
    const stacked = new Float64Array(kernels[0].length + (kernels[1]?.length ?? 0));
    for (const [index, side] of sides.entries())
      stacked.set(columnOf(side, index)?.subarray(0, kernels[index].length) ?? [], index * kernels[0].length);
    return stacked;
  };
  const powers = sides.flatMap((own, index) =>
    Array.from({ length: order + 1 }, (_, power) =>
      stack((side) =>
        side === own ? kernels[index].map((_, i) => (own.distances[i] / bandwidth) ** power) : undefined,
      ),
    ),
  );
  // The fit has an intercept of its own.
  const curves = powers.slice(1);
  const columns = [...curves, ...sides[0].covariates.map((_, j) => stack((side) => side.covariates[j]))];
  const weights = stack((_, index) => kernels[index]);
  const [outcomes, uptakes] = (["outcome", "taken"] as const).map((role) => {
    if (!sides[0][role]) return [];
    const { slopes, means } = fitGlm(
      columns,
      stack((side) => side[role]),
      { weights },
    );
    const part = { slopes: slopes.subarray(curves.length), means: means.subarray(curves.length), level: 0 };
    return sides.map((side) => residualsOf(part, side.covariates, side[role] ?? side.outcome));
  });
  return sides.map((side, index) => ({ ...side, outcome: outcomes[index], taken: uptakes.at(index) }));
}

/** What moves the ratio `rise / run` of two coefficients, to first order: of the outcome, and of the treatment. */
export function linearizeRatio({ outcome, taken }: Side, rise: number, run: number): Float64Array {
  const mixed = outcome.slice();
  if (taken) for (let i = 0; i < mixed.length; i++) mixed[i] = (outcome[i] - (taken[i] * rise) / run) / run;
  return mixed;
}
