// The cheapest changes in a linear model: branch and bound over whole steps and the number of actions, with
// cutting planes for a goal that must be reached with some probability.

import { gather } from "../../../numeric/grouping.ts";
import { submatrix } from "../../../numeric/linalg/cholesky.ts";
import { applyMatrix } from "../../../numeric/linalg/matrix.ts";
import {
  type Box,
  FEASIBILITY_TOLERANCE,
  type HalfSpace,
  halfSpace,
  leastL1,
  leastL2,
} from "../../../numeric/optimize/least-norm.ts";
import { dot } from "../../../numeric/summary.ts";
import { searchFewActions } from "./few-actions.ts";
import { type Lever, type Requirement, searchWholeSteps } from "./whole-steps.ts";

export type CostNorm = "l1" | "l2";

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
  /** Called before each of them, as for progress. */
  readonly onWork?: () => void;
}

/** The price of missing the goal, against 1 for changes, when looking for the best reachable result. */
const SHORTFALL_PRICE = 1e6;
const MOST_CUTS = 40;
/** Older cuts belong to distant branches, and would only slow each solution. */
const KEPT_CUTS = 3;
/** Cuts go on until a relaxed plan misses the goal by less than this share, before whole steps are sought near it. */
const NEAR_ENOUGH = 1e-3;
/** Trying this many whole steps takes as long as one subproblem. */
const STEPS_PER_SUBPROBLEM = 20;
const MOST_SEARCHED_LEVERS = 4;
const NEGLIGIBLE = 10 * FEASIBILITY_TOLERANCE;

export function costOf(levers: readonly Lever[], changes: ArrayLike<number>, norm: CostNorm): number {
  const sizes = levers.map(({ weight }, j) => Math.abs(weight * changes[j]));
  return norm === "l1" ? sizes.reduce((a, b) => a + b, 0) : Math.hypot(...sizes);
}

export function gainSd(
  { gainCovariance }: Pick<PlanProblem, "gainCovariance">,
  changes: Float64Array,
): number {
  if (!gainCovariance) return 0;
  const size = changes.length;
  let variance = 0;
  for (let i = 0; i < size; i++) {
    if (changes[i] === 0) continue;
    for (let j = 0; j < size; j++) variance += changes[i] * gainCovariance[i * size + j] * changes[j];
  }
  return Math.sqrt(Math.max(0, variance));
}

/** The tangent to the goal at `changes`, which no plan that reaches the goal violates. */
function tangentAt(problem: PlanProblem, changes: Float64Array): Requirement {
  const { gains, gainCovariance, requiredGain } = problem;
  const sd = gainSd(problem, changes);
  if (!gainCovariance || sd === 0) return { coefficients: gains, least: requiredGain(0) };
  const slope = (requiredGain(sd * 1.000001) - requiredGain(sd * 0.999999)) / (sd * 2e-6);
  const coefficients = applyMatrix(gainCovariance, changes);
  for (let j = 0; j < gains.length; j++) coefficients[j] = gains[j] - (slope * coefficients[j]) / sd;
  return { coefficients, least: requiredGain(sd) - slope * sd };
}

/**
 * The same problem with less to solve: a limit that one lever alone moves becomes that lever's ends, ends move in to
 * whole steps, and a limit that no change can break goes. Null if some lever has no value left.
 */
