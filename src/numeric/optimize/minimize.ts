/** Returns the value at `point` and writes the gradient there into `gradient`. Infinity or NaN means "not here". */
export type Objective = (point: Float64Array, gradient: Float64Array) => number;

interface MinimizeOptions {
  /** Bounds per coordinate; none by default. Equal bounds fix a coordinate. */
  readonly lower?: ArrayLike<number>;
  readonly upper?: ArrayLike<number>;
  /** A rough second derivative per coordinate, all positive. It makes badly scaled problems quick. */
  readonly curvature?: ArrayLike<number>;
  /** Stop when two steps in a row each gain at most this share of max(1, |value|). Default 1e-12. */
  readonly tolerance?: number;
  /** Default 500. */
  readonly maxIterations?: number;
}

interface Minimum {
  readonly point: Float64Array;
  readonly value: number;
  readonly iterations: number;
  /** False if the iterations ran out, or the objective is not finite at the start. */
  readonly converged: boolean;
}

/** One past step and the change of gradient along it. */
interface Pair {
  readonly step: Float64Array;
  readonly change: Float64Array;
}

interface Iterate {
  readonly point: Float64Array;
  readonly gradient: Float64Array;
  value: number;
}

const MEMORY = 10;
const SUFFICIENT_DECREASE = 1e-4;
const MAX_BACKTRACKS = 40;

/** `free` is 1 for the coordinates that count and 0 for the others. */
function dotOver(free: Float64Array, a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < free.length; i++) sum += free[i] * a[i] * b[i];
  return sum;
}

function addOver(free: Float64Array, target: Float64Array, factor: number, source: Float64Array): void {
  for (let i = 0; i < free.length; i++) target[i] += free[i] * factor * source[i];
}

/** The two-loop recursion (Nocedal 1980) on the free coordinates. `metric` is the inverse of the diagonal Hessian. */
function findDirection(
  pairs: readonly Pair[],
  gradient: Float64Array,
  free: Float64Array,
  metric: Float64Array,
  direction: Float64Array,
): void {
  direction.fill(0);
  addOver(free, direction, -1, gradient);
  const used: { pair: Pair; curvature: number; weight: number }[] = [];
  let scale = 1;
  for (let p = pairs.length - 1; p >= 0; p--) {
    const pair = pairs[p];
    const curvature = dotOver(free, pair.step, pair.change);
    let size = 0;
    for (let i = 0; i < free.length; i++) size += free[i] * metric[i] * pair.change[i] ** 2;
    if (!(curvature > Number.EPSILON * size)) continue;
    if (used.length === 0) scale = curvature / size;
    const weight = dotOver(free, pair.step, direction) / curvature;
    addOver(free, direction, -weight, pair.change);
    used.push({ pair, curvature, weight });
  }
  for (let i = 0; i < free.length; i++) direction[i] *= scale * metric[i];
  for (const { pair, curvature, weight } of used.reverse()) {
    addOver(free, direction, weight - dotOver(free, pair.change, direction) / curvature, pair.step);
  }
}

/**
 * Searches along the projection of `direction` onto the box, and leaves the iterate found in `next`.
 * It lengthens a step whose slope is still steep, so that the step tells something about curvature.
 */
function searchLine(
  objective: Objective,
  here: Iterate,
  next: Iterate,
  direction: Float64Array,
  clip: (value: number, index: number) => number,
): boolean {
  let length = 1;
  let hasShrunk = false;
  for (let tries = 0; tries < MAX_BACKTRACKS; tries++) {
    for (let i = 0; i < direction.length; i++) next.point[i] = clip(here.point[i] + length * direction[i], i);
    next.value = objective(next.point, next.gradient);
    let slopeHere = 0;
    let slopeThere = 0;
    let isClipped = false;
    for (let i = 0; i < direction.length; i++) {
      slopeHere += here.gradient[i] * (next.point[i] - here.point[i]);
      slopeThere += next.gradient[i] * (next.point[i] - here.point[i]);
      isClipped ||= next.point[i] !== here.point[i] + length * direction[i];
    }
    const rise = next.value - here.value;
    if (Number.isFinite(rise + slopeThere) && slopeHere < 0 && rise <= SUFFICIENT_DECREASE * slopeHere) {
      if (hasShrunk || isClipped || slopeThere >= 0.9 * slopeHere || tries === MAX_BACKTRACKS - 1)
        return true;
      length *= 4;
    } else {
      const parabolic = -slopeHere / (2 * (rise - slopeHere));
      length *= parabolic > 0.1 ? Math.min(parabolic, 0.5) : 0.1;
      hasShrunk = true;
    }
  }
  return false;
}

function remember(pairs: Pair[], here: Iterate, next: Iterate): void {
  const size = here.point.length;
  const oldest = pairs.length === MEMORY ? pairs.shift() : undefined;
  const pair = oldest ?? { step: new Float64Array(size), change: new Float64Array(size) };
  for (let i = 0; i < size; i++) {
    pair.step[i] = next.point[i] - here.point[i];
    pair.change[i] = next.gradient[i] - here.gradient[i];
  }
  pairs.push(pair);
}

/** Finds a local minimum within a box by projected limited-memory BFGS. `start` is moved into the box. */
export function minimize(
  objective: Objective,
  start: ArrayLike<number>,
  options: MinimizeOptions = {},
): Minimum {
  const { tolerance = 1e-12, maxIterations = 500 } = options;
  const size = start.length;
  const lower = options.lower ?? new Float64Array(size).fill(-Infinity);
  const upper = options.upper ?? new Float64Array(size).fill(Infinity);
  const clip = (value: number, i: number) => Math.min(Math.max(value, lower[i]), upper[i]);
  const metric = Float64Array.from(start, (_, i) => 1 / (options.curvature?.[i] ?? 1));
  const free = new Float64Array(size);
  const direction = new Float64Array(size);
  const pairs: Pair[] = [];
  let here: Iterate = { point: Float64Array.from(start, clip), gradient: new Float64Array(size), value: 0 };
  let next: Iterate = { point: new Float64Array(size), gradient: new Float64Array(size), value: 0 };
  here.value = objective(here.point, here.gradient);
  let smallSteps = 0;
  let iterations = 0;
  for (; Number.isFinite(here.value) && smallSteps < 2 && iterations < maxIterations; iterations++) {
    for (let i = 0; i < size; i++) {
      const isHeld = here.gradient[i] > 0 ? here.point[i] <= lower[i] : here.point[i] >= upper[i];
      free[i] = isHeld || lower[i] === upper[i] ? 0 : 1;
    }
    findDirection(pairs, here.gradient, free, metric, direction);
    const negligible = tolerance * Math.max(1, Math.abs(here.value));
    const isFlat = -dotOver(free, direction, here.gradient) <= 1e-4 * negligible;
    if (isFlat || !searchLine(objective, here, next, direction, clip)) {
      // Stale curvature can point the wrong way; only a failure of steepest descent ends the search.
      if (pairs.length === 0) smallSteps = 2;
      pairs.length = 0;
      continue;
    }
    smallSteps = here.value - next.value <= negligible ? smallSteps + 1 : 0;
    remember(pairs, here, next);
    [here, next] = [next, here];
  }
  return { point: here.point, value: here.value, iterations, converged: smallSteps >= 2 };
}
