import type { Random } from "../../core/random.ts";

/** `"exponential"` is skewed, `"laplace"` has heavy tails and `"uniform"` light ones. */
export type RandomNoise = "gaussian" | "uniform" | "laplace" | "exponential";

export const NOISES: readonly RandomNoise[] = ["gaussian", "uniform", "laplace", "exponential"];

const exponential = (random: Random) => -Math.log(1 - random.uniform());

const DRAWS: Readonly<Record<RandomNoise, (random: Random) => number>> = {
  gaussian: (random) => random.normal(),
  uniform: (random) => Math.sqrt(12) * (random.uniform() - 0.5),
  laplace: (random) => (exponential(random) - exponential(random)) / Math.SQRT2,
  exponential: (random) => exponential(random) - 1,
};

/** Noise with mean 0 and variance 1. */
export function drawNoise(noise: RandomNoise, rows: number, random: Random): Float64Array {
  const draw = DRAWS[noise];
  return new Float64Array(rows).map(() => draw(random));
}

/** Counts the arrivals of a unit-rate process within `rate`. */
export function drawPoisson(rate: number, random: Random): number {
  let count = 0;
  for (let time = exponential(random); time < rate; time += exponential(random)) count++;
  return count;
}
