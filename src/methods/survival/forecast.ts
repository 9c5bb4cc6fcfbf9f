// Each enrolled student's chance of leaving in the next weeks, and how such chances fared in a finished term.

import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { formatInterval, formatNumber } from "../../core/number-format.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import {
  aCount,
  aNumber,
  andThen,
  anInput,
  arrayOf,
  aText,
  checkSaved,
  objectWith,
  orNull,
  parseOptions,
} from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { type LogOptions, logFields } from "../../data/formula/options.ts";
import { makeTable, numberColumn } from "../../data/table/build.ts";
import { aKey, keyColumns } from "../../data/table/keys.ts";
import { hasColumn, readColumn } from "../../data/table/read.ts";
import type { Cell, Data, Table } from "../../data/table/types.ts";
import { estimateOf } from "../../model/inference.ts";
import { areaUnderCurve } from "../../model/metrics.ts";
import { unitSums } from "../../model/units.ts";
import { gather, groupRows, rowsWhere } from "../../numeric/grouping.ts";
import { clamp, countBelow, dot, extent, mean, sum } from "../../numeric/summary.ts";
import { countWords, joinSmallParts, mayShow } from "../../view/privacy.ts";
import { wordConcordance } from "./cox-findings.ts";
import { type DropoutModel, recipeFields } from "./dropout.ts";
import { aCoxEquation, baselinesOf, logHazardsOf } from "./predict.ts";
import { buildSpells, buildWeeks, readEnrollment, type SpellOptions, type Weeks, weekOf } from "./spells.ts";
import type { Interval, Worded } from "./types.ts";

/** The term to which a model is applied. */
export interface DropoutTermOptions extends Pick<LogOptions, "start" | "cutoff">, ProgressOptions {
  readonly roster: Data;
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
  /** Groups of about equal size, from the lowest chances to the highest. At least five students left in each, or none. */
  readonly calibration: readonly {
    readonly rows: number;
    readonly predicted: number;
    readonly observed: number;
  }[];
}

const MOST_BINS = 10;
const LEAVERS_PER_BIN = 20;

function aDropoutModel() {
  const baseline = objectWith({ stratum: aText(), logHazards: arrayOf(orNull(aNumber())) });
  return andThen<DropoutModel>(objectWith({ equation: aCoxEquation() }), ({ equation }) =>
    objectWith({
      weeks: aCount(1),
      spells: objectWith(recipeFields()),
      ranges: arrayOf(arrayOf(aNumber(), 2), equation.terms.length),
      strata: orNull(aKey()),
      baselines: arrayOf(baseline),
    }),
  );
}

function readTerm(caller: string, model: DropoutModel, given: DropoutTermOptions): SpellOptions {
  checkSaved(model, { kind: "dropoutModel", version: 1, madeBy: "fitDropout", schema: aDropoutModel });
  const { start, cutoff } = logFields();
  const term = parseOptions(caller, given, { roster: anInput(), start, cutoff, ...progressFields() });
  const options = { ...model.spells, ...term, start: term.start ?? model.spells.start };
  if (options.start !== undefined || options.timeUnit === "days") return options;
  throw new CausalError(
    "invalid-option",
    `${caller} counts weeks from the first day of this term. Give it as start.`,
  );
}

/** Each row's chance, and the last week that it covers. NaN for a missing cell, or a week that the model has not seen. */
function forecast(model: DropoutModel, { table, weeks }: Weeks) {
  const baselines = baselinesOf(model, table);
  const through = Float64Array.from(weeks, (week, row) =>
    Math.min(week + model.weeks - 1, baselines[row]?.logHazards.length ?? 0),
  );
  const chances = logHazardsOf(model.equation, table, model.ranges).map((logHazard, row) => {
    const hazard = Math.exp(logHazard + (baselines[row]?.logHazards[weeks[row] - 1] ?? Number.NaN));
    return -Math.expm1(-hazard * (through[row] - weeks[row] + 1));
  });
  return { chances, through: through.map((week, row) => (Number.isNaN(chances[row]) ? Number.NaN : week)) };
}

function noteUnknown(chances: Float64Array, noun: string): Note[] {
  const unknown = chances.filter(Number.isNaN).length;
  const reason = "a cell that the model needs is missing, or the model has not seen their week";
  if (unknown === chances.length)
    throw new CausalError(
      "too-few-rows",
      `No student can be given a chance: ${reason}. Check start and cutoff.`,
    );
  return noteIf(
    unknown > 0,
    "missing-cells",
    `There is no chance for ${countWords(unknown)} of the ${noun}: ${reason}.`,
  );
}

