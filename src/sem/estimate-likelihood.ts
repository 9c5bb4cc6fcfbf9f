// Finds the maximum of the likelihood.
import { submatrix } from "../numeric/cholesky.ts";
import { gather } from "../numeric/grouping.ts";
import { Likelihood } from "./likelihood.ts";
import { applyMetric, dampedMetric } from "./metric.ts";
import type { Model } from "./model.ts";
import { optimize } from "./optimize.ts";
import { chooseOrigins, momentsAbout, restoreOrigins } from "./origins.ts";
import { type Block, findBlocks, solveBlocks } from "./recursive.ts";
import type { Sample } from "./sample.ts";
import { refuseFailure, searchOptimum } from "./search.ts";
import type { Solution } from "./solution.ts";
import { startValues } from "./start.ts";

export interface Maximum {
  /** Evaluated at `parameters`, whose intercepts refer to its origins. */
  readonly likelihood: Likelihood;
  readonly parameters: Float64Array;
  readonly iterations: number;
  readonly blocks: readonly Block[][] | null;
}

function closedForm(
  model: Model,
  blocks: Maximum["blocks"],
  samples: readonly Sample[],
  origins: Float64Array,
): Float64Array | null {
  const { layout, count } = model;
  const parameters = new Float64Array(count);
  const solves = (own: Block[], group: number) =>
    solveBlocks(own, momentsAbout(layout, samples[group], origins), layout.size, parameters);
  return blocks?.every(solves) ? parameters : null;
}

/** Means are linear in the intercepts, so one scoring step in those alone puts them where they fit best. */
function placeIntercepts(likelihood: Likelihood, start: Float64Array): Float64Array {
  const { rows, count } = likelihood.model;
  const intercepts = [
    ...new Set(rows.filter(({ op, free }) => free && op === "~1").map(({ parameter }) => parameter)),
  ];
  if (intercepts.length === 0 || !Number.isFinite(likelihood.evaluate(start))) return start;
  const metric = dampedMetric(submatrix(likelihood.information(), count, intercepts), intercepts.length, []);
  const step = metric ? applyMetric(metric, gather(likelihood.gradient(), intercepts)) : [];
  for (const [index, change] of step.entries()) start[intercepts[index]] -= change;
  return start;
}

export function maximize(model: Model, samples: readonly Sample[]): Maximum {
  const origins = chooseOrigins(model, samples[0]);
  const likelihood = new Likelihood(model, samples, origins);
  const blocks = findBlocks(model);
  const direct = closedForm(model, blocks, samples, origins);
  if (direct && !samples.some(({ hasGaps }) => hasGaps) && Number.isFinite(likelihood.evaluate(direct))) {
    return { likelihood, parameters: direct, iterations: 0, blocks };
  }
  const moments = samples.map(({ means, covariance }) => ({
    means: means.map((mean, j) => mean - origins[j]),
    covariance,
  }));
  const startFor = (boldness: number) =>
    direct && boldness === 1 ? direct : placeIntercepts(likelihood, startValues(model, moments, boldness));
  const optimum = searchOptimum(likelihood, model, startFor);
  if (optimum.status !== "converged") refuseFailure(likelihood, model, optimum, startFor(0.5));
  return { likelihood, parameters: optimum.parameters, iterations: optimum.iterations, blocks };
}

/** Fits other samples, starting from this maximum. */
export function createRefit({
  likelihood: { model, origins },
  parameters,
  blocks,
}: Maximum): Solution["refit"] {
  const restore = (estimates: Float64Array) => restoreOrigins(model, origins, estimates);
  return (samples) => {
    const direct = closedForm(model, blocks, samples, origins);
    if (blocks && !samples.some(({ hasGaps }) => hasGaps)) return direct && restore(direct);
    const optimum = optimize(
      new Likelihood(model, samples, origins),
      model.formulas,
      direct ?? parameters,
      {},
    );
    return optimum.status === "converged" ? restore(optimum.parameters) : null;
  };
}
