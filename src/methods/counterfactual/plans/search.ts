// The cheapest changes in a linear model: branch and bound over whole steps and the number of actions, with
// cutting planes for a goal that must be reached with some probability.

import { applyMatrix } from "../../../numeric/linalg/matrix.ts";
import {
  FEASIBILITY_TOLERANCE,
  type HalfSpace,
  halfSpace,
  leastL1,
  leastL2,
} from "../../../numeric/optimize/least-norm.ts";
import { dot } from "../../../numeric/summary.ts";

export type CostNorm = "l1" | "l2";

/** One thing that can be changed. */
export interface Lever {
  readonly weight: number;
  /** The least and greatest change. */
  readonly min: number;
  readonly max: number;
  /** Changes are multiples of this; 0 allows any. */
  readonly step: number;
}

/** How far one variable may move, and how it responds to a unit of each lever. */
interface Limit {
  readonly response: Float64Array;
  readonly min: number;
  readonly max: number;
}

export interface PlanProblem {
  readonly levers: readonly Lever[];
  readonly limits: readonly Limit[];
  /** What a unit of each lever adds to the outcome, and the covariance of those estimates. */
  readonly gains: Float64Array;
  readonly gainCovariance?: Float64Array;
  /** The expected gain that suffices when the gain has this standard deviation. It must be convex. */
  readonly requiredGain: (sd: number) => number;
  readonly norm: CostNorm;
  readonly maxActions: number;
  /** Levers that count as actions even if they do not move. Default: none. */
  readonly counted?: readonly number[];
}

/** Counts the subproblems that a search may still solve. */
interface WorkBudget {
  left: number;
}

/** The price of missing the goal, against 1 for changes, when looking for the best reachable result. */
const SHORTFALL_PRICE = 1e6;
const MOST_CUTS = 40;
/** Older cuts belong to distant branches, and would only slow each solution. */
const KEPT_CUTS = 3;
const NEGLIGIBLE = 10 * FEASIBILITY_TOLERANCE;

export function costOf(levers: readonly Lever[], changes: ArrayLike<number>, norm: CostNorm): number {
  const sizes = levers.map(({ weight }, j) => Math.abs(weight * changes[j]));
  return norm === "l1" ? sizes.reduce((a, b) => a + b, 0) : Math.hypot(...sizes);
}

export function gainSd(
  { gainCovariance }: Pick<PlanProblem, "gainCovariance">,
  changes: Float64Array,
): number {
  return gainCovariance ? Math.sqrt(Math.max(0, dot(changes, applyMatrix(gainCovariance, changes)))) : 0;
}

/** The changes that one branch allows. `chosen` levers count as actions, whether they move or not. */
interface Branch {
  readonly min: readonly number[];
  readonly max: readonly number[];
  readonly chosen: readonly number[];
}

interface Relaxed {
  readonly changes: Float64Array;
  readonly objective: number;
  /** What is left to search; none if the changes are a valid plan. */
  readonly branches: readonly Branch[];
}

/**
 * Solves branches without their whole steps or cap. Unknowns are weighted changes, scaled so that the
 * unconstrained optimum has norm 1; with `allowsShortfall` a last unknown is the part of the goal that is missed.
 */
function relaxer(problem: PlanProblem, allowsShortfall: boolean) {
  const { levers, limits, gains, gainCovariance, requiredGain } = problem;
  const certainGain = requiredGain(0);
  const gap = Math.abs(certainGain) || 1;
  const steepness = Math.hypot(...levers.map(({ weight }, j) => gains[j] / weight)) || 1;
  const units = Float64Array.from(levers, ({ weight }) => gap / steepness / weight);
  const size = levers.length + (allowsShortfall ? 1 : 0);
  const prices = Float64Array.from({ length: size }, (_, j) => (j < levers.length ? 1 : SHORTFALL_PRICE));
  const atLeast = (coefficient: (j: number) => number, least: number, shortfall = 0) =>
    halfSpace(
      prices.map((_, j) => (j < levers.length ? coefficient(j) * units[j] : shortfall)),
      least,
    );
  const between = (coefficient: (j: number) => number, min: number, max: number) => [
    ...(min > -Infinity ? [atLeast(coefficient, min)] : []),
    ...(max < Infinity ? [atLeast((j) => -coefficient(j), -max)] : []),
  ];
  // The margin lies inside the solver's tolerance, so it lifts a smooth plan over rounding but costs no whole step.
  const shared: HalfSpace[] = [
    atLeast((j) => gains[j], certainGain + 1e-11 * gap, gap),
    ...limits.flatMap(({ response, min, max }) => between((j) => response[j], min, max)),
  ];

  /** The tangent to the requirement at `changes`, which no plan that meets the requirement violates. */
  function cutAt(changes: Float64Array, sd: number, margin: number): HalfSpace {
    const slope = (requiredGain(sd * 1.000001) - requiredGain(sd * 0.999999)) / (sd * 2e-6);
    const covariances = applyMatrix(gainCovariance as Float64Array, changes);
    return atLeast(
      (j) => gains[j] - (slope * covariances[j]) / sd,
      requiredGain(sd) - slope * sd + margin,
      gap,
    );
  }

  const axes = levers.map((_, lever) =>
    [1, -1].map((sign) => atLeast((j) => (j === lever ? sign : 0), 0).normal),
  );
  function boxOf({ min, max }: Branch): HalfSpace[] {
    const box: HalfSpace[] = [];
    for (const [j, [rising, falling]] of axes.entries()) {
      if (min[j] > -Infinity) box.push({ normal: rising, least: min[j] / units[j] });
      if (max[j] < Infinity) box.push({ normal: falling, least: -max[j] / units[j] });
    }
    return box;
  }

  const isL2 = problem.norm === "l2" && !allowsShortfall;
  let recentCuts: HalfSpace[] = [];
  /** Null if the branch has no plan that costs less than `ceiling`. */
  return function solve(branch: Branch, ceiling: number): Relaxed | null {
    const fixed = [...shared, ...boxOf(branch)];
    recentCuts = recentCuts.slice(-KEPT_CUTS);
    for (let cuts = 0; cuts < MOST_CUTS; cuts++) {
      const constraints = [...fixed, ...recentCuts];
      const x = isL2 ? leastL2(constraints, size) : leastL1(constraints, prices);
      if (!x) return null;
      const objective = isL2 ? Math.sqrt(dot(x, x)) : dot(prices, x.map(Math.abs));
      if (objective >= ceiling) return null;
      const changes = units.map((unit, j) => (Math.abs(x[j]) < NEGLIGIBLE ? 0 : x[j] * unit));
      const sd = gainSd(problem, changes);
      const gain = dot(gains, changes) + (allowsShortfall ? gap * x[levers.length] : 0);
      const needed = requiredGain(sd);
      const isMet = needed === certainGain || gain >= needed;
      // A plan that must be split anyway only bounds the cost, for which one cut is enough.
      const branches = isMet || cuts > 0 ? split(branch, changes, problem) : [];
      if (isMet || branches.length > 0) return { changes, objective, branches };
      // A growing margin ends the zigzag of cuts along a curved boundary.
      recentCuts.push(cutAt(changes, sd, gap * 1e-8 * 1.5 ** cuts));
    }
    return null;
  };
}

