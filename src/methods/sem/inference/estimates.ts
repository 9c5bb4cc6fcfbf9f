// What is reported of the estimates: parameters and effects with their errors, R², and improper solutions.

import { CausalError } from "../../../core/error.ts";
import { recordOf } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import { quote, quoteAll } from "../../../core/wording.ts";
import { reachFrom } from "../../../graph/links.ts";
import { infer } from "../../../model/inference.ts";
import { findDependencies, submatrix } from "../../../numeric/linalg/cholesky.ts";
import { percentileInterval, standardDeviation } from "../../../numeric/summary.ts";
import { evaluateDuals, formulaGradients, formulaValues, valueOfRow } from "../formulas.ts";
import type { Model } from "../model.ts";
import { inGroup } from "../sample.ts";
import {
  cellOf,
  impliedCovariance,
  positionOf,
  type Structure,
  setParameters,
  totalEffects,
} from "../structure.ts";
import type { Row } from "../syntax/parameter-table.ts";
import { refuseSyntax } from "../syntax/tokens.ts";
import type { SemEffect, SemEstimate, SemGroup, SemParameter } from "../types.ts";

/** A function of the free parameters, with its nonzero derivatives. */
interface Quantity {
  readonly estimate: number;
  readonly standardized: number | null;
  readonly gradient: readonly (readonly [parameter: number, slope: number])[];
}

/** The sampling distribution of the free parameters. */
interface Uncertainty {
  readonly covariance: Float64Array;
  /** Bootstrap estimates, which take the covariance's place. */
  readonly draws: readonly ArrayLike<number>[] | null;
  /** The estimates without each cluster, which may widen tests and intervals. */
  readonly jackknife: readonly ArrayLike<number>[] | null;
  /** Of Student's t; Infinity for the normal distribution. */
  readonly df: number;
}

const finiteOrNull = (value: number): number | null => (Number.isFinite(value) ? value : null);

function deltaMethod({ gradient }: Quantity, covariance: Float64Array): number {
  const count = Math.sqrt(covariance.length);
  let variance = 0;
  for (const a of gradient)
    for (const b of gradient) variance += a[1] * b[1] * covariance[a[0] * count + b[0]];
  return Math.sqrt(Math.max(0, variance));
}

/** About the full estimate and without the usual (G - 1) / G, so that it is not too small on average. */
function jackknifeError(estimate: number, values: readonly number[]): number {
  return Math.sqrt(values.reduce((total, value) => total + (value - estimate) ** 2, 0));
}

/**
 * Gives quantities their errors, tests and intervals.
 * @param valuesAt - All the quantities at one refit.
 */
function inferAll(
  quantities: readonly Quantity[],
  { covariance, draws, jackknife, df }: Uncertainty,
  valuesAt: (parameters: ArrayLike<number>) => ArrayLike<number>,
): SemEstimate[] {
  const [replicated, leftOut] = [draws, jackknife].map((refits) => refits?.map(valuesAt));
  return quantities.map((quantity, index) => {
    const { estimate, standardized, gradient } = quantity;
    const [values, partial] = [replicated, leftOut].map((refits) =>
      gradient.length > 0 ? refits?.map((refit) => refit[index]).filter(Number.isFinite) : undefined,
    );
    if (values && values.length < 2)
      throw new CausalError("not-converged", "A defined parameter has no value in the bootstrap.");
    const se = values ? standardDeviation(values) : deltaMethod(quantity, covariance);
    const varies = se > 1e-14 * Math.abs(estimate);
    const intervalSe = varies && partial ? Math.max(se, jackknifeError(estimate, partial)) : se;
    const wald = infer(estimate, { se, intervalSe, df });
    const [z, pValue] = varies ? [estimate / intervalSe, wald.pValue] : [null, null];
    const interval = values ? percentileInterval(values) : wald.interval;
    return { estimate, se, z, pValue, interval, standardized };
  });
}

/** One group's total and error variances, by position. */
interface Variances {
  readonly total: Float64Array;
  readonly error: Float64Array;
}

