import { fTail } from "./jstat.ts";
import { logGamma, normalCdf } from "./tails.ts";

/** From here on, the normal limit is nearer than the incomplete beta gets. */
const NORMAL_DF = 1e6;
const LARGEST_SHIFT = 1e4;

/**
 * P(T > t) for t > 0, where T is Student's t with noncentrality `shift`: a Poisson mixture of F tails.
 * @see Lenth (1989), "Algorithm AS 243", Applied Statistics 38, 185-189.
 */
export function noncentralTTail(t: number, df: number, shift: number): number {
  if (df > NORMAL_DF) return normalCdf(shift - t);
  const size = Math.min(Math.abs(shift), LARGEST_SHIFT);
  // The alternating sum would leave only its rounding error.
  if (shift < -7) return 0;
  const rate = Math.max(size ** 2 / 2, Number.MIN_VALUE);
  // Far from zero the weights change slowly, so a sample of the terms will do.
  const stride = 1 + Math.floor(size / 16);
  const reach = 12 * size + 20;
  let total = 0;
  for (let k = Math.max(0, Math.floor(2 * rate - reach)); k < 2 * rate + reach; k += stride) {
    const weight = Math.exp((k / 2) * Math.log(rate) - rate - logGamma(k / 2 + 1));
    total += (shift < 0 && k % 2 === 1 ? -weight : weight) * fTail((t * t) / (k + 1), k + 1, df);
  }
  return Math.min(1, Math.max(0, (stride * total) / 2));
}
