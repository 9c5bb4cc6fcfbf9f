import { normalCdf } from "./tails.ts";

// Ten-point Gauss-Legendre quadrature: the positive nodes and their weights.
const NODES = [
  0.1488743389816312, 0.4333953941292472, 0.6794095682990244, 0.8650633666889845, 0.9739065285171717,
];
const WEIGHTS = [
  0.2955242247147529, 0.2692667193099963, 0.219086362515982, 0.1494513491505806, 0.0666713443086881,
];

/** The density of two standard normals with correlation `rho`; zero at an infinite point. */
export function bivariateNormalDensity(x: number, y: number, rho: number): number {
  if (!Number.isFinite(x) || !Number.isFinite(y)) return 0;
  const rest = 1 - rho * rho;
  return Math.exp(-(x * x - 2 * rho * x * y + y * y) / (2 * rest)) / (2 * Math.PI * Math.sqrt(rest));
}

/**
 * P(X <= x, Y <= y) - P(X <= x) P(Y <= y), for |rho| < 1: Sheppard's integral of the density over the angle
 * asin(rho). Panels halve toward the right angle, where the integrand turns sharply.
 */
export function bivariateNormalExcess(x: number, y: number, rho: number): number {
  if (!Number.isFinite(x) || !Number.isFinite(y)) return 0;
  const sign = Math.sign(rho);
  const last = Math.asin(Math.abs(rho));
  let total = 0;
  for (let from = 0; from < last; ) {
    const to = Math.min(last, from + Math.max(1e-9, (Math.PI / 2 - from) / 2));
    const half = (to - from) / 2;
    for (let k = 0; k < 2 * NODES.length; k++) {
      const sine = sign * Math.sin(from + half * (1 + (k % 2 ? 1 : -1) * NODES[k >> 1]));
      total +=
        half * WEIGHTS[k >> 1] * Math.exp(-(x * x - 2 * sine * x * y + y * y) / (2 * (1 - sine * sine)));
    }
    from = to;
  }
  return (sign * total) / (2 * Math.PI);
}

/** P(lower < Z <= upper), taken from the nearer tail so that a far interval keeps its digits. */
export function normalInterval(lower: number, upper: number): number {
  if (lower > 0) return normalInterval(-upper, -lower);
  return (upper === Infinity ? 1 : normalCdf(upper)) - (lower === -Infinity ? 0 : normalCdf(lower));
}
