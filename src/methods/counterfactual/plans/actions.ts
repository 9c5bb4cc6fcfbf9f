// What a user asks of a plan and allows it to do, resolved against a model and a student.

import { CausalError } from "../../../core/error.ts";
import { type ProgressOptions, progressFields } from "../../../core/progress.ts";
import {
  aCount,
  aNumber,
  andThen,
  aText,
  checkValue,
  isRecord,
  keyedBy,
  oneOf,
  optional,
  optionsWith,
  orNothing,
  type Parsed,
  type Schema,
  satisfying,
} from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import type { Action } from "../intervention.ts";
import { findNumeric, type Model, upstreamOf } from "../model.ts";
import { type Changes, type CostNorm, costOf } from "./search.ts";
import type { Lever } from "./whole-steps.ts";

export interface AllowedAction {
  /** There is no default: the data alone cannot say that more absences are bad advice. */
  readonly direction: "up" | "down" | "any";
  /** The cost of one unit of change. Default: 1 / the variable's standard deviation, or 1 if that is unknown. */
  readonly weight?: number;
  /** Changes are multiples of this; 0 allows any. Default: 1 for a variable of whole numbers, else 0. */
  readonly step?: number;
}

/** The least and greatest final value; null leaves a side open. */
export type Bound = readonly [min: number | null, max: number | null];

export function anAction(): Schema<AllowedAction> {
  const withDirection = satisfying(
    'an object that says which way it may change, as in { direction: "up" }, "down" or "any"',
    (action) => isRecord(action) && action.direction !== undefined,
  );
  return andThen(withDirection, () =>
    optionsWith({
      direction: oneOf("up", "down", "any"),
      weight: optional(aNumber({ above: 0 })),
      step: optional(aNumber({ atLeast: 0 })),
    }),
  );
}

export function aBound(): Schema<Bound> {
  return satisfying("[min, max], two numbers with the smaller first", (bound) => {
    if (!Array.isArray(bound) || bound.length !== 2) return false;
    const [min, max] = [bound[0] ?? -Infinity, bound[1] ?? Infinity];
    return typeof min === "number" && typeof max === "number" && min <= max;
  });
}

export const planFields = () => ({
  maxActions: orNothing(aCount()),
  // A plan that is less likely than not to work is no advice.
  probability: optional(aNumber({ atLeast: 0.5, below: 1 })),
});

export function leverOf(
  { direction, weight, step }: AllowedAction,
  variable: { sd?: number; whole?: boolean },
): Lever {
  return {
    weight: weight ?? 1 / (variable.sd || 1),
    min: direction === "up" ? 0 : -Infinity,
    max: direction === "down" ? 0 : Infinity,
    step: step ?? (variable.whole ? 1 : 0),
  };
}

export function readBound(name: string, bound: Bound): [min: number, max: number] {
  const [min, max] = checkValue(`bounds.${name}`, bound, aBound());
  return [min ?? -Infinity, max ?? Infinity];
}

/** An observed range, widened to hold a student who lies outside it. */
export function rangeAround(
  value: number,
  [min, max]: readonly [number, number],
): [min: number, max: number] {
  return [Math.min(min, value), Math.max(max, value)];
}

export function readMaxActions(maxActions: number | null | undefined): number {
  return checkValue("maxActions", maxActions, planFields().maxActions) ?? Number.MAX_SAFE_INTEGER;
}

export interface RecommendOptions extends ProgressOptions {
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
  const set = new Map([...changes].map(([node, change]) => [node, student[node] + change]));
  return { set, shift: new Map() };
}

export function costOfChanges({ levers, norm }: Request, changes: Changes): number {
  const amounts = levers.map(({ node }) => changes.get(node) ?? 0);
  return costOf(levers, amounts, norm);
}

export const recommendFields = () => ({
  ...progressFields(),
  outcome: aText(),
  atLeast: aNumber(),
  actions: keyedBy(anAction()),
  bounds: optional(keyedBy(aBound()), {}),
  cost: optional(oneOf("l1", "l2"), "l2"),
  mode: optional(oneOf("set", "shift"), "shift"),
  ...planFields(),
  alternatives: optional(aCount(0, 20), 2),
});

type ParsedOptions = Parsed<RecommendOptions, ReturnType<typeof recommendFields>>;

function readLever(model: Model, student: Float64Array, name: string, action: AllowedAction): NodeLever {
  const node = findNumeric(model, name, "in actions");
  const lever = { ...leverOf(action, model.nodes[node]), node };
  if (model.nodes[node].type !== "binary") return lever;
  if (action.step && action.step !== 1)
    throw new CausalError(
      "invalid-option",
      `${quote(name)} is 0 or 1, so it has no step of ${action.step}. Remove step.`,
    );
  const [min, max] = [Math.max(lever.min, -student[node]), Math.min(lever.max, 1 - student[node])];
  return { ...lever, step: 1, min, max };
}

export function readRequest(model: Model, student: Float64Array, options: ParsedOptions): Request {
  const outcome = findNumeric(model, options.outcome, "the outcome");
  const levers = Object.entries(options.actions).map(([name, action]) =>
    readLever(model, student, name, action),
  );
  if (levers.some(({ node }) => node === outcome)) {
    throw new CausalError(
      "invalid-option",
      `The outcome ${quote(options.outcome)} cannot be an action. Name its causes.`,
    );
  }
  const given = Object.entries(options.bounds).map(
    ([name, bound]) => [findNumeric(model, name, "in bounds"), readBound(name, bound)] as const,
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
    goal: options.atLeast,
    probability: options.probability,
    levers: levers.filter(({ node }) => matters[node]).sort((a, b) => a.node - b.node),
    bounds: new Map([...observed, ...given]),
    norm: options.cost,
    mode: options.mode,
    maxActions: readMaxActions(options.maxActions),
  };
}
