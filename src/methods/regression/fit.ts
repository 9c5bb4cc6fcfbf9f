import { attempt, CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { progressFields, reportProgress, rowReporter } from "../../core/progress.ts";
import { aFlag, aNameList, aText, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { counted, listWords, quote, quoteAll } from "../../core/wording.ts";
import type { Data } from "../../data/table/types.ts";
import { levelOffsets } from "../../model/absorb.ts";
import { type Contrast, type ContrastError, STANDARD_ERROR_TYPES } from "../../model/covariance.ts";
import type { FittedModel } from "../../model/fitted.ts";
import { checkFinite, fitModel } from "../../model/fitted.ts";
import type { GlmFit } from "../../model/glm.ts";
import { fittedMeans } from "../../model/glm.ts";
import { estimateOf } from "../../model/inference.ts";
import type { Term } from "../../model/terms.ts";
import { unitSums } from "../../model/units.ts";
import { addScaled, applyMatrix, toArrays, unitVector } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { dot } from "../../numeric/summary.ts";
import {
  checkErrorType,
  createRegressionErrors,
  type RegressionErrors,
  type RegressionProblem,
} from "./errors.ts";
import { parseModelFormula } from "./formula.ts";
import { coefficientName, formulaTermOf } from "./frame.ts";
import { measureFit } from "./measures.ts";
import { poseRegression, refuseFewRows } from "./problem.ts";
import { findRareTerms } from "./rare.ts";
import { explainColumn, fitLimit, independentColumns } from "./separation.ts";
import type { Regression, RegressionEquation, RegressionOptions } from "./types.ts";

interface Quantity {
  readonly term: string;
  /** The term of the formula that it belongs to. */
  readonly of: string;
  readonly estimate: number;
  readonly contrast: Contrast;
}

/** The coefficients that are named, alone or by their term. */
export function chooseJoint<T extends Pick<Quantity, "term" | "of">>(
  names: readonly string[],
  quantities: readonly T[],
) {
  const known = [...new Set(quantities.flatMap(({ term, of }) => [term, of]))];
  for (const name of names) indexOfName(name, known, "coefficient or term");
  return quantities.filter(({ term, of }) => names.includes(term) || names.includes(of));
}

function testTogether(names: readonly string[], quantities: readonly Quantity[], errors: RegressionErrors) {
  const tested = chooseJoint(names, quantities);
  const test = errors.testJointly(
    Float64Array.from(tested, ({ estimate }) => estimate),
    tested.map(({ contrast }) => contrast),
  );
  if (test) return test;
  throw new CausalError(
    "too-few-rows",
    `There are too few rows or clusters to test ${counted(tested.length, "coefficient")} together. List fewer under joint.`,
  );
}

/** How each term that was left out follows from the others, by which new rows can be told to lie outside the model. */
export function listAliases(
  problem: RegressionProblem,
  terms: readonly Term[],
  kept: readonly number[],
  infinite: readonly number[] = [],
): RegressionEquation["aliases"] {
  return terms.flatMap((term, j) => {
    const separates = infinite.includes(j);
    if (kept.includes(j) || (problem.absorb.length > 0 && !separates)) return [];
    const { slopes, intercept } = explainColumn(problem, j, kept);
    return [{ term, combination: [...slopes, intercept], ...(separates && { separates }) }];
  });
}

/**
 * Logistic slopes less the inflation that comes of estimating an intercept for each absorbed level.
 * @see Fernández-Val and Weidner (2016), "Individual and time effects in nonlinear panel models with large N, T".
 */
function correctSlopes(
  problem: RegressionProblem,
  { fit, columns, rows, workingWeights }: FittedModel<GlmFit>,
): Float64Array {
  const weights = workingWeights ?? new Float64Array(rows);
  const skews = fittedMeans(fit, problem.columns, rows, problem).map(
    (chance, row) => weights[row] * (1 - 2 * chance),
  );
  const scores = new Float64Array(columns.length);
  for (const factor of problem.absorb) {
    const variances = unitSums(factor, weights).map((total) => (total > 0 ? 1 / total : 0));
    for (const [j, column] of columns.entries())
      scores[j] += dot(unitSums(factor, skews, column), variances) / 2;
  }
  return addScaled(applyMatrix(fit.inverse, scores), fit.slopes, 1);
}

/** In standard errors. A bias this large takes a 95% interval's coverage down to 94%. */
const HARMLESS_BIAS = 0.3;

const CORRECTION_NOTE: Note = {
  code: "slopes-corrected",
  message:
    "Absorbed levels inflate logistic slopes, so the coefficients are corrected for that bias. Pass biasCorrection: false for those of maximum likelihood.",
};

function noteSeparation(separated: readonly string[], rows: number): Note {
  const message = `There is no finite estimate for ${quoteAll(separated)}, since the outcome is predicted perfectly in ${counted(rows, "row")}. The other coefficients rest on the other rows. Merge rare levels to use them all.`;
  return { code: "separation", message };
}

export function noteOmissions(
  aliased: readonly string[],
  withoutErrors: readonly string[],
  isClustered: boolean,
): Note[] {
  const notes: Note[] = [];
  if (aliased.length > 0) {
    const message = `The other terms determine ${quoteAll(aliased)}, which the model leaves out. Their coefficients include its part.`;
    notes.push({ code: "aliased-terms", message });
  }
  if (withoutErrors.length > 0) {
    const message = `There is no standard error for ${quoteAll(withoutErrors)}, since each rests on about one ${isClustered ? "cluster" : "row"}. The estimates are under withoutErrors.`;
    notes.push({ code: "no-standard-error", message });
  }
  return notes;
}

/**
 * Fits a linear, logistic or Poisson regression from a formula in R's notation. Errors are robust by default.
 * The result is plain JSON, which `predictRegression` and `regressionEffect` take.
 *
 * @remarks
 * **Formulas.**
 *
 * | Write | For |
 * |---|---|
 * | `a + b`, `- b` | Terms, and their removal |
 * | `a:b`, `a * b`, `(a + b + c)^2`, `a / b` | An interaction; with its main effects; all pairs; `b` within `a` |
 * | `0 +` or `- 1` | No intercept |
 * | `factor(x)` | Numbers as levels. Text, and true and false, are levels already; the first in sorted order is the baseline |
 * | `relevel(track, "general")` | Another baseline |
 * | `I(x^2)`, `log1p(x)`, `oneOf(result, "Pass")` | Arithmetic and the functions of `constructVariables`, on either side. `cut` and `bin` give numbers, so wrap them in `factor` |
 * | `offset(log(days))` | A term whose slope is 1, such as the exposure of a count |
 * | `` `time on task` `` | A name with spaces or signs |
 *
 * Coefficients are named as in R: `(Intercept)`, `sexM`, `ses:sexM`. A column that earlier ones determine is left out
 * and listed in `aliased`. A bare `x^2`, which R reads as `x`, is refused; so is `log(0)`. A model takes 1,000
 * coefficients, and a category 500 levels.
 *
 * In a logistic or Poisson model, a level in which everyone passes, or every count is 0, has no finite coefficient. It
 * is listed in `separated`, and the other coefficients come from the other rows. If that level is the baseline, the
 * intercept and the whole category are listed: choose another with `relevel`. The fit is refused if no slope is
 * finite.
 *
 * Rows of weight 0 are left out, and `cluster` needs at least 4 groups.
 *
 * **Absorbed columns** may have any number of levels, and rows are compared within them. Levels with one row are kept,
 * and the result holds the levels' names. A logistic model needs 10 rows per level, since fewer inflate its slopes
 * beyond correction. The inflation is about 14% at 10 rows per level, and is corrected (Fernández-Val and Weidner
 * 2016) where it moves a coefficient by more than 0.3 standard errors. `biasCorrection: true` always corrects, and
 * `false` gives the coefficients of `glm` and fixest. Predictions, effects and the likelihood are always those of the
 * uncorrected fit.
 *
 * **Standard errors.**
 *
 * | `se` | Default | Test |
 * |---|---|---|
 * | `"hc3"` | Without `cluster` or `absorb` | t on the residual degrees of freedom, or normal outside linear models; on fewer where few rows carry the estimate |
 * | `"hc1"` | With `absorb` | The same. With a few rows per level and very unequal variances, intervals cover 92% to 93%: pass that column as `cluster` too |
 * | `"hc2"`, `"classical"` | | The same |
 * | `"cr2"` | With `cluster` | Satterthwaite's t, and Hotelling's joint test (Pustejovsky and Tipton 2018). Weights count as inverse variances; clubSandwich and estimatr take them as sampling weights by default, and differ a little |
 * | `"cr1"` | With `cluster`, if the absorbed levels that cross clusters are over 500, or their number times the rows is over 20 million | t on the clusters less one. As a default, where few clusters carry the estimate, the error and its degrees of freedom take Young's (2016) correction; even so, with 12 clusters or fewer crossed by levels of 3 rows, intervals covered 87% to 92% in simulation |
 *
 * A coefficient that rests on about one row or one cluster has no robust error. It is listed under `withoutErrors`
 * with its estimate; if every slope is such, the fit is refused.
 *
 * @throws CausalError `not-converged` if the predictors separate the outcomes, so that no slope is finite.
 * @example
 * ```ts
 * fitRegression(students, "exam ~ hours * track + log1p(posts)", { cluster: "school" }).coefficients;
 * ```
 */
export function fitRegression(data: Data, formula: string, given: RegressionOptions = {}): Regression {
  const options = parseOptions("fitRegression", given, {
    family: optional(oneOf("gaussian", "binomial", "poisson"), "gaussian"),
    absorb: optional(aNameList(), []),
    weights: optional(aText()),
    cluster: optional(aText()),
    se: optional(oneOf(...STANDARD_ERROR_TYPES, "cr1", "cr2")),
    biasCorrection: optional(aFlag()),
    joint: optional(aNameList(), []),
    missing: optional(oneOf("error", "drop")),
    ...progressFields(),
  });
  checkErrorType(options.se, options.cluster);
  checkDistinct(options.absorb, "absorb");
  const parsed = parseModelFormula(formula);
  if (parsed.random.length > 0) {
    throw new CausalError(
      "unsupported",
      "A regression has no terms like (1 | group). Use fitMixed, or pass the group as cluster or in absorb.",
    );
  }
  const { problem: posed, terms, factors, saved, notes } = poseRegression(data, parsed, options);
  const whole = fitModel(posed.columns, posed.outcome, posed);
  const { rows, residualDf } = whole;
  if (residualDf < 1) {
    const levels = factors.map(
      ({ column, levels }) => `${counted(levels.length, "level")} of ${quote(column)}`,
    );
    const count = terms.length + Number(parsed.intercept && factors.length === 0);
    refuseFewRows(rows, listWords([counted(count, "coefficient"), ...levels]), notes);
  }
  const names = terms.map(coefficientName);
  const limit = whole.fit.runaway.length > 0 ? fitLimit(posed, whole) : undefined;
  if (!limit) checkFinite(whole.fit, parsed.response.name, names);
  const { problem, model } = limit ?? { problem: posed, model: whole };
  const { fit } = model;
  const separated = [
    ...(limit?.hasInfiniteIntercept && factors.length === 0 ? ["(Intercept)"] : []),
    ...(limit?.infinite.map((j) => names[j]) ?? []),
  ];

  const kept = independentColumns(fit);
  const slopes = kept.map(
    (j): Quantity => ({
      term: names[j],
      of: formulaTermOf(terms[j]),
      estimate: fit.slopes[j],
      contrast: { bySlopes: unitVector(terms.length, j) },
    }),
  );
  const hasLevel = Number.isFinite(fit.totalWeight);
  const intercept = {
    term: "(Intercept)",
    of: "(Intercept)",
    estimate: fit.intercept,
    contrast: { bySlopes: fit.means.map((center) => -center), byLevel: 1 },
  };
  const quantities = hasLevel ? [intercept, ...slopes] : slopes;
  if (quantities.length === 0) {
    const reason =
      terms.length > 0
        ? `${quoteAll(names)} never varies${fit.absorbed ? " within the absorbed levels" : ""}`
        : "the formula has no term";
    throw new CausalError(
      "not-identified",
      `There is no coefficient to estimate: ${reason}. Add a predictor, or absorb less.`,
    );
  }
  const errors = createRegressionErrors(problem, model, options.se);
  const assess = (contrast: Contrast): ContrastError | undefined => {
    const error = attempt(() => errors.errorOf(contrast, "a coefficient"));
    return error instanceof CausalError ? undefined : error;
  };
  const fitted = quantities.map((quantity, at) => {
    reportProgress(options, "errors", at, quantities.length);
    return { ...quantity, error: assess(quantity.contrast) };
  });
  // With absorbed factors there is no intercept, so the quantities are the slopes.
  const isBiased = options.family === "binomial" && factors.length > 0 && options.biasCorrection !== false;
  const unbiased = isBiased ? correctSlopes(problem, model) : fit.slopes;
  const isCorrected =
    isBiased &&
    (options.biasCorrection ??
      fitted.some(
        ({ estimate, error }, at) =>
          Math.abs(unbiased[kept[at]] - estimate) > HARMLESS_BIAS * (error?.se ?? Infinity),
      ));
  const assessed = isCorrected
    ? fitted.map((slope, at) => ({ ...slope, estimate: unbiased[kept[at]] }))
    : fitted;
  // With no slope left to report, the first one's refusal is the answer.
  if (slopes.length > 0 && assessed.slice(Number(hasLevel)).every(({ error }) => !error))
    errors.errorOf(slopes[0].contrast, quote(slopes[0].term));
  const reported = assessed.filter(({ term }) => !separated.includes(term));
  // Predictions need the errors of all slopes, reported or not.
  if (assessed.some(({ term, error }) => !error && separated.includes(term)))
    checkFinite(whole.fit, parsed.response.name, names);
  const untestable = options.joint.find(
    (name) => separated.includes(name) || limit?.infinite.some((j) => formulaTermOf(terms[j]) === name),
  );
  if (untestable !== undefined) {
    throw new CausalError(
      "not-identified",
      `${quote(untestable)} predicts some rows perfectly, so it has no joint test. Merge rare levels, or leave it out of joint.`,
    );
  }
  const levelError = hasLevel ? assess({ bySlopes: fit.means.map(() => 0), byLevel: 1 }) : undefined;
  const none = new Float64Array(problem.clusters?.count ?? rows);
  const influences = [...assessed.slice(Number(hasLevel)).map(({ error }) => error), levelError].map(
    (error) => error?.influences ?? none,
  );
  const covariance = crossProducts(
    influences,
    undefined,
    undefined,
    rowReporter(options, "covariance", none.length),
  );
  const withoutErrors = reported.flatMap(({ term, estimate, error }) => (error ? [] : [{ term, estimate }]));
  const aliased = names.filter((_, j) => !kept.includes(j) && !limit?.infinite.includes(j));
  const firsts = levelOffsets(problem.absorb);
  return {
    kind: "regression",
    version: 1,
    formula,
    outcome: parsed.response.name,
    family: options.family,
    se: errors.type,
    coefficients: reported.flatMap(({ term, estimate, error }) =>
      error ? [{ term, ...estimateOf(estimate, error.se, error.df) }] : [],
    ),
    withoutErrors,
    aliased,
    separated,
    rare: findRareTerms(posed, terms, saved.codings),
    rows,
    weights: options.weights ?? null,
    clusters: problem.clusters?.count ?? null,
    dfResidual: residualDf,
    jointTest: options.joint.length > 0 ? testTogether(options.joint, assessed, errors) : null,
    ...measureFit(posed, whole),
    equation: {
      ...saved,
      terms: kept.map((j) => terms[j]),
      centers: kept.map((j) => fit.means[j]),
      slopes: kept.map((j) => fit.slopes[j]),
      level: fit.level,
      covariance: toArrays(covariance, influences.length, influences.length),
      aliases: listAliases(problem, terms, kept, limit?.infinite),
      absorbed: factors.map(({ column, levels }, f) => ({
        column,
        levels: [...levels],
        effects: Array.from(fit.absorbed?.effects.subarray(firsts[f], firsts[f + 1]) ?? []),
      })),
    },
    notes: [
      ...notes,
      ...noteOmissions(
        aliased,
        withoutErrors.map(({ term }) => term),
        Boolean(problem.clusters),
      ),
      ...(isCorrected ? [CORRECTION_NOTE] : []),
      ...(limit ? [noteSeparation(separated, limit.separatedRows)] : []),
    ],
  };
}
