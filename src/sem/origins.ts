// Slopes and intercepts are nearly collinear when a variable lies far from zero. So wherever free intercepts can
// absorb the move, variables are measured from their means, and the intercepts are moved back afterwards.
import { valueOfRow } from "./formulas.ts";
import type { Model } from "./model.ts";
import type { SampleMoments } from "./sample.ts";
import { type Cell, type Structure, setCell } from "./structure.ts";

const isIntercept = ({ row }: Cell) => row.op === "~1";

/** For each variable, whether its intercepts can each take any value, or at least one common shift. */
export function interceptFreedom({
  structures,
  layout,
  formulas,
  rows,
  count,
}: Model): ("separate" | "common" | "none")[] {
  const uses = new Int32Array(count);
  for (const row of rows) if (row.free) uses[row.parameter]++;
  if (formulas.equalities.length > 0)
    for (const row of formulas.labeled.values()) if (row.free) uses[row.parameter]++;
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

/** The point from which each observed variable is measured. */
export function chooseOrigins(model: Model, { means }: SampleMoments): Float64Array {
  if (!model.design.hasMeans) return means;
  const freedom = interceptFreedom(model);
  const origins = means.map((mean, variable) => (freedom[variable] === "none" ? 0 : mean));
  for (const { arrows } of model.structures) {
    for (const { source, target, row } of arrows)
      if (row.op !== "~1" && freedom[target] !== "separate") origins[source] = 0;
  }
  return origins;
}

/** Moments about the origins, with the constant as a last variable if means are modeled. */
export function momentsAbout(
  { observed, size }: Pick<Structure, "observed" | "size">,
  sample: SampleMoments,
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
  { means, covariance }: SampleMoments,
  origins?: Float64Array,
): void {
  for (const cell of structure.cells) {
    const { row, isPath, target, source } = cell;
    if (!row.exogenous) continue;
    row.value = isPath ? means[target] : covariance[target * structure.observed + source];
    setCell(structure, cell, isPath && origins ? row.value - origins[target] : row.value);
  }
}

/** Each free intercept that moved, once, with the paths into its variable from variables that moved. */
function movedIntercepts({ structures, layout }: Model, origins: Float64Array): [Cell, Cell[]][] {
  const moved = new Map<number, [Cell, Cell[]]>();
  for (const { freeCells, arrows } of structures) {
    const fromMoved = arrows.filter(({ source }) => source < layout.observed && origins[source] !== 0);
    for (const cell of freeCells.filter(isIntercept)) {
      moved.set(cell.row.parameter, [cell, fromMoved.filter(({ target }) => target === cell.target)]);
    }
  }
  return [...moved.values()];
}

export interface OriginMap {
  /** The parameters for variables measured from zero: ν = ν' + c - Ac. */
  restore(parameters: Float64Array): Float64Array;
  /** Does the same to their covariance matrix, in place. */
  restoreCovariance(covariance: Float64Array): Float64Array;
}

export function mapOrigins(model: Model, origins: Float64Array): OriginMap {
  const { count } = model;
  const moved = model.design.hasMeans ? movedIntercepts(model, origins) : [];
  const combine = (matrix: Float64Array, across: number, along: number) => {
    for (const [intercept, paths] of moved) {
      for (const { row, source } of paths.filter(({ row }) => row.free)) {
        const [to, from] = [intercept.row.parameter * across, row.parameter * across];
        for (let k = 0; k < count * along; k += along) matrix[to + k] -= origins[source] * matrix[from + k];
      }
    }
    return matrix;
  };
  return {
    restore(parameters) {
      const restored = parameters.slice();
      for (const [{ row, target }, paths] of moved) {
        restored[row.parameter] += origins[target] ?? 0;
        for (const path of paths)
          restored[row.parameter] -= valueOfRow(path.row, parameters) * origins[path.source];
      }
      return restored;
    },
    restoreCovariance: (covariance) => combine(combine(covariance, count, 1), 1, count),
  };
}
