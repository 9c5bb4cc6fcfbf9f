// Telling real components from those that only flatter the likelihood.
import { choleskyInPlace, choleskyLogDeterminant, solveLower } from "../numeric/cholesky.ts";
import { dot, sum } from "../numeric/summary.ts";
import { chiSquareTail } from "../numeric/tails.ts";
import { clearsFloors, type MixtureProblem, poolCovariances } from "./gmm-em.ts";
import { covarianceAt, type Mixture } from "./gmm-sweep.ts";

/** The valley between two groups of counts must fall to this share of the lower peak. */
const VALLEY = 0.8;
/** Among many points a few always lie near a plane, with less than this share of the usual variance across it. */
const FLAT = 0.05;
/** The largest share of the points that can pass for outliers. */
const MOST_OUTLIERS = 0.1;
const PATH_STEPS = 40;

function openComponents(mixture: Mixture, size: number) {
  return Array.from(mixture.weights, (weight, c) => {
    const factor = covarianceAt(mixture, c, size).slice();
    choleskyInPlace(factor, size);
    const mean = mixture.means.subarray(c * size, (c + 1) * size);
    const distanceTo = (point: Float64Array) => {
      const gap = solveLower(
        factor,
        size,
        point.map((value, j) => value - mean[j]),
      );
      return dot(gap, gap);
    };
    return { mean, distanceTo, logHeight: Math.log(weight) - choleskyLogDeterminant(factor, size) / 2 };
  });
}

/** Whether a component is far thinner, in some direction, than the components are on average. */
function isFlat(mixture: Mixture, component: number, floors: Float64Array): boolean {
  const cells = floors.length ** 2;
  return !clearsFloors(
    addPooled(mixture, -FLAT).covariances,
    component * cells,
    floors,
    1,
    new Float64Array(cells),
  );
}

/** The mixture with a multiple of the pooled covariance added to each component's. */
function addPooled(mixture: Mixture, multiple: number): Mixture {
  const { weights, covariances } = mixture;
  const pooled = { ...mixture, covariances: covariances.slice() };
  poolCovariances(pooled, covariances.length / weights.length);
  return {
    ...mixture,
    covariances: covariances.map((value, at) => value + multiple * pooled.covariances[at]),
  };
}

/**
 * Whether a component is empty, or rests on too few points to have a spread. Points that no other component
 * could have produced are spared: they are outliers, and the rest fit better without them.
 */
export function hasCollapsed({ cloud, covariance, floors }: MixtureProblem, mixture: Mixture): boolean {
  const { count, size } = cloud;
  const fewest = covariance === "tied" ? 0 : covariance === "full" ? size + 1.5 : 2.5;
  const inScraps = sum(mixture.weights.filter((weight) => weight * count < fewest));
  if (inScraps > MOST_OUTLIERS + 1 / count) return true;
  return mixture.weights.some((weight, c) => {
    const points = weight * count;
    if (points < 0.5) return true;
    if (points >= 4 * fewest || (points >= fewest && !isFlat(mixture, c, floors))) return false;
    const components = openComponents(addPooled(mixture, 1), size);
    const couldProduce = (other: (typeof components)[number], index: number) =>
      index !== c && chiSquareTail(other.distanceTo(components[c].mean), size) * count > 1e-4;
    return components.some(couldProduce);
  });
}

/**
 * Whether the density falls between each pair of means. Counts are skewed, so BIC alone would cut one
 * population into slices.
 * @param snap - Moves a coordinate to the nearest value that its column can take.
 */
export function hasValleys(
  mixture: Mixture,
  size: number,
  snap: (value: number, column: number) => number,
): boolean {
  const components = openComponents(mixture, size);
  const densityAt = (point: Float64Array) =>
    components.reduce(
      (total, { logHeight, distanceTo }) => total + Math.exp(logHeight - distanceTo(point) / 2),
      0,
    );
  const hasValley = (from: Float64Array, to: Float64Array) => {
    const path = Array.from({ length: PATH_STEPS + 1 }, (_, step) =>
      densityAt(from.map((value, j) => snap(value + ((to[j] - value) * step) / PATH_STEPS, j))),
    );
    return Math.min(...path) < VALLEY * Math.min(path[0], path[PATH_STEPS]);
  };
  return components.every((a, index) => components.slice(0, index).every((b) => hasValley(a.mean, b.mean)));
}
