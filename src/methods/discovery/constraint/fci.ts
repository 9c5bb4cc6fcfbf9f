import { reportProgress } from "../../../core/progress.ts";
import { optional, parseOptions } from "../../../core/schema.ts";
import type { ResolvedKnowledge } from "../../../graph/knowledge.ts";
import {
  ARROW,
  adjacentPairs,
  copyMarks,
  isAdjacent,
  type MarkedGraph,
  markAt,
  type Pair,
  removeEdges,
  setMark,
  type Triple,
  unshieldedTriples,
} from "../../../graph/marks.ts";
import { orientPag, resetToCircles } from "../../../graph/orient/pag.ts";
import { chooseEngine, type TestInput } from "../../independence/choose.ts";
import { Ballot, judgeTriples, type Verdict } from "./colliders.ts";
import { type ConstraintResult, constraintResult, type Orientation } from "./result.ts";
import {
  aColliderRule,
  binomial,
  type ColliderRule,
  type ConstraintOptions,
  type ConstraintSearch,
  constraintFields,
  findSkeleton,
  type Skeleton,
  startSearch,
} from "./search.ts";

// With hidden causes, the set that separates two variables may hold nodes that are adjacent to neither.
// Spirtes, Glymour and Scheines (2000), section 6.7.

/** A Possible-D-Sep set up to this size is searched whole; a larger one is first narrowed by ancestry. */
const LARGEST_WHOLE_SET = 10;

/** The subsets of `nodes` that are still to try for an edge: those that do not lie within `tried`. */
interface PossibleDSepSet {
  readonly nodes: readonly number[];
  readonly tried: readonly number[];
}

/** Whether a pool holds anything that the adjacency search did not draw on. */
const reachesFurther = ({ nodes, tried }: PossibleDSepSet) => nodes.some((node) => !tried.includes(node));

type Allows = (node: number) => boolean;

/** The ends of the paths from x on which each inner node is a collider, or is in a triangle with its neighbors. */
function possibleDSep(graph: MarkedGraph, x: number, mayContinue: Allows, mayHold: Allows): number[] {
  const { size, neighbors } = graph;
  const reached = new Set(neighbors[x].filter(mayHold));
  const steps = new Set([...reached].filter(mayContinue).map((node) => x * size + node));
  for (const step of steps) {
    const previous = Math.floor(step / size);
    const node = step % size;
    const isEnteredByArrow = markAt(graph, previous, node) === ARROW;
    for (const next of neighbors[node]) {
      if (next === x || next === previous || !mayHold(next)) continue;
      if (!(isEnteredByArrow && markAt(graph, next, node) === ARROW) && !isAdjacent(graph, previous, next))
        continue;
      steps.add(node * size + next);
      reached.add(next);
    }
  }
  return [...reached].sort((a, b) => a - b);
}

function withArrowheads(
  skeleton: MarkedGraph,
  verdicts: readonly Verdict[],
  knowledge?: ResolvedKnowledge,
): MarkedGraph {
  const graph = copyMarks(skeleton);
  resetToCircles(graph, knowledge);
  for (const { triple } of verdicts)
    for (const end of [triple[0], triple[2]]) setMark(graph, end, triple[1], ARROW);
  return graph;
}

/**
 * Whether a collider's arrowheads hold even if one of its edges is spurious: they do when its middle depends on
 * both ends given their separating set (Colombo, Maathuis, Kalisch and Richardson 2012, lemma 3.1).
 */
function isSure(search: ConstraintSearch, skeleton: Skeleton, { triple, isCollider }: Verdict): boolean {
  const [a, middle, c] = triple;
  if (!isCollider || search.isExcluded(a, c)) return false;
  const given = skeleton.separations.get(search.pairKey(a, c))?.given ?? [];
  return [a, c].every(
    (end) => !search.scanner.scan(end, middle, given, given.length, given.length, () => true),
  );
}

/** The nodes that could be ancestors of `end` by a path that avoids `other`. */
function possibleAncestors(sure: MarkedGraph, end: number, other: number): Set<number> {
  const reached = new Set([end]);
  for (const node of reached) {
    for (const next of sure.neighbors[node])
      if (next !== other && markAt(sure, node, next) !== ARROW) reached.add(next);
  }
  return reached;
}

/**
 * If x and y are not truly adjacent, D-Sep(x, y) and D-Sep(y, x) both separate them. Their members are ancestors of
 * x or y, and the first collider on a path from x is an ancestor of y. So the edge is real unless both sets may reach
 * past the neighbors, and then the smaller one is enough to search (Richardson and Spirtes 2002).
 */
function narrowedPools(possible: MarkedGraph, sure: MarkedGraph, [x, y]: Pair): PossibleDSepSet[] {
  const [aboveX, aboveY] = [possibleAncestors(sure, x, y), possibleAncestors(sure, y, x)];
  const mayHold = (node: number) => node !== x && node !== y && (aboveX.has(node) || aboveY.has(node));
  const pools = [
    { nodes: possibleDSep(possible, x, (node) => aboveY.has(node), mayHold), tried: possible.neighbors[x] },
    { nodes: possibleDSep(possible, y, (node) => aboveX.has(node), mayHold), tried: possible.neighbors[y] },
  ];
  if (!pools.every(reachesFurther)) return [];
  return pools.filter(({ nodes }, side) => nodes.length <= pools[1 - side].nodes.length);
}

