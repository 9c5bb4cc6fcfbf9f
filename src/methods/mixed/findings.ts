// What a fit says of its groups, and what to beware of, in sentences that name no group.

import { type Note, noteIf } from "../../core/note.ts";
import { formatInterval, formatNumber, formatPercent, formatSigned } from "../../core/number-format.ts";
import { listWords, quote, quoteAll } from "../../core/wording.ts";
import { termColumn } from "../../model/terms.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { Z_95 } from "../../numeric/distributions/tails.ts";
import { addScaled, applyMatrix } from "../../numeric/linalg/matrix.ts";
import { addToRows } from "../../numeric/sparse/random-effects.ts";
import { dot, mean, sum } from "../../numeric/summary.ts";
import { formatP } from "../../view/document.ts";
import { countWords } from "../../view/privacy.ts";
import { combine } from "./basis.ts";
import type { Solution } from "./estimate.ts";
import type { MixedProblem } from "./problem.ts";
import type { MixedGroup, MixedModel, RandomTerm } from "./types.ts";

type Fit = Omit<MixedModel, "findings" | "notes">;

/** With fewer groups a variance is hardly known; with fewer than the second, Wald's normal intervals are too narrow. */
const FEWEST_GROUPS = { gaussian: 6, binomial: 20, poisson: 20 };
/** With fewer rows per group, Laplace's approximation understates a logistic model's variance (Joe 2008). */
const FEWEST_LAPLACE_ROWS = 5;
/** Pearson's statistic per row, at which the errors are a tenth too small. */
const OVERDISPERSED = 1.25;

const isRowLevel = ({ rows }: Fit, { levels }: MixedGroup) => levels.length === rows;

function wordShares(fit: Fit): string[] {
  const { outcome, family, equation, icc, r2 } = fit;
  const parts = fit.groups.flatMap((own, g) => {
    if (isRowLevel(fit, own)) return [];
    const outer = equation.groups[g].within.flatMap(({ group }) =>
      group === g ? [] : fit.groups[group].group,
    );
    const interval = own.iccInterval
      ? ` (95% interval ${own.iccInterval.map(formatPercent).join(" to ")})`
      : "";
    const nesting = outer.length > 0 ? ` in the same ${listWords(outer)}` : "";
    return `${formatPercent(own.icc)} lies between the ${formatNumber(own.levels.length)} groups of ${own.group}${nesting}${interval}`;
  });
  const scale = { gaussian: "", binomial: "the tendency to ", poisson: "the log of " }[family];
  const hasPredictors = equation.terms.length > 0;
  const subject = `the variation in ${scale}${outcome}`;
  const rest = fit.students === fit.rows ? "between students within them" : "within them";
  return [
    ...(hasPredictors ? [`The predictors explain ${formatPercent(r2)} of ${subject}.`] : []),
    ...(parts.length > 0
      ? [
          `Of ${hasPredictors ? "what they leave" : subject}, ${parts.join(", ")}, and ${formatPercent(1 - icc)} ${rest}.`,
        ]
      : []),
  ];
}

/** How far groups lie apart for an average row, in the outcome's own units. */
function wordSpread(
  { source, problem, fixed }: MixedProblem,
  solution: Solution,
  fit: Fit,
  g: number,
): string[] {
  const { outcome, family, equation } = fit;
  const { group, levels, effects } = fit.groups[g];
  const { terms, covariance } = equation.groups[g];
  const average = terms.map((term) => (term ? mean(termColumn(term, source)) : 1));
  const margin = Z_95 * Math.sqrt(dot(average, applyMatrix(Float64Array.from(covariance.flat()), average)));
  if (!terms.includes(null) || !(margin > 0)) return [];
  const ends = [-margin, margin];
  if (isRowLevel(fit, fit.groups[g]))
    return [
      `Beyond chance, the rate of a single row is ${wordRatios(ends)} times the usual one in 19 rows of 20.`,
    ];
  const level = () =>
    mean(combine(fixed.columns, solution.coefficients)) + (problem.offset ? mean(problem.offset) : 0);
  const range = {
    gaussian: () => `${outcome} is within ${formatNumber(margin, 2)} of the average`,
    binomial: () =>
      `the chance of ${outcome} is ${ends.map((end) => formatPercent(sigmoid(level() + end))).join(" to ")}`,
    poisson: () => `the rate of ${outcome} is ${wordRatios(ends)} times the usual one`,
  }[family]();
  const { estimates, se } = effects[0];
  const clear = (side: number) => {
    let count = 0;
    for (let at = 0; at < se.length; at++) if (side * estimates[at] > Z_95 * se[at]) count++;
    // The groups may be students.
    return count === 0
      ? "none"
      : fit.students === fit.rows
        ? formatNumber(count)
        : countWords(count, levels.length);
  };
  const counts =
    terms.length === 1 ? ` Clearly above the average: ${clear(1)}; clearly below: ${clear(-1)}.` : "";
  return [
    `In 19 of 20 groups of ${group}, ${range}${equation.terms.length > 0 ? ", at average predictors" : ""}.${counts}`,
  ];
}

