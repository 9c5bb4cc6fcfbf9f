// Cinelli and Hazlett (2020), "Making sense of sensitivity: extending omitted variable bias".
import { tQuantile } from "../numeric/jstat.ts";

/** The share of the outcome's leftover variance that a regressor with this t value explains. */
export function partialR2(t: number, df: number): number {
  return 1 / (1 + df / (t * t));
}

/**
 * The share of the leftover variance of both treatment and outcome that a hidden confounder must explain to take
 * away `reduction` of a least-squares estimate; with `alpha`, to bring that within its interval.
 * @param t - The estimate over its classical error, on `df` (at least 2) degrees of freedom.
 */
export function robustnessValue(
  t: number,
  df: number,
  { reduction = 1, alpha }: { reduction?: number; alpha?: number } = {},
): number {
  const f = (reduction * Math.abs(t)) / Math.sqrt(df);
  const critical = alpha === undefined ? 0 : tQuantile(1 - alpha / 2, df - 1) / Math.sqrt(df - 1);
  if (!(f > critical)) return 0;
  // Past this point, explaining more of the outcome would narrow the interval faster than it adds bias.
  if (f * critical > 1) return 1 - (1 + critical ** 2) / (1 + f * f);
  return 2 / (1 + Math.sqrt(1 + 4 / (f - critical) ** 2));
}

/** The partial R² of a variable with the treatment given the covariates, and with the outcome given the treatment too. */
export interface ConfounderStrength {
  readonly r2Treatment: number;
  readonly r2Outcome: number;
}

/** The most that a confounder `multiple` times as strong as a covariate explains. Undefined if none can be so strong. */
export function boundStrength(
  benchmark: ConfounderStrength,
  multiple: number,
): ConfounderStrength | undefined {
  const { r2Treatment: d, r2Outcome: y } = benchmark;
  const r2Treatment = (multiple * d) / (1 - d);
  if (!(r2Treatment < 1)) return undefined;
  const shared = (r2Treatment * d) / (1 - multiple * d);
  const r2Outcome = ((Math.sqrt(multiple) + Math.sqrt(shared)) ** 2 / (1 - shared)) * (y / (1 - y));
  return { r2Treatment, r2Outcome: Math.min(1, r2Outcome) };
}

/** The estimate and error after adjusting for such a confounder, had it inflated the effect. */
export function adjustForConfounder(
  { estimate, se, df }: { estimate: number; se: number; df: number },
  { r2Treatment, r2Outcome }: ConfounderStrength,
): { estimate: number; se: number } {
  const bias = se * Math.sqrt((df * r2Outcome * r2Treatment) / (1 - r2Treatment));
  return {
    estimate: estimate < 0 ? estimate + bias : estimate - bias,
    se: se * Math.sqrt(((1 - r2Outcome) / (1 - r2Treatment)) * (df / (df - 1))),
  };
}
