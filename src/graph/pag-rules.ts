// Zhang (2008), "On the completeness of orientation rules for causal discovery in the presence of latent
// confounders and selection bias", rules R1-R4 and R8-R10. R5-R7 concern selection bias, which we assume away.
// Each rule looks at the edge between a and c, whose mark at a is a circle.
import { ARROW, CIRCLE, isAdjacent, isDirected, type MarkedGraph, markAt, TAIL } from "./marks.ts";
import type { TripleCheck } from "./triples.ts";

export interface PagEvidence {
  /**
   * Whether `middle` is a collider on a discriminating path between the nonadjacent `start` and `end`: true if it
   * is not in the set that separates them. Undefined if that is not known.
   */
  readonly isCollider: (start: number, middle: number, end: number) => boolean | undefined;
  /** Unshielded triples from which nothing may be concluded. */
  readonly isAmbiguous: TripleCheck;
}

/** The marks that a rule asks for, each as [from, to, the mark at to's end]. */
export type Demand = readonly (readonly [number, number, number])[];
export type PagRule = (graph: MarkedGraph, a: number, c: number, evidence: PagEvidence) => Demand | false;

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
export const PAG_RULES: readonly PagRule[] = [
  avoidCollider,
  avoidCycle,
  pointAtCollider,
  discriminate,
  followChain,
  followUncoveredPath,
  followTwoPaths,
];
