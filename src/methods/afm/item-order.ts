// How far the order of items can pass for learning, or hide it.

import { gather } from "../../numeric/grouping.ts";
import { dot, sum } from "../../numeric/summary.ts";
import type { Answers, Practice } from "./design.ts";

/**
 * The standard error that items of unequal difficulty add to a skill's slope, as random effects whose variance is
 * estimated by moments. It is near 0 where each student has an order of their own,
 * and does not shrink with more students where all share one.
 *
 * @param itemOfRow - By row of the log. Without an item, each opportunity is taken as one.
 */
export function slopeErrorFromItems(
  { answers, lengths }: Practice,
  { correct, row }: Answers,
  predicted: Float64Array,
  slope: number,
  itemOfRow: Int32Array | undefined,
): number {
  const earlier = new Float64Array(answers.length);
  for (let run = 0, at = 0; run < lengths.length; run++)
    for (let count = 0; count < lengths[run]; count++) earlier[at++] = count;
  const weights = gather(predicted, answers).map((chance) => chance * (1 - chance));
  const total = sum(weights);
  const center = dot(weights, earlier) / total;
  const items = new Map<number, { weight: number; residual: number; lateness: number }>();
  let information = 0;
  for (let at = 0; at < answers.length; at++) {
    const code = itemOfRow?.[row[answers[at]]] ?? -1;
    const key = code >= 0 ? code : -1 - earlier[at];
    const item = items.get(key) ?? { weight: 0, residual: 0, lateness: 0 };
    const lateness = weights[at] * (earlier[at] - center);
    item.weight += weights[at];
    item.lateness += lateness;
    // A falling curve is put down to harder items, not to unlearning.
    item.residual += correct[answers[at]] - predicted[answers[at]] + Math.min(0, slope) * lateness;
    information += lateness * (earlier[at] - center);
    items.set(key, item);
  }
  const each = [...items.values()];
  const excess = sum(each.map(({ residual, weight }) => residual ** 2 / weight)) - (each.length - 1);
  const variance = Math.max(0, excess) / total;
  return Math.sqrt(variance * sum(each.map(({ lateness }) => lateness ** 2))) / information;
}
