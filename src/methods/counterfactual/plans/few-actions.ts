// Which levers to use when only a few may move, under the Euclidean cost. With a price on the gain, each lever's
// earnings are its own, and the best earners bound the cost of every set (Lagrangian relaxation; Fisher 1981).

import { clamp, sum } from "../../../numeric/summary.ts";
import type { Lever, Requirement } from "./whole-steps.ts";

/** A plan, its squared cost, and a requirement that all plans meet and that is tight near this one. */
export interface PricedPlan {
  readonly changes: Float64Array;
  readonly cost: number;
  readonly requirement: Requirement;
}

interface FewActions {
  /** With ends that are whole steps. */
  readonly levers: readonly Lever[];
  readonly requirement: Requirement;
  /** The levers that are in every set, and the size of a set. */
  readonly forced: readonly number[];
  readonly most: number;
  /** The cheapest plan that moves no other levers. */
  solve(set: readonly number[]): PricedPlan | null;
}

const PRICE_STEPS = 10;
/** A bound takes this share of the time of a subproblem. */
const BOUND_WORK = 0.25;

/** @param budget - Counts the subproblems that may still be solved. */
export function searchFewActions(search: FewActions, budget: { left: number }): Float64Array | null {
  const { levers, forced, most, solve } = search;
  const [earnings, gains] = [new Float64Array(levers.length), new Float64Array(levers.length)];
  let best: PricedPlan | null = null;

  /** A lower bound on the squared cost of `chosen` and the best others, which it moves to the front of `open`. */
  function boundOf(chosen: readonly number[], open: number[], ceiling: number): number {
    const { coefficients, least } = best?.requirement ?? search.requirement;
    const all = [...chosen, ...open];
    let steepness = 0;
    for (const j of all) steepness += (coefficients[j] / levers[j].weight) ** 2;
    if (!(least > 0 && steepness > 0)) return 0;
    // With all levers and no ends the price would be `low`.
    let low = (2 * least) / steepness;
    let high = Infinity;
    let bound = 0;
    for (let round = 0; round < PRICE_STEPS && bound < ceiling; round++) {
      const price = high < Infinity ? Math.sqrt(low * high) : low * 2 ** (round + 1);
      for (const j of all) {
        const { weight, min, max, step } = levers[j];
        const free = (price * coefficients[j]) / (2 * weight * weight);
        const change = clamp(step > 0 ? Math.round(free / step) * step : free, min, max);
        gains[j] = coefficients[j] * change;
        earnings[j] = price * gains[j] - (weight * change) ** 2;
      }
      open.sort((a, b) => earnings[b] - earnings[a] || a - b);
      let earned = 0;
      let gained = 0;
      for (let k = 0; k < most; k++) {
        const j = k < chosen.length ? chosen[k] : open[k - chosen.length];
        earned += earnings[j];
        gained += gains[j];
      }
      bound = Math.max(bound, price * least * (1 - 1e-9) - earned);
      if (gained < least * (1 - 1e-9)) low = price;
      else high = price;
    }
    // Even at a price beyond all reason, these levers give too little.
    return high < Infinity
      ? bound
      : Math.max(bound, reachOf(chosen, open) < least * (1 - 1e-9) ? Infinity : 0);
  }

  function reachOf(chosen: readonly number[], open: readonly number[]): number {
    const { coefficients } = best?.requirement ?? search.requirement;
    const reach = (j: number) =>
      Math.max(coefficients[j] * levers[j].min || 0, coefficients[j] * levers[j].max || 0);
    const others = open.map(reach).sort((a, b) => b - a);
    return sum([...chosen.map(reach), ...others.slice(0, most - chosen.length)]);
  }

  function visit(chosen: readonly number[], open: number[]): void {
    for (; chosen.length + open.length >= most && budget.left >= 0; open.shift()) {
      const ceiling = (best?.cost ?? Infinity) * (1 - 1e-9);
      budget.left -= BOUND_WORK;
      if (boundOf(chosen, open, ceiling) >= ceiling) return;
      if (chosen.length === most) {
        const plan = solve(chosen);
        if (plan && plan.cost < ceiling) best = plan;
        return;
      }
      visit([...chosen, open[0]], open.slice(1));
    }
  }

  const open = [...levers.keys()].filter((j) => !forced.includes(j) && levers[j].min < levers[j].max);
  if (forced.length <= most) visit(forced, open);
  return (best as PricedPlan | null)?.changes ?? null;
}
