// What a fit says of its groups, in sentences that name none.

import { formatInterval, formatNumber, formatPercent, formatSigned } from "../../core/number-format.ts";
import { listWords } from "../../core/wording.ts";
import { termColumn, variablesOf } from "../../model/terms.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { Z_95 } from "../../numeric/distributions/tails.ts";
import { applyMatrix } from "../../numeric/linalg/matrix.ts";
import { dot, mean } from "../../numeric/summary.ts";
import { formatP } from "../../view/document.ts";
import { mayShow } from "../../view/privacy.ts";
import { combine } from "./basis.ts";
import type { Solution } from "./estimate.ts";
import { varies } from "./inference.ts";
import { effectsOf, type MixedProblem } from "./problem.ts";
import type { MixedModel } from "./types.ts";

export type Fit = Omit<MixedModel, "findings" | "notes">;

interface Subject {
  readonly posed: MixedProblem;
  readonly solution: Solution;
  readonly fit: Fit;
}

const isRowLevel = ({ rows, groups }: Fit, g: number) => groups[g].levels.length === rows;

const isStudents = ({ students, groups }: Fit, g: number) =>
  groups[g].levels.length === students && groups[g].students?.every((count) => count === 1) === true;

/** "groups of class in the same school". */
function nameGroups(fit: Fit, g: number): string {
  const outer = fit.equation.groups[g].within.flatMap(({ group }) =>
    group === g ? [] : fit.groups[group].group,
  );
  const noun = isStudents(fit, g) ? "students" : `groups of ${fit.groups[g].group}`;
  return outer.length > 0 && !isRowLevel(fit, g) ? `${noun} in the same ${listWords(outer)}` : noun;
}

const wordRatios = (margin: number) =>
  `${formatInterval([Math.exp(-margin), Math.exp(margin)], 2)} times the usual one`;

function wordShares(fit: Fit): string[] {
  const { outcome, family, equation, icc, r2 } = fit;
  const parts = fit.groups.flatMap((own, g) => {
    if (isRowLevel(fit, g)) return [];
    const interval = own.iccInterval
      ? ` (95% interval ${own.iccInterval.map(formatPercent).join(" to ")})`
      : "";
    return `${formatPercent(own.icc)}${interval} lies between the ${formatNumber(own.levels.length)} ${nameGroups(fit, g)}`;
  });
  const scale = { gaussian: "", binomial: "the tendency behind ", poisson: "the log rate of " }[family];
  const subject = `the variation in ${scale}${outcome}`;
  const rest = fit.groups.some((_, g) => isStudents(fit, g))
    ? "between one student's own rows"
    : `between ${fit.students === fit.rows ? "students" : "rows"} within the groups`;
  const hasPredictors = equation.terms.length > 0;
  const shares = `Of ${hasPredictors ? "what they leave" : subject}, ${parts.join(", ")}, and ${formatPercent(1 - icc)} ${rest}.`;
  return [
    ...(hasPredictors ? [`The predictors explain ${formatPercent(r2)} of ${subject}.`] : []),
    ...(parts.length > 0 ? [shares] : []),
  ];
}

function wordClearGroups(fit: Fit, g: number): string {
  const { students, effects } = fit.groups[g];
  const { estimates, se } = effects[0];
  // Unless the students were declared, each group may be one. Groups may share students, so theirs are not added up.
  const isFew = (part: readonly number[]) =>
    part.length > 0 && !mayShow(part.length) && !part.some((at) => mayShow(students?.[at] ?? 1));
  const [above, below] = [1, -1].map((side) => {
    const isClear = (at: number) => side * estimates[at] > Z_95 * se[at];
    const clear = [...se.keys()].filter(isClear);
    if (clear.length === 0) return "none";
    const isHidden = isFew(clear) || isFew([...se.keys()].filter((at) => !isClear(at)));
    return isHidden ? "some" : formatNumber(clear.length);
  });
  return `The 95% interval lies wholly above the average for ${above} of them, and below it for ${below}.`;
}

/** How far groups lie apart for an average row, in the outcome's own units. */
function wordSpread({ posed, solution, fit }: Subject, g: number): string[] {
  const { source, problem, fixed } = posed;
  const { outcome, family, equation } = fit;
  const { terms, covariance } = equation.groups[g];
  const average = terms.map((term) => (term ? mean(termColumn(term, source)) : 1));
  const margin = Z_95 * Math.sqrt(dot(average, applyMatrix(Float64Array.from(covariance.flat()), average)));
  if (!terms.includes(null) || !(margin > 0)) return [];
  if (isRowLevel(fit, g)) return [`Beyond chance, the rate of 19 rows in 20 is ${wordRatios(margin)}.`];
  if (!fit.groups[g].iccInterval?.[0]) return [`The ${nameGroups(fit, g)} may not differ at all.`];
  const chances = () => {
    const level =
      mean(combine(fixed.columns, solution.coefficients)) + (problem.offset ? mean(problem.offset) : 0);
    return [level - margin, level + margin].map((end) => formatPercent(sigmoid(end))).join(" to ");
  };
  const range =
    family === "gaussian"
      ? `the expected ${outcome} is within ${formatNumber(margin, 2)} of the average`
      : family === "binomial"
        ? `the chance of ${outcome} is ${chances()}`
        : `the rate of ${outcome} is ${wordRatios(margin)}`;
  const spread = `For 19 in 20 ${nameGroups(fit, g)}, ${range}${equation.terms.length > 0 ? ", at average predictors" : ""}.`;
  return [terms.length === 1 ? `${spread} ${wordClearGroups(fit, g)}` : spread];
}

function wordSlopes({ posed, solution, fit }: Subject, g: number): string[] {
  return effectsOf(posed, posed.groupings[g]).flatMap((a, j) => {
    const { term, name } = posed.effects[a];
    if (!term) return [];
    if (!varies(posed, solution, a))
      return `The slope of ${name} may not differ between ${nameGroups(fit, g)}.`;
    const margin = Z_95 * Math.sqrt(fit.equation.groups[g].covariance[j][j]);
    // In an interaction, the coefficient is not the average slope.
    const interacts = fit.equation.terms.some(
      (fixed) =>
        fixed.type === "product" && variablesOf(term).every((one) => variablesOf(fixed).includes(one)),
    );
    const average = fit.coefficients.find((coefficient) => coefficient.term === name)?.estimate;
    const range =
      average === undefined || interacts || fit.rare.includes(name)
        ? `within ${formatNumber(margin, 2)} of what the coefficients give`
        : `${formatSigned(average - margin)} to ${formatSigned(average + margin)}`;
    return `For 19 in 20 ${nameGroups(fit, g)}, the slope of ${name} is ${range}.`;
  });
}

export function wordFindings(subject: Subject): string[] {
  const { fit } = subject;
  const { pValue } = fit.groupTest;
  if (subject.solution.overdispersion > 1)
    return [
      "These counts vary more than the model allows, so do not rely on its groups or intervals: see the notes.",
    ];
  if (pValue >= 0.05)
    return [
      ...wordShares(fit),
      `The groups differ no more than chance could explain (p = ${formatP(pValue)}), which does not show that they are alike.`,
    ];
  const hasMembers = fit.groups.some((_, g) => !isStudents(fit, g) && !isRowLevel(fit, g));
  return [
    ...wordShares(fit),
    ...fit.groups.flatMap((_, g) => [...wordSpread(subject, g), ...wordSlopes(subject, g)]),
    ...(hasMembers
      ? ["A difference between groups also reflects who is in them, so it is not the group's effect."]
      : []),
  ];
}