function presolve(problem: PlanProblem): PlanProblem | null {
  const levers = problem.levers.map(({ weight, min, max, step }) => ({ weight, min, max, step }));
  const coupled = problem.limits.filter(({ response, min, max }) => {
    let only = -1;
    for (let j = 0; j < levers.length; j++) {
      if (response[j] === 0 || (levers[j].min === 0 && levers[j].max === 0)) continue;
      if (only >= 0) return true;
      only = j;
    }
    if (only < 0) return true;
    const [a, b] = [min / response[only], max / response[only]];
    levers[only].min = Math.max(levers[only].min, Math.min(a, b));
    levers[only].max = Math.min(levers[only].max, Math.max(a, b));
    return false;
  });
  for (const lever of levers) {
    const { step } = lever;
    if (step > 0) {
      lever.min = Math.ceil(lever.min / step - NEGLIGIBLE) * step + 0;
      lever.max = Math.floor(lever.max / step + NEGLIGIBLE) * step + 0;
    }
    if (lever.min > lever.max + NEGLIGIBLE * Math.abs(lever.max)) return null;
  }
  const limits = coupled.flatMap(({ response, min, max }) => {
    let [least, most] = [0, 0];
    for (let j = 0; j < levers.length; j++) {
      if (response[j] === 0) continue;
      least += Math.min(response[j] * levers[j].min, response[j] * levers[j].max);
      most += Math.max(response[j] * levers[j].min, response[j] * levers[j].max);
    }
    const limit = { response, min: least >= min ? -Infinity : min, max: most <= max ? Infinity : max };
    return limit.min > -Infinity || limit.max < Infinity ? [limit] : [];
  });
  return { ...problem, levers, limits };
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
  const { levers, limits, gains, requiredGain } = problem;
  const certainGain = requiredGain(0);
  const gap = Math.abs(certainGain) || 1;
  const steepness = Math.hypot(...levers.map(({ weight }, j) => gains[j] / weight)) || 1;
  const units = levers.map(({ weight }) => gap / steepness / weight);
  const size = levers.length + (allowsShortfall ? 1 : 0);
  const prices = Array.from({ length: size }, (_, j) => (j < levers.length ? 1 : SHORTFALL_PRICE));
  function atLeast(coefficients: ArrayLike<number>, least: number, shortfall = 0, sign = 1): HalfSpace {
    const normal = new Float64Array(size).fill(shortfall);
    for (let j = 0; j < levers.length; j++) normal[j] = sign * coefficients[j] * units[j];
    return halfSpace(normal, sign * least);
  }
  // The margin lies inside the solver's tolerance, so it lifts a smooth plan over rounding but costs no whole step.
  const shared = [atLeast(gains, certainGain + 1e-11 * gap, gap)];
  for (const { response, min, max } of limits) {
    if (min > -Infinity) shared.push(atLeast(response, min));
    if (max < Infinity) shared.push(atLeast(response, max, 0, -1));
  }

  const boxOf = ({ min, max }: Branch): Box => ({
    min: prices.map((_, j) => (j < levers.length ? min[j] / units[j] : -Infinity)),
    max: prices.map((_, j) => (j < levers.length ? max[j] / units[j] : Infinity)),
  });

  const isL2 = problem.norm === "l2" && !allowsShortfall;
  let recentCuts: HalfSpace[] = [];
  /** Null if the branch has no plan that costs less than `ceiling`. */
  return function solve(branch: Branch, ceiling: number, tolerance = Infinity): Relaxed | null {
    const box = boxOf(branch);
    recentCuts = recentCuts.slice(-KEPT_CUTS);
    for (let cuts = 0; cuts < MOST_CUTS; cuts++) {
      const constraints = [...shared, ...recentCuts];
      const x = isL2 ? leastL2(constraints, size, box) : leastL1(constraints, prices, box);
      if (!x) return null;
      const objective = isL2
        ? Math.sqrt(dot(x, x))
        : prices.reduce((total, price, j) => total + price * Math.abs(x[j]), 0);
      if (objective >= ceiling) return null;
      const changes = new Float64Array(levers.length);
      for (let j = 0; j < levers.length; j++) if (Math.abs(x[j]) >= NEGLIGIBLE) changes[j] = x[j] * units[j];
      const sd = gainSd(problem, changes);
      const gain = dot(gains, changes) + (allowsShortfall ? gap * x[levers.length] : 0);
      const needed = requiredGain(sd);
      const isMet = needed === certainGain || gain >= needed;
      // A plan that must be split anyway only bounds the cost, for which one cut is enough.
      const branches =
        isMet || (cuts > 0 && needed - gain <= tolerance * gap) ? split(branch, changes, problem) : [];
      if (isMet || branches.length > 0) return { changes, objective, branches };
      // A growing margin ends the zigzag of cuts along a curved boundary.
      const { coefficients, least } = tangentAt(problem, changes);
      recentCuts.push(atLeast(coefficients, least + gap * 1e-8 * 1.5 ** cuts, gap));
    }
    return null;
  };
}

