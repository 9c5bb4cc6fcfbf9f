// Hidden traits behind several measures, such as general engagement, and how much they may do for the outcome.
//
// A trait of strength d adds d S⁻¹λ to the slopes of the outcome on its measures, where λ are their loadings and S
// their covariance. If most measures are no causes, d is the strength that leaves the fewest slopes: the "null
// treatments" approach of Miao, Hu, Ogburn and Zhou (2023), "Identifying effects of multiple treatments in the
// presence of unmeasured confounding".

import { attempt, CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { covarianceOf, invertScatter, standardDeviations } from "../../numeric/covariance.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { submatrix } from "../../numeric/linalg/cholesky.ts";
import { addScaled, applyMatrix } from "../../numeric/linalg/matrix.ts";
import { multiplyTransposed } from "../../numeric/linalg/product.ts";
import { clamp, extent, sum } from "../../numeric/summary.ts";
import {
  CAUSE_Z,
  CLEAR_CORRELATION_Z,
  MOST_MISFIT,
  PLAUSIBLE_EXCESS,
  SPARE_STUDENTS,
  TRAIT_MODEL_ERROR,
} from "../policy.ts";
import type { Comparison, TraitTerm } from "./comparison.ts";
import { fitWithin } from "./comparison.ts";

export interface Trait extends TraitTerm {
  /** Positions among the measures, and their weights in the score. */
  readonly members: readonly number[];
  readonly weights: Float64Array;
}

interface Correlations {
  readonly size: number;
  readonly rows: number;
  /** How many of the measures, from the first, are kinds of event in one log. */
  readonly kinds: number;
  between(a: number, b: number): number;
}

const GRID = 400;
/** The change of a loading below which a factor has converged. */
const SETTLED = 1e-9;

const zGiven = ({ between, rows }: Correlations, a: number, b: number, c: number) =>
  (Math.sqrt(rows) * (between(a, b) - between(a, c) * between(b, c))) /
  Math.sqrt((1 - between(a, c) ** 2) * (1 - between(b, c) ** 2));

/**
 * How clearly three measures share a hidden cause. Kinds of event need only be correlated, as one factor would have it.
 * Other behaviors may well cause each other, so each pair must also stay correlated given the third.
 * A value up to `floor` may be overstated up to it.
 */
function triadZ(correlations: Correlations, a: number, b: number, c: number, floor: number): number {
  const { between, kinds, rows } = correlations;
  if (!(between(a, b) * between(a, c) * between(b, c) > 0)) return 0;
  const areKinds = Math.max(a, b, c) < kinds;
  let least = Infinity;
  for (let turn = 0; turn < 3 && least > floor; turn++) {
    const x = turn < 2 ? a : b;
    const y = turn === 0 ? b : c;
    const along = between(x, y);
    const z = areKinds ? along * Math.sqrt(rows) : zGiven(correlations, x, y, a + b + c - x - y);
    least = Math.min(least, Math.sign(along) * z);
  }
  return least || 0;
}

/** The loading that fits a measure's correlations with the others best. */
function loadingOn(
  { between }: Correlations,
  measure: number,
  members: readonly number[],
  loadings: readonly number[],
): number {
  let cross = 0;
  let squares = 0;
  for (let k = 0; k < members.length; k++) {
    if (members[k] === measure) continue;
    cross += between(measure, members[k]) * loadings[k];
    squares += loadings[k] * loadings[k];
  }
  return clamp(cross / squares, -1, 1);
}

/** One factor by least squares on the correlations (Harman and Jones 1966), or null if it does not fit. */
function fitFactor(correlations: Correlations, members: readonly number[]): number[] | null {
  const { between, rows } = correlations;
  const loadings = members.map((member) => 0.6 * Math.sign(between(members[0], member)));
  for (let sweep = 0, change = 1; sweep < 30 && change > SETTLED; sweep++) {
    change = 0;
    for (let k = 0; k < members.length; k++) {
      const loading = loadingOn(correlations, members[k], members, loadings);
      change = Math.max(change, Math.abs(loading - loadings[k]));
      loadings[k] = loading;
    }
  }
  const fits = (member: number, i: number) => {
    let squares = 0;
    for (let j = 0; j < members.length; j++)
      if (j !== i) squares += (between(member, members[j]) - loadings[i] * loadings[j]) ** 2;
    return squares / (members.length - 1) <= MOST_MISFIT ** 2 + 2 / rows;
  };
  return members.every(fits) ? loadings : null;
}

/** The clearest three measures, of which at most one is taken. */
function findSeed(correlations: Correlations, taken: ReadonlySet<number>): number[] | undefined {
  const { size, between, rows } = correlations;
  const isClear = (a: number, b: number) => Math.abs(between(a, b)) * Math.sqrt(rows) > CLEAR_CORRELATION_Z;
  let best = { z: CLEAR_CORRELATION_Z, members: undefined as number[] | undefined };
  const isTaken = Uint8Array.from(rowNumbers(size), (measure) => Number(taken.has(measure)));
  for (let a = 0; a < size; a++) {
    for (let b = 0; b < a; b++) {
      const pair = isTaken[a] + isTaken[b];
      if (pair > 1 || !isClear(a, b)) continue;
      for (let c = 0; c < b; c++) {
        const z = pair + isTaken[c] > 1 ? 0 : triadZ(correlations, a, b, c, best.z);
        if (z > best.z) best = { z, members: [a, b, c] };
      }
    }
  }
  return best.members;
}

/** Sets of three or more measures that one factor each fits, grown from the clearest three. */
function findFactors(
  correlations: Correlations,
  progress: ProgressOptions,
): { members: number[]; loadings: number[] }[] {
  const { size, rows } = correlations;
  let cores: number[][] = [];
  const taken = new Set<number>();
  for (let core = findSeed(correlations, taken); core; core = findSeed(correlations, taken)) {
    reportProgress(progress, "traits", taken.size, size);
    const seed = [...core];
    const first = fitFactor(correlations, seed) ?? seed.map(() => 1);
    const closeness = (measure: number) => Math.abs(loadingOn(correlations, measure, seed, first));
    const others = [...rowNumbers(size)].filter((measure) => !taken.has(measure) && !seed.includes(measure));
    for (const measure of others.sort((a, b) => closeness(b) - closeness(a)))
      if (
        closeness(measure) * Math.sqrt(rows) > 2 * CLEAR_CORRELATION_Z &&
        fitFactor(correlations, [...core, measure])
      )
        core.push(measure);
    const grown = core;
    for (const measure of grown) taken.add(measure);
    // A measure of a second trait fits the first as long as it is alone there.
    const rest = cores.map((earlier) => earlier.filter((measure) => !grown.includes(measure)));
    if (rest.every(({ length }) => length >= 3)) cores = [...rest, grown];
  }
  const factors = cores.flatMap((members) => {
    const loadings = fitFactor(correlations, members);
    return loadings ? [{ members, loadings }] : [];
  });
  // A measure that shares something more with another one fits no factor, but carries the trait all the same.
  const extended = factors.map(({ members, loadings }) => ({
    members: [...members],
    loadings: [...loadings],
  }));
  for (const measure of rowNumbers(size).filter(
    (other) => !factors.some(({ members }) => members.includes(other)),
  )) {
    const loadings = factors.map((factor) =>
      loadingOn(correlations, measure, factor.members, factor.loadings),
    );
    const nearest = loadings.map(Math.abs).indexOf(Math.max(...loadings.map(Math.abs)));
    if (!(Math.abs(loadings[nearest]) * Math.sqrt(rows) > 2 * CLEAR_CORRELATION_Z)) continue;
    extended[nearest].members.push(measure);
    extended[nearest].loadings.push(loadings[nearest]);
  }
  return extended;
}

/** The covariance of columns within groups, given the covariates. */
export function partialCovariance(
  { within }: Comparison,
  columns: Columns,
  covariates: Columns,
): Float64Array {
  const given = covariates.map(within);
  const { covariance } = covarianceOf([...columns.map(within), ...given]);
  const [size, width] = [columns.length, columns.length + given.length];
  const { inverse } = invertScatter(
    submatrix(
      covariance,
      width,
      given.map((_, j) => size + j),
    ),
    given.length,
  );
  const crosses = new Float64Array(size * given.length);
  for (let j = 0; j < size; j++)
    crosses.set(covariance.subarray(j * width + size, (j + 1) * width), j * given.length);
  const slopes = multiplyTransposed(crosses, inverse, size, given.length, given.length);
  const explained = multiplyTransposed(slopes, crosses, size, size, given.length);
  return addScaled(submatrix(covariance, width, rowNumbers(size)), explained, -1);
}

/** The strengths that leave nearly as few slopes as any does. */
function findStrength(
  slopes: readonly number[],
  errors: readonly number[],
  weights: Float64Array,
): Pick<TraitTerm, "strength" | "range"> {
  const costAt = (strength: number) =>
    sum(
      slopes.map((slope, k) =>
        Math.min(
          CAUSE_Z ** 2,
          (slope - strength * weights[k]) ** 2 /
            (errors[k] ** 2 + (TRAIT_MODEL_ERROR * strength * weights[k]) ** 2) || 0,
        ),
      ),
    );
  const heaviest = Math.max(...weights.map(Math.abs));
  const ends = slopes.flatMap((slope, k) =>
    Math.abs(weights[k]) < heaviest / 4
      ? []
      : [-1, 1].map((side) => (slope + side * CAUSE_Z * errors[k]) / weights[k]),
  );
  const [from, to] = extent([0, ...ends]);
  const grid = Array.from({ length: GRID + 1 }, (_, step) => from + ((to - from) * step) / GRID);
  const costs = grid.map(costAt);
  const least = Math.min(...costs);
  return {
    strength: grid[costs.indexOf(least)],
    range: extent(grid.filter((_, step) => costs[step] <= least + PLAUSIBLE_EXCESS)),
  };
}

export function scoreOf(
  { members, weights }: Pick<Trait, "members" | "weights">,
  measures: Columns,
): Float64Array {
  return members.reduce<Float64Array>(
    (score, member, k) => addScaled(score, measures[member], weights[k]),
    new Float64Array(measures[0].length),
  );
}

/** @param measures - No two may count the same events. */
export function findTraits(
  comparison: Comparison,
  measures: Columns,
  covariates: Columns,
  kinds: number,
  progress: ProgressOptions,
): Trait[] {
  const size = measures.length;
  const rows = comparison.outcome.length - comparison.absorbed - covariates.length - 3;
  if (size < 3 || rows < size + SPARE_STUDENTS) return [];
  const covariance = partialCovariance(comparison, measures, covariates);
  const sds = standardDeviations(covariance, size);
  const correlation = covariance.map((value, at) => {
    const scale = sds[Math.floor(at / size)] * sds[at % size];
    return scale > 0 ? value / scale : 0;
  });
  const factors = findFactors({ size, rows, kinds, between: (a, b) => correlation[a * size + b] }, progress);
  if (factors.length === 0) return [];
  const { model, errorOf } = fitWithin({ ...comparison, clusters: undefined }, [...measures, ...covariates]);
  return factors.map(({ members, loadings }) => {
    const { inverse } = invertScatter(submatrix(covariance, size, members), members.length);
    const weights = applyMatrix(
      inverse,
      loadings.map((loading, k) => loading * sds[members[k]]),
    );
    const errors = members.map((member) => {
      const error = attempt(() => errorOf(member, "a measure"));
      return error instanceof CausalError || !(error.se > 0) ? 1e150 : error.se;
    });
    const slopes = members.map((member) => model.fit.slopes[member]);
    return {
      members,
      weights,
      score: scoreOf({ members, weights }, measures),
      ...findStrength(slopes, errors, weights),
    };
  });
}
