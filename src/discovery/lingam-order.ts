// The causal order of DirectLiNGAM (Shimizu et al. 2011), by the pairwise likelihood ratios of Hyvärinen and
// Smith (2013), "Pairwise likelihood ratios for estimation of non-Gaussian structural equation models".

import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import { addScaled } from "../numeric/matrix.ts";
import { dot, mean } from "../numeric/summary.ts";

/** The mean of ln cosh over a standard normal variable, and the weights of Hyvärinen's (1998) approximation. */
const NORMAL_LOG_COSH = 0.37457;
const EVEN_WEIGHT = 79.047;
const ODD_WEIGHT = 7.4129;

/** Scales a column in place to mean 0 and mean square 1. One with no variance left becomes zeros. */
export function standardizeInPlace(values: Float64Array): Float64Array {
  const center = mean(values);
  for (let row = 0; row < values.length; row++) values[row] -= center;
  const scale = Math.sqrt(dot(values, values) / values.length) || 1;
  for (let row = 0; row < values.length; row++) values[row] /= scale;
  return values;
}

/** Replaces a standardized column by its standardized residual on another. */
export function regressOut(values: Float64Array, cause: Float64Array): void {
  standardizeInPlace(addScaled(values, cause, -dot(values, cause) / values.length));
}

/** How far below a Gaussian's the entropy of y's standardized residual on x is, given their correlation. */
function residualNegentropy(y: Float64Array, x: Float64Array, correlation: number): number {
  const rows = y.length;
  const scale = 1 / Math.sqrt(Math.max(1 - correlation * correlation, 1e-12));
  let absolute = 0;
  let odd = 0;
  let logs = 0;
  // ln cosh u = |u| + ln(1 + exp(-2|u|)) - ln 2. The factors are at most 2, so one logarithm serves 512 of them.
  for (let start = 0; start < rows; start += 512) {
    const end = Math.min(rows, start + 512);
    let product = 1;
    for (let row = start; row < end; row++) {
      const u = (y[row] - correlation * x[row]) * scale;
      absolute += Math.abs(u);
      product *= 1 + Math.exp(-2 * Math.abs(u));
      odd += u * Math.exp(-0.5 * u * u);
    }
    logs += Math.log(product);
  }
  const even = (absolute + logs) / rows - Math.LN2 - NORMAL_LOG_COSH;
  return EVEN_WEIGHT * even * even + ODD_WEIGHT * (odd / rows) ** 2;
}

/** The candidate with the least evidence of being caused by any other candidate. */
function mostExogenous(columns: readonly Float64Array[], candidates: readonly number[]): number {
  const own = candidates.map((node) => residualNegentropy(columns[node], columns[node], 0));
  const evidence = candidates.map(() => 0);
  for (let i = 0; i < candidates.length; i++) {
    for (let j = 0; j < i; j++) {
      const [x, y] = [columns[candidates[i]], columns[candidates[j]]];
      const correlation = dot(x, y) / x.length;
      const ratio =
        own[i] + residualNegentropy(y, x, correlation) - own[j] - residualNegentropy(x, y, correlation);
      evidence[ratio < 0 ? i : j] += ratio * ratio;
    }
  }
  return candidates[evidence.indexOf(Math.min(...evidence))];
}

/**
 * Orders variables, causes first. Each column ends as its standardized residual on all before it.
 * @param mustPrecede - Whether knowledge puts one variable before another. It must have no cycle.
 */
export function orderByNoise(
  columns: readonly Float64Array[],
  nodes: readonly number[],
  mustPrecede: (before: number, after: number) => boolean,
  progress: ProgressOptions,
): number[] {
  const order: number[] = [];
  for (let remaining = [...nodes]; remaining.length > 0; ) {
    reportProgress(progress, "order", order.length, nodes.length);
    const candidates = remaining.filter((node) => !remaining.some((other) => mustPrecede(other, node)));
    const next = mostExogenous(columns, candidates);
    order.push(next);
    remaining = remaining.filter((node) => node !== next);
    for (const node of remaining) regressOut(columns[node], columns[next]);
  }
  return order;
}
