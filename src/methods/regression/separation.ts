// Rows that a logistic or Poisson model predicts perfectly, such as those of a rare level in which everyone passes.
// They say nothing of the finite coefficients, which are those of a fit to the other rows (Geyer 2009).

import { type FittedModel, fitModel } from "../../model/fitted.ts";
import { fitGlm, fittedMeans, type GlmFit } from "../../model/glm.ts";
import { rowsWhere } from "../../numeric/grouping.ts";
import type { RegressionProblem } from "./errors.ts";

/** A separated row's fitted mean is far nearer than this to its outcome. */
const NEAR_CERTAIN = 1e-4;

export const departsFrom = (value: number, implied: number) =>
  Math.abs(value - implied) > 1e-4 * (1 + Math.abs(value));

/** The columns that have a slope. */
export const independentColumns = ({ slopes, dependencies }: GlmFit) =>
  [...slopes.keys()].filter((j) => dependencies.every(({ column }) => column !== j));

/** One column as a linear function of others, in the rows that have weight. */
export function explainColumn(
  { columns, intercept, weights }: RegressionProblem,
  column: number,
  by: readonly number[],
): GlmFit {
  return fitGlm(
    by.map((j) => columns[j]),
    columns[column],
    { intercept, weights },
  );
}

export interface LimitingFit {
  /** With no weight on the separated rows. */
  readonly problem: RegressionProblem;
  readonly model: FittedModel<GlmFit>;
  readonly separatedRows: number;
  /** The columns whose slopes have no finite estimate. */
  readonly infinite: readonly number[];
  readonly hasInfiniteIntercept: boolean;
}

/** The fit that a separated one tends to. Undefined if it has no finite slope, as under complete separation. */
export function fitLimit(
  problem: RegressionProblem,
  { fit, rows, residualDf }: FittedModel<GlmFit>,
): LimitingFit | undefined {
  const { columns, outcome, family, intercept } = problem;
  const means = fittedMeans(fit, columns, rows, problem);
  const given = problem.weights ?? new Float64Array(rows).fill(1);
  const isCertain = (y: number, row: number) =>
    (y === 0 || (y === 1 && family === "binomial")) && Math.abs(y - means[row]) < NEAR_CERTAIN;
  const uncertain = outcome.map((y, row) => (isCertain(y, row) ? 0 : given[row]));
  if (!fit.converged || uncertain.every((weight) => weight === 0)) return undefined;

  // A row may be near certain by its ordinary predictors. It is separated if it breaks a relation that holds in the rest.
  const before = independentColumns(fit);
  const relations = fitGlm(
    before.map((j) => columns[j]),
    outcome,
    { intercept, weights: uncertain },
  );
  const after = independentColumns(relations).map((at) => before[at]);
  const weights = given.slice();
  let hasInfiniteIntercept = false;
  for (const { column } of relations.dependencies) {
    const relation = explainColumn({ ...problem, weights: uncertain }, before[column], after);
    const implied = fittedMeans(
      relation,
      after.map((j) => columns[j]),
      rows,
    );
    for (const row of rowsWhere(
      rows,
      (at) => uncertain[at] === 0 && departsFrom(columns[before[column]][at], implied[at]),
    ))
      weights[row] = 0;
    hasInfiniteIntercept ||= departsFrom(relation.intercept, 0);
  }
  const infinite = before.filter((_, at) =>
    relations.dependencies.some(({ column, on }) => column === at || on.includes(at)),
  );
  if (infinite.length === 0 || infinite.length === before.length) return undefined;
  const rest = { ...problem, weights };
  const model = { ...fitModel(columns, outcome, rest), residualDf };
  const isSettled = model.fit.converged && model.fit.runaway.length === 0;
  if (!isSettled || String(independentColumns(model.fit)) !== String(after)) return undefined;
  const separatedRows = weights.filter((weight) => weight === 0).length;
  return { problem: rest, model, separatedRows, infinite, hasInfiniteIntercept };
}
