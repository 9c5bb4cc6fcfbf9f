// Every kind of result, with its words and its figures. A new method adds its results to `Result`; the compiler then
// asks for their words, and for each figure that those place. The tables are two so that a bundle which only uses
// `summary` drops every figure.

import type { Graph } from "../graph/graph.ts";
import * as formats from "../io/formats/words.ts";
import * as simulate from "../io/simulate/words.ts";
import { plotLfaSearch, plotProposal } from "../methods/afm/figures.ts";
import * as afm from "../methods/afm/words.ts";
import { plotMastery, plotSkillRates } from "../methods/bkt/figures.ts";
import * as bkt from "../methods/bkt/words.ts";
import { plotItemMap, plotLoss, plotMixture } from "../methods/clustering/figures.ts";
import * as clustering from "../methods/clustering/words.ts";
import { drawScm, plotCounterfactual, plotShortfall } from "../methods/counterfactual/figures.ts";
import * as counterfactual from "../methods/counterfactual/words.ts";
import { drawBandwidths, drawBunching, drawJump } from "../methods/designs/cutoff/figures.ts";
import { drawMatchBalance } from "../methods/designs/match/figures.ts";
import type { TrialPower } from "../methods/designs/power/power.ts";
import { drawTimeSince } from "../methods/designs/rollout/figures.ts";
import { drawArms, drawBalance } from "../methods/designs/trial/figures.ts";
import type { TrialAnalysis } from "../methods/designs/trial/types.ts";
import { describeTrial } from "../methods/designs/trial/words.ts";
import * as designs from "../methods/designs/words.ts";
import { drawBootstrap } from "../methods/discovery/figures.ts";
import * as discovery from "../methods/discovery/words.ts";
import { drawEffects } from "../methods/effects/figures.ts";
import * as effects from "../methods/effects/words.ts";
import { drawForest, drawGaps } from "../methods/groups/figures.ts";
import * as groups from "../methods/groups/words.ts";
import {
  drawItemAnalysis,
  plotInformation,
  plotItemCurves,
  plotPersonItemMap,
} from "../methods/irt/figures.ts";
import * as irt from "../methods/irt/words.ts";
import { drawShares, plotGroupEffects } from "../methods/mixed/figures.ts";
import * as mixed from "../methods/mixed/words.ts";
import { drawCoefficients, drawRegressionEffect } from "../methods/regression/figures.ts";
import * as regression from "../methods/regression/words.ts";
import { plotPathDiagram } from "../methods/sem/figures.ts";
import * as sem from "../methods/sem/words.ts";
import { drawCurves, drawDropoutCalibration, drawRatios } from "../methods/survival/figures.ts";
import * as survival from "../methods/survival/words.ts";
import * as tracing from "../methods/tracing/words.ts";
import { plotSkillTable } from "../methods/tutor/figures.ts";
import * as tutor from "../methods/tutor/words.ts";
import * as variableSearch from "../methods/variable-search/words.ts";
import {
  drawCourses,
  drawLeavers,
  drawProfile,
  drawRiskCalibration,
  drawStudyEffects,
  drawStudyGaps,
  drawStudyGraph,
  drawWeeklyEffects,
  drawWeeklyGraph,
  plotCutoffs,
  plotForecast,
} from "../study/figures.ts";
import type { TrialPlan } from "../study/trial.ts";
import { describeWeeks } from "../study/words/findings.ts";
import * as forecasts from "../study/words/forecasts.ts";
import * as study from "../study/words/study.ts";
import type { Figure } from "../view/charts/figure.ts";
import { drawGraph, drawGraphOf } from "../view/charts/graph.ts";
import { drawCalibration, drawLearningCurves } from "../view/charts/predictions.ts";
import type { Description, Page } from "../view/document.ts";
import * as basic from "./words.ts";

export type Result =
  | basic.BasicResult
  | discovery.DiscoveryResult
  | sem.SemResult
  | effects.EffectResult
  | regression.RegressionResult
  | mixed.MixedResult
  | survival.SurvivalResult
  | groups.GroupResult
  | TrialPower
  | TrialAnalysis
  | TrialPlan
  | designs.DesignResult
  | counterfactual.CounterfactualResult
  | variableSearch.VariableSearchResult
  | bkt.BktResult
  | afm.AfmResult
  | tracing.TracingResult
  | irt.IrtResult
  | tutor.TutorResult
  | clustering.ClusteringResult
  | formats.FormatResult
  | simulate.SimulationResult
  | study.StudyResult;

