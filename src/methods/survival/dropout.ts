// A model of leaving within the next weeks.
//
// A Cox model of weekly spells cannot look ahead, since next week's behavior is not known. So each week is a landmark
// (van Houwelingen 2007): what was known at its start is related to all of the weeks to be forecast.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { aCount, aText, copyOptions, keyedBy, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { isPerStudent } from "../../data/formula/options.ts";
import { numberColumn, withColumns } from "../../data/table/build.ts";
import { aKey, keyColumns, readIds } from "../../data/table/keys.ts";
import type { Data, Key } from "../../data/table/types.ts";
import { extent, sum } from "../../numeric/summary.ts";
import { mayShow } from "../../view/privacy.ts";
import { findConcordance } from "./concordance.ts";
import { noteFewEvents, wordConcordance, wordRatios } from "./cox-findings.ts";
import { createCoefficients, fitPartial } from "./cox-fit.ts";
import { type CoxProblem, poseCox } from "./cox-problem.ts";
import { buildSpells, readEnrollment, type SpellOptions, spellOptionFields, weekOf } from "./spells.ts";
import type { CoxCoefficient, CoxEquation, CoxOptions, HazardRatio, Interval, Worded } from "./types.ts";

export interface DropoutOptions extends SpellOptions, Pick<CoxOptions, "labels"> {
  /** How many weeks to look ahead. Default 4. */
  readonly weeks?: number;
  /** Roster columns, such as the course, whose levels each have their own rate of leaving in each week. */
  readonly strata?: Key;
}

export interface DropoutModel extends Worded {
  readonly kind: "dropoutModel";
  readonly version: 1;
  readonly formula: string;
  readonly weeks: number;
  /** Logs of hazard ratios over the weeks ahead, with errors clustered by student. */
  readonly coefficients: readonly CoxCoefficient[];
  readonly ratios: readonly HazardRatio[];
  readonly students: number;
  /** The students who left. */
  readonly events: number;
  /** Among students in the same week and stratum, in the data that the model was fitted to. */
  readonly concordance: number | null;
  /** How to read another term's log. It has a `start` only if that can serve again: a course day, or a column. */
  readonly spells: Omit<SpellOptions, "roster" | "cutoff" | "onProgress" | "signal">;
  readonly equation: CoxEquation;
  /** The range of each term in the fit, to which new rows are held. */
  readonly ranges: readonly Interval[];
  readonly strata: Key | null;
  /** From the start of each week, the log of the weekly hazard at the equation's centers. Null where nobody was enrolled. */
  readonly baselines: readonly {
    readonly stratum: string;
    readonly logHazards: readonly (number | null)[];
  }[];
  readonly notes: readonly Note[];
}

export function recipeFields() {
  const {
    roster: _roster,
    cutoff: _cutoff,
    onProgress: _onProgress,
    signal: _signal,
    ...fields
  } = spellOptionFields();
  return fields;
}

/** The prior is worth at most this many events, so that a real peak can show even where the weeks seem alike. */
const STRONGEST_PRIOR = 50;

/**
 * Counts of events, drawn toward one common rate as far as their differences could be chance (Clayton and Kaldor
 * 1987). A week in which nobody happened to leave then still has a risk.
 */
function shrinkCounts(counts: readonly number[], exposures: readonly number[], rate: number): number[] {
  const expected = exposures.map((exposure) => exposure * rate);
  const excess = sum(expected.map((mean, at) => (mean > 0 ? (counts[at] - mean) ** 2 / mean - 1 : 0)));
  const prior = Math.min(STRONGEST_PRIOR, sum(expected) / Math.max(0, excess));
  return expected.map((mean, at) => (mean * (counts[at] + prior)) / (mean + prior));
}

function fitBaselines(
  { spells: { start, time, event, kept } }: CoxProblem,
  linear: Float64Array,
  { codes, levels }: { readonly codes: ArrayLike<number>; readonly levels: readonly string[] },
): DropoutModel["baselines"] {
  const cells = levels.map((): { events: number; exposure: number; risk: number }[] => []);
  for (let row = 0; row < time.length; row++) {
    const [weeks, from] = [cells[codes[kept[row]]], start?.[row] ?? 0];
    while (weeks.length <= from) weeks.push({ events: 0, exposure: 0, risk: 0 });
    // Those who leave do so in the middle of their week, on average.
    const exposure = time[row] - from - event[row] / 2;
    weeks[from].events += event[row];
    weeks[from].exposure += exposure;
    weeks[from].risk += exposure * Math.exp(linear[row]);
  }
  const overall = sum(event) / sum(cells.flat().map(({ exposure }) => exposure));
  return levels.map((stratum, code) => {
    const [counts, exposures] = (["events", "exposure"] as const).map((key) =>
      cells[code].map((cell) => cell[key]),
    );
    // One event at the overall rate keeps a stratum that nobody left from a risk of 0.
    const shrunk = shrinkCounts(counts, exposures, (sum(counts) + 1) / (sum(exposures) + 1 / overall));
    return {
      stratum,
      logHazards: cells[code].map(({ risk }, at) => (risk > 0 ? Math.log(shrunk[at] / risk) : null)),
    };
  });
}

