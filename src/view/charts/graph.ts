// A graph as a diagram, with the tiers and the numbers on its edges that the caller gives.

import { checkDistinct, indexOfName } from "../../core/names.ts";
import { formatNumber, formatPercent } from "../../core/number-format.ts";
import {
  aNameList,
  aNumber,
  arrayOf,
  aText,
  type NumberRange,
  optional,
  optionsWith,
  parseOptions,
} from "../../core/schema.ts";
import { createGraph, type Edge, type EdgeType, type Graph } from "../../graph/graph.ts";
import { refuseInput } from "../input.ts";
import { type DiagramEdge, drawDiagram, edgeLegend } from "./diagram.ts";
import type { Figure } from "./figure.ts";
import { WARM_TINT } from "./labels.ts";

/** A number for the edge between two nodes. One given for the same direction comes before one for the reverse. */
export interface EdgeValue {
  readonly from: string;
  readonly to: string;
  readonly value: number;
}

export interface PlotGraphOptions {
  /** Nodes in time order, drawn as bands. Nodes in no tier come last. Default: none. */
  readonly tiers?: readonly (readonly string[])[];
  /** Default "Tier 1", "Tier 2" and so on. */
  readonly tierNames?: readonly string[];
  /** Written on the edges. Default: a structural causal model's linear coefficients. */
  readonly coefficients?: readonly EdgeValue[];
  /** From 0 to 1, written as percentages; an edge under 0.8 is dashed. Default: a bootstrap's shares. */
  readonly stability?: readonly EdgeValue[];
  /** Nodes to tint, such as the outcome. Default none. */
  readonly highlight?: readonly string[];
}

const MEANINGS: readonly (readonly [EdgeType, string])[] = [
  ["-->", "cause"],
  ["---", "direction unsettled"],
  ["<->", "hidden common cause"],
  ["o->", "cause, or hidden common cause"],
  ["o-o", "any kind of link"],
];

/** An edge that fewer of the resamples give again is dashed. */
export const FIRM = 0.8;

function readOptions(options: PlotGraphOptions) {
  const edgeValues = (range?: NumberRange) =>
    optional(arrayOf(optionsWith({ from: aText(), to: aText(), value: aNumber(range) })));
  return parseOptions("plotGraph", options, {
    tiers: optional(arrayOf(aNameList())),
    tierNames: optional(aNameList()),
    coefficients: edgeValues(),
    stability: edgeValues({ atLeast: 0, atMost: 1 }),
    highlight: optional(aNameList()),
  });
}

function valueOn({ from, to }: Edge, values: readonly EdgeValue[]): number | undefined {
  const between = (a: string, b: string) => values.find((entry) => entry.from === a && entry.to === b);
  return (between(from, to) ?? between(to, from))?.value;
}

function styleEdges(
  graph: Graph,
  coefficients: readonly EdgeValue[],
  stability: readonly EdgeValue[],
): DiagramEdge[] {
  return graph.edges.map((edge) => {
    const [coefficient, share] = [valueOn(edge, coefficients), valueOn(edge, stability)];
    const parts = [
      coefficient === undefined ? [] : formatNumber(coefficient, 2),
      share === undefined ? [] : formatPercent(share),
    ];
    return { ...edge, label: parts.flat().join(", "), dashed: (share ?? 1) < FIRM };
  });
}

/** `own` is what the result that holds the graph would write on it; the user's `options` come first. */
export function drawGraph(given: Graph, options: PlotGraphOptions = {}, own: PlotGraphOptions = {}): Figure {
  const settings = { ...own, ...readOptions(options) };
  const { tiers = [], tierNames = [], highlight = [], coefficients = [], stability = [] } = settings;
  const graph = createGraph({ nodes: given.nodes, edges: given.edges, latent: given.latent });
  const tiered = tiers.flat();
  checkDistinct(tiered, "tiers");
  const ends = [...coefficients, ...stability].flatMap(({ from, to }) => [from, to]);
  for (const name of [...tiered, ...highlight, ...ends]) indexOfName(name, graph.nodes, "node");
  const edges = styleEdges(graph, coefficients, stability);
  return drawDiagram({
    title: "Graph",
    nodes: graph.nodes.map((name) => ({
      name,
      tier: tiered.includes(name) ? tiers.findIndex((tier) => tier.includes(name)) : tiers.length,
      latent: graph.latent.includes(name),
      fill: highlight.includes(name) ? WARM_TINT : undefined,
    })),
    edges,
    tierNames:
      tiers.length > 0 ? [...tiers.map((_, tier) => tierNames[tier] ?? `Tier ${tier + 1}`), "No tier"] : [],
    legend: MEANINGS.filter(([type]) => edges.some((edge) => edge.type === type)).map(([type, text]) =>
      edgeLegend(text, { type }),
    ),
    footnote: [
      graph.latent.length > 0 ? "An ellipse is not measured." : [],
      stability.length > 0
        ? `A percentage is how often resamples join the two; under ${formatPercent(FIRM)}, the edge is dashed.`
        : [],
    ]
      .flat()
      .join(" "),
  });
}

/** Draws the graph that a result holds. */
export function drawGraphOf(source: { readonly graph: Graph | null }, options?: PlotGraphOptions): Figure {
  return source?.graph
    ? drawGraph(source.graph, options)
    : refuseInput("plotGraph", "a graph, or a result that holds one", source);
}
