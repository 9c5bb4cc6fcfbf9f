// What to adjust a behavior's effect for.
//
// A missed edge is not proof of no confounding, so a study adjusts for every variable that the behavior cannot
// have changed, not only for its parents. The graph decides one thing: which of its contemporaries it does change.
import type { ResolvedKnowledge } from "../../graph/knowledge.ts";
import { reachFrom } from "../../graph/links.ts";
import { isDirected, isUndirected, type MarkedGraph } from "../../graph/marks.ts";
import type { Cohort } from "../measure/cohort.ts";

/** One way of directing the unsettled edges at a behavior. */
export interface Orientation {
  readonly adjustFor: readonly number[];
  /** The variables that the behavior then changes, the outcome aside. */
  readonly downstream: readonly number[];
  /** Whether it can then have no effect: the outcome causes it, or knowledge leaves it no path to the outcome. */
  readonly isRuledOut: boolean;
}

/** Up to this many unsettled edges, every combination of directions is tried. */
const MOST_COMBINED = 3;

/** The sets of neighbors that the edges might point away to: all subsets or, of many, the extreme ones. */
function outwardSets(open: readonly number[]): number[][] {
  if (open.length <= MOST_COMBINED)
    return Array.from({ length: 2 ** open.length }, (_, bits) => open.filter((_, i) => (bits >> i) & 1));
  return [
    [],
    ...open.map((node) => [node]),
    ...open.map((node) => open.filter((other) => other !== node)),
    [...open],
  ];
}

export function unsettledNeighbors(graph: MarkedGraph, node: number): number[] {
  return graph.neighbors[node].filter((other) => isUndirected(graph, node, other)).sort((a, b) => a - b);
}

/** The distinct orientations of the graph at one behavior. The first takes only settled arrows as paths of influence. */
export function orientationsAt(
  cohort: Cohort,
  knowledge: ResolvedKnowledge,
  graph: MarkedGraph,
  treatment: number,
): Orientation[] {
  const { tierOf } = knowledge;
  const needsPath = knowledge.isForbidden(treatment, cohort.outcome);
  const nodes = [...cohort.variables.keys()];
  const parents = nodes.map((node) =>
    graph.neighbors[node].filter((other) => isDirected(graph, other, node)),
  );
  const isLater = (node: number) => tierOf[treatment] >= 0 && tierOf[node] > tierOf[treatment];
  const stepsAvoiding = (isBlocked: Uint8Array, followsUnsettled: boolean) =>
    nodes.map((node) =>
      graph.neighbors[node].filter(
        (next) =>
          !isBlocked[next] &&
          (isDirected(graph, node, next) || (followsUnsettled && isUndirected(graph, node, next))),
      ),
    );

  function read(inward: readonly number[], followsUnsettled: boolean): Orientation {
    const isUpstream = reachFrom(parents, [treatment, ...inward]);
    const isDownstream = reachFrom(stepsAvoiding(isUpstream, followsUnsettled), [treatment]);
    const followsOutcome = reachFrom(stepsAvoiding(isUpstream, false), [cohort.outcome]);
    const others = nodes.filter((node) => node !== treatment && node !== cohort.outcome);
    const isAdjusted = (node: number) => {
      const { role } = cohort.variables[node];
      if (role === "mark" || role === "laterMark") return role === "mark";
      return !isDownstream[node] && !followsOutcome[node] && !isLater(node);
    };
    return {
      adjustFor: others.filter(isAdjusted),
      downstream: others.filter((node) => isDownstream[node] && !isAdjusted(node)),
      isRuledOut: isUpstream[cohort.outcome] === 1 || (needsPath && !isDownstream[cohort.outcome]),
    };
  }

  const open = unsettledNeighbors(graph, treatment);
  const orientations = [
    read([], false),
    ...outwardSets(open).map((outward) =>
      read(
        open.filter((node) => !outward.includes(node)),
        true,
      ),
    ),
  ];
  const keyOf = ({ adjustFor, isRuledOut }: Orientation) => `${adjustFor} ${isRuledOut}`;
  return orientations.filter(
    (orientation, index) => orientations.findIndex((other) => keyOf(other) === keyOf(orientation)) === index,
  );
}
