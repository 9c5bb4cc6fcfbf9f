// Rows grouped by a column of labels: arms, blocks, clusters, units and periods.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { countLevels, type Labels } from "../../data/table/labels.ts";
import { readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { type Units, unitSums } from "../../model/units.ts";
import { gatherCodes } from "../../numeric/order.ts";
import { sum } from "../../numeric/summary.ts";

/** A column of labels without missing cells. */
export interface Factor extends Units {
  readonly name: string;
  readonly levels: readonly string[];
}

export function readFactor(
  data: Data,
  name: string,
  { codes, levels }: Labels = readLabels(data, name),
): Factor {
  return { name, levels, count: levels.length, unitOfRow: codes };
}

/** The factor in some rows, with only the levels that those have. */
export function factorAt(
  name: string,
  codes: Int32Array,
  levels: readonly string[],
  rows: Int32Array,
): Factor {
  const unitOfRow = gatherCodes(codes, rows);
  const ranks = countLevels(unitOfRow, levels.length);
  const used: string[] = [];
  for (let code = 0; code < levels.length; code++)
    if (ranks[code] > 0) ranks[code] = used.push(levels[code]) - 1;
  for (let i = 0; i < rows.length; i++) unitOfRow[i] = ranks[unitOfRow[i]];
  return { name, levels: used, count: used.length, unitOfRow };
}

/** The level of `factor` that each unit has, in its last row. */
export function levelOfUnits(units: Units, factor: Units | undefined): Int32Array {
  const levels = new Int32Array(units.count);
  if (factor)
    for (let row = 0; row < units.unitOfRow.length; row++)
      levels[units.unitOfRow[row]] = factor.unitOfRow[row];
  return levels;
}

export function checkConstantWithin(
  clusters: Factor,
  factor: Factor,
  remedy: string,
  noun = "cluster",
): void {
  const levels = levelOfUnits(clusters, factor);
  let first = clusters.count;
  for (let row = 0; row < factor.unitOfRow.length; row++) {
    const cluster = clusters.unitOfRow[row];
    if (levels[cluster] !== factor.unitOfRow[row]) first = Math.min(first, cluster);
  }
  if (first === clusters.count) return;
  throw new CausalError(
    "invalid-value",
    `Column ${quote(factor.name)} varies within the ${noun} ${quote(clusters.levels[first])} of ${quote(clusters.name)}. ${remedy}`,
  );
}

export function meansWithin(units: Units, values: Float64Array): Float64Array {
  const sizes = countLevels(units.unitOfRow, units.count);
  return unitSums(units, values).map((total, unit) => total / sizes[unit]);
}

/** The standard deviation about each group's own mean. Rows of group -1 are skipped. */
export function pooledDeviation(values: Float64Array, { count, unitOfRow }: Units): number {
  const [sizes, means] = [new Float64Array(count), new Float64Array(count)];
  let squares = 0;
  for (let row = 0; row < values.length; row++) {
    const group = unitOfRow[row];
    if (group < 0) continue;
    // Welford's update, which leaves a constant group no rounding error.
    const gap = values[row] - means[group];
    sizes[group]++;
    means[group] += gap / sizes[group];
    squares += gap * (values[row] - means[group]);
  }
  return Math.sqrt(squares / sum(sizes.map((size) => Math.max(0, size - 1)))) || 0;
}
