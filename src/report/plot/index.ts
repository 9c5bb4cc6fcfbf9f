// The figures: each method's own, and those that take the results of several methods.

import { checkValue, optionsWith } from "../../core/schema.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Afm } from "../../methods/afm/types.ts";
import type { BktDiagnosis } from "../../methods/bkt/diagnose.ts";
import { type BeforeAndAfter, drawScm, plotCounterfactual } from "../../methods/counterfactual/figures.ts";
import type { Scm } from "../../methods/counterfactual/scm.ts";
import type { GraphBootstrap } from "../../methods/discovery/bootstrap.ts";
import { drawBootstrap } from "../../methods/discovery/figures.ts";
import { drawEffects, type EstimatedEffect } from "../../methods/effects/figures.ts";
import type { CalibrationBin } from "../../model/metrics.ts";
import type { Study } from "../../study/analyze.ts";
import {
  drawRiskCalibration,
  drawStudyEffects,
  drawStudyGraph,
  drawWeeklyEffects,
  drawWeeklyGraph,
} from "../../study/figures.ts";
import type { StudyEvaluation } from "../../study/forecast/scores.ts";
import type { WeeklyStudy } from "../../study/weeks/weeks.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { drawGraph, drawGraphOf, type PlotGraphOptions } from "../../view/charts/graph.ts";
import {
  drawCalibration,
  drawLearningCurves,
  type PlotLearningCurvesOptions,
} from "../../view/charts/predictions.ts";
import { kindOf, readingResult, refuseInput, withKind } from "../../view/input.ts";
import { FIGURES, type FigureTable, type Kind, type ResultOf } from "../registry.ts";

export { type PlotProposalOptions, plotLfaSearch, plotProposal } from "../../methods/afm/figures.ts";
export {
  type PlotMasteryOptions,
  type PlotSkillRatesOptions,
  plotMastery,
  plotSkillRates,
} from "../../methods/bkt/figures.ts";
export {
  type PlotItemMapOptions,
  plotItemMap,
  plotLoss,
  plotMixture,
} from "../../methods/clustering/figures.ts";
export {
  type BeforeAndAfter,
  plotCounterfactual,
  plotShortfall,
} from "../../methods/counterfactual/figures.ts";
export {
  type PlotItemsOptions,
  plotInformation,
  plotItemCurves,
  plotPersonItemMap,
} from "../../methods/irt/figures.ts";
export { type PlotGroupEffectsOptions, plotGroupEffects } from "../../methods/mixed/figures.ts";
export { type PlotPathDiagramOptions, plotPathDiagram } from "../../methods/sem/figures.ts";
export { type PlotSkillTableOptions, plotSkillTable } from "../../methods/tutor/figures.ts";
export { plotCutoffs, plotForecast } from "../../study/figures.ts";
export type { Figure, VegaLiteSpec } from "../../view/charts/figure.ts";
export type { EdgeValue, PlotGraphOptions } from "../../view/charts/graph.ts";
export type { PlotLearningCurvesOptions } from "../../view/charts/predictions.ts";

export type GraphSource = Graph | { readonly graph: Graph | null };
export type EffectSource = Study | WeeklyStudy | EstimatedEffect;

/** A result that has a figure. */
export type Plottable = ResultOf<keyof typeof FIGURES> | GraphSource | BeforeAndAfter;

const isKind = (kind: string): kind is Kind => Object.hasOwn(FIGURES, kind);

function drawFirst<K extends Kind>(figures: FigureTable, kind: K, result: ResultOf<K>): Figure | undefined {
  const drawings: Readonly<Record<string, (result: ResultOf<K>) => Figure>> = figures[kind] ?? {};
  return Object.values(drawings).at(0)?.(result);
}

/**
 * Draws the figure that suits a result: for a study or a search its graph, for a fitted SEM its path diagram, and so on.
 * Each figure also has its own function, which takes options and keeps the others out of a bundle.
 *
 * @remarks
 * For `compareGroups` it draws the gaps, for `poolEffects` the forest plot, for a simulated course its true graph,
 * and for a detector its calibration.
 *
 * A figure paints its own background, and turns dark with the screen. Colors come from Okabe and Ito's palette for
 * color-blind readers, and shapes or dashes repeat them. Names are always text: escaped in SVG, and only ever data
 * values in Vega-Lite. Their widths are estimated by character class, for Arial and the usual fallback fonts.
 *
 * @throws CausalError `invalid-option` for a result that has no figure; `summary` describes every result.
 * @example
 * ```ts
 * const { svg, alt } = plot(study);
 * ```
 */
