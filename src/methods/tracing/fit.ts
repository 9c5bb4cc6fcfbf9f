// Fits logistic knowledge tracing.

import { CausalError } from "../../core/error.ts";
import { noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress, withPasses } from "../../core/progress.ts";
import { aFlag, aNumber, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { countsFromZero, requiredColumn } from "../../data/responses/read.ts";
import type { Responses } from "../../data/responses/types.ts";
import { noteUnnamedTimes } from "../../data/responses/unnamed-times.ts";
import { hasColumn } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { fitSparseGlm } from "../../model/sparse-glm.ts";
import { logit, softplus } from "../../numeric/distributions/logit.ts";
import { sum } from "../../numeric/summary.ts";
import { readSkillResponses, saveReading, skillLogFields } from "../afm/read.ts";
import type { SkillLogOptions } from "../afm/types.ts";
import { addContexts, type ItemTree, roundWeight, saveContexts, treeOfItems } from "./contexts.ts";
import { type Columns, dropRareColumns, tracingDesign } from "./design.ts";
import { createLayout, type Layout, type TracingPreset } from "./features.ts";
import { chooseForgetting } from "./forgetting.ts";
import { countWeights, type LogisticTracing } from "./model.ts";
import { Scorer, scoreAnswers } from "./scorer.ts";
import { countStudentsBySkill, measureAbilitySd, measureTypical } from "./typical.ts";

export interface LogisticTracingOptions extends SkillLogOptions, ProgressOptions {
  /**
   * "pfa" has an intercept and weights on earlier successes and failures per skill. "best" takes logs of
   * those counts, and adds terms for items, recent answers, retries and elapsed time. Default "best".
   */
  readonly preset?: TracingPreset;
  /**
   * Multiplies the ridge penalties, which are 0.01 on every weight of "pfa". Zero removes them, and with them
   * the terms for an item's contexts, which only a penalty tells from the item. Default 1.
   */
  readonly shrinkage?: number;
  /** Whether skills fade with elapsed time. By default they do under "best", if the log has times with breaks in them. */
  readonly forgetting?: boolean;
}

/** Only enough to keep the weights finite on a skill that is always answered right. */
const PFA_RIDGE = 0.01;
/** A skill's own weights on counts are departures from the shared ones, and so are held tight, as are an item's contexts. */
const BEST_RIDGES = {
  skillIntercept: 2.5,
  skillCounts: 60,
  skillRetry: 4,
  intercept: 0.1,
  count: 8,
  indicator: 20,
  skillGap: 4,
  // Where the log cannot tell a break from the tutor and a gap in a skill apart, the skill takes the loss.
  overallGap: 60,
  item: 1.75,
  retry: 3,
  context: 5,
  outcome: 5,
} as const;
/** Below this shrinkage, rounding would decide how an item and its contexts share their effect. */
const LEAST_CONTEXT_SHRINKAGE = 1e-3;
/** In log-likelihood per answer. The step that gains less is still taken, and the next would change nothing that shows. */
const BEST_TOLERANCE = 1e-4;

type ColumnKind = keyof typeof BEST_RIDGES;

function kindOfColumn({ skillColumns, terms }: Layout, skills: number, column: number): ColumnKind {
  const ofSkill = ["skillIntercept", "skillCounts", "skillCounts", "skillRetry"] as const;
  return column < skillColumns * skills
    ? ofSkill[column % skillColumns]
    : terms[column - skillColumns * skills].kind;
}

/** The weights of all the layout's columns, and those of the tree's groups. */
function solve(
  all: Columns,
  tree: ItemTree,
  { correct, skills }: Responses,
  layout: Layout,
  { shrinkage, progress }: { shrinkage: number; progress: ProgressOptions },
) {
  const isBest = layout.preset === "best";
  const kindOf = (column: number) => kindOfColumn(layout, skills.length, column);
  const isGap = (kind: ColumnKind) => kind === "skillGap" || kind === "overallGap";
  // A weight with fewer entries than its penalty would stay near zero.
  const { rows, kept } = dropRareColumns(all, (column) =>
    isBest ? Math.max(1, Math.min(1, shrinkage) * BEST_RIDGES[kindOf(column)]) : 0,
  );
  const kinds = [...Array.from(kept, kindOf), ...tree.levels];
  const overall = logit((sum(correct) + 1) / (correct.length + 2));
  const design = { ...rows, group: tree.group, groups: tree.parents.length };
  const passes = withPasses(progress);
  reportProgress(passes, "fit", 0, 1);
  const { coefficients } = fitSparseGlm(design, correct, {
    start: Float64Array.from(kinds, (kind) => (kind === "intercept" ? overall : 0)),
    ridge: Float64Array.from(kinds, (kind) => shrinkage * (isBest ? BEST_RIDGES[kind] : PFA_RIDGE)),
    // No gap may raise a prediction, or there would be no time at which a skill falls due.
    upper: Float64Array.from(kinds, (kind) => (isGap(kind) ? 0 : Infinity)),
    parents: tree.parents.some((parent) => parent >= 0) ? Int32Array.from(tree.parents) : undefined,
    ...(isBest && { tolerance: BEST_TOLERANCE * correct.length }),
    // The number of iterations is not known ahead, so the total stays one in front.
    onIteration: (done) => reportProgress(passes, "fit", done, done + 1),
    onPass: passes.onPass,
  });
  const ofColumns = new Float64Array(all.columns);
  for (const [place, column] of kept.entries()) ofColumns[column] = coefficients[place];
  return { ofColumns, ofGroups: coefficients.subarray(kept.length) };
}

function fitWeights(responses: Responses, layout: Layout, shrinkage: number, progress: ProgressOptions) {
  const { skillColumns, terms, weighsRetries } = layout;
  const { skillShares, itemShares, itemPlaces, expected } = measureTypical(responses);
  const keptItems = Array.from(itemPlaces.keys()).filter((code) => itemPlaces[code] >= 0);
  const { rows, contexts } = tracingDesign(responses, layout, expected, itemPlaces, progress);
  const items = contexts.map((_, answer) => (keptItems.length > 0 ? itemPlaces[responses.item[answer]] : -1));
  const tree = treeOfItems(items, keptItems.length);
  if (keptItems.length > 0 && shrinkage >= LEAST_CONTEXT_SHRINKAGE)
    addContexts(tree, contexts, responses.correct);
  const { ofColumns, ofGroups } = solve(rows, tree, responses, layout, { shrinkage, progress });
  const students = countStudentsBySkill(responses);
  const firstShared = skillColumns * skillShares.length;
  const shifts = saveContexts(tree, ofGroups, keptItems.length);
  return {
    skills: responses.skills.map((skill, k) => {
      const [intercept, success, failure, retry] = ofColumns.subarray(skillColumns * k);
      return {
        skill,
        intercept,
        success,
        failure,
        ...(weighsRetries && { retry }),
        shareRight: skillShares[k],
        students: students[k],
      };
    }),
    items: keptItems.map((code, place) => ({
      item: responses.items[code],
      intercept: roundWeight(ofGroups[place]),
      shareRight: roundWeight(itemShares[code]),
      ...shifts[place],
    })),
    terms: terms.map(({ term }, t) => ({ term, weight: ofColumns[firstShared + t] })),
    abilitySd: measureAbilitySd(responses, expected),
  };
}

/** With fewer retries, the weights of a first try predict them better than their own would. */
const FEWEST_RETRIES = 300;

function countRetries({ studentStart, item }: Responses): number {
  let retries = 0;
  for (let student = 0; item.length > 0 && student + 1 < studentStart.length; student++) {
    for (let answer = studentStart[student] + 1; answer < studentStart[student + 1]; answer++)
      if (item[answer] === item[answer - 1]) retries++;
  }
  return retries;
}

function refuseForgetting(reason: string): never {
  throw new CausalError("invalid-option", `forgetting is true, but ${reason}. Leave it out.`);
}

/**
 * Fits the most accurate learner model here: a logistic model that predicts each answer from the same student's
 * earlier answers. It has no student term, so it serves new students as well as known ones.
 *
 * @remarks
 * The preset `"pfa"` is performance factors analysis. `"best"` has these terms:
 *
 * | Terms | Ridge |
 * |---|---|
 * | An intercept for each skill, and each item | 2.5, 1.75 |
 * | log(1 + count) of earlier attempts and successes on the item, on the skill and overall. On the last two also failures, streaks, and rates of success and of surprise (the answer less the item's share right) that decay by 0.5, 0.8 and 0.95 per answer | 8 |
 * | Each skill's departure from the weights on its successes and failures | 60 |
 * | The last three outcomes, with whether each was a retry: another try at the item just answered | 20 |
 * | With 300 retries or more, a second set of the shared weights for them, and the run of tries by the last outcome. Each skill's shift on a retry | As above; 4 |
 * | Each item's shift on a retry; by the run of tries or else the previous item; and by that and the last outcome | 3; 5; 5 |
 * | Time since the skill, alone and times recent success on it; time since any answer | 4; 60 |
 *
 * A shift needs five answers, a weight as many as its penalty, and shifts under 0.05 logits are not saved. Counts
 * are kept for a student's latest 100 items. The terms overlap, so a weight may have a surprising sign. `"best"`
 * refuses a log that repeats a step once per skill: write `"a~~b"`.
 *
 * With times, predictions fall with the time since the skill was last practiced, and never rise. The curve is
 * straight in log time between knots about four times apart, and flat past the longest gaps. It starts at ten
 * minutes, since a shorter gap is mostly the time taken to answer. Where times are numbers, it starts at 32 times
 * the median gap between answers, or sooner if the longest gaps are short beside that. `summary` shows the curve at
 * its steepest: for a student with only right answers on the skill, away from the whole tutor. `forgetting: true`
 * refuses a log that cannot show any, and a note points out a likely column of times that was left unnamed.
 *
 * @example
 * ```ts
 * const model = fitLogisticTracing(log);
 * scorePredictions(predictLogisticTracing(model, log)).auc;
 * ```
 * @see Pavlik, Cen and Koedinger (2009) for performance factors analysis; Gervet, Koedinger, Schneider and
 * Mitchell (2020), "When is deep learning the best approach to knowledge tracing?", JEDM 12(3).
 */
export function fitLogisticTracing(log: Data, options: LogisticTracingOptions = {}): LogisticTracing {
  const { preset, shrinkage } = parseOptions("fitLogisticTracing", options, {
    ...skillLogFields(),
    ...progressFields(),
    preset: optional(oneOf("pfa", "best"), "best"),
    shrinkage: optional(aNumber({ atLeast: 0, atMost: 1e9 }), 1),
    forgetting: optional(aFlag()),
  });
  const isBest = preset === "best";
  if (options.forgetting && !isBest) refuseForgetting('the preset "pfa" has no terms for time');
  const hasItems = options.item !== undefined || hasColumn(log, requiredColumn(options, "item"));
  const responses = readSkillResponses(log, options, {
    items: isBest && hasItems,
    times: isBest && options.forgetting !== false,
    allowsRowPerSkill: !isBest,
  });
  const forgetting = chooseForgetting(responses);
  if (options.forgetting && !forgetting) {
    refuseForgetting(
      responses.times
        ? "the log has too few breaks to learn from"
        : "the log has no times, which the option time would name",
    );
  }
  const layout = createLayout(preset, 2, forgetting?.gaps ?? [], countRetries(responses) >= FEWEST_RETRIES);
  const weights = {
    kind: "logisticTracing",
    version: 2,
    preset,
    ...fitWeights(responses, layout, shrinkage, options),
    usesItems: isBest && hasItems,
    forgetting,
  } as const;
  // The saved weights are pruned, so they are scored afresh.
  const logits = scoreAnswers(new Scorer(weights), responses, options);
  const noItems = "The log has no item column, so the model has no item terms.";
  return {
    ...weights,
    ...(countsFromZero(log, options, responses) && { firstAttempt: 0 }),
    logLikelihood: -sum(logits.map((value, answer) => softplus(responses.correct[answer] ? -value : value))),
    parameters: countWeights(weights, layout),
    rows: responses.count,
    reading: saveReading(log, options),
    notes: [
      ...responses.notes,
      ...(isBest && options.forgetting !== false ? noteUnnamedTimes(log, options, responses) : []),
      ...noteIf(isBest && !hasItems, "no-items", noItems),
    ],
  };
}
