// Checks the options, and settles with the graph which columns play which part.
import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { checkChoice, checkNames, checkNumber, checkText } from "../core/options.ts";
import { PROGRESS_KEYS } from "../core/progress.ts";
import { quote } from "../core/wording.ts";
import { EFFECT_QUERY_KEYS } from "../graph/adjustment-problem.ts";
import { STANDARD_ERROR_TYPES } from "../regression/errors.ts";
import { type Roles, rolesFromGraph } from "./roles.ts";
import type { EffectMethod, EffectOptions } from "./types.ts";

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
