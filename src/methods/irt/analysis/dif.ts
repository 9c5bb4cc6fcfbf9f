// Differential item functioning: matches each group with the reference on a purified total, and flags items.

import { CausalError } from "../../../core/error.ts";
import { indexOfName } from "../../../core/names.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { reportProgress } from "../../../core/progress.ts";
import { counted, quote, quoteAll, roundForText } from "../../../core/wording.ts";
import { countLevels, type Labels } from "../../../data/table/labels.ts";
import { refuseMissing } from "../../../data/table/missing.ts";
import { readLabels } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { chiSquareTail, holmAdjust } from "../../../numeric/distributions/tails.ts";
import { dot, extent, mean, quantile, sum } from "../../../numeric/summary.ts";
import { FEWEST_ANSWERS, type Flag } from "../flags.ts";
import { sumResiduals, type Test } from "./classical.ts";
import { logisticDif, mantelHaenszel, type Stratum } from "./dif-tests.ts";
import type { GroupComparison, ItemAnalysisOptions, ItemDif } from "./types.ts";

const MOST_GROUPS = 20;
const MOST_ROUNDS = 10;
const FEWEST_ANCHORS = 3;
const LEVEL = 0.05;
/** Where ETS's categories B and C begin. */
const MODERATE_DELTA = 1;
const LARGE_DELTA = 1.5;
/** Jodoin and Gierl (2001). */
const MODERATE_R2 = 0.035;
/** Below this many students in a group, only large differences are found. */
const AMPLE_GROUP = 100;

/** Each student's group, or -1. */
function readGroups(log: Data, name: string, { rows, student, students }: Test, missing?: string): Labels {
  const { codes, levels } = readLabels(log, name);
  const groups = new Int32Array(students.length).fill(-1);
  for (let answer = 0; answer < rows.length; answer++) {
    const [code, known] = [codes[rows[answer]], groups[student[answer]]];
    if (code < 0 && missing !== "drop") refuseMissing(name, rows[answer]);
    if (code >= 0 && known >= 0 && code !== known) {
      const problem = `Column ${quote(name)} puts one student in both ${quote(levels[known])} and ${quote(levels[code])}`;
      throw new CausalError(
        "ambiguous-data",
        `${problem} (row ${rows[answer] + 1}). Give each student one group.`,
      );
    }
    if (code >= 0) groups[student[answer]] = code;
  }
  if (levels.length < 2)
    throw new CausalError("constant-column", `Column ${quote(name)} must hold two groups or more.`);
  if (levels.length > MOST_GROUPS) {
    const problem = `Column ${quote(name)} has ${levels.length} groups, and the limit is ${MOST_GROUPS}.`;
    throw new CausalError("limit-exceeded", `${problem} Merge some.`);
  }
  return { codes: groups, levels };
}

interface Matched {
  readonly strata: Stratum[];
  readonly scores: number[];
}

/**
 * Each item's students by their total on the anchor and the item itself. One who was given other items, or fewer,
 * gets the total that their standing implies on a test of the usual length.
 *
 * @param side - By student: 0 in the reference group, 1 in the focal one, and otherwise -1.
 */
function matchStudents(test: Test, side: Int32Array, anchor: readonly boolean[]): (Matched | null)[] {
  const { totals, counts } = sumResiduals(test, anchor);
  const anchorMean = mean(test.columns.filter((_, item) => anchor[item]).map((column) => column.mean));
  const usual = Math.round(quantile(counts, 0.5));
  // Marks out of 1, such as 0.25, would otherwise fall into too few strata.
  const unit = test.score.every(Number.isInteger) ? 1 : extent(test.score)[1] / 4;
  return test.columns.map(({ answers, scores: own, mean: center }, item) => {
    const scores = [...new Set(own)].sort((a, b) => a - b);
    const levelOf = new Map(scores.map((score, level) => [score, level]));
    const added = Number(!anchor[item]);
    const strata = new Map<number, Stratum>();
    const sizes = [0, 0];
    for (let at = 0; at < answers.length; at++) {
      const student = test.student[answers[at]];
      if (side[student] < 0) continue;
      const standing = (totals[student] + added * (own[at] - center)) / (counts[student] + added);
      const total = Math.round(
        (usual * anchorMean + added * center + (usual + added) * standing) / unit + 1e-9,
      );
      const stratum = strata.get(total) ?? {
        total,
        reference: scores.map(() => 0),
        focal: scores.map(() => 0),
      };
      strata.set(total, stratum);
      (side[student] ? stratum.focal : stratum.reference)[levelOf.get(own[at]) ?? 0]++;
      sizes[side[student]]++;
    }
    return Math.min(...sizes) < FEWEST_ANSWERS ? null : { strata: [...strata.values()], scores };
  });
}

function compareGroup(test: Test, side: Int32Array, group: string, options: ItemAnalysisOptions) {
  let anchor = test.items.map(() => true);
  for (let round = 1; ; round++) {
    reportProgress(options, "matching groups", round - 1, MOST_ROUNDS);
    const matched = matchStudents(test, side, anchor);
    const tests = matched.map((item) => item && mantelHaenszel(item.strata, item.scores));
    const next = tests.map((result) => !result || result.pValue >= LEVEL);
    const isSettled = options.purify === false || next.every((isAnchor, item) => isAnchor === anchor[item]);
    if (!isSettled && round < MOST_ROUNDS && next.filter(Boolean).length >= FEWEST_ANCHORS) {
      anchor = next;
      continue;
    }
    const results = matched.map((item, at) => {
      const result = tests[at];
      if (!item || !result) return null;
      const logistic = item.scores.length === 2 ? logisticDif(item.strata) : null;
      return { dif: { group, mantelHaenszel: result, logistic }, isHarder: focalSurplus(item) < 0 };
    });
    return { results, anchor, isSettled };
  }
}

