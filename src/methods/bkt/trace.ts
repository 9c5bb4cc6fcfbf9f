import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { quote } from "../../core/wording.ts";
import { logit, sigmoid } from "../../numeric/distributions/logit.ts";
import { clamp } from "../../numeric/summary.ts";
import type { BktParams } from "./types.ts";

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

const within = (value: number, limit: number) => clamp(value, -limit, limit);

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

/** Parameters for `traceBkt`. Each but `prior` may be an array with one value per answer, as for per-item rates. */
export type BktTraceParams = Pick<BktParams, "prior"> & {
  readonly [Name in keyof Omit<BktParams, "prior">]: number | readonly number[];
};

/** Each array has one probability per answer. */
export interface BktTrace {
  readonly kind: "bktTrace";
  /** P(known) before the answer. */
  readonly knownBefore: number[];
  /** P(right), from the earlier answers only. */
  readonly pCorrect: number[];
  /** P(known) at the time of the answer, once it has been seen. */
  readonly knownGivenAnswer: number[];
  /** P(known) after the chance to learn or forget: the next answer's `knownBefore`. */
  readonly knownAfter: number[];
  readonly logLikelihood: number;
  readonly notes: readonly Note[];
}

// A schema would double this function's bundle.
function refuse(problem: string, value: unknown): never {
  throw new CausalError("invalid-option", `${problem}, got ${quote(value)}.`);
}

function checkProbability(name: string, value: unknown): number {
  if (typeof value === "number" && value >= 0 && value <= 1) return value;
  return refuse(`${name} must be a probability from 0 to 1`, value);
}

/** A parameter as a function of the answer's position. */
function readRate(name: string, value: unknown, count: number): (position: number) => number {
  if (!Array.isArray(value)) {
    const rate = checkProbability(name, value);
    return () => rate;
  }
  if (value.length !== count) refuse(`${name} needs one value for each of ${count} answers`, value.length);
  return (position) => checkProbability(name, value[position]);
}

function isRight(answer: unknown, position: number): boolean {
  if (answer === 1 || answer === true) return true;
  if (answer === 0 || answer === false) return false;
  throw new CausalError(
    "invalid-value",
    `Answer ${position + 1} is ${quote(answer)}. Use 0, 1, false or true.`,
  );
}

/**
 * Traces one student's knowledge of one skill. Any probabilities are accepted, degenerate ones too,
 * and so is an entry of a fitted model's `skills`.
 *
 * @throws CausalError `zero-likelihood` if the parameters rule out one of the answers.
 * @example
 * ```ts
 * traceBkt({ prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 }, [1]).knownAfter; // [0.6927]
 * ```
 */
export function traceBkt(params: BktTraceParams, answers: ArrayLike<number | boolean>): BktTrace {
  let logOdds = toLogOdds(checkProbability("prior", params?.prior));
  if (!Number.isInteger(answers?.length)) refuse("answers must be an array", answers);
  const names = ["learn", "guess", "slip", "forget"] as const;
  const stray = Object.keys(params).find((key) => key !== "prior" && !names.some((name) => name === key));
  if (stray !== undefined && !("skill" in params)) {
    throw new CausalError(
      "unknown-option",
      `There is no parameter ${quote(stray)}. Use prior, ${names.join(", ")}.`,
    );
  }
  const [learn, guess, slip, forget] = names.map((name) =>
    readRate(name, name === "forget" ? (params.forget ?? 0) : params[name], answers.length),
  );
  const steps = Array.from(answers, (answer, at) => {
    const rates = { learn: learn(at), guess: guess(at), slip: slip(at), forget: forget(at) };
    const step = takeStep(logOdds, isRight(answer, at), rates);
    if (step.likelihood === 0) {
      throw new CausalError(
        "zero-likelihood",
        `Answer ${at + 1} is impossible under these parameters. Keep guess and slip off 0 and 1.`,
      );
    }
    logOdds = step.logOdds;
    return step;
  });
  return {
    kind: "bktTrace",
    knownBefore: steps.map((_, at) => (at === 0 ? params.prior : steps[at - 1].knownAfter)),
    pCorrect: steps.map((step) => step.pCorrect),
    knownGivenAnswer: steps.map((step) => step.knownGivenAnswer),
    knownAfter: steps.map((step) => step.knownAfter),
    logLikelihood: steps.reduce((sum, step) => sum + Math.log(step.likelihood), 0),
    notes: [],
  };
}
