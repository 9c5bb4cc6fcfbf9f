// The power of a t test, and the size at which a trial reaches it.

import { tQuantile } from "../../../numeric/distributions/jstat.ts";
import { noncentralTTail } from "../../../numeric/distributions/noncentral-t.ts";

/** The standard error of a trial's estimate, and the degrees of freedom of its test. */
export interface Precision {
  readonly se: number;
  readonly df: number;
}

/** No trial is larger, and whole numbers are still exact. */
const MOST_UNITS = 1e12;

/**
 * The chance that the estimate is significant and has the sign of `effect`.
 * @param tail - The test's level on that side.
 * @param doubt - The standard error of `effect` itself. The result is then the mean power, or assurance
 * (O'Hagan, Stevens and Campbell 2005).
 */
export function chanceToDetect(effect: number, { se, df }: Precision, tail: number, doubt = 0): number {
  const spread = Math.hypot(se, doubt);
  return noncentralTTail((tQuantile(1 - tail, df) * se) / spread, df, effect / spread);
}

/** The least whole number, from `fewest` on, that is enough. Null if none is. */
export function leastUnits(fewest: number, isEnough: (units: number) => boolean): number | null {
  let [tooFew, enough] = [fewest - 1, fewest];
  for (; !isEnough(enough); enough *= 2) {
    if (enough > MOST_UNITS) return null;
    tooFew = enough;
  }
  while (enough - tooFew > 1) {
    const middle = Math.floor((tooFew + enough) / 2);
    if (isEnough(middle)) enough = middle;
    else tooFew = middle;
  }
  return enough;
}
