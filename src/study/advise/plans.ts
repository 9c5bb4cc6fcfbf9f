// One student's plans under a study's rules.

import { withoutResidue } from "../../core/number-format.ts";
import { type Bound, leverOf, rangeAround } from "../../methods/counterfactual/plans/actions.ts";
import {
  cheapestChanges,
  costOf,
  findAlternatives,
  gainSd,
  nearlyClosestChanges,
  type PlanProblem,
} from "../../methods/counterfactual/plans/search.ts";
import { logit, sigmoid } from "../../numeric/distributions/logit.ts";
import { unitVector } from "../../numeric/linalg/matrix.ts";
import { clamp, dot } from "../../numeric/summary.ts";
import { type Better, signOf } from "./goal.ts";
import type { PlanRules } from "./rules.ts";
import { createStepWords, type Setting } from "./steps.ts";

export interface StudyPlan {
  readonly changes: Readonly<Record<string, number>>;
  /** The values that the plan leads to, for all that it may move; for a pass/fail outcome, the chance of a 1. */
  readonly after: Readonly<Record<string, number>>;
  /** The chance that the plan reaches the goal. */
  readonly probability: number;
  /** Each change in the student's terms, such as "be active on about 2 more days a week between day 28 and day 56". */
  readonly steps: readonly string[];
  /** Whether a search for this student's plans ended at its work limit, so that a cheaper one may exist. */
  readonly limitReached: boolean;
}

/** How a gain, known up to a standard deviation, bears on one student's goal. */
export interface Aim {
  requiredGain(sd: number): number;
  probability(gain: number, sd: number): number;
}

/** What one lever still allows a student. */
export interface Opening {
  /** The share of its room for change that is still open; 0 once it is past. */
  readonly share: number;
  /** The pieces of work that are set, beyond which it cannot go. Default: no limit. */
  readonly most?: number;
  /** The share of the usual gain that a change brings. Default 1. */
  readonly worth?: number;
}

export interface Prospect {
  readonly aim: Aim;
  /** The student's value of each of the rules' limits, NaN where it is unknown. */
  readonly values: readonly number[];
  /** Per lever, where known: what its value would be if the whole course were like each of the student's units. */
  readonly periods?: readonly (readonly number[] | undefined)[];
  readonly openings: readonly Opening[];
}

export interface Plans {
  /** Those that reach the goal, cheapest first. */
  readonly plans: StudyPlan[];
  /** Where none does, the one that comes closest. */
  readonly closest: StudyPlan | null;
}

/** Subproblems per plan: to improve on the plans found, and to find any at all. A study makes hundreds of plans. */
const WORK_LIMITS = [300, 3000];
const CLOSEST_WORK_LIMIT = 200;
/** Each chord reaches a little past the last plan, so that few are needed. */
const CHORD_MARGIN = 0.3;
const MOST_CHORDS = 12;

/** The logistic curve averaged over Gaussian error is the same curve, flattened by this factor (MacKay 1992). */
export const flattening = (variance: number): number => Math.sqrt(1 + (Math.PI * variance) / 8);

/** Reaching a chance of passing from given log-odds, where a unit of gain adds `slope` to them. */
export function passingAim(logOdds: number, chance: number, slope = 1): Aim {
  return {
    requiredGain: (sd) => (logit(chance) * flattening((slope * sd) ** 2) - logOdds) / slope,
    probability: (gain, sd) => sigmoid((logOdds + slope * gain) / flattening((slope * sd) ** 2)),
  };
}

export const endsOf = ([min, max]: Bound): [number, number] => [min ?? -Infinity, max ?? Infinity];

const isSetWork = (opening?: Opening) => (opening?.most ?? Infinity) < Infinity;

/** How far each of the rules' limits lets this student's value move. */
function roomOf({ limits }: PlanRules, { values, openings }: Prospect, isLenient: boolean) {
  return limits.map(({ bound, strict }, index) => {
    const [value, given] = [values[index], endsOf(bound)];
    const [min, max] = strict && !isLenient ? given : rangeAround(value, given);
    return {
      min: min - value,
      max: Math.min(max, Math.max(value, openings[index]?.most ?? Infinity)) - value,
    };
  });
}

