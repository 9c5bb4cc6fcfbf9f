/// <reference path="./seedrandom.d.ts" />
import alea from "seedrandom/lib/alea.js";
import { checkValue } from "./schema.ts";
import { aSeed, type Seed } from "./seed.ts";

export { type Seed, type SeedOptions, seedField } from "./seed.ts";

export interface Random {
  /** Uniform on [0, 1). */
  uniform(): number;
  normal(): number;
  /** Uniform on 0, 1, ..., count - 1. */
  below(count: number): number;
  /** Shuffles in place, and returns its argument. */
  shuffle<T extends { length: number; [index: number]: unknown }>(items: T): T;
}

/**
 * A seeded generator. Each `stream` of a seed is independent of the others, so a replicate or a skill that
 * has its own stream gives the same draws whichever worker runs it, in whatever order.
 */
export function createRandom(seed: Seed = 0, ...stream: readonly (string | number)[]): Random {
  if (typeof seed !== "string" && !Number.isFinite(seed)) checkValue("seed", seed, aSeed());
  const uniform = alea(JSON.stringify([String(seed), ...stream]));
  const below = (count: number) => Math.floor(uniform() * count);
  let spare = Number.NaN;
  return {
    uniform,
    below,
    // Marsaglia's polar method, which yields two draws at a time.
    normal() {
      if (!Number.isNaN(spare)) {
        const draw = spare;
        spare = Number.NaN;
        return draw;
      }
      for (;;) {
        const u = 2 * uniform() - 1;
        const v = 2 * uniform() - 1;
        const radius = u * u + v * v;
        if (radius >= 1 || radius === 0) continue;
        const scale = Math.sqrt((-2 * Math.log(radius)) / radius);
        spare = v * scale;
        return u * scale;
      }
    },
    shuffle(items) {
      for (let i = items.length - 1; i > 0; i--) {
        const j = below(i + 1);
        const item = items[i];
        items[i] = items[j];
        items[j] = item;
      }
      return items;
    },
  };
}
