import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { quote } from "../core/wording.ts";
import { type Coding, codedNames } from "../regression/coding.ts";
import { refuseConstant } from "./sample.ts";
import type { Specification, Term } from "./syntax.ts";
import { refuseFeature } from "./syntax-tokens.ts";

type Category = Extract<Coding, { type: "category" }>;

export const categoriesOf = (codings: readonly Coding[]): Category[] =>
  codings.filter((coding) => coding.type === "category");

/** A graph may give a category parents, but model text that does so most likely means an ordered variable. */
function checkUse({ name, levels }: Category, { terms, graph }: Specification): void {
  if (levels.length < 2) refuseConstant(name, null);
  for (const { lhs, op, rhs, modifiers, line } of terms) {
    if (op === "=~" ? rhs === name : op !== "~~" && lhs === name && !graph) {
      const remedy = "Code it as numbers, and list it in ordered if they are ranks.";
      throw new CausalError(
        "wrong-type",
        `Column ${quote(name)} holds labels, so it can only be a predictor. ${remedy}`,
      );
    }
    const isShared = modifiers.labels || modifiers.fixed?.some((value) => value);
    if (levels.length > 2 && isShared && (lhs === name || rhs === name)) {
      refuseFeature(line, `one label or value for the ${levels.length - 1} dummies of ${quote(name)}`);
    }
  }
}

/** Puts each categorical column's dummies in its place. */
export function expandCategories(specification: Specification, codings: readonly Coding[]): Specification {
  const categories = categoriesOf(codings);
  if (categories.length === 0) return specification;
  for (const category of categories) checkUse(category, specification);
  checkDistinct(codings.flatMap(codedNames), "the columns and their dummies");
  const dummies = new Map(categories.map((category) => [category.name, codedNames(category)]));
  const expand = (name: string) => dummies.get(name) ?? [name];
  const expandTerm = (term: Term) =>
    expand(term.lhs).flatMap((lhs) =>
      (term.lhs === term.rhs ? [lhs] : expand(term.rhs)).map((rhs) => ({ ...term, lhs, rhs })),
    );
  const { terms, graph } = specification;
  return {
    ...specification,
    terms: terms.flatMap(expandTerm),
    graph: graph && { ...graph, observed: graph.observed.flatMap(expand) },
  };
}

export function categoryNotes(codings: readonly Coding[], outcomes: ReadonlySet<string>): Note[] {
  return categoriesOf(codings).map(({ name, levels }) => {
    const asOutcome = outcomes.has(name) ? " As an outcome, each is a linear probability model." : "";
    const message = `${quote(name)} enters as 0/1 dummies that compare each level with ${quote(levels[0])}.${asOutcome}`;
    return { code: "dummy-coded", message };
  });
}
