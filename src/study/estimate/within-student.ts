// Comparing each student with their own other units of work, in which every stable trait drops out. The mark before
// is held fixed, since it changes what a student does next. Koedinger, McLaughlin, Jia and Bier (2016) argue from a
// like contrast in "Is the doer effect a causal relationship?".

import { attempt, CausalError } from "../../core/error.ts";
import { reportProgress } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";
import { printFormula } from "../../data/formula/print.ts";
import { spellColumn } from "../../methods/regression/formula.ts";
import { rowLoadings } from "../../model/covariance.ts";
import { fitGlm } from "../../model/glm.ts";
import { fitIv } from "../../model/instruments.ts";
import { transformColumn } from "../../model/terms.ts";
import { unitSums } from "../../model/units.ts";
import { Z_95 } from "../../numeric/distributions/tails.ts";
import { rowsWhere } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { addScaled, unitVector } from "../../numeric/linalg/matrix.ts";
import { fillWithMean, hasMissing, observedValues } from "../../numeric/missing.ts";
import { dot, mean, sum } from "../../numeric/summary.ts";
import type { EventKind, UnitPanel } from "../measure/activity.ts";
import { mayCount, measureUnits, suitsUnits } from "../measure/activity.ts";
import type { Cohort } from "../measure/cohort.ts";
import { createWithin, variesWithin } from "../measure/groups.ts";
import { measuresMarks } from "../measure/marks.ts";
import type { Measured } from "../measure/variables.ts";
import { isAmount } from "../measure/variables.ts";
import { CLEAR_Z, FAMILY_LEVEL, FEWEST_STUDENTS } from "../policy.ts";
import type { Spec } from "../spec.ts";
import type { Comparison, Curve, Slope } from "./comparison.ts";
import {
  chooseCurve,
  compareWithin,
  curveAt,
  curveColumn,
  fitWithin,
  inferSlope,
  inferSlopeAmong,
  meanSlopeOf,
  scaleSlope,
  zWithoutHandful,
} from "./comparison.ts";
import { findTraits } from "./traits.ts";

/** A behavior's effect on marks, carried over to the outcome: per unit of the behavior, in the outcome's own units. */
export interface WithinSlope {
  readonly slope: Slope;
  readonly curve: Curve | null;
  /** Turns the mean slope of a curve into that of the straight line nearest to it, which suits a large step. */
  readonly lineFactor: number;
  /** For each student studied, what the behavior would total if every unit were like each of theirs. */
  readonly periods: readonly (readonly number[])[];
  readonly formula: string;
  zWithoutHandful(): number;
  /** The slope of that straight line among some of the students. */
  slopeAmong(rows: Int32Array): Slope;
}

export interface WithinStudents {
  readonly students: number;
  readonly slopes: ReadonlyMap<number, WithinSlope>;
  /** Whether a mark clearly changes what students do next, which passes for an effect between students. */
  readonly hasFeedback: boolean;
  /** The outcome, less what each student's marks account for. */
  readonly beyondMarks: Float64Array;
}

const usualOffset = (values: Float64Array) => Number((mean(values) / 4).toPrecision(2)) || 1;

/**
 * What a standard deviation of marks is worth in the outcome. A mean of a few marks is noisy, so the odd units and the
 * even ones are each other's instruments, rid of what behavior did for them: that is in the outcome too.
 */
