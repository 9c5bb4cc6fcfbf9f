// Meek (1995), "Causal inference and causal explanation with background knowledge".

import type { ResolvedKnowledge } from "../knowledge.ts";
import { sortTopologically } from "../links.ts";
import {
  adjacentPairs,
  hasDirectedPath,
  isAdjacent,
  isDirected,
  isUndirected,
  type MarkedGraph,
  orient,
  type Pair,
  setEdge,
  TAIL,
  type TripleCheck,
} from "../marks.ts";

/** Rule 1: c --> a --- b with c and b apart; b --> a would make a new collider. */
function avoidsCollider(graph: MarkedGraph, a: number, b: number, isAmbiguous: TripleCheck): boolean {
  return graph.neighbors[a].some(
    (c) => isDirected(graph, c, a) && !isAdjacent(graph, c, b) && !isAmbiguous(c, a, b),
  );
}

/** Rule 2: a --> c --> b; b --> a would make a cycle. */
function avoidsCycle(graph: MarkedGraph, a: number, b: number): boolean {
  return graph.neighbors[a].some((c) => isDirected(graph, a, c) && isDirected(graph, c, b));
}

/** Rule 3: a --- c --> b and a --- d --> b, with c and d apart. */
function pointsAtCollider(graph: MarkedGraph, a: number, b: number, isAmbiguous: TripleCheck): boolean {
  const sides = graph.neighbors[a].filter((c) => isUndirected(graph, a, c) && isDirected(graph, c, b));
  return sides.some((c) => sides.some((d) => c < d && !isAdjacent(graph, c, d) && !isAmbiguous(c, a, d)));
}

/** Rule 4: a --- d --> c --> b, with a adjacent to c, and d and b apart. Only knowledge makes it apply. */
function followsChain(graph: MarkedGraph, a: number, b: number, isAmbiguous: TripleCheck): boolean {
  const around = graph.neighbors[a];
  const startsChain = (d: number, c: number) =>
    isDirected(graph, d, c) && isUndirected(graph, a, d) && !isAdjacent(graph, d, b) && !isAmbiguous(d, a, b);
  return around.some((c) => isDirected(graph, c, b) && around.some((d) => startsChain(d, c)));
}

function isImplied(graph: MarkedGraph, a: number, b: number, isAmbiguous: TripleCheck): boolean {
  return (
    avoidsCollider(graph, a, b, isAmbiguous) ||
    avoidsCycle(graph, a, b) ||
    pointsAtCollider(graph, a, b, isAmbiguous) ||
    followsChain(graph, a, b, isAmbiguous)
  );
}

interface Orientations {
  /** The edges that were directed, as [from, to]. */
  readonly oriented: Pair[];
  /** The edges left undirected, since the rules point both ways or would close a cycle. */
  readonly conflicts: Pair[];
}

/** With more new arrows than this, one check of the whole graph is cheaper than a search from each. */
const MOST_SEARCHED_ARROWS = 32;

function isAcyclic(graph: MarkedGraph): boolean {
  const parents = graph.neighbors.map((list, node) => list.filter((other) => isDirected(graph, other, node)));
  return sortTopologically(parents).length === graph.size;
}

/** Directs undirected edges all at once, then takes back those that lie on a cycle, so that order is moot. */
export function orientTogether(graph: MarkedGraph, arrows: readonly Pair[]): Orientations {
  for (const [from, to] of arrows) orient(graph, from, to);
  if (arrows.length > MOST_SEARCHED_ARROWS && isAcyclic(graph))
    return { oriented: [...arrows], conflicts: [] };
  const result: Orientations = { oriented: [], conflicts: [] };
  for (const arrow of arrows) {
    result[hasDirectedPath(graph, arrow[1], arrow[0]) ? "conflicts" : "oriented"].push(arrow);
  }
  for (const [a, b] of result.conflicts) setEdge(graph, a, b, TAIL, TAIL);
  return result;
}

/**
 * Directs each undirected edge that knowledge allows one way only. Required edges and tiers go first, since they
 * cannot form a cycle; edges whose reverse is forbidden by name can.
 */
export function orientByKnowledge(graph: MarkedGraph, knowledge: ResolvedKnowledge): Orientations {
  const { tierOf } = knowledge;
  const firm: Pair[] = [];
  const forced: Pair[] = [];
  for (const [a, b] of knowledge.isEmpty ? [] : adjacentPairs(graph)) {
    if (!isUndirected(graph, a, b) || knowledge.isForbidden(a, b) === knowledge.isForbidden(b, a)) continue;
    const [from, to] = knowledge.isForbidden(a, b) ? [b, a] : [a, b];
    const isFirm = knowledge.isRequired(from, to) || (tierOf[from] >= 0 && tierOf[from] < tierOf[to]);
    (isFirm ? firm : forced).push([from, to]);
  }
  const [first, second] = [firm, forced].map((arrows) => orientTogether(graph, arrows));
  return {
    oriented: first.oriented.concat(second.oriented),
    conflicts: first.conflicts.concat(second.conflicts),
  };
}

interface MeekOptions {
  /** Edges that it allows one way only are directed first. */
  readonly knowledge?: ResolvedKnowledge;
  /** Triples from which nothing may be concluded. */
  readonly isAmbiguous?: TripleCheck;
  /** The only edges that the rules could direct. Default: all. */
  readonly edges?: readonly Pair[];
}

/**
 * Directs, in place, every edge that the four rules imply. Each round reads the graph as the last one left it,
 * so the result does not depend on the order of the nodes even where the rules disagree. No cycle is made.
 */
export function applyMeekRules(graph: MarkedGraph, options: MeekOptions = {}): Orientations {
  const { knowledge, isAmbiguous = () => false, edges = adjacentPairs(graph) } = options;
  const result = knowledge ? orientByKnowledge(graph, knowledge) : { oriented: [], conflicts: [] };
  const isOpen = ([a, b]: Pair) =>
    isUndirected(graph, a, b) && !knowledge?.isForbidden(a, b) && !knowledge?.isForbidden(b, a);
  let open = edges.filter(isOpen);
  // A rule can newly apply only within one edge of a new arrow.
  const isNearChange = new Uint8Array(graph.size).fill(1);
  for (;;) {
    const arrows: Pair[] = [];
    open = open.filter(([a, b]) => {
      if (!isNearChange[a] && !isNearChange[b]) return true;
      const forward = isImplied(graph, a, b, isAmbiguous);
      const backward = isImplied(graph, b, a, isAmbiguous);
      if (forward && backward) result.conflicts.push([a, b]);
      else if (forward || backward) arrows.push(forward ? [a, b] : [b, a]);
      return !forward && !backward;
    });
    if (arrows.length === 0) return result;
    const { oriented, conflicts } = orientTogether(graph, arrows);
    for (const pair of conflicts) result.conflicts.push(pair);
    isNearChange.fill(0);
    for (const pair of oriented) {
      result.oriented.push(pair);
      for (const end of pair) for (const node of graph.neighbors[end]) isNearChange[node] = 1;
    }
  }
}
