export { type FactorScoreOptions, factorScores } from "./factor-scores.ts";
export { fitSem } from "./fit.ts";
export { compareSem, type SemComparison } from "./inference/goodness-of-fit.ts";
export { bootstrapSemPart, type SemBootstrapPartOptions } from "./inference/resampling.ts";
export type * from "./types.ts";
