// Each effect over a step that a reader can picture, and the outcome across the range of the behavior.

import { formatNumber, roundStep } from "../../core/number-format.ts";
import { isCall } from "../../data/formula/tree.ts";
import { countLevels } from "../../data/table/labels.ts";
import { isZeroOne } from "../../model/frame.ts";
import { fitGlm, linearPredictors } from "../../model/glm.ts";
import { type Units, unitSums } from "../../model/units.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { fillWithMean, observedValues } from "../../numeric/missing.ts";
import { clamp, countBelow, mean, sum } from "../../numeric/summary.ts";
import { FEWEST_SHOWN, joinSmallParts, mayShow, shownParts } from "../../view/privacy.ts";
import type { FoundEffect } from "../estimate/effects.ts";
import type { Cohort, CohortVariable } from "../measure/cohort.ts";
import { evenChances, evenMeans } from "./even-groups.ts";

/**
 * An effect over a round step near one standard deviation, or from one level to another. For a pass/fail outcome it is
 * the mean change in the students' own chances, which a slope times a step would overstate.
 */
export interface EffectStep {
  readonly size: number;
  /** A `"flag"` is 0 or 1. */
  readonly unit: "number" | "share" | "flag" | "level";
  /** Whether under five students have the level or its baseline, or differ from the rest. Words and figures withhold it. */
  readonly rare: boolean;
  /** As in the `StudyEffect`, but for the whole step. */
  readonly estimate: number;
  readonly interval: readonly [number, number];
  readonly unadjusted: number;
  readonly range: readonly [number, number] | null;
  readonly direct: number;
}

/** The students at one level of a behavior, or from `from` to just under `to`; null leaves a side open. */
export interface Band {
  /** Such as "under 20", "20 to 25" or "6". */
  readonly label: string;
  readonly level: string | null;
  readonly from: number | null;
  readonly to: number | null;
  /** Whether the behavior comes in whole numbers. */
  readonly whole: boolean;
  readonly students: number;
  /** Their mean behavior and outcome. Where students are compared within groups, so are the bands. */
  readonly behavior: number;
  readonly outcome: number;
  /** The outcome as it was, where `outcome` takes out the differences between groups. */
  readonly observed: number | null;
  /** For a number, the mean outcome that the estimate implies if all students did that much. */
  readonly expected: number | null;
}

const BANDS = 5;
/** Beyond this, log-odds mean certainty, and their exponential would overflow. */
const MOST_LOG_ODDS = 200;

function chooseStep(
  { levels, expression, values }: CohortVariable,
  sd: number,
): Pick<EffectStep, "size" | "unit"> {
  const seen = observedValues(values[0]);
  if (levels) return { size: 1, unit: "level" };
  if (expression && isCall(expression, "share")) return { size: Math.min(0.1, roundStep(sd)), unit: "share" };
  if (isZeroOne(seen)) return { size: 1, unit: "flag" };
  return { size: Math.max(seen.every(Number.isInteger) ? 1 : 0, roundStep(sd)), unit: "number" };
}

function isRare({ levels, values }: CohortVariable, index: number): boolean {
  const seen = observedValues(values[index]);
  const counts = values.map((column) => sum(observedValues(column)));
  if (levels) return !mayShow(Math.min(counts[index], seen.length - sum(counts)));
  // A value that all but four have is among the first five.
  return seen
    .subarray(0, FEWEST_SHOWN)
    .some((usual) => !mayShow(seen.reduce((others, value) => others + Number(value !== usual), 0)));
}

function fitLogOdds(columns: Columns, outcome: Float64Array) {
  const fit = fitGlm(columns, outcome, { family: "binomial", shrinkIfSeparated: true });
  return { slopes: fit.slopes, logOdds: linearPredictors(fit, columns, outcome.length) };
}

/** The students' mean chance, as a function of what is added to their log-odds. */
function meanChance(logOdds: Float64Array): (shift: number) => number {
  const against = logOdds.map((own) => Math.exp(-clamp(own, -MOST_LOG_ODDS, MOST_LOG_ODDS)));
  return (shift) => {
    const factor = Math.exp(-clamp(shift, -MOST_LOG_ODDS, MOST_LOG_ODDS));
    let total = 0;
    for (let row = 0; row < against.length; row++) total += 1 / (1 + against[row] * factor);
    return total / against.length;
  };
}

