// How a model's chances of leaving fared in a finished term.

import { CausalError } from "../../core/error.ts";
import { formatInterval, formatNumber, formatPercent } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
import type { Data } from "../../data/table/types.ts";
import { estimateOf } from "../../model/inference.ts";
import { areaUnderCurve } from "../../model/metrics.ts";
import { unitSums } from "../../model/units.ts";
import { twoSidedNormalTail } from "../../numeric/distributions/tails.ts";
import { gather, groupRows, rowsWhere } from "../../numeric/grouping.ts";
import { gatherCodes } from "../../numeric/order.ts";
import { clamp, countBelow, dot, extent, mean, sum } from "../../numeric/summary.ts";
import { countWords, joinSmallParts, mayShow } from "../../view/privacy.ts";
import type { DropoutModel } from "./dropout.ts";
import { type DropoutTermOptions, forecast, noteUnknown, percent, readTerm } from "./forecast.ts";
import { buildSpells, readEnrollment, weekOf } from "./spells.ts";
import type { Interval, Worded } from "./types.ts";

interface WeekOfForecasts {
  readonly week: number;
  readonly students: number;
  /** How many of them were expected to leave in the weeks ahead, and how many did. */
  readonly expected: number;
  readonly left: number;
}

export interface DropoutEvaluation extends Worded {
  readonly kind: "dropoutEvaluation";
  readonly weeks: number;
  /** The forecasts checked: one for each student at the start of each week. */
  readonly rows: number;
  /** The mean chance, and the share of forecasts after which the student did leave. */
  readonly predicted: number;
  readonly observed: number;
  /** Observed over predicted, with an interval that allows for each student's many forecasts. */
  readonly ratio: { readonly estimate: number; readonly interval: Interval };
  /** The area under the ROC curve, among students in the same week. */
  readonly auc: number | null;
  readonly byWeek: readonly WeekOfForecasts[];
  /** Groups of about equal size, from the lowest chances to the highest. At least five students left in each, or none. */
  readonly calibration: readonly {
    readonly rows: number;
    readonly predicted: number;
    readonly observed: number;
  }[];
}

const MOST_BINS = 10;
const LEAVERS_PER_BIN = 20;

/** The forecasts of each week, each of another student, and the ROC area over the pairs within weeks. */
function splitByWeek(observed: Float64Array, chances: Float64Array, weeks: Int32Array) {
  const { starts, rows } = groupRows(weeks, extent(weeks)[1] + 1);
  const byWeek: WeekOfForecasts[] = [];
  let [concordant, pairs] = [0, 0];
  for (let week = 1; week + 1 < starts.length; week++) {
    const own = rows.subarray(starts[week], starts[week + 1]);
    if (own.length === 0) continue;
    const [outcomes, predicted] = [gather(observed, own), gather(chances, own)];
    const left = sum(outcomes);
    byWeek.push({ week, students: own.length, expected: sum(predicted), left });
    concordant += left * (own.length - left) * (areaUnderCurve(outcomes, predicted) ?? 0);
    pairs += left * (own.length - left);
  }
  return { byWeek, auc: pairs > 0 ? concordant / pairs : null };
}

/** The day on which most students left, of their times in weeks. */
function findBusiestDay(times: Iterable<number>): { week: number; students: number } {
  const days = new Map<number, number>();
  for (const time of times) {
    // A whole day, divided by 7 and multiplied again, can fall just short of itself.
    const day = Math.floor(7 * time + 1e-9);
    days.set(day, (days.get(day) ?? 0) + 1);
  }
  const [[day, students]] = [...days].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
  return { week: weekOf(day / 7), students };
}

/**
 * A week that went far from its forecast, which the average over a term would hide.
 *
 * @param leavingTimes - Of those who left in the weeks that one week's forecasts covered.
 */
function wordWorstWeek(
  byWeek: readonly WeekOfForecasts[],
  leavingTimes: (week: number) => Iterable<number>,
): string[] {
  // Anscombe's root steadies a count's variance. That is doubled, since the model's rate for the week was a count too.
  const gaps = byWeek.map(
    ({ left, expected }) => Math.SQRT2 * Math.abs(Math.sqrt(left + 3 / 8) - Math.sqrt(expected + 3 / 8)),
  );
  const worst = gaps.indexOf(Math.max(...gaps));
  if (twoSidedNormalTail(gaps[worst]) * gaps.length >= 0.05) return [];
  const { week, left, expected, students } = byWeek[worst];
  const peak = left > expected ? findBusiestDay(leavingTimes(week)) : null;
  const rush =
    peak && mayShow(peak.students) && peak.students > left / 2
      ? ` Of them, ${countWords(peak.students, left)} left on a single day of week ${peak.week}.`
      : "";
  return [
    `The chances were furthest off at the start of week ${week}: ${formatNumber(expected, 2)} students were expected to leave, and ${countWords(left, students)} did.${rush} Dates such as a deadline for refunds can move between terms.`,
  ];
}

