export { type PlotItemMapOptions, plotItemMap, plotLoss, plotMixture } from "./clustering.ts";
export { type BeforeAndAfter, plotCounterfactual, plotShortfall } from "./counterfactual.ts";
export { type EffectSource, plotEffects } from "./effects.ts";
export type { Figure, VegaLiteSpec } from "./figure.ts";
export { plotCalibration, plotCutoffs, plotForecast } from "./forecasts.ts";
export { type EdgeValue, type GraphSource, type PlotGraphOptions, plotGraph } from "./graph.ts";
export {
  type PlotLearningCurvesOptions,
  type PlotMasteryOptions,
  plotLearningCurves,
  plotLfaSearch,
  plotMastery,
} from "./learning.ts";
export { type PlotPathDiagramOptions, plotPathDiagram } from "./path-diagram.ts";
export { type Plottable, plot } from "./plot.ts";
export { plotSkillRates } from "./skill-rates.ts";
