import { compareText } from "../core/names.ts";
import { extendToDag } from "../graph/equivalence.ts";
import { canonicalEdge, compareEdges, type Edge, type Graph, nodeFinder } from "../graph/graph.ts";
import { emptyMarks, hasDirectedPath, orient, toMarks } from "../graph/marks.ts";

export interface EdgeShare extends Edge {
  /** The replicates whose graph has this edge, of this type and in this direction. */
  readonly count: number;
  /** `count` over the replicates that gave a graph. */
  readonly share: number;
}

export interface AdjacencyShare {
  /** The two names, in name order. */
  readonly from: string;
  readonly to: string;
  /** The replicates whose graph joins them in any way. */
  readonly count: number;
  readonly share: number;
}

const pairKey = ({ from, to }: Pick<Edge, "from" | "to">) =>
  JSON.stringify(from < to ? [from, to] : [to, from]);

/** Counts edges over graphs. Counts are whole numbers, so the order of adding changes nothing. */
export class EdgeTally {
  private readonly edgeCounts = new Map<string, Edge & { count: number }>();
  private readonly pairCounts = new Map<string, { from: string; to: string; count: number }>();

  addGraph({ edges }: Graph): void {
    for (const edge of edges) this.addEdge(edge, 1);
    for (const edge of new Map(edges.map((edge) => [pairKey(edge), edge])).values()) this.addPair(edge, 1);
  }

  addEdge(edge: Edge, count: number): void {
    const { from, to, type } = canonicalEdge(edge);
    const key = JSON.stringify([from, type, to]);
    this.edgeCounts.set(key, { from, to, type, count: count + (this.edgeCounts.get(key)?.count ?? 0) });
  }

  addPair(pair: Pick<Edge, "from" | "to">, count: number): void {
    const [from, to] = [pair.from, pair.to].sort(compareText);
    const key = pairKey(pair);
    this.pairCounts.set(key, { from, to, count: count + (this.pairCounts.get(key)?.count ?? 0) });
  }

  /** Commonest first. */
  edges(graphs: number): EdgeShare[] {
    return Array.from(this.edgeCounts.values(), (edge) => ({ ...edge, share: edge.count / graphs })).sort(
      (a, b) => b.count - a.count || compareEdges(a, b),
    );
  }

  /** Commonest first. */
  adjacencies(graphs: number): AdjacencyShare[] {
    return Array.from(this.pairCounts.values(), (pair) => ({ ...pair, share: pair.count / graphs })).sort(
      (a, b) => b.count - a.count || compareText(a.from, b.from) || compareText(a.to, b.to),
    );
  }
}

/** The form that most of a pair's edges support: their own if one has a majority, else an arrowhead if that has. */
function agreedEdge(pair: AdjacencyShare, forms: readonly EdgeShare[], isPag: boolean): Edge | undefined {
  const hasMajority = (some: readonly EdgeShare[]) =>
    2 * some.reduce((sum, { count }) => sum + count, 0) > pair.count;
  const [{ from, to, type }] = forms;
  if (hasMajority(forms.slice(0, 1))) return { from, to, type };
  const pointsAt = (end: string) =>
    hasMajority(forms.filter((form) => form.type === "<->" || (form.type.endsWith(">") && form.to === end)));
  if (!isPag || pointsAt(pair.from) === pointsAt(pair.to)) return undefined;
  return pointsAt(pair.to)
    ? { from: pair.from, to: pair.to, type: "o->" }
    : { from: pair.to, to: pair.from, type: "o->" };
}

/**
 * The pairs joined in over `threshold` of the graphs, each with the form that most of those graphs give it.
 * An edge is left open where there is no such form, or where it would close a cycle of commoner arrows.
 */
export function consensusOf(
  nodes: readonly string[],
  edges: readonly EdgeShare[],
  adjacencies: readonly AdjacencyShare[],
  threshold: number,
): Graph {
  const isPag = edges.some(({ type }) => type.startsWith("o"));
  const pairs = new Map(
    adjacencies.filter(({ share }) => share > threshold).map((pair) => [pairKey(pair), pair]),
  );
  const formsByPair = new Map<AdjacencyShare, EdgeShare[]>();
  for (const edge of edges) {
    const pair = pairs.get(pairKey(edge));
    if (pair !== undefined) formsByPair.set(pair, [...(formsByPair.get(pair) ?? []), edge]);
  }
  const find = nodeFinder(nodes);
  const arrows = emptyMarks(nodes.length);
  const agreed = Array.from(formsByPair, ([pair, forms]): Edge => {
    const open: Edge = { from: pair.from, to: pair.to, type: isPag ? "o-o" : "---" };
    const edge = agreedEdge(pair, forms, isPag) ?? open;
    if (edge.type !== "-->") return edge;
    if (hasDirectedPath(arrows, find(edge.to), find(edge.from))) return open;
    orient(arrows, find(edge.from), find(edge.to));
    return edge;
  });
  const graph = { nodes: [...nodes], edges: agreed.sort(compareEdges), latent: [] };
  // Edges that won their votes one by one need not make a class together.
  const isClass = agreed.every(({ type }) => type === "-->" || type === "---");
  return isClass && extendToDag(toMarks(graph)).length > 0 ? { ...graph, unsettled: true } : graph;
}
