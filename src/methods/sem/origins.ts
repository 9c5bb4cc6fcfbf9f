import type { ColumnMoments } from "../../numeric/covariance.ts";
// Slopes and intercepts are nearly collinear when a variable lies far from zero. So wherever free intercepts can
// absorb the shift, variables are measured from their means, and the intercepts are moved back afterwards.
import { valueOfRow } from "./formulas.ts";
import type { Model } from "./model.ts";
import { type Cell, positionOf, type Structure, setCell } from "./structure.ts";

const isIntercept = ({ row }: Cell) => row.op === "~1";

/** How many rows and constraints rest on each free parameter. */
function countUses({ formulas, rows, count }: Model): Int32Array {
  const uses = new Int32Array(count);
  const constrained = formulas.equalities.length > 0 ? formulas.labeled.values() : [];
  for (const row of [...rows, ...constrained]) if (row.free) uses[row.parameter]++;
  return uses;
}

/** For each variable, whether its intercepts can each take any value, or at least one common shift. */
function interceptFreedom(model: Model): ("separate" | "common" | "none")[] {
  const { structures, layout } = model;
  const uses = countUses(model);
  const intercepts = structures.flatMap(({ cells }) => cells.filter(isIntercept));
  return Array.from({ length: layout.total }, (_, variable) => {
    const own = intercepts.filter(({ target }) => target === variable).map(({ row }) => row);
    if (own.every(({ exogenous, free, parameter }) => exogenous || (free && uses[parameter] === 1)))
      return "separate";
    const sharing = (parameter: number) => own.filter((row) => row.parameter === parameter).length;
    return own.every(({ free, parameter }) => free && uses[parameter] === sharing(parameter))
      ? "common"
      : "none";
  });
}

/**
 * For each variable, whether the fit is invariant to a shift of its causes' origins: either its own intercepts absorb
 * the shift, or it is a factor or an ordered response with free thresholds that passes it on to variables that do.
 */
export function absorbsShifts(model: Model): boolean[] {
  const { structures, layout } = model;
  const absorbs = interceptFreedom(model).map((freedom) => freedom === "separate");
  if (structures.some(({ hasLoop }) => hasLoop)) return absorbs;
  const arrows = structures.flatMap((structure) => structure.arrows);
  const uses = countUses(model);
  const thresholds = model.rows.filter(({ op }) => op === "|");
  const isBound = (name: string) =>
    thresholds.some(({ lhs, free, parameter }) => lhs === name && !(free && uses[parameter] === 1));
  const { roles, thresholds: ordered } = model.design;
  const shiftable = [...roles.latent, ...[...ordered.keys()].filter((name) => !isBound(name))].map((name) =>
    positionOf(layout, name),
  );
  for (let isGrowing = true; isGrowing; ) {
    isGrowing = false;
    for (const factor of shiftable) {
      if (absorbs[factor] || arrows.some(({ source, target }) => source === factor && !absorbs[target]))
        continue;
      absorbs[factor] = true;
      isGrowing = true;
    }
  }
  return absorbs;
}

/** The point from which each observed variable is measured. */
export function chooseOrigins(model: Model, { means }: ColumnMoments): Float64Array {
  const { hasMeans, thresholds, roles } = model.design;
  if (!hasMeans) return means;
  const freedom = interceptFreedom(model);
  const absorbs = absorbsShifts(model);
  const origins = means.map((mean, variable) =>
    freedom[variable] === "none" || thresholds.has(roles.observed[variable]) ? 0 : mean,
  );
  for (const { arrows } of model.structures) {
    for (const { source, target } of arrows)
      if (source < origins.length && !absorbs[target]) origins[source] = 0;
  }
  return origins;
}

