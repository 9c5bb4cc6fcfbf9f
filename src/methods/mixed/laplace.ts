// Laplace's approximation to the likelihood of a logistic or Poisson mixed model, in θ and then the coefficients.

import { ROW_PASSES } from "../../model/glm.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { invertFactor } from "../../numeric/linalg/inverse.ts";
import { addScaled, stackRows } from "../../numeric/linalg/matrix.ts";
import { crossProducts, multiplyTransposed } from "../../numeric/linalg/product.ts";
import { createConstraints, type Likelihood, maximize } from "../../numeric/optimize/maximize.ts";
import type { Surface } from "../../numeric/optimize/scoring.ts";
import { solveSparseLower, solveSparseUpper } from "../../numeric/sparse/cholesky.ts";
import {
  addLambdaGradient,
  addToRows,
  applyLambda,
  conditionalCovariance,
  factorSystem,
  invertSystem,
  type RandomEffects,
  sumByLevel,
  weighRows,
} from "../../numeric/sparse/random-effects.ts";
import { dot } from "../../numeric/summary.ts";
import { combine, lowerRows } from "./basis.ts";
import {
  conditionalBlocks,
  createAverageInformation,
  createVectors,
  type Posterior,
  projectColumns,
} from "./projection.ts";

interface Response {
  readonly family: "binomial" | "poisson";
  readonly outcome: Float64Array;
  readonly offset?: Float64Array;
}

/** The determinant is not stationary at the modes, so they must be found almost exactly. */
const MODE_TOLERANCE = 1e-12;

/** Writes the conditional variance of each row's linear predictor. */
function writeRowVariances(design: RandomEffects, theta: Float64Array, out: Float64Array): void {
  out.fill(0);
  for (const [a, { values }] of design.components.entries()) {
    for (let b = 0; b <= a; b++) {
      const covariances = conditionalCovariance(design, theta, a, b);
      const [{ ofRow }, others, times] = [design.blocks[a][b], design.components[b].values, a === b ? 1 : 2];
      for (let row = 0; row < out.length; row++)
        out[row] += times * values[row] * others[row] * covariances[ofRow[row]];
    }
  }
}

/** Finds the modes of the spherical effects u by Newton's method, each time from those found last. */
function createModeSearch(design: RandomEffects, { family, outcome }: Response) {
  const [residuals, weights, ones] = [0, 1, 2].map(() => new Float64Array(outcome.length).fill(1));
  const [modes, effects, sums, gradient] = createVectors(design, 4);
  const constraints = createConstraints(design.size, { ridge: new Float64Array(design.size).fill(1) });
  const solve = (vector: Float64Array) =>
    solveSparseUpper(design.pattern, design.factor, solveSparseLower(design.pattern, design.factor, vector));

  /** Returns Laplace's log-likelihood, and leaves A factored at the modes. */
  function search(theta: Float64Array, fixed: Float64Array): number {
    const refactor = () => {
      weighRows(design, weights);
      return factorSystem(design, theta);
    };
    const likelihood: Likelihood = {
      gradient,
      evaluate(at) {
        residuals.set(fixed);
        addToRows(design, applyLambda(design, theta, at, effects), residuals);
        const total = ROW_PASSES[family](residuals, outcome, ones, weights);
        applyLambda(design, theta, sumByLevel(design, residuals, weights, sums), gradient, true);
        return total;
      },
      solve(_ridge, _held, ascent, step, isNear) {
        step.set(ascent);
        if (isNear || Number.isFinite(refactor())) solve(step);
        else step.fill(Number.NaN);
      },
    };
    const climb = (start: Float64Array) =>
      maximize(likelihood, start, { ...constraints, tolerance: MODE_TOLERANCE });
    const warm = climb(modes);
    const { coefficients, status } = warm.status === "converged" ? warm : climb(modes.fill(0));
    if (status !== "converged") return Number.NaN;
    modes.set(coefficients);
    return likelihood.evaluate(modes) - (dot(modes, modes) + refactor()) / 2;
  }
  return { search, solve, modes, effects, sums, residuals, weights };
}

/** Without the factorials of a Poisson outcome. */
export function laplaceLikelihood(
  design: RandomEffects,
  columns: Columns,
  response: Response,
): Surface<Posterior> {
  const { family, outcome, offset } = response;
  const count = design.places.length;
  const size = columns.length;
  const { search, solve, modes, effects, sums, residuals, weights } = createModeSearch(design, response);
  const [fixed, scores, moves] = [0, 1, 2].map(() => new Float64Array(outcome.length));
  const [adjoint, spare] = createVectors(design, 2);
  const columnModes = createVectors(design, size);
  const averageInformation = createAverageInformation(design, 1 / 2);
  const none: Float64Array = new Float64Array(0);
  let last = { theta: none, coefficients: none, gradient: none };

  /** The determinant changes with each row's weight, both directly and as the modes move. */
  function writeGradient(theta: Float64Array, gradient: Float64Array): void {
    addScaled(gradient.fill(0).subarray(0, count), invertSystem(design, theta), -1 / 2);
    writeRowVariances(design, theta, scores);
    const isLogistic = family === "binomial";
    for (let row = 0; row < scores.length; row++) {
      const skew = isLogistic ? 1 - 2 * (outcome[row] - residuals[row] * weights[row]) : 1;
      scores[row] *= (-weights[row] * skew) / 2;
    }
    solve(applyLambda(design, theta, sumByLevel(design, scores, undefined, spare), adjoint, true));
    addToRows(design, applyLambda(design, theta, adjoint, spare), moves.fill(0));
    for (let row = 0; row < scores.length; row++) scores[row] += weights[row] * (residuals[row] - moves[row]);
    addLambdaGradient(design, sumByLevel(design, scores, undefined, spare), modes, 1, gradient);
    addLambdaGradient(design, sums, adjoint, 1, gradient);
    for (const [j, column] of columns.entries()) gradient[count + j] = dot(column, scores);
  }

  /** The factor of XᵀV⁻¹X. */
  function project(): Float64Array {
    const columnSums = columns.map((column) => sumByLevel(design, column, weights));
    const products = crossProducts(columns, undefined, weights);
    return projectColumns(design, last.theta, products, columnSums, columnModes) ?? products.fill(Number.NaN);
  }

  return {
    evaluate(point, gradient) {
      last = { theta: point.subarray(0, count), coefficients: point.subarray(count), gradient };
      combine(columns, last.coefficients, fixed);
      const logLikelihood = search(last.theta, offset ? addScaled(fixed, offset, 1) : fixed);
      if (Number.isFinite(logLikelihood)) writeGradient(last.theta, gradient);
      return logLikelihood;
    },
    approximate() {
      const width = count + size;
      const information = new Float64Array(width * width);
      const ofTheta = averageInformation(last.theta, last.gradient, sums, []);
      for (let i = 0; i < count; i++)
        information.set(ofTheta.subarray(i * count, (i + 1) * count), i * width);
      const factor = stackRows(lowerRows(project(), size), size);
      const ofFixed = multiplyTransposed(factor, factor, size, size, size);
      for (let i = 0; i < size; i++)
        information.set(ofFixed.subarray(i * size, (i + 1) * size), (count + i) * width + count);
      return information;
    },
    watch: () => none,
    describe: () => ({
      coefficients: last.coefficients,
      covariance: invertFactor(project(), size),
      dispersion: 1,
      effects: effects.slice(),
      shifts: columnModes.map((own) => applyLambda(design, last.theta, own, new Float64Array(design.size))),
      conditional: conditionalBlocks(design, last.theta),
    }),
  };
}
