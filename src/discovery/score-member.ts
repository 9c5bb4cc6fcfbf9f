import { COMPELLED, type EquivalenceClass, REVERSIBLE } from "./score-class.ts";

/** The far ends of a node's undirected edges. */
export function undirectedNeighbors(graph: EquivalenceClass, node: number): number[] {
  const neighbors: number[] = [];
  const parents = graph.parents[node];
  const children = graph.children[node];
  for (let i = 0; i < parents.length; i++)
    if (graph.label(parents[i], node) === REVERSIBLE) neighbors.push(parents[i]);
  const fromParents = neighbors.length;
  for (let i = 0; i < children.length; i++)
    if (graph.label(node, children[i]) === REVERSIBLE) neighbors.push(children[i]);
  // The order must not depend on which member stands for the class.
  return fromParents > 0 && neighbors.length > fromParents ? neighbors.sort((a, b) => a - b) : neighbors;
}

export function isAdjacentToAll(graph: EquivalenceClass, node: number, others: readonly number[]): boolean {
  for (let i = 0; i < others.length; i++)
    if (others[i] !== node && !graph.isAdjacent(node, others[i])) return false;
  return true;
}

/** Whether exactly `inward`, of the undirected edges at `node`, point to it in the DAG. */
export function hasInward(graph: EquivalenceClass, node: number, inward: readonly number[]): boolean {
  const parents = graph.parents[node];
  let count = 0;
  for (let i = 0; i < parents.length; i++) {
    if (graph.label(parents[i], node) !== REVERSIBLE) continue;
    if (!inward.includes(parents[i])) return false;
    count++;
  }
  return count === inward.length;
}

/**
 * Changes to a member of the class in which exactly `inward`, of the undirected edges at `center`, point to it.
 * This is Dor and Tarsi's (1992) removal of sinks, within the undirected component of `center`.
 * Returns false, leaving the DAG to be undone, if knowledge allows no such member.
 */
export function chooseMember(graph: EquivalenceClass, center: number, inward: readonly number[]): boolean {
  if (hasInward(graph, center, inward)) return true;
  const remaining = new Set([center]);
  for (const node of remaining) for (const next of undirectedNeighbors(graph, node)) remaining.add(next);

  const mustPointTo = (from: number, to: number) => {
    if (!graph.isUndirected(from, to)) return graph.label(from, to) === COMPELLED;
    return from === center ? !inward.includes(to) : to === center && inward.includes(from);
  };
  // The farthest nodes come first: they are the likeliest sinks.
  const queue = [...remaining].reverse();
  for (const node of queue) {
    if (!remaining.has(node)) continue;
    const around = graph.parents[node].concat(graph.children[node]).filter((next) => remaining.has(next));
    if (around.some((next) => mustPointTo(node, next) || !isAdjacentToAll(graph, next, around))) continue;
    remaining.delete(node);
    for (const next of around) {
      if (graph.label(node, next) === REVERSIBLE) graph.flip(node, next);
      queue.push(next);
    }
  }
  return remaining.size === 0;
}
