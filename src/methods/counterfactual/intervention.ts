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
   * True holds each number that changes within its observed range, and its effects follow from the held value.
   * False applies the equations as they stand. By default, only a number that was never negative is held, at 0.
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
  /** Where a number that changes is held, by node. Plans have none, since they keep to bounds of their own. */
  readonly limits?: readonly (Limits | undefined)[];
}

type Limits = readonly [min: number, max: number];

function readLimits({ nodes }: Model, keepInRange: boolean | undefined): Action["limits"] {
  if (keepInRange === false) return undefined;
  if (keepInRange && !nodes.some(({ range }) => range)) {
    const message =
      "keepInRange needs ranges, and this model has none. Fit it to rows, or give createScm each variable's range.";
    throw new CausalError("invalid-option", message);
  }
  return nodes.map(({ type, range }) => {
    if (type !== "number" || !range) return undefined;
    return keepInRange ? range : range[0] >= 0 ? [0, Infinity] : undefined;
  });
}

export function readIntervention(model: Model, { set = {}, shift = {}, keepInRange }: Intervention): Action {
  const limits = readLimits(model, keepInRange);
  const fixed = Object.keys(set).map((name) => {
    const [value] = readVariable([set], model.nodes[model.find(name)]);
    if (value < 0 && (limits?.[model.find(name)]?.[0] ?? -Infinity) >= 0) {
      const message = `${quote(name)} is never negative, but is set to ${value}. To lower it, use shift; to allow this, pass keepInRange: false.`;
      throw new CausalError("invalid-value", message);
    }
    return [model.find(name), checkValue(`set.${name}`, value, aNumber())] as const;
  });
  const shifted = Object.entries(shift).map(([name, amount]) => {
    if (Object.hasOwn(set, name)) {
      throw new CausalError("invalid-option", `${quote(name)} is in both set and shift. Keep it in one.`);
    }
    return [findNumeric(model, name, "shifted"), amount] as const;
  });
  return { set: new Map(fixed), shift: new Map(shifted), limits };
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
    const limits = action.limits?.[index];
    if (limits && after[index] !== columns[index]) {
      const [min, max] = limits;
      const [before, values] = [columns[index], after[index]];
      for (let row = 0; row < rows; row++)
        values[row] = clamp(values[row], Math.min(min, before[row]), Math.max(max, before[row]));
    }
  }
  return after;
}
