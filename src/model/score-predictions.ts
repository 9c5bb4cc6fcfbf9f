import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { aCount, aText, optional, parseOptions } from "../core/schema.ts";
import { counted, quote } from "../core/wording.ts";
import { NO_ANSWER, readAnswers } from "../data/responses/cells.ts";
import { type AnswerCodes, anAnswerCoding } from "../data/responses/types.ts";
import { refuseValue } from "../data/table/missing.ts";
import { readNumbers } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import { type BinaryScores, binaryScores } from "./metrics.ts";

export interface ScorePredictionsOptions {
  /** The column of outcomes, 0/1 or false/true unless `answerCodes` is given. Default "correct". */
  readonly observed?: string;
  /** For other codings of the outcomes. Give the same as to the fit: a table of predictions does not carry them. */
  readonly answerCodes?: AnswerCodes;
  /** The column of predicted probabilities. Default "pCorrect". */
  readonly predicted?: string;
  /** Calibration bins of equal width, at most 1,000. Default 10. */
  readonly bins?: number;
}

export interface PredictionScores extends BinaryScores {
  readonly kind: "predictionScores";
  readonly notes: readonly Note[];
}

/**
 * Scores predicted probabilities against what happened: AUC, RMSE, log loss and calibration.
 * Rows that a model left without a prediction, such as retries, are skipped and counted in a note.
 *
 * @example
 * ```ts
 * scorePredictions(predictBkt(fitBkt(log), log)).auc;
 * ```
 */
export function scorePredictions(data: Data, options: ScorePredictionsOptions = {}): PredictionScores {
  const { observed, predicted, answerCodes, bins } = parseOptions("scorePredictions", options, {
    observed: optional(aText(), "correct"),
    predicted: optional(aText(), "pCorrect"),
    answerCodes: optional(anAnswerCoding()),
    bins: optional(aCount(1, 1000), 10),
  });
  const allChances = readNumbers(data, predicted);
  const isRead = new Int32Array(allChances.length).map((_, row) => (Number.isNaN(allChances[row]) ? -1 : 0));
  const allOutcomes = new Float64Array(readAnswers(data, observed, answerCodes, isRead));
  const hasPrediction = (chance: number, row: number) => {
    if (Number.isNaN(chance)) return false;
    if (chance < 0 || chance > 1) refuseValue(predicted, row, chance, "probabilities");
    if (allOutcomes[row] === NO_ANSWER) refuseValue(observed, row, Number.NaN, "0 or 1");
    return true;
  };
  const chances = allChances.filter(hasPrediction);
  if (chances.length === 0)
    throw new CausalError("too-few-rows", `Column ${quote(predicted)} has no prediction.`);
  const outcomes = allOutcomes.filter((_, row) => !Number.isNaN(allChances[row]));
  const scores = binaryScores(outcomes, chances, bins);
  const notes: Note[] = [];
  const skipped = allChances.length - chances.length;
  if (skipped > 0)
    notes.push({ code: "rows-dropped", message: `Skipped ${counted(skipped, "row")} with no prediction.` });
  if (scores.auc === null)
    notes.push({ code: "one-outcome", message: "AUC is undefined: only one outcome occurs." });
  return { kind: "predictionScores", ...scores, notes };
}
