// Normal and chi-square tails from the incomplete gamma function, accurate where 1 - cdf would round to zero.

import type { ProgressOptions } from "../../core/progress.ts";
import { reportProgress } from "../../core/progress.ts";
import { observedValues } from "../missing.ts";
import { findRoot } from "../optimize/find-root.ts";
import { ranks } from "../sort.ts";

const LOG_ROOT_TWO_PI = 0.9189385332046728;
const MAX_TERMS = 100_000;

/** ln Γ(x) for x > 0: Stirling's series, after stepping x up to where it is exact in doubles. */
export function logGamma(x: number): number {
  let z = x;
  let product = 1;
  for (; z < 15; z++) product *= z;
  const w = 1 / (z * z);
  const series = (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))) / z;
  return (z - 0.5) * Math.log(z) - z + LOG_ROOT_TWO_PI + series - Math.log(product);
}

/** ln Q(a, x), the regularized upper incomplete gamma function (Abramowitz and Stegun 6.5.29 and 6.5.31). */
function logUpperGamma(a: number, x: number): number {
  if (x <= 0) return 0;
  if (x === Infinity) return -Infinity;
  const logFront = a * Math.log(x) - x - logGamma(a);
  if (x < a + 1) {
    let term = 1 / a;
    let sum = term;
    for (let k = 1; k < MAX_TERMS && term > sum * 1e-17; k++) {
      term *= x / (a + k);
      sum += term;
    }
    return Math.log1p(-Math.exp(logFront) * sum);
  }
  // The continued fraction by Lentz's method; with x >= a + 1 no denominator vanishes.
  let b = x + 1 - a;
  let fraction = b;
  let c = b;
  let d = 0;
  for (let k = 1; k < MAX_TERMS; k++) {
    const numerator = k * (a - k);
    b += 2;
    d = 1 / (b + numerator * d);
    c = b + numerator / c;
    fraction *= c * d;
    if (!(Math.abs(c * d - 1) > 3e-16)) break;
  }
  return logFront - Math.log(fraction);
}

export function logChiSquareTail(statistic: number, df: number): number {
  return logUpperGamma(df / 2, statistic / 2);
}

/** P(X > statistic). */
export function chiSquareTail(statistic: number, df: number): number {
  return Math.exp(logChiSquareTail(statistic, df));
}

/** P(|Z| > |z|). */
export function twoSidedNormalTail(z: number): number {
  return chiSquareTail(z * z, 1);
}

/** P(Z > z). */
export function normalUpperTail(z: number): number {
  const half = twoSidedNormalTail(z) / 2;
  return z > 0 ? half : 1 - half;
}

export function normalCdf(z: number): number {
  return normalUpperTail(-z);
}

export function normalDensity(z: number): number {
  return Math.exp(-0.5 * z * z - LOG_ROOT_TWO_PI);
}

