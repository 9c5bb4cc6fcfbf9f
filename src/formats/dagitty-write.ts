import { checkNames, checkOptions, checkText } from "../core/options.ts";
import { checkGraph, type Graph, nodeFinder } from "../graph/graph.ts";
import { joinLines, refuseName } from "./words.ts";

export interface ToDagittyOptions {
  /** The node to mark as the exposure. Default: none. */
  readonly treatment?: string;
  /** Default: none. */
  readonly outcome?: string;
  /** The nodes to mark as adjusted. Default: none. */
  readonly adjustFor?: readonly string[];
}

const ARROWS = { "-->": "->", "---": "--", "<->": "<->", "o->": "@->", "o-o": "@-@" };

/** dagitty's strings escape only the quote, and its parser takes a node named "graph" for the drawing's settings. */
function quoteName(name: string): string {
  if (/\p{Cc}|\\$|^graph$/u.test(name)) refuseName(name, "dagitty's syntax");
  return /^[\w.]+$/.test(name) ? name : `"${name.replaceAll('"', '\\"')}"`;
}

/** Writes a graph in dagitty's syntax, as a `dag`, a `pdag` or a `pag`, whichever its edges call for. */
export function toDagitty(graph: Graph, options: ToDagittyOptions = {}): string {
  checkOptions("toDagitty", options, ["treatment", "outcome", "adjustFor"]);
  const { nodes, edges, latent } = checkGraph(graph, "toDagitty");
  const listed = (key: "treatment" | "outcome") =>
    options[key] === undefined ? [] : [checkText(key, options[key])];
  const roles = {
    latent,
    exposure: listed("treatment"),
    outcome: listed("outcome"),
    adjusted: checkNames("adjustFor", options.adjustFor ?? []),
  };
  const find = nodeFinder(nodes);
  const attributes = nodes.map((): string[] => []);
  for (const [role, names] of Object.entries(roles))
    for (const name of names) attributes[find(name)].push(role);
  const types = new Set(edges.map(({ type }) => type));
  const kind = types.has("o->") || types.has("o-o") ? "pag" : types.has("---") ? "pdag" : "dag";
  return joinLines([
    `${kind} {`,
    ...nodes.map(
      (name, index) =>
        quoteName(name) + (attributes[index].length > 0 ? ` [${attributes[index].join(",")}]` : ""),
    ),
    ...edges.map(({ from, to, type }) => `${quoteName(from)} ${ARROWS[type]} ${quoteName(to)}`),
    "}",
  ]);
}
