// A compiled model, the models that it is compared with, and what an estimator returns for it.

import type { Note } from "../../core/note.ts";
import { type Formulas, resolveFormulas } from "./formulas.ts";
import type { GroupSample } from "./sample.ts";
import { createStructure, type Layout, layoutOf, type Structure } from "./structure.ts";
import {
  buildParameterTable,
  type Design,
  dependentVariables,
  type ParameterTable,
} from "./syntax/parameter-table.ts";
import { type Term, termOf } from "./syntax/parse.ts";
import type { SemFit, SemGroup, SemModificationIndex, SemScaledTest } from "./types.ts";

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
  const rowsOf = (index: number) => rows.filter(({ group }) => group === index);
  const structures = Array.from({ length: design.groups }, (_, g) => createStructure(layout, rowsOf(g)));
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
    settings: { ...design.settings, defaults: true, growth: false, groupEqual: [] },
    exceptions: [],
    families: [],
  });
}

/** The independence model that CFI and TLI compare with: only the observed predictors covary. */
export function compileBaseline({ design }: Model): Model {
  const { observed, predictors } = design.roles;
  // Slopes on the predictors stay free for ordered data, whose statistics are conditional on them.
  const outcomes = design.thresholds.size > 0 ? dependentVariables(design.roles) : [];
  const terms = outcomes.flatMap((lhs) => predictors.map((rhs) => termOf(lhs, "~", rhs)));
  return compilePlain(design, observed, predictors, terms);
}

/** The baseline's independent parts: each modeled variable, and last the predictors together. */
export function baselineParts({ design: { roles } }: Model): number[][] {
  const all = roles.observed.map((_, index) => index);
  const modeled = all.length - roles.predictors.length;
  return [...all.slice(0, modeled).map((index) => [index]), all.slice(modeled)];
}

/** One group in which these variables have free means and covariances. */
export function compileSaturated({ design }: Model, names: readonly string[]): Model {
  return compilePlain({ ...design, groups: 1, fixedX: false }, names, names, []);
}

/** `chiSquare / scalingFactor + shift` is the corrected statistic. */
export type Correction = Pick<SemScaledTest, "method" | "scalingFactor" | "shift" | "expectedChiSquare">;

export interface Statistic {
  readonly chiSquare: number;
  readonly df: number;
  readonly correction: Correction | null;
}

export interface GroupSolution extends Pick<SemGroup, "chiSquare" | "implied" | "residuals"> {
  readonly srmr: number;
}

/** What every estimator hands to the code that reports it. The model's structures hold these estimates. */
export interface Solution {
  readonly parameters: Float64Array;
  readonly covariance: Float64Array;
  readonly standardErrors: SemFit["standardErrors"];
  readonly iterations: number;
  readonly freeParameters: number;
  readonly test: Statistic;
  readonly baseline: Statistic;
  readonly logLikelihood: number | null;
  readonly groups: readonly GroupSolution[];
  readonly modificationIndices: readonly SemModificationIndex[] | null;
  readonly notes: readonly Note[];
  /** The estimates for other samples of the same variables, or null if that fit fails. It disturbs the structures. */
  refit(samples: readonly GroupSample[]): Float64Array | null;
}
