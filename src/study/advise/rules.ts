// What plans are made of: the supported, actionable effects, and the limits on what they move.
import { lookUp } from "../../core/names.ts";
import { reportProgress } from "../../core/progress.ts";
import { formulaRange } from "../../data/formula/inspect.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { printFormula } from "../../data/formula/print.ts";
import { call, type Expression } from "../../data/formula/tree.ts";
import { readNumbers } from "../../data/table/read.ts";
import {
  type AllowedAction,
  type Bound,
  leverOf,
  readBound,
} from "../../methods/counterfactual/plans/actions.ts";
import { valuesOf } from "../../methods/variables/evaluate.ts";
import { gather } from "../../numeric/grouping.ts";
import { observedValues } from "../../numeric/missing.ts";
import { clamp, dot, extent, quantile } from "../../numeric/summary.ts";
import type { Curve } from "../estimate/comparison.ts";
import type { FoundEffect } from "../estimate/effects.ts";
import { createLinearSlopes } from "../estimate/linear-slopes.ts";
import type { Regressions } from "../estimate/regressions.ts";
import { measurePeriods } from "../measure/activity.ts";
import type { Cohort } from "../measure/cohort.ts";
import type { Courses } from "../measure/courses.ts";
import type { Measured } from "../measure/variables.ts";
import { daysRead, isAmount } from "../measure/variables.ts";
import { MODEL_ERROR, SELECTION_ALLOWANCE } from "../policy.ts";
import type { Spec } from "../spec.ts";
import { type Better, signOf } from "./goal.ts";
import { measureSetWork, type SetWork } from "./set-work.ts";

export interface StudyLever {
  readonly variable: string;
  readonly direction: AllowedAction["direction"];
  readonly weight: number;
  readonly step: number;
  /** What one unit adds to the outcome, on average; for a pass/fail outcome, to its log-odds. */
  readonly gain: number;
  /** How its returns diminish. Without one, every unit adds `gain`. */
  readonly curve?: Curve | null;
  /** The formula that words its advice, and the days that it covers; null for a roster's column. */
  readonly formula: string | null;
  readonly days: number | null;
  /** The day, from the start, on which those days end. */
  readonly endDay: number | null;
  /** Whether the user gave it words of their own, which plans then use. */
  readonly labeled?: boolean;
  /** For a share: a plan states it as so many in this number, the events of a typical student, up to ten. */
  readonly parts?: number | null;
  /** For a count of set pieces of work. */
  readonly setWork?: SetWork | null;
}

/** A variable that plans move, directly or as a knock-on effect. */
export interface StudyLimit {
  readonly variable: string;
  /** Its change per unit of each lever. */
  readonly response: readonly number[];
  readonly bound: Bound;
  /** A bound that the user set holds strictly. An observed range widens to hold a student who lies outside it. */
  readonly strict: boolean;
}

export interface PlanRules {
  readonly levers: readonly StudyLever[];
  readonly gainCovariance: readonly (readonly number[])[];
  /** The levers' own variables come first, in their order; a numeric outcome comes last. */
  readonly limits: readonly StudyLimit[];
  readonly probability: number;
  readonly maxActions: number | null;
}

/** Whether a change in the allowed direction would make the outcome worse. */
export function goesAgainst(
  { direction }: AllowedAction,
  estimate: number,
  better: Better = "higher",
): boolean {
  const gain = signOf(better) * estimate;
  return direction === "up" ? gain < 0 : direction === "down" && gain > 0;
}

/**
 * Sampling errors are correlated as the students' influences on them are. Doubt about a trait's strength, and about
 * the form of a model between students, is taken to be common to all effects.
 */
function covarianceOfGains(effects: readonly UsableEffect[]): number[][] {
  const parts = effects.map(({ slope: { estimate, intervalSe, totalSe, influences }, within }) => {
    const allowance = 1 + SELECTION_ALLOWANCE * (totalSe / estimate) ** 2;
    const scale = (intervalSe * allowance) / (Math.sqrt(dot(influences, influences)) || 1);
    return {
      sampling: influences.map((influence) => influence * scale),
      trait: allowance * Math.sqrt(Math.max(0, totalSe ** 2 - intervalSe ** 2)),
      shape: within ? 0 : MODEL_ERROR * estimate,
    };
  });
  return parts.map((a) =>
    parts.map(
      (b) =>
        (a.sampling.length === b.sampling.length ? dot(a.sampling, b.sampling) : 0) +
        a.trait * b.trait +
        a.shape * b.shape,
    ),
  );
}

function boundOf(
  cohort: Cohort,
  node: number,
  lastDay: number | null,
  bounds: Spec["bounds"],
): Pick<StudyLimit, "bound" | "strict"> {
  const { name, formula, values } = cohort.variables[node];
  const given = lookUp(bounds, name);
  const [min, max] = given ? readBound(name, given) : extent(observedValues(values[0]));
  const natural = formula === null ? { min, max } : formulaRange(formula, { days: lastDay ?? undefined });
  const finite = (end: number) => (Number.isFinite(end) ? end : null);
  // Events before the start can put an observed value past the formula's natural range, which then yields.
  const bound = given ? [Math.max(min, natural.min), Math.min(max, natural.max)] : [min, max];
  return { bound: [finite(bound[0]), finite(bound[1])], strict: given !== undefined };
}

