// Structural causal models, and what they say of one student, in words.

import { lookUp } from "../../core/names.ts";
import { formatNumber, formatPercent, formatSigned, withoutResidue } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import { type Description, list, type Page, paragraph, section, table } from "../../view/document.ts";
import { placeGraph } from "../../view/sections.ts";
import type { CounterfactualDistribution, Distributions } from "./counterfactual.ts";
import type { ScmRow } from "./model.ts";
import type { Recommendation } from "./plans/recommend.ts";
import type { Predictor, Scm } from "./scm.ts";
import type { Shortfall } from "./shortfall.ts";

export type CounterfactualResult = Scm | Recommendation<ScmRow> | CounterfactualDistribution | Shortfall;

export function meansOf({ numbers, categories }: Distributions): Record<string, number> {
  const chances = Object.entries(categories).flatMap(([name, levels]) =>
    Object.entries(levels).map(([level, chance]) => [`chance that ${name} is ${level}`, chance]),
  );
  return Object.fromEntries([...Object.entries(numbers).map(([name, { mean }]) => [name, mean]), ...chances]);
}

/** A shortfall's parts. The outcome's own part is its residual. */
export const namedContributions = ({ outcome, contributions }: Shortfall) =>
  contributions.map(({ variable, amount }) => ({
    label: variable === outcome ? "unexplained" : variable,
    value: amount,
  }));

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

export function describeScm(scm: Scm, page: Page<"graph">): Description {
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
      placeGraph(scm.graph, page),
      section("Equations", list([...numbers, ...categories])),
    ],
  };
}

export function describeRecommendation(result: Recommendation<ScmRow>, page: Page<"changes">): Description {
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
      page.figure("changes"),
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

export function describeDistribution(result: CounterfactualDistribution, page: Page<"changes">): Description {
  const [before, after] = [meansOf(result.before), meansOf(result.after)];
  return {
    title: "What would have happened",
    content: [
      paragraph(`These are means over ${counted(result.draws, "draw")}.`),
      page.figure("changes"),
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

export function describeShortfall(result: Shortfall, page: Page<"contributions">): Description {
  const { outcome, observed, typical } = result;
  return {
    title: `What accounts for one student's ${outcome}`,
    content: [
      paragraph(
        `It is ${formatNumber(observed)}, where ${formatNumber(withoutResidue(typical, observed))} is typical. The amounts below add up to the difference.`,
      ),
      page.figure("contributions"),
      table(namedContributions(result), [
        ["Cause", ({ label }) => label],
        ["Amount", ({ value }) => value],
      ]),
    ],
  };
}
