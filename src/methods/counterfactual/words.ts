// Structural causal models, and what they say of one student, in words.

import { lookUp } from "../../core/names.ts";
import { formatNumber, formatPercent, formatSigned, withoutResidue } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import { type Description, list, type Page, paragraph, section, table } from "../../view/document.ts";
import { isRareShare, WITHHELD } from "../../view/privacy.ts";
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

/** The levels of a category, or the values of a 0/1 variable, that only a few students have. */
export function rareLevels({ variables, rows }: Scm, name: string): string[] {
  const {
    type,
    mean = 0,
    levels = ["0", "1"],
    shares = type === "binary" ? [1 - mean, mean] : [],
  } = lookUp(variables, name) ?? {};
  return levels.filter((_, at) => shares[at] <= 0.5 && isRareShare(shares[at], rows ?? 0));
}

/** A rare level's coefficient is left out. If it is the baseline, so are its fellows and the intercept. */
function spellPredictor(
  { intercept, coefficients, levels = {}, curves = {}, products = [] }: Predictor,
  rareIn: (name: string) => readonly string[],
): string {
  const isBaseRare = (name: string) =>
    rareIn(name).some((level) => (lookUp(lookUp(levels, name), level) ?? Number(level)) === 0);
  const isRare = (name: string, level = "1") => isBaseRare(name) || rareIn(name).includes(level);
  const term = (weight: number, name: string) =>
    `${weight < 0 ? "-" : "+"} ${formatNumber(Math.abs(weight))} × ${name}`;
  return [
    Object.keys({ ...coefficients, ...levels }).some(isBaseRare) ? "…" : formatNumber(intercept),
    ...Object.entries(coefficients).flatMap(([name, weight]) => (isRare(name) ? [] : term(weight, name))),
    ...Object.entries(levels).flatMap(([name, shifts]) =>
      Object.entries(shifts).flatMap(([level, weight]) =>
        weight === 0 || isRare(name, level) ? [] : term(weight, `[${name} is ${level}]`),
      ),
    ),
    ...Object.keys(curves).map((name) => `+ a curve in ${name}`),
    ...products.flatMap(({ variables, coefficient }) =>
      variables.some((name) => isRare(name)) ? [] : term(coefficient, variables.join(" × ")),
    ),
  ].join(" ");
}

export function describeScm(scm: Scm, page: Page<"graph">): Description {
  const rareIn = (name: string) => (page.individuals ? [] : rareLevels(scm, name));
  const numbers = Object.entries(scm.equations).map(
    ([name, equation]) =>
      `${equation.link ? "log-odds of " : ""}${name} = ${spellPredictor({ ...equation, intercept: withoutResidue(equation.intercept, lookUp(scm.variables, name)?.sd ?? 0) }, rareIn)}`,
  );
  const categories = Object.entries(scm.categoryEquations).flatMap(([name, equation]) =>
    Object.entries(equation.categories).flatMap(([level, predictor]) =>
      rareIn(name).includes(level)
        ? []
        : `score for ${name} being ${level} = ${spellPredictor(predictor, rareIn)}`,
    ),
  );
  return {
    title: "Structural causal model",
    content: [
      paragraph(
        `It has ${counted(scm.graph.nodes.length, "variable")}.`,
        scm.rows === null ? "Its equations were supplied." : `It was fitted to ${counted(scm.rows, "row")}.`,
        scm.graph.nodes.some((name) => rareIn(name).length > 0) && WITHHELD,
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
