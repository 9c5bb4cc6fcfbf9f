import type { Sequences, Tally } from "./sequences.ts";

/** The order of the parameters in every vector. */
export const PARAM_NAMES = ["prior", "learn", "guess", "slip", "forget"] as const;
export const PRIOR = 0;
export const LEARN = 1;
export const GUESS = 2;
export const SLIP = 3;
export const FORGET = 4;

/** Estimates keep this far from 0 and from their upper bound, so that no answer is ever impossible. */
export const MARGIN = 1e-6;

/** A pull toward `center` with the weight of `strength` observations: a Beta prior whose mode is the center. */
export interface Pull {
  readonly center: ArrayLike<number>;
  readonly strength: number;
}

/** One skill's likelihood to maximize. Equal bounds fix a parameter. */
export interface Problem {
  readonly sequences: Sequences;
  readonly tally: Tally;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  readonly pull: Pull;
  /** Whether learn + forget must stay at most 1, so that a right answer never lowers mastery. */
  readonly keepsOrder: boolean;
}

/** The best point that a search found. */
export interface Peak {
  readonly point: Float64Array;
  /** The log-likelihood plus the pull's log-density. */
  readonly value: number;
  readonly logLikelihood: number;
  /** The negated Hessian of `value`, square in the length of `point`. */
  readonly information: Float64Array;
  readonly converged: boolean;
}

/** The pull's log-density for parameter `index` at `rate`, up to a constant. */
export function pullAt({ center, strength }: Pull, index: number, rate: number): number {
  if (strength === 0) return 0;
  return strength * (center[index] * Math.log(rate) + (1 - center[index]) * Math.log(1 - rate));
}
