import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { aCount, aText, optional, parseOptions } from "../core/schema.ts";
import { counted, quote } from "../core/wording.ts";
import { refuseValue } from "../data/table/missing.ts";
import { readNumbers } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import { type BinaryScores, binaryScores } from "./metrics.ts";

export interface ScorePredictionsOptions {
  /** The column of outcomes, 0/1 or false/true. Default "correct". */
  readonly observed?: string;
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
  const { observed, predicted, bins } = parseOptions("scorePredictions", options, {
    observed: optional(aText(), "correct"),
    predicted: optional(aText(), "pCorrect"),
    bins: optional(aCount(1, 1000), 10),
  });
  const allOutcomes = readNumbers(data, observed);
  const allChances = readNumbers(data, predicted);
  const hasPrediction = (chance: number, row: number) => {
    if (Number.isNaN(chance)) return false;
    if (chance < 0 || chance > 1) refuseValue(predicted, row, chance, "probabilities");
    if (allOutcomes[row] !== 0 && allOutcomes[row] !== 1)
      refuseValue(observed, row, allOutcomes[row], "0 or 1");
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
