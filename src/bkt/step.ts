import { logit, sigmoid } from "../numeric/logit.ts";

/** Log-odds that stand for certainty, because JSON has no Infinity. */
const CERTAIN = 1e9;
/** Beyond these log-odds the rarer state is too rare to compute with, and is carried along as a logarithm. */
const REMOTE = 300;

/** One answer's passage through the model (Corbett and Anderson 1995). */
export interface Step {
  readonly knownBefore: number;
  readonly pCorrect: number;
  /** The probability of the answer that was given. If it is 0, the fields below mean nothing. */
  readonly likelihood: number;
  readonly knownGivenAnswer: number;
  readonly knownAfter: number;
  /** The log-odds of `knownAfter`, which stay exact where that rounds to 0 or 1. */
  readonly logOdds: number;
}

/** The probabilities that apply to one answer. */
export interface Rates {
  readonly learn: number;
  readonly guess: number;
  readonly slip: number;
  readonly forget: number;
}

const within = (value: number, limit: number) => Math.min(Math.max(value, -limit), limit);

export function toLogOdds(known: number): number {
  return within(logit(known), CERTAIN);
}

/**
 * Predicts, conditions on the answer, then applies learning and forgetting.
 * @param evidence - The likelihood ratio for "known" of anything else that was seen with the answer.
 */
export function takeStep(logOdds: number, isRight: boolean, rates: Rates, evidence = 1): Step {
  const { learn, guess, slip, forget } = rates;
  const near = Math.abs(logOdds) < CERTAIN ? within(logOdds, REMOTE) : logOdds;
  const known = sigmoid(near);
  const unknown = sigmoid(-near);
  const ifKnown = known * (isRight ? 1 - slip : slip);
  const ifUnknown = unknown * (isRight ? guess : 1 - guess);
  const weighted = ifKnown * evidence;
  const knownNext = weighted * (1 - forget) + ifUnknown * learn;
  const unknownNext = weighted * forget + ifUnknown * (1 - learn);
  // The excess lasts only while nothing flows back into the rarer state.
  const excess = (logOdds > 0 ? forget : learn) === 0 ? logOdds - near : 0;
  const next = within(Math.log(knownNext / unknownNext) + excess, CERTAIN);
  return {
    knownBefore: known,
    pCorrect: known * (1 - slip) + unknown * guess,
    likelihood: ifKnown + ifUnknown,
    knownGivenAnswer: weighted / (weighted + ifUnknown),
    knownAfter: sigmoid(next),
    logOdds: next,
  };
}
