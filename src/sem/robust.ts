// Sandwich errors and scaled tests for non-normal or clustered rows: Satorra and Bentler (1994) for "mlm", and
// otherwise Huber-White errors with the Mplus form of Yuan and Bentler's (2000) test. Both take chi-square's expected
// value to be a trace of the saturated model less the same trace of the fitted one.
import { CausalError } from "../core/error.ts";
import { cholesky, choleskySolve, submatrix } from "../numeric/cholesky.ts";
import { addScaled } from "../numeric/matrix.ts";
import { crossProducts } from "../numeric/product.ts";
import { dot, sum } from "../numeric/summary.ts";
import { sandwich } from "./derivatives.ts";
import { type Maximum, maximize } from "./estimate-likelihood.ts";
import { identifiedMetric } from "./identification.ts";
import { observedInformation } from "./information.ts";
import { casesOf, type GroupState, Likelihood } from "./likelihood.ts";
import { dampedMetric, invertMetric } from "./metric.ts";
import { compileBaseline, compileSaturated, type Model } from "./model.ts";
import { momentsAbout } from "./origins.ts";
import type { Problem } from "./problem.ts";
import type { Sample } from "./sample.ts";
import { baselineParts, marginalSample } from "./saturated.ts";
import { type Deviations, momentTrace, scoreProducts } from "./scores.ts";
import type { Correction } from "./solution.ts";

interface Robust {
  readonly covariance: Float64Array;
  readonly test: Correction | null;
  readonly baseline: Correction | null;
}

/** Beyond this, the saturated model has more parameters than any model may. */
const MAX_VARIABLES_WITH_GAPS = 75;

/** The usual G / (G - 1) for G clusters. */
export const clusterFactor = (clusters: number | null): number =>
  clusters === null ? 1 : clusters / (clusters - 1);

function ownDeviations({ cases, sample, structure }: GroupState, origins: Float64Array): Deviations {
  return {
    cases: cases ?? casesOf(sample, origins, structure.size > structure.observed),
    predicted: null,
    expected: null,
  };
}

/** Each variable's regression on the last `count`, as columns that keep their `means`. */
function predictFromLast(
  columns: readonly Float64Array[],
  means: Float64Array,
  covariance: Float64Array,
  count: number,
): Float64Array[] {
  const size = means.length;
  const predictors = Array.from({ length: count }, (_, k) => size - count + k);
  const factor = cholesky(submatrix(covariance, size, predictors), count, 0) ?? covariance;
  const centered = predictors.map((k) => columns[k].map((value) => value - means[k]));
  return columns.map((values, j) => {
    if (j >= size - count) return values;
    const slopes = choleskySolve(factor, count, covariance.slice((j + 1) * size - count, (j + 1) * size));
    return centered.reduce<Float64Array>(
      (fitted, x, k) => addScaled(fitted, x, slopes[k]),
      new Float64Array(values.length).fill(means[j]),
    );
  });
}

/** Deviations from the sample's own moments, with the rows moved onto the model's means. */
function sampleDeviations({ sample, structure, implied }: GroupState, { design }: Model): Deviations {
  const { observed, total } = structure;
  const means = sample.means.map((_, j) => (design.hasMeans ? implied.reach[j * total + observed] : 0));
  const cases = casesOf(
    sample,
    sample.means.map((mean, j) => mean - means[j]),
    design.hasMeans,
  );
  const fixed = design.fixedX ? design.roles.predictors.length : 0;
  const predicted = fixed > 0 ? predictFromLast(cases.columns, means, sample.covariance, fixed) : null;
  const expected = crossProducts(cases.columns);
  if (predicted) addScaled(expected, crossProducts(predicted), -1);
  return { cases, predicted, expected: expected.map((value) => value / sample.rows) };
}

/** The scores' spread, and chi-square's expected value. */
function satorraBentler(
  { states, model }: Likelihood,
  normal: Float64Array,
  clusters: number | null,
): [Float64Array, number] {
  const deviations = states.map((state) => sampleDeviations(state, model));
  const products = scoreProducts(states, deviations, model.count, clusters);
  const saturated = sum(
    states.map(({ covariance, sample }, group) =>
      momentTrace(deviations[group], covariance, sample.clusters),
    ),
  );
  return [products, saturated - dot(normal, products)];
}

