// Zhang (2008), "On the completeness of orientation rules for causal discovery in the presence of latent
// confounders and selection bias", rules R1-R4 and R8-R10. R5-R7 concern selection bias, which we assume away.
// Each rule looks at the edge between a and c, whose mark at a is a circle.

import type { Graph } from "../graph.ts";
import type { ResolvedKnowledge } from "../knowledge.ts";
import { type AcyclicGraph, reachFrom, readAcyclic } from "../links.ts";
import {
  ARROW,
  adjacentPairs,
  CIRCLE,
  copyMarks,
  emptyMarks,
  fromMarks,
  hasDirectedPath,
  isAdjacent,
  isDirected,
  type MarkedGraph,
  markAt,
  orient,
  type Pair,
  setEdge,
  setMark,
  TAIL,
  type Triple,
  type TripleCheck,
  tripleSet,
  unshieldedTriples,
} from "../marks.ts";

interface PagEvidence {
  /**
   * Whether `middle` is a collider on a discriminating path between the nonadjacent `start` and `end`: true if it
   * is not in the set that separates them. Undefined if that is not known.
   */
  readonly isCollider: (start: number, middle: number, end: number) => boolean | undefined;
  /** Unshielded triples from which nothing may be concluded. */
  readonly isAmbiguous: TripleCheck;
}

/** The marks that a rule asks for, each as [from, to, the mark at to's end]. */
type Demand = readonly (readonly [number, number, number])[];
type PagRule = (graph: MarkedGraph, a: number, c: number, evidence: PagEvidence) => Demand | false;

const pointsAt = (graph: MarkedGraph, a: number, b: number) => markAt(graph, a, b) === ARROW;

const asCause = (a: number, c: number): Demand => [
  [c, a, TAIL],
  [a, c, ARROW],
];

function isNoncollider(graph: MarkedGraph, a: number, middle: number, c: number, evidence: PagEvidence) {
  return a !== c && !isAdjacent(graph, a, c) && !evidence.isAmbiguous(a, middle, c);
}

/** R1: b *-> a o-* c, with b and c apart, gives a --> c. */
const avoidCollider: PagRule = (graph, a, c, evidence) =>
  graph.neighbors[a].some((b) => pointsAt(graph, b, a) && isNoncollider(graph, b, a, c, evidence)) &&
  asCause(a, c);

/** R2: c --> b *-> a, or c *-> b --> a, gives c *-> a. */
const avoidCycle: PagRule = (graph, a, c) =>
  graph.neighbors[a].some(
    (b) =>
      pointsAt(graph, c, b) && pointsAt(graph, b, a) && (isDirected(graph, c, b) || isDirected(graph, b, a)),
  ) && [[c, a, ARROW]];

/** R3: b *-> a <-* d and b *-o c o-* d, with b and d apart, give c *-> a. */
const pointAtCollider: PagRule = (graph, a, c, evidence) => {
  const sides = graph.neighbors[a].filter((b) => pointsAt(graph, b, a) && markAt(graph, b, c) === CIRCLE);
  return sides.some((b) => sides.some((d) => isNoncollider(graph, b, c, d, evidence))) && [[c, a, ARROW]];
};

/** The starts of the shortest paths start *-> ... <-> last <-* a, whose inner nodes are all parents of c. */
function discriminatingStarts(graph: MarkedGraph, last: number, a: number, c: number): number[] {
  const seen = new Set([last, a, c]);
  for (let layer = [last]; layer.length > 0; ) {
    const starts: number[] = [];
    const next: number[] = [];
    for (const collider of layer) {
      for (const node of graph.neighbors[collider]) {
        if (seen.has(node) || !pointsAt(graph, node, collider)) continue;
        if (!isAdjacent(graph, node, c)) starts.push(node);
        else if (isDirected(graph, node, c) && pointsAt(graph, collider, node)) next.push(node);
        else continue;
        seen.add(node);
      }
    }
    if (starts.length > 0) return starts;
    layer = next;
  }
  return [];
}

/** R4: on a discriminating path, the separating set of its ends tells whether a is a collider. */
const discriminate: PagRule = (graph, a, c, evidence) => {
  const asCollider: [number, number, number][] = [];
  let isCause = false;
  for (const last of graph.neighbors[a]) {
    if (!pointsAt(graph, a, last) || !isDirected(graph, last, c)) continue;
    for (const start of discriminatingStarts(graph, last, a, c)) {
      const isCollider = evidence.isCollider(start, a, c);
      if (isCollider) asCollider.push([last, a, ARROW], [c, a, ARROW], [a, c, ARROW]);
      else if (isCollider === false) isCause = true;
    }
  }
  return isCause ? [...asCollider, ...asCause(a, c)] : asCollider.length > 0 && asCollider;
};

/** R8: a --> b --> c and a o-> c give a --> c. */
const followChain: PagRule = (graph, a, c) =>
  pointsAt(graph, a, c) &&
  graph.neighbors[a].some((b) => isDirected(graph, a, b) && isDirected(graph, b, c)) &&
  asCause(a, c);

/** Whether the edge between a and b could be a --> b. */
function mayCause(graph: MarkedGraph, a: number, b: number): boolean {
  return markAt(graph, b, a) !== ARROW && markAt(graph, a, b) !== TAIL;
}

/**
 * The ends of the uncovered, potentially directed paths that begin with a, first. It searches over edges, not
 * paths, which takes polynomial time: the circle part of a PAG is chordal, so no such walk meets a node twice.
 */
