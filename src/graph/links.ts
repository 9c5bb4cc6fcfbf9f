// A graph as lists of parents, children and spouses, and walks along them.

import { CausalError } from "../core/error.ts";
import { aNameList, checkValue } from "../core/schema.ts";
import { quote } from "../core/wording.ts";
import { checkEdgeTypes, checkGraph, type EdgeType, type Graph, nodeFinder } from "./graph.ts";

export type Lists = readonly (readonly number[])[];

/** A graph's `-->` and `<->` edges as lists of indices. Unlike marks, it holds cycles and doubled pairs. */
export interface Links {
  readonly parents: Lists;
  readonly children: Lists;
  /** The nodes joined to each node by `<->`. */
  readonly spouses: Lists;
}

export interface LinkedGraph extends Links {
  readonly graph: Graph;
  /** A node's index in `graph.nodes`; refuses an unknown name. */
  readonly find: (name: string) => number;
}

export interface AcyclicGraph extends LinkedGraph {
  /** Node indices, causes before their effects. */
  readonly order: readonly number[];
}

/** Indexes a checked graph by the order of its nodes. Other types of edge are left out. */
export function linkGraph(graph: Graph): LinkedGraph {
  const find = nodeFinder(graph.nodes);
  const lists = () => graph.nodes.map((): number[] => []);
  const [parents, children, spouses] = [lists(), lists(), lists()];
  for (const { from, to, type } of graph.edges) {
    if (type !== "-->" && type !== "<->") continue;
    (type === "-->" ? children : spouses)[find(from)].push(find(to));
    (type === "-->" ? parents : spouses)[find(to)].push(find(from));
  }
  return { graph, find, parents, children, spouses };
}

/** The same arrows, listed at their other end: children from parents. */
function reversed(lists: Lists): Lists {
  const opposite = lists.map((): number[] => []);
  for (const [node, list] of lists.entries()) for (const other of list) opposite[other].push(node);
  return opposite;
}

/** Kahn's algorithm. The order is short of the nodes that lie on or below a directed cycle. */
export function sortTopologically(parents: Lists, children = reversed(parents)): number[] {
  const waiting = parents.map((list) => list.length);
  const order = [...waiting.keys()].filter((node) => waiting[node] === 0);
  for (const node of order) {
    for (const child of children[node]) if (--waiting[child] === 0) order.push(child);
  }
  return order;
}

/** One directed cycle as text, given the incomplete order that `sortTopologically` found. */
export function describeCycle(parents: Lists, order: readonly number[], names: readonly string[]): string {
  const sorted = new Set(order);
  const isUnsorted = (node: number) => !sorted.has(node);
  const walk = new Set<number>();
  let node = names.findIndex((_, index) => isUnsorted(index));
  while (!walk.has(node)) {
    walk.add(node);
    node = parents[node].filter(isUnsorted)[0];
  }
  const steps = [...walk];
  const cycle = [node, ...steps.slice(steps.indexOf(node)).reverse()];
  return cycle.map((index) => quote(names[index])).join(" --> ");
}

/** Checks and indexes a user's graph for a `caller` that needs no directed cycle and only these edge types. */
export function readAcyclic(
  input: Graph,
  caller: string,
  allowed: readonly EdgeType[] = ["-->"],
): AcyclicGraph {
  const graph = checkGraph(input, caller);
  checkEdgeTypes(graph, allowed, caller);
  const links = linkGraph(graph);
  const order = sortTopologically(links.parents, links.children);
  if (order.length < graph.nodes.length) {
    throw new CausalError(
      "cyclic-graph",
      `${caller} needs a graph without a cycle, but it has ${describeCycle(links.parents, order, graph.nodes)}. Remove or reverse one of these edges.`,
    );
  }
  return { ...links, order };
}

/**
 * Flags the starts and all that `steps` lead to from them: with `parents`, the starts and their ancestors.
 * @param isBlocked - Nodes that no step enters.
 */
export function reachFrom(steps: Lists, starts: Iterable<number>, isBlocked?: Uint8Array): Uint8Array {
  const reached = new Uint8Array(steps.length);
  const stack = [...starts];
  for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
    if (reached[node]) continue;
    reached[node] = 1;
    for (const next of steps[node]) if (!isBlocked?.[next]) stack.push(next);
  }
  return reached;
}

/** One name or several, as a list. */
export function nameList(argument: string, value: string | readonly string[]): readonly string[] {
  return typeof value === "string" ? [value] : checkValue(argument, value, aNameList());
}
