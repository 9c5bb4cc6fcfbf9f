// The practice that remains, as the time to absorption of a Markov chain on a grid of P(known).

import { logit, sigmoid } from "../../../numeric/distributions/logit.ts";
import { clamp, dot } from "../../../numeric/summary.ts";
import { type Rates, takeStep } from "../trace.ts";

/** Some of the students who still fall short. */
export interface Future {
  readonly share: number;
  readonly logOdds: number;
}

const NODES = 64;
const LOWEST_LOG_ODDS = -12;
/** Of the chance to finish at each answer, so that a chain which never ends still has a solution. */
const LEAK = 1e-9;

/** Nodes evenly spaced in log-odds, from the least that an answer can leave up to the goal. */
function createGrid({ learn, forget }: Rates, goal: number) {
  const lowest = clamp(logit(Math.min(learn, 1 - forget)), Math.min(LOWEST_LOG_ODDS, goal - 1), goal - 1);
  const spacing = (goal - lowest) / (NODES - 1);
  const known = new Float64Array(NODES).map((_, node) => sigmoid(lowest + node * spacing));
  /** Splits a weight between two nodes so as to keep its mean P(known), which is what learning moves. */
  function spread(target: Float64Array, offset: number, logOdds: number, weight: number): void {
    const below = clamp(Math.floor((logOdds - lowest) / spacing), 0, NODES - 2);
    const upper = clamp((sigmoid(logOdds) - known[below]) / (known[below + 1] - known[below]), 0, 1);
    target[offset + below] += weight * (1 - upper);
    target[offset + below + 1] += weight * upper;
  }
  return { lowest, spacing, spread };
}

/** The LU factors of I - P. It is diagonally dominant, so it needs no pivots, and its zeros are skipped. */
function factorChain(rates: Rates, goal: number, { lowest, spacing, spread }: ReturnType<typeof createGrid>) {
  const matrix = new Float64Array(NODES * NODES);
  for (let node = 0; node < NODES; node++) {
    matrix[node * (NODES + 1)] = 1 + LEAK;
    for (const isRight of [true, false]) {
      const { likelihood, logOdds } = takeStep(lowest + node * spacing, isRight, rates);
      // A node stands for its neighborhood, of which a right answer may take only a part to the goal.
      const short = isRight ? clamp(0.5 + (goal - logOdds) / spacing, 0, 1) : 1;
      if (likelihood > 0) spread(matrix, node * NODES, logOdds, -likelihood * short);
    }
  }
  for (let pivot = 0; pivot < NODES; pivot++) {
    const from = pivot * NODES;
    let end = NODES;
    while (matrix[from + end - 1] === 0) end--;
    for (let to = from + NODES; to < matrix.length; to += NODES) {
      if (matrix[to + pivot] === 0) continue;
      const multiple = matrix[to + pivot] / matrix[from + pivot];
      matrix[to + pivot] = multiple;
      for (let j = pivot + 1; j < end; j++) matrix[to + j] -= multiple * matrix[from + j];
    }
  }
  return matrix;
}

function solveInPlace(factors: Float64Array, values: Float64Array): Float64Array {
  for (let i = 0; i < NODES; i++) {
    let value = values[i];
    for (let j = 0; j < i; j++) value -= factors[i * NODES + j] * values[j];
    values[i] = value;
  }
  for (let i = NODES - 1; i >= 0; i--) {
    let value = values[i];
    for (let j = i + 1; j < NODES; j++) value -= factors[i * NODES + j] * values[j];
    values[i] = value / factors[i * (NODES + 1)];
  }
  return values;
}

/** The answers that the futures are expected to need, in all, and the share still short after `horizon` more. */
export function solveRemainder(futures: readonly Future[], rates: Rates, goal: number, horizon: number) {
  const grid = createGrid(rates, goal);
  const shares = new Float64Array(NODES);
  for (const { share, logOdds } of futures) grid.spread(shares, 0, logOdds, share);
  const factors = factorChain(rates, goal, grid);
  const times = new Float64Array(NODES).fill(1);
  // Each further solve weighs the slowest students more, so the last two give the geometric tail that they make.
  const [expected, second, third] = [1, 2, 3].map(() => dot(shares, solveInPlace(factors, times)));
  const slowest = Math.max(1, third / second);
  return { expected, leftBehind: (second / slowest ** 2) * (1 - 1 / slowest) ** horizon };
}
