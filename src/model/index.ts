export type { BinaryScores, CalibrationBin } from "./metrics.ts";
export { comparePartitions, type PartitionAgreement, type PartitionLabels } from "./metrics.ts";
export {
  type PredictionScores,
  type ScorePredictionsOptions,
  scorePredictions,
} from "./score-predictions.ts";
