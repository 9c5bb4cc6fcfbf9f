// The options of `recommend`, checked and resolved against a model and a student.
import { CausalError } from "../../../core/error.ts";
import { checkChoice, checkNumber, checkRecord } from "../../../core/options.ts";
import { quote } from "../../../core/wording.ts";
import type { Action } from "../intervention.ts";
import { type Model, upstreamOf } from "../model.ts";
import { findOutcome } from "../shortfall.ts";
import {
  type AllowedAction,
  type Bound,
  checkAction,
  checkPlanProbability,
  leverOf,
  rangeAround,
  readBound,
  readMaxActions,
} from "./actions.ts";
import type { CostNorm, Lever } from "./search.ts";

export interface RecommendOptions {
  readonly outcome: string;
  /** The goal. For a 0/1 outcome, a value below 1 is the chance of a 1 that the plan must give. */
  readonly atLeast: number;
  /** The only variables that may be changed. */
  readonly actions: Readonly<Record<string, AllowedAction>>;
  /** Limits on final values, knock-on effects included. Default: for a fitted model, the observed range. */
  readonly bounds?: Readonly<Record<string, Bound>>;
  /** The norm of weight x change. `"l1"` favors few large changes, `"l2"` several small ones. Default `"l2"`. */
  readonly cost?: CostNorm;
  /** `"shift"` adds each change to its equation; `"set"` fixes the variable, cutting off its causes. Default `"shift"`. */
  readonly mode?: "set" | "shift";
  /** Default: no limit. */
  readonly maxActions?: number | null;
  /**
   * The chance with which a plan must reach the goal, given the uncertainty of the coefficients; from 0.5 to below 1.
   * Default: the expected outcome reaches it.
   */
  readonly probability?: number;
  /** How many other plans to look for. Default 2. */
  readonly alternatives?: number;
}

export interface NodeLever extends Lever {
  readonly node: number;
}

export interface Request {
  readonly model: Model;
  readonly student: Float64Array;
  readonly outcome: number;
  readonly goal: number;
  readonly probability: number | undefined;
  readonly levers: readonly NodeLever[];
  readonly bounds: ReadonlyMap<number, readonly [min: number, max: number]>;
  readonly norm: CostNorm;
  readonly mode: "set" | "shift";
  readonly maxActions: number;
}

/** The change of each variable acted on, by node. In `"set"` mode a change of 0 holds its variable still. */
export type Changes = ReadonlyMap<number, number>;

/** How one kind of model finds plans among the given levers. */
export interface Planner {
  cheapest(levers: readonly NodeLever[]): Changes | null;
  closest(): Changes;
  /** The chance that the changes reach the goal. */
  probabilityOf(changes: Changes): number;
  /** Whether every answer so far is known to be the best. */
  isExact(): boolean;
}

export function actionOf({ mode, student }: Request, changes: Changes): Action {
  if (mode === "shift") return { set: new Map(), shift: changes };
  return {
    set: new Map([...changes].map(([node, change]) => [node, student[node] + change])),
    shift: new Map(),
  };
}

function findQuantity(model: Model, name: string, option: string): number {
  const node = model.find(name);
  if (model.nodes[node].type !== "category") return node;
  throw new CausalError(
    "wrong-type",
    `${quote(name)} is a category, so it cannot be in ${option}. Compare its levels with counterfactual.`,
  );
}

function readLever(model: Model, student: Float64Array, name: string, action: AllowedAction): NodeLever {
  checkAction(name, action);
  const node = findQuantity(model, name, "actions");
  const lever = { ...leverOf(action, model.nodes[node]), node };
  if (model.nodes[node].type !== "binary") return lever;
  return {
    ...lever,
    step: 1,
    min: Math.max(lever.min, -student[node]),
    max: Math.min(lever.max, 1 - student[node]),
  };
}

export function readRequest(model: Model, student: Float64Array, options: RecommendOptions): Request {
  const outcome = findOutcome(model, options.outcome);
  const actions = Object.entries(checkRecord("actions", options.actions));
  const levers = actions.map(([name, action]) => readLever(model, student, name, action));
  if (levers.some(({ node }) => node === outcome)) {
    throw new CausalError(
      "invalid-option",
      `The outcome ${quote(options.outcome)} cannot be an action. Name its causes.`,
    );
  }
  const given = Object.entries(checkRecord("bounds", options.bounds ?? {})).map(
    ([name, bound]) => [findQuantity(model, name, "bounds"), readBound(name, bound)] as const,
  );
  const observed = model.nodes.flatMap(({ type, range }, node) =>
    type === "number" && range ? [[node, rangeAround(student[node], range)] as const] : [],
  );
  // A variable that does not cause the outcome is changed only to honor a bound that the user set.
  const matters = upstreamOf(model, [outcome, ...given.map(([node]) => node)]);
  return {
    model,
    student,
    outcome,
    goal: checkNumber("atLeast", options.atLeast),
    probability: options.probability === undefined ? undefined : checkPlanProbability(options.probability),
    levers: levers.filter(({ node }) => matters[node]).sort((a, b) => a.node - b.node),
    bounds: new Map([...observed, ...given]),
    norm: checkChoice("cost", options.cost ?? "l2", ["l1", "l2"]),
    mode: checkChoice("mode", options.mode ?? "shift", ["set", "shift"]),
    maxActions: readMaxActions(options.maxActions),
  };
}
