// Structural equation models, structural causal models, and what they say of one student.
import { lookUp } from "../core/names.ts";
import { formatNumber, formatPercent, formatSigned, withoutResidue } from "../core/number-format.ts";
import { counted, listWords } from "../core/wording.ts";
import type { CounterfactualDistribution } from "../methods/counterfactual/distribution.ts";
import type { Predictor } from "../methods/counterfactual/equations.ts";
import type { ScmRow } from "../methods/counterfactual/intervention.ts";
import type { Recommendation } from "../methods/counterfactual/plans/recommend.ts";
import type { Scm } from "../methods/counterfactual/scm.ts";
import type { Shortfall } from "../methods/counterfactual/shortfall.ts";
import type { SemComparison } from "../methods/sem/inference/compare.ts";
import type { SemFit } from "../methods/sem/types.ts";
import { fitsDiagram } from "../view/charts/diagram.ts";
import {
  type Description,
  facts,
  figure,
  formatP,
  list,
  paragraph,
  section,
  table,
} from "../view/document.ts";
import { meansOf, plotCounterfactual, plotShortfall } from "./figures/counterfactual.ts";
import { drawnParameters, plotPathDiagram } from "./figures/path-diagram.ts";
import { graphFigure } from "./graphs.ts";
import { summarizeSem } from "./sem-summary.ts";
import { describeFit } from "./study.ts";

export function describeSem(fit: SemFit): Description {
  const isDrawable = fitsDiagram(fit.observed.length + fit.latent.length, drawnParameters(fit).length);
  return {
    title: "Structural equation model",
    content: [
      list(
        [fit.improper && "The solution is improper: see the notes before using these estimates."],
        "cautions",
      ),
      isDrawable &&
        fit.groups.map(({ label }) => figure(() => plotPathDiagram(fit, { group: label ?? undefined }))),
      section("Fit", describeFit(fit)),
      section("Estimates", { type: "verbatim", items: summarizeSem({ ...fit, notes: [] }).split("\n") }),
    ],
  };
}

export function describeSemComparison({
  chiSquare,
  df,
  pValue,
  scalingFactor,
  cfiChange,
  rmseaChange,
}: SemComparison): Description {
  return {
    title: "Comparison of two nested models",
    content: [
      paragraph(
        `The restricted model fits ${pValue < 0.05 ? "" : "no "}worse than chance explains, at the 5% level.`,
      ),
      facts({
        "Difference in chi-square": chiSquare,
        "Degrees of freedom": df,
        p: formatP(pValue),
        "Scaling factor": scalingFactor,
        "Change in CFI": cfiChange,
        "Change in RMSEA": rmseaChange,
      }),
    ],
  };
}

function spellPredictor({
  intercept,
  coefficients,
  levels = {},
  curves = {},
  products = [],
}: Predictor): string {
  const term = (weight: number, name: string) =>
    `${weight < 0 ? "-" : "+"} ${formatNumber(Math.abs(weight))} × ${name}`;
  return [
    formatNumber(intercept),
    ...Object.entries(coefficients).map(([name, weight]) => term(weight, name)),
    ...Object.entries(levels).flatMap(([name, shifts]) =>
      Object.entries(shifts).flatMap(([level, weight]) =>
        weight === 0 ? [] : term(weight, `[${name} is ${level}]`),
      ),
    ),
    ...Object.keys(curves).map((name) => `+ a curve in ${name}`),
    ...products.map(({ variables, coefficient }) => term(coefficient, variables.join(" × "))),
  ].join(" ");
}

export function describeScm(scm: Scm): Description {
  const numbers = Object.entries(scm.equations).map(
    ([name, equation]) =>
      `${equation.link ? "log-odds of " : ""}${name} = ${spellPredictor({ ...equation, intercept: withoutResidue(equation.intercept, lookUp(scm.variables, name)?.sd ?? 0) })}`,
  );
  const categories = Object.entries(scm.categoryEquations).flatMap(([name, equation]) =>
    Object.entries(equation.categories).map(
      ([level, predictor]) => `score for ${name} being ${level} = ${spellPredictor(predictor)}`,
    ),
  );
  return {
    title: "Structural causal model",
    content: [
      paragraph(
        `It has ${counted(scm.graph.nodes.length, "variable")}.`,
        scm.rows === null ? "Its equations were supplied." : `It was fitted to ${counted(scm.rows, "row")}.`,
      ),
      graphFigure(scm),
      section("Equations", list([...numbers, ...categories])),
    ],
  };
}

export function describeRecommendation(result: Recommendation<ScmRow>): Description {
  const { outcome, goal, reason, before, after, changes, alternatives, upstream } = result;
  const spell = (plan: Pick<Recommendation, "changes">) =>
    listWords(
      Object.entries(plan.changes).map(([name, change]) => `${name} ${formatSigned(change, 3)}`),
      20,
    ) || "no change";
  return {
    title: `How to reach ${formatNumber(goal, 6)} in ${outcome}`,
    content: [
      list([reason], result.feasible ? "findings" : "cautions"),
      figure(() => plotCounterfactual(result)),
      table(Object.keys(after), [
        ["Variable", (name) => name],
        ["Actual", (name) => lookUp(before, name)],
        ["Action", (name) => lookUp(changes, name)],
        ["Under the plan", (name) => lookUp(after, name)],
      ]),
      section(
        "Plans",
        table(
          [result, ...alternatives],
          [
            ["Changes", spell],
            ["Cost", ({ cost }) => cost],
            ["Chance of reaching the goal", ({ probability }) => formatPercent(probability)],
          ],
        ),
      ),
      list(
        upstream.map(
          ({ cause, actions }) =>
            `${cause} cannot be changed itself, but it responds to ${listWords(actions)}.`,
        ),
      ),
    ],
  };
}

export function describeDistribution(result: CounterfactualDistribution): Description {
  const [before, after] = [meansOf(result.before), meansOf(result.after)];
  return {
    title: "What would have happened",
    content: [
      paragraph(`These are means over ${counted(result.draws, "draw")}.`),
      figure(() => plotCounterfactual(result)),
      table(Object.keys(after), [
        ["Variable", (name) => name],
        ["Before", (name) => lookUp(before, name)],
        ["After", (name) => lookUp(after, name)],
        ["Change", (name) => lookUp(result.changes, name)?.mean],
        ["95% of changes", (name) => lookUp(result.changes, name)?.interval],
      ]),
    ],
  };
}

export function describeShortfall(result: Shortfall): Description {
  const { outcome, observed, typical, contributions } = result;
  return {
    title: `What accounts for one student's ${outcome}`,
    content: [
      paragraph(
        `It is ${formatNumber(observed)}, where ${formatNumber(withoutResidue(typical, observed))} is typical. The amounts below add up to the difference.`,
      ),
      figure(() => plotShortfall(result)),
      table(contributions, [
        ["Cause", ({ variable }) => (variable === outcome ? "unexplained" : variable)],
        ["Amount", ({ amount }) => amount],
      ]),
    ],
  };
}
