// Comparing mixed models of one outcome by their likelihoods.

import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { anInput, checkValue, optional, parseOptions, satisfying } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import type { Data } from "../../data/table/types.ts";
import type { Term } from "../../model/terms.ts";
import { coefficientName } from "../regression/frame.ts";
import { fitMixed } from "./fit.ts";
import { testLikelihoodRatio } from "./inference.ts";
import { groupingKey } from "./problem.ts";
import { checkMixed } from "./saved.ts";
import type { LikelihoodRatioTest, MixedModel } from "./types.ts";

export interface MixedComparisonOptions extends ProgressOptions {
  /** The rows of the fits. With them, REML fits whose coefficients differ are refitted by maximum likelihood. */
  readonly data?: Data;
}

export interface MixedComparison {
  readonly kind: "mixedComparison";
  readonly method: "reml" | "ml";
  /** By rising number of parameters. */
  readonly models: readonly (Pick<MixedModel, "formula" | "parameters" | "logLikelihood" | "aic" | "bic"> & {
    /** Against the model before it. Null unless that is a special case of this one. */
    readonly test: LikelihoodRatioTest | null;
  })[];
  /** The formula with the lowest AIC. */
  readonly best: string;
  readonly notes: readonly Note[];
}

/** `a:b` and `b:a` are one term. */
const termKey = (term: Term | null) =>
  term ? JSON.stringify((term.type === "product" ? term.terms : [term]).map(coefficientName).sort()) : "";

function fixedKeys({ equation, coefficients }: MixedModel): string[] {
  const hasIntercept = coefficients.length > equation.terms.length;
  return [...(hasIntercept ? [null] : []), ...equation.terms].map(termKey);
}

/** A key for each variance or, with `withPairs`, for each covariance too. */
function randomKeys({ random, groups, equation }: MixedModel, withPairs: boolean): string[] {
  return random.flatMap(({ group, terms }) => {
    const g = groups.findIndex((one) => one.group === group);
    const { columns, terms: own } = equation.groups[g];
    const keys = terms.map((name) => termKey(own[groups[g].effects.findIndex(({ term }) => term === name)]));
    const pairs = keys.flatMap((a) =>
      keys.flatMap((b) => (a === b || (withPairs && a < b) ? `${a},${b}` : [])),
    );
    return pairs.map((pair) => groupingKey(columns) + pair);
  });
}

const includesAll = (whole: readonly string[], part: readonly string[]) =>
  part.every((key) => whole.includes(key));
const offsetsOf = ({ equation }: MixedModel) => String(equation.offsets.map(({ name }) => name).sort());

function testAgainst(smaller: MixedModel, larger: MixedModel): LikelihoodRatioTest | null {
  const df = larger.parameters - smaller.parameters;
  const isNested =
    offsetsOf(smaller) === offsetsOf(larger) &&
    includesAll(fixedKeys(larger), fixedKeys(smaller)) &&
    includesAll(randomKeys(larger, true), randomKeys(smaller, true));
  if (!isNested || df === 0) return null;
  const addsVariance = randomKeys(larger, false).length > randomKeys(smaller, false).length;
  return testLikelihoodRatio(larger.logLikelihood - smaller.logLikelihood, df, addsVariance);
}

function checkSameRows(first: MixedModel, other: MixedModel, subject: string): void {
  const [[mean, variance], [otherMean, otherVariance]] = [first.moments, other.moments];
  const isSame =
    first.rows === other.rows &&
    Math.abs(mean - otherMean) <= 1e-9 * (Math.abs(mean) + Math.sqrt(variance)) &&
    Math.abs(variance - otherVariance) <= 1e-7 * variance;
  if (isSame && first.family === other.family) return;
  throw new CausalError(
    "invalid-option",
    `${subject} differ in their family, outcome or rows (${first.rows} and ${other.rows}), so their likelihoods cannot be compared. Fit all to the same complete rows.`,
  );
}

/** The restricted likelihood is that of what the coefficients leave, so it compares only models that share them. */
function areComparable(models: readonly MixedModel[]): boolean {
  const [first] = models;
  const columnsOf = (model: MixedModel) => String(fixedKeys(model).sort());
  return models.every(
    (model) =>
      model.method === first.method && (model.method === "ml" || columnsOf(model) === columnsOf(first)),
  );
}

function refit(model: MixedModel, { data, ...progress }: MixedComparisonOptions): MixedModel {
  if (model.method === "ml") return model;
  if (data === undefined) {
    throw new CausalError(
      "invalid-option",
      'A REML fit can be compared only with another that has the same coefficients. Pass { data } to refit them, or fit with method: "ml".',
    );
  }
  const refitted = fitMixed(data, model.formula, { ...progress, method: "ml", missing: "drop" });
  checkSameRows(model, refitted, `The data and the fit of ${quote(model.formula)}`);
  return refitted;
}

/**
 * Compares mixed models of the same rows by AIC, BIC and, where one is a special case of the next, a likelihood-ratio test.
 * A test that adds a variance allows for its bound at zero, so its p-value is below that of lme4's `anova`.
 *
 * @remarks
 * Each model is tested against the one before it, if it extends that one.
 *
 * @throws CausalError `invalid-option` for fits to different rows, and without `data` for REML fits whose coefficients differ.
 * @example
 * ```ts
 * const formulas = ["math ~ 1 + (1 | school)", "math ~ ses + (1 | school)"];
 * compareMixed(formulas.map((formula) => fitMixed(students, formula)), { data: students }).best;
 * ```
 */
export function compareMixed(
  models: readonly MixedModel[],
  given: MixedComparisonOptions = {},
): MixedComparison {
  const severalModels = satisfying(
    "an array of two or more",
    (value) => Array.isArray(value) && value.length > 1,
  );
  checkValue("The models", models, severalModels);
  const options = parseOptions("compareMixed", given, { data: optional(anInput()), ...progressFields() });
  for (const model of models) checkMixed(model);
  for (const model of models) checkSameRows(models[0], model, "The models");
  const isRefitted = !areComparable(models);
  const fits = (isRefitted ? models.map((model) => refit(model, options)) : models).toSorted(
    (a, b) => a.parameters - b.parameters,
  );
  const compared = fits.map((fit, at) => {
    const { formula, parameters, logLikelihood, aic, bic } = fit;
    return {
      formula,
      parameters,
      logLikelihood,
      aic,
      bic,
      test: at > 0 ? testAgainst(fits[at - 1], fit) : null,
    };
  });
  return {
    kind: "mixedComparison",
    method: fits[0].method,
    models: compared,
    best: fits.reduce((best, fit) => (fit.aic < best.aic ? fit : best)).formula,
    notes: [
      ...noteIf(
        isRefitted,
        "refitted",
        "The REML fits could not be compared, and were refitted by maximum likelihood.",
      ),
      ...noteIf(
        compared.slice(1).some(({ test }) => !test),
        "untestable",
        "A model that does not extend the one before it has no test. Compare those by AIC or BIC.",
      ),
    ],
  };
}
