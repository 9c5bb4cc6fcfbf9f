// Mixed models, in words. Their sentences about the groups come with the result.

import { formatFixed } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
import type { Description, Page } from "../../view/document.ts";
import { facts, formatP, formatScore, list, paragraph, section, table } from "../../view/document.ts";
import { mayShow, WITHHELD } from "../../view/privacy.ts";
import { criteriaOf } from "../../view/sections.ts";
import { describeCoefficients, MODELS } from "../regression/words.ts";
import type { MixedComparison } from "./compare.ts";
import type { MixedModel } from "./types.ts";

export type MixedResult = MixedModel | MixedComparison;

export function describeMixed(
  fit: MixedModel,
  page: Page<"groups" | "shares" | "coefficients">,
): Description {
  const variances = fit.random.flatMap(({ group, terms, covariance }) =>
    terms.map((term, j) => {
      const deviation = (at: number) => Math.sqrt(covariance[at][at]);
      const correlations = covariance[j]
        .slice(0, j)
        .map((value, k) => value / deviation(j) / deviation(k) || 0);
      return { group, term, deviation: deviation(j), correlations };
    }),
  );
  return {
    title: `${MODELS[fit.family]} mixed model`,
    content: mayShow(fit.students ?? fit.rows, page)
      ? [
          paragraph(
            `${fit.formula}, fitted to ${counted(fit.rows, "row")} by ${fit.method.toUpperCase()}${fit.family === "gaussian" ? "" : " (Laplace)"}.`,
          ),
          list(fit.findings, "findings"),
          page.figure("shares"),
          section("Coefficients", describeCoefficients(fit, page)),
          section(
            "Groups",
            table(variances, [
              ["Group", ({ group }) => group],
              ["Term", ({ term }) => term],
              ["Standard deviation", ({ deviation }) => deviation],
              [
                "Correlations",
                ({ correlations }) => correlations.map((value) => formatFixed(value)).join(", ") || null,
              ],
            ]),
            variances.map(
              ({ group, term, deviation }) =>
                deviation > 0 && page.figure("groups", { group, term, individuals: page.individuals }),
            ),
          ),
          section(
            "Fit",
            facts({
              "Residual standard deviation": fit.residualVariance && Math.sqrt(fit.residualVariance),
              ...criteriaOf(fit),
            }),
          ),
        ]
      : paragraph(WITHHELD),
  };
}

export function describeMixedComparison({ models, method, best }: MixedComparison): Description {
  return {
    title: "Comparison of mixed models",
    content: [
      paragraph(
        `By ${method.toUpperCase()}, the lowest AIC is that of ${best}. Each test is against the row above.`,
      ),
      table(models, [
        ["Model", ({ formula }) => formula],
        ["Parameters", ({ parameters }) => parameters],
        ["AIC", ({ aic }) => formatScore(aic)],
        ["BIC", ({ bic }) => formatScore(bic)],
        ["χ²", ({ test }) => test?.statistic],
        ["p", ({ test }) => test && formatP(test.pValue)],
      ]),
    ],
  };
}
