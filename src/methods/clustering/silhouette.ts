import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { countLevels } from "../../data/table/labels.ts";
import { encodePartition, type PartitionLabels } from "../../model/metrics.ts";
import { extent, mean } from "../../numeric/summary.ts";
import { type PointData, readPoints, squaredDistance } from "./points.ts";

export interface Silhouette {
  readonly kind: "silhouette";
  /** One per point, from -1 to 1; 0 for a point alone in its cluster. */
  readonly values: number[];
  readonly mean: number;
  readonly notes: readonly Note[];
}

const MOST_POINTS = 20_000;

/**
 * How much nearer each point is to its own cluster than to the next, by Euclidean distance.
 *
 * @throws CausalError `too-few-rows` with one cluster; `limit-exceeded` above 20,000 points.
 * @example
 * ```ts
 * silhouette([[0], [1], [9], [10]], [0, 0, 1, 1]).mean; // 0.89
 * ```
 * @see Rousseeuw (1987), "Silhouettes", Journal of Computational and Applied Mathematics 20, 53–65.
 */
export function silhouette(points: PointData, labels: PartitionLabels): Silhouette {
  const { values, count, size } = readPoints(points);
  const codes = encodePartition("labels", labels);
  if (codes.length !== count)
    throw new CausalError("malformed-data", `There are ${count} points but ${codes.length} labels.`);
  if (count > MOST_POINTS)
    throw new CausalError("limit-exceeded", `Silhouettes take at most ${MOST_POINTS} points. Pass a sample.`);
  const sizes = countLevels(codes, extent(codes)[1] + 1);
  if (sizes.length < 2) throw new CausalError("too-few-rows", "Silhouettes need at least two clusters.");

  const totals = new Float64Array(sizes.length);
  const widths = Array.from(codes, (own, i) => {
    totals.fill(0);
    for (let j = 0; j < count; j++)
      totals[codes[j]] += Math.sqrt(squaredDistance(values, i * size, values, j * size, size));
    const within = totals[own] / (sizes[own] - 1);
    const between = totals.reduce(
      (least, total, c) => (c === own ? least : Math.min(least, total / sizes[c])),
      Infinity,
    );
    return sizes[own] === 1 || within === between ? 0 : (between - within) / Math.max(within, between);
  });
  return { kind: "silhouette", values: widths, mean: mean(widths), notes: [] };
}
