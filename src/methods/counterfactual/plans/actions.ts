import type { Schema } from "../../../core/schema.ts";
import {
  aCount,
  aNumber,
  andThen,
  checkValue,
  isRecord,
  oneOf,
  optional,
  optionsWith,
  orNothing,
  satisfying,
} from "../../../core/schema.ts";
import type { Lever } from "./search.ts";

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

export function checkAction(name: string, action: AllowedAction): void {
  checkValue(`actions.${name}`, action, anAction());
}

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

export function checkPlanProbability(probability: number): void {
  checkValue("probability", probability, planFields().probability);
}
