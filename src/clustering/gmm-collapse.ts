// Telling real components from those that only flatter the likelihood.
import { choleskyInPlace, choleskyLogDeterminant, solveLower } from "../numeric/cholesky.ts";
import { dot } from "../numeric/summary.ts";
import { chiSquareTail } from "../numeric/tails.ts";
import { clearsFloors, type MixtureProblem } from "./gmm-em.ts";
import { covarianceAt, type Mixture } from "./gmm-sweep.ts";

/** The valley between two groups of counts must fall to this share of the lower peak. */
const VALLEY = 0.8;
/** Among many points a few always lie near a plane, with less than this share of the usual variance across it. */
const FLAT = 0.05;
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
function isFlat({ weights, covariances }: Mixture, component: number, floors: Float64Array): boolean {
  const cells = floors.length ** 2;
  const excess = covariances.slice(component * cells, (component + 1) * cells);
  for (let at = 0; at < covariances.length; at++)
    excess[at % cells] -= FLAT * weights[Math.floor(at / cells)] * covariances[at];
  return !clearsFloors(excess, 0, floors, 1, new Float64Array(cells));
}

/**
 * Whether a component is empty, or rests on too few points to have a spread. Points that no other component
 * could have produced are spared: they are outliers, and the rest fit better without them.
 */
export function hasCollapsed({ cloud, covariance, floors }: MixtureProblem, mixture: Mixture): boolean {
  const { count, size } = cloud;
  const fewest = covariance === "tied" ? 0 : covariance === "full" ? size + 1.5 : 2.5;
  return mixture.weights.some((weight, c) => {
    const points = weight * count;
    if (points < 0.5) return true;
    if (points >= 4 * fewest || (points >= fewest && !isFlat(mixture, c, floors))) return false;
    const components = openComponents(mixture, size);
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
