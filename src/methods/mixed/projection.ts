// What the linear and the Laplace likelihood share: columns with the random effects taken out, and the average
// information. V is W⁻¹ + ZΛΛᵀZᵀ, the covariance of the rows.

import type { Columns } from "../../numeric/least-squares.ts";
import { factorPositiveDefinite } from "../../numeric/linalg/inverse.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { solveSparseLower, solveSparseUpper } from "../../numeric/sparse/cholesky.ts";
import {
  applyLambda,
  conditionalCovariance,
  partOf,
  type RandomEffects,
  solveLambda,
} from "../../numeric/sparse/random-effects.ts";
import { dot } from "../../numeric/summary.ts";

/** A fit at one θ, on the orthonormal columns. */
export interface Posterior {
  readonly coefficients: Float64Array;
  /** Of the coefficients, for known θ. */
  readonly covariance: Float64Array;
  /** σ², which is 1 unless the model is linear. */
  readonly dispersion: number;
  /** The conditional modes. */
  readonly effects: Float64Array;
  /** How far the modes fall as each coefficient rises. */
  readonly shifts: Columns;
  /** ΛA⁻¹Λᵀ by level, between a component and each one whose factor is its own or holds its own; else undefined. */
  readonly conditional: readonly (readonly (Float64Array | undefined)[])[];
}

export const createVectors = ({ size }: RandomEffects, count: number) =>
  Array.from({ length: count }, () => new Float64Array(size));

/** Whether each level of the first component lies in one level of the second, as in its own. */
export const isNested = ({ blocks, components }: RandomEffects, inner: number, outer: number) =>
  blocks[inner][outer].ofRow === components[inner].factor.codes;

export function conditionalBlocks(design: RandomEffects, theta: Float64Array): Posterior["conditional"] {
  return design.blocks.map((line, a) =>
    line.map((_, b) => (isNested(design, a, b) ? conditionalCovariance(design, theta, a, b) : undefined)),
  );
}

/**
 * Returns the Cholesky factor of YᵀV⁻¹Y, at the A last factored, and writes A⁻¹ΛᵀZᵀWY to `modes`.
 * @param products - YᵀWY.
 * @param sums - ZᵀWY.
 */
export function projectColumns(
  design: RandomEffects,
  theta: Float64Array,
  products: Float64Array,
  sums: Columns,
  modes: Columns,
): Float64Array | null {
  const { pattern, factor } = design;
  for (const [j, mode] of modes.entries())
    solveSparseLower(pattern, factor, applyLambda(design, theta, sums[j], mode, true));
  const rest = addScaled(products.slice(), crossProducts(modes), -1);
  for (const mode of modes) solveSparseUpper(pattern, factor, mode);
  return factorPositiveDefinite(rest, modes.length, 0);
}

/** Whether Λ is so far from singular that dividing by it keeps most digits. */
export const isInvertible = ({ places }: RandomEffects, theta: Float64Array) =>
  places.every(({ row, column }, i) => row !== column || Math.abs(theta[i]) > 1e-3);

/**
 * The average of the observed and the expected information about θ, which needs solves and no traces. It is
 * proportional to wᵢᵀV⁻¹wⱼ, where wᵢ = (∂V/∂θᵢ)V⁻¹r, less the parts along some columns. Each wᵢ is ZΛ times a
 * direction, and ΛᵀZᵀV⁻¹ZΛ is I - A⁻¹.
 *
 * @returns A function of θ, the gradient there, ZᵀV⁻¹r, and the modes of those columns. Near a singular Λ it gives NaN.
 * @see Gilmour, Thompson and Cullis (1995), "Average information REML", Biometrics 51.
 */
export function createAverageInformation(design: RandomEffects, scale: number) {
  const { places } = design;
  const size = places.length;
  const [modes, ...directions] = createVectors(design, size + 1);
  return (
    theta: Float64Array,
    gradient: Float64Array,
    sums: Float64Array,
    removed: Columns,
  ): Float64Array => {
    const information = new Float64Array(size * size);
    if (!isInvertible(design, theta)) return information.fill(Number.NaN);
    applyLambda(design, theta, sums, modes, true);
    for (const [i, { row, column }] of places.entries()) {
      partOf(design, directions[i].fill(0), row).set(partOf(design, modes, column));
      solveLambda(design, theta, directions[i]);
      addScaled(partOf(design, directions[i], column), partOf(design, sums, row), 1);
    }
    const width = size + removed.length;
    const products = crossProducts([...directions, ...removed]);
    const solved = crossProducts(
      directions.map((one) => solveSparseLower(design.pattern, design.factor, one)),
    );
    const along = (i: number) => products.subarray(i * width + size, (i + 1) * width);
    for (const [i, { row, column }] of places.entries()) {
      for (let j = 0; j < size; j++)
        information[i * size + j] =
          scale * (products[i * width + j] - solved[i * size + j] - dot(along(i), along(j)));
      // As a variance tends to zero, so does the above, and the curvature of θ² is all that is left.
      if (row === column) information[i * (size + 1)] += Math.max(0, -gradient[i] / theta[i]);
    }
    return information;
  };
}
