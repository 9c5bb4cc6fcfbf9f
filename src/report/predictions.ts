// Scores of predictions of right and wrong answers.
import type { BinaryScores } from "../model/metrics.ts";
import { type Content, type Description, facts, figure, paragraph } from "../view/document.ts";
import { plotCalibration } from "./figures/forecasts.ts";

export function describeScores(
  title: string,
  scores: BinaryScores,
  introduction: Content = false,
): Description {
  const { rows, auc, rmse, logLoss, calibration } = scores;
  return {
    title,
    content: [
      introduction,
      facts({ Rows: rows, AUC: auc, RMSE: rmse, "Log loss": logLoss }),
      paragraph("An AUC of 0.5 is chance, and 1 is perfect. For RMSE and log loss, lower is better."),
      calibration.some((bin) => bin.rows > 0) && figure(() => plotCalibration(scores)),
    ],
  };
}