function fitCarryOver(
  { students, order, marks }: UnitPanel,
  unexplained: Float64Array,
  { within, outcome }: Comparison,
  covariates: Columns,
) {
  const meanWhere = (values: Float64Array, isIn: (unit: number) => boolean) => {
    const flags = marks.map((_, row) => Number(isIn(order[row])));
    const counts = unitSums(students, flags);
    return unitSums(students, flags, values).map((total, student) => total / counts[student]);
  };
  const whole = meanWhere(marks, () => true);
  const half = (values: Float64Array, parity: number) =>
    within(fillWithMean(meanWhere(values, (unit) => unit % 2 === parity)));
  const weights = whole.map((value) => Number(!Number.isNaN(value)));
  const exogenous = covariates.map(within);
  const models = [0, 1].map((parity) =>
    fitIv(
      { exogenous, endogenous: [half(marks, parity)], instruments: [half(unexplained, 1 - parity)] },
      [within(outcome)],
      { weights },
    ).modelOf(0),
  );
  const contrast = { bySlopes: unitVector(exogenous.length + 1, exogenous.length) };
  const influences = models.map((model) =>
    rowLoadings(model, contrast).map((loading, row) => (loading * model.residuals[row]) / 2),
  );
  const together = addScaled(influences[0], influences[1], 1);
  const estimate = mean(models.map(({ fit }) => fit.slopes[exogenous.length]));
  const beyondMarks = outcome.map((value, row) => value - estimate * (whole[row] || 0));
  return { estimate, se: Math.sqrt(dot(together, together)), beyondMarks, students: sum(weights) };
}

export interface WithinInput {
  readonly cohort: Cohort;
  readonly measured: Measured;
  readonly kinds: readonly EventKind[];
  /** The students, with their background. */
  readonly between: Comparison;
  readonly background: Columns;
}

