// The linear estimates that resamples give, each under its own graph.

import type { ResolvedKnowledge } from "../../graph/knowledge.ts";
import { extent, quantile } from "../../numeric/summary.ts";
import type { Replicate } from "../discover.ts";
import type { Cohort } from "../measure/cohort.ts";
import { CLEAR_Z, WIDE } from "../policy.ts";
import { behaviorsOf, createOrientations, type Orientation } from "./adjustment.ts";
import { createLinearSlopes } from "./linear-slopes.ts";

/** Down a long chain of behaviors little arrives, and holding its far end fixed too keeps each solve small. */
function withFarEnd(
  { variables, columns, rows }: Cohort,
  covariance: Float64Array,
  variable: number,
  { adjustFor, downstream }: Orientation,
): readonly number[] {
  if (Math.min(adjustFor.length, downstream.length) <= WIDE) return adjustFor;
  const size = columns.length;
  const isClear = (a: number, b: number) =>
    rows * covariance[a * size + b] ** 2 >
    CLEAR_Z ** 2 * covariance[a * (size + 1)] * covariance[b * (size + 1)];
  const isFar = (node: number) =>
    variables[node].role === "behavior" &&
    !variables[node].columns.some((a) => variables[variable].columns.some((b) => isClear(a, b)));
  return adjustFor.concat(downstream.filter(isFar));
}

/** Collects, for each column of each behavior, the least and greatest possible effect in every resample. */
export function collectResampledEffects(cohort: Cohort, knowledge: ResolvedKnowledge) {
  const extremes = cohort.columns.map((): [number, number][] => []);
  const quantileOf = (column: number, side: number, level: number) =>
    quantile(
      extremes[column].map((ends) => ends[side]),
      level,
    );
  return {
    add({ covariance, pattern }: Replicate): void {
      const orientationsAt = createOrientations(cohort, knowledge, pattern);
      const slopesOf = createLinearSlopes(cohort, covariance);
      for (const variable of behaviorsOf(cohort)) {
        const possible = orientationsAt(variable).map((orientation) =>
          orientation.isRuledOut
            ? null
            : slopesOf(variable, withFarEnd(cohort, covariance, variable, orientation), cohort.outcome),
        );
        for (const [i, column] of cohort.variables[variable].columns.entries())
          extremes[column].push(extent(possible.map((slopes) => slopes?.[i] ?? 0)));
      }
    },
    intervalOf: (column: number): [number, number] => [
      quantileOf(column, 0, 0.025),
      quantileOf(column, 1, 0.975),
    ],
  };
}
