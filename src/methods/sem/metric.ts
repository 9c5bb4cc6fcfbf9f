// The inverse of an information matrix within the directions that the equality constraints allow
// (Silvey 1959): V = K⁻¹ - K⁻¹Cᵀ(CK⁻¹Cᵀ)⁻¹CK⁻¹, where K = H + CᵀC is regular if the constraints identify the model.

import { CausalError } from "../../core/error.ts";
import { listWords } from "../../core/wording.ts";
import { choleskySolve, findDependencies, RANK_TOLERANCE } from "../../numeric/linalg/cholesky.ts";
import { addToBasis } from "../../numeric/linalg/gram-schmidt.ts";
import { factorPositiveDefinite, invertFactor } from "../../numeric/linalg/inverse.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { dot } from "../../numeric/summary.ts";
import { constraintGradients } from "./formulas.ts";
import type { Model } from "./model.ts";
import { spellRelation } from "./syntax/parse.ts";

export interface Metric {
  readonly count: number;
  readonly factor: Float64Array;
  /** An orthonormal basis of the constraint gradients under K⁻¹, and K⁻¹ times each. Redundant ones are left out. */
  readonly normals: readonly Float64Array[];
  readonly duals: readonly Float64Array[];
  /** How each normal combines the original constraints. */
  readonly mixes: readonly Float64Array[];
}

/** K, with each constraint weighted to the size of the information that it touches. */
function withConstraints(information: Float64Array, gradients: readonly Float64Array[]): Float64Array {
  const count = Math.sqrt(information.length);
  const sum = gradients.length > 0 ? information.slice() : information;
  for (const gradient of gradients) {
    let length = 0;
    for (let i = 0; i < count; i++) {
      if (gradient[i] !== 0) length += gradient[i] ** 2 / (Math.abs(information[i * count + i]) || 1);
    }
    for (let i = 0; i < count; i++) {
      if (gradient[i] !== 0)
        addScaled(sum.subarray(i * count, (i + 1) * count), gradient, gradient[i] / length);
    }
  }
  return sum;
}

/** Null if the information is singular even under the constraints. */
export function createMetric(
  information: Float64Array,
  gradients: readonly Float64Array[],
  tolerance = RANK_TOLERANCE,
): Metric | null {
  const count = Math.sqrt(information.length);
  const factor = factorPositiveDefinite(withConstraints(information, gradients), count, tolerance);
  if (!factor) return null;
  // Each vector holds a gradient, K⁻¹ times it and its mix, so that one elimination carries all three along.
  const inner = (a: Float64Array, b: Float64Array) => dot(a.subarray(0, count), b.subarray(count));
  const basis: Float64Array[] = [];
  for (const [index, gradient] of gradients.entries()) {
    const vector = new Float64Array(2 * count + gradients.length);
    vector.set(gradient);
    vector.set(choleskySolve(factor, count, gradient.slice()), count);
    vector[2 * count + index] = 1;
    addToBasis(basis, vector, RANK_TOLERANCE * inner(vector, vector), inner);
  }
  const parts = (from: number, to?: number) => basis.map((vector) => vector.subarray(from, to));
  return { count, factor, normals: parts(0, count), duals: parts(count, 2 * count), mixes: parts(2 * count) };
}

/** A metric for taking steps, which exists even where the information is singular (Marquardt 1963). */
export function dampedMetric(information: Float64Array, gradients: readonly Float64Array[]): Metric | null {
  const count = Math.sqrt(information.length);
  let metric = createMetric(information, gradients);
  for (let ridge = 1e-7; !metric && ridge < 1e3; ridge *= 100) {
    for (let i = 0; i < count * count; i += count + 1) information[i] = information[i] * (1 + ridge) || 1;
    metric = createMetric(information, gradients);
  }
  return metric;
}

/** Overwrites `vector` with V times it. */
export function applyMetric({ count, factor, normals, duals }: Metric, vector: Float64Array): Float64Array {
  choleskySolve(factor, count, vector);
  for (let k = 0; k < normals.length; k++) addScaled(vector, duals[k], -dot(normals[k], vector));
  return vector;
}

/** The shortest step that cancels the constraints' `violations`, to first order. */
export function restoringStep({ count, duals, mixes }: Metric, violations: readonly number[]): Float64Array {
  const step = new Float64Array(count);
  for (let k = 0; k < duals.length; k++) addScaled(step, duals[k], -dot(mixes[k], violations));
  return step;
}

/** V itself. A parameter that the constraints pin down gets exactly zero. */
export function invertMetric({ count, factor, duals }: Metric): Float64Array {
  const inverse = invertFactor(factor, count);
  for (let i = 0; i < (duals.length > 0 ? count : 0); i++) {
    const row = inverse.subarray(i * count, (i + 1) * count);
    const unconstrained = row[i];
    for (const dual of duals) addScaled(row, dual, -dual[i]);
    if (row[i] < RANK_TOLERANCE * unconstrained) row.fill(0);
  }
  return inverse;
}

export function nameParameters(model: Model, parameters: ReadonlySet<number>): string {
  const inGroup = (group: number) => (model.design.groups > 1 ? ` (group ${group + 1})` : "");
  const rows = model.rows.filter(({ parameter }) => parameters.has(parameter));
  const names = rows.map((row) => spellRelation(row) + inGroup(row.group));
  return listWords(names, 20);
}

/** Names the parameters that can move together without changing the fit. */
function refuseUnidentified(model: Model, matrix: Float64Array, tolerance: number): never {
  const dependencies = findDependencies(matrix, model.count, tolerance);
  const parameters = new Set(dependencies.flatMap(({ column, on }) => [...on, column]));
  const names = nameParameters(model, parameters);
  const hasOwnVariances = model.rows.some(({ added, lhs, rhs }) => !added && lhs === rhs);
  const hint =
    hasOwnVariances && model.rows.some(({ added, parameter }) => added && parameters.has(parameter))
      ? " For text that was written for lavaan(), and not for sem(), pass defaults: false."
      : "";
  const message = `The model is not identified: the data cannot determine ${names}. Fix or remove one of them, or add an instrument or indicator.${hint}`;
  throw new CausalError("not-identified", message);
}

/** The metric of an information matrix, which must be regular under the constraints. */
export function identifiedMetric(
  model: Model,
  information: Float64Array,
  parameters: Float64Array,
  tolerance = RANK_TOLERANCE,
): Metric {
  const gradients = constraintGradients(model.formulas, parameters);
  const metric = createMetric(information, gradients, tolerance);
  return metric ?? refuseUnidentified(model, withConstraints(information, gradients), tolerance);
}
