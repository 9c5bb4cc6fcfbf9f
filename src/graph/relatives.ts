// The nodes around a node: its ancestors, descendants, Markov blanket and neighborhood.

import { aCount, optional, parseOptions } from "../core/schema.ts";
import { checkGraph, type Graph, nodeFinder } from "./graph.ts";
import { linkGraph, nameList, reachFrom, readAcyclic } from "./links.ts";
import { toMag } from "./orient/pag.ts";

/**
 * Orders the nodes so that causes come before their effects. `<->` edges do not affect the order.
 *
 * @throws CausalError `cyclic-graph`, spelling out one cycle.
 * @example
 * ```ts
 * topologicalOrder(createGraph({ edges: ["posts --> exam", "prior --> posts"] })); // ["prior", "posts", "exam"]
 * ```
 */
export function topologicalOrder(dag: Graph): string[] {
  const { graph, order } = readAcyclic(dag, "topologicalOrder", ["-->", "<->"]);
  return order.map((node) => graph.nodes[node]);
}

function follow(
  input: Graph,
  nodes: string | readonly string[],
  direction: "parents" | "children",
  caller: string,
): string[] {
  const { graph, find, [direction]: steps } = linkGraph(checkGraph(input, caller));
  const firstSteps = nameList("nodes", nodes).flatMap((name) => steps[find(name)]);
  const reached = reachFrom(steps, firstSteps);
  return graph.nodes.filter((_, node) => reached[node]);
}

/**
 * Lists direct and indirect causes: the nodes from which a path of one or more `-->` edges leads to any of `nodes`, in
 * the graph's order.
 *
 * @example
 * ```ts
 * ancestors(createGraph({ edges: ["prior --> posts", "posts --> exam"] }), "exam"); // ["prior", "posts"]
 * ```
 */
export function ancestors(graph: Graph, nodes: string | readonly string[]): string[] {
  return follow(graph, nodes, "parents", "ancestors");
}

/**
 * Lists direct and indirect effects: the nodes to which a path of one or more `-->` edges leads from any of `nodes`,
 * in the graph's order.
 *
 * @example
 * ```ts
 * descendants(createGraph({ edges: ["prior --> posts", "posts --> exam"] }), "prior"); // ["posts", "exam"]
 * ```
 */
export function descendants(graph: Graph, nodes: string | readonly string[]): string[] {
  return follow(graph, nodes, "children", "descendants");
}

/**
 * Lists all that is needed to predict a node: the nodes that make it independent of all others. In a DAG or its class,
 * they are its parents, its children and their other parents. With hidden causes, they are every measured node that a
 * path of colliders joins to it.
 *
 * @example
 * ```ts
 * markovBlanket(graph, "exam");
 * ```
 */
export function markovBlanket(input: Graph, node: string): string[] {
  const checked = checkGraph(input, "markovBlanket");
  const graph = checked.latent.length > 0 && !checked.latent.includes(node) ? toMag(checked) : checked;
  const find = nodeFinder(graph.nodes);
  const target = find(node);
  const blanket = new Set<number>();
  const pointingAt = graph.nodes.map((): number[] => []);
  const children: number[] = [];
  for (const edge of graph.edges) {
    const [from, to] = [find(edge.from), find(edge.to)];
    if (from === target || to === target) blanket.add(from).add(to);
    if (!edge.type.endsWith(">")) continue;
    pointingAt[to].push(from);
    if (edge.type === "<->") pointingAt[from].push(to);
    if (from === target) children.push(to);
  }
  const { spouses } = linkGraph(graph);
  const colliders = reachFrom(spouses, [target, ...children]);
  for (const [collider, sources] of pointingAt.entries()) {
    if (colliders[collider]) for (const source of sources) blanket.add(source);
  }
  return graph.nodes.filter((_, index) => index !== target && blanket.has(index));
}

export interface NeighborhoodOptions {
  /** The most edges, of any type, between a kept node and the center. Default 1. */
  readonly distance?: number;
}

/**
 * Cuts out the part of a graph around one node, with every edge among the nodes that are kept.
 *
 * @example
 * ```ts
 * plot(neighborhood(graph, "exam", { distance: 2 }));
 * ```
 */
export function neighborhood(input: Graph, node: string, options: NeighborhoodOptions = {}): Graph {
  const { distance } = parseOptions("neighborhood", options, { distance: optional(aCount(), 1) });
  const { nodes, edges, latent } = checkGraph(input, "neighborhood");
  const kept = new Set([nodes[nodeFinder(nodes)(node)]]);
  for (let step = 0; step < distance; step++) {
    const crossing = edges.filter(({ from, to }) => kept.has(from) !== kept.has(to));
    if (crossing.length === 0) break;
    for (const { from, to } of crossing) kept.add(from).add(to);
  }
  return {
    nodes: nodes.filter((name) => kept.has(name)),
    edges: edges.filter(({ from, to }) => kept.has(from) && kept.has(to)),
    latent: latent.filter((name) => kept.has(name)),
    ...(input.unsettled && { unsettled: true }),
    ...(input.pag && { pag: true }),
  };
}
