// Action and prediction: the second and third steps of a counterfactual (Pearl 2009, section 7.1).

import { CausalError } from "../../core/error.ts";
import { aFlag, aNumber, anObject, checkValue, keyedBy, optional } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { clamp } from "../../numeric/summary.ts";
import { combine, followParents, type Noise, predict } from "./mechanisms.ts";
import { downstreamOf, findNumeric, type Model, type NodeColumns, readVariable } from "./model.ts";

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

export const interventionFields = () => ({
  set: optional(anObject()),
  shift: optional(keyedBy(aNumber())),
  keepInRange: optional(aFlag()),
});

/** An intervention by node index. */
export interface Action {
  readonly set: ReadonlyMap<number, number>;
  readonly shift: ReadonlyMap<number, number>;
  readonly keepInRange?: boolean;
}

export function readIntervention(model: Model, { set = {}, shift = {}, keepInRange }: Intervention): Action {
  const fixed = Object.keys(set).map((name) => {
    const [value] = readVariable([set], model.nodes[model.find(name)]);
    return [model.find(name), checkValue(`set.${name}`, value, aNumber())] as const;
  });
  const shifted = Object.entries(shift).map(([name, amount]) => {
    if (Object.hasOwn(set, name)) {
      throw new CausalError("invalid-option", `${quote(name)} is in both set and shift. Keep it in one.`);
    }
    return [findNumeric(model, name, "shifted"), amount] as const;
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

/** The columns after the action, with each row's noise kept. Columns that it does not reach are shared. */
export function intervene(
  model: Model,
  columns: NodeColumns,
  noiseOf: (node: number) => Noise,
  action: Action,
): NodeColumns {
  const rows = columns[0].length;
  const after = [...columns];
  for (const index of affectedNodes(model, action)) {
    const node = model.nodes[index];
    const fixed = action.set.get(index);
    if (fixed !== undefined) {
      if (columns[index].some((value) => value !== fixed)) after[index] = new Float64Array(rows).fill(fixed);
      continue;
    }
    // Where no parent moved, the observed values stand, free of rounding.
    if (model.parents[index].some((parent) => after[parent] !== columns[parent])) {
      after[index] =
        node.type === "number"
          ? followParents(model, index, columns, after)
          : combine(node, predict(model, node, after, rows), noiseOf(index));
    }
    const amount = action.shift.get(index);
    if (amount) after[index] = shiftValues(model, index, after[index], amount);
    if (action.keepInRange && node.range && after[index] !== columns[index]) {
      const [min, max] = node.range;
      const before = columns[index];
      after[index] = after[index].map((value, row) =>
        clamp(value, Math.min(min, before[row]), Math.max(max, before[row])),
      );
    }
  }
  return after;
}