/**
 * A row for each student who is enrolled at the `cutoff`, in the roster's order: their ids, and their `chance` of
 * leaving from the start of the present `week` to the end of `throughWeek`. It uses only the whole weeks before the cutoff.
 *
 * @example
 * toRows(predictDropout(model, events, { roster, start: "2025-01-06", cutoff: "2025-02-03" }));
 */
export function predictDropout(
  model: DropoutModel,
  events: Data,
  given: DropoutTermOptions & Required<Pick<LogOptions, "cutoff">>,
): Table<Record<string, Cell> & { week: number; throughWeek: number | null; chance: number | null }> {
  const options = readTerm("predictDropout", model, given);
  if (options.cutoff === undefined)
    throw new CausalError(
      "invalid-option",
      "predictDropout needs to know what day it is. Give that as cutoff.",
    );
  const hasLeft = hasColumn(options.roster, options.left);
  const enrollment = readEnrollment(events, options, hasLeft);
  const { entered, left, cutoff, lastWeek } = enrollment;
  const present = cutoff.map((now, row) =>
    now >= 0 && entered[row] <= now && left[row] >= now ? lastWeek[row] + 1 : 0,
  );
  if (present.every((week) => week === 0))
    throw new CausalError("too-few-rows", "No student is enrolled at the cutoff. Check start and cutoff.");
  const rows = buildWeeks(enrollment, present, present, options);
  const { chances, through } = forecast(model, rows);
  const key = keyColumns(options.student ?? "student");
  const table = makeTable<never>(
    [...key, "week", "throughWeek", "chance"],
    [...key.map((name) => readColumn(rows.table, name)), ...[rows.weeks, through, chances].map(numberColumn)],
  );
  const notes = [
    ...rows.notes,
    ...noteUnknown(chances, "students"),
    ...noteIf(
      !hasLeft,
      "assumed-value",
      `The roster has no column ${quote(options.left)}, so all are taken to be enrolled.`,
    ),
    ...noteIf(
      through.some((week, row) => week < rows.weeks[row] + model.weeks - 1),
      "course-end",
      `The model's terms ended within the next ${counted(model.weeks, "week")}, so chances cover only the weeks up to throughWeek.`,
    ),
  ];
  return { ...table, notes };
}

function aucWithinWeeks(observed: Float64Array, chances: Float64Array, weeks: Int32Array): number | null {
  const { starts, rows } = groupRows(weeks, extent(weeks)[1] + 1);
  let [concordant, pairs] = [0, 0];
  for (let week = 1; week + 1 < starts.length; week++) {
    const own = rows.subarray(starts[week], starts[week + 1]);
    const outcomes = gather(observed, own);
    const count = sum(outcomes) * (own.length - sum(outcomes));
    if (count > 0) concordant += count * (areaUnderCurve(outcomes, gather(chances, own)) ?? 0);
    pairs += count;
  }
  return pairs > 0 ? concordant / pairs : null;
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

const percent = (share: number) => `${formatNumber(100 * share, 2)}%`;

function wordEvaluation(result: Omit<DropoutEvaluation, keyof Worded | "kind">): Omit<Worded, "notes"> {
  const { weeks, predicted, observed, ratio, auc, calibration } = result;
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
      ...wordConcordance(auc, "two students in the same week"),
    ],
    cautions: side
      ? [
          `The chances were too ${side} for this term, by more than chance explains. Add it to the terms that the model learns from.`,
        ]
      : [],
  };
}

/**
 * Checks a model on a finished term that it has not seen: every student's chance at the start of every week, against
 * whether they left in the weeks that it covered.
 *
 * @example
 * summary(evaluateDropout(model, events, { roster, start: "2025-01-06", cutoff: "2025-04-28" }));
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
  const students = { count: enrollment.left.length, unitOfRow: rows.map((row) => spells.studentOf[row]) };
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
    auc: aucWithinWeeks(
      left,
      chances,
      rows.map((row) => spells.weeks[row]),
    ),
    calibration: calibrate(left, chances, model.weeks),
  };
  return {
    kind: "dropoutEvaluation",
    ...result,
    ...wordEvaluation(result),
    notes: [...spells.notes, ...unknown],
  };
}