/** A graph has no `kind` field, and goes by "graph". */
export type Kind = Result["kind"] | "graph";
export type ResultOf<K extends Kind> = ({ [R in Result as R["kind"]]: R } & { graph: Graph })[K];

export type FigureTable = {
  readonly [K in Kind]?: Readonly<Record<string, (result: ResultOf<K>, options?: object) => Figure>>;
};

/** Each result's figures, under the names by which its words place them. `plot` draws the first. */
export const FIGURES = {
  graph: { graph: drawGraph },
  predictionScores: { calibration: drawCalibration },

  pcSearch: { graph: drawGraphOf },
  fciSearch: { graph: drawGraphOf },
  fciLiteSearch: { graph: drawGraphOf },
  localSearch: { graph: drawGraphOf },
  gesSearch: { graph: drawGraphOf },
  bossSearch: { graph: drawGraphOf },
  lingamSearch: { graph: drawGraphOf },
  graphBootstrap: { graph: drawBootstrap },

  semFit: { paths: plotPathDiagram },

  effect: { effects: drawEffects },
  effectContrasts: { effects: drawEffects },
  possibleEffects: { effects: drawEffects },
  sensitivity: { effects: drawEffects },
  effectChecks: { effects: drawEffects },
  regression: { coefficients: drawCoefficients },
  regressionEffect: { effect: drawRegressionEffect },
  mixed: { groups: plotGroupEffects, shares: drawShares, coefficients: drawCoefficients },
  survivalCurves: { curves: drawCurves },
  cox: { ratios: drawRatios },
  dropoutModel: { ratios: drawRatios },
  dropoutEvaluation: { calibration: drawDropoutCalibration },
  groupGaps: { gaps: (gaps) => drawGaps(gaps) },
  pooledEffect: { forest: drawForest },

  trial: { arms: drawArms, balance: drawBalance },
  differenceInDifferences: { timeSince: drawTimeSince },
  discontinuity: { jump: drawJump, bunching: drawBunching, bandwidths: drawBandwidths },
  matchedRows: { balance: drawMatchBalance },

  scm: { graph: drawScm },
  recommendation: { changes: plotCounterfactual },
  counterfactualDistribution: { changes: plotCounterfactual },
  shortfall: { contributions: plotShortfall },

  variableSearch: { graph: drawGraphOf },

  bkt: { rates: plotSkillRates },
  contextualBkt: { rates: plotSkillRates },
  bktDiagnosis: { curves: drawLearningCurves },
  bktTrace: { mastery: plotMastery },
  bktValidation: { calibration: drawCalibration },
  bktDetector: { calibration: ({ validation }) => drawCalibration(validation) },

  afm: { curves: drawLearningCurves },
  lfa: {
    search: plotLfaSearch,
    curves: ({ best }) => drawLearningCurves(best.model),
    proposal: plotProposal,
  },
  afmValidation: { calibration: drawCalibration },

  irt: { map: plotPersonItemMap, curves: plotItemCurves, information: plotInformation },
  itemAnalysis: { items: drawItemAnalysis },

  skillTable: { heatMap: plotSkillTable },

  gmm: { mixture: plotMixture },
  autoencoder: { loss: plotLoss },
  itemClustering: { map: plotItemMap, loss: plotLoss },
  mapComparison: { map: plotItemMap, proposal: plotProposal },

  simulatedCourse: { graph: ({ truth }) => drawGraphOf(truth) },

  study: {
    graph: drawStudyGraph,
    effects: drawStudyEffects,
    leavers: drawLeavers,
    gaps: drawStudyGaps,
    profile: drawProfile,
    courses: drawCourses,
  },
  weeklyStudy: { graph: drawWeeklyGraph, effects: drawWeeklyEffects },
  studyForecast: { risks: plotForecast },
  studyEvaluation: { calibration: drawRiskCalibration },
  cutoffComparison: { days: plotCutoffs },
} satisfies FigureTable;

type FigureName<K extends Kind> = K extends keyof typeof FIGURES ? keyof (typeof FIGURES)[K] : never;

