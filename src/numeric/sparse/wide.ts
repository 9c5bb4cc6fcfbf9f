// The likelihood of 0/1 outcomes on a sparse design with thousands of columns, whose Newton steps go by iteration.

import { gather, rowsWhere } from "../grouping.ts";
import { choleskyInPlace, choleskySolve } from "../linalg/cholesky.ts";
import type { Likelihood } from "../optimize/maximize.ts";
import { type LinearMap, NEWTON_ACCURACY, solveIteratively } from "./conjugate-gradients.ts";
import { addRowGradient, createRowPass, type SparseRows, WEIGHT } from "./rows.ts";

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

/** The diagonal of Xᵀ W X, plus the ridge. */
export function informationDiagonal(design: SparseRows, weights: Float64Array, ridge: Float64Array) {
  const { columns, group, starts, entryColumns, entryValues } = design;
  const diagonal = ridge.slice();
  for (let row = 0; row < weights.length; row++) {
    for (let i = starts[row]; i < starts[row + 1]; i++)
      diagonal[entryColumns[i]] += weights[row] * entryValues[i] ** 2;
    if (group[row] >= 0) diagonal[columns + group[row]] += weights[row];
  }
  return diagonal;
}

/** A column that this share of the rows have is common. */
const COMMON_SHARE = 0.02;
const MOST_COMMON = 300;
/** So many rows show well enough how the common columns go together. */
const ENOUGH_ROWS = 30_000;
/** Keeps the block from trusting a collinearity that only those rows show. */
const LIFT = 1e-4;

/** The columns that many rows have. */
function listCommonColumns({ columns, group, entryColumns }: SparseRows): Int32Array {
  const counts = new Int32Array(columns);
  for (let i = 0; i < entryColumns.length; i++) counts[entryColumns[i]]++;
  return rowsWhere(columns, (column) => counts[column] >= COMMON_SHARE * group.length)
    .sort((a, b) => counts[b] - counts[a])
    .slice(0, MOST_COMMON)
    .sort();
}

/** Roughly Xᵀ W X over some columns, as a lower triangle. */
function sumCommonInformation(design: SparseRows, weights: Float64Array, common: Int32Array): Float64Array {
  const { starts, entryColumns, entryValues } = design;
  const size = common.length;
  const placeOf = new Int32Array(design.columns).fill(-1);
  for (let place = 0; place < size; place++) placeOf[common[place]] = place;
  const [block, places, values] = [
    new Float64Array(size * size),
    new Int32Array(size),
    new Float64Array(size),
  ];
  const stride = Math.ceil(weights.length / ENOUGH_ROWS);
  for (let row = 0; row < weights.length; row += stride) {
    for (let i = starts[row], count = 0; i < starts[row + 1]; i++) {
      const place = placeOf[entryColumns[i]];
      if (place < 0) continue;
      places[count] = place;
      values[count++] = entryValues[i];
      const weighted = stride * weights[row] * entryValues[i];
      for (let j = 0; j < count; j++) block[place * size + places[j]] += weighted * values[j];
    }
  }
  return block;
}

/**
 * Jacobi's preconditioner, with a dense block for the common columns, which are the ones that nearly repeat each other.
 * It gives zero for a held coefficient, which keeps the iterations off it.
 */
function precondition(
  design: SparseRows,
  weights: Float64Array,
  common: Int32Array,
  ridge: Float64Array,
  held: Uint8Array,
): LinearMap {
  const diagonal = informationDiagonal(design, weights, ridge);
  const scales = diagonal.map((value, j) => (held[j] ? 0 : 1 / (value + LEAST_CURVATURE)));
  const free = common.filter((column) => !held[column]);
  const factor = sumCommonInformation(design, weights, free);
  for (const [place, column] of free.entries())
    factor[place * (free.length + 1)] += ridge[column] + LIFT * diagonal[column] + LEAST_CURVATURE;
  const size = choleskyInPlace(factor, free.length) ? free.length : 0;
  return (vector, out) => {
    for (let j = 0; j < out.length; j++) out[j] = scales[j] * vector[j];
    const solved = choleskySolve(factor, size, gather(vector, free));
    for (let place = 0; place < size; place++) out[free[place]] = solved[place];
  };
}

/**
 * The same likelihood as `rowLikelihood` for a design with no ceiling, solved without forming any matrix.
 * Time and memory grow with the entries alone, so it suits thousands of columns.
 */
export function wideLikelihood(design: SparseRows, outcomes: Uint8Array, onPass?: () => void): Likelihood {
  const gradient = new Float64Array(design.columns + design.groups);
  const weights = new Float64Array(outcomes.length);
  const common = listCommonColumns(design);
  const pass = createRowPass(design, outcomes);
  return {
    gradient,
    evaluate(coefficients) {
      gradient.fill(0);
      let logLikelihood = 0;
      for (let row = 0; row < outcomes.length; row++) {
        logLikelihood += addRowGradient(pass, row, coefficients, gradient);
        weights[row] = pass.terms[WEIGHT];
      }
      return logLikelihood;
    },
    solve(ridge, held, ascent, step) {
      const multiply = (vector: Float64Array, out: Float64Array) => {
        onPass?.();
        multiplyInformation(design, weights, vector, out);
        for (let j = 0; j < out.length; j++) out[j] += (ridge[j] + LEAST_CURVATURE) * vector[j];
      };
      const system = { multiply, precondition: precondition(design, weights, common, ridge, held) };
      solveIteratively({ ...system, ...NEWTON_ACCURACY }, ascent, step);
    },
  };
}
