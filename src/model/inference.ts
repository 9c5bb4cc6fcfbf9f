import { tQuantile, twoSidedTTail } from "../numeric/distributions/jstat.ts";

/** How uncertain an estimate is. */
export interface Spread {
  readonly se: number;
  /** The error that the interval uses: `se` after any small-sample correction. */
  readonly intervalSe: number;
  /** Of Student's t. */
  readonly df: number;
}

/** An estimate with its uncertainty. */
export interface Inference {
  readonly estimate: number;
  /** The standard error as it is conventionally reported. */
  readonly se: number;
  /** 95%: `estimate` ± t(`df`) x `intervalSe`, unless it comes from the bootstrap. */
  readonly interval: readonly [number, number];
  /** Two-sided, for a true value of zero. It agrees with the t interval. */
  readonly pValue: number;
  /** `se`, except with clusters, in matching and for a risk difference, where the conventional error can be biased. */
  readonly intervalSe: number;
  /** The degrees of freedom of the t interval. */
  readonly df: number;
}

export function infer(estimate: number, { se, intervalSe, df }: Spread): Inference {
  const margin = tQuantile(0.975, df) * intervalSe;
  const pValue = intervalSe > 0 ? twoSidedTTail(estimate / intervalSe, df) : Number(estimate === 0);
  return { estimate, se, interval: [estimate - margin, estimate + margin], pValue, intervalSe, df };
}
