import type { Note } from "../../core/note.ts";
import { checkChoice, checkNumber, checkOptions } from "../../core/options.ts";
import { PROGRESS_KEYS, type ProgressOptions, reportProgress } from "../../core/progress.ts";
import {
  aNumber,
  aProbability,
  arrayOf,
  aText,
  checkSaved,
  objectWith,
  oneOf,
  type SavedForm,
} from "../../core/saved.ts";
import { withAnswerColumns } from "../../data/responses/per-answer.ts";
import { requiredColumn } from "../../data/responses/read.ts";
import { refuseRepeatedSteps } from "../../data/responses/repeats.ts";
import type { Responses } from "../../data/responses/types.ts";
import { hasColumn } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { logit } from "../../numeric/distributions/logit.ts";
import { predictRows, rowLikelihood, type SparseRows, wideLikelihood } from "../../numeric/sparse/rows.ts";
import { mean } from "../../numeric/summary.ts";
import { maximizeLogistic } from "../afm/estimate.ts";
import {
  matchSkills,
  mergeReading,
  readingShape,
  readSkillResponses,
  SKILL_LOG_KEYS,
  saveReading,
} from "../afm/read.ts";
import type { SavedReading, SkillLogOptions } from "../afm/types.ts";
import { SKILL_COLUMNS, sharedTerms, type TracingPreset, tracingDesign } from "./design.ts";

// An answer is surprising to the extent that it departs from how students do on its item.

/** An item's share is pulled toward its skills' as if by this many answers. */
const ITEM_PRIOR_ANSWERS = 5;

function shareRightBySkill({ skills, skill, skillStart, correct, count }: Responses): Float64Array {
  const rights = new Float64Array(skills.length).fill(1);
  const answers = new Float64Array(skills.length).fill(2);
  for (let answer = 0; answer < count; answer++) {
    for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
      rights[skill[entry]] += correct[answer];
      answers[skill[entry]]++;
    }
  }
  return rights.map((right, k) => right / answers[k]);
}

function meanOverSkills({ skill, skillStart }: Responses, answer: number, skillShares: Float64Array): number {
  let total = 0;
  for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++)
    total += skillShares[skill[entry]];
  return total / (skillStart[answer + 1] - skillStart[answer]);
}

function shareRightByItem(responses: Responses, skillShares: Float64Array): Float64Array {
  const { items, item, correct } = responses;
  const [rights, answers, priors] = [0, 0, 0].map(() => new Float64Array(items.length));
  for (let answer = 0; answer < item.length; answer++) {
    rights[item[answer]] += correct[answer];
    answers[item[answer]]++;
    priors[item[answer]] += meanOverSkills(responses, answer, skillShares);
  }
  return rights.map(
    (right, i) => (right + (ITEM_PRIOR_ANSWERS * priors[i]) / answers[i]) / (answers[i] + ITEM_PRIOR_ANSWERS),
  );
}

/** Each answer's chance for a typical student: its item's share right, or its skills' where that is NaN. */
function expectAnswers(
  responses: Responses,
  skillShares: Float64Array,
  itemShares: Float64Array,
): Float64Array {
  return new Float64Array(responses.count).map((_, answer) => {
    const share = itemShares.length > 0 ? itemShares[responses.item[answer]] : Number.NaN;
    return Number.isNaN(share) ? meanOverSkills(responses, answer, skillShares) : share;
  });
}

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
  const likelihood = (design.columns > MOST_DENSE_COLUMNS ? wideLikelihood : rowLikelihood)(
    design,
    responses.correct,
  );
  const start = new Float64Array(ridge.length);
  const firstShared = SKILL_COLUMNS * skillShares.length;
  if (preset === "best") start[firstShared] = logit(mean(skillShares));
  const { coefficients, logLikelihood } = maximizeLogistic(likelihood, start, {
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

function tracingForm(): SavedForm {
  const shape = objectWith({
    preset: oneOf("pfa", "best"),
    skills: arrayOf(
      objectWith({
        skill: aText,
        intercept: aNumber,
        success: aNumber,
        failure: aNumber,
        shareRight: aProbability,
      }),
    ),
    items: arrayOf(objectWith({ item: aText, intercept: aNumber, shareRight: aProbability })),
    reading: readingShape(),
  });
  return { kind: "logisticTracing", version: 1, madeBy: "fitLogisticTracing", shape };
}

function checkModel(model: LogisticTracing): void {
  checkSaved(model, tracingForm());
  const terms = sharedTerms(model.preset);
  arrayOf(objectWith({ weight: aNumber }), terms.length)(model.terms, "model.terms");
  for (const [t, term] of terms.entries()) oneOf(term)(model.terms[t].term, `model.terms[${t}].term`);
}

/**
 * The log's rows in order, with `pCorrect` from each student's earlier rows only. It is missing for retries
 * and for rows with no skill. A new item is taken as typical of its skills.
 *
 * @param options - Column names, where they differ from those of the fit.
 * @throws CausalError `unknown-name` for a skill that the model has not seen.
 */
export function predictLogisticTracing(
  model: LogisticTracing,
  log: Data,
  options: SkillLogOptions = {},
): Table {
  checkModel(model);
  const reading = mergeReading("predictLogisticTracing", model.reading, options);
  const responses = readSkillResponses(log, reading, { items: model.items.length > 0 });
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
