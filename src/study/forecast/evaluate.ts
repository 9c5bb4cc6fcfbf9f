import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { reportProgress } from "../../core/progress.ts";
import {
  aCount,
  aNumber,
  anObject,
  arrayOf,
  aText,
  checkValue,
  isRecord,
  optional,
  optionsWith,
  parseOptions,
} from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import { hasColumn, rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { gather } from "../../numeric/grouping.ts";
import { FEWEST_SHOWN, mayShow } from "../../view/privacy.ts";
import { checkActionNames } from "../advise/actionable.ts";
import { goalOf } from "../advise/goal.ts";
import { codeVariables } from "../measure/cohort.ts";
import type { Prepared } from "../measure/measure.ts";
import { mapStudentFolds, measure, openStudyLog, searchOnRows } from "../measure/measure.ts";
import { selectPopulation, studentIds } from "../measure/population.ts";
import { daysObserved, pickCells } from "../measure/variables.ts";
import { type AnalyzeOptions, analyzeFields, populationFields, resolveSpec } from "../spec.ts";
import { noteDirection } from "./cautions.ts";
import { findImpossible } from "./drift.ts";
import { type Forecasts, fitForecaster, forecast } from "./forecaster.ts";
import { openStudyModel, type StudyModel } from "./model.ts";
import { describeEvaluation, type ScoringOptions, type StudyEvaluation, scoringFields } from "./scores.ts";
import { measureTerm, modelForTerm, type TermOptions, termFields } from "./term.ts";

/** `missingOutcome` defaults to the study's own. */
export interface EvaluateTermOptions
  extends TermOptions,
    ScoringOptions,
    Pick<AnalyzeOptions, "missingOutcome"> {}

export interface CrossValidateStudyOptions extends AnalyzeOptions, ScoringOptions {
  /** Default 5. */
  readonly folds?: number;
}

function evaluateTerm(saved: StudyModel, students: Data, options: EvaluateTermOptions): StudyEvaluation {
  const opened = openStudyModel(saved);
  parseOptions("evaluateStudy", options, { ...termFields(), ...scoringFields(), ...populationFields() });
  const model = modelForTerm(opened, students, options);
  const { outcome, better, labels, goal, features } = model;
  const { missingOutcome = model.missingOutcome ?? undefined } = options;
  const term = measureTerm(model, students, options, model.log?.outcomes);
  const { table, eligible, notes } = term;
  const wasEnrolled = (row: number) => term.wasEnrolled(row) && !term.isTooEarly(row);
  const student = model.student ?? undefined;
  const forecasts = forecast(model, table, rowCount(table));
  const impossible = findImpossible(
    model,
    forecasts.values,
    eligible.rows.filter(wasEnrolled),
    studentIds(table, student),
  );
  const found = selectPopulation(
    table,
    { outcome, eligible: eligible.formula, missingOutcome, student, zone: model.log?.options.zone },
    features.filter(({ role }) => role !== "course").map(({ coding }) => coding.name),
    (row) => wasEnrolled(row) && !impossible.variables.has(row),
  );
  if (!mayShow(found.rows.length))
    throw new CausalError(
      "too-few-rows",
      `Fewer than ${FEWEST_SHOWN} eligible students have an outcome yet.`,
    );
  const population = { ...found, passFail: model.passFail };
  return describeEvaluation(
    {
      method: "newTerm",
      outcome,
      better,
      labels,
      goal,
      table,
      population,
      forecastsOf: () => forecasts,
      notes: [...found.notes, ...impossible.notes, ...notes],
    },
    options,
  );
}

/** The variables that `analyze` sets aside, which must not flatter a forecast either. */
function findUnusable(
  { measured: { table, variables }, population: { rows, outcome } }: Prepared,
  notes: Note[],
): string[] {
  const names = variables.map(({ name }) => name);
  const usable = codeVariables(pickCells(table, names, rows), variables, gather(outcome, rows), notes);
  return names.filter((name) => !usable.some((variable) => variable.name === name));
}

const crossValidationFields = () => ({
  ...analyzeFields(),
  ...scoringFields(),
  folds: optional(aCount(2, 100), 5),
});

function crossValidateStudy(students: Data, given: CrossValidateStudyOptions): StudyEvaluation {
  const options = parseOptions("evaluateStudy", given, crossValidationFields());
  const prepared = measure(students, resolveSpec(options));
  const { spec } = prepared;
  checkActionNames(prepared.measured, spec);
  const { population, measured: common } = prepared;
  const setAside: Note[] = [];
  const unusable = findUnusable(prepared, setAside);
  const heldOut: Forecasts[] = [];
  const forecastFold = (train: Int32Array, test: Int32Array) => {
    const measured = options.variables === "search" ? searchOnRows(students, prepared, train, spec) : common;
    const variables = measured.variables.filter(({ name }) => !unusable.includes(name));
    const forecasts = forecast(
      fitForecaster({ ...measured, variables }, population, train, spec),
      measured.table,
      rowCount(students),
    );
    for (const row of test) heldOut[row] = forecasts;
  };
  mapStudentFolds(population.rows, common, options.folds, spec, forecastFold, spec);
  const notes = [...prepared.notes, ...common.notes, ...setAside];
  const goal = goalOf(spec, population.passFail);
  return describeEvaluation(
    {
      method: "crossValidation",
      outcome: options.outcome,
      better: spec.better,
      labels: spec.labels,
      goal,
      table: common.table,
      population,
      forecastsOf: (row) => heldOut[row],
      notes,
    },
    options,
  );
}

/**
 * Scores a saved study's forecasts against the outcomes of another term, overall and by group.
 *
 * @remarks
 * Everyone who was enrolled on the decision day is scored. Intervals are Wilson's for shares, and else the bootstrap's.
 * The result's own `concerns` say what is off for everyone, and a group's where it is clearly served worse than that;
 * they are not corrected for the number of groups. A level of under five students is left out, and a report also leaves
 * out a group's share who missed the goal where they, or the rest, are under five.
 *
 * @example
 * ```ts
 * evaluateStudy(model, students, { events, start: "2025-01-06", groups: ["gender"], contact: 50 }).overall.auc;
 * ```
 */
export function evaluateStudy(
  model: StudyModel,
  students: Data,
  options?: EvaluateTermOptions,
): StudyEvaluation;
/**
 * Scores the forecasts that `analyze` would make with these options, by cross-validation within one term.
 *
 * @example
 * ```ts
 * evaluateStudy(students, { events, outcome: "exam", goal: 55, decisionDay: 28 }).overall.auc;
 * ```
 */
export function evaluateStudy(students: Data, options: CrossValidateStudyOptions): StudyEvaluation;
export function evaluateStudy(
  first: StudyModel | Data,
  second: Data | CrossValidateStudyOptions,
  third: EvaluateTermOptions = {},
): StudyEvaluation {
  const hasOptionsSecond = isRecord(second) && typeof second.outcome === "string";
  const isResult =
    typeof first === "string" ||
    (isRecord(first) && typeof first.kind === "string" && first.kind !== "table");
  return hasOptionsSecond || !isResult
    ? crossValidateStudy(first as Data, second as CrossValidateStudyOptions)
    : evaluateTerm(first as unknown as StudyModel, second as Data, third);
}

export interface CompareCutoffsOptions extends Omit<CrossValidateStudyOptions, "decisionDay"> {
  /** Days from the start. One may have its own `eligible`, such as those who were still enrolled on it. */
  readonly days: readonly (number | { readonly day: number; readonly eligible?: string })[];
}

export interface CutoffComparison {
  readonly kind: "cutoffComparison";
  /** Earliest first. */
  readonly cutoffs: readonly { readonly day: number; readonly evaluation: StudyEvaluation }[];
  readonly notes: readonly Note[];
}

/**
 * Cross-validates a study's forecasts as they would have been on each of several days, to show how early a useful
 * warning is possible. Roster columns count as known on every day, so list only marks that were in by the first.
 *
 * @example
 * ```ts
 * const { cutoffs } = compareCutoffs(students, { events, outcome: "exam", goal: 55, days: [14, 28, 42] });
 * cutoffs.map(({ day, evaluation }) => [day, evaluation.overall.auc?.estimate]);
 * ```
 */
export function compareCutoffs(students: Data, given: CompareCutoffsOptions): CutoffComparison {
  checkValue("The options of compareCutoffs", given, anObject());
  const { days, ...options } = given;
  if (!Array.isArray(days) || days.length === 0 || options.events === undefined) {
    throw new CausalError("invalid-option", "compareCutoffs needs events, and days such as [14, 28, 56].");
  }
  const { log } = openStudyLog(
    students,
    resolveSpec(parseOptions("compareCutoffs", options, crossValidationFields())),
  );
  const lastDay = (log && daysObserved(log)) ?? 0;
  const entries = days.map((entry) => (typeof entry === "object" ? entry : { day: entry }));
  checkValue(
    "days",
    entries,
    arrayOf(
      optionsWith({ day: aNumber({ above: 0, atMost: Math.ceil(lastDay) }), eligible: optional(aText()) }),
    ),
  );
  const wanted = entries.map((entry) => ({ eligible: options.eligible, ...entry }));
  const cutoffs = wanted
    .sort((a, b) => a.day - b.day)
    .map(({ day, eligible }, done) => {
      reportProgress(options, "cutoffs", done, wanted.length);
      return {
        day,
        evaluation: crossValidateStudy(students, {
          ...options,
          eligible,
          decisionDay: day < lastDay ? day : undefined,
        }),
      };
    });
  const undated = [...(options.marks ?? []), ...(options.behavior ?? [])].filter((name) =>
    hasColumn(students, name),
  );
  const message = `The roster does not say when ${quoteAll(undated)} became known, so every row uses the final values. A row for a day before then looks better than a warning on that day could be.`;
  const direction = noteDirection(cutoffs[0].evaluation);
  return {
    kind: "cutoffComparison",
    cutoffs,
    notes: [...direction, ...noteIf(undated.length > 0, "known-throughout", message)],
  };
}
