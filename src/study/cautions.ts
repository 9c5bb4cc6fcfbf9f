// Patterns in the data that a reader must know of before trusting a study.
import type { Note } from "../core/note.ts";
import { counted, quote, quoteAll, roundForText } from "../core/wording.ts";
import { columnNames, readNumbers } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import type { AllowedAction } from "../methods/counterfactual/plans/actions.ts";
import { constructVariables } from "../methods/variables/construct.ts";
import { claimName } from "../methods/variables/profile.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import { gather, rowsWhere } from "../numeric/grouping.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { extent } from "../numeric/summary.ts";
import { goesAgainst } from "./advise/rules.ts";
import { type FoundEffect, linearSlopes } from "./estimate/effects.ts";
import type { Cohort } from "./measure/cohort.ts";
import { measuresMarks } from "./measure/marks.ts";
import type { Population } from "./measure/population.ts";
import { FEWEST_IN_BLOCK, LEAST_BLOCK_SHARE } from "./policy.ts";
import type { Spec } from "./spec.ts";

const isBlock = (count: number, total: number) =>
  count >= Math.max(FEWEST_IN_BLOCK, LEAST_BLOCK_SHARE * total);

export function noteMarkFormulas({ variables }: Cohort, spec: Spec): Note[] {
  return variables
    .filter((variable) => variable.role === "behavior" && measuresMarks(variable, spec))
    .map(({ name }) => ({
      code: "measures-marks",
      message: `${quote(name)} measures marks, and "score higher" is not advice, so it is never advised. List it under marks or laterMarks or, if it is no mark, under behavior.`,
    }));
}

/** Why an actionable behavior is not advised. */
export function noteUnusedActions(
  effects: readonly FoundEffect[],
  actionable: ReadonlyMap<number, AllowedAction>,
): Note[] {
  return effects.flatMap(({ variable, effect }): Note[] => {
    const action = actionable.get(variable);
    const name = quote(effect.variable);
    if (action && goesAgainst(action, effect.estimate)) {
      const sign = effect.estimate > 0 ? "positive" : "negative";
      const message = `${name} may only go ${action.direction}, but the sign of its estimate (${sign}, ${roundForText(effect.estimate)}) goes against that direction, so it is not advised.`;
      return [{ code: "sign-against-direction", message }];
    }
    return action && !effect.supported
      ? [
          {
            code: "action-unsupported",
            message: `${name} is not advised, because its effect is not supported.`,
          },
        ]
      : [];
  });
}

/** Students at the lowest outcome who all share one value of a behavior: often dropouts, recorded as zeros. */
export function noteFloorBlocks(cohort: Cohort, columns: Columns, effects: readonly FoundEffect[]): Note[] {
  const {
    name: outcome,
    values: [outcomes],
  } = cohort.variables[cohort.outcome];
  const [lowest] = extent(outcomes);
  const floor = rowsWhere(cohort.rows, (row) => outcomes[row] === lowest);
  const rest = rowsWhere(cohort.rows, (row) => outcomes[row] !== lowest);
  if (cohort.passFail || !isBlock(floor.length, cohort.rows) || rest.length < columns.length + 2) return [];
  const { covariance } = covarianceOf(columns.map((values) => gather(values, rest)));
  return effects.flatMap(({ variable, orientation, effect }) => {
    const [values] = cohort.variables[variable].values;
    const shared = gather(values, floor).sort()[floor.length >> 1];
    const countIn = (rows: Int32Array) => rows.filter((row) => values[row] === shared).length;
    const isTelling =
      countIn(floor) >= 0.95 * floor.length &&
      (countIn(rest) / rest.length) ** floor.length < 1e-4 &&
      countIn(rest) < 0.6 * rest.length;
    if (effect.level !== null || !isTelling) return [];
    const [without] = linearSlopes(cohort, covariance, variable, orientation, cohort.outcome);
    const message = `A block of ${counted(countIn(floor), "student")} has both ${quote(outcome)} = ${lowest} and ${quote(effect.variable)} = ${shared}. That looks like dropouts recorded as zeros, not like real values. The estimate for ${quote(effect.variable)} is ${roundForText(effect.estimate)} with these rows and ${roundForText(without)} without them. If they had left, leave them out of the study (the option eligible).`;
    return [{ code: "block-of-rows", message }];
  });
}

export function noteCurves(
  { variables }: Cohort,
  effects: readonly FoundEffect[],
  curved: readonly number[],
): Note[] {
  const names = curved
    .filter((node) => effects.some(({ variable, effect }) => variable === node && effect.supported))
    .map((node) => variables[node].name);
  const message = `The outcome does not follow ${quoteAll(names)} in a straight line. The estimate is an average slope, so advice is less sure for students far from the middle.`;
  return names.length > 0 ? [{ code: "curved-effect", message }] : [];
}

/** Students who were silent for the last quarter of the log and have no outcome had probably left by the cutoff. */
export function noteLeavers(
  students: Data,
  spec: Spec,
  { recorded, passFail }: Population,
  lastDay: number | null,
): Note[] {
  if (spec.events === undefined || spec.eligible !== undefined || lastDay === null) return [];
  const days = Math.max(1, Math.round(lastDay / 4));
  const name = claimName("recent", [...columnNames(students)]);
  const variables = { [name]: `count(daysLeft() <= ${days})` };
  const recent = readNumbers(
    constructVariables(spec.events, { ...spec.log, roster: students, variables }),
    name,
  );
  const silent = rowsWhere(recent.length, (row) => recent[row] === 0);
  const gone = silent.filter((row) => Number.isNaN(recorded[row]) || recorded[row] === 0);
  if (!isBlock(gone.length, recent.length) || gone.length < 0.7 * silent.length) return [];
  const message = `A block of ${counted(gone.length, "student")} had no activity in the last ${counted(days, "day")} before the cutoff, and ${passFail ? "did not pass" : "no outcome or a zero"}. If they had already left, their inactivity is a result of leaving, not a cause: leave them out of the study (the option eligible).`;
  return [{ code: "possible-leavers", message }];
}
