// The path diagram of a fitted model.

import { indexOfName } from "../../core/names.ts";
import { formatNumber } from "../../core/number-format.ts";
import { aFlag, aText, optional, parseOptions } from "../../core/schema.ts";
import { type DiagramEdge, drawDiagram, edgeLegend } from "../../view/charts/diagram.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { INK, MUTED, TINT } from "../../view/charts/labels.ts";
import { withKind } from "../../view/input.ts";
import type { SemFit, SemParameter } from "./types.ts";
import { drawnParameters, withoutRare } from "./words.ts";

export interface PlotPathDiagramOptions {
  /** Whether to write standardized estimates, not those in the variables' units. Default true. */
  readonly standardized?: boolean;
  /** The group to draw. Default: the first. */
  readonly group?: string;
}

const LEVEL = 0.05;

function edgeOf(parameter: SemParameter, isStandardized: boolean): DiagramEdge {
  const { op, lhs, rhs, estimate, standardized, pValue } = parameter;
  const label = isStandardized ? standardized?.toFixed(2).replace(/^-(?=0\.00)/, "") : formatNumber(estimate);
  const ends = op === "~" ? { from: rhs, to: lhs } : { from: lhs, to: rhs };
  return {
    ...ends,
    type: op === "~~" ? "<->" : "-->",
    color: op === "~~" ? MUTED : INK,
    dashed: (pValue ?? 0) >= LEVEL,
    label,
  };
}

/**
 * Draws a fitted structural equation model, with latent variables as ellipses and the estimates on the paths.
 *
 * @example
 * ```ts
 * plotPathDiagram(fitSem(data, "exam ~ posts + gpa; posts ~ gpa"), { standardized: false }).svg;
 * ```
 */
export function plotPathDiagram(fit: SemFit, options: PlotPathDiagramOptions = {}): Figure {
  const { standardized, group: wanted } = parseOptions("plotPathDiagram", options, {
    standardized: optional(aFlag(), true),
    group: optional(aText()),
  });
  return withKind("plotPathDiagram", fit, ["semFit"], "the result of fitSem", () => {
    const shown = withoutRare(fit);
    const labels = shown.groups.flatMap(({ label }) => label ?? []);
    const group = labels[wanted === undefined ? 0 : indexOfName(wanted, labels, "group")];
    const edges = drawnParameters(shown, group).map((parameter) => edgeOf(parameter, standardized));
    const names = new Set([...fit.latent, ...fit.observed, ...edges.flatMap(({ from, to }) => [from, to])]);
    return drawDiagram({
      title: "Path diagram",
      nodes: [...names].map((name) =>
        fit.latent.includes(name) ? { name, latent: true, fill: TINT } : { name },
      ),
      edges,
      legend: [
        edges.some(({ type }) => type === "<->") && edgeLegend("covariance", { type: "<->", color: MUTED }),
        edges.some(({ dashed }) => dashed) &&
          edgeLegend(`p of ${LEVEL} or more`, { type: "-->", dashed: true }),
      ].filter((entry) => entry !== false),
      footnote: `${standardized ? "Standardized" : "Unstandardized"} estimates${group === undefined ? "" : ` for group ${group}`}. Variances are not drawn.`,
    });
  });
}
