// One student's plans under a study's rules.

import { counted, listWords, roundForText } from "../../core/wording.ts";
import { describeFormula } from "../../data/formula/describe.ts";
import { splitFilter } from "../../data/formula/functions.ts";
import { eventKindsOf, formulaRange, limitOn, windowOf } from "../../data/formula/inspect.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { conjunctsOf, isCall } from "../../data/formula/tree.ts";
import {
  leverOf,
  rangeAround,
  readBound,
  readMaxActions,
} from "../../methods/counterfactual/plans/actions.ts";
import {
  cheapestChanges,
  closestChanges,
  findAlternatives,
  gainSd,
  type PlanProblem,
} from "../../methods/counterfactual/plans/search.ts";
import { logit, sigmoid } from "../../numeric/distributions/logit.ts";
import { clamp, dot, mean } from "../../numeric/summary.ts";
import { type Better, signOf } from "./goal.ts";
import type { PlanRules, StudyLever } from "./rules.ts";

export interface StudyPlan {
  readonly changes: Readonly<Record<string, number>>;
  /** The values that the plan leads to, for all that it may move; for a pass/fail outcome, the chance of a 1. */
  readonly after: Readonly<Record<string, number>>;
  /** The chance that the plan reaches the goal. */
  readonly probability: number;
  /** Each change in the student's terms, such as "be active on about 2 more days a week". */
  readonly steps: readonly string[];
  /** Whether a search for this student's plans ended at its work limit, so that a cheaper one may exist. */
  readonly limitReached: boolean;
}

// A change in the student's own terms.

/** "about 2 more days a week" or, where a weekly figure would be too coarse, "3 more days in all". */
function amountOver(change: number, days: number | null, noun: string): string {
  const size = Math.abs(change);
  const weekly = days !== null && days > 7 ? (size * 7) / days : 0;
  const isWeekly = weekly >= 1 && Math.abs(Math.round(weekly) - weekly) <= 0.2 * weekly;
  const which = change > 0 ? "more" : "fewer";
  const amount = counted(isWeekly ? Math.round(weekly) : Math.ceil(size), `${which} ${noun}`);
  return isWeekly ? `about ${amount} a week` : `${amount} in all`;
}

/** Wording for counts of days, sessions or events, where no filter but the kind of event and the days would be lost in it. */
function describeAmount(text: string, change: number, days: number | null): string | undefined {
  const formula = parseFormula(text);
  if (formula.node !== "call" || !isCall(formula, "count", "distinct", "sessions")) return undefined;
  const { operands, filter } = splitFilter(formula);
  const kinds = eventKindsOf(formula);
  const conditions = conjunctsOf(filter).filter((condition) => !limitOn("day", condition));
  if (conditions.length > Math.min(1, kinds.length)) return undefined;
  const { from, to } = windowOf(filter);
  const when = (from > 0 ? ` from day ${from}` : "") + (to < Infinity ? ` until day ${to}` : "");
  const kind = kinds.length > 0 ? `${listWords(kinds[0].values).replace(" and ", " or ")} ` : "";
  if (formula.name === "distinct") {
    if (!isCall(operands[0], "date")) return undefined;
    return `${kind ? `have ${kind}activity` : "be active"} on ${amountOver(change, days, "day")}${when}`;
  }
  return `aim for ${amountOver(change, days, formula.name === "count" ? `${kind}event` : `${kind}session`)}${when}`;
}

/** @param openShare - The share of the lever's days that is still ahead. */
function describeChange(
  { variable, formula, days }: StudyLever,
  from: number,
  change: number,
  openShare = 1,
): string {
  const amount = formula === null ? undefined : describeAmount(formula, change, days && days * openShare);
  if (amount) return amount;
  const isShare = formula !== null && formulaRange(formula).unit === "share";
  // Enough digits to tell the two values apart.
  const digits = Math.min(8, Math.max(2, Math.ceil(Math.log10(Math.abs(from / change) || 1)) + 1));
  const show = (value: number) =>
    isShare ? `${roundForText(100 * value, digits)}%` : roundForText(value, digits);
  const subject = formula === null ? variable : describeFormula(formula);
  return `${change > 0 ? "raise" : "lower"} ${subject} from ${show(from)} to ${show(from + change)}`;
}

/** How a gain, known up to a standard deviation, bears on one student's goal. */
export interface Aim {
  requiredGain(sd: number): number;
  probability(gain: number, sd: number): number;
}

