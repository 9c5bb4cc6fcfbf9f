// A graph as a matrix of edge marks, which searches edit in place.

import { CausalError } from "../core/error.ts";
import { checkLimit } from "../core/limit.ts";
import { quote } from "../core/wording.ts";
import { canonicalEdge, compareEdges, type Edge, type EdgeType, type Graph, nodeFinder } from "./graph.ts";

const NONE = 0;
export const TAIL = 1;
export const ARROW = 2;
export const CIRCLE = 3;

/** The form that searches edit: nodes are indices, and each pair has at most one edge, with a mark at each end. */
export interface MarkedGraph {
  readonly size: number;
  /** `marks[a * size + b]` is the mark at b's end of the edge between a and b. */
  readonly marks: Uint8Array;
  /** The nodes adjacent to each node, in no particular order. */
  readonly neighbors: number[][];
}

export type Pair = readonly [number, number];

/** Marks take a byte for every pair of nodes. */
const MOST_NODES = 30_000;

export function emptyMarks(size: number): MarkedGraph {
  checkLimit(size, MOST_NODES, "nodes", "Use a neighborhood.");
  return { size, marks: new Uint8Array(size * size), neighbors: Array.from({ length: size }, () => []) };
}

export function copyMarks({ size, marks, neighbors }: MarkedGraph): MarkedGraph {
  return { size, marks: marks.slice(), neighbors: neighbors.map((list) => list.slice()) };
}

/** The mark at b's end of the edge between a and b. */
export function markAt(graph: MarkedGraph, a: number, b: number): number {
  return graph.marks[a * graph.size + b];
}

/** Changes the mark at b's end of an existing edge. */
export function setMark(graph: MarkedGraph, a: number, b: number, mark: number): void {
  graph.marks[a * graph.size + b] = mark;
}

export function isAdjacent(graph: MarkedGraph, a: number, b: number): boolean {
  return markAt(graph, a, b) !== NONE;
}

/** Whether a --> b. */
export function isDirected(graph: MarkedGraph, a: number, b: number): boolean {
  return markAt(graph, a, b) === ARROW && markAt(graph, b, a) === TAIL;
}

/** Whether a --- b. */
export function isUndirected(graph: MarkedGraph, a: number, b: number): boolean {
  return markAt(graph, a, b) === TAIL && markAt(graph, b, a) === TAIL;
}

/** Adds the edge between a and b, or replaces its marks. */
export function setEdge(graph: MarkedGraph, a: number, b: number, atA: number, atB: number): void {
  if (!isAdjacent(graph, a, b)) {
    graph.neighbors[a].push(b);
    graph.neighbors[b].push(a);
  }
  setMark(graph, b, a, atA);
  setMark(graph, a, b, atB);
}

/** Makes a --> b, adding the edge if there is none. */
export function orient(graph: MarkedGraph, a: number, b: number): void {
  setEdge(graph, a, b, TAIL, ARROW);
}

/** Removes edges all at once. The lists are replaced, not edited, so that earlier ones stay as they were. */
export function removeEdges(graph: MarkedGraph, pairs: readonly Pair[]): void {
  const { marks, neighbors, size } = graph;
  const touched = new Set<number>();
  for (const [a, b] of pairs) {
    setMark(graph, a, b, NONE);
    setMark(graph, b, a, NONE);
    touched.add(a).add(b);
  }
  for (const node of touched)
    neighbors[node] = neighbors[node].filter((other) => marks[node * size + other] !== NONE);
}

/** Every adjacent pair once, the lower index first. */
export function adjacentPairs(graph: MarkedGraph): Pair[] {
  const pairs: Pair[] = [];
  for (let a = 0; a < graph.size; a++) for (const b of graph.neighbors[a]) if (a < b) pairs.push([a, b]);
  return pairs;
}

/** Whether a path of `-->` edges leads from one node to another. */
export function hasDirectedPath(graph: MarkedGraph, from: number, to: number): boolean {
  const reached = new Set([from]);
  for (const node of reached) {
    for (const next of graph.neighbors[node]) {
      if (!isDirected(graph, node, next)) continue;
      if (next === to) return true;
      reached.add(next);
    }
  }
  return false;
}