/** Moments about the origins, with the constant as a last variable if means are modeled. */
export function momentsAbout(
  { observed, size }: Pick<Structure, "observed" | "size">,
  sample: ColumnMoments,
  origins: Float64Array,
): Float64Array {
  const { means, covariance } = sample;
  if (size === observed) return covariance;
  const moments = new Float64Array(size * size);
  for (let i = 0; i < observed; i++) {
    const offset = means[i] - origins[i];
    for (let j = 0; j < observed; j++)
      moments[i * size + j] = covariance[i * observed + j] + offset * (means[j] - origins[j]);
    moments[i * size + observed] = offset;
    moments[observed * size + i] = offset;
  }
  moments[size * size - 1] = 1;
  return moments;
}

/** Sets the fixed predictors' moments to the sample's. */
export function fixPredictors(
  structure: Structure,
  { means, covariance }: ColumnMoments,
  origins?: Float64Array,
): void {
  for (const cell of structure.cells) {
    const { row, isPath, target, source } = cell;
    if (!row.exogenous) continue;
    row.value = isPath ? means[target] : covariance[target * structure.observed + source];
    setCell(structure, cell, isPath && origins ? row.value - origins[target] : row.value);
  }
}

/** How far a variable's causes have shifted it, with the derivatives of that by the free paths. */
interface Shift {
  /** Whether the variable shifts with them, as a factor does whose intercepts cannot absorb the shift. */
  readonly passesOn: boolean;
  distance: number;
  readonly slopes: [parameter: number, slope: number][];
}

/** The origins of one group's variables, and what they carry into each. */
export function carriedShifts(
  model: Model,
  { arrows, total, size }: Structure,
  origins: Float64Array,
  parameters: Float64Array,
): [Float64Array, Shift[]] {
  const freedom = total > size || model.design.thresholds.size > 0 ? interceptFreedom(model) : [];
  const all = new Float64Array(total);
  all.set(origins);
  const shifts = Array.from(
    all,
    (_, variable): Shift => ({
      passesOn: all[variable] === 0 && (freedom[variable] ?? "separate") !== "separate",
      distance: 0,
      slopes: [],
    }),
  );
  for (const { source, target, row } of arrows) {
    const weight = valueOfRow(row, parameters);
    const shift = shifts[target];
    shift.distance += weight * all[source];
    if (row.free && all[source] !== 0) shift.slopes.push([row.parameter, all[source]]);
    if (shifts[source].passesOn)
      for (const [parameter, slope] of shifts[source].slopes) shift.slopes.push([parameter, weight * slope]);
    if (shift.passesOn) all[target] = shift.distance;
  }
  return [all, shifts];
}

/** The parameters for variables measured from zero: ν = ν' + c - Ac. A `covariance` of theirs is changed to match. */
export function restoreOrigins(
  model: Model,
  origins: Float64Array,
  parameters: Float64Array,
  covariance?: Float64Array,
): Float64Array {
  const { count, design, structures } = model;
  if (!design.hasMeans) return parameters;
  const thresholds = model.rows.filter(({ free, op }) => free && op === "|");
  const restored = parameters.slice();
  const slopesOf = new Map<number, Shift["slopes"]>();
  for (const [group, structure] of structures.entries()) {
    const [all, shifts] = carriedShifts(model, structure, origins, parameters);
    for (const { row, target } of structure.freeCells.filter(isIntercept)) {
      if (shifts[target].passesOn) continue;
      restored[row.parameter] = parameters[row.parameter] + (all[target] - shifts[target].distance);
      slopesOf.set(row.parameter, shifts[target].slopes);
    }
    for (const { lhs, parameter } of thresholds.filter((row) => row.group === group)) {
      const { passesOn, distance, slopes } = shifts[positionOf(structure, lhs)];
      if (!passesOn) continue;
      restored[parameter] = parameters[parameter] + distance;
      const negated: Shift["slopes"] = slopes.map(([path, slope]) => [path, -slope]);
      slopesOf.set(parameter, negated);
    }
  }
  if (!covariance) return restored;
  for (const [across, along] of [
    [count, 1],
    [1, count],
  ]) {
    for (const [intercept, slopes] of slopesOf) {
      for (const [path, slope] of slopes) {
        for (let k = 0; k < count * along; k += along)
          covariance[intercept * across + k] -= slope * covariance[path * across + k];
      }
    }
  }
  return restored;
}
