// Writes a graph for Graphviz or Mermaid.

import { checkGraph, type Graph, nodeFinder } from "../../graph/graph.ts";
import { joinLines } from "./graph-text.ts";

const DOT_STYLES = {
  "-->": "",
  "---": " [dir=none]",
  "<->": " [dir=both]",
  "o->": " [dir=both, arrowtail=odot]",
  "o-o": " [dir=both, arrowtail=odot, arrowhead=odot]",
};

/** Graphviz shows a node's name as a label, in which backslashes escape and `&` starts an entity. */
function quoteForDot(name: string): string {
  const escaped = name.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r");
  return `"${escaped.replace(/&(?=#?\w+;)/g, "&amp;")}"`;
}

/**
 * Writes a graph in Graphviz's DOT language. Observed nodes are boxes and latent ones ellipses.
 *
 * @example
 * ```ts
 * const dot = toDot(pc(data).graph);
 * ```
 */
export function toDot(graph: Graph): string {
  const { nodes, edges, latent } = checkGraph(graph, "toDot");
  const hidden = new Set(latent);
  return joinLines([
    "digraph {",
    "  node [shape=box];",
    ...nodes.map((name) => `  ${quoteForDot(name)}${hidden.has(name) ? " [shape=ellipse]" : ""};`),
    ...edges.map(({ from, to, type }) => `  ${quoteForDot(from)} -> ${quoteForDot(to)}${DOT_STYLES[type]};`),
    "}",
  ]);
}

// Mermaid has no link with a circle at one end and an arrow at the other, so that one gets a label.
const MERMAID_LINKS = { "-->": "-->", "---": "---", "<->": "<-->", "o->": '-.->|"o→"|', "o-o": "o--o" };

/** Entity codes keep punctuation from being read as Mermaid, Markdown or HTML. */
function quoteForMermaid(name: string): string {
  return `"${name.replace(/[^\p{L}\p{M}\p{N} ]/gu, (character) => `#${character.codePointAt(0)};`) || " "}"`;
}

/**
 * Writes a graph as a Mermaid flowchart. Observed nodes are boxes and latent ones rounded.
 *
 * @remarks
 * Mermaid has no link for `o->`, which is drawn dotted and labeled.
 *
 * @example
 * ```ts
 * const flowchart = toMermaid(pc(data).graph);
 * ```
 */
export function toMermaid(graph: Graph): string {
  const { nodes, edges, latent } = checkGraph(graph, "toMermaid");
  const hidden = new Set(latent);
  const find = nodeFinder(nodes);
  const shape = (name: string) =>
    hidden.has(name) ? `([${quoteForMermaid(name)}])` : `[${quoteForMermaid(name)}]`;
  return joinLines([
    "flowchart LR",
    ...nodes.map((name, index) => `  n${index}${shape(name)}`),
    ...edges.map(({ from, to, type }) => `  n${find(from)} ${MERMAID_LINKS[type]} n${find(to)}`),
  ]);
}
