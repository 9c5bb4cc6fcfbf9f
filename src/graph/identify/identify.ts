// Whether a graph identifies an effect: by adjustment, or else by the front door or an instrument.

import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields } from "../../core/progress.ts";
import { aText, parseOptions } from "../../core/schema.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { formatEdge, type Graph } from "../graph.ts";
import type { Links } from "../links.ts";
import { reachFrom } from "../links.ts";
import { connectedNodes } from "../separation.ts";
import { isValidSet, optimalSetOf } from "./adjustment.ts";
import { checkSingleGraph, type Instrument, searchInstruments, unaffectedNodes } from "./instruments.ts";
import {
  type AdjustmentProblem,
  cutArrows,
  type EffectQuery,
  effectQueryFields,
  flagged,
  poseAdjustment,
  sortedNames,
} from "./problem.ts";

// The front door is from Pearl (1995), "Causal diagrams for empirical research".
// The search for one follows Jeong, Tian and Bareinboim (2022).

export interface FrontDoor {
  /** Measured variables through which the whole effect passes. */
  readonly mediators: readonly string[];
  /** What both of its steps must be adjusted for. */
  readonly adjustFor: readonly string[];
}

function cutFrom(links: Links, nodes: readonly number[]): Links {
  const sources = new Set(nodes);
  return cutArrows(links, (from) => sources.has(from));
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
    const cut = cutFrom(links, kept);
    const open = connectedNodes(cut, [outcome], [treatment, ...given]);
    kept = kept.filter((node) => !open[node]);
  }
  return kept;
}

