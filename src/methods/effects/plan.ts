// The schemas of the options, and a plan that settles with the graph which columns play which part.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { progressFields } from "../../core/progress.ts";
import { seedField } from "../../core/random.ts";
import {
  aCount,
  aFlag,
  aNameList,
  aNumber,
  anInput,
  aText,
  dependingOn,
  either,
  oneOf,
  optional,
  type Parsed,
} from "../../core/schema.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { missingField } from "../../data/table/missing.ts";
import type { Graph } from "../../graph/graph.ts";
import { explainInvalidSet, isValidSet } from "../../graph/identify/adjustment.ts";
import {
  frontDoorConditions,
  identify,
  isFrontDoor,
  searchFrontDoor,
} from "../../graph/identify/identify.ts";
import { checkSingleGraph, isInstrument, searchInstruments } from "../../graph/identify/instruments.ts";
import {
  type AdjustmentProblem,
  compareSets,
  effectQueryFields,
  findNodes,
  poseAdjustment,
  sortedNames,
} from "../../graph/identify/problem.ts";
import { STANDARD_ERROR_TYPES } from "../../model/covariance.ts";
import type { EffectMethod, EffectOptions } from "./types.ts";

interface Roles {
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

function adjustmentRoles(problem: AdjustmentProblem, options: EffectOptions): Roles {
  const { adjustFor, by } = options;
  const { status, reason, adjustFor: valid } = identify(problem, options);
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
  const notes = noteIf(status === "noAdjustmentNeeded", "no-adjustment-needed", reason);
  return { ...NO_ROLES, adjustFor: chosen, notes };
}

function instrumentRoles(problem: AdjustmentProblem, options: EffectOptions): Roles {
  const { adjustFor, instruments, by } = options;
  const found = adjustFor && instruments ? [] : searchInstruments(problem, options).instruments;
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
  const conditions = adjustFor ? [findNodes(problem, "adjustFor", adjustFor)] : frontDoorConditions(problem);
  for (const given of conditions) {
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
function rolesFromGraph(graph: Graph, options: ParsedOptions, caller: string): Roles {
  const { method } = options;
  const problem = poseAdjustment(graph, options, caller);
  if (problem.causalNodes.length === 0 && problem.uncertainNeighbor === undefined) {
    findNodes(problem, "adjustFor", options.adjustFor ?? []);
    const notes: Note[] = [{ code: "no-causal-path", message: identify(problem).reason }];
    return { ...NO_ROLES, isZero: true, notes };
  }
  if (method !== "instrument" && method !== "frontDoor") return adjustmentRoles(problem, options);
  checkSingleGraph(problem, `Method ${quote(method)}`);
  return method === "instrument" ? instrumentRoles(problem, options) : frontDoorRoles(problem, options);
}

const METHODS: readonly EffectMethod[] = [
  "regression",
  "standardization",
  "weighting",
  "doublyRobust",
  "matching",
  "instrument",
  "frontDoor",
];
const PROPENSITY_METHODS: readonly EffectMethod[] = ["weighting", "doublyRobust", "matching"];
export const MOST_FOLDS = 100;

const aLevel = () => either("a number, text, true or false", aNumber(), aText(), aFlag());
export const aReplicateCount = () => aCount(40, 100_000);

export const questionFields = () => ({
  ...effectQueryFields(),
  graph: optional(anInput()),
  adjustFor: optional(aNameList()),
  from: optional(aLevel()),
  to: optional(aLevel()),
  ...missingField(),
});

export const estimatorFields = () => ({
  ...questionFields(),
  ...progressFields(),
  method: optional(oneOf(...METHODS), "regression"),
  target: optional(oneOf("everyone", "treated")),
  se: optional(oneOf(...STANDARD_ERROR_TYPES)),
  cluster: optional(aText()),
  overlap: optional(oneOf("refuse", "allow")),
  trim: optional(aNumber({ atLeast: 0, below: 0.5 })),
  instruments: optional(aNameList()),
  mediators: optional(aNameList()),
  folds: optional(dependingOn((folds) => (typeof folds === "object" ? anInput() : aCount(1, MOST_FOLDS)))),
  ...seedField(),
});

export const effectFields = () => ({
  ...estimatorFields(),
  by: optional(aText()),
  bootstrap: optional(dependingOn((given) => (Array.isArray(given) ? anInput() : aReplicateCount()))),
});

type ParsedOptions = Parsed<EffectOptions, ReturnType<typeof estimatorFields>>;

export interface Plan extends Omit<ParsedOptions, keyof Roles>, Roles {
  readonly target: "everyone" | "treated";
}

export const usesPropensity = ({ method }: Pick<Plan, "method">): boolean =>
  PROPENSITY_METHODS.includes(method);

/** Whether the method has one slope for all rows. */
export function isLinear({ method, target }: Plan): boolean {
  return (
    method === "instrument" || method === "frontDoor" || (method === "regression" && target === "everyone")
  );
}

function checkOnlyFor(options: ParsedOptions, key: keyof EffectOptions, allowed: readonly EffectMethod[]) {
  if (options[key] === undefined || allowed.includes(options.method)) return;
  throw new CausalError(
    "invalid-option",
    `${key} has no meaning for method ${quote(options.method)}. Remove it, or pass method: ${allowed.map(quote).join(" or ")}.`,
  );
}

/** Refuses an option that the others leave nothing to do. */
function checkCombination(options: ParsedOptions): void {
  const { se, cluster, bootstrap, by, graph, pag, effect } = options;
  const refuse = (message: string) => {
    throw new CausalError("invalid-option", message);
  };
  if (se !== undefined && cluster !== undefined) refuse("cluster takes the place of se. Remove se.");
  if (se !== undefined && bootstrap !== undefined && by === undefined)
    refuse("bootstrap takes the place of se. Remove one of them.");
  if (graph === undefined && pag) refuse("pag says how to read a graph. Pass one, or remove pag.");
  if (graph === undefined && effect === "direct")
    refuse(
      'effect: "direct" finds the mediators in a graph. Pass one, or remove effect and list them in adjustFor.',
    );
}

function checkTarget({ target, effect, method }: ParsedOptions): Plan["target"] {
  const usual = method === "matching" ? "treated" : "everyone";
  const chosen = target ?? usual;
  if (chosen !== usual && ["matching", "instrument", "frontDoor"].includes(method)) {
    throw new CausalError(
      "unsupported",
      `Method ${quote(method)} has no target ${quote(chosen)}. Remove the target, or use "doublyRobust".`,
    );
  }
  if (effect === "direct" && (method !== "regression" || chosen !== usual)) {
    throw new CausalError(
      "unsupported",
      'A direct effect is a linear coefficient. Use method "regression" on everyone.',
    );
  }
  return chosen;
}

function rolesAsGiven({ adjustFor, instruments = [], mediators = [], method }: ParsedOptions): Roles {
  const needed = method === "instrument" ? "instruments" : method === "frontDoor" ? "mediators" : undefined;
  if (needed && instruments.length + mediators.length === 0) {
    throw new CausalError(
      "invalid-option",
      `Method ${quote(method)} needs ${needed}, or a graph to find them in.`,
    );
  }
  if (!needed && adjustFor === undefined) {
    throw new CausalError(
      "invalid-option",
      "Pass a graph, or adjustFor. If nothing confounds the effect, pass adjustFor: [].",
    );
  }
  return { adjustFor: adjustFor ?? [], instruments, mediators, isZero: false, notes: [] };
}

export function planEffect(options: ParsedOptions, caller: string): Plan {
  checkOnlyFor(options, "instruments", ["instrument"]);
  checkOnlyFor(options, "mediators", ["frontDoor"]);
  checkOnlyFor(options, "folds", ["doublyRobust"]);
  checkOnlyFor(options, "trim", PROPENSITY_METHODS);
  checkOnlyFor(
    options,
    "se",
    METHODS.filter((method) => !usesPropensity({ method })),
  );
  const target = checkTarget(options);
  checkCombination(options);
  const { treatment, outcome, graph, by, adjustFor = [], instruments = [], mediators = [] } = options;
  const named = [treatment, outcome, ...adjustFor, ...instruments, ...mediators];
  if (by !== undefined && !adjustFor.includes(by)) named.push(by);
  checkDistinct(named, `the columns of ${caller}`);
  const roles = graph === undefined ? rolesAsGiven(options) : rolesFromGraph(graph, options, caller);
  return { ...options, ...roles, target };
}
