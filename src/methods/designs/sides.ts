// How many independent clusters carry each side of a difference between the treated and their controls.

import { CausalError } from "../../core/error.ts";
import { combineDf } from "../../model/inference.ts";

/** Each cluster's weight among the treated, and among the controls. */
type SideWeights = readonly Float64Array[];

/** One side's part of the variance if all clusters are equally noisy, and as how many equal clusters it is carried. */
function assessSide(weights: Float64Array) {
  let variance = 0;
  let fourths = 0;
  for (let g = 0; g < weights.length; g++) {
    const square = weights[g] * weights[g];
    variance += square;
    fourths += square * square;
  }
  return { variance, clusters: variance ** 2 / fourths };
}

/** Satterthwaite's degrees of freedom under that working model, as Bell and McCaffrey (2002) propose. */
export function differenceDf(weights: SideWeights): number {
  const sides = weights.map(assessSide);
  const dfs = sides.map(({ clusters }) => Math.max(1, clusters - 1));
  return Math.max(
    1,
    combineDf(
      sides.map(({ variance }) => variance),
      dfs,
    ),
  );
}

export function checkSides(weights: SideWeights, noun: string): void {
  const counts = (weight: number) => weight > 0;
  const lone = weights.findIndex((own) => own.findIndex(counts) === own.findLastIndex(counts));
  if (lone < 0) return;
  throw new CausalError(
    "too-few-rows",
    `The ${lone === 0 ? "treated" : "controls"} are one ${noun}, so the effect cannot be told from that ${noun}'s own ups and downs. Each side needs at least two.`,
  );
}
