// Looking back: what would have brought each student to the goal, all else about that student being the same.

import { type ProgressOptions, reportRow } from "../../core/progress.ts";
import { listWords, quote, roundForText } from "../../core/wording.ts";
import { readLabels, readNumbers, rowCount } from "../../data/table/read.ts";
import { readBound } from "../../methods/counterfactual/plans/actions.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { normalCdf, normalQuantile } from "../../numeric/distributions/tails.ts";
import { fitForecaster, forecast } from "../forecast/forecaster.ts";
import type { Forecaster } from "../forecast/model.ts";
import type { Cohort } from "../measure/cohort.ts";
import { readCourseLevels } from "../measure/courses.ts";
import type { Prepared } from "../measure/measure.ts";
import { studentIds } from "../measure/population.ts";
import type { Spec } from "../spec.ts";
import { type Better, missesGoal, signOf } from "./goal.ts";
import type { Prospect, StudyPlan } from "./plans.ts";
import { type Aim, createPlanner, passingAim } from "./plans.ts";
import type { PlanRules, UsableEffect } from "./rules.ts";
import { countRemaining } from "./set-work.ts";

/** What would have brought one student to the goal or, if `feasible` is false, closest to it. */
export interface StudyAdvice extends StudyPlan {
  /** The id; where the roster has none, the row's number from 1. */
  readonly student: string;
  readonly feasible: boolean;
  readonly before: Readonly<Record<string, number>>;
  readonly reason: string;
}

interface PastStudent {
  readonly student: string;
  readonly outcome: number;
  /** Of each of the rules' limits, NaN where it is unknown. */
  readonly values: readonly number[];
  /** For a pass/fail outcome, the log-odds of a 1 that the student had. */
  readonly logOdds: number;
  readonly periods: Prospect["periods"];
  readonly openings: Prospect["openings"];
}

interface AdviceInput {
  readonly rules: PlanRules;
  readonly outcome: string;
  readonly passFail: boolean;
  readonly better: Better;
  readonly labels: Readonly<Record<string, string>>;
  readonly goal: number;
  /** The outcome, before rounding, that reaches the goal. */
  readonly threshold: number;
}

/**
 * The student's own noise is known, so only the effects are uncertain. A mark in whole steps also hides where in its
 * step the student was, and reaches the goal from `slack` below it.
 */
function gapAim(gap: number, slack: number, probability: number): Aim {
  const margin = normalQuantile(probability);
  const errorOf = (sd: number) => Math.hypot(sd, slack / Math.sqrt(3));
  return {
    requiredGain: (sd) => gap + Math.max(0, margin * errorOf(sd) - slack),
    probability: (gain, sd) =>
      errorOf(sd) > 0 ? normalCdf((gain - gap + slack) / errorOf(sd)) : Number(gain >= gap),
  };
}

/** A student who failed had noise in the lower 1 - p of its range, so a rise to p' saves (p' - p) / (1 - p) of them. */
function failedAim(logOdds: number, probability: number): Aim {
  const had = Math.min(sigmoid(logOdds), 1 - 1e-9);
  const aim = passingAim(logOdds, had + probability * (1 - had));
  return { ...aim, probability: (gain, sd) => Math.max(0, (aim.probability(gain, sd) - had) / (1 - had)) };
}

/** What stands in a student's way besides the size of the gap: a bound that stays broken, or an unknown value. */
function listObstacles({ limits, levers }: PlanRules, { after }: StudyPlan): string[] {
  const broken = limits.filter(({ variable, bound, strict }) => {
    const [min, max] = readBound(variable, bound);
    return strict && (after[variable] < min || after[variable] > max);
  });
  const unknown = levers.filter(({ variable }) => !Object.hasOwn(after, variable));
  return [
    ...broken.map(({ variable }) => `${quote(variable)} starts outside its bounds, and stays there.`),
    ...unknown.map(({ variable }) => `${quote(variable)} has no value, so it cannot be advised.`),
  ];
}

