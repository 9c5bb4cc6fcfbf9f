// What a user allows a plan to do.
import { CausalError } from "../../../core/error.ts";
import { checkChoice, checkNumber, checkOptions, isRecord } from "../../../core/options.ts";
import {
  aCount,
  aNumber,
  andThen,
  oneOf,
  optional,
  optionsWith,
  orNothing,
  type Schema,
  satisfying,
} from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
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
  if (!isRecord(action) || action.direction === undefined) {
    throw new CausalError(
      "invalid-option",
      `Say which way ${quote(name)} may change, as in { direction: "up" }, "down" or "any".`,
    );
  }
  checkOptions(`actions.${name}`, action, ["direction", "weight", "step"]);
  checkChoice(`actions.${name}.direction`, action.direction, ["up", "down", "any"]);
  if (action.weight !== undefined) checkNumber(`actions.${name}.weight`, action.weight, { above: 0 });
  if (action.step !== undefined) checkNumber(`actions.${name}.step`, action.step, { atLeast: 0 });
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
  const [min, max] =
    Array.isArray(bound) && bound.length === 2 ? [bound[0] ?? -Infinity, bound[1] ?? Infinity] : [];
  if (typeof min === "number" && typeof max === "number" && min <= max) return [min, max];
  throw new CausalError(
    "invalid-option",
    `bounds.${name} must be [min, max], two numbers with the smaller first.`,
  );
}

/** An observed range, widened to hold a student who lies outside it. */
export function rangeAround(
  value: number,
  [min, max]: readonly [number, number],
): [min: number, max: number] {
  return [Math.min(min, value), Math.max(max, value)];
}

export function readMaxActions(maxActions: number | null | undefined): number {
  return checkNumber("maxActions", maxActions ?? Number.MAX_SAFE_INTEGER, { atLeast: 0, whole: true });
}

/** A plan that is less likely than not to work is no advice, so probabilities start at one half. */
export function checkPlanProbability(probability: number): number {
  return checkNumber("probability", probability, { atLeast: 0.5, below: 1 });
}
