export type { ItemLogOptions } from "../../data/responses/scores.ts";
export { analyzeItems } from "./analysis/analyze.ts";
export type {
  ChoiceStatistics,
  ItemAnalysis,
  ItemAnalysisOptions,
  ItemDif,
  ItemStatistics,
} from "./analysis/types.ts";
export { fitIrt } from "./fit.ts";
export type { ItemFlagCode } from "./flags.ts";
export { type IrtInformationOptions, irtInformation, scoreIrt } from "./score.ts";
export type { IrtItem, IrtModel, IrtModelName, IrtOptions, IrtPriors, ItemCurve } from "./types.ts";
