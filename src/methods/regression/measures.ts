// How well a regression fits: deviance, likelihood and R².

import { dispersionOf } from "../../model/covariance.ts";
import type { FittedModel } from "../../model/fitted.ts";
import { fitGlm, fittedMeans, type GlmFit } from "../../model/glm.ts";
import { logGamma } from "../../numeric/distributions/tails.ts";
import type { RegressionProblem } from "./errors.ts";

/** x ln y, and 0 where x is 0. */
const timesLog = (x: number, y: number) => (x === 0 ? 0 : x * Math.log(y));

/** Of a logistic or Poisson fit. */
function devianceOf({ family, outcome, weights }: RegressionProblem, means: Float64Array): number {
  let total = 0;
  for (let row = 0; row < outcome.length; row++) {
    const y = outcome[row];
    const mean = means[row];
    const rest = family === "binomial" ? timesLog(1 - y, (1 - y) / (1 - mean)) : mean - y;
    total += 2 * (weights?.[row] ?? 1) * (timesLog(y, y / mean) + rest);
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

export function measureFit(problem: RegressionProblem, model: FittedModel<GlmFit>) {
  const { fit, rows, residualDf } = model;
  const isLinear = problem.family === "gaussian";
  const flat = { ...problem, absorb: [] };
  const nullFit = fitGlm([], problem.outcome, flat);
  const [deviance, nullDeviance] = isLinear
    ? [dispersionOf(model) * residualDf, -2 * nullFit.logLikelihood]
    : [
        devianceOf(problem, fittedMeans(fit, problem.columns, rows, problem)),
        devianceOf(problem, fittedMeans(nullFit, [], rows, flat)),
      ];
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
