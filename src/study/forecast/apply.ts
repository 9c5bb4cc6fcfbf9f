import { lookUp } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { parseOptions } from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import { checkHasRows } from "../../data/table/missing.ts";
import { rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { readBound } from "../../methods/counterfactual/plans/actions.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { clamp } from "../../numeric/summary.ts";
import { type Better, signOf } from "../advise/goal.ts";
import type { StudyPlan } from "../advise/plans.ts";
import { type Aim, findPlans, type Plans, passingAim } from "../advise/plans.ts";
import { studentIds } from "../measure/population.ts";
import { findShifts, noteDifferences, type UnseenLevels, type VariableShift } from "./features.ts";
import { type Forecasts, forecast } from "./forecaster.ts";
import { openStudyModel, type StudyModel } from "./model.ts";
import { errorDistribution, evaluateEquation } from "./ridge.ts";
import { measureTerm, modelForDay, type TermOptions, termFields } from "./term.ts";

export interface ApplyStudyOptions extends TermOptions, ProgressOptions {}

/** A variable that lowers one student's forecast, compared with the study's average student. */
export interface RiskDriver {
  readonly variable: string;
  /** What it adds to the forecast; for a pass/fail outcome, to the log-odds of passing. */
  readonly amount: number;
  /** Whether the study supports it as a cause. Otherwise it only predicts. */
  readonly supported: boolean;
}

export interface StudentForecast {
  readonly student: string;
  /** By the roster or, if the study found its leavers in the log, by a silence that hardly any stayer had. They get no plan. */
  readonly hasLeft: boolean;
  /** For a pass/fail outcome, the chance of passing. */
  readonly predicted: number;
  /** Holds the outcome itself 90% of the time. */
  readonly interval: readonly [number, number];
  /** The chance of missing the goal; null if the study had none. */
  readonly risk: number | null;
  /** At most three, worst first. */
  readonly drivers: readonly RiskDriver[];
  /** Ways to reach the goal with the study's probability, cheapest first. Empty for a student who is on course. */
  readonly plans: readonly StudyPlan[];
  /** Where the student is at risk and no plan is that sure, the one that helps most. */
  readonly closest: StudyPlan | null;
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
  /** In roster order. */
  readonly students: readonly StudentForecast[];
  readonly shifts: readonly VariableShift[];
  readonly unseenLevels: readonly UnseenLevels[];
  readonly notes: readonly Note[];
}

const MOST_DRIVERS = 3;
const ALTERNATIVES = 2;

function driversOf(
  { features, equation, supported, better }: StudyModel,
  { values }: Forecasts,
  row: number,
): RiskDriver[] {
  let column = 0;
  const drivers = features.map(({ coding: { name } }, index) => ({
    variable: name,
    amount: values[index].coded.reduce((sum, coded) => sum + equation.slopes[column++] * coded[row], 0),
    supported: supported.includes(name),
  }));
  return drivers
    .filter(({ amount }) => signOf(better) * amount < 0)
    .sort((a, b) => Math.abs(b.amount) - Math.abs(a.amount))
    .slice(0, MOST_DRIVERS);
}

/** Looking ahead, the effects, the student's own result and whether they stay are all uncertain. */
function aimOf(
  { errors, threshold, rules, gainSlope, better }: StudyModel,
  { scores, errorSds }: Forecasts,
  row: number,
  staying: number,
): Aim {
  const sign = signOf(better);
  const needed = Math.min(rules.probability / staying, 1 - 1e-9);
  const ofStayers = ((): Aim => {
    if (!errors) return passingAim(sign * scores[row], needed, gainSlope);
    const { quantile, cdf } = errorDistribution(errors, sign);
    const [gap, margin] = [sign * ((threshold ?? 0) - scores[row]), -quantile(1 - needed)];
    return {
      requiredGain: (sd) => gap + margin * Math.hypot(errorSds[row], sd),
      probability: (gain, sd) => 1 - cdf((gap - gain) / (Math.hypot(errorSds[row], sd) || Number.MIN_VALUE)),
    };
  })();
  return { ...ofStayers, probability: (gain, sd) => staying * ofStayers.probability(gain, sd) };
}

/** Each variable that plans move: forecast if it is still ahead, else as it stands. */
function limitValues(model: StudyModel, forecasts: Forecasts): Float64Array[] {
  const { predicted, values } = forecasts;
  const columns = values.flatMap(({ coded }) => coded);
  return model.rules.limits.map(({ variable, bound }) => {
    if (variable === model.outcome) return predicted;
    const equation = lookUp(model.ahead, variable);
    if (equation)
      return evaluateEquation(equation, columns, predicted.length).map((value) =>
        clamp(value, ...readBound(variable, bound)),
      );
    const feature = model.features.findIndex(({ coding }) => coding.name === variable);
    return values[feature]?.raw.at(-1) ?? predicted.map(() => Number.NaN);
  });
}

/** The share of each lever's days that is still to come. A roster's column is taken to be open. */
function openSharesOf({ rules, log, ahead }: StudyModel, today: number | null): number[] {
  return rules.levers.map(({ variable, formula, days, endDay }) => {
    if (formula === null) return 1;
    if (!Object.hasOwn(ahead, variable) || !days) return 0;
    return clamp(((endDay ?? 0) - (today ?? log?.decisionDay ?? 0)) / days, 0, 1);
  });
}

function noteLimits({ rules, goal }: StudyModel, openShares: readonly number[]): Note[] {
  const past = rules.levers.filter((_, j) => openShares[j] === 0).map(({ variable }) => variable);
  const notes: (Note & { holds: boolean })[] = [
    {
      code: "no-goal",
      holds: goal === null,
      message: "The study had no goal, so there are no risks or plans. Run it with the option goal.",
    },
    {
      code: "behavior-past",
      holds: past.length > 0,
      message: `${quoteAll(past)} cannot be advised: the days that it measures are over. To advise it, run the study with a decisionDay before its cutoff, and apply it on that day.`,
    },
  ];
  return notes.filter(({ holds }) => holds).map(({ code, message }) => ({ code, message }));
}

/**
 * Forecasts this term's students from a saved study, and offers plans to those at risk. Only the log before the
 * model's decision day is read; behavior after it is forecast, and only that can be advised.
 *
 * @example
 * const { students } = applyStudy(JSON.parse(saved), roster, { events, start: "2025-01-06", cutoff: "2025-02-03" });
 */
export function applyStudy(
  saved: StudyModel,
  students: Data,
  options: ApplyStudyOptions = {},
): StudyForecast {
  const opened = openStudyModel(saved);
  parseOptions("applyStudy", options, { ...termFields(), ...progressFields() });
  const model = modelForDay(opened, students, options);
  const { outcome, passFail, better, labels, goal, rules, features } = model;
  const rows = rowCount(students);
  checkHasRows(rows);
  const { table, today, hasLeft, notes } = measureTerm(model, students, options);
  const forecasts = forecast(model, table, rows);
  // Effects are those of students who stay, so plans start from what is expected of them.
  const ofStayers = { ...model, ...model.leaving?.stayers };
  const ifStaying = model.leaving?.stayers ? forecast(ofStayers, table, rows) : forecasts;
  const staying =
    model.leaving?.staying &&
    evaluateEquation(
      model.leaving.staying,
      forecasts.values.flatMap(({ coded }) => coded),
      rows,
    ).map(sigmoid);
  const moved = limitValues(model, ifStaying);
  const openShares = openSharesOf(model, today);

  const plansFor = (row: number, risk: number | null): Plans => {
    if (
      hasLeft(row) ||
      risk === null ||
      risk <= 1 - rules.probability ||
      !openShares.some((share) => share > 0)
    )
      return { plans: [], closest: null };
    const prospect = {
      outcome,
      passFail,
      better,
      openShares,
      aim: aimOf(ofStayers, ifStaying, row, staying?.[row] ?? 1),
      values: moved.map((values) => values[row]),
    };
    const { plans, closest } = findPlans(rules, prospect, ALTERNATIVES);
    return { plans, closest: closest?.steps.length ? closest : null };
  };
  const entries = studentIds(students, model.student ?? undefined).map((student, row) => {
    if (row % 100 === 0) reportProgress(options, "plans", row, rows);
    const risk = forecasts.risks?.[row] ?? null;
    const drivers = driversOf(model, forecasts, row);
    return {
      student,
      hasLeft: hasLeft(row),
      predicted: forecasts.predicted[row],
      interval: forecasts.intervalOf(row),
      risk,
      drivers,
      ...plansFor(row, risk),
    };
  });
  // The model knows only those who were enrolled, if its roster said who they were.
  const enrolled = rowsWhere(rows, (row) => !model.leaving?.column || !hasLeft(row));
  const shifts = features.flatMap((feature, index) =>
    enrolled.length > 0
      ? findShifts(
          feature,
          forecasts.values[index].raw.map((values) => gather(values, enrolled)),
          model.rows,
        )
      : [],
  );
  const unseenLevels = features
    .map(({ coding }, index) => ({ variable: coding.name, levels: forecasts.values[index].unseenLevels }))
    .filter(({ levels }) => levels.length > 0);
  return {
    kind: "studyForecast",
    outcome,
    passFail,
    better,
    labels,
    goal,
    probability: rules.probability,
    students: entries,
    shifts,
    unseenLevels,
    notes: [...notes, ...noteDifferences(shifts, unseenLevels), ...noteLimits(model, openShares)],
  };
}
