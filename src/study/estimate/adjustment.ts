// What to adjust a behavior's effect for.
//
// A missed edge is not proof of no confounding, so a study adjusts for every variable that the behavior cannot
// have changed, not only for its parents. The graph decides one thing: which of its contemporaries it does change.
import type { ResolvedKnowledge } from "../../graph/knowledge.ts";
import { type Lists, reachFrom } from "../../graph/links.ts";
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

/** History gets no effect: a student's habits drive both it and later behavior, so its slope is not a cause's. */
export function behaviorsOf({ variables }: Cohort): number[] {
  return [...variables.keys()].filter((node) => variables[node].role === "behavior");
}

const isSame = (a: Orientation, b: Orientation) =>
  a.isRuledOut === b.isRuledOut &&
  a.adjustFor.length === b.adjustFor.length &&
  a.adjustFor.every((node, at) => node === b.adjustFor[at]);

/** The distinct orientations of the graph at any behavior. The first takes only settled arrows as paths of influence. */
export function createOrientations(
  { variables, outcome }: Cohort,
  knowledge: ResolvedKnowledge,
  graph: MarkedGraph,
): (treatment: number) => Orientation[] {
  const { tierOf } = knowledge;
  const linked = (holds: (node: number, other: number) => boolean) =>
    graph.neighbors.map((others, node) => others.filter((other) => holds(node, other)));
  const parents = linked((node, other) => isDirected(graph, other, node));
  const children = linked((node, other) => isDirected(graph, node, other));
  const possibleChildren = linked(
    (node, other) => isDirected(graph, node, other) || isUndirected(graph, node, other),
  );
  const roles = variables.map(({ role }) => role);

  function read(treatment: number, inward: readonly number[], steps: Lists): Orientation {
    const isUpstream = reachFrom(parents, [treatment, ...inward]);
    const isDownstream = reachFrom(steps, [treatment], isUpstream);
    const followsOutcome = reachFrom(children, [outcome], isUpstream);
    const lastTier = tierOf[treatment] >= 0 ? tierOf[treatment] : Infinity;
    const adjustFor: number[] = [];
    const downstream: number[] = [];
    for (let node = 0; node < roles.length; node++) {
      if (node === treatment || node === outcome) continue;
      const isUntouched = !isDownstream[node] && !followsOutcome[node] && tierOf[node] <= lastTier;
      if (roles[node] === "mark" || (roles[node] !== "laterMark" && isUntouched)) adjustFor.push(node);
      else if (isDownstream[node]) downstream.push(node);
    }
    const lacksPath = knowledge.isForbidden(treatment, outcome) && !isDownstream[outcome];
    return { adjustFor, downstream, isRuledOut: isUpstream[outcome] === 1 || lacksPath };
  }

  return (treatment) => {
    const open = unsettledNeighbors(graph, treatment);
    const orientations = [read(treatment, [], children)];
    for (const outward of outwardSets(open)) {
      const inward = open.filter((node) => !outward.includes(node));
      const orientation = read(treatment, inward, possibleChildren);
      if (!orientations.some((other) => isSame(other, orientation))) orientations.push(orientation);
    }
    return orientations;
  };
}
