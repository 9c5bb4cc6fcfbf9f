import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName, lookUp } from "../../core/names.ts";
import { formatNumber, formatPercent } from "../../core/number-format.ts";
import { checkNames, checkNumber, checkOptions, checkText } from "../../core/options.ts";
import { quote } from "../../core/wording.ts";
import { createGraph, type Edge, type EdgeType, type Graph } from "../../graph/graph.ts";
import type { Scm } from "../../methods/counterfactual/scm.ts";
import type { GraphBootstrap } from "../../methods/discovery/stability.ts";
import type { Study } from "../../study/types.ts";
import type { WeeklyStudy } from "../../study/weeks.ts";
import { type DiagramEdge, drawDiagram, edgeLegend } from "../../view/charts/diagram.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { WARM_TINT } from "../../view/charts/labels.ts";
import { kindOf, readingResult, refuseInput } from "../../view/input.ts";
import { drawStudyGraph, drawWeeklyGraph, FIRM } from "./study-figures.ts";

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

export type GraphSource = Graph | { readonly graph: Graph | null };

const MEANINGS: readonly (readonly [EdgeType, string])[] = [
  ["-->", "cause"],
  ["---", "direction unsettled"],
  ["<->", "hidden common cause"],
  ["o->", "cause, or hidden common cause"],
  ["o-o", "any kind of link"],
];

function checkValues(
  name: string,
  values: readonly EdgeValue[],
  { nodes }: Graph,
  range = {},
): readonly EdgeValue[] {
  if (!Array.isArray(values))
    throw new CausalError(
      "invalid-option",
      `${name} must be an array of { from, to, value }, got ${quote(values)}.`,
    );
  for (const entry of values) {
    checkOptions(`Each of ${name}`, entry, ["from", "to", "value"]);
    for (const end of [entry.from, entry.to]) indexOfName(checkText(`A node in ${name}`, end), nodes, "node");
    checkNumber(`A value in ${name}`, entry.value, range);
  }
  return values;
}

function valueOn({ from, to }: Edge, values: readonly EdgeValue[]): number | undefined {
  const between = (a: string, b: string) => values.find((entry) => entry.from === a && entry.to === b);
  return (between(from, to) ?? between(to, from))?.value;
}

function defaultsOf(source: GraphSource): PlotGraphOptions {
  if (kindOf(source) === "graphBootstrap")
    return {
      stability: (source as GraphBootstrap).adjacencies.map(({ from, to, share }) => ({
        from,
        to,
        value: share,
      })),
    };
  if (kindOf(source) !== "scm") return {};
  const { graph, equations } = source as Scm;
  const coefficients = graph.edges.flatMap(({ from, to }) => {
    const equation = lookUp(equations, to);
    const isBent =
      lookUp(equation?.curves, from) || equation?.products?.some(({ variables }) => variables.includes(from));
    const value = lookUp(equation?.coefficients, from);
    return value === undefined || isBent ? [] : [{ from, to, value }];
  });
  return { coefficients };
}

function styleEdges(graph: Graph, options: PlotGraphOptions): DiagramEdge[] {
  const coefficients = checkValues("coefficients", options.coefficients ?? [], graph);
  const stability = checkValues("stability", options.stability ?? [], graph, { atLeast: 0, atMost: 1 });
  return graph.edges.map((edge) => {
    const [coefficient, share] = [valueOn(edge, coefficients), valueOn(edge, stability)];
    const parts = [
      coefficient === undefined ? [] : formatNumber(coefficient, 2),
      share === undefined ? [] : formatPercent(share),
    ];
    return { ...edge, label: parts.flat().join(", "), dashed: (share ?? 1) < FIRM };
  });
}

function drawGraph(graph: Graph, options: PlotGraphOptions): Figure {
  const { tiers = [], tierNames = [], highlight = [], stability = [] } = options;
  if (!Array.isArray(tiers))
    throw new CausalError(
      "invalid-option",
      `tiers must be an array of arrays of names, got ${quote(tiers)}.`,
    );
  const tiered = tiers.flatMap((tier) => checkNames("Each tier", tier));
  checkDistinct(tiered, "tiers");
  checkNames("tierNames", tierNames);
  for (const name of [...tiered, ...checkNames("highlight", highlight)])
    indexOfName(name, graph.nodes, "node");
  const edges = styleEdges(graph, options);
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

/**
 * Draws a graph, or the graph of a search, a bootstrap, a structural causal model or a study.
 * A study brings its own tiers and stability, and takes no options; to restyle it, pass `study.graph`.
 *
 * @throws CausalError `limit-exceeded` above 150 nodes or 300 edges.
 * @example
 * plotGraph(pc(data, { knowledge }), { tiers: knowledge.tiers, highlight: ["exam"] }).svg;
 */
export function plotGraph(source: GraphSource, options: PlotGraphOptions = {}): Figure {
  const kind = kindOf(source);
  return readingResult("plotGraph", source, () => {
    if (kind === "study" || kind === "weeklyStudy") {
      checkOptions("plotGraph of a study", options, []);
      return kind === "study" ? drawStudyGraph(source as Study) : drawWeeklyGraph(source as WeeklyStudy);
    }
    checkOptions("plotGraph", options, ["tiers", "tierNames", "coefficients", "stability", "highlight"]);
    const graph = kind === "graph" ? (source as Graph) : (source as { graph?: Graph } | null)?.graph;
    if (!graph) return refuseInput("plotGraph", "a graph, or a result that holds one", source);
    const { nodes, edges, latent } = graph;
    return drawGraph(createGraph({ nodes, edges, latent }), { ...defaultsOf(source), ...options });
  });
}
