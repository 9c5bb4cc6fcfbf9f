// The two ways in which all items move together: a shift of the scale's origin, and a change of its unit.

import { mean } from "../../numeric/summary.ts";
import { precisionOf } from "./blocks.ts";
import { hasSteps } from "./curves.ts";
import { countsOf, expectCounts, type Posteriors } from "./posteriors.ts";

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

/** In standard deviations of ability. */
const NEGLIGIBLE_DRIFT = 0.02;
const MOST_ROUNDS = 10;

/**
 * Where items are many for the students, their priors together outweigh the distribution of ability, and drag the
 * scale with them. This moves it back, in place, until the posteriors have that distribution's mean and spread.
 */
export function restoreScale(posteriors: Posteriors, parameters: Float64Array): void {
  const { model, blocks, nodes } = posteriors;
  const spread = blocks[blocks.length - 1];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const counts = countsOf(posteriors, spread);
    const center = mean(nodes, counts);
    const squares = nodes.map((node) => (node - center) ** 2);
    const stretch = model === "rasch" ? 1 : Math.sqrt(mean(squares, counts));
    const shift = center / Math.exp(parameters[spread.at]);
    if (Math.max(Math.abs(shift), Math.abs(stretch - 1)) < NEGLIGIBLE_DRIFT) return;
    for (const { at, levels } of blocks.slice(0, -1)) {
      for (let level = 1; level < levels; level++)
        parameters[at + level] += (hasSteps(model) ? level : 1) * parameters[at] * center;
      parameters[at] *= stretch;
    }
    if (model === "rasch") parameters[spread.at] = Math.log(mean(squares, counts)) / 2;
    expectCounts(posteriors, parameters);
  }
}
