// The saved form of structural equations.
import { CausalError } from "../core/error.ts";
import { isRecord } from "../core/options.ts";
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
} from "../core/saved.ts";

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
