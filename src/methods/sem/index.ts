export { type FactorScoreOptions, factorScores } from "./factor-scores.ts";
export { fitSem } from "./fit.ts";
export { bootstrapSemPart, type SemBootstrapPartOptions } from "./inference/bootstrap.ts";
export { compareSem, type SemComparison } from "./inference/compare.ts";
export type * from "./types.ts";