/** Round values that cut the students into about fifths, and keep equal values together. */
function findCuts(values: Float64Array, sd: number, whole: boolean): number[] {
  const sorted = observedValues(values).slice().sort();
  const unit = Math.max(Number(whole), 10 ** Math.floor(Math.log10(sd / 4)));
  const distinct = [...new Set(sorted)];
  if (whole && distinct.length <= BANDS + 2) return distinct.slice(1);
  const cuts = Array.from({ length: BANDS - 1 }, (_, band) => {
    const last = sorted[Math.floor(((band + 1) * sorted.length) / BANDS)];
    return last === sorted[0] ? (sorted.find((value) => value > last) ?? last) : last;
  });
  return [...new Set(cuts.map((cut) => Number((Math.ceil(cut / unit - 1e-9) * unit).toPrecision(12))))];
}

/** The students, and the sums of behavior and outcome, for each code. */
function sumByCode(codes: Int32Array, count: number, columns: Columns) {
  const students = countLevels(codes, count);
  const [behaviors, outcomes] = columns.map((column) => unitSums({ count, unitOfRow: codes }, column));
  return Array.from(students, (own, code) => ({
    code,
    students: own,
    behavior: behaviors[code],
    outcome: outcomes[code],
  }));
}

/** The outcome in each band without the differences between groups; null where there are none. */
type EvenOut = (bands: Units) => Float64Array | null;

const outcomesOf = (observed: number, even?: number) =>
  even === undefined ? { outcome: observed, observed: null } : { outcome: even, observed };

function labelBand(
  { from, to, whole, behavior }: Pick<Band, "from" | "to" | "whole" | "behavior">,
  isShare: boolean,
): string {
  const spell = (value: number) => (isShare ? `${formatNumber(100 * value, 6)}%` : formatNumber(value, 12));
  const last = whole && to !== null ? to - 1 : null;
  // A mean at either end shows that all have that value.
  if (whole && (behavior === from || behavior === last)) return spell(behavior);
  if (to === null) return `${spell(from ?? 0)} or more`;
  if (from === null) return `under ${spell(to)}`;
  return `${spell(from)} to ${last === null ? `under ${spell(to)}` : spell(last)}`;
}

function bandLevels({ levels, values }: CohortVariable, outcome: Float64Array, evenOut: EvenOut): Band[] {
  const names = levels ?? ["0", "1"];
  const codes = Int32Array.from(outcome, (_, row) =>
    Number.isNaN(values[0][row]) ? names.length : values.findIndex((column) => column[row] === 1) + 1,
  );
  const even = evenOut({ count: names.length + 1, unitOfRow: codes });
  return shownParts(sumByCode(codes, names.length + 1, [outcome, outcome]), ({ students }) => students)
    .filter(({ code }) => code < names.length)
    .map(({ code, students, outcome: total }) => ({
      label: names[code],
      level: names[code],
      from: null,
      to: null,
      whole: true,
      students,
      behavior: code,
      ...outcomesOf(total / students, even?.[code]),
      expected: null,
    }));
}

function bandNumbers(
  own: Float64Array,
  { sd, isShare }: { readonly sd: number; readonly isShare: boolean },
  outcome: Float64Array,
  evenOut: EvenOut,
  expect: (value: number) => number,
): Band[] {
  // The outcomes of a few students without a value would follow by subtraction, so they count as average.
  const values = mayShow(own.length - observedValues(own).length) ? own : fillWithMean(own);
  const whole = observedValues(own).every(Number.isInteger);
  const cuts = findCuts(values, sd, whole);
  const codes = Int32Array.from(values, (value) => {
    const below = countBelow(cuts, value);
    return Number.isNaN(value) ? cuts.length + 1 : below + Number(cuts[below] === value);
  });
  const parts = sumByCode(codes, cuts.length + 2, [values, outcome]).slice(0, -1);
  const runs = joinSmallParts(
    parts.filter(({ students }) => students > 0),
    ({ students }) => students,
  );
  // Those without a value are one more band, which is not shown.
  const runOfCode = new Map(runs.flatMap((run, at) => run.map(({ code }) => [code, at] as const)));
  const even = evenOut({
    count: runs.length + 1,
    unitOfRow: codes.map((code) => runOfCode.get(code) ?? runs.length),
  });
  return runs.map((run, at) => {
    const [students, behavior, total] = (["students", "behavior", "outcome"] as const).map((key) =>
      sum(run.map((part) => part[key])),
    );
    const span = {
      from: at > 0 ? cuts[run[0].code - 1] : null,
      to: at + 1 < runs.length ? cuts[runs[at + 1][0].code - 1] : null,
      whole,
      behavior: behavior / students,
    };
    return {
      label: labelBand(span, isShare),
      level: null,
      ...span,
      students,
      ...outcomesOf(total / students, even?.[at]),
      expected: expect(span.behavior),
    };
  });
}

