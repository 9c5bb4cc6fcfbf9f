// Plans that look ahead: where each student is headed, and what is still open to them.

import { lookUp } from "../../core/names.ts";
import { formulaRange } from "../../data/formula/inspect.ts";
import type { Data } from "../../data/table/types.ts";
import { remember } from "../../methods/variables/log/store.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { clamp, extent, mean } from "../../numeric/summary.ts";
import { signOf } from "../advise/goal.ts";
import { type Aim, createPlanner, endsOf, type Opening, type Plans, passingAim } from "../advise/plans.ts";
import type { StudyLever, StudyLimit } from "../advise/rules.ts";
import { countRemaining } from "../advise/set-work.ts";
import { readCourseLevels } from "../measure/courses.ts";
import { type Forecasts, forecast } from "./forecaster.ts";
import { readLengths } from "./lengths.ts";
import type { StudyModel } from "./model.ts";
import { errorDistribution, evaluateEquation } from "./ridge.ts";
import type { MeasuredTerm } from "./term.ts";

const ALTERNATIVES = 2;
/** A forecast this many steps short of a limit leaves a step to take. */
const LEAST_ROOM = 0.1;

/** Looking ahead, the effects, the student's own result and whether they stay are all uncertain. */
function createAims(
  { errors, threshold, rules, gainSlope, better }: StudyModel,
  { scores, errorSds }: Forecasts,
) {
  const sign = signOf(better);
  const distribution = errors && errorDistribution(errors, sign);
  return (row: number, staying: number): Aim => {
    const needed = Math.min(rules.probability / staying, 1 - 1e-9);
    const ofStayers = ((): Aim => {
      if (!distribution) return passingAim(sign * scores[row], needed, gainSlope);
      const [gap, margin] = [sign * ((threshold ?? 0) - scores[row]), -distribution.quantile(1 - needed)];
      const errorOf = (sd: number) => Math.sqrt(errorSds[row] ** 2 + sd * sd);
      return {
        requiredGain: (sd) => gap + margin * errorOf(sd),
        probability: (gain, sd) => 1 - distribution.cdf((gap - gain) / (errorOf(sd) || Number.MIN_VALUE)),
      };
    })();
    return { ...ofStayers, probability: (gain, sd) => staying * ofStayers.probability(gain, sd) };
  };
}

/** Each variable that plans move: forecast if it is still ahead, else as it stands. */
function limitValues(model: StudyModel, { predicted, values }: Forecasts): Float64Array[] {
  const columns = values.flatMap(({ coded }) => coded);
  return model.rules.limits.map(({ variable }) => {
    if (variable === model.outcome) return predicted;
    const equation = lookUp(model.ahead, variable);
    if (equation) return evaluateEquation(equation, columns, predicted.length);
    const feature = model.features.findIndex(({ coding }) => coding.name === variable);
    return values[feature]?.raw.at(-1) ?? predicted.map(() => Number.NaN);
  });
}

/** The share of each lever's days that is still to come. A roster's column is taken to be open. */
export function openSharesOf({ rules, log, ahead }: StudyModel, today: number | null): number[] {
  return rules.levers.map(({ variable, formula, days, endDay }) => {
    if (formula === null) return 1;
    if (!Object.hasOwn(ahead, variable) || !days) return 0;
    return clamp(((endDay ?? 0) - (today ?? log?.decisionDay ?? 0)) / days, 0, 1);
  });
}

/**
 * A forecast of 2.7 assignments is no place to step from, so it is rounded. Where that leaves more room than the
 * forecast does, a step is worth so much less.
 */
function startOnStep({ step, direction }: StudyLever, expected: number, [least, most]: [number, number]) {
  const [end, sign] = direction === "down" ? [least, -1] : [most, 1];
  const nearest = clamp(Math.round(expected / step) * step, least, most);
  const room = sign * (end - expected);
  const isCramped = sign * (end - nearest) < step / 2 && room > LEAST_ROOM * step;
  const value = isCramped ? clamp(nearest - sign * step, least, most) : nearest;
  return { value, worth: Math.min(1, room / (sign * (end - value)) || 1) };
}

