import { isRecord } from "../../core/options.ts";
import type { AfmValidation } from "../../methods/afm/cross-validate.ts";
import type { Lfa } from "../../methods/afm/lfa/types.ts";
import type { Afm } from "../../methods/afm/types.ts";
import type { AnyBktModel } from "../../methods/bkt/contextual/types.ts";
import type { BktValidation } from "../../methods/bkt/cross-validate.ts";
import type { BktDiagnosis } from "../../methods/bkt/diagnose.ts";
import type { BktTrace } from "../../methods/bkt/trace.ts";
import type { Autoencoder } from "../../methods/clustering/autoencoder/types.ts";
import type { Gmm } from "../../methods/clustering/gmm/types.ts";
import type { ItemClustering } from "../../methods/clustering/items/types.ts";
import type { MapComparison } from "../../methods/clustering/map/types.ts";
import type { CounterfactualDistribution } from "../../methods/counterfactual/distribution.ts";
import type { Shortfall } from "../../methods/counterfactual/shortfall.ts";
import type { SemFit } from "../../methods/sem/types.ts";
import type { PredictionScores } from "../../model/score-predictions.ts";
import type { StudyForecast } from "../../study/apply.ts";
import type { CutoffComparison } from "../../study/cutoffs.ts";
import type { StudyEvaluation } from "../../study/evaluation-result.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { kindOf, refuseInput } from "../../view/input.ts";
import { plotItemMap, plotLoss, plotMixture } from "../figures/clustering.ts";
import { type BeforeAndAfter, plotCounterfactual, plotShortfall } from "../figures/counterfactual.ts";
import { type EffectSource, plotEffects } from "../figures/effects.ts";
import { plotCalibration, plotCutoffs, plotForecast } from "../figures/forecasts.ts";
import { type GraphSource, plotGraph } from "../figures/graph.ts";
import { plotLearningCurves, plotLfaSearch, plotMastery } from "../figures/learning.ts";
import { plotPathDiagram } from "../figures/path-diagram.ts";
import { plotSkillRates } from "../figures/skill-rates.ts";

/** A result that has a figure. */
export type Plottable =
  | GraphSource
  | EffectSource
  | SemFit
  | BeforeAndAfter
  | CounterfactualDistribution
  | Shortfall
  | BktTrace
  | AnyBktModel
  | BktDiagnosis
  | BktValidation
  | Afm
  | AfmValidation
  | Lfa
  | ItemClustering
  | MapComparison
  | Autoencoder
  | Gmm
  | PredictionScores
  | StudyEvaluation
  | StudyForecast
  | CutoffComparison;

/** Each of these checks its own input. */
function chooseFigure(result: unknown): ((result: never) => Figure) | null {
  switch (kindOf(result)) {
    case "graph":
      return plotGraph;
    case "semFit":
      return plotPathDiagram;
    case "effect":
    case "effectContrasts":
    case "possibleEffects":
    case "sensitivity":
    case "effectChecks":
      return plotEffects;
    case "shortfall":
      return plotShortfall;
    case "bktTrace":
      return plotMastery;
    case "bkt":
    case "contextualBkt":
      return plotSkillRates;
    case "afm":
    case "bktDiagnosis":
      return plotLearningCurves;
    case "lfa":
      return plotLfaSearch;
    case "itemClustering":
    case "mapComparison":
      return plotItemMap;
    case "autoencoder":
      return plotLoss;
    case "gmm":
      return plotMixture;
    case "predictionScores":
    case "bktValidation":
    case "afmValidation":
    case "studyEvaluation":
      return plotCalibration;
    case "studyForecast":
      return plotForecast;
    case "cutoffComparison":
      return plotCutoffs;
    default:
      if (!isRecord(result)) return null;
      return result.graph ? plotGraph : result.before && result.after ? plotCounterfactual : null;
  }
}

/**
 * Draws the figure that suits a result: for a study or a search its graph, for a fitted SEM its path diagram, and so on.
 * Each figure also has its own function, which takes options and keeps the others out of a bundle.
 *
 * @throws CausalError `invalid-option` for a result that has no figure; `summary` describes every result.
 * @example
 * const { svg, alt } = plot(analyze(students, options));
 */
export function plot(result: Plottable): Figure {
  const draw = chooseFigure(result);
  return draw
    ? draw(result as never)
    : refuseInput("plot", "a result that has a figure (summary describes the others)", result);
}