const wordRatios = ([low, high]: readonly number[]) => formatInterval([Math.exp(low), Math.exp(high)], 2);

function wordSlopes({ coefficients, rare }: Fit, { group, terms, covariance }: RandomTerm): string[] {
  return terms.flatMap((term, j) => {
    const margin = Z_95 * Math.sqrt(covariance[j][j]);
    if (term === "(Intercept)" || margin === 0 || rare.includes(term)) return [];
    const estimate = coefficients.find((fixed) => fixed.term === term)?.estimate ?? 0;
    return `The slope of ${term} is ${formatSigned(estimate)} on average, and ${formatSigned(estimate - margin)} to ${formatSigned(estimate + margin)} in 19 of 20 groups of ${group}.`;
  });
}

export function wordFindings(posed: MixedProblem, solution: Solution, fit: Fit): string[] {
  const { pValue } = fit.groupTest;
  return [
    ...wordShares(fit),
    ...(pValue < 0.05
      ? [
          ...fit.groups.flatMap((_, g) => wordSpread(posed, solution, fit, g)),
          ...fit.random.flatMap((term) => wordSlopes(fit, term)),
        ]
      : [`Chance alone could give such differences between groups (p = ${formatP(pValue)}).`]),
    ...(pValue < 0.05 && fit.icc > 0
      ? ["A difference between groups also reflects who is in them, so it is no measure of their quality."]
      : []),
  ];
}

function noteSingular({ group, terms, covariance, singular }: RandomTerm): Note[] {
  const zero = terms.filter((_, j) => covariance[j][j] === 0);
  return noteIf(
    singular,
    "singular-fit",
    zero.length > 0
      ? `The fit is singular: the variance of ${quoteAll(zero)} between groups of ${quote(group)} is estimated as 0, and so is each group's effect. The data show no such differences, which does not prove that there are none.`
      : `The fit is singular: between groups of ${quote(group)}, ${quoteAll(terms)} are perfectly correlated. The data cannot tell their variances apart, so do not read that correlation; a model with fewer random slopes may do as well.`,
  );
}

/** Pearson's statistic per row, of a Poisson fit. The groups' effects take a little of it. */
function pearsonRatio({ design, fixed, problem }: MixedProblem, solution: Solution): number {
  const { outcome, offset } = problem;
  const linear = addToRows(design, solution.effects, combine(fixed.columns, solution.coefficients));
  const rates = (offset ? addScaled(linear, offset, 1) : linear).map(Math.exp);
  return sum(rates.map((rate, row) => (outcome[row] - rate) ** 2 / rate)) / outcome.length;
}

export function noteCautions(posed: MixedProblem, solution: Solution, fit: Fit): Note[] {
  const { family, rows } = fit;
  const named = (holds: (groups: number) => boolean) =>
    quoteAll(fit.groups.filter(({ levels }) => holds(levels.length)).map(({ group }) => group));
  const few = named((groups) => groups < FEWEST_GROUPS[family]);
  const thin = named((groups) => family === "binomial" && rows < FEWEST_LAPLACE_ROWS * groups);
  const ratio = family === "poisson" ? pearsonRatio(posed, solution) : 0;
  return [
    ...fit.random.flatMap(noteSingular),
    ...noteIf(
      few !== "",
      "few-clusters",
      `With under ${FEWEST_GROUPS[family]} groups of ${few}, their variance is poorly known, and intervals for what differs only between them may be too narrow.`,
    ),
    ...noteIf(
      thin !== "",
      "few-rows",
      `With under ${FEWEST_LAPLACE_ROWS} rows per group of ${thin}, Laplace's approximation can misjudge their variance, most often as too small.`,
    ),
    ...noteIf(
      ratio > OVERDISPERSED + 3 * Math.sqrt(2 / rows),
      "overdispersion",
      `The counts vary ${formatNumber(ratio, 2)} times as much as a Poisson model allows, so the intervals are too narrow. Add a column that numbers the rows, and a term (1 | row).`,
    ),
  ];
}
