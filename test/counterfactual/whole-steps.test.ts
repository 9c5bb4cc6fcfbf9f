import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import {
  cheapestChanges,
  closestChanges,
  costOf,
  gainSd,
  nearlyClosestChanges,
} from "../../src/methods/counterfactual/plans/search.ts";
import { dot, mean } from "../../src/numeric/summary.ts";
import { expectClose } from "../support/assertions.ts";

function drawProblem(seed) {
  const { uniform, below, normal } = createRandom(seed);
  const size = 2 + below(3);
  const draw = (value) => Float64Array.from({ length: size }, value);
  const levers = Array.from({ length: size }, () => ({
    weight: 0.3 + uniform(),
    min: below(3) === 0 ? -2.2 : 0,
    max: below(8) === 0 ? 0 : 1 + 3 * uniform(),
    step: below(2) === 0 ? 0.5 : 1,
  }));
  const [shared, gap] = [draw(() => 0.2 * normal()), 6 * uniform() - 0.5];
  return {
    levers,
    limits: Array.from({ length: below(3) }, () => ({
      response: draw(() => below(2) * normal()),
      min: -3 * uniform() + 0.3,
      max: 0.3 + 3 * uniform(),
    })),
    gains: draw(() => 0.7 + normal()),
    gainCovariance: Float64Array.from({ length: size * size }, (_, at) => {
      const [i, j] = [Math.floor(at / size), at % size];
      return shared[i] * shared[j] + (i === j ? 0.05 : 0);
    }),
    requiredGain: (sd) => gap + 0.84 * Math.hypot(0.3, sd),
    norm: "l2",
    maxActions: size,
  };
}

function tryEveryPlan(problem, chosen = []) {
  const { levers, limits, gains, requiredGain } = problem;
  if (chosen.length === levers.length) {
    const isWithin = limits.every(
      ({ response, min, max }) => min <= dot(response, chosen) && dot(response, chosen) <= max,
    );
    const isMet = dot(gains, chosen) >= requiredGain(gainSd(problem, chosen));
    const isFew = chosen.filter((change) => change !== 0).length <= problem.maxActions;
    return isWithin && isMet && isFew ? costOf(levers, chosen, "l2") : Infinity;
  }
  const { min, max, step } = levers[chosen.length];
  let least = Infinity;
  for (let steps = Math.ceil(min / step); steps * step <= max; steps++)
    least = Math.min(least, tryEveryPlan(problem, [...chosen, steps * step]));
  return least;
}

it("finds the plan in whole steps that trying every one finds", () => {
  let feasible = 0;
  for (let seed = 0; seed < 1500; seed++) {
    const problem = drawProblem(seed);
    const [changes, least] = [cheapestChanges(problem, { left: 10_000 }), tryEveryPlan(problem)];
    expect(changes === null, `seed ${seed}`).toBe(least === Infinity);
    if (changes) expectClose(costOf(problem.levers, changes, "l2"), least, 1e-8, `seed ${seed}`);
    feasible += Number(changes !== null);
  }
  expect(feasible).toBeGreaterThan(400);
});

it("comes nearly as close to a goal out of reach by rounding as by searching, within the limits", () => {
  const shares = Array.from({ length: 30 }, (_, seed) => {
    const { uniform } = createRandom(seed);
    const draw = (value) => Float64Array.from({ length: 6 }, value);
    const problem = {
      levers: Array.from({ length: 6 }, () => ({ weight: 1, min: 0, max: 3 + 6 * uniform(), step: 1 })),
      limits: [0, 1].map(() => ({ response: draw(uniform), min: -Infinity, max: 6 + 6 * uniform() })),
      gains: draw(() => 0.3 + uniform()),
      requiredGain: () => 1000,
      norm: "l2",
      maxActions: 6,
    };
    const [near, best] = [nearlyClosestChanges, closestChanges].map((find) => find(problem, { left: 5000 }));
    expect(near.every(Number.isInteger)).toBe(true);
    for (const { response, max } of problem.limits) expect(dot(response, near)).toBeLessThanOrEqual(max);
    return dot(problem.gains, near) / dot(problem.gains, best);
  });
  expect(Math.min(...shares)).toBeGreaterThan(0.9);
  expect(mean(shares)).toBeGreaterThan(0.98);
});

it("finds the plan of few actions that trying every one finds", () => {
  let feasible = 0;
  for (let seed = 0; seed < 1500; seed++) {
    const problem = { ...drawProblem(seed), maxActions: seed % 3 };
    const [changes, least] = [cheapestChanges(problem, { left: 1e5 }), tryEveryPlan(problem)];
    expect(changes === null).toBe(least === Infinity);
    if (!changes) continue;
    feasible++;
    expect(costOf(problem.levers, changes, "l2")).toBeCloseTo(least, 8);
  }
  expect(feasible).toBeGreaterThan(200);
});

it("finds the best few of many levers, whole or not, as trying every set does", () => {
  for (let seed = 0; seed < 40; seed++) {
    const { uniform, below } = createRandom(seed);
    const levers = Array.from({ length: 7 }, () => ({
      weight: 0.5 + uniform(),
      min: 0,
      max: 2 + 6 * uniform(),
      step: below(2),
    }));
    const gains = Float64Array.from(levers, () => 0.5 + uniform());
    const gainCovariance = Float64Array.from({ length: 49 }, (_, at) => (at % 8 === 0 ? 0.1 * uniform() : 0));
    const problem = {
      levers,
      limits: [],
      gains,
      gainCovariance,
      requiredGain: (sd) => 6 + sd,
      norm: "l2",
      maxActions: 2,
    };
    const costUnder = (own) => {
      const changes = cheapestChanges({ ...problem, levers: own }, { left: 1e5 });
      return changes ? costOf(levers, changes, "l2") : 1e9;
    };
    const pairs = levers.flatMap((a) =>
      levers.map((b) => levers.map((own) => (own === a || own === b ? own : { ...own, max: 0 }))),
    );
    expect(costUnder(levers)).toBeCloseTo(Math.min(...pairs.map(costUnder)), 4);
  }
});
