// Fits on coded columns that refuse, by name, what cannot be estimated.

import { CausalError } from "../core/error.ts";
import { counted, quote, quoteAll } from "../core/wording.ts";
import type { Data } from "../data/table/types.ts";
import { fitLeastSquares, type LeastSquaresFit, residualsOf } from "../numeric/least-squares.ts";
import type { Dependency } from "../numeric/linalg/cholesky.ts";
import { fitLogistic, type LogisticFit, probabilitiesInto } from "../numeric/logistic.ts";
import { extent } from "../numeric/summary.ts";
import { type CodedColumns, type Coding, learnCodings } from "./coding.ts";
import type { FittedDesign } from "./errors.ts";

export interface LinearModel extends FittedDesign {
  readonly fit: LeastSquaresFit;
}

export interface LogisticModel extends FittedDesign {
  readonly fit: LogisticFit;
}

export function refuseConstant(name: string): never {
  throw new CausalError(
    "constant-column",
    `Column ${quote(name)} never varies in the rows used. Leave it out.`,
  );
}

export function checkVaries(values: Float64Array, name: string): void {
  const [min, max] = extent(values);
  if (min === max) refuseConstant(name);
}

/** Codings for a model that is being fitted, in which a category needs two levels. */
export function learnVaryingCodings(data: Data, names: readonly string[]): Coding[] {
  const codings = learnCodings(data, names);
  for (const coding of codings)
    if (coding.type === "category" && coding.levels.length < 2) refuseConstant(coding.name);
  return codings;
}

export function isZeroOne(values: Float64Array): boolean {
  for (let row = 0; row < values.length; row++) if (values[row] !== 0 && values[row] !== 1) return false;
  return true;
}

/** Refuses the first dependent column. `sources` names the column of the data behind each. */
export function checkIndependent(dependencies: readonly Dependency[], sources: readonly string[]): void {
  if (dependencies.length === 0) return;
  const [{ column, on }] = dependencies;
  if (on.length === 0) refuseConstant(sources[column]);
  const others = [...new Set(on.map((j) => sources[j]))].filter((name) => name !== sources[column]);
  throw new CausalError(
    "dependent-columns",
    `Column ${quote(sources[column])} follows exactly from ${quoteAll(others)}, so their parts cannot be told apart. Leave one out.`,
  );
}

/** Rows less parameters, which must be positive. */
export function residualDegrees(rows: number, slopes: number): number {
  if (rows > slopes + 1) return rows - slopes - 1;
  throw new CausalError(
    "too-few-rows",
    `A model with ${counted(slopes + 1, "coefficient")} needs more than ${counted(rows, "row")}. Add rows, or use fewer variables or levels.`,
  );
}

export function fitLinearModel(
  { columns, sources }: Omit<CodedColumns, "names">,
  outcome: Float64Array,
): LinearModel {
  const residualDf = residualDegrees(outcome.length, columns.length);
  const fit = fitLeastSquares(columns, outcome);
  checkIndependent(fit.dependencies, sources);
  return { columns, fit, rows: outcome.length, residuals: residualsOf(fit, columns, outcome), residualDf };
}

/** The caller decides what separation means: see `fit.separated`. */
export function fitLogisticModel(
  { columns, sources }: Omit<CodedColumns, "names">,
  outcome: Float64Array,
): LogisticModel {
  const rows = outcome.length;
  const residualDf = residualDegrees(rows, columns.length);
  const fit = fitLogistic(columns, outcome);
  checkIndependent(fit.dependencies, sources);
  const probabilities = probabilitiesInto(fit, columns, new Float64Array(rows));
  const residuals = probabilities.map((p, row) => outcome[row] - p);
  return { columns, fit, rows, residuals, residualDf, curvatures: probabilities.map((p) => p * (1 - p)) };
}

export function refuseSeparated(outcome: string, predictors: readonly string[]): never {
  throw new CausalError(
    "not-converged",
    `${quote(outcome)} is predicted perfectly in some rows by ${quoteAll([...new Set(predictors)])}, so a logistic model has no finite estimate. Merge rare levels, drop a variable, or use a linear regression.`,
  );
}
