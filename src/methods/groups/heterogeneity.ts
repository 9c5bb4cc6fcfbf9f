// The variance between true effects, and the weighted fit that it implies.

import { CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { firstRows } from "../../data/table/labels.ts";
import { type Units, unitSums } from "../../model/units.ts";
import { chiSquareCritical } from "../../numeric/distributions/tails.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import {
  cholesky,
  choleskyInverse,
  choleskyLogDeterminant,
  submatrix,
} from "../../numeric/linalg/cholesky.ts";
import { addScaled, applyMatrix } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { findRoot } from "../../numeric/optimize/find-root.ts";
import { dot, extent, mean, sum, variance } from "../../numeric/summary.ts";

export interface MetaProblem {
  readonly effects: Float64Array;
  readonly variances: Float64Array;
  readonly moderators?: Columns;
  readonly clusters?: Units;
  readonly progress?: ProgressOptions;
}

function centeredColumns({ effects, moderators = [] }: MetaProblem): Float64Array[] {
  const centered = [...moderators, effects].map((column) => {
    const center = mean(column);
    return column.map((value) => value - center);
  });
  return [effects.map(() => 1), ...centered];
}

/** Generalized least squares on centered columns, with its restricted log-likelihood. */
export function weighEffects(
  problem: MetaProblem,
  tau2: number,
  tau2Cluster = 0,
  columns = centeredColumns(problem),
) {
  const { variances, clusters, progress = {} } = problem;
  reportProgress(progress, "heterogeneity", 0, 1);
  const size = columns.length - 1;
  const weights = variances.map((own) => 1 / (own + tau2));
  const products = crossProducts(columns, undefined, weights);
  let logDeterminant = -sum(weights.map(Math.log));
  if (clusters && tau2Cluster > 0) {
    // Sherman and Morrison's formula inverts each cluster's block.
    const totals = columns.map((column) => unitSums(clusters, weights, column));
    const shared = totals[0].map((total) => tau2Cluster / (1 + tau2Cluster * total));
    addScaled(products, crossProducts(totals, undefined, shared), -1);
    logDeterminant += sum(totals[0].map((total) => Math.log1p(tau2Cluster * total)));
  }
  const factor = cholesky(submatrix(products, size + 1, rowNumbers(size)), size, 0);
  if (!factor)
    throw new CausalError(
      "not-identified",
      "A few effects carry all the weight. Check the variances, or use fewer moderators.",
    );
  const covariance = choleskyInverse(factor, size);
  const withEffects = products.slice(size * (size + 1), -1);
  const coefficients = applyMatrix(covariance, withEffects);
  const squares = Math.max(0, products[products.length - 1] - dot(coefficients, withEffects));
  const logLikelihood = -(logDeterminant + choleskyLogDeterminant(factor, size) + squares) / 2;
  return { coefficients, covariance, squares, logLikelihood };
}

const residualDf = ({ effects, moderators = [] }: MetaProblem) => effects.length - moderators.length - 1;

/** The clusters, less the intercept and the moderators that never vary within one. */
export function dfBetweenClusters({ moderators = [], clusters }: MetaProblem): number {
  if (!clusters) return Infinity;
  const { count, unitOfRow } = clusters;
  const firsts = firstRows(unitOfRow, count);
  const between = moderators.filter((column) =>
    column.every((value, row) => value === column[firsts[unitOfRow[row]]]),
  );
  return count - 1 - between.length;
}

/** The sampling variance of a typical effect (Higgins and Thompson 2002). */
export function typicalVariance(problem: MetaProblem): number {
  const weights = problem.variances.map((own) => 1 / own);
  const squared = weights.map((weight) => weight ** 2);
  const absorbed = crossProducts(centeredColumns(problem).slice(0, -1), undefined, squared);
  return residualDf(problem) / (sum(weights) - dot(weighEffects(problem, 0).covariance, absorbed));
}

/** The likelihood of a variance can have several peaks, so a grid finds the highest, and its slope's root refines it. */
function maximizeVariance(
  logLikelihood: (value: number) => number,
  { effects, variances }: MetaProblem,
): number {
  const [least, most] = extent(variances);
  const grid = [0];
  for (let value = least / 64; value < 64 * (variance(effects) + most); value *= 2) grid.push(value);
  const heights = grid.map(logLikelihood);
  const peak = heights.indexOf(Math.max(...heights));
  const [low, high] = [grid[Math.max(0, peak - 1)], grid[Math.min(peak + 1, grid.length - 1)]];
  const step = 1e-5 * Math.max(high, least);
  const descent = (share: number) =>
    logLikelihood(Math.max(0, share * high - step)) - logLikelihood(share * high + step);
  if (peak === 0 && descent(0) >= 0) return 0;
  return high * findRoot(descent, low / high, 1, { tolerance: 1e-9 });
}

export function estimateHeterogeneity(problem: MetaProblem, method: "reml" | "dl") {
  if (method === "dl") {
    const excess = weighEffects(problem, 0).squares / residualDf(problem) - 1;
    return { tau2: Math.max(0, excess * typicalVariance(problem)), tau2Cluster: 0 };
  }
  const columns = centeredColumns(problem);
  const heightAt = (tau2: number, shared: number) =>
    weighEffects(problem, tau2, shared, columns).logLikelihood;
  const bestWithin = (shared: number) => maximizeVariance((tau2) => heightAt(tau2, shared), problem);
  const tau2Cluster = problem.clusters
    ? maximizeVariance((shared) => heightAt(bestWithin(shared), shared), problem)
    : 0;
  return { tau2: bestWithin(tau2Cluster), tau2Cluster };
}

/** The variances at which the generalized Q is at its 97.5% and 2.5% points (Viechtbauer 2007). */
export function profileInterval(problem: MetaProblem): [number, number] {
  const unit = variance(problem.effects);
  const [low, high] = [0.025, 0.975].map((tail) => {
    const critical = chiSquareCritical(tail, residualDf(problem));
    const shortfall = (multiple: number) => critical - weighEffects(problem, multiple * unit).squares;
    return shortfall(0) >= 0 ? 0 : unit * findRoot(shortfall, 0, Infinity, { start: 1 });
  });
  return [low, high];
}
