// A fit with what its standard errors need, and refusals, by name, of what cannot be estimated.

import { CausalError } from "../core/error.ts";
import type { ProgressOptions } from "../core/progress.ts";
import { counted, quote, quoteAll } from "../core/wording.ts";
import type { CenteredFit, Columns, LeastSquaresFit } from "../numeric/least-squares.ts";
import type { Dependency } from "../numeric/linalg/cholesky.ts";
import { levelOffsets } from "./absorb.ts";
import { type ModelMatrix, refuseConstant } from "./frame.ts";
import { FAMILIES, type Family, fitGlm, fittedMeans, type GlmFit, type GlmOptions } from "./glm.ts";

/** What a model matrix alone says about an estimate. */
export interface Design {
  readonly columns: Columns;
  readonly fit: Pick<CenteredFit, "means" | "inverse" | "totalWeight">;
  readonly rows: number;
  /** Each row's weight in the information, such as p(1 - p) in a logistic fit. Ones by default. */
  readonly workingWeights?: Float64Array;
  readonly progress?: ProgressOptions;
}

export interface FittedModel<Fit = CenteredFit & { readonly family: Family }> extends Design {
  readonly fit: Fit & Design["fit"];
  /** Outcome less prediction, times the row's weight. */
  readonly residuals: Float64Array;
  /** Rows less parameters. */
  readonly residualDf: number;
}

export type LinearModel = FittedModel<GlmFit & LeastSquaresFit>;

/** Fits whatever the columns are: a dependent one gets no slope, and counts for no parameter. */
export function fitModel(
  columns: Columns,
  outcome: Float64Array,
  options?: GlmOptions & { family?: "gaussian" },
): LinearModel;
export function fitModel(columns: Columns, outcome: Float64Array, options: GlmOptions): FittedModel<GlmFit>;
export function fitModel(
  columns: Columns,
  outcome: Float64Array,
  options: GlmOptions = {},
): FittedModel<GlmFit> {
  const { weights, absorb = [], intercept = true, progress } = options;
  const rows = outcome.length;
  const fit = fitGlm(columns, outcome, options);
  const within = fit.absorbed?.outcome;
  const design = fit.absorbed?.columns ?? columns;
  const residuals = within ? fittedMeans(fit, design, rows) : fittedMeans(fit, columns, rows, options);
  const observed = within ?? outcome;
  const { variance } = FAMILIES[fit.family];
  const workingWeights =
    fit.family === "gaussian"
      ? weights
      : residuals.map((mean, row) => variance(mean) * (weights?.[row] ?? 1));
  for (let row = 0; row < rows; row++) residuals[row] = observed[row] - residuals[row];
  if (weights) for (let row = 0; row < rows; row++) residuals[row] *= weights[row];
  // As if rows linked all levels of the factors; if they do not, the errors are a little too large.
  const intercepts =
    absorb.length > 0 ? 1 + levelOffsets(absorb)[absorb.length] - absorb.length : Number(intercept);
  const residualDf = rows - columns.length + fit.dependencies.length - intercepts;
  return { columns: design, fit, rows, workingWeights, residuals, residualDf, progress };
}

/** Refuses the first dependent column. `sources` names the column of the data behind each. */
export function checkIndependent(
  dependencies: readonly Dependency[],
  sources: readonly string[],
  where = "",
): void {
  if (dependencies.length === 0) return;
  const [{ column, on }] = dependencies;
  if (on.length === 0) refuseConstant(sources[column], where);
  const others = [...new Set(on.map((j) => sources[j]))].filter((name) => name !== sources[column]);
  throw new CausalError(
    "dependent-columns",
    `Column ${quote(sources[column])} follows exactly from ${quoteAll(others)}${where}, so their parts cannot be told apart. Leave one out.`,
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

/** `fitModel`, refusing too few rows and dependent columns. */
export function fitFullRank(
  matrix: Omit<ModelMatrix, "names">,
  outcome: Float64Array,
  options?: GlmOptions & { family?: "gaussian" },
): LinearModel;
export function fitFullRank(
  matrix: Omit<ModelMatrix, "names">,
  outcome: Float64Array,
  options: GlmOptions,
): FittedModel<GlmFit>;
export function fitFullRank(
  { columns, sources }: Omit<ModelMatrix, "names">,
  outcome: Float64Array,
  options: GlmOptions = {},
): FittedModel<GlmFit> {
  residualDegrees(outcome.length, columns.length);
  const model = fitModel(columns, outcome, options);
  checkIndependent(model.fit.dependencies, sources);
  return model;
}

/**
 * The rule for separation: a slope that is to be reported must be finite. A rare level in which everyone passes
 * does no harm to the other slopes. A fit that only predicts takes `shrinkIfSeparated` instead.
 */
export function checkFinite(
  { runaway, converged, separated }: GlmFit,
  outcome: string,
  names: readonly string[],
  reported: readonly number[] = [...names.keys()],
): void {
  if (converged && !reported.some((column) => runaway.includes(column))) return;
  const culprits = quoteAll([
    ...new Set(runaway.length > 0 ? runaway.map((column) => names[column]) : names),
  ]);
  throw new CausalError(
    "not-converged",
    separated
      ? `${quote(outcome)} is predicted perfectly in some rows by ${culprits}, so the model has no finite estimate. Merge rare levels, drop a variable, or use a linear regression.`
      : `The model of ${quote(outcome)} did not settle. Look for extreme values in ${culprits}.`,
  );
}