/** The points by which the focal group beat the students that it is matched with. */
function focalSurplus({ strata, scores }: Matched): number {
  return sum(
    strata.map(({ reference, focal }) => {
      const [references, focals] = [sum(reference), sum(focal)];
      return (dot(focal, scores) * references - dot(reference, scores) * focals) / (references + focals);
    }),
  );
}

interface Finding {
  readonly item: number;
  readonly dif: ItemDif;
  readonly isHarder: boolean;
}

/** A flag needs a moderate size, and significance after Holm's correction for every test of every item and group. */
function flagFindings(findings: readonly Finding[], column: string, reference: string): (Flag | undefined)[] {
  const uniform = holmAdjust(findings.map(({ dif }) => dif.mantelHaenszel.pValue));
  const crossing = holmAdjust(findings.map(({ dif }) => chiSquareTail(dif.logistic?.nonUniform ?? 0, 1)));
  return findings.map(({ dif: { group, mantelHaenszel: test, logistic }, isHarder }, at) => {
    const groups = `where ${column} is ${quote(group)} than where it is ${quote(reference)}`;
    const size = Math.abs(test.delta ?? Infinity);
    if (uniform[at] < LEVEL && size >= MODERATE_DELTA) {
      const odds = test.oddsRatio ? `, with ${roundForText(1 / test.oddsRatio)} times the odds` : "";
      // Category C is also significantly above a delta of 1. Without an error of its own, the test implies one.
      const se = test.seLogOdds === null ? size / Math.sqrt(test.chisq) : 2.35 * test.seLogOdds;
      const isLarge = size >= LARGE_DELTA && (test.delta === null || size - 1.645 * se > MODERATE_DELTA);
      const degree = isLarge ? "large" : "moderate";
      return [
        "dif",
        `Among equally able students it is ${isHarder ? "harder" : "easier"} ${groups}${odds} (${degree} DIF).`,
      ];
    }
    const isCrossing = crossing[at] < LEVEL && logistic && logistic.deltaR2 >= MODERATE_R2;
    return isCrossing ? ["dif", `It follows ability differently ${groups} (non-uniform DIF).`] : undefined;
  });
}

export function findDif(log: Data, test: Test, column: string, options: ItemAnalysisOptions) {
  const { codes, levels } = readGroups(log, column, test, options.missing);
  const sizes = countLevels(codes, levels.length);
  const usual = levels.length === 2 ? 0 : sizes.indexOf(extent(sizes)[1]);
  const base =
    options.reference === undefined ? usual : indexOfName(String(options.reference), levels, "group");
  const reference = levels[base];
  const [comparisons, findings, notes]: [GroupComparison[], Finding[], Note[]] = [[], [], []];
  for (const [code, group] of levels.entries()) {
    if (code === base) continue;
    const side = codes.map((own) => (own === code ? 1 : own === base ? 0 : -1));
    const { results, anchor, isSettled } = compareGroup(test, side, group, options);
    const tested = results.flatMap((result, item) => (result ? [{ item, ...result }] : []));
    const pair = quoteAll([group, reference]);
    const untested = test.items.filter((_, item) => !results[item]);
    for (const finding of tested) findings.push(finding);
    if (tested.length > 0)
      comparisons.push({
        group,
        reference,
        students: sizes[code],
        leftOutOfAnchor: test.items.filter((_, item) => !anchor[item]),
      });
    notes.push(
      ...noteIf(
        tested.length > 0,
        "contrast-chosen",
        `Groups ${pair} of ${quote(column)} were compared among students with the same total, so a bias that all items share cannot show.`,
      ),
      ...noteIf(
        untested.length > 0,
        "untestable",
        `${pair} are not compared on ${tested.length > 0 ? quoteAll(untested) : "any item"}: that takes ${FEWEST_ANSWERS} answers from each, which differ among students with one total.`,
      ),
      ...noteIf(
        tested.length > 0 && Math.min(sizes[code], sizes[base]) < AMPLE_GROUP,
        "few-students",
        `With under ${AMPLE_GROUP} students in a group, only large differences between ${pair} can be found.`,
      ),
      ...noteIf(
        !isSettled,
        "iteration-limit",
        `The items on which ${pair} are matched did not settle, so the last set was used.`,
      ),
    );
  }
  const ungrouped = codes.length - sum(sizes);
  notes.push(
    ...noteIf(
      ungrouped > 0,
      "rows-dropped",
      `The comparison leaves out ${counted(ungrouped, "student")} with no ${quote(column)}.`,
    ),
  );
  const byItem = test.items.map(() => ({ dif: [] as ItemDif[], flags: [] as (Flag | undefined)[] }));
  for (const [at, flag] of flagFindings(findings, column, reference).entries()) {
    byItem[findings[at].item].dif.push(findings[at].dif);
    byItem[findings[at].item].flags.push(flag);
  }
  return { comparisons, byItem, notes };
}
