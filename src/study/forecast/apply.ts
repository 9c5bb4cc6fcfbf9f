import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { reportProgress, reportRow } from "../../core/progress.ts";
import { parseOptions } from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import { checkHasRows } from "../../data/table/missing.ts";
import { hasColumn, rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { rowsWhere } from "../../numeric/grouping.ts";
import { extent } from "../../numeric/summary.ts";
import type { Better } from "../advise/goal.ts";
import type { Plans, StudyPlan } from "../advise/plans.ts";
import { studentIds } from "../measure/population.ts";
import { LEAST_HELP } from "../policy.ts";
import { plainName } from "../words/names.ts";
import { noteBackgroundOnly, noteDirection, noteLateUse, noteWeakRanking } from "./cautions.ts";
import {
  compareWithStudy,
  findImpossible,
  noteDifferences,
  type UnseenLevels,
  type VariableShift,
} from "./drift.ts";
import { driversOf, type RiskDriver, splitForecasts } from "./drivers.ts";
import { forecast } from "./forecaster.ts";
import { noteUnknownEnd } from "./lengths.ts";
import { openStudyModel, type StudyModel } from "./model.ts";
import { openSharesOf, planAhead } from "./prospects.ts";
import { type MeasuredTerm, measureTerm, modelForTerm, type TermOptions, termFields } from "./term.ts";

export interface ApplyStudyOptions extends TermOptions {}

export interface StudentForecast {
  readonly student: string;
  /**
   * Whether they seem to have left, by a longer silence than 99% of last term's stayers had, and a clearly longer one
   * than their classmates'. They get no plan.
   */
  readonly hasLeft: boolean;
  /** For a pass/fail outcome, the chance of a 1. */
  readonly predicted: number;
  /** Holds the outcome itself 90% of the time. */
  readonly interval: readonly [number, number];
  /** The chance of missing the goal; null if the study had none. */
  readonly risk: number | null;
  /** At most three, worst first. A value near the study's average is none, nor is a gap that most students had. */
  readonly drivers: readonly RiskDriver[];
  /** Ways to reach the goal with the study's probability, cheapest first. Empty for a student who is on course. */
  readonly plans: readonly StudyPlan[];
  /** Where the student is at risk and no plan is that sure, the one that helps most, if it lowers the risk by 5 points. */
  readonly closest: StudyPlan | null;
}

/** A student of the roster who has no forecast. */
export interface UnlistedStudent {
  readonly student: string;
  /** `"tooEarly"`: their course began later, and has not reached the decision day. */
  readonly reason: "left" | "notEligible" | "tooEarly" | "impossibleValue";
  /** The variable whose value is impossible. */
  readonly variable: string | null;
}

export interface StudyForecast {
  readonly kind: "studyForecast";
  readonly outcome: string;
  readonly passFail: boolean;
  readonly better: Better;
  readonly labels: Readonly<Record<string, string>>;
  readonly goal: number | null;
  /** Students whose risk is above 1 less this are offered plans. */
  readonly probability: number;
  /** The behaviors in plans that are shares, from 0 to 1. */
  readonly shares: readonly string[];
  /** This term's start, if it is one date, and days from it: those read, the one reached, and the one on which plans end. */
  readonly period: {
    readonly start: string | null;
    readonly decisionDay: number;
    readonly today: number;
    readonly lastDay: number;
  } | null;
  /** The roster's columns that make up each `student`, if there are several. */
  readonly key: readonly string[] | null;
  /** Those who are enrolled and eligible, in roster order. */
  readonly students: readonly StudentForecast[];
  readonly unlisted: readonly UnlistedStudent[];
  /**
   * Means, level shares and shares of missing cells that moved by over 0.25 standard deviations and 3.5 standard
   * errors, and spreads that changed 1.6-fold.
   */
  readonly shifts: readonly VariableShift[];
  readonly unseenLevels: readonly UnseenLevels[];
  readonly notes: readonly Note[];
}

function noteLimits({ rules, goal, labels }: StudyModel, openShares: readonly number[]): Note[] {
  const past = rules.levers
    .filter((_, j) => openShares[j] === 0)
    .map(({ variable }) => plainName(variable, labels));
  return [
    ...noteIf(
      goal === null,
      "no-goal",
      "The study had no goal, so there are no risks or plans. Run it with the option goal.",
    ),
    ...noteIf(
      past.length > 0,
      "behavior-past",
      `${quoteAll(past)} cannot be advised: the days that it measures are over. To advise it, run the study with a decisionDay before its cutoff, and apply it on that day.`,
    ),
  ];
}

function periodOf({ log }: StudyModel, { start, today }: MeasuredTerm): StudyForecast["period"] {
  if (!log || today === null) return null;
  return { start, decisionDay: log.decisionDay ?? today, today, lastDay: log.lastDay ?? today };
}

/**
 * Forecasts this term's enrolled students from a saved study, and offers plans to those at risk. Only the log before
 * the model's decision day is read; behavior after it is forecast, and only that can be advised.
 *
 * @remarks
 * **The term.** A `cutoff` before the decision day is refused; after it, plans shrink to the days that remain, and with
 * no `cutoff` a finished term's log leaves none. Quiet days at the end of the log are judged by the study's own
 * quietest. `start` is required if the study was given a date; if the study took each course's start from the log, so
 * does this.
 *
 * **Cautions** are notes that open the summary and the page, and stand in each row of `adviserList`. `stale-risks`: a
 * day or more of the log is unread. `weak-ranking`: even if every risk is right, their AUC will be under 0.65.
 * `background-only`: marks and behavior vary the forecasts by under a tenth of what background does.
 * `outcome-direction`: an outcome named like a bad result was studied without `better: "lower"`.
 *
 * **Several terms.** A module that recurs in the key keeps its own level, length and number of assignments. A new label
 * counts as average, and its plans end with the shortest course studied. A part of `eligible` that only chose the terms
 * studied, such as `term == "2013J"`, is dropped.
 *
 * **Forecasts** come from a ridge regression, linear or logistic. Leave-one-out error chooses the ridge, which
 * categories to use and whether a number's slope changes at its median, and gives the interval. They stay within the
 * outcome's `bounds`, or else above 0 if it was never negative and below a top mark at which students pile up. For
 * marks in steps, `risk` is the chance of a step short of the goal; with `better: "lower"`, of ending above it.
 *
 * **Odd values.** A missing value, or a new or rare level, counts as average and widens the interval. A value outside
 * the study's range counts as its nearest end. It is impossible if it is over 8 standard deviations from the mean and 5
 * times as far as that end, or clearly negative where none was; counts of events never are. If most students have an
 * impossible value, the column is refused.
 *
 * **Plans** are on top of what the student is expected to do anyway. Counts move in whole steps, and a share in steps
 * such as "3 in 4". Where most students pile up at one count, as with assignments, a plan asks for no more than
 * remained on that day in the study. Where students left last term, its probability is the chance of staying times that
 * of then reaching the goal.
 *
 * @throws CausalError `malformed-data` for a log that ends early, or is another term's.
 * @example
 * ```ts
 * const forecast = applyStudy(model, students, { events, start: "2025-01-06", cutoff: "2025-02-03" });
 * forecast.students.map(({ student, risk, plans }) => [student, risk, plans[0]?.steps]);
 * ```
 */
export function applyStudy(
  saved: StudyModel,
  students: Data,
  options: ApplyStudyOptions = {},
): StudyForecast {
  const opened = openStudyModel(saved);
  parseOptions("applyStudy", options, termFields());
  const rows = rowCount(students);
  checkHasRows(rows);
  const model = modelForTerm(opened, students, options);
  const { outcome, passFail, better, labels, goal, rules } = model;
  const term = measureTerm(model, students, options);
  const { table, hasLeft, isSilent, isTooEarly } = term;
  const ids = studentIds(students, model.student ?? undefined);
  reportProgress(options, "forecast", 0, 1);
  const forecasts = forecast(model, table, rows);
  const enrolled = term.eligible.rows.filter((row) => !hasLeft(row) && !isTooEarly(row));
  if (enrolled.length === 0)
    throw new CausalError(
      "too-few-rows",
      "Every eligible student has left, or began too lately. Check left, start and cutoff.",
    );
  const impossible = findImpossible(model, forecasts.values, enrolled, ids);
  const listed = enrolled.filter((row) => !impossible.variables.has(row));
  const [earliest] = extent(Float64Array.from(listed, (row) => term.dayOf(row) ?? Infinity));
  const openShares = openSharesOf(model, term.today === null ? null : earliest);
  const plansOf = openShares.some((share) => share > 0) && planAhead(model, term, forecasts);

  const plansFor = (row: number, risk: number | null): Plans => {
    if (!plansOf || isSilent(row) || risk === null || risk <= 1 - rules.probability)
      return { plans: [], closest: null };
    const { plans, closest } = plansOf(row);
    const helps = ({ steps, probability }: StudyPlan) =>
      steps.length > 0 && probability > Math.min(1 - risk + LEAST_HELP, rules.probability - 1e-9);
    return { plans: plans.filter(helps), closest: closest && helps(closest) ? closest : null };
  };
  const parts = splitForecasts(model, forecasts);
  const entries = Array.from(listed, (row, done): StudentForecast => {
    reportRow(options, "plans", done, listed.length, 10);
    const risk = forecasts.risks?.[row] ?? null;
    return {
      student: ids[row],
      hasLeft: isSilent(row),
      predicted: forecasts.predicted[row],
      interval: forecasts.intervalOf(row),
      risk,
      drivers: driversOf(model, forecasts, parts, row),
      ...plansFor(row, risk),
    };
  });
  const [isListed, isEligible] = [new Set(listed), new Set(term.eligible.rows)];
  const reasonFor = (row: number): UnlistedStudent["reason"] => {
    if (!isEligible.has(row)) return "notEligible";
    return hasLeft(row) ? "left" : isTooEarly(row) ? "tooEarly" : "impossibleValue";
  };
  const unlisted = Array.from(
    rowsWhere(rows, (row) => !isListed.has(row)),
    (row): UnlistedStudent => ({
      student: ids[row],
      reason: reasonFor(row),
      variable: impossible.variables.get(row) ?? null,
    }),
  );
  const { shifts, unseenLevels } = compareWithStudy(model, table, forecasts.values, listed);
  return {
    kind: "studyForecast",
    outcome,
    passFail,
    better,
    labels,
    goal,
    probability: rules.probability,
    shares: rules.levers.filter(({ parts }) => parts).map(({ variable }) => variable),
    period: periodOf(model, term),
    key: Array.isArray(model.student) && model.student.length > 1 ? model.student : null,
    students: entries,
    unlisted,
    shifts,
    unseenLevels,
    notes: [
      ...noteDirection(model),
      ...noteLateUse(model, term.today),
      ...noteWeakRanking(forecasts.risks, listed),
      ...noteBackgroundOnly(model, parts, listed),
      ...noteIf(
        model.student === null && !hasColumn(students, "student"),
        "students-numbered",
        'The roster has no column "student", so students are numbered by their row, from 1. Name the column of ids with the option student.',
      ),
      ...impossible.notes,
      ...term.notes,
      ...noteDifferences(shifts, unseenLevels, labels),
      ...noteLimits(model, openShares),
      ...(plansOf ? noteUnknownEnd(model.log, table, listed) : []),
    ],
  };
}
