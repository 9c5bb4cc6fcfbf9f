// Logistic knowledge tracing: its fit, and its predictions.

import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import {
  aNumber,
  andThen,
  aProbability,
  arrayOf,
  aText,
  aTotal,
  checkSaved,
  objectWith,
  oneOf,
  optional,
  parseOptions,
  type Schema,
  satisfying,
} from "../../core/schema.ts";
import { withAnswerColumns } from "../../data/responses/per-answer.ts";
import { requiredColumn } from "../../data/responses/read.ts";
import type { Responses } from "../../data/responses/types.ts";
import { hasColumn } from "../../data/table/read.ts";
import type { AnswerTable, Data } from "../../data/table/types.ts";
import { fitSparseGlm } from "../../model/sparse-glm.ts";
import { logit } from "../../numeric/distributions/logit.ts";
import { predictRows, type SparseRows } from "../../numeric/sparse/rows.ts";
import { mean } from "../../numeric/summary.ts";
import {
  aSavedReading,
  matchSkills,
  mergeReading,
  readSkillResponses,
  saveReading,
  skillLogFields,
} from "../afm/read.ts";
import type { SavedReading, SkillLogOptions } from "../afm/types.ts";
import {
  expectAnswers,
  SKILL_COLUMNS,
  sharedTerms,
  shareRightByItem,
  shareRightBySkill,
  type TracingPreset,
  tracingDesign,
} from "./design.ts";

export interface LogisticTracingOptions extends SkillLogOptions, ProgressOptions {
  /**
   * "pfa" has an intercept and weights on earlier successes and failures per skill. "best" takes logs of
   * those counts, and adds item intercepts and recency-weighted terms. Default "best".
   */
  readonly preset?: TracingPreset;
  /** Multiplies the ridge penalties, which are 0.01 on every weight of "pfa". Zero removes them. Default 1. */
  readonly shrinkage?: number;
}

export interface TracedSkill {
  readonly skill: string;
  readonly intercept: number;
  /** The weight on earlier successes; under "best", on log(1 + their number). */
  readonly success: number;
  readonly failure: number;
  /** The smoothed share of right answers in the training log. */
  readonly shareRight: number;
}

export interface TracedItem {
  readonly item: string;
  readonly intercept: number;
  readonly shareRight: number;
}

/** A logistic model of the next answer, given the student's earlier ones. It holds nothing about any student. */
export interface LogisticTracing {
  readonly kind: "logisticTracing";
  readonly version: 1;
  readonly preset: TracingPreset;
  readonly skills: readonly TracedSkill[];
  /** Empty under "pfa", and for a log with no items. */
  readonly items: readonly TracedItem[];
  /** The weights that all skills share. Empty under "pfa". */
  readonly terms: readonly { readonly term: string; readonly weight: number }[];
  /** Without the penalty. */
  readonly logLikelihood: number;
  /** The number of weights. Models saved by early releases lack it. */
  readonly parameters?: number;
  readonly rows: number;
  readonly reading: SavedReading;
  readonly notes: readonly Note[];
}

/** Only enough to keep the weights finite on a skill that is always answered right. */
const PFA_RIDGE = 0.01;
/** A skill's own weights on counts are departures from the shared ones, and so are held tight. */
const BEST_RIDGES = { skillIntercept: 1, skillCounts: 30, shared: 0.1, item: 1.25 } as const;

function chooseRidges(
  { columns, groups }: SparseRows,
  skills: number,
  preset: TracingPreset,
  shrinkage: number,
): Float64Array {
  const ridge = new Float64Array(columns + groups);
  if (preset === "pfa") ridge.fill(PFA_RIDGE);
  else {
    ridge
      .fill(BEST_RIDGES.skillCounts)
      .fill(BEST_RIDGES.shared, SKILL_COLUMNS * skills)
      .fill(BEST_RIDGES.item, columns);
    for (let skill = 0; skill < skills; skill++) ridge[SKILL_COLUMNS * skill] = BEST_RIDGES.skillIntercept;
  }
  return ridge.map((value) => value * shrinkage);
}

function fitWeights(
  responses: Responses,
  preset: TracingPreset,
  shrinkage: number,
  progress: ProgressOptions,
) {
  const skillShares = shareRightBySkill(responses);
  const itemShares = shareRightByItem(responses, skillShares);
  const design = tracingDesign(responses, preset, expectAnswers(responses, skillShares, itemShares));
  const ridge = chooseRidges(design, skillShares.length, preset, shrinkage);
  const start = new Float64Array(ridge.length);
  const firstShared = SKILL_COLUMNS * skillShares.length;
  if (preset === "best") start[firstShared] = logit(mean(skillShares));
  const { coefficients, logLikelihood } = fitSparseGlm(design, responses.correct, {
    start,
    ridge,
    // The number of iterations is not known ahead, so the total stays one in front.
    onIteration: (done) => reportProgress(progress, "fit", done, done + 1),
  });
  return {
    skills: responses.skills.map((skill, k) => {
      const [intercept, success, failure] = coefficients.subarray(SKILL_COLUMNS * k, SKILL_COLUMNS * (k + 1));
      return { skill, intercept, success, failure, shareRight: skillShares[k] };
    }),
    items: responses.items.map((item, i) => ({
      item,
      intercept: coefficients[design.columns + i],
      shareRight: itemShares[i],
    })),
    terms: sharedTerms(preset).map((term, t) => ({ term, weight: coefficients[firstShared + t] })),
    logLikelihood,
    parameters: coefficients.length,
  };
}

