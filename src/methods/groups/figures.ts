// Gaps between groups, and the forest plot of pooled effects.

import { formatCount } from "../../core/number-format.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { drawRowChart } from "../../view/charts/row-chart.ts";
import type { GroupGaps } from "./compare.ts";
import type { PooledEffect } from "./pool.ts";
import { levelName } from "./words.ts";

/** The rows that a chart holds, less those of the pooled effect. */
const MOST_EFFECTS = 58;

export function drawGaps(
  { comparisons, passFail, outcome }: Pick<GroupGaps, "comparisons" | "passFail" | "outcome">,
  nameOf = (name: string) => name,
): Figure {
  const scale = passFail ? 100 : 1;
  const rows = comparisons.flatMap(({ by, levels, reference }) =>
    levels.flatMap(({ raw, adjusted, withheld }, at) =>
      raw && !withheld
        ? {
            label: `${by.length > 1 ? "" : `${nameOf(by[0])}: `}${[at, reference].map((one) => (by.length > 1 ? levelName(levels[one], by) : levels[one].labels[0])).join(" vs ")}`,
            value: scale * raw.estimate,
            interval: [scale * raw.interval[0], scale * raw.interval[1]] as const,
            other: adjusted && scale * adjusted.estimate,
            weak: !raw.clear,
          }
        : [],
    ),
  );
  return drawRowChart({
    title: "Gaps between groups, with 95% intervals",
    axis: { title: `Gap in ${outcome}${passFail ? ", in percentage points" : ""}` },
    rows,
    names: { value: "clear gap", weak: "could be chance", other: "among similar students" },
    reference: 0,
  });
}

export function drawForest(
  {
    effects,
    estimate,
    interval,
    prediction,
  }: Pick<PooledEffect, "effects" | "estimate" | "interval" | "prediction">,
  { title, axis = "Effect" }: { readonly title?: string; readonly axis?: string } = {},
): Figure {
  const shown = effects.slice(0, MOST_EFFECTS);
  return drawRowChart({
    title:
      title ??
      `${shown.length < effects.length ? `The first ${shown.length} of ` : ""}${formatCount(effects.length)} effects and their mean, with 95% intervals`,
    axis: { title: axis },
    rows: [
      ...shown.map((effect) => ({
        label: effect.label,
        value: effect.estimate,
        interval: effect.interval,
        weak: true,
      })),
      { label: "Pooled", value: estimate, interval },
      { label: "In a new course", value: estimate, interval: prediction },
    ],
    names: { value: "from all of them", weak: "one course or study" },
    reference: 0,
  });
}
