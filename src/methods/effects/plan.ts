// Checks the options, and settles with the graph which columns play which part.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { checkChoice, checkNames, checkNumber, checkText } from "../../core/options.ts";
import { PROGRESS_KEYS } from "../../core/progress.ts";
import { quote, quoteAll } from "../../core/wording.ts";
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
  EFFECT_QUERY_KEYS,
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
function rolesFromGraph(graph: Graph, options: EffectOptions, method: EffectMethod, caller: string): Roles {
  const problem = poseAdjustment(graph, options, caller);
  if (problem.causalNodes.length === 0 && problem.uncertainNeighbor === undefined) {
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

export const QUESTION_KEYS = [...EFFECT_QUERY_KEYS, "graph", "adjustFor", "from", "to", "missing"] as const;
export const ESTIMATOR_KEYS = [
  ...QUESTION_KEYS,
  ...PROGRESS_KEYS,
  "method",
  "target",
  "se",
  "cluster",
  "overlap",
  "trim",
  "instruments",
  "mediators",
  "folds",
  "seed",
] as const;
export const EFFECT_KEYS = [...ESTIMATOR_KEYS, "by", "bootstrap"] as const;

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

export interface Plan extends Omit<EffectOptions, keyof Roles>, Roles {
  readonly method: EffectMethod;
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

function checkOnlyFor(
  options: EffectOptions,
  key: keyof EffectOptions,
  method: EffectMethod,
  allowed: readonly EffectMethod[],
): void {
  if (options[key] === undefined || allowed.includes(method)) return;
  throw new CausalError(
    "invalid-option",
    `${key} has no meaning for method ${quote(method)}. Remove it, or pass method: ${allowed.map(quote).join(" or ")}.`,
  );
}

function checkTarget({ target, effect }: EffectOptions, method: EffectMethod): Plan["target"] {
  const usual = method === "matching" ? "treated" : "everyone";
  const chosen = checkChoice("target", target ?? usual, ["everyone", "treated"]);
  if (chosen !== usual && ["matching", "instrument", "frontDoor"].includes(method)) {
    throw new CausalError(
      "unsupported",
      `Method ${quote(method)} has no target ${quote(chosen)}. Remove the target, or use "doublyRobust".`,
    );
  }
  if (
    checkChoice("effect", effect ?? "total", ["total", "direct"]) === "direct" &&
    (method !== "regression" || chosen !== usual)
  ) {
    throw new CausalError(
      "unsupported",
      'A direct effect is a linear coefficient. Use method "regression" on everyone.',
    );
  }
  return chosen;
}

function checkFields(options: EffectOptions, method: EffectMethod): void {
  for (const key of ["treatment", "outcome"] as const) checkText(key, options[key]);
  for (const key of ["cluster", "by"] as const) if (options[key] !== undefined) checkText(key, options[key]);
  for (const key of ["adjustFor", "instruments", "mediators"] as const)
    if (options[key] !== undefined) checkNames(key, options[key]);
  checkChoice("se", options.se ?? "hc3", STANDARD_ERROR_TYPES);
  checkChoice("overlap", options.overlap ?? "refuse", ["refuse", "allow"]);
  checkChoice("missing", options.missing ?? "error", ["error", "drop"]);
  checkNumber("trim", options.trim ?? 0, { atLeast: 0, below: 0.5 });
  if (typeof options.seed !== "string") checkNumber("seed", options.seed ?? 0);
  checkOnlyFor(options, "instruments", method, ["instrument"]);
  checkOnlyFor(options, "mediators", method, ["frontDoor"]);
  checkOnlyFor(options, "folds", method, ["doublyRobust"]);
  checkOnlyFor(options, "trim", method, PROPENSITY_METHODS);
}

function rolesAsGiven(
  { adjustFor, instruments = [], mediators = [] }: EffectOptions,
  method: EffectMethod,
): Roles {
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

export function planEffect(options: EffectOptions, caller: string): Plan {
  const method = checkChoice("method", options.method ?? "regression", METHODS);
  checkFields(options, method);
  const target = checkTarget(options, method);
  const { treatment, outcome, graph, by, adjustFor = [], instruments = [], mediators = [] } = options;
  const named = [treatment, outcome, ...adjustFor, ...instruments, ...mediators];
  checkDistinct(
    by === undefined || adjustFor.includes(by) ? named : [...named, by],
    `the columns of ${caller}`,
  );
  const roles =
    graph === undefined ? rolesAsGiven(options, method) : rolesFromGraph(graph, options, method, caller);
  const notes: Note[] = [...roles.notes];
  if (options.se !== undefined && (usesPropensity({ method }) || options.cluster !== undefined)) {
    const reason =
      options.cluster === undefined
        ? `method ${quote(method)} has an error of its own`
        : "errors are clustered";
    notes.push({ code: "se-unused", message: `se was not used, since ${reason}.` });
  }
  return { ...options, ...roles, method, target, notes };
}
