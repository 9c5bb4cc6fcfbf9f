// Fits the structural equations of a DAG, with nonlinear terms where they are asked for and BIC prefers them.

import { CausalError } from "../../core/error.ts";
import { compareText, recordOf } from "../../core/names.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { aFlag, aNameList, either, optional, parseOptions } from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import { isMoments, type Moments, type PackedMoments, readMoments } from "../../data/moments.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { missingField } from "../../data/table/missing.ts";
import type { Data } from "../../data/table/types.ts";
import type { Graph } from "../../graph/graph.ts";
import { type AcyclicGraph, readAcyclic } from "../../graph/links.ts";
import { checkIndependent, residualDegrees } from "../../model/fitted.ts";
import { modelFrame, modelMatrix, refuseConstant, termSource } from "../../model/frame.ts";
import { fitGlm } from "../../model/glm.ts";
import { indicatorOf, mainTerms, type Term, type TermSource, variablesOf } from "../../model/terms.ts";
import { covarianceOf } from "../../numeric/covariance.ts";
import { type CenteredFit, type LeastSquaresFit, solveLeastSquares } from "../../numeric/least-squares.ts";
import { submatrix } from "../../numeric/linalg/cholesky.ts";
import { extent, quantileOfSorted } from "../../numeric/summary.ts";
import { levelShares, readVariable } from "./model.ts";
import {
  type CategoryEquation,
  type Equation,
  type Predictor,
  predictorOf,
  productOf,
  type Scm,
  type ScmVariable,
  termsOf,
} from "./scm.ts";

interface TermFit {
  readonly terms: readonly Term[];
  readonly fit: CenteredFit;
  /** -2 x the log-likelihood, up to a constant. */
  readonly deviance: number;
  /** What multiplies `fit.inverse` to give the coefficients' covariance. */
  readonly dispersion: number;
}

type Fitter = (terms: readonly Term[]) => TermFit;

function linearFitOf(terms: readonly Term[], fit: LeastSquaresFit): TermFit {
  const rows = fit.totalWeight;
  // The floor keeps a perfect fit's rounding error from choosing terms.
  const deviance = rows * Math.log(Math.max(fit.residualSquares, 1e-12 * fit.totalSquares));
  return { terms, fit, deviance, dispersion: fit.residualSquares / (rows - terms.length - 1) };
}

function logisticFitter(source: TermSource, outcome: Float64Array, weights?: Float64Array): Fitter {
  return (terms) => {
    const { columns } = modelMatrix(terms, source);
    const fit = fitGlm(columns, outcome, { family: "binomial", weights, shrinkIfSeparated: true });
    return { terms, fit, deviance: -2 * fit.logLikelihood, dispersion: 1 };
  };
}

/** Curves of 2, 4, 8 and 16 pieces, with knots at quantiles. The first knot has no term: the intercept is its value. */
function curvesFor(variable: string, values: Float64Array): Term[][] {
  const sorted = values.slice().sort();
  return [2, 4, 8, 16]
    .map((pieces) => [
      ...new Set(Array.from({ length: pieces + 1 }, (_, i) => quantileOfSorted(sorted, i / pieces))),
    ])
    .filter((knots) => knots.length > 2)
    .map((knots) => knots.slice(1).map((_, i): Term => ({ type: "spline", variable, knots, at: i + 1 })));
}

/** Replaces a slope by a spline, or adds the product of two parents, for as long as that lowers BIC. */
function addNonlinearTerms(start: TermFit, fitter: Fitter, source: TermSource, rows: number): TermFit {
  const numbers = start.terms.flatMap((term) => (term.type === "slope" ? [term.variable] : []));
  const curves = numbers.flatMap((variable) => curvesFor(variable, source.numbersOf(variable)));
  const products = numbers.flatMap((a, i) => numbers.slice(0, i).map((b) => productOf([b, a])));
  const bic = ({ deviance, terms }: TermFit) => deviance + terms.length * Math.log(rows);
  for (let best = start; ; ) {
    const { terms } = best;
    const besides = ([first]: Term[]) =>
      terms.filter((term) => term.type === "product" || term.variable !== variablesOf(first)[0]);
    const moves = [
      ...curves.map((curve) => [...besides(curve), ...curve]),
      ...products.filter((product) => !terms.includes(product)).map((product) => [...terms, product]),
    ];
    const fits = moves.filter((move) => 5 * move.length < rows).map(fitter);
    const next = fits.reduce(
      (a, b) => (b.fit.dependencies.length === 0 && bic(b) < bic(a) - 1e-6 ? b : a),
      best,
    );
    if (next === best) return best;
    best = next;
  }
}

