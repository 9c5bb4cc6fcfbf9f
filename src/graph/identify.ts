import type { Note } from "../core/note.ts";
import { checkOptions } from "../core/options.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { isValidSet, optimalSetOf } from "./adjustment.ts";
import {
  type AdjustmentProblem,
  EFFECT_QUERY_KEYS,
  type EffectQuery,
  poseAdjustment,
} from "./adjustment-problem.ts";
import { type FrontDoor, searchFrontDoor } from "./front-door.ts";
import { formatEdge, type Graph } from "./graph.ts";
import { type Instrument, searchInstruments } from "./instruments.ts";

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

function describeDoubt({ linked, treatment }: AdjustmentProblem, doubt: number): string {
  const ends = [treatment, doubt].map((node) => linked.graph.nodes[node]);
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
  if (problem.doubt !== undefined) return ["uncertainEdge", describeDoubt(problem, problem.doubt)];
  if (problem.carriers.length === 0) {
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

export function identify(problem: AdjustmentProblem): Identification {
  const adjustFor = optimalSetOf(problem);
  const needsDetour = !adjustFor && problem.isSingleGraph && problem.effect === "total";
  const { instruments, notes } = needsDetour ? searchInstruments(problem) : { instruments: [], notes: [] };
  const found = { adjustFor, frontDoor: needsDetour ? searchFrontDoor(problem) : null, instruments, notes };
  const [status, reason] = judge(problem, found);
  return { kind: "identification", status, reason, ...found };
}

/** Whether, and how, a graph lets an effect be estimated: by adjustment, the front door or an instrument. */
export function identifyEffect(graph: Graph, options: EffectQuery): Identification {
  checkOptions("identifyEffect", options, EFFECT_QUERY_KEYS);
  return identify(poseAdjustment(graph, options, "identifyEffect"));
}
