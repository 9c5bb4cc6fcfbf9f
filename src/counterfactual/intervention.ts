// Action and prediction: the second and third steps of a counterfactual (Pearl 2009, section 7.1).
import { CausalError } from "../core/error.ts";
import { checkNumber, checkRecord } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { clamp } from "../numeric/summary.ts";
import { combine, followParents, type Noise, predict, type World } from "./mechanisms.ts";
import { downstreamOf, type Model } from "./model.ts";
import { readVariable } from "./worlds.ts";

export interface Intervention {
  /** Fixes each variable at a value, cutting it off from its causes. */
  readonly set?: Readonly<Record<string, number | string | boolean>>;
  /** Adds to each number's equation; its causes still act on it. */
  readonly shift?: Readonly<Record<string, number>>;
  /**
   * Holds each number that changes within its observed range, and its effects follow from the held value.
   * Default false: the equations apply as they stand.
   */
  readonly keepInRange?: boolean;
}

export const INTERVENTION_KEYS = ["set", "shift", "keepInRange"] as const;

/** An intervention by node index. */
export interface Action {
  readonly set: ReadonlyMap<number, number>;
  readonly shift: ReadonlyMap<number, number>;
  readonly keepInRange?: boolean;
}

export function readIntervention(model: Model, { set = {}, shift = {}, keepInRange }: Intervention): Action {
  const fixed = Object.keys(checkRecord("set", set)).map((name) => {
    const [value] = readVariable([set], model.nodes[model.find(name)]);
    return [model.find(name), checkNumber(`set.${name}`, value)] as const;
  });
  const shifted = Object.entries(checkRecord("shift", shift)).map(([name, amount]) => {
    if (Object.hasOwn(set, name)) {
      throw new CausalError("invalid-option", `${quote(name)} is in both set and shift. Keep it in one.`);
    }
    if (model.nodes[model.find(name)].type === "category") {
      throw new CausalError("wrong-type", `${quote(name)} is a category, which cannot be shifted. Use set.`);
    }
    return [model.find(name), checkNumber(`shift.${name}`, amount)] as const;
  });
  return { set: new Map(fixed), shift: new Map(shifted), keepInRange };
}

/** The nodes whose values the action may change, causes first. */
export function affectedNodes(model: Model, { set, shift }: Action): number[] {
  const isAffected = downstreamOf(model, [...set.keys(), ...shift.keys()]);
  return model.order.filter((node) => isAffected[node]);
}

function shiftValues(model: Model, node: number, values: Float64Array, amount: number): Float64Array {
  const { name, type } = model.nodes[node];
  if (type !== "binary") return values.map((value) => value + amount);
  if (Math.abs(amount) === 1) return values.map(() => (amount > 0 ? 1 : 0));
  throw new CausalError(
    "invalid-value",
    `${quote(name)} is 0 or 1, so it cannot shift by ${amount}. Use set.`,
  );
}

/** The world after the action, with each row's noise kept. Columns that it does not reach are shared. */
export function intervene(
  model: Model,
  world: World,
  noiseOf: (node: number) => Noise,
  action: Action,
): World {
  const rows = world[0].length;
  const after = [...world];
  for (const index of affectedNodes(model, action)) {
    const node = model.nodes[index];
    const fixed = action.set.get(index);
    if (fixed !== undefined) {
      if (world[index].some((value) => value !== fixed)) after[index] = new Float64Array(rows).fill(fixed);
      continue;
    }
    // Where no parent moved, the observed values stand, free of rounding.
    if (model.parents[index].some((parent) => after[parent] !== world[parent])) {
      after[index] =
        node.type === "number"
          ? followParents(model, index, world, after)
          : combine(node, predict(model, node, after, rows), noiseOf(index));
    }
    const amount = action.shift.get(index);
    if (amount) after[index] = shiftValues(model, index, after[index], amount);
    if (action.keepInRange && node.range && after[index] !== world[index]) {
      const [min, max] = node.range;
      const before = world[index];
      after[index] = after[index].map((value, row) =>
        clamp(value, Math.min(min, before[row]), Math.max(max, before[row])),
      );
    }
  }
  return after;
}
