import { CausalError } from "../../core/error.ts";
import { progressFields } from "../../core/progress.ts";
import { aNameList, aText, either, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import type { Data } from "../../data/table/types.ts";
import { mean, variance } from "../../numeric/summary.ts";
import { noteOmissions } from "../regression/fit.ts";
import { parseModelFormula } from "../regression/formula.ts";
import { coefficientName } from "../regression/frame.ts";
import { findRareTerms } from "../regression/rare.ts";
import { noteCautions } from "./cautions.ts";
import { checkIdentified } from "./checks.ts";
import { estimateMixed } from "./estimate.ts";
import { type Fit, wordFindings } from "./findings.ts";
import { describeBrackets, describeGrouping, writeFixedEquation, writeGroupEquation } from "./groups.ts";
import { divideVariance, inferCoefficients, testLikelihoodRatio } from "./inference.ts";
import { poseMixed } from "./problem.ts";
import type { MixedModel, MixedOptions } from "./types.ts";

/**
 * Fits a linear, logistic or Poisson model with random intercepts and slopes, nested or crossed, from a formula in
 * lme4's notation. The result is plain JSON, which `predictMixed`, `groupEffects` and `compareMixed` take.
 * A fit with a variance of 0 or a correlation of ±1 is returned, with `singular` set and a note.
 *
 * @remarks
 * | To a regression's formula, add | For |
 * |---|---|
 * | `(1 \| school)` | An intercept for each school |
 * | `(gpa \| school)` | An intercept and a slope, correlated |
 * | `(gpa \|\| school)` | The same, uncorrelated |
 * | `(1 \| school / class)` | Classes within schools, even if each school has its "class 1". The inner grouping is named `class:school` |
 * | `(1 \| student) + (1 \| item)` | Crossed groupings. Nested ones may be written so too, if their ids are unique |
 *
 * `icc` is the share of the variance that lies between groups, out of what the predictors leave. With several
 * groupings, each of `groups` has its own. `random` holds the variances and covariances, and `groupTest` asks whether
 * there are any.
 *
 * With under 6 groups, or under 20 in a logistic or Poisson model, intervals may be too narrow, and a note says so.
 * Overdispersed counts also get a note: add a column that numbers the rows, and `(1 | row)`.
 *
 * Groups may be students. Without `student`, or `individuals: true`, the caterpillar plot names none and averages them
 * in runs of five or more, so it needs ten groups. Without `student`, the words say "some" for a count under five. The
 * model itself, and `groupEffects`, hold every id.
 *
 * | Refused | Code |
 * |---|---|
 * | One group; one row per group, except for counts; as many random effects in one term as rows | `too-few-rows` |
 * | Two groupings that are the same; a grouping that is also a predictor; an outcome that never varies within a group | `not-identified` |
 * | Separation; a standard deviation of over 10 log-odds; a search that does not settle | `not-converged` |
 * | Over 100 variances and covariances; about 5,000 effects, beside those of the largest grouping, that are all linked by crossing | `limit-exceeded` |
 *
 * **Methods.**
 *
 * - Estimates, likelihoods and Satterthwaite's degrees of freedom are those of lme4 and lmerTest. Columns are made
 *   orthonormal first, so a predictor's scale does not matter, nor its origin unless `||` or `0 +` gives that a
 *   meaning. There are no weights.
 * - With random slopes, a grouping's variance is averaged over the rows. Within groups, a logistic model's variance is
 *   π²/3, and a Poisson model's ln(1 + 1 / mean count).
 * - `iccInterval` is a chi-square approximation. The intervals of groups and predictions take the variances as known,
 *   and predictions take the errors of crossed groupings as independent.
 * - Memory grows linearly with the rows, and with the square of the number of effects that crossing links.
 *
 * @throws CausalError `too-few-rows` for one group or one row per group, `not-identified` for variances that the data
 * cannot tell apart, and `not-converged` under separation or if the search does not settle.
 * @example
 * ```ts
 * fitMixed(students, "math ~ 1 + (1 | school)").icc; // the share of the variance that lies between schools
 * ```
 * @see Bates, Mächler, Bolker and Walker (2015), Journal of Statistical Software 67(1).
 */
export function fitMixed(data: Data, formula: string, given: MixedOptions = {}): MixedModel {
  const options = parseOptions("fitMixed", given, {
    family: optional(oneOf("gaussian", "binomial", "poisson"), "gaussian"),
    method: optional(oneOf("reml", "ml")),
    joint: optional(aNameList(), []),
    student: optional(either("a column name, or true", aText(), oneOf(true))),
    missing: optional(oneOf("error", "drop")),
    ...progressFields(),
  });
  const { family, method = family === "gaussian" ? "reml" : "ml" } = options;
  const isRestricted = method === "reml";
  if (isRestricted && family !== "gaussian")
    throw new CausalError(
      "invalid-option",
      `REML is for linear models. With family ${quote(family)}, leave out method.`,
    );
  const posed = poseMixed(data, parseModelFormula(formula), options);
  checkIdentified(posed, data);
  const solution = estimateMixed(posed, isRestricted, options);

  const { problem, terms, groupings, fixed, students } = posed;
  const { logLikelihood, theta } = solution;
  const rows = problem.outcome.length;
  const { shares, icc, r2 } = divideVariance(posed, solution);
  const random = describeBrackets(posed, solution);
  const parameters = fixed.columns.length + theta.length + Number(family === "gaussian");
  const ids = students === true ? undefined : students;
  const fit: Fit = {
    kind: "mixed",
    version: 1,
    formula,
    outcome: posed.formula.response.name,
    family,
    method,
    ...inferCoefficients(posed, solution, isRestricted, options.joint),
    aliased: fixed.dependencies.map(({ column }) => coefficientName(terms[column])),
    rare: findRareTerms(problem, terms, posed.saved.codings, ids?.codes),
    random,
    groups: groupings.map((grouping, g) => ({
      ...describeGrouping(posed, solution, grouping),
      ...shares[g],
    })),
    residualVariance: family === "gaussian" ? solution.dispersion : null,
    icc,
    r2,
    groupTest: testLikelihoodRatio(logLikelihood - solution.flatLogLikelihood, theta.length, true),
    singular: random.some(({ singular }) => singular),
    rows,
    students: students === true ? rows : (ids?.levels.length ?? null),
    logLikelihood,
    parameters,
    aic: 2 * (parameters - logLikelihood),
    bic: parameters * Math.log(rows) - 2 * logLikelihood,
    moments: [mean(problem.outcome), variance(problem.outcome)],
    equation: {
      ...writeFixedEquation(posed, solution),
      groups: groupings.map((grouping) => writeGroupEquation(posed, solution, grouping)),
    },
  };
  return {
    ...fit,
    findings: wordFindings({ posed, solution, fit }),
    notes: [...posed.notes, ...noteOmissions(fit.aliased, [], false), ...noteCautions(fit, solution)],
  };
}
