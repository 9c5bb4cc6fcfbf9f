// The likelihood of a linear mixed model in θ, with the coefficients and σ profiled out. The rows are read once.
// Bates, Mächler, Bolker and Walker (2015), "Fitting linear mixed-effects models using lme4".

import { invertScatter } from "../../numeric/covariance.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import {
  choleskyInverse,
  choleskyLogDeterminant,
  solveUpper,
  submatrix,
} from "../../numeric/linalg/cholesky.ts";
import { addScaled, applyMatrix, unitVector } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import type { Surface } from "../../numeric/optimize/scoring.ts";
import {
  addLambdaGradient,
  addProducts,
  applyLambda,
  factorSystem,
  invertSystem,
  partOf,
  type RandomEffects,
  sumByLevel,
} from "../../numeric/sparse/random-effects.ts";
import { dot } from "../../numeric/summary.ts";
import { combine } from "./basis.ts";
import {
  conditionalBlocks,
  createAverageInformation,
  createVectors,
  type Posterior,
  projectColumns,
} from "./projection.ts";

/** Σ value² / divisor over the cells of a block, where each cell has the divisor of its level. */
function sumScaledSquares(values: Float64Array, levels: Int32Array, divisors: Float64Array): number {
  let total = 0;
  for (let cell = 0; cell < values.length; cell++)
    if (divisors[levels[cell]] > 0) total += (values[cell] * values[cell]) / divisors[levels[cell]];
  return total;
}

/**
 * A start for θ: the variances at which each component's sum of squares has its expected value.
 * @see Henderson (1953), "Estimation of variance and covariance components", method 1.
 */
function startByMoments(design: RandomEffects, sums: Float64Array, squares: number): Float64Array {
  const { blocks, components } = design;
  const rows = components[0].values.length;
  const size = components.length + 1;
  // An equation holds the multiple of each variance, then that of σ², then the sum of squares.
  const equations = blocks.map((line, a) => {
    const { products: totals, left: levels } = line[a];
    return [
      ...line.map(({ products, left }) => sumScaledSquares(products, left, totals) / rows),
      levels.length / rows,
      sumScaledSquares(partOf(design, sums, a), levels, totals) / squares,
    ];
  });
  equations.push(new Array(size + 1).fill(1));
  const normal = crossProducts(
    equations[0].map((_, j) => Float64Array.from(equations, (equation) => equation[j])),
  );
  const { inverse } = invertScatter(submatrix(normal, size + 1, rowNumbers(size)), size);
  const variances = applyMatrix(inverse, normal.subarray(size * (size + 1), size * (size + 2)));
  const residual = Math.max(variances[size - 1], 0.01);
  return Float64Array.from(design.places, ({ row, column }) => {
    const least = components[row].factor.count / rows / 4;
    return row === column ? Math.sqrt(Math.max(variances[row] / residual, least)) : 0;
  });
}

/**
 * @param design - Weighed with no weights.
 * @param outcome - The residuals of least squares, so that no digits are lost to what the columns explain.
 */
export function linearLikelihood(
  design: RandomEffects,
  columns: Columns,
  outcome: Float64Array,
  isRestricted: boolean,
) {
  const size = columns.length;
  const width = size + 1;
  const df = outcome.length - (isRestricted ? size : 0);
  const products = crossProducts([...columns, outcome]);
  const sums = [...columns, outcome].map((column) => sumByLevel(design, column));
  const [modes, leftSums] = [createVectors(design, width), createVectors(design, width)];
  const [mode, effect] = createVectors(design, 2);
  const averageInformation = createAverageInformation(design, df / 2);
  const profile = (logDeterminant: number, squares: number) =>
    -(logDeterminant + df * (1 + Math.log((2 * Math.PI * squares) / df))) / 2;
  const none: Float64Array = new Float64Array(0);
  let last = { theta: none, gradient: none, factor: none, fixedFactor: none, dispersion: 0 };

  const covariance = () => choleskyInverse(last.fixedFactor, size).map((value) => value * last.dispersion);
  const surface: Surface<Posterior> = {
    evaluate(theta, gradient) {
      const logDeterminant = factorSystem(design, theta);
      const factor = Number.isFinite(logDeterminant) && projectColumns(design, theta, products, sums, modes);
      if (!factor) return Number.NaN;
      addScaled(gradient.fill(0), invertSystem(design, theta), -1 / 2);
      // Made orthonormal under V⁻¹, each column adds one term to the gradient. The last is then the residual.
      for (let j = 0; j < width; j++) {
        const weights = solveUpper(factor, width, unitVector(width, j));
        combine(modes.slice(0, j + 1), weights, mode);
        combine(sums.slice(0, j + 1), weights, leftSums[j]);
        addProducts(design, applyLambda(design, theta, mode, effect), -1, leftSums[j]);
        addLambdaGradient(design, leftSums[j], mode, j === size ? df : Number(isRestricted), gradient);
      }
      const squares = factor[width * width - 1] ** 2;
      const fixedFactor = submatrix(factor, width, rowNumbers(size));
      last = { theta, gradient, factor, fixedFactor, dispersion: squares / df };
      return profile(
        logDeterminant + (isRestricted ? choleskyLogDeterminant(fixedFactor, size) : 0),
        squares,
      );
    },
    approximate: () => averageInformation(last.theta, last.gradient, leftSums[size], leftSums),
    watch: covariance,
    describe() {
      const { theta, factor, fixedFactor, dispersion } = last;
      const coefficients = solveUpper(fixedFactor, size, factor.slice(size * width, size * width + size));
      const effects = modes.map((own) => applyLambda(design, theta, own, new Float64Array(design.size)));
      return {
        coefficients,
        covariance: covariance(),
        dispersion,
        effects: combine(effects, Float64Array.of(...coefficients.map((value) => -value), 1)),
        shifts: effects.slice(0, size),
        conditional: conditionalBlocks(design, theta),
      };
    },
  };
  const squares = dot(outcome, outcome);
  return {
    surface,
    start: startByMoments(design, sums[size], squares),
    /** At θ = 0. */
    flatLogLikelihood: profile(isRestricted ? size * Math.log(outcome.length) : 0, squares),
  };
}
