import { resampleRows, resampleWeights } from "../evaluation/resample.ts";
import { type Units, unitsByValues } from "../evaluation/units.ts";
import { nameOrder } from "../graph/graph.ts";
import { RANK_TOLERANCE } from "../numeric/cholesky.ts";
import { crossProducts } from "../numeric/product.ts";
import type { Problem } from "./problem.ts";
import { pickRows, type Sample, summarizeRows } from "./sample.ts";

/** Moments of reweighted complete rows in one pass: the sample's means are near enough to center on. */
function createReweigher({
  label,
  columns,
  means: centers,
  rows: count,
}: Sample): (weights: Float64Array) => Sample {
  const size = columns.length;
  const extended = [...columns, new Float64Array(count).fill(1)];
  const origins = Float64Array.of(...centers, 0);
  return (weights) => {
    const sums = crossProducts(extended, origins, weights);
    const last = size * (size + 1);
    const rows = sums[last + size];
    const means = new Float64Array(size);
    const covariance = new Float64Array(size * size);
    for (let i = 0; i < size; i++) {
      means[i] = centers[i] + sums[last + i] / rows;
      for (let j = 0; j < size; j++)
        covariance[i * size + j] =
          (sums[i * (size + 1) + j] - (sums[last + i] * sums[last + j]) / rows) / rows;
      // A column that is constant in this resample must not keep a variance made of rounding.
      if (rows * covariance[i * size + i] < RANK_TOLERANCE * sums[i * (size + 2)])
        covariance[i * size + i] = 0;
    }
    return { label, columns: [], clusters: null, hasGaps: false, rows, means, covariance };
  };
}

/** Draws each replicate's samples: whole clusters if there are any, else rows within each group. */
export function createResampler({ model, samples, clusters }: Problem): (replicate: number) => Sample[] {
  const { roles, settings, thresholds } = model.design;
  const byName = nameOrder(roles.observed);
  const sortedLabels = samples.map(({ label }) => label).sort();
  const drawers = samples.map((sample) => {
    const units: Units =
      sample.clusters && clusters
        ? { count: clusters, unitOfRow: sample.clusters }
        : unitsByValues(byName.map((j) => sample.columns[j]));
    const rank = sortedLabels.indexOf(sample.label);
    const streamOf = (replicate: number) => (clusters ? replicate : replicate * samples.length + rank);
    if (sample.hasGaps || thresholds.size > 0) {
      return (replicate: number) =>
        summarizeRows(
          pickRows(sample, resampleRows(units, settings.seed, streamOf(replicate))),
          roles.observed,
        );
    }
    const [reweigh, weights] = [createReweigher(sample), new Float64Array(sample.rows)];
    return (replicate: number) =>
      reweigh(resampleWeights(units, settings.seed, streamOf(replicate), weights));
  });
  return (replicate) => drawers.map((draw) => draw(replicate));
}
