import type { AfmValidation } from "../afm/cross-validate.ts";
import type { Lfa } from "../afm/lfa-types.ts";
import type { Afm } from "../afm/types.ts";
import type { AnyBktModel } from "../bkt/contextual-types.ts";
import type { BktValidation } from "../bkt/cross-validate.ts";
import type { BktDiagnosis } from "../bkt/diagnose.ts";
import type { BktTrace } from "../bkt/trace.ts";
import type { Autoencoder } from "../clustering/autoencoder-types.ts";
import type { Gmm } from "../clustering/gmm-types.ts";
import type { ItemClustering } from "../clustering/item-types.ts";
import type { MapComparison } from "../clustering/map-types.ts";
import { isRecord } from "../core/options.ts";
import type { CounterfactualDistribution } from "../counterfactual/distribution.ts";
import type { Shortfall } from "../counterfactual/shortfall.ts";
import type { PredictionScores } from "../evaluation/score-predictions.ts";
import type { SemFit } from "../sem/types.ts";
import type { StudyForecast } from "../study/apply.ts";
import type { CutoffComparison } from "../study/cutoffs.ts";
import type { StudyEvaluation } from "../study/evaluation-result.ts";
import { plotItemMap, plotLoss, plotMixture } from "./clustering.ts";
import { type BeforeAndAfter, plotCounterfactual, plotShortfall } from "./counterfactual.ts";
import { type EffectSource, plotEffects } from "./effects.ts";
import type { Figure } from "./figure.ts";
import { plotCalibration, plotCutoffs, plotForecast } from "./forecasts.ts";
import { type GraphSource, plotGraph } from "./graph.ts";
import { kindOf, refuseInput } from "./input.ts";
import { plotLearningCurves, plotLfaSearch, plotMastery } from "./learning.ts";
import { plotPathDiagram } from "./path-diagram.ts";
import { plotSkillRates } from "./skill-rates.ts";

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
