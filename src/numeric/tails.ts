// Normal and chi-square tails from the incomplete gamma function, accurate where 1 - cdf would round to zero.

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
    const miss = (normalCdf(z) - p) / normalDensity(z);
    z -= miss / (1 + (z * miss) / 2);
  }
  return z;
}

/** The normal quantile that gives a 95% interval. */
export const Z_95 = 1.959963984540054;

/** The statistic whose upper tail is `alpha`: Newton's method on the log tail, from Wilson and Hilferty's cube. */
export function chiSquareCritical(alpha: number, df: number): number {
  if (df === 1) return normalQuantile(alpha / 2) ** 2;
  const a = df / 2;
  const spread = 1 / (9 * a);
  let x = a * Math.max(0.05, 1 - spread - normalQuantile(alpha) * Math.sqrt(spread)) ** 3;
  for (let iteration = 0; iteration < 200; iteration++) {
    const logTail = logUpperGamma(a, x);
    const hazard = Math.exp((a - 1) * Math.log(x) - x - logGamma(a) - logTail);
    const step = Math.max(-0.9 * x, Math.min(9 * x, (logTail - Math.log(alpha)) / hazard));
    x += step;
    if (Math.abs(step) <= 1e-12 * x) break;
  }
  return 2 * x;
}
