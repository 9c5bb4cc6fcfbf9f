// Maximizing the likelihood of a posed model, up to the boundary where a variance is zero.

import { CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";
import { checkFinite } from "../../model/fitted.ts";
import { fitGlm, linearPredictors } from "../../model/glm.ts";
import { logGamma } from "../../numeric/distributions/tails.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import { submatrix } from "../../numeric/linalg/cholesky.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import {
  invertInformation,
  maximizeByScoring,
  type Summit,
  type Surface,
} from "../../numeric/optimize/scoring.ts";
import { addToRows } from "../../numeric/sparse/random-effects.ts";
import { dot, mean, sum, variance } from "../../numeric/summary.ts";
import { coefficientName } from "../regression/frame.ts";
import { combine } from "./basis.ts";
import { laplaceLikelihood } from "./laplace.ts";
import { linearLikelihood } from "./linear.ts";
import type { MixedProblem } from "./problem.ts";
import type { Posterior } from "./projection.ts";

/** In a Laplace fit, the covariance of the coefficients allows for θ being estimated. */
export interface Solution extends Posterior {
  readonly theta: Float64Array;
  readonly thetaCovariance: Float64Array;
  /** In a linear model, those of the coefficients' covariance by each θ. */
  readonly derivatives: readonly Float64Array[];
  readonly logLikelihood: number;
  /** With no random effect. */
  readonly flatLogLikelihood: number;
  /** How many times as much as a Poisson model allows the counts vary. It is 1 unless they clearly do. */
  readonly overdispersion: number;
}

/** lme4's limit for a singular fit, here on columns whose scale cannot matter. */
const LEAST_THETA = 1e-4;
/** A loss of log-likelihood that shows no difference between a tiny variance and none. */
const NEGLIGIBLE_LOSS = 1e-6;
/** Past this ratio to σ, the residuals are rounding error. Past this many log-odds, the groups separate the outcomes. */
const LARGEST_THETA = { gaussian: 1e5, binomial: 10, poisson: 50 };
/** From this work per factorization on, a last step of a thousandth of a standard error is not worth taking. */
const COSTLY_WORK = 5e6;

/** Pearson's statistic per row, at which the errors are a tenth too small. */
const OVERDISPERSED = 1.25;

interface Likelihood {
  readonly surface: Surface<Posterior>;
  readonly start: Float64Array;
  readonly flatLogLikelihood: number;
  /** What the orthonormal columns leave out of the coefficients and of the log-likelihood. */
  readonly base: Float64Array;
  readonly constant: number;
}

const coordinates = ({ fixed }: MixedProblem, values: Float64Array) =>
  Float64Array.from(fixed.columns, (column) => dot(column, values) / values.length);

export function poseLinear(posed: MixedProblem, isRestricted: boolean): Likelihood {
  const { fixed, design, problem, formula } = posed;
  const outcome = problem.offset ? addScaled(problem.outcome.slice(), problem.offset, -1) : problem.outcome;
  const base = coordinates(posed, outcome);
  const residuals = combine([...fixed.columns, outcome], Float64Array.of(...base.map((value) => -value), 1));
  if (dot(residuals, residuals) <= 1e-20 * outcome.length * variance(outcome)) {
    throw new CausalError(
      "dependent-columns",
      `${quote(formula.response.name)} follows exactly from the predictors, so no variance is left to divide. Leave out those that it is computed from.`,
    );
  }
  const constant = isRestricted ? -sum(fixed.loadings.map((row, j) => Math.log(row[j]))) : 0;
  return { ...linearLikelihood(design, fixed.columns, residuals, isRestricted), base, constant };
}

export function poseLaplace(
  posed: MixedProblem,
  family: "binomial" | "poisson",
  progress: ProgressOptions = {},
): Likelihood {
  const { fixed, design, problem, effects } = posed;
  const { columns, outcome, offset } = problem;
  const flat = fitGlm(columns, outcome, {
    ...problem,
    progress,
  });
  checkFinite(flat, posed.formula.response.name, posed.terms.map(coefficientName));
  const theta = design.places.map(({ row, column }) => (row !== column ? 0 : effects[row].term ? 0.3 : 0.7));
  return {
    surface: laplaceLikelihood(design, fixed.columns, { family, outcome, offset }),
    start: Float64Array.of(...theta, ...coordinates(posed, linearPredictors(flat, columns, outcome.length))),
    flatLogLikelihood: flat.logLikelihood,
    base: new Float64Array(fixed.columns.length),
    constant: family === "poisson" ? -sum(outcome.map((count) => logGamma(count + 1))) : 0,
  };
}

/** The entries of θ that are zero but for the end of the search: some on the diagonal, and others below those. */
function findZeros(
  { design: { places } }: MixedProblem,
  { point, information }: Summit<Posterior>,
): Uint8Array {
  const isTiny = (i: number) =>
    Math.abs(point[i]) < LEAST_THETA ||
    (Math.abs(point[i]) < 0.01 && point[i] ** 2 * information[i * (point.length + 1)] < 10 * NEGLIGIBLE_LOSS);
  const diagonalOf = (i: number) =>
    places.findIndex(({ row, column }) => row === column && column === places[i].column);
  return Uint8Array.from(point, (_, i) => Number(i < places.length && isTiny(i) && isTiny(diagonalOf(i))));
}

function measureOverdispersion(
  { design, fixed, problem }: MixedProblem,
  { effects, coefficients }: Posterior,
): number {
  const { outcome, offset } = problem;
  const linear = addToRows(design, effects, combine(fixed.columns, coefficients));
  const rates = (offset ? addScaled(linear, offset, 1) : linear).map(Math.exp);
  const terms = rates.map((rate, row) => (outcome[row] - rate) ** 2 / rate);
  const ratio = mean(terms);
  // Where rates are low the terms are noisy: each has the variance 2 + 1 / rate.
  const noise = Math.sqrt(sum(rates.map((rate) => 2 + 1 / rate))) / rates.length;
  return ratio > Math.max(OVERDISPERSED, 1 + 3 * noise) ? ratio : 1;
}

function refuseUnsettled({ formula, family }: MixedProblem, isRunaway: boolean): never {
  const outcome = quote(formula.response.name);
  throw new CausalError(
    "not-converged",
    isRunaway
      ? `The groups and predictors together predict ${outcome} ${family === "gaussian" ? "exactly" : "almost perfectly"}, so a variance has no finite estimate. Drop a predictor or a random term${family === "binomial" ? ", or use fitRegression with cluster" : ""}.`
      : `The mixed model of ${outcome} did not converge. Use fewer random slopes, and look for extreme values and for predictors that fix the outcome within groups.`,
  );
}

export function estimateMixed(
  posed: MixedProblem,
  isRestricted: boolean,
  progress: ProgressOptions,
): Solution {
  const { family, design } = posed;
  const { surface, start, flatLogLikelihood, base, constant } =
    family === "gaussian" ? poseLinear(posed, isRestricted) : poseLaplace(posed, family, progress);
  const count = design.places.length;
  let [done, largest] = [0, 0];
  // No search knows its length, so the total is what a usual one takes, and grows if need be.
  const usual = 8 + start.length;
  const watched: Surface<Posterior> = {
    ...surface,
    evaluate(point, gradient) {
      reportProgress(progress, "fitting", done, Math.max(usual, ++done));
      largest = Math.max(...point.subarray(0, count).map(Math.abs));
      return surface.evaluate(point, gradient);
    },
  };
  const options = {
    tolerance:
      design.pattern.work > COSTLY_WORK ? 2e-7 : 1e-14 * Math.max(1000, posed.problem.outcome.length),
    maxStep: family === "gaussian" ? Infinity : 2,
  };
  let summit = maximizeByScoring(watched, start, options);
  if (!summit || largest > LARGEST_THETA[family])
    refuseUnsettled(posed, largest > LARGEST_THETA[family] / 10);
  const pinned = findZeros(posed, summit);
  if (pinned.includes(1)) {
    const onBoundary = summit.point.map((value, i) => (pinned[i] ? 0 : value));
    const singular = maximizeByScoring(watched, onBoundary, { ...options, pinned, isNear: true });
    if (singular && singular.logLikelihood > summit.logLikelihood - 10 * NEGLIGIBLE_LOSS) summit = singular;
  }
  reportProgress(progress, "fitting", Math.max(usual, done), Math.max(usual, done));

  const { point, detail } = summit;
  const inverse = invertInformation(summit.information);
  const ofFixed = rowNumbers(base.length).map((j) => count + j);
  return {
    ...detail,
    coefficients: addScaled(base, detail.coefficients, 1),
    covariance: family === "gaussian" ? detail.covariance : submatrix(inverse, point.length, ofFixed),
    theta: point.slice(0, count),
    thetaCovariance: submatrix(inverse, point.length, rowNumbers(count)),
    derivatives: summit.derivatives,
    logLikelihood: summit.logLikelihood + constant,
    flatLogLikelihood: flatLogLikelihood + constant,
    overdispersion: family === "poisson" ? measureOverdispersion(posed, detail) : 1,
  };
}
