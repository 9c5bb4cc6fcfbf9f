// The saved form of structural equations.

import { CausalError } from "../../core/error.ts";
import { compareText } from "../../core/names.ts";
import { isRecord } from "../../core/options.ts";
import {
  aNumber,
  arrayOf,
  aText,
  keyedBy,
  objectWith,
  oneOf,
  optional,
  type Shape,
  shapeOf,
} from "../../core/saved.ts";
import { clamp, countBelow } from "../../numeric/summary.ts";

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

const aCurve: Shape = (value, path) => {
  const isRising = (knots: unknown) =>
    Array.isArray(knots) && knots.length > 1 && knots.every((knot, i) => i === 0 || knot > knots[i - 1]);
  objectWith({ knots: arrayOf(aNumber) })(value, path);
  const { knots } = value as Curve;
  objectWith({
    knots: shapeOf("two or more rising numbers", isRising),
    values: arrayOf(aNumber, knots.length),
  })(value, path);
};

/** Unlike most shapes, it refuses other fields: a misspelled `curves` would silently drop a term. */
function exactly(fields: Readonly<Record<string, Shape>>): Shape {
  return (value, path) => {
    objectWith(fields)(value, path);
    for (const key of Object.keys(value as object)) oneOf(...Object.keys(fields))(key, `a field of ${path}`);
  };
}

function predictorFields(): Record<string, Shape> {
  return {
    intercept: aNumber,
    coefficients: keyedBy(aNumber),
    levels: optional(keyedBy(keyedBy(aNumber))),
    curves: optional(keyedBy(aCurve)),
    products: optional(arrayOf(objectWith({ variables: arrayOf(aText), coefficient: aNumber }))),
  };
}

export const anEquation: Shape = /* @__PURE__ */ exactly({
  ...predictorFields(),
  link: optional(oneOf("logit")),
});

export const aCategoryEquation: Shape = /* @__PURE__ */ exactly({
  categories: keyedBy(exactly(predictorFields())),
});

export function isCategoryEquation(equation: Equation | CategoryEquation): equation is CategoryEquation {
  return isRecord(equation) && "categories" in equation;
}

/** Checks what a user typed with the shape of its saved form, but words the fault as one of the input. */
export function checkTyped(shape: Shape, value: unknown, path: string): void {
  try {
    shape(value, path);
  } catch (error) {
    if (!(error instanceof CausalError)) throw error;
    throw new CausalError("invalid-option", `${/damaged: (.*)\. Save/s.exec(error.message)?.[1]}.`);
  }
}

// A predictor as a flat list of terms and coefficients: the form that is fitted, evaluated and perturbed.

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
