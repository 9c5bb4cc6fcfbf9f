import { CausalError } from "../core/error.ts";
import { counted } from "../core/wording.ts";
import { FEWEST_CLUSTERS } from "../regression/errors.ts";
import { estimateByPropensity } from "./comparison.ts";
import { estimateByFrontDoor } from "./front-door.ts";
import { estimateByInstrument } from "./instrument.ts";
import { type Plan, usesPropensity } from "./plan.ts";
import { estimateByRegression } from "./regression.ts";
import { checkArmSizes, type Estimation, type Sample } from "./sample.ts";
import { estimateByStandardization } from "./standardization.ts";
import { hasArms } from "./treatment.ts";

const FEWEST_ROWS_PER_ARM = 5;

/** What a graph without a path says, whatever the data. */
export function zeroEstimation(rows: number): Estimation {
  return { estimate: 0, finish: () => ({ spread: { se: 0, intervalSe: 0, df: Math.max(1, rows - 1) } }) };
}

/** Runs the plan's method on any sample: all rows, a subgroup or a resample. */
export function runEstimator(sample: Sample, plan: Plan): Estimation {
  if (plan.isZero) return zeroEstimation(sample.rows);
  const { treatment, clusters } = sample;
  const fewestRows = plan.overlap === "allow" ? 2 : FEWEST_ROWS_PER_ARM;
  checkArmSizes(sample, plan.treatment, fewestRows);
  if (clusters && clusters.count < FEWEST_CLUSTERS) {
    throw new CausalError(
      "too-few-rows",
      `These rows lie in ${counted(clusters.count, "cluster")}, and at least ${FEWEST_CLUSTERS} are needed.`,
    );
  }
  if (usesPropensity(plan) && hasArms(treatment))
    return estimateByPropensity({ ...sample, treatment }, plan, fewestRows);
  if (plan.method === "instrument") return estimateByInstrument(sample, plan);
  if (plan.method === "frontDoor") return estimateByFrontDoor(sample, plan);
  // One coefficient cannot tell the treated from everyone, so that target needs the model with interactions.
  const isPlain = plan.method === "regression" && plan.target === "everyone";
  return isPlain ? estimateByRegression(sample, plan) : estimateByStandardization(sample, plan);
}

/** The result of `work`, or the refusal that it met. */
export function attempt<T>(work: () => T): T | CausalError {
  try {
    return work();
  } catch (error) {
    if (error instanceof CausalError) return error;
    throw error;
  }
}

/** The estimate on altered rows, or null if it has none. */
export function reestimate(sample: Sample, plan: Plan): number | null {
  const result = attempt(() => runEstimator(sample, { ...plan, overlap: "allow" }));
  return result instanceof CausalError || !Number.isFinite(result.estimate) ? null : result.estimate;
}
