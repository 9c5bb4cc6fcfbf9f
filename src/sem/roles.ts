import type { Operator, Specification } from "./syntax.ts";

/** The part that each variable plays, which decides the defaults. */
export interface Roles {
  /** Predictors come last. */
  readonly observed: readonly string[];
  readonly latent: readonly string[];
  /** Observed variables that the model says nothing about, and which covary freely (lavaan's `ov.x`). */
  readonly predictors: readonly string[];
  readonly indicators: ReadonlySet<string>;
  /** The variables on the left of `~`. */
  readonly outcomes: ReadonlySet<string>;
  /** The variables on the right of `~`. */
  readonly causes: ReadonlySet<string>;
}

export function assignRoles({ terms, graph }: Specification): Roles {
  const namesOn = (side: "lhs" | "rhs", ...ops: Operator[]) =>
    terms.filter(({ op }) => ops.includes(op)).map((term) => term[side]);
  const latent = new Set(graph?.latent ?? namesOn("lhs", "=~"));
  const indicators = new Set(namesOn("rhs", "=~"));
  const outcomes = new Set(namesOn("lhs", "~"));
  const causes = new Set(namesOn("rhs", "~"));
  const described = new Set([...namesOn("lhs", "~~", "~1", "|", "~*~"), ...namesOn("rhs", "~~")]);
  const names = graph?.observed ?? [...new Set([...indicators, ...outcomes, ...causes, ...described])];
  const observed = names.filter((name) => !latent.has(name));
  const isPredictor = (name: string) =>
    !indicators.has(name) && !outcomes.has(name) && (graph !== undefined || !described.has(name));
  const predictors = observed.filter(isPredictor);
  return {
    observed: [...observed.filter((name) => !isPredictor(name)), ...predictors],
    latent: [...latent],
    predictors,
    indicators,
    outcomes,
    causes,
  };
}