const termKey = (term: Term) => JSON.stringify(term);

/** The fit in its saved form. Each baseline level is listed with an effect of 0, and no variance. */
function savedPredictor(
  { terms, fit, dispersion }: TermFit,
  source: TermSource,
): { predictor: Predictor; covariance: number[][] } {
  const baselines = terms.flatMap((term) =>
    term.type === "level"
      ? [{ term: { ...term, level: source.levelsOf(term.variable)[0] }, coefficient: 0 }]
      : [],
  );
  const fitted = terms.map((term, i) => ({ term, coefficient: fit.slopes[i] }));
  const predictor = predictorOf(fit.intercept, [...baselines, ...fitted]);
  const keys = terms.map(termKey);
  const positions = termsOf(predictor).map(({ term }) => keys.indexOf(termKey(term)));
  const covariance = positions.map((i) =>
    positions.map((j) => (i < 0 || j < 0 ? 0 : dispersion * fit.inverse[i * terms.length + j])),
  );
  return { predictor, covariance };
}

/**
 * A multinomial logit as one logistic fit per level against the commonest one.
 * @see Begg and Gray (1984), "Calculation of polychotomous logistic regression parameters using individualized regressions".
 */
function fitCategoryEquation(
  name: string,
  shares: readonly number[],
  source: TermSource,
  fitWith: (fitter: Fitter) => TermFit,
): CategoryEquation {
  const codes = source.numbersOf(name);
  const reference = shares.indexOf(Math.max(...shares));
  const categories = recordOf(source.levelsOf(name), (_, level): Predictor => {
    if (level === reference) return { intercept: 0, coefficients: {} };
    const weights = codes.map((code) => (code === level || code === reference ? 1 : 0));
    return savedPredictor(fitWith(logisticFitter(source, indicatorOf(codes, level), weights)), source)
      .predictor;
  });
  return { categories };
}

