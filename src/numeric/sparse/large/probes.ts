// The diagonal of a large arrow's inverse, by Hutchinson's estimator on what is left once the largest parts are known.
//
// With S the reduced system, P its diagonal blocks and F = I - P⁻¹S, S⁻¹ = P⁻¹ + FP⁻¹ + FS⁻¹Fᵀ. The first term is
// exact, and the second has no diagonal. Of the third, the few directions in which all coefficients move together are
// exact too (Meyer, Musco, Musco and Woodruff 2021, "Hutch++"). The probes are fixed, so a fit always gives the same errors.

import { createRandom, type Random } from "../../../core/random.ts";
import { LANES } from "../../kernels/lanes.ts";
import { addToBasis } from "../../linalg/gram-schmidt.ts";
import { applyMatrix, unitVector } from "../../linalg/matrix.ts";
import { multiply, transpose } from "../../linalg/product.ts";
import { dot } from "../../summary.ts";
import { type Lanes, loadLanes } from "./lanes.ts";
import { factorPairs, type PairFactors, type ReducedSystem, sumPairs } from "./reduced.ts";

/** Writes random signs, mixed so that their covariance is P. */
function drawProbes({ scales, multipliers }: PairFactors, random: Random, probes: Float64Array): void {
  for (let j = 0, at = 0; j < scales.length; j++) {
    const length = 1 / Math.sqrt(scales[j]);
    for (let lane = 0, signs = random.below(1 << LANES); lane < LANES; lane++, at++, signs >>= 1)
      probes[at] = (2 * (signs & 1) - 1) * length + (j & 1 ? multipliers[j] * probes[at - LANES] : 0);
  }
}

/** The variances that P⁻¹ gives, and a group's own. */
function findLocalVariances({ arrow, groupInverse }: ReducedSystem, { scales, multipliers }: PairFactors) {
  const { columns, groups, links, linkValues } = arrow;
  const variances = new Float64Array(columns + groups);
  variances.set(scales);
  for (let j = 1; j < columns; j += 2) variances[j - 1] += multipliers[j] ** 2 * scales[j];
  for (let g = 0; g < groups; g++) {
    let total = 0;
    for (let i = links.starts[g], end = links.starts[g + 1]; i < end; i++) {
      const j = links.columns[i];
      const isPaired = j % 2 === 1 && i > links.starts[g] && links.columns[i - 1] === j - 1;
      const value = linkValues[i] - (isPaired ? multipliers[j] * linkValues[i - 1] : 0);
      total += scales[j] * value * value;
      if (j % 2 === 0 && j + 1 < columns && !(i + 1 < end && links.columns[i + 1] === j + 1))
        total += scales[j + 1] * (multipliers[j + 1] * value) ** 2;
    }
    variances[columns + g] = groupInverse[g] * (1 + groupInverse[g] * total);
  }
  return variances;
}

/** Directions Q of large variance with QᵀSQ = I, by rows, and FQ by columns and groups. It starts from probes in the first block. */
function findSharedDirections(lanes: Lanes, columns: number) {
  const [probes, directions, images] = lanes.blocks;
  const own = (block: number) => lanes.view(block).subarray(0, columns * LANES);
  lanes.solve(probes, directions);
  for (let step = 0; step < 3; step++) lanes.relax(directions, directions);
  lanes.multiply(directions, images);
  const products = multiply(transpose(own(directions), columns, LANES), own(images), LANES, LANES, columns);
  const inner = (a: Float64Array, b: Float64Array) => dot(a, applyMatrix(products, b));
  const basis: Float64Array[] = [];
  for (let lane = 0; lane < LANES; lane++)
    addToBasis(basis, unitVector(LANES, lane), 1e-5 * products[lane * (LANES + 1)], inner);
  const mixture = products.map((_, cell) => basis[cell % LANES]?.[Math.floor(cell / LANES)] ?? 0);
  own(directions).set(multiply(own(directions), mixture, columns, LANES, LANES));
  lanes.relax(directions, images);
  lanes.passToGroups(images);
  return { byRows: transpose(own(directions), columns, LANES), relaxed: lanes.view(images).slice() };
}

export interface VarianceEstimates {
  readonly probes: number;
  /** For the columns, then the groups. */
  readonly variances: Float64Array;
  /** The standard deviation of each. */
  readonly deviations: Float64Array;
}

/** Gives a function that adds 16 probes to the estimates. */
export function createProber(system: ReducedSystem, onStep: () => void): () => VarianceEstimates {
  const { columns } = system.arrow;
  const pairs = factorPairs(sumPairs(system), new Uint8Array(columns));
  const lanes = loadLanes(system, pairs, 4, onStep);
  const [probe, local, left, right] = lanes.blocks;
  const [probeValues, localValues, leftValues, rightValues] = lanes.blocks.map(lanes.view);
  const random = createRandom(0, "probes");
  drawProbes(pairs, random, probeValues);
  const shared = findSharedDirections(lanes, columns);
  const known = findLocalVariances(system, pairs);
  for (let at = 0; at < shared.relaxed.length; at++) known[Math.floor(at / LANES)] += shared.relaxed[at] ** 2;
  const [sums, squares] = [new Float64Array(known.length), new Float64Array(known.length)];
  let probes = 0;
  return () => {
    drawProbes(pairs, random, probeValues);
    lanes.precondition(probe, local);
    lanes.relax(local, left);
    lanes.solve(probe, right);
    const along = multiply(shared.byRows, probeValues, LANES, LANES, columns);
    probeValues.set(multiply(shared.relaxed, along, columns, LANES, LANES));
    lanes.combine(right, -1, probe, right);
    lanes.passToGroups(left);
    lanes.passToGroups(right);
    probes += LANES;
    const [variances, deviations] = [new Float64Array(known.length), new Float64Array(known.length)];
    for (let j = 0, at = 0; j < known.length; j++) {
      for (let lane = 0; lane < LANES; lane++, at++) {
        const term = leftValues[at] * (rightValues[at] - (j < columns ? localValues[at] : 0));
        sums[j] += term;
        squares[j] += term * term;
      }
      const least = j < columns ? known[j] : system.groupInverse[j - columns];
      variances[j] = Math.max(least, known[j] + sums[j] / probes);
      deviations[j] = Math.sqrt(Math.max(0, squares[j] - sums[j] ** 2 / probes) / (probes - 1) / probes);
    }
    return { probes, variances, deviations };
  };
}
