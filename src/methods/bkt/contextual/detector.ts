// Detectors of a labeled behavior, such as gaming the tutor.

import { CausalError } from "../../../core/error.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { type SeedOptions, seedField } from "../../../core/random.ts";
import {
  aCount,
  aText,
  checkSaved,
  checkSavedPart,
  objectWith,
  oneOf,
  optional,
  parseOptions,
} from "../../../core/schema.ts";
import { counted, quote } from "../../../core/wording.ts";
import { studentOfAnswers, withAnswerColumns } from "../../../data/responses/per-answer.ts";
import { gatherLabels } from "../../../data/responses/read.ts";
import { readValid } from "../../../data/table/missing.ts";
import type { AnswerTable, Data } from "../../../data/table/types.ts";
import { dealFolds, mapFolds } from "../../../model/folds.ts";
import { fitGlm, fittedMeans } from "../../../model/glm.ts";
import type { BinaryScores } from "../../../model/metrics.ts";
import { sigmoid } from "../../../numeric/distributions/logit.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import { dot, sum } from "../../../numeric/summary.ts";
import { poolFolds } from "../cross-validate.ts";
import { aRegression, checkModelFrame } from "../model.ts";
import { type ActionLog, type BktLogOptions, bktLogFields, readForModel, walk } from "../predict.ts";
import type { AnyBktModel, BktRegression, ContextualBktModel } from "../types.ts";
import { withNeutralContext } from "./fit.ts";

export interface BktDetectorOptions extends BktLogOptions, SeedOptions {
  /** The column that marks the behavior, 0/1 or false/true. Actions with an empty cell are unlabeled. */
  readonly label: string;
  /** Folds of students for the cross-validation. Default 5. */
  readonly folds?: number;
}

/** A logistic regression of a labeled behavior on the terms of contextual knowledge tracing. */
export interface BktDetector extends BktRegression {
  readonly kind: "bktDetector";
  readonly version: 1;
  readonly label: string;
  readonly terms: readonly string[];
  /** The labeled actions. */
  readonly rows: number;
  /** Of the detector on held-out students. The tracing model, which never sees a label, is not refitted. */
  readonly validation: BinaryScores & { readonly folds: readonly Omit<BinaryScores, "calibration">[] };
  /** What computes the terms. */
  readonly model: ContextualBktModel;
  readonly notes: readonly Note[];
}

const RIDGE = 1;

function nameDetectorTerms({ terms, actionTerms: own }: ContextualBktModel): string[] {
  return ["known", "right", "known and wrong", "known x time", "known x help", ...own, ...terms];
}

/** One column per term and one row per answer, averaged over its skills; `skills` counts those. */
function tabulateTerms(model: ContextualBktModel, actions: ActionLog) {
  const skills = new Float64Array(actions.responses.count);
  const columns = nameDetectorTerms(model).map(() => new Float64Array(skills.length));
  walk(model, actions, (visit) => {
    const { answer } = visit;
    const known = visit.step.knownBefore;
    const right = Number(visit.action.isRight);
    const { own, past } = visit;
    const [time, , help] = own;
    skills[answer]++;
    const values = [known, right, known * (1 - right), known * time, known * help, ...own, ...past];
    for (let term = 0; term < values.length; term++)
      columns[term][answer] += (values[term] - columns[term][answer]) / skills[answer];
  });
  return { columns, skills };
}

const readMarks = (log: Data, name: string) =>
  readValid(log, name, "0, 1 or nothing", (mark) => mark === 0 || mark === 1);

function train(
  label: string,
  columns: Float64Array[],
  marks: Float64Array,
  weights: Float64Array,
  progress: ProgressOptions,
) {
  const positives = dot(marks, weights);
  if (positives > 0 && positives < sum(weights))
    return fitGlm(columns, marks, { family: "binomial", weights, ridge: RIDGE, progress });
  throw new CausalError(
    "too-few-rows",
    `Column ${quote(label)} must have both 0 and 1 among the students outside each fold. Label more students' actions.`,
  );
}