function calibrate(
  observed: Float64Array,
  chances: Float64Array,
  ahead: number,
): DropoutEvaluation["calibration"] {
  const count = clamp(Math.floor(sum(observed) / ahead / LEAVERS_PER_BIN), 2, MOST_BINS);
  const sorted = chances.toSorted();
  const bins = Array.from({ length: count }, () => ({ rows: 0, chances: 0, events: 0 }));
  for (const [row, chance] of chances.entries()) {
    const bin = bins[Math.floor((count * countBelow(sorted, chance)) / sorted.length)];
    bin.rows++;
    bin.chances += chance;
    bin.events += observed[row];
  }
  // One student who leaves follows at most `ahead` forecasts.
  const filled = bins.filter(({ rows }) => rows > 0);
  return joinSmallParts(filled, ({ events }) => events / ahead).map((run) => {
    const total = (key: keyof (typeof run)[0]) => sum(run.map((bin) => bin[key]));
    return {
      rows: total("rows"),
      predicted: total("chances") / total("rows"),
      observed: total("events") / total("rows"),
    };
  });
}

function wordEvaluation(
  result: Omit<DropoutEvaluation, keyof Worded | "kind">,
  leavingTimes: (week: number) => Iterable<number>,
): Omit<Worded, "notes"> {
  const { weeks, predicted, observed, ratio, auc, calibration, byWeek } = result;
  const top = calibration.length > 1 ? calibration[calibration.length - 1] : undefined;
  const side = ratio.interval[0] > 1 ? "low" : ratio.interval[1] < 1 && "high";
  return {
    findings: [
      `The chance of leaving within ${counted(weeks, "week")} was put at ${percent(predicted)} on average, and ${percent(observed)} did leave: ${formatNumber(ratio.estimate)} times as many (95% interval ${formatInterval(ratio.interval)}).`,
      ...(top
        ? [
            `In the group with the highest chances, it was put at ${percent(top.predicted)}, and ${percent(top.observed)} did leave.`,
          ]
        : []),
      ...(auc === null
        ? []
        : [
            `Of two students in the same week, one of whom then left and one stayed, the one who left had the higher chance ${formatPercent(auc)} of the time; guessing gives 50%.`,
          ]),
    ],
    cautions: [
      ...(side
        ? [
            `On the whole, the chances ran ${side} for this term. Add it to the terms that the model learns from.`,
          ]
        : []),
      ...wordWorstWeek(byWeek, leavingTimes),
    ],
  };
}

/**
 * Checks a model on a finished term that it has not seen: every student's chance at the start of every week, against
 * whether they left in the weeks that it covered.
 *
 * @remarks
 * It names a week whose forecasts were clearly off, and says so where one day holds most of that week's leavers.
 *
 * @example
 * ```ts
 * summary(evaluateDropout(model, events, { roster, start: "2025-01-06", cutoff: "2025-04-28" }));
 * ```
 */
export function evaluateDropout(
  model: DropoutModel,
  events: Data,
  given: DropoutTermOptions,
): DropoutEvaluation {
  const options = readTerm("evaluateDropout", model, given);
  const enrollment = readEnrollment(events, options);
  const spells = buildSpells(enrollment, options);
  const { chances: all, through } = forecast(model, spells);
  const unknown = noteUnknown(all, "weeks of a student");
  // Counting an unfinished stretch only where the student left would overstate leaving.
  const rows = rowsWhere(all.length, (row) => through[row] <= enrollment.lastWeek[spells.studentOf[row]]);
  const students = { count: enrollment.left.length, unitOfRow: gatherCodes(spells.studentOf, rows) };
  const chances = gather(all, rows);
  const left = Float64Array.from(rows, (row, at) =>
    Number(weekOf(enrollment.left[students.unitOfRow[at]]) <= through[row]),
  );
  const [observed, expected] = [unitSums(students, left), unitSums(students, chances)];
  if (!mayShow(observed.filter((count) => count > 0).length)) {
    throw new CausalError(
      "too-few-rows",
      "Too few students left in the weeks that can be checked. Give a later cutoff, or more courses.",
    );
  }
  const ratio = sum(left) / sum(chances);
  const residuals = observed.map((count, student) => count - ratio * expected[student]);
  const { interval } = estimateOf(
    Math.log(ratio),
    Math.sqrt(dot(residuals, residuals)) / sum(left),
    Infinity,
  );
  const result = {
    weeks: model.weeks,
    rows: rows.length,
    predicted: mean(chances),
    observed: mean(left),
    ratio: { estimate: ratio, interval: [Math.exp(interval[0]), Math.exp(interval[1])] as const },
    ...splitByWeek(left, chances, gatherCodes(spells.weeks, rows)),
    calibration: calibrate(left, chances, model.weeks),
  };
  const leavingTimes = (week: number) =>
    gather(
      enrollment.left,
      students.unitOfRow.filter((_, at) => left[at] === 1 && spells.weeks[rows[at]] === week),
    );
  return {
    kind: "dropoutEvaluation",
    ...result,
    ...wordEvaluation(result, leavingTimes),
    notes: [...spells.notes, ...unknown],
  };
}
