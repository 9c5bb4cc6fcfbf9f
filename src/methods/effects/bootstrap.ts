// Percentile intervals for an effect, drawn at once or in parts.

import { CausalError } from "../../core/error.ts";
import {
  aCount,
  aNumber,
  arrayOf,
  checkSavedPart,
  checkValue,
  objectWith,
  oneOf,
  orNothing,
  parseOptions,
} from "../../core/schema.ts";
import type { Data } from "../../data/table/types.ts";
import type { Inference } from "../../model/inference.ts";
import {
  type BootstrapPartOptions,
  checkResampledClusters,
  joinParts,
  keepSuccesses,
  type ReplicateRange,
  rangeOfPart,
  resampleRows,
} from "../../model/resample.ts";
import { percentileInterval, standardDeviation } from "../../numeric/summary.ts";
import { reestimate, runEstimator } from "./estimators/run.ts";
import { aReplicateCount, effectFields, type Plan, planEffect } from "./plan.ts";
import { type Prepared, prepareSample, rankRows, takeSample } from "./sample.ts";
import type { Effect, EffectOptions, EffectReplicates } from "./types.ts";

export interface EffectReplicatesOptions extends Omit<EffectOptions, "bootstrap">, BootstrapPartOptions {}

function checkResampling({ sample }: Prepared, plan: Plan): void {
  if (plan.method === "matching") {
    throw new CausalError(
      "unsupported",
      "The bootstrap gives wrong intervals for matching. Remove it: the default interval holds.",
    );
  }
  if (sample.clusters) checkResampledClusters(sample.clusters.count);
}

function drawReplicates({ sample, table }: Prepared, plan: Plan, range: ReplicateRange): (number | null)[] {
  const units = sample.clusters ?? rankRows(table, plan);
  const resample = (replicate: number) => takeSample(sample, resampleRows(units, plan.seed, replicate));
  return reestimate(range, resample, plan, "bootstrap");
}

/**
 * Draws one part of a bootstrap, for example in a worker. Pass all the parts, in any order, as the `bootstrap`
 * of `estimateEffect` with otherwise the same options: the result is identical to that of a serial run.
 *
 * @example
 * ```ts
 * const question = { treatment: "tutored", outcome: "exam", adjustFor: ["prior"] };
 * const parts = [0, 1].map((part) => drawEffectReplicates(data, { ...question, bootstrap: 1000, part, parts: 2 }));
 * estimateEffect(data, { ...question, bootstrap: parts }).interval;
 * ```
 */
export function drawEffectReplicates(data: Data, options: EffectReplicatesOptions): EffectReplicates {
  const fields = { ...effectFields(), bootstrap: aReplicateCount(), part: aCount(), parts: aCount(1) };
  const plan = planEffect(parseOptions("drawEffectReplicates", options, fields), "drawEffectReplicates");
  const prepared = prepareSample(data, plan);
  checkResampling(prepared, plan);
  const total = options.bootstrap;
  const range = rangeOfPart(options, total);
  const { estimate } = runEstimator(prepared.sample, plan);
  const estimates = drawReplicates(prepared, plan, range);
  return {
    kind: "effectReplicates",
    seed: plan.seed,
    estimate,
    total,
    first: range[0],
    estimates,
    notes: [],
  };
}

function mergeParts(parts: readonly EffectReplicates[], estimate: number, plan: Plan): (number | null)[] {
  const fields = { kind: oneOf("effectReplicates"), estimate: aNumber(), total: aNumber(), first: aNumber() };
  checkSavedPart(
    "bootstrap",
    parts,
    arrayOf(objectWith({ ...fields, estimates: arrayOf(orNothing(aNumber())) })),
  );
  const isOurs = (part: EffectReplicates) =>
    part.total === parts[0].total &&
    String(part.seed) === String(plan.seed) &&
    Math.abs(part.estimate - estimate) <= 1e-8 * Math.abs(estimate);
  if (!parts.every(isOurs)) {
    throw new CausalError(
      "invalid-option",
      "A part of the bootstrap comes from other data, options or another seed. Draw it again.",
    );
  }
  const runs = parts.map(({ first, estimates }) => ({ first, draws: estimates }));
  return joinParts(runs, parts[0]?.total ?? 0);
}

/** The percentile interval, with the error and p-value that go with it. */
export function bootstrapInference(
  prepared: Prepared,
  plan: Plan,
  { estimate, df }: Inference,
): Inference & Pick<Effect, "bootstrap" | "notes"> {
  checkResampling(prepared, plan);
  const merged = Array.isArray(plan.bootstrap) ? mergeParts(plan.bootstrap, estimate, plan) : undefined;
  const replicates = checkValue("bootstrap", merged?.length ?? plan.bootstrap, aReplicateCount());
  const all = merged ?? drawReplicates(prepared, plan, [0, replicates]);
  const { draws: estimates, failed, notes } = keepSuccesses(all, "Remove bootstrap, or merge rare levels.");
  const beyondZero = Math.min(
    estimates.filter((value) => value <= 0).length,
    estimates.filter((value) => value >= 0).length,
  );
  const pValue = Math.min(1, (2 * (beyondZero + 1)) / (estimates.length + 1));
  const se = standardDeviation(estimates);
  const interval = percentileInterval(estimates);
  return { estimate, se, interval, pValue, intervalSe: se, df, bootstrap: { replicates, failed }, notes };
}
