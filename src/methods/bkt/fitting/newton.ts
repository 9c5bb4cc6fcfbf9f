// Maximizes one skill's likelihood without forgetting, from several starts. Kept apart from `maximize` for speed.

import type { Seed } from "../../../core/seed.ts";
import { choleskyInPlace, choleskySolve } from "../../../numeric/linalg/cholesky.ts";
import { GUESS, SLIP } from "../options.ts";
import {
  createEvaluation,
  type Evaluation,
  evaluateLikelihood,
  type LocalMaximum,
  type Problem,
  SIZE,
} from "./likelihood.ts";

const MAX_STEPS = 200;
/** A search ends when a full step promises less log-likelihood than this. */
const TOLERANCE = 1e-6;
const FIRST_DAMPING = 0.1;
const LEAST_DAMPING = 1e-7;
const LONGEST_MOVE = 0.3;
/** The likelihood can fall away steeply near 0 and 1, so a step covers at most 7/8 of the way until this close. */
const NEAR_EDGE = 2e-3;
/** A search that heads for a place this close to a higher, known maximum would end there. */
const SAME_POINT = 0.02;

/** Buffers for any number of searches. */
export function createWorkspace() {
  const vector = () => new Float64Array(SIZE);
  return {
    here: createEvaluation(),
    next: createEvaluation(),
    system: new Float64Array(SIZE * SIZE),
    direction: vector(),
    dampingTerms: vector(),
    isFree: new Uint8Array(SIZE),
  };
}

export type Workspace = ReturnType<typeof createWorkspace>;

/** Solves the damped Newton system from `next.point` over the free parameters. False if it has no maximum. */
function findDirection({ here, next, system, direction, dampingTerms, isFree }: Workspace): boolean {
  for (let i = 0; i < SIZE; i++) {
    let slope = here.gradient[i];
    for (let j = 0; j < SIZE; j++) {
      const curvature = here.information[i * SIZE + j] + (i === j ? dampingTerms[i] : 0);
      slope -= curvature * (next.point[j] - here.point[j]);
      system[i * SIZE + j] = isFree[i] && isFree[j] ? curvature : Number(i === j);
    }
    direction[i] = isFree[i] ? slope : 0;
  }
  if (!choleskyInPlace(system, SIZE)) return false;
  choleskySolve(system, SIZE, direction);
  return true;
}

/** The farthest that parameter `i` may go in one step. */
function farthest({ lower, upper }: Problem, i: number, from: number, isRising: boolean): number {
  const room = isRising ? 1 - from : from;
  const move = Math.min(LONGEST_MOVE, room < NEAR_EDGE ? room : 0.875 * room);
  return isRising ? Math.min(from + move, upper[i]) : Math.max(from - move, lower[i]);
}

/** Puts the damped Newton step's end in `next.point`. A parameter that meets its limit stays there while the rest go on. */
function proposeStep(problem: Problem, workspace: Workspace, damping: number): boolean {
  const { here, next, direction, dampingTerms, isFree } = workspace;
  for (let i = 0; i < SIZE; i++) {
    const rate = here.point[i];
    next.point[i] = rate;
    isFree[i] = (here.gradient[i] > 0 ? rate < problem.upper[i] : rate > problem.lower[i]) ? 1 : 0;
    // Heavy damping gives the step of expectation maximization, except that it can leave an edge.
    dampingTerms[i] =
      (damping * (here.trials[i] + problem.shrinkage.strength + 0.1)) / (rate * (1 - rate) + 0.01);
  }
  for (let blocked = 0; blocked >= 0; ) {
    if (!findDirection(workspace)) return false;
    let share = 1;
    let stop = 0;
    blocked = -1;
    for (let i = 0; i < SIZE; i++) {
      if (direction[i] === 0) continue;
      const limit = farthest(problem, i, here.point[i], direction[i] > 0);
      const reach = (limit - next.point[i]) / direction[i];
      if (reach >= share) continue;
      share = reach;
      stop = limit;
      blocked = i;
    }
    for (let i = 0; i < SIZE; i++) next.point[i] += share * direction[i];
    if (blocked < 0) break;
    next.point[blocked] = stop;
    isFree[blocked] = 0;
  }
  return true;
}

/** What the quadratic model expects from moving to `target`. */
function expectedGain({ point, gradient, information }: Evaluation, target: Float64Array): number {
  let gain = 0;
  for (let i = 0; i < SIZE; i++) {
    let slope = gradient[i];
    for (let j = 0; j < SIZE; j++) slope -= 0.5 * information[i * SIZE + j] * (target[j] - point[j]);
    gain += slope * (target[i] - point[i]);
  }
  return gain;
}

function findNearMaximum(
  maxima: readonly LocalMaximum[],
  point: Float64Array,
  value: number,
): LocalMaximum | undefined {
  for (const maximum of maxima) {
    let distance = 0;
    for (let i = 0; i < SIZE; i++) distance = Math.max(distance, Math.abs(maximum.point[i] - point[i]));
    if (distance < SAME_POINT && maximum.value >= value) return maximum;
  }
  return undefined;
}

