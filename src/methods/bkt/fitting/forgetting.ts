// Maximizes one skill's likelihood with forgetting, by quasi-Newton steps.

import type { Seed } from "../../../core/seed.ts";
import { minimize, type Objective } from "../../../numeric/optimize/minimize.ts";
import { FORGET, GUESS, LEARN, MARGIN, PARAM_NAMES, PRIOR, SLIP } from "../options.ts";
import { type LocalMaximum, logPrior, type Problem } from "./likelihood.ts";
import { chooseStart, spreadStart } from "./newton.ts";
import type { Sequences } from "./sequences.ts";

const TOO_SMALL = 1e-150;

/**
 * The log-likelihood with forgetting; adds its gradient to `gradient`. One forward pass carries the weights of
 * the two states (k known, u unknown) and their derivatives by each parameter, all in local variables.
 */
function sumWithForgetting(
  { answers, starts, counts }: Sequences,
  point: Float64Array,
  gradient: Float64Array,
): number {
  const learn = point[LEARN];
  const guess = point[GUESS];
  const slip = point[SLIP];
  const forget = point[FORGET];
  let logLikelihood = 0;
  for (let sequence = 0; sequence < counts.length; sequence++) {
    const count = counts[sequence];
    const end = starts[sequence + 1];
    let k = point[PRIOR];
    let u = 1 - k;
    let kPrior = 1;
    let uPrior = -1;
    let kLearn = 0;
    let uLearn = 0;
    let kGuess = 0;
    let uGuess = 0;
    let kSlip = 0;
    let uSlip = 0;
    let kForget = 0;
    let uForget = 0;
    for (let at = starts[sequence]; at < end; at++) {
      const right = answers[at];
      const sign = 2 * right - 1;
      const scale = k + u < TOO_SMALL ? 1 / TOO_SMALL : 1;
      if (scale !== 1) logLikelihood += count * Math.log(TOO_SMALL);
      const ifKnown = scale * (right - sign * slip);
      const ifUnknown = scale * (1 - right + sign * guess);
      kSlip = kSlip * ifKnown - scale * sign * k;
      uSlip *= ifUnknown;
      kGuess *= ifKnown;
      uGuess = uGuess * ifUnknown + scale * sign * u;
      k *= ifKnown;
      u *= ifUnknown;
      kPrior *= ifKnown;
      uPrior *= ifUnknown;
      kLearn *= ifKnown;
      uLearn *= ifUnknown;
      kForget *= ifKnown;
      uForget *= ifUnknown;
      // The net flow from unknown to known. It keeps each sum, so it may also follow the last answer.
      let flow = uPrior * learn - kPrior * forget;
      kPrior += flow;
      uPrior -= flow;
      flow = uLearn * learn - kLearn * forget + u;
      kLearn += flow;
      uLearn -= flow;
      flow = uGuess * learn - kGuess * forget;
      kGuess += flow;
      uGuess -= flow;
      flow = uSlip * learn - kSlip * forget;
      kSlip += flow;
      uSlip -= flow;
      flow = uForget * learn - kForget * forget - k;
      kForget += flow;
      uForget -= flow;
      flow = u * learn - k * forget;
      k += flow;
      u -= flow;
    }
    const share = count / (k + u);
    logLikelihood += count * Math.log(k + u);
    gradient[PRIOR] += share * (kPrior + uPrior);
    gradient[LEARN] += share * (kLearn + uLearn);
    gradient[GUESS] += share * (kGuess + uGuess);
    gradient[SLIP] += share * (kSlip + uSlip);
    gradient[FORGET] += share * (kForget + uForget);
  }
  return logLikelihood;
}

const DEFAULT_STARTS = 8;
const SIZE = 5;

/** The negated log-likelihood, shrinkage included, as a function of the five rates. */
function createObjective({ sequences, shrinkage }: Problem): Objective {
  return (point, gradient) => {
    let value = sumWithForgetting(sequences, point, gradient.fill(0));
    for (let i = 0; i < SIZE; i++) {
      const rate = point[i];
      value += logPrior(shrinkage, i, rate);
      gradient[i] = -gradient[i] - (shrinkage.strength * (shrinkage.center[i] - rate)) / (rate * (1 - rate));
    }
    return -value;
  };
}

/** The rates at a point whose last coordinate is forget's share of 1 - learn. In a box, that keeps their sum below 1. */
function fromShare(point: Float64Array): Float64Array {
  return point.map((value, i) => (i === FORGET ? value * (1 - point[LEARN]) : value));
}

function overShares(objective: Objective): Objective {
  return (point, gradient) => {
    const value = objective(fromShare(point), gradient);
    gradient[LEARN] -= point[FORGET] * gradient[FORGET];
    gradient[FORGET] *= 1 - point[LEARN];
    return value;
  };
}

/** The Hessian by central differences of the gradient. */
function differentiate(objective: Objective, point: Float64Array): Float64Array {
  const hessian = new Float64Array(SIZE * SIZE);
  const [above, below] = [new Float64Array(SIZE), new Float64Array(SIZE)];
  point.forEach((rate, i) => {
    const step = 1e-4 * Math.min(rate, 1 - rate);
    objective(point.with(i, rate + step), above);
    objective(point.with(i, rate - step), below);
    for (let j = 0; j < SIZE; j++) hessian[i * SIZE + j] = (above[j] - below[j]) / (2 * step);
  });
  return hessian;
}

/** The best local maximum with forgetting. The first start is that without it, so the fit is never worse than that. */
export function maximizeWithForgetting(
  problem: Problem,
  without: LocalMaximum,
  starts: number | undefined,
  seed: Seed,
): LocalMaximum {
  const { lower, upper, tally, shrinkage } = problem;
  const objective = createObjective(problem);
  const usesShare = problem.keepsOrder && lower[FORGET] < upper[FORGET];
  const curvature = PARAM_NAMES.map(
    (_, i) => 10 * (shrinkage.strength + (i === 0 ? tally.students : tally.answers)),
  );
  const descend = (start: number[]) =>
    minimize(usesShare ? overShares(objective) : objective, start, {
      lower,
      upper,
      curvature,
      tolerance: 1e-9,
    });
  let best = descend([...without.point, MARGIN]);
  for (let index = 1; index < (starts ?? DEFAULT_STARTS); index++) {
    const found = descend([
      ...chooseStart(problem, index - 1, seed),
      0.5 * spreadStart(index, FORGET, seed) ** 2,
    ]);
    if (found.value < best.value - 1e-4) best = found;
  }
  const point = usesShare ? fromShare(best.point) : best.point;
  return {
    point,
    value: -best.value,
    logLikelihood: point.reduce((value, rate, i) => value - logPrior(shrinkage, i, rate), -best.value),
    information: differentiate(objective, point),
    converged: best.converged,
  };
}
