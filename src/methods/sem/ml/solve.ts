// Maximum likelihood: standard errors and tests at the maximum.

import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { listWords, quote } from "../../../core/wording.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { submatrix } from "../../../numeric/linalg/cholesky.ts";
import { addScaled } from "../../../numeric/linalg/matrix.ts";
import { sum } from "../../../numeric/summary.ts";
import { formulaGradients } from "../formulas.ts";
import { compareMoments } from "../inference/goodness-of-fit.ts";
import { createMetric, identifiedMetric, invertMetric, type Metric, nameParameters } from "../metric.ts";
import type { GroupSolution, Model, Solution } from "../model.ts";
import { fixPredictors, restoreOrigins } from "../origins.ts";
import type { Problem } from "../problem.ts";
import type { Sample } from "../sample.ts";
import { impliedCovariance, setParameters } from "../structure.ts";
import { blockCovariance, createRefit, type Maximum, maximize } from "./estimate.ts";
import {
  baselineParts,
  type GroupState,
  marginalSample,
  observedInformation,
  saturatedLogLikelihood,
  unseenPairs,
} from "./likelihood.ts";
import { likelihoodModifications } from "./modification.ts";
import { correctForDistribution } from "./robust.ts";

// The covariance of maximum-likelihood estimates if the rows are independent and normal.

interface NormalCovariance {
  readonly covariance: Float64Array;
  /** The number of equality constraints that bind. */
  readonly constraints: number;
  readonly notes: readonly Note[];
}

/** Gaps that leave less than this share of a parameter's information leave only rounding. */
const LEAST_SHARE = 1e-6;

function fromMetric(metric: Metric, rows: number): NormalCovariance {
  return {
    covariance: invertMetric(metric).map((value) => value / rows),
    constraints: metric.duals.length,
    notes: [],
  };
}

function fromExpected({ likelihood, parameters, blocks }: Maximum): NormalCovariance {
  if (blocks) return { covariance: blockCovariance(blocks, likelihood), constraints: 0, notes: [] };
  return fromMetric(
    identifiedMetric(likelihood.model, likelihood.information(), parameters),
    likelihood.rows,
  );
}

/** The parameters whose variance is over `ratio` times what complete rows would give. */
function findInflated(
  model: Model,
  { covariance }: NormalCovariance,
  complete: NormalCovariance,
  ratio: number,
): number[] {
  const all = Array.from({ length: model.count }, (_, parameter) => parameter);
  return all.filter(
    (k) => covariance[k * (model.count + 1)] > ratio * complete.covariance[k * (model.count + 1)],
  );
}

/** Nobody asked for the predictors' moments, so losing some of them need not cost the rest of the fit. */
function noteOrRefuse(model: Model, lost: ReadonlySet<number>): Note {
  const { predictors } = model.design.roles;
  const problem = `The missing cells leave ${nameParameters(model, lost)} undetermined`;
  if (
    model.rows.every(
      ({ parameter, added, lhs }) => !lost.has(parameter) || (added && predictors.includes(lhs)),
    )
  ) {
    return {
      code: "undetermined-moments",
      message: `${problem}. Ignore these estimates; the paths do not rest on them.`,
    };
  }
  throw new CausalError(
    "not-identified",
    `${problem}. Remove a path or variable that only the missing cells could inform.`,
  );
}

function normalCovariance(maximum: Maximum, isObserved: boolean): NormalCovariance {
  const complete = fromExpected(maximum);
  if (!isObserved) return complete;
  const { likelihood, parameters } = maximum;
  const { model, rows } = likelihood;
  const observed = observedInformation(likelihood);
  const gradients = formulaGradients(model.formulas, model.formulas.equalities, parameters);
  const metric = createMetric(observed, model.count, gradients, 0);
  const plain = metric && fromMetric(metric, rows);
  if (plain && findInflated(model, plain, complete, 0.1 / LEAST_SHARE).length === 0) return plain;
  // A trace of the complete information makes the matrix regular, and shows which parameters rest on that trace alone.
  const propped = fromMetric(
    identifiedMetric(model, addScaled(observed, likelihood.information(), LEAST_SHARE), parameters, 0),
    rows,
  );
  const lost = findInflated(model, propped, complete, LEAST_SHARE ** -0.5);
  return lost.length > 0 ? { ...propped, notes: [noteOrRefuse(model, new Set(lost))] } : propped;
}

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
