// Maximum likelihood: standard errors and tests at the maximum.
import type { Note } from "../core/note.ts";
import { listWords, quote } from "../core/wording.ts";
import { submatrix } from "../numeric/cholesky.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import { sum } from "../numeric/summary.ts";
import { createRefit, maximize } from "./estimate-likelihood.ts";
import type { GroupState } from "./likelihood.ts";
import type { Model } from "./model.ts";
import { likelihoodModifications } from "./modification-likelihood.ts";
import { normalCovariance } from "./normal-covariance.ts";
import { fixPredictors, restoreOrigins } from "./origins.ts";
import type { Problem } from "./problem.ts";
import { compareMoments } from "./residuals.ts";
import { correctForDistribution } from "./robust.ts";
import type { Sample } from "./sample.ts";
import { baselineParts, marginalSample, saturatedLogLikelihood, unseenPairs } from "./saturated.ts";
import type { GroupSolution, Solution } from "./solution.ts";
import { impliedCovariance, setParameters } from "./structure.ts";

function describeGroup(
  { structure, sample, implied, logLikelihood }: GroupState,
  origins: Float64Array,
): GroupSolution {
  const { observed, size, total } = structure;
  const hasMeans = size > observed;
  const covariance = submatrix(
    (hasMeans ? impliedCovariance(structure) : implied).moments,
    total,
    rowNumbers(observed),
  );
  const means = origins.map((origin, i) => origin + (hasMeans ? implied.reach[i * total + observed] : 0));
  const chiSquare = Math.max(0, 2 * (saturatedLogLikelihood(sample) - logLikelihood));
  return { chiSquare, ...compareMoments(sample, { means, covariance }, hasMeans) };
}

function degreesOfFreedom(
  { design }: Model,
  unseen: number,
  freeParameters: number,
): [model: number, baseline: number] {
  const { roles, groups, hasMeans, fixedX } = design;
  const moments = (size: number) => (size * (size + (hasMeans ? 3 : 1))) / 2;
  const [observed, predictors] = [roles.observed.length, roles.predictors.length];
  const available = groups * moments(observed) - unseen;
  return [
    available - (fixedX ? groups * moments(predictors) : 0) - freeParameters,
    available - groups * (moments(predictors) + (observed - predictors) * moments(1)),
  ];
}

function unseenNotes(pairs: readonly [number, number][], names: readonly string[]): Note[] {
  if (pairs.length === 0) return [];
  const listed = listWords(pairs.map(([i, j]) => `${quote(names[i])} with ${quote(names[j])}`));
  return [
    {
      code: "never-observed-together",
      message: `No row has ${listed}, so these covariances add no degrees of freedom.`,
    },
  ];
}

/** The log-likelihood of each independent part of the baseline, summed over groups. */
function partLogLikelihoods(model: Model, samples: readonly Sample[]): number[] {
  const names = model.design.roles.observed;
  return baselineParts(model).map((part) =>
    sum(samples.map((sample) => saturatedLogLikelihood(marginalSample(sample, part, names)))),
  );
}

export function solveLikelihood(problem: Problem): Solution {
  const { model, samples, clusters } = problem;
  const { settings, fixedX, roles } = model.design;
  const maximum = maximize(model, samples);
  const { likelihood, iterations } = maximum;
  const isObserved =
    settings.missing === "ml" ||
    settings.estimator === "mlr" ||
    (clusters !== null && settings.estimator !== "mlm");
  const { covariance: normal, constraints, notes } = normalCovariance(maximum, isObserved);
  const freeParameters = model.count - constraints;
  const groups = likelihood.states.map((state) => describeGroup(state, likelihood.origins));
  const unseen = samples.flatMap(unseenPairs);
  const [df, baselineDf] = degreesOfFreedom(model, unseen.length, freeParameters);
  const chiSquare = sum(groups.map((group) => group.chiSquare));
  const joint = sum(likelihood.states.map((state) => state.logLikelihood));
  const parts = partLogLikelihoods(model, samples);
  const isRobust = settings.estimator !== "ml" || clusters !== null;
  const robust = isRobust ? correctForDistribution(problem, maximum, normal, df, baselineDf) : null;
  const modificationIndices = settings.modificationIndices ? likelihoodModifications(maximum) : null;
  const covariance = robust?.covariance ?? normal;
  const parameters = restoreOrigins(model, likelihood.origins, maximum.parameters, covariance);
  for (const [group, structure] of model.structures.entries()) {
    fixPredictors(structure, samples[group]);
    setParameters(structure, parameters);
  }
  const plainErrors = isObserved ? "observed" : "expected";
  return {
    parameters,
    covariance,
    standardErrors: clusters !== null ? "clustered" : isRobust ? "robust" : plainErrors,
    iterations,
    freeParameters,
    test: { chiSquare, df, correction: robust?.test ?? null },
    baseline: {
      chiSquare: Math.max(0, chiSquare + 2 * (joint - sum(parts))),
      df: baselineDf,
      correction: robust?.baseline ?? null,
    },
    logLikelihood: joint - (fixedX ? parts[parts.length - 1] : 0),
    groups,
    modificationIndices,
    notes: [...notes, ...unseenNotes(unseen, roles.observed)],
    refit: createRefit(maximum),
  };
}
