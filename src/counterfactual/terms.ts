// A predictor as a flat list of terms and coefficients: the form that is fitted, evaluated and perturbed.
import { compareText } from "../core/names.ts";
import { clamp, countBelow } from "../numeric/summary.ts";
import type { Predictor } from "./equations.ts";

export type Term =
  | { readonly type: "slope"; readonly variable: string }
  | { readonly type: "level"; readonly variable: string; readonly level: string }
  /** The curve that is 1 at knot `at` and 0 at the others. */
  | {
      readonly type: "knot";
      readonly variable: string;
      readonly knots: readonly number[];
      readonly at: number;
    }
  | { readonly type: "product"; readonly variables: readonly string[] };

export interface WeightedTerm {
  readonly term: Term;
  readonly coefficient: number;
}

/** Gives a variable's column. For a category it holds positions among `levelsOf(name)`. */
export interface TermSource {
  columnOf(name: string): Float64Array;
  levelsOf(name: string): readonly string[];
}

export function variablesOf(term: Term): readonly string[] {
  return term.type === "product" ? term.variables : [term.variable];
}

function byName<T>(record: Readonly<Record<string, T>> | undefined): [string, T][] {
  return Object.entries(record ?? {}).sort(([a], [b]) => compareText(a, b));
}

/** The terms in the order that a saved covariance matrix follows: slopes, levels, knots, products, each by name. */
export function termsOf({ coefficients, levels, curves, products }: Predictor): WeightedTerm[] {
  const terms: WeightedTerm[] = [];
  const add = (term: Term, coefficient: number) => terms.push({ term, coefficient });
  for (const [variable, slope] of byName(coefficients)) add({ type: "slope", variable }, slope);
  for (const [variable, effects] of byName(levels)) {
    for (const [level, effect] of byName(effects)) add({ type: "level", variable, level }, effect);
  }
  for (const [variable, { knots, values }] of byName(curves)) {
    for (const [at, value] of values.entries()) add({ type: "knot", variable, knots, at }, value);
  }
  for (const { variables, coefficient } of products ?? []) add({ type: "product", variables }, coefficient);
  return terms;
}

/** The inverse of `termsOf`. A knot that has no term gets the value 0. */
export function predictorOf(intercept: number, terms: readonly WeightedTerm[]): Predictor {
  const slopes = new Map<string, number>();
  const levels = new Map<string, Record<string, number>>();
  const curves = new Map<string, { knots: readonly number[]; values: number[] }>();
  const products = [];
  for (const { term, coefficient } of terms) {
    if (term.type === "product") products.push({ variables: term.variables, coefficient });
    else if (term.type === "slope") slopes.set(term.variable, coefficient);
    else if (term.type === "level")
      levels.set(term.variable, { ...levels.get(term.variable), [term.level]: coefficient });
    else {
      const curve = curves.get(term.variable) ?? { knots: term.knots, values: term.knots.map(() => 0) };
      curve.values[term.at] = coefficient;
      curves.set(term.variable, curve);
    }
  }
  return {
    intercept,
    coefficients: Object.fromEntries(slopes),
    ...(levels.size > 0 && { levels: Object.fromEntries(levels) }),
    ...(curves.size > 0 && { curves: Object.fromEntries(curves) }),
    ...(products.length > 0 && { products }),
  };
}

function knotWeight(value: number, knots: readonly number[], at: number): number {
  const right = clamp(countBelow(knots, value), 1, knots.length - 1);
  if (at !== right && at !== right - 1) return 0;
  const share = (value - knots[right - 1]) / (knots[right] - knots[right - 1]);
  return at === right ? share : 1 - share;
}

/** The term's value in every row. For a slope this is the variable's own column: never write to it. */
export function termColumn(term: Term, source: TermSource): Float64Array {
  if (term.type === "product") {
    const [first, ...others] = term.variables.map((name) => source.columnOf(name));
    return others.reduce((product, factor) => product.map((value, row) => value * factor[row]), first);
  }
  const values = source.columnOf(term.variable);
  if (term.type === "slope") return values;
  if (term.type === "knot") return values.map((value) => knotWeight(value, term.knots, term.at));
  const code = source.levelsOf(term.variable).indexOf(term.level);
  return values.map((value) => (value === code ? 1 : 0));
}
