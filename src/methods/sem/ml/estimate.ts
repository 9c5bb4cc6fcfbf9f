// Finds the maximum of the likelihood. A recursive path model is a chain of regressions, so its estimates and
// their covariance have closed forms; any other model is searched.

import { gather } from "../../../numeric/grouping.ts";
import {
  choleskyInPlace,
  choleskyInverse,
  choleskySolve,
  RANK_TOLERANCE,
  submatrix,
} from "../../../numeric/linalg/cholesky.ts";
import { applyMetric, dampedMetric } from "../metric.ts";
import type { Model, Solution } from "../model.ts";
import { chooseOrigins, momentsAbout, restoreOrigins } from "../origins.ts";
import type { GroupSample } from "../sample.ts";
import { findOptimum, optimize } from "../search.ts";
import { startValues } from "../start.ts";
import type { Cell, Structure } from "../structure.ts";
import { Likelihood } from "./likelihood.ts";

/** Variables with the same parents, whose errors all covary: one outcome, a category's dummies, or the roots. */
interface Block {
  readonly members: readonly number[];
  readonly parents: readonly number[];
  /** For each member, the parameter of each parent's path. */
  readonly slopes: readonly (readonly number[])[];
  readonly errors: readonly Cell[];
  readonly factor: Float64Array;
  readonly solution: Float64Array;
}

function blocksOf({ freeCells, cells, observed }: Structure): Block[] | null {
  const paths: Cell[][] = Array.from({ length: observed }, () => []);
  const errors: Cell[][] = Array.from({ length: observed }, () => []);
  for (const cell of freeCells) {
    (cell.isPath ? paths : errors)[cell.target].push(cell);
    if (!cell.isPath && cell.source !== cell.target) errors[cell.source].push(cell);
  }
  const partners = errors.map((own, i) =>
    own.map(({ target, source }) => target + source - i).sort((a, b) => a - b),
  );
  const parentsOf = paths.map((own) => own.sort((a, b) => a.source - b.source).map(({ source }) => source));
  const keys = partners.map((members, i) => `${members}|${parentsOf[i]}`);
  const fixed = new Set(cells.filter(({ row }) => row.exogenous).map(({ target }) => target));
  const blocks: Block[] = [];
  for (const [i, members] of partners.entries()) {
    if (fixed.has(i)) continue;
    if (!members.includes(i) || members.some((member) => keys[member] !== keys[i])) return null;
    if (members[0] !== i) continue;
    const parents = parentsOf[i];
    blocks.push({
      members,
      parents,
      slopes: members.map((member) => paths[member].map(({ row }) => row.parameter)),
      errors: members.flatMap((member) => errors[member].filter(({ target }) => target === member)),
      factor: new Float64Array(parents.length ** 2),
      solution: new Float64Array(parents.length),
    });
  }
  return blocks;
}

/** Each group's blocks, or null if the model has no closed form. */
function findBlocks({ rows, count, layout, formulas, structures, design }: Model): Block[][] | null {
  const isPlain =
    layout.total === layout.size &&
    formulas.equalities.length === 0 &&
    design.thresholds.size === 0 &&
    rows.filter(({ free }) => free).length === count &&
    rows.every(({ free, exogenous, value }) => free || exogenous || value === 0) &&
    structures.every(({ hasLoop }) => !hasLoop);
  const blocks = isPlain ? structures.map(blocksOf) : [null];
  return blocks.every((found) => found !== null) ? blocks : null;
}

/** Writes one group's estimates to `parameters`. Returns false if some parents are exactly dependent. */
function solveBlocks(
  blocks: readonly Block[],
  moments: Float64Array,
  size: number,
  parameters: Float64Array,
): boolean {
  for (const { members, parents, slopes, errors, factor, solution } of blocks) {
    const count = parents.length;
    if (!choleskyInPlace(submatrix(moments, size, parents, factor), count, RANK_TOLERANCE)) return false;
    for (let m = 0; m < members.length; m++) {
      for (let k = 0; k < count; k++) solution[k] = moments[members[m] * size + parents[k]];
      choleskySolve(factor, count, solution);
      for (let k = 0; k < count; k++) parameters[slopes[m][k]] = solution[k];
    }
    for (const { target, source, row } of errors) {
      const own = slopes[members.indexOf(target)];
      let residual = moments[target * size + source];
      for (let k = 0; k < count; k++) residual -= parameters[own[k]] * moments[parents[k] * size + source];
      parameters[row.parameter] = residual;
    }
  }
  return true;
}

