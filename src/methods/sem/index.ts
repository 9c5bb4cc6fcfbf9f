export { type FactorScoreOptions, factorScores } from "./factor-scores.ts";
export { bootstrapSemPart, fitSem } from "./fit.ts";
export { compareSem } from "./inference/goodness-of-fit.ts";
export type * from "./types.ts";
