import { CausalError } from "../core/error.ts";
import { tQuantile, twoSidedTTail } from "../numeric/jstat.ts";
import { percentileInterval, standardDeviation } from "../numeric/summary.ts";
import { twoSidedNormalTail, Z_95 } from "../numeric/tails.ts";
import type { SemEstimate } from "./types.ts";

/** A function of the free parameters, with its nonzero derivatives. */
export interface Quantity {
  readonly estimate: number;
  readonly standardized: number | null;
  readonly gradient: readonly (readonly [parameter: number, slope: number])[];
}

/** The sampling distribution of the free parameters. */
export interface Uncertainty {
  readonly covariance: Float64Array;
  /** Bootstrap estimates, which take the covariance's place. */
  readonly draws: readonly ArrayLike<number>[] | null;
  /** The estimates without each cluster, which may widen tests and intervals. */
  readonly jackknife: readonly ArrayLike<number>[] | null;
  /** Of Student's t; null for the normal distribution. */
  readonly df: number | null;
}

export const finiteOrNull = (value: number): number | null => (Number.isFinite(value) ? value : null);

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
export function inferAll(
  quantities: readonly Quantity[],
  { covariance, draws, jackknife, df }: Uncertainty,
  valuesAt: (parameters: ArrayLike<number>) => ArrayLike<number>,
): SemEstimate[] {
  const critical = df === null ? Z_95 : tQuantile(0.975, df);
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
    const z = varies ? estimate / intervalSe : null;
    const pValue = z === null ? null : df === null ? twoSidedNormalTail(z) : twoSidedTTail(z, df);
    const interval = values
      ? percentileInterval(values)
      : ([estimate - critical * intervalSe, estimate + critical * intervalSe] as const);
    return { estimate, se, z, pValue, interval, standardized };
  });
}