/** The share of each lever's average gain that this student gets: along a curve, that of its chord over a change. */
function worthOf({ levers, limits }: PlanRules, prospect: Prospect, changes: ArrayLike<number>) {
  const { values, periods, openings } = prospect;
  return levers.map(({ curve, gain }, j) => {
    const own = periods?.[j]?.length ? periods[j] : [values[j]];
    // There is no more set work than is set, so another lever is not credited with adding to it.
    let lost = 0;
    for (let k = 0; k < levers.length; k++)
      if (k !== j && isSetWork(openings[k])) lost += (limits[k].response[j] * levers[k].gain) / gain;
    const worth = (openings[j].worth ?? 1) * clamp(1 - lost, 0, 1);
    if (!curve || Number.isNaN(own[0])) return worth;
    let total = 0;
    for (const value of own) {
      const from = curve.offset + Math.max(0, value);
      total +=
        changes[j] === 0 ? 1 / from : Math.log(Math.max(curve.offset, from + changes[j]) / from) / changes[j];
    }
    return (worth * total) / own.length / curve.meanSlope;
  });
}

/** One student's problem, with each curve replaced by its chord over these changes. */
type Chords = (changes: ArrayLike<number>) => PlanProblem;

/** Plans under chords that are lengthened until they span the plan. A longer chord is flatter, so the plan then holds. */
function planAlongChords(
  { levers }: PlanRules,
  chords: Chords,
  plan: (problem: PlanProblem) => Float64Array | null,
): Float64Array | null {
  const isSpanned = (changes: Float64Array, by: ArrayLike<number>) =>
    levers.every(({ curve }, j) => !curve || changes[j] <= by[j]);
  // Under its own chords a plan has gain to spare, so a smaller one may do.
  const tighten = (changes: Float64Array, rounds = 2): Float64Array => {
    const smaller = rounds > 0 ? plan(chords(changes)) : null;
    const isNew = smaller?.some((change, j) => change !== changes[j]);
    return smaller && isNew && holds(smaller) ? tighten(smaller, rounds - 1) : changes;
  };
  const holds = (changes: Float64Array) => {
    const problem = chords(changes);
    return dot(problem.gains, changes) >= problem.requiredGain(gainSd(problem, changes));
  };
  const reach = levers.map(() => 0);
  for (let round = 0; round < MOST_CHORDS; round++) {
    const changes = plan(chords(reach));
    if (!changes || !levers.some(({ curve }) => curve)) return changes;
    if (holds(changes) || isSpanned(changes, reach)) return tighten(changes);
    for (const [j, change] of changes.entries()) reach[j] = Math.max(reach[j], (1 + CHORD_MARGIN) * change);
  }
  return null;
}

export interface PlanSetting extends Setting {
  readonly outcome: string;
  readonly passFail: boolean;
  readonly better: Better;
}

