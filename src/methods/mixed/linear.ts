// The likelihood of a linear mixed model in θ, with the coefficients and σ profiled out. The rows are read once.
// Bates, Mächler, Bolker and Walker (2015), "Fitting linear mixed-effects models using lme4".

import { whiteningRows } from "../../numeric/combine.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { choleskyLogDeterminant, solveUpper, submatrix } from "../../numeric/linalg/cholesky.ts";
import { invertFactor } from "../../numeric/linalg/inverse.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import type { Surface } from "../../numeric/optimize/scoring.ts";
import {
  addLambdaGradient,
  applyLambda,
  factorSystem,
  invertSystem,
  type RandomEffects,
  solveLambda,
  subtractProducts,
  sumByLevel,
} from "../../numeric/sparse/random-effects.ts";
import { dot } from "../../numeric/summary.ts";
import { combine } from "./basis.ts";
import {
  conditionalBlocks,
  createAverageInformation,
  createVectors,
  isInvertible,
  type Posterior,
  projectColumns,
} from "./projection.ts";
import { startByMoments } from "./start.ts";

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
  const [modes, unitModes] = [createVectors(design, width), createVectors(design, width)];
  const [leftSums, effect] = createVectors(design, 2);
  const averageInformation = createAverageInformation(design, df / 2);
  const profile = (logDeterminant: number, squares: number) =>
    -(logDeterminant + df * (1 + Math.log((2 * Math.PI * squares) / df))) / 2;
  const none: Float64Array = new Float64Array(0);
  let last = { theta: none, gradient: none, factor: none, fixedFactor: none, dispersion: 0 };

  const covariance = () => invertFactor(last.fixedFactor, size).map((value) => value * last.dispersion);
  const surface: Surface<Posterior> = {
    evaluate(theta, gradient) {
      const logDeterminant = factorSystem(design, theta);
      const factor = Number.isFinite(logDeterminant) && projectColumns(design, theta, products, sums, modes);
      if (!factor) return Number.NaN;
      addScaled(gradient.fill(0), invertSystem(design, theta), -1 / 2);
      // Made orthonormal under V⁻¹, each column adds one term to the gradient. The last is then the residual.
      for (const [j, weights] of whiteningRows(factor, width).entries()) {
        const mode = combine(modes.slice(0, j + 1), weights, unitModes[j]);
        if (j < size && !isRestricted) continue;
        // ZᵀV⁻¹ times the column. Λᵀ takes it to the mode, and undoing that is far quicker than a product with ZᵀZ.
        if (isInvertible(design, theta)) {
          leftSums.set(mode);
          solveLambda(design, theta, leftSums, true);
        } else {
          combine(sums.slice(0, j + 1), weights, leftSums);
          subtractProducts(design, applyLambda(design, theta, mode, effect), leftSums);
        }
        addLambdaGradient(design, leftSums, mode, j === size ? df : 1, gradient);
      }
      const squares = factor[width * width - 1] ** 2;
      const fixedFactor = submatrix(factor, width, rowNumbers(size));
      last = { theta, gradient, factor, fixedFactor, dispersion: squares / df };
      return profile(
        logDeterminant + (isRestricted ? choleskyLogDeterminant(fixedFactor, size) : 0),
        squares,
      );
    },
    approximate: () => averageInformation(last.theta, last.gradient, leftSums, unitModes),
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
