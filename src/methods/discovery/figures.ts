// A bootstrap's consensus graph, with the stability of each edge.

import type { Figure } from "../../view/charts/figure.ts";
import { drawGraph, type PlotGraphOptions } from "../../view/charts/graph.ts";
import type { GraphBootstrap } from "./bootstrap.ts";

export function drawBootstrap({ graph, adjacencies }: GraphBootstrap, options?: PlotGraphOptions): Figure {
  const stability = adjacencies.map(({ from, to, share }) => ({ from, to, value: share }));
  return drawGraph(graph, options, { stability });
}
