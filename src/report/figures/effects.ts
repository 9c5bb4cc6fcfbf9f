import { counted, listWords } from "../../core/wording.ts";
import type { EffectChecks } from "../../methods/effects/diagnostics/checks.ts";
import type { Sensitivity } from "../../methods/effects/diagnostics/sensitivity.ts";
import type { EffectContrasts } from "../../methods/effects/estimate.ts";
import type { PossibleEffects } from "../../methods/effects/possible-effects.ts";
import type { Effect } from "../../methods/effects/types.ts";
import type { Study } from "../../study/types.ts";
import type { WeeklyEffect, WeeklyStudy } from "../../study/weeks.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { type ChartRow, drawRowChart, type RowChart } from "../../view/charts/row-chart.ts";
import { withKind } from "../../view/input.ts";
import { drawStudyEffects } from "./study-figures.ts";

export type EffectSource =
  Study | WeeklyStudy | Effect | EffectContrasts | PossibleEffects | Sensitivity | EffectChecks;

const EFFECT_KINDS = [
  "study",
  "weeklyStudy",
  "effect",
  "effectContrasts",
  "possibleEffects",
  "sensitivity",
  "effectChecks",
];

export function contrastWords({ treatment, from, to }: Effect): string {
  return from === undefined ? `one more unit of ${treatment}` : `${treatment} at ${to} instead of ${from}`;
}

export const weeklyWords = ({ from, to, lag }: WeeklyEffect): string =>
  `${from} on ${to}, ${lag === 0 ? "in the same week" : `${counted(lag, "week")} later`}`;

const rowOf = (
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

function weeklyChart({ effects }: WeeklyStudy): RowChart {
  return {
    title: "Effects within a student, with 95% intervals",
    axis: { title: "Change per unit of the cause" },
    rows: effects
      .toSorted((a, b) => Number(b.supported) - Number(a.supported))
      .map((effect) => ({ ...rowOf(weeklyWords(effect), effect), weak: !effect.supported })),
    names: { value: "supported", weak: "not supported" },
    reference: 0,
  };
}

function chartFor(result: Exclude<EffectSource, Study>): RowChart {
  switch (result.kind) {
    case "weeklyStudy":
      return weeklyChart(result);
    case "effect":
      return chartOf(result, [
        rowOf(contrastWords(result), result, result.unadjusted),
        ...(result.subgroups ?? []).map((subgroup) => rowOf(`in subgroup ${subgroup.level}`, subgroup)),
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

/** Draws effects with their intervals, beside the unadjusted slope where the result has one. */
export function plotEffects(result: EffectSource): Figure {
  return withKind("plotEffects", result, EFFECT_KINDS, "a study or an estimated effect", () =>
    result.kind === "study" ? drawStudyEffects(result) : drawRowChart(chartFor(result)),
  );
}
