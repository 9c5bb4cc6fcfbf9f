// What the time since a student's last answer on a skill does to knowledge, and to the next answer.

import { sigmoid } from "../../numeric/distributions/logit.ts";
import { type Rates, toLogOdds } from "./trace.ts";
import type { BktDecay } from "./types.ts";

/** Forgetting goes by the logarithm of time (Wixted and Ebbesen 1991). NaN if the gap is unknown. */
export function lapseOf(
  { grace, scale, longest }: Pick<BktDecay, "grace" | "scale" | "longest">,
  gap: number,
): number {
  return Math.log1p(Math.max(0, Math.min(gap, longest) - grace) / scale);
}

/** What a gap does. */
export interface Fading {
  /** The share of P(known) that is left. */
  readonly kept: number;
  /** Added to the log-odds of a right answer, in both states. */
  readonly shift: number;
}

/** A gap of unknown length counts as the usual one, which the skills' own rates describe. */
export const NO_FADING: Fading = { kept: 1, shift: 0 };

export function fadingAt({ forgetting, warmth, rust }: BktDecay, lapse: number): Fading {
  return Number.isNaN(lapse)
    ? NO_FADING
    : { kept: Math.exp(-forgetting * lapse), shift: warmth - rust * lapse };
}

export function fadeLogOdds(logOdds: number, { kept }: Fading): number {
  return kept === 1 ? logOdds : toLogOdds(sigmoid(logOdds) * kept);
}

/** A probability whose odds have been multiplied by `factor`. */
export function scaleOdds(chance: number, factor: number): number {
  return (chance * factor) / (chance * factor + (1 - chance));
}

/** Both states move alike, so a right answer remains evidence of knowing. */
export function fadeRates(rates: Rates, { shift }: Fading): Rates {
  if (shift === 0) return rates;
  // However long the gap, the factor and its inverse stay finite.
  const factor = Math.exp(Math.max(shift, -30));
  const { learn, guess, slip, forget } = rates;
  return { learn, guess: scaleOdds(guess, factor), slip: scaleOdds(slip, 1 / factor), forget };
}
