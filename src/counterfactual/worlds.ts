// Reading students into worlds, and worlds back into named values.
import { CausalError } from "../core/error.ts";
import { recordOf } from "../core/names.ts";
import { checkRecord } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { mean } from "../numeric/summary.ts";
import { codeLevels } from "../regression/coding.ts";
import { labelColumn, makeTable, numberColumn } from "../table/build.ts";
import { checkHasRows, findMissing, refuseMissing } from "../table/missing.ts";
import { hasColumn, readNumbers, rowCount } from "../table/read.ts";
import type { Data, Table } from "../table/types.ts";
import type { World } from "./mechanisms.ts";
import type { Model, ModelNode } from "./model.ts";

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
