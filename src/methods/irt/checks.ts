// Checks on a test as a whole, which the classical analysis and the models share.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import type { ItemScores } from "../../data/responses/scores.ts";
import { extent, sum } from "../../numeric/summary.ts";

/** Among fewer students, an item can equal the sum of the others by chance. */
const FEWEST_SUMS = 10;

export function refuseFewItems(method: string, fewest: number, varying: number): void {
  if (varying >= fewest) return;
  const problem = `${method} needs ${fewest} items on which students differ, got ${varying}.`;
  const remedy =
    'Check the item and score columns, or add items; if wrong answers are left empty, pass blanks: "wrong".';
  throw new CausalError("too-few-rows", `${problem} ${remedy}`);
}

/** A gradebook's total, taken for an item, would count every answer twice. */
export function refuseTotal({ items, item, score, studentStart }: ItemScores): void {
  const [, top] = extent(score);
  if (top <= 1 || items.length < 3) return;
  const suspect = item[score.indexOf(top)];
  let sums = 0;
  for (let student = 1; student < studentStart.length; student++) {
    const [from, to] = [studentStart[student - 1], studentStart[student]];
    const at = item.subarray(from, to).indexOf(suspect);
    if (at < 0) continue;
    if (Math.abs(sum(score.subarray(from, to)) - 2 * score[from + at]) > 1e-6) return;
    if (score[from + at] > 0) sums++;
  }
  if (sums < FEWEST_SUMS) return;
  const problem = `${quote(items[suspect])} is the sum of each student's other scores, so it is no item.`;
  throw new CausalError("invalid-value", `${problem} Leave it out.`);
}

/**
 * By how many standard errors a student's answers agree more than those to unrelated items would: the score test of a
 * variance of ability, from the products of each student's residuals. An item whose mean is null is left out.
 */
export function agreementOf(
  { item, score, studentStart }: ItemScores,
  means: readonly (number | null)[],
): number {
  let [products, variance] = [0, 0];
  for (let student = 1; student < studentStart.length; student++) {
    let [total, squares] = [0, 0];
    for (let at = studentStart[student - 1]; at < studentStart[student]; at++) {
      const residual = score[at] - (means[item[at]] ?? score[at]);
      products += residual * total;
      variance += residual ** 2 * squares;
      total += residual;
      squares += residual ** 2;
    }
  }
  return variance > 0 ? products / Math.sqrt(variance) : 0;
}
