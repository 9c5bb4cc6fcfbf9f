// Decides from separating sets which unshielded triples are colliders.

import { reportProgress } from "../../../core/progress.ts";
import type { Lists } from "../../../graph/links.ts";
import type { Triple } from "../../../graph/marks.ts";
import type { Visit } from "../../independence/test.ts";
import {
  binomial,
  type ColliderRule,
  type ConstraintSearch,
  type SeparatingSet,
  type Skeleton,
  trianglePlace,
} from "./search.ts";

/** Log p-values closer than this differ only by rounding. */
export const TIE = 1e-9;

export interface Verdict {
  readonly triple: Triple;
  /** Undefined when the evidence is split, or there is none. */
  readonly isCollider: boolean | undefined;
  /** How firmly it is a collider, to settle conflicts. */
  readonly strength: number;
}

/** The separating sets of two variables, tallied by whether they hold each node that lies between the two. */
export class Ballot {
  readonly a: number;
  readonly c: number;
  readonly middles: number[] = [];
  best: SeparatingSet | undefined;
  #sets = 0;
  readonly #holding: number[] = [];
  /** The highest log p-value for each middle: at twice its position without it, and one further with it. */
  readonly #highest: number[] = [];

  constructor(a: number, c: number) {
    this.a = a;
    this.c = c;
  }

  addMiddle(middle: number): void {
    this.middles.push(middle);
    this.#holding.push(0);
    this.#highest.push(-Infinity, -Infinity);
  }

  add(given: readonly number[], logPValue: number): void {
    const { middles } = this;
    const holding = this.#holding;
    const highest = this.#highest;
    this.#sets++;
    if (this.best === undefined || logPValue > this.best.logPValue + TIE)
      this.best = { given: given.slice(), logPValue };
    for (let i = 0; i < middles.length; i++) {
      const holds = given.includes(middles[i]) ? 1 : 0;
      holding[i] += holds;
      if (logPValue > highest[2 * i + holds]) highest[2 * i + holds] = logPValue;
    }
  }

  /** A visitor that adds each separating set of one size. */
  counter(search: ConstraintSearch, size: number): Visit {
    return (subset, score) => {
      this.add(subset, Math.log(search.scanner.pValue(score, size)));
      return false;
    };
  }

  /** Adds every separating subset of one size of either end's list. */
  collect(search: ConstraintSearch, lists: Lists, size: number): void {
    search.scanEither(this.a, this.c, lists[this.a], lists[this.c], size, this.counter(search, size));
  }

  verdict(position: number, rule: ColliderRule): Verdict {
    const triple: Triple = [this.a, this.middles[position], this.c];
    if (this.#sets === 0) return { triple, isCollider: undefined, strength: 0 };
    const share = this.#holding[position] / this.#sets;
    const [without, within] = [this.#highest[2 * position], this.#highest[2 * position + 1]];
    const isSplit =
      rule === "conservative"
        ? share > 0 && share < 1
        : rule === "majority"
          ? share === 0.5
          : Math.abs(without - within) <= TIE;
    const isCollider = rule === "conservative" || rule === "majority" ? share < 0.5 : without > within;
    return {
      triple,
      isCollider: isSplit ? undefined : isCollider,
      strength: Math.exp(without) - Math.exp(within),
    };
  }
}

export function openBallots(search: ConstraintSearch, triples: readonly Triple[]): Ballot[] {
  const ballots = new Map<number, Ballot>();
  for (const [a, middle, c] of triples) {
    const ballot = ballots.get(search.pairKey(a, c)) ?? new Ballot(a, c);
    ballots.set(search.pairKey(a, c), ballot);
    ballot.addMiddle(middle);
  }
  return [...ballots.values()];
}

/** Retests each pair given every subset of either end's neighbors (Ramsey, Spirtes and Zhang 2006). */
export function retest(search: ConstraintSearch, ballots: readonly Ballot[], lists: Lists): void {
  let open = ballots;
  for (let size = 0; open.length > 0 && size <= search.settings.depth; size++) {
    const costs = open.map(({ a, c }) => binomial(lists[a].length, size) + binomial(lists[c].length, size));
    const highest = search.affordableCost(costs, size);
    const stage = `colliders, sets of ${size}`;
    open = open.filter((ballot, position) => {
      const { a, c } = ballot;
      reportProgress(search.settings, stage, position, costs.length);
      if (costs[position] > highest) {
        for (const end of [a, c])
          if (lists[end].length >= Math.max(lists[a].length, lists[c].length)) search.limited.add(end);
        return false;
      }
      ballot.collect(search, lists, size);
      return Math.max(lists[a].length, lists[c].length) > size;
    });
  }
}

/**
 * Adds the sets that removed the edge. The skeleton stopped at the first that it met; taking all of that size,
 * and keeping the best on record, leaves no trace of the order in which they came.
 */
function recall(search: ConstraintSearch, skeleton: Skeleton, ballot: Ballot): void {
  const key = search.pairKey(ballot.a, ballot.c);
  const marginal = skeleton.marginalPValues[trianglePlace(ballot.a, ballot.c)];
  const recorded = skeleton.separations.get(key);
  if (marginal > 0) ballot.add([], Math.log(marginal));
  if (recorded === undefined) return;
  const lists = skeleton.drawnFrom[recorded.given.length];
  if (lists) ballot.collect(search, lists, recorded.given.length);
  if (ballot.best) skeleton.separations.set(key, ballot.best);
  else ballot.add(recorded.given, recorded.logPValue);
}

export function verdictsOf(ballots: readonly Ballot[], rule: ColliderRule): Verdict[] {
  return ballots.flatMap((ballot) => ballot.middles.map((_, position) => ballot.verdict(position, rule)));
}

/**
 * Decides which triples, whose ends are not adjacent, are colliders. Where the rule's own evidence is lacking,
 * because knowledge removed the edge or no subset of the final neighbors separates, the other kind serves.
 */
export function judgeTriples(
  search: ConstraintSearch,
  skeleton: Skeleton,
  triples: readonly Triple[],
  rule: ColliderRule,
): Verdict[] {
  const ballots = openBallots(search, triples);
  const { neighbors } = skeleton.graph;
  if (rule !== "sepset") retest(search, ballots, neighbors);
  for (const ballot of ballots) if (ballot.best === undefined) recall(search, skeleton, ballot);
  const unseparated = ballots.filter(({ best }) => best === undefined);
  if (rule === "sepset") retest(search, unseparated, neighbors);
  return verdictsOf(ballots, rule);
}