function uncoveredReach(graph: MarkedGraph, a: number, first: number, evidence: PagEvidence): Set<number> {
  const { size } = graph;
  const reached = new Set([first]);
  const steps = new Set([a * size + first]);
  for (const step of steps) {
    const [previous, node] = [Math.floor(step / size), step % size];
    for (const next of graph.neighbors[node]) {
      if (next === a || !mayCause(graph, node, next)) continue;
      if (!isNoncollider(graph, previous, node, next, evidence)) continue;
      steps.add(node * size + next);
      reached.add(next);
    }
  }
  return reached;
}

/** R9: a o-> c and an uncovered, potentially directed path a, b, ..., c, with b and c apart, give a --> c. */
const followUncoveredPath: PagRule = (graph, a, c, evidence) =>
  pointsAt(graph, a, c) &&
  graph.neighbors[a].some(
    (b) =>
      mayCause(graph, a, b) &&
      isNoncollider(graph, b, a, c, evidence) &&
      uncoveredReach(graph, a, b, evidence).has(c),
  ) &&
  asCause(a, c);

/** R10: a o-> c and such paths from a to two parents of c, whose first steps are apart, give a --> c. */
const followTwoPaths: PagRule = (graph, a, c, evidence) => {
  const parents = graph.neighbors[c].filter((node) => isDirected(graph, node, c));
  if (!pointsAt(graph, a, c) || parents.length < 2) return false;
  const paths = graph.neighbors[a]
    .filter((first) => first !== c && mayCause(graph, a, first))
    .flatMap((first) => {
      const reached = uncoveredReach(graph, a, first, evidence);
      return parents.filter((end) => reached.has(end)).map((end) => ({ first, end }));
    });
  return (
    paths.some((p) =>
      paths.some((q) => p.end !== q.end && isNoncollider(graph, p.first, a, q.first, evidence)),
    ) && asCause(a, c)
  );
};

/** In the order in which they are tried. */
const PAG_RULES: readonly PagRule[] = [
  avoidCollider,
  avoidCycle,
  pointAtCollider,
  discriminate,
  followChain,
  followUncoveredPath,
  followTwoPaths,
];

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

/**
 * Where inducing paths lead from x. No set of measured nodes separates the ends of one: on it, every
 * measured node is a collider, and every collider is an ancestor of an end (Richardson and Spirtes 2002).
 */
function inducingStates(
  { parents, children, spouses }: AcyclicGraph,
  x: number,
  isAncestor: (node: number) => boolean,
  isLatent: Uint8Array,
): Set<number> {
  // A state is a node, doubled, plus one if it was entered through an arrowhead.
  const states = new Set([2 * x]);
  const enter = (nodes: readonly number[], byArrow: number) => {
    for (const node of nodes) if (node !== x && isAncestor(node)) states.add(2 * node + byArrow);
  };
  for (const state of states) {
    const node = state >> 1;
    const isOpen = node === x || isLatent[node] === 1;
    if (isOpen) enter(children[node], 1);
    if (isOpen || state & 1) {
      enter(parents[node], 0);
      enter(spouses[node], 1);
    }
  }
  return states;
}

function magOf(dag: Graph, caller: string): { mag: MarkedGraph; names: string[] } {
  const links = readAcyclic(dag, caller, ["-->", "<->"]);
  const { nodes, latent } = links.graph;
  const isLatent = new Uint8Array(nodes.length);
  for (const name of latent) isLatent[links.find(name)] = 1;
  const measured = [...nodes.keys()].filter((node) => !isLatent[node]);
  const mag = emptyMarks(measured.length);
  const ancestry = measured.map((node) => reachFrom(links.parents, [node]));
  const places = new Map(measured.map((node, place) => [node, place]));
  for (const [i, x] of measured.entries()) {
    // One walk through any nodes at all shows the few that could be joined to x.
    const near = new Set(
      Array.from(
        inducingStates(links, x, () => true, isLatent),
        (state) => places.get(state >> 1) ?? i,
      ),
    );
    for (const j of [...near].filter((place) => place < i).sort((a, b) => a - b)) {
      const y = measured[j];
      const states = inducingStates(links, x, (node) => ancestry[i][node] + ancestry[j][node] > 0, isLatent);
      if (states.has(2 * y) || states.has(2 * y + 1))
        setEdge(mag, i, j, ancestry[j][x] ? TAIL : ARROW, ancestry[i][y] ? TAIL : ARROW);
    }
  }
  return { mag, names: measured.map((node) => nodes[node]) };
}

/**
 * Takes the latent nodes out of a DAG. The result is the maximal ancestral graph (MAG) of the measured nodes, which
 * has their independences and ancestry. A `<->` edge in the input counts as a hidden common cause.
 *
 * @example
 * ```ts
 * const dag = createGraph({ edges: ["drive --> posts", "drive --> exam"], latent: ["drive"] });
 * toMag(dag).edges; // one edge, of type "<->"
 * ```
 */
export function toMag(dag: Graph): Graph {
  const { mag, names } = magOf(dag, "toMag");
  return fromMarks(mag, names);
}

/**
 * Shows what data could settle when causes may be hidden. The result is the partial ancestral graph (PAG) of a DAG or
 * MAG: what `fci` finds from perfect tests of its measured nodes.
 *
 * @example
 * ```ts
 * compareGraphs(fci(data).graph, toPag(dag)).shd;
 * ```
 */
export function toPag(dag: Graph): Graph {
  const { mag, names } = magOf(dag, "toPag");
  const pag = copyMarks(mag);
  orientPag(pag, {
    isCollider: (start, middle, end) =>
      markAt(mag, end, middle) === ARROW && markAt(mag, start, middle) !== TAIL,
  });
  return fromMarks(pag, names);
}
