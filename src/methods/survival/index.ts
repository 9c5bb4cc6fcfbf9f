export { fitCox } from "./cox.ts";
export { survivalCurves } from "./curves.ts";
export { type DropoutModel, type DropoutOptions, fitDropout } from "./dropout.ts";
export { type DropoutEvaluation, evaluateDropout } from "./evaluate.ts";
export { type DropoutForecast, type DropoutTermOptions, predictDropout } from "./forecast.ts";
export { type PredictCoxOptions, predictCox } from "./predict.ts";
export { constructSpells, type SpellOptions, type SpellTable } from "./spells.ts";
export type {
  Cox,
  CoxCoefficient,
  CoxOptions,
  HazardRatio,
  LogRank,
  SpellColumns,
  SurvivalCurve,
  SurvivalCurves,
  SurvivalOptions,
} from "./types.ts";
