// The search over skill models.

import { formatNumber } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { BLUE, MUTED } from "../../view/charts/labels.ts";
import { drawXyChart } from "../../view/charts/xy-chart.ts";
import { withKind } from "../../view/input.ts";
import type { Lfa, LfaNode } from "./lfa/lfa.ts";

const MOST_MODELS = 1500;

/** Draws the models that `lfa` scored, by their number of changes and their score, with the path to the best. */
export function plotLfaSearch(search: Lfa): Figure {
  return withKind("plotLfaSearch", search, ["lfa"], "the result of lfa", () => {
    const { tree, criterion, best } = search;
    const byId = new Map(tree.map((node) => [node.id, node]));
    const pathTo = (node: LfaNode | undefined): LfaNode[] =>
      node ? [...pathTo(byId.get(node.parent ?? -1)), node] : [];
    const pointOf = (node: LfaNode) => ({
      x: pathTo(node).length - 1,
      y: node[criterion],
      name: node.operation?.description ?? "start",
    });
    const path = pathTo(byId.get(best.id)).map(pointOf);
    const stride = Math.ceil(tree.length / MOST_MODELS);
    const others = tree.filter((_, index) => index % stride === 0).map(pointOf);
    const name = criterion.toUpperCase();
    const steps = best.operations.map(({ description }, index) => `(${index + 1}) ${description}`).join("; ");
    return drawXyChart({
      title: `Search over ${counted(search.modelsScored, "skill model")}`,
      x: { title: "Changes from the starting model", whole: true },
      y: { title: `${name} (lower is better)` },
      panels: [
        {
          series: [
            {
              name: stride > 1 ? `1 in ${stride} of the models scored` : "model scored",
              points: others,
              color: MUTED,
              hollow: true,
              symbols: true,
            },
            { name: "path to the best", points: path, color: BLUE, shape: 1, line: "solid", symbols: true },
          ],
        },
      ],
      description: `${name} goes from ${formatNumber(search.start[criterion])} to ${formatNumber(best.model[criterion])}.`,
      footnote: steps ? `Changes: ${steps}` : "No change beats the starting model.",
    });
  });
}
