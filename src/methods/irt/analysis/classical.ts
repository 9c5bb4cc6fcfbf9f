// Classical test theory: each item's moments, its correlation with the rest of the test, and Cronbach's alpha.

import { studentOfAnswers } from "../../../data/responses/per-answer.ts";
import type { ItemScores } from "../../../data/responses/scores.ts";
import { gather, groupRows } from "../../../numeric/grouping.ts";
import { extent, mean, sum } from "../../../numeric/summary.ts";

export interface ItemColumn {
  /** Its answers, and their scores. */
  readonly answers: Int32Array;
  readonly scores: Float64Array;
  readonly mean: number;
  readonly least: number;
  readonly most: number;
}

export interface Test extends ItemScores {
  /** By answer. */
  readonly student: Int32Array;
  readonly columns: readonly ItemColumn[];
}

export const varies = ({ least, most }: ItemColumn) => most > least;

export function arrangeByItem(scores: ItemScores): Test {
  const { rows, starts } = groupRows(scores.item, scores.items.length);
  const columns = scores.items.map((_, item) => {
    const answers = rows.subarray(starts[item], starts[item + 1]);
    const own = gather(scores.score, answers);
    const [least, most] = extent(own);
    return { answers, scores: own, mean: mean(own), least, most };
  });
  return { ...scores, student: studentOfAnswers(scores), columns };
}

/** By student: how many of the items in use they answered, and by how much in all they beat those items' means. */
export function sumResiduals({ students, student, item, score, columns }: Test, isUsed: readonly boolean[]) {
  const [totals, counts] = [new Float64Array(students.length), new Int32Array(students.length)];
  for (let answer = 0; answer < item.length; answer++) {
    if (!isUsed[item[answer]]) continue;
    totals[student[answer]] += score[answer] - columns[item[answer]].mean;
    counts[student[answer]]++;
  }
  return { totals, counts };
}

/**
 * For each answer to each item, the student's standing on their other items in use; NaN if there is none. Where all
 * answer everything it is linear in the rest score. Elsewhere it allows for which items were given, and how many.
 */
export function restScores(test: Test, isUsed: readonly boolean[]): Float64Array[] {
  const { totals, counts } = sumResiduals(test, isUsed);
  return test.columns.map(({ answers, scores, mean: center }, item) =>
    scores.map((score, at) => {
      const student = test.student[answers[at]];
      const others = counts[student] - Number(isUsed[item]);
      // Shrinking keeps a student with two answers from outweighing one with fifty.
      return others > 0 ? (totals[student] - (isUsed[item] ? score - center : 0)) / (others + 4) : Number.NaN;
    }),
  );
}

export interface Correlation {
  readonly r: number;
  readonly pairs: number;
}

/** Over the answers that have a rest score. Null if either side never varies there. */
export function correlate(values: ArrayLike<number>, rest: Float64Array): Correlation | null {
  let [pairs, x, y, xx, yy, xy] = [0, 0, 0, 0, 0, 0];
  for (let at = 0; at < rest.length; at++) {
    if (Number.isNaN(rest[at])) continue;
    pairs++;
    x += values[at];
    y += rest[at];
    xx += values[at] * values[at];
    yy += rest[at] * rest[at];
    xy += values[at] * rest[at];
  }
  const [left, right] = [xx - (x * x) / pairs, yy - (y * y) / pairs];
  if (!(left > 1e-10 * xx && right > 1e-10 * yy + 1e-20)) return null;
  return { r: Math.max(-1, Math.min(1, (xy - (x * y) / pairs) / Math.sqrt(left * right))), pairs };
}

const MOST_ITEMS = 1000;
const FEWEST_SHARED = 10;

/** Covariances and correlations of some items, each over the students who answered both. Null if some have too few. */
function pairwiseMoments({ columns, studentStart, item, score, students }: Test, kept: readonly number[]) {
  const size = columns.length;
  if (size > MOST_ITEMS) return null;
  // For each pair, in a triangle: the students, each item's sum, each item's squares, and the products.
  const sums = new Float64Array(3 * size * (size + 1));
  for (let student = 0; student < students.length; student++) {
    for (let one = studentStart[student]; one < studentStart[student + 1]; one++) {
      const row = 3 * item[one] * (item[one] + 1);
      const x = score[one];
      for (let other = studentStart[student]; other <= one; other++) {
        const at = row + 6 * item[other];
        const y = score[other];
        sums[at]++;
        sums[at + 1] += x;
        sums[at + 2] += y;
        sums[at + 3] += x * x;
        sums[at + 4] += y * y;
        sums[at + 5] += x * y;
      }
    }
  }
  const fewest = Math.max(2, Math.min(FEWEST_SHARED, students.length / 2));
  const covariances = kept.map(() => new Float64Array(kept.length));
  let correlations = 0;
  for (let i = 0; i < kept.length; i++) {
    for (let j = 0; j <= i; j++) {
      const at = 3 * kept[i] * (kept[i] + 1) + 6 * kept[j];
      const [shared, x, y, xx, yy, xy] = sums.subarray(at, at + 6);
      if (shared < fewest) return null;
      const products = xy - (x * y) / shared;
      const squares = (xx - (x * x) / shared) * (yy - (y * y) / shared);
      covariances[i][j] = products / (shared - 1);
      covariances[j][i] = covariances[i][j];
      if (squares > 0) correlations += ((i === j ? 1 : 2) * products) / Math.sqrt(squares);
    }
  }
  return { covariances, correlations };
}

const alphaOf = (items: number, trace: number, total: number) =>
  items > 1 && total > 1e-10 * trace ? (items / (items - 1)) * (1 - trace / total) : null;

/** Alpha, and by item what it would be without it and the item-rest correlation, as the psych package gives them. */
export function measureReliability(test: Test) {
  const kept = test.columns.flatMap((column, item) => (varies(column) ? [item] : []));
  const moments = pairwiseMoments(test, kept);
  if (!moments) return null;
  const { covariances: matrix, correlations } = moments;
  const variances = matrix.map((row, i) => row[i]);
  const [trace, total] = [sum(variances), sum(matrix.map(sum))];
  const alpha = alphaOf(kept.length, trace, total);
  if (alpha === null || alpha > 1 + 1e-9) return null;
  const byItem = kept.map((item, i) => {
    const withRest = sum(matrix[i]) - variances[i];
    const rest = total - 2 * withRest - variances[i];
    const r = withRest / Math.sqrt(variances[i] * rest);
    const alphaWithout = alphaOf(kept.length - 1, trace - variances[i], rest);
    return [item, { itemRest: Math.abs(r) <= 1 ? r : null, alphaWithout }] as const;
  });
  return {
    alpha,
    standardizedAlpha: alphaOf(kept.length, kept.length, correlations),
    measurementError: alpha < 0 ? null : Math.sqrt(total * Math.max(0, 1 - alpha)),
    byItem: new Map(byItem),
  };
}
