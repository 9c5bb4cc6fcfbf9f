import type { Figure } from "../../../view/charts/figure.ts";
import { drawRowChart } from "../../../view/charts/row-chart.ts";
import { balanceRows } from "../words.ts";
import type { MatchedRows } from "./types.ts";

/** Love's plot. */
export function drawMatchBalance(matched: MatchedRows): Figure {
  return drawRowChart({
    title: "How the treated differ from the controls",
    axis: { title: "Difference, in standard deviations" },
    rows: balanceRows(matched),
    names: { value: "after matching", other: "before" },
    reference: 0,
  });
}
