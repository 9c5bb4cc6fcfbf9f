// The option `seed`, apart from the generator, so that a method which needs none does not bundle it.

import { optional, satisfying } from "./schema.ts";

/** Any finite number or text. `7` and `"7"` are the same seed. */
export type Seed = number | string;

export interface SeedOptions {
  /** Default 0. */
  readonly seed?: Seed;
}

export const aSeed = () =>
  satisfying<Seed>("a finite number or text", (seed) => typeof seed === "string" || Number.isFinite(seed));
export const seedField = () => ({ seed: optional(aSeed(), 0) });