/** Once the chosen levers use up the actions, all others stay still. */
function choose({ min, max }: Branch, chosen: readonly number[], maxActions: number): Branch {
  const narrow = (limit: number, j: number) => (chosen.length < maxActions || chosen.includes(j) ? limit : 0);
  return { min: min.map(narrow), max: max.map(narrow), chosen };
}

function wholeBranch({ levers, counted = [], maxActions }: PlanProblem): Branch {
  const whole = { min: levers.map(({ min }) => min), max: levers.map(({ max }) => max), chosen: [] };
  return choose(whole, counted, maxActions);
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

/** Whether every lever moves in whole steps, with no limit on how many do, under the cost that `searchWholeSteps` takes. */
function isLattice(problem: PlanProblem): boolean {
  const { levers, norm, maxActions } = problem;
  return (
    norm === "l2" &&
    maxActions >= countActions(problem) &&
    levers.every(({ step, min, max }) => step > 0 || (min === 0 && max === 0))
  );
}

function roundToSteps(problem: PlanProblem, relaxed: Float64Array, budget: WorkBudget): Float64Array | null {
  const { levers, limits, gains, requiredGain } = problem;
  // No plan lies nearer than the relaxed one along its direction, which sums up all the limits that bind it.
  const along = levers.map(({ weight }, j) => weight * weight * relaxed[j]);
  const requirements = [
    tangentAt(problem, relaxed),
    { coefficients: along, least: (1 - 1e-6) * dot(along, relaxed) },
  ];
  for (const { response, min, max } of limits) {
    if (min > -Infinity) requirements.push({ coefficients: response, least: min });
    if (max < Infinity) requirements.push({ coefficients: response.map((value) => -value), least: -max });
  }
  const margin = FEASIBILITY_TOLERANCE * Math.abs(requiredGain(0));
  const isMet = (changes: Float64Array) =>
    dot(gains, changes) >= requiredGain(gainSd(problem, changes)) - margin;
  const steps = { left: budget.left * STEPS_PER_SUBPROBLEM };
  const changes = searchWholeSteps(levers, requirements, relaxed, isMet, steps);
  budget.left = Math.floor(steps.left / STEPS_PER_SUBPROBLEM);
  return changes;
}

const countActions = ({ levers, counted = [] }: PlanProblem) =>
  levers.filter(({ min, max }, j) => min !== 0 || max !== 0 || counted.includes(j)).length;

/** The problem in which only these levers exist. */
function among(problem: PlanProblem, set: readonly number[]): PlanProblem {
  const { levers, limits, gains, gainCovariance } = problem;
  return {
    ...problem,
    levers: set.map((j) => levers[j]),
    limits: limits.map((limit) => ({ ...limit, response: gather(limit.response, set) })),
    gains: gather(gains, set),
    gainCovariance: gainCovariance && submatrix(gainCovariance, levers.length, set),
    counted: [],
  };
}

function chooseActions(problem: PlanProblem, relaxed: Float64Array, budget: WorkBudget): Float64Array | null {
  const { levers, counted = [], maxActions } = problem;
  const solve = (set: readonly number[]) => {
    const own = branchAndBound(among(problem, set), false, budget);
    if (!own) return null;
    const changes = relaxed.map((_, j) => own[set.indexOf(j)] ?? 0);
    return { changes, cost: costOf(levers, changes, "l2") ** 2, requirement: tangentAt(problem, changes) };
  };
  const forced = [...levers.keys()].filter(
    (j) => counted.includes(j) || levers[j].min > 0 || levers[j].max < 0,
  );
  return searchFewActions(
    { levers, requirement: tangentAt(problem, relaxed), forced, most: maxActions, solve },
    budget,
  );
}

function branchAndBound(
  given: PlanProblem,
  allowsShortfall: boolean,
  budget: WorkBudget,
): Float64Array | null {
  budget.onWork?.();
  const problem = presolve(given);
  if (!problem) return null;
  const { levers } = problem;
  const solve = relaxer(problem, allowsShortfall);
  const open = [wholeBranch(problem)];
  if (!allowsShortfall && problem.norm === "l2" && countActions(problem) > problem.maxActions) {
    const root = budget.left-- > 0 ? solve(open[0], Infinity, NEAR_ENOUGH) : null;
    return root && chooseActions(problem, root.changes, budget);
  }
  if (!allowsShortfall && isLattice(problem) && budget.left-- > 0) {
    const root = solve(open[0], Infinity, NEAR_ENOUGH);
    return root && roundToSteps(problem, root.changes, budget);
  }
  let best: Relaxed | null = null;
  for (let branch = open.pop(); branch && budget.left-- > 0; branch = open.pop()) {
    budget.onWork?.();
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

/** Makes the best exchange of steps, one lever's for up to two of another's, until none lessens the shortfall. */
function exchangeSteps(problem: PlanProblem, start: Float64Array): Float64Array | null {
  const { levers, limits, gains, requiredGain } = problem;
  const changes = start.slice();
  const isWithin = (value: number, { min, max }: { min: number; max: number }) =>
    value >= min - NEGLIGIBLE && value <= max + NEGLIGIBLE;
  const shortfallOf = () =>
    levers.every((lever, j) => isWithin(changes[j], lever)) &&
    limits.every((limit) => isWithin(dot(limit.response, changes), limit))
      ? Math.max(0, requiredGain(gainSd(problem, changes)) - dot(gains, changes))
      : Infinity;
  let least = shortfallOf();
  if (least === Infinity) return null;
  // A step of each lever in the direction that helps.
  const steps = levers.map(({ step }, j) => step * Math.sign(gains[j]));
  for (let isBetter = true; isBetter; ) {
    let best: Float64Array | undefined;
    for (let up = 0; up < levers.length; up++) {
      for (let down = 0; down < levers.length; down++) {
        for (let count = 1; count <= 2; count++) {
          const [raised, lowered] = [changes[up], changes[down]];
          changes[down] = lowered - steps[down];
          changes[up] = raised + count * steps[up];
          const shortfall = shortfallOf();
          if (shortfall < least * (1 - 1e-9)) [best, least] = [changes.slice(), shortfall];
          changes[down] = lowered;
          changes[up] = raised;
        }
      }
    }
    isBetter = best !== undefined;
    if (best) changes.set(best);
  }
  return changes;
}

/**
 * Like `closestChanges`, for when hundreds are wanted. Many levers in whole steps that share limits make a hard search,
 * so there the relaxed changes are rounded and then improved.
 */
export function nearlyClosestChanges(given: PlanProblem, budget: WorkBudget): Float64Array | null {
  const problem = presolve(given);
  if (!problem) return null;
  const { levers, limits } = problem;
  if (levers.length > MOST_SEARCHED_LEVERS && limits.length > 0 && isLattice(problem)) {
    const root = relaxer(problem, true)(wholeBranch(problem), Infinity);
    const towardZero = (change: number, { step }: Lever) =>
      step && Math.trunc(change / step + Math.sign(change) * 1e-6) * step + 0;
    const found =
      root &&
      exchangeSteps(
        problem,
        root.changes.map((change, j) => towardZero(change, levers[j])),
      );
    if (found) return found;
  }
  return closestChanges(problem, budget);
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
