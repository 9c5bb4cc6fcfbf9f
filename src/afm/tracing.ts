import type { Note } from "../core/note.ts";
import { checkChoice, checkNumber, checkOptions } from "../core/options.ts";
import { PROGRESS_KEYS, type ProgressOptions, reportProgress } from "../core/progress.ts";
import { logit } from "../numeric/logit.ts";
import {
  createRestraints,
  maximizeSparse,
  type Restraints,
  type SparseLikelihood,
} from "../numeric/sparse-newton.ts";
import { rowLikelihood, type SparseRows } from "../numeric/sparse-rows.ts";
import { wideLikelihood } from "../numeric/sparse-wide.ts";
import { mean } from "../numeric/summary.ts";
import { requiredColumn } from "../responses/read.ts";
import { refuseRepeatedSteps } from "../responses/repeats.ts";
import type { Responses } from "../responses/types.ts";
import { hasColumn } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { readSkillResponses, SKILL_LOG_KEYS, saveReading } from "./read.ts";
import { SKILL_COLUMNS, sharedTerms, type TracingPreset, tracingDesign } from "./tracing-design.ts";
import { expectAnswers, shareRightByItem, shareRightBySkill } from "./tracing-rates.ts";
import type { SavedReading, SkillLogOptions } from "./types.ts";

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
  readonly rows: number;
  readonly reading: SavedReading;
  readonly notes: readonly Note[];
}

/** Only enough to keep the weights finite on a skill that is always answered right. */
const PFA_RIDGE = 0.01;
/** A skill's own weights on counts are departures from the shared ones, and so are held tight. */
const BEST_RIDGES = { skillIntercept: 1, skillCounts: 30, shared: 0.1, item: 1.25 } as const;
/** Past this many columns, iterating beats factoring a dense system. */
const MOST_DENSE_COLUMNS = 1500;

function restrain(
  { columns, groups }: SparseRows,
  skills: number,
  preset: TracingPreset,
  shrinkage: number,
): Restraints {
  const restraints = createRestraints(columns + groups);
  const { ridge } = restraints;
  if (preset === "pfa") ridge.fill(PFA_RIDGE);
  else {
    ridge
      .fill(BEST_RIDGES.skillCounts)
      .fill(BEST_RIDGES.shared, SKILL_COLUMNS * skills)
      .fill(BEST_RIDGES.item, columns);
    for (let skill = 0; skill < skills; skill++) ridge[SKILL_COLUMNS * skill] = BEST_RIDGES.skillIntercept;
  }
  return { ...restraints, ridge: ridge.map((value) => value * shrinkage) };
}

/** Reports each pass over the answers. Their number is not known ahead, so the total stays one in front. */
function withProgress(likelihood: SparseLikelihood, progress: ProgressOptions): SparseLikelihood {
  let passes = 0;
  return {
    ...likelihood,
    evaluate(coefficients) {
      reportProgress(progress, "fit", passes, passes + 1);
      passes++;
      return likelihood.evaluate(coefficients);
    },
  };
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
  const restraints = restrain(design, skillShares.length, preset, shrinkage);
  const likelihood = (design.columns > MOST_DENSE_COLUMNS ? wideLikelihood : rowLikelihood)(
    design,
    responses.correct,
  );
  const start = new Float64Array(restraints.ridge.length);
  const firstShared = SKILL_COLUMNS * skillShares.length;
  if (preset === "best") start[firstShared] = logit(mean(skillShares));
  const { coefficients, logLikelihood } = maximizeSparse(
    withProgress(likelihood, progress),
    restraints,
    start,
  );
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
  checkOptions("fitLogisticTracing", options, [...SKILL_LOG_KEYS, ...PROGRESS_KEYS, "preset", "shrinkage"]);
  const preset = checkChoice("preset", options.preset ?? "best", ["pfa", "best"]);
  const shrinkage = checkNumber("shrinkage", options.shrinkage ?? 1, { atLeast: 0, atMost: 1e9 });
  const hasItems = options.item !== undefined || hasColumn(log, requiredColumn(options, "item"));
  const responses = readSkillResponses(log, options, { items: preset === "best" && hasItems });
  if (preset === "best") refuseRepeatedSteps(log, options, responses);
  const noItems = {
    code: "no-items",
    message: "The log has no item column, so the model has no item terms.",
  };
  return {
    kind: "logisticTracing",
    version: 1,
    preset,
    ...fitWeights(responses, preset, shrinkage, options),
    rows: responses.count,
    reading: saveReading(log, options),
    notes: preset === "best" && !hasItems ? [...responses.notes, noItems] : responses.notes,
  };
}
