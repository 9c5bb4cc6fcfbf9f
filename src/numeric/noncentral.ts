import { chiSquareTail, logGamma } from "./tails.ts";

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
  let low = 0;
  let high = statistic + 10 * Math.sqrt(statistic) + 50;
  let guess = Math.max(1, statistic - df);
  for (let step = 0; step < 200; step++) {
    const here = noncentralChiSquareTail(statistic, df, guess);
    if (Math.abs(here - tail) < 1e-11 || high - low < 1e-11 * high) break;
    if (here < tail) low = guess;
    else high = guess;
    // Newton's step, with bisection wherever it would leave the bracket.
    const next = guess - (2 * (here - tail)) / (noncentralChiSquareTail(statistic, df + 2, guess) - here);
    guess = next > low && next < high ? next : (low + high) / 2;
  }
  return guess;
}