function baselineSatorraBentler({ model, samples, clusters }: Problem): number {
  const { likelihood, parameters } = maximize(compileBaseline(model), samples);
  const inverse = invertMetric(identifiedMetric(likelihood.model, likelihood.information(), parameters, 0));
  return satorraBentler(
    likelihood,
    inverse.map((value) => value / likelihood.rows),
    clusters,
  )[1];
}

/** tr(H⁻¹B) of the saturated model of some variables, with H the observed information and B the scores' spread. */
function saturatedTrace({ model, clusters }: Problem, whole: Sample, variables: readonly number[]): number {
  const { hasMeans, roles } = model.design;
  const observed = variables.length;
  if (observed === 0) return 0;
  const sample = marginalSample(whole, variables, roles.observed);
  const { means, covariance } = sample;
  if (!sample.hasGaps) {
    const moments = momentsAbout({ observed, size: observed + Number(hasMeans) }, sample, means);
    return momentTrace(
      { cases: casesOf(sample, means, hasMeans), predicted: null, expected: null },
      moments,
      sample.clusters,
    );
  }
  if (observed > MAX_VARIABLES_WITH_GAPS) {
    const limit = `With missing cells, "mlr" and cluster take at most ${MAX_VARIABLES_WITH_GAPS} observed variables`;
    throw new CausalError("limit-exceeded", `${limit}, got ${observed}. Use plain "ml", or missing: "drop".`);
  }
  const saturated = compileSaturated(
    model,
    variables.map((j) => roles.observed[j]),
  );
  const likelihood = new Likelihood(saturated, [sample], means);
  const { freeCells } = saturated.structures[0];
  likelihood.evaluate(
    Float64Array.from(freeCells, ({ isPath, target, source }) =>
      isPath ? 0 : covariance[target * observed + source],
    ),
  );
  const { states } = likelihood;
  const metric = dampedMetric(observedInformation(likelihood), saturated.count, []);
  const products = scoreProducts(states, [ownDeviations(states[0], means)], saturated.count, clusters);
  return metric ? dot(invertMetric(metric), products) / sample.rows : Number.NaN;
}

/** The scores' spread, and chi-square's expected value for the model and for its baseline. */
function yuanBentler(
  problem: Problem,
  { states, origins }: Likelihood,
  normal: Float64Array,
): [Float64Array, number, number] {
  const { model, samples, clusters } = problem;
  const products = scoreProducts(
    states,
    states.map((state) => ownDeviations(state, origins)),
    model.count,
    clusters,
  );
  const traceOf = (variables: readonly number[]) =>
    sum(samples.map((sample) => saturatedTrace(problem, sample, variables)));
  const parts = baselineParts(model);
  const saturated = traceOf(parts.flat());
  const traces = parts.map(traceOf);
  const fixed = model.design.fixedX ? traces[traces.length - 1] : 0;
  return [products, saturated - fixed - dot(normal, products), saturated - sum(traces)];
}

export function correctForDistribution(
  problem: Problem,
  { likelihood }: Maximum,
  normal: Float64Array,
  df: number,
  baselineDf: number,
): Robust {
  const { model, clusters } = problem;
  const method = model.design.settings.estimator === "mlm" ? "satorraBentler" : "yuanBentler";
  const [products, expected, baselineExpected] =
    method === "satorraBentler"
      ? [...satorraBentler(likelihood, normal, clusters), baselineSatorraBentler(problem)]
      : yuanBentler(problem, likelihood, normal);
  const factor = clusterFactor(clusters);
  const correction = (trace: number, degrees: number): Correction | null =>
    degrees > 0 && trace > 0
      ? { method, scalingFactor: (factor * trace) / degrees, shift: 0, expectedChiSquare: factor * trace }
      : null;
  return {
    covariance:
      model.count > 0 ? sandwich(normal, products, model.count).map((value) => value * factor) : normal,
    test: correction(expected, df),
    baseline: correction(baselineExpected, baselineDf),
  };
}
