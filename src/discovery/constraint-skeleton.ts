// The adjacency search of PC-stable: Colombo and Maathuis (2014), "Order-independent constraint-based causal
// structure learning".

import { CausalError } from "../core/error.ts";
import { reportProgress } from "../core/progress.ts";
import { counted } from "../core/wording.ts";
import type { Lists } from "../graph/links.ts";
import { emptyMarks, type MarkedGraph, type Pair, removeEdges, setEdge, TAIL } from "../graph/marks.ts";
import { binomial, type ConstraintSearch, type SeparatingSet } from "./constraint-search.ts";

export interface Skeleton {
  readonly graph: MarkedGraph;
  /** For each pair a < b, at b (b - 1) / 2 + a: its p-value given nothing, if that removed its edge, or else 0. */
  readonly marginalPValues: number[];
  /** The other removed edges, by `pairKey`. */
  readonly separations: Map<number, SeparatingSet>;
  /** The lists from which the conditioning sets of each size were drawn. */
  readonly drawnFrom: Lists[];
}

export const trianglePlace = (a: number, b: number): number =>
  a < b ? (b * (b - 1)) / 2 + a : (a * (a - 1)) / 2 + b;

function joinDependentPairs(search: ConstraintSearch): Skeleton {
  const { scanner, size, knowledge } = search;
  const graph = emptyMarks(size);
  // A fraction makes the array one of unboxed doubles from the start.
  const marginalPValues: number[] = new Array((size * (size - 1)) / 2).fill(0.5);
  const none: number[] = [];
  let place = 0;
  const record = (_: readonly number[], score: number) => {
    marginalPValues[place] = scanner.pValue(score, 0);
    return true;
  };
  for (let b = 0; b < size; b++) {
    reportProgress(search.settings.progress, "sets of 0", b, size);
    for (let a = 0; a < b; a++, place++) {
      marginalPValues[place] = 0;
      if (!knowledge.isEmpty && search.isExcluded(a, b)) continue;
      const isRequired = !knowledge.isEmpty && search.isRequired(a, b);
      if (isRequired || !scanner.scan(a, b, none, 0, 0, record)) setEdge(graph, a, b, TAIL, TAIL);
    }
  }
  return { graph, marginalPValues, separations: new Map(), drawnFrom: [graph.neighbors.map(() => none)] };
}

/** Refuses data on which no test so far had rows enough, rather than return a complete graph. */
export function checkTestable({ scanner: { tally }, engine }: ConstraintSearch): void {
  if (engine.rows === 0 || tally.tests === 0 || tally.untestable < tally.tests) return;
  throw new CausalError(
    "too-few-rows",
    `No pair of variables can be tested on ${counted(engine.rows, "row")}. Add rows, or fill in missing cells.`,
  );
}

/** Each variable's neighbors, or none for a variable whose subsets of this size are past the work limit. */
function affordableLists(search: ConstraintSearch, graph: MarkedGraph, size: number): Lists {
  const costs = graph.neighbors.map(({ length }, node) =>
    search.limited.has(node) ? 0 : length * binomial(length - 1, size),
  );
  const highest = search.affordableCost(costs, size);
  for (const [node, cost] of costs.entries()) if (cost > highest) search.limited.add(node);
  return graph.neighbors.map((list, node) => (search.limited.has(node) ? [] : list));
}

function thinEdges(search: ConstraintSearch, skeleton: Skeleton, lists: Lists, size: number): void {
  const { graph, separations } = skeleton;
  const removed: Pair[] = [];
  let key = 0;
  const record = (subset: readonly number[], score: number) => {
    separations.set(key, { given: subset.slice(), logPValue: Math.log(search.scanner.pValue(score, size)) });
    return true;
  };
  for (let a = 0; a < graph.size; a++) {
    reportProgress(search.settings.progress, `sets of ${size}`, a, graph.size);
    for (const b of graph.neighbors[a]) {
      if (b < a || Math.max(lists[a].length, lists[b].length) <= size || search.isRequired(a, b)) continue;
      key = search.pairKey(a, b);
      if (search.scanEither(a, b, lists[a], lists[b], size, record)) removed.push([a, b]);
    }
  }
  removeEdges(graph, removed);
}

/** Starts from every allowed edge, and removes each whose ends some set of either one's neighbors separates. */
export function findSkeleton(search: ConstraintSearch): Skeleton {
  const skeleton = joinDependentPairs(search);
  checkTestable(search);
  const hasSets = (lists: Lists, size: number) => lists.some(({ length }) => length > size);
  for (let size = 1; hasSets(skeleton.graph.neighbors, size) && search.allowsSize(size); size++) {
    const lists = affordableLists(search, skeleton.graph, size);
    if (!hasSets(lists, size)) break;
    skeleton.drawnFrom.push(lists);
    thinEdges(search, skeleton, lists, size);
  }
  return skeleton;
}
