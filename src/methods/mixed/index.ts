export { compareMixed, type MixedComparison, type MixedComparisonOptions } from "./compare.ts";
export { type GroupEffect, type GroupEffectOptions, groupEffects } from "./effects.ts";
export { fitMixed } from "./fit.ts";
export { type MixedPrediction, type MixedPredictionOptions, predictMixed } from "./predict.ts";
export type { LikelihoodRatioTest, MixedGroup, MixedModel, MixedOptions, RandomTerm } from "./types.ts";
