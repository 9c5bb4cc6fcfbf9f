// Scores one graph against another.

import type { Note } from "../core/note.ts";
import { quoteAll } from "../core/wording.ts";
import { canonicalEdge, checkGraph, compareEdges, type Edge, type Graph } from "./graph.ts";

/** A precision or recall is null where it would be 0 out of 0. */
export interface GraphComparison {
  readonly kind: "graphComparison";
  /** Structural Hamming distance: the pairs of nodes whose edges differ in any way. */
  readonly shd: number;
  readonly adjacencyPrecision: number | null;
  readonly adjacencyRecall: number | null;
  /** The share of the found arrowheads that the truth has, at the same end of the same pair. */
  readonly arrowheadPrecision: number | null;
  readonly arrowheadRecall: number | null;
  /** The found edges between nodes that are not adjacent in the truth. */
  readonly extra: readonly Edge[];
  /** The true edges between nodes that were not found adjacent. */
  readonly missing: readonly Edge[];
  /** The found edges that join the right pair with the wrong marks. */
  readonly misoriented: readonly Edge[];
  readonly notes: readonly Note[];
}

const keyOf = (a: string, b: string) => `${a.length} ${a}${b}`;

function edgesByPair({ edges }: Graph): Map<string, Edge[]> {
  const byPair = new Map<string, Edge[]>();
  for (const edge of edges.map(canonicalEdge).sort(compareEdges)) {
    const key = edge.from < edge.to ? keyOf(edge.from, edge.to) : keyOf(edge.to, edge.from);
    byPair.set(key, [...(byPair.get(key) ?? []), edge]);
  }
  return byPair;
}

function arrowheads({ edges }: Graph): Set<string> {
  const heads = new Set<string>();
  for (const { from, to, type } of edges) {
    if (type.endsWith(">")) heads.add(keyOf(from, to));
    if (type.startsWith("<")) heads.add(keyOf(to, from));
  }
  return heads;
}

function noteUnsharedNodes(found: Graph, truth: Graph): Note[] {
  const [inFound, inTruth] = [new Set(found.nodes), new Set(truth.nodes)];
  const unshared = [...found.nodes, ...truth.nodes].filter((name) => inFound.has(name) !== inTruth.has(name));
  if (unshared.length === 0) return [];
  const message = `Only one graph has ${quoteAll(unshared)}; the other counts as having no edges there.`;
  return [{ code: "different-nodes", message }];
}

/**
 * Scores a graph against the truth, edge by edge as written. A search returns a class, so compare it with
 * `toCpdag(dag)` or `toPag(dag)`, not with the DAG.
 *
 * @remarks
 * Precision and recall are given for adjacencies and for arrowheads. A share of nothing is `null`.
 *
 * @example
 * ```ts
 * const { shd, extra, missing } = compareGraphs(pc(data).graph, toCpdag(dag));
 * ```
 */
export function compareGraphs(found: Graph, truth: Graph): GraphComparison {
  const graphs = [checkGraph(found, "compareGraphs"), checkGraph(truth, "compareGraphs")];
  const [foundPairs, truePairs] = graphs.map(edgesByPair);
  const [foundHeads, trueHeads] = graphs.map(arrowheads);
  const differs = (a: Edge[], b: Edge[]) => a.length !== b.length || a.some((e, i) => compareEdges(e, b[i]));
  const extra = [...foundPairs].filter(([key]) => !truePairs.has(key));
  const missing = [...truePairs].filter(([key]) => !foundPairs.has(key));
  const misoriented = [...foundPairs].filter(([key, edges]) => differs(edges, truePairs.get(key) ?? edges));
  const sharedPairs = foundPairs.size - extra.length;
  const sharedHeads = [...foundHeads].filter((key) => trueHeads.has(key)).length;
  const notes = noteUnsharedNodes(graphs[0], graphs[1]);
  const share = (count: number, total: number, field: string, reason: string) => {
    if (total === 0) notes.push({ code: "undefined-share", message: `${field} is null: ${reason}.` });
    return total === 0 ? null : count / total;
  };
  return {
    kind: "graphComparison",
    shd: extra.length + missing.length + misoriented.length,
    adjacencyPrecision: share(sharedPairs, foundPairs.size, "adjacencyPrecision", "no edge was found"),
    adjacencyRecall: share(sharedPairs, truePairs.size, "adjacencyRecall", "the truth has no edge"),
    arrowheadPrecision: share(sharedHeads, foundHeads.size, "arrowheadPrecision", "no arrowhead was found"),
    arrowheadRecall: share(sharedHeads, trueHeads.size, "arrowheadRecall", "the truth has no arrowhead"),
    extra: extra.flatMap(([, edges]) => edges),
    missing: missing.flatMap(([, edges]) => edges),
    misoriented: misoriented.flatMap(([, edges]) => edges),
    notes,
  };
}
