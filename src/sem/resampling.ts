import { compareText } from "../core/names.ts";
import { resampleRows, resampleWeights } from "../evaluation/resample.ts";
import { type Units, unitsByValues } from "../evaluation/units.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import type { Problem } from "./problem.ts";
import { pickRows, type Sample, summarizeRows, toLikelihoodMoments } from "./sample.ts";

/** Draws each replicate's samples: whole clusters if there are any, else rows within each group. */
export function createResampler({ model, samples, clusters }: Problem): (replicate: number) => Sample[] {
  const { roles, settings, thresholds } = model.design;
  const byName = roles.observed
    .map((_, j) => j)
    .sort((a, b) => compareText(roles.observed[a], roles.observed[b]));
  const units = samples.map(
    (sample): Units =>
      sample.clusters && clusters
        ? { count: clusters, unitOfRow: sample.clusters }
        : unitsByValues(byName.map((j) => sample.columns[j])),
  );
  const weights = samples.map(({ rows }) => new Float64Array(rows));
  const sortedLabels = samples.map(({ label }) => label).sort();
  return (replicate) =>
    samples.map((sample, group) => {
      const { label, columns, hasGaps } = sample;
      const stream = clusters ? replicate : replicate * samples.length + sortedLabels.indexOf(label);
      if (hasGaps || thresholds.size > 0) {
        return summarizeRows(
          pickRows(sample, resampleRows(units[group], settings.seed, stream)),
          roles.observed,
        );
      }
      const drawn = resampleWeights(units[group], settings.seed, stream, weights[group]);
      const { rows, means, covariance } = toLikelihoodMoments(covarianceOf(columns, drawn));
      return { label, columns: [], clusters: null, hasGaps, rows, means, covariance };
    });
}
