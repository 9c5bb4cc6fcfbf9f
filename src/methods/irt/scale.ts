// The two ways in which all items move together: a shift of the scale's origin, and a change of its unit.

import { precisionOf } from "./blocks.ts";
import { hasSteps } from "./curves.ts";
import type { Posteriors } from "./posteriors.ts";

/**
 * Each as the change of the parameters by one standard error. Only the distribution of ability and the priors hold
 * them: the mean of n abilities has variance σ² / n, and the log of their standard deviation 1 / 2n.
 */
export function scaleDirections(
  { model, blocks, students }: Posteriors,
  parameters: Float64Array,
): Float64Array[] {
  const [origin, unit] = [new Float64Array(parameters.length), new Float64Array(parameters.length)];
  let originPrecision = students * Math.exp(-2 * parameters[blocks[blocks.length - 1].at]);
  let unitPrecision = 2 * students;
  for (const { at, levels, priors } of blocks.slice(0, -1)) {
    const slope = parameters[at];
    unit[at] = slope;
    unitPrecision += slope ** 2 * precisionOf(priors[0], slope);
    for (let level = 1; level < levels; level++) {
      origin[at + level] = hasSteps(model) ? level * slope : slope;
      originPrecision += origin[at + level] ** 2 * precisionOf(priors[level], 0);
    }
  }
  const shift = origin.map((value) => value / Math.sqrt(originPrecision));
  return model === "rasch" ? [shift] : [shift, unit.map((value) => value / Math.sqrt(unitPrecision))];
}
