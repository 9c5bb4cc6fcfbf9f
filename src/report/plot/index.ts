export type { Figure, VegaLiteSpec } from "../../view/charts/figure.ts";
export { type PlotItemMapOptions, plotItemMap, plotLoss, plotMixture } from "../figures/clustering.ts";
export { type BeforeAndAfter, plotCounterfactual, plotShortfall } from "../figures/counterfactual.ts";
export { type EffectSource, plotEffects } from "../figures/effects.ts";
export { plotCalibration, plotCutoffs, plotForecast } from "../figures/forecasts.ts";
export { type EdgeValue, type GraphSource, type PlotGraphOptions, plotGraph } from "../figures/graph.ts";
export {
  type PlotLearningCurvesOptions,
  type PlotMasteryOptions,
  plotLearningCurves,
  plotLfaSearch,
  plotMastery,
} from "../figures/learning.ts";
export { type PlotPathDiagramOptions, plotPathDiagram } from "../figures/path-diagram.ts";
export { plotSkillRates } from "../figures/skill-rates.ts";
export { type Plottable, plot } from "./plot.ts";