/** Finds the plans of one student after another. What they share is worked out once. */
export function createPlanner(
  rules: PlanRules,
  setting: PlanSetting,
): (prospect: Prospect, alternatives?: number) => Plans {
  const { outcome, passFail, better } = setting;
  const size = rules.levers.length;
  const wordings = rules.levers.map((lever) => createStepWords(lever, setting));
  const responses = rules.limits.map(({ response }) => Float64Array.from(response));

  function gainsUnder(worth: readonly number[], openings: readonly Opening[] = []) {
    const [effects, gains, gainCovariance] = [size, size, size * size].map(
      (length) => new Float64Array(length),
    );
    for (let i = 0; i < size; i++) {
      effects[i] = rules.levers[i].gain * worth[i];
      gains[i] = signOf(better) * effects[i];
      for (let j = 0; j < size; j++)
        gainCovariance[i * size + j] = rules.gainCovariance[i][j] * worth[i] * worth[j];
    }
    const responseOf = (index: number) => {
      if (isSetWork(openings[index])) return unitVector(size, index);
      return rules.limits[index].variable === outcome ? effects : responses[index];
    };
    return { gains, gainCovariance, responseOf };
  }
  const usual = gainsUnder(rules.levers.map(() => 1));
  function gainsOf(prospect: Prospect, changes: ArrayLike<number>) {
    const worth = worthOf(rules, prospect, changes);
    return worth.every((share) => share === 1) && !prospect.openings.some(isSetWork)
      ? usual
      : gainsUnder(worth, prospect.openings);
  }

  function chordsOf(prospect: Prospect, isLenient: boolean): Chords {
    const { aim, values, openings } = prospect;
    const room = roomOf(rules, prospect, isLenient);
    const known = [...room.keys()].filter((index) => !Number.isNaN(values[index]));
    const levers = rules.levers.map((rule, j) => {
      const lever = leverOf(rule, {});
      const share = Number.isNaN(values[j]) ? 0 : openings[j].share;
      if (share === 1) return lever;
      const open = (all: number) => (share > 0 ? share * all : 0);
      return {
        ...lever,
        min: Math.max(lever.min, Math.min(0, open(room[j].min))),
        max: Math.min(lever.max, Math.max(0, open(room[j].max))),
      };
    });
    return (changes) => {
      const { gains, gainCovariance, responseOf } = gainsOf(prospect, changes);
      return {
        levers,
        limits: known.map((index) => ({
          response: responseOf(index),
          min: room[index].min,
          max: room[index].max,
        })),
        gains,
        gainCovariance,
        requiredGain: aim.requiredGain,
        norm: "l2",
        maxActions: rules.maxActions ?? size,
      };
    };
  }

  function describePlan(prospect: Prospect, changes: Float64Array, limitReached: boolean): StudyPlan {
    const { values, aim, openings } = prospect;
    const under = gainsOf(prospect, changes);
    const probability = aim.probability(dot(under.gains, changes), gainSd(under, changes));
    const after = rules.limits
      .map(({ variable, bound }, index): [string, number] => {
        const held = rangeAround(values[index], endsOf(bound));
        const value = withoutResidue(values[index] + dot(under.responseOf(index), changes), values[index]);
        return [variable, clamp(value, ...held)];
      })
      .filter((_, index) => !Number.isNaN(values[index]));
    if (passFail) after.push([outcome, better === "lower" ? 1 - probability : probability]);
    const acted = [...changes.keys()].filter((j) => changes[j] !== 0);
    const stepOf = (j: number) => {
      return wordings[j]({
        from: values[j],
        change: changes[j],
        openShare: openings[j].share,
        most: openings[j].most,
      });
    };
    return {
      changes: Object.fromEntries(acted.map((j) => [rules.levers[j].variable, changes[j]])),
      after: Object.fromEntries(after),
      probability,
      steps: acted.map(stepOf),
      limitReached,
    };
  }

  return (prospect, alternatives = 0) => {
    const chords = chordsOf(prospect, false);
    let limitReached = false;
    const cheapestOf = (problem: PlanProblem, barred: readonly number[]) => {
      const levers = problem.levers.map((lever, j) =>
        barred.includes(j) ? { ...lever, min: 0, max: 0 } : lever,
      );
      for (const left of WORK_LIMITS) {
        const budget = { left };
        const changes = cheapestChanges({ ...problem, levers }, budget);
        limitReached ||= budget.left < 0 && (changes !== null || left === WORK_LIMITS.at(-1));
        if (changes || budget.left >= 0) return changes;
      }
      return null;
    };
    const cheapestWithout = (barred: readonly number[]) => {
      const changes = planAlongChords(rules, chords, (problem) => cheapestOf(problem, barred));
      return changes && new Map([...changes.entries()].filter(([, change]) => change !== 0));
    };
    const none = new Float64Array(size);
    const first = cheapestWithout([]);
    if (first) {
      const { levers } = chords(none);
      const found = [first, ...findAlternatives(first, cheapestWithout, alternatives)]
        .map((changes) => none.map((_, j) => changes.get(j) ?? 0))
        .sort((a, b) => costOf(levers, a, "l2") - costOf(levers, b, "l2"));
      return { plans: found.map((changes) => describePlan(prospect, changes, limitReached)), closest: null };
    }
    const closestUnder = (some: Chords) =>
      planAlongChords(rules, some, (problem) => nearlyClosestChanges(problem, { left: CLOSEST_WORK_LIMIT }));
    // A bound that the student already breaks, and cannot mend, should not hide the changes that would help.
    const closest = closestUnder(chords) ?? closestUnder(chordsOf(prospect, true)) ?? none;
    return { plans: [], closest: describePlan(prospect, closest, limitReached) };
  };
}
