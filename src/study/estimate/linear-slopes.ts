// Adjusted slopes from the covariance matrix of a cohort's columns.

import { once } from "../../core/schema.ts";
import { slopesFrom } from "../../numeric/least-squares.ts";
import { cholesky, choleskySolve, submatrix } from "../../numeric/linalg/cholesky.ts";
import { invertPositiveDefinite } from "../../numeric/linalg/inverse.ts";
import { unitVector } from "../../numeric/linalg/matrix.ts";
import type { Cohort } from "../measure/cohort.ts";
import { WIDE } from "../policy.ts";

/** The slopes of the variable `target` on the columns of `variable`. */
export type LinearSlopes = (variable: number, adjustFor: readonly number[], target: number) => Float64Array;

/** A resample may lack a level, or make two columns alike. This share of noise lets it be inverted all the same. */
const RIDGE = 1e-9;

export function createLinearSlopes({ variables, columns }: Cohort, covariance: Float64Array): LinearSlopes {
  const size = columns.length;
  const precisionOf = once(() => {
    const lifted = covariance.slice();
    for (let at = 0; at < lifted.length; at += size + 1) lifted[at] = lifted[at] * (1 + RIDGE) || 1;
    return invertPositiveDefinite(lifted, size);
  });

  /** The slopes of the other columns on the predictors are -P₁₂P₂₂⁻¹, which is quick where the others are few. */
  function fromOthers(predictors: readonly number[], count: number, target: number): Float64Array | null {
    const precision = precisionOf();
    const isPredictor = new Uint8Array(size);
    for (const column of predictors) isPredictor[column] = 1;
    const others: number[] = [];
    for (let column = 0; column < size; column++) if (!isPredictor[column]) others.push(column);
    const factor = precision && cholesky(submatrix(precision, size, others), others.length, 0);
    if (!factor) return null;
    const weights = choleskySolve(factor, others.length, unitVector(others.length, others.indexOf(target)));
    const slopes = new Float64Array(count);
    for (let i = 0; i < count; i++)
      for (let k = 0; k < others.length; k++)
        slopes[i] -= precision[predictors[i] * size + others[k]] * weights[k];
    return slopes;
  }

  function fromPredictors(predictors: readonly number[], target: number): Float64Array {
    const factor = cholesky(submatrix(covariance, size, predictors), predictors.length);
    if (!factor) return slopesFrom(covariance, predictors, target);
    const cross = new Float64Array(predictors.length);
    for (let i = 0; i < cross.length; i++) cross[i] = covariance[target * size + predictors[i]];
    return choleskySolve(factor, cross.length, cross);
  }

  return (variable, adjustFor, target) => {
    const predictors = variables[variable].columns.slice();
    const count = predictors.length;
    for (const node of adjustFor) for (const column of variables[node].columns) predictors.push(column);
    const [outcome] = variables[target].columns;
    const takesMost = size > WIDE && 2 * predictors.length > size;
    return (
      (takesMost && fromOthers(predictors, count, outcome)) ||
      fromPredictors(predictors, outcome).subarray(0, count)
    );
  };
}