/** @param imputed - The cohort's columns, with no cell missing. */
export function createSteps(cohort: Cohort, imputed: Columns, found: readonly FoundEffect[]) {
  const { variables, passFail } = cohort;
  const [outcome] = variables[cohort.outcome].values;
  const columnsOf = ({ columns }: CohortVariable) => columns.map((column) => imputed[column]);
  const causes = variables.filter(({ role }) => role !== "outcome" && role !== "laterMark");
  const logOdds = passFail ? fitLogOdds(causes.flatMap(columnsOf), outcome).logOdds : null;

  // These log-odds know nothing of groups, so they are more or less sure than those behind a slope within groups. Only
  // their own mean of p(1 - p) makes a small step agree with the estimate.
  const ownScale =
    logOdds && cohort.groups.length > 0 && mean(logOdds.map((own) => sigmoid(own) * sigmoid(-own)));
  const scaleOf = ({ scale }: FoundEffect["slope"]) => ownScale || scale;

  /** The log-odds that the students would have with a variable at 0, or at its baseline. */
  const without = (own: Float64Array, variable: number) =>
    found
      .filter((entry) => entry.variable === variable)
      .reduce(
        (total, { effect, slope, question }) =>
          addScaled(total, columnsOf(variables[variable])[question.index], -effect.estimate / scaleOf(slope)),
        own.slice() as Float64Array,
      );

  function stepOf({ effect, variable, slope, question }: FoundEffect): EffectStep {
    const { size, unit } = chooseStep(variables[variable], effect.sd);
    const isSwitch = unit === "flag" || unit === "level";
    const chanceAt = logOdds && meanChance(isSwitch ? without(logOdds, variable) : logOdds);
    const before = chanceAt?.(0) ?? 0;
    const over = (perUnit: number) =>
      chanceAt ? chanceAt((size * perUnit) / scaleOf(slope)) - before : size * perUnit;
    const overRaw = () => {
      const columns = columnsOf(variables[variable]);
      const raw = fitLogOdds(columns, outcome);
      if (isSwitch)
        for (const [j, column] of columns.entries()) addScaled(raw.logOdds, column, -raw.slopes[j]);
      const rawChanceAt = meanChance(raw.logOdds);
      return rawChanceAt(size * raw.slopes[question.index]) - rawChanceAt(0);
    };
    return {
      size,
      unit,
      rare: isRare(variables[variable], question.index),
      estimate: over(effect.estimate),
      interval: [over(effect.interval[0]), over(effect.interval[1])],
      unadjusted: passFail ? overRaw() : size * effect.unadjusted,
      range: effect.range && [over(effect.range[0]), over(effect.range[1])],
      direct: over(effect.direct),
    };
  }

  function bandsOf({ effect, variable, slope }: FoundEffect): Band[] {
    const own = variables[variable];
    const groups = cohort.groups.filter(({ columns }) => effect.adjustedFor.includes(columns[0]));
    const evenOut: EvenOut = (bands) => {
      if (groups.length === 0) return null;
      return passFail
        ? evenChances(outcome, bands, groups)
        : evenMeans(outcome, bands, groups, columnsOf(own));
    };
    const { unit } = chooseStep(own, effect.sd);
    if (unit === "level" || unit === "flag") return bandLevels(own, outcome, evenOut);
    const [center, average] = [mean(columnsOf(own)[0]), mean(outcome)];
    const shift = (value: number) => (effect.estimate / scaleOf(slope)) * value;
    // Log-odds are counted from the mean, since a variable may lie far from 0.
    const fromCenter = logOdds && meanChance(without(logOdds, variable).map((rest) => rest + shift(center)));
    return bandNumbers(
      own.values[0],
      { sd: effect.sd, isShare: unit === "share" },
      outcome,
      evenOut,
      (value) =>
        fromCenter ? fromCenter(shift(value - center)) : average + effect.estimate * (value - center),
    );
  }
  return { stepOf, bandsOf };
}