/** What is expected of each row of a term's table, whatever day its course has reached. */
function lookAhead(model: StudyModel, table: Data, forecasts: Forecasts) {
  const { passFail, leaving } = model;
  const rows = forecasts.predicted.length;
  // Effects are those of students who stay, so plans start from what is expected of them.
  const ofStayers = { ...model, ...leaving?.stayers };
  const ifStaying = leaving?.stayers ? forecast(ofStayers, table, rows) : forecasts;
  const columns = forecasts.values.flatMap(({ coded }) => coded);
  // Leavers do not pass, so the two risks imply the chance of staying, and a plan starts from the risk that is stated.
  const staying = passFail
    ? forecasts.risks?.map((risk, row) => Math.min(1, (1 - risk) / (1 - (ifStaying.risks?.[row] ?? 0)) || 1))
    : leaving?.staying && evaluateEquation(leaving.staying, columns, rows).map(sigmoid);
  const aimOf = createAims(ofStayers, ifStaying);
  const { levers } = model.rules;
  return {
    aimOf: (row: number) => aimOf(row, staying?.[row] ?? 1),
    moved: limitValues(model, ifStaying),
    courseReaders: levers.map(({ setWork }) => readCourseLevels(table, setWork?.columns ?? [])),
    undone: levers.map(({ variable }) => {
      const equation = lookUp(model.undone, variable);
      return equation && evaluateEquation(equation, columns, rows);
    }),
  };
}

/** The plans of any row, if its course has reached this day. */
function planFrom(
  model: StudyModel,
  { aimOf, moved, courseReaders, undone }: ReturnType<typeof lookAhead>,
  today: number | null,
): (row: number) => Plans {
  const { outcome, passFail, better, labels } = model;
  const openShares = openSharesOf(model, today);
  const levers = model.rules.levers.map((lever) =>
    lever.parts && lever.step === 0 ? { ...lever, step: 1 / lever.parts } : lever,
  );
  const rules = { ...model.rules, levers };
  const findPlans = createPlanner(rules, { outcome, passFail, better, labels, today });
  const ends = rules.limits.map(({ variable, bound }) =>
    variable !== outcome && Object.hasOwn(model.ahead, variable) ? endsOf(bound) : null,
  );

  return (row) => {
    const values = moved.map((own, j) => (ends[j] ? clamp(own[row], ...ends[j]) : own[row]));
    const openings = levers.map((lever, j): Opening => {
      const { setWork, parts, step, formula } = lever;
      if (formula === null || openShares[j] === 0) return { share: openShares[j] };
      const course = courseReaders[j](row);
      const most = setWork ? countRemaining(setWork, course) : Infinity;
      const share =
        setWork && most < Infinity
          ? countRemaining(setWork, course, today ?? undefined) / most
          : openShares[j];
      if (most < Infinity) values[j] = clamp(most - (undone[j]?.[row] ?? 0), 0, most);
      if (step !== (parts ? 1 / parts : 1)) return { share, most };
      const [least, usual] = endsOf(rules.limits[j].bound);
      const start = startOnStep(lever, values[j], [Math.min(least, values[j]), Math.min(usual, most)]);
      values[j] = start.value;
      return { share, most, worth: parts || most < Infinity ? start.worth : 1 };
    });
    return findPlans({ aim: aimOf(row), values, openings }, ALTERNATIVES);
  };
}

/** The model for a course like some that ran for these days. Behavior is forecast over their mean, and a plan ends with the shortest. */
function fitToLengths(model: StudyModel, lengths: readonly number[]): StudyModel {
  const [shortest] = extent(lengths);
  const levers = model.rules.levers.map((lever) => {
    const { days, endDay } = lever;
    if (days === null || endDay === null || endDay <= shortest) return lever;
    const from = endDay - days;
    return { ...lever, days: from < shortest ? Math.min(endDay, mean(lengths)) - from : 0, endDay: shortest };
  });
  const limits = model.rules.limits.map((limit, j): StudyLimit => {
    const { formula, days } = levers[j] ?? {};
    if (levers[j] === model.rules.levers[j] || !formula || !days) return limit;
    const most = Math.min(formulaRange(formula, { days }).max, limit.bound[1] ?? Infinity);
    return most < Infinity ? { ...limit, bound: [Math.min(limit.bound[0] ?? 0, most), most] } : limit;
  });
  return { ...model, rules: { ...model.rules, levers, limits } };
}

/** The plans of any row of a term, over the days that remain of its own course. */
export function planAhead(
  model: StudyModel,
  term: MeasuredTerm,
  forecasts: Forecasts,
): (row: number) => Plans {
  const lengthsOf = readLengths(model.log, term.table);
  const outlook = lookAhead(model, term.table, forecasts);
  const planners = new Map<string, (row: number) => Plans>();
  return (row) => {
    const [today, lengths] = [term.dayOf(row), lengthsOf(row)];
    return remember(planners, `${today} ${lengths}`, () =>
      planFrom(fitToLengths(model, lengths), outlook, today),
    )(row);
  };
}