/** The z with P(Z <= z) = p: Abramowitz and Stegun 26.2.23, polished by two of Halley's steps. */
export function normalQuantile(p: number): number {
  if (p > 0.5) return -normalQuantile(1 - p);
  if (p === 0.5) return 0;
  if (p <= 0) return -Infinity;
  const t = Math.sqrt(-2 * Math.log(p));
  let z =
    (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
  for (let step = 0; step < 2; step++) {
    const correction = (normalCdf(z) - p) / normalDensity(z);
    z -= correction / (1 + (z * correction) / 2);
  }
  return z;
}

/** The normal quantile that gives a 95% interval. */
export const Z_95 = 1.959963984540054;

/** The statistic whose upper tail is `alpha`: Newton's method on the log tail, from Wilson and Hilferty's cube. */
export function chiSquareCritical(alpha: number, df: number): number {
  if (df === 1) return normalQuantile(alpha / 2) ** 2;
  const a = df / 2;
  const variance = 1 / (9 * a);
  const start = a * Math.max(0.05, 1 - variance - normalQuantile(alpha) * Math.sqrt(variance)) ** 3;
  const excess = (x: number) => {
    const logTail = logUpperGamma(a, x);
    const hazard = Math.exp((a - 1) * Math.log(x) - x - logGamma(a) - logTail);
    return [Math.log(alpha) - logTail, hazard] as const;
  };
  return 2 * findRoot(excess, 0, Infinity, { start });
}

const NEGLIGIBLE = 1e-16;

/**
 * P(X > statistic) for a noncentral chi-square: a Poisson mixture of central tails, summed outward from its largest
 * weight. Neighboring tails differ by one gamma density (Abramowitz and Stegun 26.4.25 and 26.4.8).
 */
export function noncentralChiSquareTail(statistic: number, df: number, noncentrality: number): number {
  if (noncentrality <= 0 || statistic <= 0) return chiSquareTail(statistic, df);
  const [x, rate] = [statistic / 2, noncentrality / 2];
  const mode = Math.floor(rate);
  const shape = df / 2 + mode;
  const modeWeight = Math.exp(mode * Math.log(rate) - rate - logGamma(mode + 1));
  const modeTail = chiSquareTail(statistic, 2 * shape);
  const modeGap = Math.exp(shape * Math.log(x) - x - logGamma(shape + 1));
  let total = modeWeight * modeTail;
  for (let k = 1, weight = modeWeight, tail = modeTail, gap = modeGap; weight > NEGLIGIBLE; k++) {
    weight *= rate / (mode + k);
    tail += gap;
    gap *= x / (shape + k);
    total += weight * tail;
  }
  for (let k = 0, weight = modeWeight, tail = modeTail, gap = modeGap; k < mode && weight > NEGLIGIBLE; k++) {
    weight *= (mode - k) / rate;
    gap *= (shape - k) / x;
    tail -= gap;
    total += weight * Math.max(0, tail);
  }
  return Math.min(1, total);
}

/** The noncentrality at which the upper tail of `statistic` is `tail`, or 0 if the central tail is already larger. */
export function noncentralityFor(statistic: number, df: number, tail: number): number {
  if (chiSquareTail(statistic, df) >= tail) return 0;
  const excess = (noncentrality: number) => {
    const here = noncentralChiSquareTail(statistic, df, noncentrality);
    return [here - tail, (noncentralChiSquareTail(statistic, df + 2, noncentrality) - here) / 2] as const;
  };
  const high = statistic + 10 * Math.sqrt(statistic) + 50;
  return findRoot(excess, 0, high, { start: Math.max(1, statistic - df), tolerance: 1e-9 });
}

/** For each column, each value's normal quantile at its rank, which tied values share. NaN stays NaN. */
export function normalScoresOf(
  columns: readonly Float64Array[],
  progress: ProgressOptions = {},
): Float64Array[] {
  // Columns of one length have the same ranks to look up, and a quantile costs far more than a look-up.
  let byDoubledRank = new Float64Array(0);
  return columns.map((values, done) => {
    reportProgress(progress, "ranks", done, columns.length);
    const ranked = ranks(observedValues(values));
    const end = 2 * (ranked.length + 1);
    if (byDoubledRank.length !== end) byDoubledRank = new Float64Array(end);
    const scores = new Float64Array(values.length).fill(Number.NaN);
    for (let row = 0, seen = 0; row < values.length; row++) {
      if (Number.isNaN(values[row])) continue;
      const at = 2 * ranked[seen++];
      if (byDoubledRank[at] === 0) {
        byDoubledRank[at] = normalQuantile(at / end);
        byDoubledRank[end - at] = 0 - byDoubledRank[at];
      }
      scores[row] = byDoubledRank[at];
    }
    return scores;
  });
}

/** P-values corrected for their number, in the same order, so that the chance of any false claim is held (Holm 1979). */
export function holmAdjust(pValues: readonly number[]): number[] {
  const adjusted = [...pValues];
  let floor = 0;
  for (const [rank, index] of [...pValues.keys()].sort((a, b) => pValues[a] - pValues[b]).entries()) {
    floor = Math.max(floor, Math.min(1, (pValues.length - rank) * pValues[index]));
    adjusted[index] = floor;
  }
  return adjusted;
}
