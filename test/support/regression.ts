// Joins the parts of src/regression into one call, so that tests can compare them with textbook and reference fits.

import { CausalError } from "../../src/core/error.ts";
import { checkDistinct } from "../../src/core/names.ts";
import type { Note } from "../../src/core/note.ts";
import { quote } from "../../src/core/wording.ts";
import { keepComplete } from "../../src/data/table/missing.ts";
import { readNumbers } from "../../src/data/table/read.ts";
import type { Data } from "../../src/data/table/types.ts";
import { type Coding, codeColumns } from "../../src/model/coding.ts";
import { rowLoadings } from "../../src/model/design.ts";
import { createSpreads, readClusters, type StandardErrorType } from "../../src/model/errors.ts";
import {
  checkVaries,
  fitLinearModel,
  fitLogisticModel,
  isZeroOne,
  type LinearModel,
  type LogisticModel,
  learnVaryingCodings,
  refuseSeparated,
} from "../../src/model/fits.ts";
import { type Inference, infer } from "../../src/model/inference.ts";
import { unitVector } from "../../src/numeric/linalg/matrix.ts";

interface RegressionOptions {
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

interface RegressionTerm extends Inference {
  /** `name`, or `name=level` for a dummy. */
  readonly name: string;
  /** The predictor that it comes from. */
  readonly source: string;
}

interface Regression {
  readonly terms: RegressionTerm[];
  readonly codings: Coding[];
  /** The fit on the coded columns, with its residuals. */
  readonly model: LinearModel | LogisticModel;
  readonly rows: number;
  readonly notes: Note[];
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