/** Null without enough marks, or if they say nothing of the outcome. */
export function compareWithinStudents(
  { cohort, measured, kinds, between, background }: WithinInput,
  spec: Spec,
): WithinStudents | null {
  const tested = cohort.variables.flatMap((variable, node) => {
    const { role, expression, levels } = variable;
    const isTestable =
      role === "behavior" &&
      expression &&
      !levels &&
      suitsUnits(expression) &&
      !measuresMarks(variable, spec);
    return isTestable ? [{ ...variable, expression, node }] : [];
  });
  const formulas = [
    ...tested.map(({ expression }) => printFormula(expression)),
    ...kinds.map(({ formula }) => formula),
  ];
  const panel =
    measured.log && measureUnits(measured.log, cohort.rosterRows, between.outcome, formulas, spec);
  if (!panel) return null;
  const { students, assessments, order, marks } = panel;
  const comparison = compareWithin([students, assessments], marks, "gaussian", students);
  const before = (column: Float64Array) => column.map((_, row) => (order[row] > 0 ? column[row - 1] : 0));
  const counts = panel.values.slice(tested.length).map((values) => values.map(Math.log1p));
  const values = tested.map((_, j) => fillWithMean(panel.values[j]).map((value) => value || 0));
  const flags = panel.values.filter(hasMissing).map((column) => transformColumn(column, { name: "missing" }));
  const shaped = values.map((column, j) =>
    isAmount(tested[j].expression) ? curveColumn([column], usualOffset(column)) : column,
  );
  // What was done for the mark before is in that mark, and would otherwise shrink the slopes (Nickell 1981).
  const covariates = [
    before(marks),
    panel.days.map(Math.log1p),
    ...shaped.map((column) => before(createWithin([assessments])(column))),
  ];
  const traits = findTraits(comparison, counts, covariates, counts.length, spec);
  const { slopes: effects } = fitWithin(comparison, [...shaped, ...covariates]).model.fit;
  const unexplained = shaped.reduce<Float64Array>(
    (rest, column, j) => addScaled(rest, column, -effects[j]),
    marks.slice(),
  );
  const carryOver = attempt(() => fitCarryOver(panel, unexplained, between, background));
  if (carryOver instanceof CausalError) return null;
  if (!(Math.abs(carryOver.estimate) > CLEAR_Z * carryOver.se) || carryOver.students < FEWEST_STUDENTS)
    return null;
  const isAhead = panel.endDays.map((day) => Number(day > (spec.decisionDay ?? 0)));
  const aheadShare = mean(isAhead);

  const estimate = (j: number): WithinSlope | null => {
    const {
      name,
      expression,
      values: [totals],
    } = tested[j];
    const share = mean(values[j], isAhead) / mean(observedValues(totals));
    if (!(share > 0) || !variesWithin(values[j], students)) return null;
    const others = [
      ...shaped.toSpliced(j, 1),
      ...covariates,
      ...flags,
      ...(traits.length > 0 ? counts.filter((_, k) => !mayCount(expression, kinds[k])) : []),
    ];
    const fitWith = (column: Float64Array, weights?: Float64Array) =>
      fitWithin(comparison, [column, ...others], traits, weights);
    const isClear = inferSlope([fitWith(shaped[j])], 0, quote(name), traits).pValue < FAMILY_LEVEL;
    // Only a clear effect shows its shape, and choosing one for any other would flatter it.
    const usual = shaped[j] === values[j] ? null : curveAt([values[j]], usualOffset(values[j]));
    const curve = isClear ? chooseCurve(values[j], isAmount(expression), fitWith) : usual;
    const column = curve ? curveColumn([values[j]], curve.offset) : values[j];
    const fitted = fitWith(column);
    const perUnit = meanSlopeOf(inferSlope([fitted], 0, quote(name), traits), curve);
    if (!(perUnit.se > 0)) return null;
    const toOutcome = carryOver.estimate * share * aheadShare;
    const slope = scaleSlope(perUnit, toOutcome);
    const doubt = Math.abs((slope.estimate * carryOver.se) / carryOver.estimate);
    const widening = Z_95 * (Math.hypot(slope.se, doubt) - slope.se);
    const periods = Array.from({ length: students.count }, (): number[] => []);
    for (const [row, value] of values[j].entries())
      if (isAhead[row]) periods[students.unitOfRow[row]].push(value / share);
    const spell = (k: number, offset?: number) =>
      offset === undefined ? spellColumn(tested[k].name) : `log1p(${spellColumn(tested[k].name)}/${offset})`;
    const terms = [
      spell(j, curve?.offset),
      ...[...tested.keys()]
        .toSpliced(j, 1)
        .map((k) => spell(k, shaped[k] === values[k] ? undefined : usualOffset(values[k]))),
    ];
    const unitCounts = unitSums(
      students,
      marks.map(() => 1),
    );
    const [own, curved] = [values[j], column].map((each) =>
      unitSums(students, each).map((total, student) => total / unitCounts[student] || 0),
    );
    const line = fitGlm([own], curved, { weights: unitCounts }).slopes[0];
    const lineFactor = curve && line > 0 ? line / curve.meanSlope : 1;
    return {
      slope: {
        ...slope,
        totalSe: Math.hypot(slope.totalSe, doubt),
        interval: [slope.interval[0] - widening, slope.interval[1] + widening],
      },
      curve: curve && { offset: curve.offset / share, meanSlope: curve.meanSlope * share },
      lineFactor,
      periods,
      formula: `mark ~ ${terms.join(" + ")} + previousMark + previousBehavior + factor(student) + factor(assessment)`,
      zWithoutHandful: () => zWithoutHandful((weights) => fitWith(column, weights), fitted, 0, students),
      slopeAmong(rows) {
        const chosen = new Set(rows);
        const cells = rowsWhere(marks.length, (row) => chosen.has(students.unitOfRow[row]));
        const among = inferSlopeAmong(
          comparison,
          cells,
          [{ columns: [column, ...others], traits }],
          0,
          quote(name),
        );
        return scaleSlope(meanSlopeOf(among, curve), toOutcome * lineFactor);
      },
    };
  };

  const slopes = new Map<number, WithinSlope>();
  for (const [j, { node }] of tested.entries()) {
    reportProgress(spec, "within students", j, tested.length);
    const found = attempt(() => estimate(j));
    if (found && !(found instanceof CausalError)) slopes.set(node, found);
  }
  const hasFeedback = [...counts, ...shaped].some((outcome) => {
    const slope = attempt(() =>
      inferSlope([fitWithin({ ...comparison, outcome }, covariates.slice(0, 2))], 0, "the mark before"),
    );
    return !(slope instanceof CausalError) && Math.abs(slope.estimate) > CLEAR_Z * slope.se;
  });
  return { students: carryOver.students, slopes, hasFeedback, beyondMarks: carryOver.beyondMarks };
}
