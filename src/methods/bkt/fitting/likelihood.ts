// Without forgetting, a hidden path is just the moment of learning. Its probability depends on four statistics:
//   start: 1 if known from the start         learned: 1 if learned between two of the answers
//   lucky: right answers while unknown       missed: wrong answers while unknown
// Their posterior means give the gradient and their covariances the exact Hessian (Louis 1982),
// all from one forward pass.

import { GUESS, LEARN, PRIOR, SLIP } from "../options.ts";
import type { Sequences, Tally } from "./sequences.ts";

/** Shrinkage toward `center` with the weight of `strength` observations: a Beta prior whose mode is the center. */
export interface Shrinkage {
  readonly center: ArrayLike<number>;
  readonly strength: number;
}

/** One skill's likelihood to maximize. Equal bounds fix a parameter. */
export interface Problem {
  readonly sequences: Sequences;
  readonly tally: Tally;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  readonly shrinkage: Shrinkage;
  /** Whether learn + forget must stay at most 1, so that a right answer never lowers mastery. */
  readonly keepsOrder: boolean;
}

/** The best point that a search found. */
export interface LocalMaximum {
  readonly point: Float64Array;
  /** The log-likelihood plus the log-prior. */
  readonly value: number;
  readonly logLikelihood: number;
  /** The negated Hessian of `value`, square in the length of `point`. */
  readonly information: Float64Array;
  readonly converged: boolean;
}

/** The log-prior for parameter `index` at `rate`, up to a constant. */
export function logPrior({ center, strength }: Shrinkage, index: number, rate: number): number {
  if (strength === 0) return 0;
  return strength * (center[index] * Math.log(rate) + (1 - center[index]) * Math.log(1 - rate));
}

export const NO_SHRINKAGE: Shrinkage = { center: [0, 0, 0, 0, 0], strength: 0 };

/** Prior, learn, guess and slip; also the number of path statistics. */
export const SIZE = 4;
const TOO_LARGE = 1e150;
/** A weight this small adds nothing, but may yet recover: it borrows factors of `LOAN`, and repays them as it rises. */
export const TOO_SMALL = 1e-250;
export const LOAN = 1e100;
export const REPAYABLE = 1e-130;

/** The likelihood and its derivatives at one point. */
export interface Evaluation {
  readonly point: Float64Array;
  value: number;
  logLikelihood: number;
  readonly gradient: Float64Array;
  readonly information: Float64Array;
  /** The expected number of chances that each parameter had to act. */
  readonly trials: Float64Array;
  /** Of the path statistics, summed over students. */
  readonly means: Float64Array;
  readonly covariance: Float64Array;
  /** Row i: the complete-data score of parameter i per unit of each statistic. */
  readonly loadings: Float64Array;
  readonly events: Float64Array;
}

export function createEvaluation(): Evaluation {
  const vector = () => new Float64Array(SIZE);
  const matrix = () => new Float64Array(SIZE * SIZE);
  return {
    point: vector(),
    value: Number.NaN,
    logLikelihood: Number.NaN,
    gradient: vector(),
    information: matrix(),
    trials: vector(),
    means: vector(),
    covariance: matrix(),
    loadings: matrix(),
    events: vector(),
  };
}

/**
 * Fills `means` and the lower triangle of `covariance`. Path weights are relative to the answers' probability
 * had the skill been known throughout, so the return value is the log-likelihood less that of such a path.
 */
