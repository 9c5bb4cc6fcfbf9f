import { CausalError } from "../core/error.ts";
import { listWords, quote } from "../core/wording.ts";
import { findDependencies, RANK_TOLERANCE } from "../numeric/cholesky.ts";
import { formulaGradients } from "./formulas.ts";
import { createMetric, type Metric, withConstraints } from "./metric.ts";
import type { Model } from "./model.ts";
import { MAX_ITERATIONS, type Objective, type Optimum, optimize } from "./optimize.ts";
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

const BOLDNESS = [1, 0.5, 0.05];

/** The first optimum reached from ever more cautious starts, or else the attempt that got furthest. */
export function searchOptimum(
  objective: Objective,
  model: Model,
  startFor: (boldness: number) => Float64Array,
): Optimum {
  const attempts: Optimum[] = [];
  for (const boldness of BOLDNESS) {
    const optimum = optimize(objective, model.formulas, startFor(boldness), model.design.settings);
    if (optimum.status === "converged") return optimum;
    attempts.push(optimum);
  }
  return attempts.find(({ status }) => status === "stalled") ?? attempts[0];
}

/** Says why a search failed: singular information at an ordinary point is the model's fault, not the data's. */
export function refuseFailure(
  objective: Objective,
  model: Model,
  optimum: Optimum,
  start: Float64Array,
): never {
  if (optimum.status === "infeasible") {
    const texts = listWords(
      model.formulas.equalities.map(({ text, line }) => `${quote(text)} (line ${line})`),
    );
    throw new CausalError("not-converged", `No parameter values satisfy ${texts}. Check these constraints.`);
  }
  if (optimum.status === "no-start") {
    const problem = "The model's fixed values imply a covariance matrix that is not positive definite";
    throw new CausalError("not-converged", `${problem}. Check the fixed variances and covariances.`);
  }
  if (Number.isFinite(objective.evaluate(start))) identifiedMetric(model, objective.information(), start);
  const growth = (parameter: number) => Math.abs(optimum.parameters[parameter] / start[parameter]);
  const runaways = model.rows.filter(
    ({ free, parameter }) => free && start[parameter] !== 0 && growth(parameter) > 30,
  );
  const cause =
    runaways.length > 0
      ? `: ${listWords(runaways.map(spellRelation))} ran off without bound`
      : ` within ${MAX_ITERATIONS} steps`;
  throw new CausalError(
    "not-converged",
    `The fit did not converge${cause}. The data may not suit this model; simplify it, or give start() values.`,
  );
}
