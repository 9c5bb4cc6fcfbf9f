import { CausalError } from "../core/error.ts";
import { isRecord } from "../core/options.ts";
import { aNumber, arrayOf, aText, checkSaved, objectWith, optional, refuseDamaged } from "../core/saved.ts";
import { cholesky } from "../numeric/cholesky.ts";
import { toArrays } from "../numeric/matrix.ts";
import { sum } from "../numeric/summary.ts";
import { assignPoints } from "./gmm-sweep.ts";
import type { Gmm, GmmParameters, GmmPrediction } from "./gmm-types.ts";
import { scaleMixture, scalePoints } from "./gmm-units.ts";
import { type Cloud, type PointData, readNewPoints } from "./points.ts";

function isArrayOf(value: unknown, lengths: readonly number[]): boolean {
  if (lengths.length === 0) return Number.isFinite(value);
  return (
    Array.isArray(value) &&
    value.length === lengths[0] &&
    value.every((entry) => isArrayOf(entry, lengths.slice(1)))
  );
}

function isCovariance(matrix: number[][]): boolean {
  const isSymmetric = matrix.every((row, i) =>
    row.every(
      (value, j) => Math.abs(value - matrix[j][i]) <= 1e-8 * Math.sqrt(row[i]) * Math.sqrt(matrix[j][j]),
    ),
  );
  return isSymmetric && cholesky(Float64Array.from(matrix.flat()), matrix.length, 0) !== null;
}

/** What is wrong with parameters for points of this size, if anything. */
export function findFault(parameters: GmmParameters, size: number): string | undefined {
  if (!isRecord(parameters)) return "it should be an object with weights, means and covariances";
  const { weights, means, covariances } = parameters;
  const count = weights?.length;
  if (
    !isArrayOf(weights, [count]) ||
    weights.some((weight) => weight <= 0) ||
    Math.abs(sum(weights) - 1) > 1e-6
  ) {
    return "weights should be positive numbers that sum to 1";
  }
  if (!isArrayOf(means, [count, size])) return `means should be ${count} × ${size} numbers`;
  if (!isArrayOf(covariances, [count, size, size]) || !covariances.every(isCovariance)) {
    return `covariances should be ${count} symmetric, positive definite ${size} × ${size} matrices`;
  }
  return undefined;
}

export function assignRows(parameters: GmmParameters, points: Cloud): Omit<GmmPrediction, "kind" | "notes"> {
  const units = {
    centers: Float64Array.from(parameters.means[0]),
    scales: Float64Array.from(parameters.covariances[0], (row, j) => Math.sqrt(row[j])),
    steps: new Float64Array(points.size),
  };
  const { labels, memberships } = assignPoints(scalePoints(points, units), scaleMixture(parameters, units));
  const lost = memberships.findIndex(Number.isNaN);
  if (lost >= 0) {
    const row = Math.floor(lost / parameters.weights.length) + 1;
    throw new CausalError("zero-likelihood", `Row ${row} is too far from every component. Check its units.`);
  }
  return {
    labels: Array.from(labels),
    memberships: toArrays(memberships, points.count, parameters.weights.length),
  };
}

/**
 * Assigns new rows to the components of a fitted mixture.
 *
 * @param points - Arrays in the order of the fitted columns, or data that has those columns.
 * @throws CausalError `invalid-model` for a damaged model.
 */
export function predictGmm(model: Gmm, points: PointData): GmmPrediction {
  const shape = objectWith({ means: arrayOf(arrayOf(aNumber)), columns: optional(arrayOf(aText)) });
  checkSaved(model, { kind: "gmm", version: 1, madeBy: "fitGmm", shape });
  const size = model.means[0]?.length ?? 0;
  const fault = findFault(model, size);
  if (fault) refuseDamaged(fault);
  return {
    kind: "gmmPrediction",
    ...assignRows(model, readNewPoints(points, model.columns, size)),
    notes: [],
  };
}
