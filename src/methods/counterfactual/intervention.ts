// Action and prediction: the second and third steps of a counterfactual (Pearl 2009, section 7.1).

import { CausalError } from "../../core/error.ts";
import { recordOf } from "../../core/names.ts";
import { checkNumber, checkRecord } from "../../core/options.ts";
import { quote } from "../../core/wording.ts";
import { labelColumn, makeTable, numberColumn } from "../../data/table/build.ts";
import { checkHasRows, findMissing, refuseMissing } from "../../data/table/missing.ts";
import { hasColumn, readNumbers, rowCount } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { codeLevels } from "../../model/frame.ts";
import { clamp, mean } from "../../numeric/summary.ts";
import { combine, followParents, type Noise, predict, type World } from "./mechanisms.ts";
import { downstreamOf, type Model, type ModelNode } from "./model.ts";

// Reading students into worlds, and worlds back into named values.

/** One student. A fitted model ignores fields that it does not have. */
export type ScmRow = Readonly<Record<string, unknown>>;

/** A value per variable: numbers, and the levels of any categories that the row has. */
export type ScmValues<Row extends ScmRow> = Record<string, number | Extract<Row[keyof Row], string>>;

/** One variable's column, with NaN where it is missing. */
export function readVariable(
  data: Data,
  { name, type, levels = [] }: Pick<ModelNode, "name" | "type" | "levels">,
): Float64Array {
  if (type === "category")
    return Float64Array.from(codeLevels(data, name, levels), (code) => (code < 0 ? Number.NaN : code));
  const values = readNumbers(data, name);
  const row =
    type === "binary" ? values.findIndex((value) => value * (1 - value) !== 0 && !Number.isNaN(value)) : -1;
  if (row >= 0)
    throw new CausalError("invalid-value", `${quote(name)} is 0 or 1, so it cannot be ${values[row]}.`);
  return values;
}

/** Complete rows. */
export function readWorld(model: Model, data: Data): World {
  checkHasRows(rowCount(data));
  return model.nodes.map((node) => {
    const values = readVariable(data, node);
    const row = findMissing(numberColumn(values));
    if (row >= 0)
      refuseMissing(node.name, row, "use counterfactualDistribution, which allows for unknown values");
    return values;
  });
}

/** One complete row, as a value per node. */
export function readStudent(model: Model, row: ScmRow): Float64Array {
  return Float64Array.from(readWorld(model, [checkRecord("row", row)]), (values) => values[0]);
}

/** One row, with NaN for each value that is absent or missing. */
export function readPartialStudent(model: Model, row: ScmRow): Float64Array {
  const data = [checkRecord("row", row)];
  return Float64Array.from(model.nodes, (node) =>
    hasColumn(data, node.name) ? readVariable(data, node)[0] : Number.NaN,
  );
}

/** The share of each level among draws of a category. */
export function levelShares(node: Pick<ModelNode, "levels">, draws: Float64Array): number[] {
  const shares = (node.levels ?? []).map(() => 0);
  for (const level of draws) shares[level]++;
  return shares.map((count) => count / draws.length);
}

/** One value for a node's draws: their mean, or a category's likeliest level. */
export function centerOf(node: ModelNode, draws: Float64Array): number {
  if (node.type !== "category") return mean(draws);
  const shares = levelShares(node, draws);
  return shares.indexOf(Math.max(...shares));
}

export function nameValues<Row extends ScmRow>(model: Model, values: ArrayLike<number>): ScmValues<Row> {
  return recordOf(model.names, (name) => {
    const index = model.find(name);
    return model.nodes[index].levels?.[values[index]] ?? values[index];
  }) as ScmValues<Row>;
}

export function tableOf(model: Model, world: World): Table {
  const columns = model.names.map(model.find).map((index) => {
    const { levels } = model.nodes[index];
    return levels ? labelColumn(Int32Array.from(world[index]), levels) : numberColumn(world[index]);
  });
  return makeTable(model.names, columns);
}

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
