export { bootstrapSemPart, type SemBootstrapPartOptions } from "./bootstrap.ts";
export { compareSem, type SemComparison } from "./compare.ts";
export { type FactorScoreOptions, factorScores } from "./factor-scores.ts";
export { fitSem } from "./fit.ts";
export type * from "./types.ts";