function interceptsEffect(
  { links, treatment, outcome }: AdjustmentProblem,
  mediators: readonly number[],
): boolean {
  return !reachFrom(cutFrom(links, mediators).children, [treatment])[outcome];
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
  const candidates = sortedNames(problem, problem.causalNodes.filter(isMeasured)).map(find);
  let mediators = keepUnconfounded(problem, candidates, given);
  if (mediators.length === 0 || !isFrontDoor(problem, mediators, given)) return undefined;
  // Each is dropped in turn if the rest will do. Where a whole run can go, one check shows it.
  const drop = (run: readonly number[]) => {
    const dropped = new Set(run);
    const rest = mediators.filter((node) => !dropped.has(node));
    if (rest.length === mediators.length) return;
    const fewer = keepUnconfounded(problem, rest, given);
    if (interceptsEffect(problem, fewer)) mediators = fewer;
    else if (run.length > 1)
      for (const half of [run.slice(0, run.length >> 1), run.slice(run.length >> 1)]) drop(half);
  };
  drop(candidates);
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

/**
 * Finds mediators that identify a total effect in a DAG although treatment and outcome share a hidden cause, or null.
 * They must carry the whole effect, and be unconfounded.
 *
 * @example
 * ```ts
 * const graph = createGraph({ edges: ["tutored --> practice", "practice --> exam", "tutored <-> exam"] });
 * findFrontDoor(graph, { treatment: "tutored", outcome: "exam" })?.mediators; // ["practice"]
 * ```
 */
export function findFrontDoor(
  graph: Graph,
  options: Pick<EffectQuery, "treatment" | "outcome">,
): FrontDoor | null {
  parseOptions("findFrontDoor", options, { treatment: aText(), outcome: aText() });
  const problem = poseAdjustment(graph, options, "findFrontDoor");
  checkSingleGraph(problem, "findFrontDoor");
  return searchFrontDoor(problem);
}

/** The first of these that applies. */
export type IdentificationStatus =
  /** An edge at the treatment may point either way, or hide a common cause. */
  | "uncertainEdge"
  /** No path of the graph can carry the effect, so it is zero. */
  | "noEffect"
  | "noAdjustmentNeeded"
  | "adjustment"
  | "frontDoor"
  | "instrument"
  | "notIdentified";

export interface Identification {
  readonly kind: "identification";
  readonly status: IdentificationStatus;
  /** The status in a sentence, with what to do next. */
  readonly reason: string;
  /** The optimal adjustment set, or null if no set is valid. */
  readonly adjustFor: readonly string[] | null;
  /** This and `instruments` are looked for only in a DAG, for a total effect that adjustment cannot give. */
  readonly frontDoor: FrontDoor | null;
  readonly instruments: readonly Instrument[];
  readonly notes: readonly Note[];
}

function describeUncertainEdge({ linked, treatment }: AdjustmentProblem, uncertainNeighbor: number): string {
  const ends = [treatment, uncertainNeighbor].map((node) => linked.graph.nodes[node]);
  const [edge] = linked.graph.edges.filter(({ from, to }) => ends.includes(from) && ends.includes(to));
  const name = quote(formatEdge(edge));
  return edge.type === "---"
    ? `The effect depends on the direction of ${name}. Direct it with knowledge, or use possibleEffects.`
    : `The edge ${name} may stand for a hidden common cause, so the effect may be anything. Settle it with knowledge, or add variables.`;
}

function judge(
  problem: AdjustmentProblem,
  found: Omit<Identification, "kind" | "status" | "reason">,
): [IdentificationStatus, string] {
  const { adjustFor, frontDoor, instruments } = found;
  const [treatment, outcome] = [problem.treatment, problem.outcome].map((node) =>
    quote(problem.linked.graph.nodes[node]),
  );
  if (problem.uncertainNeighbor !== undefined)
    return ["uncertainEdge", describeUncertainEdge(problem, problem.uncertainNeighbor)];
  if (problem.causalNodes.length === 0) {
    const route = problem.effect === "total" ? "directed path" : "edge";
    return [
      "noEffect",
      `The graph has no ${route} from ${treatment} to ${outcome}, so it says that the effect is zero.`,
    ];
  }
  if (isValidSet(problem, []))
    return ["noAdjustmentNeeded", `Nothing confounds ${treatment} and ${outcome} in the graph.`];
  if (adjustFor) return ["adjustment", `Adjusting for ${quoteAll(adjustFor)} removes the bias.`];
  const noSet = `No set of measured variables closes every back-door path from ${treatment} to ${outcome}`;
  if (frontDoor) {
    return [
      "frontDoor",
      `${noSet}, but the effect passes through ${quoteAll(frontDoor.mediators)}. Use method: "frontDoor".`,
    ];
  }
  if (instruments.length === 0)
    return ["notIdentified", `${noSet}. Measure their common causes, or find an instrument.`];
  const names = quoteAll(instruments.map(({ instrument }) => instrument));
  return ["instrument", `${noSet}, but ${names} can serve as an instrument. Use method: "instrument".`];
}

export function identify(problem: AdjustmentProblem, progress: ProgressOptions = {}): Identification {
  const adjustFor = optimalSetOf(problem);
  const needsOtherMethod = !adjustFor && problem.isSingleGraph && problem.effect === "total";
  const { instruments, notes } = needsOtherMethod
    ? searchInstruments(problem, progress)
    : { instruments: [], notes: [] };
  const found = {
    adjustFor,
    frontDoor: needsOtherMethod ? searchFrontDoor(problem) : null,
    instruments,
    notes,
  };
  const [status, reason] = judge(problem, found);
  return { kind: "identification", status, reason, ...found };
}

/**
 * Says whether, and how, a graph lets an effect be estimated: by adjustment, the front door or an instrument. It needs
 * no data.
 *
 * @example
 * ```ts
 * const { status, reason, adjustFor } = identifyEffect(graph, { treatment: "tutored", outcome: "exam" });
 * ```
 */
export function identifyEffect(graph: Graph, options: EffectQuery & ProgressOptions): Identification {
  parseOptions("identifyEffect", options, { ...effectQueryFields(), ...progressFields() });
  return identify(poseAdjustment(graph, options, "identifyEffect"), options);
}