/**
 * Goes from `start` to a local maximum of the likelihood without forgetting, by Newton steps that are damped
 * (Levenberg and Marquardt) and kept within the bounds. Returns one of `known` as soon as it heads there.
 */
function ascend(
  problem: Problem,
  start: ArrayLike<number>,
  known: readonly LocalMaximum[],
  workspace: Workspace,
): LocalMaximum {
  for (let i = 0; i < SIZE; i++) {
    workspace.here.point[i] = Math.min(Math.max(start[i], problem.lower[i]), problem.upper[i]);
  }
  evaluateLikelihood(problem, workspace.here);
  let damping = FIRST_DAMPING;
  let converged = false;
  for (let steps = 0; steps < MAX_STEPS && !converged; steps++) {
    const { here, next } = workspace;
    while (!proposeStep(problem, workspace, damping) && damping < 1e30) damping *= 4;
    const expected = expectedGain(here, next.point);
    converged = expected < TOLERANCE;
    // Damping alone can make a step look spent, so the end is judged with as little as the curvature allows.
    if (converged && damping > LEAST_DAMPING && proposeStep(problem, workspace, LEAST_DAMPING)) {
      converged = expectedGain(here, next.point) < TOLERANCE;
    }
    if (converged) break;
    const sameAs = findNearMaximum(known, next.point, here.value);
    if (sameAs) return sameAs;
    evaluateLikelihood(problem, next);
    const gain = next.value - here.value;
    converged = expected < TOLERANCE && !(gain > TOLERANCE);
    if (gain > 0.5 * expected) damping = Math.max(damping / 10, LEAST_DAMPING);
    else if (!(gain > 0.1 * expected)) damping = Math.max(8 * damping, 1e-3);
    if (!(gain > 0)) continue;
    workspace.here = next;
    workspace.next = here;
  }
  const { point, value, logLikelihood, information } = workspace.here;
  return { point: point.slice(), value, logLikelihood, information: information.slice(), converged };
}

const FEWEST_STARTS = 6;
const MOST_STARTS = 40;
/** Maxima whose log-likelihoods differ by less than this count as one. */
const SAME_VALUE = 1e-3;

/** Prior, learn, guess and slip: first a typical skill, then the usual rival explanations of the same answers. */
const SET_STARTS = [
  [0.5, 0.15, 0.25, 0.15],
  [0.85, 0.02, 0.15, 0.25],
  [0.1, 0.03, 0.45, 0.05],
  [0.2, 0.7, 0.15, 0.3],
  [0.2, 0.05, 0.75, 0.85],
];

/** The root of x⁶ = x + 1. Multiples of its inverse powers fill five dimensions evenly (a Kronecker sequence). */
const SPREADING_BASE = 1.1347241384;

/** Coordinate `i` of start number `index`, between 0 and 1. The seed chooses the stretch of the sequence. */
export function spreadStart(index: number, i: number, seed: Seed): number {
  const offset = [...String(seed)].reduce((hash, letter) => (31 * hash + letter.charCodeAt(0)) % 65_521, 0);
  return ((index + MOST_STARTS * offset) / SPREADING_BASE ** (i + 1)) % 1;
}

/** Start number `index`: a set one, or else a point within the bounds at which a parameter is small one time in four. */
export function chooseStart({ upper }: Problem, index: number, seed: Seed): number[] {
  const set = SET_STARTS[index];
  if (set && (set[GUESS] + set[SLIP] < 1 || upper[GUESS] + upper[SLIP] > 1)) return set;
  return SET_STARTS[0].map((_, i) => {
    const share = 4 * spreadStart(index, i, seed);
    const rate = share < 1 ? 0.001 + 0.098 * share : 0.01 + (0.98 * (share - 1)) / 3;
    return i < GUESS ? rate : rate * upper[i];
  });
}

/**
 * The best local maximum without forgetting. Unless `starts` is given, it stops early when all of the first
 * few searches agree, as they do for a skill with ample data that suits the model.
 */
export function maximizeFromStarts(
  problem: Problem,
  starts: number | undefined,
  seed: Seed,
  workspace: Workspace,
): LocalMaximum {
  const maxima: LocalMaximum[] = [];
  let [best, lowest] = [0, Infinity];
  for (let index = 0; index < (starts ?? MOST_STARTS); index++) {
    if (starts === undefined && index === FEWEST_STARTS && maxima[best].value - lowest < SAME_VALUE) break;
    const maximum = ascend(problem, chooseStart(problem, index, seed), maxima, workspace);
    if (maxima.includes(maximum)) continue;
    maxima.push(maximum);
    // A later maximum must be really higher, so that rounding never chooses among the points of a ridge.
    if (maximum.value > maxima[best].value + SAME_VALUE / 10) best = maxima.length - 1;
    lowest = Math.min(lowest, maximum.value);
  }
  return maxima[best];
}