function daysOf(
  formula: Expression | null,
  firstDay: number,
  lastDay: number | null,
): Pick<StudyLever, "days" | "endDay"> {
  if (formula === null || lastDay === null) return { days: null, endDay: null };
  const { from, to } = daysRead(formula);
  const endDay = clamp(to, 0, lastDay);
  return { days: endDay - clamp(from, firstDay, endDay), endDay };
}

export interface RulesInput {
  readonly cohort: Cohort;
  readonly covariance: Float64Array;
  readonly usable: readonly UsableEffect[];
  readonly measured: Measured;
  readonly courses: Courses | null;
}

/** An effect that may be advised, with the shape of its returns. */
export interface UsableEffect extends FoundEffect {
  readonly action: AllowedAction;
  readonly curve: Curve | null;
  /** For each student studied, what the behavior would total if every stretch of the course were like each of theirs. */
  periodsOf(student: number): readonly number[] | undefined;
}

const MOST_PARTS = 10;

/** The whole pieces in which a behavior comes, if it is a share or counts set work. */
function measurePieces(
  { log, lastDay, table }: Measured,
  { variables, rosterRows }: Cohort,
  node: number,
  decisionDay: number | undefined,
  courses: Courses | null,
): Pick<StudyLever, "parts" | "setWork"> {
  const { name, formula, expression } = variables[node];
  if (!log || formula === null || expression === null) return {};
  const { unit, whole } = formulaRange(formula);
  if (unit === "share") {
    const share = parseFormula(formula);
    if (share.node !== "call" || share.name !== "share") return { parts: MOST_PARTS };
    const [events] = valuesOf(log, [{ formula: printFormula(call("count", ...share.args.slice(1))) }]);
    return { parts: clamp(Math.round(quantile(gather(events, rosterRows), 0.5)), 2, MOST_PARTS) };
  }
  const { days, endDay } = daysOf(expression, decisionDay ?? 0, lastDay);
  if (!isAmount(expression) || !whole || unit === "days" || days === null || endDay === null) return {};
  const counted = { formula, from: endDay - days, to: endDay, counts: readNumbers(table, name) };
  return { setWork: measureSetWork(log, counted, rosterRows, courses) };
}

export function listUsable(
  {
    cohort,
    measured,
    regressions,
    effects,
  }: { cohort: Cohort; measured: Measured; regressions: Regressions; effects: readonly FoundEffect[] },
  actionable: ReadonlyMap<number, AllowedAction>,
  spec: Spec,
): UsableEffect[] {
  const { decisionDay, better } = spec;
  return effects.flatMap((found, done): UsableEffect[] => {
    const { variable, effect, within, question } = found;
    const action = actionable.get(variable);
    if (!action || !effect.supported || goesAgainst(action, effect.estimate, better)) return [];
    reportProgress(spec, "returns", done, effects.length);
    if (within)
      return [
        { ...found, action, curve: within.curve, periodsOf: (student: number) => within.periods[student] },
      ];
    const periods = measurePeriods(
      measured,
      cohort.variables[variable].expression,
      cohort.rosterRows,
      decisionDay,
    );
    return [
      {
        ...found,
        action,
        ...regressions.curveOf(question, periods),
        periodsOf: (student: number) => periods?.map((values) => values[student]),
      },
    ];
  });
}

export function buildRules(
  { cohort, covariance, usable, measured, courses }: RulesInput,
  spec: Spec,
): PlanRules {
  const { lastDay } = measured;
  const levers = usable.map(({ variable, action, effect, slope, curve }, done): StudyLever => {
    reportProgress(spec, "rules", done, usable.length);
    const { name, expression, values } = cohort.variables[variable];
    const { weight, step } = leverOf(action, {
      sd: effect.sd,
      whole: observedValues(values[0]).every(Number.isInteger),
    });
    return {
      variable: name,
      direction: action.direction,
      weight,
      step,
      gain: slope.estimate,
      curve,
      formula: expression && printFormula(expression),
      ...daysOf(expression, spec.decisionDay ?? 0, lastDay),
      labeled: lookUp(spec.labels, name) !== undefined,
      ...measurePieces(measured, cohort, variable, spec.decisionDay, courses),
    };
  });
  const isKnockOn = (node: number) => {
    const { name, role, levels } = cohort.variables[node];
    return !levels && (role === "behavior" || lookUp(spec.bounds, name) !== undefined);
  };
  const moved = new Set([
    ...usable.map(({ variable }) => variable),
    ...usable.flatMap(({ orientation }) => orientation.downstream.filter(isKnockOn)),
  ]);
  const slopesOf = createLinearSlopes(cohort, covariance);
  const responseOf = (node: number) =>
    usable.map(({ variable, orientation, slope }) => {
      if (node === cohort.outcome) return slope.estimate;
      if (!orientation.downstream.includes(node)) return Number(node === variable);
      return slopesOf(variable, orientation.adjustFor, node)[0];
    });
  return {
    levers,
    gainCovariance: covarianceOfGains(usable),
    limits: [...moved, ...(cohort.passFail ? [] : [cohort.outcome])].map((node) => ({
      variable: cohort.variables[node].name,
      response: responseOf(node),
      ...boundOf(cohort, node, lastDay, spec.bounds),
    })),
    probability: spec.probability,
    maxActions: spec.maxActions ?? null,
  };
}
