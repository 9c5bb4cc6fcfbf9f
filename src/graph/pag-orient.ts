import type { ResolvedKnowledge } from "./knowledge.ts";
import {
  ARROW,
  adjacentPairs,
  CIRCLE,
  hasDirectedPath,
  isDirected,
  type MarkedGraph,
  markAt,
  orient,
  type Pair,
  setEdge,
  setMark,
  TAIL,
} from "./marks.ts";
import { type Demand, PAG_RULES, type PagEvidence, type PagRule } from "./pag-rules.ts";
import { type Triple, tripleSet, unshieldedTriples } from "./triples.ts";

/** Makes every mark a circle, except that a forbidden cause gets an arrowhead and a required edge is directed. */
export function resetToCircles(graph: MarkedGraph, knowledge?: ResolvedKnowledge): void {
  const markOf = (from: number, to: number) => (knowledge?.isForbidden(from, to) ? ARROW : CIRCLE);
  for (const [a, b] of adjacentPairs(graph)) setEdge(graph, a, b, markOf(a, b), markOf(b, a));
  for (const [from, to] of knowledge?.required ?? []) orient(graph, from, to);
}

/** Whether from --> to lies on a directed cycle. */
function closesCycle(graph: MarkedGraph, from: number, to: number): boolean {
  return isDirected(graph, from, to) && hasDirectedPath(graph, to, from);
}

/** Meets all the demands that contradict neither each other nor a settled mark; returns the others' positions. */
function meetDemands(graph: MarkedGraph, demands: readonly Demand[]): Set<number> {
  const asked = new Map<number, number>();
  const keyOf = (from: number, to: number) => from * graph.size + to;
  for (const [from, to, mark] of demands.flat()) {
    const earlier = asked.get(keyOf(from, to)) ?? markAt(graph, from, to);
    asked.set(keyOf(from, to), earlier === CIRCLE || earlier === mark ? mark : -1);
  }
  const unmet = new Set<number>();
  for (const [position, demand] of demands.entries()) {
    if (demand.some(([from, to]) => asked.get(keyOf(from, to)) === -1)) unmet.add(position);
    else for (const [from, to, mark] of demand) setMark(graph, from, to, mark);
  }
  const tails = demands.flatMap((demand, position) =>
    demand
      .filter(([from, to, mark]) => mark === TAIL && !unmet.has(position) && closesCycle(graph, to, from))
      .map(([from, to]) => ({ from, to, position })),
  );
  for (const { from, to, position } of tails) {
    setMark(graph, from, to, CIRCLE);
    unmet.add(position);
  }
  return unmet;
}

/**
 * Applies Zhang's rules in place until none has more to say. A rule is applied everywhere at once, so the order
 * of the nodes does not matter. Where it would set one mark both ways or close a cycle, the circle stays.
 * @returns The edges on which that happened.
 */
function applyPagRules(graph: MarkedGraph, evidence: PagEvidence): Pair[] {
  const conflicts: Pair[] = [];
  let circles = adjacentPairs(graph).flatMap(([a, b]): Pair[] => [
    [a, b],
    [b, a],
  ]);
  const apply = (rule: PagRule): boolean => {
    const places: Pair[] = [];
    const demands: Demand[] = [];
    circles = circles.filter((place) => {
      const [a, c] = place;
      if (markAt(graph, c, a) !== CIRCLE) return false;
      const demand = rule(graph, a, c, evidence);
      if (!demand) return true;
      places.push(place);
      demands.push(demand);
      return false;
    });
    for (const position of meetDemands(graph, demands)) conflicts.push(places[position]);
    return demands.length > 0;
  };
  while (PAG_RULES.some(apply));
  return conflicts;
}

interface PagOptions {
  /**
   * Whether `middle` is a collider between the nonadjacent `start` and `end`, that is, absent from the set that
   * separates them; undefined if unknown. It is asked about unshielded triples and discriminating paths.
   */
  readonly isCollider: PagEvidence["isCollider"];
  readonly knowledge?: ResolvedKnowledge;
}

/** Marks the unshielded colliders on a graph of circles (R0). Returns the triples that stay undecided. */
function markColliders(
  graph: MarkedGraph,
  isCollider: PagEvidence["isCollider"],
): { ambiguous: Triple[]; conflicts: Pair[] } {
  const ambiguous: Triple[] = [];
  const conflicts: Pair[] = [];
  for (const triple of unshieldedTriples(graph)) {
    const [a, middle, c] = triple;
    const verdict = isCollider(a, middle, c);
    if (verdict === undefined) ambiguous.push(triple);
    if (!verdict) continue;
    const required = [a, c].filter((end) => markAt(graph, end, middle) === TAIL);
    for (const end of required) conflicts.push([middle, end]);
    if (required.length === 0) for (const end of [a, c]) setMark(graph, end, middle, ARROW);
  }
  return { ambiguous, conflicts };
}

/** Turns a skeleton into a PAG in place: circles and knowledge, then colliders, then Zhang's rules. */
export function orientPag(
  graph: MarkedGraph,
  options: PagOptions,
): { ambiguous: Triple[]; conflicts: Pair[] } {
  const { isCollider, knowledge } = options;
  resetToCircles(graph, knowledge);
  const { ambiguous, conflicts } = markColliders(graph, isCollider);
  const later = applyPagRules(graph, { isCollider, isAmbiguous: tripleSet(ambiguous, graph.size) });
  return { ambiguous, conflicts: [...conflicts, ...later] };
}
