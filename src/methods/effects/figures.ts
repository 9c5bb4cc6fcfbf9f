// Estimated effects with their intervals.

import { listWords } from "../../core/wording.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { type ChartRow, drawRowChart, type RowChart } from "../../view/charts/row-chart.ts";
import type { Effect, EffectReplicates } from "./types.ts";
import { contrastWords, type EffectResult, shownSubgroups } from "./words.ts";

export type EstimatedEffect = Exclude<EffectResult, EffectReplicates>;

export const rowOf = (
  label: string,
  { estimate, interval }: Pick<Effect, "estimate" | "interval">,
  other?: number,
): ChartRow => ({ label, value: estimate, interval, other });

function chartOf(
  { treatment, outcome }: Pick<Effect, "treatment" | "outcome">,
  rows: readonly ChartRow[],
): RowChart {
  return {
    title: `Effect of ${treatment} on ${outcome}, with 95% intervals`,
    axis: { title: `Change in ${outcome}` },
    rows,
    names: { value: "estimate", other: "unadjusted" },
    reference: 0,
  };
}

function chartFor(result: EstimatedEffect): RowChart {
  switch (result.kind) {
    case "effect":
      return chartOf(result, [
        rowOf(contrastWords(result), result, result.unadjusted),
        ...shownSubgroups(result).map((subgroup) => rowOf(`in subgroup ${subgroup.level}`, subgroup)),
      ]);
    case "effectContrasts":
      return chartOf(
        result.contrasts[0],
        result.contrasts.map((effect) =>
          rowOf(`${effect.to} instead of ${effect.from}`, effect, effect.unadjusted),
        ),
      );
    case "possibleEffects":
      return chartOf(
        result,
        result.effects.map((effect) =>
          rowOf(`if caused by ${listWords(effect.parents) || "nothing measured"}`, effect),
        ),
      );
    case "sensitivity":
      return chartOf(result, [
        { label: "no hidden cause (estimate only)", value: result.estimate },
        ...result.bounds.map((bound) =>
          rowOf(`a hidden cause ${bound.multiple} × as strong as ${bound.benchmark}`, bound),
        ),
      ]);
    case "effectChecks":
      return chartOf(result.effect, [
        rowOf("all rows", result.effect),
        { label: "random subsets", value: result.subset.mean, interval: result.subset.interval },
        { label: "shuffled treatment", value: result.placebo.mean, interval: result.placebo.interval },
      ]);
  }
}

export const drawEffects = (result: EstimatedEffect): Figure => drawRowChart(chartFor(result));