/** The DAG in which each node has the listed parents. */
export function marksOfParents(parents: readonly Iterable<number>[]): MarkedGraph {
  const graph = emptyMarks(parents.length);
  for (const [child, list] of parents.entries()) for (const parent of list) orient(graph, parent, child);
  return graph;
}

const MARKS_OF_TYPE: Readonly<Record<EdgeType, Pair>> = {
  "-->": [TAIL, ARROW],
  "---": [TAIL, TAIL],
  "<->": [ARROW, ARROW],
  "o->": [CIRCLE, ARROW],
  "o-o": [CIRCLE, CIRCLE],
};

/** Indexes a checked graph by the order of its nodes. Refuses a pair with two edges. */
export function toMarks({ nodes, edges }: Graph): MarkedGraph {
  const graph = emptyMarks(nodes.length);
  const find = nodeFinder(nodes);
  for (const { from, to, type } of edges) {
    const [a, b] = [find(from), find(to)];
    if (isAdjacent(graph, a, b)) {
      throw new CausalError(
        type === "-->" && isDirected(graph, b, a) ? "cyclic-graph" : "invalid-graph",
        `Two edges join ${quote(from)} and ${quote(to)}, where only one is allowed. Remove one.`,
      );
    }
    setEdge(graph, a, b, ...MARKS_OF_TYPE[type]);
  }
  return graph;
}

/** The named edge between two adjacent nodes. */
export function edgeBetween(graph: MarkedGraph, names: readonly string[], a: number, b: number): Edge {
  const [atA, atB] = [markAt(graph, b, a), markAt(graph, a, b)];
  if (atA === atB) {
    const type = atA === TAIL ? "---" : atA === ARROW ? "<->" : "o-o";
    return canonicalEdge({ from: names[a], to: names[b], type });
  }
  // Without selection bias, a tail implies an arrowhead at the other end.
  if (atA === ARROW || atB === TAIL) return edgeBetween(graph, names, b, a);
  return { from: names[a], to: names[b], type: atA === TAIL ? "-->" : "o->" };
}

/** Names the nodes. Edges come sorted by name, so that they do not depend on the order of the nodes. */
export function fromMarks(
  graph: MarkedGraph,
  names: readonly string[],
  latent: readonly string[] = [],
): Graph {
  const edges = adjacentPairs(graph).map(([a, b]) => edgeBetween(graph, names, a, b));
  return { nodes: [...names], edges: edges.sort(compareEdges), latent: [...latent] };
}

export type Triple = readonly [a: number, middle: number, c: number];

/** Whether it is unknown if the unshielded triple a, middle, c is a collider. */
export type TripleCheck = (a: number, middle: number, c: number) => boolean;

const MOST_TRIPLES = 1_000_000;

/** Every a - middle - c whose ends are not adjacent, once, with a < c. */
export function unshieldedTriples(graph: MarkedGraph): Triple[] {
  const triples: Triple[] = [];
  for (let middle = 0; middle < graph.size; middle++) {
    const around = graph.neighbors[middle];
    for (const a of around) {
      for (const c of around) if (a < c && !isAdjacent(graph, a, c)) triples.push([a, middle, c]);
      checkLimit(
        triples.length,
        MOST_TRIPLES,
        "unshielded triples to orient",
        "The graph is too dense. Use fewer variables or a lower alpha.",
      );
    }
  }
  return triples;
}

/** A constant-time test of whether a triple, read either way, is one of these. */
export function tripleSet(triples: readonly Triple[], size: number): TripleCheck {
  const keyOf = (a: number, middle: number, c: number) =>
    (Math.min(a, c) * size + Math.max(a, c)) * size + middle;
  const keys = new Set(triples.map((triple) => keyOf(...triple)));
  return (a, middle, c) => keys.size > 0 && keys.has(keyOf(a, middle, c));
}