/**
 * Fits a logistic model that predicts each answer from the same student's earlier answers.
 * It has no student term, so it serves new students as well as known ones.
 *
 * @example
 * predictLogisticTracing(fitLogisticTracing(lastTerm), thisTerm);
 * @see Pavlik, Cen and Koedinger (2009) for performance factors analysis; Gervet, Koedinger, Schneider and
 * Mitchell (2020), "When is deep learning the best approach to knowledge tracing?", JEDM 12(3).
 */
export function fitLogisticTracing(log: Data, options: LogisticTracingOptions = {}): LogisticTracing {
  const { preset, shrinkage } = parseOptions("fitLogisticTracing", options, {
    ...skillLogFields(),
    ...progressFields(),
    preset: optional(oneOf("pfa", "best"), "best"),
    shrinkage: optional(aNumber({ atLeast: 0, atMost: 1e9 }), 1),
  });
  const hasItems = options.item !== undefined || hasColumn(log, requiredColumn(options, "item"));
  const responses = readSkillResponses(log, options, {
    items: preset === "best" && hasItems,
    allowsRowPerSkill: preset === "pfa",
  });
  const noItems = "The log has no item column, so the model has no item terms.";
  return {
    kind: "logisticTracing",
    version: 1,
    preset,
    ...fitWeights(responses, preset, shrinkage, options),
    rows: responses.count,
    reading: saveReading(log, options),
    notes: [...responses.notes, ...noteIf(preset === "best" && !hasItems, "no-items", noItems)],
  };
}

function aTracingModel(): Schema {
  const weights = { intercept: aNumber(), shareRight: aProbability() };
  const parts = objectWith({
    preset: oneOf("pfa", "best"),
    skills: arrayOf(objectWith({ skill: aText(), success: aNumber(), failure: aNumber(), ...weights })),
    items: arrayOf(objectWith({ item: aText(), ...weights })),
    terms: arrayOf(objectWith({ term: aText(), weight: aNumber() })),
    reading: aSavedReading(),
  });
  return andThen<LogisticTracing>(parts, ({ preset, terms, skills, items }) => {
    const weights = SKILL_COLUMNS * skills.length + terms.length + items.length;
    const isInOrder = terms.map(({ term }) => term).join() === sharedTerms(preset).join();
    return objectWith({
      terms: satisfying(`the terms of the preset "${preset}", in order`, () => isInOrder),
      parameters: optional(aTotal(weights, "the weights of its skills, items and terms")),
    });
  });
}

/**
 * The log's rows in order, with `pCorrect` from each student's earlier rows only. It is missing for retries
 * and for rows with no skill. A new item is taken as typical of its skills.
 *
 * @param options - Column names, where they differ from those of the fit.
 * @throws CausalError `unknown-name` for a skill that the model has not seen.
 */
export function predictLogisticTracing<Log extends Data>(
  model: LogisticTracing,
  log: Log,
  options: SkillLogOptions = {},
): AnswerTable<Log, "pCorrect"> {
  checkSaved(model, {
    kind: "logisticTracing",
    version: 1,
    madeBy: "fitLogisticTracing",
    schema: aTracingModel,
  });
  const reading = mergeReading("predictLogisticTracing", model.reading, options);
  const responses = readSkillResponses(log, reading, {
    items: model.items.length > 0,
    allowsRowPerSkill: model.preset === "pfa",
  });
  const skills = matchSkills(model.skills, responses.skills);
  const fittedItems = new Map(model.items.map((entry) => [entry.item, entry]));
  const items = responses.items.map((item) => fittedItems.get(item));
  const expected = expectAnswers(
    responses,
    Float64Array.from(skills, ({ shareRight }) => shareRight),
    Float64Array.from(items, (item) => item?.shareRight ?? Number.NaN),
  );
  const coefficients = Float64Array.from([
    ...skills.flatMap(({ intercept, success, failure }) => [intercept, success, failure]),
    ...model.terms.map(({ weight }) => weight),
    ...items.map((item) => item?.intercept ?? 0),
  ]);
  const pCorrect = predictRows(tracingDesign(responses, model.preset, expected), coefficients);
  return withAnswerColumns(log, responses, { pCorrect });
}