/**
 * Trains a detector of a behavior, such as gaming the tutor, from actions that people have labeled,
 * and cross-validates it by student. A standard model takes `duration` and `hints` here.
 *
 * @remarks
 * It is a logistic regression on P(known), the answer and the terms of contextual knowledge tracing.
 *
 * @example
 * ```ts
 * const detector = fitBktDetector(fitBkt(log), log, { label: "gaming", duration: "duration", hints: "hints" });
 * detector.validation.auc; // on held-out students
 * ```
 */
export function fitBktDetector(model: AnyBktModel, log: Data, options: BktDetectorOptions): BktDetector {
  const { label, folds, seed } = parseOptions("fitBktDetector", options, {
    ...bktLogFields(),
    ...seedField(),
    label: aText(),
    folds: optional(aCount(2), 5),
  });
  const { actions, columns: names } = readForModel(model, log, options);
  const { responses } = actions;
  const tracing = {
    ...(model.kind === "bkt" ? withNeutralContext(model, actions, []) : model),
    columns: names,
  };
  const all = tabulateTerms(tracing, actions);
  const allMarks = gather(readMarks(log, label), responses.rows);
  const labeled = rowsWhere(
    responses.count,
    (answer) => all.skills[answer] > 0 && !Number.isNaN(allMarks[answer]),
  );
  const columns = all.columns.map((column) => gather(column, labeled));
  const marks = gather(allMarks, labeled);
  const students = gatherLabels({ codes: studentOfAnswers(responses), levels: responses.students }, labeled);
  const units = { count: students.levels.length, unitOfRow: students.codes };
  const heldOut = mapFolds(
    dealFolds(units, folds, seed, "labeled student"),
    ({ test, weights }) => {
      const fit = train(label, columns, marks, weights, options);
      const chances = fittedMeans(fit, columns, marks.length);
      return { observed: [...gather(marks, test)], predicted: [...gather(chances, test)] };
    },
    options,
  );
  const { notes, ...validation } = poolFolds(heldOut);
  const { intercept, slopes } = train(label, columns, marks, new Float64Array(marks.length).fill(1), options);
  const unlabeled = responses.count - marks.length;
  const message = `${counted(unlabeled, "answer")} without a label served only as history.`;
  notes.push(...noteIf(unlabeled > 0, "unlabeled", message));
  return {
    kind: "bktDetector",
    version: 1,
    label,
    terms: nameDetectorTerms(tracing),
    intercept,
    slopes: [...slopes],
    rows: marks.length,
    validation,
    model: tracing,
    notes: [...responses.notes, ...notes],
  };
}

/** Each answer's probability of the detector's behavior; NaN where the model has none of its skills. */
export function detectAnswers(detector: BktDetector, log: Data, options: BktLogOptions) {
  const schema = () => objectWith({ label: aText(), model: objectWith({ kind: oneOf("contextualBkt") }) });
  checkSaved(detector, { kind: "bktDetector", version: 1, madeBy: "fitBktDetector", schema });
  const { model, intercept, slopes } = detector;
  checkModelFrame(model);
  checkSavedPart("detector", detector, aRegression(nameDetectorTerms(model).length));
  const { actions } = readForModel(model, log, options);
  const { columns, skills } = tabulateTerms(model, actions);
  const chances = skills.map((count, answer) =>
    count > 0
      ? sigmoid(columns.reduce((total, column, term) => total + slopes[term] * column[answer], intercept))
      : Number.NaN,
  );
  return { responses: actions.responses, chances };
}

/**
 * Applies a detector to a log: its rows, in their order, with `pDetected`: the probability that the action
 * shows the detector's behavior.
 *
 * @example
 * ```ts
 * const detector = fitBktDetector(fitBkt(log), log, { label: "gaming", duration: "duration" });
 * column(predictBktDetector(detector, log), "pDetected");
 * ```
 */
export function predictBktDetector<Log extends Data>(
  detector: BktDetector,
  log: Log,
  options: BktLogOptions = {},
): AnswerTable<Log, "pDetected"> {
  parseOptions("predictBktDetector", options, bktLogFields());
  const { responses, chances } = detectAnswers(detector, log, options);
  return withAnswerColumns(log, responses, { pDetected: chances });
}
