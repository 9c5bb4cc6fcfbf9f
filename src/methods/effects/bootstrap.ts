import { CausalError } from "../../core/error.ts";
import { checkNumber, checkOptions } from "../../core/options.ts";
import { aNumber, arrayOf, objectWith, oneOf, optional } from "../../core/saved.ts";
import type { Data } from "../../data/table/types.ts";
import type { Inference } from "../../model/inference.ts";
import {
  checkResampledClusters,
  joinParts,
  keepSuccesses,
  type ReplicateRange,
  rangeOfPart,
  resampleRows,
  runReplicates,
} from "../../model/resample.ts";
import { percentileInterval, standardDeviation } from "../../numeric/summary.ts";
import { runEstimator } from "./estimators/run.ts";
import { EFFECT_KEYS, type Plan, planEffect } from "./plan.ts";
import { type Prepared, prepareSample, takeSample, unitsOf } from "./sample.ts";
import type { Effect, EffectOptions, EffectReplicates } from "./types.ts";

const FEWEST_REPLICATES = 40;
const MOST_REPLICATES = 100_000;

export interface EffectReplicatesOptions extends EffectOptions {
  /** The replicates of the whole run. */
  readonly bootstrap: number;
  /** Which of the `parts` to draw, from 0. */
  readonly part: number;
  readonly parts: number;
}

function checkReplicates(count: unknown, { sample }: Prepared, plan: Plan): number {
  if (plan.method === "matching") {
    throw new CausalError(
      "unsupported",
      "The bootstrap gives wrong intervals for matching. Remove it: the default interval holds.",
    );
  }
  if (sample.clusters) checkResampledClusters(sample.clusters.count);
  return checkNumber("bootstrap", count, {
    atLeast: FEWEST_REPLICATES,
    atMost: MOST_REPLICATES,
    whole: true,
  });
}

function drawReplicates({ sample, table }: Prepared, plan: Plan, range: ReplicateRange): (number | null)[] {
  const units = unitsOf(table, plan);
  const lenient: Plan = { ...plan, overlap: "allow" };
  const estimateOn = (replicate: number) => {
    const { estimate } = runEstimator(
      takeSample(sample, resampleRows(units, plan.seed ?? 0, replicate)),
      lenient,
    );
    return Number.isFinite(estimate) ? estimate : null;
  };
  return runReplicates(range, estimateOn, plan).draws;
}

/**
 * Draws one part of a bootstrap, for example in a worker. Pass all the parts, in any order, as the `bootstrap`
 * of `estimateEffect` with otherwise the same options: the result is identical to that of a serial run.
 */
export function drawEffectReplicates(data: Data, options: EffectReplicatesOptions): EffectReplicates {
  checkOptions("drawEffectReplicates", options, [...EFFECT_KEYS, "part", "parts"]);
  const plan = planEffect(options, "drawEffectReplicates");
  const prepared = prepareSample(data, plan);
  const total = checkReplicates(options.bootstrap, prepared, plan);
  const range = rangeOfPart(options, total);
  const { estimate } = runEstimator(prepared.sample, plan);
  const estimates = drawReplicates(prepared, plan, range);
  return {
    kind: "effectReplicates",
    seed: plan.seed ?? 0,
    estimate,
    total,
    first: range[0],
    estimates,
    notes: [],
  };
}

function mergeParts(parts: readonly EffectReplicates[], estimate: number, plan: Plan): (number | null)[] {
  const fields = { kind: oneOf("effectReplicates"), estimate: aNumber, total: aNumber, first: aNumber };
  arrayOf(objectWith({ ...fields, estimates: arrayOf(optional(aNumber)) }))(parts, "bootstrap");
  const isOurs = (part: EffectReplicates) =>
    part.total === parts[0].total &&
    String(part.seed) === String(plan.seed ?? 0) &&
    Math.abs(part.estimate - estimate) <= 1e-8 * Math.abs(estimate);
  if (!parts.every(isOurs)) {
    throw new CausalError(
      "invalid-option",
      "A part of the bootstrap comes from other data, options or another seed. Draw it again.",
    );
  }
  return joinParts(
    parts.map(({ first, estimates }) => ({ first, draws: estimates })),
    parts[0]?.total ?? 0,
  );
}

/** The percentile interval, with the error and p-value that go with it. */
export function bootstrapInference(
  prepared: Prepared,
  plan: Plan,
  { estimate, df }: Inference,
): Inference & Pick<Effect, "bootstrap" | "notes"> {
  const merged = Array.isArray(plan.bootstrap) ? mergeParts(plan.bootstrap, estimate, plan) : undefined;
  const replicates = checkReplicates(merged?.length ?? plan.bootstrap, prepared, plan);
  const {
    draws: estimates,
    failed,
    notes,
  } = keepSuccesses(
    merged ?? drawReplicates(prepared, plan, [0, replicates]),
    "Remove bootstrap, or merge rare levels.",
  );
  const beyondZero = Math.min(
    estimates.filter((value) => value <= 0).length,
    estimates.filter((value) => value >= 0).length,
  );
  const pValue = Math.min(1, (2 * (beyondZero + 1)) / (estimates.length + 1));
  const se = standardDeviation(estimates);
  return {
    estimate,
    se,
    interval: percentileInterval(estimates),
    pValue,
    intervalSe: se,
    df,
    bootstrap: { replicates, failed },
    notes,
  };
}