export interface Prospect {
  readonly outcome: string;
  readonly passFail: boolean;
  readonly better: Better;
  readonly aim: Aim;
  /** The student's value of each of the rules' limits, NaN where it is unknown. */
  readonly values: readonly number[];
  /** Per lever, where known: what its value would be if the whole course were like each of the student's units. */
  readonly periods?: readonly (readonly number[] | undefined)[];
  /** Per lever, the share of its room for change that is still open; 0 once it is past. Default: all of it. */
  readonly openShares?: readonly number[];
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

function problemOf(rules: PlanRules, { aim, values, openShares, better }: Prospect): PlanProblem {
  const limits = rules.limits.map(({ variable, response, bound, strict }, index) => {
    const given = readBound(variable, bound);
    const [min, max] = (strict ? given : rangeAround(values[index], given)).map((end) => end - values[index]);
    return { response: Float64Array.from(response), min, max };
  });
  const levers = rules.levers.map((rule, j) => {
    const lever = leverOf(rule, {});
    const share = Number.isNaN(values[j]) ? 0 : (openShares?.[j] ?? 1);
    if (share === 1) return lever;
    const open = (room: number) => (share > 0 ? share * room : 0);
    return {
      ...lever,
      min: Math.max(lever.min, Math.min(0, open(limits[j].min))),
      max: Math.min(lever.max, Math.max(0, open(limits[j].max))),
    };
  });
  return {
    levers,
    limits: limits.filter((_, index) => !Number.isNaN(values[index])),
    gains: Float64Array.from(rules.levers, ({ gain }) => signOf(better) * gain),
    gainCovariance: Float64Array.from(rules.gainCovariance.flat()),
    requiredGain: aim.requiredGain,
    norm: "l2",
    maxActions: readMaxActions(rules.maxActions),
  };
}

function describePlan(
  rules: PlanRules,
  prospect: Prospect,
  changes: Float64Array,
): Omit<StudyPlan, "limitReached"> {
  const problem = problemOf(rules, prospect);
  const { values, aim, outcome, passFail, better, openShares } = prospect;
  const probability = aim.probability(dot(problem.gains, changes), gainSd(problem, changes));
  const after = rules.limits.flatMap(({ variable, response, bound }, index) => {
    const held = rangeAround(values[index], readBound(variable, bound));
    return Number.isNaN(values[index])
      ? []
      : [[variable, clamp(values[index] + dot(response, changes), ...held)] as const];
  });
  const acted = [...changes.keys()].filter((j) => changes[j] !== 0);
  return {
    changes: Object.fromEntries(acted.map((j) => [rules.levers[j].variable, changes[j]])),
    after: Object.fromEntries(
      passFail ? [...after, [outcome, better === "lower" ? 1 - probability : probability]] : after,
    ),
    probability,
    steps: acted.map((j) => describeChange(rules.levers[j], values[j], changes[j], openShares?.[j])),
  };
}

/** The rules as one student meets them, with each curve replaced by its chord over a change. */
function alongChords(
  rules: PlanRules,
  { values, periods, outcome }: Prospect,
  changes: ArrayLike<number>,
): PlanRules {
  if (!rules.levers.some(({ curve }) => curve)) return rules;
  const factors = rules.levers.map(({ curve }, j) => {
    const own = periods?.[j]?.length ? periods[j] : [values[j]];
    if (!curve || Number.isNaN(own[0])) return 1;
    const chordAt = (value: number) => {
      const from = curve.offset + Math.max(0, value);
      return changes[j] === 0
        ? 1 / from
        : Math.log(Math.max(curve.offset, from + changes[j]) / from) / changes[j];
    };
    return mean(own.map(chordAt)) / curve.meanSlope;
  });
  return {
    ...rules,
    levers: rules.levers.map((lever, j) => ({ ...lever, gain: lever.gain * factors[j] })),
    gainCovariance: rules.gainCovariance.map((row, i) =>
      row.map((entry, j) => entry * factors[i] * factors[j]),
    ),
    limits: rules.limits.map((limit) =>
      limit.variable === outcome
        ? { ...limit, response: limit.response.map((gain, j) => gain * factors[j]) }
        : limit,
    ),
  };
}

/** Plans under chords that are lengthened until they span the plan. A longer chord is flatter, so the plan then holds. */
function planAlongChords(
  rules: PlanRules,
  prospect: Prospect,
  plan: (rules: PlanRules) => Float64Array | null,
): Float64Array | null {
  const isSpanned = (changes: Float64Array, by: ArrayLike<number>) =>
    rules.levers.every(({ curve }, j) => !curve || changes[j] <= by[j]);
  // Under its own chords a plan has gain to spare, so a smaller one may do.
  const tighten = (changes: Float64Array, rounds = 2): Float64Array => {
    const smaller = rounds > 0 ? plan(alongChords(rules, prospect, changes)) : null;
    return smaller && holds(smaller) ? tighten(smaller, rounds - 1) : changes;
  };
  const holds = (changes: Float64Array) => {
    const problem = problemOf(alongChords(rules, prospect, changes), prospect);
    return dot(problem.gains, changes) >= problem.requiredGain(gainSd(problem, changes));
  };
  const reach = rules.levers.map(() => 0);
  for (let round = 0; round < MOST_CHORDS; round++) {
    const changes = plan(alongChords(rules, prospect, reach));
    if (!changes || !rules.levers.some(({ curve }) => curve)) return changes;
    if (holds(changes) || isSpanned(changes, reach)) return tighten(changes);
    for (const [j, change] of changes.entries()) reach[j] = Math.max(reach[j], (1 + CHORD_MARGIN) * change);
  }
  return null;
}

export function findPlans(rules: PlanRules, prospect: Prospect, alternatives = 0): Plans {
  let limitReached = false;
  const describe = (changes: Float64Array) => ({
    ...describePlan(alongChords(rules, prospect, changes), prospect, changes),
    limitReached,
  });
  const cheapestUnder = (some: PlanRules, barred: readonly number[]) => {
    const problem = problemOf(some, prospect);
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
    const changes = planAlongChords(rules, prospect, (some) => cheapestUnder(some, barred));
    return changes && new Map([...changes.entries()].filter(([, change]) => change !== 0));
  };
  const none = new Float64Array(rules.levers.length);
  const first = cheapestWithout([]);
  if (first) {
    const found = [first, ...findAlternatives(first, cheapestWithout, alternatives)];
    return {
      plans: found.map((changes) => describe(none.map((_, j) => changes.get(j) ?? 0))),
      closest: null,
    };
  }
  // A bound that the student already breaks, and cannot mend, should not hide the changes that would help.
  const lenient = { ...rules, limits: rules.limits.map((limit) => ({ ...limit, strict: false })) };
  const closestUnder = (some: PlanRules) =>
    planAlongChords(some, prospect, (chords) =>
      closestChanges(problemOf(chords, prospect), { left: CLOSEST_WORK_LIMIT }),
    );
  return { plans: [], closest: describe(closestUnder(rules) ?? closestUnder(lenient) ?? none) };
}
