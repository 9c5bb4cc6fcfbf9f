// Patterns in the data that a reader must know of before trusting a study.
import type { Note } from "../core/note.ts";
import { counted, quote, quoteAll, roundForText } from "../core/wording.ts";
import type { AllowedAction } from "../methods/counterfactual/plans/actions.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import { gather, rowsWhere } from "../numeric/grouping.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { extent } from "../numeric/summary.ts";
import { goesAgainst } from "./advise/rules.ts";
import type { FoundEffect } from "./estimate/effects.ts";
import { createLinearSlopes } from "./estimate/linear-slopes.ts";
import type { WithinStudents } from "./estimate/within-student.ts";
import type { Cohort } from "./measure/cohort.ts";
import { measuresMarks } from "./measure/marks.ts";
import { FEWEST_IN_BLOCK, FEWEST_UNITS, LEAST_BLOCK_SHARE, MOST_UNITS } from "./policy.ts";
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
  { better }: Spec,
): Note[] {
  return effects.flatMap(({ variable, effect }): Note[] => {
    const action = actionable.get(variable);
    const name = quote(effect.variable);
    // With stronger evidence, the sign of an estimate that may be nothing is not worth a warning.
    const hasSign = effect.evidence === "adjusted" || effect.interval[0] * effect.interval[1] > 0;
    if (action && hasSign && goesAgainst(action, effect.estimate, better)) {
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

/** Students at one end of the outcome who all share one value of a behavior: often dropouts, recorded as zeros or as the worst result. */
export function noteFloorBlocks(
  cohort: Cohort,
  columns: Columns,
  effects: readonly FoundEffect[],
  { better }: Spec,
): Note[] {
  const ends = extent(cohort.variables[cohort.outcome].values[0]);
  return ends
    .slice(0, better === "lower" ? 2 : 1)
    .flatMap((end) => noteBlocksAt(cohort, columns, effects, end));
}

function noteBlocksAt(
  cohort: Cohort,
  columns: Columns,
  effects: readonly FoundEffect[],
  end: number,
): Note[] {
  const {
    name: outcome,
    values: [outcomes],
  } = cohort.variables[cohort.outcome];
  const floor = rowsWhere(cohort.rows, (row) => outcomes[row] === end);
  const rest = rowsWhere(cohort.rows, (row) => outcomes[row] !== end);
  if (cohort.passFail || !isBlock(floor.length, cohort.rows) || rest.length < columns.length + 2) return [];
  const { covariance } = covarianceOf(columns.map((values) => gather(values, rest)));
  const slopesOf = createLinearSlopes(cohort, covariance);
  return effects.flatMap(({ variable, orientation, effect }) => {
    const [values] = cohort.variables[variable].values;
    const shared = gather(values, floor).sort()[floor.length >> 1];
    const countIn = (rows: Int32Array) => rows.filter((row) => values[row] === shared).length;
    const isTelling =
      countIn(floor) >= 0.95 * floor.length &&
      (countIn(rest) / rest.length) ** floor.length < 1e-4 &&
      countIn(rest) < 0.6 * rest.length;
    if (effect.level !== null || !isTelling) return [];
    const [without] = slopesOf(variable, orientation.adjustFor, cohort.outcome);
    const message = `A block of ${counted(countIn(floor), "student")} has both ${quote(outcome)} = ${end} and ${quote(effect.variable)} = ${shared}. That looks like dropouts recorded as zeros, not like real values. The estimate for ${quote(effect.variable)} is ${roundForText(effect.estimate)} with these rows and ${roundForText(without)} without them. If they had left, say so (the option left), or leave them out (eligible).`;
    return [{ code: "block-of-rows", message }];
  });
}

export function noteCurves(effects: readonly FoundEffect[], curved: readonly number[]): Note[] {
  const names = effects
    .filter(({ variable, effect }) => effect.supported && curved.includes(variable))
    .map(({ effect }) => effect.variable);
  const message = `The outcome does not follow ${quoteAll(names)} in a straight line. The estimate is an average slope, and differs for students far from the middle.`;
  return names.length > 0 ? [{ code: "curved-effect", message }] : [];
}

export function noteUnusedMarks(within: WithinStudents | null, { assessments }: Spec): Note[] {
  const message = `The assessments could not be used to compare students with themselves. That takes ${FEWEST_UNITS} to ${MOST_UNITS} timed marks before the cutoff for most students, which go with the outcome.`;
  return assessments && !within ? [{ code: "assessments-unused", message }] : [];
}
