import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { counted, quote, quoteAll } from "../core/wording.ts";
import { gather, rowsWhere } from "../numeric/grouping.ts";
import { fillWithMean, hasMissing } from "../numeric/missing-patterns.ts";
import { extent } from "../numeric/summary.ts";
import { type Coding, learnCodings } from "../regression/coding.ts";
import { isZeroOne } from "../regression/model.ts";
import { takeRows } from "../table/build.ts";
import { refuseMissing } from "../table/missing.ts";
import { findColumn, numbersOf, readLabels } from "../table/read.ts";
import type { Table } from "../table/types.ts";
import { evaluateOnRoster } from "../variables/evaluate.ts";
import { openStore } from "../variables/store.ts";
import { indexRoster } from "../variables/students.ts";
import { codeBackground, type Predictor } from "./background.ts";
import type { Settings } from "./options.ts";

/** The students who are studied, sorted by id so that the roster's order changes nothing. */
export interface Sample {
  readonly roster: Table;
  /** Each one's row in the caller's roster. */
  readonly sourceRows: Int32Array;
  readonly outcome: Float64Array;
  readonly outcomeColumns: readonly string[];
  readonly isBinary: boolean;
  readonly codings: readonly Coding[];
  /** The background as it is, and with unknown values at the mean. */
  readonly predictors: readonly Predictor[];
  readonly background: readonly Predictor[];
  readonly notes: readonly Note[];
}

const FEWEST_STUDENTS = 20;

function checkBackground({ roster, background }: Settings, outcomeColumns: readonly string[]): void {
  checkDistinct(background, "background");
  const leak = background.find((name) => outcomeColumns.includes(findColumn(roster, name) ?? name));
  if (leak !== undefined)
    throw new CausalError(
      "invalid-option",
      `${quote(leak)} is part of the outcome, so it cannot be background. Leave it out.`,
    );
}

function checkEnough(outcome: Float64Array, name: string, backgroundColumns: number): void {
  const needed = FEWEST_STUDENTS + backgroundColumns;
  if (outcome.length < needed) {
    throw new CausalError(
      "too-few-rows",
      `The search needs ${needed} students with an outcome, got ${outcome.length}. Add students, or use less background.`,
    );
  }
  const [least, greatest] = extent(outcome);
  if (least === greatest)
    throw new CausalError(
      "constant-column",
      `The outcome ${quote(name)} is the same for everyone. Choose one that varies.`,
    );
}

function noteUnknown(unknown: number, students: number): Note {
  return {
    code: "rows-dropped",
    message: `Left out ${unknown} of ${counted(students, "student")} for having no outcome, so the result describes only the rest. If they failed or withdrew, count them with an outcome such as coalesce(exam, 0).`,
  };
}

export function readSample(settings: Settings): Sample {
  const { student = "student" } = settings;
  indexRoster(openStore(settings.roster), student);
  const {
    column,
    reads,
    notes: formulaNotes,
  } = evaluateOnRoster(settings.roster, settings.outcome, settings);
  const all = numbersOf(column, settings.outcome);
  const firstUnknown = all.findIndex(Number.isNaN);
  if (firstUnknown >= 0 && settings.missing === "error") refuseMissing(settings.outcome, firstUnknown);
  checkBackground(settings, reads);
  const { codes } = readLabels(settings.roster, student);
  const sourceRows = rowsWhere(all.length, (row) => !Number.isNaN(all[row])).sort(
    (a, b) => codes[a] - codes[b],
  );
  const roster = takeRows(settings.roster, sourceRows);
  const outcome = gather(all, sourceRows);
  // From everyone, so that a student with no outcome can be given a prediction.
  const codings = learnCodings(settings.roster, [...settings.background].sort());
  const predictors = codeBackground(roster, codings);
  checkEnough(outcome, settings.outcome, predictors.length);
  const notes = [...formulaNotes];
  if (firstUnknown >= 0) notes.push(noteUnknown(all.length - outcome.length, all.length));
  const gapped = [
    ...new Set(predictors.filter(({ values }) => hasMissing(values)).map(({ source }) => source)),
  ];
  if (gapped.length > 0)
    notes.push({
      code: "background-imputed",
      message: `Missing cells in ${quoteAll(gapped)} count as average.`,
    });
  const background = predictors.map((predictor) => ({
    ...predictor,
    // A column with no value at all has no mean.
    values: fillWithMean(predictor.values).map((value) => value || 0),
  }));
  return {
    roster,
    sourceRows,
    outcome,
    outcomeColumns: reads,
    isBinary: isZeroOne(outcome),
    codings,
    predictors,
    background,
    notes,
  };
}
