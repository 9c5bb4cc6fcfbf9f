// Markov equivalence: from a DAG to its class, and from a class to its DAGs.

import { CausalError } from "../../core/error.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { aCount, aFlag, optional, parseOptions } from "../../core/schema.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import { linkedSets } from "../../numeric/linked-sets.ts";
import { formatEdge, type Graph, nameOrder } from "../graph.ts";
import {
  type Knowledge,
  type ResolvedKnowledge,
  resolveKnowledge,
  wholeKnowledgeField,
} from "../knowledge.ts";
import { readAcyclic } from "../links.ts";
import {
  adjacentPairs,
  copyMarks,
  emptyMarks,
  fromMarks,
  isAdjacent,
  isDirected,
  isUndirected,
  type MarkedGraph,
  orient,
  type Pair,
  setEdge,
  TAIL,
  toMarks,
} from "../marks.ts";
import { applyMeekRules } from "./meek.ts";

const MOST_LISTED_DAGS = 10_000;

/** The class of a DAG: its unshielded colliders, what knowledge directs, and all that these imply. */
function patternOf(dag: MarkedGraph, knowledge?: ResolvedKnowledge): MarkedGraph {
  const pattern = emptyMarks(dag.size);
  for (let child = 0; child < dag.size; child++) {
    const parents = dag.neighbors[child].filter((node) => isDirected(dag, node, child));
    for (const parent of parents) {
      const isInCollider = parents.some((other) => other !== parent && !isAdjacent(dag, parent, other));
      if (isInCollider) orient(pattern, parent, child);
      else setEdge(pattern, parent, child, TAIL, TAIL);
    }
  }
  applyMeekRules(pattern, { knowledge });
  return pattern;
}

export interface CpdagOptions {
  /** Narrows the class to the DAGs that obey it. The given DAG must be one of them. */
  readonly knowledge?: Knowledge;
}

/**
 * Shows which directions of a DAG data could settle. The result is its equivalence class (CPDAG), in which an edge
 * stays directed only if every DAG with the same independences has it.
 *
 * @example
 * ```ts
 * toCpdag(dag, { knowledge: { tiers: [["prior"], ["posts"], ["exam"]] } }).edges.map(formatEdge);
 * ```
 */
export function toCpdag(dag: Graph, options: CpdagOptions = {}): Graph {
  parseOptions("toCpdag", options, wholeKnowledgeField());
  const { graph, find } = readAcyclic(dag, "toCpdag");
  const knowledge = resolveKnowledge(options.knowledge, graph.nodes, "unknown-name");
  const marks = toMarks(graph);
  const forbidden = graph.edges.find(({ from, to }) => knowledge.isForbidden(find(from), find(to)));
  const absent = knowledge.required.find(([from, to]) => !isDirected(marks, from, to));
  if (forbidden || absent) {
    const problem = forbidden
      ? `has ${quote(formatEdge(forbidden))}, which the knowledge rules out`
      : `lacks the required edge between ${quoteAll((absent ?? []).map((node) => graph.nodes[node]))}`;
    throw new CausalError("contradictory-knowledge", `The DAG ${problem}. Change one or the other.`);
  }
  return fromMarks(patternOf(marks, knowledge), graph.nodes, graph.latent);
}

/** The new colliders that making `node` a sink of the remaining nodes would add; Infinity if it has a child. */
function collidersAsSink(graph: MarkedGraph, node: number, isRemoved: Uint8Array): number {
  const around = graph.neighbors[node].filter((other) => !isRemoved[other]);
  if (around.some((other) => isDirected(graph, node, other))) return Infinity;
  let count = 0;
  for (const a of around) {
    if (!isUndirected(graph, a, node)) continue;
    for (const b of around) {
      if (a !== b && !isAdjacent(graph, a, b) && (a < b || !isUndirected(graph, b, node))) count++;
    }
  }
  return count;
}

/**
 * Directs every undirected edge of an acyclic graph in place, by removing one sink after another. Where every
 * choice adds a collider, it takes the sink that adds the fewest. Returns the nodes at which that happened.
 * @param order - Breaks ties: earlier nodes tend to become causes.
 * @see Dor and Tarsi (1992), "A simple algorithm to construct a consistent extension of a partially oriented graph".
 */
export function extendToDag(
  graph: MarkedGraph,
  order: readonly number[] = [...graph.neighbors.keys()],
): number[] {
  const isRemoved = new Uint8Array(graph.size);
  const costs = graph.neighbors.map((_, node) => collidersAsSink(graph, node, isRemoved));
  const remaining = [...order];
  const newColliders: number[] = [];
  while (remaining.length > 0) {
    let best = remaining.length - 1;
    for (let i = best - 1; i >= 0 && costs[remaining[best]] > 0; i--) {
      if (costs[remaining[i]] < costs[remaining[best]]) best = i;
    }
    const [sink] = remaining.splice(best, 1);
    if (costs[sink] > 0) newColliders.push(sink);
    isRemoved[sink] = 1;
    for (const other of graph.neighbors[sink]) {
      if (isRemoved[other]) continue;
      orient(graph, other, sink);
      if (costs[other] > 0) costs[other] = collidersAsSink(graph, other, isRemoved);
    }
  }
  return newColliders;
}

function refuseColliders(colliders: readonly number[], names: readonly string[]): void {
  if (colliders.length === 0) return;
  throw new CausalError(
    "invalid-graph",
    `No DAG has exactly this graph's colliders: directing its edges adds one at ${quoteAll(colliders.map((node) => names[node]))}. Direct the edges there, or call toDag with addColliders: true.`,
  );
}

