import type { Design } from "./defaults.ts";
import { type Formulas, resolveFormulas } from "./formulas.ts";
import { buildParameterTable, type ParameterTable } from "./parameter-table.ts";
import { createStructure, type Layout, layoutOf, type Structure } from "./structure.ts";
import type { Term } from "./syntax.ts";

/** A model with its names resolved, ready for any estimator. */
export interface Model extends ParameterTable {
  readonly design: Design;
  readonly layout: Layout;
  readonly formulas: Formulas;
  /** One per group. */
  readonly structures: readonly Structure[];
}

export function compileModel(design: Design): Model {
  const { rows, count } = buildParameterTable(design);
  const layout = layoutOf(design.roles.observed, design.roles.latent, design.hasMeans);
  const structures = Array.from({ length: design.groups }, (_, index) =>
    createStructure(
      layout,
      rows.filter(({ group }) => group === index),
    ),
  );
  return { design, rows, count, layout, formulas: resolveFormulas(design.specification, rows), structures };
}

/** A model with no latent variables and none of the user's constraints. */
function compilePlain(
  design: Design,
  observed: readonly string[],
  predictors: readonly string[],
  terms: Term[],
): Model {
  const none = new Set<string>();
  return compileModel({
    ...design,
    specification: { terms, definitions: [], equalities: [], graph: { observed, latent: [] } },
    roles: { observed, predictors, latent: [], indicators: none, outcomes: none, causes: none },
    settings: { ...design.settings, growth: false, groupEqual: [], groupPartial: [] },
    families: [],
  });
}

/** The independence model that CFI and TLI compare with: only the observed predictors covary. */
export function compileBaseline({ design }: Model): Model {
  const { observed, predictors } = design.roles;
  // Slopes on the predictors stay free for ordered data, whose statistics are conditional on them.
  const outcomes = design.thresholds.size > 0 ? observed.slice(0, observed.length - predictors.length) : [];
  const terms = outcomes.flatMap((lhs) =>
    predictors.map((rhs): Term => ({ lhs, op: "~", rhs, modifiers: {}, line: 0 })),
  );
  return compilePlain(design, observed, predictors, terms);
}

/** One group in which these variables have free means and covariances. */
export function compileSaturated({ design }: Model, names: readonly string[]): Model {
  return compilePlain({ ...design, groups: 1, fixedX: false }, names, names, []);
}
