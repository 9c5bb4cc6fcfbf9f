// A saved model, checked and indexed for computing, and the way of rows into its columns and back.

import { CausalError } from "../../core/error.ts";
import { compareText, lookUp, recordOf } from "../../core/names.ts";
import {
  aNumber,
  anObject,
  arrayOf,
  checkSaved,
  checkSavedPart,
  checkValue,
  refuseDamaged,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { labelColumn, makeTable, numberColumn } from "../../data/table/build.ts";
import { checkHasRows, findMissing, refuseMissing } from "../../data/table/missing.ts";
import { hasColumn, readNumbers, rowCount } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { checkGraph, formatEdge } from "../../graph/graph.ts";
import { type AcyclicGraph, reachFrom, readAcyclic } from "../../graph/links.ts";
import { codeLevels } from "../../model/frame.ts";
import { mean } from "../../numeric/summary.ts";
import {
  checkTypes,
  graphOfEquations,
  type Predictor,
  SAVED_SCM,
  type Scm,
  type ScmVariable,
  termsOf,
  type WeightedTerm,
} from "./scm.ts";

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

/** A column per node. A category is held as the position of its level. */
export type NodeColumns = readonly Float64Array[];

const flatten = (predictor: Predictor): FlatPredictor => ({
  intercept: predictor.intercept,
  terms: termsOf(predictor),
});

function openNode(scm: Scm, name: string): ModelNode {
  const variable = scm.variables[name];
  const categories = lookUp(scm.categoryEquations, name)?.categories;
  if (categories) {
    const predictors = (variable.levels ?? []).map((level) => flatten(categories[level]));
    return { ...variable, name, predictors };
  }
  const equation = lookUp(scm.equations, name);
  const predictors = equation ? [flatten(equation)] : [];
  const covariance = lookUp(scm.covariances, name);
  if (covariance === undefined || !equation) return { ...variable, name, predictors };
  const size = predictors[0].terms.length;
  // The schema only words the fault: running it on every cell would be a tenth of a plan's time.
  const isRow = (row: unknown) => Array.isArray(row) && row.length === size && row.every(Number.isFinite);
  if (!Array.isArray(covariance) || covariance.length !== size || !covariance.every(isRow))
    checkSavedPart(`model.covariances.${name}`, covariance, arrayOf(arrayOf(aNumber(), size), size));
  const cells = new Float64Array(size * size);
  for (let row = 0; row < size; row++) cells.set(covariance[row], row * size);
  return { ...variable, name, predictors, covariance: cells };
}

const checkRow = (row: object) => checkValue("row", row, anObject()) as ScmRow;

/** Supplied equations need not mention a root that affects nothing, so any other number in a row is one. */
function withIdleRoots(scm: Scm, row: object): Scm {
  if (scm.rows !== null) return scm;
  const idle = Object.entries(checkRow(row)).filter(([, value]) => Number.isFinite(value));
  const roots = Object.fromEntries(idle.map(([name]) => [name, { type: "number" as const }]));
  return { ...scm, variables: { ...roots, ...scm.variables } };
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

/** The index of a variable that has a mean. `role` completes "... so it cannot be". */
export function findNumeric(model: Model, name: string, role: string): number {
  const node = model.find(name);
  if (model.nodes[node].type !== "category") return node;
  throw new CausalError(
    "wrong-type",
    `${quote(name)} is a category, so it cannot be ${role}. Use a number or a 0/1 variable, or compare its levels with set in counterfactual.`,
  );
}

/** Flags the nodes and all that they affect. */
export function downstreamOf(model: Model, nodes: Iterable<number>): Uint8Array {
  return reachFrom(model.children, nodes);
}

/** Flags the nodes and all that affects them. */
export function upstreamOf(model: Model, nodes: Iterable<number>): Uint8Array {
  return reachFrom(model.parents, nodes);
}

/** One student. A fitted model ignores fields that it does not have. */
export type ScmRow = Readonly<Record<string, unknown>>;

/** A value per variable: numbers, and the levels of any categories that the row has. */
export type ScmValues<Row extends ScmRow> = Record<string, number | Extract<Row[keyof Row], string>> & {
  -readonly [Name in keyof Row]-?: number | Extract<Row[Name], string>;
};

/** One variable's column, with NaN where it is missing. */
export function readVariable(
  data: Data,
  { name, type, levels = [] }: Pick<ModelNode, "name" | "type" | "levels">,
): Float64Array {
  if (type === "category")
    return Float64Array.from(codeLevels(data, name, levels), (code) => (code < 0 ? Number.NaN : code));
  const values = readNumbers(data, name);
  const row =
    type === "binary" ? values.findIndex((value) => value * (1 - value) !== 0 && !Number.isNaN(value)) : -1;
  if (row >= 0)
    throw new CausalError("invalid-value", `${quote(name)} is 0 or 1, so it cannot be ${values[row]}.`);
  return values;
}

/** Complete rows. */
export function readRows(model: Model, data: Data): NodeColumns {
  checkHasRows(rowCount(data));
  return model.nodes.map((node) => {
    const values = readVariable(data, node);
    const row = findMissing(numberColumn(values));
    if (row >= 0)
      refuseMissing(node.name, row, "use counterfactualDistribution, which allows for unknown values");
    return values;
  });
}

/** One complete row, as a value per node. */
export function readStudent(model: Model, row: ScmRow): Float64Array {
  return Float64Array.from(readRows(model, [checkRow(row)]), (values) => values[0]);
}

/** One row, with NaN for each value that is absent or missing. */
export function readPartialStudent(model: Model, row: ScmRow): Float64Array {
  const data = [checkRow(row)];
  return Float64Array.from(model.nodes, (node) =>
    hasColumn(data, node.name) ? readVariable(data, node)[0] : Number.NaN,
  );
}

/** The share of each level among draws of a category. */
export function levelShares(node: Pick<ModelNode, "levels">, draws: Float64Array): number[] {
  const shares = (node.levels ?? []).map(() => 0);
  for (const level of draws) shares[level]++;
  return shares.map((count) => count / draws.length);
}

/** One value for a node's draws: their mean, or a category's likeliest level. */
export function centerOf(node: ModelNode, draws: Float64Array): number {
  if (node.type !== "category") return mean(draws);
  const shares = levelShares(node, draws);
  return shares.indexOf(Math.max(...shares));
}

export function nameValues<Row extends ScmRow>(model: Model, values: ArrayLike<number>): ScmValues<Row> {
  return recordOf(model.names, (name) => {
    const index = model.find(name);
    return model.nodes[index].levels?.[values[index]] ?? values[index];
  }) as ScmValues<Row>;
}

export function tableOf(model: Model, columns: NodeColumns): Table {
  const named = model.names.map(model.find).map((index) => {
    const { levels } = model.nodes[index];
    return levels ? labelColumn(Int32Array.from(columns[index]), levels) : numberColumn(columns[index]);
  });
  return makeTable(model.names, named);
}
