import { attempt, CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { aNameList, aText, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { labelColumn, makeTable, numberColumn, takeRows } from "../../data/table/build.ts";
import { checkHasRows, refuseValue } from "../../data/table/missing.ts";
import { numbersOf, readLabels, readNumbers, rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { levelOffsets } from "../../model/absorb.ts";
import {
  type Contrast,
  type ContrastError,
  readClusters,
  STANDARD_ERROR_TYPES,
} from "../../model/covariance.ts";
import { checkFinite, type FittedModel, fitModel, residualDegrees } from "../../model/fitted.ts";
import { checkVaries, modelFrame, modelMatrix, termSource } from "../../model/frame.ts";
import { type Family, fitGlm, fittedMeans, type GlmFit } from "../../model/glm.ts";
import { estimateOf } from "../../model/inference.ts";
import type { Term } from "../../model/terms.ts";
import { logGamma } from "../../numeric/distributions/tails.ts";
import { rowsWhere } from "../../numeric/grouping.ts";
import { addScaled, toArrays, unitVector } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import {
  checkErrorType,
  createRegressionErrors,
  type RegressionErrors,
  type RegressionProblem,
} from "./errors.ts";
import { type ModelFormula, parseModelFormula } from "./formula.ts";
import {
  coefficientName,
  evaluatePredictors,
  evaluateVariable,
  expandTerms,
  formulaTermOf,
} from "./frame.ts";
import type { Regression, RegressionEquation, RegressionOptions } from "./types.ts";

/** With fewer rows per absorbed level, logistic slopes are inflated by over a tenth (Greene 2004). */
const FEWEST_LOGISTIC_ROWS_PER_LEVEL = 10;

function readOutcome(
  data: Data,
  { response }: ModelFormula,
  family: Family,
  isWeighted: boolean,
): Float64Array {
  const { column } = evaluateVariable(data, response);
  if ("codes" in column && family === "binomial") {
    throw new CausalError(
      "wrong-type",
      `The outcome ${quote(response.name)} has labels. Say which count as a success, as in oneOf(${response.name}, "...") ~ ...`,
    );
  }
  const values = numbersOf(column, response.name);
  const [isWrong, requirement] =
    family === "poisson"
      ? [(value: number) => value < 0, "counts"]
      : isWeighted
        ? [(value: number) => value < 0 || value > 1, "shares from 0 to 1"]
        : [(value: number) => value * (1 - value) !== 0 && !Number.isNaN(value), "0 or 1"];
  const row = family === "gaussian" ? -1 : values.findIndex(isWrong);
  return row < 0 ? values : refuseValue(response.name, row, values[row], requirement);
}

function readWeights(data: Data, name: string): Float64Array {
  const weights = readNumbers(data, name);
  const row = weights.findIndex((weight) => weight < 0);
  return row < 0 ? weights : refuseValue(name, row, weights[row], "weights of 0 or more");
}

/** The rows in use, as the columns of a fit. */
function poseRegression(data: Data, formula: ModelFormula, options: RegressionOptions & { family: Family }) {
  const { family, absorb = [], weights, cluster, missing } = options;
  checkHasRows(rowCount(data));
  const variables = formula.variables.filter((_, index) =>
    formula.terms.some((term) => term.includes(index)),
  );
  const predictors = evaluatePredictors(data, variables);
  const offsets = formula.offsets.map((offset) => evaluateVariable(data, offset));
  // A column may be both a predictor and the weights or clusters, in another type. No formula name starts with a space.
  const roleName = (name: string) =>
    predictors.table.names.includes(name) || name === formula.response.name ? ` ${name}` : name;
  const others = new Map([
    [formula.response.name, numberColumn(readOutcome(data, formula, family, weights !== undefined))],
    ...offsets.map(({ column, settled }) => [settled.name, column] as const),
    ...[...absorb, ...(cluster === undefined ? [] : [cluster])].map((name) => {
      const { codes, levels } = readLabels(data, name);
      return [roleName(name), labelColumn(codes, levels)] as const;
    }),
  ]);
  const weightsName =
    weights === undefined ? undefined : others.has(roleName(weights)) ? `  ${weights}` : roleName(weights);
  if (weights !== undefined && weightsName) others.set(weightsName, numberColumn(readWeights(data, weights)));
  const all = makeTable(
    [...predictors.table.names, ...others.keys()],
    [...predictors.table.columns, ...others.values()],
  );
  const weighed = weightsName ? readNumbers(all, weightsName) : undefined;
  const { table, codings, notes } = modelFrame(
    weighed?.includes(0)
      ? takeRows(
          all,
          rowsWhere(all.rows, (row) => weighed[row] !== 0),
        )
      : all,
    predictors.table.names,
    { others: [...others.keys()], missing },
  );
  const outcome = readNumbers(table, formula.response.name);
  checkVaries(outcome, formula.response.name);
  const factors = absorb.map((column) => ({ column, ...readLabels(table, roleName(column)) }));
  const terms = expandTerms({ ...formula, intercept: formula.intercept || absorb.length > 0 }, codings);
  const problem: RegressionProblem = {
    family,
    outcome,
    columns: modelMatrix(terms, termSource(table, codings)).columns,
    intercept: formula.intercept || absorb.length > 0,
    weights: weightsName ? readNumbers(table, weightsName) : undefined,
    offset:
      offsets.length > 0
        ? offsets.reduce<Float64Array>(
            (total, { settled }) => addScaled(total, readNumbers(table, settled.name), 1),
            new Float64Array(table.rows),
          )
        : undefined,
    absorb: factors.map(({ codes, levels }) => ({ count: levels.length, unitOfRow: codes })),
    clusters: cluster === undefined ? undefined : readClusters(table, roleName(cluster)),
  };
  const saved = { variables: predictors.settled, offsets: offsets.map(({ settled }) => settled), codings };
  return { problem, terms, factors, saved, notes };
}

function checkRowsPerLevel({ family, absorb, outcome }: RegressionProblem, names: readonly string[]): void {
  const thin = absorb.findIndex(({ count }) => outcome.length < FEWEST_LOGISTIC_ROWS_PER_LEVEL * count);
  if (family !== "binomial" || thin < 0) return;
  throw new CausalError(
    "too-few-rows",
    `${quote(names[thin])} has under ${FEWEST_LOGISTIC_ROWS_PER_LEVEL} rows per level, and absorbing it would inflate logistic slopes. Use family "gaussian", whose slopes are differences in the chance.`,
  );
}

/** x ln y, and 0 where x is 0. */
const timesLog = (x: number, y: number) => (x === 0 ? 0 : x * Math.log(y));

function devianceOf({ family, outcome, weights }: RegressionProblem, means: Float64Array): number {
  let total = 0;
  for (let row = 0; row < outcome.length; row++) {
    const [y, mean] = [outcome[row], means[row]];
    const rest = family === "binomial" ? timesLog(1 - y, (1 - y) / (1 - mean)) : mean - y;
    total +=
      (weights?.[row] ?? 1) * (family === "gaussian" ? rest * rest : 2 * (timesLog(y, y / mean) + rest));
  }
  return total;
}

/** With the constants that R keeps. */
function logLikelihoodOf(
  { family, outcome, weights }: RegressionProblem,
  fit: GlmFit,
  deviance: number,
): number | null {
  const rows = outcome.length;
  if (family === "gaussian") {
    const logWeights = weights?.reduce((total, weight) => total + Math.log(weight), 0) ?? 0;
    return deviance > 0 ? (logWeights - rows * (1 + Math.log((2 * Math.PI * deviance) / rows))) / 2 : null;
  }
  let total = fit.logLikelihood;
  for (let row = 0; row < rows; row++) {
    const weight = weights?.[row] ?? 1;
    const count = family === "poisson" ? outcome[row] : weight * outcome[row];
    if (family === "binomial" && (outcome[row] === 0 || outcome[row] === 1)) continue;
    if (Math.abs(count - Math.round(count)) > 1e-6) return null;
    total +=
      family === "poisson"
        ? -weight * logGamma(count + 1)
        : logGamma(weight + 1) - logGamma(count + 1) - logGamma(weight - count + 1);
  }
  return total;
}

function measureFit(problem: RegressionProblem, { fit, rows, residualDf }: FittedModel<GlmFit>) {
  const isLinear = problem.family === "gaussian";
  const deviance = devianceOf(problem, fittedMeans(fit, problem.columns, rows, problem));
  const flat = { ...problem, absorb: [] };
  const nullDeviance = devianceOf(problem, fittedMeans(fitGlm([], problem.outcome, flat), [], rows, flat));
  const logLikelihood = logLikelihoodOf(problem, fit, deviance);
  const within = fit.absorbed && "totalSquares" in fit ? Number(fit.totalSquares) : 0;
  return {
    logLikelihood,
    aic: logLikelihood === null ? null : 2 * (rows - residualDf + Number(isLinear) - logLikelihood),
    deviance,
    nullDeviance,
    sigma: isLinear ? Math.sqrt(deviance / residualDf) : null,
    r2: isLinear && nullDeviance > 0 ? 1 - deviance / nullDeviance : null,
    r2Within: within > 0 ? 1 - deviance / within : null,
  };
}

interface Quantity {
  readonly term: string;
  /** The term of the formula that it belongs to. */
  readonly of: string;
  readonly estimate: number;
  readonly contrast: Contrast;
}

function testTogether(names: readonly string[], quantities: readonly Quantity[], errors: RegressionErrors) {
  const known = [...new Set(quantities.flatMap(({ term, of }) => [term, of]))];
  for (const name of names) indexOfName(name, known, "coefficient or term");
  const tested = quantities.filter(({ term, of }) => names.includes(term) || names.includes(of));
  const test = errors.testJointly(
    Float64Array.from(tested, ({ estimate }) => estimate),
    tested.map(({ contrast }) => contrast),
  );
  if (test) return test;
  throw new CausalError(
    "too-few-rows",
    `There are too few rows or clusters to test ${counted(tested.length, "coefficient")} together. List fewer under joint.`,
  );
}

/** How each term that was left out follows from the others, by which new rows can be told to lie outside the model. */
function listAliases(
  { columns, intercept, absorb }: RegressionProblem,
  terms: readonly Term[],
  kept: readonly number[],
): RegressionEquation["aliases"] {
  if (absorb.length > 0) return [];
  return terms.flatMap((term, j) => {
    if (kept.includes(j)) return [];
    const fit = fitGlm(
      kept.map((column) => columns[column]),
      columns[j],
      { intercept },
    );
    return [{ term, combination: [...fit.slopes, fit.intercept] }];
  });
}

function noteOmissions(
  aliased: readonly string[],
  withoutErrors: readonly string[],
  isClustered: boolean,
): Note[] {
  const notes: Note[] = [];
  if (aliased.length > 0) {
    const message = `The other terms determine ${quoteAll(aliased)}, which the model leaves out. Their coefficients include its part.`;
    notes.push({ code: "aliased-terms", message });
  }
  if (withoutErrors.length > 0) {
    const message = `There is no standard error for ${quoteAll(withoutErrors)}, since each rests on about one ${isClustered ? "cluster" : "row"}. The estimates are under withoutErrors.`;
    notes.push({ code: "no-standard-error", message });
  }
  return notes;
}

/**
 * Fits a linear, logistic or Poisson regression from a formula in R's notation. Errors are robust by default.
 * The result is plain JSON, which `predictRegression` and `regressionEffect` take.
 *
 * @throws CausalError `not-converged` if a predictor separates the outcomes, so that its slope is infinite.
 * @example
 * fitRegression(students, "exam ~ hours * track + log1p(posts)", { cluster: "school" }).coefficients;
 */
export function fitRegression(data: Data, formula: string, given: RegressionOptions = {}): Regression {
  const options = parseOptions("fitRegression", given, {
    family: optional(oneOf("gaussian", "binomial", "poisson"), "gaussian"),
    absorb: optional(aNameList(), []),
    weights: optional(aText()),
    cluster: optional(aText()),
    se: optional(oneOf(...STANDARD_ERROR_TYPES, "cr1", "cr2")),
    joint: optional(aNameList(), []),
    missing: optional(oneOf("error", "drop")),
  });
  checkErrorType(options.se, options.cluster);
  checkDistinct(options.absorb, "absorb");
  const parsed = parseModelFormula(formula);
  const { problem, terms, factors, saved, notes } = poseRegression(data, parsed, options);
  checkRowsPerLevel(problem, options.absorb);
  const model = fitModel(problem.columns, problem.outcome, problem);
  const { fit, rows, residualDf } = model;
  residualDegrees(rows, rows - residualDf - 1);
  const names = terms.map(coefficientName);
  checkFinite(fit, parsed.response.name, names);

  const kept = [...terms.keys()].filter((j) => fit.dependencies.every(({ column }) => column !== j));
  const slopes = kept.map(
    (j): Quantity => ({
      term: names[j],
      of: formulaTermOf(terms[j]),
      estimate: fit.slopes[j],
      contrast: { bySlopes: unitVector(terms.length, j) },
    }),
  );
  const hasLevel = Number.isFinite(fit.totalWeight);
  const intercept = {
    term: "(Intercept)",
    of: "(Intercept)",
    estimate: fit.intercept,
    contrast: { bySlopes: fit.means.map((center) => -center), byLevel: 1 },
  };
  const quantities = hasLevel ? [intercept, ...slopes] : slopes;
  if (quantities.length === 0) {
    const reason =
      terms.length > 0
        ? `${quoteAll(names)} never varies${fit.absorbed ? " within the absorbed levels" : ""}`
        : "the formula has no term";
    throw new CausalError(
      "not-identified",
      `There is no coefficient to estimate: ${reason}. Add a predictor, or absorb less.`,
    );
  }
  const errors = createRegressionErrors(problem, model, options.se);
  const assess = (contrast: Contrast): ContrastError | undefined => {
    const error = attempt(() => errors.errorOf(contrast, "a coefficient"));
    return error instanceof CausalError ? undefined : error;
  };
  const assessed = quantities.map((quantity) => ({ ...quantity, error: assess(quantity.contrast) }));
  // With no slope left to report, the first one's refusal is the answer.
  if (slopes.length > 0 && assessed.slice(Number(hasLevel)).every(({ error }) => !error))
    errors.errorOf(slopes[0].contrast, quote(slopes[0].term));
  const levelError = hasLevel ? assess({ bySlopes: fit.means.map(() => 0), byLevel: 1 }) : undefined;
  const none = new Float64Array(problem.clusters?.count ?? rows);
  const influences = [...assessed.slice(Number(hasLevel)).map(({ error }) => error), levelError].map(
    (error) => error?.influences ?? none,
  );
  const withoutErrors = assessed.flatMap(({ term, estimate, error }) => (error ? [] : [{ term, estimate }]));
  const aliased = names.filter((_, j) => !kept.includes(j));
  const firsts = levelOffsets(problem.absorb);
  return {
    kind: "regression",
    version: 1,
    formula,
    outcome: parsed.response.name,
    family: options.family,
    se: errors.type,
    coefficients: assessed.flatMap(({ term, estimate, error }) =>
      error ? [{ term, ...estimateOf(estimate, error.se, error.df) }] : [],
    ),
    withoutErrors,
    aliased,
    rows,
    clusters: problem.clusters?.count ?? null,
    dfResidual: residualDf,
    jointTest: options.joint.length > 0 ? testTogether(options.joint, quantities, errors) : null,
    ...measureFit(problem, model),
    equation: {
      ...saved,
      terms: kept.map((j) => terms[j]),
      centers: kept.map((j) => fit.means[j]),
      slopes: kept.map((j) => fit.slopes[j]),
      level: fit.level,
      covariance: toArrays(crossProducts(influences), influences.length, influences.length),
      aliases: listAliases(problem, terms, kept),
      absorbed: factors.map(({ column, levels }, f) => ({
        column,
        levels: [...levels],
        effects: Array.from(fit.absorbed?.effects.subarray(firsts[f], firsts[f + 1]) ?? []),
      })),
    },
    notes: [
      ...notes,
      ...noteOmissions(
        aliased,
        withoutErrors.map(({ term }) => term),
        Boolean(problem.clusters),
      ),
    ],
  };
}
