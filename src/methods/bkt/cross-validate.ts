import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { aCount, aFlag, optional, parseOptions } from "../../core/schema.ts";
import { counted } from "../../core/wording.ts";
import { selectStudents } from "../../data/responses/read.ts";
import type { Data } from "../../data/table/types.ts";
import { dealFolds, mapFolds, type Split } from "../../model/folds.ts";
import { type BinaryScores, binaryScores } from "../../model/metrics.ts";
import { unitsByPosition } from "../../model/units.ts";
import { contextualFields, fitActions, prepareContext } from "./contextual/fit.ts";
import { fitResponses } from "./fit.ts";
import { wantsDecay } from "./options.ts";
import { predictAnswers, readActions } from "./predict.ts";
import type { ContextualBktOptions } from "./types.ts";

export interface BktValidationOptions extends ContextualBktOptions {
  /** Default 5. */
  readonly folds?: number;
  /** Validate `fitContextualBkt`, not `fitBkt`. By default, whenever `duration`, `hints`, `features` or `form` is given. */
  readonly contextual?: boolean;
}

/** Scores pooled over all held-out answers. */
export interface BktValidation extends BinaryScores {
  readonly kind: "bktValidation";
  readonly contextual: boolean;
  readonly folds: readonly Omit<BinaryScores, "calibration">[];
  readonly notes: readonly Note[];
}

/** Pools held-out predictions, given fold by fold. A fold with none is not listed. */
export function poolFolds(folds: readonly { observed: number[]; predicted: number[] }[]) {
  const filled = folds.filter(({ observed }) => observed.length > 0);
  if (filled.length === 0) {
    throw new CausalError(
      "too-few-rows",
      "No held-out answer could be predicted: no two folds share a skill. Add students.",
    );
  }
  const scores = binaryScores(
    filled.flatMap(({ observed }) => observed),
    filled.flatMap(({ predicted }) => predicted),
  );
  const byFold = filled.map(({ observed, predicted }) => {
    const { rows, auc, rmse, logLoss } = binaryScores(observed, predicted);
    return { rows, auc, rmse, logLoss };
  });
  const notes: Note[] = [];
  if (byFold.some(({ auc }) => auc === null))
    notes.push({ code: "one-outcome", message: "AUC is null where only one outcome occurs." });
  return { ...scores, folds: byFold, notes };
}

/**
 * Cross-validates knowledge tracing with each student's answers in one fold, fitting everything anew on the
 * other folds. The folds depend only on the students and the seed, so two settings can be compared directly.
 *
 * @remarks
 * Answers on a skill that no other fold has are left out, and counted in a note.
 *
 * @example
 * ```ts
 * const plain = crossValidateBkt(log);
 * const byItem = crossValidateBkt(log, { guessSlipBy: "item" });
 * console.log(plain.auc, byItem.auc);
 * ```
 */
export function crossValidateBkt(log: Data, options: BktValidationOptions = {}): BktValidation {
  const {
    folds,
    onProgress: _onProgress,
    ...fitOptions
  } = parseOptions("crossValidateBkt", options, {
    ...contextualFields(),
    folds: optional(aCount(2), 5),
    contextual: optional(aFlag()),
  });
  const { duration, hints, features, form } = options;
  const contextual = options.contextual ?? (duration ?? hints ?? features ?? form) !== undefined;
  const { codings, actions } = contextual
    ? prepareContext(log, options)
    : { codings: [], actions: readActions(log, options, wantsDecay(options)) };
  const students = unitsByPosition(actions.responses.students.length);
  const predictFold = ({ weights }: Split) => {
    const train = selectStudents(actions.responses, (student) => weights[student] === 1);
    const test = selectStudents(actions.responses, (student) => weights[student] === 0);
    const model = contextual
      ? fitActions({ ...actions, responses: train }, log, codings, fitOptions)
      : fitResponses(train, log, fitOptions);
    const { pCorrect } = predictAnswers(model, { ...actions, responses: test });
    const isScored = (_value: number, answer: number) => !Number.isNaN(pCorrect[answer]);
    return { observed: [...test.correct.filter(isScored)], predicted: [...pCorrect.filter(isScored)] };
  };
  const scores = poolFolds(
    mapFolds(dealFolds(students, folds, options.seed, "student"), predictFold, options),
  );
  const notes = [...actions.responses.notes, ...scores.notes];
  const unscored = actions.responses.count - scores.rows;
  const message = `Left out ${counted(unscored, "answer")} on skills that no other fold has.`;
  notes.push(...noteIf(unscored > 0, "unseen-skills", message));
  return { kind: "bktValidation", contextual, ...scores, notes };
}
