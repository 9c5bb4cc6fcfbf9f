import type { AnyBktModel } from "../../methods/bkt/contextual/types.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { drawRowChart } from "../../view/charts/row-chart.ts";
import { withKind } from "../../view/input.ts";

/** Draws each skill's learning rate in a knowledge-tracing model, slowest first, beside how many know it at the start. */
export function plotSkillRates(model: AnyBktModel): Figure {
  return withKind("plotSkillRates", model, ["bkt", "contextualBkt"], "a knowledge-tracing model", () =>
    drawRowChart({
      title: "What students know at first, and how fast they learn",
      axis: { title: "Probability", percent: true },
      rows: [...model.skills]
        .sort((a, b) => a.learn - b.learn)
        .map(({ skill, learn, prior }) => ({ label: skill, value: learn, other: prior })),
      names: { value: "learned per answer", other: "known at the start" },
    }),
  );
}