/** Once the chosen levers use up the actions, all others stay still. */
function choose({ min, max }: Branch, chosen: readonly number[], maxActions: number): Branch {
  const narrow = (limit: number, j: number) => (chosen.length < maxActions || chosen.includes(j) ? limit : 0);
  return { min: min.map(narrow), max: max.map(narrow), chosen };
}

/** The branches that rule out a relaxed plan's fault, the likelier one last; none if it has no fault. */
function split(branch: Branch, changes: Float64Array, { levers, maxActions }: PlanProblem): Branch[] {
  const { min, max, chosen } = branch;
  const moving = [...levers.keys()].filter((j) => changes[j] !== 0);
  if (new Set([...moving, ...chosen]).size > maxActions) {
    const effort = (j: number) => Math.abs(changes[j] * levers[j].weight);
    const lever = moving.filter((j) => !chosen.includes(j)).reduce((a, b) => (effort(b) > effort(a) ? b : a));
    return [
      { min: min.with(lever, 0), max: max.with(lever, 0), chosen },
      choose(branch, [...chosen, lever], maxActions),
    ];
  }
  for (const j of moving) {
    const { step } = levers[j];
    const steps = changes[j] / step;
    if (step === 0 || Math.abs(steps - Math.round(steps)) < 1e-8) continue;
    const down = { min, max: max.with(j, Math.floor(steps) * step), chosen };
    const up = { min: min.with(j, Math.ceil(steps) * step), max, chosen };
    return steps - Math.floor(steps) < 0.5 ? [up, down] : [down, up];
  }
  return [];
}

function branchAndBound(
  problem: PlanProblem,
  allowsShortfall: boolean,
  budget: WorkBudget,
): Float64Array | null {
  const { levers } = problem;
  const solve = relaxer(problem, allowsShortfall);
  const whole = { min: levers.map(({ min }) => min), max: levers.map(({ max }) => max), chosen: [] };
  const open = [choose(whole, problem.counted ?? [], problem.maxActions)];
  let best: Relaxed | null = null;
  for (let branch = open.pop(); branch && budget.left-- > 0; branch = open.pop()) {
    const relaxed = solve(branch, (best?.objective ?? Infinity) * (1 - 1e-9));
    if (!relaxed) continue;
    if (relaxed.branches.length === 0) best = relaxed;
    open.push(...relaxed.branches);
  }
  const snap = (change: number, { step }: Lever) => (step ? Math.round(change / step) * step + 0 : change);
  return best?.changes.map((change, j) => snap(change, levers[j])) ?? null;
}

/** The cheapest change of each lever that reaches the goal, or null if there is none. Exact while budget is left. */
export function cheapestChanges(problem: PlanProblem, budget: WorkBudget): Float64Array | null {
  return branchAndBound(problem, false, budget);
}

/** The changes that come closest to the goal, or null if even the limits cannot be met. */
export function closestChanges(problem: PlanProblem, budget: WorkBudget): Float64Array | null {
  return branchAndBound(problem, true, budget);
}

/** The change of each variable acted on, by its index. A change of 0 holds a variable still, where it is set. */
export type Changes = ReadonlyMap<number, number>;

/**
 * Up to `count` plans that differ from `first` in what they act on. It bars the actions of the plans found so far,
 * one more at a time, and keeps each plan that uses a new set.
 */
export function findAlternatives(
  first: Changes,
  cheapestWithout: (barred: readonly number[]) => Changes | null,
  count: number,
): Changes[] {
  const keyOf = (changes: Changes) => [...changes.keys()].join();
  const found = new Map([[keyOf(first), first]]);
  const bars = [...first.keys()].map((action) => [action]);
  for (const [tried, barred] of bars.entries()) {
    if (found.size > count || tried >= 4 * count) break;
    const changes = cheapestWithout(barred);
    if (!changes || found.has(keyOf(changes))) continue;
    found.set(keyOf(changes), changes);
    bars.push(...[...changes.keys()].map((action) => [...barred, action]));
  }
  return [...found.values()].slice(1);
}
