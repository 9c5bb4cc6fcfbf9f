import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { quote } from "../core/wording.ts";
import { keepComplete } from "../table/missing.ts";
import { readNumbers } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { type Coding, codeColumns, learnCodings } from "./coding.ts";
import { rowLoadings, unitVector } from "./design.ts";
import { createSpreads, readClusters, type StandardErrorType } from "./errors.ts";
import { type Inference, infer } from "./inference.ts";
import {
  checkVaries,
  fitLinearModel,
  fitLogisticModel,
  isZeroOne,
  type LinearModel,
  type LogisticModel,
  refuseConstant,
  refuseSeparated,
} from "./model.ts";

export interface RegressionOptions {
  readonly outcome: string;
  readonly predictors: readonly string[];
  /** Default `"linear"`. A logistic outcome is 0/1 or boolean. */
  readonly family?: "linear" | "logistic";
  /** Default `"hc3"`. */
  readonly se?: StandardErrorType;
  readonly cluster?: string;
  /** Default `"error"`. */
  readonly missing?: "error" | "drop";
  /** The predictors whose terms are wanted; each costs a pass over the rows. Default: all. */
  readonly report?: readonly string[];
}

export interface RegressionTerm extends Inference {
  /** `name`, or `name=level` for a dummy. */
  readonly name: string;
  /** The predictor that it comes from. */
  readonly source: string;
}

export interface Regression {
  readonly terms: RegressionTerm[];
  readonly codings: Coding[];
  /** The fit on the coded columns, with its residuals. */
  readonly model: LinearModel | LogisticModel;
  readonly rows: number;
  readonly notes: Note[];
}

/** Codings for a model that is being fitted, in which a category needs two levels. */
export function learnVaryingCodings(data: Data, names: readonly string[]): Coding[] {
  const codings = learnCodings(data, names);
  for (const coding of codings)
    if (coding.type === "category" && coding.levels.length < 2) refuseConstant(coding.name);
  return codings;
}

/** A linear or logistic regression on named columns, with an intercept and main effects. */
export function fitRegression(data: Data, options: RegressionOptions): Regression {
  const {
    outcome,
    predictors,
    family = "linear",
    se = "hc3",
    cluster,
    missing = "error",
    report = predictors,
  } = options;
  checkDistinct([outcome, ...predictors], "the outcome and its predictors");
  const used = [outcome, ...predictors, ...(cluster === undefined ? [] : [cluster])];
  const { table, notes } = keepComplete(data, used, missing);
  const values = readNumbers(table, outcome);
  checkVaries(values, outcome);
  if (family === "logistic" && !isZeroOne(values)) {
    throw new CausalError(
      "wrong-type",
      `A logistic model needs ${quote(outcome)} to be 0 or 1, or true or false.`,
    );
  }
  const codings = learnVaryingCodings(table, predictors);
  const coded = codeColumns(table, codings);
  const model = family === "linear" ? fitLinearModel(coded, values) : fitLogisticModel(coded, values);
  if ("separated" in model.fit && (model.fit.separated || !model.fit.converged))
    refuseSeparated(outcome, predictors);
  const clusters = cluster === undefined ? undefined : readClusters(table, cluster);
  const spreadOf = createSpreads(model, { se, clusters });
  const terms = coded.names.flatMap((name, j) => {
    if (!report.includes(coded.sources[j])) return [];
    const spread = spreadOf(rowLoadings(model, unitVector(coded.names.length, j)), quote(name));
    return [{ name, source: coded.sources[j], ...infer(model.fit.slopes[j], spread) }];
  });
  return { terms, codings, model, rows: table.rows, notes };
}