export interface FitScmOptions extends ProgressOptions {
  /**
   * The variables whose equations may hold splines and products of parents, where BIC prefers that; `true` for all.
   * Default false: every equation is linear in its parents.
   */
  readonly nonlinear?: boolean | readonly string[];
  /** `"drop"` leaves out incomplete rows. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

/** The data as the fits need it. `moments` covers every variable, with a category as its level's position. */
interface FitData extends TermSource {
  readonly moments: PackedMoments;
  readonly variables: ScmVariable[];
}

function describeColumn(values: Float64Array, levels: readonly string[]): ScmVariable {
  if (levels.length > 0) return { type: "category", levels, shares: levelShares({ levels }, values) };
  const [min, max] = extent(values);
  const whole = values.every(Number.isInteger);
  return { type: whole && min === 0 && max === 1 ? "binary" : "number", range: [min, max], whole };
}

function readFitData(
  data: Data | Moments,
  { graph, find }: AcyclicGraph,
  missing: "error" | "drop",
): FitData {
  const names = graph.nodes;
  if (isMoments(data)) {
    const numbersOf = (): never => {
      throw new CausalError("unsupported", "Nonlinear equations need rows, not moments.");
    };
    const moments = readMoments(data, { names });
    const variables = names.map((): ScmVariable => ({ type: "number" }));
    return { moments, variables, numbersOf, codesOf: numbersOf, levelsOf: () => [] };
  }
  const { table, codings, notes } = modelFrame(data, names, { missing });
  checkNotCopied(data, table.columns);
  const columns = codings.map((coding) => readVariable(table, coding));
  const { levelsOf } = termSource(table, codings);
  const numbersOf = (name: string) => columns[find(name)];
  const moments = { ...covarianceOf(columns), names, hasMeans: true, notes };
  const variables = columns.map((values, i) => describeColumn(values, levelsOf(names[i])));
  return { moments, variables, numbersOf, codesOf: numbersOf, levelsOf };
}

/** Plain slopes are solved from the moments, so the rows are read once for all such equations. */
function numberFitter(sample: FitData, node: number, find: (name: string) => number): Fitter {
  const { names, rows, means, covariance } = sample.moments;
  return (terms: readonly Term[]) => {
    if (terms.some(({ type }) => type !== "slope"))
      return linearFitOf(terms, fitGlm(modelMatrix(terms, sample).columns, sample.numbersOf(names[node])));
    const indices = [...terms.flatMap(variablesOf).map(find), node];
    const scatter = submatrix(covariance, names.length, indices).map((value) => value * (rows - 1));
    const centers = Float64Array.from(indices, (index) => means[index]);
    return linearFitOf(terms, solveLeastSquares(scatter, centers, rows));
  };
}

function addMoments({ moments, variables }: FitData): ScmVariable[] {
  const { names, means, covariance } = moments;
  return variables.map((variable, i) => {
    const sd = Math.sqrt(covariance[i * names.length + i]);
    if (!(sd > 0)) refuseConstant(names[i]);
    return variable.type === "category" ? variable : { ...variable, mean: means[i], sd };
  });
}

/**
 * Fits a structural causal model, for counterfactuals and recommendations: an equation for each variable of a DAG, on
 * its parents. The result is plain JSON. From moments, every variable is a number.
 *
 * @remarks
 * | Variable | Equation | Fitted by |
 * |---|---|---|
 * | Number | `intercept` plus `coefficients`, `levels` (of categorical parents), `curves` (straight lines between knots) and `products`, plus noise | Least squares. With `nonlinear`, BIC adds curves and products |
 * | 0/1 | The same with `link: "logit"` | Logistic regression, with a weak ridge where a parent predicts it perfectly |
 * | Category | `{ categories: { level: equation } }`, a multinomial logit with Gumbel noise | One logistic regression per level against the commonest |
 *
 * @example
 * ```ts
 * const scm = fitScm(students, createGraph({ edges: ["prior --> practice", "prior --> exam", "practice --> exam"] }));
 * ```
 */
export function fitScm(data: Data | Moments, dag: Graph, options: FitScmOptions = {}): Scm {
  const { nonlinear, missing } = parseOptions("fitScm", options, {
    nonlinear: optional(either("true, false or an array of names", aFlag(), aNameList()), false),
    ...missingField(),
    ...progressFields(),
  });
  const links = readAcyclic(dag, "fitScm");
  const { graph, parents, find } = links;
  if (graph.latent.length > 0) {
    throw new CausalError(
      "unsupported",
      `fitScm needs every node measured, but the graph hides ${quoteAll(graph.latent)}. Use fitSem or estimateEffect.`,
    );
  }
  const nonlinearNodes = new Set((nonlinear === true ? graph.nodes : nonlinear || []).map(find));
  const roots =
    typeof nonlinear === "boolean" ? [] : nonlinear.filter((name) => parents[find(name)].length === 0);
  if (roots.length > 0) {
    const message = `nonlinear names ${quoteAll(roots)}, with no parents and so no equation. Name the effect, not its cause.`;
    throw new CausalError("invalid-option", message);
  }
  reportProgress(options, "reading", 0, 1);
  const sample = readFitData(data, links, missing);
  const { rows, notes } = sample.moments;
  const variables = addMoments(sample);
  const equations = new Map<string, Equation>();
  const categoryEquations = new Map<string, CategoryEquation>();
  const covariances = new Map<string, number[][]>();

  for (const [node, name] of graph.nodes.entries()) {
    if (parents[node].length === 0) continue;
    const causes = parents[node].map((parent) => graph.nodes[parent]).sort(compareText);
    const terms = causes.flatMap((cause) => mainTerms(cause, sample));
    residualDegrees(rows, terms.length);
    const fitWith = (silent: Fitter): TermFit => {
      const fitter: Fitter = (tried) => {
        reportProgress(options, "equations", node, graph.nodes.length);
        return silent(tried);
      };
      const linear = fitter(terms);
      if (variables[node].type !== "category")
        checkIndependent(linear.fit.dependencies, terms.flatMap(variablesOf));
      return nonlinearNodes.has(node) ? addNonlinearTerms(linear, fitter, sample, rows) : linear;
    };
    const { type, shares } = variables[node];
    if (shares) {
      categoryEquations.set(name, fitCategoryEquation(name, shares, sample, fitWith));
      continue;
    }
    const fitted = fitWith(
      type === "binary" ? logisticFitter(sample, sample.numbersOf(name)) : numberFitter(sample, node, find),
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