export function variancesOf(structure: Structure): Variances {
  const diagonal = (matrix: Float64Array) =>
    Float64Array.from({ length: structure.total }, (_, i) => matrix[i * (structure.total + 1)]);
  return { total: diagonal(impliedCovariance(structure).moments), error: diagonal(structure.disturbances) };
}

/** lavaan's `std.all`: a covariance of errors becomes their correlation. */
function standardize({ layout }: Model, row: Row, value: number, { total, error }: Variances): number {
  const { target, source } = cellOf(layout, row);
  if (row.op === "~*~") return 1;
  if (row.op === "~1" || row.op === "|") return value / Math.sqrt(total[target]);
  if (row.op !== "~~") return (value * Math.sqrt(total[source])) / Math.sqrt(total[target]);
  if (target === source) return total[target] > 0 ? value / total[target] : Number.NaN;
  return value === 0 ? 0 : value / Math.sqrt(Math.abs(error[target] * error[source]));
}

function definedQuantities(
  { formulas }: Model,
  parameters: Float64Array,
  standardized: (row: Row) => number,
): Quantity[] {
  const { definitions } = formulas;
  const gradients = formulaGradients(formulas, definitions, parameters);
  const standards = evaluateDuals(formulas, definitions, standardized);
  return formulaValues(formulas, definitions, parameters).map((estimate, index) => {
    const { name, line } = definitions[index];
    if (!Number.isFinite(estimate) || !gradients[index].every(Number.isFinite)) {
      refuseSyntax(line, `${quote(name)} has no finite value and slope at the estimates`);
    }
    const gradient = [...gradients[index].entries()].filter(([, slope]) => slope !== 0);
    return { estimate, standardized: finiteOrNull(standards[index][0]), gradient };
  });
}

export function listParameters(
  model: Model,
  parameters: Float64Array,
  uncertainty: Uncertainty,
  variances: readonly Variances[],
  labels: readonly (string | null)[],
): SemParameter[] {
  const { rows, formulas } = model;
  const standardized = (row: Row) =>
    standardize(model, row, valueOfRow(row, parameters), variances[row.group]);
  const quantities = rows.map(
    (row): Quantity => ({
      estimate: valueOfRow(row, parameters),
      standardized: finiteOrNull(standardized(row)),
      gradient: row.free ? [[row.parameter, 1]] : [],
    }),
  );
  const estimates = inferAll(
    quantities.concat(definedQuantities(model, parameters, standardized)),
    uncertainty,
    (draw) =>
      rows.map((row) => valueOfRow(row, draw)).concat(formulaValues(formulas, formulas.definitions, draw)),
  );
  const defined = formulas.definitions.map(({ name, text }) => ({
    lhs: name,
    op: ":=" as const,
    rhs: text,
    label: name,
    free: false,
    added: false,
    exogenous: false,
  }));
  // Spreading the two parts would slow a small fit.
  return [...rows, ...defined].map(({ lhs, op, rhs, label, free, added, exogenous }, index) => {
    const group = index < rows.length ? labels[rows[index].group] : null;
    const { estimate, se, z, pValue, interval, standardized } = estimates[index];
    return {
      lhs,
      op,
      rhs,
      group,
      label,
      free,
      added,
      exogenous,
      estimate,
      se,
      z,
      pValue,
      interval,
      standardized,
    };
  });
}

export function explainedShares(
  { design: { roles }, layout }: Model,
  { total, error }: Variances,
): SemGroup["r2"] {
  const dependent = [...roles.observed, ...roles.latent].filter(
    (name) => roles.indicators.has(name) || roles.outcomes.has(name),
  );
  return recordOf(dependent, (name) => {
    const at = positionOf(layout, name);
    return error[at] >= 0 && total[at] > 0 ? 1 - error[at] / total[at] : null;
  });
}