export interface DagOptions {
  /**
   * Conflicting tests or knowledge can leave a graph that stands for no DAG. If true, it is directed all the
   * same, with few new colliders and no cycle. Default: true for a graph that its search marked `unsettled`;
   * any other is refused.
   */
  readonly addColliders?: boolean;
}

/**
 * Picks one DAG of a class: it keeps every arrow, and adds no cycle and no collider. Names break ties. Where a search
 * left colliders unsettled and no DAG can do without one, it adds as few as a greedy choice can.
 *
 * @example
 * ```ts
 * const fit = fitSem(data, toDag(boss(data).graph));
 * ```
 */
export function toDag(input: Graph, options: DagOptions = {}): Graph {
  parseOptions("toDag", options, { addColliders: optional(aFlag()) });
  const { graph } = readAcyclic(input, "toDag", ["-->", "---"]);
  const addColliders = options.addColliders ?? input.unsettled === true;
  const marks = toMarks(graph);
  const colliders = extendToDag(marks, nameOrder(graph.nodes));
  if (!addColliders) refuseColliders(colliders, graph.nodes);
  return fromMarks(marks, graph.nodes, graph.latent);
}

/** For each node, the edges of its connected part. Directing an undirected edge affects no other part of those. */
function edgesByPart(size: number, edges: readonly Pair[]): Pair[][] {
  const sets = linkedSets(
    rowNumbers(edges.length + 1).map((at) => 2 * at),
    Int32Array.from(edges.flat()),
    size,
  );
  const parts = Array.from(sets, (): Pair[] => []);
  for (const edge of edges) parts[sets[edge[0]]].push(edge);
  return Array.from(sets, (set) => parts[set]);
}

/**
 * Visits each DAG of a class that has one, until `visit` returns false. The graph is edited in place.
 * Under Meek's rules every undirected edge can go either way, so no branch is a dead end.
 */
function visitDags(graph: MarkedGraph, order: readonly number[], visit: () => boolean): void {
  applyMeekRules(graph);
  const rank = new Int32Array(graph.size);
  for (const [position, node] of order.entries()) rank[node] = position;
  const edges = adjacentPairs(graph)
    .filter(([a, b]) => isUndirected(graph, a, b))
    .map(([a, b]): Pair => (rank[a] < rank[b] ? [a, b] : [b, a]))
    .sort((e, f) => rank[e[0]] - rank[f[0]] || rank[e[1]] - rank[f[1]]);
  const partOf = edgesByPart(graph.size, edges);
  const choose = (from: number, to: number): Pair[] => {
    orient(graph, from, to);
    return [[from, to], ...applyMeekRules(graph, { edges: partOf[from] }).oriented];
  };
  const choices: { arrows: Pair[]; isSecond: boolean }[] = [];
  for (;;) {
    const open = edges.find(([a, b]) => isUndirected(graph, a, b));
    if (open) {
      choices.push({ arrows: choose(...open), isSecond: false });
      continue;
    }
    if (!visit()) return;
    for (let isSecond = true; isSecond; ) {
      const last = choices.pop();
      if (last === undefined) return;
      for (const [a, b] of last.arrows) setEdge(graph, a, b, TAIL, TAIL);
      isSecond = last.isSecond;
      if (!isSecond) choices.push({ arrows: choose(last.arrows[0][1], last.arrows[0][0]), isSecond: true });
    }
  }
}

function copyArrows(source: MarkedGraph, target: MarkedGraph): void {
  for (const [from, neighbors] of source.neighbors.entries())
    for (const to of neighbors) if (isDirected(source, from, to)) orient(target, from, to);
}

export interface ListDagsOptions extends ProgressOptions {
  /** Returns at most this many. Default: all, and a class of over 10,000 is refused. */
  readonly limit?: number;
}

/**
 * Lists the DAGs of a class, each once. For an `unsettled` graph, they have the colliders that `toDag` gives it.
 *
 * @example
 * ```ts
 * listDags(createGraph({ edges: ["prior --- posts", "posts --- exam"] })).length; // 3
 * ```
 */
export function listDags(input: Graph, options: ListDagsOptions = {}): Graph[] {
  const { limit } = parseOptions("listDags", options, {
    limit: optional(aCount(1), MOST_LISTED_DAGS + 1),
    ...progressFields(),
  });
  const { graph } = readAcyclic(input, "listDags", ["-->", "---"]);
  const marks = toMarks(graph);
  const order = nameOrder(graph.nodes);
  const member = copyMarks(marks);
  const colliders = extendToDag(member, order);
  if (!input.unsettled) refuseColliders(colliders, graph.nodes);
  else if (colliders.length > 0) copyArrows(patternOf(member), marks);
  if (options.limit === undefined) {
    // Counting first keeps a refusal from filling memory.
    let count = 0;
    visitDags(copyMarks(marks), order, () => {
      reportProgress(options, "counting", count, limit);
      return ++count < limit;
    });
    if (count === limit) {
      throw new CausalError(
        "limit-exceeded",
        `The class has over ${MOST_LISTED_DAGS} DAGs. Pass a limit, or direct more edges with knowledge.`,
      );
    }
  }
  const dags: Graph[] = [];
  visitDags(marks, order, () => {
    reportProgress(options, "listing", dags.length, limit);
    return dags.push(fromMarks(marks, graph.nodes, graph.latent)) < limit;
  });
  return dags;
}
