// Each enrolled student's chance of leaving in the next weeks.

import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { formatNumber } from "../../core/number-format.ts";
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
import { extent, mean, sum } from "../../numeric/summary.ts";
import { countWords, mayShow, WITHHELD } from "../../view/privacy.ts";
import { type DropoutModel, recipeFields } from "./dropout.ts";
import { aCoxEquation, baselinesOf, logHazardsOf } from "./predict.ts";
import { buildWeeks, readEnrollment, type SpellOptions, type Weeks } from "./spells.ts";
import type { Worded } from "./types.ts";

/** The term to which a model is applied. */
export interface DropoutTermOptions extends Pick<LogOptions, "start" | "cutoff">, ProgressOptions {
  readonly roster: Data;
}

/** A row for each enrolled student, with what their chances say of the class. */
export interface DropoutForecast
  extends Table<Record<string, Cell> & { week: number; throughWeek: number | null; chance: number | null }>,
    Worded {
  readonly notes: readonly Note[];
}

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

export function readTerm(caller: string, model: DropoutModel, given: DropoutTermOptions): SpellOptions {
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
export function forecast(model: DropoutModel, { table, weeks }: Weeks) {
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

export function noteUnknown(chances: Float64Array, noun: string): Note[] {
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

export const percent = (share: number) => `${formatNumber(100 * share, 2)}%`;

/** The weeks that the chances cover, where those are the same for everyone. */
function wordPeriod(weeks: Int32Array, through: Float64Array, ahead: number): string {
  const [[first, latest], [earliest, last]] = [extent(weeks), extent(through)];
  if (first !== latest || earliest !== last) return `within ${counted(ahead, "week")}`;
  return first === last ? `in week ${first}` : `in weeks ${first} to ${last}`;
}

function wordChances(chances: Float64Array, period: string): Omit<Worded, "notes"> {
  if (!mayShow(chances.length)) return { findings: [WITHHELD], cautions: [] };
  const expected = (part: Float64Array) => formatNumber(Math.round(sum(part)));
  const highest = chances.toSorted().subarray(chances.length - Math.floor(chances.length / 10));
  return {
    findings: [
      `Of ${counted(chances.length, "enrolled student")}, expect about ${expected(chances)} to leave ${period}: a mean chance of ${percent(mean(chances))}.`,
      ...(mayShow(highest.length)
        ? [
            `The ${formatNumber(highest.length)} with the highest chances average ${percent(mean(highest))}, so expect about ${expected(highest)} of the leavers among them.`,
          ]
        : []),
    ],
    cautions: [
      "The chances hold if this term goes as those that the model learned from. They say who may leave, and not what would keep them.",
    ],
  };
}

/**
 * Says who may leave in the next weeks. It gives a row for each student who is enrolled at the `cutoff`, in the
 * roster's order: their ids, and their `chance` of leaving from the start of the present `week` to the end of
 * `throughWeek`. It uses only the whole weeks before the cutoff.
 *
 * @remarks
 * Where the log has dates, give this term's `start`. `summary` says how many are expected to leave, and names nobody.
 *
 * @example
 * ```ts
 * toRows(predictDropout(model, events, { roster, start: "2025-01-06", cutoff: "2025-02-03" }));
 * ```
 */
export function predictDropout(
  model: DropoutModel,
  events: Data,
  given: DropoutTermOptions & Required<Pick<LogOptions, "cutoff">>,
): DropoutForecast {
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
  const isKnown = (_: number, row: number) => !Number.isNaN(chances[row]);
  const period = wordPeriod(rows.weeks.filter(isKnown), through.filter(isKnown), model.weeks);
  return { ...table, ...wordChances(chances.filter(isKnown), period), notes };
}
