import type { Random } from "../../../core/random.ts";
import { choleskyInPlace, choleskySolve } from "../../../numeric/linalg/cholesky.ts";
import { createSurface, SIZE, type Surface, survey } from "./likelihood.ts";
import { GUESS, type Peak, type Problem, SLIP } from "./sequences.ts";

const MAX_STEPS = 200;
/** A climb ends when a full step promises less log-likelihood than this. */
const SETTLED_GAIN = 1e-6;
const FIRST_DAMPING = 0.1;
const LEAST_DAMPING = 1e-7;
const LONGEST_MOVE = 0.3;
/** The likelihood can fall away steeply near 0 and 1, so a step covers at most 7/8 of the way until this close. */
const NEAR_EDGE = 2e-3;
/** A climb that heads for a place this close to a higher, known peak would end there. */
const SAME_PEAK = 0.02;

/** Buffers for any number of climbs. */
export function createClimber() {
  const vector = () => new Float64Array(SIZE);
  return {
    here: createSurface(),
    next: createSurface(),
    system: new Float64Array(SIZE * SIZE),
    direction: vector(),
    stiffness: vector(),
    isFree: new Uint8Array(SIZE),
  };
}

export type Climber = ReturnType<typeof createClimber>;

/** Solves the damped Newton system from `next.point` over the free parameters. False if it has no maximum. */
function findDirection({ here, next, system, direction, stiffness, isFree }: Climber): boolean {
  for (let i = 0; i < SIZE; i++) {
    let slope = here.gradient[i];
    for (let j = 0; j < SIZE; j++) {
      const bend = here.information[i * SIZE + j] + (i === j ? stiffness[i] : 0);
      slope -= bend * (next.point[j] - here.point[j]);
      system[i * SIZE + j] = isFree[i] && isFree[j] ? bend : Number(i === j);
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
function proposeStep(problem: Problem, climber: Climber, damping: number): boolean {
  const { here, next, direction, stiffness, isFree } = climber;
  for (let i = 0; i < SIZE; i++) {
    const rate = here.point[i];
    next.point[i] = rate;
    isFree[i] = (here.gradient[i] > 0 ? rate < problem.upper[i] : rate > problem.lower[i]) ? 1 : 0;
    // Heavy damping gives the step of expectation maximization, except that it can leave an edge.
    stiffness[i] = (damping * (here.trials[i] + problem.pull.strength + 0.1)) / (rate * (1 - rate) + 0.01);
  }
  for (let blocked = 0; blocked >= 0; ) {
    if (!findDirection(climber)) return false;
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
function expectedGain({ point, gradient, information }: Surface, target: Float64Array): number {
  let gain = 0;
  for (let i = 0; i < SIZE; i++) {
    let slope = gradient[i];
    for (let j = 0; j < SIZE; j++) slope -= 0.5 * information[i * SIZE + j] * (target[j] - point[j]);
    gain += slope * (target[i] - point[i]);
  }
  return gain;
}

function findNearPeak(peaks: readonly Peak[], point: Float64Array, value: number): Peak | undefined {
  for (const peak of peaks) {
    let distance = 0;
    for (let i = 0; i < SIZE; i++) distance = Math.max(distance, Math.abs(peak.point[i] - point[i]));
    if (distance < SAME_PEAK && peak.value >= value) return peak;
  }
  return undefined;
}

/**
 * Climbs from `start` to a peak of the likelihood without forgetting, by Newton steps that are damped
 * (Levenberg and Marquardt) and kept within the bounds. Returns one of `known` as soon as it heads there.
 */
function climb(problem: Problem, start: ArrayLike<number>, known: readonly Peak[], climber: Climber): Peak {
  for (let i = 0; i < SIZE; i++) {
    climber.here.point[i] = Math.min(Math.max(start[i], problem.lower[i]), problem.upper[i]);
  }
  survey(problem, climber.here);
  let damping = FIRST_DAMPING;
  let converged = false;
  for (let steps = 0; steps < MAX_STEPS && !converged; steps++) {
    const { here, next } = climber;
    while (!proposeStep(problem, climber, damping) && damping < 1e30) damping *= 4;
    const expected = expectedGain(here, next.point);
    converged = expected < SETTLED_GAIN;
    // Damping alone can make a step look spent, so the end is judged with as little as the curvature allows.
    if (converged && damping > LEAST_DAMPING && proposeStep(problem, climber, LEAST_DAMPING)) {
      converged = expectedGain(here, next.point) < SETTLED_GAIN;
    }
    if (converged) break;
    const sameAs = findNearPeak(known, next.point, here.value);
    if (sameAs) return sameAs;
    survey(problem, next);
    const gain = next.value - here.value;
    converged = expected < SETTLED_GAIN && !(gain > SETTLED_GAIN);
    if (gain > 0.5 * expected) damping = Math.max(damping / 10, LEAST_DAMPING);
    else if (!(gain > 0.1 * expected)) damping = Math.max(8 * damping, 1e-3);
    if (!(gain > 0)) continue;
    climber.here = next;
    climber.next = here;
  }
  const { point, value, logLikelihood, information } = climber.here;
  return { point: point.slice(), value, logLikelihood, information: information.slice(), converged };
}

const FEWEST_STARTS = 6;
const MOST_STARTS = 40;
/** Peaks whose log-likelihoods differ by less than this count as one. */
const SAME_HEIGHT = 1e-3;

/** Prior, learn, guess and slip: first a typical skill, then the usual rival readings of the same answers. */
const SET_STARTS = [
  [0.5, 0.15, 0.25, 0.15],
  [0.85, 0.02, 0.15, 0.25],
  [0.1, 0.03, 0.45, 0.05],
  [0.2, 0.7, 0.15, 0.3],
  [0.2, 0.05, 0.75, 0.85],
];

/** Start number `index`: a set one, or else a draw within the bounds in which a parameter is small one time in four. */
export function chooseStart({ upper }: Problem, index: number, random: Random): number[] {
  const draw = () => (0.01 + 0.98 * random.uniform()) * (random.uniform() < 0.25 ? 0.1 : 1);
  const set = SET_STARTS[index];
  const isUsable = set && (set[GUESS] + set[SLIP] < 1 || upper[GUESS] + upper[SLIP] > 1);
  return isUsable ? set : [draw(), draw(), draw() * upper[GUESS], draw() * upper[SLIP]];
}

/**
 * The highest peak without forgetting. Unless `starts` is given, it stops early when all of the first
 * few climbs agree, as they do for a skill with ample data that suits the model.
 */
export function findHighestPeak(
  problem: Problem,
  starts: number | undefined,
  random: Random,
  climber: Climber,
): Peak {
  const peaks: Peak[] = [];
  let [best, lowest] = [0, Infinity];
  for (let index = 0; index < (starts ?? MOST_STARTS); index++) {
    if (starts === undefined && index === FEWEST_STARTS && peaks[best].value - lowest < SAME_HEIGHT) break;
    const peak = climb(problem, chooseStart(problem, index, random), peaks, climber);
    if (peaks.includes(peak)) continue;
    peaks.push(peak);
    // A later peak must be really higher, so that rounding never chooses among the points of a ridge.
    if (peak.value > peaks[best].value + SAME_HEIGHT / 10) best = peaks.length - 1;
    lowest = Math.min(lowest, peak.value);
  }
  return peaks[best];
}
