// A DAG mimics x --> m <-> y with x --> m --> y and a further edge x --> y, which shields the collider at m.
// Such an edge lies in a triangle, and vanishes once the false parent m is no longer conditioned on.
import { reportProgress } from "../core/progress.ts";
import { adjacentPairs, isAdjacent, isDirected, type MarkedGraph, type Pair } from "../graph/marks.ts";
import { TIE } from "./constraint-colliders.ts";
import { binomial, type ConstraintSearch, type SeparatingSet } from "./constraint-search.ts";
import { excluding } from "./score-indexed.ts";

/** The most parents left out of one test. Each further one finds little, and lets more true edges cancel by chance. */
const MOST_DROPPED = 2;

/** An edge of the score-based search whose ends a test separates. */
export interface Shield extends SeparatingSet {
  readonly ends: Pair;
}

/** The variables that may be a node's parents, split by whether tests show them to be causes. */
interface Pool {
  readonly causes: readonly number[];
  readonly doubtful: readonly number[];
}

/** The log p-value of a test that finds independence; -Infinity for dependence, or where the data cannot tell. */
export function testSeparation(
  search: ConstraintSearch,
  a: number,
  c: number,
  given: readonly number[],
): number {
  const { logPValue, pValue, testable } = search.engine.measure(a, c, given);
  search.scanner.tally.tests++;
  if (!testable) search.scanner.tally.untestable++;
  return testable && pValue > search.settings.alpha ? logPValue : -Infinity;
}

/** A parent that is needed to separate the node from one of its own parents is no collider, and so a true cause. */
function poolOf(search: ConstraintSearch, graph: MarkedGraph, node: number): Pool {
  const candidates = graph.neighbors[node]
    .filter((other) => !isDirected(graph, node, other))
    .sort((a, b) => a - b);
  const screensOff = (parent: number) =>
    graph.neighbors[parent].some(
      (far) =>
        isDirected(graph, far, parent) &&
        !isAdjacent(graph, far, node) &&
        testSeparation(search, far, node, excluding(candidates, parent)) === -Infinity,
    );
  const causes = candidates.filter((parent) => isDirected(graph, parent, node) && screensOff(parent));
  return { causes, doubtful: candidates.filter((other) => !causes.includes(other)) };
}

/** The best separating set among those that leave a few doubtful parents out of one of the pools. */
function separate(search: ConstraintSearch, [a, c]: Pair, pools: readonly Pool[]): Shield {
  let best: Shield = { ends: [a, c], given: [], logPValue: -Infinity };
  const visit = (causes: readonly number[], kept: readonly number[], first: number, drops: number) => {
    const given = [...causes, ...kept];
    const logPValue = testSeparation(search, a, c, given);
    if (logPValue > best.logPValue + TIE) best = { ends: best.ends, given, logPValue };
    for (let i = first; i < kept.length && drops > 0; i++)
      visit(causes, excluding(kept, kept[i]), i, drops - 1);
  };
  const withoutEnds = (nodes: readonly number[]) => nodes.filter((node) => node !== a && node !== c);
  for (const { causes, doubtful } of pools)
    visit(withoutEnds(causes), withoutEnds(doubtful), 0, MOST_DROPPED);
  return best;
}

/** Tests the edges of a class that lie in a triangle, each at the ends to which it may point. */
export function findShields(search: ConstraintSearch, graph: MarkedGraph): Shield[] {
  const known: Pool[] = [];
  const poolAt = (node: number) => {
    known[node] ??= poolOf(search, graph, node);
    return known[node];
  };
  const headsOf = ([a, c]: Pair) => (isDirected(graph, a, c) ? [c] : isDirected(graph, c, a) ? [a] : [a, c]);
  const edges = adjacentPairs(graph).filter(
    ([a, c]) => !search.isRequired(a, c) && graph.neighbors[a].some((middle) => isAdjacent(graph, middle, c)),
  );
  const pools = edges.map((edge) => headsOf(edge).map(poolAt));
  const costs = pools.map((some) =>
    some.reduce((sum, { doubtful }) => sum + 1 + binomial(doubtful.length + 1, MOST_DROPPED), 0),
  );
  const highest = search.affordableCost(costs, MOST_DROPPED);
  return edges.flatMap((edge, index) => {
    reportProgress(search.settings.progress, "shields", index, edges.length);
    if (costs[index] <= highest)
      return [separate(search, edge, pools[index])].filter(({ logPValue }) => logPValue > -Infinity);
    for (const head of headsOf(edge)) search.limited.add(head);
    return [];
  });
}
