// A saved model, checked and indexed for computing.
import { compareText, lookUp } from "../../core/names.ts";
import { checkRecord } from "../../core/options.ts";
import { aNumber, arrayOf, checkSaved, refuseDamaged } from "../../core/saved.ts";
import { quote } from "../../core/wording.ts";
import { checkGraph, formatEdge } from "../../graph/graph.ts";
import { type AcyclicGraph, reachFrom, readAcyclic } from "../../graph/links.ts";
import type { Predictor } from "./equations.ts";
import { termsOf, type WeightedTerm } from "./equations.ts";
import { checkTypes, graphOfEquations, SAVED_SCM, type Scm, type ScmVariable } from "./scm.ts";

export interface FlatPredictor {
  readonly intercept: number;
  readonly terms: readonly WeightedTerm[];
  /** Per term, a coefficient for each row, where rows are draws from the coefficients' uncertainty. */
  readonly coefficientDraws?: readonly Float64Array[];
}

export interface ModelNode extends ScmVariable {
  readonly name: string;
  /** None for a root, one for a number or a 0/1 variable, and one per level for a category. */
  readonly predictors: readonly FlatPredictor[];
  readonly covariance?: Float64Array;
}

export interface Model extends AcyclicGraph {
  /** In name order, so that no draw depends on the order of the columns. */
  readonly nodes: readonly ModelNode[];
  /** The names in the saved model's order, which results follow. */
  readonly names: readonly string[];
}

const flatten = (predictor: Predictor): FlatPredictor => ({
  intercept: predictor.intercept,
  terms: termsOf(predictor),
});

function openNode(scm: Scm, name: string): ModelNode {
  const variable = scm.variables[name];
  const categories = lookUp(scm.categoryEquations, name)?.categories;
  if (categories)
    return {
      ...variable,
      name,
      predictors: (variable.levels ?? []).map((level) => flatten(categories[level])),
    };
  const equation = lookUp(scm.equations, name);
  const predictors = equation ? [flatten(equation)] : [];
  const covariance = lookUp(scm.covariances, name);
  if (!covariance || !equation) return { ...variable, name, predictors };
  const size = predictors[0].terms.length;
  arrayOf(arrayOf(aNumber, size), size)(covariance, `model.covariances.${name}`);
  return { ...variable, name, predictors, covariance: Float64Array.from(covariance.flat()) };
}

/** Supplied equations need not mention a root that affects nothing, so any other number in a row is one. */
function withIdleRoots(scm: Scm, row: object): Scm {
  const idle = Object.entries(checkRecord("row", row)).filter(([, value]) => Number.isFinite(value));
  const roots = Object.fromEntries(idle.map(([name]) => [name, { type: "number" as const }]));
  return scm.rows === null ? { ...scm, variables: { ...roots, ...scm.variables } } : scm;
}

export function openModel(saved: Scm, caller: string, row: object = {}): Model {
  checkSaved(saved, SAVED_SCM);
  const scm = withIdleRoots(saved, row);
  checkTypes(scm);
  const names = Object.keys(scm.variables);
  const equations = { ...scm.equations, ...scm.categoryEquations };
  const links = readAcyclic(graphOfEquations(equations, [...names].sort(compareText)), caller);
  const stray = links.graph.nodes.find((name) => !Object.hasOwn(scm.variables, name));
  if (stray !== undefined) refuseDamaged(`model.variables lacks ${quote(stray)}`);
  const unexplained = checkGraph(scm.graph, caller).edges.find(
    ({ from, to }) => !links.parents[links.find(to)].includes(links.find(from)),
  );
  if (unexplained) refuseDamaged(`no equation has the edge ${formatEdge(unexplained)} of model.graph`);
  return { ...links, names, nodes: links.graph.nodes.map((name) => openNode(scm, name)) };
}

/** Whether the node's noise can be read off a row: it is a root, or a number with an equation. */
export function hasRecoverableNoise({ type, predictors }: ModelNode): boolean {
  return type === "number" || predictors.length === 0;
}

/** Flags the nodes and all that they affect. */
export function downstreamOf(model: Model, nodes: Iterable<number>): Uint8Array {
  return reachFrom(model.children, nodes);
}

/** Flags the nodes and all that affects them. */
export function upstreamOf(model: Model, nodes: Iterable<number>): Uint8Array {
  return reachFrom(model.parents, nodes);
}