/** The inverse of the expected information: Ψ ⊗ Σ⁻¹ of the parents for slopes, and Wishart's moments for Ψ. */
export function blockCovariance(
  groups: readonly Block[][],
  { states, model: { count } }: Likelihood,
): Float64Array {
  const covariance = new Float64Array(count * count);
  for (const [group, { structure, sample, covariance: implied }] of states.entries()) {
    const error = (i: number, j: number) => structure.disturbances[i * structure.total + j];
    for (const { members, parents, slopes, errors, factor } of groups[group]) {
      const size = parents.length;
      choleskyInPlace(submatrix(implied, structure.size, parents, factor), size);
      const inverse = choleskyInverse(factor, size);
      const flat = slopes.flat();
      for (let a = 0; a < flat.length; a++) {
        for (let b = 0; b < flat.length; b++) {
          const shared = error(members[Math.floor(a / size)], members[Math.floor(b / size)]);
          covariance[flat[a] * count + flat[b]] =
            (shared * inverse[(a % size) * size + (b % size)]) / sample.rows;
        }
      }
      for (const { target: i, source: j, row } of errors) {
        for (const { target: k, source: l, row: other } of errors) {
          covariance[row.parameter * count + other.parameter] =
            (error(i, k) * error(j, l) + error(i, l) * error(j, k)) / sample.rows;
        }
      }
    }
  }
  return covariance;
}

export interface Maximum {
  /** Evaluated at `parameters`, whose intercepts refer to its origins. */
  readonly likelihood: Likelihood;
  readonly parameters: Float64Array;
  readonly iterations: number;
  readonly blocks: readonly Block[][] | null;
}

function closedForm(
  model: Model,
  blocks: Maximum["blocks"],
  samples: readonly GroupSample[],
  origins: Float64Array,
): Float64Array | null {
  const { layout, count } = model;
  const parameters = new Float64Array(count);
  const solves = (own: Block[], group: number) =>
    solveBlocks(own, momentsAbout(layout, samples[group], origins), layout.size, parameters);
  return blocks?.every(solves) ? parameters : null;
}

/** Means are linear in the intercepts, so one scoring step in those alone puts them where they fit best. */
function placeIntercepts(likelihood: Likelihood, start: Float64Array): Float64Array {
  const { rows, count } = likelihood.model;
  const freeRows = rows.filter(({ op, free }) => free && op === "~1");
  const intercepts = [...new Set(freeRows.map(({ parameter }) => parameter))];
  if (intercepts.length === 0 || !Number.isFinite(likelihood.evaluate(start))) return start;
  const metric = dampedMetric(submatrix(likelihood.information(), count, intercepts), []);
  const step = metric ? applyMetric(metric, gather(likelihood.gradient(), intercepts)) : [];
  for (const [index, change] of step.entries()) start[intercepts[index]] -= change;
  return start;
}

export function findMaximum(model: Model, samples: readonly GroupSample[]): Maximum {
  const origins = chooseOrigins(model, samples[0]);
  const likelihood = new Likelihood(model, samples, origins);
  const blocks = findBlocks(model);
  const direct = closedForm(model, blocks, samples, origins);
  if (direct && !samples.some(({ hasGaps }) => hasGaps) && Number.isFinite(likelihood.evaluate(direct))) {
    return { likelihood, parameters: direct, iterations: 0, blocks };
  }
  const moments = samples.map(({ means, covariance }) => ({
    means: means.map((mean, j) => mean - origins[j]),
    covariance,
  }));
  const startFor = (shrinkage: number) =>
    direct && shrinkage === 1 ? direct : placeIntercepts(likelihood, startValues(model, moments, shrinkage));
  const { parameters, iterations } = findOptimum(likelihood, model, startFor);
  return { likelihood, parameters, iterations, blocks };
}

/** Fits other samples, starting from this maximum. */
export function createRefit({ likelihood, parameters, blocks }: Maximum): Solution["refit"] {
  const { model, origins } = likelihood;
  const restore = (estimates: Float64Array) => restoreOrigins(model, origins, estimates);
  return (samples) => {
    const direct = closedForm(model, blocks, samples, origins);
    if (blocks && !samples.some(({ hasGaps }) => hasGaps)) return direct && restore(direct);
    const resampled = new Likelihood(model, samples, origins);
    const optimum = optimize(resampled, model.formulas, direct ?? parameters, {});
    return optimum.status === "converged" ? restore(optimum.parameters) : null;
  };
}
