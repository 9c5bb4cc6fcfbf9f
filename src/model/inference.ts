// From an estimate and its standard error to an interval and a test.

import { fTail, tQuantile, twoSidedTTail } from "../numeric/distributions/jstat.ts";
import { chiSquareTail, Z_95 } from "../numeric/distributions/tails.ts";
import { cholesky, solveLower } from "../numeric/linalg/cholesky.ts";
import { dot, mean, sum, variance } from "../numeric/summary.ts";

export interface StandardError {
  readonly se: number;
  /** The error that the interval uses: `se` after any small-sample correction. */
  readonly intervalSe: number;
  /** Of Student's t; Infinity for the normal distribution. */
  readonly df: number;
}

/** An estimate with its uncertainty. */
export interface Estimate {
  readonly estimate: number;
  readonly se: number;
  /** The degrees of freedom of the t distribution behind the interval and the test; null where it is the normal. */
  readonly df: number | null;
  /** 95%. */
  readonly interval: readonly [number, number];
  /** Two-sided, for a true value of zero. */
  readonly pValue: number;
}

/** An estimate whose interval may be wider than its conventional standard error implies. */
export interface Inference extends Estimate {
  /** The standard error as it is conventionally reported. */
  readonly se: number;
  /** 95%: `estimate` ± t(`df`) x `intervalSe`, unless it comes from the bootstrap. */
  readonly interval: readonly [number, number];
  /** `se`, except with clusters, in matching and for a risk difference, where the conventional error can be biased. */
  readonly intervalSe: number;
  /** The degrees of freedom of the t interval. */
  readonly df: number;
}

/** An F test that several quantities are all zero. */
export interface JointTest {
  readonly statistic: number;
  readonly df1: number;
  /** Null where `statistic` x `df1` is referred to the chi-square distribution. */
  readonly df2: number | null;
  readonly pValue: number;
}

export function infer(estimate: number, { se, intervalSe, df }: StandardError): Inference {
  const margin = (df === Infinity ? Z_95 : tQuantile(0.975, df)) * intervalSe;
  const pValue = intervalSe > 0 ? twoSidedTTail(estimate / intervalSe, df) : Number(estimate === 0);
  return { estimate, se, interval: [estimate - margin, estimate + margin], pValue, intervalSe, df };
}

/** For an error that needs no correction. */
export function estimateOf(estimate: number, se: number, df: number): Estimate {
  const { interval, pValue } = infer(estimate, { se, intervalSe: se, df });
  return { estimate, se, df: df === Infinity ? null : df, interval, pValue };
}

/** Satterthwaite's degrees of freedom of a sum of independent variances. */
export function combineDf(variances: ArrayLike<number>, dfs: ArrayLike<number>): number {
  const total = sum(variances);
  let inverse = 0;
  for (let i = 0; i < variances.length; i++)
    if (variances[i] > 0) inverse += (variances[i] / total) ** 2 / dfs[i];
  return total > 0 ? 1 / inverse : Number.NaN;
}

/** The error of a sum of two uncorrelated estimates. */
export function addErrors(a: StandardError, b: StandardError): StandardError {
  const intervalSe = Math.hypot(a.intervalSe, b.intervalSe);
  const shares = [a, b].map((own) => (own.intervalSe / intervalSe) ** 2);
  const df = intervalSe > 0 ? combineDf(shares, [a.df, b.df]) : a.df;
  return { se: Math.hypot(a.se, b.se), intervalSe, df: Math.min(df, Math.max(a.df, b.df)) };
}

/** Pools estimates from imputed copies of the data: Rubin (1987), with Barnard and Rubin's (1999) degrees of freedom. */
export function poolImputations(estimates: readonly number[], errors: readonly StandardError[]): Inference {
  if (estimates.length === 1) return infer(estimates[0], errors[0]);
  const within = mean(errors.map(({ intervalSe }) => intervalSe ** 2));
  const between = (1 + 1 / estimates.length) * variance(estimates);
  const lost = between / (within + between) || 0;
  const df =
    1 / (lost ** 2 / (estimates.length - 1) + 1 / (mean(errors.map((error) => error.df)) * (1 - lost)));
  const se = Math.sqrt(within + between);
  return infer(mean(estimates), { se, intervalSe: se, df: Math.max(1, df) });
}

/** Wald's test, with its statistic multiplied by `scale`. Null if the covariance is singular, or no `df` remain. */
export function waldTest(
  estimates: Float64Array,
  covariance: Float64Array,
  df: number,
  scale = 1,
): JointTest | null {
  const df1 = estimates.length;
  const factor = cholesky(covariance, df1);
  if (!factor || !(df > 0)) return null;
  const standardized = solveLower(factor, df1, estimates.slice());
  const statistic = (scale * dot(standardized, standardized)) / df1;
  return df === Infinity
    ? { statistic, df1, df2: null, pValue: chiSquareTail(statistic * df1, df1) }
    : { statistic, df1, df2: df, pValue: fTail(statistic, df1, df) };
}
