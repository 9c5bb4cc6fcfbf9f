// The cheapest plan in which every change is a whole number of steps, under the Euclidean cost. It fixes one lever
// after another, nearest values first, as Schnorr and Euchner (1994) search a lattice. What the other levers must
// still give bounds their cost in closed form, so no branch needs a solver.

/** One thing that can be changed. */
export interface Lever {
  readonly weight: number;
  /** The least and greatest change. */
  readonly min: number;
  readonly max: number;
  /** Changes are multiples of this; 0 allows any. */
  readonly step: number;
}

/** coefficients · changes >= least, which every plan meets. */
export interface Requirement {
  readonly coefficients: ArrayLike<number>;
  readonly least: number;
}

const SLACK = 1e-9;

/**
 * @param levers - Each has a step and ends that are whole steps, or is held at 0.
 * @param relaxed - The cheapest changes without whole steps.
 * @param isMet - Whether changes that meet the requirements reach the goal.
 * @param budget - Counts the values that may still be tried.
 */
export function searchWholeSteps(
  levers: readonly Lever[],
  requirements: readonly Requirement[],
  relaxed: Float64Array,
  isMet: (changes: Float64Array) => boolean,
  budget: { left: number },
): Float64Array | null {
  // The bound ignores the ends of the levers still open, so those at an end go first. The finest comes last, to close the gap.
  const isAtEnd = (j: number) =>
    Number(Math.min(relaxed[j] - levers[j].min, levers[j].max - relaxed[j]) < 1e-6 * levers[j].step);
  const coarseness = (j: number) => Math.abs(relaxed[j]) * levers[j].weight ** 2 * levers[j].step;
  const order = [...levers.keys()]
    .filter((j) => levers[j].min !== 0 || levers[j].max !== 0)
    .sort((a, b) => isAtEnd(b) - isAtEnd(a) || coarseness(b) - coarseness(a));
  const [size, count] = [order.length, requirements.length];

  // By depth and requirement: what one step gives; the most that the levers from there on can give; and, of their
  // coefficients per unit of cost, the squared length.
  const cells = new Float64Array(4 * (size + 1) * count);
  const [gives, most, lengths, needs] = [0, 1, 2, 3].map((part) =>
    cells.subarray(part * (size + 1) * count, (part + 1) * (size + 1) * count),
  );
  for (let k = 0; k < count; k++) {
    const { coefficients, least } = requirements[k];
    needs[k] = least - SLACK * Math.abs(least);
    for (let depth = size - 1; depth >= 0; depth--) {
      const { step, weight, min, max } = levers[order[depth]];
      const [at, coefficient] = [depth * count + k, coefficients[order[depth]]];
      gives[at] = coefficient * step;
      most[at] = most[at + count] + (coefficient === 0 ? 0 : Math.max(coefficient * min, coefficient * max));
      lengths[at] = lengths[at + count] + (coefficient / weight) ** 2;
    }
  }

  const changes = new Float64Array(levers.length);
  let best: Float64Array | null = null;
  let ceiling = Infinity;

  function visit(depth: number, spent: number): void {
    if (depth === size) {
      if (isMet(changes)) [best, ceiling] = [changes.slice(), spent * (1 - SLACK)];
      return;
    }
    const { step, weight, min, max } = levers[order[depth]];
    const here = depth * count;
    const next = here + count;
    const price = (weight * step) ** 2;
    let low = Math.round(min / step);
    let high = Math.round(max / step);
    let hardest = 0;
    let center = 0;
    for (let k = 0; k < count; k++) {
      const need = needs[here + k];
      const own = (need - most[next + k]) / gives[here + k];
      if (gives[here + k] > 0) low = Math.max(low, Math.ceil(own - SLACK));
      else if (gives[here + k] < 0) high = Math.min(high, Math.floor(own + SLACK));
      if (need > 0 && (need * need) / lengths[here + k] > hardest) {
        hardest = (need * need) / lengths[here + k];
        center = (need * gives[here + k]) / (price * lengths[here + k]);
      }
    }
    const first = Math.max(low, Math.min(high, Math.round(center)));
    let up = first;
    let down = first - 1;
    let lastUp = Infinity;
    let lastDown = Infinity;
    while (low <= high && (up <= high || down >= low) && budget.left-- > 0) {
      const isUp = up <= high && (down < low || up === first || up - center <= center - down);
      const steps = isUp ? up++ : down--;
      const cost = spent + price * steps * steps;
      let rest = 0;
      for (let k = 0; k < count; k++) {
        const need = needs[here + k] - gives[here + k] * steps;
        needs[next + k] = need;
        if (need > 0 && lengths[next + k] > 0) rest = Math.max(rest, (need * need) / lengths[next + k]);
      }
      const bound = cost + rest;
      if (bound < ceiling) {
        changes[order[depth]] = steps * step + 0;
        visit(depth + 1, cost);
      } else if (bound >= (isUp ? lastUp : lastDown)) {
        // The bound is convex, so once it rises on one side, that side is done.
        if (isUp) high = steps;
        else low = steps;
      }
      if (steps === first) lastDown = bound;
      if (isUp) lastUp = bound;
      else lastDown = bound;
    }
  }

  visit(0, 0);
  return best;
}
