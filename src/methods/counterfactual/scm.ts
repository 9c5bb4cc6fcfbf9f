// A structural causal model in its saved form: its types, its checks, and one made from given equations.

import { CausalError } from "../../core/error.ts";
import { compareText, indexOfName, lookUp, recordOf } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import {
  aFlag,
  aNameList,
  aNumber,
  andThen,
  anObject,
  arrayOf,
  dependingOn,
  isRecord,
  keyedBy,
  objectWith,
  oneOf,
  optional,
  optionsWith,
  orNothing,
  parseOptions,
  type SavedForm,
  type Schema,
  satisfying,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import type { Edge, Graph } from "../../graph/graph.ts";
import { readAcyclic } from "../../graph/links.ts";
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
function equationSchemas(): { ofNumber: Schema; ofCategory: Schema } {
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

function isCategoryEquation(equation: unknown): equation is CategoryEquation {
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

/** What a model knows of one variable besides its equation. A fitted model fills in all that applies. */
export interface ScmVariable {
  /** A binary variable is 0 or 1. */
  readonly type: "number" | "binary" | "category";
  readonly levels?: readonly string[];
  /** For a category with no equation, how common each level is. */
  readonly shares?: readonly number[];
  readonly mean?: number;
  readonly sd?: number;
  /** The observed range, which bounds recommendations. */
  readonly range?: readonly [number, number];
  /** Whether it takes only whole numbers, so that recommendations move it in whole steps. */
  readonly whole?: boolean;
  /** For a number with an equation, the standard deviation of its noise. */
  readonly noiseSd?: number;
}

/** A structural causal model. It holds no student's row. */
export interface Scm {
  readonly kind: "scm";
  readonly version: 1;
  readonly graph: Graph;
  readonly variables: Readonly<Record<string, ScmVariable>>;
  /** Of numbers and 0/1 variables. */
  readonly equations: Equations;
  readonly categoryEquations: Readonly<Record<string, CategoryEquation>>;
  /** For each fitted equation, the covariance of its coefficients: slopes, levels, knots, products, each by name. */
  readonly covariances: Readonly<Record<string, readonly (readonly number[])[]>>;
  /** The rows it was fitted to; null if its equations were supplied. */
  readonly rows: number | null;
  readonly notes: readonly Note[];
}

const aVariableType = () => oneOf("number", "binary", "category");

const variableFields = () => ({
  type: aVariableType(),
  levels: orNothing(aNameList()),
  shares: orNothing(arrayOf(aNumber({ atLeast: 0 }))),
  mean: orNothing(aNumber()),
  sd: orNothing(aNumber({ atLeast: 0 })),
  range: orNothing(arrayOf(aNumber(), 2)),
  whole: orNothing(aFlag()),
  noiseSd: orNothing(aNumber({ atLeast: 0 })),
});

/** The covariances are checked with their equations, which give their sizes. */
function anScm(): Schema {
  const { ofNumber, ofCategory } = equationSchemas();
  return objectWith({
    variables: keyedBy(objectWith(variableFields())),
    equations: keyedBy(ofNumber),
    categoryEquations: keyedBy(ofCategory),
    covariances: anObject(),
  });
}

export const SAVED_SCM: SavedForm = { kind: "scm", version: 1, madeBy: "fitScm or createScm", schema: anScm };

function predictorsOf(equation: Equation | CategoryEquation): Predictor[] {
  return isCategoryEquation(equation) ? Object.values(equation.categories) : [equation];
}

/** The graph that the equations imply, for `readAcyclic` to check. `roots` may name variables that no equation mentions. */
export function graphOfEquations(
  equations: Readonly<Record<string, Equation | CategoryEquation>>,
  roots: readonly string[],
): Graph {
  const edges = Object.entries(equations).flatMap(([child, equation]) =>
    predictorsOf(equation)
      .flatMap(termsOf)
      .flatMap(({ term }) => variablesOf(term).map((from): Edge => ({ from, to: child, type: "-->" }))),
  );
  const nodes = [...new Set([...roots, ...edges.map(({ from }) => from), ...Object.keys(equations)])];
  return { nodes, edges, latent: [] };
}

export interface CreateScmInput {
  /** A root needs no equation. */
  readonly equations: Readonly<Record<string, Equation | CategoryEquation>>;
  /**
   * Anything else that is known. Distributions need each root's `mean` and `sd` (or `shares`), and each numeric
   * equation's `noiseSd`. Default: every variable is a number, unless the equations show otherwise.
   */
  readonly variables?: Readonly<Record<string, Partial<ScmVariable>>>;
}

/** The type and levels that a variable's own equation, or its use in others, implies. */
function inferVariable(name: string, equations: CreateScmInput["equations"]): ScmVariable {
  const own = lookUp(equations, name);
  if (own && isCategoryEquation(own))
    return { type: "category", levels: Object.keys(own.categories).sort(compareText) };
  if (own) return { type: own.link ? "binary" : "number" };
  const used = Object.values(equations)
    .flatMap(predictorsOf)
    .flatMap(({ levels }) => Object.keys(lookUp(levels, name) ?? {}));
  return used.length > 0
    ? { type: "category", levels: [...new Set(used)].sort(compareText) }
    : { type: "number" };
}

/** Refuses a term or equation that does not suit its variable's type. */
export function checkTypes({ variables, equations, categoryEquations }: Scm): void {
  const refuse = (name: string, problem: string): never => {
    throw new CausalError("wrong-type", `${quote(name)} ${problem}.`);
  };
  for (const [name, { type, levels, shares }] of Object.entries(variables)) {
    const own = lookUp(equations, name) ?? lookUp(categoryEquations, name);
    if (type === "category" && !levels?.length) refuse(name, "is a category, so it needs levels");
    if (shares && shares.length !== levels?.length) refuse(name, "needs one share per level");
    if (!own) continue;
    if (inferVariable(name, { [name]: own }).type !== type)
      refuse(name, `has type ${quote(type)}, which its equation does not give`);
    if (isCategoryEquation(own)) {
      for (const level of levels ?? [])
        indexOfName(level, Object.keys(own.categories), `predictor of ${quote(name)} for`, "unknown-level");
    }
    for (const { term } of predictorsOf(own).flatMap(termsOf)) {
      for (const parent of variablesOf(term)) {
        const known = lookUp(variables, parent) ?? refuse(parent, "is not among the model's variables");
        if ((known.type === "category") !== (term.type === "level")) {
          refuse(parent, `is used both as a category and as a number, in the equation of ${quote(name)}`);
        }
        if (term.type === "level")
          indexOfName(term.level, known.levels ?? [], `level of ${quote(parent)} named`, "unknown-level");
      }
    }
  }
}

/** Refuses what is said of a variable, but could not apply to it. */
function checkKnown(name: string, { type, levels, range, noiseSd }: ScmVariable, hasEquation: boolean): void {
  const refuse = (problem: string) => {
    throw new CausalError("invalid-option", `${quote(name)} ${problem}.`);
  };
  if (levels && type !== "category") refuse('has levels, which need type: "category"');
  if (range && (type === "category" || range[0] > range[1]))
    refuse("can have a range only as a number, with the smaller end first");
  if (typeof noiseSd === "number" && !(hasEquation && type === "number"))
    refuse("has no numeric equation for noiseSd to apply to. A root takes sd");
}

/**
 * Builds a structural causal model from equations that you supply. They take the forms that `fitScm` lists, and the
 * result is plain JSON.
 *
 * @example
 * ```ts
 * createScm({ equations: { exam: { intercept: 40, coefficients: { practice: 2, prior: 0.3 } } } });
 * ```
 */
export function createScm(input: CreateScmInput): Scm {
  const { ofNumber, ofCategory } = equationSchemas();
  const { equations, variables: given = {} } = parseOptions("createScm", input, {
    equations: keyedBy(dependingOn((equation) => (isCategoryEquation(equation) ? ofCategory : ofNumber))),
    variables: optional(keyedBy(optionsWith({ ...variableFields(), type: optional(aVariableType()) }))),
  });
  const { graph } = readAcyclic(graphOfEquations(equations, Object.keys(given)), "createScm");
  const variables = recordOf(graph.nodes, (name) => {
    const [inferred, known = {}] = [inferVariable(name, equations), lookUp(given, name)];
    const type = known.type ?? (known.levels ? "category" : inferred.type);
    checkKnown(name, { ...known, type }, lookUp(equations, name) !== undefined);
    return { ...inferred, ...known, type };
  });
  const entries = Object.entries(equations);
  const having = (isCategory: boolean) =>
    Object.fromEntries(entries.filter(([, equation]) => isCategoryEquation(equation) === isCategory));
  // The round trip copies the caller's objects, so that later edits to them leave the model alone.
  const scm: Scm = JSON.parse(
    JSON.stringify({
      kind: "scm",
      version: 1,
      graph,
      variables,
      equations: having(false),
      categoryEquations: having(true),
      covariances: {},
      rows: null,
      notes: [],
    }),
  );
  checkTypes(scm);
  return scm;
}