function explainFailure({ rules, outcome, passFail, goal, better }: AdviceInput, closest: StudyPlan): string {
  const limit = passFail ? undefined : rules.limits.at(-1);
  const best = limit?.bound[better === "lower" ? 0 : 1] ?? goal;
  if (missesGoal(best, goal, better)) {
    const source = limit?.strict ? "" : " among the students studied";
    return `The goal is unreachable: ${quote(outcome)} is at ${better === "lower" ? "least" : "most"} ${roundForText(best, 6)}${source}.`;
  }
  if (rules.levers.length === 0)
    return "No behavior that may be advised has a supported effect in its allowed direction.";
  const chance = roundForText(Math.round(100 * closest.probability) / 100);
  return [
    `No allowed change reaches the goal with probability ${rules.probability}.`,
    ...listObstacles(rules, closest),
    ...(closest.steps.length > 0 && closest.probability >= 0.005
      ? [`The closest has probability ${chance}: ${listWords(closest.steps)}.`]
      : []),
  ].join(" ");
}

export function advise(
  input: AdviceInput,
  students: readonly PastStudent[],
  progress: ProgressOptions,
): StudyAdvice[] {
  const { rules, outcome, passFail, goal, better } = input;
  const sign = signOf(better);
  // A goal between 0 and 1 is a chance.
  const asked = better === "lower" ? 1 - goal : goal;
  const findPlans = createPlanner(rules, input);
  return students.map(({ student, values, periods, openings, logOdds, outcome: reached }, done) => {
    reportRow(progress, "advice", done, students.length, 10);
    const chance = passFail && asked < 1 ? Math.max(asked, rules.probability) : rules.probability;
    const aim = passFail
      ? failedAim(sign * logOdds, chance)
      : gapAim(sign * (goal - reached), Math.max(0, sign * (goal - input.threshold)), chance);
    const { plans, closest } = findPlans({ aim, values, periods, openings });
    const plan = closest ?? plans[0];
    const known = rules.limits
      .map(({ variable }, index) => [variable, values[index]] as const)
      .filter(([, value]) => !Number.isNaN(value));
    return {
      student,
      feasible: closest === null,
      ...plan,
      before: Object.fromEntries([...known, [outcome, reached]]),
      reason: closest ? explainFailure(input, closest) : `To reach the goal, ${listWords(plan.steps)}.`,
    };
  });
}

// The students who fell short of the goal, as advice needs them.

export interface Hindsight {
  readonly forecaster: Forecaster;
  /** Every roster row's log-odds of passing given all of its behavior. */
  readonly logOdds: Float64Array;
}

export function fitHindsight({ measured, population }: Prepared, rows: Int32Array, spec: Spec): Hindsight {
  const forecaster = fitForecaster(measured, population, rows, { ...spec, decisionDay: undefined });
  return { forecaster, logOdds: forecast(forecaster, measured.table, rowCount(measured.table)).scores };
}

/** Those who stayed, in roster order. */
export function listBelowGoal(
  { measured: { table }, population, stayed, spec }: Prepared,
  {
    cohort,
    rules,
    usable,
    goal,
    logOdds,
  }: {
    cohort: Cohort;
    rules: PlanRules;
    usable: readonly UsableEffect[];
    goal: number;
    logOdds: Float64Array | null;
  },
): PastStudent[] {
  const positions = new Map(Array.from(cohort.rosterRows, (row, position) => [row, position]));
  const columns = rules.limits.map(({ variable }) => {
    if (variable === spec.outcome) return population.outcome;
    const yes = cohort.variables.find(({ name }) => name === variable)?.levels?.[1];
    if (yes === undefined) return readNumbers(table, variable);
    const { codes, levels } = readLabels(table, variable);
    return Float64Array.from(codes, (code) => (code < 0 ? Number.NaN : Number(levels[code] === yes)));
  });
  const courseOf = readCourseLevels(
    table,
    rules.levers.find(({ setWork }) => setWork)?.setWork?.columns ?? [],
  );
  const ids = studentIds(table, spec.log.student);
  return Array.from(
    stayed.filter((row) => missesGoal(population.outcome[row], goal, spec.better)).sort(),
    (row) => ({
      student: ids[row],
      outcome: population.outcome[row],
      values: columns.map((values) => values[row]),
      logOdds: logOdds?.[row] ?? 0,
      openings: rules.levers.map(({ setWork }) => ({
        share: 1,
        most: setWork ? countRemaining(setWork, courseOf(row)) : Infinity,
      })),
      periods: positions.has(row)
        ? usable.map(({ periodsOf }) => periodsOf(positions.get(row) ?? 0))
        : undefined,
    }),
  );
}
