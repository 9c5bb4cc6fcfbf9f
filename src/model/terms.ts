// The terms of a model, as plain JSON. Each makes one column of the model matrix.

import { andThen, arrayOf, aText, objectWith, oneOf, type Schema } from "../core/schema.ts";
import { clamp, countBelow } from "../numeric/summary.ts";

export type Transform =
  /** (x - center)². */
  | { readonly name: "square"; readonly center: number }
  /** ln(1 + (x - origin) / unit), and 0 below the origin. */
  | { readonly name: "log"; readonly origin: number; readonly unit: number }
  /** How far x lies above the knot. */
  | { readonly name: "hinge"; readonly knot: number }
  /** 1 where x is missing. */
  | { readonly name: "missing" };

export type Term =
  | { readonly type: "slope"; readonly variable: string }
  | { readonly type: "level"; readonly variable: string; readonly level: string }
  | { readonly type: "transform"; readonly variable: string; readonly transform: Transform }
  /** The linear spline that is 1 at knot `at` and 0 at the others. Its end pieces go on beyond the knots. */
  | {
      readonly type: "spline";
      readonly variable: string;
      readonly knots: readonly number[];
      readonly at: number;
    }
  | { readonly type: "product"; readonly terms: readonly Term[] };

/** Where terms find their variables. */
export interface TermSource {
  /** NaN where a cell is missing. Never write to it. */
  numbersOf(variable: string): Float64Array;
  /** Each row's position among `levelsOf(variable)`; negative or NaN where a cell is missing. */
  codesOf(variable: string): ArrayLike<number>;
  /** Empty for a number. */
  levelsOf(variable: string): readonly string[];
}

/** A saved slope, level, or product of those. */
export function aTerm(): Schema {
  const simple = objectWith({ type: oneOf("slope", "level"), variable: aText() });
  return andThen<Term>(objectWith({ type: oneOf("slope", "level", "product") }), ({ type }) =>
    type === "product" ? objectWith({ terms: arrayOf(simple) }) : simple,
  );
}

export const variablesOf = (term: Term): string[] =>
  term.type === "product" ? term.terms.flatMap(variablesOf) : [term.variable];

/** A slope for a number. For a category, a term for each level but the first or, with `everyLevel`, for all. */
export function mainTerms(
  variable: string,
  source: Pick<TermSource, "levelsOf">,
  everyLevel = false,
): Term[] {
  const levels = source.levelsOf(variable);
  if (levels.length === 0) return [{ type: "slope", variable }];
  return levels.slice(everyLevel ? 0 : 1).map((level) => ({ type: "level", variable, level }));
}

/** 1 in the rows that have the code, 0 in those that have another, and NaN in those that have none. */
export function indicatorOf(codes: ArrayLike<number>, code: number): Float64Array {
  const indicator = new Float64Array(codes.length);
  for (let row = 0; row < codes.length; row++)
    indicator[row] = codes[row] === code ? 1 : codes[row] >= 0 ? 0 : Number.NaN;
  return indicator;
}

/** An indicator for each of the codes 1 to `count - 1`. */
export function dummyColumns(codes: ArrayLike<number>, count: number): Float64Array[] {
  const dummies = Array.from({ length: Math.max(0, count - 1) }, () => new Float64Array(codes.length));
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row];
    if (code > 0 && code < count) dummies[code - 1][row] = 1;
    else if (!(code >= 0)) for (const dummy of dummies) dummy[row] = Number.NaN;
  }
  return dummies;
}

function transformValue(transform: Transform, value: number): number {
  switch (transform.name) {
    case "square":
      return (value - transform.center) ** 2;
    case "log":
      return Math.log1p(Math.max(0, value - transform.origin) / transform.unit);
    case "hinge":
      return Math.max(0, value - transform.knot);
    case "missing":
      return Number(Number.isNaN(value));
  }
}

export const transformColumn = (values: Float64Array, transform: Transform): Float64Array =>
  values.map((value) => transformValue(transform, value));

function splineValue(value: number, knots: readonly number[], at: number): number {
  const right = clamp(countBelow(knots, value), 1, knots.length - 1);
  if (at !== right && at !== right - 1) return 0;
  const share = (value - knots[right - 1]) / (knots[right] - knots[right - 1]);
  return at === right ? share : 1 - share;
}

/** The term's value in every row. For a slope this is the variable's own column: never write to it. */
export function termColumn(term: Term, source: TermSource): Float64Array {
  switch (term.type) {
    case "slope":
      return source.numbersOf(term.variable);
    case "level":
      return indicatorOf(source.codesOf(term.variable), source.levelsOf(term.variable).indexOf(term.level));
    case "transform":
      return transformColumn(source.numbersOf(term.variable), term.transform);
    case "spline":
      return source.numbersOf(term.variable).map((value) => splineValue(value, term.knots, term.at));
    case "product":
      return term.terms
        .map((factor) => termColumn(factor, source))
        .reduce((product, factor) => product.map((value, row) => value * factor[row]));
  }
}

/** A label such as `hours`, `track=B` or `hours:track=B`. Labels need not be distinct. */
export function termLabel(term: Term): string {
  if (term.type === "product") return term.terms.map(termLabel).join(":");
  return term.type === "level" ? `${term.variable}=${term.level}` : term.variable;
}
