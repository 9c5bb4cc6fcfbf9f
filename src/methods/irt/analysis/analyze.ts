import { CausalError } from "../../../core/error.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { progressFields, reportProgress } from "../../../core/progress.ts";
import { aFlag, aNumber, aText, either, optional, parseOptions } from "../../../core/schema.ts";
import { quoteAll } from "../../../core/wording.ts";
import { itemLogFields, readItemScores } from "../../../data/responses/scores.ts";
import type { Data } from "../../../data/table/types.ts";
import { extent } from "../../../numeric/summary.ts";
import { refuseFewItems, refuseTotal } from "../checks.ts";
import { FEWEST_ANSWERS, flagConstant, flagFewAnswers, listFlags } from "../flags.ts";
import { arrangeByItem, measureReliability, type Test, varies } from "./classical.ts";
import { findDif } from "./dif.ts";
import { judgeItems } from "./keys.ts";
import type { ItemAnalysis, ItemAnalysisOptions, ItemStatistics } from "./types.ts";

const FEWEST_STUDENTS = 5;
const AMPLE_STUDENTS = 100;
const LOW_ALPHA = 0.5;
const MOSTLY_COMPLETE = 0.9;
const ANY_POINTS = {
  most: 1e6,
  isWhole: false,
  remedy:
    "Scores run from 0 up: leave a missing one empty, and list marks taken off for a wrong answer in answerCodes",
};

function checkEnough({ students, columns }: Test): void {
  if (students.length < FEWEST_STUDENTS) {
    const problem = `An item analysis needs at least ${FEWEST_STUDENTS} students, got ${students.length}.`;
    throw new CausalError("too-few-rows", `${problem} Check the student column, or wait for more.`);
  }
  refuseFewItems("An item analysis", 2, columns.filter(varies).length);
}

function noteFewStudents(students: number, items: readonly ItemStatistics[]): Note[] {
  const doubtful = items
    .filter(({ flags, itemRest }) => flags.length === 0 && itemRest !== null && itemRest < 0)
    .sort((a, b) => (a.itemRest ?? 0) - (b.itemRest ?? 0))
    .map(({ item }) => item);
  const advice =
    doubtful.length > 0 ? ` Discrimination is below zero for ${quoteAll(doubtful)}: start there.` : "";
  const power =
    students < FEWEST_ANSWERS
      ? `no item can be judged: that takes ${FEWEST_ANSWERS}.`
      : `a broken item can go unflagged.${advice}`;
  const message = `With ${students} students the correlations are rough, and ${power}`;
  return noteIf(students < AMPLE_STUDENTS, "few-students", message);
}

/**
 * Says which items of a test are broken: their difficulty and discrimination, the test's reliability, likely wrong
 * keys, distractors, and items that work differently for a group. It fits no model, and names no student.
 *
 * @remarks
 * `ItemFlagCode` gives the rules of the flags. A note lists the items without a flag whose discrimination is below
 * zero, and another warns of an alpha under 0.5. Alpha leaves out an item on which everybody has the same score. If
 * some pair of items shares under 10 students, there is no alpha, and `itemRest` uses each student's other answers:
 * read the `reliability` of `fitIrt`.
 *
 * With `group`, each item's `dif` holds the Mantel-Haenszel and logistic tests against the `reference` group. An
 * item of several levels gets Mantel's test alone. Students are matched on a total from which items with p < 0.05
 * are taken until it settles, and each group needs 20 answers. DIF is "large" in ETS's category C: a delta of 1.5 or
 * more that is significantly over 1.
 *
 * @throws CausalError `too-few-rows` under 5 students, or under 2 items on which they differ.
 * @example
 * ```ts
 * const { alpha, items } = analyzeItems(log);
 * items.filter(({ flags }) => flags.length > 0);
 * ```
 */
export function analyzeItems(log: Data, options: ItemAnalysisOptions = {}): ItemAnalysis {
  const { group, reference, purify } = parseOptions("analyzeItems", options, {
    ...itemLogFields(),
    ...progressFields(),
    group: optional(aText()),
    reference: optional(either("a group's name", aText(), aNumber(), aFlag())),
    purify: optional(aFlag()),
  });
  if (group === undefined && (reference ?? purify) !== undefined)
    throw new CausalError(
      "invalid-option",
      "reference and purify only act on groups. Name their column as group.",
    );
  const test = arrangeByItem(readItemScores(log, options, ANY_POINTS));
  checkEnough(test);
  refuseTotal(test);
  reportProgress(options, "items", 0, 1);
  const reliability = measureReliability(test);
  const verdicts = judgeItems(test);
  const groups = group === undefined ? undefined : findDif(log, test, group, options);
  const [students, [, top]] = [test.students.length, extent(test.score)];
  const items = test.columns.map((column, index) => {
    const { flag, likelyKey = null, choices, itemRest } = verdicts[index];
    const [pairwise, answers] = [reliability?.byItem.get(index), column.answers.length];
    const { dif = [], flags = [] } = groups?.byItem[index] ?? {};
    return {
      item: test.items[index],
      answers,
      mean: column.mean,
      itemRest: pairwise?.itemRest ?? itemRest,
      alphaWithout: pairwise?.alphaWithout ?? null,
      choices,
      likelyKey,
      dif,
      ...listFlags(
        flag,
        !varies(column) && flagConstant(column.most, answers, top),
        ...flags,
        // In a small class that is true of every item, and a note says it once.
        students >= FEWEST_ANSWERS && flagFewAnswers(answers),
      ),
    };
  });
  return {
    kind: "itemAnalysis",
    students,
    answers: test.count,
    alpha: reliability?.alpha ?? null,
    standardizedAlpha: reliability?.standardizedAlpha ?? null,
    measurementError: reliability?.measurementError ?? null,
    items,
    comparisons: groups?.comparisons ?? [],
    notes: [
      ...test.notes,
      ...noteFewStudents(students, items),
      ...noteIf(
        reliability !== null && reliability.alpha < LOW_ALPHA,
        "no-evidence",
        "With alpha this low, totals are mostly noise: do not rank students by them. Mend any wrong keys, and then add items.",
      ),
      ...noteIf(
        !reliability,
        "never-observed-together",
        "There is no alpha: it needs a total that varies, at most 1,000 items, and students in common for every pair. Mean scores compare only between items that the same students took; fitIrt compares any that students link, and gives a reliability.",
      ),
      ...noteIf(
        reliability !== null && test.count < MOSTLY_COMPLETE * students * items.length,
        "missing-cells",
        "Alpha is that of a total over all items, which many students were not given. fitIrt gives the reliability of what they answered.",
      ),
      ...(groups?.notes ?? []),
    ],
  };
}