function sumOverPaths(
  { answers, starts, counts }: Sequences,
  { point, means, covariance }: Evaluation,
): number {
  const learn = point[LEARN];
  const onRight = ((1 - learn) * point[GUESS]) / (1 - point[SLIP]);
  const onWrong = ((1 - learn) * (1 - point[GUESS])) / point[SLIP];
  const unknownAtStart = (1 - point[PRIOR]) / (1 - learn);
  means.fill(0);
  covariance.fill(0);
  let logTotal = 0;
  let product = 1;
  for (let sequence = 0; sequence < counts.length; sequence++) {
    const count = counts[sequence];
    const last = starts[sequence + 1] - 1;
    let knownAtStart = point[PRIOR];
    let weight = unknownAtStart;
    let loans = 0;
    let lucky = 0;
    let missed = 0;
    let sum = 0;
    let sumLucky = 0;
    let sumMissed = 0;
    let sumLucky2 = 0;
    let sumBoth = 0;
    let sumMissed2 = 0;
    for (let at = starts[sequence]; ; at++) {
      // Arithmetic in place of a branch, which the processor could not predict.
      const right = answers[at];
      weight *= right * onRight + (1 - right) * onWrong;
      lucky += right;
      missed += 1 - right;
      if (at === last) break;
      const byLucky = weight * lucky;
      const byMissed = weight * missed;
      sum += weight;
      sumLucky += byLucky;
      sumMissed += byMissed;
      sumLucky2 += byLucky * lucky;
      sumBoth += byLucky * missed;
      sumMissed2 += byMissed * missed;
      if (weight < TOO_SMALL) {
        weight *= LOAN;
        loans++;
      } else if (loans > 0 && weight > REPAYABLE) {
        weight /= LOAN;
        loans--;
      } else if (weight > TOO_LARGE) {
        logTotal += count * Math.log(weight);
        knownAtStart /= weight;
        sum /= weight;
        sumLucky /= weight;
        sumMissed /= weight;
        sumLucky2 /= weight;
        sumBoth /= weight;
        sumMissed2 /= weight;
        weight = 1;
      }
    }
    const total = knownAtStart + learn * sum + weight;
    // Sequences that only one student gave share a logarithm.
    if (count === 1 && product < 1e100 && product > 1e-100) product *= total;
    else {
      logTotal += count === 1 ? Math.log(product) : count * Math.log(total);
      if (count === 1) product = total;
    }
    const inverse = 1 / total;
    const share = learn * inverse;
    const never = weight * inverse;
    const start = knownAtStart * inverse;
    const learned = share * sum;
    const meanLucky = share * sumLucky + never * lucky;
    const meanMissed = share * sumMissed + never * missed;
    means[0] += count * start;
    means[1] += count * learned;
    means[2] += count * meanLucky;
    means[3] += count * meanMissed;
    covariance[0] += count * start * (1 - start);
    covariance[4] -= count * start * learned;
    covariance[5] += count * learned * (1 - learned);
    covariance[8] -= count * start * meanLucky;
    covariance[9] += count * (share * sumLucky - learned * meanLucky);
    covariance[10] += count * (share * sumLucky2 + never * lucky * lucky - meanLucky * meanLucky);
    covariance[12] -= count * start * meanMissed;
    covariance[13] += count * (share * sumMissed - learned * meanMissed);
    covariance[14] += count * (share * sumBoth + never * lucky * missed - meanLucky * meanMissed);
    covariance[15] += count * (share * sumMissed2 + never * missed * missed - meanMissed * meanMissed);
  }
  return logTotal + Math.log(product);
}

/** How often each parameter's event happened and could have, and how that moves with the path statistics. */
function countEvents({ tally }: Problem, { point, means, events, trials, loadings }: Evaluation): void {
  const unknownAnswers = means[2] + means[3];
  events[PRIOR] = means[0];
  trials[PRIOR] = tally.students;
  events[LEARN] = means[1];
  trials[LEARN] = means[1] + unknownAnswers - (tally.students - means[0]);
  events[GUESS] = means[2];
  trials[GUESS] = unknownAnswers;
  events[SLIP] = tally.answers - tally.rightAnswers - means[3];
  trials[SLIP] = tally.answers - unknownAnswers;
  loadings[0] = 1 / (point[PRIOR] * (1 - point[PRIOR]));
  loadings[4] = -1 / (1 - point[LEARN]);
  loadings[5] = 1 / point[LEARN];
  loadings[6] = loadings[4];
  loadings[7] = loadings[4];
  loadings[10] = 1 / point[GUESS];
  loadings[11] = -1 / (1 - point[GUESS]);
  loadings[14] = 1 / (1 - point[SLIP]);
  loadings[15] = -1 / point[SLIP];
}

/** The information that not seeing the paths takes away, negated: -loadings x covariance x loadingsᵀ. */
function subtractMissingInformation({ loadings, covariance, information }: Evaluation): void {
  information.fill(0);
  for (let i = 0; i < SIZE; i++) {
    for (let a = 0; a < SIZE; a++) {
      let shared = 0;
      for (let b = 0; b < SIZE; b++) {
        shared += loadings[i * SIZE + b] * covariance[a > b ? a * SIZE + b : b * SIZE + a];
      }
      for (let j = 0; j < SIZE; j++) information[i * SIZE + j] -= shared * loadings[j * SIZE + a];
    }
  }
}

/** Evaluates the likelihood without forgetting, and its first two derivatives, at `evaluation.point`. */
export function evaluateLikelihood(problem: Problem, evaluation: Evaluation): void {
  const { tally, shrinkage } = problem;
  const { point, events, trials, gradient, information } = evaluation;
  const ifKnown =
    tally.rightAnswers * Math.log(1 - point[SLIP]) +
    (tally.answers - tally.rightAnswers) * Math.log(point[SLIP]);
  evaluation.logLikelihood = ifKnown + sumOverPaths(problem.sequences, evaluation);
  evaluation.value = evaluation.logLikelihood;
  countEvents(problem, evaluation);
  subtractMissingInformation(evaluation);
  for (let i = 0; i < SIZE; i++) {
    const rate = point[i];
    const yes = events[i] + shrinkage.strength * shrinkage.center[i];
    const no = trials[i] + shrinkage.strength - yes;
    evaluation.value += logPrior(shrinkage, i, rate);
    gradient[i] = yes / rate - no / (1 - rate);
    information[i * SIZE + i] += yes / (rate * rate) + no / ((1 - rate) * (1 - rate));
  }
}