function listPools(search: ConstraintSearch, skeleton: Skeleton): { pair: Pair; pools: PossibleDSepSet[] }[] {
  const { graph } = skeleton;
  const verdicts = judgeTriples(search, skeleton, unshieldedTriples(graph), "sepset");
  const possibleColliders = verdicts.filter(({ isCollider }) => isCollider !== false);
  const sureColliders = verdicts.filter((verdict) => isSure(search, skeleton, verdict));
  const possible = withArrowheads(graph, possibleColliders);
  const sure = withArrowheads(graph, sureColliders, search.knowledge);
  const anyNode = () => true;
  const wholePools = graph.neighbors.map((tried, node) => ({
    nodes: possibleDSep(possible, node, anyNode, anyNode),
    tried,
  }));
  return adjacentPairs(graph)
    .filter(([x, y]) => !search.isRequired(x, y))
    .map((pair) => {
      const small = pair
        .map((end) => wholePools[end])
        .filter(({ nodes }) => nodes.length <= LARGEST_WHOLE_SET + 1);
      return {
        pair,
        pools: small.length > 0 ? small.filter(reachesFurther) : narrowedPools(possible, sure, pair),
      };
    });
}

/** Removes each edge that a subset of either end's Possible-D-Sep set separates, recording the best smallest set. */
function removeByPossibleDSep(search: ConstraintSearch, skeleton: Skeleton): void {
  const removed: Pair[] = [];
  let open = listPools(search, skeleton);
  const hasSets = (size: number) => open.some(({ pools }) => pools.some(({ nodes }) => nodes.length >= size));
  for (let size = 1; hasSets(size) && search.allowsSize(size); size++) {
    const costs = open.map(({ pools }) =>
      pools.reduce((total, { nodes }) => total + binomial(nodes.length, size), 0),
    );
    const highest = search.affordableCost(costs, size);
    open = open.filter(({ pair, pools }, position) => {
      const [x, y] = pair;
      reportProgress(search.settings, `possible d-sep, sets of ${size}`, position, costs.length);
      if (costs[position] > highest) search.limited.add(x).add(y);
      if (costs[position] > highest || costs[position] === 0) return false;
      const ballot = new Ballot(x, y);
      for (const { nodes, tried } of pools)
        search.scanBeyond(x, y, nodes, tried, size, ballot.counter(search, size));
      if (ballot.best === undefined) return true;
      skeleton.separations.set(search.pairKey(x, y), ballot.best);
      removed.push(pair);
      return false;
    });
  }
  removeEdges(skeleton.graph, removed);
}

export interface FciOptions extends ConstraintOptions {
  /** As in `pc`. Default `"sepset"`, the rule of FCI as published. */
  readonly colliders?: ColliderRule;
}

export interface FciResult extends ConstraintResult {
  readonly kind: "fciSearch";
}

/** Turns a skeleton into a PAG in place, and tells conflicts with the knowledge from those among the tests. */
export function orientAncestral(
  search: ConstraintSearch,
  graph: MarkedGraph,
  isCollider: (...triple: Triple) => boolean | undefined,
): Orientation {
  const { ambiguous, conflicts } = orientPag(graph, { knowledge: search.knowledge, isCollider });
  const typeOf = (nodes: Pair) => (search.isRequired(...nodes) ? "knowledge" : "direction");
  return { ambiguous, conflicts: conflicts.map((nodes) => ({ type: typeOf(nodes), nodes })) };
}

function orientSkeleton(search: ConstraintSearch, skeleton: Skeleton, rule: ColliderRule): Orientation {
  const { graph } = skeleton;
  const known = new Map<number, boolean | undefined>();
  const keyOf = ([a, middle, c]: Triple) => search.pairKey(a, c) * graph.size + middle;
  const judge = (triples: readonly Triple[]) => {
    for (const { triple, isCollider } of judgeTriples(search, skeleton, triples, rule))
      known.set(keyOf(triple), isCollider);
  };
  judge(unshieldedTriples(graph));
  return orientAncestral(search, graph, (...triple) => {
    if (!known.has(keyOf(triple))) judge([triple]);
    return known.get(keyOf(triple));
  });
}

/**
 * Finds a partial ancestral graph, which allows for hidden common causes. It runs the adjacency search of `pc`,
 * the Possible-D-Sep step, and Zhang's rules R0-R4 and R8-R10; it assumes no selection bias.
 *
 * @remarks
 * The rules are complete when there is no selection bias. A Possible-D-Sep set of over ten nodes is first cut down to
 * possible ancestors, which loses nothing when the tests are right. A forbidden cause gets an arrowhead at its end, so
 * tiers give `o->`, not `-->`. The limits, and the rules for colliders, are those of `pc`. `colliders: "majority"` is
 * more accurate than the default, and `fciLite` more accurate still.
 *
 * @param input - Data, moments or a test, as in `pc`.
 * @example
 * ```ts
 * fci(data, { alpha: 0.01, colliders: "majority" }).graph.edges.map(formatEdge);
 * ```
 * @see Zhang (2008), "On the completeness of orientation rules for causal discovery in the presence of latent
 * confounders and selection bias".
 */
export function fci(input: TestInput, options: FciOptions = {}): FciResult {
  const fields = { ...constraintFields(), colliders: optional(aColliderRule(), "sepset") };
  const settings = parseOptions("fci", options, fields);
  const search = startSearch(chooseEngine(input, settings), settings);
  const skeleton = findSkeleton(search);
  removeByPossibleDSep(search, skeleton);
  const orientation = orientSkeleton(search, skeleton, settings.colliders);
  return { kind: "fciSearch", ...constraintResult(search, skeleton, orientation, settings.colliders) };
}