/** Words can place only the figures that their kind has in `FIGURES`. */
export const WORDS: {
  readonly [K in Kind]: (result: ResultOf<K>, page: Page<FigureName<K>>) => Description;
} = {
  table: (data, page) =>
    survival.isDropoutForecast(data)
      ? survival.describeDropoutForecast(data, page)
      : basic.describeTable(data, page),
  moments: basic.describeMoments,
  graph: basic.describeGraph,
  graphComparison: basic.describeGraphComparison,
  identification: basic.describeIdentification,
  instrumentSearch: basic.describeInstruments,
  predictionScores: basic.describePredictions,

  independenceTest: discovery.describeTest,
  score: discovery.describeScore,
  pcSearch: discovery.describeConstraintSearch,
  fciSearch: discovery.describeConstraintSearch,
  fciLiteSearch: discovery.describeConstraintSearch,
  localSearch: discovery.describeLocalSearch,
  gesSearch: discovery.describeScoreSearch,
  bossSearch: discovery.describeScoreSearch,
  lingamSearch: discovery.describeLingam,
  graphBootstrap: discovery.describeBootstrap,
  graphTest: discovery.describeGraphTest,
  absence: discovery.describeAbsence,

  semFit: sem.describeSem,
  semComparison: sem.describeSemComparison,
  semBootstrapPart: sem.describeSemPart,

  effect: effects.describeEffect,
  effectContrasts: effects.describeContrasts,
  possibleEffects: effects.describePossibleEffects,
  sensitivity: effects.describeSensitivity,
  effectChecks: effects.describeChecks,
  effectReplicates: effects.describeReplicates,
  regression: regression.describeRegression,
  regressionEffect: regression.describeRegressionEffect,
  mixed: mixed.describeMixed,
  mixedComparison: mixed.describeMixedComparison,
  survivalCurves: survival.describeCurves,
  cox: survival.describeCox,
  dropoutModel: survival.describeCox,
  dropoutEvaluation: survival.describeDropoutEvaluation,
  groupGaps: groups.describeGaps,
  pooledEffect: groups.describePooled,

  trialPower: designs.describePlan,
  trialPlan: designs.describePlan,
  trial: describeTrial,
  differenceInDifferences: designs.describeRollout,
  discontinuity: designs.describeCutoff,
  matchedRows: designs.describeMatch,

  scm: counterfactual.describeScm,
  recommendation: counterfactual.describeRecommendation,
  counterfactualDistribution: counterfactual.describeDistribution,
  shortfall: counterfactual.describeShortfall,

  variableSearch: variableSearch.describeVariableSearch,

  bkt: bkt.describeBkt,
  contextualBkt: bkt.describeBkt,
  bktDiagnosis: bkt.describeDiagnosis,
  bktTrace: bkt.describeTrace,
  bktState: bkt.describeBktState,
  bktValidation: bkt.describeBktValidation,
  bktDetector: bkt.describeDetector,
  guessSlipLabels: bkt.describeLabels,

  afm: afm.describeAfm,
  lfa: afm.describeLfa,
  skillComparison: afm.describeSkillComparison,
  afmValidation: afm.describeAfmValidation,
  rasch: afm.describeRasch,

  logisticTracing: tracing.describeLogisticTracing,

  irt: irt.describeIrt,
  itemAnalysis: irt.describeItemAnalysis,

  learner: tutor.describeLearner,
  learnerStanding: tutor.describeStanding,
  nextChoice: tutor.describeChoice,
  skillTable: tutor.describeSkillTable,

  silhouette: clustering.describeSilhouette,
  gmm: clustering.describeGmm,
  gmmPrediction: clustering.describeGmmPrediction,
  autoencoder: clustering.describeAutoencoder,
  itemVectors: clustering.describeItemVectors,
  itemClustering: clustering.describeItemClustering,
  mapComparison: clustering.describeMapComparison,

  xapiLog: formats.describeXapi,
  canvasGradebook: formats.describeCanvas,
  moodleLog: formats.describeMoodle,
  assistmentsLog: formats.describeAssistments,
  dataShopLog: formats.describeDataShop,
  dataShopValues: formats.describeDataShopValues,
  skillModelFile: formats.describeSkillModel,

  simulatedCourse: simulate.describeCourse,
  simulatedScenario: simulate.describeScenario,
  simulatedTutor: simulate.describeTutor,
  simulatedAfm: simulate.describePractice,
  simulatedItems: simulate.describeItems,
  randomData: simulate.describeRandomData,

  study: study.describeStudy,
  weeklyStudy: describeWeeks,
  studyModel: forecasts.describeStudyModel,
  studyForecast: forecasts.describeForecast,
  studyEvaluation: forecasts.describeEvaluation,
  cutoffComparison: forecasts.describeCutoffs,
};