export function plot(result: Plottable): Figure {
  return readingResult("plot", result, () => {
    const kind = kindOf(result) ?? "";
    const figure = isKind(kind) && drawFirst(FIGURES, kind, result as ResultOf<Kind>);
    if (figure) return figure;
    const { graph, before, after } = (result ?? {}) as { graph?: Graph } & Partial<BeforeAndAfter>;
    if (graph) return drawGraph(graph);
    if (before && after) return plotCounterfactual(result as BeforeAndAfter);
    return refuseInput("plot", "a result that has a figure (summary describes the others)", result);
  });
}

/**
 * Draws a graph, or the graph of a search, a bootstrap, a structural causal model or a study.
 * A study brings its own tiers and stability, and takes no options; to restyle it, pass `study.graph`.
 *
 * @throws CausalError `limit-exceeded` above 150 nodes or 300 edges.
 * @example
 * ```ts
 * plotGraph(graph, { tiers: [["gpa"], ["posts"], ["exam"]], highlight: ["exam"] }).svg;
 * ```
 */
export function plotGraph(source: GraphSource, options: PlotGraphOptions = {}): Figure {
  const kind = kindOf(source);
  return readingResult("plotGraph", source, () => {
    if (kind === "study" || kind === "weeklyStudy") {
      checkValue("plotGraph of a study", options, optionsWith({}));
      return kind === "study" ? drawStudyGraph(source as Study) : drawWeeklyGraph(source as WeeklyStudy);
    }
    if (kind === "graphBootstrap") return drawBootstrap(source as GraphBootstrap, options);
    if (kind === "scm") return drawScm(source as Scm, options);
    if (kind === "graph") return drawGraph(source as Graph, options);
    return drawGraphOf(source as Exclude<GraphSource, Graph>, options);
  });
}

const EFFECT_KINDS = [
  "study",
  "weeklyStudy",
  "effect",
  "effectContrasts",
  "possibleEffects",
  "sensitivity",
  "effectChecks",
];

/**
 * Draws effects with their intervals, beside the unadjusted slope where the result has one. It takes a study, an
 * effect, contrasts, possible effects, a sensitivity analysis or checks.
 *
 * @example
 * ```ts
 * plotEffects(estimateEffect(data, { treatment: "posts", outcome: "exam", adjustFor: ["gpa"] })).svg;
 * ```
 */
export function plotEffects(result: EffectSource): Figure {
  return withKind("plotEffects", result, EFFECT_KINDS, "a study or an estimated effect", () => {
    if (result.kind === "study") return drawStudyEffects(result);
    return result.kind === "weeklyStudy" ? drawWeeklyEffects(result) : drawEffects(result);
  });
}

/**
 * Draws how often an event happened against how often it was predicted, for a cross-validation or an evaluation.
 *
 * @example
 * ```ts
 * plotCalibration(crossValidateBkt(log)).svg;
 * ```
 */
export function plotCalibration(
  result: { readonly calibration: readonly CalibrationBin[] } | StudyEvaluation,
): Figure {
  return readingResult("plotCalibration", result, () => {
    if (kindOf(result) === "studyEvaluation") return drawRiskCalibration(result as StudyEvaluation);
    const scores = result as Exclude<typeof result, StudyEvaluation> | null;
    return scores?.calibration
      ? drawCalibration(scores)
      : refuseInput("plotCalibration", "a cross-validation or an evaluation", result);
  });
}

/**
 * Draws each skill's share of right answers by opportunity, observed and as the model predicts it.
 *
 * @example
 * ```ts
 * plotLearningCurves(fitAfm(log), { skills: ["area", "perimeter"] }).svg;
 * ```
 */
export function plotLearningCurves(
  result: Afm | BktDiagnosis,
  options: PlotLearningCurvesOptions = {},
): Figure {
  return withKind(
    "plotLearningCurves",
    result,
    ["afm", "bktDiagnosis"],
    "the result of fitAfm or diagnoseBkt",
    () => drawLearningCurves(result, options),
  );
}
