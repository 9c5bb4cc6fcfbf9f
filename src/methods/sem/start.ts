// Start values that change with the units exactly as the estimates do. Each factor gets a proxy, the principal
// axis of its indicators; every equation is then a regression among observed variables and proxies.

import { correlationOf, standardDeviations } from "../../numeric/covariance.ts";
import { cholesky, choleskySolve, submatrix } from "../../numeric/linalg/cholesky.ts";
import { identityMatrix } from "../../numeric/linalg/matrix.ts";
import { clamp, dot } from "../../numeric/summary.ts";
import type { Model } from "./model.ts";
import type { Cell, Structure } from "./structure.ts";

/** Correlations and standard deviations of all variables. */
interface Proxies {
  readonly correlation: Float64Array;
  readonly deviations: Float64Array;
}

export interface StartMoments {
  /** Measured from the origins. */
  readonly means: Float64Array;
  readonly covariance: Float64Array;
}

/** Standardized loadings on one factor, by iterated principal axes. The first is positive. */
function principalAxis(correlation: Float64Array, count: number): Float64Array {
  const loadings = correlation.slice(0, count).map((r) => (r < 0 ? -0.7 : 0.7));
  for (let pass = 0; pass < 8 && count > 1; pass++) {
    for (let i = 0; i < count; i++) {
      let covariance = 0;
      let variance = 0;
      for (let j = 0; j < count; j++) {
        if (j === i) continue;
        covariance += correlation[i * count + j] * loadings[j];
        variance += loadings[j] ** 2;
      }
      const loading = covariance / variance;
      loadings[i] = (loading < 0 ? -1 : 1) * clamp(Math.abs(loading), 0.1, 0.9);
    }
  }
  return loadings[0] < 0 ? loadings.map((loading) => -loading) : loadings;
}

function addProxy(
  { cells, total }: Structure,
  { correlation, deviations }: Proxies,
  factor: number,
  paths: readonly Cell[],
): void {
  const indicators = paths.map(({ target }) => target);
  const loadings = principalAxis(submatrix(correlation, total, indicators), indicators.length);
  const marker = paths.findIndex(({ row }) => !row.free);
  const variance = cells.find(
    ({ isPath, target, source }) => !isPath && target === factor && source === factor,
  )?.row;
  const explained = (k: number) => loadings[k] * deviations[indicators[k]];
  const fixedDeviation = variance && !variance.free && variance.value > 0 ? Math.sqrt(variance.value) : 1;
  const signed = marker < 0 ? fixedDeviation : explained(marker) / paths[marker].row.value;
  deviations[factor] = Math.abs(signed);
  const length = dot(loadings, loadings);
  for (let other = 0; other < total; other++) {
    if (other === factor) continue;
    const own = indicators.indexOf(other);
    const pooled = indicators.reduce(
      (sum, indicator, k) => sum + loadings[k] * correlation[indicator * total + other],
      0,
    );
    const value = Math.sign(signed) * (own < 0 ? clamp((0.9 * pooled) / length, -0.8, 0.8) : loadings[own]);
    correlation[factor * total + other] = value;
    correlation[other * total + factor] = value;
  }
}

function findProxies(structure: Structure, covariance: Float64Array): Proxies {
  const { observed, size, total, arrows } = structure;
  const proxies = { correlation: identityMatrix(total), deviations: new Float64Array(total).fill(1) };
  const sample = correlationOf(covariance, observed);
  proxies.deviations.set(standardDeviations(covariance, observed));
  for (let i = 0; i < observed; i++)
    proxies.correlation.set(sample.subarray(i * observed, (i + 1) * observed), i * total);
  const loadings = arrows.filter(({ row }) => row.op === "=~");
  // In reverse causal order, a second-order factor comes after the factors that measure it.
  for (const factor of new Set(loadings.map(({ source }) => source).reverse())) {
    const own = loadings.filter(({ source }) => source === factor);
    if (factor >= size) addProxy(structure, proxies, factor, own);
  }
  return proxies;
}

/** Standardized slopes on the free paths, and the share of variance that they leave. */
function regress(
  { correlation }: Proxies,
  total: number,
  target: number,
  paths: readonly Cell[],
): [Float64Array, number] {
  const sources = paths.map(({ source }) => source);
  const relations = Float64Array.from(sources, (source) => correlation[target * total + source]);
  const factor = cholesky(submatrix(correlation, total, sources), sources.length, 1e-3);
  const slopes = factor
    ? choleskySolve(factor, sources.length, relations.slice())
    : relations.map((r) => r / sources.length);
  return [slopes, clamp(1 - dot(slopes, relations), 0.05, 1)];
}

function groupStarts(
  structure: Structure,
  { means, covariance }: StartMoments,
  shrinkage: number,
): Map<Cell, number> {
  const { total, arrows, freeCells } = structure;
  const proxies = findProxies(structure, covariance);
  const { correlation, deviations } = proxies;
  const incoming: Cell[][] = Array.from({ length: total }, () => []);
  for (const arrow of arrows) if (arrow.row.op !== "~1") incoming[arrow.target].push(arrow);
  const starts = new Map<Cell, number>();
  const unexplained = incoming.map((paths, target) => {
    const [slopes, share] = regress(proxies, total, target, paths);
    for (const [k, path] of paths.entries()) {
      const slope =
        (path.row.op === "~" ? shrinkage : 1) * slopes[k] * (deviations[target] / deviations[path.source]);
      starts.set(path, path.row.free ? slope : path.row.value);
    }
    return shrinkage === 1 ? share : Math.max(share, 0.5);
  });
  for (const cell of freeCells) {
    const { row, target, source } = cell;
    if (row.op === "~1") {
      const carried = incoming[target].reduce(
        (sum, path) => sum + (starts.get(path) ?? 0) * (means[path.source] ?? 0),
        0,
      );
      starts.set(cell, (means[target] ?? 0) - carried);
    } else if (row.op === "~~") {
      const areRoots = incoming[target].length + incoming[source].length === 0;
      const shared = areRoots ? shrinkage * correlation[target * total + source] : 0;
      const share = target === source ? unexplained[target] : shared;
      starts.set(cell, share * deviations[target] * deviations[source]);
    }
  }
  return starts;
}

/**
 * @param shrinkage - 1 takes regressions and covariances as the proxies give them; less shrinks them toward zero,
 * where the implied covariance is surely positive definite. The user's start values count only at 1.
 */
export function startValues(
  { structures, count }: Model,
  moments: readonly StartMoments[],
  shrinkage: number,
): Float64Array {
  const sums = new Float64Array(count);
  const uses = new Float64Array(count);
  for (const [group, structure] of structures.entries()) {
    const starts = groupStarts(structure, moments[group], shrinkage);
    for (const cell of structure.freeCells) {
      const { parameter, value, op } = cell.row;
      const isGiven = shrinkage === 1 && !Number.isNaN(value) && op !== "~1";
      sums[parameter] += isGiven ? value : (starts.get(cell) ?? 0);
      uses[parameter]++;
    }
  }
  return sums.map((sum, parameter) => sum / (uses[parameter] || 1));
}
