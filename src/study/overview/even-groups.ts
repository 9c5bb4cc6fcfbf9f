// The outcome in each band of a behavior, as if every band had the same mix of courses or sections. Pooled means can
// run against a finding.

import { levelOffsets } from "../../model/absorb.ts";
import { fitGlm } from "../../model/glm.ts";
import { fitSparseGlm } from "../../model/sparse-glm.ts";
import { type Units, unitSums } from "../../model/units.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { mean } from "../../numeric/summary.ts";
import { createWithin } from "../measure/groups.ts";

/** Keeps the log-odds of a band or group in which all pass finite, and barely moves any other. */
const RIDGE = 0.01;

/** The differences between groups at equal behavior are taken off each student's outcome. */
export function evenMeans(
  outcome: Float64Array,
  bands: Units,
  groups: readonly Units[],
  behavior: Columns,
): Float64Array {
  const within = createWithin(groups);
  const { slopes } = fitGlm(behavior.map(within), within(outcome));
  const adjusted = within(outcome).slice();
  for (const [j, values] of behavior.entries()) {
    addScaled(adjusted, values, slopes[j]);
    addScaled(adjusted, within(values), -slopes[j]);
  }
  const shift = mean(outcome) - mean(adjusted);
  const students = unitSums(bands, new Float64Array(outcome.length).fill(1));
  return unitSums(bands, adjusted).map((total, band) => total / students[band] + shift);
}

/**
 * The mean chance of all students, were each in that band, by a logistic model of band and groups (marginal
 * standardization). Shifting shares along a line would take them past 100%.
 */
export function evenChances(outcome: Float64Array, bands: Units, groups: readonly Units[]): Float64Array {
  // The factor of most levels is the one that the sparse fit takes for free.
  const [largest, ...others] = groups.toSorted((a, b) => b.count - a.count);
  const factors = [bands, ...others];
  const firsts = levelOffsets(factors);
  const [rows, width, columns] = [outcome.length, factors.length, firsts[factors.length]];
  const entryColumns = Int32Array.from(
    { length: rows * width },
    (_, at) => firsts[at % width] + factors[at % width].unitOfRow[Math.floor(at / width)],
  );
  const { coefficients } = fitSparseGlm(
    {
      columns,
      groups: largest.count,
      group: largest.unitOfRow,
      starts: Int32Array.from({ length: rows + 1 }, (_, row) => row * width),
      entryColumns,
      entryValues: new Float64Array(rows * width).fill(1),
      ceiling: null,
    },
    Uint8Array.from(outcome),
    { ridge: new Float64Array(columns + largest.count).fill(RIDGE) },
  );
  const ofGroups = outcome.map((_, row) =>
    entryColumns
      .subarray(row * width + 1, (row + 1) * width)
      .reduce(
        (total, column) => total + coefficients[column],
        coefficients[columns + largest.unitOfRow[row]],
      ),
  );
  return coefficients.slice(0, bands.count).map((own) => mean(ofGroups.map((rest) => sigmoid(own + rest))));
}