/** Flags negative variances, and covariances that no real variables could have. */
export function improperNotes({ positions, disturbances, total }: Structure, label: string | null): Note[] {
  const named = (sign: number) =>
    [...positions].filter(([, at]) => Math.sign(disturbances[at * (total + 1)]) === sign);
  const advice =
    "The solution is improper, and its R² may be null: the model may be wrong, or the sample too small.";
  const negative = named(-1).map(([name]) => name);
  if (negative.length > 0) {
    const message = `The variance estimate of ${quoteAll(negative)} is negative${inGroup(label)}. ${advice}`;
    return [{ code: "negative-variance", message }];
  }
  const varying = named(1);
  const indices = varying.map(([, at]) => at);
  const matrix = submatrix(disturbances, total, indices);
  for (let i = 0; i < matrix.length; i += varying.length + 1) matrix[i] *= 1 + 1e-8;
  const [found] = findDependencies(matrix, varying.length);
  if (!found) return [];
  const names = quoteAll([...found.on, found.column].map((index) => varying[index][0]));
  const message = `The estimated covariances of ${names} are impossible${inGroup(label)}, like a correlation above 1. ${advice}`;
  return [{ code: "not-positive-definite", message }];
}

interface Pair {
  readonly from: string;
  readonly to: string;
  readonly source: number;
  readonly target: number;
  /** Whether some path has more than one step. */
  readonly isMediated: boolean;
}

function connectedPairs({ positions, arrows, total }: Structure): Pair[] {
  const children: number[][] = Array.from({ length: total }, () => []);
  for (const { source, target } of arrows) children[source].push(target);
  return [...positions].flatMap(([from, source]) => {
    const grandchildren = children[source].flatMap((child) => children[child]);
    const isDistant = reachFrom(children, grandchildren);
    return [...positions]
      .filter(([, target]) => target !== source && (isDistant[target] || children[source].includes(target)))
      .map(([to, target]) => ({ from, to, source, target, isMediated: isDistant[target] === 1 }));
  });
}

/** Each pair's direct, indirect and total effect in turn: A, (I - A)⁻¹ - I - A, and (I - A)⁻¹ - I (Bollen 1987). */
function effectValues(structure: Structure, pairs: readonly Pair[]): number[] {
  const { paths, total } = structure;
  const effects = totalEffects(structure);
  return pairs.flatMap(({ source, target, isMediated }) => {
    const [direct, whole] = [paths[target * total + source], effects[target * total + source]];
    return isMediated ? [direct, whole - direct, whole] : [direct, 0, direct];
  });
}

function effectGradients(
  { arrows, total }: Structure,
  effects: Float64Array,
  pair: Pair,
): Quantity["gradient"][] {
  const [direct, indirect, whole]: [number, number][][] = [[], [], []];
  for (const { target, source, row } of arrows) {
    const slope = row.free
      ? effects[pair.target * total + target] * effects[source * total + pair.source]
      : 0;
    if (slope === 0) continue;
    const isDirect = target === pair.target && source === pair.source;
    if (isDirect) direct.push([row.parameter, 1]);
    if (pair.isMediated) indirect.push([row.parameter, slope - Number(isDirect)]);
    whole.push([row.parameter, slope]);
  }
  return [direct, indirect, whole];
}

export function listEffects(
  structure: Structure,
  parameters: Float64Array,
  uncertainty: Uncertainty,
  { total }: Variances,
  group: string | null,
): SemEffect[] {
  const pairs = connectedPairs(structure);
  const values = effectValues(structure, pairs);
  const effects = totalEffects(structure);
  const quantities = pairs.flatMap((pair, index) =>
    effectGradients(structure, effects, pair).map((gradient, part) => {
      const estimate = values[3 * index + part];
      const standardized = (estimate * Math.sqrt(total[pair.source])) / Math.sqrt(total[pair.target]);
      return { estimate, standardized: finiteOrNull(standardized), gradient };
    }),
  );
  const estimates = inferAll(quantities, uncertainty, (draw) => {
    setParameters(structure, draw);
    return effectValues(structure, pairs);
  });
  setParameters(structure, parameters);
  return pairs.map(({ from, to }, index) => {
    const [direct, indirect, whole] = estimates.slice(3 * index, 3 * index + 3);
    return { from, to, group, direct, indirect, total: whole };
  });
}
