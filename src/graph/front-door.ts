// Pearl (1995), "Causal diagrams for empirical research"; the search follows Jeong, Tian and Bareinboim (2022).
import { checkOptions } from "../core/options.ts";
import {
  type AdjustmentProblem,
  cutArrows,
  type EffectQuery,
  flagged,
  poseAdjustment,
  sortedNames,
} from "./adjustment-problem.ts";
import type { Graph } from "./graph.ts";
import { checkSingleGraph, unaffectedNodes } from "./instruments.ts";
import { reachFrom } from "./links.ts";
import { connectedNodes } from "./separation.ts";

export interface FrontDoor {
  /** Measured variables through which the whole effect passes. */
  readonly mediators: readonly string[];
  /** What both of its steps must be adjusted for. */
  readonly adjustFor: readonly string[];
}

/** The most of `mediators` that have no open back door from the treatment, nor to the outcome. */
function keepUnconfounded(
  problem: AdjustmentProblem,
  mediators: readonly number[],
  given: readonly number[],
): number[] {
  const { links, treatment, outcome } = problem;
  const confounded = connectedNodes(
    cutArrows(links, (from) => from === treatment),
    [treatment],
    given,
  );
  let kept = mediators.filter((node) => !confounded[node]);
  for (let before = Infinity; kept.length < before; ) {
    before = kept.length;
    const cut = cutArrows(links, (from) => kept.includes(from));
    const open = connectedNodes(cut, [outcome], [treatment, ...given]);
    kept = kept.filter((node) => !open[node]);
  }
  return kept;
}

function interceptsEffect(
  { links, treatment, outcome }: AdjustmentProblem,
  mediators: readonly number[],
): boolean {
  return !reachFrom(cutArrows(links, (from) => mediators.includes(from)).children, [treatment])[outcome];
}

export function isFrontDoor(
  problem: AdjustmentProblem,
  mediators: readonly number[],
  given: readonly number[],
): boolean {
  const unaffected = unaffectedNodes(problem);
  return (
    given.every((node) => unaffected[node]) &&
    keepUnconfounded(problem, mediators, given).length === mediators.length &&
    interceptsEffect(problem, mediators)
  );
}

/** A minimal set of mediators that is a front door beside `given`, if any is. */
function findMediators(problem: AdjustmentProblem, given: readonly number[]): number[] | undefined {
  const { graph, find } = problem.linked;
  const isMeasured = (node: number) => node !== problem.outcome && !graph.latent.includes(graph.nodes[node]);
  const candidates = sortedNames(problem, problem.carriers.filter(isMeasured)).map(find);
  let mediators = keepUnconfounded(problem, candidates, given);
  if (mediators.length === 0 || !isFrontDoor(problem, mediators, given)) return undefined;
  for (const node of candidates) {
    const fewer = keepUnconfounded(
      problem,
      mediators.filter((other) => other !== node),
      given,
    );
    if (interceptsEffect(problem, fewer)) mediators = fewer;
  }
  return mediators;
}

/** The sets to try beside the mediators: none, or every measured ancestor that the treatment does not affect. */
export function frontDoorConditions(problem: AdjustmentProblem): number[][] {
  return [[], flagged(unaffectedNodes(problem)).filter((node) => problem.upstream[node])];
}

export function searchFrontDoor(
  problem: AdjustmentProblem,
  conditions = frontDoorConditions(problem),
): FrontDoor | null {
  for (const given of conditions) {
    const mediators = findMediators(problem, given);
    if (mediators)
      return { mediators: sortedNames(problem, mediators), adjustFor: sortedNames(problem, given) };
  }
  return null;
}

/** Mediators that identify a total effect in a DAG although treatment and outcome share a hidden cause, or null. */
export function findFrontDoor(
  graph: Graph,
  options: Pick<EffectQuery, "treatment" | "outcome">,
): FrontDoor | null {
  checkOptions("findFrontDoor", options, ["treatment", "outcome"]);
  const problem = poseAdjustment(graph, options, "findFrontDoor");
  checkSingleGraph(problem, "findFrontDoor");
  return searchFrontDoor(problem);
}
