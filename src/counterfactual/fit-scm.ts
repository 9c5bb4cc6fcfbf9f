import { CausalError } from "../core/error.ts";
import { compareText, recordOf } from "../core/names.ts";
import { checkFlag, checkNames, checkOptions } from "../core/options.ts";
import { quote, quoteAll } from "../core/wording.ts";
import type { Graph } from "../graph/graph.ts";
import { type AcyclicGraph, readAcyclic } from "../graph/links.ts";
import { submatrix } from "../numeric/cholesky.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import { solveLeastSquares } from "../numeric/least-squares.ts";
import { learnCodings } from "../regression/coding.ts";
import { keepComplete } from "../table/missing.ts";
import { isMoments, type Moments, type PackedMoments, readMoments } from "../table/moments.ts";
import type { Data } from "../table/types.ts";
import type { CategoryEquation, Equation } from "./equations.ts";
import {
  addNonlinearTerms,
  checkIndependent,
  type Fitter,
  fitCategoryEquation,
  linearFitOf,
  linearFitter,
  logisticFitter,
  mainTerms,
  savedPredictor,
  type TermFit,
} from "./fit-equation.ts";
import type { Scm, ScmVariable } from "./scm.ts";
import { type Term, type TermSource, variablesOf } from "./terms.ts";
import { levelShares, readVariable } from "./worlds.ts";

export interface FitScmOptions {
  /**
   * The variables whose equations may bend and hold products of parents, where BIC prefers that; `true` for all.
   * Default false: every equation is linear in its parents.
   */
  readonly nonlinear?: boolean | readonly string[];
  /** `"drop"` leaves out incomplete rows. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

/** The data as the fits need it. `moments` covers every variable, with a category as its level's position. */
interface Sample extends TermSource {
  readonly moments: PackedMoments;
  readonly variables: ScmVariable[];
}

function describeColumn(values: Float64Array, levels: readonly string[]): ScmVariable {
  if (levels.length > 0) return { type: "category", levels, shares: levelShares({ levels }, values) };
  let [min, max, whole] = [values[0], values[0], true];
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (value < min) min = value;
    if (value > max) max = value;
    whole &&= Number.isInteger(value);
  }
  return { type: whole && min === 0 && max === 1 ? "binary" : "number", range: [min, max], whole };
}

function readSample(data: Data | Moments, { graph, find }: AcyclicGraph, missing: "error" | "drop"): Sample {
  const names = graph.nodes;
  if (isMoments(data)) {
    const columnOf = (): never => {
      throw new CausalError("unsupported", "Nonlinear equations need rows, not moments.");
    };
    return {
      moments: readMoments(data, { names }),
      variables: names.map(() => ({ type: "number" })),
      columnOf,
      levelsOf: () => [],
    };
  }
  const { table, notes } = keepComplete(data, names, missing);
  const levels = learnCodings(table, names).map((coding) =>
    coding.type === "category" ? coding.levels : [],
  );
  const columns = names.map((name, i) =>
    readVariable(table, { name, type: levels[i].length > 0 ? "category" : "number", levels: levels[i] }),
  );
  return {
    moments: { ...covarianceOf(columns), names, hasMeans: true, notes },
    variables: columns.map((values, i) => describeColumn(values, levels[i])),
    columnOf: (name) => columns[find(name)],
    levelsOf: (name) => levels[find(name)],
  };
}

/** Plain slopes are solved from the moments, so the rows are read once for all such equations. */
function numberFitter(sample: Sample, node: number, find: (name: string) => number): Fitter {
  const { names, rows, means, covariance } = sample.moments;
  return (terms: readonly Term[]) => {
    if (terms.some(({ type }) => type !== "slope"))
      return linearFitter(sample, sample.columnOf(names[node]))(terms);
    const indices = [...terms.flatMap(variablesOf).map(find), node];
    const scatter = submatrix(covariance, names.length, indices).map((value) => value * (rows - 1));
    return linearFitOf(
      terms,
      solveLeastSquares(
        scatter,
        Float64Array.from(indices, (index) => means[index]),
        rows,
      ),
    );
  };
}

function readNonlinear(nonlinear: boolean | readonly string[], { graph, find }: AcyclicGraph): Set<number> {
  if (Array.isArray(nonlinear)) return new Set(checkNames("nonlinear", nonlinear).map(find));
  return new Set(checkFlag("nonlinear", nonlinear) ? graph.nodes.keys() : []);
}

function addMoments({ moments, variables }: Sample): ScmVariable[] {
  const { names, means, covariance } = moments;
  return variables.map((variable, i) => {
    const sd = Math.sqrt(covariance[i * names.length + i]);
    if (!(sd > 0))
      throw new CausalError(
        "constant-column",
        `Column ${quote(names[i])} never varies. Leave it out of the graph.`,
      );
    return variable.type === "category" ? variable : { ...variable, mean: means[i], sd };
  });
}

/**
 * Fits each variable of a DAG on its parents: a number by least squares, a 0/1 variable by logistic regression,
 * and a category by a multinomial logit. From moments, every variable is a number.
 */
export function fitScm(data: Data | Moments, dag: Graph, options: FitScmOptions = {}): Scm {
  checkOptions("fitScm", options, ["nonlinear", "missing"]);
  const links = readAcyclic(dag, "fitScm");
  const { graph, parents, find } = links;
  if (graph.latent.length > 0) {
    throw new CausalError(
      "unsupported",
      `fitScm needs every node measured, but the graph hides ${quoteAll(graph.latent)}. Use fitSem or estimateEffect.`,
    );
  }
  const nonlinear = readNonlinear(options.nonlinear ?? false, links);
  const sample = readSample(data, links, options.missing ?? "error");
  const { rows, notes } = sample.moments;
  const variables = addMoments(sample);
  const equations = new Map<string, Equation>();
  const categoryEquations = new Map<string, CategoryEquation>();
  const covariances = new Map<string, number[][]>();

  for (const [node, name] of graph.nodes.entries()) {
    if (parents[node].length === 0) continue;
    const terms = mainTerms(parents[node].map((parent) => graph.nodes[parent]).sort(compareText), sample);
    if (rows < terms.length + 2) {
      throw new CausalError(
        "too-few-rows",
        `The equation of ${quote(name)} needs ${terms.length + 2} rows, got ${rows}.`,
      );
    }
    const fitWith = (fitter: Fitter): TermFit => {
      const linear = fitter(terms);
      if (variables[node].type !== "category") checkIndependent(name, linear);
      return nonlinear.has(node) ? addNonlinearTerms(linear, fitter, sample, rows) : linear;
    };
    const { type, shares } = variables[node];
    if (shares) {
      categoryEquations.set(name, fitCategoryEquation(name, shares, sample, fitWith));
      continue;
    }
    const fitted = fitWith(
      type === "binary" ? logisticFitter(sample, sample.columnOf(name)) : numberFitter(sample, node, find),
    );
    const { predictor, covariance } = savedPredictor(fitted, sample);
    equations.set(name, type === "binary" ? { ...predictor, link: "logit" } : predictor);
    covariances.set(name, covariance);
    if (type === "number") variables[node] = { ...variables[node], noiseSd: Math.sqrt(fitted.dispersion) };
  }
  return {
    kind: "scm",
    version: 1,
    graph,
    variables: recordOf(graph.nodes, (_, node) => variables[node]),
    equations: Object.fromEntries(equations),
    categoryEquations: Object.fromEntries(categoryEquations),
    covariances: Object.fromEntries(covariances),
    rows,
    notes,
  };
}
