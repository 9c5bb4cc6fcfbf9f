// Regressions, in words.

import { formatCount, formatInterval, formatNumber, formatSigned } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import type { Content, Description, Page } from "../../view/document.ts";
import { facts, formatP, formatScore, MOST_ENTRIES, paragraph, section, table } from "../../view/document.ts";
import { type Audience, WITHHELD } from "../../view/privacy.ts";
import { ESTIMATE_COLUMNS } from "../../view/sections.ts";
import { coefficientName } from "./frame.ts";
import type { RegressionEffect } from "./predict.ts";
import type { Regression } from "./types.ts";

export type RegressionResult = Regression | RegressionEffect;

/** What a mixed model shares with a regression. */
export type WithCoefficients = Pick<
  Regression,
  "family" | "outcome" | "coefficients" | "rare" | "jointTest" | "equation"
> &
  Partial<Pick<Regression, "withoutErrors">>;

export const MODELS = { gaussian: "Linear", binomial: "Logistic", poisson: "Poisson" } as const;

export const SCALES = {
  gaussian: "the units of",
  binomial: "log-odds of",
  poisson: "logs of the rate of",
} as const;

function nameErrors({ se, clusters }: Regression): string {
  if (se === "classical") return "classical";
  return `${clusters === null ? "robust" : `clustered in ${formatCount(clusters)} groups`} (${se.toUpperCase()})`;
}

function nameBaselines({ equation: { codings, terms } }: WithCoefficients): string[] {
  const names = terms.map(coefficientName);
  const baselines = codings.flatMap((coding) =>
    coding.type === "category" &&
    coding.levels[0] !== "FALSE" &&
    !names.includes(coding.name + coding.levels[0])
      ? [`${coding.levels[0]} for ${coding.name}`]
      : [],
  );
  return baselines.length > 0 ? [`The baseline is ${listWords(baselines)}.`] : [];
}

/** The fit without the coefficients that rest on a few students. */
export function withoutRare(fit: WithCoefficients, audience?: Audience): Required<WithCoefficients> {
  const isShown = ({ term }: { term: string }) => audience?.individuals || !fit.rare?.includes(term);
  return {
    ...fit,
    coefficients: fit.coefficients.filter(isShown),
    withoutErrors: fit.withoutErrors?.filter(isShown) ?? [],
  };
}

/** `errors` completes the sentence about their units. */
export function describeCoefficients(
  whole: WithCoefficients,
  page: Page<"coefficients">,
  errors = "",
): Content {
  const fit = withoutRare(whole, page);
  const { jointTest: joint } = fit;
  return [
    paragraph(
      `Coefficients are in ${SCALES[fit.family]} ${fit.outcome}${errors}.`,
      ...nameBaselines(fit),
      !page.individuals && fit.rare?.length > 0 && WITHHELD,
    ),
    table(
      fit.coefficients,
      [["Term", ({ term }) => term], ...ESTIMATE_COLUMNS, ["Standard error", ({ se }) => se]],
      MOST_ENTRIES,
    ),
    fit.withoutErrors.length > 0 &&
      table(
        fit.withoutErrors,
        [
          ["Term without a standard error", ({ term }) => term],
          ["Estimate", ({ estimate }) => estimate],
        ],
        MOST_ENTRIES,
      ),
    withoutRare(whole).coefficients.length > 0 && page.figure("coefficients"),
    joint &&
      paragraph(
        `The joint test gives F(${joint.df1}, ${joint.df2 === null ? "∞" : formatNumber(joint.df2)}) = ${formatNumber(joint.statistic)}, with a p-value of ${formatP(joint.pValue)}.`,
      ),
  ];
}

export function describeRegression(fit: Regression, page: Page<"coefficients">): Description {
  const absorbed = fit.equation.absorbed.map(({ column }) => column);
  return {
    title: `${MODELS[fit.family]} regression`,
    content: [
      paragraph(
        `${fit.formula}, fitted to ${counted(fit.rows, "row")}${absorbed.length > 0 ? ` within ${listWords(absorbed)}` : ""}${fit.weights ? `, weighted by ${fit.weights}` : ""}.`,
      ),
      describeCoefficients(fit, page, `, and their standard errors are ${nameErrors(fit)}`),
      section(
        "Fit",
        facts({
          "R²": fit.r2,
          "R² within": fit.r2Within,
          "Residual standard deviation": fit.sigma,
          "Log-likelihood": formatScore(fit.logLikelihood),
          AIC: formatScore(fit.aic),
        }),
      ),
    ],
  };
}

export function comparisonWords({ variable, from, to, change }: RegressionEffect): string {
  return change === null
    ? `${variable} at ${to} instead of ${from}`
    : `${variable} ${change < 0 ? "lower" : "higher"} by ${Math.abs(change)}`;
}

export function describeRegressionEffect(effect: RegressionEffect, page: Page<"effect">): Description {
  const { outcome, estimate, interval, means, rows } = effect;
  return {
    title: `The difference that ${effect.variable} makes`,
    content: [
      paragraph(
        `With ${comparisonWords(effect)}, the model predicts that ${outcome} averages ${formatNumber(means.to)} instead of ${formatNumber(means.from)} over ${counted(rows, "row")}:`,
        `a difference of ${formatSigned(estimate, 3)} (95% interval ${formatInterval(interval)}).`,
        "It is an effect only if the model adjusts for every common cause.",
      ),
      page.figure("effect"),
    ],
  };
}
