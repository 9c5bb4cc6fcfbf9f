import type { Edge } from "../graph/graph.ts";
// How often resamples give each edge of a graph again.
import { compareEdges } from "../graph/graph.ts";
import {
  adjacentPairs,
  copyMarks,
  edgeBetween,
  isAdjacent,
  isDirected,
  type MarkedGraph,
  setEdge,
  TAIL,
} from "../graph/marks.ts";
import { SETTLED_SHARE } from "./policy.ts";

/** An edge of the graph, with how often resamples of the students give it again. */
export interface StudyEdge extends Edge {
  /** The share of resamples that join the two variables. */
  readonly stability: number;
  /** Whether its direction is taken as known: it is an arrow, and most of those resamples agree on it. */
  readonly settled: boolean;
}

export function tallyEdges(pattern: MarkedGraph) {
  const tallies = adjacentPairs(pattern).map(([a, b]) => ({
    pair: isDirected(pattern, b, a) ? [b, a] : [a, b],
    joined: 0,
    deciding: 0,
    agreed: 0,
  }));
  let replicates = 0;
  return {
    /** Only the resamples that `decide` settle a direction. */
    add(found: MarkedGraph, decide = true): void {
      replicates++;
      for (const tally of tallies) {
        const [from, to] = tally.pair;
        tally.joined += Number(isAdjacent(found, from, to));
        if (!decide) continue;
        tally.deciding += Number(isAdjacent(found, from, to));
        tally.agreed += Number(isDirected(found, from, to));
      }
    },
    /** The edges with their stability, and the pattern with only its settled edges directed. */
    settle(names: readonly string[]): { edges: StudyEdge[]; settled: MarkedGraph } {
      const settled = copyMarks(pattern);
      const edges = tallies.map(({ pair: [from, to], joined, deciding, agreed }) => {
        const isSettled = isDirected(pattern, from, to) && agreed >= SETTLED_SHARE * deciding;
        if (!isSettled) setEdge(settled, from, to, TAIL, TAIL);
        return {
          ...edgeBetween(pattern, names, from, to),
          stability: joined / replicates,
          settled: isSettled,
        };
      });
      return { edges: edges.sort(compareEdges), settled };
    },
  };
}
