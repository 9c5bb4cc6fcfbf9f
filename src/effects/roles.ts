import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { explainInvalidSet, isValidSet } from "../graph/adjustment.ts";
import {
  type AdjustmentProblem,
  compareSets,
  findNodes,
  poseAdjustment,
  sortedNames,
} from "../graph/adjustment-problem.ts";
import { frontDoorConditions, isFrontDoor, searchFrontDoor } from "../graph/front-door.ts";
import type { Graph } from "../graph/graph.ts";
import { identify } from "../graph/identify.ts";
import { checkSingleGraph, isInstrument, searchInstruments } from "../graph/instruments.ts";
import type { EffectMethod, EffectOptions } from "./types.ts";

export interface Roles {
  readonly adjustFor: readonly string[];
  readonly instruments: readonly string[];
  readonly mediators: readonly string[];
  /** The graph rules any effect out. */
  readonly isZero: boolean;
  readonly notes: readonly Note[];
}

const NO_ROLES: Roles = { adjustFor: [], instruments: [], mediators: [], isZero: false, notes: [] };

/** Subgroups hold their column fixed, so it counts among the conditions. */
function withSubgroups(
  problem: AdjustmentProblem,
  nodes: readonly number[],
  by: string | undefined,
): number[] {
  return [...new Set(by === undefined ? nodes : [...nodes, problem.linked.find(by)])];
}

function adjustmentRoles(problem: AdjustmentProblem, { adjustFor, by }: EffectOptions): Roles {
  const { status, reason, adjustFor: valid } = identify(problem);
  if (!valid) throw new CausalError("not-identified", reason);
  const chosen = adjustFor ?? valid;
  const nodes = findNodes(problem, "adjustFor", chosen);
  for (const set of [nodes, withSubgroups(problem, nodes, by)]) {
    if (isValidSet(problem, set)) continue;
    const remedy =
      set !== nodes
        ? "Choose other subgroups."
        : `Adjust for ${valid.length > 0 ? quoteAll(valid) : "nothing"} instead.`;
    throw new CausalError(
      "bad-control",
      `The estimate would be biased: ${explainInvalidSet(problem, set, valid)}. ${remedy}`,
    );
  }
  const notes = status === "noAdjustmentNeeded" ? [{ code: "no-adjustment-needed", message: reason }] : [];
  return { ...NO_ROLES, adjustFor: chosen, notes };
}

function instrumentRoles(problem: AdjustmentProblem, { adjustFor, instruments, by }: EffectOptions): Roles {
  const found = adjustFor && instruments ? [] : searchInstruments(problem).instruments;
  const candidates = instruments ?? found.map(({ instrument }) => instrument);
  const givens = found
    .filter(({ instrument }) => candidates.includes(instrument))
    .map(({ minimalGiven }) => minimalGiven);
  const joint = [...new Set(givens.flatMap(([smallest]) => smallest))].sort();
  for (const names of adjustFor ? [adjustFor] : [...givens.flat().sort(compareSets), joint]) {
    const given = findNodes(problem, "adjustFor", names);
    const sets = [given, withSubgroups(problem, given, by)];
    const valid = candidates.filter((name) =>
      sets.every((set) => isInstrument(problem, problem.linked.find(name), set)),
    );
    if (valid.length > 0 && (!instruments || valid.length === instruments.length)) {
      return { ...NO_ROLES, adjustFor: names, instruments: valid };
    }
  }
  const subject = instruments ? `${quoteAll(instruments)} cannot serve` : "nothing can serve";
  throw new CausalError(
    "not-identified",
    `In this graph, ${subject} as an instrument${adjustFor?.length ? ` given ${quoteAll(adjustFor)}` : ""}: one must move the treatment, and be tied to the outcome in no other way. See findInstruments.`,
  );
}

function frontDoorRoles(problem: AdjustmentProblem, { adjustFor, mediators, by }: EffectOptions): Roles {
  for (const given of adjustFor
    ? [findNodes(problem, "adjustFor", adjustFor)]
    : frontDoorConditions(problem)) {
    const names = mediators ?? searchFrontDoor(problem, [given])?.mediators ?? [];
    const nodes = findNodes(problem, "mediators", names);
    if ([given, withSubgroups(problem, given, by)].every((set) => isFrontDoor(problem, nodes, set))) {
      return { ...NO_ROLES, adjustFor: sortedNames(problem, given), mediators: names };
    }
  }
  throw new CausalError(
    "not-identified",
    `In this graph, ${mediators ? `the set ${quoteAll(mediators)} is no` : "there is no"} front door: mediators must carry the whole effect, and share no hidden cause with the treatment or outcome. See identifyEffect.`,
  );
}

/** Chooses from the graph what the options leave open, and checks the rest against it. */
export function rolesFromGraph(
  graph: Graph,
  options: EffectOptions,
  method: EffectMethod,
  caller: string,
): Roles {
  const problem = poseAdjustment(graph, options, caller);
  if (problem.carriers.length === 0 && problem.doubt === undefined) {
    findNodes(problem, "adjustFor", options.adjustFor ?? []);
    return {
      ...NO_ROLES,
      isZero: true,
      notes: [{ code: "no-causal-path", message: identify(problem).reason }],
    };
  }
  if (method !== "instrument" && method !== "frontDoor") return adjustmentRoles(problem, options);
  checkSingleGraph(problem, `Method ${quote(method)}`);
  return method === "instrument" ? instrumentRoles(problem, options) : frontDoorRoles(problem, options);
}