/**
 * Learns from finished terms who leaves within the next `weeks`, given what is known at the start of a week. The
 * formula may use the roster's columns, `variables` and `soFar`, as in `constructSpells`. The model is plain JSON,
 * which `predictDropout` and `evaluateDropout` take.
 *
 * @remarks
 * It relates what was known at the start of each week to all the weeks ahead (landmarking), so it need not assume that
 * behavior stays as it is. Each week has its own rate, drawn toward the term's where few left; with `strata`, so has
 * each course.
 *
 * @example
 * ```ts
 * const soFar = { silence: "coalesce(min(daysLeft()), 0)" };
 * const model = fitDropout(events, "~ gpa + silence", { roster, left: "withdrewOn", soFar, weeks: 4 });
 * ```
 */
export function fitDropout(events: Data, formula: string, given: DropoutOptions): DropoutModel {
  const options = parseOptions("fitDropout", given, {
    ...spellOptionFields(),
    weeks: optional(aCount(1), 4),
    strata: optional(aKey()),
    labels: optional(keyedBy(aText())),
  });
  const { weeks: ahead, strata, student = "student", missing, labels } = options;
  const enrollment = readEnrollment(events, options);
  const { table, studentOf, weeks, notes } = buildSpells(enrollment, options);
  const leavingWeeks = Float64Array.from(studentOf, (row) => weekOf(enrollment.left[row]));
  const ends = leavingWeeks.map((week, row) =>
    Math.min(week, weeks[row] + ahead - 1, enrollment.lastWeek[studentOf[row]]),
  );
  const leaves = ends.map((week, row) => Number(week === leavingWeeks[row]));
  if (!leaves.includes(1)) {
    throw new CausalError(
      "too-few-rows",
      `There are no events: by ${quote(options.left)}, nobody left between the start and the cutoff. Check those three, or add terms.`,
    );
  }
  const problem = poseCox(withColumns(table, ["week", "leaves"], [ends, leaves].map(numberColumn)), formula, {
    start: "fromWeek",
    time: "week",
    event: "leaves",
    strata: [...keyColumns(strata ?? []), "fromWeek"],
    cluster: student,
    missing,
    labels,
    onProgress: options.onProgress,
    signal: options.signal,
  });
  const { likelihood, names, spells } = problem;
  // A student who leaves is an event at several landmarks, and is counted at the last.
  const lastRows = Float64Array.from(spells.kept, (row) => Number(weeks[row] === leavingWeeks[row]));
  const leavers = sum(lastRows);
  if (leavers <= names.length || !mayShow(leavers)) {
    throw new CausalError(
      "too-few-rows",
      `Too few students left to learn ${counted(names.length, "coefficient")} from. Add terms or courses, or use fewer variables.`,
    );
  }
  const fit = fitPartial(likelihood, names);
  const coefficients = names.map(createCoefficients(fit, problem.clusters));
  const concordance = findConcordance(likelihood.sets, likelihood.counts, fit.state.linear);
  const rare = problem.rareAmong(lastRows);
  const worded = wordRatios(problem, {
    coefficients,
    proportionalHazards: null,
    leavers,
    rare,
    unit: "week",
    labels,
  });
  const groups =
    strata === undefined ? { codes: new Int32Array(table.rows), levels: ["all"] } : readIds(table, strata);
  const servesAgain = options.timeUnit === "days" || isPerStudent(options.start);
  return {
    kind: "dropoutModel",
    version: 1,
    formula,
    weeks: ahead,
    coefficients,
    ratios: worded.ratios,
    students: problem.clusters?.count ?? 0,
    events: leavers,
    concordance,
    spells: copyOptions({ ...options, start: servesAgain ? options.start : undefined }, recipeFields()),
    equation: { ...problem.equation, slopes: Array.from(fit.slopes) },
    ranges: likelihood.columns.map((column) => extent(column)),
    strata: typeof strata === "object" ? [...strata] : (strata ?? null),
    baselines: fitBaselines(problem, fit.state.linear, groups),
    findings: [...worded.findings, ...wordConcordance(concordance, "two students in the same week")],
    cautions: [
      ...worded.cautions,
      "Check the chances on a term that the model has not seen, with evaluateDropout.",
    ],
    notes: [...notes, ...spells.notes, ...noteFewEvents(leavers, names.length)],
  };
}
