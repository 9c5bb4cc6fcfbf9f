// The description of each kind of result.

import { lookUp } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { createTable } from "../data/table/table.ts";
import type { Table } from "../data/table/types.ts";
import type { ConstraintSummary } from "../methods/discovery/constraint/result.ts";
import type { ScoreSearchResult } from "../methods/discovery/scores/choose.ts";
import type { BinaryScores } from "../model/metrics.ts";
import { type Audience, type Description, list, section, wordNotes } from "../view/document.ts";
import { kindOf, refuseInput } from "../view/input.ts";
import * as afm from "./afm.ts";
import { describeVariableSearch, describeWeeks } from "./behavior.ts";
import * as bkt from "./bkt.ts";
import * as clustering from "./clustering.ts";
import * as data from "./data.ts";
import * as effects from "./effects.ts";
import * as forecasts from "./forecasts.ts";
import * as graphs from "./graphs.ts";
import { describeScores } from "./predictions.ts";
import * as simulations from "./simulations.ts";
import * as structural from "./structural.ts";
import { describeStudy } from "./study.ts";

type Describer = (result: never, audience: Audience) => Description;
type Log = {
  readonly log: Table;
  readonly skillModels: readonly string[];
  readonly factors: readonly string[];
};

export function describers(): Readonly<Record<string, Describer>> {
  return {
    study: describeStudy,
    studyModel: forecasts.describeStudyModel,
    studyForecast: forecasts.describeForecast,
    studyEvaluation: forecasts.describeEvaluation,
    cutoffComparison: forecasts.describeCutoffs,
    weeklyStudy: describeWeeks,
    variableSearch: describeVariableSearch,

    graph: graphs.describeGraph,
    pcSearch: (search: ConstraintSummary) => graphs.describeConstraintSearch("PC", search, false),
    fciSearch: (search: ConstraintSummary) => graphs.describeConstraintSearch("FCI", search, true),
    fciLiteSearch: (search: ConstraintSummary) => graphs.describeConstraintSearch("FCI-lite", search, true),
    localSearch: graphs.describeLocalSearch,
    gesSearch: (search: ScoreSearchResult) => graphs.describeScoreSearch("GES", search),
    bossSearch: (search: ScoreSearchResult) => graphs.describeScoreSearch("BOSS", search),
    lingamSearch: graphs.describeLingam,
    graphBootstrap: graphs.describeBootstrap,
    graphTest: graphs.describeGraphTest,
    graphComparison: graphs.describeGraphComparison,
    absence: graphs.describeAbsence,
    identification: graphs.describeIdentification,
    instrumentSearch: graphs.describeInstruments,

    effect: effects.describeEffect,
    effectContrasts: effects.describeContrasts,
    possibleEffects: effects.describePossibleEffects,
    sensitivity: effects.describeSensitivity,
    effectChecks: effects.describeChecks,
    effectReplicates: effects.describeReplicates,
    semBootstrapPart: effects.describeSemPart,

    semFit: structural.describeSem,
    semComparison: structural.describeSemComparison,
    scm: structural.describeScm,
    recommendation: structural.describeRecommendation,
    counterfactualDistribution: structural.describeDistribution,
    shortfall: structural.describeShortfall,

    bkt: bkt.describeBkt,
    contextualBkt: bkt.describeBkt,
    bktDiagnosis: bkt.describeDiagnosis,
    bktTrace: bkt.describeTrace,
    bktState: bkt.describeBktState,
    bktValidation: bkt.describeBktValidation,
    bktDetector: bkt.describeDetector,
    guessSlipLabels: bkt.describeLabels,
    predictionScores: (scores: BinaryScores) => describeScores("Scores of predictions", scores),

    afm: afm.describeAfm,
    lfa: afm.describeLfa,
    skillComparison: afm.describeSkillComparison,
    afmValidation: afm.describeAfmValidation,
    rasch: afm.describeRasch,
    logisticTracing: afm.describeLogisticTracing,

    silhouette: clustering.describeSilhouette,
    gmm: clustering.describeGmm,
    gmmPrediction: clustering.describeGmmPrediction,
    autoencoder: clustering.describeAutoencoder,
    itemVectors: clustering.describeItemVectors,
    itemClustering: clustering.describeItemClustering,
    mapComparison: clustering.describeMapComparison,

    table: data.describeTable,
    moments: data.describeMoments,
    independenceTest: data.describeTest,
    score: data.describeScore,
    simulatedCourse: simulations.describeCourse,
    simulatedTutor: simulations.describeTutor,
    simulatedAfm: simulations.describePractice,
    simulatedItems: simulations.describeItems,
    randomData: simulations.describeRandomData,
    xapiLog: data.describeXapi,
    dataShopValues: data.describeDataShopValues,
    moodleLog: ({ log }: Log, audience) => data.describeImport("Moodle log", log, audience),
    assistmentsLog: ({ log }: Log, audience) => data.describeImport("ASSISTments log", log, audience),
    dataShopLog: ({ log, skillModels, factors }: Log, audience) =>
      data.describeImport("DataShop log", log, audience, { "Skill models": skillModels, Factors: factors }),
    skillModelFile: ({ map, skillModels }: Log & { map: Table }, audience) =>
      data.describeImport("DataShop skill model", map, audience, { "Skill models": skillModels }),
  };
}

/** A study places its own notes; every other result ends with them. */
export function describe(caller: string, given: unknown, audience: Audience): Description {
  const result = Array.isArray(given) ? createTable(given) : given;
  const kind = kindOf(result) ?? "";
  const describer =
    lookUp(describers(), kind) ??
    refuseInput(caller, "a result of this library, a graph, a table or an array of rows", result);
  const { title, content } = describer(result as never, audience);
  const notes = kind === "study" ? [] : ((result as { notes?: readonly Note[] }).notes ?? []);
  return { title, content: [content, section("Notes", list(wordNotes(notes, audience)))] };
}
