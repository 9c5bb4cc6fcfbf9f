import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { quote } from "../core/wording.ts";
import { takeStep, toLogOdds } from "./step.ts";
import type { BktParams } from "./types.ts";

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

// The checks of core/options.ts would double this function's bundle.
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
 * traceBkt({ prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 }, [1]).knownAfter; // [0.6927]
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
