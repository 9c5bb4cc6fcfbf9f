import type { SparseLikelihood } from "./sparse-newton.ts";
import { addRowGradient, createRowPass, rowWeight, type SparseRows } from "./sparse-rows.ts";

const MAX_ITERATIONS = 500;
/** How far the squared residual of a Newton system must fall. */
const REDUCTION = 1e-5;
const LEAST_CURVATURE = 1e-12;

/** Writes Xᵀ W X times `vector`. */
function multiplyInformation(
  design: SparseRows,
  weights: Float64Array,
  vector: Float64Array,
  out: Float64Array,
) {
  const { columns, group, starts, entryColumns, entryValues } = design;
  out.fill(0);
  for (let row = 0; row < weights.length; row++) {
    let along = group[row] < 0 ? 0 : vector[columns + group[row]];
    for (let i = starts[row]; i < starts[row + 1]; i++) along += entryValues[i] * vector[entryColumns[i]];
    along *= weights[row];
    for (let i = starts[row]; i < starts[row + 1]; i++) out[entryColumns[i]] += along * entryValues[i];
    if (group[row] >= 0) out[columns + group[row]] += along;
  }
}

/** One over the diagonal of the system, and zero where held, which keeps the iterations off those. */
function invertDiagonal(design: SparseRows, weights: Float64Array, ridge: Float64Array, held: Uint8Array) {
  const { columns, group, starts, entryColumns, entryValues } = design;
  const diagonal = ridge.slice();
  for (let row = 0; row < weights.length; row++) {
    for (let i = starts[row]; i < starts[row + 1]; i++)
      diagonal[entryColumns[i]] += weights[row] * entryValues[i] ** 2;
    if (group[row] >= 0) diagonal[columns + group[row]] += weights[row];
  }
  return diagonal.map((value, j) => (held[j] ? 0 : 1 / (value + LEAST_CURVATURE)));
}

/** Conjugate gradients with Jacobi's preconditioner. */
function solveIteratively(
  multiply: (vector: Float64Array, out: Float64Array) => void,
  scales: Float64Array,
  ascent: Float64Array,
  step: Float64Array,
): void {
  const size = step.length;
  const residual = ascent.slice();
  const direction = residual.map((value, j) => value * scales[j]);
  const image = new Float64Array(size);
  let norm = residual.reduce((sum, value, j) => sum + value * direction[j], 0);
  const goal = REDUCTION * norm;
  step.fill(0);
  for (let iteration = 0; iteration < MAX_ITERATIONS && norm > goal; iteration++) {
    multiply(direction, image);
    let curvature = 0;
    for (let j = 0; j < size; j++) curvature += direction[j] * image[j];
    const length = norm / curvature;
    const previous = norm;
    norm = 0;
    for (let j = 0; j < size; j++) {
      step[j] += length * direction[j];
      residual[j] -= length * image[j];
      norm += residual[j] * residual[j] * scales[j];
    }
    for (let j = 0; j < size; j++) direction[j] = residual[j] * scales[j] + (norm / previous) * direction[j];
  }
}

/**
 * The same likelihood as `rowLikelihood` for a design with no ceiling, solved without forming any matrix.
 * Time and memory grow with the entries alone, so it suits thousands of columns.
 */
export function wideLikelihood(design: SparseRows, outcomes: Uint8Array): SparseLikelihood {
  const gradient = new Float64Array(design.columns + design.groups);
  const weights = new Float64Array(outcomes.length);
  const pass = createRowPass(design, outcomes);
  return {
    gradient,
    evaluate(coefficients) {
      gradient.fill(0);
      let logLikelihood = 0;
      for (let row = 0; row < outcomes.length; row++) {
        logLikelihood += addRowGradient(pass, row, coefficients, gradient);
        weights[row] = rowWeight(pass);
      }
      return logLikelihood;
    },
    solve(ridge, held, ascent, step) {
      const multiply = (vector: Float64Array, out: Float64Array) => {
        multiplyInformation(design, weights, vector, out);
        for (let j = 0; j < out.length; j++) out[j] += (ridge[j] + LEAST_CURVATURE) * vector[j];
      };
      solveIteratively(multiply, invertDiagonal(design, weights, ridge, held), ascent, step);
    },
  };
}
