// Maximum likelihood: standard errors and tests at the maximum.

import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { reportProgress } from "../../../core/progress.ts";
import { listWords, quote } from "../../../core/wording.ts";
import { rowNumbers, rowsWhere } from "../../../numeric/grouping.ts";
import { submatrix } from "../../../numeric/linalg/cholesky.ts";
import { addScaled } from "../../../numeric/linalg/matrix.ts";
import { sum } from "../../../numeric/summary.ts";
import { constraintGradients } from "../formulas.ts";
import { compareMoments } from "../inference/goodness-of-fit.ts";
import { createMetric, identifiedMetric, invertMetric, type Metric, nameParameters } from "../metric.ts";
import { baselineParts, type GroupSolution, type Model, type Solution } from "../model.ts";
import { fixPredictors, restoreOrigins } from "../origins.ts";
import type { Problem } from "../problem.ts";
import { type GroupSample, marginalSample, unseenPairs } from "../sample.ts";
import { impliedCovariance, setParameters } from "../structure.ts";
import { blockCovariance, createRefit, findMaximum, type Maximum } from "./estimate.ts";
import { type GroupState, observedInformation, saturatedLogLikelihood } from "./likelihood.ts";
import type { likelihoodModifications } from "./modification.ts";
import type { correctForDistribution } from "./robust.ts";

/** The covariance of the estimates if the rows are independent and normal. */
interface NormalCovariance {
  readonly covariance: Float64Array;
  /** The number of equality constraints that bind. */
  readonly constraints: number;
  readonly notes: readonly Note[];
}

/** Gaps that leave less than this share of a parameter's information leave only rounding. */
const LEAST_SHARE = 1e-6;

function fromMetric(metric: Metric, rows: number): NormalCovariance {
  const covariance = invertMetric(metric).map((value) => value / rows);
  return { covariance, constraints: metric.duals.length, notes: [] };
}

function fromExpected({ likelihood, parameters, blocks }: Maximum): NormalCovariance {
  if (blocks) return { covariance: blockCovariance(blocks, likelihood), constraints: 0, notes: [] };
  const { model, rows } = likelihood;
  return fromMetric(identifiedMetric(model, likelihood.information(), parameters), rows);
}

/** The parameters whose variance is over `ratio` times what complete rows would give. */
function findInflated(actual: NormalCovariance, complete: NormalCovariance, ratio: number): Int32Array {
  const count = Math.sqrt(complete.covariance.length);
  const variance = ({ covariance }: NormalCovariance, k: number) => covariance[k * (count + 1)];
  return rowsWhere(count, (k) => variance(actual, k) > ratio * variance(complete, k));
}

/** Nobody asked for the predictors' moments, so losing some of them need not cost the rest of the fit. */
function noteOrRefuse(model: Model, lost: ReadonlySet<number>): Note {
  const { predictors } = model.design.roles;
  const problem = `The missing cells leave ${nameParameters(model, lost)} undetermined`;
  const lostRows = model.rows.filter(({ parameter }) => lost.has(parameter));
  if (lostRows.every(({ added, lhs }) => added && predictors.includes(lhs))) {
    const message = `${problem}. Ignore these estimates; the paths do not rest on them.`;
    return { code: "undetermined-moments", message };
  }
  const message = `${problem}. Remove a path or variable that only the missing cells could inform.`;
  throw new CausalError("not-identified", message);
}

function normalCovariance(maximum: Maximum, isObserved: boolean): NormalCovariance {
  const complete = fromExpected(maximum);
  if (!isObserved) return complete;
  const { likelihood, parameters } = maximum;
  const { model, rows } = likelihood;
  const observed = observedInformation(likelihood);
  const gradients = constraintGradients(model.formulas, parameters);
  const metric = createMetric(observed, gradients, 0);
  const plain = metric && fromMetric(metric, rows);
  if (plain && findInflated(plain, complete, 0.1 / LEAST_SHARE).length === 0) return plain;
  // A trace of the complete information makes the matrix regular, and shows which parameters rest on that trace alone.
  addScaled(observed, likelihood.information(), LEAST_SHARE);
  const regularized = fromMetric(identifiedMetric(model, observed, parameters, 0), rows);
  const lost = findInflated(regularized, complete, LEAST_SHARE ** -0.5);
  return lost.length > 0 ? { ...regularized, notes: [noteOrRefuse(model, new Set(lost))] } : regularized;
}

function describeGroup(state: GroupState, origins: Float64Array): GroupSolution {
  const { structure, sample, implied, logLikelihood } = state;
  const { observed, size, total } = structure;
  const hasMeans = size > observed;
  const { moments } = hasMeans ? impliedCovariance(structure) : implied;
  const covariance = submatrix(moments, total, rowNumbers(observed));
  const means = origins.map((origin, i) => origin + (hasMeans ? implied.effects[i * total + observed] : 0));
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
  const message = `No row has ${listed}, so these covariances add no degrees of freedom.`;
  return [{ code: "never-observed-together", message }];
}

/** The log-likelihood of each independent part of the baseline, summed over groups. */
function partLogLikelihoods(model: Model, samples: readonly GroupSample[]): number[] {
  const names = model.design.roles.observed;
  return baselineParts(model).map((part) =>
    sum(
      samples.map((sample) =>
        saturatedLogLikelihood(marginalSample(sample, part, names, model.design.settings)),
      ),
    ),
  );
}

/** Inference beyond normal theory. The caller brings it, so that a bundle with no use for it leaves it out. */
interface Extras {
  readonly correctForDistribution: typeof correctForDistribution;
  readonly likelihoodModifications: typeof likelihoodModifications;
}

export function solveLikelihood(problem: Problem, extras?: Extras): Solution {
  const { model, samples, clusters } = problem;
  const { settings, fixedX, roles } = model.design;
  const maximum = findMaximum(model, samples);
  const { likelihood, iterations } = maximum;
  const isObserved =
    settings.missing === "ml" ||
    settings.estimator === "mlr" ||
    (clusters !== null && settings.estimator !== "mlm");
  reportProgress(settings, "standard errors", 0, 1);
  const { covariance: normal, constraints, notes } = normalCovariance(maximum, isObserved);
  const freeParameters = model.count - constraints;
  const groups = likelihood.states.map((state) => describeGroup(state, likelihood.origins));
  const unseen = samples.flatMap(unseenPairs);
  const [df, baselineDf] = degreesOfFreedom(model, unseen.length, freeParameters);
  const chiSquare = sum(groups.map((group) => group.chiSquare));
  const joint = sum(likelihood.states.map((state) => state.logLikelihood));
  reportProgress(settings, "standard errors", 1, 1);
  const parts = partLogLikelihoods(model, samples);
  const isRobust = settings.estimator !== "ml" || clusters !== null;
  const robust =
    extras && isRobust ? extras.correctForDistribution(problem, maximum, normal, df, baselineDf) : null;
  const modificationIndices =
    extras && settings.modificationIndices ? extras.likelihoodModifications(maximum) : null;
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
