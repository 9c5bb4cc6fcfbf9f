// The saved form of structural equations.

import { compareText } from "../../core/names.ts";
import type { Schema } from "../../core/schema.ts";
import {
  aNameList,
  aNumber,
  andThen,
  arrayOf,
  isRecord,
  keyedBy,
  objectWith,
  oneOf,
  optionsWith,
  orNothing,
  satisfying,
} from "../../core/schema.ts";
import { type Term, variablesOf } from "../../model/terms.ts";

/** Straight lines between the points (knot, value). The two end lines run on beyond the knots. */
export interface Curve {
  readonly knots: readonly number[];
  readonly values: readonly number[];
}

/** A coefficient times the product of some variables. Name one twice for its square. */
export interface Product {
  readonly variables: readonly string[];
  readonly coefficient: number;
}

/** The sum of an intercept and any of four kinds of term. */
export interface Predictor {
  readonly intercept: number;
  readonly coefficients: Readonly<Record<string, number>>;
  /** For each categorical parent, what each of its levels adds. */
  readonly levels?: Readonly<Record<string, Readonly<Record<string, number>>>>;
  readonly curves?: Readonly<Record<string, Curve>>;
  readonly products?: readonly Product[];
}

/** A number is its predictor plus noise. With `link: "logit"`, the predictor is the log-odds of a 0/1 variable. */
export interface Equation extends Predictor {
  readonly link?: "logit";
}

/** A category has a predictor per level, and each level's chance is proportional to the exponential of its own. */
export interface CategoryEquation {
  readonly categories: Readonly<Record<string, Predictor>>;
}

export type Equations = Readonly<Record<string, Equation>>;

function aCurve(): Schema {
  const isRising = (knots: unknown) =>
    Array.isArray(knots) && knots.length > 1 && knots.every((knot, i) => i === 0 || knot > knots[i - 1]);
  return andThen<Curve>(objectWith({ knots: arrayOf(aNumber()) }), ({ knots }) =>
    objectWith({
      knots: satisfying("two or more rising numbers", isRising),
      values: arrayOf(aNumber(), knots.length),
    }),
  );
}

/** Both refuse other fields: a misspelled `curves` would silently drop a term. */
export function equationSchemas(): { ofNumber: Schema; ofCategory: Schema } {
  const variables = andThen<string[]>(aNameList(), ({ length }) =>
    satisfying("one or more names", () => length > 0),
  );
  const predictor = {
    intercept: aNumber(),
    coefficients: keyedBy(aNumber()),
    levels: orNothing(keyedBy(keyedBy(aNumber()))),
    curves: orNothing(keyedBy(aCurve())),
    products: orNothing(arrayOf(objectWith({ variables, coefficient: aNumber() }))),
  };
  return {
    ofNumber: optionsWith({ ...predictor, link: orNothing(oneOf("logit")) }),
    ofCategory: optionsWith({ categories: keyedBy(optionsWith(predictor)) }),
  };
}

export function isCategoryEquation(equation: unknown): equation is CategoryEquation {
  return isRecord(equation) && "categories" in equation;
}

export interface WeightedTerm {
  readonly term: Term;
  readonly coefficient: number;
}

export const productOf = (variables: readonly string[]): Term => ({
  type: "product",
  terms: variables.map((variable) => ({ type: "slope", variable })),
});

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
    for (const [at, value] of values.entries()) add({ type: "spline", variable, knots, at }, value);
  }
  for (const { variables, coefficient } of products ?? []) add(productOf(variables), coefficient);
  return terms;
}

/** The inverse of `termsOf`. A knot that has no term gets the value 0. */
export function predictorOf(intercept: number, terms: readonly WeightedTerm[]): Predictor {
  const slopes = new Map<string, number>();
  const levels = new Map<string, Record<string, number>>();
  const curves = new Map<string, { knots: readonly number[]; values: number[] }>();
  const products = [];
  for (const { term, coefficient } of terms) {
    if (term.type === "product") products.push({ variables: variablesOf(term), coefficient });
    else if (term.type === "slope") slopes.set(term.variable, coefficient);
    else if (term.type === "level")
      levels.set(term.variable, { ...levels.get(term.variable), [term.level]: coefficient });
    else if (term.type === "spline") {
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
