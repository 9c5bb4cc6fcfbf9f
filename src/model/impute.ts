// Multiple imputation by data augmentation (Tanner and Wong 1987): it alternates between drawing the moments, by the
// Bayesian bootstrap, and drawing each missing cell from its Gaussian distribution given the rest of its row.
import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import { createRandom, type Seed } from "../core/random.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { fillWithMean, hasMissing, imputeInPlace, missingPatterns } from "../numeric/missing.ts";

const IMPUTATIONS = 20;
const BURN_IN = 25;
const STEPS_BETWEEN = 3;
/** Keeps the covariance positive definite when the draws make columns nearly dependent. */
const RIDGE = 1e-8;

/** Completed copies of the columns; just the columns themselves if nothing is missing. */
export function imputeColumns(
  columns: Columns,
  seed: Seed | undefined,
  progress: ProgressOptions = {},
): Columns[] {
  const isGapped = columns.map(hasMissing);
  if (!isGapped.includes(true)) return [columns];
  const random = createRandom(seed, "imputation");
  const patterns = missingPatterns(columns);
  const filled = columns.map(fillWithMean);
  const weights = new Float64Array(columns[0].length);
  const completed: Columns[] = [];
  for (let step = 1; completed.length < IMPUTATIONS; step++) {
    reportProgress(progress, "imputing", completed.length, IMPUTATIONS);
    for (let row = 0; row < weights.length; row++) weights[row] = -Math.log(1 - random.uniform());
    const { means, covariance } = covarianceOf(filled, weights);
    for (let j = 0; j < filled.length; j++) covariance[j * (filled.length + 1)] *= 1 + RIDGE;
    imputeInPlace(filled, patterns, means, covariance, { normal: random.normal });
    if (step > BURN_IN && step % STEPS_BETWEEN === 0)
      completed.push(filled.map((values, j) => (isGapped[j] ? values.slice() : values)));
  }
  return completed;
}
