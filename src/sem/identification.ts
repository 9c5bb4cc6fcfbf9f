import { CausalError } from "../core/error.ts";
import { listWords } from "../core/wording.ts";
import { findDependencies, RANK_TOLERANCE } from "../numeric/cholesky.ts";
import { formulaGradients } from "./formulas.ts";
import { createMetric, type Metric, withConstraints } from "./metric.ts";
import type { Model } from "./model.ts";
import { spellRelation } from "./syntax.ts";

export function nameParameters(model: Model, parameters: ReadonlySet<number>): string {
  const inGroup = (group: number) => (model.design.groups > 1 ? ` (group ${group + 1})` : "");
  const rows = model.rows.filter(({ parameter }) => parameters.has(parameter));
  return listWords(
    rows.map((row) => spellRelation(row) + inGroup(row.group)),
    20,
  );
}

/** Names the parameters that can move together without changing the fit. */
function refuseUnidentified(model: Model, matrix: Float64Array, tolerance: number): never {
  const dependencies = findDependencies(matrix, model.count, tolerance);
  const names = nameParameters(model, new Set(dependencies.flatMap(({ column, on }) => [...on, column])));
  throw new CausalError(
    "not-identified",
    `The model is not identified: the data cannot determine ${names}. Fix or remove one of them, or add an instrument or indicator.`,
  );
}

/** The metric of an information matrix, which must be regular under the constraints. */
export function identifiedMetric(
  model: Model,
  information: Float64Array,
  parameters: Float64Array,
  tolerance = RANK_TOLERANCE,
): Metric {
  const { formulas, count } = model;
  const gradients = formulaGradients(formulas, formulas.equalities, parameters);
  const metric = createMetric(information, count, gradients, tolerance);
  return metric ?? refuseUnidentified(model, withConstraints(information, count, gradients), tolerance);
}
